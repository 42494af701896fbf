"""The fixed cost of a run, the exploration beside ydata-profiling, and large tables.

python benchmarks/speed.py [--ydata PYTHON] [fixed] [eda] [long] [wide]
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from running import PEER, report, run
from tables import TABLES, write

IMPORTS = "import pandas, seaborn, sklearn.ensemble, statsmodels.api"


def simulated(rows: int, numbers: int, categories: int) -> pd.DataFrame:
    """Two classes that depend on a few of the columns, with bends, an interaction and gaps."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, numbers)).round(3)).add_prefix("x")
    odds = table.x0 + np.sin(2 * table.x1) + table.x2 * table.x3
    for number in range(categories):
        levels = rng.integers(3 * 2**number, size=rows)
        table[f"c{number}"] = pd.Series(levels).map("level {}".format)
        odds += rng.normal(0, 0.3, levels.max() + 1)[levels]
    table["x4"] = table.x4.mask(rng.random(rows) < 0.1)
    return table.assign(y=np.where(odds + rng.logistic(size=rows) > 0.5, "yes", "no"))


def stage_seconds(folder: Path) -> list[float]:
    stages = json.loads((folder / "runs/s/manifest.json").read_text(encoding="utf-8"))["stages"]
    return [stage["seconds"] for stage in stages.values()]


def fixed(folder: Path, _: str | None) -> None:
    simulated(100, 5, 1).to_csv(folder / "train.csv", index=False)
    pairs = [
        (run(folder, [sys.executable, "-c", IMPORTS]), run(folder, report("y", "modeling.models=linear")))
        for _ in range(7)
    ]
    imports, ours = (median(cost.seconds for cost in side) for side in zip(*pairs, strict=True))
    print(f"100 rows, one linear candidate: {ours:.1f} s, {ours / imports:.1f} times the imports' {imports:.1f} s")


def eda(folder: Path, ydata: str | None) -> None:
    ames = next(table for table in TABLES if table.name == "ames")
    write(ames, folder)
    whole = run(folder, report(ames.target, "modeling.models=linear")).seconds
    seconds = whole - sum(stage_seconds(folder)[1:])
    size = (folder / "reports/s/01_eda.html").stat().st_size
    print(f"Exploring ames, with all imports and all rendering: {seconds:.1f} s, {size / 1e6:.2f} MB")
    if ydata:
        theirs, their_size = run(folder, [ydata, PEER, "ydata"]).seconds, (folder / "profile.html").stat().st_size
        shares = f"{seconds / theirs:.3f} of its time and {size / their_size:.3f} of its size"
        print(f"ydata-profiling: {theirs:.0f} s, {their_size / 1e6:.0f} MB. Stagebook takes {shares}.")


def large(folder: Path, rows: int, numbers: int, categories: int) -> None:
    simulated(rows, numbers, categories).to_csv(folder / "train.csv", index=False)
    cost = run(folder, report("y"), watch_memory=True)
    each = ", ".join(f"{seconds:.0f}" for seconds in stage_seconds(folder))
    print(
        f"{rows:,} rows by {numbers + categories:,} columns: {cost.seconds:.0f} s ({each}), {cost.gigabytes:.1f} GB",
        flush=True,
    )


def long(folder: Path, _: str | None) -> None:
    for rows in (100_000, 1_000_000):
        large(folder, rows, 14, 6)


def wide(folder: Path, _: str | None) -> None:
    large(folder, 5000, 2000, 0)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fixed, eda, long, wide)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--ydata", help="The interpreter of an environment with ydata-profiling.")
    options = parser.parse_args()
    for name in options.parts or parts:
        with TemporaryDirectory() as scratch:
            parts[name](Path(scratch), options.ydata)
