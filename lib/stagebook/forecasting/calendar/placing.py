"""A few years of weeks fit many windows of days about equally well, and those may fall in different coming weeks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from stagebook.forecasting.calendar.regression import LEAST_OWN_SHARE, Regression, Search
from stagebook.forecasting.calendar.windows import Window, WindowTable
from stagebook.forecasting.paths import NORMAL_95


class Placing(NamedTuple):
    """Another window that may carry an effect, and its effect as a multiple of that one."""

    window: Window
    ratio: float


def other_placings(
    search: Search, number: int, values: np.ndarray, design: np.ndarray, priors: np.ndarray
) -> tuple[Placing, ...]:
    """The windows that a likelihood ratio test at 5% cannot rule out in this one's place. `design` is without it."""
    table, noise, variance = search
    totals = table.totals[:, : len(values)].toarray()
    is_held = totals[table.starts[number] : table.ends[number]].any(axis=0)
    is_namesake = np.array([event.name == table.window(number).name for event in table.events])
    which = np.flatnonzero(is_namesake[table.owners[table.starts]] & (table.sums(totals @ is_held) > 0))
    columns = table.sums(totals, which).T
    regression = Regression(values, design, noise, variance)
    coefficients, covariance = regression.posterior(priors)
    solved, shared = noise.solve(columns) / variance, regression.solved.T @ columns
    whole = (columns * solved).sum(axis=0)
    left = whole - (shared * (covariance @ shared)).sum(axis=0)
    is_new = left > np.maximum(LEAST_OWN_SHARE * whole, 1e-6)
    effects = np.divide((values - design @ coefficients) @ solved, left, out=np.zeros(len(left)), where=is_new)
    leads, is_own = effects**2 * left, which == number
    if table.window(number).kind == "date":  # a familiar date is likelier than its neighbours
        leads -= table.thresholds[which] ** 2
    if not (own := effects[is_own].sum()):
        return ()
    fits = ~is_own & (effects / own > 0) & (leads > leads[is_own] - NORMAL_95**2)
    return tuple(Placing(table.window(which[at]), float(effects[at] / own)) for at in np.flatnonzero(fits))


def misplacement(table: WindowTable, placed: Iterable[tuple[Window, float, tuple[Placing, ...]]]) -> np.ndarray:
    """How much lower, and how much higher, each span would be if the windows' effects had their other placings."""
    squares = np.zeros((2, table.totals.shape[1]))
    for window, effect, placings in placed:
        found = [(number, one.ratio) for one in placings if (number := table.find(one.window)) is not None]
        if found:
            numbers, ratios = map(np.array, zip(*found, strict=True))
            shares = ratios[:, None] * table.sums(table.totals.toarray(), numbers)
            changes = effect * (shares - table.shares_of(window))
            squares += np.array([changes.min(axis=0, initial=0), changes.max(axis=0, initial=0)]) ** 2
    return np.sqrt(squares)
