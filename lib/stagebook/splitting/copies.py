"""Tell copied rows from rows that repeat by nature.

Equal rows form a pattern. For each pattern we estimate how many twins chance alone would give it, and call its rows
copies when they are too many for that. The more of the table is copied, the less each pattern has to prove.

The method is our own, and its limits are judgements. Looser ones find more copies, and merge more rows that repeat by
nature. tests/splitting/test_copies.py simulates both.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.words import count, percent, quoted
from stagebook.findings import Check, Checks, Finding
from stagebook.params.section import Kind

FALSE_SHARE = 0.1
"""At most about this share of the patterns called copied may be chance."""
BOLD_FALSE_SHARE = 0.4
"""The same where copying is widespread. Both overstate it, because chance is estimated generously."""
FEWEST_PATTERNS = 15
"""With fewer different rows than this, a table of repeats is a table of categories."""
MASS = 10
"""A pattern with this many times the usual rows is a common state, unless its values are peculiar to it."""
PECULIAR_SHARE = 0.02
"""A value is peculiar to a pattern if under this share of the other rows have it."""
WIDESPREAD_PATTERNS = 10
"""Copying is widespread if at least this many patterns look copied."""
WIDESPREAD_SHARE = 0.02
"""And at least this share of them."""
KEY_SHARE = 0.95
"""An identifier is a key if it tells apart this share of the rows that differ."""
MOST_STACKED = 5
"""If every row occurs equally often, and more often than this, they are the runs of a designed experiment."""
COARSE_SHARE = 0.8
"""A column is coarse if it has under this many different values per pattern."""


@dataclass(frozen=True, eq=False, repr=False)
class Copies(Result):
    """`groups` numbers the rows: copies share a number. `natural` counts the rows that repeat another by nature."""

    groups: pd.Series
    checks: Checks
    natural: int = 0

    @property
    def any(self) -> bool:
        return not self.groups.is_unique

    def sentence(self) -> str:
        if skipped := self.checks.checks[0].skipped:
            return f"Copied rows were not looked for. {skipped}"
        copies = len(self.groups) - self.groups.nunique()
        said = f"The table holds {count(copies, 'copy', 'copies')} of other rows." if copies else "No row is a copy."
        if self.natural:
            said += f" Repeats that chance explains ({count(self.natural, 'row')}) all count as cases of their own."
        return said

    def evidence(self) -> list[str]:
        return self.checks.evidence() if self.any else []


class _Column(NamedTuple):
    """A column as codes. `blank` marks the codes that say little: missing values, and zero among numbers."""

    codes: np.ndarray
    blank: np.ndarray
    salt: int

    def at(self, rows: np.ndarray) -> "_Column":
        return self._replace(codes=self.codes[rows])

    def hashes(self) -> np.ndarray:
        return pd.util.hash_array(self.codes.astype(np.uint64) + np.uint64(self.salt << 32))


def find_copies(frame: pd.DataFrame, kinds: Mapping[str, Kind], target: str | None) -> Copies:
    """Group the rows that agree in all but identifiers and the target, more often than chance explains."""
    ids = [name for name in frame.columns if name != target and kinds.get(name) == "id"]
    names = frame.columns.drop(ids if target is None else [*ids, target])
    groups = np.arange(len(frame))
    alone = len(frame.columns) == len(names) == 1 and kinds.get(names[0]) != "text"
    if names.empty or len(frame) < 2 or alone:
        if alone:
            reason = "In a single column, equal values are no sign of a copy."
        else:
            reason = "There are no two rows, or no columns, to compare."
        checks = [Check(code, skipped=reason) for code in ("repeated_rows", "conflicting_labels")]
        return Copies(pd.Series(groups, frame.index, name="group"), Checks(checks))
    features = [_encode(frame[name], salt) for salt, name in enumerate(names)]
    labels = [] if target is None else [_encode(frame[target], len(names))]
    hashes = _hash_rows(features)
    if repeats := int(pd.Series(hashes).duplicated().sum()):
        whole = pd.factorize(hashes + _hash_rows(labels) if labels else hashes)[0]
        cases = _by_key(whole, frame[ids])
        cases = _unstacked(whole[_examples(cases)])[cases]
        rows = _examples(cases)
        groups = _beyond_chance([c.at(rows) for c in features], [c.at(rows) for c in labels])[cases]
    numbered = pd.Series(pd.factorize(groups)[0], frame.index, name="group")
    checks = [_repeated_rows(numbered), _conflicting_labels(numbered, None if target is None else frame[target])]
    return Copies(numbered, Checks(checks), repeats - int(numbered.duplicated().sum()))


def _by_key(patterns: np.ndarray, ids: pd.DataFrame) -> np.ndarray:
    """Number the rows, alike where they repeat even an identifier that otherwise tells rows apart."""
    for _, values in ids.items():
        keys = np.where(values.isna(), -1 - np.arange(len(ids)), pd.factorize(values)[0])
        cases, distinct = pd.factorize(keys * len(ids) + patterns)
        if len(distinct) < len(ids) and len(pd.unique(keys)) >= KEY_SHARE * len(distinct):
            return cases
    return np.arange(len(ids))


def _unstacked(patterns: np.ndarray) -> np.ndarray:
    """Number the rows of a table in which every row occurs a multiple of k times, so that each k share a number.

    Merging them gives back the original, with its natural repeats. Many equal runs of a design are left alone.
    """
    sizes = np.bincount(patterns)
    times = np.gcd.reduce(sizes)
    if times == 1 or len(sizes) < FEWEST_PATTERNS or (times > MOST_STACKED and sizes.max() == times):
        return np.arange(len(patterns))
    turn = pd.Series(patterns).groupby(patterns).cumcount().to_numpy() % (sizes // times)[patterns]
    return pd.factorize(patterns * len(patterns) + turn)[0]


def _beyond_chance(features: list[_Column], labels: list[_Column]) -> np.ndarray:
    """Number the rows, alike where they repeat more than chance explains. An equal target may settle a doubt."""
    patterns, copied = _copied(features)
    if labels and _are_replicates(patterns[copied], labels[0].codes[copied]):
        copied[:] = False
    groups = np.where(copied, -1 - patterns, np.arange(len(patterns)))
    if labels and (~copied & (np.bincount(patterns)[patterns] > 1)).any():
        whole, copied_whole = _copied([*features, *labels])
        groups = np.where(copied_whole & ~copied, len(patterns) + whole, groups)
    return groups


def _hash_rows(columns: list[_Column]) -> np.ndarray:
    """A sum over the columns, so that one of them can be taken out again."""
    return reduce(np.add, (column.hashes() for column in columns))


def _examples(numbers: np.ndarray) -> np.ndarray:
    """The first row that has each number, where they are numbered in order of appearance."""
    return np.flatnonzero(~pd.Series(numbers).duplicated())


def _encode(values: pd.Series, salt: int) -> _Column:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    blank = np.asarray(distinct.isna())
    if values.dtype.kind in "iuf" and len(distinct) - blank.sum() > 2:
        blank = blank | (distinct.to_numpy(float, na_value=np.nan) == 0)
    return _Column(codes.astype(np.int32), blank, salt)


def _copied(columns: list[_Column]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's pattern, and whether that pattern's rows are copies."""
    patterns = pd.factorize(_hash_rows(columns))[0]
    sizes = np.bincount(patterns)
    usual = np.median(sizes)
    if sizes.max() == 1 or (len(sizes) < FEWEST_PATTERNS and usual > 1):
        return patterns, np.zeros(len(patterns), bool)
    examples = _examples(patterns)
    twins, peculiar = _chance_twins(_without_redundant([column.at(examples) for column in columns]), sizes)
    # The estimate may be out by a wide factor, so the tail is far heavier than Poisson's.
    chance = np.divide(twins, twins + sizes - 1, out=np.ones(len(sizes)), where=sizes > 1)
    chance[(sizes >= MASS * usual) & (peculiar < 2)] = 1
    bold = _benjamini_hochberg(chance, BOLD_FALSE_SHARE)
    widespread = bold.sum() >= max(WIDESPREAD_PATTERNS, WIDESPREAD_SHARE * len(sizes))
    copied = bold if widespread else _benjamini_hochberg(chance, FALSE_SHARE)
    return patterns, copied[patterns]


def _without_redundant(columns: list[_Column]) -> list[_Column]:
    """A state's code and its name are one coincidence, not two. Fine measurements only seem to say the same."""
    once: dict[bytes | int, _Column] = {}
    for column in columns:
        coarse = len(column.blank) < COARSE_SHARE * len(column.codes)
        once.setdefault(column.codes.tobytes() if coarse else column.salt, column)
    return list(once.values())


def _chance_twins(columns: list[_Column], sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pattern, the twins to expect by chance, and how many of its values are rare in other rows.

    Independent columns give one estimate. Correlated columns repeat more than that, but then they also give near
    twins, which differ in one column only: these give a second. Few patterns have any in a sparse table, so their
    average over patterns that are about as likely is a third. The largest counts.
    """
    hashes = _hash_rows(columns)
    others = sizes.sum() - sizes
    log_twins = np.log(others + 1.0)
    near = np.zeros(len(sizes))
    peculiar = np.zeros(len(sizes), int)
    for column in columns:
        sharing = np.bincount(column.codes, sizes)[column.codes] - sizes
        share = (sharing + 0.5) / (others + 1)
        telling = ~column.blank[column.codes]
        log_twins += np.where(telling, np.log(share), 0)
        peculiar += telling & (share < PECULIAR_SHARE)
        rest = pd.factorize(hashes - column.hashes())[0]
        near = np.maximum(near, (np.bincount(rest, sizes)[rest] - sizes) * share / (1 - share))
    bands = pd.factorize(np.floor(log_twins))[0]
    typical = np.bincount(bands, np.minimum(near, sizes)) / np.bincount(bands)
    return np.maximum.reduce([np.exp(log_twins), near, typical[bands]]), peculiar


def _benjamini_hochberg(chance: np.ndarray, false_share: float) -> np.ndarray:
    """Which of the p-values in `chance` are discoveries, at a false discovery rate of `false_share`."""
    ordered = np.sort(chance)
    passing = ordered[ordered <= false_share * np.arange(1, len(chance) + 1) / len(chance)]
    return chance <= passing.max(initial=-1)


def _are_replicates(patterns: np.ndarray, labels: np.ndarray) -> bool:
    """Whether equal rows are separate cases, like pupils described by their school: their targets then often differ."""
    rows = pd.DataFrame({"pattern": patterns, "label": labels})
    sizes = rows.groupby("pattern").size()
    large = sizes[sizes > 2]
    if len(large) < max(3, len(sizes) / 4):
        return False
    alike = rows.groupby(["pattern", "label"]).size()
    agreeing = (alike * (alike - 1)).groupby("pattern").sum()[large.index] / (large * (large - 1))
    by_chance = (rows.label.value_counts(normalize=True) ** 2).sum()
    return bool(agreeing.mean() < (1 + by_chance) / 2)


def _repeated_rows(groups: pd.Series) -> Check:
    copies = int(groups.duplicated().sum())
    if not copies:
        return Check("repeated_rows")
    rows = count(len(groups), "row")
    share = percent(copies / len(groups))
    if copies == 1:
        found = f"1 of {rows} ({share}) is a copy of another."
    else:
        found = f"{copies:,} of {rows} ({share}) are copies of others."
    message = f"{found} A row and its copies stay on one side of every split."
    return Check("repeated_rows", (Finding("repeated_rows", (), message),))


def _conflicting_labels(groups: pd.Series, target: pd.Series | None) -> Check:
    if target is None:
        return Check("conflicting_labels", skipped="There is no target.")
    copied = groups.duplicated(keep=False).to_numpy()
    sets = target[copied].groupby(groups.to_numpy()[copied]).agg(["nunique", "size"])
    torn = sets[sets["nunique"] > 1]
    if torn.empty:
        return Check("conflicting_labels")
    message = (
        f"In {count(len(torn), 'set')} of copied rows ({count(int(torn['size'].sum()), 'row')} in all), "
        f"{quoted(target.name)} differs though the other columns agree."
    )
    return Check("conflicting_labels", (Finding("conflicting_labels", (str(target.name),), message),))
