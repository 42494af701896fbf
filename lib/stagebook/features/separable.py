"""Finds how far a fitted preparation treats each column by itself.

Up to there, a mix of two rows gives that mix of their features. Types are matched exactly, since a subclass may look
at other columns.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from stagebook.clean import Imputer, Mender, Outliers
from stagebook.features.applying import branches_of, in_turn
from stagebook.features.categories import HashingEncoder, OneHot, Ordinal
from stagebook.features.construct import Bins
from stagebook.features.dates import CalendarParts
from stagebook.features.numbers import Logarithm, PowerScaler, QuartileScaler, Scaled
from stagebook.features.target_encoding import GroupedTargetEncoder
from stagebook.features.text import HashingTextEncoder, TfidfEncoder

IN_PLACE = (Mender, Outliers, Bins)
ONE_TO_ONE = (Ordinal, Logarithm, StandardScaler, MinMaxScaler, MaxAbsScaler, QuartileScaler, PowerScaler)
WIDTHS: dict[type, Callable[[Any], Any]] = {
    OneHot: lambda step: step.counts_[:, 1:].sum(axis=1),
    GroupedTargetEncoder: lambda step: step.effects_.shape[1],
    HashingEncoder: lambda step: step.buckets,
    HashingTextEncoder: lambda step: step.buckets,
    CalendarParts: lambda step: [len(parts) for parts in step.parts_.values()],
    TfidfEncoder: lambda step: [len(terms) or 1 for terms in step.terms_.values()],
}
"""How many features an encoder makes of each column in turn."""


def separable_start(steps: Sequence[Any]) -> tuple[int, list[str]] | None:
    """How many steps lead to the encoded features, and the one column behind each of those.

    None if a feature may depend on several, as after a formula, a function of the user's, or imputation by a model.
    """
    marked: dict[str, str] = {}
    for done, step in enumerate(steps, 1):
        if type(step) is Imputer and not step.related_.get("recipes"):
            marked |= {marker: marked.get(name, name) for name, marker in step.indicators_.items()}
        elif type(step) not in IN_PLACE:
            sources = _encoded_from(step)
            return (done, [marked.get(name, name) for name in sources]) if sources else None
    return None


def _encoded_from(step: Any) -> list[str] | None:
    sources = []
    for encoder, columns in branches_of(step) or ():
        names = np.array(columns, object)
        for inner in in_turn(encoder):
            if type(inner) in WIDTHS:
                names = np.repeat(names, WIDTHS[type(inner)](inner))
            elif not _is_one_to_one(inner):
                return None
        sources += names.tolist()
    return sources


def _is_one_to_one(step: Any) -> bool:
    return all(map(_is_one_to_one, in_turn(step.scaler_))) if type(step) is Scaled else type(step) in ONE_TO_ONE
