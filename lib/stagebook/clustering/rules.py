"""A short rule that picks out most of a cluster's rows and few others."""

from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from stagebook.clustering.traits import Trait
from stagebook.features.dates import open_side
from stagebook.language import tr, trc

MOST_CONDITIONS = 3
"""A judgement: a longer rule fits better, but is no longer read at a glance."""
LEAST_GAIN = 0.02
"""In the F1 score, for a further condition. The same judgement."""
EDGE_QUANTILES = (0, 0.01, 0.03, 0.1, 0.9, 0.97, 0.99, 1)
"""Limits are tried near the cluster's own edges, where the best usually lies. More would cost time."""
COLUMN_QUANTILES = np.linspace(0.05, 0.95, 19)
"""And at every twentieth of the whole column."""


class Condition(NamedTuple):
    """A number above or at most a limit, or a level present or absent. A missing number meets none."""

    trait: Trait
    above: bool
    limit: float = 0.5

    def met(self, rows: np.ndarray | slice) -> np.ndarray:
        values = self.trait.values[rows]
        return values > self.limit if self.above else values <= self.limit

    def __str__(self) -> str:
        if self.trait.level is not None:
            return self.trait.claim(self.above)
        if self.trait.attribute.part == "day" and (side := open_side(self.limit)):
            is_open = self.above == (side > 0)
            return (
                tr("{title} is an open end", title=self.trait.title)
                if is_open
                else tr("{title} is not an open end", title=self.trait.title)
            )
        sign = ">" if self.above else "≤"
        return f"{self.trait.title} {sign} {self.trait.write(self.limit)}"


class ClusterRule(NamedTuple):
    """`coverage` is the share of the cluster that meets the rule, and `precision` the share of those rows in it."""

    text: str
    coverage: float
    precision: float


def find_rule(traits: list[Trait], members: np.ndarray, rows: np.ndarray) -> ClusterRule:
    """Conditions are added on the `rows` while they raise the F1 score. The rule is then counted on all rows."""
    inside = members[rows]
    pool = [condition for trait in traits for condition in _conditions(trait, rows, inside)]
    if not pool or not inside.any():
        return ClusterRule("", np.nan, np.nan)
    meets = np.array([condition.met(rows) for condition in pool])
    chosen: list[int] = []
    best = -1.0
    while len(chosen) < MOST_CONDITIONS:
        added = [*chosen, _best_addition(meets, chosen, inside)]
        for position in range(len(chosen)):  # an earlier limit may be loosened now that another condition helps
            added[position] = _best_addition(meets, added[:position] + added[position + 1 :], inside)
        if (score := float(_f1(np.all(meets[added], axis=0), inside))) < best + LEAST_GAIN:
            break
        chosen, best = added, score
    conditions = [pool[at] for at in sorted(set(chosen))]
    met = np.logical_and.reduce([condition.met(slice(None)) for condition in conditions])
    text = reduce(
        lambda first, second: trc("rule", "{first} and {second}", first=first, second=second), map(str, conditions)
    )
    hits = (met & members).sum()
    return ClusterRule(text, hits / members.sum(), hits / max(met.sum(), 1))


def _best_addition(meets: np.ndarray, chosen: list[int], inside: np.ndarray) -> int:
    return int(_f1(meets & meets[chosen].all(axis=0), inside).argmax())


def _f1(met: Any, inside: np.ndarray) -> np.ndarray:
    return 2 * (met & inside).sum(axis=-1) / (met.sum(axis=-1) + inside.sum())


def _conditions(trait: Trait, rows: np.ndarray, inside: np.ndarray) -> Iterator[Condition]:
    """Limits lie midway between neighbouring values, near the cluster's edges and across the column, as written."""
    limits = np.array([0.5])
    if trait.level is None:
        values = trait.values[rows]
        steps = np.unique(values[~np.isnan(values)])
        own = values[inside & ~np.isnan(values)]
        if len(steps) < 2 or not len(own):
            return
        edges = np.quantile(own, EDGE_QUANTILES, method="nearest")
        near = np.searchsorted(steps, [*edges, *np.nanquantile(values, COLUMN_QUANTILES)])
        below = np.unique(np.clip([near - 1, near], 0, len(steps) - 2))
        middles = steps[below] / 2 + steps[below + 1] / 2
        whole = np.array_equal(steps, steps.round())
        limits = np.unique(np.floor(middles) if whole else middles.round(trait.attribute.decimals(trait.spread)))
    yield from (Condition(trait, above, float(limit)) for above in (True, False) for limit in limits)
