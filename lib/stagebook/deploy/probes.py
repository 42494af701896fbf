"""Made-up rows that take every path through a model. They use nothing that its file does not hold already."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stagebook.deploy.training import Training
from stagebook.deploy.typical import MadeUp
from stagebook.drift.counts import BinCounts
from stagebook.estimators.routing import Router
from stagebook.table.reading import Spelling

ORDINARY_ROWS = 32
"""Enough for each label that a summary names. More rows would reach more leaves, and slow every load."""
ODD_ROWS = 8
"""Of each sort: with extreme values, with missing values, and with unseen labels."""
WORDS_IN_A_TEXT = 6
UNSEEN = "made-up label"
ANY_NUMBERS = (-10.0, -1.0, 0.0, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0, 1000.0, 10_000.0, 100_000.0)
ANY_DAYS = (10_000.0, 16_000.0, 18_000.0, 20_000.0, 22_000.0)
"""Where there is no summary of a column. Days count from 1970."""


def probe_rows(columns: Mapping[str, Spelling], training: Training | None, predictor: Any) -> list[MadeUp]:
    """Batches of rows, one of each sort, since a user's own pipeline may refuse any of them."""
    rng = np.random.default_rng(0)
    has_text = any(spelling.kind == "text" for spelling in columns.values())
    words = _known_words(predictor) if has_text else []
    ordinary, extreme, missing, unseen = {}, {}, {}, {}
    for name, spelling in columns.items():
        bins = training.bins.get(name) if training else None
        values, outlying = _values(spelling, bins, words, rng)
        ordinary[name] = values
        extreme[name] = _half_replaced(values, outlying, rng)
        missing[name] = _half_replaced(values, [None], rng)
        unseen[name] = _half_replaced(values, [UNSEEN] if spelling.kind in ("category", "text") else [], rng)
    typical = [training.background, training.cases] if training and set(training.background) == set(columns) else []
    routed = [_of_each_value(predictor, ordinary)] if isinstance(predictor, Router) and predictor.routes[1:] else []
    return [*typical, ordinary, extreme, missing, unseen, *routed]


def _of_each_value(router: Router, ordinary: MadeUp) -> MadeUp:
    """Some of the ordinary rows for each value that has a model, since chance would pass over many."""
    values = [route.value for route in router.routes[1:] for _ in range(ODD_ROWS)]
    rows = {name: column[:ODD_ROWS] * len(router.routes[1:]) for name, column in ordinary.items()}
    return rows | {router.column: values}


def _values(
    spelling: Spelling, bins: BinCounts | None, words: list[str], rng: np.random.Generator
) -> tuple[list[Any], list[Any]]:
    """A column of the ordinary rows, and some values far outside them."""
    if spelling.kind == "id":
        return [f"made-up {number}" for number in range(ORDINARY_ROWS)], []
    if spelling.kind == "text":
        return [" ".join(rng.choice(words or [UNSEEN], WORDS_IN_A_TEXT)) for _ in range(ORDINARY_ROWS)], []
    if spelling.kind == "category":
        labels = bins.levels if bins else spelling.labels
        labels = labels or (UNSEEN,)
        return [labels[at % len(labels)] for at in rng.permutation(ORDINARY_ROWS)], []

    edges = np.array(bins.edges if bins else ())
    edges = edges[np.isfinite(edges)]
    if not len(edges):
        edges = np.array(ANY_DAYS if spelling.kind == "date" else ANY_NUMBERS)
    ranks = (rng.permutation(ORDINARY_ROWS) + 0.5) / ORDINARY_ROWS
    values = np.interp(ranks, np.linspace(0, 1, len(edges)), edges)
    width = edges[-1] - edges[0] or 1
    outlying = np.array([edges[0] - width, edges[-1] + width, edges[-1] + 4 * width])
    if spelling.kind == "date":
        return _dates(values), _dates(outlying)
    if (edges == edges.round()).all():  # counts, codes and flags stay whole
        values = values.round()
    return values.tolist(), outlying.tolist()


def _dates(days: np.ndarray) -> list[str]:
    hours = np.round(24 * days).astype("int64").astype("datetime64[h]")
    return hours.astype("datetime64[s]").astype(str).tolist()


def _half_replaced(values: list[Any], others: list[Any], rng: np.random.Generator) -> list[Any]:
    odd = values[:ODD_ROWS]
    if others:
        for number, at in enumerate(rng.permutation(ODD_ROWS)[: ODD_ROWS // 2]):
            odd[at] = others[number % len(others)]
    return odd


def _known_words(predictor: Any) -> list[str]:
    """The terms of the text encoders inside it, ours and scikit-learn's. Other words would all be encoded as zeros."""
    words: set[Any] = set()
    seen, waiting = set(), [predictor]
    while waiting:
        if id(part := waiting.pop()) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, list | tuple):
            waiting.extend(part)
        elif hasattr(part, "__dict__") and not callable(part):
            attributes = vars(part)
            waiting.extend(attributes.values())
            if isinstance(vocabulary := attributes.get("vocabulary_"), dict):
                words.update(vocabulary)
            if isinstance(terms := attributes.get("terms_"), dict):
                words.update(*(found for found in terms.values() if isinstance(found, np.ndarray)))
    return sorted(str(word) for word in words)
