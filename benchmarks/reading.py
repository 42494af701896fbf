"""Processor time and peak memory of reading generated tables.

    python benchmarks/reading.py [--rows N] [--folder FOLDER] [CASE ...]

Each case runs in a process of its own, whose imports are not timed. PYTHONPATH chooses another version of the library.
With a folder, the files are kept there and used again.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from stagebook.params.source import Source
from stagebook.table import read_table, stream_new_rows

TRAINING_ROWS = 5000


def mixed(rows: int, label: str = "level {}") -> pd.DataFrame:
    """An id, 2 dates, 3 counts, 8 measurements of which two seldom repeat and one has gaps, and 6 categories."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"customer": pd.Series(rng.permutation(rows)).map("C{:08}".format)})
    for name in ("joined", "renewed"):
        table[name] = np.datetime64("2015-01-01") + rng.integers(3000, size=rows).astype("timedelta64[D]")
    for number in range(3):
        table[f"n{number}"] = rng.integers(10 ** (number + 2), size=rows)
    for number in range(6):
        table[f"x{number}"] = rng.normal(50, 15, rows).round(2 + number % 2)
    table["amount"] = rng.lognormal(8, 1, rows).round(2)
    table["ratio"] = rng.random(rows).round(6)
    table["x4"] = table.x4.mask(rng.random(rows) < 0.1)
    for number in range(6):
        labels = np.array([label.format(level) for level in range(3 * 2**number)], object)
        table[f"c{number}"] = rng.choice(labels, rows)
    return table


def write_plain(rows: int, file: Path) -> None:
    mixed(rows).to_csv(file, index=False)


def write_simulated(rows: int, file: Path) -> None:
    from speed import simulated  # which loads scikit-learn

    simulated(rows, 14, 5).to_csv(file, index=False)


def write_continental(rows: int, file: Path) -> None:
    table = mixed(rows)
    for name in table.select_dtypes("datetime"):
        codes, days = pd.factorize(table[name])
        table[name] = days.strftime("%d.%m.%Y")[codes]
    table.to_csv(file, index=False, sep=";", decimal=",")


def write_chinese(rows: int, file: Path) -> None:
    mixed(rows, "第{}类客户").to_csv(file, index=False, encoding="gb18030", lineterminator="\r\n")


def write_parquet(rows: int, file: Path) -> None:
    mixed(rows).to_parquet(file)


def write_wide(rows: int, file: Path) -> None:
    pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2000)).round(3)).add_prefix("x").to_csv(file, index=False)


def write_repeated(rows: int, file: Path) -> None:
    header, body = mixed(rows // 4).to_csv(index=False).encode().split(b"\n", 1)
    with file.open("wb") as stream:
        stream.writelines([header, b"\n", *[body] * 4])


class Case(NamedTuple):
    title: str
    file: str
    write: Callable[[int, Path], None]
    times: float = 1
    """Its rows, as a multiple of --rows."""
    streamed: bool = False


CASES = {
    "plain": Case("{:,} x 20, CSV", "plain.csv", write_plain),
    "repeating": Case("{:,} x 20, CSV whose values all repeat", "repeating.csv", write_simulated),
    "continental": Case("{:,} x 20, decimal commas and dotted dates", "continental.csv", write_continental),
    "chinese": Case("{:,} x 20, Chinese labels in GB18030", "chinese.csv", write_chinese),
    "parquet": Case("{:,} x 20, Parquet", "plain.parquet", write_parquet),
    "wide": Case("{:,} x 2,000, CSV", "wide.csv", write_wide, times=0.005),
    "new": Case("{:,} new rows, streamed from CSV", "plain.csv", write_plain, streamed=True),
    "many-new": Case("{:,} new rows, streamed from CSV", "repeated.csv", write_repeated, times=4, streamed=True),
}


def measure(case: Case, rows: int, file: Path) -> None:
    read: Callable[[], object] = partial(read_table, file)
    if case.streamed:
        training = file.with_name("training.csv")
        write_plain(TRAINING_ROWS, training)
        chunks = stream_new_rows(Source(path=str(file)), read_table(training).reading)
        read = partial(sum, (len(chunk.frame) for chunk in chunks))
    pa.array([""]).to_pandas()  # Arrow imports its bridge to pandas on first use
    started = time.process_time()
    read()
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{case.title.format(rows)} ({file.stat().st_size / 1e6:.0f} MB): {seconds:.1f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--step", choices=["write", "measure"], help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"There is no case {min(unknown)}.")
    with TemporaryDirectory() as scratch:
        folder = given.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in given.cases or CASES:
            case = CASES[name]
            rows = round(case.times * given.rows)
            file = folder / f"{rows}-{case.file}"
            if given.step == "write":
                case.write(rows, file)
            elif given.step == "measure":
                measure(case, rows, file)
            else:  # a child's peak starts from its parent's, so this process holds no table
                words = [sys.executable, __file__, name, "--rows", str(given.rows), "--folder", str(folder), "--step"]
                for step in ["measure"] if file.exists() else ["write", "measure"]:
                    subprocess.run([*words, step], check=True)
