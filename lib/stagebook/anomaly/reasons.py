"""Why a row is odd, and what would have been usual.

A suspect value is replaced by the one usual among ordinary rows that resemble the row in everything else. The
replacement that lowers the score most is the first reason, and the search goes on while the mended row would still
be flagged.
"""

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
"""A judgement: fewer give a noisy range, and more are less like the row."""
FEWEST_PEERS = 5
"""In a small table the peers are a quarter of the rows, but a range needs at least this many."""
RARE_AMONG_PEERS = 0.1
"""A label is unusual if at most this share of the peers have it, as a number is outside their middle 90%."""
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
                unusual = (values < usual[:, 0]) | (values > usual[:, 2])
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
        wanted = predicted[:, None] + _among_peers(distances[:, known], residuals)
        order = known[np.argsort(self.cells[known, attribute], kind="stable")]
        real = self.points[order, attribute]
        return self.cells[order[np.searchsorted((real[1:] + real[:-1]) / 2, wanted)], attribute]

    def _usual_labels(self, attribute: int, distances: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The peers' commonest level, and whether at most a tenth of them have the row's own."""
        theirs = _nearest(distances).astype(float)
        levels, codes = np.unique(self.cells[:, attribute], return_inverse=True)
        votes = theirs @ (codes[:, None] == np.arange(len(levels)))
        usual = levels[votes.argmax(axis=1)]
        own = (votes * (values[:, None] == levels)).sum(axis=1) / votes.sum(axis=1)
        return np.tile(usual[:, None], 3), (own <= RARE_AMONG_PEERS) & (values != usual)


def _nearest(distances: np.ndarray) -> np.ndarray:
    """Marks each row's peers. All that tie with the last count, so with nothing else to compare, every row does."""
    last = min(PEERS, max(FEWEST_PEERS, distances.shape[1] // 4), distances.shape[1]) - 1
    return distances <= np.partition(distances, last, axis=1)[:, last, None]


def _among_peers(distances: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The 5th, 50th and 95th percentiles of `values` among each row's peers."""
    order = np.argsort(values, kind="stable")
    reached = _nearest(distances)[:, order].cumsum(axis=1, dtype=np.int32)
    positions = [(reached >= share * reached[:, -1:]).argmax(axis=1) for share in (0.05, 0.5, 0.95)]
    return values[order][np.column_stack(positions)]


def _squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
