"""Relations that hold by construction, and so are no news: copies, codes, bands, totals and shared drift."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display.words import count, names, quoted
from stagebook.explore.association import associate
from stagebook.explore.collinear import CLOSE
from stagebook.explore.columns import Column, read_column
from stagebook.explore.copies import is_copy
from stagebook.explore.formulas import EXACT_SHARE, find_formula, rounding
from stagebook.explore.wording import WEAK
from stagebook.language import N_, tr
from stagebook.overview.layout import Layout
from stagebook.supervised.structure.entities import FEWEST_ENTITIES

# All are judgements.
FEWEST_ROWS = 20
ROWS_PER_LABEL = 4
"""With fewer on average, labels may each meet one value of another column by chance."""
COMMONEST = 0.95
"""A column that has one value in more of its rows seems to follow from almost any other."""
VALUES_PER_BAND = 2
MOST_MEMBERS = 5
PERSISTENT = 0.1
"""The product of two series' autocorrelations from which their periods are no independent evidence."""
DRIFT_P = 0.005
STEPS = (1, 5, 25)
"""Changes are taken over this many periods, since a slow relation is lost in the noise of single ones."""
UNIT_ROOT = 22
"""Around its own trend line, a random walk of n steps seems to have an autocorrelation as low as 1 - 22 / n once in 20
times: Dickey and Fuller's critical value."""
STEADY = 0.99
"""A random walk hardly ever follows time as closely as this."""
MOST_PERIODS = 50_000
"""A budget of time."""

PAIRS = {
    "bands": N_("Each value of {first} is one range of {second}."),
    "copy": N_("{first} and {second} match one to one."),
    "nested": N_("{first} never varies within one {second}."),
}
SAME_ORDER = N_("{first} and {second} rise or fall exactly together.")
SWINGS = N_("{column} goes up and down so slowly that what looks like a trend may be chance.")
ARITHMETIC = {
    ("sum", False): N_("{total} is the sum of {parts}."),
    ("sum", True): N_("{total} is the sum of {parts}, except in {misses}."),
    ("product", False): N_("{total} is the product of {parts}."),
    ("product", True): N_("{total} is the product of {parts}, except in {misses}."),
}


class Tie(NamedTuple):
    """The first of the `columns` follows from the others in a `sum` (or product), in `bands` and if `nested`."""

    kind: str
    columns: tuple[str, ...]
    message: str

    def covers(self, first: str, second: str) -> bool:
        """How two parts of a sum relate is still news."""
        pair = {first, second}
        return pair <= set(self.columns) and (self.kind != "sum" or self.columns[0] in pair)


def tie_between(first: Column, second: Column, tries: int) -> Tie | None:
    """Whether one is cut from the other, is a copy of it, or is fixed by it. `tries` pairs are being tried."""
    both = np.flatnonzero(~(first.missing | second.missing))
    first, second = first.take(both), second.take(both)
    fixed = [(source, made) for source, made in ((first, second), (second, first)) if fixes(source, made)]
    for source, made in fixed:
        bands, steps = _distinct(made), np.count_nonzero(np.diff(made.values[np.argsort(source.values)]))
        if source.ordered and steps < bands <= _distinct(source) / VALUES_PER_BAND:
            return _tie("bands", made, source)
    if is_copy(first, second, tries):
        return _tie("copy", first, second)
    for source, made in fixed:
        if source.kind != "number" and _distinct(source) * ROWS_PER_LABEL <= len(both):
            return _tie("nested", made, source)
    return None


def _tie(kind: str, first: Column, second: Column) -> Tie:
    template = SAME_ORDER if kind == "copy" and first.ordered and second.ordered else PAIRS[kind]
    return Tie(kind, (first.name, second.name), tr(template, first=quoted(first.name), second=quoted(second.name)))


def _distinct(column: Column) -> int:
    return len(pd.unique(column.values))


def fixes(source: Column, made: Column) -> bool:
    """Whether each value of `source` meets only one of `made`."""
    rows = len(made.values)
    if rows < FEWEST_ROWS or len(pd.unique(source.values + 1j * made.values)) > _distinct(source):
        return False
    return bool(np.unique(made.values, return_counts=True)[1].max() <= COMMONEST * rows)


def formulas(goals: Sequence[Column], columns: Sequence[Column], rows: pd.DataFrame) -> Iterator[Tie]:
    """Each exact formula that gives one of the `goals`. A plain sum or product is then checked on all the `rows`."""
    explained: set[str] = set()
    by_name = {column.name: column for column in columns}
    for goal in goals:
        others = [column for column in columns if column is not goal and column.name not in explained]
        found = None if goal.name in explained else find_formula(others, goal, 0)
        if found and found.share >= EXACT_SHARE:
            members = [name for name in rows if name in (goal.name, *found.columns)]
            if tie := _arithmetic(rows[members]) or _other_formula([by_name[name] for name in members]):
                explained.add(tie.columns[0] if tie.kind == "sum" else goal.name)
                yield tie


def _arithmetic(rows: pd.DataFrame) -> Tie | None:
    if any(dtype.kind != "f" for dtype in rows.dtypes):
        return None
    rows = rows.dropna()
    errors = pd.DataFrame({name: rounding(read_column(rows[name], "number")) for name in rows}, rows.index)
    for total in rows:
        parts = rows.columns.drop(total)
        product = rows[parts].prod(axis=1)
        ways = {
            "sum": (rows[parts].sum(axis=1), errors[parts].sum(axis=1)),
            "product": (product, (errors[parts] / rows[parts].abs()).sum(axis=1) * product.abs()),
        }
        for way, (made, error) in ways.items():
            misses = int(((made - rows[total]).abs() > error.fillna(0) + errors[total]).sum())
            if misses <= (1 - EXACT_SHARE) * np.count_nonzero(rows[total]):  # zeros match by luck
                fields = {"total": quoted(total), "parts": names(parts), "misses": count(misses, "row")}
                return Tie("sum", (total, *parts), tr(ARITHMETIC[way, bool(misses)], **fields))
    return None


def _other_formula(members: list[Column]) -> Tie | None:
    """With many columns, or two that nearly agree anyway, a fit within their rounding proves nothing."""
    if len(members) > MOST_MEMBERS or associate(members).strength.max() >= CLOSE:
        return None
    columns = tuple(column.name for column in members)
    return Tie("formula", columns, tr("A formula ties {columns} together.", columns=names(columns)))


def shared_drift(layout: Layout, first: str, second: str, rho: float) -> Tie | None:
    """Series that wander or trend will correlate with each other and with time, related or not."""
    pair, kinds = (first, second), layout.table.kinds
    if kinds[first] == kinds[second] == "date":
        return (
            Tie("drift", pair, tr("{columns} both follow the calendar.", columns=names(pair))) if rho >= CLOSE else None
        )
    measures = [name for name in pair if kinds[name] == "number" and name not in layout.structural]
    if layout.periods is None or layout.time is None or not {*pair} <= {*measures, *layout.time.columns}:
        return None
    periods = layout.periods.head(MOST_PERIODS)
    values = layout.rows.loc[periods.index, list(pair)]
    if len(measures) == 1 and _wanders(values.rank(), measures[0], periods):
        return Tie("drift", pair, tr(SWINGS, column=quoted(measures[0])))
    if len(measures) == 2 and _only_drift(values, periods, rho):
        return Tie(
            "drift",
            pair,
            tr("{columns} both drift over time, but their changes show no such link.", columns=names(pair)),
        )
    return None


def _wanders(ranks: pd.DataFrame, name: str, periods: pd.DataFrame) -> bool:
    """Whether a trend shows neither in the mean step, nor in a test that allows for the residuals' persistence."""
    within = ranks - ranks.groupby(periods["series"]).transform("mean")
    values, times = within[name], within.drop(columns=name).iloc[:, 0]
    rho = _correlation(values, times)
    residuals = values - rho * times * values.std() / times.std()
    persistence = _correlation(residuals, residuals.groupby(periods["series"]).shift())
    if abs(rho) >= STEADY or not persistence > PERSISTENT:
        return False
    steps = values.groupby(periods["series"]).diff()
    if abs(steps.mean()) > stats.norm.isf(DRIFT_P / 2) * steps.sem():
        return False
    freedom = max((residuals.count() * (1 - persistence) - UNIT_ROOT) / (1 + persistence), 1)
    return bool(abs(rho) * (freedom / (1 - rho**2)) ** 0.5 < stats.t.isf(DRIFT_P / 2, freedom))


def _only_drift(values: pd.DataFrame, periods: pd.DataFrame, rho: float) -> bool:
    """Whether both columns persist, and neither their changes nor many series within a period show the relation."""
    (first, second), ranks, series = values, values.rank(), periods["series"]
    within = ranks - ranks.groupby(series).transform("mean")
    earlier = within.groupby(series).shift()
    if not np.prod([_correlation(within[name], earlier[name]) for name in values]) > PERSISTENT:
        return False
    if series.nunique() >= FEWEST_ENTITIES:
        across = ranks - ranks.groupby(periods["position"]).transform("mean")
        if np.sign(rho) * _correlation(across[first], across[second]) >= max(WEAK, abs(rho) / 2):
            return False
    for step in STEPS:
        changes = values[periods["position"] % step == 0].groupby(series).diff().dropna().rank()
        z = np.sign(rho) * _correlation(changes[first], changes[second]) * len(changes) ** 0.5
        if z > stats.norm.isf(DRIFT_P / len(STEPS)):
            return False
    return True


def _correlation(first: pd.Series, second: pd.Series) -> float:
    """NaN where there is none."""
    if (first.notna() & second.notna()).sum() < 2:
        return np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        return first.corr(second)
