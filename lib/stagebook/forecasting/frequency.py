"""Finds the even axis that a column of times lies on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from stagebook.errors import InputError
from stagebook.forecasting.axis import DAY, HOUR, MINUTE, MONDAY, WEEK, TimeAxis

FREQUENCIES = {
    "minute": TimeAxis("second", MINUTE, MONDAY),
    "hour": TimeAxis("second", HOUR, MONDAY),
    "day": TimeAxis("second", DAY, MONDAY),
    "week": TimeAxis("second", WEEK, MONDAY),
    "month": TimeAxis("month", 1),
    "quarter": TimeAxis("month", 3),
    "year": TimeAxis("month", 12),
}
ROUND_STEPS = np.array([1, 10, MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, DAY, WEEK])
ON_GRID, ALONE, FILLED = 0.9, 0.97, 0.75
"""The shares of moments that must be exactly on the axis and alone in their period, and of periods that must be
filled where the moments are only near it."""


def find_axis(times: pd.Series, series: np.ndarray, frequency: str | None = None) -> TimeAxis:
    """The axis of the moments' own spacing, or of `frequency`. `series` numbers the series of each moment."""
    moments = (
        pd.DataFrame({"series": series, "time": times.to_numpy()}).drop_duplicates().sort_values(["series", "time"])
    )
    follows = moments["series"].diff().eq(0).to_numpy()[1:]
    if not follows.any():
        raise InputError(f'"{times.name}" has one time per series, so there is no history to forecast from.')
    own = next(_even_axes(moments["time"], follows), None)
    if own and frequency in (None, own.noun):
        return _without_closed_hours(own, moments["time"])
    if frequency is None:
        raise InputError(
            f'The times in "{times.name}" are not evenly spaced, so the rows cannot be taken as periods. Set '
            "forecasting.frequency to hour, day, week, month, quarter or year. Each period's rows are then summed; "
            "for readings such as prices, also set forecasting.combine to mean."
        )
    chosen = replace(FREQUENCIES[frequency], written=_writing(times))
    if chosen.written != "date" and (chosen.written == "number" or chosen.unit != "month"):
        raise InputError(
            f'forecasting.frequency is {frequency}, but "{times.name}" holds plain numbers. Remove the frequency, '
            "or set that column's kind to date under columns.kinds."
        )
    if own and np.median(np.diff(chosen.steps(moments["time"]))[follows]) > 1:
        raise InputError(f"forecasting.frequency is {frequency}, but the rows are one per {own.spacing}. Remove it.")
    return _without_closed_hours(chosen, moments["time"])


def _writing(times: pd.Series) -> str:
    if times.dtype.kind == "M":
        return "date"
    values = times.to_numpy(float)
    if (values % 1 == 0).all():
        are_months = (values > 180_000) & (values < 220_000) & (values % 100 >= 1) & (values % 100 <= 12)
        return "yyyymm" if are_months.all() else "number"
    are_years = (values > 1000) & (values < 2200) & (abs(values * 12 - np.round(values * 12)) < 0.07)
    return "fraction" if are_years.all() else "number"


def _even_axes(times: pd.Series, follows: np.ndarray) -> Iterator[TimeAxis]:
    """The axes that fit, most likely first. `follows` marks the moments that continue the series before them."""
    written = _writing(times)
    if written == "number":
        are_years = (times % 1 == 0).all() and times.between(1000, 2200).all()
        yield from _exact_axes(TimeAxis("year" if are_years else "number", written=written), times, follows)
    elif written != "date":
        yield from _exact_axes(TimeAxis("month", written=written), times, follows)
    else:
        gaps = np.diff(TimeAxis("second").ticks(times))[follows]
        if np.median(gaps) >= 27 * DAY and (
            np.mean(gaps % WEEK == 0) < ON_GRID or np.mean(gaps == _mode(gaps)) < ON_GRID
        ):
            day = 31 if times.dt.is_month_end.mean() > 0.5 else int(_mode(times.dt.day.to_numpy()))
            yield from _exact_axes(TimeAxis("month", day=day), times, follows)
        exact = list(_exact_axes(TimeAxis("second", origin=MONDAY, nearest=True), times, follows))
        yield from (axis for axis in exact if axis.step == _mode(gaps) or axis.step % DAY == 0)
        step = int(ROUND_STEPS[np.argmin(abs(np.log(ROUND_STEPS / max(np.median(gaps), 1))))])
        near = TimeAxis("second", step, MONDAY, nearest=step < DAY)
        strides = np.diff(near.steps(times))[follows]
        if np.mean(strides > 0) >= ALONE and np.mean(strides == 1) >= FILLED:
            yield near


def _exact_axes(plain: TimeAxis, times: pd.Series, follows: np.ndarray) -> Iterator[TimeAxis]:
    """Tries the commonest gap, then the largest step that divides all gaps."""
    ticks = plain.ticks(times)
    gaps = np.diff(ticks)[follows].round(6)
    common = np.gcd.reduce(gaps.astype(int)) if (gaps % 1 == 0).all() else 0
    for step in dict.fromkeys(float(step) for step in (_mode(gaps), common) if step > 0):
        phases = ((ticks - plain.origin + 1e-7) % step).round(5)
        axis = replace(plain, step=step, origin=plain.origin + float(_mode(phases)), nearest=plain.unit != "month")
        if np.mean(phases == _mode(phases)) >= ON_GRID and np.mean(np.diff(axis.steps(times))[follows] > 0) >= ALONE:
            yield axis


def _without_closed_hours(axis: TimeAxis, times: pd.Series) -> TimeAxis:
    """Weekdays and times of day that never occur, where chance cannot explain it, are not periods."""
    if axis.unit != "second" or DAY % axis.step or axis.step < MINUTE:
        return axis
    per_day, steps = int(DAY // axis.step), np.unique(axis.steps(times))
    days, hours = np.divmod(steps, per_day)
    weekdays, clock, span = np.unique(days % 7), np.unique(hours), days[-1] - days[0] + 1
    empty = max(1 - len(steps) / (span * len(weekdays) / 7 * len(clock)), 0.05)
    if empty ** (span // 7 * len(clock)) > 1e-3 or span < 14:
        weekdays = np.arange(7)
    if empty ** len(np.unique(days)) > 1e-3:
        clock = np.arange(per_day)
    slots = (weekdays[:, None] * per_day + clock).ravel()
    return axis if len(slots) == 7 * per_day else replace(axis, cycle=7 * per_day, slots=tuple(slots.tolist()))


def _mode(values: np.ndarray) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts.argmax()]
