"""Several detectors that score raw rows together."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import Pipeline

from stagebook.anomaly.encoding import Encoding
from stagebook.anomaly.rarity import Rarity
from stagebook.errors import InputError
from stagebook.geometry.aspects import values_of
from stagebook.geometry.recorded import AsRecorded
from stagebook.geometry.rows import in_portions, sample
from stagebook.validation.fitting import quietly, seeded

COMBINATION = "combination"
MOST_ROWS = 20_000


class Panel(BaseEstimator):
    """The detectors' alarms are averaged with a lean to the loudest, and the average is turned into a rarity.

    A row that a detector has learned from looks more ordinary to it than a new one would. So each such row keeps
    the scores that it got while its fold was left out, and is known again by a fingerprint of its values.
    """

    def __init__(
        self,
        preparation: Pipeline,
        detectors: Mapping[str, Any],
        *,
        texts: Sequence[str] = (),
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.preparation, self.detectors = preparation, detectors
        self.texts, self.folds, self.seed = texts, folds, seed

    @property
    def name(self) -> str:
        return COMBINATION if len(self.detectors) > 1 else next(iter(self.detectors))

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        _check(self.detectors)
        with quietly():
            self.recorded_ = AsRecorded(self.preparation).fit(X, y)
        values = values_of(self.recorded_.transform(X), self.texts)
        self.encoding_ = Encoding().fit(values)
        cells = sample(self.encoding_.cells(values), MOST_ROWS, self.seed)
        points = self.encoding_.points(cells)
        fold = np.random.default_rng(self.seed).permutation(len(points)) % self.folds
        raw = np.empty((len(points), len(self.detectors)))
        for left_out in (fold == number for number in np.unique(fold)):
            raw[left_out] = self._raw(self._fitted(points[~left_out]), points[left_out])
        self.detectors_ = self._fitted(points)
        self.fingerprints_, first, copy = np.unique(_fingerprints(cells), return_index=True, return_inverse=True)
        self.remembered_ = raw[first]
        self.scales_ = [Rarity().fit(scores) for scores in self.remembered_[copy].T]
        alarms = self.alarms(cells)
        self.scale_ = Rarity().fit(_combined(alarms))
        self.known_scores_ = self.overall(alarms)
        return self

    def cells(self, X: pd.DataFrame) -> np.ndarray:
        return self.encoding_.cells(values_of(self.recorded_.transform(X), self.texts))

    def alarms(self, cells: np.ndarray) -> np.ndarray:
        """A column for each detector."""
        raw = in_portions(self._remembered_or_raw, cells, self.encoding_.width)
        return np.column_stack([scale.alarm(scores) for scale, scores in zip(self.scales_, raw.T, strict=True)])

    def overall(self, alarms: np.ndarray) -> np.ndarray:
        return self.scale_.of(_combined(alarms)).round(5)

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        return self.overall(self.alarms(self.cells(X)))

    def _remembered_or_raw(self, cells: np.ndarray) -> np.ndarray:
        prints = _fingerprints(cells)
        at = np.searchsorted(self.fingerprints_, prints) % len(self.fingerprints_)
        raw, new = self.remembered_[at], self.fingerprints_[at] != prints
        if new.any():
            raw[new] = self._raw(self.detectors_, self.encoding_.points(cells[new]))
        return raw

    def _fitted(self, points: np.ndarray) -> list[Any]:
        with quietly():
            return [seeded(one, self.seed).fit(self._view(one, points)) for one in self.detectors.values()]

    def _raw(self, detectors: list[Any], points: np.ndarray) -> np.ndarray:
        return -np.column_stack([detector.score_samples(self._view(detector, points)) for detector in detectors])

    def _view(self, detector: Any, points: np.ndarray) -> np.ndarray:
        """A forest draws features at random, so a column with a mark per level would outvote the others."""
        return points[:, : self.encoding_.aspects] if isinstance(detector, IsolationForest) else points


def _combined(alarms: np.ndarray) -> np.ndarray:
    return (alarms**4).mean(axis=1) ** 0.25


def _fingerprints(cells: np.ndarray) -> np.ndarray:
    """A hash of each row's values and their places."""
    bits = (np.nan_to_num(cells, nan=-np.pi * 1e300) + 0.0).view(np.uint64)
    places = pd.util.hash_array(np.arange(cells.shape[1]))
    return pd.util.hash_array((bits ^ places).ravel()).reshape(cells.shape).sum(axis=1, dtype=np.uint64)


def _check(detectors: Mapping[str, Any]) -> None:
    if not detectors:
        raise InputError("candidates is empty. Give it at least one detector.")
    for label, detector in detectors.items():
        if not hasattr(clone(detector), "score_samples"):
            raise InputError(
                f'The candidate "{label}" has no score_samples method, so it cannot score new rows. '
                "For LocalOutlierFactor, set novelty=True."
            )
