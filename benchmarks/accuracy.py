"""Test loss and wall time on twelve public tables, with default settings, beside the peers.

python benchmarks/accuracy.py [PMLB_FOLDER] [--effort thorough] [--mljar PYTHON] [--autogluon PYTHON] [--beside LIB]

Without the folder, five tables run. LIB is the lib folder of another version of Stagebook.
Each peer needs an environment of its own: mljar-supervised==1.3.2, autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3
with torch.
"""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from running import PEER, STAGEBOOK, report, run
from tables import PMLB, TABLES, Table, loss, write

PREDICT = [STAGEBOOK, "predict", "--study", "s", "--data", "test.csv", "--out", "scored.csv"]


def measure(table: Table, options: argparse.Namespace) -> dict[str, tuple[float, float]]:
    """Each tool's loss over AutoGluon's recorded one, and its seconds from the start to the predictions."""
    ours = [report(table.target, f"modeling.effort={options.effort}"), PREDICT]
    tools = {"stagebook": ours}
    if options.beside:
        tools["beside"] = [["env", f"PYTHONPATH={options.beside.resolve()}", *command] for command in ours]
    for peer in ("mljar", "autogluon"):
        if python := getattr(options, peer):
            tools[peer] = [[python, PEER, peer, table.target, table.task]]
    found = {}
    for tool, commands in tools.items():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write(table, folder, options.pmlb)
            seconds = run(folder, *commands).seconds
            found[tool] = loss(table, folder) / table.autogluon, seconds
            if commands is ours:
                model = json.loads((folder / "reports/s/summary.json").read_text(encoding="utf-8"))["model"]["name"]
    figures = " | ".join(f"{tool} {ratio:.3f} in {seconds:.0f} s" for tool, (ratio, seconds) in found.items())
    print(f"{table.name:13} {figures} | {model}", flush=True)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--mljar")
    parser.add_argument("--autogluon")
    parser.add_argument("--beside", type=Path)
    parser.add_argument("pmlb", type=Path, nargs="?")
    options = parser.parse_args()
    results = [measure(table, options) for table in TABLES if options.pmlb or table.package != PMLB]
    for tool in results[0]:
        ratios, times = zip(*(result[tool] for result in results), strict=True)
        ours = median(result["stagebook"][1] / result[tool][1] for result in results)
        print(
            f"{tool}: loss {geometric_mean(ratios):.3f} of AutoGluon's, at worst {max(ratios):.3f}; "
            f"median {median(times):.0f} s, of which Stagebook takes {ours:.2f}"
        )
