"""A single row that makes most of a squared error, as the top of a long tail can."""

from typing import NamedTuple

import numpy as np

from stagebook.display.words import percent
from stagebook.language import tr
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import row_numbers

FEWEST_ROWS = 30
"""Among fewer, an ordinary row can make half of the error."""


class HeavyRow(NamedTuple):
    share: float
    others: np.ndarray
    """The positions of all the other rows."""

    def sentence(self) -> str:
        return tr(
            "One training row makes {share} of the squared error in validation, so the scores largely turn on rows "
            "like it.",
            share=percent(self.share),
        )


def heavy_row(outcome: Outcome) -> HeavyRow | None:
    """None for classes. A row that is scored in several folds counts as one."""
    rows = row_numbers(outcome.truth).factorize()[0]
    if outcome.classes or rows.max() + 1 < FEWEST_ROWS:
        return None
    squares = np.bincount(rows, outcome.weights * np.square(outcome.actual - outcome.predicted))
    if squares.max() <= squares.sum() / 2:
        return None
    return HeavyRow(float(squares.max() / squares.sum()), np.flatnonzero(rows != squares.argmax()))
