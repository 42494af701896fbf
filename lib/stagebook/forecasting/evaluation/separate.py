"""Separate studies' forecasts against a pooled study's, for the same periods from the same origins."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stagebook.estimators.routing import POOLED
from stagebook.forecasting.evaluation.skill import Skill
from stagebook.forecasting.scores import STRETCHES, relative_error, scaled_losses
from stagebook.scoring.conclusion import LEAST_GAIN
from stagebook.scoring.intervals import Score
from stagebook.scoring.pairing import FEWEST_SHARED
from stagebook.scoring.separate import Contest, simultaneous

DECIMALS = 6
"""Two studies often give a series the same model, and their forecasts then differ by rounding alone."""


def contest_forecasts(paired: pd.DataFrame, metric: str, *, among: int = 1) -> Contest:
    """`paired` is a table from `replayed`, with the column `POOLED`. The lead is the share of the error that is saved.

    The sealed periods give the interval, and the backtest must agree with a clear lead. The backtest alone favours
    separate studies, since each chose its model there. The sealed periods alone are one stretch of time, which may
    favour either side by luck.
    """
    sealed = paired[paired["sealed"]]
    pooled = sealed.assign(prediction=sealed[POOLED])
    ratio = relative_error(sealed, pooled, metric)
    scored = int(scaled_losses(sealed, metric).count())  # a series that had never changed has no scale
    if scored and np.allclose(paired["prediction"], paired[POOLED], rtol=10**-DECIMALS, atol=0):
        ratio = Score(1.0, 1.0, 1.0)
    elif scored < FEWEST_SHARED:
        ratio = Score(ratio.value)
    logs = simultaneous(ratio.mapped(np.log), among, units=max(sealed["series"].nunique(), STRETCHES))
    lead = logs.mapped(lambda log: round(-np.expm1(log), DECIMALS) + 0.0)
    ours, theirs = (_score(side, metric) for side in (sealed, pooled))
    found = Contest("error_saved", scored, ours, theirs, lead, LEAST_GAIN)
    if found.conclusion not in ("better", "worse"):
        return found
    return replace(found, is_confirmed=Skill(paired, POOLED).conclusion == found.conclusion)


def _score(outcome: pd.DataFrame, metric: str) -> float:
    """Every series counts the same."""
    mean = float(scaled_losses(outcome, metric).groupby(outcome["series"]).mean().mean())
    return mean if metric == "mase" else mean**0.5
