"""The terms of an inference table: columns in their original units, and categories against their first level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind

POOLED = "(rare levels)"


@dataclass(frozen=True, eq=False)
class Design:
    terms: pd.DataFrame
    """With an intercept, and with no term that earlier ones determine."""
    references: dict[str, str]
    aliased: list[str]


def count_terms(mended: pd.DataFrame, kinds: dict[str, Kind]) -> int:
    levels = (len(set(_levels(mended[name])[1])) - 1 for name in mended if kinds[name] == "category")
    return 1 + sum(levels) + sum(kinds[name] in ("number", "date") for name in mended)


def make_design(mended: pd.DataFrame, kinds: dict[str, Kind]) -> Design:
    """Dates count in years. Free text has no terms."""
    terms, references = {"intercept": np.ones(len(mended))}, {}
    for name, values in mended.items():
        if kinds[str(name)] == "number":
            terms[f"{name} (column)" if name == "intercept" else str(name)] = values.to_numpy(float)
        elif kinds[str(name)] == "date":
            years = (values - values.min()) / pd.Timedelta(days=365.25)
            terms[f"{name} (years)"] = years.fillna(years.median()).fillna(0).to_numpy()
        elif kinds[str(name)] == "category":
            codes, labels = _levels(values)
            first, *others = sorted(set(labels), key=lambda level: (level.startswith("("), level.casefold(), level))
            references[str(name)] = first
            terms |= {f"{name}={level}": (labels == level)[codes].astype(float) for level in others}
    everything = pd.DataFrame(terms)
    independent = _independent(everything.to_numpy())
    return Design(everything.loc[:, independent], references, list(everything.columns[~independent]))


def _levels(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's code, and each code's level. Rare labels share one level."""
    codes, labels = pd.factorize(values.fillna("(missing)"))
    return codes, np.where(np.bincount(codes) >= FEWEST_NAMED, labels.to_numpy(object), POOLED)


def _independent(matrix: np.ndarray) -> np.ndarray:
    """Which columns add something to those before them, by a Cholesky factorisation that skips those that do not."""
    centred = matrix[:, 1:] - matrix[:, 1:].mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    varying = norms > 1e-12 * np.linalg.norm(matrix[:, 1:], axis=0)
    centred /= np.where(varying, norms, np.inf)
    left, kept = centred.T @ centred, np.zeros(len(norms), bool)
    for at in range(len(kept)):
        if left[at, at] > 1e-8:
            kept[at] = True
            left -= np.outer(left[:, at], left[at]) / left[at, at]
    return np.concatenate([[True], kept])
