"""Scores for parts of the rows: where the model is weakest, and by the columns that the user names."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Html, Result, markup
from stagebook.display.intervals import contenders_table
from stagebook.display.measures import measure
from stagebook.display.words import FEWEST_NAMED, count, names, number, quoted, shorten
from stagebook.errors import InputError
from stagebook.params.section import Kind
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import row_losses, score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import row_numbers

MOST_LEVELS = 12
MOST_COLUMNS = 60
MOST_WEAK = 4
MISSING = "missing"
OTHER = "any other"

# What makes a segment weak. Judgements, set high because hundreds of segments are tried.
FEWEST_ROWS = 20
LEAST_LOSS_RATIO = 1.25
LEAST_STANDARD_ERRORS = 3


def parts_of(values: pd.Series, like: pd.Series) -> pd.Series:
    """Each value's part: its label if that is common in `like`, or its quarter of `like`'s numbers or dates."""
    if values.dtype.kind not in "fM" or like.nunique() <= 4:
        counts = like.value_counts()
        common = values.isin(counts.index[counts >= FEWEST_NAMED][:MOST_LEVELS])
        labels = values.map({value: _word(value) for value in values[common].unique()}).astype(object)
        return labels.where(common, OTHER).where(values.notna(), MISSING)
    edges = {_word(edge): edge for edge in like.quantile([0.25, 0.5, 0.75], interpolation="nearest")}
    words = list(edges)
    bands = [f"up to {words[0]}", *(f"over {a}, up to {b}" for a, b in pairwise(words)), f"over {words[-1]}", MISSING]
    codes = np.where(values.isna(), len(bands) - 1, pd.Index(list(edges.values())).searchsorted(values))
    return pd.Series(pd.Categorical.from_codes(codes, bands), values.index)


@dataclass(frozen=True, eq=False, repr=False)
class Segments(Result):
    """Test scores per (column, part), with its number of rows."""

    lines: dict[tuple[str, str], tuple[int, dict[str, Score]]]
    overall: tuple[int, dict[str, Score]]
    headline: str

    def to_dict(self) -> dict[str, Any]:
        parts = [
            {"column": column, "part": part, "rows": rows} | {name: one.to_dict() for name, one in scores.items()}
            for (column, part), (rows, scores) in self.lines.items()
        ]
        return {"summary": self.headline, "parts": parts}

    def sentence(self) -> str:
        return self.headline

    def evidence(self) -> list[str]:
        if not self.lines:
            return []
        lines = {
            _label(markup(f"{column}: {part}"), rows): scores for (column, part), (rows, scores) in self.lines.items()
        }
        rows, scores = self.overall
        return [contenders_table(lines | {_label(Html("<em>All rows</em>"), rows): scores}, "Segment")]


def _label(segment: Html, rows: int) -> str:
    return Html(f'{segment}<br><small class="meaning">{count(rows, "test row")}</small>')


def weakest_segments(
    validation: Outcome, X: pd.DataFrame, test: Outcome, X_test: pd.DataFrame, kinds: Mapping[str, Kind]
) -> Segments:
    """Found on the out-of-fold predictions and scored on the test rows, so that the search cannot bias the score."""
    once = validation.once_per_row()
    losses = row_losses(once) if once.classes else np.abs(once.actual - once.predicted)
    rows = X.loc[row_numbers(once.truth)]
    found = []
    for name in [name for name in X if kinds[name] in ("number", "category", "date")][:MOST_COLUMNS]:
        excess, part = _worst_part(parts_of(rows[name], X[name]), losses)
        if excess > LEAST_STANDARD_ERRORS:
            found.append((excess, name, part))
    masks = {}
    for _, name, part in sorted(found, reverse=True):
        mask = (parts_of(X_test[name], X[name]) == part).to_numpy()
        if mask.sum() >= FEWEST_NAMED:
            masks[name, part] = mask
        if len(masks) == MOST_WEAK:
            break
    metrics = ["log_loss", "accuracy"] if test.classes else ["mae", "rmse"]
    lines = {key: _scored(test, mask, metrics) for key, mask in masks.items()}
    overall = _scored(test, np.ones(len(test), bool), metrics)
    kind = measure(metrics[0])
    if not lines:
        return Segments({}, overall, "No column marks off rows on which the model does clearly worse.")
    (column, part), (_, scores) = max(lines.items(), key=lambda line: line[1][1][metrics[0]].value)
    there, everywhere = scores[metrics[0]], overall[1][metrics[0]].value
    where = f"where {quoted(column)} is {part}"
    figures = f"the test {kind.inline} there is {kind.write(there.value)}, against {kind.write(everywhere)} overall"
    if there.low > everywhere:
        headline = f"The model is weak {where}: {figures}."
    elif there.value > everywhere:
        headline = f"Validation suggested a weak spot {where}, which the test rows cannot confirm: {figures}."
    else:
        headline = "The weak spots that validation suggested do not show in the test rows."
    return Segments(lines, overall, headline)


def _worst_part(parts: pd.Series, losses: np.ndarray) -> tuple[float, str]:
    """By how many standard errors its mean loss exceeds that of all rows: 0 if no sizeable part is much worse."""
    codes, labels = pd.factorize(parts.to_numpy(), sort=True)
    sizes = np.bincount(codes)
    means = np.bincount(codes, losses) / sizes
    notable = (
        (sizes >= max(FEWEST_ROWS, len(losses) / 50))
        & (sizes <= len(losses) / 2)
        & (means > LEAST_LOSS_RATIO * losses.mean())
    )
    excess = np.where(notable, (means - losses.mean()) * np.sqrt(sizes) / (losses.std() or 1), 0)
    return excess.max(), labels[excess.argmax()]


def scores_by(test: Outcome, columns: pd.DataFrame, kinds: Mapping[str, Kind]) -> Segments:
    """`columns` holds the columns to break the scores down by, in `test`'s order."""
    if private := [name for name in columns if kinds[name] in ("id", "text")]:
        raise InputError(
            f"evaluation.by names {names(private)}, whose values are never published. "
            "If they are labels, set the column's kind to category under columns.kinds."
        )
    metrics = ["accuracy", "precision", "recall", "roc_auc"] if test.classes else ["mae", "rmse", "r2"]
    lines = {}
    for name, values in columns.items():
        parts = parts_of(values, values)
        for part in parts.sort_values(kind="stable").unique():
            if (mask := (parts == part).to_numpy()).sum() >= FEWEST_NAMED:
                lines[str(name), part] = _scored(test, mask, metrics)
    kind = measure(metrics[0])
    sized = [scores[metrics[0]].value for rows, scores in lines.values() if rows >= FEWEST_ROWS]
    headline = (
        f"By {names(columns)}, the {kind.inline} ranges from {kind.write(min(sized))} to {kind.write(max(sized))} "
        f"among the parts with {FEWEST_ROWS} test rows or more."
        if len(sized) > 1
        else f"By {names(columns)}, too few parts have {FEWEST_ROWS} test rows for a comparison."
    )
    return Segments(lines, _scored(test, np.ones(len(test), bool), metrics), headline)


def _scored(test: Outcome, mask: np.ndarray, metrics: list[str]) -> tuple[int, dict[str, Score]]:
    part = test.take(np.flatnonzero(mask))
    return len(part), {name: score(part, name) for name in metrics}


def _word(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, float):
        return shorten(value)
    return f"{value:.0f}" if value == int(value) and abs(value) < 1e4 else number(value, 4)
