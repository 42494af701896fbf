"""Scores of a backtest's outcome, with intervals that allow for how misses run on from period to period."""

import math

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from stagebook.scoring.estimates import Estimate, mean
from stagebook.scoring.intervals import Score, bounded

METRICS = ("mase", "smape", "mae", "rmse", "coverage")
PRIOR_WINDOWS = 10
"""The models' own interval counts for as much as this many separate windows of a backtest."""
WIDENINGS = (0.5, 4.0)
SPARE = 0.85
"""Too narrow an interval does more harm than too wide a one, so narrowing leaves this margin."""
ENOUGH_SERIES = 8


def bounds(prediction: np.ndarray, below: np.ndarray, above: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, ...]:
    return np.maximum(prediction - below, floor), prediction + above


def widened(outcome: pd.DataFrame, factor: float) -> pd.DataFrame:
    return outcome.assign(below=outcome["below"] * factor, above=outcome["above"] * factor)


def losses(outcome: pd.DataFrame) -> pd.DataFrame:
    """Each period's part in each score. That of `rmse` is still squared."""
    error = outcome["actual"] - outcome["prediction"]
    size = outcome["actual"].abs() + outcome["prediction"].abs()
    inside = error.between(-outcome["below"] - 1e-9 * size, outcome["above"] + 1e-9 * size)
    relative = (2 * error.abs() / size).where(size > 0, 0.0)
    parts = (error.abs() / outcome["scale"], relative, error.abs(), error**2, inside.astype(float))
    return pd.DataFrame(dict(zip(METRICS, parts, strict=True)))


def averaged(outcome: pd.DataFrame, by: pd.Series) -> pd.DataFrame:
    """The scores within each value of `by`, without intervals."""
    means = losses(outcome).groupby(by).mean()
    return means.assign(rmse=np.sqrt(means["rmse"]))


def score(outcome: pd.DataFrame) -> dict[str, Score]:
    """Every series counts the same, however many periods of it were forecast."""
    if outcome.empty:
        return dict.fromkeys(METRICS, Score(math.nan))
    parts, units = losses(outcome), _units(outcome)
    estimates = {name: _estimate(parts[name], outcome) for name in METRICS}
    scores = {name: _positive(estimates[name], units) for name in METRICS[:-1]}
    covered = estimates["coverage"]
    return scores | {
        "smape": scores["smape"].mapped(lambda share: min(share, 2.0)),
        "rmse": scores["rmse"].mapped(math.sqrt),
        "coverage": bounded(min(covered.value, 1.0), covered.influence, units, covered.evidence),
    }


def ratio(outcome: pd.DataFrame, other: pd.DataFrame) -> Score:
    """The one's MASE over the other's, on the same periods."""
    if outcome.empty:
        return Score(math.nan)
    first, second = (_estimate(losses(one)["mase"], one) for one in (outcome, other))
    if not min(first.value, second.value) > 1e-9:
        return Score(*[(first.value + 1e-6) / (second.value + 1e-6)] * 3)
    value = first.value / second.value
    influence = value * (first.influence / first.value - second.influence / second.value)
    return _positive(Estimate(value, influence, first.evidence), _units(outcome))


def squared_error(outcome: pd.DataFrame) -> float:
    """Scaled as MASE is. Where most values are zero, MASE alone would favour forecasting nothing at all."""
    return _estimate(losses(outcome)["mase"] ** 2, outcome).value


def widening(outcome: pd.DataFrame) -> float:
    """The factor that would have made the intervals cover 95%, drawn towards 1 where there are few windows."""
    error = outcome["actual"] - outcome["prediction"]
    reach = outcome["above"].where(error > 0, outcome["below"])
    varying = outcome[(reach > 1e-9 * outcome["actual"].abs()) & outcome["scale"].notna()]
    if varying.empty:
        return 1.0
    needed = np.clip(np.quantile((error.abs() / reach)[varying.index], 0.95), *WIDENINGS)
    needed = needed if needed >= 1 else min(needed / SPARE, 1)
    windows = len(varying.drop_duplicates(["series", "position"])) / (
        (varying["position"] - varying["origin"]).max() + 1
    )
    return round(float(needed ** (windows / (windows + PRIOR_WINDOWS))), 3)


def _estimate(values: pd.Series, outcome: pd.DataFrame) -> Estimate:
    known = values.notna()
    weights = known / known.groupby(outcome["series"]).transform("sum").clip(lower=1)
    return mean(values.fillna(0).to_numpy(), weights.to_numpy())


def _units(outcome: pd.DataFrame) -> np.ndarray:
    """What is taken as independent: series if there are enough, and otherwise stretches of a series."""
    series = outcome["series"]
    if series.nunique() >= ENOUGH_SERIES:
        return pd.factorize(series)[0]
    since = outcome["position"] - outcome["position"].groupby(series).transform("min")
    stretch = np.clip((since.max() + 1) // 3, 1, (outcome["position"] - outcome["origin"]).max() + 1)
    return outcome.groupby([series, since // stretch]).ngroup().to_numpy()


def _positive(estimate: Estimate, units: np.ndarray) -> Score:
    """Student's interval over units, for the logarithm, so that it leans with the skew and stays above zero."""
    if not estimate.value > 0:
        return Score(*[estimate.value] * 3)
    sums = np.bincount(
        pd.factorize(units[estimate.evidence])[0], estimate.influence[estimate.evidence] / estimate.value
    )
    if len(sums) < 2:
        return Score(estimate.value)
    reach = math.exp(stdtrit(len(sums) - 1, 0.975) * math.sqrt(sums @ sums * len(sums) / (len(sums) - 1)))
    return Score(estimate.value, estimate.value / reach, estimate.value * reach)
