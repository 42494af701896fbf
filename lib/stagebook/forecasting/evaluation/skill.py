"""Whether one forecast has less error than another, over the backtest and the sealed periods together.

One sealed stretch cannot say: its errors move together, so that a lucky year looks like skill.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.display.front_page import Conclusion
from stagebook.display.measures import measure
from stagebook.display.words import count, percent, quoted
from stagebook.forecasting.baselines import Mean, Naive, SeasonalNaive
from stagebook.forecasting.evaluation.backtesting import Backtest, backtest, rolling_origins
from stagebook.forecasting.paths import ForecastCandidate
from stagebook.forecasting.recipes import BASELINE, recipe_for
from stagebook.forecasting.scores import (
    FEWEST_SUBSAMPLED,
    WHY_SQUARES,
    deciding_metric,
    jackknife_margin,
    scaled_losses,
    score_bias,
    steps_ahead,
    subsample_bounds,
)
from stagebook.forecasting.settings import BUDGETS
from stagebook.language import N_, sentences, tr
from stagebook.scoring.conclusion import LEAST_GAIN, conclude
from stagebook.scoring.intervals import Score
from stagebook.scoring.pairing import Lead, Pairing, Run, either_way

LAST_VALUE = "naive"
MEAN = "mean"
RIVALS: dict[str, ForecastCandidate] = {LAST_VALUE: Naive(), MEAN: Mean()}
"""Baselines that take the seasonal naive forecast's place where they are harder to beat."""
LONGER_SEASON = f"{BASELINE} over "
"""So does repeating any longer season. Its length completes the name."""
KEYS = ["series", "origin", "position"]
ROUNDING = 1e-9
"""In MASE's unit. Two perfect forecasts tie."""


def replayed(trial: Backtest, label: str, rivals: dict[str, pd.DataFrame] | None = None) -> pd.DataFrame:
    """The candidate's `prediction` for each period, beside those of the baseline and its rivals."""
    outcome = trial.outcome(label)
    names = np.array(sorted({window.series.name for window in trial.windows}), object)
    kept = [*KEYS, "actual", "scale", "rms_change", "is_sparse", "prediction"]
    frame = outcome[kept].assign(series=names[outcome["series"]].astype(str))
    return frame.assign(**{name: one["prediction"] for name, one in (rivals or rival_outcomes(trial)).items()})


def rival_outcomes(trial: Backtest) -> dict[str, pd.DataFrame]:
    """Of the baseline and its rivals. Those need no preparation, and are not fitted with the candidates."""
    seasons = trial.windows[0].series.layout.seasons if trial.windows else ()
    longer = {f"{LONGER_SEASON}{season}": season for season in seasons[1:]}
    fits = []
    for (series, origin, length), fitted in zip(trial.windows, trial.fits, strict=True):
        values = series.head(origin).recent().filled()
        paths = {name: rival.forecast(values, (), length) for name, rival in RIVALS.items()}
        for name, season in longer.items():  # until there has been a whole one, a shorter season stands in
            whole = max((one for one in seasons if one <= min(season, len(values))), default=1)
            paths[name] = SeasonalNaive().forecast(values, (whole,), length)
        fits.append(
            {
                name: replace(fitted[BASELINE], base=path.mean, below=path.mean - path.low, above=path.high - path.mean)
                for name, path in paths.items()
            }
        )
    rivals = Backtest(trial.windows, RIVALS | dict.fromkeys(longer, SeasonalNaive()), fits)
    return {BASELINE: trial.outcome(BASELINE)} | {name: rivals.outcome(name) for name in rivals.candidates}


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

    @cached_property
    def metric(self) -> str:
        return deciding_metric(self.forecasts)

    @property
    def by_squares(self) -> bool:
        return self.metric == "rmsse"

    @property
    def longer_season(self) -> int | None:
        """The season that the rival repeats, if that is not the shortest."""
        return int(self.rival.removeprefix(LONGER_SEASON)) if self.rival.startswith(LONGER_SEASON) else None

    @cached_property
    def bias(self) -> Score:
        return score_bias(self.forecasts)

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
            "origins": rows.groupby("sealed")["origin"].nunique(),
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
        """Each part counts by its forecasts. Within a part every series counts the same, as in its MASE."""
        losses = {name: scaled_losses(self.forecasts, self.metric, name) for name in ("prediction", self.rival)}
        known = pd.DataFrame(losses).dropna() + ROUNDING**self._power
        rows = self.forecasts.assign(sealed=self.forecasts.get("sealed", False)).loc[known.index]
        part = rows.groupby("sealed")["series"]
        own = rows.groupby(["sealed", "series"])["series"].transform("size")
        return known.mul(part.transform("size") / part.transform("nunique") / own, axis=0)

    @cached_property
    def ratio(self) -> Score:
        """The one's scaled error over the other's.

        The interval comes from stretches of time as long as the horizon: by subsamples, or if they are few a jackknife.
        """
        losses, power = self._losses, self._power
        if losses.empty:
            return Score(math.nan)
        rows = self.forecasts.loc[losses.index]
        ours, theirs = losses.sum()
        value = round((ours / theirs) ** (1 / power), 9)
        stretches = (rows["position"].max() - rows["position"]) // steps_ahead(rows).max()
        if stretches.nunique() >= FEWEST_SUBSAMPLED:
            low, high = (round(bound ** (1 / power), 9) for bound in subsample_bounds(losses, rows, stretches))
            return Score(value, min(low, value), max(high, value))
        margin = jackknife_margin(losses, rows, stretches, lambda ours, theirs: np.log(ours / theirs))
        if math.isnan(margin):
            return Score(value)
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
    """Against the hardest of the naive rules: repeating any one of the seasons, the last value, or the mean.

    Last year's value is a poor guess at noise or at a random walk, and beating it there shows no skill.
    """
    others = [name for name in forecasts.columns if name in RIVALS or name.startswith(LONGER_SEASON)]
    rivals = [BASELINE, *(name for name in others if either_baseline and forecasts[name].notna().all())]
    return max((Skill(forecasts, rival) for rival in rivals), key=lambda skill: skill.ratio.value)


class Overruled(NamedTuple):
    """The candidate that the rule chose, where the analyst has named another."""

    name: str
    share: float
    """Its error in the backtest, over that of the one named."""
    beats_baselines: bool


def pair_forecasts(first: Run, second: Run) -> Pairing:
    """For `compare`: pairs the forecasts that two studies made of the same periods from the same origins."""
    one, other = first.read("replayed"), second.read("replayed")
    if one is None or other is None:
        return Pairing(
            obstacle=tr("The studies do not both keep their backtest's forecasts. Run `report` on each again.")
        )
    both = other.merge(one[[*KEYS, "actual", "prediction", "sealed"]], on=KEYS, suffixes=("", " first"))
    is_sealed_alike = (both["sealed"] & both["sealed first"]).any()
    are_values_alike = np.allclose(both["actual"], both["actual first"], atol=0)
    if not (is_sealed_alike and are_values_alike) and not first.numbers_rows_like(second):
        return Pairing(
            obstacle=tr(
                "The forecasts were tested on different periods or values, so neither can be called better. `monitor` "
                "scores the earlier one against what has happened since."
            )
        )
    if not are_values_alike:
        return Pairing(obstacle=tr("The studies forecast different values, so neither can be called better."))
    if not is_sealed_alike:
        return Pairing(
            obstacle=tr(
                "The studies do not forecast the same sealed periods from the same origin, so neither can be called "
                "better. Give both the same table, frequency and horizon."
            )
        )
    skill = Skill(both, "prediction first")
    ratio = skill.ratio
    if math.isnan(ratio.value):
        return Pairing(obstacle=tr("The series that the studies share never vary, so their errors cannot be scaled."))
    if math.isnan(ratio.low):
        template = N_(
            "There the error of {second} is {ratio} of that of {first}, in too few stretches for an interval."
        )
    else:
        template = N_("There the error of {second} is {ratio} of that of {first} ({low} to {high}).")
    figures = tr(template, first=quoted(first.name), second=quoted(second.name), **written_ratio(ratio))
    score = measure(skill.metric).title
    lead = Lead(
        score, either_way(skill.lead, LEAST_GAIN), sentences(figures, tr(WHY_SQUARES) if skill.by_squares else "")
    )
    return Pairing(count(skill.periods, "backtest or sealed period", "backtest and sealed periods"), [lead])


def written_ratio(ratio: Score) -> dict[str, str]:
    """With a decimal where that decides on which side of 100% a figure lies."""
    figures = {"ratio": ratio.value, "low": ratio.low, "high": ratio.high}
    decimals = int(any(0 < abs(figure - 1) <= 0.005 for figure in figures.values()))
    return {name: percent(figure, decimals) for name, figure in figures.items()}
