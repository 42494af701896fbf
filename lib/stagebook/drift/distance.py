"""Whether new rows have moved from the training rows: by an effect that matters, and that chance cannot explain.

A column's distance is the widest difference in the share of rows that lie below a value, have certain labels, or are
missing: the Kolmogorov-Smirnov distance for numbers, and the total variation distance for categories.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from stagebook.display.words import number, percent, quoted
from stagebook.drift.counts import BinCounts

MARGIN = 0.1
"""The least distance that matters."""
COLUMN_ALARMS = 0.015
"""The chance that any column seems to move in a fresh sample of the training distribution."""
FEWEST_ROWS = 20
STEADY, UNCLEAR, MOVED, LATER = "steady", "could be chance", "moved", "later, as expected"


@dataclass(frozen=True)
class Difference:
    """The share of rows of which `state` is true, in training and now."""

    state: str
    before: float
    after: float
    verdict: str

    @property
    def distance(self) -> float:
        return abs(self.after - self.before)

    @property
    def rank(self) -> tuple[bool, float]:
        return self.verdict == MOVED, round(self.distance, 12)


def column_drift(before: Mapping[str, BinCounts], after: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A line per column, with its telling difference. Those that moved come first, the furthest at the top."""
    surprise = math.log(2 * len(before) / COLUMN_ALARMS)  # each column's gaps and its values are tested
    found = {name: _compare(bins, after[name], surprise) for name, bins in before.items()}
    ranked = sorted(found.items(), key=lambda item: (item[1].verdict != LATER, item[1].rank), reverse=True)
    lines = [{"column": name, "distance": one.distance} | vars(one) for name, one in ranked]
    return pd.DataFrame(lines).set_index("column")


def moved(drift: pd.DataFrame) -> list[str]:
    return drift.index[drift["verdict"] == MOVED].tolist()


def describe(name: str, line: pd.Series) -> str:
    return (
        f"{quoted(name)} is {line['state']} in {percent(line['after'])} of the new rows, "
        f"against {percent(line['before'])} in training."
    )


def edge_in_words(bins: BinCounts, edge: float) -> str:
    if bins.kind == "date":
        return str(np.datetime64(int(edge), "D"))
    if edge == int(edge) and abs(edge) < 1e4:
        return f"{edge:.0f}"
    digits = next((n for n in range(3, 15) if len({number(one, n) for one in bins.edges}) == len(bins.edges)), 15)
    return number(edge, digits)


def _compare(bins: BinCounts, counts: np.ndarray, surprise: float) -> Difference:
    old, new = np.array(bins.counts), counts
    found = [Difference("missing", *_widest(old[-1:], old.sum(), new[-1:], new.sum(), surprise)[1:])]
    old, new = old[:-1], new[:-1]
    if len(old) > 1 and old.any() and new.any():
        found += (_labels if bins.kind == "category" else _values)(bins, old, new, surprise)
    return max(found, key=lambda one: one.rank)


def _values(bins: BinCounts, old: np.ndarray, new: np.ndarray, surprise: float) -> list[Difference]:
    """The side of a cut that has gained rows. Neighbouring cuts rise and fall together, and count as two tests."""
    cuts = old.cumsum()[:-1], old.sum(), new.cumsum()[:-1], new.sum()
    at, before, after, verdict = _widest(*cuts, surprise + math.log(2))
    edge, is_date = edge_in_words(bins, bins.edges[at // 2]), bins.kind == "date"
    edge += " characters long" * (bins.kind == "text")
    if after >= before:
        side = ("before", "on or before") if is_date else ("under", "at most")
        return [Difference(f"{side[at % 2]} {edge}", before, after, verdict)]
    side = ("on or after", "after") if is_date else ("at least", "over")
    verdict = LATER if is_date and verdict == MOVED else verdict
    return [Difference(f"{side[at % 2]} {edge}", 1 - before, 1 - after, verdict)]


def _labels(bins: BinCounts, old: np.ndarray, new: np.ndarray, surprise: float) -> list[Difference]:
    """Each label alone, and together all that have gained, which is the best of 2^k sets and is judged as such."""
    words = [*map(quoted, bins.levels), "a rare or new label"]
    at, *alone = _widest(old, old.sum(), new, new.sum(), surprise + math.log(2 * len(old)))
    gains = new / new.sum() - old / old.sum()
    gained = np.argsort(-gains, kind="stable")[: (gains > 0).sum()]
    shares = old[gained].sum(keepdims=True), old.sum(), new[gained].sum(keepdims=True), new.sum()
    together = _widest(*shares, surprise + len(old) * math.log(2))[1:]
    some = " or ".join(words[level] for level in gained[:3]) + f" or one of {len(gained) - 3} more" * (len(gained) > 3)
    return [Difference(some or words[0], *together), Difference(words[at], *alone)]  # type: ignore[arg-type]


def _widest(
    old: np.ndarray, old_rows: int, new: np.ndarray, new_rows: int, surprise: float
) -> tuple[int, float, float, str]:
    """Of several pairs of counts, the one that differs most, preferring those beyond chance.

    By Chernoff's bound, a log likelihood ratio exceeds t with a chance under about 2 exp(-t), even for tiny counts.
    """
    before, after, pooled = old / old_rows, new / new_rows, (old + new) / (old_rows + new_rows)
    ratio = old_rows * _divergence(before, pooled) + new_rows * _divergence(after, pooled)
    distances = abs(after - before).round(12)
    clear = (distances >= MARGIN) & (ratio > surprise + math.log(2))
    at = int(np.argmax(distances + clear))
    return (
        at,
        float(before[at]),
        float(after[at]),
        MOVED if clear[at] else UNCLEAR if distances[at] >= MARGIN else STEADY,
    )


def _divergence(shares: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    return special.rel_entr(shares, pooled) + special.rel_entr(1 - shares, 1 - pooled)
