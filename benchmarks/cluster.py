"""From what size a cluster pays: a whole report on one core, on two, and on two Dask workers on loopback.

python benchmarks/cluster.py [ROWS ...]

The figure for 100 workers is a model: the run on two workers, with each batch of calls cut to its longest call.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client, LocalCluster, get_task_stream

from running import report, run
from speed import simulated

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


def measure(rows: int, client: Client) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        simulated(rows, 14, 6).to_csv(folder / "train.csv", index=False)
        one, two = (run(folder, report("y", f"compute.jobs={jobs}")).seconds for jobs in (1, 2))
        with get_task_stream(client) as stream:
            remote = run(folder, report("y", "compute.jobs=1", f"compute.scheduler={client.scheduler.address}")).seconds
    steps = [step for task in stream.data for step in task["startstops"] if step["action"] == "compute"]
    many = remote - saved_by_many_workers([(step["start"], step["stop"]) for step in steps])
    print(
        f"{rows:,} rows: one core {one:.0f} s, two cores {two:.0f} s, two workers {remote:.0f} s "
        f"({len(steps)} calls), 100 workers {many:.0f} s by the model",
        flush=True,
    )


if __name__ == "__main__":
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as workers:
        for size in sys.argv[1:] or (1000, 10_000, 100_000):
            measure(int(size), workers.get_client())
