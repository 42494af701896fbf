"""What the model is worth in use: whether its probabilities and intervals hold, what it saves, and its speed."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display import theme
from stagebook.display.blocks import Note, Result
from stagebook.display.figures import gallery, panel
from stagebook.display.intervals import contenders_table
from stagebook.display.words import count, number, percent, quoted
from stagebook.estimators.conformal import LEVEL
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import Score, share_score
from stagebook.scoring.metrics import gain, score
from stagebook.scoring.outcome import Outcome

WIDE = (4.4, 2.6)
FEWEST_TO_VOUCH = 20
"""With fewer independent pieces of evidence, the page does not call probabilities calibrated. A judgement."""
CALIBRATION_P = 0.01
CALIBRATION_ERROR = 0.05
"""Both must be passed: chance alone misleads on few rows, and a trifling error is significant on many."""
LEAST_COVERAGE_TO_VOUCH = 0.8
"""Intervals are called sound only if the test rules out a coverage as low as this. A judgement."""
ROWS_TO_TIME = 2000

# Thresholds that no probability reaches, and that all do.
NEVER = 2.0
ALWAYS = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Probabilities(Result):
    """With two classes, about the positive one. With more, about whichever class is predicted."""

    outcome: Outcome

    @property
    def _claims(self) -> tuple[np.ndarray, np.ndarray]:
        outcome = self.outcome
        if outcome.positive is not None:
            return outcome.chance, outcome.is_positive
        return outcome.predicted.max(axis=1), outcome.decided == outcome.actual

    def calibration(self) -> pd.DataFrame:
        """Bands of rows, by what was `claimed`, with the share that came true (`value`) and its interval."""
        outcome = self.outcome
        claimed, true = self._claims
        edges = np.quantile(claimed, np.linspace(0, 1, int(np.clip(len(outcome) // 25, 2, 10)) + 1)[1:-1])
        bands = np.searchsorted(edges, claimed, side="right")
        lines = []
        for band in np.unique(bands[outcome.weights > 0]):
            weights = outcome.weights * (bands == band)
            share = mean(true, weights)
            found = share_score(share, outcome.units)
            lines.append({"claimed": np.average(claimed, weights=weights), "rows": share.evidence.sum(), **vars(found)})
        return pd.DataFrame(lines)

    def lift(self) -> pd.DataFrame:
        """Taking the likeliest `share` of the rows: how many times richer in positive rows they are than all."""
        outcome = self.outcome
        totals = pd.DataFrame({"all": outcome.weights, "hits": outcome.weights * outcome.is_positive})
        taken = totals.groupby(-outcome.chance).sum().cumsum() / totals.sum()
        shares = np.linspace(0.05, 1, 20)
        found = np.interp(shares, [0, *taken["all"]], [0, *taken.hits])
        return pd.DataFrame({"share": shares, "found": found, "lift": found / shares})

    @property
    def calibrated(self) -> bool:
        """Unless the bands stray from their claims both beyond chance and by over five points on average."""
        bands = self.calibration()
        variance = np.maximum(bands.claimed * (1 - bands.claimed), 0.01) / bands.rows
        variance *= len(self.outcome) / (self.outcome.units.max() + 1)
        errors = bands.value - bands.claimed
        beyond_chance = stats.chi2.sf((errors**2 / variance).sum(), len(bands)) < CALIBRATION_P
        return not (beyond_chance and np.average(errors.abs(), weights=bands.rows) > CALIBRATION_ERROR)

    def sentence(self) -> str:
        finding = (
            "The probabilities can be taken at their word: what happened does not clearly differ from them."
            if self.calibrated
            else "The probabilities should not be taken at their word: what happened clearly differs from them."
        )
        if self.calibrated and min(len(self.outcome) / 3, self.outcome.units.max() + 1) < FEWEST_TO_VOUCH:
            finding = "The test rows are too few to show whether the probabilities can be taken at their word."
        if not self._has_lift:
            return finding
        top = self.lift().iloc[3]
        return (
            f"{finding} The likeliest {percent(top.share)} of the rows hold {percent(top.found)} of all "
            f"{quoted(self.outcome.positive)} rows, {number(top.lift, 2)} times their share."
        )

    def evidence(self) -> list[str]:
        bands = self.calibration()
        pairs = "; ".join(
            f"{percent(band.claimed)} claimed, {percent(band.value)} found" for band in bands.itertuples()
        )
        ax = panel(f"Calibration: {pairs}", WIDE)
        ends = [0, min(1, 1.05 * max(bands.high.max(), bands.claimed.max()))]
        ax.plot(ends, ends, "--", color=theme.BASELINE, linewidth=1)
        ax.vlines(bands.claimed, bands.low, bands.high, color=theme.ACCENT, alpha=0.45, linewidth=2)
        ax.plot(bands.claimed, bands.value, "o", color=theme.ACCENT, markersize=4)
        ax.set(title="Calibration", xlabel="Predicted probability", ylabel="Share that came true")
        return [gallery([ax, self._lift_panel()] if self._has_lift else [ax])]

    @property
    def _has_lift(self) -> bool:
        return self.outcome.positive is not None and bool(self.outcome.weights @ self.outcome.is_positive)

    def _lift_panel(self) -> Any:
        curve = self.lift()
        ax = panel(f"Lift: {number(curve.lift.iloc[1], 2)} in the likeliest tenth of the rows", WIDE)
        ax.plot(100 * curve.share, curve.lift, color=theme.ACCENT)
        ax.axhline(1, linestyle="--", color=theme.BASELINE, linewidth=1)
        ax.set(title="Lift", xlabel="Likeliest rows taken (%)", ylabel="Times the usual share", ylim=(0, None))
        return ax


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
        saving = self.saving
        return (
            f"Against doing nothing, following the model saves {number(saving.value)} per row "
            f"(95% interval {number(saving.low)} to {number(saving.high)})."
        )

    def evidence(self) -> list[str]:
        return [contenders_table({policy: {"cost": cost} for policy, cost in self.costs.items()}, "Policy")]

    def _at(self, threshold: float) -> Outcome:
        return self.outcome.deciding(self.outcome.positive, threshold)


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Result):
    """How often the test rows' intervals hold their true values."""

    outcome: Outcome

    def to_frame(self) -> pd.DataFrame:
        low, high = np.asarray(self.outcome.bounds).T
        rows = pd.DataFrame(
            {"predicted": self.outcome.predicted, "actual": self.outcome.actual, "low": low, "high": high}
        )
        return rows.assign(width=high - low, covered=rows.actual.between(low, high))

    def sentence(self) -> str:
        found = score(self.outcome, "coverage")
        if found.high < LEVEL:
            template = "The 95% intervals hold {value} of the true values ({low} to {high}): too few."
        elif found.low > LEVEL:
            template = "The 95% intervals hold {value} of the true values ({low} to {high}): more than needed."
        elif found.low > LEAST_COVERAGE_TO_VOUCH:
            template = "The 95% intervals hold {value} of the true values ({low} to {high}): as they should."
        else:
            template = (
                "The 95% intervals hold {value} of the true values ({low} to {high}): "
                "the test rows are too few to judge them."
            )
        finding = template.format(**{key: percent(share, 1) for key, share in vars(found).items()})
        narrow, wide = self.to_frame().width.quantile([0.1, 0.9])
        if wide > 1.05 * narrow:
            return f"{finding} Most are from {number(narrow)} to {number(wide)} wide."
        return f"{finding} Most are about {number(wide)} wide."

    def evidence(self) -> list[str]:
        rows = self.to_frame().sort_values("predicted", kind="stable")
        drawn = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, 60).astype(int))].reset_index()
        ax = panel(
            f"Intervals and true values of {len(drawn)} test rows, of which {drawn.covered.sum()} are covered",
            (6.0, 2.6),
        )
        ax.vlines(drawn.index, drawn.low, drawn.high, color=theme.ACCENT, alpha=0.35, linewidth=3)
        ax.scatter(drawn.index, drawn.actual, s=10, c=np.where(drawn.covered, theme.INK, theme.CONTRAST), zorder=3)
        ax.set(
            xlabel=f"{len(drawn)} test rows, from the lowest prediction to the highest",
            ylabel="Interval and truth",
            xticks=[],
        )
        return [gallery([ax])]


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
