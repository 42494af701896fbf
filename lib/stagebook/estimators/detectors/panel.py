"""Several detectors that score raw rows together."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags

from stagebook.compute.fitting import quietly, seeded
from stagebook.compute.parallel import parallel_map
from stagebook.compute.rows import in_portions, sample
from stagebook.errors import InputError
from stagebook.estimators.detectors.encoding import PointEncoder
from stagebook.estimators.detectors.rarity import Rarity
from stagebook.estimators.inputs import validate_frame
from stagebook.estimators.recorded import AsRecorded
from stagebook.features.attributes import values_of
from stagebook.language import sentences, tr

COMBINATION = "combination"
MOST_ROWS = 20_000
"""A time budget: every detector is fitted on these rows once per fold, and the model file keeps their scores."""
POWER = 4
"""Of the mean of the rarities. Set on planted groups, which a plain mean hides if only one voter sees them."""
FOREST_DISCOUNT = float(np.log10(2))
"""A forest's rarity counts as if twice as many rows were as strange. On thinned classes it ranks the bulk of the rows
worse than the distances do, but is the better judge of some tables' tails. Set on those and on ADBench."""
MISSING_STAND_IN = -np.pi * 1e300
"""Hashed in place of NaN, which has many bit patterns. Saved fingerprints depend on it."""


class Panel(BaseEstimator):
    """A row's mean rarity among the detectors, plus the loudest alarm of any, is turned into a rarity again.

    It is a power mean, which leans to the highest rarity, since each detector is blind to some kind of anomaly.
    A detector named in `alarm_only` is sharp on clear faults but ranks ordinary rows poorly, so it is not in the mean.

    A row that a detector has learned from looks more ordinary to it than a new one would. So each such row keeps
    the scores that it got while its fold was left out, and is known again by a fingerprint of its values.

    No detector can learn how much a column that never varied matters. So a new value there outscores every known row.
    """

    power_ = 1  # for the files that were saved without these
    forest_discount_ = 0.0

    def __init__(
        self,
        preparation: Pipeline,
        detectors: Mapping[str, Any],
        *,
        alarm_only: Sequence[str] = (),
        texts: Sequence[str] = (),
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.preparation = preparation
        self.detectors = detectors
        self.alarm_only = alarm_only
        self.texts = texts
        self.folds = folds
        self.seed = seed

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def name(self) -> str:
        return COMBINATION if len(self.detectors) > 1 else next(iter(self.detectors))

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        _check_detectors(self.detectors)
        X = validate_frame(self, X, reset=True)
        with quietly():
            self.recorded_ = AsRecorded(self.preparation).fit(X, y)
        values = values_of(self.recorded_.transform(X), self.texts)
        self.encoding_ = PointEncoder().fit(values)
        cells = sample(self.encoding_.cells(values), MOST_ROWS, self.seed)
        points = self.encoding_.points(cells)
        fold = np.random.default_rng(self.seed).permutation(len(points)) % self.folds
        raw = np.empty((len(points), len(self.detectors)))
        calls = [(points, fold == number) for number in np.unique(fold)]
        by_fold = parallel_map(self._left_out, calls, cells=points.size // 20)
        raw[np.argsort(fold, kind="stable")] = np.concatenate(by_fold)
        self.detectors_ = self._fitted(points)
        self.fingerprints_, first, copy = np.unique(_fingerprints(cells), return_index=True, return_inverse=True)
        self.remembered_ = raw[first]
        out_of_fold = self.remembered_[copy]  # equal rows get the scores of the first
        self.scales_ = [Rarity().fit(scores) for scores in out_of_fold.T]
        self.power_, self.forest_discount_ = POWER, FOREST_DISCOUNT
        self.scale_ = Rarity().fit(self._combined(out_of_fold))
        self.known_scores_ = self.overall(out_of_fold)
        return self

    def cells(self, X: pd.DataFrame) -> np.ndarray:
        """The rows as `PointEncoder.cells` gives them, in which single values can still be replaced."""
        X = validate_frame(self, X, reset=False)
        return self.encoding_.cells(values_of(self.recorded_.transform(X), self.texts))

    def detectors_fitted_on(self, cells: np.ndarray) -> list[Any]:
        """Copies of the detectors that know only these rows, for `detector_scores`."""
        return self._fitted(self.encoding_.points(sample(cells, MOST_ROWS, self.seed)))

    def detector_scores(self, cells: np.ndarray, detectors: list[Any] | None = None) -> np.ndarray:
        """A column for each detector, on its own scale. Higher is stranger. `detectors` stand in for its own."""
        if detectors is None:
            raw = in_portions(self._remembered_or_raw, cells, self.encoding_.width)
        else:
            raw = self._raw(detectors, self.encoding_.points(cells))
        broken = self.encoding_.broken_constants(cells)
        if len(rows := np.flatnonzero(broken)):
            for at, scale in enumerate(self.scales_):
                raw[rows, at] = scale.past_all(raw[rows, at], broken[rows])
        return raw

    def overall(self, detector_scores: np.ndarray) -> np.ndarray:
        """Each row's score, as a rarity."""
        return self.scale_.of(self._combined(detector_scores)).round(5)

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        return self.overall(self.detector_scores(self.cells(X)))

    def _combined(self, detector_scores: np.ndarray) -> np.ndarray:
        pairs = list(zip(self.scales_, detector_scores.T, strict=True))
        by_label = dict(zip(self.detectors, pairs, strict=True))
        voters = {label: pair for label, pair in by_label.items() if label not in self.alarm_only} or by_label
        rarities = np.array([scale.of(raw) for scale, raw in voters.values()])
        forests = np.array([isinstance(self.detectors[label], IsolationForest) for label in voters])
        if not forests.all():
            rarities[forests] = np.maximum(rarities[forests] - self.forest_discount_, 0)
        rarity = np.mean(rarities**self.power_, axis=0) ** (1 / self.power_)
        return rarity + np.max([scale.alarm(raw) for scale, raw in pairs], axis=0)

    def _remembered_or_raw(self, cells: np.ndarray) -> np.ndarray:
        fingerprints = _fingerprints(cells)
        at = np.searchsorted(self.fingerprints_, fingerprints) % len(self.fingerprints_)
        raw = self.remembered_[at]
        new = self.fingerprints_[at] != fingerprints
        if new.any():
            raw[new] = self._raw(self.detectors_, self.encoding_.points(cells[new]))
        return raw

    def _left_out(self, points: np.ndarray, left_out: np.ndarray) -> np.ndarray:
        return self._raw(self._fitted(points[~left_out]), points[left_out])

    def _fitted(self, points: np.ndarray) -> list[Any]:
        fitted = []
        for label, detector in self.detectors.items():
            try:
                with quietly():
                    fitted.append(seeded(detector, self.seed).fit(self._view(detector, points)))
            except (TypeError, ValueError) as error:
                raise InputError(
                    sentences(tr('The candidate "{label}" failed. Mend or remove it.', label=label), str(error))
                ) from error
        return fitted

    def _raw(self, detectors: list[Any], points: np.ndarray) -> np.ndarray:
        return -np.column_stack([detector.score_samples(self._view(detector, points)) for detector in detectors])

    def _view(self, detector: Any, points: np.ndarray) -> np.ndarray:
        """A forest draws features at random, so a column with a feature per level would outvote the others."""
        return points[:, : self.encoding_.n_attributes] if isinstance(detector, IsolationForest) else points


def _fingerprints(cells: np.ndarray) -> np.ndarray:
    """A hash of each row's values and their positions."""
    bits = (np.nan_to_num(cells, nan=MISSING_STAND_IN) + 0.0).view(np.uint64)  # adding 0.0 turns -0.0 into 0.0
    positions = pd.util.hash_array(np.arange(cells.shape[1]))
    return pd.util.hash_array((bits ^ positions).ravel()).reshape(cells.shape).sum(axis=1, dtype=np.uint64)


def _check_detectors(detectors: Mapping[str, Any]) -> None:
    if not detectors:
        raise InputError(tr("candidates is empty. Give it at least one detector."))
    for label, detector in detectors.items():
        if not hasattr(clone(detector), "score_samples"):
            raise InputError(
                tr(
                    'The candidate "{label}" has no score_samples method, so it cannot score new rows. For '
                    "LocalOutlierFactor, set novelty=True.",
                    label=label,
                )
            )
