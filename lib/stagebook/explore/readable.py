"""pandas' `describe()`, for a reader."""

from datetime import datetime
from typing import Any

import pandas as pd

from stagebook.display.words import UNDEFINED, are_years, digits_in_column, number
from stagebook.language import NC_, trc

COUNTS = (NC_("describe", "count"), NC_("describe", "unique"), NC_("describe", "freq"))
SPREAD = NC_("describe", "std")
LABEL = NC_("describe", "top")
LEVELS = (NC_("describe", "mean"), NC_("describe", "min"), NC_("describe", "max"))


def readable(described: pd.DataFrame) -> pd.DataFrame:
    """What `describe().T` gives, as text: headed in the study's language, with the digits that tell its figures apart.

    >>> rows = pd.DataFrame({"latitude": [42.01, 42.02, 42.04]})
    >>> sb.readable(rows.describe().T).loc["latitude", ["min", "50%", "max"]].tolist()
    ['42.010', '42.020', '42.040']
    """
    lines = [_line(line) for _, line in described.astype(object).iterrows()]
    return pd.DataFrame(lines, described.index, [trc("describe", str(name)) for name in described.columns])


def _line(line: pd.Series) -> list[str]:
    levels = line.drop([*COUNTS, SPREAD, LABEL], errors="ignore").dropna()
    figures = pd.to_numeric(levels[[not isinstance(one, datetime) for one in levels]], errors="coerce").astype(float)
    marks = (figures.filter(["min", "max"]), figures.filter(["25%", "50%", "75%"]).round())
    digits, is_year = digits_in_column(figures), any(are_years(some.to_numpy()) for some in marks)

    def word(statistic: Any, value: Any) -> str:
        if pd.isna(value):
            return UNDEFINED
        if isinstance(value, datetime):
            return f"{value:%Y-%m-%d}"
        if statistic not in (*figures.dropna().index, *COUNTS, SPREAD) or not pd.api.types.is_number(value):
            return str(value)
        if statistic in COUNTS:
            return f"{value:,.0f}"
        if statistic == SPREAD:
            return number(value)
        return number(value, is_year=True) if is_year else number(value, digits)

    return [word(statistic, value) for statistic, value in line.items()]
