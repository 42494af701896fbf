"""Standard errors of a regression's effects that hold for few groups, for time and for an uneven spread.

statsmodels' clustered errors take the groups to be many. These are Bell and McCaffrey's (CR2), with Satterthwaite's
degrees of freedom for each term. With one row to a cluster they are HC2.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.scoring.intervals import TAIL
from stagebook.splitting.metadata import evidence_units, level_of, weights_of

SPANS = 6
"""Time is cut into this many for a term that moves slowly, whose errors outlast a block. A judgement."""
SLOW_SHARE, DRIFTING_SHARE = 0.1, 0.5
"""A term moves slowly, or drifts, if this share of its variance lies between the spans, beyond chance. Judgements."""
WANDERING, STEPS = 0.4, 20
"""The residuals wander if their means in so many steps of time have this autocorrelation. Chance gives it 1 in 100."""
UNEVEN = 0.1
"""Independent rows get a robust error where an even spread would make it so large this seldom. A judgement."""
MOST_UNCHECKED = 0.05
"""A term gets no error if more of its variance comes from what one cluster alone determines. A judgement."""
FEW_PAIRS = 0.05
"""So many pairs per row, as chance duplicates make, add about 5% to an error at most, and are ignored. A judgement."""
MOST_FOR_EXACT_FREEDOM = 50
"""A budget of memory. More clusters get the degrees of freedom of their effective number."""


@dataclass(frozen=True, eq=False)
class Errors:
    """Each term's standard error and its degrees of freedom. The error is NaN where it cannot be estimated."""

    sizes: np.ndarray
    freedom: np.ndarray

    @property
    def reach(self) -> np.ndarray:
        """Half the width of the 95% interval."""
        return stats.t.ppf(1 - TAIL, self.freedom) * self.sizes

    def replaced(self, where: np.ndarray, other: "Errors") -> "Errors":
        return Errors(np.where(where, other.sizes, self.sizes), np.where(where, other.freedom, self.freedom))

    def widest(self, other: "Errors", among: np.ndarray | bool = True) -> "Errors":
        return self.replaced(among & ~np.isnan(self.sizes) & ~(other.reach <= self.reach), other)


@dataclass(frozen=True, eq=False)
class Clusters:
    """How the rows of a regression depend on each other."""

    units: np.ndarray
    progress: np.ndarray | None
    """With a time, the share of the rows that come before each row."""
    weighted: bool

    @classmethod
    def of(cls, y: pd.Series) -> "Clusters":
        times = level_of(y, "time")
        progress = None if times is None else np.searchsorted(np.sort(times), times) / len(y)
        return cls(evidence_units(y), progress, bool(np.ptp(weights_of(y))))

    def spans(self, most: int) -> np.ndarray:
        """Each row's span of time, numbered in order. No moment is divided."""
        assert self.progress is not None
        return np.unique(np.floor(self.progress * most), return_inverse=True)[1]

    @property
    def count(self) -> int:
        return int(self.units.max()) + 1

    @property
    def joins_rows(self) -> bool:
        sizes = np.bincount(self.units)
        return bool(sizes.max() > 2 or (sizes == 2).sum() > np.ceil(FEW_PAIRS * len(self.units)))


def classical_errors(fitted: Any, contrasts: np.ndarray) -> Errors:
    """`contrasts` has a line per effect, which is that combination of the fitted parameters."""
    variances = ((contrasts @ np.asarray(fitted.normalized_cov_params)) * contrasts).sum(axis=1) * fitted.scale
    freedom = np.inf if hasattr(fitted, "family") else fitted.df_resid
    return Errors(np.sqrt(variances), np.full(len(contrasts), freedom))


def sound_errors(fitted: Any, contrasts: np.ndarray, clusters: Clusters) -> Errors:
    """For each effect, the classical error or the robust one, whichever gives the wider interval.

    A robust error alone is far too small for a rare level whose rows happen to be alike, as with a mostly zero target.
    """
    errors = classical_errors(fitted, contrasts)
    if clusters.joins_rows or clusters.weighted:
        errors = errors.widest(_clustered(fitted, contrasts, clusters.units))
    elif not hasattr(fitted, "family"):  # the spread of a class follows from its probability
        robust = _clustered(fitted, contrasts, clusters.units)
        by_chance = np.sqrt(stats.chi2.isf(UNEVEN, robust.freedom) / robust.freedom)
        errors = errors.widest(robust, robust.sizes > by_chance * errors.sizes)
    if clusters.progress is None:
        return errors
    spans = clusters.spans(SPANS)
    slowness = _share_between(fitted.model.exog, spans)
    if (slow := slowness > SLOW_SHARE).any():
        errors = errors.widest(_clustered(fitted, contrasts, spans), slow)
    if _wanders(_as_least_squares(fitted)[1], clusters.spans(STEPS)):
        return Errors(np.where(slowness > DRIFTING_SHARE, np.nan, errors.sizes), errors.freedom)
    return errors


def _wanders(residuals: np.ndarray, steps: np.ndarray) -> bool:
    """Any two things that wander seem linked, however their errors are clustered."""
    means = np.bincount(steps, residuals) / np.bincount(steps)
    return bool(means[1:] @ means[:-1] > WANDERING * (means @ means))


def _share_between(terms: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Of each term's variance, less twice what chance would put there."""
    between = pd.DataFrame(terms).groupby(spans).transform("mean").var(ddof=0).to_numpy()
    return between / np.where(np.ptp(terms, axis=0) > 0, terms.var(axis=0), np.inf) - 2 * spans.max() / len(spans)


def _clustered(fitted: Any, contrasts: np.ndarray, clusters: np.ndarray) -> Errors:
    terms, residuals = _as_least_squares(fitted)
    basis, triangle = np.linalg.qr(terms)
    directions = np.linalg.solve(triangle.T, contrasts.T)
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    starts, exact = np.cumsum(sizes) - sizes, len(sizes) <= MOST_FOR_EXACT_FREEDOM
    pulls, shares, overlaps = [], [], []
    for size in np.unique(sizes):  # clusters of one size are worked as a stack
        rows = order[starts[sizes == size, None] + np.arange(size)]
        own = basis[rows]
        adjusted, checked = (
            (part.reshape(rows.size, -1) @ directions).reshape(*rows.shape, -1) for part in _unshrunk(own)
        )
        pulls.append(np.einsum("crt,cr->ct", adjusted, residuals[rows]))
        shares.append((checked**2).sum(axis=1))
        if exact:
            overlaps.append(own.transpose(0, 2, 1) @ adjusted)
    share = np.concatenate(shares)
    total, squares = share.sum(axis=0), (share**2).sum(axis=0)
    if exact:
        overlap = np.concatenate(overlaps).transpose(2, 0, 1)
        squares += ((overlap @ overlap.transpose(0, 2, 1) * (1 - np.eye(len(sizes)))) ** 2).sum(axis=(1, 2))
    freedom = total**2 / np.maximum(squares, np.finfo(float).tiny) - (0 if exact else 1)
    known = total > (1 - MOST_UNCHECKED) * (directions**2).sum(axis=0)
    return Errors(np.where(known, np.linalg.norm(np.concatenate(pulls), axis=0), np.nan), np.maximum(freedom, 1))


def _as_least_squares(fitted: Any) -> tuple[np.ndarray, np.ndarray]:
    """The weighted terms and residuals. A logistic regression is least squares at its last step."""
    if not hasattr(fitted, "family"):
        return fitted.model.wexog, np.asarray(fitted.wresid)
    chances, weights = np.asarray(fitted.mu), fitted.model.iweights
    spread = np.sqrt(np.maximum(chances * (1 - chances), 1e-12))
    residuals = (fitted.model.endog - chances) * np.sqrt(weights) / spread
    return fitted.model.exog * (np.sqrt(weights) * spread)[:, None], residuals


def _unshrunk(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A fit shrinks each cluster's residuals by its leverage. These are its rows, enlarged to make up for that.

    The second array holds its rows as they are. Both leave out what the cluster alone determines.
    """
    flat = own if own.shape[1] <= own.shape[2] else own.transpose(0, 2, 1)
    leverage, axes = np.linalg.eigh(flat @ flat.transpose(0, 2, 1))
    free = leverage[:, :, None] < 1 - 1e-8
    along = axes.transpose(0, 2, 1) @ flat * free
    enlarged, plain = axes @ (along / np.sqrt(np.where(free, 1 - leverage[:, :, None], 1))), axes @ along
    return (enlarged, plain) if flat is own else (enlarged.transpose(0, 2, 1), plain.transpose(0, 2, 1))
