"""Whether what came true in a batch is, on average, what the model predicted for those very rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from stagebook.deploy.outputs import output_in_words
from stagebook.display.blocks import Result, table
from stagebook.display.words import number, numbers, percent, quoted
from stagebook.language import N_, NC_, sentences, tr, trc
from stagebook.scoring.bias import Bias

BIAS_ALARMS = 0.0025
"""The chance that any rate or mean seems off in a fresh sample of the training distribution."""
LARGE = 2.5
"""Times the bias that matters. Rows that leave room for this much say too little to clear a model. A judgement."""

OFF = "off"
AS_IN_STUDY = "off, as in the study"
AS_PREDICTED = "as predicted"
UNCLEAR = "unclear"
STATE_WORDS = {
    OFF: NC_("bias", "off"),
    AS_IN_STUDY: NC_("bias", "off, as in the study"),
    AS_PREDICTED: NC_("bias", "as predicted"),
    UNCLEAR: NC_("bias", "unclear"),
}
SENTENCES = {
    OFF: N_("The {name} is {actual} where the model predicted {predicted}, which chance cannot explain."),
    AS_IN_STUDY: N_(
        "The {name} is {actual} where the model predicted {predicted}, but it was as far off in the study."
    ),
    AS_PREDICTED: N_("The {name} is {actual} where the model predicted {predicted}, give or take {margin}."),
    UNCLEAR: N_(
        "The {name} is {actual} where the model predicted {predicted}, and chance alone allows a gap of {margin}."
    ),
}
BEYOND_MARGIN = N_(
    "The {name} is {actual} where the model predicted {predicted}. Chance usually allows a gap of {margin}, but this "
    "one is too small for an alarm."
)
WEIGHTED = N_("Both figures are weighted by {column}. With each row counted once, the {name} is {unweighted}.")


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """`study` has the model's own biases in the study, with 95% margins. One that it lacks is taken as 0."""

    biases: Mapping[str, Bias] = field(default_factory=dict)
    study: Mapping[str, Sequence[float]] = field(default_factory=dict)
    weight: str | None = None
    """The column by which the study weights its rows."""

    def state(self, name: str) -> str:
        bias = self.biases[name]
        size, chance = abs(bias.value), bias.margin(BIAS_ALARMS / len(self.biases))
        if size > max(bias.matters, chance):
            usual, margin = self.study.get(name, (0.0, 0.0))
            beyond = size - math.copysign(1, bias.value) * usual
            return OFF if beyond > math.hypot(margin, bias.margin()) else AS_IN_STUDY
        if bias.large:  # a forecast claims its intervals, so any gap beyond them leaves a doubt
            return AS_PREDICTED if size <= min(bias.margin(), bias.large - bias.margin()) else UNCLEAR
        return AS_PREDICTED if size + bias.margin() <= (LARGE * bias.matters or 2 * bias.margin()) else UNCLEAR

    @property
    def is_off(self) -> bool:
        return OFF in map(self.state, self.biases)

    @property
    def is_unclear(self) -> bool:
        return UNCLEAR in map(self.state, self.biases)

    def to_dict(self) -> dict[str, Any]:
        return {
            name: {"predicted": one.predicted, "actual": one.actual, "margin": one.margin(), "state": self.state(name)}
            | ({"unweighted": one.unweighted} if self._is_weighted else {})
            for name, one in self.biases.items()
        }

    def sentence(self) -> str:
        if not self.biases:
            return ""
        order = [OFF, UNCLEAR, AS_IN_STUDY, AS_PREDICTED]
        name = min(self.biases, key=lambda name: (order.index(self.state(name)), -abs(self.biases[name].value)))
        words = self._written(name) | {"name": output_in_words(name)}
        weighted = tr(WEIGHTED, column=quoted(self.weight), **words) if self._is_weighted else ""
        is_beyond = self.state(name) == UNCLEAR and abs(self.biases[name].value) > self.biases[name].margin()
        return sentences(tr(BEYOND_MARGIN if is_beyond else SENTENCES[self.state(name)], **words), weighted)

    def evidence(self) -> list[str]:
        lines = {
            output_in_words(name): [*self._written(name).values(), trc("bias", STATE_WORDS[self.state(name)])]
            for name in self.biases
        }
        columns = [trc("bias", "Predicted"), tr("Came true")]
        if self._is_weighted:
            columns = [tr("Predicted (weighted)"), tr("Came true (weighted)"), tr("Came true (unweighted)")]
        columns += [tr("Chance allows (95%)"), tr("Verdict")]
        return [table(pd.DataFrame.from_dict(lines, orient="index", columns=columns).rename_axis(""))] if lines else []

    @property
    def _is_weighted(self) -> bool:
        return bool(self.weight) and any(bias.unweighted is not None for bias in self.biases.values())

    def _written(self, name: str) -> dict[str, str]:
        bias = self.biases[name]
        figures: dict[str, float | None] = {"predicted": bias.predicted, "actual": bias.actual}
        figures |= {"unweighted": bias.unweighted} if self._is_weighted else {}
        if bias.is_rate:
            margin = tr("{figure} points", figure=f"{100 * bias.margin():.1f}")
            return {key: percent(value, 1) for key, value in figures.items()} | {"margin": margin}
        return dict(zip(figures, numbers(figures.values()), strict=True)) | {"margin": number(bias.margin())}


def allowing_for_training(bias: Bias, rows: int, learned_from: int) -> Bias:
    """The model's own level is an estimate too, which no number of new rows makes any surer."""
    return replace(bias, error=bias.error * math.sqrt(1 + rows / learned_from))
