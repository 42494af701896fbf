"""Whether a model's answers for new rows have moved from those for its training rows."""

import math

import pandas as pd
from scipy import special

from stagebook.deploy.model import Model
from stagebook.deploy.tally import Tally
from stagebook.deploy.training import Training
from stagebook.display.words import count, names
from stagebook.drift.distance import FEWEST_ROWS, MOVED, STEADY, UNCLEAR, column_drift, moved

OUTPUT_MARGIN = 0.25
"""The least shift of a mean that matters, in standard deviations. For a bell curve it is a column's `MARGIN`."""
OUTPUT_ALARMS = 0.0025
"""The chance that any output seems to move in a fresh sample of the training distribution."""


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
        lines[name] = {"before": mean, "after": mean + shift, "effect": effect, "verdict": verdict}
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis("output")


def drift_line(model: Model, tally: Tally) -> str:
    """What `predict` always says."""
    if model.training is None:
        return "Drift: not checked, because the model was saved without a summary of its training rows."
    if tally.rows < FEWEST_ROWS:
        return f"Drift: not checked on {count(tally.rows, 'row')}. It takes {FEWEST_ROWS}."
    if far := moved(column_drift(model.training.bins, tally.counts)):
        if len(far) == 1:
            return f"Drift: {names(far)} has moved far from training."
        return f"Drift: {names(far, 12)} have moved far from training."
    return "Drift: no column has moved far from training."
