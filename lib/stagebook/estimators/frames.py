"""scikit-learn's input checks, for estimators whose steps need named columns of mixed types."""

from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted, validate_data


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
