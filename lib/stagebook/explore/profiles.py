"""Each column by itself: its statistics, its picture, and what stands out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import gallery_of
from stagebook.display.labels import shorten
from stagebook.display.panels import aside, titled
from stagebook.display.words import FEWEST_NAMED, count, listing, names, quoted
from stagebook.explore.columns import Column, Kinds, named, read_columns
from stagebook.explore.distributions import MOST_BARS, draw_bars, draw_histogram
from stagebook.explore.wording import share, two_places
from stagebook.table.dates import are_open_ends

SHOWN = 9
MOST_PANELS = 27
MOST_LINES = 100
NEARLY_CONSTANT = 0.95
NOUNS = {
    "number": ("number", "numbers"),
    "category": ("category", "categories"),
    "date": ("date", "dates"),
    "text": ("text", "texts"),
    "id": ("identifier", "identifiers"),
}
TITLES = {kind: nouns[0] for kind, nouns in NOUNS.items()} | {"private": "private number or date"}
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
        parts = listing(count(kinds[kind], *nouns) for kind, nouns in NOUNS.items() if kind in kinds)
        rows, columns = count(self.rows, "row"), count(len(self.columns), "column")
        shape = f"{rows} and {columns}: {parts}." if parts else f"{rows} and {columns}."
        if not self.rows or not self.columns:
            return shape
        remarks = [
            (one if len(found) == 1 else several).format(names(found, 3))
            for (one, several), found in _remarks(self.statistics).items()
            if found
        ]
        return " ".join([shape, *(remarks or ["None is empty, constant or strongly skewed."])])

    def evidence(self) -> list[str]:
        drawn = [column for column in self.columns if _drawable(column)]
        shown = len(drawn) if len(drawn) <= SHOWN + 3 else SHOWN
        parts: list[str] = [gallery_of(self._panel, drawn[:shown])] if drawn else []
        if folded := drawn[shown:MOST_PANELS]:
            left = len(drawn) - shown - len(folded)
            rest = f"{count(left, 'further column is', 'further columns are')} not drawn." if left else ""
            parts.append(fold(count(len(folded), "more column"), gallery_of(self._panel, folded), aside(rest)))
        return [*parts, fold("Statistics of each column", *self._tables())] if self.columns else []

    def _panel(self, column: Column) -> Axes:
        line = self.statistics.loc[column.name]
        gaps = f" · {share(line.gaps / self.rows)} gaps" if line.gaps else ""
        if column.kind == "category":
            pooled = column.pooled(MOST_BARS)
            alt = f"Bars of {quoted(column.name)}: the most common label is {quoted(line['mode'])}"
            note = count(line.distinct, "label") + gaps
            ax = titled(f"{alt}, with {share(line['mode share'])} of the values.", column.name, note)
            draw_bars(ax, pooled)
            return ax
        low, median, high = (column.word(line[quantile]) for quantile in ("min", "median", "max"))
        subject = f"the length of {quoted(column.name)}" if column.kind == "text" else quoted(column.name)
        notes = {"text": f"median length {median}", "date": f"{low} to {high}", "number": f"median {median}"}
        alt = f"Histogram and box plot of {subject}: from {low} to {high}, with a median of {median}."
        ax = titled(alt, column.name, notes[column.kind] + gaps)
        draw_histogram(ax, column)
        return ax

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
        return [
            table(part.infer_objects().rename(index=shorten).rename_axis(TITLES[kind]), FORMATS, most=MOST_LINES)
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
    template = "{name} has {far}." if column.is_hidden else "{name} has {far}, out to {worst} (median {median})."
    words = {"name": quoted(column.name), "worst": column.word(worst), "median": column.word(median)}
    return template.format(far=count(len(far), "far-out value"), **words)


def _moments(values: np.ndarray) -> dict[str, float]:
    """The sample's mean, variance and skew, and how many values are far out."""
    far = len(far_out(values))
    with np.errstate(over="ignore", invalid="ignore"):
        series = pd.Series(values)
        variance = series.var() if np.ptp(values) or len(values) < 2 else 0.0
        skew = ((series - series.mean()) / np.ptp(values)).skew() if variance else np.nan
        return {"mean": series.mean(), "std": np.sqrt(variance), "variance": variance, "skew": skew, "far out": far}


def _remarks(lines: pd.DataFrame) -> dict[tuple[str, str], list[str]]:
    """What stands out, in the singular and the plural, with its columns. A column gets its gravest remark only."""
    number = lines.kind == "number"
    category = lines.kind == "category"
    missing = lines.gaps / (lines.gaps + lines["count"])
    same = lines["mode share"]
    rules = {
        ("{} is empty.", "{} are empty."): (lines["count"] == 0, missing),
        ("{} has one value only.", "{} have one value only."): (lines.distinct == 1, missing),
        ("{} is missing in over a fifth of the rows.", "{} are missing in over a fifth of the rows."): (
            missing > 0.2,
            missing,
        ),
        ("{} is nearly always the same.", "{} are nearly always the same."): (same >= NEARLY_CONSTANT, same),
        ("{} has extreme values.", "{} have extreme values."): (number & (lines["far out"] > 0), lines["skew"].abs()),
        ("{} is strongly skewed.", "{} are strongly skewed."): (
            number & (lines["skew"].abs() > 2),
            lines["skew"].abs(),
        ),
        ("{} has over 50 labels.", "{} have over 50 labels."): (category & (lines.distinct > 50), lines.distinct),
    }
    remarks = {}
    free = pd.Series(True, lines.index)
    for wording, (holds, gravity) in rules.items():
        remarks[wording] = gravity[holds & free].sort_values(ascending=False, kind="stable").index.tolist()
        free &= ~holds
    return remarks


def _drawable(column: Column) -> bool:
    if column.kind == "category":
        return column.varies and column.counts().max() >= FEWEST_NAMED
    return column.varies and len(column.present) >= FEWEST_NAMED and not column.is_hidden
