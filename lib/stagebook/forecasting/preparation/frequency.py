"""Finds the even axis that a column of times lies on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from stagebook.errors import InputError
from stagebook.forecasting.axis import MONDAY, TimeAxis
from stagebook.forecasting.settings import DAY, FREQUENCIES, HOUR, MINUTE, WEEK
from stagebook.language import tr

ROUND_STEPS = np.array([1, 10, MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, DAY, WEEK])
SHORTEST_MONTH = 27 * DAY
"""February, less a day for dates that move."""
MONTH_TOLERANCE = 0.07
"""In months. A year written to two decimals, as 1949.92, is off by up to 0.06."""

# Lower shares would take scattered events for periods, and higher ones refuse a table for a few stray rows.
ON_GRID = 0.9
"""The share of moments that must be exactly on the axis."""
ALONE = 0.97
"""The share of moments that must be alone in their period."""
FILLED = 0.75
"""The share of periods that must be filled where the moments are only near the axis."""

CHANCE = 1e-3
"""A weekday or hour that never occurs is closed if chance would do that less often. A wrong call loses its periods."""
LEAST_EMPTY = 0.05
"""The chance of an empty period is taken to be at least this, since a table with none would make any absence sure."""
FEWEST_DAYS = 14
"""A weekday must have been absent twice."""


def find_axis(times: pd.Series, series: np.ndarray, frequency: str | None = None) -> TimeAxis:
    """The axis of the moments' own spacing, or of `frequency`. `series` numbers the series of each moment."""
    moments, follows = _in_order(times, series)
    if not follows.any():
        raise InputError(
            tr('"{column}" has one time per series, so there is no history to forecast from.', column=times.name)
        )
    own = next(_even_axes(moments, follows), None)
    if own and frequency in (None, own.period):
        return _without_closed_hours(own, moments)
    if frequency is None and _writing(times) == "number":
        raise InputError(
            tr(
                '"{column}" holds plain numbers that are not evenly spaced, so the rows cannot be taken as periods. '
                "Number the periods 1, 2, 3, or write the times as in 2024-03-25, 2024-03 or 2024Q1. For years, day "
                "numbers or Unix times it is enough to set that column's kind to date under columns.kinds.",
                column=times.name,
            )
        )
    if frequency is None:
        raise InputError(
            tr(
                'The times in "{column}" are not evenly spaced, so the rows cannot be taken as periods. Set '
                "forecasting.frequency to hour, day, week, month, quarter or year. Each period's rows are then "
                "summed; for readings such as prices, also set forecasting.combine to mean.",
                column=times.name,
            )
        )
    unit, step, _ = FREQUENCIES[frequency]
    chosen = TimeAxis(unit, step, origin=MONDAY if unit == "second" else 0, written=_writing(times))
    if chosen.written != "date" and (chosen.written == "number" or chosen.unit != "month"):
        raise InputError(
            tr(
                'forecasting.frequency is {frequency}, but "{column}" holds plain numbers. Remove the frequency, or '
                "write the times as in 2024-03-25, 2024-03 or 2024Q1. For years, day numbers or Unix times it is "
                "enough to set that column's kind to date under columns.kinds.",
                frequency=frequency,
                column=times.name,
            )
        )
    if own and np.median(np.diff(chosen.steps(moments))[follows]) > 1:
        raise InputError(
            tr(
                "forecasting.frequency is {frequency}, but the rows are one per {spacing}. Remove it.",
                frequency=frequency,
                spacing=own.spacing,
            )
        )
    return _without_closed_hours(chosen, moments)


def are_regular(times: pd.Series, series: np.ndarray) -> bool:
    """Whether the moments fill an even axis of their own, as readings do and sales do not."""
    moments, follows = _in_order(times, series)
    own = next(_even_axes(moments, follows), None) if follows.any() else None
    return own is not None and np.mean(np.diff(own.steps(moments))[follows] == 1) >= FILLED


def _in_order(times: pd.Series, series: np.ndarray) -> tuple[pd.Series, np.ndarray]:
    """Each series' different moments, and which of them follow one of the same series."""
    moments = (
        pd.DataFrame({"series": series, "time": times.to_numpy()}).drop_duplicates().sort_values(["series", "time"])
    )
    return moments["time"], moments["series"].diff().eq(0).to_numpy()[1:]


def _writing(times: pd.Series) -> str:
    if times.dtype.kind == "M":
        return "date"
    values = times.to_numpy(float)
    if (values % 1 == 0).all():
        are_months = (values > 180_000) & (values < 220_000) & (values % 100 >= 1) & (values % 100 <= 12)
        return "yyyymm" if are_months.all() else "number"
    are_years = (values > 1000) & (values < 2200) & (abs(values * 12 - np.round(values * 12)) < MONTH_TOLERANCE)
    return "fraction" if are_years.all() else "number"


def _even_axes(times: pd.Series, follows: np.ndarray) -> Iterator[TimeAxis]:
    """The axes that fit, most likely first. `follows` marks the moments that continue the series before them."""
    written = _writing(times)
    if written == "date":
        yield from _date_axes(times, follows)
    elif written == "number":
        are_years = (times % 1 == 0).all() and times.between(1000, 2200).all()
        yield from _exact_axes(TimeAxis("year" if are_years else "number", written=written), times, follows)
    else:
        yield from _exact_axes(TimeAxis("month", written=written), times, follows)


def _date_axes(times: pd.Series, follows: np.ndarray) -> Iterator[TimeAxis]:
    """Months, then an exact number of seconds, then a round step that the moments are only near."""
    spacings = np.diff(TimeAxis("second").ticks(times))[follows]
    commonest, median = _mode(spacings), np.median(spacings)
    are_weeks = np.mean(spacings % WEEK == 0) >= ON_GRID and np.mean(spacings == commonest) >= ON_GRID
    if median >= SHORTEST_MONTH and not are_weeks:
        day = 31 if times.dt.is_month_end.mean() > 0.5 else int(_mode(times.dt.day.to_numpy()))
        yield from _exact_axes(TimeAxis("month", day=day), times, follows)
    for axis in _exact_axes(TimeAxis("second", origin=MONDAY, nearest=True), times, follows):
        if axis.step == commonest or axis.step % DAY == 0:
            yield axis
    step = int(ROUND_STEPS[np.argmin(abs(np.log(ROUND_STEPS / max(median, 1))))])
    near = TimeAxis("second", step, MONDAY, nearest=step < DAY)
    strides = np.diff(near.steps(times))[follows]
    if np.mean(strides > 0) >= ALONE and np.mean(strides == 1) >= FILLED:
        yield near


def _exact_axes(plain: TimeAxis, times: pd.Series, follows: np.ndarray) -> Iterator[TimeAxis]:
    """Tries the commonest spacing, then the largest step that divides all spacings."""
    ticks = plain.ticks(times)
    spacings = np.diff(ticks)[follows].round(6)
    divisor = np.gcd.reduce(spacings.astype(int)) if (spacings % 1 == 0).all() else 0
    for step in dict.fromkeys([float(_mode(spacings)), float(divisor)]):
        if step <= 0:
            continue
        phases = ((ticks - plain.origin + 1e-7) % step).round(5)
        phase = float(_mode(phases))
        axis = replace(plain, step=step, origin=plain.origin + phase, nearest=plain.unit != "month")
        strides = np.diff(axis.steps(times))[follows]
        if np.mean(phases == phase) >= ON_GRID and np.mean(strides > 0) >= ALONE:
            yield axis


def _without_closed_hours(axis: TimeAxis, times: pd.Series) -> TimeAxis:
    """Weekdays and times of day that never occur, where chance cannot explain it, are not periods."""
    if axis.unit != "second" or DAY % axis.step or axis.step < MINUTE:
        return axis
    per_day = int(DAY // axis.step)
    steps = np.unique(axis.steps(times))
    days, hours = np.divmod(steps, per_day)
    open_days, open_hours = np.unique(days % 7), np.unique(hours)
    span = days[-1] - days[0] + 1
    empty_share = max(1 - len(steps) / (span * len(open_days) / 7 * len(open_hours)), LEAST_EMPTY)
    if empty_share ** (span // 7 * len(open_hours)) > CHANCE or span < FEWEST_DAYS:
        open_days = np.arange(7)
    if empty_share ** len(np.unique(days)) > CHANCE:
        open_hours = np.arange(per_day)
    slots = (open_days[:, None] * per_day + open_hours).ravel()
    return axis if len(slots) == 7 * per_day else replace(axis, cycle=7 * per_day, slots=tuple(slots.tolist()))


def _mode(values: np.ndarray) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts.argmax()]
