"""Whether probabilities can be taken at their word, and what acting on them is worth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display import theme
from stagebook.display.blocks import Result, table
from stagebook.display.figures import gallery, panel
from stagebook.display.intervals import with_range
from stagebook.display.measures import measure
from stagebook.display.words import number, percent, quoted
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import Score, bounded
from stagebook.scoring.metrics import gain, score
from stagebook.scoring.outcome import Outcome

WIDE = (4.4, 2.6)
FEWEST_TO_VOUCH = 20
NEVER, ALWAYS = 2.0, 0.0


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
        (claimed, true), outcome = self._claims, self.outcome
        edges = np.quantile(claimed, np.linspace(0, 1, int(np.clip(len(outcome) // 25, 2, 10)) + 1)[1:-1])
        bands, lines = np.searchsorted(edges, claimed, side="right"), []
        for band in np.unique(bands[outcome.weights > 0]):
            weights = outcome.weights * (bands == band)
            share = mean(true, weights)
            found = bounded(share.value, share.influence, outcome.units, share.evidence)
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
        beyond_chance = stats.chi2.sf(((bands.value - bands.claimed) ** 2 / variance).sum(), len(bands)) < 0.01
        return not (beyond_chance and np.average((bands.value - bands.claimed).abs(), weights=bands.rows) > 0.05)

    def sentence(self) -> str:
        said = (
            "The probabilities can be taken at their word: what happened does not clearly differ from them."
            if self.calibrated
            else "The probabilities should not be taken at their word: what happened clearly differs from them."
        )
        if self.calibrated and min(len(self.outcome) / 3, self.outcome.units.max() + 1) < FEWEST_TO_VOUCH:
            said = "The test rows are too few to show whether the probabilities can be taken at their word."
        if not self._has_lift:
            return said
        top = self.lift().iloc[3]
        return (
            f"{said} The likeliest {percent(top.share)} of the rows hold {percent(top.found)} of all "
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
        kind = measure("cost")
        lines = [{"Policy": name, kind.title: with_range(kind, cost.to_dict())} for name, cost in self.costs.items()]
        return [table(pd.DataFrame(lines, dtype=object))]

    def _at(self, threshold: float) -> Outcome:
        return self.outcome.deciding(self.outcome.positive, threshold)
