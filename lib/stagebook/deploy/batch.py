"""A batch of new rows under watch: scored a chunk at a time, and kept only as counts and labelled answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from stagebook.clean.target import source_names, with_truth
from stagebook.deploy.learned import Learned
from stagebook.deploy.model import Model
from stagebook.deploy.partitions import partitions_of
from stagebook.deploy.tally import Tally
from stagebook.deploy.unlabelled import why_unlabelled
from stagebook.display.blocks import Result
from stagebook.display.words import count, names, quoted
from stagebook.errors import InputError
from stagebook.estimators.predictor import Truth
from stagebook.language import N_, sentences, tr
from stagebook.params.source import Source
from stagebook.table import Table, read_new_rows
from stagebook.table.locate import NO_CASES
from stagebook.table.query.result import QueryTable
from stagebook.table.reading import Reading, Spelling

MOST_LABELLED = 500_000
MOST_CELLS = 20_000_000
"""Of the labelled rows' features, where those are kept: a budget of memory."""
MOST_KEPT = 1_000_000
"""Rows whose private values are listed: a budget of memory. The library's results hide those of any row."""
LEARNED = N_("Left out {rows} that the model learned from, known by {ids}.")
ALL_LEARNED = N_("By {ids}, the model learned from all {rows}, so its scores are not checked.")
WEIGHTS = N_("The study weights its rows by {column}, but the shares and PSI of drift count each row once.")
BROUGHT = "(brought its target)"


@dataclass(frozen=True, eq=False, repr=False)
class Batch(Result):
    """`truths` and `answers` hold the rows that have a label: a fixed random sample, if there are very many."""

    model: Model
    label: str
    tally: Tally
    truths: pd.DataFrame
    answers: pd.DataFrame
    left_out: int = 0
    """Totals, labels of sections and notes."""
    private: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The private columns of the first rows."""
    account: str = ""
    """The rows that went into a query and came out, if one made the batch."""
    learned: int = 0
    """Rows that were left out because the model learned from them."""
    unlabelled: str = ""
    """Why no row has a label, if a column is empty or seems to be renamed."""
    is_new: bool = True
    """False if the model learned from every row. They then stay, with no labels."""
    known: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The first of the rows that it learned from."""
    other_scale: list[str] = field(default_factory=list)
    """If a column seems to be in another unit: a sentence that says so, and one on what to do."""

    def about_learned(self) -> str:
        return tr(LEARNED, rows=count(self.learned, "row"), ids=names(self.model.ids)) if self.learned else ""

    def evidence(self) -> list[str]:
        return [self.account]

    def sentence(self) -> str:
        said = [tr("Read {rows} from {label}.", rows=count(self.tally.rows, "new row"), label=self.label)]
        if self.left_out:
            said.append(
                tr(
                    "Left out {rows} of totals, section labels or notes, as training does.",
                    rows=count(self.left_out, "row"),
                )
            )
        said.append(self.about_learned())
        if self.model.by_row:
            said += [
                tr("The model learned from {rows}.", rows=count(self.model.summary.rows, "row")),
                self._about_labels(),
            ]
            if (truth := self.model.summary.truth) and truth.weight:
                said.append(tr(WEIGHTS, column=quoted(truth.weight)))
        return sentences(*said)

    def _about_labels(self) -> str:
        if (truth := self.model.summary.truth) is None or not self.is_new:
            return ""
        known, target = len(self.truths), quoted(truth.target)
        if not known:
            return tr("None of the new ones came with a value of {target}.", target=target)
        if known == _most_labelled(self.model):
            return tr("At least {known:,} of the new ones came with a value of {target}.", known=known, target=target)
        return tr("{known:,} of the new ones came with a value of {target}.", known=known, target=target)


def score_batch(
    model: Model,
    source: Source | str,
    *,
    root: Path = Path(),
    private: Mapping[str, Spelling] | None = None,
    learned: Learned | None = None,
) -> Batch:
    """Any `private` columns are kept from the same pass over the source. The `learned` rows are left out."""
    source, truth, private = Source.of(source), model.summary.truth, private or {}
    beside = dict(truth.reading.columns) if truth else {}
    needed = beside | dict(model.reading.around(model.features).columns)
    sources = dict(truth.spelling.sources.columns) if truth else {}
    telling = model.reading.only(learned.ids).columns if learned else {}
    unread = {name: one for name, one in {**private, **telling, **sources}.items() if name not in needed}
    # A group is read as it is typed, which will not do for a condition on it.
    retyped = {name: one for name, one in sources.items() if name in needed and needed[name].kind == "id"}
    reading = replace(model.reading, columns=needed | unread | retyped)
    if model.by_row:
        return _score_rows(model, source, root, reading, list(unread), list(private), learned)
    return _read_actuals(model, source, root, reading, list(unread), list(private))


def _read_actuals(
    model: Model, source: Source, root: Path, reading: Reading, extra: list[str], private: list[str]
) -> Batch:
    """What came true in a forecast's periods. The `extra` columns are none of the model's, and may be absent."""
    truth = model.summary.truth
    optional = [*model.period_predictor.optional_actuals, *extra, *filter(None, [reading.derived])]
    actuals = _with_truth(read_new_rows(source, reading, root=root, optional=optional, keep_totals=False), truth)
    if truth and truth.target not in actuals.frame:
        parts = names(source_names(truth.spelling))
        raise InputError(
            tr(
                "{source} lacks {target}, or {parts} to make it of.",
                source=source.label(),
                target=quoted(truth.target),
                parts=parts,
            )
        )
    rows, hidden = actuals.frame.drop(columns=extra, errors="ignore"), actuals.frame.filter(private)
    tally, left_out = Tally(len(rows)), _left_out(actuals)
    return Batch(model, source.label(), tally, rows, pd.DataFrame(), left_out, hidden, _account(actuals))


def _score_rows(
    model: Model,
    source: Source,
    root: Path,
    reading: Reading,
    extra: list[str],
    private: list[str],
    learned: Learned | None,
) -> Batch:
    """Learned rows are counted until a new one comes, in case none does."""
    truth = model.summary.truth
    beside = list(truth.reading.columns) if truth else []
    optional = [*(name for name in beside if name not in model.inputs), *extra]
    beside += kept_features(model)
    tally, sample, kept = Tally(), _Sample(_most_labelled(model)), list[pd.DataFrame]()
    left_out, seen, is_new, known = 0, 0, False, pd.DataFrame()
    empty = source_names(truth.spelling) if truth else []
    for partition in partitions_of(source, root):
        for chunk in partition.chunks(reading, optional, keep_totals=False):
            left_out += _left_out(chunk)
            is_learned = learned.among(chunk.frame) if learned else np.zeros(len(chunk.frame), bool)
            seen, known = seen + int(is_learned.sum()), known if len(known) else chunk.frame[is_learned]
            if not is_new and not is_learned.all():
                tally, kept, is_new = Tally(), [], True
            rows = chunk.frame[~is_learned] if is_new else chunk.frame
            if not len(rows):
                continue
            if is_new:
                empty = [name for name in empty if name not in rows or not rows[name].count()]
            read = _with_truth(replace(chunk, frame=rows), truth)
            if tally.rows < MOST_KEPT:
                kept.append(read.frame.filter(private))
            table = replace(read, frame=read.frame.drop(columns=extra, errors="ignore"))
            answers = model.answer(table)
            tally.add(Tally.of(model, table, answers))
            if is_new and truth and truth.target in table.frame:
                labelled = table.frame[truth.target].notna()
                truths = table.frame[table.frame.columns.intersection(beside)]
                truths[BROUGHT] = rows[truth.target].notna() if truth.target in rows else False
                sample.add(truths[labelled], answers[labelled])
    other_scale = tally.other_scale(model, source)
    hidden = pd.concat(kept, ignore_index=True)
    truths, answers = sample.parts()
    if BROUGHT in truths:  # `is missing` would label every row of a column that is not filled in yet
        is_known = truths.pop(BROUGHT) | (not empty)
        truths, answers = truths[is_known], answers[is_known]
    empty = [name for name in empty if name in chunk.frame]
    if is_new:
        why = why_unlabelled(chunk, truth, empty, source, root) if truth and truths.empty else ""
    else:
        why, seen = tr(ALL_LEARNED, ids=names(model.ids), rows=count(seen, "row")), 0
    batch = Batch(model, source.label(), tally, truths, answers, left_out, hidden, _account(chunk))
    return replace(batch, learned=seen, unlabelled=why, is_new=is_new, known=known, other_scale=other_scale)


def kept_features(model: Model) -> list[str]:
    """Those that stay beside the labels of new rows."""
    return list(model.features) if model.by_row and model.row_predictor.rescores_by_features else []


def _most_labelled(model: Model) -> int:
    return min(MOST_LABELLED, MOST_CELLS // max(len(kept_features(model)), 1))


def _with_truth(table: Table, truth: Truth | None) -> Table:
    return replace(table, frame=with_truth(table.frame, truth.target, truth.spelling)) if truth else table


def _account(table: Table) -> str:
    return table.account.sentence() if isinstance(table, QueryTable) else ""


def _left_out(table: Table) -> int:
    return sum(change.count for change in table.changes if change.what in NO_CASES)


class _Sample:
    """Reservoir sampling: each row draws a random key, and those with the lowest keys stay."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.random, self.held = np.random.default_rng(0), list[pd.DataFrame]()

    def add(self, truths: pd.DataFrame, answers: pd.DataFrame) -> None:
        keys = pd.Series(self.random.random(len(truths)), truths.index, name="key")
        self.held.append(pd.concat({"truths": truths, "answers": answers, "keys": keys}, axis="columns"))
        if sum(map(len, self.held)) > 2 * self.most:
            self.held = [self._kept()]

    def parts(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        if not self.held:
            return pd.DataFrame(), pd.DataFrame()
        kept = self._kept()
        return kept["truths"], kept["answers"]

    def _kept(self) -> pd.DataFrame:
        rows = pd.concat(self.held, ignore_index=True)
        return rows.nsmallest(self.most, [("keys", "key")]).sort_index().reset_index(drop=True)
