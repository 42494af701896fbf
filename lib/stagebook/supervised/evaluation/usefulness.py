"""What the model is worth in use: what it saves, and its speed."""

import time
from dataclasses import dataclass
from typing import Any

import pandas as pd

from stagebook.display.aliases import shown_class
from stagebook.display.blocks import Note, Result
from stagebook.display.intervals import contenders_table
from stagebook.display.words import count, number, quoted
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import gain, score
from stagebook.scoring.outcome import Outcome

ROWS_TO_TIME = 2000

# Thresholds that no probability reaches, and that all do.
NEVER = 2.0
ALWAYS = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Costing(Result):
    """The expected cost per row of following the model, and of the two policies that need none."""

    outcome: Outcome

    @property
    def costs(self) -> dict[str, Score]:
        policies = {
            "Follow the model": self.outcome,
            "Do nothing": self._at(NEVER),
            "Act on every row": self._at(ALWAYS),
        }
        return {name: score(outcome, "cost") for name, outcome in policies.items()}

    @property
    def saving(self) -> Score:
        return gain(self.outcome, self._at(NEVER), "cost")

    def to_dict(self) -> dict[str, Any]:
        model, nothing, everything = (cost.to_dict() for cost in self.costs.values())
        return {"model": model, "do_nothing": nothing, "act_on_all": everything, "saving": self.saving.to_dict()}

    def sentence(self) -> str:
        nothing, everything = self.saving, gain(self.outcome, self._at(ALWAYS), "cost")
        return (
            f"Against calling no row {quoted(shown_class(self.outcome.positive))}, following the model saves "
            f"{number(nothing.value)} per row (95% interval {number(nothing.low)} to {number(nothing.high)}). "
            f"Against calling every row so, it saves {number(everything.value)}."
        )

    def evidence(self) -> list[str]:
        return [contenders_table({policy: {"cost": cost} for policy, cost in self.costs.items()}, "Policy")]

    def _at(self, threshold: float) -> Outcome:
        return self.outcome.deciding(self.outcome.positive, threshold)


def measure_speed(predictor: Any, X: pd.DataFrame, fitting_seconds: float) -> Note:
    """It depends on the machine, so it stays out of every comparison."""
    batch = X.head(ROWS_TO_TIME)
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
