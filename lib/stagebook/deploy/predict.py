"""Scores a source of new rows into a file or a folder, which appears only once it is complete."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from stagebook.deploy.model import Model
from stagebook.deploy.partitions import Partition, partitions_of
from stagebook.deploy.tally import Tally
from stagebook.errors import InputError
from stagebook.files import read_json, replacing, scratch_beside, write_json
from stagebook.params.source import Source
from stagebook.table import read_new_rows
from stagebook.table.writing import check_format, write_table

Map = Callable[[Callable[[Any], Tally], list[Any]], Iterable[Tally]]
"""Like the built-in `map`. It may run the calls anywhere that sees the same files, and gives the results in order."""

WRITTEN = "_predictions.json"
"""Lists the files of a folder of predictions. Readers of Parquet folders pass over a name like this."""


@dataclass(frozen=True)
class Part:
    """One partition, the file for its answers, and how many reasons each row gets."""

    partition: Partition
    out: Path
    reasons: int = 0


def score_partition(model: Model, part: Part) -> Tally:
    """Write one partition's answers. One with no rows writes nothing."""
    tally = Tally()

    def answers() -> Iterator[pd.DataFrame]:
        for table in part.partition.chunks(model.columns, model.ids):
            answered = model.answer(table, reasons=part.reasons)
            tally.add(Tally.of(model, table, answered))
            yield answered

    part.out.parent.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):  # equal answers on any machine; and on busy cores, threads are many times slower
        write_table(answers(), part.out)
    if not tally.rows:
        part.out.unlink(missing_ok=True)
    return tally


def predict_file(model: Model, source: Source | None, out: Path, *, reasons: int = 0, map: Map = map) -> Tally:
    """An `out` with no suffix is a folder, with a Parquet file for each of the input folder's."""
    if reasons:
        model.check_explainable()
    check_apart(out, source.file(Path.cwd()) if source else None, "the input")
    if out.suffix:
        check_format(out)
    if source is None or not model.by_row:
        return _write_forecast(model, source, out)
    partitions = partitions_of(source, Path.cwd())
    if not partitions[0].name:
        with replacing(out) as file:
            return _total([score_partition(model, Part(partitions[0], file, reasons))], source)
    _check_replaceable(out)
    with scratch_beside(out) as scratch:
        parts = scratch.absolute() / "parts"
        parts_to_score = [Part(one, parts / _part_name(one), reasons) for one in partitions]
        tally = _total(map(partial(score_partition, model), parts_to_score), source)
        _deliver([part.out for part in parts_to_score if part.out.exists()], parts, out)
    return tally


def check_apart(out: Path, given: Path | None, what: str) -> None:
    """Refuse to write over `given`, into it or around it, under any name or link."""
    if given is None or not given.exists():
        return
    around = [(given, out.resolve()), (out, given.resolve())]
    if any(_same(one, place) for one, other in around for place in (other, *other.parents)):
        relation = "is" if _same(out, given) else "lies in or holds"
        raise InputError(f"--out is {out}, which {relation} {what}. Give the predictions another place.")


def _write_forecast(model: Model, source: Source | None, out: Path) -> Tally:
    if source and not model.features:
        raise InputError(
            "This forecast has no regressors, so --data cannot change it. Leave it out. To forecast from later "
            "periods, add them to the study's data and run `report` again."
        )
    plan = read_new_rows(source, model.columns) if source else None
    forecast = model.forecast(plan)
    with replacing(out) as file:
        write_table([forecast], file)
    return Tally(len(forecast)) if plan is None else Tally.of(model, plan, forecast)


def _same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _total(tallies: Iterable[Tally], source: Source) -> Tally:
    total = Tally()
    for tally in tallies:
        total.add(tally)
    if not total.rows:
        raise InputError(f"{source.label()} has 0 rows to score.")
    return total


def _part_name(partition: Partition) -> str:
    return partition.name if partition.name.lower().endswith(".parquet") else f"{partition.name}.parquet"


def _check_replaceable(out: Path) -> None:
    """A folder is replaced only if it holds nothing but earlier predictions."""
    if out.suffix or not out.exists():
        return
    ours = {WRITTEN, *(read_json(out / WRITTEN) or [])}
    if out.is_file() or any(
        not file.is_dir() and file.relative_to(out).as_posix() not in ours for file in out.rglob("*")
    ):
        raise InputError(f"--out is {out}, which holds something other than predictions. Name a new folder.")


def _deliver(files: list[Path], parts: Path, out: Path) -> None:
    if out.suffix:
        with replacing(out) as joined:
            write_table((chunk for file in files for chunk in _chunks_of(file)), joined)
        return
    write_json(parts / WRITTEN, [file.relative_to(parts).as_posix() for file in files])
    _check_replaceable(out)
    if out.exists():
        out.rename(parts.with_name("earlier"))
    parts.rename(out)


def _chunks_of(file: Path) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet as pq

    with file.open("rb") as stream:
        for batch in pq.ParquetFile(stream, pre_buffer=False).iter_batches():
            yield batch.to_pandas()
