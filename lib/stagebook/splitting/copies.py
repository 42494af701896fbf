"""Find the equal rows, which stay on one side of every split, and the proven copies, which may count once.

Keeping rows together needs no proof, so it is done unless equal rows are plainly normal. Dropping a row needs proof.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.words import count, percent, quoted
from stagebook.findings import Check, Checks, Finding
from stagebook.language import sentences, tr, trn
from stagebook.params.section import Kind

# All are judgements. tests/splitting/test_copies.py simulates the tables behind them.
KEY_SHARE = 0.99
"""An identifier is a key if it tells apart this share of the rows that differ."""
FEWEST_STACKED = 15
"""Fewer different rows could all occur an even number of times by chance."""
MOST_STACKED = 5
"""If every row occurs equally often, and more often than this, they are the runs of a designed experiment."""
LARGE_SET_SHARE = 0.02
LARGE_SET_ROWS = 10
"""A set of equal rows that is larger than both would weigh on a split."""
NOTABLE_SHARE = 0.01
NOTABLE_RATIO = 5
"""Unproven copies are a finding from this share of the rows, and this many times what chance would give."""


@dataclass(frozen=True, eq=False, repr=False)
class Copies(Result):
    """`groups` numbers the rows, alike where they stay together. `natural` counts the repeats that need not."""

    groups: pd.Series
    checks: Checks
    natural: int = 0

    @property
    def any(self) -> bool:
        return not self.groups.is_unique

    def sentence(self) -> str:
        if self.any:
            repeats = count(int(self.groups.duplicated().sum()), "row")
            kept = tr("Repeats that may be chance ({repeats}) stay with their twins in every split.", repeats=repeats)
            normal = tr(
                "Repeats that are normal for these columns ({rows}) may fall on any side.",
                rows=count(self.natural, "row"),
            )
            return sentences("" if self.checks.findings else kept, normal if self.natural else "")
        return self.checks.checks[0].skipped or tr("No row repeats another.")

    def evidence(self) -> list[str]:
        return self.checks.evidence() if self.any else []


def find_copies(frame: pd.DataFrame, kinds: Mapping[str, Kind], target: str | None) -> Copies:
    """Group the rows that agree in all but the target and a key.

    An identifier that recurs, such as a customer's, is compared, or equal rows would chain all customers together.
    """
    codes = ["repeated_rows"] if target is None else ["repeated_rows", "conflicting_labels"]
    rows = _patterns(frame)
    keys = _keys(frame, kinds, rows)
    features = frame[[name for name in frame if name != target and name not in keys]]
    alone = frame.shape[1] == features.shape[1] == 1 and kinds.get(features.columns[0]) != "text"
    if features.empty or len(frame) < 2 or alone:
        if alone:
            reason = tr("In a single column, equal values are no sign of a copy.")
        else:
            reason = tr("There are no two rows, or no columns, to compare for copies.")
        singly = pd.Series(np.arange(len(frame)), frame.index, name="group")
        return Copies(singly, Checks([Check(code, skipped=reason) for code in codes]))
    labels = None if target is None else frame[target]
    patterns, cases = _patterns(features), _cases(rows, frame[keys])
    numbers = np.where(_are_normal(features, kinds, patterns, labels), -1 - cases, patterns)
    groups = pd.Series(pd.factorize(numbers)[0], frame.index, name="group")
    natural = int(groups.max() - patterns.max())
    if natural and groups.is_unique:
        reason = tr("Equal rows are normal for these columns, so a copy cannot be told from a separate case.")
        return Copies(groups, Checks([Check(code, skipped=reason) for code in codes]), natural)
    repeats, proven = int(groups.duplicated().sum()), cases.max() + 1 < len(cases)
    if repeats and not proven:
        by_chance = np.minimum(_chance_twins(features, np.bincount(patterns)[patterns]), 1).sum() / 2
        if natural or repeats < max(NOTABLE_SHARE * len(frame), NOTABLE_RATIO * by_chance):
            return Copies(groups, Checks([]), natural)
    conflicts = [] if labels is None else [_conflicting_labels(groups, cases, labels)]
    return Copies(groups, Checks([_repeated_rows(groups, natural), *conflicts]), natural)


def number_cases(frame: pd.DataFrame, kinds: Mapping[str, Kind], groups: pd.Series) -> np.ndarray:
    """Number the rows, alike where they share one of `groups` and are proven to be one case."""
    rows = _patterns(frame)
    return _cases(pd.factorize(rows * len(rows) + pd.factorize(groups)[0])[0], frame[_keys(frame, kinds, rows)])


def _patterns(frame: pd.DataFrame) -> np.ndarray:
    """Number the rows from 0, alike where they are equal."""
    numbers = np.zeros(len(frame), np.int64)
    for _, values in frame.items():
        numbers, distinct = pd.factorize(numbers * (len(frame) + 1) + pd.factorize(values)[0] + 1)
        if len(distinct) == len(frame):
            break
    return numbers


def _keys(frame: pd.DataFrame, kinds: Mapping[str, Kind], rows: np.ndarray) -> list[str]:
    """The identifiers of which each different row has its own."""
    ids = frame.loc[~pd.Series(rows).duplicated().to_numpy(), [name for name in frame if kinds.get(name) == "id"]]
    return [name for name in ids if ids[name].nunique() >= KEY_SHARE * ids[name].count()]


def _cases(rows: np.ndarray, keys: pd.DataFrame) -> np.ndarray:
    """Equal rows are one case if they repeat a key, or if every row occurs a multiple of k times.

    Then the table was stacked on itself. Each k rows share a number, which gives back the original with its repeats.
    """
    sizes = np.bincount(rows)
    times = np.gcd.reduce(sizes)
    if len(sizes) < FEWEST_STACKED or (times > MOST_STACKED and sizes.max() == times):
        times = 1
    turn = pd.Series(rows).groupby(rows).cumcount().to_numpy() % (sizes // times)[rows]
    return pd.factorize(rows * len(rows) + np.where(keys.notna().any(axis=1), 0, turn))[0]


def _are_normal(
    features: pd.DataFrame, kinds: Mapping[str, Kind], patterns: np.ndarray, labels: pd.Series | None
) -> np.ndarray:
    """Which rows have twins by nature. Kept together, they would hide whole kinds of case from the model."""
    sizes = np.bincount(patterns)[patterns]
    if sizes.max() == 1:
        return np.zeros(len(patterns), bool)
    # Large sets, and sets that a label names, are kinds of case if the target varies within them.
    named = any(kinds.get(name) == "category" and features[name].nunique() > patterns.max() for name in features)
    kind_of_case = named | (sizes > max(LARGE_SET_ROWS, LARGE_SET_SHARE * len(patterns)))
    if labels is not None:
        kind_of_case &= (labels[kind_of_case].groupby(patterns[kind_of_case]).nunique() > 1).any()
    return kind_of_case | (_chance_twins(features, sizes) >= 1)


def _chance_twins(features: pd.DataFrame, sizes: np.ndarray) -> np.ndarray:
    """The twins that each row would have, if the other rows' values were combined at random."""
    others = np.maximum(len(features) - sizes, 1)
    twins = others.astype(float)
    for _, values in features.items():
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        blank = distinct.isna()  # rows are often empty, or zero, in many columns at once
        if values.dtype.kind in "iuf" and len(distinct) - blank.sum() > 2:
            blank = blank | (distinct == 0)
        twins *= np.where(blank[codes], 1, (np.bincount(codes)[codes] - sizes) / others)
    return twins


def _repeated_rows(groups: pd.Series, natural: int) -> Check:
    repeats = int(groups.duplicated().sum())
    if not repeats:
        return Check("repeated_rows")
    rows, share = count(len(groups), "row"), percent(repeats / len(groups))
    if natural:
        found = tr(
            "Beyond the repeats that are normal for these columns, there are {repeats:,} in {rows} ({share}).",
            repeats=repeats,
            rows=rows,
            share=share,
        )
    elif repeats == 1:
        found = tr(
            "1 of {rows} ({share}) repeats another in every column that a model could learn from.",
            rows=rows,
            share=share,
        )
    else:
        found = tr(
            "{repeats:,} of {rows} ({share}) repeat another in every column that a model could learn from.",
            repeats=repeats,
            rows=rows,
            share=share,
        )
    return Check(
        "repeated_rows",
        (Finding("repeated_rows", (), sentences(found, tr("Each stays with its twin in every split."))),),
    )


def _conflicting_labels(groups: pd.Series, cases: np.ndarray, labels: pd.Series) -> Check:
    repeated = groups.duplicated(keep=False).to_numpy()
    sets = labels[repeated].groupby(groups.to_numpy()[repeated]).agg(["nunique", "size"])
    torn = sets[sets["nunique"] > 1]
    if torn.empty:
        return Check("conflicting_labels")
    if groups.nunique() < len(np.unique(cases)) / 2:
        return Check("conflicting_labels", skipped=tr("Most cases repeat another, so their targets may well differ."))
    message = trn(
        "In {n:,} set of equal rows ({rows} in all), {name} differs, so no model can get all of them right.",
        "In {n:,} sets of equal rows ({rows} in all), {name} differs, so no model can get all of them right.",
        len(torn),
        rows=count(int(torn["size"].sum()), "row"),
        name=quoted(labels.name),
    )
    return Check("conflicting_labels", (Finding("conflicting_labels", (str(labels.name),), message),))
