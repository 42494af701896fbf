"""Draw variables one after another, each given the earlier ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.synthesis import rules
from stagebook.synthesis.copies import RareRows
from stagebook.synthesis.donors import Donors, Spans, principal_directions
from stagebook.synthesis.scales import Scale
from stagebook.synthesis.variables import Feature, Rows, Variable

# Budgets of time, which keep the work linear in the rows and in the columns.
MOST_DONORS = 100_000
GROWN_ROWS = (3_000, 30_000)
GROWN_CELLS = 500_000
"""Trees are grown on as many rows as make this many cells, within those limits. All donors then fill their leaves."""
MOST_PREDICTORS = 24
MOST_FOR_TARGET = 80
SCREENED_ROWS = 2_000
SCREENED_FEATURES = 600
"""The predictors are the best of this many latest features. The target's are the best of all."""
MOST_ASPECTS = 16
"""A label with more levels is projected on this many random directions."""
SKETCHED_ASPECTS = 4

ROWS_PER_PREDICTOR = 8
"""A judgement: with more predictors, a linear prediction comes to know the single rows."""
SPIKE_SHARE = 0.1
"""A value that this share of the rows has, such as zero, is told apart by the tree as a label would be."""
LABEL_NOISE = 0.05
"""Added to the variance of a label's indicators, so that no split is made only to set one real row apart."""
RETRIES = 12
"""Draws of a value that is out of order or of range, before it is put on its limit."""
STRICT_REDRAWS = 8
LOOSE_REDRAWS = 40
"""Of a row that copies a real one. The loose ones take ever more of their values without regard to the others."""
UNAVOIDABLE = N_(
    "Rows cannot be made up without copying real ones, because nearly every combination of the columns' values is a"
    " real row that few others share. Use a table with more rows or more columns, or lower min_label_rows."
)


class Chain:
    """A model of the `drawn` variables of `real` rows, in that order, given the `given` ones."""

    def __init__(
        self,
        real: Rows,
        given: Sequence[Variable],
        drawn: Sequence[Variable],
        *,
        target: Variable | None,
        min_samples_leaf: int,
        rng: np.random.Generator,
    ) -> None:
        real = real.take(rng.permutation(real.size)[:MOST_DONORS])
        grown_on = int(np.clip(GROWN_CELLS / max(1, len(drawn)), *GROWN_ROWS))
        screen = Screen(real.take(np.arange(min(real.size, SCREENED_ROWS))))
        self.drawn = list(drawn)
        self.steps: dict[Variable, Step] = {}
        for variable in [*given, *drawn]:
            if variable not in given:
                is_target = variable is target
                self.steps[variable] = Step(
                    variable,
                    real,
                    screen.best_for(variable, is_target),
                    screen.dates[-MOST_FOR_TARGET:],
                    min_samples_leaf=min_samples_leaf,
                    grown_on=GROWN_ROWS[1] if is_target else grown_on,
                    boosted=is_target,
                    seed=int(rng.integers(2**31)),
                )
            screen.add(variable)

    def draw(self, given: Rows, rng: np.random.Generator, guard: RareRows | None = None) -> Rows:
        """The `given` rows with the drawn variables. Those that `guard` marks are drawn again."""
        rows = self._draw(Rows(given.size, given.values), rng, 0)
        if guard is None:
            return rows
        barred = np.flatnonzero(guard(rows))
        for loose in [*[0] * STRICT_REDRAWS, *np.linspace(0, 1, LOOSE_REDRAWS) ** 2, *[1] * LOOSE_REDRAWS]:
            if len(barred):
                again = self._draw(given.take(barred), rng, loose)
                rows.put(barred, again, self.drawn)
                barred = barred[guard(again)]
        if len(barred):
            raise InputError(tr(UNAVOIDABLE))
        return rows

    def _draw(self, rows: Rows, rng: np.random.Generator, loose: float) -> Rows:
        for variable, step in self.steps.items():
            rows.values[variable] = step.draw(rows, rng, loose)
        return rows


class Step:
    """How one variable is drawn: by a formula, or from a donor, as its value or as its distance from an anchor."""

    def __init__(
        self, variable: Variable, real: Rows, features: list[Feature], dates: list[Variable], **settings: Any
    ) -> None:
        self.variable = variable
        self.formula: rules.Formula | rules.Elapsed | None = None
        self._exclusions: dict[Variable, np.ndarray] = {}
        self.orders: list[rules.Order] = []
        self.anchor: Variable | None = None
        self._plain: Values | None = None
        present = np.flatnonzero(~np.isnan(real.values[variable]))
        if not len(present):
            return
        earlier = list(dict.fromkeys([*(feature.variable for feature in features), *dates]))
        if len(present) < real.size:
            real = Rows(real.size, {each: real.values[each] for each in [*earlier, variable]}).take(present)
        values, scale = real.values[variable], variable.scale
        if scale:
            self.formula = rules.find_formula(variable, scale, earlier, real)
            self.orders = rules.find_orders(variable, earlier, real)
            self.anchor = None if self.formula else rules.find_anchor(variable, earlier, real)
        else:
            self._exclusions = rules.find_exclusions(variable, earlier, real)
        is_settled = self.formula is not None and np.isfinite(self.formula.of(real)).all()
        self._plain = Values(variable, values, real, [] if is_settled else features, **settings)
        if scale and self.anchor:
            real = real.take(np.flatnonzero(~np.isnan(real.values[self.anchor])))
            leads = real.values[variable] - scale.snap_down(real.values[self.anchor])
            leads = leads.round(scale.decimals) if scale.step else leads
            self._leads = Values(Variable(scale=Scale(leads)), leads, real, features, **settings)

    def draw(self, rows: Rows, rng: np.random.Generator, loose: float) -> np.ndarray:
        scale, values = self.variable.scale, np.full(rows.size, np.nan)
        if self._plain is None:
            return values
        if scale is None:
            return self._draw_labels(self._plain, rows, rng, loose)
        wanted = rows.values[self.variable.gaps] == 0 if self.variable.gaps else np.ones(rows.size, bool)
        low, high = rules.bounds(self.orders, scale, rows)
        if self.formula:
            computed = self.formula.of(rows)
            known = wanted & np.isfinite(computed) & (rng.random(rows.size) >= loose)
            values[known] = scale.snap(computed[known]).clip(0 if scale.distinct[0] >= 0 else -np.inf)
            wanted = wanted & ~known
        anchors = scale.snap_down(rows.values[self.anchor]) if self.anchor else np.full(rows.size, np.nan)
        anchored = wanted & ~np.isnan(anchors)
        for chosen, is_lead in ((wanted & ~anchored, False), (anchored, True)):
            if not chosen.any():
                continue
            source = self._leads if is_lead else self._plain
            spans, left = source.donors.locate(rows, rng), np.flatnonzero(chosen)
            for _ in range(RETRIES):
                drawn = source.draw(Spans(*(each[left] for each in spans)), rng, loose)
                drawn = scale.snap(anchors[left] + drawn) if is_lead else drawn
                values[left] = drawn if self.variable.is_date else drawn.clip(scale.low, scale.high)
                left = left[~scale.is_usual(drawn) | (drawn < low[left]) | (drawn > high[left])]
                if not len(left):
                    break
        return values.clip(low, high)

    def _draw_labels(self, source: "Values", rows: Rows, rng: np.random.Generator, loose: float) -> np.ndarray:
        """One that an earlier label rules out is drawn again: in its leaf at first, and then from all the rows."""
        spans, left, values = source.donors.locate(rows, rng), np.arange(rows.size), np.empty(rows.size)
        for share in [*[loose] * RETRIES, *[1] * RETRIES]:
            values[left] = source.draw(Spans(*(each[left] for each in spans)), rng, share)
            is_barred = np.zeros(len(left), bool)
            for other, excluded in self._exclusions.items():
                is_barred |= excluded[rows.values[other][left].astype(int), values[left].astype(int)]
            if not len(left := left[is_barred]):
                break
        return values


class Values:
    """The real `values` of a variable, from which made-up ones are taken and blurred."""

    def __init__(
        self, variable: Variable, values: np.ndarray, real: Rows, features: list[Feature], **settings: Any
    ) -> None:
        outcome = _aspects(Feature(variable, variable.levels), values)
        directions = np.eye(outcome.shape[1])[:, : None if variable.levels else 1]
        if variable.levels:
            directions = principal_directions(outcome - outcome.mean(axis=0))[:, : max(1, len(np.unique(values)) - 1)]
        noise = LABEL_NOISE if variable.levels else 1e-12
        self.donors = Donors(real, features, outcome, directions=directions, noise=noise, **settings)
        self._scale = variable.scale
        self._values = variable.scale.distinct.searchsorted(values) if variable.scale else values

    def draw(self, spans: Spans, rng: np.random.Generator, loose: float) -> np.ndarray:
        values = self._values[self.donors.pick(spans, rng, loose)]
        return self._scale.blur(values, rng) if self._scale else values


class Screen:
    """Chooses a variable's predictors, by their largest correlation with any of its aspects in a sample of the rows."""

    def __init__(self, rows: Rows) -> None:
        self.dates: list[Variable] = []
        self._rows = rows
        self._features: list[Feature] = []
        self._sketches: list[np.ndarray] = []

    def add(self, variable: Variable) -> None:
        if variable.is_date:
            self.dates.append(variable)
        for feature in variable.features:
            if (sketch := self._sketch(feature)).any():
                self._features.append(feature)
                self._sketches.append(sketch)

    def best_for(self, variable: Variable, is_target: bool) -> list[Feature]:
        most = min(MOST_FOR_TARGET if is_target else MOST_PREDICTORS, 2 + self._rows.size // ROWS_PER_PREDICTOR)
        if len(self._features) <= most:
            return list(self._features)
        first = 0 if is_target else max(0, len(self._features) - SCREENED_FEATURES)
        own = self._sketch(variable.features[0]).T
        strengths = np.array([np.abs(sketch @ own).max() for sketch in self._sketches[first:]])
        return [self._features[first + place] for place in np.sort(np.argsort(-strengths, kind="stable")[:most])]

    def _sketch(self, feature: Feature) -> np.ndarray:
        """A few aspects as rows of length 1, with zeros for gaps."""
        values = self._rows.values[feature.variable]
        present = ~np.isnan(values)
        if not present.any():
            return np.zeros((1, len(values)), np.float32)
        aspects = _aspects(feature, values[present])
        aspects = aspects - aspects.mean(axis=0)
        if aspects.shape[1] > SKETCHED_ASPECTS:
            aspects = aspects @ principal_directions(aspects)[:, :SKETCHED_ASPECTS]
        sketch = np.zeros((aspects.shape[1], len(values)), np.float32)
        lengths = np.linalg.norm(aspects, axis=0)
        sketch[:, present] = (aspects / np.where(lengths > 1e-6, lengths, np.inf)).T
        return sketch


def _aspects(feature: Feature, values: np.ndarray) -> np.ndarray:
    """What a tree tells apart: a label's levels, or a number's normal score, its size and its spikes."""
    seen = feature.of(values)
    if feature.levels > MOST_ASPECTS:
        return np.random.default_rng(0).normal(size=(feature.levels, MOST_ASPECTS))[seen] / np.sqrt(MOST_ASPECTS)
    if feature.levels:
        return np.eye(feature.levels)[seen]
    distinct, rows = np.unique(values, return_counts=True)
    spikes = [values == spike for spike in distinct[rows >= max(2, SPIKE_SHARE * len(values))]]
    return np.column_stack([seen, np.abs(seen), *spikes]).astype(float)
