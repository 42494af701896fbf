"""Draws a pipeline, and counts the features that it makes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer

from stagebook.display.blocks import Html, Result, markup
from stagebook.display.words import count, listing, shorten
from stagebook.params.section import Kind
from stagebook.table.result import KIND_NOUNS
from stagebook.validation.fitting import quietly, seeded


class ColumnsByKind(Result):
    """The names of the columns of each kind."""

    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self.numbers, self.categories, self.dates, self.texts = (
            [name for name, found in kinds.items() if found == kind] for kind in ("number", "category", "date", "text")
        )

    def sentence(self) -> str:
        sorts: dict[Kind, list[str]] = {
            "number": self.numbers,
            "category": self.categories,
            "date": self.dates,
            "text": self.texts,
        }
        found = listing(count(len(columns), *KIND_NOUNS[kind]) for kind, columns in sorts.items() if columns)
        return f"The encoders receive {found}."


@dataclass(frozen=True, eq=False, repr=False)
class PipelineDrawing(Result):
    """`fitted` is a copy that was fitted on all the training rows, for display only."""

    fitted: Any
    shape: tuple[int, int]
    features: int

    def sentence(self) -> str:
        columns = self.shape[1]
        return f"The pipeline turns {count(columns, 'column')} into {count(self.features, 'feature')}."

    def evidence(self) -> list[str]:
        return [Html(f'<ol class="flow">{"".join(_step(name, step) for name, step in _steps(self.fitted))}</ol>')]


def draw_pipeline(pipeline: Any, X: pd.DataFrame, y: pd.Series | None = None) -> PipelineDrawing:
    with quietly():
        fitted = seeded(pipeline, 0)
        return PipelineDrawing(fitted, X.shape, fitted.fit_transform(X, y).shape[1])


def _steps(pipeline: Any, name: str = "") -> list[tuple[str, Any]]:
    if not hasattr(pipeline, "steps"):
        return [] if pipeline in (None, "passthrough") else [(name, pipeline)]
    return [inner for label, step in pipeline.steps for inner in _steps(step, label)]


def _step(name: str, step: Any) -> str:
    if not isinstance(step, ColumnTransformer):
        return f"<li><strong>{markup(name)}</strong> {_explained(step)}</li>"
    branches = []
    for label, branch, columns in step.transformers_:
        made = step.output_indices_[label]
        if len(columns) and branch != "drop":
            branches.append(
                f"<li><strong>{markup(label)}</strong> "
                f'<span class="aside">{markup(listing((shorten(column, 24) for column in columns), 6))}</span> '
                f"{' '.join(_explained(inner) for _, inner in _steps(branch))} "
                f"<em>{count(len(columns), 'column')} → {count(made.stop - made.start, 'feature')}</em></li>"
            )
    return f'<li class="fork"><ul>{"".join(branches)}</ul></li>'


def _explained(step: Any) -> str:
    """The step's class, and the first sentence of its documentation."""
    purpose = re.split(r"(?<=\.)\s", " ".join((type(step).__doc__ or "").split()).replace("`", ""))[0]
    return f"<span><code>{markup(type(step).__name__)}</code> {markup(shorten(purpose, 160))}</span>"
