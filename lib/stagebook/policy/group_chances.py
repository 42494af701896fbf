"""Where whole groups got an action: a row's chances, told by what it shares with the rest of its group."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeRegressor

from stagebook.trees.questions import Questions


class GroupChances(BaseEstimator):
    """A fully grown tree over `columns`. Groups that those do not tell apart share their mean chances."""

    def __init__(self, columns: list[str], labels: list[str]) -> None:
        self.columns, self.labels = columns, labels

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """`y` has each row's chances, with a column for each of the `labels`."""
        self.classes_ = np.asarray(self.labels)
        self.questions_ = Questions().fit(X[self.columns])
        self.tree_ = DecisionTreeRegressor(random_state=0).fit(self.questions_.transform(X[self.columns]), y)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.tree_.predict(self.questions_.transform(X[self.columns]))


def shared_columns(X: pd.DataFrame, groups: np.ndarray) -> list[str]:
    """Those that vary between the groups, and within none."""
    return [name for name, values in X.items() if values.nunique() > 1 and values.groupby(groups).nunique().max() == 1]
