"""Scores for parts of the rows: where the model is weakest, and by the columns that the user names."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Html, Result, table
from stagebook.display.intervals import with_range
from stagebook.display.measures import measure
from stagebook.display.words import FEWEST_NAMED, names, number, quoted, shorten
from stagebook.errors import InputError
from stagebook.params.section import Kind
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import row_losses, score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import row_numbers

MOST_LEVELS, MOST_COLUMNS, MOST_WEAK = 12, 60, 4
MISSING, OTHER = "missing", "any other"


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
        lines = [
            {"Column": column, "Rows where it is": part, "Test rows": f"{rows:,}"}
            | {measure(name).title: with_range(measure(name), one.to_dict()) for name, one in scores.items()}
            for (column, part), (rows, scores) in (self.lines | {(Html("<em>All rows</em>"), ""): self.overall}).items()
        ]
        return [table(pd.DataFrame(lines, dtype=object), most=80)] if self.lines else []


def weakest_segments(
    validation: Outcome, X: pd.DataFrame, test: Outcome, X_test: pd.DataFrame, kinds: Mapping[str, Kind]
) -> Segments:
    """Found on the out-of-fold predictions and scored on the test rows, so that the search cannot bias the score."""
    once = validation.once_per_row()
    losses = row_losses(once) if once.classes else np.abs(once.actual - once.predicted)
    rows, found = X.loc[row_numbers(once.truth)], []
    for name in [name for name in X if kinds[name] in ("number", "category", "date")][:MOST_COLUMNS]:
        excess, part = _worst_part(parts_of(rows[name], X[name]), losses)
        found += [(excess, name, part)] if excess > 3 else []
    marked = (((n, part), (parts_of(X_test[n], X[n]) == part).to_numpy()) for _, n, part in sorted(found, reverse=True))
    masks = dict(islice(((key, mask) for key, mask in marked if mask.sum() >= FEWEST_NAMED), MOST_WEAK))
    metrics = ["log_loss", "accuracy"] if test.classes else ["mae", "rmse"]
    lines = {key: _scored(test, mask, metrics) for key, mask in masks.items()}
    overall, kind = _scored(test, np.ones(len(test), bool), metrics), measure(metrics[0])
    if not lines:
        return Segments({}, overall, "No column marks off rows on which the model does clearly worse.")
    (column, part), (_, scores) = max(lines.items(), key=lambda line: line[1][1][metrics[0]].value)
    there, everywhere = scores[metrics[0]].value, overall[1][metrics[0]].value
    headline = (
        f"The model is weakest where {quoted(column)} is {part}: the test {kind.inline} there is "
        f"{kind.write(there)}, against {kind.write(everywhere)} overall."
        if there > everywhere
        else "The weak spots that validation suggested do not show in the test rows."
    )
    return Segments(lines, overall, headline)


def _worst_part(parts: pd.Series, losses: np.ndarray) -> tuple[float, str]:
    """By how many standard errors its mean loss exceeds that of all rows: 0 if no sizeable part is much worse."""
    codes, labels = pd.factorize(parts.to_numpy(), sort=True)
    sizes = np.bincount(codes)
    means = np.bincount(codes, losses) / sizes
    notable = (sizes >= max(20, len(losses) / 50)) & (sizes <= len(losses) / 2) & (means > 1.25 * losses.mean())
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
    kind, sized = measure(metrics[0]), [scores[metrics[0]].value for rows, scores in lines.values() if rows >= 20]
    headline = (
        f"By {names(columns)}, the {kind.inline} ranges from {kind.write(min(sized))} to {kind.write(max(sized))} "
        "among the parts with 20 test rows or more."
        if len(sized) > 1
        else f"By {names(columns)}, too few parts have 20 test rows for a comparison."
    )
    return Segments(lines, _scored(test, np.ones(len(test), bool), metrics), headline)


def _scored(test: Outcome, mask: np.ndarray, metrics: list[str]) -> tuple[int, dict[str, Score]]:
    part = test.take(np.flatnonzero(mask))
    return len(part), {name: score(part, name) for name in metrics}


def _word(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return (
        (f"{value:.0f}" if value == int(value) and abs(value) < 1e4 else number(value, 4))
        if isinstance(value, float)
        else shorten(value)
    )
