"""Why a row is odd, and what would have been usual.

A suspect value is replaced by the one usual among ordinary rows that resemble the row in everything else. The
replacement that lowers the score most is the first reason, and the search goes on while the mended row would still
be flagged.
"""

from typing import Any

import numpy as np
import pandas as pd

from stagebook.anomaly.predictor import Flagger
from stagebook.compute.rows import in_portions, sample
from stagebook.estimators.detectors.methods import RobustCovariance

MOST_REASONS = 3
"""A judgement: more would be hard to read, and would give away more of the row."""
SUSPECTS = 6
"""Values tried per row and reason: a time budget, since each is scored by the whole panel."""
PEERS = 25
"""Of a label. A judgement: fewer give a noisy vote, and more are less like the row."""
NUMBER_PEERS = (19, 59, 199)
"""Of a number, unless all rows do as well. Among each of these, two ranks enclose exactly 90% of further rows."""
TAIL = 0.05
"""The share of such rows on either side of the usual range."""
LEAST_EXCESS = 0.1
"""How far a reason lies outside that range, in its widths. A judgement: of a bell curve, that is the outer 5%."""
MOST_PROBED = 200
"""Ordinary rows on which the numbers of peers are tried: a time budget."""
CLEARLY_BETTER = 0.9
"""Fewer peers must bring the loss of the ranges down to this share. A judgement: chance seldom does."""
FEWEST_PEERS = 5
"""In a small table the peers are a quarter of the rows, but a range needs at least this many."""
RARE_AMONG_PEERS = 0.1
"""A label is unusual if at most this share of the peers have it. A judgement."""
MOST_ORDINARY = 2000
"""Rows among which peers are sought: a time budget."""
LEAST_DROP = 0.1
"""In the score, for a further reason. A judgement: the row must become about a quarter more common."""
ROWS_PER_FEATURE = 5
"""With fewer, straight lines fit the ordinary rows too well to say what is usual."""
FIELDS = ["position", "attribute", "value", "low", "usual", "high", "drop"]
OFFER = ["row", "attribute", "value", "low", "usual", "high"]


def find_reasons(flagger: Flagger, odd: np.ndarray, ordinary: np.ndarray) -> pd.DataFrame:
    """A line per reason, with the `FIELDS`. `position` counts the rows of `odd`, and `attribute` its columns."""
    peers = _Peers(flagger, sample(ordinary, MOST_ORDINARY))
    numbered = np.column_stack([np.arange(len(odd)), odd])
    found = in_portions(peers.reasons, numbered, max(len(peers.points), SUSPECTS * odd.shape[1]))
    reasons = pd.DataFrame(found, columns=FIELDS).astype({"position": int, "attribute": int})
    return reasons.sort_values("position", kind="stable", ignore_index=True)


class _Peers:
    def __init__(self, flagger: Flagger, cells: np.ndarray) -> None:
        self.panel = flagger.panel
        self.cut = flagger.cut
        self.encoding = flagger.panel.encoding_
        self.cells = cells
        self.points = self.encoding.points(cells)
        self.linear_fit = RobustCovariance(support=1.0).fit(self.points)
        self.trusts_linear_fit = len(cells) >= ROWS_PER_FEATURE * self.encoding.width
        self.residuals = self.linear_fit.residuals(self.points)[0] if self.trusts_linear_fit else self.points
        self.probed = sample(np.arange(len(cells)), MOST_PROBED)
        self.probed_squares = _squared_distances(self.points[self.probed], self.points)
        self.sizes: dict[int, int] = {}

    def reasons(self, numbered: np.ndarray) -> np.ndarray:
        found = [np.empty((0, len(FIELDS)))]
        positions = numbered[:, 0]
        cells = numbered[:, 1:].copy()
        scores = self._scores(cells)
        exempt = np.isnan(cells)
        for number in range(MOST_REASONS):
            if not len(cells) or not len(offers := self._offers(cells, exempt)):
                break
            row, attribute = offers[:, :2].astype(int).T
            mended = cells[row]
            mended[np.arange(len(row)), attribute] = offers[:, OFFER.index("usual")]
            drops = scores[row] - self._scores(mended)
            order = np.lexsort((-drops, row))
            best = order[np.unique(row[order], return_index=True)[1]]
            if number:  # the first reason stands even if others keep the row as odd as it was
                best = best[drops[best] >= LEAST_DROP]
            found.append(np.column_stack([positions[row[best]], offers[best, 1:], drops[best]]))
            exempt[row[best], attribute[best]] = True
            going = best[scores[row[best]] - drops[best] > self.cut]
            positions = positions[row[going]]
            exempt = exempt[row[going]]
            cells = mended[going]
            scores = scores[row[going]] - drops[going]
        return np.concatenate(found)

    def _scores(self, cells: np.ndarray) -> np.ndarray:
        return self.panel.overall(self.panel.detector_scores(cells))

    def _offers(self, cells: np.ndarray, exempt: np.ndarray) -> np.ndarray:
        """A line for each suspect value that its peers find unusual, with the fields of `OFFER`."""
        points = self.encoding.points(cells)
        residuals, deviations = self.linear_fit.residuals(points)
        suspects = self._suspects(points, np.abs(residuals) / deviations, exempt)
        squares = _squared_distances(points, self.points)
        predicted = points - residuals if self.trusts_linear_fit else np.zeros_like(points)
        offers = [np.empty((0, len(OFFER)))]
        for attribute in np.flatnonzero(suspects.any(axis=0)).tolist():
            rows = np.flatnonzero(suspects[:, attribute])
            own = self.encoding.features_of(attribute)
            otherwise = (squares[rows] - _squared_distances(points[rows][:, own], self.points[:, own])).round(7)
            values = cells[rows, attribute]
            if attribute < self.encoding.n_numbers:
                usual = self._usual_numbers(attribute, otherwise, predicted[rows, attribute])
                margin = LEAST_EXCESS * (usual[:, 2] - usual[:, 0])
                unusual = (values < usual[:, 0] - margin) | (values > usual[:, 2] + margin)
            else:
                usual, unusual = self._usual_labels(attribute, otherwise, values)
            offers.append(np.column_stack([rows, np.full(len(rows), attribute), values, usual])[unusual])
        return np.concatenate(offers)

    def _suspects(self, points: np.ndarray, surprises: np.ndarray, exempt: np.ndarray) -> np.ndarray:
        """Marks the attributes that lie furthest out, alone or given the others."""
        suspicion = self.encoding.deviations(points)
        for attribute in range(self.encoding.n_attributes):
            suspicion[:, attribute] += surprises[:, self.encoding.features_of(attribute)].max(axis=1)
        suspicion[exempt | np.isnan(self.cells).all(axis=0)] = -1
        ranks = (-suspicion).argsort(axis=1, kind="stable").argsort(axis=1)
        return (ranks < SUSPECTS) & (suspicion >= 0)

    def _usual_numbers(self, attribute: int, distances: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The peers' middle 90% and median, moved along the straight-line relations to where the row is.

        Each is then the nearest value that an ordinary row really has.
        """
        known = np.flatnonzero(~np.isnan(self.cells[:, attribute]))
        residuals = self.residuals[known, attribute]
        if attribute not in self.sizes:
            self.sizes[attribute] = self._best_size(attribute, known)
        wanted = predicted[:, None] + _among_peers(distances[:, known], residuals, self.sizes[attribute])
        order = known[np.argsort(self.cells[known, attribute], kind="stable")]
        real = self.points[order, attribute]
        return self.cells[order[np.searchsorted((real[1:] + real[:-1]) / 2, wanted)], attribute]

    def _best_size(self, attribute: int, known: np.ndarray) -> int:
        """The most peers whose ranges fit ordinary rows about as well as any, by the interval score.

        A few peers give a range that is largely luck, so they are used only where likeness tells something.
        """
        is_known = np.isin(self.probed, known)
        probed = self.probed[is_known]
        if len(known) <= FEWEST_PEERS or not len(probed):
            return len(known)
        sizes = sorted({_at_most(size, len(known)) for size in NUMBER_PEERS})
        own = self.points[:, attribute]
        distances = self.probed_squares[is_known][:, known] - (own[probed, None] - own[known]) ** 2
        distances[np.arange(len(probed)), np.searchsorted(known, probed)] = np.inf  # no row is its own peer
        residuals = self.residuals[:, attribute]
        nearest = residuals[known][distances.round(7).argpartition(np.array(sizes) - 1, axis=1)[:, : sizes[-1]]]
        losses = {size: _interval_score(nearest[:, :size], residuals[probed]) for size in sizes}
        losses[len(known)] = _interval_score(residuals[None, known], residuals[probed])
        return max(size for size, loss in losses.items() if CLEARLY_BETTER * loss <= min(losses.values()))

    def _usual_labels(self, attribute: int, distances: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The peers' commonest level, and whether at most a tenth of them have the row's own."""
        theirs = _nearest(distances, _at_most(PEERS, distances.shape[1])).astype(float)
        levels, codes = np.unique(self.cells[:, attribute], return_inverse=True)
        votes = theirs @ (codes[:, None] == np.arange(len(levels)))
        usual = levels[votes.argmax(axis=1)]
        own = (votes * (values[:, None] == levels)).sum(axis=1) / votes.sum(axis=1)
        return np.tile(usual[:, None], 3), (own <= RARE_AMONG_PEERS) & (values != usual)


def _at_most(peers: int, rows: int) -> int:
    return min(peers, max(FEWEST_PEERS, rows // 4), rows)


def _nearest(distances: np.ndarray, peers: int) -> np.ndarray:
    """Marks each row's peers. All that tie with the last count, so with nothing else to compare, every row does."""
    return distances <= np.partition(distances, peers - 1, axis=1)[:, peers - 1, None]


def _outer_rank(peers: Any) -> Any:
    """The rank, from either end, beyond which a further row falls with a chance of `TAIL`. It is at least 1."""
    return np.maximum(np.floor(TAIL * (peers + 1)), 1).astype(int)


def _interval_score(peers: np.ndarray, values: np.ndarray) -> float:
    """The width of the peers' range, plus a penalty for a value outside. The true middle 90% makes it least."""
    rank = _outer_rank(peers.shape[1])
    low, high = np.sort(peers, axis=1)[:, [rank - 1, -rank]].T
    return float(np.mean(high - low + np.abs(values - np.clip(values, low, high)) / TAIL))


def _among_peers(distances: np.ndarray, values: np.ndarray, peers: int) -> np.ndarray:
    """The 5th, 50th and 95th percentiles of `values` among each row's peers."""
    order = np.argsort(values, kind="stable")
    reached = _nearest(distances, peers)[:, order].cumsum(axis=1, dtype=np.int32)
    total = reached[:, -1:]
    outer = _outer_rank(total)
    positions = [(reached >= rank).argmax(axis=1) for rank in (outer, total / 2, total + 1 - outer)]
    return values[order][np.column_stack(positions)]


def _squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
