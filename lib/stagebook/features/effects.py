"""What construction and encoding do to the training rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer

from stagebook.display import theme
from stagebook.display.aliases import HIDDEN, STAND_IN, is_private, shown
from stagebook.display.blocks import Note, Result
from stagebook.display.figures import gallery, panel
from stagebook.display.headings import headed_table, short_names
from stagebook.display.labels import shorten, told_apart
from stagebook.display.made_names import shown_bin, shown_part, shown_step
from stagebook.display.panels import aside
from stagebook.display.words import FEWEST_NAMED, are_years, count, listing, names, numbers, percent
from stagebook.features.categories import HashingEncoder, OneHot, Ordinal
from stagebook.features.construct import Bins, Formulas, Interactions
from stagebook.features.dates import CalendarParts
from stagebook.features.elapsed import ElapsedTime, carried_trend
from stagebook.features.levels import COMPOUND, LATEST, STRAIGHT
from stagebook.features.lineage import encoded_from, steps_of
from stagebook.features.numbers import Scaled
from stagebook.features.overview import PipelineDrawing
from stagebook.features.target_encoding import GroupedTargetEncoder
from stagebook.features.text import HashingTextEncoder
from stagebook.language import N_, sentences, tr
from stagebook.privacy.vocabulary import aliased_feature, shown_feature
from stagebook.table.expressions import parse_expression

MOST_LINES = 12
MOST_PANELS = 3
SIDES = (N_("{column}, before"), N_("{column}, after"))
RARE_NOTES = {
    "(rare level ": N_(
        "A level with under {fewest} rows could point to a person, so it is numbered instead of named: (rare level 1)."
    ),
    "(any rarer level)": N_("Levels too rare for a feature of their own share one: (any rarer level)."),
}
"""By how the feature's name starts."""
TRENDS = {
    STRAIGHT: N_("Yes: in the training rows, a straight trend foretold the next level best. Carried on: {features}."),
    COMPOUND: N_(
        "Yes: in the training rows, change at a constant rate foretold the next level best. Carried on: {features}."
    ),
}

Line = tuple[str, str, str]


@dataclass(frozen=True, eq=False, repr=False)
class ColumnChanges(Result):
    """A line for each column that is changed, and for some numbers their values before and after."""

    finding: str
    lines: pd.DataFrame
    rescaled: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    note: str = ""

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def sentence(self) -> str:
        return self.finding

    def evidence(self) -> list[str]:
        short = short_names(map(shown_feature, self.rescaled), 22)
        panels = [
            _histogram(tr(when, column=short[shown_feature(name)]), values, colour)
            for name, sides in self.rescaled.items()
            for when, values, colour in zip(SIDES, sides, (theme.BASELINE, theme.ACCENT), strict=True)
        ]
        pairs = (gallery(panels[at : at + 2]) for at in range(0, len(panels), 2))
        return [headed_table(self.lines, {"encoder": shown_step}, most=MOST_LINES), aside(self.note), *pairs]


def _histogram(title: str, values: np.ndarray, colour: str) -> Any:
    ax = panel(tr("Histogram of {title}", title=title), (2.9, 1.5))
    ax.hist(values, 30 if np.ptp(values) > 1e-9 * np.abs(values).max() else 1, color=colour)
    ax.set(title=title, ylabel=tr("rows"))
    ax.locator_params(nbins=4)
    return ax


def describe_construction(drawing: PipelineDrawing) -> ColumnChanges | None:
    """None if the pipeline constructs nothing."""
    lines: list[Line] = []
    for kind, describe in ((Formulas, _formulas), (Bins, _bins), (Interactions, _interactions)):
        for step in drawing.steps(kind):
            before = drawing.reaching(step)
            lines += describe(step, before, step.transform(before))
    frame = pd.DataFrame(lines, columns=["column", "made by", "in the training rows"])
    finding = tr("Construction makes or replaces {columns}.", columns=count(frame["column"].nunique(), "column"))
    return ColumnChanges(finding, frame) if lines else None


def _formulas(step: Formulas, before: pd.DataFrame, after: pd.DataFrame) -> Iterator[Line]:
    for name, values in step.results(before).items():
        formula = step.formulas[str(name)]
        private = [column for column in parse_expression(formula).columns(after.columns) if is_private(column)]
        outcome = HIDDEN if private and not after[name].isin([0, 1]).all() else _spread(after[name])
        if values.hasnans:
            outcome = tr(
                "{outcome}; undefined in {share}, which get the median",
                outcome=outcome,
                share=percent(values.isna().mean()),
            )
        yield (
            str(name),
            tr("a formula of {columns}", columns=names(private)) if private else shorten(formula, 80),
            outcome,
        )


def _bins(step: Bins, before: pd.DataFrame, after: pd.DataFrame) -> Iterator[Line]:
    for name, threshold in (step.thresholds or {}).items():
        yield (
            name,
            tr("above {threshold}", threshold=HIDDEN if is_private(name) else format(threshold, ".10g")),
            _spread(after[name]),
        )
    for name, edges in step.edges_.items():
        shares = np.bincount(np.searchsorted(edges, before[name], side="right"), minlength=len(edges) + 1) / len(before)
        word = str if (step.bins or {})[name].get("labels") else shown_bin
        labels = told_apart(word(shown(name, label)) for label in step.labels(name))
        bins = (
            tr("{label} ({share})", label=label, share=percent(share))
            for label, share in zip(labels, shares, strict=True)
        )
        yield name, count(len(shares), "bin"), listing(bins, 6)


def _interactions(step: Interactions, before: pd.DataFrame, after: pd.DataFrame) -> Iterator[Line]:
    added = step.added()
    if any(map(is_private, added)):  # slopes come in the order of the real labels
        added.sort(key=aliased_feature)
    return ((shown_feature(name), tr("interaction"), _spread(after[name])) for name in added)


def _spread(values: pd.Series) -> str:
    if values.dtype.kind == "O":
        return count(values.nunique(), "combination")
    if values.isin([0, 1]).all():
        return tr("1 in {share}", share=percent(values.mean()))
    if is_private(values.name):
        return HIDDEN
    low, middle, high = numbers(values.quantile([0.05, 0.5, 0.95]), is_year=are_years(values.to_numpy()))
    return tr("median {middle}, nine in ten from {low} to {high}", middle=middle, low=low, high=high)


def describe_encoding(drawing: PipelineDrawing) -> ColumnChanges | None:
    """None if every column is a number on the usual scale."""
    lines, rescaled, levels = [], {}, []
    for encode in drawing.steps(ColumnTransformer):
        rows, made = drawing.reaching(encode), defaultdict(list)
        for feature, column in zip(encode.get_feature_names_out(), encoded_from(encode), strict=True):
            made[column].append(aliased_feature(feature).partition(aliased_feature(column))[2].lstrip("=:_ "))
        for label, branch, columns in encode.transformers_:
            if label in ("numbers", "remainder") or not (steps_of(branch) and isinstance(columns, list) and columns):
                continue
            encoder, given = steps_of(branch)[0][1], rows[columns]
            values = encoder.transform(given) if isinstance(encoder, Scaled | GroupedTargetEncoder | Ordinal) else None
            blocks = [None] * len(columns) if values is None else np.hsplit(np.asarray(values), len(columns))
            for name, block in zip(columns, blocks, strict=True):
                word: Callable[[str], str] = shown_bin if drawing.is_binned(name) else str
                word = shown_part if isinstance(encoder, CalendarParts | GroupedTargetEncoder) else word
                outcome = _outcome(encoder, given[name], block, made[name], word)
                lines.append((shown_feature(name), label, len(made[name]), outcome))
                levels += made[name] if isinstance(encoder, OneHot) else []
                if is_private(name):
                    continue
                if isinstance(encoder, Scaled) and encoder.scaler is not None and block is not None:
                    rescaled[name] = (given[name].to_numpy(), block[:, 0])
    if not lines:
        return None
    frame = pd.DataFrame(lines, columns=["column", "encoder", "features", "what comes out"])
    frame = frame.iloc[np.argsort(frame.groupby("encoder").cumcount() >= 3, kind="stable")]  # every encoder is shown
    skewed = sorted(rescaled, key=lambda name: -abs(np.nan_to_num(pd.Series(rescaled[name][0]).skew())))[:MOST_PANELS]
    given_out, taken = count(frame["features"].sum(), "feature"), count(len(frame), "column")
    finding = tr("Plain numbers aside, encoding makes {features} from {columns}.", features=given_out, columns=taken)
    notes = [note for start, note in RARE_NOTES.items() if any(level.startswith(start) for level in levels)]
    said = sentences(*(tr(note, fewest=FEWEST_NAMED) for note in notes))
    return ColumnChanges(finding, frame, {name: rescaled[name] for name in skewed}, said)


def describe_elapsed_time(drawing: PipelineDrawing, time: str | None) -> Note | None:
    """None if no feature only tells the time."""
    step = next(iter(drawing.steps(ElapsedTime)), None)
    if step is None or not len(step.clocks_):
        return None
    if step.stretch_ == 1:
        template = N_(
            "No: in the training rows, the recent level did not foretell the next clearly better than the overall "
            "level did. Left out: {features}."
        )
    elif trend := carried_trend(drawing.fitted, time):
        template = TRENDS[trend.shape]
    elif step.stretch_ == LATEST:
        template = N_("Yes: in the training rows, the latest level foretold the next best. Kept: {features}.")
    else:
        template = N_(
            "In part: the level of the last {share} of the rows foretold the next best, so they count as one moment. "
            "Cut short: {features}."
        )
    return Note(tr(template, features=names(_feature_names(drawing, step), 6), share=percent(step.stretch_)))


def _feature_names(drawing: PipelineDrawing, step: ElapsedTime) -> list[str]:
    """By number, where an encoder of the analyst's own gives no names."""
    try:
        return list(map(drawing.shown, drawing.steps(ColumnTransformer)[-1].get_feature_names_out()[step.clocks_]))
    except (AttributeError, IndexError):
        return [tr("feature {n}", n=at + 1) for at in step.clocks_]


def _outcome(
    encoder: Any, values: pd.Series, encoded: np.ndarray | None, features: list[str], word: Callable[[str], str]
) -> str:
    """`word` shows one of the `features`, or a level."""
    if isinstance(encoder, HashingTextEncoder):
        return tr("buckets that the terms share")
    if isinstance(encoder, HashingEncoder):
        return tr("buckets that {levels} share", levels=count(values.nunique(), "level"))
    if encoded is None:
        if isinstance(encoder, OneHot) and is_private(values.name):  # they come in the order of the real labels
            features = sorted(features, key=lambda feature: (feature.startswith("("), len(feature), feature))
        named_first = sorted(features, key=lambda one: one == HIDDEN or bool(STAND_IN.fullmatch(one)))
        listed = listing(told_apart(map(word, named_first), 32), 8)
        if not isinstance(encoder, OneHot):
            return listed
        return tr("{levels}: {features}", levels=count(values.nunique(), "level"), features=listed)
    if isinstance(encoder, Scaled):
        return _spread(pd.Series(encoded[:, 0], name=values.name))
    by_level = pd.Series(encoded[:, 0]).groupby(values.to_numpy()).agg(["first", "size"])
    named = by_level.query(f"size >= {FEWEST_NAMED}")["first"].sort_values().index
    ranked = told_apart((shown(values.name, level) for level in named), 32)
    if isinstance(encoder, Ordinal) and is_private(values.name):
        return tr("{levels} in order", levels=count(values.nunique(), "level"))
    if isinstance(encoder, Ordinal):
        ranked = list(map(word, ranked))
        return " < ".join(ranked if len(ranked) <= 8 else [*ranked[:4], "…", *ranked[-3:]])
    levels = count(values.nunique(), "level")
    if len(ranked) < 2:
        return tr("{levels}: {features}", levels=levels, features=word(features[0]))
    return tr(
        "{levels}: {features}, lowest for {lowest} and highest for {highest}",
        levels=levels,
        features=word(features[0]),
        lowest=ranked[0],
        highest=ranked[-1],
    )
