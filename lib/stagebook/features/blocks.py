"""What the encoders share: the checks of their input, the size of their output, and the target as numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.splitting.metadata import as_labels, is_classification

MOST_ROWS_IN_DOUBLE = 100_000
"""Beyond this, halving the features' memory is worth the digits that it loses."""
MOST_CLASSES = 20
"""Each class costs a column per encoded category, and the rarest classes say the least."""


class FeatureStep(TransformerMixin, BaseEstimator):
    """A transformer that takes the columns that it was fitted on, in their order."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _note_columns(self, X: Any) -> None:
        validate_data(self, X, skip_check_array=True)

    def _check_columns(self, X: Any) -> None:
        if not hasattr(self, "n_features_in_"):
            check_is_fitted(self)
        # Files of format 1 may hold no record of the columns.
        expected = getattr(self, "n_features_in_", X.shape[1])
        if expected != X.shape[1]:
            raise ValueError(  # untranslated: scikit-learn's checks look for these words
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting {expected} features as input."
            )
        names = getattr(self, "feature_names_in_", None)
        if names is not None and isinstance(X, pd.DataFrame) and X.columns.tolist() != names.tolist():
            validate_data(self, X, reset=False, skip_check_array=True)  # slow, so only for its account of the fault


def is_float_matrix(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in (np.float64, np.float32)


def as_floats(X: Any) -> np.ndarray:
    """Of what `as_table` gave. It is not to be written to."""
    return X.to_numpy(float) if isinstance(X, pd.DataFrame) else np.asarray(X, float)


def as_table(X: Any, *, fitting: bool = False) -> Any:
    """A DataFrame or a matrix of floats as it is, since checking is slow. Anything else as a checked array."""
    if isinstance(X, pd.DataFrame) or is_float_matrix(X):
        return X
    return check_array(X, ensure_all_finite=False, ensure_min_samples=int(fitting))


def precision(rows: int) -> str:
    """The dtype that a step gives out if it was fitted on so many rows."""
    return "float64" if rows <= MOST_ROWS_IN_DOUBLE else "float32"


def has_target(y: Any) -> bool:
    return y is not None and bool(as_labels(y).notna().any())


def need_target(y: Any, method: str, instead: str) -> pd.Series:
    if not has_target(y):
        raise InputError(
            tr("{method} learns from a target, and this study has none. Use {instead}.", method=method, instead=instead)
        )
    return as_labels(y)


def target_classes(y: pd.Series) -> list[Any]:
    """The classes that get a column in `target_block`: the second of two, or the commonest of more."""
    if not is_classification(y):
        return []
    classes = sorted(y.value_counts().sort_index().nlargest(MOST_CLASSES).index.tolist())
    return classes[1:] if len(classes) == 2 else classes


def target_block(y: pd.Series) -> np.ndarray:
    """One column for regression, or 0/1 columns for classes."""
    if not is_classification(y):
        return y.to_numpy(float)[:, None]
    return np.column_stack([(y == label).to_numpy(float) for label in target_classes(y)])
