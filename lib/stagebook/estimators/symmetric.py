"""Boosting of symmetric trees. CatBoost grows them, and the model keeps them as plain arrays.

So a saved model needs neither CatBoost nor pickle, and reads the same whatever CatBoost's version.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier

from stagebook.estimators.inputs import checked_matrix, checked_target, checked_weights
from stagebook.estimators.wrappers import LOG_HEADROOM
from stagebook.importing import import_quickly

CELLS_AT_ONCE = 250_000
"""Rows times trees in one step of a prediction: few enough to stay in the processor's cache."""
GRAIN = 2.0**-36
"""Leaves are multiples of this, so their sum is exact, and the same for a row alone or in a batch."""
LEAST_POWER = 1.2
"""A leaf's Newton step is at most 1 / (power - 1). At a power of 1, one wild count can blow it up. A judgement."""
LEAF_PENALTY = 30
"""For the same reason, ten times CatBoost's. Set on five public tables of counts and spending."""


class _SymmetricBoosting(BaseEstimator):
    """All the nodes at one depth of a tree ask the same question, which smooths the model and makes it quick.

    The settings are named as in `HistGradientBoostingRegressor`, and so is the way of stopping early: on `X_val`,
    or else on a random tenth of the rows.
    """

    def __init__(
        self,
        max_depth: int = 6,
        *,
        learning_rate: float = 0.06,
        max_iter: int = 750,
        max_features: float = 0.3,
        early_stopping: bool = False,
        n_iter_no_change: int = 12,
        random_state: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_features = max_features
        self.random_state = random_state
        self.early_stopping = early_stopping
        self.n_iter_no_change = n_iter_no_change

    def __sklearn_clone__(self) -> Self:
        """Fits run in workers. Loaded before they fork, CatBoost loads once, and the manifest gets its version."""
        import_quickly("catboost")
        return super().__sklearn_clone__()

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        from catboost import CatBoost, Pool

        X = checked_matrix(self, X, fitting=True).astype(np.float32, copy=False)
        y = np.asarray(checked_target(self, X, y))
        if sample_weight is not None:
            sample_weight = checked_weights(X, sample_weight)
        if self.early_stopping and X_val is None and (held := self._tenth(y)).any():
            weights = np.ones(len(y)) if sample_weight is None else sample_weight
            X_val, y_val, sample_weight_val = X[held], y[held], weights[held]
            X, y, sample_weight = X[~held], y[~held], weights[~held]
        loss, self.start_ = self._prepare(y)
        self.validation_score_ = np.zeros(1)
        if not np.ptp(target := self._coded(y)) or not np.ptp(X, axis=0).any():  # CatBoost refuses these
            return self._keep([])
        booster = CatBoost(self._settings(len(X)) | {"loss_function": loss})
        held_out = None
        if self.early_stopping and X_val is not None:
            held_out = Pool(np.asarray(X_val, np.float32), self._coded(y_val), weight=sample_weight_val, thread_count=1)
            booster.set_params(early_stopping_rounds=self.n_iter_no_change)
        booster.fit(Pool(X, target, weight=sample_weight, thread_count=1), eval_set=held_out)
        if held_out:
            self.validation_score_ = -np.array([np.inf, *booster.get_evals_result()["validation"][loss]])
        with TemporaryDirectory() as folder:
            booster.save_model(file := str(Path(folder, "trees.json")), format="json")
            grown = json.loads(Path(file).read_text(encoding="utf-8"))
        self.start_ = np.array(grown["scale_and_bias"][1], float)
        return self._keep(grown["oblivious_trees"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _prepare(self, y: np.ndarray) -> tuple[str, np.ndarray]:
        """CatBoost's name for the loss, and the sums of a model that has no trees."""
        raise NotImplementedError

    def _coded(self, y: Any) -> np.ndarray:
        raise NotImplementedError

    def _tenth(self, y: np.ndarray) -> np.ndarray:
        """Marks the rows to hold out. Each class keeps a row."""
        held = np.random.default_rng(self.random_state).random(len(y)) < 0.1
        held[np.unique(y, return_index=True)[1] if is_classifier(self) else 0] = False
        return held

    def _settings(self, rows: int) -> dict[str, Any]:
        return {
            "depth": self.max_depth,
            "learning_rate": self.learning_rate,
            "iterations": self.max_iter,
            "rsm": self.max_features,
            "random_seed": self.random_state or 0,
            "border_count": 63 if rows < 10_000 else 128,  # fewer bins are quicker, and few rows need no more
            "leaf_estimation_iterations": 1,
            "thread_count": 1,
            "logging_level": "Silent",
            "allow_writing_files": False,
        }

    def _keep(self, trees: list[dict[str, Any]]) -> Self:
        """`asked_` numbers each tree's questions. Question 0, to which no row says yes, pads a shallow tree."""
        questions = {(0, np.inf): 0}
        self.asked_ = np.zeros((self.max_depth, len(trees)), np.int32)
        self.leaves_ = np.zeros((len(self.start_), len(trees), 2**self.max_depth))
        for number, tree in enumerate(trees):
            for depth, split in enumerate(tree["splits"] or []):
                question = split["float_feature_index"], split["border"]
                self.asked_[depth, number] = questions.setdefault(question, len(questions))
            values = np.reshape(tree["leaf_values"], (-1, len(self.start_))).T
            self.leaves_[:, number, : values.shape[1]] = np.round(values / GRAIN) * GRAIN
        self.n_iter_ = len(trees)
        self.features_ = np.array([feature for feature, _ in questions])
        self.borders_ = np.array([border for _, border in questions], np.float32)
        return self

    def _sums(self, X: Any) -> np.ndarray:
        """A row's answers to a tree's questions are the bits of its leaf's number."""
        X = checked_matrix(self, X).astype(np.float32, copy=False)
        outputs, trees, leaves = self.leaves_.shape
        sums = np.empty((len(X), outputs))
        step = max(16, CELLS_AT_ONCE // max(trees, 1))
        firsts = leaves * np.arange(trees)[:, None]
        bits = np.min_scalar_type(leaves - 1)
        for start in range(0, len(X), step):
            answers = (X[start : start + step].T[self.features_] > self.borders_[:, None]).view(np.uint8)
            leaf = np.zeros((trees, answers.shape[1]), bits)
            for asked in self.asked_[::-1]:
                leaf += leaf + answers[asked]  # shifts in one bit, in place
            reached = firsts + leaf
            for output, values in enumerate(self.leaves_):
                sums[start : start + step, output] = values.take(reached).sum(axis=0)
        return sums + self.start_


class SymmetricBoostingRegressor(RegressorMixin, _SymmetricBoosting):
    """Gradient boosting of symmetric trees for an amount, by CatBoost: all nodes at one depth ask one question.

    That smooths the model and makes it quick. The settings are named as in `HistGradientBoostingRegressor`.

    >>> X, y = sb.open_study("concrete").training_data()
    >>> sb.SymmetricBoostingRegressor(max_iter=100, random_state=0).fit(X, y).score(X, y) > 0.8
    True
    """

    def _prepare(self, y: np.ndarray) -> tuple[str, np.ndarray]:
        """CatBoost holds the target in 32 bits, so it gets one of mean 0 and spread 1."""
        self.mean_ = float(y.mean())
        self.spread_ = float(y.std()) or 1.0
        return "RMSE", np.zeros(1)

    def _coded(self, y: Any) -> np.ndarray:
        return (np.asarray(y, float) - self.mean_) / self.spread_

    def predict(self, X: Any) -> np.ndarray:
        return self._sums(X)[:, 0] * self.spread_ + self.mean_


class TweedieBoostingRegressor(RegressorMixin, _SymmetricBoosting):
    """Boosting of symmetric trees whose effects multiply, by the Tweedie deviance. A `power` of 1 is Poisson's."""

    def __init__(
        self,
        max_depth: int = 6,
        *,
        power: float = 1.5,
        learning_rate: float = 0.06,
        max_iter: int = 750,
        max_features: float = 0.3,
        early_stopping: bool = False,
        n_iter_no_change: int = 12,
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            max_depth,
            learning_rate=learning_rate,
            max_iter=max_iter,
            max_features=max_features,
            early_stopping=early_stopping,
            n_iter_no_change=n_iter_no_change,
            random_state=random_state,
        )
        self.power = power

    def _prepare(self, y: np.ndarray) -> tuple[str, np.ndarray]:
        """CatBoost starts from a prediction of 1, so it gets a target of mean 1."""
        if y.min() < 0:
            # untranslated: scikit-learn's contract with a programmer
            raise ValueError("The Tweedie deviance needs a target that is never negative.")
        self.mean_ = float(y.mean())
        self.ceiling_ = float(y.max() * np.exp(LOG_HEADROOM))
        return f"Tweedie:variance_power={max(self.power, LEAST_POWER):g}", np.zeros(1)

    def _settings(self, rows: int) -> dict[str, Any]:
        return super()._settings(rows) | {"l2_leaf_reg": LEAF_PENALTY}

    def _coded(self, y: Any) -> np.ndarray:
        return np.asarray(y, float) / (self.mean_ or 1.0)

    def predict(self, X: Any) -> np.ndarray:
        return np.minimum(np.exp(self._sums(X)[:, 0]) * self.mean_, self.ceiling_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class SymmetricBoostingClassifier(ClassifierMixin, _SymmetricBoosting):
    """Gradient boosting of symmetric trees for classes, by CatBoost: all nodes at one depth ask one question.

    That smooths the model and makes it quick. The settings are named as in `HistGradientBoostingClassifier`.

    >>> X, y = sb.open_study("default").training_data()
    >>> X = X.select_dtypes("number")
    >>> sb.SymmetricBoostingClassifier(max_iter=50, random_state=0).fit(X, y).score(X, y) > 0.8
    True
    """

    def _prepare(self, y: np.ndarray) -> tuple[str, np.ndarray]:
        self.classes_, counts = np.unique(y, return_counts=True)
        return ("Logloss", np.diff(np.log(counts))) if len(counts) == 2 else ("MultiClass", np.log(counts))

    def _coded(self, y: Any) -> np.ndarray:
        return np.searchsorted(self.classes_, np.asarray(y))

    def predict_proba(self, X: Any) -> np.ndarray:
        return as_probabilities(self._sums(X), len(self.classes_))

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def as_probabilities(sums: np.ndarray, classes: int) -> np.ndarray:
    """From boosting's sums. Two classes have one column between them: the log odds of the second."""
    return softmax(np.hstack([np.zeros_like(sums), sums]) if classes == 2 else sums, axis=1)
