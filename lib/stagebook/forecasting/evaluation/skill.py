"""Whether one forecast has less error than another, over the backtest and the sealed periods together.

One sealed stretch cannot say: its errors move together, so that a lucky year looks like skill.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from stagebook.display.front_page import Conclusion
from stagebook.display.words import count, percent, quoted
from stagebook.forecasting.evaluation.backtesting import Backtest, backtest, rolling_origins
from stagebook.forecasting.recipes import BASELINE, recipe_for
from stagebook.forecasting.scores import ENOUGH_SERIES
from stagebook.forecasting.settings import BUDGETS
from stagebook.scoring.conclusion import LEAST_GAIN, conclude
from stagebook.scoring.intervals import Score
from stagebook.scoring.pairing import Lead, Pairing, Run, either_way

LAST_VALUE = "naive"
KEYS = ["series", "origin", "position"]
MOSTLY_ZERO = 0.5
"""From this share of zeros on, the absolute error is least for a forecast of nothing at all, so squares decide."""
ROUNDING = 1e-9
"""In MASE's unit. Two perfect forecasts tie."""


def replayed(trial: Backtest, label: str) -> pd.DataFrame:
    """The candidate's `prediction` for each period, beside those of the seasonal naive and the naive forecasts."""
    outcome = trial.outcome(label)
    names = np.array(sorted({window.series.name for window in trial.windows}), object)
    frame = outcome[[*KEYS, "actual", "scale", "prediction"]].assign(series=names[outcome["series"]].astype(str))
    last = {
        (window.series.name, window.start): window.series.head(window.origin).recent().filled()[-1]
        for window in trial.windows
    }
    naive = np.array([last[key] for key in zip(frame["series"], frame["origin"], strict=True)], float)
    return frame.assign(**{BASELINE: trial.outcome(BASELINE)["prediction"], LAST_VALUE: naive})


def replayed_enough(trial: Backtest, label: str) -> pd.DataFrame:
    """A few origins can choose a candidate but seldom judge it, so the choice is replayed from the usual number."""
    if len(trial.windows) < BUDGETS["standard"].origins:
        series = list({window.series.name: window.series for window in trial.windows}.values())
        usual = rolling_origins(series)
        if len(usual.windows) > len(trial.windows):
            trial = backtest(usual, recipe_for(label, trial.candidates), jobs=1)
    return replayed(trial, label)


@dataclass(frozen=True, eq=False)
class Skill:
    """The `prediction` in a table from `replayed`, against its column `rival`."""

    forecasts: pd.DataFrame
    rival: str = BASELINE

    @property
    def by_squares(self) -> bool:
        return bool((self.forecasts["actual"] == 0).mean() >= MOSTLY_ZERO)

    @property
    def periods(self) -> int:
        return self.forecasts["position"].nunique()

    @cached_property
    def parts(self) -> pd.DataFrame:
        """What `ratio` is made of: the backtest and the sealed periods, each with its share of the rival's error.

        With those `weight`s, the mean of the parts' ratios (or of their squares, if squares decide) is the whole's.
        """
        sums = self._losses.groupby(self.forecasts["sealed"]).sum()
        ratios = (sums["prediction"] / sums[self.rival]) ** (1 / self._power)
        rows = self.forecasts.loc[self._losses.index]
        parts = {
            "origins": rows.drop_duplicates(["series", "origin"]).groupby("sealed").size(),
            "forecasts": rows.groupby("sealed").size(),
            "ratio": ratios,
            "weight": sums[self.rival] / sums[self.rival].sum(),
        }
        return pd.DataFrame(parts).rename({False: "backtest", True: "sealed"})

    @property
    def _power(self) -> int:
        return 2 if self.by_squares else 1

    @cached_property
    def _losses(self) -> pd.DataFrame:
        rows = self.forecasts.dropna(subset="scale")
        errors = rows[["prediction", self.rival]].sub(rows["actual"], axis=0).abs().div(rows["scale"], axis=0)
        return ((errors + ROUNDING) ** self._power).div(rows.groupby("series")["actual"].transform("size"), axis=0)

    @cached_property
    def ratio(self) -> Score:
        """The one's scaled error over the other's. Every series counts the same.

        The interval is a jackknife over stretches of time as long as the horizon, each with all its series, since they
        may err together. Over many series it is no narrower than a jackknife over those.
        """
        rows = self.forecasts.dropna(subset="scale")
        if rows.empty:
            return Score(math.nan)
        losses, power = self._losses, self._power
        ours, theirs = losses.sum()
        value = round((ours / theirs) ** (1 / power), 9)
        horizon = (rows["position"] - rows["origin"]).max() + 1
        margin = _jackknife_margin(losses, (rows["position"].max() - rows["position"]) // horizon)
        if math.isnan(margin):
            return Score(value)
        if rows["series"].nunique() >= ENOUGH_SERIES:
            margin = max(margin, _jackknife_margin(losses, rows["series"]))
        factor = round(math.exp(min(margin / power, 50)), 6)
        return Score(value, value / factor, value * factor)

    @property
    def lead(self) -> Score:
        """The share of the rival's error that is saved."""
        return self.ratio.mapped(lambda ratio: 1 - ratio)

    @property
    def conclusion(self) -> Conclusion:
        return conclude(self.lead, LEAST_GAIN)


def judge_skill(forecasts: pd.DataFrame, *, either_baseline: bool = True) -> Skill:
    """Against the seasonal naive forecast, or against the last value where that does better and is not beaten.

    Last year's value is a poor guess at a random walk, and beating it shows no skill.
    """
    seasonal, naive = Skill(forecasts), Skill(forecasts, LAST_VALUE)
    is_harder = naive.ratio.value > seasonal.ratio.value
    return naive if either_baseline and is_harder and naive.conclusion != "better" else seasonal


def pair_forecasts(first: Run, second: Run) -> Pairing:
    """For `compare`: pairs the forecasts that two studies made of the same periods from the same origins."""
    one, other = first.read("replayed"), second.read("replayed")
    if one is None or other is None:
        return Pairing(obstacle="The studies do not both keep their backtest's forecasts. Run `report` on each again.")
    both = other.merge(one[[*KEYS, "actual", "prediction"]], on=KEYS, suffixes=("", " first"))
    if not np.allclose(both["actual"], both["actual first"], atol=0):
        return Pairing(obstacle="The studies forecast different values, so neither can be called better.")
    if not both["sealed"].any():
        return Pairing(
            obstacle="The studies do not forecast the same sealed periods from the same origin, so neither can be "
            "called better. Give both the same table, frequency and horizon."
        )
    skill = Skill(both, "prediction first")
    ratio = skill.ratio
    if math.isnan(ratio.value):
        return Pairing(obstacle="The series that the studies share never vary, so their errors cannot be scaled.")
    if math.isnan(ratio.low):
        template = "There the error of {second} is {ratio} of that of {first}, in too few stretches for an interval."
    else:
        template = "There the error of {second} is {ratio} of that of {first} ({low} to {high})."
    figures = template.format(first=quoted(first.name), second=quoted(second.name), **written_ratio(ratio))
    score = "root mean squared scaled error" if skill.by_squares else "MASE"
    lead = Lead(score, either_way(skill.lead, LEAST_GAIN), figures)
    return Pairing(count(skill.periods, "backtest or sealed period", "backtest and sealed periods"), [lead])


def written_ratio(ratio: Score) -> dict[str, str]:
    return {"ratio": percent(ratio.value), "low": percent(ratio.low), "high": percent(ratio.high)}


def _jackknife_margin(losses: pd.DataFrame, units: pd.Series) -> float:
    """Half of the 95% interval for the logarithm of the ratio of the two columns' sums."""
    sums = losses.groupby(units).sum().to_numpy()
    size = len(sums)
    if size < 2:
        return math.nan
    ours, theirs = np.maximum(sums.sum(axis=0) - sums, sums.min(axis=0)).T
    return float(stdtrit(size - 1, 0.975) * math.sqrt((size - 1) * np.log(ours / theirs).var()))
