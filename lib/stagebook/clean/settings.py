"""Match the settings under `cleaning.columns` to a table's columns, and refuse those that cannot apply."""

import math
from collections.abc import Mapping
from datetime import date

from stagebook.errors import InputError
from stagebook.language import NC_, tr, trc
from stagebook.params.cleaning import IMPUTATIONS, Cleaning, ColumnCleaning, imputations_for
from stagebook.params.section import Kind
from stagebook.table.names import find_column

HOLDS = {
    "number": NC_("holds", "numbers"),
    "category": NC_("holds", "labels"),
    "date": NC_("holds", "dates"),
    "text": NC_("holds", "free text"),
    "id": NC_("holds", "identifiers"),
}


def column_settings(settings: Cleaning, kinds: Mapping[str, Kind]) -> dict[str, ColumnCleaning]:
    """Each column's own settings, under the table's spelling of its name."""
    found: dict[str, ColumnCleaning] = {}
    for typed, own in settings.columns.items():
        name = find_column(typed, kinds, "cleaning.columns", tr("the table"))
        if name in found:
            raise InputError(tr('cleaning.columns names "{name}" twice. Put its settings under one name.', name=name))
        if misfit := _misfit(own, kinds[name]):
            raise InputError(
                tr(
                    'cleaning.columns.{typed}.{misfit}, but "{name}" holds {kind}. Change the setting, or the '
                    "column's kind under columns.kinds.",
                    typed=typed,
                    misfit=misfit,
                    name=name,
                    kind=holds(kinds[name]),
                )
            )
        found[name] = own
    return found


def holds(kind: Kind) -> str:
    return trc("holds", HOLDS[kind])


def as_number(text: str | float) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def as_day(text: str | float) -> date | None:
    try:
        return date.fromisoformat(str(text).strip()) if "-" in str(text) else None
    except ValueError:
        return None


def _misfit(own: ColumnCleaning, kind: Kind) -> str:
    """The first setting that does not suit a column of this kind, as the start of a sentence."""
    for key, bound in (("min", own.min), ("max", own.max)):
        if bound is not None and kind != ("date" if isinstance(bound, date) else "number"):
            return tr("{key} is a date", key=key) if isinstance(bound, date) else tr("{key} is a number", key=key)
    for value in own.allowed:
        if (kind == "number" and as_number(value) is None) or (kind == "date" and as_day(value) is None):
            return tr('allowed has "{value}"', value=value)
    if own.impute is not None and kind not in IMPUTATIONS[own.impute].kinds:
        return tr("impute is {impute}", impute=own.impute)
    if own.fill is not None and (not imputations_for(kind) or (kind == "number" and as_number(own.fill) is None)):
        return tr('fill is "{fill}"', fill=own.fill)
    if own.impute == "constant" and own.fill is None and kind == "category":
        return tr("fill is not set, so gaps would become a number")
    if kind != "number" and (own.outliers.rule or own.outliers.limit or own.outliers.action not in (None, "keep")):
        return tr("outliers is for numbers")
    return ""
