"""The terms of a classical regression, made from a table's columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from stagebook.compute.fitting import quietly
from stagebook.compute.rows import sample
from stagebook.display.aliases import shown
from stagebook.display.labels import in_natural_order
from stagebook.display.made_names import made_name
from stagebook.display.words import FEWEST_NAMED
from stagebook.language import N_, tr
from stagebook.params.section import Kind
from stagebook.table.dates import are_open_ends

POOLED = "(rare levels)"
ROWS_TO_OVERLAP = 500
"""Of each class. A budget of time: classes that overlap in a sample overlap in all the rows."""
OWN_SHARES = (0.5, 0.99)
"""A leverage is high from three times the mean, by the usual rule of thumb, kept within these. A judgement."""

Reference = Literal["commonest", "first"]


@dataclass(frozen=True, eq=False)
class Design:
    """The design matrix: columns in their original units, and categories against a reference level."""

    terms: pd.DataFrame
    """With an intercept, and with no term that earlier ones determine."""
    references: dict[str, str]
    aliased: list[str]
    titles: dict[str, str]
    """How pages name the terms whose names hold a word of ours."""

    def titled(self, terms: Iterable[str]) -> list[str]:
        return [self.titles.get(term) or made_name(term) for term in terms]


def count_terms(cleaned: pd.DataFrame, kinds: dict[str, Kind]) -> int:
    levels = (len(set(_levels(cleaned[name])[1])) - 1 for name in cleaned if kinds[name] == "category")
    return 1 + sum(levels) + sum(kinds[name] in ("number", "date") for name in cleaned)


def make_design(
    cleaned: pd.DataFrame, kinds: dict[str, Kind], positive: np.ndarray | None, reference: Reference = "commonest"
) -> Design:
    """Dates count in years. Free text has no terms. `positive` marks one class's rows, in a logistic regression."""
    terms = {"intercept": np.ones(len(cleaned))}
    references, titles = {}, {"intercept": tr("intercept")}

    def term(wording: str, column: object) -> str:
        titles[key := wording.format(column=column)] = tr(wording, column=column)
        return key

    for name, values in cleaned.items():
        if kinds[str(name)] == "number":
            terms[term(N_("{column} (column)"), name) if name == "intercept" else str(name)] = values.to_numpy(float)
        elif kinds[str(name)] == "date":
            if (is_open := are_open_ends(values.to_numpy())).any():
                terms[term(N_("{column} (open end)"), name)] = is_open.astype(float)
            years = (values.mask(is_open) - values[~is_open].min()) / pd.Timedelta(days=365.25)
            terms[term(N_("{column} (years)"), name)] = years.fillna(years.median()).fillna(0).to_numpy()
        elif kinds[str(name)] == "category":
            codes, labels = _levels(values)
            others = sorted(set(labels), key=lambda level: (level.startswith("("), level.casefold(), level))
            references[str(name)] = _reference(others, labels[codes], positive, reference)
            others.remove(references[str(name)])
            others.sort(key=lambda level: (level.startswith("("), in_natural_order(level.casefold())))
            terms |= {f"{name}={level}": (labels == level)[codes].astype(float) for level in others}
    everything = pd.DataFrame(terms)
    independent = _independent(everything.to_numpy())
    return Design(everything.loc[:, independent], references, list(everything.columns[~independent]), titles)


def stand_alone(terms: pd.DataFrame) -> np.ndarray:
    """The rows whose own targets could be read from the effects.

    They are the few in which a term differs from all the other rows, and those that mostly set their own fitted value.
    """
    values = terms.to_numpy()
    differs = values != np.median(values, axis=0)
    few = differs[:, differs.sum(axis=0) < FEWEST_NAMED].any(axis=1)
    leverage = (np.linalg.qr(np.column_stack([values[:, 0], *scale(values).T[1:]]))[0] ** 2).sum(axis=1)
    return few | (leverage > np.clip(3 * leverage.mean(), *OWN_SHARES))


def is_separated(terms: pd.DataFrame, positive: np.ndarray) -> bool:
    """Whether some weighted sum of the terms is above zero for all of one class, and below it for all of the other."""
    values = terms.to_numpy()
    rows = np.concatenate([sample(np.flatnonzero(positive == side), ROWS_TO_OVERLAP) for side in (0, 1)])
    return _line_parts(values[rows], positive[rows]) and (len(rows) == len(values) or _line_parts(values, positive))


@quietly()
def _line_parts(values: np.ndarray, positive: np.ndarray) -> bool:
    if not np.ptp(positive):
        return True
    line = LogisticRegression(C=1e10, solver="newton-cholesky", tol=1e-10, max_iter=30)
    standard = scale(values)
    return bool((line.fit(standard, positive).predict(standard) == positive).all())


def _reference(levels: list[str], rows: np.ndarray, positive: np.ndarray | None, rule: Reference) -> str:
    """Every other level's effect is as uncertain as the reference is, and has no limit if that holds one class only.

    Of two levels the first serves as well as the commonest, and keeps yes against no.
    """
    if positive is not None:
        shares = pd.Series(positive).groupby(rows).mean()
        levels = [level for level in levels if 0 < shares[level] < 1] or levels
    if rule == "first" or len(counts := pd.Series(rows).value_counts()) <= 2:
        return levels[0]
    return max(levels, key=lambda level: (level != POOLED, counts[level]))


def _levels(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's code, and each code's level as pages show it. Rare labels share one level."""
    codes, labels = pd.factorize(values.fillna("(missing)"))
    levels = np.array([shown(values.name, label) for label in labels], object)
    return codes, np.where(np.bincount(codes) >= FEWEST_NAMED, levels, POOLED)


def _independent(matrix: np.ndarray) -> np.ndarray:
    """Which columns add something to those before them, by a Cholesky factorisation that skips those that do not."""
    centred = matrix[:, 1:] - matrix[:, 1:].mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    varying = norms > 1e-12 * np.linalg.norm(matrix[:, 1:], axis=0)
    centred /= np.where(varying, norms, np.inf)
    left = centred.T @ centred
    kept = np.zeros(len(norms), bool)
    for at in range(len(kept)):
        if left[at, at] > 1e-8:
            kept[at] = True
            left -= np.outer(left[:, at], left[at]) / left[at, at]
    return np.concatenate([[True], kept])
