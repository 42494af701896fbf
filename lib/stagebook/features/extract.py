"""A few components in place of many features."""

from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA, FastICA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from stagebook.compute.rows import in_portions, sample
from stagebook.errors import InputError
from stagebook.features.blocks import FeatureStep, as_table, need_target, precision
from stagebook.language import tr
from stagebook.params.feature_methods import EXTRACTIONS
from stagebook.params.features import Extracting
from stagebook.splitting.metadata import is_classification, weights_of

MOST_ROWS = 100_000
"""A time budget. More rows hardly move the leading components."""
MOST_KERNEL_ROWS = 1500
"""A kernel's time grows with the square of its rows, and the model file holds them."""


class RidgeCovariance(BaseEstimator):
    """Adds `ridge` to each variance, so that LDA copes with collinear features.

    scikit-learn's own shrinkage adds more to the total than to the classes, which LDA then takes for separation.
    """

    def __init__(self, ridge: float = 0.05) -> None:
        self.ridge = ridge

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.covariance_ = np.atleast_2d(np.cov(X.T, bias=True)) + self.ridge * np.eye(X.shape[1])
        return self


def kernel_pca(components: int) -> KernelPCA:
    return KernelPCA(components, kernel="rbf", eigen_solver="randomized")


def lda(components: int) -> LinearDiscriminantAnalysis:
    return LinearDiscriminantAnalysis("eigen", n_components=components, covariance_estimator=RidgeCovariance())


def ica(components: int) -> FastICA:
    return FastICA(components, max_iter=500)


class Extractor(FeatureStep):
    """Replaces the features by the components of a scikit-learn `method`, such as PCA(5).

    It asks for no more components than a fold's rows can give, and learns from a sample of a large table.
    """

    def __init__(self, method: Any, random_state: int | None = None) -> None:
        self.method = method
        self.random_state = random_state

    @classmethod
    def from_settings(cls, settings: Extracting, y: pd.Series) -> Self:
        if settings.method == "lda":
            _need_classes(y)
        row = EXTRACTIONS[settings.method]
        wanted = settings.components or row.components
        return cls(resolve_name(row.make)(wanted if wanted < 1 else int(wanted)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        X = as_table(X, fitting=True)
        self._note_columns(X)
        X = np.asarray(X)
        method = clone(self.method)
        labels = None
        most = MOST_KERNEL_ROWS if isinstance(method, KernelPCA) else MOST_ROWS
        rows = sample(np.arange(len(X)), most, self.random_state or 0)
        if isinstance(method, LinearDiscriminantAnalysis):
            y = _need_classes(y)
            rows = _by_weight(rows, weights_of(y))
            labels = y.iloc[rows].to_numpy()
        values = np.asarray(X if labels is None and len(X) <= most else X[rows], float)
        if values.shape[1] < 2 or not np.ptp(values, axis=0).any():  # nothing to blend, which the others refuse
            method = PCA(1)
        if isinstance(method, PCA) and method.svd_solver == "auto" and len(values) > values.shape[1] > 500:
            method.set_params(svd_solver="covariance_eigh")  # several times faster than what auto would take
        if isinstance(method.n_components, int):
            method.set_params(n_components=max(1, min(method.n_components, _most_components(method, values, labels))))
        self.method_ = method.fit(values, labels)
        self.dtype_ = precision(len(X))
        self.n_components_ = self.method_.transform(values[:1]).shape[1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = as_table(X)
        self._check_columns(X)
        cells = max(X.shape[1], MOST_KERNEL_ROWS) if isinstance(self.method_, KernelPCA) else X.shape[1]
        out = np.empty((len(X), self.n_components_), self.dtype_)
        return in_portions(lambda some: self.method_.transform(np.asarray(some, float)), np.asarray(X), cells, out)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"component_{at + 1}" for at in range(self.n_components_)], object)


def _need_classes(y: Any) -> pd.Series:
    labels = need_target(y, "features.extract: lda", "pca")
    if not is_classification(labels):
        raise InputError(tr("features.extract: lda parts classes, but the target is an amount. Use pca."))
    return labels


def _by_weight(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rows, repeated in proportion to their weights, for a method that takes none."""
    if not np.ptp(weights[rows]):
        return rows
    ends = np.round(weights[rows].cumsum() / weights[rows].sum() * min(10 * len(rows), MOST_ROWS)).astype(int)
    return rows.repeat(np.diff(ends, prepend=0))


def _most_components(method: Any, values: np.ndarray, labels: np.ndarray | None) -> int:
    if labels is not None:
        return min(values.shape[1], len(set(labels)) - 1)
    if isinstance(method, FastICA):  # whitening would blow up a direction that has no variance
        return int(np.linalg.matrix_rank(np.atleast_2d(np.cov(values.T)), hermitian=True, rtol=1e-10))
    return len(values) - 1 if isinstance(method, KernelPCA) else min(values.shape)


def extracts(preparation: Pipeline) -> bool:
    return preparation.named_steps.get("extract") not in (None, "passthrough")


def named_components(components: Any) -> dict[str, np.ndarray]:
    return {f"component_{at}": values for at, values in enumerate(np.asarray(components, float).T, 1)}
