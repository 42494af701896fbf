"""ID3 and C4.5: trees with one branch for each level of a category."""

import heapq
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv, xlogy

from stagebook.errors import InputError, suggest
from stagebook.language import sentences, tr
from stagebook.trees.base import Branch, ClassTree, smoothed
from stagebook.trees.questions import MOST_LEVELS

CRITERIA = ("gain", "gain_ratio")
SLOTS = 64
"""A number is cut in at most this many ranges, whose limits are the thresholds that are tried."""
CELLS_AT_ONCE = 2_000_000
NO_GAIN = 1e-9
MOST_MIN_ROWS = 25
"""C4.5 wants a tenth of the rows per class on each side of a threshold, but never more than this."""


class Splits(NamedTuple):
    """The best split on each question. `cut` is the last range on the lower side of a threshold."""

    gain: np.ndarray
    ratio: np.ndarray
    cut: np.ndarray


class MultiwayTree(ClassTree):
    """ID3 (`criterion="gain"`) or C4.5 (`"gain_ratio"`), with thresholds on numbers and dates.

    C4.5 takes the best gain ratio among the splits with at least the average gain, and charges a threshold for the
    choice that it had. It then makes a leaf of any subtree whose errors, at the upper end of their range by
    `confidence`, are no fewer than a leaf's; `prune` turns that on or off for either criterion. A split needs
    `min_rows` in two branches. A row whose level has no branch gets the answer of the node where it stops.

    >>> from stagebook.trees import MultiwayTree
    >>> rows = pd.DataFrame({"sky": ["sun", "rain", "snow"] * 4})
    >>> MultiwayTree("gain").fit(rows, pd.Series(["walk", "bus", "ski"] * 4)).predict(rows.head(3)).tolist()
    ['walk', 'bus', 'ski']
    """

    def __init__(
        self,
        criterion: str = "gain_ratio",
        *,
        prune: bool | None = None,
        confidence: float = 0.25,
        min_rows: int = 2,
        max_depth: int = 12,
        max_splits: int = 300,
        random_state: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.prune = prune
        self.confidence = confidence
        self.min_rows = min_rows
        self.max_depth = max_depth
        self.max_splits = max_splits
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.criterion not in CRITERIA:
            said = tr('A multiway tree has no criterion "{criterion}".', criterion=self.criterion)
            raise InputError(sentences(said, suggest(self.criterion, CRITERIA).strip()))
        values, labels, weights = self._take_rows(X, y, sample_weight)
        grower = _Grower(self, values, self._codes(labels), weights)
        nodes = grower.grow()
        counts = np.array(nodes.pop("counts").tolist())
        prune = self.criterion == "gain_ratio" if self.prune is None else self.prune
        if prune:
            nodes = _pruned(nodes, _pessimistic_errors(counts, self.confidence))
        self.answers_ = smoothed(counts[nodes.index])
        self.rows_ = nodes["rows"].to_numpy()
        self.question_, self.threshold_ = nodes["question"].to_numpy(), nodes["threshold"].to_numpy()
        self.children_ = np.full((len(nodes), MOST_LEVELS + 1), -1, np.int32)
        self.children_[nodes.index.get_indexer(nodes["parent"][1:]), nodes["slot"][1:]] = np.arange(1, len(nodes))
        self.gains_, self.gain_ratios_, _ = grower.splits(np.arange(len(values)))
        return self

    def apply(self, X: Any) -> np.ndarray:
        values = self._values(X)
        nodes = np.zeros(len(values), int)
        moving = np.arange(len(values))
        while len(moving := moving[self.question_[nodes[moving]] >= 0]):
            at = nodes[moving]
            answers, thresholds = values[moving, self.question_[at]], self.threshold_[at]
            below = self.children_[at, np.where(np.isnan(thresholds), answers, answers > thresholds).astype(int)]
            moving = moving[below >= 0]
            nodes[moving] = below[below >= 0]
        return nodes

    def branches(self) -> dict[int, Branch]:
        found = {}
        for parent, slot in np.argwhere(self.children_ >= 0).tolist():
            threshold = self.threshold_[parent]
            answers: dict[str, Any] = {"low" if slot else "high": threshold}
            if np.isnan(threshold):
                answers = {"levels": (slot,)}
            found[int(self.children_[parent, slot])] = Branch(parent, int(self.question_[parent]), **answers)
        return found


class _Grower:
    """Splits the node with the most rows first, so that a limit on splits cuts off only the smallest."""

    def __init__(self, tree: MultiwayTree, values: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        self.tree = tree
        self.values = values
        self.classes = classes
        self.weights = weights
        self.levelled = np.array(tree.questions_.forms_) == "level"
        self.slots = np.empty(values.shape, np.uint8)
        for at, column in enumerate(values.T):
            self.slots[:, at] = column if self.levelled[at] else np.searchsorted(_range_ends(column), column)
        self.width = max(2, int(self.slots.max(initial=0)) + 1)

    def grow(self) -> pd.DataFrame:
        everyone = np.arange(len(self.values))
        nodes = [self.node(everyone, -1, 0)]
        waiting = [(0, 0, 0, everyone)]
        made = 0
        while waiting and made < self.tree.max_splits:
            _, at, depth, rows = heapq.heappop(waiting)
            if depth >= self.tree.max_depth or np.count_nonzero(nodes[at]["counts"]) < 2:
                continue
            splits = self.splits(rows)
            if (question := self.choose(splits)) is None:
                continue
            slots = self.slots[rows, question]
            made = made + 1
            nodes[at]["question"] = question
            if not self.levelled[question]:
                slots = (slots > splits.cut[question]).astype(int)
                values = self.values[rows, question]
                nodes[at]["threshold"] = (values[slots == 0].max() + values[slots == 1].min()) / 2
            for slot in np.unique(slots).tolist():
                part = rows[slots == slot]
                heapq.heappush(waiting, (-len(part), len(nodes), depth + 1, part))
                nodes.append(self.node(part, at, slot))
        return pd.DataFrame(nodes)

    def node(self, rows: np.ndarray, parent: int, slot: int) -> dict[str, Any]:
        counts = np.bincount(self.classes[rows], self.weights[rows], len(self.tree.classes_))
        return {
            "parent": parent,
            "slot": slot,
            "rows": len(rows),
            "counts": counts,
            "question": -1,
            "threshold": np.nan,
        }

    def choose(self, splits: Splits) -> int | None:
        if not (useful := splits.gain > NO_GAIN).any():
            return None
        if self.tree.criterion == "gain":
            return int(splits.gain.argmax())
        enough = useful & (splits.gain >= splits.gain[useful].mean() - NO_GAIN)
        return int(np.where(enough, splits.ratio, -1).argmax())

    def splits(self, rows: np.ndarray) -> Splits:
        found = Splits(*np.zeros((3, len(self.levelled))))
        step = max(1, CELLS_AT_ONCE // max(len(rows), self.width * len(self.tree.classes_)))
        for levelled, judge in ((True, self.by_level), (False, self.by_threshold)):
            questions = np.flatnonzero(self.levelled == levelled)
            for start in range(0, len(questions), step):
                some = questions[start : start + step]
                found.gain[some], found.ratio[some], found.cut[some] = judge(self.count_classes(rows, some))
        return found

    def count_classes(self, rows: np.ndarray, questions: np.ndarray) -> np.ndarray:
        """Weight by class, slot and question."""
        shape = (len(self.tree.classes_), self.width, len(questions))
        cells = (self.classes[rows, None] * self.width + self.slots[np.ix_(rows, questions)]) * len(questions)
        cells += np.arange(len(questions))
        return np.bincount(cells.ravel(), self.weights[rows].repeat(len(questions)), np.prod(shape)).reshape(shape)

    def by_level(self, counts: np.ndarray) -> Splits:
        sizes = counts.sum(axis=0)
        allowed = (sizes >= self.tree.min_rows).sum(axis=0) >= 2
        gain = np.where(allowed, _entropy(counts.sum(axis=1)) - _entropy(counts).sum(axis=0), 0)
        return Splits(gain / sizes.sum(axis=0), gain / np.maximum(_entropy(sizes), NO_GAIN), np.zeros(len(gain)))

    def by_threshold(self, counts: np.ndarray) -> Splits:
        lower = counts.cumsum(axis=1)
        upper = np.maximum(lower[:, -1:] - lower, 0)
        total = lower[:, -1, 0].sum()
        sizes = np.array([lower.sum(axis=0), upper.sum(axis=0)])
        c45 = self.tree.criterion == "gain_ratio"
        fewest = max(self.tree.min_rows, min(MOST_MIN_ROWS, 0.1 * total / len(counts)) if c45 else 0)
        allowed = (sizes.min(axis=0) >= fewest - NO_GAIN) & counts.any(axis=0)
        gains = np.where(allowed, _entropy(lower[:, -1:]) - _entropy(lower) - _entropy(upper), 0)
        cut = gains.argmax(axis=0)
        each = np.arange(gains.shape[1])
        penalty = np.log2(np.maximum(allowed.sum(axis=0), 1)) if c45 else 0
        gain = np.maximum(gains[cut, each] - penalty, 0)
        return Splits(gain / total, gain / np.maximum(_entropy(sizes[:, cut, each]), NO_GAIN), cut)


def _range_ends(values: np.ndarray) -> np.ndarray:
    distinct = np.unique(values)
    return distinct if len(distinct) <= SLOTS else np.unique(np.quantile(values, np.arange(1, SLOTS + 1) / SLOTS))


def _entropy(counts: np.ndarray) -> np.ndarray:
    """The entropy over the first axis, times the total."""
    total = counts.sum(axis=0)
    return (xlogy(total, total) - xlogy(counts, counts).sum(axis=0)) / np.log(2)


def _pessimistic_errors(counts: np.ndarray, confidence: float) -> np.ndarray:
    """Each node's errors as a leaf, at the upper end of the exact binomial range."""
    rows, right = counts.sum(axis=1), counts.max(axis=1)
    return rows * betaincinv(rows - right + 1, right, 1 - confidence)


def _pruned(nodes: pd.DataFrame, as_leaf: np.ndarray) -> pd.DataFrame:
    parents, splits = nodes["parent"].to_numpy(), nodes["question"].to_numpy() >= 0
    as_subtree = np.zeros(len(nodes))
    for at in reversed(range(len(nodes))):
        splits[at] &= as_subtree[at] < as_leaf[at]
        if at:
            as_subtree[parents[at]] += as_subtree[at] if splits[at] else as_leaf[at]
    kept = np.ones(len(nodes), bool)
    for at in range(1, len(nodes)):
        kept[at] = kept[parents[at]] and splits[parents[at]]
    return nodes.assign(question=nodes["question"].where(splits, -1))[kept]
