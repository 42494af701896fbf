"""Scores of a backtest's outcome, with intervals that allow for autocorrelated errors."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from stagebook.forecasting.paths import NORMAL_95
from stagebook.scoring.bias import Bias
from stagebook.scoring.estimates import Estimate, mean
from stagebook.scoring.intervals import Score, bounded

METRICS = ("mase", "smape", "mae", "rmse", "coverage")
SCALE_FREE = ("mase", "smape")
"""In these every series counts the same, as in the M competitions. In the others every value does."""
TYPICAL_MISS = math.sqrt(2 / math.pi)
"""The mean absolute value of a standard normal error."""
LARGEST_MISS = 5.0
"""In standard deviations. A larger one counts as this, so that one wild value cannot decide. A judgement."""
PRIOR_WINDOWS = 10
"""The models' own interval counts for as much as this many separate windows. Fewer would let one odd window set it."""
LEAST_WIDENING = 0.5
MOST_WIDENING = 4.0
"""Beyond these, a backtest more likely met a calm stretch or a break than the truth about the intervals."""
NARROWING_MARGIN = 0.85
"""Too narrow an interval does more harm than too wide a one, so narrowing leaves this margin."""
ENOUGH_SERIES = 8
"""With fewer, series are too few units for a useful interval on a score."""
STRETCHES = 3
"""A series is then cut into at least this many units. More would be shorter, and so less independent."""


def interval_bounds(
    prediction: np.ndarray, below: np.ndarray, above: np.ndarray, floor: np.ndarray
) -> tuple[np.ndarray, ...]:
    return np.maximum(prediction - below, floor), prediction + above


def widened(outcome: pd.DataFrame, factor: float) -> pd.DataFrame:
    return outcome.assign(below=outcome["below"] * factor, above=outcome["above"] * factor)


def period_losses(outcome: pd.DataFrame) -> pd.DataFrame:
    """Each period's part in each score. That of `rmse` is still squared."""
    error = outcome["actual"] - outcome["prediction"]
    size = outcome["actual"].abs() + outcome["prediction"].abs()
    inside = error.between(-outcome["below"] - 1e-9 * size, outcome["above"] + 1e-9 * size)
    return pd.DataFrame(
        {
            "mase": error.abs() / outcome["scale"],
            "smape": (2 * error.abs() / size).where(size > 0, 0.0),
            "mae": error.abs(),
            "rmse": error**2,
            "coverage": inside.astype(float),
        }
    )


def scores_within(outcome: pd.DataFrame, by: pd.Series) -> pd.DataFrame:
    """The scores within each value of `by`, without intervals."""
    means = period_losses(outcome).groupby(by).mean()
    return means.assign(rmse=np.sqrt(means["rmse"]))


def steps_ahead(outcome: pd.DataFrame) -> pd.Series:
    """Counted from 1."""
    return outcome["position"] - outcome["origin"] + 1


def distinct_periods(outcome: pd.DataFrame) -> int:
    """Windows may overlap, and a period that two of them forecast is one piece of evidence."""
    return len(outcome.drop_duplicates(["series", "position"]))


def score_forecasts(outcome: pd.DataFrame) -> dict[str, Score]:
    if outcome.empty:
        return dict.fromkeys(METRICS, Score(math.nan))
    units = _units(outcome)
    estimates = {name: _estimate(losses, outcome) for name, losses in period_losses(outcome).items()}
    coverage = estimates["coverage"]
    return {
        "mase": _log_interval(estimates["mase"], units),
        "smape": _log_interval(estimates["smape"], units).mapped(lambda share: min(share, 2.0)),
        "mae": _log_interval(estimates["mae"], units),
        "rmse": _log_interval(estimates["rmse"], units).mapped(math.sqrt),
        "coverage": bounded(min(coverage.value, 1.0), coverage.influence, units, coverage.evidence),
    }


def describe_coverage(inside: int, values: int) -> str:
    if values > 1:
        return f"{inside:,} of {values:,} values fell inside their 95% interval."
    return "The one value fell inside its 95% interval." if inside else "The one value fell outside its 95% interval."


def relative_mase(outcome: pd.DataFrame, other: pd.DataFrame) -> Score:
    """The one's MASE over the other's, on the same periods."""
    if outcome.empty:
        return Score(math.nan)
    first, second = (_estimate(period_losses(one)["mase"], one) for one in (outcome, other))
    if not min(first.value, second.value) > 1e-9:
        value = (first.value + 1e-6) / (second.value + 1e-6)  # two perfect forecasts tie
        return Score(value, value, value)
    value = first.value / second.value
    influence = value * (first.influence / first.value - second.influence / second.value)
    return _log_interval(Estimate(value, influence, first.evidence), _units(outcome))


def mean_squared_scaled_error(outcome: pd.DataFrame) -> float:
    """Scaled as MASE is. Where most values are zero, MASE alone would favour forecasting nothing at all."""
    return _estimate(period_losses(outcome)["mase"] ** 2, outcome).value


def interval_widening(outcome: pd.DataFrame) -> float:
    """The factor that would have made the intervals cover 95%, drawn towards 1 where there are few windows."""
    error = outcome["actual"] - outcome["prediction"]
    half_width = outcome["above"].where(error > 0, outcome["below"])
    varying = outcome[(half_width > 1e-9 * outcome["actual"].abs()) & outcome["scale"].notna()]
    if varying.empty:
        return 1.0
    needed = np.clip(np.quantile((error.abs() / half_width)[varying.index], 0.95), LEAST_WIDENING, MOST_WIDENING)
    if needed < 1:
        needed = min(needed / NARROWING_MARGIN, 1)
    windows = distinct_periods(varying) / steps_ahead(varying).max()
    return round(float(needed ** (windows / (windows + PRIOR_WINDOWS))), 3)


def forecast_bias(outcome: pd.DataFrame) -> Bias:
    """The mean error of forecasts from one origin, with the standard error that their own intervals imply.

    What an interval gains at each step is a shock that lasts, so a wandering series' errors hardly average out. Series
    are taken to err together, as they may.
    """
    error = outcome["actual"] - outcome["prediction"]
    deviations = outcome["above" if error.mean() > 0 else "below"] / NORMAL_95
    total = 0.0
    for _, one in deviations.groupby(outcome["series"]):
        lasting = np.sqrt(np.maximum(np.diff(one.to_numpy() ** 2, prepend=0), 0)).cumsum()
        total += min(math.sqrt(lasting @ lasting), one.sum())
    rounding = 1e-9 * outcome["prediction"].abs().mean()
    return Bias(float(outcome["prediction"].mean()), float(outcome["actual"].mean()), total / len(outcome) + rounding)


def allowed_scores(outcome: pd.DataFrame) -> dict[str, float]:
    """The errors that the forecast's own intervals make typical."""
    typical = TYPICAL_MISS * (outcome["below"] + outcome["above"]) / 2 / NORMAL_95
    losses = period_losses(outcome.assign(actual=outcome["prediction"] + typical))
    return {name: _estimate(losses[name], outcome).value for name in ("mase", "mae")}


def surprise(outcome: pd.DataFrame) -> Score:
    """The errors' size as a multiple of what the forecast's own intervals make typical.

    Its interval is that of a single normal error, so it holds even if all the errors move as one.
    """
    error = outcome["actual"] - outcome["prediction"]
    deviation = outcome["above"].where(error > 0, outcome["below"]) / NORMAL_95
    miss = (error.abs() - 1e-9 * outcome["actual"].abs()).clip(lower=0)
    size = float((miss / deviation).fillna(0).clip(upper=LARGEST_MISS).mean())
    return Score(size / TYPICAL_MISS, size / float(ndtri(1 - 0.025 / 2)), size / float(ndtri(0.5 + 0.025 / 2)))


def _estimate(values: pd.Series, outcome: pd.DataFrame) -> Estimate:
    known = values.notna()
    per_series = known.groupby(outcome["series"]).transform("sum").clip(lower=1)
    weights = known / (per_series if values.name in SCALE_FREE else 1)
    return mean(values.fillna(0).to_numpy(), weights.to_numpy())


def _units(outcome: pd.DataFrame) -> np.ndarray:
    """What is taken as independent: series if there are enough, and otherwise stretches of a series."""
    series = outcome["series"]
    if series.nunique() >= ENOUGH_SERIES:
        return pd.factorize(series)[0]
    since = outcome["position"] - outcome["position"].groupby(series).transform("min")
    stretch = np.clip((since.max() + 1) // STRETCHES, 1, steps_ahead(outcome).max())
    return outcome.groupby([series, since // stretch]).ngroup().to_numpy()


def _log_interval(estimate: Estimate, units: np.ndarray) -> Score:
    """Student's interval over units, for the logarithm, so that it leans with the skew and stays above zero."""
    value = estimate.value
    if not value > 0:
        return Score(value, value, value)
    codes = pd.factorize(units[estimate.evidence])[0]
    sums = np.bincount(codes, estimate.influence[estimate.evidence] / value)
    if len(sums) < 2:
        return Score(value)
    standard_error = math.sqrt(sums @ sums * len(sums) / (len(sums) - 1))
    factor = math.exp(stdtrit(len(sums) - 1, 0.975) * standard_error)
    return Score(value, value / factor, value * factor)
