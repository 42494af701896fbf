"""Every feature through its whole command, at a usual size and at ten times it, timed once each.

python benchmarks/features.py [--beside LIB] [NAME ...]

Contests run at quick effort, since `accuracy.py` times the default.
"""

import argparse
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil

from running import STAGEBOOK, run
from speed import simulated

SCALES = (1, 10)
POLL_SECONDS = 0.05
QUICK = "modeling.effort=quick"


def labelled(rows: int) -> pd.DataFrame:
    return simulated(rows, 8, 3)


def unlabelled(rows: int) -> pd.DataFrame:
    """Three groups."""
    table = labelled(rows).drop(columns="y")
    return table.assign(x0=table.x0 + 5 * (table.index % 3), x1=table.x1 + 4 * (table.index % 3 == 1))


def amounts(rows: int) -> pd.DataFrame:
    table = labelled(rows)
    return table.assign(y=(20 + 2 * table.x0 + table.x1**2 + 3 * (table.y == "yes")).round(2))


def offers(rows: int) -> pd.DataFrame:
    """An offer that goes by one column, and whose effect goes by another."""
    table = amounts(rows)
    offered = table.x0 + np.random.default_rng(1).logistic(size=rows) > 0
    return table.assign(offer=np.where(offered, "coupon", "none"), y=(table.y + offered * (1 + table.x2)).round(2))


def sales(shops: int, periods: int, step: str, season: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    wave = np.sin(2 * np.pi * np.arange(periods) / season)
    drift = rng.normal(0, 0.01, (shops, periods)).cumsum(axis=1)
    y = rng.uniform(50, 500, (shops, 1)) * np.exp(0.2 * wave + drift + rng.normal(0, 0.05, drift.shape))
    lines = pd.MultiIndex.from_product(
        [[f"shop {number}" for number in range(shops)], pd.date_range(end="2024-12-30", periods=periods, freq=step)]
    )
    return pd.DataFrame({"y": y.ravel().round(1)}, lines).reset_index(names=["shop", "date"])


def days(periods: int) -> pd.DataFrame:
    return sales(1, periods, "D", 7).drop(columns="shop")


def weeks(shops: int) -> pd.DataFrame:
    return sales(shops, 160, "W-MON", 52)


class Feature(NamedTuple):
    table: Callable[[int], pd.DataFrame]
    size: int
    unit: str
    command: list[str]
    after: tuple[str, ...] = ()
    """The features whose studies it needs."""


def study(name: str, table: Callable[[int], pd.DataFrame], size: int, unit: str, *settings: str) -> dict[str, Feature]:
    chosen = [word for setting in (f"name={name}", *settings) for word in ("--set", setting)]
    return {name: Feature(table, size, unit, ["report", "--data", f"{name}.csv", *chosen])}


def on_study(command: str, *words: str) -> Feature:
    return Feature(labelled, ROWS, "rows", [command, "--study", "classification", *words], ("classification",))


ROWS = 2000
FORECAST = ("task=forecasting", "target=y", "columns.time=date", "forecasting.holidays=US")
FEATURES = {
    "inspect": Feature(labelled, ROWS, "rows", ["inspect", "--data", "inspect.csv"]),
    **study("explore", labelled, ROWS, "rows", "task=explore"),
    **study("classification", labelled, ROWS, "rows", "target=y", QUICK),
    **study("linear", labelled, ROWS, "rows", "target=y", "modeling.models=linear"),
    **study("regression", amounts, ROWS, "rows", "target=y", QUICK),
    **study("clustering", unlabelled, ROWS, "rows", "task=clustering"),
    **study("anomaly", unlabelled, ROWS, "rows", "task=anomaly"),
    **study("forecast", days, 500, "days", *FORECAST),
    **study("forecasts", weeks, 10, "series", *FORECAST, "columns.group=shop"),
    **study("policy", offers, ROWS, "rows", "task=policy", "target=y", "policy.action=offer", QUICK),
    **study("each", labelled, ROWS, "rows", "target=y", "each=c0", "modeling.models=linear"),
    "synthesize": on_study("synthesize", "--out", "made.csv"),
    "monitor": on_study("monitor", "--data", "monitor.csv"),
    "compare": on_study("compare", "--study", "linear")._replace(after=("classification", "linear")),
    "web": on_study("export", "--out", "report.html"),
    "word": on_study("export", "--out", "report.docx"),
    "status": on_study("status"),
}


class Timing(NamedTuple):
    wall: float
    processor: float


def timed(folder: Path, command: list[str]) -> Timing:
    """Nobody waits for the kernels, so their processor time is read while they live. It includes their workers'."""
    kernels: dict[int, float] = {}
    ended, own = Event(), psutil.Process()

    def watch() -> None:
        while not ended.wait(POLL_SECONDS):
            with suppress(psutil.Error):
                for kernel in (one for cli in own.children() for server in cli.children() for one in server.children()):
                    kernels[kernel.pid] = sum(kernel.cpu_times()[:4])

    before, watcher = sum(own.cpu_times()[2:4]), Thread(target=watch)
    watcher.start()
    try:
        wall = run(folder, [STAGEBOOK, *command]).seconds
    finally:
        ended.set()
        watcher.join()
    return Timing(wall, sum(own.cpu_times()[2:4]) - before + sum(kernels.values()))


class Checkout:
    """Runs each feature once at each scale, with the code in `lib` or else the installed one."""

    def __init__(self, scratch: Path, lib: Path | None = None) -> None:
        self.scratch, self.lib = scratch, lib
        self.timings: dict[tuple[str, int], Timing | None] = {}

    def time(self, name: str, scale: int) -> Timing | None:
        """None if another checkout cannot do it."""
        if (name, scale) not in self.timings:
            is_ready = all(self.time(earlier, scale) for earlier in FEATURES[name].after)
            self.timings[name, scale] = self._run(name, scale) if is_ready else None
        return self.timings[name, scale]

    def _run(self, name: str, scale: int) -> Timing | None:
        feature, folder = FEATURES[name], self.scratch / str(scale)
        folder.mkdir(parents=True, exist_ok=True)
        table = feature.table(feature.size * scale)
        if name == "monitor":  # or these would be the training rows
            table = table.assign(x5=table.x5 + 0.01)
        table.to_csv(folder / f"{name}.csv", index=False)
        if not self.lib:
            return timed(folder, feature.command)
        with suppress(SystemExit), patch.dict(os.environ, PYTHONPATH=str(self.lib.resolve())):
            return timed(folder, feature.command)
        return None


def line(label: str, usual: Timing | None, large: Timing | None) -> str:
    if not (usual and large):
        return f"| {label} | not possible | | | | |"
    seconds = " | ".join(f"{one:.1f}" for one in (*usual, *large))
    return f"| {label} | {seconds} | {large.processor / usual.processor:.1f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Unless given, all: {', '.join(FEATURES)}.")
    parser.add_argument("--beside", type=Path, help="The lib folder of another checkout, to time too.")
    options = parser.parse_args()
    if unknown := set(options.names) - set(FEATURES):
        parser.error(f"No such feature: {', '.join(sorted(unknown))}. Choose from {', '.join(FEATURES)}.")
    if options.beside and not (options.beside / "stagebook").is_dir():
        parser.error(f"{options.beside} holds no folder named stagebook.")
    print(
        "| feature, usual size | seconds | processor seconds | ten times: seconds | processor seconds | their ratio |"
    )
    print("| --- " * 6 + "|")
    with TemporaryDirectory() as scratch:
        checkouts = {"": Checkout(Path(scratch, "own"))}
        if options.beside:
            checkouts[", beside"] = Checkout(Path(scratch, "beside"), options.beside)
        for name in options.names or FEATURES:
            for mark, checkout in checkouts.items():
                label = f"{name}, {FEATURES[name].size:,} {FEATURES[name].unit}{mark}"
                print(line(label, *(checkout.time(name, scale) for scale in SCALES)), flush=True)
