"""What a model remembers of its training: distributions, made-up rows and test scores. No row is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from stagebook.deploy.bins import Bins
from stagebook.deploy.reasons import leading_columns
from stagebook.deploy.typical import MadeUp, as_frame, like_groups, middles
from stagebook.display.words import FEWEST_NAMED, quoted
from stagebook.table import Reading
from stagebook.table.names import match_names
from stagebook.table.reading import Spelling

if TYPE_CHECKING:
    from stagebook.deploy.model import Model
    from stagebook.params.schema import Params
    from stagebook.table.roles import Roles

MOST_COUNTED, MOST_PREDICTED, MOST_CASES = 200_000, 3000, 4


@dataclass(frozen=True)
class Truth:
    """Where new rows may hold their true answers, and the other columns that the study scored by."""

    target: str
    reading: Reading
    sentinels: tuple[str, ...] = ()
    group: str | None = None
    weight: str | None = None
    positive: str | None = None
    """For anomalies: the label that marks one, if the study named it."""

    @classmethod
    def of(cls, model: "Model", roles: "Roles | None", params: "Params | None") -> Self | None:
        if model.forecasts:
            columns = model.predictor.layout.columns
            return cls(columns.target, model.reading.only(columns.used))
        if not roles or not params or (target := roles.target or roles.known_labels) is None:
            return None
        spellings = {target: model.reading.columns[target]}
        if model.task == "classification":
            spellings[target] = Spelling("category", labels=tuple(model.classes_.tolist()))
        if roles.weight:
            spellings[roles.weight] = model.reading.columns[roles.weight]
        if roles.group:
            spellings[roles.group] = Spelling("id")
        typed = match_names([target], params.cleaning.columns).get(target)
        sentinels = (*params.cleaning.sentinels, *(params.cleaning.columns[typed].sentinels if typed else ()))
        positive = params.evaluation.positive if model.task == "anomaly" else None
        return cls(target, Reading(spellings), sentinels, roles.group, roles.weight, positive)


@dataclass(frozen=True)
class Training:
    rows: int
    bins: dict[str, Bins]
    outputs: dict[str, list[float]]
    """The mean and the standard deviation of each of `outputs_of`, over `predicted` rows."""
    predicted: int
    explained: list[str]
    """The columns that get a contribution of their own."""
    background: MadeUp
    """The rows that reasons compare with."""
    cases: MadeUp
    """Rows for worked examples."""
    test: dict[str, dict[str, float | None]]
    headline: list[str]
    truth: Truth | None = None

    def to_dict(self) -> dict[str, Any]:
        truth = self.truth and vars(self.truth) | {"reading": self.truth.reading.to_dict()}
        return vars(self) | {"bins": {name: vars(bins) for name, bins in self.bins.items()}, "truth": truth}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        read = cls(**stored)
        truth = stored["truth"] and Truth(
            **stored["truth"] | {"reading": Reading.from_dict(stored["truth"]["reading"])}
        )
        return replace(read, bins={name: Bins(**bins) for name, bins in stored["bins"].items()}, truth=truth)


def summarise_training(model: "Model", rows: pd.DataFrame, facts: Mapping[str, Any], truth: Truth | None) -> Training:
    test, headline, kinds = dict(facts.get("test", {})), list(facts.get("headline", [])), model.reading.kinds
    if model.forecasts:
        return Training(len(rows), {}, {}, 0, [], {}, {}, test, headline, truth)
    order = np.random.default_rng(0).permutation(len(rows))[:MOST_COUNTED]
    counted = rows[list(model.features)].iloc[order].reset_index(drop=True)
    some = counted.head(MOST_PREDICTED)
    answers = model.predictor.answer(some)
    outputs, explained = outputs_of(model, answers), leading_columns(model, some)
    return Training(
        rows=len(rows),
        bins={name: Bins.of(counted[name], kinds[name]) for name in counted},
        outputs={name: [float(values.mean()), float(values.std(ddof=0))] for name, values in outputs.items()},
        predicted=len(some),
        explained=explained,
        background=middles(some, like_groups(some[explained]), kinds),
        cases=middles(some, _telling_groups(model, some, answers, explained), kinds),
        test=test,
        headline=headline,
        truth=truth,
    )


def outputs_of(model: "Model", answers: pd.DataFrame) -> pd.DataFrame:
    """The numbers whose means are watched, named for the reader.

    Means, because they are the same for training rows as for new ones even where a model has memorised the former.
    """
    predicted = answers["prediction"]
    if model.task == "classification":
        labels = [model.predictor.positive] if model.predictor.positive is not None else model.classes_
        return pd.DataFrame({f"mean probability of {quoted(c)}": answers[f"probability_{c}"] for c in labels})
    if model.task == "clustering":
        return pd.get_dummies(predicted, dtype=float).rename(columns="share in cluster {}".format)
    return predicted.astype(float).to_frame("share flagged" if model.task == "anomaly" else "mean prediction")


def _telling_groups(
    model: "Model", rows: pd.DataFrame, answers: pd.DataFrame, explained: list[str]
) -> list[np.ndarray]:
    """Rows with low, middling and high predictions; or the rows of each of the largest classes or clusters."""
    predicted = answers["prediction"]
    if model.task == "anomaly":
        return [np.argsort(answers["score"].to_numpy(), kind="stable")[: max(FEWEST_NAMED, len(answers) // 4)]]
    if model.task != "regression" and len(model.classes_) != 2:
        sizes = predicted.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        largest = sizes.index[sizes >= FEWEST_NAMED][:MOST_CASES]
        return [np.flatnonzero(predicted == label) for label in largest] or [np.arange(len(answers))]
    order = np.argsort(outputs_of(model, answers).iloc[:, -1].to_numpy(), kind="stable")
    size = max(2 * FEWEST_NAMED, len(order) // 20)
    # A prediction can be high for several reasons, and the middle of all such rows may have none of them.
    highs = [order[-size:][group] for group in like_groups(rows[explained].iloc[order[-size:]])]
    made_up = as_frame(middles(rows, highs, model.reading.kinds), model.reading.kinds)
    highest = highs[outputs_of(model, model.predictor.answer(made_up)).iloc[:, -1].round(9).argmax()]
    return [order[:size], order[max(0, (len(order) - size) // 2) :][:size], highest]
