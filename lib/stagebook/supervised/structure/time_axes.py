"""Which columns look like a time axis. The limits are judgements.

A score also falls when an ordinary number, such as an age, is extrapolated. So a column must first look like a clock.
"""

import calendar
import re

import numpy as np
import pandas as pd
from scipy import special

from stagebook.params.section import Kind
from stagebook.splitting.metadata import is_classification
from stagebook.supervised.structure.entities import CHANCE, ENTITY_NAME
from stagebook.supervised.structure.probe import MOST_PROBED, Probe, as_numbers
from stagebook.table.dates import are_open_ends
from stagebook.table.kinds import name_words

TIME_NAME = re.compile(
    r"^((fiscal|calendar|sales?|order) )?(year|yr|quarter|month|week|day|date|period|time|timestamp|trend|t)"
    r"( (no|nr|num|number|index|id))?$| (date|timestamp)$|^(年份?|年度|月份?|年月|周|日期|时间)$"
)
YEAR_NAME = re.compile(r"^(year|yr|年份?|年度)$")
BIRTH_NAME = re.compile(r"birth|born|dob|出生|生日")
MONTHS = {name.casefold(): at % 12 for at, name in enumerate([*calendar.month_name[1:], *calendar.month_abbr[1:]])}
COUNTED_LABEL = r"\D{0,12}[0-9]+\D{0,3}"
"""Such as `week 7` or `3月`."""

FEWEST_MOMENTS = 8
"""With fewer, three folds are too noisy to show a difference."""
FEWEST_TICKS = 28
"""A number that is not named like a time needs this many values, which the hours of a day do not have.

Half as many will do if they are balanced and the table is in their order.
"""
CYCLE = 31
"""Numbers up to this may be a month, an hour or a day of the month, which come round again."""
LIFETIME = 15 * 365
"""Dates that are scattered over more days than this may be birthdays."""
UNIX_SECONDS = (6e8, 2.6e9)
IN_ORDER = 0.98
"""The share of the steps from one row to the next that go the same way, in a table that is sorted by a column."""
ON_GRID = 0.7
"""The share of the gaps between a clock's values that are the usual gap."""
UNEVEN = 0.5
"""The most that the counts of a clock's rows vary, over eight equal spans, as a share of their mean."""
BALANCED = 0.2
"""Each tick of a clock may have about the same number of rows: a variance under this share of what chance gives."""
THINNED = 0.6
"""Or under this share, beyond chance, which is what losing up to 60% of such rows at random leaves."""
PERSISTENT = 0.5
"""The least correlation between neighbouring spans' levels. Arbitrary codes have none."""
ROUGH = 5.5
"""A level is rough if it jumps more than noise explains, by this over √spans: 3 to 4 standard errors."""
WANDERING = 0.97
"""The correlation from one row to the next from which a column is a series."""
MOST_ROWS = 50_000
"""A budget of time: the order of the rows is judged on the first of them."""


def moments_of(values: pd.Series) -> pd.Series:
    """A number that orders the rows. Labels are read as months or by the number in them, and are otherwise missing."""
    if values.dtype.kind == "M":
        values = values.mask(are_open_ends(values.to_numpy()))
    if values.dtype.kind in "fM":
        return pd.Series(as_numbers(values), values.index)
    codes, levels = pd.factorize(values)
    labels = pd.Series(levels).astype("str").str.casefold()
    if labels.head(FEWEST_MOMENTS).isin(MONTHS).all():
        numbers = labels.map(MONTHS)
    elif labels.head(FEWEST_MOMENTS).str.replace(r"\d+", "0", regex=True).nunique() == 1:
        numbers = labels.where(labels.str.fullmatch(COUNTED_LABEL)).str.replace(r"[^0-9]", "", regex=True).astype(float)
    else:
        numbers = pd.Series(np.nan, labels.index)
    return pd.Series(np.append(numbers.to_numpy(float), np.nan)[codes], values.index)


def likely_time_axes(columns: pd.DataFrame, kinds: dict[str, Kind], probe: Probe) -> list[str]:
    """Dates and columns that are named like a time, the finest first, and then one that only acts like a clock.

    `probe` has a sample of the rows of `columns`.
    """
    evident, acting = {}, {}
    years = [as_numbers(columns[name]) for name in columns if YEAR_NAME.search(name_words(name))]
    for name in columns:
        words, kind = name_words(name), kinds[name]
        if kind == "text" or BIRTH_NAME.search(words) or (ENTITY_NAME.search(words) and not TIME_NAME.search(words)):
            continue
        times = moments_of(columns[name].head(MOST_ROWS) if kind == "id" else columns[name]).to_numpy()
        known = times[np.isfinite(times)]
        ticks, counts = np.unique(known, return_counts=True)
        if len(ticks) < FEWEST_MOMENTS or 2 * len(known) < len(times) or any(_recurs(times, year) for year in years):
            continue
        named = bool(TIME_NAME.search(words)) or _names_periods(columns[name])
        in_order, regular, even = _is_sorted(known[:MOST_ROWS]), _is_regular(ticks), _is_even(counts)
        stamped = UNIX_SECONDS[0] < ticks[0] and ticks[-1] < UNIX_SECONDS[1] and np.ptp(ticks) < LIFETIME * 86_400
        if kind == "date" or stamped:
            is_evident = stamped or regular or np.ptp(ticks) < LIFETIME or named
        else:
            is_evident = named and regular and (in_order or (even and ticks[-1] > CYCLE))
            is_evident = is_evident and not _is_sorted_target(probe, columns[name])
        if is_evident:
            evident[name] = len(ticks)
        elif regular and counts.var() < BALANCED * counts.mean() and len(ticks) >= FEWEST_TICKS / (1 + in_order):
            acting[name] = len(ticks), (named or kind != "category") and (in_order or counts.mean() > 2)
        elif regular and len(ticks) >= FEWEST_TICKS and _is_thinned(ticks, counts):
            acting[name] = len(ticks), named or kind != "category"
        elif len(ticks) >= FEWEST_TICKS and (kind == "date" or in_order or (even and (regular or named))):
            acting[name] = len(ticks), False
    clocks = [
        name
        for name, (_, ticking) in acting.items()
        if all(acting[name][0] * ticks > 2 * len(columns) for ticks in evident.values())  # else the units of a panel
        and _acts_like_time(columns, name, kinds, probe, ticking)
    ]
    finest = sorted(evident, key=lambda name: -evident[name])[:MOST_PROBED]
    return finest + sorted(clocks, key=lambda name: -acting[name][0])[:1]


def _names_periods(values: pd.Series) -> bool:
    if values.dtype.kind in "fM":
        return False
    label = re.sub(r"[\d_第]", " ", str(values.dropna().iloc[0])).strip().casefold()
    return label in MONTHS or bool(TIME_NAME.search(label))


def _recurs(times: np.ndarray, years: np.ndarray) -> bool:
    """A day or a week that starts again each year."""
    both = pd.DataFrame({"time": times, "year": years[: len(times)]}).dropna()
    return bool(both.time.max() <= 366 and both.year.nunique() > 1 and both.groupby("time").year.nunique().mean() > 1.5)


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    steps = steps[steps != 0]
    return bool(len(steps)) and max(np.mean(steps > 0), np.mean(steps < 0)) >= IN_ORDER


def _is_regular(ticks: np.ndarray) -> bool:
    gaps = np.diff(ticks)
    return bool(np.mean(np.isclose(gaps, np.median(gaps), rtol=0.15)) >= ON_GRID)


def _is_even(rows_per_tick: np.ndarray) -> bool:
    """Whether the rows are spread evenly over the values, as over days, and not heaped in the middle, as over ages."""
    counts = np.array([span.mean() for span in np.array_split(rows_per_tick, 8)])
    return bool(counts.std() <= UNEVEN * counts.mean())


def _is_thinned(ticks: np.ndarray, rows_per_tick: np.ndarray) -> bool:
    """Whether the counts, with those of the empty ticks, vary less than a measure's can: Poisson's dispersion test."""
    slots = max(round(np.ptp(ticks) / np.median(np.diff(ticks))) + 1, len(ticks))
    mean = rows_per_tick.sum() / slots
    dispersion = (rows_per_tick**2).sum() / slots / mean - mean
    return bool(dispersion < THINNED and special.chdtr(slots - 1, slots * dispersion) < CHANCE)


def _is_sorted_target(probe: Probe, values: pd.Series) -> bool:
    """Rows that were numbered after the table had been sorted by its target."""
    order = np.argsort(moments_of(values.loc[probe.X.index]).to_numpy(), kind="stable")
    target = as_numbers(probe.y)[order]
    return np.count_nonzero(np.diff(target)) < probe.y.nunique() if is_classification(probe.y) else _is_sorted(target)


def _acts_like_time(columns: pd.DataFrame, name: str, kinds: dict[str, Kind], probe: Probe, ticking: bool) -> bool:
    """The target's level persists along it, and wanders as no curve does, unless the column is `ticking` anyway."""
    times = moments_of(columns[name].loc[probe.X.index]).to_numpy()
    known = np.isfinite(times)
    if known.sum() < 2 * FEWEST_TICKS or _is_sorted_target(probe, columns[name]):
        return False
    if kinds[name] == "id" and columns[name].is_unique:
        return ticking and _holds_series(columns.drop(columns=name), probe)
    residuals, times = probe.residuals(without=name)[known, 0], times[known]
    levels = _span_means(residuals, times, FEWEST_TICKS)[0]
    levels -= levels.mean()
    if levels[1:] @ levels[:-1] <= PERSISTENT * (levels @ levels):
        return False
    return ticking or any(_is_rough(residuals, times, spans) for spans in (30, 60, 120))


def _holds_series(columns: pd.DataFrame, probe: Probe) -> bool:
    """Row numbers count time only if some feature drifts along them, and the table is sorted by nothing else."""
    head = columns.head(MOST_ROWS)
    for _, values in head.items():
        numbers = as_numbers(values.dropna())
        in_blocks = 0 < np.count_nonzero(np.diff(numbers)) < values.nunique() < len(numbers) / 2
        if in_blocks or _is_sorted(numbers):
            return False
    series = head[head.columns.intersection(probe.X.columns)].select_dtypes("number")
    return any(values.diff().ne(0).mean() > 0.8 and values.autocorr() > WANDERING for _, values in series.items())


def _span_means(values: np.ndarray, times: np.ndarray, spans: int) -> tuple[np.ndarray, np.ndarray]:
    """The means over at most `spans` runs of whole moments, and the standard error of each."""
    ticks = np.unique(times, return_inverse=True)[1]
    span = ticks * min(spans, ticks.max() + 1) // (ticks.max() + 1)
    sizes = np.bincount(span)
    means = np.bincount(span, values) / sizes
    noise = ((values - means[span]) ** 2).sum() / max(len(values) - len(sizes), 1)
    return means, np.sqrt(noise / sizes)


def _is_rough(values: np.ndarray, times: np.ndarray, spans: int) -> bool:
    """A polynomial and then third differences remove any smooth curve, and the median ignores a step or two."""
    values = values - np.polynomial.Legendre.fit(times, values, 5)(times)
    means, errors = _span_means(values, times, min(spans, len(values) // 3))
    if len(means) < FEWEST_TICKS or not errors.all():
        return False
    weights = np.array([1, -3, 3, -1])
    jumps = np.convolve(means, weights, "valid") / np.sqrt(np.convolve(errors**2, weights**2, "valid"))
    size = np.median(np.abs(jumps)) / 0.6745  # 1 for noise alone
    return bool(size > 1 + ROUGH / len(means) ** 0.5 and np.mean(jumps[1:] * jumps[:-1] < 0) > 0.5)
