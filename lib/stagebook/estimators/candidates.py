"""The candidate that a parameter file names."""

from collections.abc import Mapping
from typing import Any

from stagebook.display.words import names
from stagebook.errors import InputError


def only_named(candidates: Mapping[str, Any], method: str | None, setting: str) -> dict[str, Any]:
    """The candidate whose label reads like `method`, or all of them if that is None or "combination"."""
    if method in (None, "combination"):
        return dict(candidates)
    named = {label: candidate for label, candidate in candidates.items() if _as_setting(label) == method}
    if not named:
        raise InputError(f"{setting} is {method}, but the notebook's candidates are {names(candidates, 8)}. Remove it.")
    return named


def _as_setting(label: str) -> str:
    return label.lower().replace("-", "_").replace(" ", "_")
