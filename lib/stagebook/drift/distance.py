"""Whether new rows have moved from the training rows: by an effect that matters, and that chance cannot explain.

A column's distance is the widest difference in the share of rows that lie below a value, have certain labels, or are
missing: the Kolmogorov-Smirnov distance for numbers, and the total variation distance for categories.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from stagebook.display.aliases import is_private, shown
from stagebook.display.words import digits_apart, number, quoted
from stagebook.drift.counts import BinCounts
from stagebook.language import N_, either, tr, trc

MARGIN = 0.1
"""The least distance that matters, one row in ten. A judgement: with enough rows, any trifle is beyond chance."""
COLUMN_ALARMS = 0.015
"""The bound on the chance that any column seems to move in a fresh sample. Simulated in tests/drift."""
FEWEST_ROWS = 20
"""A smaller batch is not judged: so little could be seen in it that "no drift" would mislead."""

# The verdicts, as monitor.json holds them. A page shows `result.VERDICT_WORDS`.
STEADY = "steady"
UNCLEAR = "could be chance"
MOVED = "moved"
LATER = "later, as expected"

RANGES = {
    "number": {
        "<": N_("under {edge}"),
        "<=": N_("at most {edge}"),
        ">=": N_("at least {edge}"),
        ">": N_("over {edge}"),
    },
    "date": {
        "<": N_("before {edge}"),
        "<=": N_("on or before {edge}"),
        ">=": N_("on or after {edge}"),
        ">": N_("after {edge}"),
    },
    "text": {
        "<": N_("under {edge} characters long"),
        "<=": N_("at most {edge} characters long"),
        ">=": N_("at least {edge} characters long"),
        ">": N_("over {edge} characters long"),
    },
}


@dataclass(frozen=True)
class Difference:
    """The share of rows of which `state` is true, in training and now."""

    state: str
    before: float
    after: float
    verdict: str
    of_gaps: bool = False
    """Whether the state is that of having no value."""

    @property
    def distance(self) -> float:
        return abs(self.after - self.before)

    @property
    def rank(self) -> tuple[bool, float]:
        return self.verdict == MOVED, round(self.distance, 12)


class _Widest(NamedTuple):
    at: int
    before: float
    after: float
    verdict: str

    def called(self, state: str) -> Difference:
        return Difference(state, self.before, self.after, self.verdict)


def column_drift(
    before: Mapping[str, BinCounts],
    after: Mapping[str, np.ndarray],
    *,
    alarms: float = COLUMN_ALARMS,
    expect_later: bool = True,
    time: str | None = None,
    rows_per_group: float = 1,
) -> pd.DataFrame:
    """A line per column, with its telling difference. Those that moved come first, the furthest at the top.

    `alarms` bounds the chance of any false alarm. With `expect_later`, dates that are only later have not moved,
    nor has the column `time` if it holds numbers. A group's rows count as one piece of evidence.
    """
    tests = 2 * max(len(before), 1)  # of each column's values, and of its share of missing ones
    critical = math.log(tests / alarms) * rows_per_group  # minus the logarithm of the p-value that a test needs
    later = {name for name, bins in before.items() if expect_later and (bins.kind == "date" or name == time)}
    found = {name: _compare(name, bins, after[name], critical, name in later) for name, bins in before.items()}
    ranked = sorted(found.items(), key=lambda item: (item[1].verdict != LATER, item[1].rank), reverse=True)
    lines = [(name, one.distance, one.state, one.before, one.after, one.verdict, one.of_gaps) for name, one in ranked]
    columns = ["column", "distance", "state", "before", "after", "verdict", "of_gaps"]
    return pd.DataFrame(lines, columns=columns).set_index("column")


def moved(drift: pd.DataFrame) -> list[str]:
    return drift.index[drift["verdict"] == MOVED].tolist()


def edge_in_words(name: str, bins: BinCounts, edge: float) -> str:
    """That of a private number or date is given by its place among the training rows."""
    if bins.kind != "text" and is_private(name):
        up_to_edge = sum(bins.counts[: 2 * bins.edges.index(edge) + 2])
        return tr("percentile {place:.0f}", place=100 * up_to_edge / max(sum(bins.counts[:-1]), 1))
    if bins.kind == "date":
        return str(np.datetime64(int(edge), "D"))
    if edge == int(edge) and abs(edge) < 1e4:
        return f"{edge:.0f}"
    return number(edge, digits_apart(bins.edges))


def _compare(name: str, bins: BinCounts, counts: np.ndarray, critical: float, expect_later: bool) -> Difference:
    old, new = np.array(bins.counts), counts
    found = [_missing(old, new, critical)]
    old, new = old[:-1], new[:-1]
    if len(old) > 1 and old.any() and new.any():
        if bins.kind == "category":
            found += _labels(name, bins, old, new, critical)
        else:
            found.append(_values(name, bins, old, new, critical, expect_later))
    if len(found) > 1 and not any(one.distance for one in found):
        return found[-1]  # with no difference to show, a value tells more than the missing ones
    return max(found, key=lambda one: one.rank)


def _missing(old: np.ndarray, new: np.ndarray, critical: float) -> Difference:
    """By Fisher's exact test."""
    before, after = float(old[-1] / old.sum()), float(new[-1] / new.sum())
    if before == after == 0:
        return Difference(trc("state", "present"), 1.0, 1.0, STEADY)
    distance = round(abs(after - before), 12)
    if distance < MARGIN:
        return Difference(trc("state", "missing"), before, after, STEADY, of_gaps=True)
    from scipy.stats import fisher_exact  # slow to load, and seldom needed

    p = fisher_exact([[side[-1], side[:-1].sum()] for side in (old, new)]).pvalue
    return Difference(trc("state", "missing"), before, after, _verdict(distance, p < math.exp(-critical)), of_gaps=True)


def _values(
    name: str, bins: BinCounts, old: np.ndarray, new: np.ndarray, critical: float, expect_later: bool
) -> Difference:
    """The side of a cut that has gained rows. Neighbouring cuts rise and fall together, and count as two tests."""
    below = _widest(old.cumsum()[:-1], old.sum(), new.cumsum()[:-1], new.sum(), critical + math.log(2))
    position, with_edge = divmod(below.at, 2)
    edge, ranges = edge_in_words(name, bins, bins.edges[position]), RANGES[bins.kind]
    if below.after >= below.before:
        return below.called(tr(ranges["<=" if with_edge else "<"], edge=edge))
    above = Difference(
        tr(ranges[">" if with_edge else ">="], edge=edge), 1 - below.before, 1 - below.after, below.verdict
    )
    if expect_later and above.verdict == MOVED:
        return replace(above, verdict=LATER)
    return above


def _labels(name: str, bins: BinCounts, old: np.ndarray, new: np.ndarray, critical: float) -> list[Difference]:
    """Each label alone, and together all that have gained, which is judged by the chi-square test of all labels."""
    words = [*(quoted(shown(name, level)) for level in bins.levels), tr("a rare or new label")]
    alone = _widest(old, old.sum(), new, new.sum(), critical + math.log(2 * len(old)))
    gains = new / new.sum() - old / old.sum()
    gained = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
    before, after = old[gained].sum() / old.sum(), new[gained].sum() / new.sum()
    beyond_chance = _homogeneity(old, new) < math.exp(-critical)
    state = _any_of([words[level] for level in gained] or words[:1])
    together = Difference(state, float(before), float(after), _verdict(round(after - before, 12), beyond_chance))
    return [together, alone.called(_any_of([words[alone.at]]))]


def _homogeneity(old: np.ndarray, new: np.ndarray) -> float:
    """The p-value of the lesser of Pearson's statistic and the likelihood ratio, as tiny counts can inflate either."""
    observed = np.array([old, new], float)[:, old + new > 0]
    if observed.shape[1] < 2:
        return 1.0
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    pearson = ((observed - expected) ** 2 / expected).sum()
    likelihood_ratio = 2 * special.rel_entr(observed, expected).sum()
    return float(special.chdtrc(observed.shape[1] - 1, max(0, min(pearson, likelihood_ratio))))


def _any_of(labels: list[str]) -> str:
    named = either(labels[:3])
    if len(labels) > 3:
        return trc("state", "{labels} or one of {more} more", labels=named, more=len(labels) - 3)
    return trc("state", "{labels}", labels=named)


def _widest(old: np.ndarray, old_rows: int, new: np.ndarray, new_rows: int, critical: float) -> _Widest:
    """Of several pairs of counts, the one that differs most, preferring those beyond chance.

    By Chernoff's bound, a log likelihood ratio exceeds t with a chance under about 2 exp(-t), even for tiny counts.
    """
    before, after, pooled = old / old_rows, new / new_rows, (old + new) / (old_rows + new_rows)
    ratio = old_rows * _divergence(before, pooled) + new_rows * _divergence(after, pooled)
    distances = abs(after - before).round(12)
    clear = (distances >= MARGIN) & (ratio > critical + math.log(2))
    at = int(np.argmax(np.where(clear, distances + 1, distances)))
    return _Widest(at, float(before[at]), float(after[at]), _verdict(distances[at], clear[at]))


def _verdict(distance: float, beyond_chance: bool) -> str:
    if distance < MARGIN:
        return STEADY
    return MOVED if beyond_chance else UNCLEAR


def _divergence(shares: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    return special.rel_entr(shares, pooled) + special.rel_entr(1 - shares, 1 - pooled)
