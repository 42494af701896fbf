"""A model's answers to made-up rows, stored when it is saved and repeated whenever it is loaded."""

import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stagebook.deploy.outputs import output_in_words
from stagebook.deploy.probes import probe_rows
from stagebook.deploy.training import Training
from stagebook.deploy.typical import MadeUp, as_frame
from stagebook.estimators.predictor import PeriodPredictor, Predictor, RowPredictor
from stagebook.language import tr
from stagebook.table import Reading

Answers = dict[str, np.ndarray]
"""Each column, as floats or as text."""

RELATIVE_TOLERANCE = 1e-5
"""Of an answer's size: about a hundred roundings of a 32-bit float, which large tables' features are."""
SPREAD_TOLERANCE = 1e-4
"""Of the range of the middle 80% of the answers, for those that are a small difference of large terms."""
ABSOLUTE_TOLERANCE = 1e-12
"""For answers that are all zero but for rounding."""
NUDGE = 4e-6
"""Of a column's spread: about thirty roundings of a 32-bit float, once the column is scaled."""
TIED_LABELS = 0.05
"""The share of rows whose label may differ while all their numbers agree, as at a probability of exactly a half."""
ATTEMPTS = 3
"""A row has changed only if it differs every time, so a model that is seldom random is not refused by chance."""
MOST_PERIODS = 200
"""Of a forecast's lines, evenly spaced. It keeps the file of 20,000 series small."""
IMPLAUSIBLE = 6
"""Standard deviations. By Chebyshev's inequality, under 3% of the training rows were this far from their mean."""


class ChangedAnswersError(Exception):
    """Its message is a sentence that says how."""


def record_answers(predictor: Predictor, reading: Reading, training: Training | None) -> dict[str, Any] | None:
    """The rows and their answers, as plain JSON. None if the predictor takes no made-up row at all."""
    with _quietly():
        found = _answerable(predictor, reading, training)
        if found is None:
            return None
        made_up, rows, answers = found
        steady = _steady_rows(predictor, rows, answers)
    return {"rows": made_up, "answers": {name: _plain(one) for name, one in answers.items()}, "steady": steady.tolist()}


def repeat_answers(predictor: Predictor, reading: Reading, stored: Mapping[str, Any]) -> None:
    """Raises ChangedAnswersError unless the predictor gives what `record_answers` stored."""
    rows = as_frame(stored["rows"], reading.kinds)
    expected = {name: _from_plain(column) for name, column in stored["answers"].items()}
    numbers = {name: column for name, column in expected.items() if column.dtype.kind == "f"}
    steady = np.array(stored["steady"], bool)
    ties = int(TIED_LABELS * steady.sum()) if isinstance(predictor, RowPredictor) else 0
    changed, changed_numbers = steady.copy(), steady.copy()
    for _ in range(ATTEMPTS):
        try:
            with _quietly():
                answers = _answers(predictor, rows)
        except Exception as error:  # an estimator that lacks what its library now expects can fail in any way
            raise ChangedAnswersError(
                tr("It fails on made-up rows with {kind}: {error}.", kind=type(error).__name__, error=error)
            ) from error
        changed &= _differing(expected, answers, len(steady))
        changed_numbers &= _differing(numbers, answers, len(steady))
        if not changed_numbers.any() and changed.sum() <= ties:
            return
    raise ChangedAnswersError(
        tr("It differs in {changed} of the {stored} answers stored in it.", changed=changed.sum(), stored=steady.sum())
    )


def check_plausible(predictor: Predictor, reading: Reading, training: Training | None) -> None:
    """For a file with no stored answers: it must answer with numbers, and typical rows as it did its training rows."""
    with _quietly():
        failures: list[Exception] = []
        if _answerable(predictor, reading, training, failures) is None:
            error = failures[0]
            raise ChangedAnswersError(
                tr("It fails on made-up rows with {kind}: {error}.", kind=type(error).__name__, error=error)
            ) from error
        if not isinstance(predictor, RowPredictor) or not training:
            return
        try:
            outputs = predictor.watched(predictor.answer(as_frame(training.background, reading.kinds)))
        except Exception:  # a user's pipeline may never have taken their missing values
            return
    # Typical rows have no text, which can make them unusual. And a rare class's share has too small a spread to go by.
    comparable = not predictor.watches_shares and not {"text", "id"} & set(reading.kinds.values())
    for name, (mean, deviation) in training.outputs.items():
        limit = IMPLAUSIBLE * deviation + RELATIVE_TOLERANCE * abs(mean) if comparable else math.inf
        if name in outputs and not (abs(outputs[name] - mean) <= limit).any():
            raise ChangedAnswersError(
                tr(
                    "Its {output} is {now:.4g} for typical rows, and was {before:.4g} in training.",
                    output=output_in_words(name),
                    now=outputs[name].mean(),
                    before=mean,
                )
            )


@contextmanager
def _quietly() -> Iterator[None]:
    """Warnings about made-up rows are of no use. With one thread, ties fall alike, and a later fork cannot hang."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), threadpool_limits(1):
        yield


def _answerable(
    predictor: Predictor, reading: Reading, training: Training | None, failures: list[Exception] | None = None
) -> tuple[MadeUp, pd.DataFrame, Answers] | None:
    """The made-up rows of every sort that it takes, and its answers. What it raises is added to `failures`."""

    def attempt(batches: list[MadeUp]) -> tuple[MadeUp, pd.DataFrame, Answers] | None:
        made_up = {name: [value for batch in batches for value in batch[name]] for name in batches[0]}
        try:
            rows = as_frame(made_up, reading.kinds)
            return made_up, rows, _answers(predictor, rows)
        except Exception as error:  # a user's own step can refuse a row in any way
            if failures is not None:
                failures.append(error)
            return None

    if isinstance(predictor, PeriodPredictor):
        return attempt([{}])
    batches = probe_rows(reading.columns, training, predictor)
    if found := attempt(batches):
        return found
    taken = [batch for batch in batches if attempt([batch])]
    return attempt(taken) if taken else None


def _answers(predictor: Predictor, rows: pd.DataFrame) -> Answers:
    if isinstance(predictor, PeriodPredictor):
        frame = predictor.outlook()
        frame = frame.iloc[np.linspace(0, len(frame) - 1, min(len(frame), MOST_PERIODS)).round().astype(int)]
    else:
        frame = predictor.answer(rows.copy())
    answers = {str(name): _comparable(column) for name, column in frame.items()}
    if isinstance(predictor, RowPredictor) and all(column.dtype.kind != "f" for column in answers.values()):
        # Labels alone would hide all but gross changes.
        answers |= {f"output {at}": column.astype(float) for at, column in enumerate(predictor.explained(rows).T)}
    return answers


def _comparable(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "f":
        return column.to_numpy(float)
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[us]").astype(str)
    return np.array([str(value) for value in column.tolist()])


def _steady_rows(predictor: Predictor, rows: pd.DataFrame, answers: Answers) -> np.ndarray:
    """Which answers rounding cannot change. A row beside a tree's split, or between tied neighbours, is not steady."""
    size = len(answers["prediction"])
    if _differing(answers, _answers(predictor, rows), size).any():  # it is random: loading can only see that it runs
        return np.zeros(size, bool)
    numbers = rows.select_dtypes("float")
    signs = np.random.default_rng(0).choice([-1, 1], numbers.shape)
    nudges = NUDGE * signs * numbers.std().fillna(0).to_numpy()

    def steady_under(nudges: np.ndarray) -> np.ndarray:
        steady = np.ones(size, bool)
        for nudged in (numbers + nudges, numbers - nudges):
            moved = pd.concat([rows.drop(columns=numbers.columns), nudged], axis="columns")[rows.columns]
            steady &= ~_differing(answers, _answers(predictor, moved), size)
        return steady

    # A step that takes whole numbers for codes or limits would cost too many rows. They are then left alone.
    fractions_only = np.where(numbers == numbers.round(), 0, nudges)
    for attempt, least_kept in ((nudges, 0.9), (fractions_only, 0.5)):
        with suppress(Exception):  # such a step may also refuse them
            if (steady := steady_under(attempt)).mean() >= least_kept:
                return steady
    return np.ones(size, bool)


def _differing(expected: Answers, found: Answers, size: int) -> np.ndarray:
    """For each row, whether any of the expected columns is not matched."""
    differs = np.zeros(size, bool)
    for name, before in expected.items():
        after = found.get(name)
        if after is None or after.shape != before.shape or after.dtype.kind != before.dtype.kind:
            return np.ones(size, bool)
        if before.dtype.kind == "f":
            finite = before[np.isfinite(before)]
            spread = np.ptp(np.quantile(finite, [0.1, 0.9])) if len(finite) else 0
            tolerance = SPREAD_TOLERANCE * spread + ABSOLUTE_TOLERANCE
            differs |= ~np.isclose(after, before, RELATIVE_TOLERANCE, tolerance, equal_nan=True)
        else:
            differs |= after != before
    return differs


def _plain(column: np.ndarray) -> dict[str, list[Any]]:
    """JSON has no NaN or infinity, so those are written as text."""
    if column.dtype.kind != "f":
        return {"labels": column.tolist()}
    return {"numbers": [value if math.isfinite(value) else str(value) for value in column.tolist()]}


def _from_plain(stored: Mapping[str, list[Any]]) -> np.ndarray:
    if "labels" in stored:
        return np.array(stored["labels"], str)
    return np.array([float(value) for value in stored["numbers"]])
