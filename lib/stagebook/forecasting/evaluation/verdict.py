"""What a forecast's front page and findings say of its skill and its intervals."""

import math

import numpy as np
import pandas as pd

from stagebook.display.front_page import Conclusion
from stagebook.display.words import count, percent
from stagebook.findings import Check, Finding
from stagebook.forecasting.evaluation.skill import Skill, written_ratio
from stagebook.forecasting.scores import ENOUGH_SERIES
from stagebook.scoring.intervals import Score

# One sealed stretch is little evidence, so the check waits for a shortfall that is large, or moderate and clear.
LOW_COVERAGE = 0.8
DOUBTFUL_COVERAGE = 0.9

VERDICTS: dict[Conclusion, str] = {
    "better": "The forecast clearly beats {baseline}.",
    "not_better": "The forecast is no better than {baseline}.",
    "worse": "The forecast does worse than {baseline}.",
    "cannot_tell": "This history cannot tell whether the forecast beats {baseline}.",
}
BETTER_BUT_NOT_LATELY = "The forecast clearly beats {baseline} overall, but did not in the sealed periods."
NEXT_STEPS: dict[Conclusion, str] = {
    "better": "Plan with the forecast and its range, and rerun the study as new periods arrive.",
    "not_better": "Plan on {baseline}, which does as well, or add regressors that are known ahead.",
    "worse": "Plan on {baseline} instead, or add regressors that are known ahead.",
    "cannot_tell": "Plan with the whole range, not the single figure, and rerun the study when there is more history.",
}
AFTER_A_BREAK = "Before planning with the forecast, find out whether the series changed course in the sealed periods."


def describe_verdict(skill: Skill, baseline: str, sealed: Score) -> str:
    """`sealed` is the error's share of the baseline's in the sealed periods alone."""
    if math.isnan(skill.ratio.value):
        return "The history is too short or too still to judge the forecast by."
    is_lapsing = skill.conclusion == "better" and sealed.value > 1
    return (BETTER_BUT_NOT_LATELY if is_lapsing else VERDICTS[skill.conclusion]).format(baseline=baseline)


def describe_next_step(skill: Skill, baseline: str, sealed: Score, *, too_narrow: bool) -> str:
    if too_narrow or (skill.conclusion == "better" and sealed.value > 1):
        return AFTER_A_BREAK
    return NEXT_STEPS[skill.conclusion].format(baseline=baseline)


def describe_skill(skill: Skill) -> str:
    """The figure that decides."""
    if math.isnan(skill.ratio.value):
        return ""
    if math.isnan(skill.ratio.low):
        template = "Its {error} is {ratio} of the baseline's, in too few stretches of time for an interval."
    else:
        template = (
            "Over the backtest and the sealed periods together, its {error} is {ratio} of the baseline's "
            "({low} to {high})."
        )
    error = "root mean squared error" if skill.by_squares else "error"
    return template.format(error=error, **written_ratio(skill.ratio))


def check_skill(skill: Skill) -> Check:
    if skill.conclusion == "cannot_tell":
        return Check("no_skill", skipped="The history is too short or too noisy to tell.")
    return Check("no_skill", () if skill.conclusion == "better" else (Finding("no_skill", (), describe_skill(skill)),))


def check_intervals(test: pd.DataFrame, coverage: Score, target: str) -> Check:
    """One surprise carries a run of values outside sound intervals, so few series must also miss them by far."""
    if coverage.value >= DOUBTFUL_COVERAGE:
        return Check("narrow_intervals")
    is_low = coverage.value < LOW_COVERAGE or coverage.high < 0.95
    if test["series"].nunique() >= ENOUGH_SERIES:
        is_clear = coverage.high < 0.95
    else:
        error = test["actual"] - test["prediction"]
        half_width = test["above"].where(error > 0, test["below"])
        is_clear = np.mean((error / half_width.clip(lower=1e-12)) ** 2) > 1
    said = f"Only {percent(coverage.value)} of the {count(len(test), 'sealed value')} fell inside their 95% intervals."
    if is_low and is_clear:
        return Check("narrow_intervals", (Finding("narrow_intervals", (target,), said),))
    return Check("narrow_intervals", skipped=f"{said} One surprise could explain that.")
