"""How strongly columns go together, on one scale from 0 to 1, for many pairs at once.

Numbers enter by their ranks, so no outlier decides a result. Each test gives a statistic that is chi-square
when the columns are unrelated, and each strength is the root of a share of variation, less what chance explains.
"""

# SciPy tests one pair in each call, which is far too slow for every pair of a wide table.

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from stagebook.explore.columns import Column
from stagebook.language import NC_

FALSE_DISCOVERY_RATE = 0.05
"""The conventional level."""
ANY_RELATION = 0.025
"""Nothing is clear unless the least q is this low, which is Simes' test of whether there is any relation at all.
At the level above, one table of noise in 20 would show one, and more where groups make the tests approximate."""
FEWEST_ROWS = 5
SURELY_RELATED = 0.001
"""A judgement: from this p, a pair whose labels were pooled is measured on all of them. Else they only add noise."""
MOST_UNPOOLED = 5_000
"""A budget of time, in pairs."""
TESTS = (NC_("test", "Spearman"), NC_("test", "Kruskal-Wallis"), NC_("test", "chi-square"))
"""By the number of categories in the pair."""


class PairTests(NamedTuple):
    """Matrices with a row for each left column and a column for each right one."""

    rows: np.ndarray
    statistic: np.ndarray
    cautious: np.ndarray  # the statistic, lowered where a handful of rows would make too much of it
    freedom: np.ndarray
    strength: np.ndarray
    rho: np.ndarray


def associate(
    left: Sequence[Column], right: Sequence[Column] | None = None, groups: np.ndarray | None = None
) -> pd.DataFrame:
    """Test each left column against each right one, or each pair of left ones, on the rows that both have.

    `first` and `second` are positions in the lists. Pairs that cannot be tested are left out. Rows that share one of
    `groups` are less evidence: `worth` is how many independent rows they equal, and `p` allows for it.
    """
    within = right is None
    ours = _Side(left)
    theirs = ours if right is None else _Side(right)
    wanted = np.ones((len(ours.columns), len(theirs.columns)), bool)
    whole = PairTests(*(np.full(wanted.shape, np.nan) for _ in PairTests._fields))

    def fill(rows: np.ndarray, columns: np.ndarray, part: Sequence[np.ndarray]) -> None:
        for matrix, block in zip(whole, part, strict=True):
            matrix[np.ix_(rows, columns)] = block

    with np.errstate(divide="ignore", invalid="ignore"):
        if len(ours.numbers) and len(theirs.numbers):
            fill(ours.numbers, theirs.numbers, _spearman(ours, theirs))
        if len(ours.categories) and len(theirs.numbers):
            fill(ours.categories, theirs.numbers, _kruskal(ours, theirs))
        if len(ours.numbers) and len(theirs.categories):
            fill(ours.numbers, theirs.categories, [matrix.T for matrix in _kruskal(theirs, ours)])
        if len(ours.categories) and len(theirs.categories):
            fill(ours.categories, theirs.categories, _chi_square(ours, theirs))
    wanted &= (whole.rows >= FEWEST_ROWS) & (whole.freedom > 0) & np.isfinite(whole.statistic + whole.strength)
    first, second = np.nonzero(np.triu(wanted, 1) if within else wanted)
    found = PairTests(*(matrix[first, second] for matrix in whole))
    categories = np.isin(first, ours.categories).astype(int) + np.isin(second, theirs.categories)
    pooled = np.flatnonzero(ours.is_pooled[first] | theirs.is_pooled[second])
    p = _tail(found.cautious[pooled], found.freedom[pooled])
    for at in pooled[np.argsort(p, kind="stable")[: min(np.count_nonzero(p <= SURELY_RELATED), MOST_UNPOOLED)]]:
        strength = _unpooled_strength(ours.scores(first[at]), theirs.scores(second[at]))
        found.strength[at] = strength if np.isfinite(strength) else found.strength[at]
    inflation = np.ones(len(first))
    if groups is not None and len(first) and (sizes := np.bincount(groups)).max() > 1:
        # Moulton's factor: it takes both columns to be alike within groups.
        alike = ours.likeness(groups)
        both = alike[first] * (alike if within else theirs.likeness(groups))[second]
        inflation += (sizes @ sizes / len(groups) - 1) * both
    return pd.DataFrame(
        {
            "first": first,
            "second": second,
            "strength": found.strength.round(12),  # equal strengths then sort alike on every machine
            "rho": found.rho,
            "test": pd.Categorical.from_codes(categories, TESTS),
            "statistic": found.statistic,
            "rows": found.rows.astype(int),
            "worth": found.rows / inflation,
            "p": _tail(found.cautious / inflation, found.freedom),
        }
    )


def rank_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """Add Benjamini and Hochberg's `q` and whether each result is `clear`. The strongest clear ones lead."""
    q = stats.false_discovery_control(tests.p) if len(tests) else np.empty(0)
    tests = tests.assign(q=q, clear=(q <= FALSE_DISCOVERY_RATE) & (q <= ANY_RELATION).any())
    return tests.iloc[np.lexsort((-tests.strength, ~tests.clear))].reset_index(drop=True)


def least_visible(tests: pd.DataFrame, level: float = ANY_RELATION) -> float:
    """About the strength that the typical test would find four times in five, if it were the only true relation."""
    z = stats.norm.isf(level / 2 / len(tests)) + stats.norm.ppf(0.8)
    return float(np.tanh(z / np.sqrt(max(tests.worth.median() - 3, 1))))


def ranks(column: Column) -> np.ndarray:
    """Ranks with mean 0 and variance 1, and 0 for a missing value."""
    scores = np.zeros(len(column.values))
    if column.varies:
        _, positions, ties = np.unique(column.present, return_inverse=True, return_counts=True)
        centred = (np.cumsum(ties) - (ties + len(positions)) / 2)[positions]
        scores[~column.missing] = centred / centred.std()
    return scores


class _Side:
    """One list of columns as matrices: the ranks of its numbers, and the levels of its categories."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.numbers = np.flatnonzero([column.ordered for column in columns])
        self.categories = np.flatnonzero([not column.ordered for column in columns])
        self.is_pooled = np.zeros(len(columns), bool)
        if len(self.numbers):
            self.ranks = np.array([ranks(column) for column in columns if column.ordered])
            self.present = np.array([~column.missing for column in columns if column.ordered])
            self.skew = np.einsum("ij,ij,ij->i", self.ranks, self.ranks, self.ranks) / self.present.sum(1).clip(1)
        if len(self.categories):
            pooled = [column.pooled() for column in columns if not column.ordered]
            self.sizes = np.array([max(len(column.labels), 1) for column in pooled])
            self.is_pooled[self.categories] = self.sizes < [len(one.labels) for one in columns if not one.ordered]
            self.starts = np.cumsum(self.sizes) - self.sizes
            self.width = int(self.sizes.sum())
            # The levels of all columns are numbered in one run, and the number after the last means missing.
            numbered = np.array([column.values for column in pooled]) + self.starts[:, None]
            self.levels = np.nan_to_num(numbered, nan=self.width).astype(np.intp)

    def scores(self, place: int) -> Column:
        """A category with all its labels, or a number as its ranks."""
        column = self.columns[place]
        if not column.ordered:
            return column
        return replace(column, values=np.where(column.missing, np.nan, self.ranks[self.numbers.searchsorted(place)]))

    def likeness(self, groups: np.ndarray) -> np.ndarray:
        """Each column's intraclass correlation: the share of its variation that lies between the groups."""
        rows, sizes = len(groups), np.bincount(groups).clip(1)
        between = np.zeros(len(self.columns))
        for position, place in enumerate(self.numbers):
            between[place] = (np.bincount(groups, self.ranks[position]) ** 2 / sizes).sum() / self.present[
                position
            ].sum()
        for position, place in enumerate(self.categories):
            cells, counts = np.unique(self.levels[position] * len(sizes) + groups, return_counts=True)
            totals = np.bincount(self.levels[position])
            chi_square = (counts**2 / (totals[cells // len(sizes)] * sizes[cells % len(sizes)])).sum() - 1
            between[place] = chi_square / max(np.count_nonzero(totals) - 1, 1)
        by_chance = (len(np.unique(groups)) - 1) / (rows - 1)
        return np.nan_to_num((between - by_chance) / (1 - by_chance)).clip(0, 1)

    def per_column(self, per_level: np.ndarray, axis: int = 0) -> np.ndarray:
        return np.add.reduceat(per_level, self.starts, axis, dtype=float)

    def per_level(self, per_column: np.ndarray, axis: int = 0) -> np.ndarray:
        return np.repeat(per_column, self.sizes, axis)

    def sums(self, other: "_Side") -> tuple[np.ndarray, np.ndarray]:
        """The sums of its ranks and of their squares, over the rows that each of the other's numbers has."""
        if other.present.all():
            return self.ranks.sum(1, keepdims=True), np.square(self.ranks).sum(1, keepdims=True)
        present = other.present.T.astype(float)
        return self.ranks @ present, np.square(self.ranks) @ present


def _spearman(left: _Side, right: _Side) -> PairTests:
    rows = (left.present.astype(np.float32) @ right.present.astype(np.float32).T).astype(float)
    sums, squares = left.sums(right)
    other_sums, other_squares = (matrix.T for matrix in ((sums, squares) if left is right else right.sums(left)))
    spreads = _spread(sums, squares, rows) * _spread(other_sums, other_squares, rows)
    rho = ((left.ranks @ right.ranks.T - sums * other_sums / rows) / np.sqrt(spreads)).clip(-1, 1)
    statistic = (rows - 1) * rho**2
    cautious = statistic * _discount(rho * np.outer(left.skew, right.skew))
    freedom = np.ones_like(rows)
    return PairTests(rows, statistic, cautious, freedom, _beyond_chance(statistic, freedom, rows), rho)


def _kruskal(categories: _Side, numbers: _Side) -> PairTests:
    columns, height = categories.levels.shape
    cells = (categories.levels.ravel(), np.tile(np.arange(height), columns))
    member = sparse.csr_array((np.ones(columns * height), cells), (categories.width + 1, height))[:-1]
    sizes, sums, squares = (member @ part.T for part in (numbers.present, numbers.ranks, numbers.ranks**2))
    rows, total = categories.per_column(sizes), categories.per_column(sums)
    spread = _spread(total, categories.per_column(squares), rows)
    offsets = np.where(sizes > 0, sums / sizes - categories.per_level(total / rows), 0)
    shares = sizes / categories.per_level(rows)
    terms = sizes * offsets**2 * categories.per_level((rows - 1) / spread)
    cautious = categories.per_column(terms * _discount(offsets * numbers.skew * (1 - 2 * shares) / (1 - shares)))
    statistic, freedom = categories.per_column(terms), categories.per_column(sizes > 0) - 1
    return PairTests(rows, statistic, cautious, freedom, _beyond_chance(statistic, freedom, rows), rows * np.nan)


def _chi_square(left: _Side, right: _Side) -> PairTests:
    found = np.full((len(PairTests._fields), len(left.sizes), len(right.sizes)), np.nan)
    for position, (levels, start, size) in enumerate(zip(left.levels, left.starts, left.sizes, strict=True)):
        others = right.levels[position + 1 :] if left is right else right.levels
        cells = (np.minimum(levels - start, size) * (right.width + 1) + others).ravel()
        tables = np.bincount(cells, minlength=(size + 1) * (right.width + 1)).reshape(size + 1, -1)
        found[:, position] = _contingency(tables[:-1, :-1], right)
    return PairTests(*found)


def _contingency(observed: np.ndarray, right: _Side) -> PairTests:
    """Test one category against many, whose tables of counts stand side by side. The strength is Bergsma's V."""
    across, down = right.per_column(observed, 1), observed.sum(0)
    rows = across.sum(0)
    expected = right.per_level(across / rows, 1) * down
    pearson = right.per_column(np.nansum((observed - expected) ** 2 / expected, 0))
    likelihood = 2 * right.per_column(np.nansum(special.xlogy(observed, observed / expected), 0))
    thin = right.per_column(((expected > 0) & (expected < 5)).sum(0)) > 0
    height, width = (across > 0).sum(0) - 1, right.per_column(down > 0) - 1
    strength = _bergsma(pearson, height, width, rows)
    cautious = np.where(thin, np.minimum(pearson, likelihood) * (rows - 1) / rows, pearson)
    return PairTests(rows, pearson, cautious, height.clip(0) * width.clip(0), strength, rows * np.nan)


def _bergsma(pearson: np.ndarray, height: np.ndarray, width: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Cramér's V, less chance. `height` and `width` are the numbers of labels, less one."""
    most = np.minimum(height - height**2 / (rows - 1), width - width**2 / (rows - 1))
    return np.sqrt(((pearson / rows - height * width / (rows - 1)) / most).clip(0, 1))


@np.errstate(divide="ignore", invalid="ignore")
def _unpooled_strength(first: Column, second: Column) -> float:
    """Of a category and another column, from only the cells that have rows."""
    both = np.flatnonzero(~(first.missing | second.missing))
    category, other = sorted((first.take(both), second.take(both)), key=lambda column: column.ordered)
    levels, sizes = category.values.astype(int), category.counts()
    rows, height = sizes.sum(), (sizes > 0).sum() - 1
    if other.ordered:
        centred = other.values - other.values.mean()
        between = np.nansum(np.bincount(levels, centred, len(sizes)) ** 2 / sizes)
        return float(_beyond_chance((rows - 1) * between / (centred @ centred), height, rows))
    down = other.counts()
    cells, counts = np.unique(levels * len(down) + other.values.astype(int), return_counts=True)
    pearson = rows * ((counts**2 / (sizes[cells // len(down)] * down[cells % len(down)])).sum() - 1)
    return float(_bergsma(pearson, height, (down > 0).sum() - 1, rows))


def _spread(sums: np.ndarray, squares: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The sum of squared deviations, or NaN where the values are all alike."""
    spread = squares - sums**2 / rows
    return np.where(spread > 1e-9 * squares, spread, np.nan)


def _beyond_chance(statistic: np.ndarray, freedom: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The root of the adjusted R² of ranks."""
    return np.sqrt(((statistic - freedom) / (rows - 1 - freedom)).clip(0, 1))


def _discount(excess: np.ndarray) -> np.ndarray:
    """What is left of a squared z-score when its tail is a Poisson count's. `excess` is the score times its skew.

    Two columns that are nearly all zero can meet in one row by luck, which a normal tail would call impossible.
    """
    return np.where(excess > 0.05, 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2, 1)


def _tail(statistic: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    statistic, several = statistic.clip(0), freedom > 1
    p = special.erfc(np.sqrt(statistic / 2))  # many times faster, for one degree of freedom
    p[several] = special.chdtrc(freedom[several], statistic[several])
    return p
