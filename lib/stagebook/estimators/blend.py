"""A weighted mean of candidates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from stagebook.compute.fitting import fit
from stagebook.compute.parallel import parallel_map

MOST_CELLS_TO_SHARE = 60_000_000
"""Past this many values, members that were fitted side by side would set the peak of memory."""


class Blend(BaseEstimator):
    """Averages the amounts or the probabilities of its `members`: pairs of a label and an estimator."""

    def __init__(self, members: Sequence[tuple[str, Any]], shares: Sequence[float]) -> None:
        self.members, self.shares = members, shares

    def fit(self, X: Any, y: Any) -> Self:
        jobs = 1 if np.size(X) > MOST_CELLS_TO_SHARE else None
        self.fitted_ = parallel_map(fit, [(member, X, y) for _, member in self.members], cells=np.size(X), jobs=jobs)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.fitted_[0].classes_

    @property
    def leader(self) -> Any:
        """The member with the largest share, which stands in for the blend in checks that need many fits."""
        return self.members[int(np.argmax(self.shares))][1]

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)] if is_classifier(self) else self._mean("predict", X)

    @available_if(is_classifier)
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._mean("predict_proba", X)

    def _mean(self, method: str, X: Any) -> np.ndarray:
        return np.average([getattr(member, method)(X) for member in self.fitted_], axis=0, weights=self.shares)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.members[0][1])
        return replace(
            tags,
            estimator_type=inner.estimator_type,
            classifier_tags=inner.classifier_tags,
            regressor_tags=inner.regressor_tags,
        )
