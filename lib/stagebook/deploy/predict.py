"""Scores a source of new rows into a file or a folder, which appears only once it is complete."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stagebook.deploy.drift import drift_line
from stagebook.deploy.model import Model
from stagebook.deploy.overwriting import check_outside
from stagebook.deploy.partitions import Partition, partitions_of
from stagebook.deploy.tally import Tally
from stagebook.errors import InputError
from stagebook.estimators.routing import Router
from stagebook.files import read_json, replacing, scratch_beside, write_json
from stagebook.language import N_, tr, trn
from stagebook.params.listing import PREDICTIONS, is_stacked, list_files
from stagebook.params.source import Source
from stagebook.table import Table, read_new_rows
from stagebook.table.writing import check_format, write_table

Map = Callable[[Callable[[Any], Tally], list[Any]], Iterable[Tally]]
"""Like the built-in `map`. It may run the calls anywhere that sees the same files, and gives the results in order."""
INPUT = N_("the input")


@dataclass(frozen=True)
class Part:
    """One partition, the file for its answers, and how many reasons each row gets."""

    partition: Partition
    out: Path
    reasons: int = 0
    by_file: bool = False
    """Whether `out` is a folder, with the answers for each of the partition's files."""


def score_partition(model: Model, part: Part) -> Tally:
    """Write one partition's answers. One with no rows writes nothing."""
    tally = Tally()
    models = len(model.predictor.routes) if isinstance(model.predictor, Router) else 1

    def answers() -> Iterator[tuple[Path, pd.DataFrame]]:
        for table in part.partition.chunks(model.columns, model.ids, models=models):
            answered = model.answer(table, reasons=part.reasons)
            tally.add(Tally.of(model, table, answered))
            yield from _by_file(table, answered, part.out) if part.by_file else [(part.out, answered)]

    with threadpool_limits(1):  # equal answers on any machine; and on busy cores, threads are many times slower
        for file, chunks in groupby(answers(), itemgetter(0)):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_table(map(itemgetter(1), chunks), file)
    return tally


def _by_file(table: Table, answered: pd.DataFrame, folder: Path) -> Iterator[tuple[Path, pd.DataFrame]]:
    """The rows are numbered on through the files."""
    files = table.form["files"]
    positions = np.searchsorted(np.cumsum([file["rows"] for file in files]), table.frame.index)
    for position, rows in answered.groupby(positions):
        yield folder / _part_name(files[position]["name"]), rows


def predict_source(
    model: Model, source: Source | None, out: Path, project: Path, *, reasons: int = 0, map: Map = map
) -> list[str]:
    """Gives the lines that tell of it. A query's paths start from the `project`, and others from the working folder."""
    root, account = project if source and source.tables else Path.cwd(), list[str]()
    if source and source.tables and model.by_row:
        from stagebook.deploy.queries import predict_query

        check_outside(out, source, root, INPUT)
        tally, account = predict_query(model, source, root, out, reasons=reasons)
    else:
        file = out.absolute() if source and source.tables else out
        with chdir(root):
            tally = predict_file(model, source, file, reasons=reasons, map=map)
    account += list_files(source, root).lines() if source else []
    drift = [drift_line(model, tally)] if model.by_row else []
    wrote = trn("Wrote {n:,} prediction to {out}.", "Wrote {n:,} predictions to {out}.", tally.rows, out=out)
    return [wrote, *account, *tally.lines(), *drift]


def predict_file(model: Model, source: Source | None, out: Path, *, reasons: int = 0, map: Map = map) -> Tally:
    """An `out` with no suffix is a folder, with a Parquet file for each file of the input."""
    if reasons:
        model.check_explainable()
    if source:
        check_outside(out, source, Path.cwd(), INPUT)
    if out.suffix:
        check_format(out)
    if source is None or not model.by_row:
        return _write_forecast(model, source, out)
    partitions = partitions_of(source, Path.cwd())
    is_one = not partitions[0].name
    if is_one and (out.suffix or not is_stacked(source, Path.cwd())):
        with replacing(out) as file:
            return score_partition(model, Part(partitions[0], file, reasons)).checked(model, source)
    _check_replaceable(out)
    with scratch_beside(out) as scratch:
        parts = scratch.absolute() / "parts"
        parts_to_score = [
            Part(one, parts if is_one else parts / _part_name(one.name), reasons, by_file=is_one) for one in partitions
        ]
        tally = _total(map(partial(score_partition, model), parts_to_score)).checked(model, source)
        files = sorted(parts.rglob("*")) if is_one else [part.out for part in parts_to_score]
        _deliver(list(filter(Path.is_file, files)), parts, out)
    return tally


def _write_forecast(model: Model, source: Source | None, out: Path) -> Tally:
    if source and not model.features:
        raise InputError(
            tr(
                "This forecast has no regressors, so --data cannot change it. Leave it out. To forecast from later "
                "periods, add them to the study's data and run `report` again."
            )
        )
    plan = read_new_rows(source, model.columns) if source else None
    forecast = model.forecast(plan)
    tally = (
        Tally.of(model, plan, forecast).checked(model, source) if source and plan is not None else Tally(len(forecast))
    )
    with replacing(out) as file:
        write_table([forecast], file)
    return tally


def _total(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.add(tally)
    return total


def _part_name(name: str) -> str:
    name = re.sub(r"^\w+://", "", name).replace("../", "")  # an address may stand in a list
    name = re.sub(r"(^|/)_(?=[^/]*$)", r"\1part_", name)  # readers of Parquet folders would pass it over
    return name if name.lower().endswith(".parquet") else f"{name}.parquet"


def _check_replaceable(out: Path) -> None:
    """A folder is replaced only if it holds nothing but earlier predictions."""
    if out.suffix or not out.exists():
        return
    ours = {PREDICTIONS, *(read_json(out / PREDICTIONS) or [])}
    if out.is_file() or any(
        not file.is_dir() and file.relative_to(out).as_posix() not in ours for file in out.rglob("*")
    ):
        raise InputError(
            tr("--out is {out}, which holds something other than predictions. Name a new folder.", out=out)
        )


def _deliver(files: list[Path], parts: Path, out: Path) -> None:
    if out.suffix:
        with replacing(out) as joined:
            write_table((chunk for file in files for chunk in _chunks_of(file)), joined)
        return
    write_json(parts / PREDICTIONS, [file.relative_to(parts).as_posix() for file in files])
    _check_replaceable(out)
    if out.exists():
        out.rename(parts.with_name("earlier"))
    parts.rename(out)


def _chunks_of(file: Path) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet as pq

    with file.open("rb") as stream:
        for batch in pq.ParquetFile(stream, pre_buffer=False).iter_batches():
            yield batch.to_pandas()
