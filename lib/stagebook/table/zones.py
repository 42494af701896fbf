"""Which clock a column of times with UTC offsets is put on."""

import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from stagebook.table.dates import Dates, are_open_ends
from stagebook.table.reading import Spelling

AS_WRITTEN = "as written"
"""In place of a zone: every time keeps the clock that it was written on."""
SUMMER_ZONES = """
    Europe/Berlin Europe/London Europe/Athens America/New_York America/Chicago America/Denver America/Los_Angeles
    America/Halifax America/St_Johns America/Anchorage Australia/Sydney Australia/Adelaide Pacific/Auckland
    Asia/Shanghai Europe/Moscow Europe/Istanbul Asia/Jerusalem Asia/Tehran Africa/Cairo Africa/Casablanca
    America/Mexico_City America/Sao_Paulo America/Santiago America/Asuncion America/Havana Asia/Beirut Atlantic/Azores
""".split()  # noqa: SIM905
"""A zone for each widely used rule of summer time, past or present. The first that fits is taken."""
LEAST_FIT = 0.9
"""A judgement: the share of times whose offset a zone must give. Two places an hour apart fit about half."""
TRIED_TIMES = 200
"""A time budget."""
FEWEST_MIDNIGHTS = 3
"""A judgement: fewer times may share their hour by chance."""
MINUTE = np.timedelta64(1, "m")


def with_clock(spelling: Spelling, dates: Dates, times: np.ndarray) -> Spelling:
    """The spelling with the zone that the `times` were written in, where they show one."""
    known = ~np.isnan(dates.offsets) & ~np.isnat(times) & ~are_open_ends(times)
    if not known.any():
        return spelling
    times, offsets = times[known], dates.offsets[known].astype(int)
    if len(dates.zone_names) == 1 and (named := _zones().get(dates.zone_names[0])):
        return replace(spelling, zone=named, offset=None)
    if not offsets.any():
        return _of_midnights(replace(spelling, offset=0), times, dates.zoneless)
    tried = _spread(times)
    zone, fit = _best_zone(SUMMER_ZONES, (times - offsets * MINUTE)[tried], offsets[tried])
    if offsets.min() == offsets.max():  # new rows may come from the other half of the year
        return replace(spelling, zone=zone if fit == 1 else None, offset=int(offsets[0]))
    if fit < 1 and (times == times.astype("datetime64[D]")).all():
        return replace(spelling, zone=AS_WRITTEN, offset=None)
    if fit >= LEAST_FIT:
        return replace(spelling, zone=zone, offset=None)
    return spelling


def minutes_to_clock(spelling: Spelling, times: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """What to add to each time. With a zone and an offset, a time on either clock stays; others take the offset."""
    shifts = np.zeros(len(times))
    known = ~np.isnan(offsets) & ~np.isnat(times) & ~are_open_ends(times)
    if spelling.offset is not None:
        shifts[known] = spelling.offset - offsets[known]
        known &= shifts != 0
    if spelling.zone not in (None, AS_WRITTEN) and known.any():
        to_zone = _offsets_in(spelling.zone, times[known] - offsets[known].astype(int) * MINUTE) - offsets[known]
        shifts[known] = to_zone if spelling.offset is None else np.where(to_zone == 0, 0, shifts[known])
    return shifts


def _of_midnights(spelling: Spelling, utc: np.ndarray, zoneless: bool) -> Spelling:
    """Days that were stored as moments in UTC. One fixed hour shows a zone only where the source has lost it."""
    past_midnight = (utc - utc.astype("datetime64[D]")) / MINUTE
    hours = np.unique(past_midnight)
    if len(utc) < FEWEST_MIDNIGHTS or len(hours) > 2 or (hours % 15).any():
        return spelling
    if len(hours) == 1:
        offset = int((720 - hours[0]) % 1440 - 720)
        return replace(spelling, offset=offset) if zoneless and abs(offset) < 720 else spelling
    tried = _spread(utc)
    for zone in SUMMER_ZONES:
        if not ((past_midnight[tried] + _few_offsets_in(zone, utc[tried])) % 1440).any():
            return replace(spelling, zone=zone, offset=None)
    return spelling


def _spread(times: np.ndarray) -> np.ndarray:
    return np.argsort(times, kind="stable")[:: math.ceil(len(times) / TRIED_TIMES)]


def _best_zone(zones: Iterable[str], utc: np.ndarray, offsets: np.ndarray) -> tuple[str, float]:
    fits = {}
    for zone in zones:
        fits[zone] = float((_few_offsets_in(zone, utc) == offsets).mean())
        if fits[zone] == 1:
            break
    return max(fits.items(), key=lambda item: item[1])


def _few_offsets_in(zone: str, utc: np.ndarray) -> np.ndarray:
    rules = ZoneInfo(zone)
    local = (moment.replace(tzinfo=UTC).astimezone(rules) for moment in utc.tolist())
    return np.trunc([(moment.utcoffset() or timedelta()).total_seconds() / 60 for moment in local])


def _offsets_in(zone: str | None, utc: np.ndarray) -> np.ndarray:
    """In whole minutes east of UTC."""
    return np.trunc((pd.DatetimeIndex(utc, tz=UTC).tz_convert(zone).tz_localize(None).to_numpy() - utc) / MINUTE)


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
