"""Values of a target that are no part of its tail, and that decide the squared error. The limits are judgements."""

import numpy as np

from stagebook.scoring.outcome import Outcome

MOST_WILD = 0.01
"""As a share of the rows. More are a group of their own."""
LEAST_LEAP = 3
"""A wild value lies at least so many times as far from the median as any other."""
TAIL = 30
FEWEST_IN_TAIL = 10
BEYOND_TAIL = 7
"""In a Pareto tail, about one step in 500 is so many times the mean of the next 30. Lighter tails have fewer."""


def wild_values(values: np.ndarray) -> np.ndarray:
    """The few that lie beyond a leap which the tail under them does not explain, however long that is."""
    distances = np.abs(values - np.median(values))
    ordered = -np.sort(-distances[distances > 0])
    leaps = -np.diff(np.log(ordered))
    steps = leaps * np.arange(1, len(ordered))  # alike in a Pareto tail, as in Hill's estimator
    most = max(min(int(MOST_WILD * len(values)) + 1, len(steps) - FEWEST_IN_TAIL), 0)
    for at in np.flatnonzero(leaps[:most] >= np.log(LEAST_LEAP))[::-1]:
        if steps[at] >= BEYOND_TAIL * steps[at + 1 :][:TAIL].mean():
            return values[distances >= ordered[at]]
    return values[:0]


def decide_the_error(wild: np.ndarray, outcome: Outcome, values: np.ndarray) -> bool:
    """Whether they make most of the squared error. Those among `values` that were not scored count as missed."""
    errors, is_wild = np.square(outcome.actual - outcome.predicted), np.isin(outcome.actual, wild)
    unscored = values[np.isin(values, np.setdiff1d(wild, outcome.actual))]
    return bool(errors[is_wild].sum() + np.square(unscored - np.median(values)).sum() > errors[~is_wild].sum())
