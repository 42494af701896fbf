"""Values as Python source."""

import datetime
import math
import re
from typing import Any

IMPORTS = {
    "_np": "import numpy as _np",
    "_pd": "import pandas as _pd",
    "_re": "import re as _re",
    "_datetime": "import datetime as _datetime",
}
"""What a literal may need, under names that no cell is likely to use."""


class NoLiteralError(TypeError):
    pass


def literal(value: Any) -> str:
    """An expression that gives an equal value. Sets are sorted, so that equal values give equal text."""
    kind = type(value)
    if value is None or kind in (bool, int, str, bytes, range):
        return repr(value)
    if kind is float:
        return repr(value) if math.isfinite(value) else f'float("{value}")'
    if kind is list:
        return f"[{', '.join(map(literal, value))}]"
    if kind is tuple:
        return f"({''.join(f'{literal(item)}, ' for item in value)})"
    if kind in (set, frozenset):
        return f"{kind.__name__}([{', '.join(sorted(map(literal, value)))}])"
    if kind is dict:
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if kind is re.Pattern:
        return f"_re.compile({value.pattern!r}, {int(value.flags)})"
    if kind in (datetime.date, datetime.datetime, datetime.time):
        return f"_datetime.{kind.__name__}.fromisoformat({value.isoformat()!r})"
    if kind is datetime.timedelta:
        return f"_{value!r}"
    return _array_literal(value)


def _array_literal(value: Any) -> str:
    import numpy as np
    import pandas as pd

    if value is pd.NaT or value is pd.NA:
        return "_pd.NaT" if value is pd.NaT else "_pd.NA"
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return f"_pd.{value!r}"
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        return literal(value.item())
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufUO":
        return f"_np.array({literal(value.tolist())}, {value.dtype.str!r})"
    if isinstance(value, pd.MultiIndex):
        return f"_pd.MultiIndex.from_tuples({literal(value.tolist())}, names={literal(list(value.names))})"
    if isinstance(value, pd.Index):
        return f"_pd.Index({literal(value.tolist())}, {_dtype(value.dtype)}, name={literal(value.name)})"
    if isinstance(value, pd.Series):
        values, index = literal(value.tolist()), literal(value.index)
        return f"_pd.Series({values}, {index}, {_dtype(value.dtype)}, {literal(value.name)})"
    if isinstance(value, pd.DataFrame) and value.columns.is_unique:
        columns = literal({name: column.reset_index(drop=True) for name, column in value.items()})
        return f"_pd.DataFrame({columns}).set_axis({literal(value.index)})"
    raise NoLiteralError


def _dtype(dtype: Any) -> str:
    if str(dtype) == "category":
        return f"_pd.CategoricalDtype({literal(dtype.categories)}, {dtype.ordered})"
    return repr(str(dtype))
