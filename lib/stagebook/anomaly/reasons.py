"""Why a row is odd, and what would have been usual.

A suspect value is replaced by the one usual among ordinary rows that resemble the row in everything else. The
replacement that lowers the score most is the first reason, and the search goes on while the mended row would still
be flagged.
"""

import numpy as np
import pandas as pd

from stagebook.anomaly.predictor import Flagger
from stagebook.estimators.detectors.methods import RobustCovariance
from stagebook.features.blocks import in_portions, sample

MOST_REASONS = 3
SUSPECTS = 6
PEERS = 25
MOST_ORDINARY = 2000
LEAST_DROP = 0.1
ROWS_PER_FEATURE = 5
"""With fewer, straight lines fit the ordinary rows too well to say what is usual."""
FIELDS = ["position", "aspect", "value", "low", "usual", "high", "drop"]


def find_reasons(flagger: Flagger, odd: np.ndarray, ordinary: np.ndarray) -> pd.DataFrame:
    """A line per reason, with the `FIELDS`: the row's position in `odd`, the aspect's in the cells, and its values."""
    peers = _Peers(flagger, sample(ordinary, MOST_ORDINARY))
    numbered = np.column_stack([np.arange(len(odd)), odd])
    found = in_portions(peers.reasons, numbered, max(len(peers.points), SUSPECTS * odd.shape[1]))
    reasons = pd.DataFrame(found, columns=FIELDS).astype({"position": int, "aspect": int})
    return reasons.sort_values("position", kind="stable", ignore_index=True)


class _Peers:
    def __init__(self, flagger: Flagger, cells: np.ndarray) -> None:
        self.panel, self.cut, self.encoding, self.cells = flagger.panel, flagger.cut, flagger.panel.encoding_, cells
        self.points = self.encoding.points(cells)
        self.lines = RobustCovariance(support=1.0).fit(self.points)
        self.trust_lines = len(cells) >= ROWS_PER_FEATURE * self.encoding.width
        self.misses = self.lines.residuals(self.points)[0] if self.trust_lines else self.points

    def reasons(self, numbered: np.ndarray) -> np.ndarray:
        found = [np.empty((0, len(FIELDS)))]
        positions, cells = numbered[:, 0], numbered[:, 1:].copy()
        scores, settled = self._scores(cells), np.isnan(cells)
        for number in range(MOST_REASONS):
            if not len(cells) or not len(offers := self._offers(cells, settled)):
                break
            row, aspect = offers[:, :2].astype(int).T
            mended = cells[row]
            mended[np.arange(len(row)), aspect] = offers[:, 4]
            drops = scores[row] - self._scores(mended)
            order = np.lexsort((-drops, row))
            best = order[np.unique(row[order], return_index=True)[1]]
            if number:  # the first reason stands even if others keep the row as odd as it was
                best = best[drops[best] >= LEAST_DROP]
            found.append(np.column_stack([positions[row[best]], offers[best, 1:], drops[best]]))
            settled[row[best], aspect[best]] = True
            going = best[scores[row[best]] - drops[best] > self.cut]
            positions, settled, cells = positions[row[going]], settled[row[going]], mended[going]
            scores = scores[row[going]] - drops[going]
        return np.concatenate(found)

    def _scores(self, cells: np.ndarray) -> np.ndarray:
        return self.panel.overall(self.panel.verdicts(cells))

    def _offers(self, cells: np.ndarray, settled: np.ndarray) -> np.ndarray:
        """A line for each suspect value that its peers find unusual: row, aspect, value, low, usual and high."""
        points = self.encoding.points(cells)
        misses, sizes = self.lines.residuals(points)
        suspects = self._suspects(points, np.abs(misses) / sizes, settled)
        squares, predicted = _squares(points, self.points), (points - misses) * self.trust_lines
        offers = [np.empty((0, 6))]
        for aspect in np.flatnonzero(suspects.any(axis=0)).tolist():
            rows, own = np.flatnonzero(suspects[:, aspect]), self.encoding.features_of(aspect)
            otherwise = (squares[rows] - _squares(points[rows][:, own], self.points[:, own])).round(7)
            values = cells[rows, aspect]
            if aspect < self.encoding.numbers:
                usual = self._usual_numbers(aspect, otherwise, predicted[rows, aspect])
                unusual = (values < usual[:, 0]) | (values > usual[:, 2])
            else:
                usual, unusual = self._usual_labels(aspect, otherwise, values)
            offers.append(np.column_stack([rows, np.full(len(rows), aspect), values, usual])[unusual])
        return np.concatenate(offers)

    def _suspects(self, points: np.ndarray, surprises: np.ndarray, settled: np.ndarray) -> np.ndarray:
        """Marks the aspects that lie furthest out, alone or given the others."""
        suspicion = self.encoding.deviations(points)
        for aspect in range(self.encoding.aspects):
            suspicion[:, aspect] += surprises[:, self.encoding.features_of(aspect)].max(axis=1)
        suspicion[settled | np.isnan(self.cells).all(axis=0)] = -1
        return ((-suspicion).argsort(axis=1, kind="stable").argsort(axis=1) < SUSPECTS) & (suspicion >= 0)

    def _usual_numbers(self, aspect: int, distances: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The peers' middle 90% and median, moved along the straight-line relations to where the row is.

        Each is then the nearest value that an ordinary row really has.
        """
        known = np.flatnonzero(~np.isnan(self.cells[:, aspect]))
        misses = self.misses[known, aspect]
        wanted = predicted[:, None] + _among_peers(distances[:, known], misses)
        order = known[np.argsort(self.cells[known, aspect], kind="stable")]
        real = self.points[order, aspect]
        return self.cells[order[np.searchsorted((real[1:] + real[:-1]) / 2, wanted)], aspect]

    def _usual_labels(self, aspect: int, distances: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The peers' commonest level, and whether at most a tenth of them have the row's own."""
        theirs = _nearest(distances).astype(float)
        levels, codes = np.unique(self.cells[:, aspect], return_inverse=True)
        votes = theirs @ (codes[:, None] == np.arange(len(levels)))
        usual = levels[votes.argmax(axis=1)]
        own = (votes * (values[:, None] == levels)).sum(axis=1) / votes.sum(axis=1)
        return np.tile(usual[:, None], 3), (own <= 0.1) & (values != usual)


def _nearest(distances: np.ndarray) -> np.ndarray:
    """Marks each row's peers. All that tie with the last count, so with nothing else to compare, every row does."""
    last = min(PEERS, max(5, distances.shape[1] // 4), distances.shape[1]) - 1
    return distances <= np.partition(distances, last, axis=1)[:, last, None]


def _among_peers(distances: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The 5th, 50th and 95th percentiles of `values` among each row's peers."""
    order = np.argsort(values, kind="stable")
    reached = _nearest(distances)[:, order].cumsum(axis=1, dtype=np.int32)
    places = [(reached >= share * reached[:, -1:]).argmax(axis=1) for share in (0.05, 0.5, 0.95)]
    return values[order][np.column_stack(places)]


def _squares(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
