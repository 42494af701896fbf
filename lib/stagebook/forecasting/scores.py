"""Scores of a backtest's outcome, with intervals that allow for autocorrelated errors."""

import math
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from stagebook.forecasting.paths import NORMAL_95
from stagebook.forecasting.quantiles import Distribution, widen
from stagebook.forecasting.tolerance import TYPICAL_MISS
from stagebook.language import N_, tr
from stagebook.scoring.estimates import Estimate, mean
from stagebook.scoring.intervals import Score, bounded

METRICS = ("mase", "rmsse", "smape", "mae", "rmse", "coverage")
SCALE_FREE = ("mase", "rmsse", "smape")
"""In these every series counts the same, as in the M competitions. In the others every value does."""
SQUARED = ["rmsse", "rmse"]
MOSTLY_ZERO = 0.5
"""From this share of zeros on, the absolute error is least for a forecast of nothing at all."""
MANY_SPARSE = 0.2
"""Such a share of sparse series could swing a choice by MASE. Squares judge the other series fairly too."""
WHY_SQUARES = N_("Many values are zero, where MASE can favour a forecast of nothing at all, so RMSSE is the score.")
PRIOR_WINDOWS = 10
"""The models' own interval counts for as much as this many separate windows. Fewer would let one odd window set it."""
LEAST_WIDENING = 0.5
MOST_WIDENING = 4.0
"""Beyond these, a backtest more likely met a calm stretch or a break than the truth about the intervals."""
NARROWING_MARGIN = 0.95
"""Too narrow an interval does more harm than too wide a one, so narrowing stops at about 96% coverage."""
ENOUGH_SERIES = 8
"""With fewer, series are too few units for a useful interval on a score."""
FEWEST_SUBSAMPLED = 8
"""Of fewer stretches, a forecast would have to win nearly every one."""
SUBSAMPLES = 1024
"""All of them for up to ten units, and otherwise a random sample."""
TAIL = 0.025
"""On each side of a 95% interval."""
STRETCHES = 3
"""A series is then cut into at least this many units. More would be shorter, and so less independent."""


def widened(outcome: pd.DataFrame, factor: float) -> pd.DataFrame:
    forecast = Distribution.of(outcome)
    below, above = widen(np.array([forecast.below, forecast.above]), factor, forecast.traits)
    return outcome.assign(below=below, above=above)


def deciding_metric(outcome: pd.DataFrame) -> str:
    """RMSSE where MASE could favour a forecast of nothing at all."""
    sparse = outcome.groupby("series")["is_sparse"].mean().mean() if "is_sparse" in outcome else 0
    return "rmsse" if sparse >= MANY_SPARSE or (outcome["actual"] == 0).mean() >= MOSTLY_ZERO else "mase"


def scaled_losses(outcome: pd.DataFrame, metric: str, forecast: str = "prediction") -> pd.Series:
    """Each period's part in MASE or, still squared, in RMSSE. NaN for a series that had never changed."""
    error = outcome["actual"] - outcome[forecast]
    if metric == "mase":
        return (error.abs() / outcome["scale"]).rename(metric)
    return ((error / outcome.get("rms_change", outcome["scale"])) ** 2).rename(metric)


def period_losses(outcome: pd.DataFrame) -> pd.DataFrame:
    """Each period's part in each score. Those of `SQUARED` are still squared."""
    error = outcome["actual"] - outcome["prediction"]
    size = outcome["actual"].abs() + outcome["prediction"].abs()
    low, high = Distribution.of(outcome).bounds()
    inside = outcome["actual"].between(low - 1e-9 * size, high + 1e-9 * size)
    return pd.DataFrame(
        {
            "mase": scaled_losses(outcome, "mase"),
            "rmsse": scaled_losses(outcome, "rmsse"),
            "smape": (2 * error.abs() / size).where(size > 0, 0.0),
            "mae": error.abs(),
            "rmse": error**2,
            "coverage": inside.astype(float),
        }
    )


def scores_within(outcome: pd.DataFrame, by: pd.Series) -> pd.DataFrame:
    """The scores within each value of `by`, without intervals."""
    means = period_losses(outcome).groupby(by).mean()
    means[SQUARED] = np.sqrt(means[SQUARED])
    sums = _bias_parts(outcome).groupby(by).sum()
    return means.assign(bias=sums["excess"] / sums["volume"].where(sums["volume"] > 0))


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
        "rmsse": _log_interval(estimates["rmsse"], units).mapped(math.sqrt),
        "smape": _log_interval(estimates["smape"], units).mapped(lambda share: min(share, 2.0)),
        "mae": _log_interval(estimates["mae"], units),
        "rmse": _log_interval(estimates["rmse"], units).mapped(math.sqrt),
        "coverage": bounded(min(coverage.value, 1.0), coverage.influence, units, coverage.evidence),
    }


def score_with_bias(outcome: pd.DataFrame) -> dict[str, Score]:
    return score_forecasts(outcome) | {"bias": score_bias(outcome)}


def describe_coverage(inside: int, values: int) -> str:
    if values > 1:
        return tr("{inside:,} of {values:,} values fell inside their 95% interval.", inside=inside, values=values)
    if inside:
        return tr("The one value fell inside its 95% interval.")
    return tr("The one value fell outside its 95% interval.")


def score_bias(outcome: pd.DataFrame, forecast: str = "prediction") -> Score:
    """How much too high the forecasts were in all, as a share of the actual volume."""
    parts = _bias_parts(outcome, forecast)
    excess, volume = parts.sum()
    if not volume > 0:
        return Score(math.nan)
    value = round(excess / volume, 9)
    stretches = _stretches(outcome, outcome["position"].max() - outcome["position"])
    margin = round(jackknife_margin(parts, outcome, stretches, np.divide), 9)
    least = -1.0 if outcome[[forecast, "actual"]].min(axis=None) >= 0 else -math.inf
    return Score(value, float(np.maximum(value - margin, least)), value + margin)


def jackknife_margin(
    pairs: pd.DataFrame, outcome: pd.DataFrame, stretches: pd.Series, statistic: Callable[..., np.ndarray]
) -> float:
    """Half of the 95% interval for a statistic of the two columns' sums. NaN if one stretch of time has it all.

    A stretch is left out with all its series, since they may err together. Over many series, the interval is no
    narrower than one that leaves out each of those.
    """
    return float(np.max([jackknife(pairs, units, statistic) for units in _ways_to_resample(outcome, stretches)]))


def jackknife(parts: pd.DataFrame, units: pd.Series, statistic: Callable[..., np.ndarray], tail: float = TAIL) -> float:
    """Half of the interval for a statistic of the columns' sums, from leaving out each unit in turn."""
    sums = parts.groupby(units).sum().to_numpy()
    # Sums from both ends, because subtracting a huge unit from the total would leave only rounding.
    before, after = (np.pad(run.cumsum(axis=0)[:-1], ((1, 0), (0, 0))) for run in (sums, sums[::-1]))
    with np.errstate(all="ignore"):
        without_each = statistic(*(before + after[::-1]).T)
        return float(stdtrit(len(sums) - 1, 1 - tail) * np.sqrt((len(sums) - 1) * without_each.var()))


def subsample_bounds(pairs: pd.DataFrame, outcome: pd.DataFrame, stretches: pd.Series) -> tuple[float, float]:
    """The 95% interval of the ratio of the two columns' sums, by Hartigan's subsamples. It needs `FEWEST_SUBSAMPLED`.

    It inverts a test that flips the signs of the units' differences. A jackknife would count a stretch that one side
    wins by far, such as a holiday's, as doubt about who wins.
    """
    bounds = []
    for units in _ways_to_resample(outcome, stretches):
        sums = pairs.groupby(units).sum().to_numpy()
        if 2 ** len(sums) <= SUBSAMPLES:
            subsets = np.arange(1, 2 ** len(sums))[:, None] >> np.arange(len(sums)) & 1
        else:
            subsets = np.random.default_rng(0).integers(2, size=(SUBSAMPLES - 1, len(sums)), dtype=np.int8)
        ratios = np.sort(np.divide(*(subsets[subsets.any(axis=1)] @ sums).T))
        outside = int(0.025 * (len(ratios) + 1))
        bounds += [ratios[outside - 1], ratios[-outside]]
    return float(min(bounds)), float(max(bounds))


def _ways_to_resample(outcome: pd.DataFrame, stretches: pd.Series) -> list[pd.Series]:
    return [stretches, outcome["series"]] if outcome["series"].nunique() >= ENOUGH_SERIES else [stretches]


def relative_error(outcome: pd.DataFrame, other: pd.DataFrame, metric: str) -> Score:
    """The one's MASE or RMSSE over the other's, on the same periods."""
    if outcome.empty:
        return Score(math.nan)
    first, second = (_estimate(scaled_losses(one, metric), one) for one in (outcome, other))
    if not min(first.value, second.value) > 1e-9:
        value = (first.value + 1e-6) / (second.value + 1e-6)  # two perfect forecasts tie
        share = Score(value, value, value)
    else:
        value = first.value / second.value
        influence = value * (first.influence / first.value - second.influence / second.value)
        share = _log_interval(Estimate(value, influence, first.evidence), _units(outcome))
    return share.mapped(math.sqrt) if metric in SQUARED else share


def score_quantiles(outcome: pd.DataFrame, levels: Iterable[float]) -> pd.DataFrame:
    """For each level the share of values at or under its quantile, with an interval, and the mean pinball loss."""
    forecast, actual, lines = Distribution.of(outcome), outcome["actual"].to_numpy(), {}
    for level in sorted(set(levels)) if len(outcome) else ():
        shortfall = actual - forecast.quantile(level)
        held = mean(shortfall <= 1e-9 * abs(actual), np.ones(len(actual)))
        share = bounded(min(held.value, 1.0), held.influence, _units(outcome), held.evidence)
        lines[level] = vars(share) | {"pinball_loss": np.maximum(level * shortfall, (level - 1) * shortfall).mean()}
    return pd.DataFrame.from_dict(lines, orient="index").rename(columns={"value": "held"}).rename_axis("level")


def interval_widening(outcome: pd.DataFrame) -> float:
    """The factor that would have made the intervals cover 95%, drawn towards 1 where there are few windows."""
    error = outcome["actual"] - outcome["prediction"]
    half_width = outcome["above"].where(error > 0, outcome["below"])
    is_bell = ~Distribution.of(outcome).is_count
    varying = outcome[(half_width > 1e-9 * outcome["actual"].abs()) & outcome["scale"].notna() & is_bell]
    if varying.empty:
        return 1.0
    needed = np.clip(np.quantile((error.abs() / half_width)[varying.index], 0.95), LEAST_WIDENING, MOST_WIDENING)
    if needed < 1:
        needed = min(needed / NARROWING_MARGIN, 1)
    windows = distinct_periods(varying) / steps_ahead(varying).max()
    return round(float(needed ** (windows / (windows + PRIOR_WINDOWS))), 3)


def allowed_scores(outcome: pd.DataFrame) -> dict[str, float]:
    """The errors that the forecast's own intervals make typical."""
    deviation = (outcome["below"] + outcome["above"]) / 2 / NORMAL_95
    losses = period_losses(outcome.assign(actual=outcome["prediction"] + deviation))
    means = {name: _estimate(losses[name], outcome).value for name in ("mase", "mae", "rmsse")}
    return {name: math.sqrt(value) if name in SQUARED else TYPICAL_MISS * value for name, value in means.items()}


def _estimate(values: pd.Series, outcome: pd.DataFrame) -> Estimate:
    known = values.notna()
    per_series = known.groupby(outcome["series"]).transform("sum").clip(lower=1)
    weights = known / (per_series if values.name in SCALE_FREE else 1)
    return mean(values.fillna(0).to_numpy(), weights.to_numpy())


def _bias_parts(outcome: pd.DataFrame, forecast: str = "prediction") -> pd.DataFrame:
    return pd.DataFrame({"excess": outcome[forecast] - outcome["actual"], "volume": outcome["actual"].abs()})


def _units(outcome: pd.DataFrame) -> np.ndarray:
    """What is taken as independent: series if there are enough, and otherwise stretches of a series."""
    series = outcome["series"]
    if series.nunique() >= ENOUGH_SERIES:
        return pd.factorize(series)[0]
    since = outcome["position"] - outcome["position"].groupby(series).transform("min")
    return outcome.groupby([series, _stretches(outcome, since)]).ngroup().to_numpy()


def _stretches(outcome: pd.DataFrame, periods: pd.Series) -> pd.Series:
    """Numbers the runs of these periods, which count from 0. A run is a horizon long, if there are enough."""
    return periods // np.clip((periods.max() + 1) // STRETCHES, 1, steps_ahead(outcome).max())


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
