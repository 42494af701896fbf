"""The population stability index: over some bins, the sum of (new share - old share) * ln(new share / old share).

It is shown because reviewers expect it. Its customary limits ignore how many rows there are, so it decides nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import special

from stagebook.display.aliases import band, is_private, shown
from stagebook.drift.counts import BinCounts
from stagebook.drift.distance import edge_in_words
from stagebook.language import tr, trc

MEDIUM, HIGH = 0.1, 0.25
"""The customary limits."""
MOST_BINS = 10
"""As is customary. Missing values have one more."""
EMPTY = 0.5
"""The rows that an empty bin is taken to hold, since its logarithm would be infinite."""
CHANCE = 0.05
"""How often, with no change, any of the indices that are read together may exceed its `by_chance`."""
DRAWS = 1000
"""Of batches with no change: a time budget. A gamma curve through them gives the far tail."""


@dataclass(frozen=True, eq=False)
class Psi:
    """The training rows and the new rows in each bin that has any."""

    labels: list[str]
    old: np.ndarray
    new: np.ndarray

    @classmethod
    def of_counts(cls, labels: Sequence[str], old: np.ndarray, new: np.ndarray) -> Self:
        used = np.flatnonzero(old + new)
        return cls([labels[at] for at in used.tolist()], old[used], new[used])

    @classmethod
    def of(cls, name: str, bins: BinCounts, counts: np.ndarray) -> Self:
        """A column's finer `bins` are merged into tenths of the training rows, or into its commonest labels."""
        both = np.array([bins.counts, counts])
        labels, merged = (_by_label if bins.kind == "category" else _by_range)(name, bins, both[:, :-1])
        return cls.of_counts([*labels, trc("state", "missing")], *np.column_stack([merged, both[:, -1]]))

    @property
    def shares(self) -> tuple[np.ndarray, np.ndarray]:
        return self.old / self.old.sum(), self.new / self.new.sum()

    @property
    def terms(self) -> np.ndarray:
        return _terms(self.old, self.new)

    @property
    def value(self) -> float:
        return float(self.terms.sum())

    def by_chance(self, among: int = 1) -> float:
        """What the index seldom exceeds with no change, where it is one `among` several."""
        mean, variance = self._noise
        return float(special.gammainccinv(mean**2 / variance, CHANCE / among) * variance / mean) if variance else mean

    @cached_property
    def _noise(self) -> tuple[float, float]:
        """Its mean and variance with no change. The usual chi-square law is too low for a few rows in each bin."""
        rng, both = np.random.default_rng(0), self.old + self.new
        old, new = (rng.multinomial(int(side.sum()), both / both.sum(), DRAWS) for side in (self.old, self.new))
        values = _terms(old, new).sum(axis=1)
        return float(values.mean()), float(values.var())


def _terms(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """An empty bin gets at most the other side's share, or a small batch would seem to have gained there."""
    old_rows, new_rows = old.sum(axis=-1, keepdims=True), new.sum(axis=-1, keepdims=True)
    before = np.where(old > 0, old / old_rows, np.minimum(EMPTY / old_rows, new / new_rows))
    after = np.where(new > 0, new / new_rows, np.minimum(EMPTY / new_rows, old / old_rows))
    return special.rel_entr(after, before) + special.rel_entr(before, after)


def _by_label(name: str, bins: BinCounts, both: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Equally common levels are in the order of their words, since that of the real labels may be private."""
    words = [str(shown(name, level)) for level in bins.levels]
    named = sorted(range(len(words)), key=lambda level: (-both[0, level], words[level]))[: MOST_BINS - 1]
    merged = np.column_stack([both[:, named], np.delete(both, named, axis=1).sum(axis=1)])
    return [*(words[level] for level in named), tr("any other")], merged


def _by_range(name: str, bins: BinCounts, both: np.ndarray) -> tuple[list[str], np.ndarray]:
    if not bins.edges:
        return [trc("state", "present")], both
    cuts = _cuts(both[0])
    merged = np.add.reduceat(both, [0, *(cut + 1 for cut in cuts)], axis=1)
    if bins.kind != "text" and is_private(name):
        return [band(at, len(cuts) + 1) for at in range(len(cuts) + 1)], merged
    edges = {cut: edge_in_words(name, bins, bins.edges[cut // 2]) for cut in cuts}

    def between(low: int, high: int) -> str:
        if low // 2 == high // 2:
            return edges[low]
        return f"{'[('[low % 2]}{edges[low]}, {edges[high]}{')]'[high % 2]}"

    first, last = cuts[0], cuts[-1]
    labels = [f"{'<≤'[first % 2]} {edges[first]}", *(between(*pair) for pair in pairwise(cuts))]
    labels.append(f"{'≥>'[last % 2]} {edges[last]}")
    return labels, merged


def _cuts(old: np.ndarray) -> list[int]:
    """The bins after which to cut: an odd one takes its edge in. A value that fills half a tenth may be cut off too."""
    shares = old / max(old.sum(), 1)
    below, reached = old.cumsum(), shares.cumsum()
    possible = [*range(1, len(old), 2), *(at for at in range(0, len(old) - 1, 2) if shares[at + 1] >= 0.5 / MOST_BINS)]
    if not (inner := [at for at in possible if 0 < below[at] < below[-1]]):
        return [0, 1]  # a constant, with what lies on either side
    tenths = np.arange(1, MOST_BINS) / MOST_BINS
    return sorted({inner[np.abs(reached[inner] - tenth).round(9).argmin()] for tenth in tenths})
