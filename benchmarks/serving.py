"""How fast a saved model answers over HTTP, how much memory `predict` needs, and how fast it gives reasons.

    python benchmarks/serving.py latency MODEL ROWS.csv
    python benchmarks/serving.py memory MODEL ROWS.csv
    python benchmarks/serving.py reasons MODEL ROWS.csv

Each starts its own `stagebook` process. Requests go only to that server, on loopback, and are bounded in number
and in time.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

COMMAND = [sys.executable, "-c", "from stagebook.cli import program; program.run()"]
CLIENTS, ALONE, DISTINCT = 16, 300, 200


@contextmanager
def own_server(model: Path) -> Iterator[int]:
    """The port, which the system picks."""
    words = [*COMMAND, "serve", "--model", str(model), "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            if not (found := re.search(r"http://127\.0\.0\.1:(\d+)", server.stdout.readline())):
                sys.exit("The server did not start.")
            yield int(found[1])
        finally:
            server.terminate()


def ask(port: int, bodies: list[bytes], deadline: float) -> list[tuple[float, bytes | None]]:
    """One client's requests in turn: the seconds that each took, and its answer, or None for an error."""
    results: list[tuple[float, bytes | None]] = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        for body in bodies:
            if (started := time.perf_counter()) > deadline:
                break
            try:
                connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
                reply = connection.getresponse()
                answer: bytes | None = reply.read()
                answer = answer if reply.status == 200 else None
            except (OSError, HTTPException):
                answer = None
                connection.close()
            results.append((time.perf_counter() - started, answer))
    return results


def latency(model: Path, rows: Path, requests: int, seconds: float) -> bool:
    records = json.loads(pd.read_csv(rows, nrows=DISTINCT).to_json(orient="records"))
    bodies = [json.dumps([record]).encode() for record in records]
    with own_server(model) as port:
        deadline = time.perf_counter() + seconds
        alone = ask(port, list(islice(cycle(bodies), ALONE)), deadline)
        times = sorted(1000 * taken for taken, _ in alone)
        median = statistics.median(times)
        print(f"One client, one row: median {median:.1f} ms, 99th percentile {times[len(times) * 99 // 100]:.1f} ms")
        expected = {body: answer for body, (_, answer) in zip(bodies, alone, strict=False)}
        shares = [list(islice(cycle(bodies), client, requests, CLIENTS)) for client in range(CLIENTS)]
        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as clients:
            answered = list(clients.map(lambda share: ask(port, share, deadline), shares))
        taken = time.perf_counter() - started
    pairs = [pair for share, got in zip(shares, answered, strict=True) for pair in zip(share, got, strict=False)]
    errors = sum(answer is None or answer != expected.get(body) for body, (_, answer) in pairs)
    rate = len(pairs) / taken
    print(f"{CLIENTS} clients: {len(pairs):,} of {requests:,} requests, {rate:.0f} a second, {errors} errors")
    return median < 50 and not errors and len(pairs) == requests


def predict(model: Path, rows: Path, size: int, folder: str, *flags: str) -> tuple[float, float, float]:
    """Scores the file's rows, repeated to `size`. Gives the seconds, those of processor time, and the peak in MiB."""
    header, *lines = rows.read_bytes().splitlines()
    with Path(folder, "rows.csv").open("wb") as stream:
        stream.write(header + b"\n")
        stream.writelines(line + b"\n" for line in islice(cycle(lines), size))
    words = ["predict", "--model", str(model.resolve()), "--data", "rows.csv", "--out", "scored.parquet", *flags]
    started = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *words], cwd=folder, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit("predict failed.")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def memory(model: Path, rows: Path, sizes: list[int]) -> bool:
    """The largest size may need a tenth more than the smallest."""
    peaks = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            taken, processor, peak = predict(model, rows, size, folder)
        peaks.append(peak)
        print(f"{size:,} rows: peak {peak:.0f} MiB, {taken:.0f} s ({processor:.1f} s of processor time)")
    return peaks[-1] <= 1.1 * peaks[0]


def reasons(model: Path, rows: Path, size: int) -> bool:
    """What `--reasons 3` adds to the time of `predict`. They must add up, where the explained number is written too."""
    with tempfile.TemporaryDirectory() as folder:
        plain, plain_processor, _ = predict(model, rows, size, folder)
        taken, processor, _ = predict(model, rows, size, folder, "--reasons", "3")
        scored = pd.read_parquet(Path(folder, "scored.parquet"))
    totals = scored.filter(regex=r"^(base|reason_\d+_effect|other_effects)$").sum(axis=1)
    misses = [(totals - scored[name])[scored.explained == name] for name in set(scored.explained) & set(scored)]
    worst = max((miss.abs().max() for miss in misses), default=0)
    print(f"{size:,} rows: {plain:.1f} s, and {taken:.1f} s with reasons, which add up to within {worst:.0e}")
    rate, per_core = size / (taken - plain), size / (processor - plain_processor)
    print(f"Reasons: {rate:,.0f} rows a second, and {per_core:,.0f} a second of processor time")
    return worst <= 1e-6 * totals.abs().max()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["latency", "memory", "reasons"])
    parser.add_argument("model", type=Path)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=600, help="when to stop sending requests")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--explained", type=int, default=10_000, help="how many rows get reasons")
    given = parser.parse_args()
    if given.measure == "latency":
        sys.exit(not latency(given.model, given.rows, given.requests, given.seconds))
    if given.measure == "reasons":
        sys.exit(not reasons(given.model, given.rows, given.explained))
    sys.exit(not memory(given.model, given.rows, given.sizes))
