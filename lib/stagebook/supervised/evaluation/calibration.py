"""Whether what is predicted comes true: probabilities, the mean of an amount, and prediction intervals."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display import theme
from stagebook.display.aliases import is_target_private, shown_class
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.measures import measure
from stagebook.display.words import number, percent, quoted
from stagebook.estimators.conformal import LEVEL
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr, trc
from stagebook.scoring.bias import SHARE_OF_MEAN, bias_of, find_biases
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import share_score
from stagebook.scoring.metrics import score
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.evaluation.bands import by_weight
from stagebook.supervised.evaluation.verdict import share_in_top

WIDE = (4.4, 2.6)

# Judgements of what matters. Chance alone misleads on few rows, and a trifling gap is significant on many.
MOST_POINTS = 0.05
LEAST_COVERAGE = 0.9
MOST_COVERAGE = 0.97

CHANCE = 0.01
FEWEST_EXPECTED = 2

EXPECTED_SHARE = N_("The model expected {expected} of the test rows to be {label}, and {found} were.")
EXPECTED_ACCURACY = N_("The model expected {expected} of its answers on the test rows to be right, and {found} were.")
STATES = {
    "biased": N_("Its probabilities should not be taken at their word."),
    "uneven": N_(
        "Where it gave about {claimed}, {true} came true: its probabilities should not be taken at their word."
    ),
    "sound": N_("Its probabilities can be taken at their word: the test rules out a gap that matters."),
    "unknown": N_("The test cannot tell whether its probabilities are off by a gap that matters."),
}
BIASED_AMOUNT = N_("On the test rows the model expected {target} to be {expected} on average, and it was {found}.")
COVERAGES = {
    "narrow": N_("The 95% prediction intervals hold only {value} of the true values."),
    "wide": N_("The 95% prediction intervals hold {value} of the true values: more than needed."),
    "sound": N_("The 95% prediction intervals hold {value} of the true values: near enough to what they promise."),
    "unknown": N_(
        "The 95% prediction intervals hold {value} of the true values: the test cannot tell if that is enough."
    ),
}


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
        shares = np.linspace(0.05, 1, 20)
        found = share_in_top(outcome.chance, outcome.is_positive, outcome.weights, shares)
        return pd.DataFrame({"share": shares, "found": found, "lift": found / shares})

    @cached_property
    def state(self) -> Literal["biased", "uneven", "sound", "unknown"]:
        """Off on average, off in some bands, shown to be within a gap that matters, or not shown either way."""
        outcome, (claimed, true) = self.outcome, self._claims
        if not outcome.units.max():
            return "unknown"
        bias = bias_of(outcome, 1.0 * true, claimed, claimed - claimed**2)
        rates = np.array([bias.predicted, bias.actual])
        matters = min(MOST_POINTS, SHARE_OF_MEAN * np.minimum(rates, 1 - rates).max())
        if abs(bias.value) > max(bias.margin(CHANCE), matters):
            return "biased"
        bands = self.calibration()
        sizes = bands.rows * self._worth / bands.rows.sum()
        # A band that expects under a few events would turn a single one into proof.
        variance = np.maximum(bands.claimed * (1 - bands.claimed), FEWEST_EXPECTED / sizes) / sizes
        gaps = bands.value - bands.claimed
        distance = (gaps**2 / variance).sum()
        if stats.chi2.sf(distance, len(bands)) < CHANCE and np.average(gaps.abs(), weights=sizes) > matters:
            return "uneven"
        if_it_mattered = self._worth * matters**2 / max(bias.predicted - bias.predicted**2, 1e-12)
        ruled_out = stats.ncx2.cdf(distance, len(bands), if_it_mattered) < 0.05
        return "sound" if ruled_out and abs(bias.value) + bias.margin() < matters else "unknown"

    @cached_property
    def _worth(self) -> float:
        """How many independent rows the test is worth, at the least: Kish's size, less what groups take from it."""
        outcome, (claimed, true) = self.outcome, self._claims
        influence = mean(true - claimed, outcome.weights).influence
        size, units = len(outcome) / np.mean(outcome.weights**2), outcome.units.max() + 1
        if units == len(outcome) or not influence.any():
            return size
        design_effect = (np.bincount(outcome.units, influence) ** 2).sum() / (influence**2).sum()
        design_effect *= units / stats.chi2.ppf(0.05, max(units - 1, 1))
        return size / np.clip(design_effect, 1, len(outcome) / units)

    @property
    def is_off(self) -> bool:
        return self.state in ("biased", "uneven")

    @property
    def checks(self) -> list[Check]:
        return [_check("miscalibrated", self._finding() if self.is_off else "")]

    def _finding(self) -> str:
        outcome, (claimed, true) = self.outcome, self._claims
        bands = self.calibration()
        worst = bands.loc[(bands.value - bands.claimed).abs().idxmax()]
        shares = {"expected": np.average(claimed, weights=outcome.weights), "found": mean(true, outcome.weights).value}
        shares |= {"claimed": worst.claimed, "true": worst.value}
        fields = {key: percent(share, 1) for key, share in shares.items()}
        on_average = EXPECTED_SHARE if outcome.positive is not None else EXPECTED_ACCURACY
        label = quoted(shown_class(outcome.positive))
        return sentences(tr(on_average, label=label, **fields), tr(STATES[self.state], **fields))

    def sentence(self) -> str:
        finding = self._finding()
        if not self._has_lift:
            return sentences(finding, by_weight(self.outcome))
        top = self.lift().iloc[3]
        return sentences(
            finding,
            tr(
                "The likeliest {top} of the rows hold {held} of all {label} rows, {lift} times their share.",
                top=percent(top.share),
                held=percent(top.found),
                label=quoted(shown_class(self.outcome.positive)),
                lift=number(top.lift, 2),
            ),
            by_weight(self.outcome),
        )

    def evidence(self) -> list[str]:
        bands = self.calibration()
        pairs = trc("between clauses", "; ").join(
            tr("{claimed} claimed, {found} found", claimed=percent(band.claimed), found=percent(band.value))
            for band in bands.itertuples()
        )
        ax = panel(tr("Calibration: {pairs}", pairs=pairs), WIDE)
        ends = [0, min(1, 1.05 * max(bands.high.max(), bands.claimed.max()))]
        ax.plot(ends, ends, "--", color=theme.BASELINE, linewidth=1)
        ax.vlines(bands.claimed, bands.low, bands.high, color=theme.ACCENT, alpha=0.45, linewidth=2)
        ax.plot(bands.claimed, bands.value, "o", color=theme.ACCENT, markersize=4)
        ax.set(title=tr("Calibration"), xlabel=tr("Predicted probability"), ylabel=tr("Share that came true"))
        return [gallery([ax, self._lift_panel] if self._has_lift else [ax])]

    @property
    def _has_lift(self) -> bool:
        return self.outcome.positive is not None and bool(self.outcome.weights @ self.outcome.is_positive)

    def _lift_panel(self) -> Any:
        curve = self.lift()
        ax = panel(tr("Lift: {lift} in the likeliest tenth of the rows", lift=number(curve.lift.iloc[1], 2)), WIDE)
        ax.plot(100 * curve.share, curve.lift, color=theme.ACCENT)
        ax.axhline(1, linestyle="--", color=theme.BASELINE, linewidth=1)
        ax.set(
            title=tr("Lift"), xlabel=tr("Likeliest rows taken (%)"), ylabel=tr("Times the usual share"), ylim=(0, None)
        )
        return ax


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Result):
    """How often the test rows' intervals hold their true values, and whether the predictions run high or low."""

    outcome: Outcome
    least_rmse: float = 0.0
    """The validation's. A small test may lack the rare large residuals, and make a bias look surer than it is."""

    def to_frame(self) -> pd.DataFrame:
        low, high = np.asarray(self.outcome.bounds).T
        rows = pd.DataFrame(
            {"predicted": self.outcome.predicted, "actual": self.outcome.actual, "low": low, "high": high}
        )
        return rows.assign(width=high - low, covered=rows.actual.between(low, high))

    @cached_property
    def _bias(self) -> str:
        outcome = self.outcome
        if (bias := find_biases(outcome, self.least_rmse).get("mean")) is None:
            return ""
        spread = math.sqrt(np.average((outcome.actual - bias.actual) ** 2, weights=outcome.weights))
        scale = min(spread, bias.actual) if outcome.actual.min() >= 0 else spread
        if abs(bias.value) <= max(bias.margin(CHANCE), bias.matters, SHARE_OF_MEAN * scale):
            return ""
        digits = max(3, 2 + math.ceil(math.log10(max(abs(bias.actual / bias.value), 1))))
        fields = {"expected": number(bias.predicted, digits), "found": number(bias.actual, digits)}
        return tr(BIASED_AMOUNT, target=quoted(outcome.truth.name), **fields)

    @cached_property
    def _covered(self) -> tuple[str, str]:
        """A key of `COVERAGES`, and its sentence."""
        found = score(self.outcome, "coverage")
        if found.high < LEVEL and found.value < LEAST_COVERAGE:
            state = "narrow"
        elif found.low > MOST_COVERAGE:
            state = "wide"
        else:
            state = "sound" if found.low > LEAST_COVERAGE else "unknown"
        interval = measure("coverage").write_range(found.to_dict())
        value = (
            tr("{value} ({interval})", value=percent(found.value, 1), interval=interval)
            if interval
            else percent(found.value, 1)
        )
        return state, tr(COVERAGES[state], value=value)

    @property
    def is_off(self) -> bool:
        return bool(self._bias)

    @property
    def checks(self) -> list[Check]:
        is_narrow = self.outcome.bounds is not None and self._covered[0] == "narrow"
        return [_check("miscalibrated", self._bias), _check("narrow_intervals", self._covered[1] if is_narrow else "")]

    def sentence(self) -> str:
        finding = sentences(self._bias, self._covered[1])
        narrow, wide = self.to_frame().width.quantile([0.1, 0.9])
        if wide > 1.05 * narrow:
            return sentences(finding, tr("Most are from {low} to {high} wide.", low=number(narrow), high=number(wide)))
        return sentences(finding, tr("Most are about {width} wide.", width=number(wide)))

    def evidence(self) -> list[str]:
        if is_target_private():  # the chart has a dot for each row's own value
            return []
        rows = self.to_frame().sort_values("predicted", kind="stable")
        drawn = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, 60).astype(int))].reset_index()
        ax = panel(
            tr(
                "Intervals and true values of {rows} test rows, of which {covered} are covered",
                rows=len(drawn),
                covered=drawn.covered.sum(),
            ),
            (6.0, 2.6),
        )
        ax.vlines(drawn.index, drawn.low, drawn.high, color=theme.ACCENT, alpha=0.35, linewidth=3)
        ax.scatter(drawn.index, drawn.actual, s=10, c=np.where(drawn.covered, theme.INK, theme.CONTRAST), zorder=3)
        ax.set(
            xlabel=tr("{rows} test rows, from the lowest prediction to the highest", rows=len(drawn)),
            ylabel=tr("Interval and truth"),
            xticks=[],
        )
        return [gallery([ax])]


def _check(code: str, message: str) -> Check:
    return Check(code, (Finding(code, (), message),) if message else ())
