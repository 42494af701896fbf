"""What is wrong with a table. Each check gives one finding at most, which names its worst columns first."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import pandas as pd

from stagebook.display.aliases import is_private
from stagebook.display.words import FEWEST_NAMED, count, listing, names, quoted
from stagebook.explore.columns import Column, read_columns
from stagebook.explore.missing import MissingValues
from stagebook.explore.profiles import describe_far_out, far_out
from stagebook.explore.wording import share
from stagebook.findings import Check, Finding
from stagebook.forecasting.axis import TimeAxis, runs_of
from stagebook.forecasting.settings import DAY
from stagebook.language import N_, sentences, tr, trc
from stagebook.overview.batteries import find_straight_lines
from stagebook.overview.directions import in_units
from stagebook.overview.layout import GLANCE, Layout
from stagebook.overview.stuck import find_stuck
from stagebook.overview.values import out_of_range, placeholders, range_of, respellings, stray_dates
from stagebook.table import Table
from stagebook.table.kinds import ID_NAME, name_words
from stagebook.table.labels import RESPELLED
from stagebook.table.locate import EMPTY
from stagebook.table.result import UNREADABLE
from stagebook.table.values import INFINITE

FEWEST_ROWS = 20
"""In fewer rows, one wild value widens the range by which it would be judged."""
OUT_OF_ORDER = 0.02
"""A judgement: if a larger share of the rows has two dates the other way round, that order is normal too."""
LULL = 5
"""A judgement: so many times the usual longest wait between dated rows (its 95th percentile) is a hole in the table."""
MOST_DATES = 8
MOST_TOLD = 3
TOO_FEW = N_("It takes a column with {fewest} numbers.")
NORMAL_REPEATS = N_("Repeats ({rows}) are normal for these columns, so a copy cannot be told from a separate case.")
RENAMED = N_("Labels of {name} seem to be renamed from {when} on: it has {old} only until then, and {new} only since.")
RESPELLING = N_("In {rows}, {column} has what may be another spelling of {labels}.")
RARE_RESPELLING = N_("In {rows}, {column} has what may be another spelling of one of its labels.")

Said = Mapping[str, str]
"""A sentence on each column that has the fault."""


def check_table(layout: Layout, gaps: MissingValues) -> list[Check]:
    """A check that has nothing to look at is left out."""
    table = layout.table
    columns = [column for column in read_columns(layout.rows, table.kinds) if len(column.present)]
    ordered = [column for column in columns if column.ordered]
    codes = {column.name: placeholders(column) for column in ordered}
    real = [replace(one, values=np.where(np.isin(one.values, codes[one.name]), np.nan, one.values)) for one in ordered]
    stuck = find_stuck([in_units(column, layout) for column in ordered], layout)
    straight = find_straight_lines(layout)
    checks = [
        _repeated_rows(layout),
        _repeated_ids(layout),
        _sentinels(ordered, codes) if ordered else None,
        _unlikely(real),
        None if stuck is None else _check("stuck_values", stuck),
        None if straight is None else _check("straight_lining", straight),
        _spellings([column for column in columns if column.kind == "category"], layout),
        _far_out([in_units(column, layout) for column in real if column.kind == "number"], layout),
        _gaps(gaps),
        _absent_periods(layout),
        _naming(
            "empty_column",
            layout.distinct == 0,
            N_("{columns} has no value at all."),
            N_("{columns} have no value at all."),
        ),
        _constant(layout),
    ]
    return [check for check in checks if check]


def _check(code: str, said: Said) -> Check:
    if not said:
        return Check(code)
    rest = list(said)[MOST_TOLD:]
    message = sentences(
        *list(said.values())[:MOST_TOLD], *([tr("The same goes for {columns}.", columns=names(rest))] if rest else [])
    )
    return Check(code, (Finding(code, tuple(filter(None, said)), message),))


def _naming(code: str, holds: pd.Series, one: str, several: str) -> Check:
    found = tuple(holds.index[holds])
    message = tr(one if len(found) == 1 else several, columns=names(found))
    return Check(code, (Finding(code, found, message),) if found else ())


def _constant(layout: Layout) -> Check:
    if len(layout.rows) < 2:
        return Check("constant_column", skipped=tr("It takes two rows to see whether a column varies."))
    holds = (layout.distinct == 1) & (layout.rows.count() > 1)
    return _naming(
        "constant_column", holds, N_("{columns} has only one value."), N_("{columns} each have only one value.")
    )


def _repeated_rows(layout: Layout) -> Check:
    copies, rows = layout.copies, len(layout.rows)
    if copies.natural and not copies.checks.findings:
        reason = tr(NORMAL_REPEATS, rows=count(int(layout.is_repeat.sum()), "row"))
        return Check("repeated_rows", skipped=reason, was_tried=True)
    if not copies.any:
        return copies.checks.checks[0]
    exact, said = int(layout.is_repeat.sum()), []
    if exact:
        said.append(
            tr(
                "Equal to an earlier row in every column: {exact:,} of {rows:,} ({share}).",
                exact=exact,
                rows=rows,
                share=share(exact / rows),
            )
        )
    if renamed := int((copies.groups.duplicated() & ~layout.is_repeat).sum()):
        said.append(
            tr(
                "Equal to an earlier row in all but its identifier: {renamed:,} of {rows:,}.",
                renamed=renamed,
                rows=rows,
            )
        )
    if copies.natural or not copies.checks.findings:
        said.append(tr("They need not all be copies: separate cases can agree."))
    return _check("repeated_rows", {"": sentences(*said)})


def _repeated_ids(layout: Layout) -> Check | None:
    """People and places may share a name, so only codes count, and those listed under `columns.id`."""
    keys = [name for name in layout.keys if name in layout.roles.ids or _holds_codes(layout.rows[name])]
    said = {}
    for name in keys:
        values = layout.rows.loc[~layout.is_repeat, name].dropna()
        if layout.distinct[name] < len(values):
            shared = values[values.duplicated(keep=False)]
            said[name] = tr(
                "In {name}, {rows:,} different rows share {values}.",
                name=quoted(name),
                rows=len(shared),
                values=count(shared.nunique(), "value"),
            )
    if (time := layout.time) and time.axis and (periods := layout.periods) is not None:
        periods = periods[periods.index.isin(layout.rows.index[~layout.is_repeat])]
        if len(twice := periods[periods.duplicated(keep=False)]):
            by = [*time.columns, *(time.keys or ())]
            places = [
                layout.place(own.index, listing(map(time.axis.span, runs_of(own["position"])), MOST_TOLD))
                for _, own in islice(twice.groupby("series"), MOST_TOLD)
            ]
            more = twice["series"].nunique() - len(places)
            where = trc("between places", "; ").join(dict.fromkeys(places))
            where = tr("{places}; and in {more:,} more series", places=where, more=more) if more else where
            said[by[0]] = tr(
                "In {columns}, {rows:,} different rows share their period with another: {where}.",
                columns=names(by),
                rows=len(twice),
                where=where,
            )
    return _check("repeated_ids", said) if keys or layout.periods is not None else None


def _holds_codes(values: pd.Series) -> bool:
    return bool(ID_NAME.search(name_words(str(values.name))) or values.dropna().head(GLANCE).str.contains(r"\d").all())


def _absent_periods(layout: Layout) -> Check | None:
    time, periods = layout.time, layout.periods
    if time is None or time.axis is None or periods is None:
        return _lull(layout)
    ends = periods.groupby("series")["position"].agg(["min", "max", "nunique"])
    spanned = int((ends["max"] - ends["min"] + 1).sum())
    missing = spanned - int(ends["nunique"].sum())
    if not missing:
        return Check("absent_periods")
    steps = periods.groupby("series")["position"].diff()
    row = steps.idxmax()
    span = time.axis.span(periods.at[row, "position"] - np.array([int(steps[row]) - 1, 1]))
    message = tr(
        "There is no row for {missing:,} of the {periods} that are spanned. The longest break is {place}.",
        missing=missing,
        periods=count(spanned, time.axis.counted_noun),
        place=layout.place(pd.Index([row]), span),
    )
    return _check("absent_periods", {time.columns[0]: message})


def _lull(layout: Layout) -> Check | None:
    """Rows that are events need not fill every period, so only a break far longer than the others counts."""
    time = layout.time
    if time is None or not (time.axis or time.moments.dtype.kind == "M"):
        return None
    axis = time.axis or TimeAxis("second", DAY)
    positions = np.unique(axis.positions(time.moments))
    if len(positions) < FEWEST_ROWS:
        return None
    steps = np.diff(positions)
    if not (breaks := np.count_nonzero(steps >= LULL * np.quantile(steps, 0.95))):
        return None
    at = int(steps.argmax())
    length, span = count(int(steps[at]) - 1, axis.counted_noun), axis.span(positions[at] + np.array([1, steps[at] - 1]))
    message = tr(
        "By {columns}, there is no row for the {length} from {span}.",
        columns=names(time.columns),
        length=length,
        span=span,
    )
    others = tr("That is the longest of {breaks:,} long breaks.", breaks=breaks) if breaks > 1 else ""
    return _check("absent_periods", {time.columns[0]: sentences(message, others)})


def _gaps(gaps: MissingValues) -> Check:
    partly = gaps.shares[(gaps.shares > 0) & (gaps.shares < 1)]
    if partly.empty:
        return Check("missing_values")
    columns = listing(tr("{label} ({share})", label=quoted(name), share=share(part)) for name, part in partly.items())
    message = tr("There are gaps in {columns}.", columns=columns)
    if gaps.dependent:
        name = gaps.dependent[0]
        cause = gaps.to_frame().loc[name, "depends on"]
        message = sentences(
            message, tr("Those in {name} are not random: they go with {cause}.", name=quoted(name), cause=quoted(cause))
        )
    return Check("missing_values", (Finding("missing_values", tuple(partly.index), message),))


def _sentinels(columns: list[Column], codes: Mapping[str, list[float]]) -> Check:
    said = {}
    for column in (column for column in columns if codes[column.name]):
        rows = count(int(np.isin(column.values, codes[column.name]).sum()), "row")
        is_plain = column.kind == "number" and not column.is_hidden  # a code is given digit by digit
        words = (f"{code:.15g}" if is_plain else column.word(code) for code in codes[column.name])
        values = trc("between alternatives", " or ").join(list(dict.fromkeys(words))[:MOST_TOLD])
        said[column.name] = tr(
            "{column} is {values} in {rows}, apart from all its other values.",
            column=quoted(column.name),
            values=values,
            rows=rows,
        )
    if not said and max(len(column.present) for column in columns) < FEWEST_ROWS:
        return Check("sentinels", skipped=tr(TOO_FEW, fewest=FEWEST_ROWS))
    return _check("sentinels", said)


def _unlikely(columns: list[Column]) -> Check | None:
    numbers = [column for column in columns if column.kind == "number"]
    named = [column for column in numbers if range_of(column.name)]
    dates = [column for column in columns if column.kind == "date"][:MOST_DATES]
    said = {}
    for column in named:
        if found := out_of_range(column):
            (_, low, high), rows = found[0], count(found[1], "row")
            template = (
                N_("{name} is outside {low} to {high} in {rows}.")
                if high < np.inf
                else N_("{name} is negative in {rows}.")
            )
            said[column.name] = tr(template, name=quoted(column.name), low=low, high=high, rows=rows)
    for pair in combinations(dates, 2):
        for early, late in (pair, pair[::-1]):
            days = np.floor(late.values) - np.floor(early.values)
            before, after = int((days < 0).sum()), int((days > 0).sum())
            if 0 < before <= OUT_OF_ORDER * after:
                said[late.name] = tr(
                    "{late} is before {early} in {rows}, and after it in {after:,}.",
                    late=quoted(late.name),
                    early=quoted(early.name),
                    rows=count(before, "row"),
                    after=after,
                )
    for column in dates:
        if len(strays := stray_dates(column)):
            worst = column.word(strays[np.abs(strays - np.median(column.present)).argmax()])
            template = (
                N_("{name} has {dates} far from its others.")
                if column.is_hidden
                else N_("{name} has {dates} far from its others, out to {worst}.")
            )
            sentence = tr(template, name=quoted(column.name), dates=count(len(strays), "date"), worst=worst)
            said[column.name] = sentences(sentence, said.get(column.name, ""))
    return _check("unlikely_values", said) if said or named or len(dates) > 1 else None


def _spellings(columns: list[Column], layout: Layout) -> Check | None:
    said = {name: _renamed(name, layout) for name in layout.renames}
    public = [column for column in columns if not is_private(column.name)]  # people's names are often alike
    for column in public:
        if found := {own: usual for usual, own in respellings(column)}:
            sizes = dict(zip(column.labels, column.counts().tolist(), strict=True))
            meant = dict.fromkeys(
                tr("{usual} ({own})", usual=quoted(usual), own=quoted(own))
                if sizes[own] >= FEWEST_NAMED
                else quoted(usual)
                for own, usual in found.items()
            )
            is_named = all(sizes[usual] >= FEWEST_NAMED for usual in found.values())
            template = RESPELLING if is_named else RARE_RESPELLING
            rows = count(sum(sizes[own] for own in found), "row")
            sentence = tr(template, rows=rows, column=quoted(column.name), labels=listing(meant, MOST_TOLD))
            said[column.name] = sentences(said.get(column.name, ""), sentence)
    for name, evened in _changed(layout.table, RESPELLED).items():
        sentence = tr(
            "Reading evened out the letter case, spaces or spelling of {name} in {rows}.",
            name=quoted(name),
            rows=count(evened, "row"),
        )
        said[name] = sentences(said.get(name, ""), sentence)
    return _check("label_spellings", said) if said or public else None


def _renamed(name: str, layout: Layout) -> str:
    time, said = layout.time, []
    assert time is not None
    for old, new, row in layout.renames[name]:
        when = replace(time, moments=time.moments[[row]]).ends[0]
        said.append(tr(RENAMED, name=quoted(name), when=when, old=names(old), new=names(new)))
    return sentences(*said)


def _far_out(columns: list[Column], layout: Layout) -> Check | None:
    judged = [column for column in columns if len(column.present) >= FEWEST_ROWS]
    if not judged:
        return Check("far_out", skipped=tr(TOO_FEW, fewest=FEWEST_ROWS)) if columns else None
    found = []
    for column in judged:
        if len(far := far_out(column.present)):
            reach = np.abs(far - np.median(column.present)).max() / np.ptp(np.quantile(column.present, [0.05, 0.95]))
            where = _stretch(layout, layout.rows.index[np.isin(column.values, far)])
            found.append((-reach, column.name, sentences(describe_far_out(column, far), where)))
    return _check("far_out", {name: sentence for _, name, sentence in sorted(found)})


def _stretch(layout: Layout, rows: pd.Index) -> str:
    """Where the rows lie, if they fill most of one stretch of one series."""
    if layout.periods is None or len(rows) < FEWEST_NAMED:
        return ""
    own = layout.periods.reindex(rows)
    is_stretch = own["series"].nunique(dropna=False) == 1 and np.ptp(own["position"].to_numpy()) < 2 * len(rows)
    return tr("All are from {place}.", place=layout.place(rows)) if is_stretch else ""


def check_left_out(table: Table, reading: Iterable[Check]) -> list[Check]:
    """What reading left out, beyond what the checks on `reading` have told."""
    told = [finding for check in reading for finding in check.findings]
    known = {name for finding in told for name in finding.columns}
    said = {
        name: tr("Reading could not use {values} of {name}.", values=count(values, "value"), name=quoted(name))
        for name, values in _changed(table, UNREADABLE, INFINITE).items()
        if name not in known
    }
    parts = [
        tr("{title}.", title=change)
        for change in table.changes
        if change.is_left_out and change.unit != "value" and change.what != EMPTY
        if not any(tr(change.what) in finding.message for finding in told)
    ]
    said = ({"": sentences(*parts)} if parts else {}) | said
    return [_check("left_out", said)] if said or not told else []


def _changed(table: Table, *sorts: str) -> Counter[str]:
    """How many values of each explored column reading changed in these ways."""
    tally: Counter[str] = Counter()
    for change in table.changes:
        if change.what in sorts and change.column and change.column in table.frame:
            tally[change.column] += change.count
    return tally
