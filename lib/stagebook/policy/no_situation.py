"""A log with only actions and rewards, as a plain A/B test gives."""

from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

COLUMN = "(constant)"


class Constant(TransformerMixin, BaseEstimator):
    """Gives the models the one column that they need. It tells no rows apart, so they learn each action's mean."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.is_fitted_ = True
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({COLUMN: 1.0}, X.index)
