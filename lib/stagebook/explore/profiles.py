"""Each column by itself: its statistics, its picture, and what stands out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Result, fold
from stagebook.display.figures import gallery_of
from stagebook.display.headings import headed_table, short_names
from stagebook.display.panels import aside, titled
from stagebook.display.words import FEWEST_NAMED, count, names, quoted, span
from stagebook.explore.columns import Column, Kinds, named, read_columns
from stagebook.explore.distributions import MOST_BARS, draw_bars, draw_histogram
from stagebook.explore.wording import TITLE_WIDTH, share, two_places
from stagebook.language import N_, NC_, sentences, tr, trc, trn
from stagebook.table.dates import are_open_ends
from stagebook.table.result import kinds_in_words

SHOWN = 9
MOST_PANELS = 27
MOST_LINES = 100
NEARLY_CONSTANT = 0.95
TITLES = {
    "number": NC_("kind of column", "number"),
    "category": NC_("kind of column", "category"),
    "date": NC_("kind of column", "date"),
    "text": NC_("kind of column", "text"),
    "id": NC_("kind of column", "identifier"),
    "private": NC_("kind of column", "private number or date"),
}
COUNTS = ["count", "gaps", "distinct"]
QUANTILES = ["min", "25%", "median", "75%", "max"]
FORMATS = {"mode share": share, "skew": two_places}
STATISTICS = ["kind", *COUNTS, "mean", "std", "variance", *QUANTILES, "skew", "far out", "mode", "mode share"]


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Result):
    """The columns in the order in which they are shown, and a line of statistics for each in the table's order."""

    columns: list[Column]
    statistics: pd.DataFrame
    rows: int

    def to_frame(self) -> pd.DataFrame:
        """The statistics. A text's are those of its length, and a date's quantiles are in days since 1970."""
        return self.statistics.copy()

    def sentence(self) -> str:
        kinds = self.statistics.kind.value_counts()
        parts = kinds_in_words(kinds.to_dict())
        rows, columns = count(self.rows, "row"), count(len(self.columns), "column")
        if not parts:
            return tr("{rows} and {columns}.", rows=rows, columns=columns)
        shape = tr("{rows} and {columns}: {parts}.", rows=rows, columns=columns, parts=parts)
        if not self.rows:
            return shape
        return sentences(shape, *(_remarks(self.statistics) or [tr("None is empty, constant or strongly skewed.")]))

    def evidence(self) -> list[str]:
        drawn = [column for column in self.columns if _drawable(column)]
        shown = len(drawn) if len(drawn) <= SHOWN + 3 else SHOWN
        parts: list[str] = [gallery_of(self._panel, drawn[:shown])] if drawn else []
        if folded := drawn[shown:MOST_PANELS]:
            left = len(drawn) - shown - len(folded)
            rest = (
                trn("{n:,} further column is not drawn.", "{n:,} further columns are not drawn.", left) if left else ""
            )
            parts.append(fold(count(len(folded), "more column"), gallery_of(self._panel, folded), aside(rest)))
        return [*parts, fold(tr("Statistics of each column"), *self._tables())] if self.columns else []

    def _panel(self, column: Column) -> Axes:
        line = self.statistics.loc[column.name]
        title, name = self._titles[column.name], quoted(column.name)
        gaps = [tr("{share} gaps", share=share(line.gaps / self.rows))] if line.gaps else []
        if column.kind == "category":
            alt = tr(
                "Bars of {name}: the most common label is {mode}, with {share} of the values.",
                name=name,
                mode=quoted(line["mode"]),
                share=share(line["mode share"]),
            )
            ax = titled(alt, title, " · ".join([count(line.distinct, "label"), *gaps]))
            draw_bars(ax, column.pooled(MOST_BARS))
            return ax
        low, median, high = (column.word(line[quantile]) for quantile in ("min", "median", "max"))
        if column.kind == "text":
            alt = tr(
                "Histogram and box plot of the length of {name}: from {low} to {high}, with a median of {median}.",
                name=name,
                low=low,
                high=high,
                median=median,
            )
            note = tr("median length {median}", median=median)
        else:
            alt = tr(
                "Histogram and box plot of {name}: from {low} to {high}, with a median of {median}.",
                name=name,
                low=low,
                high=high,
                median=median,
            )
            note = span(low, high) if column.kind == "date" else tr("median {median}", median=median)
        ax = titled(alt, title, " · ".join([note, *gaps]))
        draw_histogram(ax, column)
        return ax

    @cached_property
    def _titles(self) -> dict[str, str]:
        return short_names(self.statistics.index, TITLE_WIDTH)

    def _tables(self) -> list[str]:
        lines = self.statistics.loc[[column.name for column in self.columns]]
        lines.loc[[column.name for column in self.columns if column.is_hidden], "kind"] = "private"
        word = {column.name: column.word for column in self.columns}
        dates = lines[lines.kind == "date"]
        days = {key: [word[name](day) for name, day in dates[key].items()] for key in QUANTILES}
        tables = {
            "number": lines[lines.kind == "number"][[*COUNTS, "mean", "std", "variance", *QUANTILES, "mode", "skew"]],
            "category": lines[lines.kind == "category"][[*COUNTS, "mode", "mode share"]],
            "date": dates[COUNTS].assign(**days),
            "text": lines[lines.kind == "text"][[*COUNTS, "min", "median", "max"]].rename(
                columns={"min": "shortest", "median": "median length", "max": "longest"}
            ),
            "id": lines[lines.kind == "id"][COUNTS],
            "private": lines[lines.kind == "private"][COUNTS],
        }
        short = short_names(lines.index, 60)
        return [
            headed_table(
                part.infer_objects().rename(index=short).rename_axis(trc("kind of column", TITLES[kind])),
                FORMATS,
                most=MOST_LINES,
                by_line=["mean", *QUANTILES, "mode"] if kind == "number" else (),
                years=[short[column.name] for column in self.columns if column.kind == "number" and column.like_years],
            )
            for kind, part in tables.items()
            if len(part)
        ]


def profile(frame: pd.DataFrame, kinds: Kinds = None, *, first: Sequence[str] = ()) -> Profile:
    """Describe every column. Those in `first` lead the pictures, and nearly constant ones come last.

    >>> train = sb.open_study("default").read("train")
    >>> sb.profile(train[["island", "body_mass_g"]])
    266 rows and 2 columns: 1 number and 1 category. None is empty, constant or strongly skewed.
    """
    frame = named(frame)
    columns = read_columns(frame, kinds)
    lines = [_describe(column, frame[column.name]) for column in columns]
    statistics = pd.DataFrame(lines, pd.Index(frame.columns, name="column"), STATISTICS)
    order = {name: place for place, name in enumerate(dict.fromkeys(map(str, first)))}
    dull = statistics["mode share"] >= NEARLY_CONSTANT
    columns.sort(key=lambda column: order.get(column.name, len(order) + dull[column.name]))
    return Profile(columns, statistics, len(frame))


def _describe(column: Column, series: pd.Series) -> dict[str, Any]:
    values = column.present
    distinct, ties = np.unique(values, return_counts=True)
    line = {"kind": column.kind, "count": len(values), "gaps": len(series) - len(values), "distinct": len(distinct)}
    if column.kind in ("id", "text"):
        line["distinct"] = (series.astype("str") if series.dtype == object else series).nunique()
    if column.kind == "id" or not len(values):
        return line
    if column.kind == "category":
        named_mode = {"mode": column.labels[0]} if ties[0] >= FEWEST_NAMED else {}
        return line | named_mode | {"mode share": ties[0] / len(values)}
    # No day lies between a real date and an open end, such as 9999-12-31.
    is_open = column.kind == "date" and are_open_ends(distinct[[0, -1]].astype(int).astype("datetime64[D]")).any()
    quartiles = np.quantile(values, [0, 0.25, 0.5, 0.75, 1], method="nearest" if is_open else "linear")
    line |= dict(zip(QUANTILES, quartiles, strict=True))
    if column.kind == "number" and ties.max() > 1:
        line |= {"mode": distinct[ties.argmax()], "mode share": ties.max() / len(values)}
    return line if column.kind == "date" else line | _moments(values)


def far_out(values: np.ndarray) -> np.ndarray:
    """Those that lie far beyond the middle nine tenths."""
    low, high = np.quantile(values, [0.05, 0.95])
    return values[(np.abs(values - (low + high) / 2) > 5 * (high - low)) & (high > low)]


def describe_far_out(column: Column, far: np.ndarray) -> str:
    """`far` are the column's values that `far_out` gave."""
    median = np.median(column.present)
    worst = far[np.abs(far - median).argmax()]
    template = (
        N_("{name} has {far}.") if column.is_hidden else N_("{name} has {far}, out to {worst} (median {median}).")
    )
    words = {"name": quoted(column.name), "worst": column.word(worst), "median": column.word(median)}
    return tr(template, far=count(len(far), "far-out value"), **words)


def _moments(values: np.ndarray) -> dict[str, float]:
    """The sample's mean, variance and skew, and how many values are far out."""
    far = len(far_out(values))
    with np.errstate(over="ignore", invalid="ignore"):
        series = pd.Series(values)
        variance = series.var() if np.ptp(values) or len(values) < 2 else 0.0
        skew = ((series - series.mean()) / np.ptp(values)).skew() if variance else np.nan
        return {"mean": series.mean(), "std": np.sqrt(variance), "variance": variance, "skew": skew, "far out": far}


def _remarks(lines: pd.DataFrame) -> list[str]:
    """What stands out. A column gets its gravest remark only."""
    number, category = lines.kind == "number", lines.kind == "category"
    missing, same, skew = lines.gaps / (lines.gaps + lines["count"]), lines["mode share"], lines["skew"].abs()
    rules = {
        (N_("{columns} is empty."), N_("{columns} are empty.")): (lines["count"] == 0, missing),
        (N_("{columns} has one value only."), N_("{columns} have one value only.")): (lines.distinct == 1, missing),
        (
            N_("{columns} is missing in over a fifth of the rows."),
            N_("{columns} are missing in over a fifth of the rows."),
        ): (missing > 0.2, missing),
        (N_("{columns} is nearly always the same."), N_("{columns} are nearly always the same.")): (
            same >= NEARLY_CONSTANT,
            same,
        ),
        (N_("{columns} has extreme values."), N_("{columns} have extreme values.")): (
            number & (lines["far out"] > 0),
            skew,
        ),
        (N_("{columns} is strongly skewed."), N_("{columns} are strongly skewed.")): (number & (skew > 2), skew),
        (N_("{columns} has over 50 labels."), N_("{columns} have over 50 labels.")): (
            category & (lines.distinct > 50),
            lines.distinct,
        ),
    }
    remarks, free = [], pd.Series(True, lines.index)
    for wording, (holds, gravity) in rules.items():
        if found := gravity[holds & free].sort_values(ascending=False, kind="stable").index.tolist():
            remarks.append(tr(wording[len(found) > 1], columns=names(found, 3)))
        free &= ~holds
    return remarks


def _drawable(column: Column) -> bool:
    if column.kind == "category":
        return column.varies and column.counts().max() >= FEWEST_NAMED
    return column.varies and len(column.present) >= FEWEST_NAMED and not column.is_hidden
