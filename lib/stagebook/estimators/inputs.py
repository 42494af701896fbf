"""Checks an estimator's input, with scikit-learn's own errors.

Its checks cost more than a small model's prediction, and wrappers nest, so input that is plainly sound skips them.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from stagebook.features.blocks import is_float_matrix


def checked_matrix(estimator: Any, X: Any, *, fitting: bool = False) -> np.ndarray:
    """`X` as floats. An array of 32 or 64 bits is not copied."""
    if not fitting and is_float_matrix(X) and _has_fitted_width(estimator, X) and np.isfinite(X).all():
        return X
    if not fitting:
        check_is_fitted(estimator)
    finite = not get_tags(estimator).input_tags.allow_nan
    return validate_data(estimator, X, reset=fitting, dtype=[np.float64, np.float32], ensure_all_finite=finite)


def as_rows(X: Any) -> Any:
    """`X` in a form whose rows can be picked. Its values are left for the inner estimator to check."""
    if isinstance(X, pd.DataFrame) or is_float_matrix(X):
        return X
    return check_array(X, dtype=None, ensure_all_finite=False)


def checked_target(estimator: Any, X: Any, y: Any) -> pd.Series:
    """`y` as a Series, with any row metadata in its index. For a predictor, it holds floats only in regression."""
    if y is None:
        # untranslated: scikit-learn's contract with a programmer
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    labels = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(y, warn=True))
    if len(X) != len(labels):
        check_consistent_length(X, labels)
    if get_tags(estimator).estimator_type == "regressor":
        labels = labels.astype(float)
    if labels.dtype.kind == "f":
        assert_all_finite(labels.to_numpy(), input_name="y")
        if is_classifier(estimator):
            check_classification_targets(labels)
            return labels.astype("category")
    return labels.astype(object) if isinstance(labels.dtype, pd.StringDtype) else labels


def checked_weights(X: Any, sample_weight: Any) -> np.ndarray:
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (len(X),):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but needs one weight for each row.")
    if not weights.any():
        # untranslated: scikit-learn's contract with a programmer
        raise ValueError("Every sample weight is zero.")
    return weights


def _has_fitted_width(estimator: Any, X: np.ndarray) -> bool:
    if not hasattr(estimator, "n_features_in_"):
        check_is_fitted(estimator)  # if it is, it comes from a file of format 1, which did not record the width
    return X.shape[1] == getattr(estimator, "n_features_in_", X.shape[1])


def validate_frame(estimator: Any, X: Any, *, reset: bool) -> pd.DataFrame:
    """`validate_data`, but a DataFrame keeps its dtypes, and an array of numbers becomes one."""
    if not reset:
        check_is_fitted(estimator)
    if isinstance(X, pd.DataFrame):
        if reset or hasattr(estimator, "n_features_in_"):  # a format 1 file did not record its columns
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        return X
    fewest = 2 if reset else 1
    numbers = validate_data(
        estimator, X, reset=reset, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=fewest
    )
    names = getattr(estimator, "feature_names_in_", [f"x{at}" for at in range(numbers.shape[1])])
    return pd.DataFrame(numbers, columns=names)
