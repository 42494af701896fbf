"""Which periods each series has, from its launch to its end."""

import numpy as np
import pandas as pd

from stagebook.display.words import percent
from stagebook.errors import InputError
from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.preparation.periods import (
    KEYS,
    positions_of,
)
from stagebook.forecasting.traits import FALSE_ALARMS, is_beyond_chance
from stagebook.language import tr

MOST_PERIODS = 10_000_000
"""A budget of memory, which also stops a mistyped year."""


def grid_of(known: pd.Series, rows: pd.Series, *, absent_is_zero: bool) -> pd.MultiIndex:
    """Every period of each series from its first value to its last, or from its launch to the table's last."""
    ends = known.index.to_frame(index=False).groupby("series")["position"].agg(["min", "max"])
    last = ends["max"].max() if absent_is_zero else ends["max"]
    lengths = (last - ends["min"] + 1).to_numpy()
    if lengths.sum() > MOST_PERIODS:
        raise InputError(
            tr(
                "The series span {periods:,} periods, but the limit is {most:,}. Look for a mistyped date, or set a "
                "longer forecasting.frequency.",
                periods=lengths.sum(),
                most=MOST_PERIODS,
            )
        )
    if absent_is_zero and (lengths + (waits := _waits(known, rows, ends["min"], last))).sum() <= MOST_PERIODS:
        lengths, ends["min"] = lengths + waits, ends["min"] - waits
    first_lines = lengths.cumsum() - lengths
    positions = np.arange(lengths.sum()) + np.repeat(ends["min"].to_numpy() - first_lines, lengths)
    return pd.MultiIndex.from_arrays([ends.index.repeat(lengths), positions], names=KEYS)


def _waits(known: pd.Series, rows: pd.Series, firsts: pd.Series, last: int) -> np.ndarray:
    """For each series, the periods from the table's first to its own first sale, or none if that was its launch.

    Where every period since has had a sale, the number of `rows` can show a launch that the sums leave open.
    """
    sales = rows.groupby(level="series").count().to_dict()
    waits = firsts.to_numpy() - firsts.min()
    values, positions, lines = known.to_numpy(float), positions_of(known), known.groupby(level="series").indices
    for number, (name, first) in enumerate(firsts.items()):
        life = np.zeros(last + 1 - first)
        life[positions[lines[name]] - first] = values[lines[name]]
        is_sudden = life.all() and (len(life) / (len(life) + waits[number])) ** sales[name] < FALSE_ALARMS
        if not waits[number] or not life[0] or is_sudden or is_beyond_chance(waits[number], life):
            waits[number] = 0
    return waits


def check_filled(absent: np.ndarray, columns: SeriesColumns, axis: TimeAxis) -> None:
    if absent.mean() > 0.5:
        raise InputError(
            tr(
                'At one value per {spacing}, {share} of the periods in "{column}" have no row. If that means zero, '
                "set forecasting.gaps to zero. Otherwise look for a mistyped date, set a longer "
                "forecasting.frequency, or set forecasting.gaps to interpolate.",
                spacing=axis.spacing,
                share=percent(absent.mean()),
                column=columns.time,
            )
        )
