"""How a target's level moves through time, and which forecast of it would have done best so far."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from sklearn.linear_model import PoissonRegressor, Ridge

from stagebook.compute.fitting import quietly

# Judgements, tried on simulated trends, shifts, random walks and calm spells.
ORIGINS = np.linspace(0.3, 0.875, 24)
HORIZON = 0.125
"""From each origin the level of the next rows is forecast. Both are shares of the rows."""
LATEST = 0.03
STRETCHES = (0.25, 0.1, LATEST)
"""The shares of the rows before an origin whose level is tried as that forecast."""
MOST_ERROR = 0.7
"""Of the squared error that the level of all the earlier rows makes. With no trend, 3% of 900 series got under it."""
TREND_STARTS = (1.0, 0.1)
"""The stretches from whose level a trend is tried. The shorter suits one that bends."""
MOST_TREND_ERROR = 0.5
"""Of the best level's. About 5% of random walks get under it, and nine in ten trends as large as the noise."""
CLEAR_STEP = 25
"""A step must explain so many residual variances more than a line does. With the month, it can mimic one."""
FEW = 0.01
"""A share of the rows that may be mistakes."""
STRAY_TIME, WILD_AMOUNT = 0.25, 3
"""How far beyond the others such a row lies: by this share of their span, or so many times their largest deviation."""
SPANS_AHEAD = 1
"""A trend runs on for as long again as the training rows span."""
MOST_OTHERS = 100
"""A budget of time."""

STRAIGHT, COMPOUND, STEP = "straight", "compound", "step"
VARIOUS = "various"
"""Of several models together."""


class Course(NamedTuple):
    """A line, growth at a constant rate, or one step of the size `slope` at the time `middle`."""

    shape: str
    slope: float
    middle: float

    def at(self, times: np.ndarray) -> np.ndarray:
        """The level, less a constant. For compound growth, its logarithm."""
        return self.slope * (times >= self.middle if self.shape == STEP else times - self.middle)


def standard(values: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(values.astype(float))
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)


def start_of(times: np.ndarray, share: float) -> int:
    """The first row of the moment that lies this share of the way through the rows."""
    return int(np.searchsorted(times, times[int(share * len(times))]))


def usual_span(times: np.ndarray) -> tuple[float, float]:
    """The first and the last time, but for strays such as a mistyped year."""
    low, high = np.quantile(times, FEW, method="higher"), np.quantile(times, 1 - FEW, method="lower")
    margin = STRAY_TIME * (high - low) or np.inf
    usual = times[(times >= low - margin) & (times <= high + margin)]
    return float(usual.min()), float(usual.max())


def tamed(amounts: np.ndarray) -> np.ndarray:
    """Amounts in the order of time, of which a wild one is drawn in towards its neighbours."""
    middle = median_filter(amounts, 2 * int(LATEST * len(amounts)) + 3, mode="mirror")
    reach = WILD_AMOUNT * np.quantile(np.abs(amounts - middle), 1 - FEW, method="lower") or np.inf
    return amounts.clip(middle - reach, middle + reach)


def most_linked(others: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The features that go most with the targets, standardised."""
    links = np.abs(standard(targets).T @ others).max(axis=0) / np.maximum(others.std(axis=0), 1e-12)
    return standard(others[:, np.argsort(-links, kind="stable")[:MOST_OTHERS]])


def unexplained(others: np.ndarray, shapes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The targets less the linear effects of the other features, whose noise could hide a trend.

    The columns of `shapes` follow the time, so that the seasons are not credited with it.
    """
    effects = np.atleast_2d(Ridge().fit(np.column_stack([others, standard(shapes)]), targets).coef_).T
    return targets - others @ effects[: others.shape[1]]


def best_stretch(levels: np.ndarray, times: np.ndarray) -> tuple[float, float]:
    """The share of the latest rows whose level best foretold the next rows', or 1 unless it clearly beat them all.

    With its squared error.
    """
    errors = dict.fromkeys((1.0, *STRETCHES), 0.0)
    for stretch in errors:
        for recent, coming in _trials(times, stretch):
            errors[stretch] += ((levels[coming].mean(axis=0) - levels[recent].mean(axis=0)) ** 2).sum()
    best = min(errors, key=errors.__getitem__)
    best = best if errors[best] < MOST_ERROR * errors[1.0] else 1.0
    return best, errors[best]


def fit_line(levels: np.ndarray, times: np.ndarray, error: float) -> Course | None:
    """A straight trend, if that clearly beat a forecast with this `error`."""
    if not _trend_error(levels, times, STRAIGHT) < MOST_TREND_ERROR * error:
        return None
    return Course(STRAIGHT, float(standard(times) @ levels / len(times) / times.std()), float(times.mean()))


def fit_growth(others: np.ndarray, times: np.ndarray, amounts: np.ndarray) -> Course | None:
    """A constant rate of change, if that clearly beat both a recent level and a line. The other features multiply."""
    if amounts.min() < 0 or not amounts.any():
        return None
    features = np.column_stack([standard(times), others])
    with quietly():  # Poisson's deviance suits any amounts from 0 up
        effects = PoissonRegressor(alpha=1e-4, solver="newton-cholesky").fit(features, amounts / amounts.mean()).coef_
    levels = amounts / np.exp(others @ effects[1:])
    rivals = MOST_ERROR * _trend_error(levels, times, STRAIGHT), MOST_TREND_ERROR * best_stretch(levels, times)[1]
    if not _trend_error(levels, times, COMPOUND) < min(rivals):
        return None
    return Course(COMPOUND, float(effects[0] / times.std()), float(times.mean()))


def fit_step(others: np.ndarray, times: np.ndarray, amounts: np.ndarray) -> Course | None:
    """The best single change of level beside the other features, if that explains clearly more than a line does."""
    axes, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(times)), others]), full_matrices=False)
    axes = axes[:, sizes > 1e-8 * sizes[0]]
    residuals, line = (values - axes @ (axes.T @ values) for values in (amounts, standard(times)))
    later = np.arange(len(times), 0, -1)
    sums, shared = np.cumsum(residuals[::-1])[::-1], np.cumsum(axes[::-1], axis=0)[::-1]
    squares = later - (shared**2).sum(axis=1)
    is_possible = (np.diff(times, prepend=times[0]) > 0) & (np.minimum(later, later[::-1]) >= LATEST * len(times))
    gains = np.where(is_possible & (squares > 1), sums**2 / np.maximum(squares, 1), 0)
    at = gains.argmax()
    noise = (residuals @ residuals - gains[at]) / len(times)
    if gains[at] <= (line @ residuals) ** 2 / max(line @ line, 1) + CLEAR_STEP * noise:
        return None
    return Course(STEP, float(sums[at] / squares[at]), float(times[at - 1] + times[at]) / 2)


def _trials(times: np.ndarray, stretch: float) -> Iterator[tuple[slice, slice]]:
    """For each origin, the stretch before it and the rows that come next."""
    for origin in sorted({start_of(times, share) for share in ORIGINS} - {0}):
        last = times[min(origin + int(HORIZON * len(times)), len(times) - 1)]
        yield slice(start_of(times[:origin], 1 - stretch), origin), slice(origin, times.searchsorted(last, "right"))


def _trend_error(levels: np.ndarray, times: np.ndarray, shape: str) -> float:
    return min(_error_from(start, levels, times, shape) for start in TREND_STARTS)


def _error_from(start: float, levels: np.ndarray, times: np.ndarray, shape: str) -> float:
    """The slope at each origin is that between the halves of the earlier rows."""
    error = 0.0
    for recent, coming in _trials(times, start):
        halves = np.array_split(np.arange(recent.stop), 2)
        means, (earlier, later) = (np.array([values[half].mean() for half in halves]) for values in (levels, times))
        if shape == COMPOUND and means.min() <= 0:
            return np.inf
        slope = np.diff(np.log(means) if shape == COMPOUND else means)[0] / (later - earlier) if later > earlier else 0
        before, after = (slope * (times[rows] - later) for rows in (recent, coming))
        if shape == COMPOUND:
            with np.errstate(over="ignore"):
                forecast = levels[recent].mean() * np.exp(after).mean() / np.exp(before).mean()
        else:
            forecast = levels[recent].mean() + after.mean() - before.mean()
        error += (levels[coming].mean() - forecast) ** 2
    return error
