"""Kernel ridge regression with a Laplace kernel and a learned distance. One solution serves any number of classes.

Points lie on a grid of whole numbers, so their squared distances are exact in 32 bits, which are twice as quick as 64.
A row's answer is thus the same alone or in a batch.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import is_classifier

from stagebook.compute.parallel import parallel_map
from stagebook.compute.rows import in_steps
from stagebook.estimators.direct import DirectClassifier, DirectLearner, DirectRegressor
from stagebook.estimators.distance import REACH, learn_directions
from stagebook.splitting.metadata import units_of

GRID = 400
"""Steps to the rows' spread."""
RADIUS = 2000
"""Points further out are drawn in to it. The square of twice this is under 2²⁴, and so is exact."""
PENALTIES = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10])
ROWS_FOR_PENALTY = 400
"""A budget of time: they cost an eigendecomposition."""
FIRMER, LEAST_FIRM_PENALTY = 10, 0.3
"""Among several classes, so few rows hardly show how they overlap. So a firmer penalty is tried on all the rows."""
ROWS_FOR_LINK = 1500
"""Left-out rows that set the three numbers of the link. A budget of time."""
LINK_PENALTY = 0.02
CELLS_AT_ONCE = 100_000
"""Rows times landmarks in one step of a prediction: few enough to stay in the processor's cache."""
ROWS_PER_CALL = 2500
FEWEST_CELLS_TO_SHARE = 60_000_000
"""From here, a prediction is worth starting workers for. A served request has fewer."""
SOFTNESS, LEAST_SHARE = 0.02, 0.005
"""A fitted share can fall below 0. It is bent away from there over about the first, and towards the second."""


class _Solution(NamedTuple):
    loss: float
    """For classes, the log loss of left-out rows."""
    penalty: float
    coef: np.ndarray
    link: np.ndarray


class _KernelRidge(DirectLearner):
    landmarks: int
    random_state: int | None

    def _penalty(self) -> float | None:
        raise NotImplementedError

    def _learn(self, X: np.ndarray, y: pd.Series, targets: np.ndarray, weights: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        units = units_of(y)
        rows = rng.permutation(len(X))[: self.landmarks]
        rows = rows[np.argsort(rng.permutation(units.max() + 1)[units[rows]], kind="stable")]  # a unit stays together
        self.start_ = np.average(targets, axis=0, weights=weights)
        X, targets, weights, units = X[rows], targets[rows], weights[rows], units[rows]
        residuals = targets - self.start_
        self.directions_ = GRID * learn_directions(self._standardised(X), residuals, rng)
        points = self._points(X)
        self.landmarks_ = _as_landmarks(points)

        few = slice(-ROWS_FOR_PENALTY, None)
        near = _closeness(points[few], self.landmarks_[:, few]).astype(float)
        penalties = [self._penalty() or _best_penalty(near, residuals[few], weights[few], units[few])]
        if targets.shape[1] > 2 and self._penalty() is None:
            penalties.append(max(LEAST_FIRM_PENALTY, FIRMER * penalties[0]))
        solutions = [self._solved(penalty, points, targets, weights, units) for penalty in penalties]
        _, self.penalty_, self.coef_, self.link_ = min(solutions, key=lambda solution: float(f"{solution.loss:.4g}"))

    def _solved(
        self, penalty: float, points: np.ndarray, targets: np.ndarray, weights: np.ndarray, units: np.ndarray
    ) -> _Solution:
        residuals = targets - self.start_
        system = _closeness(points, self.landmarks_)
        system.flat[:: len(points) + 1] += penalty / weights
        factor = linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
        coef = linalg.cho_solve((factor, True), residuals.astype(np.float32), check_finite=False).astype(float)
        if not is_classifier(self):
            return _Solution(0.0, penalty, coef, np.empty(0))
        last = slice(-ROWS_FOR_LINK, None)
        corner = factor[last, last].astype(float)  # enough for the same corner of the inverse
        root = linalg.lapack.dtrtri(corner, lower=True, overwrite_c=True)[0]
        fitted = residuals[last] - _left_out_errors(root.T, coef[last], units[last]) + self.start_
        link, loss = _fit_link(self._link_terms(fitted), targets[last], weights[last])
        return _Solution(loss, penalty, coef, link)

    def _points(self, X: np.ndarray) -> np.ndarray:
        """With two more columns, so that a product with the landmarks gives the squared distances."""
        points = self._standardised(X) @ self.directions_
        points = np.rint(points * (RADIUS / np.maximum(np.linalg.norm(points, axis=1), RADIUS))[:, None])
        return np.column_stack([points, (points**2).sum(axis=1), np.ones(len(X))]).astype(np.float32)

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        shares = [(X[at : at + ROWS_PER_CALL],) for at in range(0, len(X), ROWS_PER_CALL)]
        is_long = len(X) * len(self.coef_) >= FEWEST_CELLS_TO_SHARE
        return np.vstack(parallel_map(self._share_of_outputs, shares, jobs=None if is_long else 1))

    def _share_of_outputs(self, X: np.ndarray) -> np.ndarray:
        def summed(points: np.ndarray) -> np.ndarray:
            return _closeness(points, self.landmarks_).astype(float) @ self.coef_

        step = max(self.coef_.shape[1], 16, CELLS_AT_ONCE // len(self.coef_))
        fitted = in_steps(summed, self._points(X), step) + self.start_
        return softmax(self._link_terms(fitted) @ self.link_, axis=1) if is_classifier(self) else fitted

    def _link_terms(self, shares: np.ndarray) -> np.ndarray:
        """What the logarithms of the probabilities are a weighted sum of."""
        positive = np.maximum(shares, 0) + SOFTNESS * np.log1p(np.exp(-np.abs(shares) / SOFTNESS)) + LEAST_SHARE
        usual = np.broadcast_to(np.log(np.maximum(self.start_, 1e-12)), shares.shape)
        return np.stack([shares, np.log(positive), usual], axis=-1)


class KernelRidgeRegressor(DirectRegressor, _KernelRidge):
    """Predicts an amount from the training rows that are close, by a distance that ignores irrelevant features.

    It learns from at most `landmarks` rows, and keeps them as scaled points. Unless given, the penalty `alpha` is the
    one with the least leave-one-out error.

    >>> X, y = sb.open_study("concrete").training_data()
    >>> sb.KernelRidgeRegressor(random_state=0).fit(X[:700], y[:700]).score(X[:700], y[:700]) > 0.9
    True
    """

    def __init__(self, alpha: float | None = None, landmarks: int = 4000, random_state: int | None = None) -> None:
        self.alpha = alpha
        self.landmarks = landmarks
        self.random_state = random_state

    def _penalty(self) -> float | None:
        return None if self.alpha is None else max(self.alpha, PENALTIES[0])


class KernelRidgeClassifier(DirectClassifier, _KernelRidge):
    """The same as `KernelRidgeRegressor` for classes, with `C` as the inverse of the penalty.

    It fits each class's share. Those become probabilities by a link that is fitted on left-out rows.

    >>> X, y = sb.open_study("default").training_data()
    >>> X = X.select_dtypes("number")
    >>> sb.KernelRidgeClassifier(random_state=0).fit(X, y).score(X, y) > 0.8
    True
    """

    def __init__(self, C: float | None = None, landmarks: int = 4000, random_state: int | None = None) -> None:
        self.C = C
        self.landmarks = landmarks
        self.random_state = random_state

    def _penalty(self) -> float | None:
        return None if self.C is None else max(1 / self.C, PENALTIES[0])


def _as_landmarks(points: np.ndarray) -> np.ndarray:
    return np.vstack([-2 * points[:, :-2].T, points[:, -1], points[:, -2]])


def _closeness(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    values = points @ landmarks
    np.sqrt(values, out=values)
    values *= np.float32(-1 / (GRID * REACH))
    return np.exp(values, out=values)


def _best_penalty(closeness: np.ndarray, residuals: np.ndarray, weights: np.ndarray, units: np.ndarray) -> float:
    roots = np.sqrt(weights)[:, None]
    sizes, axes = linalg.eigh(roots * closeness * roots.T, driver="evd")
    projected = axes.T @ (roots * residuals)

    def loss(penalty: float) -> float:
        shrunk = axes / (sizes + penalty)
        return float((_left_out_errors(axes / np.sqrt(sizes + penalty), shrunk @ projected, units) ** 2).sum())

    return float(min(PENALTIES[::-1], key=lambda penalty: float(f"{loss(penalty):.6g}")))


def _left_out_errors(root: np.ndarray, coef: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each row's error had its whole unit been left out. `root @ root.T` is the inverse of the penalised kernel."""
    errors = coef / np.einsum("ij,ij->i", root, root)[:, None]
    for rows in np.split(np.arange(len(units)), np.flatnonzero(np.diff(units)) + 1):
        if 1 < len(rows) < len(units):
            errors[rows] = np.linalg.solve(root[rows] @ root[rows].T, coef[rows])
    return errors


def _fit_link(terms: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """With its loss. A weak pull towards the shares as they are keeps it finite where the classes never overlap."""
    plain = np.array([0.0, 1, 0])

    def loss(link: np.ndarray) -> tuple[float, np.ndarray]:
        logs, away = log_softmax(terms @ link, axis=1), link - plain
        slope = np.tensordot(weights[:, None] * (np.exp(logs) - truth), terms, 2)
        return -weights @ logs[truth] + LINK_PENALTY * away @ away / 2, slope + LINK_PENALTY * away

    bounds = [(0, None), (0, None), (None, None)]
    found = minimize(loss, plain, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-12})
    return found.x, found.fun
