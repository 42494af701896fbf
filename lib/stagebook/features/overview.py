"""Fits a pipeline for display, draws it, and counts the features that it makes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer

from stagebook.clean.pandas_step import PandasStep, label
from stagebook.compute.fitting import quietly, seeded
from stagebook.compute.rows import sample
from stagebook.display.blocks import Html, Result, markup
from stagebook.display.headings import short_names
from stagebook.display.made_names import made_name, shown_bin, shown_step
from stagebook.display.words import count, listing
from stagebook.features.construct import Bins
from stagebook.features.extract import Extractor
from stagebook.features.lineage import steps_of
from stagebook.features.numbers import Scaled
from stagebook.features.purposes import purpose_of
from stagebook.features.select import Selector
from stagebook.features.text import TfidfEncoder
from stagebook.language import sentences, tr, trc
from stagebook.privacy.vocabulary import aliased_feature, shown_feature
from stagebook.splitting.metadata import as_labels

MOST_ROWS = 20_000
"""A time budget: this fit is only for display."""


@dataclass(frozen=True, eq=False, repr=False)
class PipelineDrawing(Result):
    """`fitted` is a copy for display only. It learned from `X` and `y`, which are a sample if `rows` are many."""

    fitted: Any
    X: pd.DataFrame
    y: pd.Series
    rows: int
    features: int

    def reaching(self, step: Any) -> Any:
        """The rows as one of the fitted steps receives them."""
        rows = self.X.copy(deep=False)
        for _, earlier in steps_of(self.fitted):
            if earlier is step:
                break
            rows = earlier.transform(rows)
        return rows

    def steps(self, kind: type) -> list[Any]:
        return [step for _, step in steps_of(self.fitted) if isinstance(step, kind)]

    def is_binned(self, column: str) -> bool:
        """Whether its labels are ranges that `Bins` has named."""
        return any(column in step.edges_ and not step.bins[column].get("labels") for step in self.steps(Bins))

    def shown(self, feature: str) -> str:
        """As `shown_feature`, which cannot tell a text's word from a date's part, or a range from a label."""
        name = aliased_feature(feature)
        branches = (branch for encode in self.steps(ColumnTransformer) for _, branch, _ in encode.transformers_)
        texts = (step for branch in branches for _, step in steps_of(branch) if isinstance(step, TfidfEncoder))
        if any(name.rpartition(": ")[0] in getattr(step, "terms_", ()) for step in texts):
            return name
        column, _, label = name.rpartition("=")
        return f"{column}={shown_bin(label)}" if self.is_binned(column) else made_name(name)

    def sentence(self) -> str:
        made = tr(
            "The pipeline turns {columns} into {features}.",
            columns=count(self.X.shape[1], "column"),
            features=count(self.features, "feature"),
        )
        if len(self.X) == self.rows:
            return made
        return sentences(
            made,
            tr(
                "This page's figures come from a random {sampled:,} of the {rows:,} training rows.",
                sampled=len(self.X),
                rows=self.rows,
            ),
        )

    def evidence(self) -> list[str]:
        return [Html(f'<ol class="flow">{"".join(_step(name, step) for name, step in steps_of(self.fitted))}</ol>')]


def draw_pipeline(pipeline: Any, X: pd.DataFrame, y: pd.Series | None = None) -> PipelineDrawing:
    rows = sample(X, MOST_ROWS)
    labels = sample(as_labels(np.full(len(X), np.nan) if y is None else y), MOST_ROWS)
    with quietly():
        fitted = seeded(pipeline, 0)
        return PipelineDrawing(
            fitted, rows, labels, len(X), fitted.fit_transform(rows.copy(deep=False), labels).shape[1]
        )


def _step(name: str, step: Any) -> str:
    if not isinstance(step, ColumnTransformer):
        return f"<li><strong>{markup(shown_step(name))}</strong><br> {_explained(step)}</li>"
    branches = []
    for title, branch, columns in step.transformers_:
        made = step.output_indices_[title]
        if made.stop > made.start:
            taken = step.feature_names_in_[columns] if isinstance(columns, slice) else np.atleast_1d(columns)
            parts = [part for at, (_, part) in enumerate(steps_of(branch)) if not (at and isinstance(part, Scaled))]
            titles = trc(
                "aside", "({columns})", columns=listing(short_names(map(shown_feature, taken), 40).values(), 6)
            )
            branches.append(
                f"<li><strong>{markup(shown_step(title))}</strong> "
                f'<small class="aside">{markup(titles)}</small><br>'
                f"{' '.join(map(_explained, parts))} "
                f"<em>{count(len(taken), 'column')} → {count(made.stop - made.start, 'feature')}</em></li>"
            )
    return f'<li class="fork"><strong>{markup(shown_step(name))}</strong><ul>{"".join(branches)}</ul></li>'


def _explained(step: Any) -> str:
    """The class that does the work, and what it does."""
    if isinstance(step, Scaled):
        inner = steps_of(step.scaler)
        return _explained(inner[0][1]) if inner else f"<span>{tr('As they are.')}</span>"
    if isinstance(step, PandasStep):
        return f"<span><code>{markup(label(step.function))}</code> {tr('Your own pandas.')}</span>"
    if isinstance(step, Extractor):
        return _explained(step.method)
    name = type(step).__name__ + (f"({step.method})" if isinstance(step, Selector) else "")
    return f"<span><code>{markup(name)}</code> {markup(purpose_of(step))}</span>"
