"""One predictor made of several: each row is answered by the model of its value in one column."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from stagebook.display.aliases import as_text
from stagebook.estimators.predictor import Labelled, Rescored, RowPredictor, Truth
from stagebook.features.levels import VARIOUS, Course
from stagebook.params.schema import Params
from stagebook.table import Reading
from stagebook.table.cells import TEXT, Distinct
from stagebook.table.labels import read_labels
from stagebook.table.reading import Spelling
from stagebook.table.roles import Roles

ANSWERED_BY = "answered_by"
"""The column that names each row's model: by its value, or as `POOLED`."""
POOLED = "(pooled)"
MOST_ROWS = 50_000
"""That one model is given at once: a budget of memory."""
NUMBERED = " #"
"""Between a value and the number of one of its clusters. With a slash or a colon, a spreadsheet would see a date."""


@dataclass(frozen=True, eq=False)
class Route:
    """One model, with what its reasons need. Saved models hold this class."""

    value: str
    label: str
    """The value as pages may show it."""
    predictor: RowPredictor
    features: list[str]
    background: dict[str, list[Any]]
    players: list[str]
    """The columns that get a contribution of their own."""
    outputs: list[str]
    """The names of the columns of its predictor's `explained`."""


@dataclass(frozen=True, eq=False)
class Router(RowPredictor):
    """The first of the `routes` is the pooled model's, which takes the rows that no other does."""

    column: str
    routes: list[Route]
    values: list[str]
    """All that the study saw, so that one with no model is not taken for a loose spelling of another."""
    columns: list[str]
    """Those that any of the models answers with."""
    numbers_groups: bool = False
    """Whether predictions are numbers of each model's own making, which mean nothing to another."""

    @property
    def pooled(self) -> RowPredictor:
        return self.routes[0].predictor

    @property
    def task(self) -> str:  # type: ignore[override]
        return self.pooled.task

    @property
    def explains_shares(self) -> bool:  # type: ignore[override]
        return self.pooled.explains_shares

    @property
    def watches_shares(self) -> bool:  # type: ignore[override]
        return self.pooled.watches_shares

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label for route in self.routes for label in route.predictor.classes))

    @property
    def worked_cases(self) -> Literal["range", "labels", "outliers"]:
        return self.pooled.worked_cases

    def trend(self, time: str | None) -> Course | None:
        """Its slope has the sign that most of the models' trends have."""
        tried = [trend for route in self.routes if (trend := route.predictor.trend(time))]
        signs = [np.sign(trend.slope) for trend in tried if trend.shape]
        return Course(VARIOUS if signs else "", sum(signs), 0) if tried else None

    def places(self, values: pd.Series) -> np.ndarray:
        """For each value, the position of its route."""
        codes, distinct = pd.factorize(values)
        if not len(distinct):
            return np.zeros(len(values), int)
        texts = pa.array([as_text(value) for value in distinct], TEXT)
        labels, _ = read_labels(Distinct.of(texts), Spelling("category", labels=tuple(self.values)))
        own = {route.value: at for at, route in enumerate(self.routes) if at}
        return np.array([*(own.get(label, 0) for label in labels), 0])[codes]

    def shares(self, X: pd.DataFrame) -> Iterator[tuple[Route, np.ndarray, pd.DataFrame]]:
        """Each route that has rows, their positions, and those rows as its model takes them. Many come in turns."""
        places = self.places(X[self.column])
        for at, positions in sorted(pd.Series(places).groupby(places).indices.items()):
            route = self.routes[at]
            for some in np.array_split(positions, math.ceil(len(positions) / MOST_ROWS)):
                yield route, some, X.iloc[some][route.features]

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        parts = [
            self.signed(route, route.predictor.answer(rows)).set_axis(positions)
            for route, positions, rows in self.shares(X)
        ]
        answers = pd.concat(parts).sort_index().reindex(columns=[*self.columns, ANSWERED_BY])
        unknown_to_some = {f"probability_{label}": 0.0 for label in self.classes}
        return answers.fillna(unknown_to_some).set_axis(X.index)

    def signed(self, route: Route, answers: pd.DataFrame) -> pd.DataFrame:
        """One model's answers, saying whose they are."""
        if self.numbers_groups:
            answers = answers.assign(prediction=route.value + NUMBERED + answers["prediction"].astype("str"))
        return answers.assign(**{ANSWERED_BY: route.value})

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        outputs = self._outputs
        explained = np.zeros((len(X), len(outputs)))
        for route, positions, rows in self.shares(X):
            explained[np.ix_(positions, outputs.get_indexer(route.outputs))] = route.predictor.explained(rows)
        return explained

    def output_name(self, output: int) -> str:
        return self._outputs[output]

    def watched(self, answers: pd.DataFrame) -> pd.DataFrame:
        if self.numbers_groups:
            predicted = answers["prediction"]
            answers = answers.assign(prediction=predicted.map({one: self._shown(one) for one in predicted.unique()}))
        return self.pooled.watched(answers)

    def describe_case(self, prediction: Any, output_name: str) -> tuple[str, str]:
        return self.pooled.describe_case(self._shown(prediction) if self.numbers_groups else prediction, output_name)

    def truth(self, reading: Reading, roles: Roles | None, params: Params | None) -> Truth | None:
        return self.pooled.truth(reading, roles, params)

    def rescore(self, new: Labelled) -> Rescored:
        if self.numbers_groups:
            new = replace(new, answers=new.answers.assign(prediction=pd.factorize(new.answers["prediction"])[0]))
        return self.pooled.rescore(new)

    @property
    def _outputs(self) -> pd.Index:
        return pd.Index(list(dict.fromkeys(name for route in self.routes for name in route.outputs)))

    def _shown(self, group: str) -> str:
        value, _, number = group.rpartition(NUMBERED)
        return next(route.label for route in self.routes if route.value == value) + NUMBERED + number
