"""How far a model carries a trend past its rows."""

from typing import TypedDict

import numpy as np
import pandas as pd

from stagebook.display.words import quoted
from stagebook.drift.counts import measured
from stagebook.estimators.predictor import RowPredictor
from stagebook.features.levels import COMPOUND, SPANS_AHEAD, STRAIGHT, VARIOUS, usual_span
from stagebook.language import N_, tr
from stagebook.params.section import Kind
from stagebook.table.dates import are_open_ends

CARRIED = {
    STRAIGHT: N_("It carries a straight trend on past its last {time}, for as long again as its rows span."),
    COMPOUND: N_("It carries change at a constant rate on past its last {time}, for as long again as its rows span."),
    VARIOUS: N_("Some of its models carry a trend on past their last {time}. Their own cards say so."),
    "": N_("It carries no trend on past its last {time}."),
}


class Horizon(TypedDict):
    time: str
    shape: str
    """Empty if no trend was found."""
    direction: int
    end: float
    """The time at which the trend stops. A date is in days since 1970."""


def horizon_of(predictor: RowPredictor, times: pd.Series, kind: Kind) -> Horizon | None:
    """None for a model that never tried a trend."""
    time, known = str(times.name), measured(times, kind)
    if not (trend := predictor.trend(time)):
        return None
    first, last = usual_span(known)
    end = last + SPANS_AHEAD * (last - first)
    return Horizon(time=time, shape=trend.shape, direction=int(np.sign(trend.slope)), end=end)


def rows_beyond(horizon: Horizon, times: pd.Series, kind: Kind) -> int:
    if kind == "date":
        times = times[~are_open_ends(times.to_numpy("datetime64[us]"))]
    return int((measured(times, kind) > horizon["end"]).sum()) if horizon["shape"] else 0


def in_words(horizon: Horizon) -> str:
    return tr(CARRIED[horizon["shape"]], time=quoted(horizon["time"]))
