"""What a model remembers of its training: distributions, made-up rows and test scores. No row is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from stagebook.deploy.horizon import Horizon, horizon_of, in_words
from stagebook.deploy.reasons import leading_columns
from stagebook.deploy.scores import score_bins
from stagebook.deploy.typical import MadeUp, as_frame, like_groups, middles
from stagebook.display.words import FEWEST_NAMED
from stagebook.drift.counts import BinCounts
from stagebook.drift.limits import limits_of
from stagebook.estimators.predictor import Predictor, RowPredictor, Truth
from stagebook.params.section import Kind
from stagebook.table import Reading
from stagebook.table.magnitudes import scales_of

MOST_COUNTED = 200_000
"""Shares of this many rows are within about 0.002, far under the margin of drift."""
MOST_PREDICTED = 3000
"""A mean of this many predictions is within about 0.04 standard deviations, likewise."""
MOST_CASES = 4


@dataclass(frozen=True)
class Training:
    rows: int
    bins: dict[str, BinCounts]
    outputs: dict[str, list[float]]
    """The mean and the standard deviation of each number that the predictor has `watched`, over `predicted` rows."""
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
    biases: dict[str, list[float]] = field(default_factory=dict)
    """The model's own, in the study: what came true less what was predicted, and its 95% margin."""
    limits: dict[str, list[float]] = field(default_factory=dict)
    """For each number column, the values beyond which one is far outside the training range."""
    aliases: dict[str, Any] | None = None
    """The private columns, and the aliases of the labels that the model holds. None if no study has judged them."""
    scales: dict[str, list[float]] = field(default_factory=dict)
    """For each number column, the sizes by which new rows in another unit are known."""
    unlearned: dict[str, list[int]] = field(default_factory=dict)
    """For each category, the positions of the labels that its reading knows but no learned row has."""
    scores: dict[str, BinCounts] = field(default_factory=dict)
    """How each of the model's scores was spread. Files of earlier releases have none."""
    horizon: Horizon | None = None

    @property
    def time(self) -> str | None:
        """The column by which its study was split, if the model takes it."""
        return self.truth.time if self.truth and self.truth.time in self.bins else None

    @property
    def about_trend(self) -> str:
        """Nothing, unless the model is one that could carry a trend on."""
        return in_words(self.horizon) if self.horizon else ""

    def to_dict(self) -> dict[str, Any]:
        truth = self.truth and vars(self.truth) | {"reading": self.truth.reading.to_dict()}
        counted = {key: {name: vars(bins) for name, bins in vars(self)[key].items()} for key in ("bins", "scores")}
        return vars(self) | counted | {"truth": truth}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        read = cls(**stored)
        truth = stored["truth"] and Truth(
            **stored["truth"] | {"reading": Reading.from_dict(stored["truth"]["reading"])}
        )
        bins, scores = (
            {name: BinCounts(**one) for name, one in stored.get(key, {}).items()} for key in ("bins", "scores")
        )
        return replace(read, bins=bins, scores=scores, truth=truth)


def summarise_training(
    predictor: Predictor, rows: pd.DataFrame, kinds: Mapping[str, Kind], facts: Mapping[str, Any], truth: Truth | None
) -> Training:
    """`rows` holds the columns that the predictor takes. `facts` may have an out-of-fold `Outcome` as `held_out`."""
    test, headline = dict(facts.get("test", {})), list(facts.get("headline", []))
    limits = _limits(rows, kinds)
    scales = scales_of(rows[list(limits)])
    if not isinstance(predictor, RowPredictor):
        return Training(len(rows), {}, {}, 0, [], {}, {}, test, headline, truth, limits=limits, scales=scales)
    order = np.random.default_rng(0).permutation(len(rows))[:MOST_COUNTED]
    counted = rows.iloc[order].reset_index(drop=True)
    some = counted.head(MOST_PREDICTED)
    answers, explained = predictor.answer(some), leading_columns(predictor, some)
    outputs, time = predictor.watched(answers), truth.time if truth else None
    if predictor.worked_cases == "labels":
        groups = _commonest_labels(answers["prediction"])
    elif predictor.worked_cases == "outliers":
        groups = [np.argsort(predictor.explained(some)[:, 0], kind="stable")[: max(FEWEST_NAMED, len(some) // 4)]]
    else:
        groups = _low_middle_high(predictor, some, outputs.iloc[:, -1].to_numpy(), explained, kinds)
    return Training(
        rows=len(rows),
        bins={name: BinCounts.of(counted[name], kinds[name]) for name in counted},
        outputs={name: [float(values.mean()), float(values.std(ddof=0))] for name, values in outputs.items()},
        predicted=len(some),
        explained=explained,
        background=middles(some, like_groups(some[explained]), kinds),
        cases=middles(some, groups, kinds),
        test=test,
        headline=headline,
        truth=truth,
        biases=dict(facts.get("biases", {})),
        limits=limits,
        scales=scales,
        scores=score_bins(predictor, answers, facts.get("held_out")),
        horizon=horizon_of(predictor, rows[time], kinds[time]) if time and time in rows else None,
    )


def unlearned_labels(rows: pd.DataFrame, reading: Reading) -> dict[str, list[int]]:
    """Such as those whose rows were all dropped."""
    labels = {name: reading.columns[name].labels for name in rows if reading.kinds[name] == "category"}
    absent = {name: ~pd.Index(known, dtype="str").isin(rows[name].unique()) for name, known in labels.items()}
    return {name: np.flatnonzero(marks).tolist() for name, marks in absent.items() if marks.any()}


def _limits(rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> dict[str, list[float]]:
    return {name: found for name in rows if kinds[name] == "number" and (found := limits_of(rows[name]))}


def _commonest_labels(predicted: pd.Series) -> list[np.ndarray]:
    """The positions of the rows that are given each of them."""
    sizes = predicted.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    largest = sizes.index[sizes >= FEWEST_NAMED][:MOST_CASES]
    return [np.flatnonzero(predicted == label) for label in largest] or [np.arange(len(predicted))]


def _low_middle_high(
    predictor: RowPredictor, rows: pd.DataFrame, output: np.ndarray, explained: list[str], kinds: Mapping[str, Kind]
) -> list[np.ndarray]:
    """The positions of rows with a low, a middling and a high `output`."""
    order = np.argsort(output, kind="stable")
    size = max(2 * FEWEST_NAMED, len(order) // 20)
    # A prediction can be high for several reasons, and the middle of all such rows may have none of them.
    highs = [order[-size:][group] for group in like_groups(rows[explained].iloc[order[-size:]])]
    made_up = as_frame(middles(rows, highs, kinds), kinds)
    highest = highs[predictor.watched(predictor.answer(made_up)).iloc[:, -1].round(9).argmax()]
    return [order[:size], order[max(0, (len(order) - size) // 2) :][:size], highest]
