"""What a forecast's front page and findings say of its skill, its bias and its intervals."""

import math

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from stagebook.display.blocks import table
from stagebook.display.front_page import Conclusion
from stagebook.display.measures import measure
from stagebook.display.words import count, percent, quoted, quoted_model
from stagebook.findings import Check, Finding
from stagebook.forecasting.columns import quantile_name
from stagebook.forecasting.evaluation.skill import MEAN, Overruled, Skill, written_ratio
from stagebook.forecasting.paths import NORMAL_95
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.recipes import BASELINE
from stagebook.forecasting.scores import ENOUGH_SERIES, describe_coverage, period_losses
from stagebook.language import N_, sentences, tr, trc
from stagebook.scoring.intervals import Score

# One sealed stretch is little evidence, so the check waits for a shortfall that is large, or moderate and clear.
LOW_COVERAGE = 0.8
DOUBTFUL_COVERAGE = 0.9
MISS_ALARMS = 0.025
"""Sound intervals must miss so many independent values less often than this. One miss is never enough."""
LEAST_BIAS = 0.02
CLEAR_BIAS = 1.4
"""A finding needs the bias to exceed the first by this many half-widths of its interval.

At one half-width, sound forecasts of simulated random walks and sparse demand were reported up to 8% of the time.
"""
NO_BIAS = 0.0005
"""Less would be written as under 0.1%."""
LARGE_BIAS = 0.2
"""An interval that leaves room for this much says too little to clear a forecast. A judgement."""

VERDICTS: dict[Conclusion, str] = {
    "better": N_("The forecast clearly beats {baseline}."),
    "not_better": N_("The forecast is no better than {baseline}."),
    "worse": N_("The forecast does worse than {baseline}."),
    "cannot_tell": N_("This history cannot tell whether the forecast beats {baseline}."),
}
BETTER_BUT_NOT_LATELY = N_("The forecast clearly beats {baseline} overall, but did not in the sealed periods.")
NEXT_STEPS: dict[Conclusion, str] = {
    "better": N_("Plan with the forecast and its range, and rerun the study as new periods arrive."),
    "not_better": N_("Plan on {baseline}, which does as well, or add regressors that are known ahead."),
    "worse": N_("Plan on {baseline} instead, or add regressors that are known ahead."),
    "cannot_tell": N_(
        "Plan with the whole range, not the single figure, and rerun the study when there is more history."
    ),
}
NO_PATTERN = N_("Plan with the forecast and its range: the history shows little beyond its mean.")
WHOLE_UNITS = N_(
    "Counts move in whole units, so a sound interval or quantile holds at least its share, and often more."
)
AFTER_A_BREAK = N_(
    "Before planning with the forecast, find out whether the series changed course in the sealed periods."
)
GO_BACK = N_(
    "Go back to {name}, which was overruled: in the backtest it had {gain} less error, and beat the baselines."
)
OVERRULED = N_("The backtest chose {name}, which had {gain} less error there, but was overruled.")
OTHER_BASELINE = N_(
    "Of the naive rules, this one did best over the backtest and the sealed periods together, with {share} of the "
    "error of {seasonal}. The modeling page compares with the latter, on fewer periods, where the rules may rank "
    "otherwise."
)
UNSCALED = N_("Forecasts from a constant history, or from a few values beside longer ones, have no scaled error.")
CANNOT_TELL = N_("The history is too short or too noisy.")
SCORES_NOTE = N_(
    "The first decides. Like the overall bias, it covers the backtest and the sealed periods. The other scores are on "
    "the sealed periods alone. Ranges are 95% intervals."
)
LIMITS = N_("The forecast carries the past forward, and cannot foresee a change of course.")


def describe_verdict(skill: Skill, baseline: str) -> str:
    if math.isnan(skill.ratio.value):
        return tr("The history is too short or too still to judge the forecast by.")
    is_lapsing = skill.conclusion == "better" and skill.parts["ratio"].get("sealed", 0) > 1
    return tr(BETTER_BUT_NOT_LATELY if is_lapsing else VERDICTS[skill.conclusion], baseline=baseline)


def describe_next_step(skill: Skill, baseline: str, *, too_narrow: bool, overruled: Overruled | None = None) -> str:
    """Only values outside the intervals suggest a break. The baseline may win one stretch by luck."""
    if too_narrow:
        step = tr(AFTER_A_BREAK)
    elif skill.rival == MEAN and skill.conclusion == "not_better":
        step = tr(NO_PATTERN)
    else:
        step = tr(NEXT_STEPS[skill.conclusion], baseline=baseline)
    return _with_overruled(step, skill, overruled)


def _with_overruled(advice: str, skill: Skill, overruled: Overruled | None) -> str:
    if overruled is None:
        return advice
    words = {"name": quoted_model(overruled.name), "gain": percent(1 - overruled.share)}
    if overruled.beats_baselines and skill.conclusion != "better":
        return tr(GO_BACK, **words)
    return sentences(advice, tr(OVERRULED, **words))


def describe_skill(skill: Skill) -> str:
    """The figure that decides."""
    if math.isnan(skill.ratio.value):
        return ""
    if math.isnan(skill.ratio.low):
        template = N_(
            "The forecast's {error} is {ratio} of the baseline's, in too few stretches of time for an interval."
        )
    else:
        template = N_(
            "In the backtest and the sealed periods, the forecast's {error} is {ratio} of the baseline's "
            "({low} to {high})."
        )
    return tr(template, error="RMSSE" if skill.by_squares else trc("forecast's", "error"), **written_ratio(skill.ratio))


def describe_baseline(skill: Skill, seasonal: str) -> str:
    """Why it is not the seasonal naive forecast, for which `seasonal` has the words."""
    if skill.rival == BASELINE:
        return ""
    share = Skill(skill.forecasts.assign(prediction=skill.forecasts[skill.rival])).ratio
    return tr(OTHER_BASELINE, share=written_ratio(Score(share.value))["ratio"], seasonal=seasonal)


def describe_bias(bias: Score) -> str:
    """Over the same periods as the figure that decides."""
    if math.isnan(bias.value):
        return ""
    if abs(bias.value) <= NO_BIAS:
        return tr("In all, the forecast was neither too high nor too low.")
    if bias.low > 0 or bias.high < 0:
        template = (
            N_("In all, the forecast was {size} too high ({least} to {most}).")
            if bias.value > 0
            else N_("In all, the forecast was {size} too low ({least} to {most}).")
        )
    elif bias.value > 0:
        template = N_("In all, the forecast was {size} too high, which may be chance.")
    else:
        template = N_("In all, the forecast was {size} too low, which may be chance.")
    size = bias.mapped(abs)
    return tr(template, size=percent(size.value, 1), least=percent(size.low, 1), most=percent(size.high, 1))


def describe_quantiles(scores: pd.DataFrame) -> list[str]:
    """For the evaluation page, from `score_quantiles`."""
    if scores.empty:
        return []
    lines = pd.DataFrame(
        {
            tr("Quantile"): list(map(quantile_name, scores.index)),
            tr("Should hold"): [f"{100 * level:.10g}%" for level in scores.index],
            trc("quantile", "Held"): [percent(share, 1) for share in scores["held"]],
            tr("95% interval"): [
                measure("coverage").write_range(Score(*line[:3]).to_dict()) for line in scores.to_numpy()
            ],
            tr("Pinball loss"): scores["pinball_loss"].to_numpy(),
        }
    )
    return [
        table(lines),
        tr(
            "A quantile held where the sealed value did not exceed it. The pinball loss is its average miss, in which "
            "a shortfall counts by the level and a surplus by the rest: lower is better."
        ),
    ]


def describe_parts(skill: Skill) -> str:
    if len(skill.parts) < 2:
        return ""
    backtest, sealed = (written_ratio(Score(ratio))["ratio"] for ratio in skill.parts["ratio"])
    origins = count(skill.parts["origins"].iloc[0], "earlier starting point")
    return tr(
        "That is {backtest} in the backtest, from {origins}, and {sealed} in the sealed periods.",
        backtest=backtest,
        origins=origins,
        sealed=sealed,
    )


def tabulate_parts(skill: Skill) -> list[str]:
    """For the evaluation page."""
    if len(skill.parts) < 2:
        return []
    titles = {
        "origins": tr("Starting points"),
        "forecasts": trc("how many", "Forecasts"),
        "ratio": tr("Error ÷ the baseline's"),
        "weight": tr("Weight"),
    }
    parts = {"backtest": tr("Backtest"), "sealed": trc("periods", "Sealed")}
    lines = skill.parts.rename(columns=titles, index=parts).rename_axis(tr("The first score's parts"))
    return [
        table(lines, {titles["ratio"]: percent, titles["weight"]: percent}),
        tr(
            "A part's weight is its share of the baseline's error. A backtest of few origins is extended for this "
            "score, so it may have more forecasts than the modeling page and the “Backtest” column above."
        ),
        tr(UNSCALED) if skill.forecasts["scale"].isna().any() else "",
    ]


def check_skill(skill: Skill, overruled: Overruled | None = None) -> Check:
    if skill.conclusion == "cannot_tell":
        return Check("no_skill", skipped=tr(CANNOT_TELL), was_tried=True)
    if skill.conclusion == "better":
        return Check("no_skill")
    is_worse = skill.conclusion == "worse"
    found = tr("The forecast is clearly worse.") if is_worse else tr("The forecast gains nothing that matters.")
    if skill.longer_season:
        rival = tr("The baseline repeats the last {periods}.", periods=count(skill.longer_season, "period"))
    else:
        rival = tr("The baseline is the candidate {label}.", label=quoted(skill.rival))  # as forecasting.model takes it
    said = sentences(found, describe_skill(skill), _with_overruled(rival, skill, overruled))
    return Check("no_skill", (Finding("no_skill", (), said),))


def check_bias(bias: Score, target: str) -> Check:
    if abs(bias.value) > LEAST_BIAS + CLEAR_BIAS * (bias.high - bias.value):
        said = sentences(tr("The backtest and the sealed periods show a steady bias."), describe_bias(bias))
        return Check("biased_forecast", (Finding("biased_forecast", (target,), said),))
    reach = max(-bias.low, bias.high)
    leans = bias.low > 0 or bias.high < 0
    if reach < (LEAST_BIAS if leans else LARGE_BIAS):
        return Check("biased_forecast")
    said = sentences(describe_bias(bias), tr("That is too near to chance for a warning.")) if leans else tr(CANNOT_TELL)
    return Check("biased_forecast", skipped=said, was_tried=True)


def check_intervals(test: pd.DataFrame, coverage: Score, target: str) -> Check:
    """One surprise carries a run of values outside sound intervals, so few series must also miss them by far."""
    if coverage.value >= DOUBTFUL_COVERAGE:
        return Check("narrow_intervals")
    is_low = coverage.value < LOW_COVERAGE or coverage.high < 0.95
    if test["series"].nunique() >= ENOUGH_SERIES:
        is_clear = coverage.high < 0.95
    else:
        is_clear = np.mean(Distribution.of(test).deviations(test["actual"].to_numpy()) ** 2) > NORMAL_95**2
    inside = int(period_losses(test)["coverage"].sum())
    are_many = bdtrc(len(test) - inside - 1, len(test), 0.05) < MISS_ALARMS
    said = describe_coverage(inside, len(test))
    if is_low and is_clear and are_many:
        return Check("narrow_intervals", (Finding("narrow_intervals", (target,), said),))
    doubt = sentences(said, tr("Chance or one surprise could explain that."))
    return Check("narrow_intervals", skipped=doubt, was_tried=True)
