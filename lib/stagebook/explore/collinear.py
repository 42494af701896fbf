"""Find columns that say the same thing: close pairs, and numbers that are nearly a sum of others."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from stagebook.display.words import count, names, quoted
from stagebook.explore.columns import Column, Kinds
from stagebook.explore.pairs import relate_pairs
from stagebook.findings import Check, Finding
from stagebook.language import sentences, tr

CLOSE = 0.95
"""A judgement: far above ordinary correlation, so that only near-duplicates are reported."""
EXPLAINED = 0.99
"""The R² of a variance inflation factor of 100."""
MOST_FINDINGS = 3
MOST_TERMS = 12
MOST_TRIED = 100
FEWEST_ROWS = 10
RIDGE = 1e-9
"""Keeps an exact sum from making the correlations singular."""


def check_collinear(frame: pd.DataFrame, kinds: Kinds = None) -> Check:
    """Look for groups of columns with a strength of 0.95 or more, and for a number that others explain to 99%.

    >>> rows = pd.DataFrame({"metres": np.arange(50.0), "feet": np.arange(50.0) * 3.28})
    >>> sb.check_collinear(rows).columns
    ['metres', 'feet']
    """
    pairs = relate_pairs(frame, kinds)
    if len(frame) < FEWEST_ROWS or pairs.tests.empty:
        return Check(
            "collinear", skipped=tr("It takes {fewest_rows} rows and two columns that vary.", fewest_rows=FEWEST_ROWS)
        )
    groups = _groups(pairs.tests, pairs.columns)
    repeats = {name for group in groups for name in group[1:]}
    sums = _sums([column for name, column in pairs.columns.items() if column.ordered and name not in repeats])
    said = [(group, _overlap(group, pairs.columns)) for group in groups]
    said += [
        (terms, tr("{total} is nearly a weighted sum of {columns}.", total=quoted(terms[0]), columns=names(terms[1:])))
        for terms in sums
    ]
    if pairs.unpaired and not said:
        return Check("collinear", skipped=sentences(pairs.limits, tr("None of those overlap.")))
    if len(said) > MOST_FINDINGS:
        rest = said[MOST_FINDINGS - 1 :]
        involved = list(dict.fromkeys(name for group, _ in rest for name in group))
        said[MOST_FINDINGS - 1 :] = [
            (
                involved,
                tr(
                    "{groups} overlap, among {columns}.", groups=count(len(rest), "more group"), columns=names(involved)
                ),
            )
        ]
    return Check("collinear", tuple(Finding("collinear", tuple(group), message) for group, message in said))


def _overlap(group: list[str], columns: dict[str, Column]) -> str:
    if all(columns[name].ordered for name in group):
        return tr("{columns} overlap: they move almost in step.", columns=names(group))
    if len(group) == 2:
        return tr("{columns} overlap: knowing one nearly settles the other.", columns=names(group))
    return tr("{columns} overlap: knowing one nearly settles another.", columns=names(group))


def _groups(tests: pd.DataFrame, columns: dict[str, Column]) -> list[list[str]]:
    """Columns joined by close pairs, the largest group first. A pair must share most of the rows that either has."""
    close = tests[tests.clear & (tests.strength >= CLOSE)]
    first, second = close["first"].cat.codes.to_numpy(), close["second"].cat.codes.to_numpy()
    filled = np.array([len(column.present) for column in columns.values()])
    shared = close.rows.to_numpy() >= np.maximum(filled[first], filled[second]) / 2
    links = sparse.coo_array((np.ones(shared.sum()), (first[shared], second[shared])), (len(columns), len(columns)))
    labels = connected_components(links, directed=False)[1]
    listed = np.array(list(columns), object)
    groups = [listed[labels == label].tolist() for label in np.flatnonzero(np.bincount(labels) > 1)]
    return sorted(groups, key=len, reverse=True)


def _sums(numbers: list[Column]) -> list[list[str]]:
    """Each set starts with a number that the rest of the set explains."""
    numbers, values = _complete(numbers)
    if len(numbers) < 3:
        return []
    correlations = np.corrcoef(values) + RIDGE * np.eye(len(numbers))
    allowed = (1 - EXPLAINED) * (values.shape[1] - len(numbers)) / (values.shape[1] - 1)  # R² is adjusted
    inverse = np.linalg.inv(correlations)
    found, spent = [], np.zeros(len(numbers), bool)
    for _ in range(MOST_TRIED):
        inflation = np.where(spent, 0, inverse.diagonal())
        worst = int(np.argmax(inflation >= inflation.max() * 0.999))
        if inflation[worst] * allowed < 1:
            break
        if len(terms := _fewest_terms(correlations, inverse, worst)) > 1:
            found.append([numbers[position].name for position in [worst, *sorted(terms)]])
        spent[worst] = True
        inverse -= np.outer(inverse[worst], inverse[worst] / inverse[worst, worst])  # as if it had never been there
    return found


def _fewest_terms(correlations: np.ndarray, inverse: np.ndarray, total: int) -> list[int]:
    """The columns with the largest weights in the regression of `total`, as many as it takes to explain it."""
    weights = np.abs(inverse[total] / inverse[total, total]).round(6)
    order = [int(position) for position in np.argsort(-weights, kind="stable") if position != total][:MOST_TERMS]
    for size in range(1, len(order) + 1):
        terms = order[:size]
        links = correlations[total, terms]
        if links @ np.linalg.solve(correlations[np.ix_(terms, terms)], links) >= EXPLAINED:
            return terms
    return []


def _complete(numbers: list[Column]) -> tuple[list[Column], np.ndarray]:
    """The fullest columns and the rows that have them all, stopping while there are still two rows per column."""
    kept: list[Column] = []
    rows = np.ones(len(numbers[0].values) if numbers else 0, bool)
    for column in sorted(numbers, key=lambda column: column.missing.sum()):
        left = rows & ~column.missing
        if left.sum() < max(2 * len(kept) + FEWEST_ROWS, len(rows) / 10):
            break
        kept, rows = [*kept, column], left
    varying = [column.take(rows) for column in kept if column.take(rows).varies]
    return varying, np.array([column.values / np.abs(column.values).max() for column in varying])
