"""From what size a cluster pays: a whole report on two cores, and on two Dask workers on loopback.

python benchmarks/cluster.py

The figure for 100 workers is a model: the run on two workers, with each batch of calls cut to its longest call, and
the values' studies of `each` to the longest study.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client, LocalCluster, get_task_stream

from running import report, run
from speed import simulated

CASES = [(1000, "standard"), (10_000, "standard"), (100_000, "standard"), (5000, "thorough"), (6000, "standard", "c2")]
"""Rows, effort, and the column for `each`, which has 12 values."""
PAUSE = 0.02
"""A call that starts this long after all earlier ones have ended opens a new batch."""


def saved_by_many_workers(calls: list[tuple[float, float]]) -> float:
    """From each call's start and end."""
    batches: list[list[tuple[float, float]]] = []
    for start, end in sorted(calls):
        if not batches or start > max(ended for _, ended in batches[-1]) + PAUSE:
            batches.append([])
        batches[-1].append((start, end))
    return sum(
        max(end for _, end in batch) - batch[0][0] - max(end - start for start, end in batch) for batch in batches
    )


def saved_on_values(stages: list[tuple[float, float]], folder: Path) -> float:
    """From the start and end of each stage that a worker ran."""
    manifests = (json.loads(file.read_text(encoding="utf-8")) for file in folder.glob("runs/s/each/*/manifest.json"))
    studies = [sum(stage["seconds"] for stage in manifest["stages"].values()) for manifest in manifests]
    return max(end for _, end in stages) - min(start for start, _ in stages) - max(studies) if studies else 0


def spans(tasks: list[dict], function: str) -> list[tuple[float, float]]:
    steps = [step for task in tasks if task["key"].partition("-")[0] == function for step in task["startstops"]]
    return [(step["start"], step["stop"]) for step in steps if step["action"] == "compute"]


def measure(client: Client, rows: int, effort: str, each: str = "") -> None:
    settings = [f"modeling.effort={effort}", *([f"each={each}"] if each else [])]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        simulated(rows, 14, 6).to_csv(folder / "train.csv", index=False)
        local = run(folder, report("y", *settings)).seconds
        with get_task_stream(client) as stream:
            remote = run(folder, report("y", *settings, f"compute.scheduler={client.scheduler.address}")).seconds
        fits, stages = spans(stream.data, "_call"), spans(stream.data, "_call_alone")
        many = remote - saved_by_many_workers(fits) - saved_on_values(stages, folder)
    case = f"{rows:,} rows, {effort}" + (f", each {each}" if each else "")
    print(
        f"{case}: two cores {local:.0f} s, two workers {remote:.0f} s "
        f"({len(stream.data)} calls), 100 workers {many:.0f} s by the model",
        flush=True,
    )


if __name__ == "__main__":
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as workers:
        for case in CASES:
            measure(workers.get_client(), *case)
