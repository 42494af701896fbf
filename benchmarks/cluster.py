"""From what size a cluster pays: a whole report on two cores, and on two Dask workers on loopback.

python benchmarks/cluster.py

The figure for 100 workers is a model: the run on two workers, with each batch of calls cut to its longest call.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client, LocalCluster, get_task_stream

from running import report, run
from speed import simulated

CASES = [(1000, "standard"), (10_000, "standard"), (100_000, "standard"), (5000, "thorough")]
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


def measure(rows: int, effort: str, client: Client) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        simulated(rows, 14, 6).to_csv(folder / "train.csv", index=False)
        local = run(folder, report("y", f"modeling.effort={effort}")).seconds
        with get_task_stream(client) as stream:
            command = report("y", f"modeling.effort={effort}", f"compute.scheduler={client.scheduler.address}")
            remote = run(folder, command).seconds
    steps = [step for task in stream.data for step in task["startstops"] if step["action"] == "compute"]
    many = remote - saved_by_many_workers([(step["start"], step["stop"]) for step in steps])
    print(
        f"{rows:,} rows, {effort}: two cores {local:.0f} s, two workers {remote:.0f} s "
        f"({len(steps)} calls), 100 workers {many:.0f} s by the model",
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
            measure(*case, workers.get_client())
