"""What stacking, a query, exploring, `each`, a rerun and `sb.report` cost, each beside the plain case.

python benchmarks/assembling.py [ROWS ...]
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from running import STAGEBOOK, run
from speed import simulated

QUICK = {"effort": "quick", "models": ["linear"]}
QUERY = "select orders.*, size from orders left join shops using (shop)"
FROM_A_FRAME = f"import pandas, stagebook; stagebook.report(pandas.read_csv('one.csv'), 'y', modeling={QUICK})"


def cases(folder: Path, rows: int) -> dict[str, list[str]]:
    table = simulated(rows, 6, 2).assign(order=[f"A{number:07}" for number in range(rows)], shop=np.arange(rows) % 200)
    for name in ("params", "months"):
        (folder / name).mkdir()
    table.to_csv(folder / "one.csv", index=False)
    table.head(rows * 11 // 12).to_csv(folder / "earlier.csv", index=False)
    for month, part in table.groupby(np.arange(rows) * 12 // rows):
        part.to_csv(folder / f"months/{month}.csv", index=False)
    pd.DataFrame({"shop": range(200), "size": np.arange(200) % 7}).to_csv(folder / "shops.csv", index=False)
    plain = {"data": "one.csv", "target": "y", "columns": {"id": "order"}, "modeling": QUICK}
    joined = plain | {"data": {"tables": {"orders": "one.csv", "shops": "shops.csv"}, "query": QUERY}}
    for name, params in {"plain": plain, "joined": joined, "each": plain | {"each": "c0"}}.items():
        (folder / f"params/{name}.yaml").write_text(json.dumps(params), encoding="utf-8")
    commands = {
        "inspect, one file": "inspect --data one.csv",
        "inspect, 12 files": "inspect --data months",
        "inspect, a join": "inspect --params joined",
        "report, no target": "report --data one.csv",
        "report, one study": "report --params plain --data earlier.csv",
        "report, a month later, paired with the last": "report --params plain",
        "report, each of 3 values": "report --params each",
        "predict, one model": "predict --study plain --data one.csv --out out.parquet",
        "predict, routed": "predict --study each --data one.csv --out out.parquet",
    }
    found = {name: [STAGEBOOK, *words.split()] for name, words in commands.items()}
    return found | {"sb.report, from a new process": [sys.executable, "-c", FROM_A_FRAME]}


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or (2_000, 200_000)):
        with TemporaryDirectory() as scratch:
            for name, command in cases(Path(scratch), rows).items():
                print(f"{rows:,} rows, {name}: {run(Path(scratch), command).seconds:.1f} s", flush=True)
