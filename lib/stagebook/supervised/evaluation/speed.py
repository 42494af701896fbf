"""How long fitting and predicting take. It depends on the machine, so it stays out of every comparison."""

import time
from typing import Any

import pandas as pd

from stagebook.display.blocks import Note
from stagebook.display.words import count, number

ROWS = 2000


def measure_speed(predictor: Any, X: pd.DataFrame, fitting_seconds: float) -> Note:
    batch = X.head(ROWS)
    whole, single = _seconds(predictor, batch), min(_seconds(predictor, X.head(1)) for _ in range(3))
    rate = float(f"{len(batch) / whole:.2g}")
    return Note(
        f"On this machine, fitting on {count(len(X), 'row')} took {number(fitting_seconds, 2)} s. The model answers "
        f"one row in {number(1000 * single, 2)} ms, and a batch at {rate:,.0f} rows a second."
    )


def _seconds(predictor: Any, rows: pd.DataFrame) -> float:
    started = time.perf_counter()
    predictor.answer(rows)
    return time.perf_counter() - started
