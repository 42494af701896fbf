"""What the model is worth in use: what it saves, and its speed."""

import time
from dataclasses import dataclass
from typing import Any

import pandas as pd

from stagebook.display.aliases import shown_class
from stagebook.display.blocks import Note, Result
from stagebook.display.intervals import contenders_table
from stagebook.display.words import count, digits_apart, largest_of, number, quoted
from stagebook.language import N_, tr, trc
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
            N_("Follow the model"): self.outcome,
            N_("Do nothing"): self._at(NEVER),
            N_("Act on every row"): self._at(ALWAYS),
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
        sizes = {"saving": nothing.value, "low": nothing.low, "high": nothing.high, "other": everything.value}
        digits, largest = digits_apart([nothing.low, nothing.high]), largest_of(sizes.values())
        return tr(
            "Against calling no row {label}, following the model saves {saving} per row (95% interval {low} to "
            "{high}). Against calling every row so, it saves {other}.",
            label=quoted(shown_class(self.outcome.positive)),
            **{key: number(size, digits, largest=largest) for key, size in sizes.items()},
        )

    def evidence(self) -> list[str]:
        return [
            contenders_table(
                {tr(policy): {"cost": cost} for policy, cost in self.costs.items()}, trc("a way to act", "Policy")
            )
        ]

    def _at(self, threshold: float) -> Outcome:
        return self.outcome.deciding(self.outcome.positive, threshold)


def measure_speed(predictor: Any, X: pd.DataFrame, fitting_seconds: float) -> Note:
    """It depends on the machine, so it stays out of every comparison."""
    batch = X.head(ROWS_TO_TIME)
    whole, single = _seconds(predictor, batch), min(_seconds(predictor, X.head(1)) for _ in range(3))
    rate = float(f"{len(batch) / whole:.2g}")
    return Note(
        tr(
            "On this machine, fitting on {rows} took {seconds} s. The model answers one row in {milliseconds} "
            "ms, and a batch at {rate:,.0f} rows a second.",
            rows=count(len(X), "row"),
            seconds=number(fitting_seconds, 2),
            milliseconds=number(1000 * single, 2),
            rate=rate,
        )
    )


def _seconds(predictor: Any, rows: pd.DataFrame) -> float:
    started = time.perf_counter()
    predictor.answer(rows)
    return time.perf_counter() - started
