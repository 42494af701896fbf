"""Times whole commands, as a user would run them."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

STAGEBOOK = str(Path(sys.executable).with_name("stagebook"))
PEER = str(Path(__file__).with_name("peer.py"))


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def run(folder: Path, *commands: list[str], watch_memory: bool = False) -> Cost:
    """Wall time, and if asked the peak memory of all the processes together, with shared pages counted once."""
    started, peak = time.perf_counter(), 0
    for command in commands:
        process = psutil.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=None if STAGEBOOK in command else subprocess.DEVNULL
        )
        while watch_memory and process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(one.memory_full_info().pss for one in [process, *process.children(recursive=True)])
                )
            time.sleep(0.5)
        if process.wait():
            raise SystemExit(f"Failed: {' '.join(command)}")
    return Cost(time.perf_counter() - started, peak / 1e9)


def report(target: str, *settings: str) -> list[str]:
    chosen = [word for setting in ("name=s", *settings) for word in ("--set", setting)]
    return [STAGEBOOK, "report", "--data", "train.csv", "--target", target, "--force", *chosen]
