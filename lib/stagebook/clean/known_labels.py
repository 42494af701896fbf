"""Known labels, which only ever score a result."""

import pandas as pd

from stagebook.clean import blank_sentinels
from stagebook.display.aliases import band, is_private
from stagebook.display.words import are_years, numbers
from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.params.cleaning import Cleaning
from stagebook.table.roles import Roles

MOST_CODES = 50
"""Numbers with more distinct values are taken for measurements, not for codes of classes."""
BANDS = 5


def known_labels(rows: pd.DataFrame, roles: Roles, settings: Cleaning) -> pd.Series | None:
    """The labels as text, some perhaps missing. None if the parameters name no such column."""
    if (name := roles.known_labels) is None:
        return None
    labels = rows[name] if roles.made_from else blank_sentinels(rows[name], name, settings)
    if labels.isna().all():
        raise InputError(
            tr('target is "{name}", but no row has a label there. Fill some in, or remove target.', name=name)
        )
    return labels.astype("str").str.removesuffix(".0") if roles.kinds[name] == "number" else labels.astype("str")


def banded(labels: pd.Series | None) -> pd.Series | None:
    """Labels that are numbers with over 50 values, as five bands of equal size. Any others as they are."""
    if labels is None:
        return None
    values = pd.to_numeric(labels, errors="coerce")
    if values.count() < labels.count() or values.nunique() <= MOST_CODES:
        return labels
    bands = pd.qcut(values, BANDS, duplicates="drop")
    ranges = bands.cat.categories
    highs = numbers(ranges.right, is_year=are_years(values.to_numpy(float, na_value=0)))
    words = {
        one: band(at, len(ranges)) if is_private(labels.name) else tr("up to {high}", high=high)
        for at, (one, high) in enumerate(zip(ranges, highs, strict=True))
    }
    return bands.map(words).astype("str")
