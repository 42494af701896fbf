"""A weighted mean of candidates."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from stagebook.compute.fitting import fit
from stagebook.compute.parallel import parallel_map
from stagebook.estimators.inputs import as_rows, checked_target
from stagebook.estimators.wrappers import MetaEstimator

MOST_CELLS_TO_SHARE = 60_000_000
"""Past this many values, members that were fitted side by side would set the peak of memory."""


class Blend(MetaEstimator):
    """Averages the predictions or the probabilities of its `members`: pairs of a label and an estimator."""

    def __init__(self, members: Sequence[tuple[str, Any]], shares: Sequence[float]) -> None:
        self.members = members
        self.shares = shares

    def fit(self, X: Any, y: Any) -> Self:
        X = as_rows(X)
        y = checked_target(self, X, y)
        self.n_features_in_ = X.shape[1]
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
        if not is_classifier(self):
            return self._mean("predict", X)
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @available_if(is_classifier)
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._mean("predict_proba", X)

    def _mean(self, method: str, X: Any) -> np.ndarray:
        if not hasattr(self, "fitted_"):  # the check builds the tags of all that is inside
            check_is_fitted(self, "fitted_")
        return np.average([getattr(member, method)(X) for member in self.fitted_], axis=0, weights=self.shares)

    def _template(self) -> Any:
        return self.members[0][1]
