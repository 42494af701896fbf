"""Scores for parts of the rows: where the model is weakest, and by the columns that the user names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.aliases import as_text, band, is_private, shown
from stagebook.display.blocks import Html, Result, annotated, markup
from stagebook.display.intervals import contenders_table
from stagebook.display.labels import in_natural_order, told_apart
from stagebook.display.measures import measure
from stagebook.display.panels import aside
from stagebook.display.words import FEWEST_NAMED, MOST_QUOTED, count, digits_apart, number, quoted, without_last_zeros
from stagebook.language import N_, NC_, sentences, tr, trc
from stagebook.params.section import Kind
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import PER_CLASS, estimate, row_losses, score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import is_one_group, row_numbers
from stagebook.table.dates import are_open_ends

MOST_LEVELS = 12
QUARTERS = 4
MOST_COLUMNS = 60
MOST_WEAK = 4
MISSING = NC_("segment", "missing")
OTHER = NC_("segment", "any other")
OPEN_END = NC_("segment", "an open end")

# What makes a segment weak. Judgements, set high because hundreds of segments are tried.
FEWEST_ROWS = 20
LEAST_LOSS_RATIO = 1.25
LEAST_STANDARD_ERRORS = 3
LEAST_SHARE = 0.005
WORTH_FINDING = 2
"""A search that could miss a quarter of the rows with this many times the loss cannot tell."""


FINDINGS = {
    "confirmed": N_(
        "The model's errors are larger where {column} is {part}: the test {score} there is {there}, "
        "against {overall} overall."
    ),
    "doubtful": N_(
        "Validation suggested a weak spot where {column} is {part}, which the test rows cannot confirm: "
        "the test {score} there is {there}, against {overall} overall."
    ),
    "unchecked": N_(
        "Validation suggested a weak spot where {column} is {part}, but too few test rows lie there to check."
    ),
    "absent": N_("The test rows do not confirm the weak spots that validation suggested."),
}
WEIGHTED = N_("Scores and rates follow the rows' weights, but counts of rows do not.")
TOO_THIN = N_(
    "A score is not shown if it rests on under {fewest} rows, as recall does where so few are truly of the class."
)
LEFT_OUT = N_("By {column}, the table leaves out {rows} in parts of under {fewest} rows.")


def parts_of(values: pd.Series, like: pd.Series, most_values: int = MOST_LEVELS) -> pd.Series:
    """Each value's part: its label unless that is rare in `like`, or its quarter of `like`'s numbers or dates.

    Up to `most_values` different numbers or dates count as labels, unless they are private or most would be rare.
    """
    counts, is_ranked, is_hidden = like.value_counts(), values.dtype.kind in "fM", is_private(values.name)
    common = counts.index[counts >= FEWEST_NAMED]
    are_few = len(counts) <= most_values and not is_hidden and counts[counts >= FEWEST_NAMED].sum() > counts.sum() / 2
    if is_ranked and len(counts) > QUARTERS and not are_few:
        return _quarters(values, like)
    common = common.sort_values() if is_ranked and not is_hidden else common
    words, rest = _words([shown(values.name, one) for one in common]), [trc("segment", OTHER), trc("segment", MISSING)]
    labels = values.map(dict(zip(common, words, strict=True))).astype(object)
    labels = labels.where(values.isin(common), rest[0]).where(values.notna(), rest[1])
    return (
        labels.astype(pd.CategoricalDtype(list(dict.fromkeys(words + rest)))) if is_ranked and not is_hidden else labels
    )


def _quarters(values: pd.Series, like: pd.Series) -> pd.Series:
    """One that holds a single value, both in `values` and in `like`, is named by it."""
    is_open = np.zeros(len(values), bool)
    if values.dtype.kind == "M" and (real := ~are_open_ends(like.to_numpy()) & like.notna()).any():
        like, is_open = like[real], are_open_ends(values.to_numpy())
    edges = pd.Index(like.quantile([0.25, 0.5, 0.75], interpolation="nearest").unique())
    seen = pd.concat([like, values[~is_open]], ignore_index=True).dropna()
    held = seen.groupby(edges.searchsorted(seen)).agg(["min", "max"])
    lone = held["min"][(held["min"] == held["max"]) & (held["min"].map(like.value_counts()) >= FEWEST_NAMED)]
    named = list(dict.fromkeys([*edges, *lone]))
    word = dict(zip(named, _words(named), strict=True))
    cuts = [word[edge] for edge in edges]
    between = [tr("over {low}, up to {high}", low=low, high=high) for low, high in pairwise(cuts)]
    bands = [tr("up to {high}", high=cuts[0]), *between, tr("over {low}", low=cuts[-1])]
    bands = [word[lone[at]] if at in lone.index else spanned for at, spanned in enumerate(bands)]
    if is_private(values.name):
        bands = [band(at, len(bands)) for at in range(len(bands))]
    codes = np.select([is_open, values.isna()], [len(bands) + 1, len(bands)], edges.searchsorted(values))
    bands += [trc("segment", MISSING), trc("segment", OPEN_END)]
    order = list(dict.fromkeys(bands))
    return pd.Series(pd.Categorical.from_codes(pd.Index(order).get_indexer(bands)[codes], order), values.index)


def parts_in_order(parts: pd.Series) -> list[str]:
    """Bands and numbers rise, "shop 2" comes before "shop 10", and the rest and the gaps come last."""
    if isinstance(parts.dtype, pd.CategoricalDtype):
        return list(parts.sort_values().unique())
    found = list(parts.unique())
    last = [part for part in (trc("segment", OTHER), trc("segment", MISSING)) if part in found]
    labels = pd.Series(sorted(set(found) - set(last), key=lambda part: (in_natural_order(part), part)), dtype=object)
    values = pd.to_numeric(labels, errors="coerce")
    return [*(labels if values.isna().any() else labels[values.argsort(kind="stable")]), *last]


def left_out_note(column: str, rows: int) -> str:
    """Why the parts' rows do not add up to all. Empty if they do."""
    return tr(LEFT_OUT, column=quoted(column), rows=count(rows, "test row"), fewest=FEWEST_NAMED) if rows else ""


def weights_note(test: Outcome) -> str:
    return tr(WEIGHTED) if np.ptp(test.weights) else ""


@dataclass(frozen=True, eq=False, repr=False)
class Segments(Result):
    """Test scores per (column, part), with its number of rows."""

    lines: dict[tuple[str, str], tuple[int, dict[str, Score]]]
    overall: tuple[int, dict[str, Score]]
    headline: str
    notes: Sequence[str] = ()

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
        named = {tr("{column}: {part}", column=column, part=part): line for (column, part), line in self.lines.items()}
        named[Html(f"<em>{markup(tr('All rows'))}</em>")] = self.overall
        lines: dict[str, Any] = {
            annotated(name, count(rows, "test row")): scores for name, (rows, scores) in named.items()
        }
        note = sentences(*self.notes)
        return [contenders_table(lines, tr("Segment")), aside(note) if note else ""]


def weakest_segments(
    validation: Outcome, X: pd.DataFrame, test: Outcome, X_test: pd.DataFrame, kinds: Mapping[str, Kind]
) -> Segments:
    """Found on the out-of-fold predictions and scored on the test rows, so that the search cannot bias the score."""
    once = validation.once_per_row()
    losses, rows = _losses(once), X.loc[row_numbers(once.truth)]
    searched = [name for name in X if kinds[name] in ("number", "category", "date")][:MOST_COLUMNS]
    found, in_test = [], {}
    for name in searched:  # both sides are parted at once, so that a part's name is true of both
        parts = parts_of(pd.concat([rows[name], X_test[name]], ignore_index=True), X[name], QUARTERS)
        excess, part = _worst_part(parts.iloc[: len(rows)], losses)
        if excess > LEAST_STANDARD_ERRORS:
            found.append((excess, name, part))
            in_test[name] = (parts.iloc[len(rows) :] == part).to_numpy()
    found.sort(reverse=True)
    masks = {}
    for _, name, part in found:
        if in_test[name].sum() >= FEWEST_NAMED:
            masks[name, part] = in_test[name]
        if len(masks) == MOST_WEAK:
            break
    metrics = ["log_loss", "accuracy"] if test.classes else ["mae", "rmse"]
    lines = {key: _scored(test, mask, metrics) for key, mask in masks.items()}
    overall = _scored(test, np.ones(len(test), bool), metrics)
    if not found:
        return Segments({}, overall, _nothing_found(losses, len(searched), metrics[0]))
    if not lines:
        return Segments({}, overall, tr(FINDINGS["unchecked"], column=quoted(found[0][1]), part=found[0][2]))
    kind, everywhere = measure(metrics[0]), overall[1][metrics[0]].value
    there = {key: scores[metrics[0]] for key, (_, scores) in lines.items()}
    confirmed = [key for key in lines if there[key].low > everywhere and not is_one_group(test.truth[masks[key]])]
    column, part = max(confirmed or lines, key=lambda key: there[key].value)
    value = there[column, part].value
    finding = FINDINGS["confirmed" if confirmed else "doubtful" if value > everywhere else "absent"]
    own, usual = kind.write_apart(value, everywhere)
    headline = tr(finding, column=quoted(column), part=part, score=kind.inline, there=own, overall=usual)
    return Segments(lines, overall, headline, [weights_note(test)])


def _losses(outcome: Outcome) -> np.ndarray:
    return row_losses(outcome) if outcome.classes else np.abs(outcome.actual - outcome.predicted)


def _nothing_found(losses: np.ndarray, columns: int, metric: str) -> str:
    """With how weak a quarter of the rows would have to be, for the search to be likely to find it."""
    if not columns:
        return tr("No column of numbers, labels or dates is at hand in which to look for weak spots.")
    quarter = len(losses) / 4
    noise = losses.std() / (losses.mean() or 1) / math.sqrt(quarter)
    findable = max(1 + LEAST_STANDARD_ERRORS * noise, LEAST_LOSS_RATIO) + 2 * noise
    if quarter < FEWEST_ROWS or findable > WORTH_FINDING:
        return tr("The rows are too few, or their errors too uneven, to tell whether the model has weak spots.")
    return tr(
        "No weak spot was found in the {columns} searched. A quarter of the rows with {times:.1f} times "
        "the overall {score} would have shown, but a smaller part may not.",
        columns=count(columns, "column"),
        times=findable,
        score=measure(metric).inline,
    )


def _worst_part(parts: pd.Series, losses: np.ndarray) -> tuple[float, str]:
    """By how many standard errors its mean loss exceeds that of all rows: 0 if no sizeable part is much worse."""
    codes, labels = pd.factorize(parts.to_numpy(), sort=True)
    sizes = np.bincount(codes)
    means = np.bincount(codes, losses) / sizes
    notable = (
        (sizes >= max(FEWEST_ROWS, LEAST_SHARE * len(losses)))
        & (sizes <= len(losses) / 2)
        & (means > LEAST_LOSS_RATIO * losses.mean())
    )
    excess = np.where(notable, (means - losses.mean()) * np.sqrt(sizes) / (losses.std() or 1), 0)
    return excess.max(), labels[excess.argmax()]


def scores_by(test: Outcome, columns: pd.DataFrame) -> Segments:
    """`columns` holds the columns to break the scores down by, in `test`'s order."""
    metrics = ["accuracy", "precision", "recall", "roc_auc"] if test.classes else ["mae", "rmse", "r2"]
    lines: dict[tuple[str, str], tuple[int, dict[str, Score]]] = {}
    said, notes = [], [weights_note(test)]
    for name, values in columns.items():
        parts = _telling_parts(parts_of(values, values), _losses(test))
        masks = {part: (parts == part).to_numpy() for part in parts_in_order(parts)}
        own = {part: _scored(test, mask, metrics) for part, mask in masks.items() if mask.sum() >= FEWEST_NAMED}
        lines |= {(str(name), part): line for part, line in own.items()}
        sized = [scores[metrics[0]] for rows, scores in own.values() if rows >= FEWEST_ROWS]
        said.append(_range_in_words(str(name), metrics[0], sized))
        notes.append(left_out_note(str(name), len(test) - sum(rows for rows, _ in own.values())))
    if test.classes and any(math.isnan(one.value) for _, scores in lines.values() for one in scores.values()):
        notes.append(tr(TOO_THIN, fewest=FEWEST_NAMED))
    overall = len(test), {name: score(test, name) for name in metrics}
    return Segments(lines, overall, sentences(*said), notes)


def _range_in_words(column: str, metric: str, scores: list[Score]) -> str:
    """Of one column's parts. Those of different columns share rows, and cannot be set against each other."""
    sized = sorted((one for one in scores if math.isfinite(one.value)), key=lambda one: one.value)
    fields = {"columns": quoted(column), "fewest": FEWEST_ROWS}
    if len(sized) < 2:
        return tr("By {columns}, too few parts have {fewest} test rows for a comparison.", **fields)
    kind, lowest, highest = measure(metric), sized[0], sized[-1]
    low, high = kind.write_apart(lowest.value, highest.value)
    said = tr(
        "By {columns}, the {score} ranges from {low} to {high} among the parts shown with {fewest} test rows or more.",
        score=kind.inline,
        low=low,
        high=high,
        **fields,
    )
    if any(_least_gap(one, other) > 0 for one, other in combinations(sized, 2)):
        return said
    return sentences(said, tr("Their intervals do not rule out that this gap is chance."))


def _least_gap(lower: Score, higher: Score) -> float:
    """The low end of Newcombe's interval for the difference. Two intervals can overlap where that excludes 0."""
    return higher.value - lower.value - math.hypot(lower.high - lower.value, higher.value - higher.low)


def _telling_parts(parts: pd.Series, losses: np.ndarray) -> pd.Series:
    """Of many labels, the commonest and those whose loss stands out keep their names."""
    if parts.nunique() <= MOST_LEVELS or isinstance(parts.dtype, pd.CategoricalDtype):
        return parts
    found = (
        pd.Series(losses).groupby(parts.to_numpy()).agg(["size", "mean"]).drop(trc("segment", OTHER), errors="ignore")
    )
    commonest = found["size"].nlargest(MOST_LEVELS // 2).index
    standing_out = (found["size"] * (found["mean"] - losses.mean()) ** 2).drop(commonest).nlargest(MOST_LEVELS // 2)
    return parts.where(parts.isin([*commonest, *standing_out.index]), trc("segment", OTHER))


def _scored(test: Outcome, mask: np.ndarray, metrics: list[str]) -> tuple[int, dict[str, Score]]:
    """As among the groups' rates, a score that rests on a few of the part's rows is left undefined."""
    part = test.take(np.flatnonzero(mask))
    thin = [name for name in metrics if name in PER_CLASS and estimate(part, name).evidence.sum() < FEWEST_NAMED]
    return len(part), {name: Score(math.nan) if name in thin else score(part, name) for name in metrics}


def _words(values: list[Any]) -> list[str]:
    """No two different values read the same. A whole number may be a year, which takes no comma."""
    digits = digits_apart((value for value in values if isinstance(value, float)), 4)

    def word(value: Any) -> str:
        if not isinstance(value, float):
            return as_text(value)
        if value.is_integer() and abs(value) < 1e4:
            return f"{value:.0f}"
        return without_last_zeros(number(value, digits))

    return told_apart(map(word, values), MOST_QUOTED)
