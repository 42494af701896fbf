"""Whether new rows, and a model's answers for them, have moved from its training rows."""

import math

import pandas as pd
from scipy import special

from stagebook.deploy.model import Model
from stagebook.deploy.tally import Tally
from stagebook.deploy.training import Training
from stagebook.display.words import count, names
from stagebook.drift.distance import FEWEST_ROWS, LATER, MOVED, STEADY, UNCLEAR, column_drift, moved
from stagebook.drift.limits import chance_of
from stagebook.language import tr, trc, trn

OUTPUT_MARGIN = 0.25
"""The least shift of a mean that matters, in standard deviations. For a bell curve it is a column's `MARGIN`."""
OUTPUT_ALARMS = 0.0025
"""The chance that any output seems to move in a fresh sample of the training distribution."""
OUTSIDE_ALARMS = 0.0025
"""The same, for any column's values beyond those of training. It is a bound, and the true chance is far lower."""


def never_varied(model: Model, name: str) -> bool:
    spelling, limits = model.reading.columns[name], model.summary.limits.get(name)
    if spelling.kind == "category":
        return len(spelling.labels) <= 1
    return limits is not None and limits[0] == limits[1]


def unheard_of(model: Model, tally: Tally) -> dict[str, int]:
    """Per column, the rows with a number or a time far outside the training range, or a constant's new label."""
    labels = {name: rows for name, rows in (+tally.unseen).items() if never_varied(model, name)}
    return dict((tally.outside | tally.beyond_trend).most_common()) | labels


def input_drift(model: Model, tally: Tally) -> pd.DataFrame:
    """The lines of `column_drift`. Values that are `unheard_of` move a column at any distance, if beyond chance."""
    training = model.summary
    lines = column_drift(training.bins, tally.counts, time=training.time)
    for name, rows in unheard_of(model, tally).items():
        is_constant, bins = never_varied(model, name), training.bins[name]
        new, old = tally.rows, training.rows
        if bins.kind == "number":
            new, old = new - tally.gaps[name], round(old * (1 - bins.counts[-1] / sum(bins.counts)))
        is_clear = chance_of(rows, new, max(old, 1)) < OUTSIDE_ALARMS / len(lines)
        if lines.loc[name, "verdict"] != MOVED and (is_clear or is_constant):
            state = trc("state", "a new value") if is_constant else trc("state", "far outside the training range")
            share = rows / tally.rows
            lines.loc[name] = [share, state, 0.0, share, MOVED if is_clear else UNCLEAR, False]
    return lines.sort_values("verdict", key=lambda verdicts: verdicts != MOVED, kind="stable")


def output_drift(training: Training, tally: Tally) -> pd.DataFrame:
    """A line per output: its mean in training and now, and the shift in standard deviations."""
    critical = -special.ndtri(OUTPUT_ALARMS / 2 / len(training.outputs))
    lines = {}
    for name, (mean, spread) in training.outputs.items():
        shift, square = tally.moments[name] / tally.rows
        shift = 0.0 if abs(shift) <= 1e-9 * abs(mean) else shift
        new_spread = math.sqrt(max(square - shift**2, 0))
        error = max(spread, new_spread) * math.sqrt(1 / tally.rows + 1 / training.predicted)
        effect = shift / (spread or new_spread or abs(shift)) if shift else 0.0
        verdict = STEADY
        if abs(effect) >= OUTPUT_MARGIN:
            verdict = MOVED if abs(shift) > critical * error else UNCLEAR
        if verdict == MOVED and training.horizon and training.horizon["direction"] * shift > 0:
            verdict = LATER
        lines[name] = {"before": mean, "after": mean + shift, "effect": effect, "verdict": verdict}
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis("output")


def drift_line(model: Model, tally: Tally) -> str:
    """What `predict` always says."""
    if model.training is None:
        return tr("Drift: not checked, because the model was saved without a summary of its training rows.")
    if tally.rows < FEWEST_ROWS:
        return tr("Drift: not checked on {rows}. It takes {n}.", rows=count(tally.rows, "row"), n=FEWEST_ROWS)
    drift = input_drift(model, tally)
    if far := moved(drift):
        return trn(
            "Drift: {columns} has moved far from training.",
            "Drift: {columns} have moved far from training.",
            len(far),
            columns=names(far, 12),
        )
    if later := drift.index[drift["verdict"] == LATER].tolist():
        return tr(
            "Drift: apart from later times in {columns}, no column has moved far from training.",
            columns=names(later, 12),
        )
    return tr("Drift: no column has moved far from training.")
