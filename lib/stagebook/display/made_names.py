"""The names and labels that steps make. A model keeps them in English, so they are translated only when shown.

Labels such as "(missing)" are left to `stand_ins`.
"""

import re
from collections.abc import Mapping

from stagebook.language import ENGLISH, NC_, language, trc

BINS = {
    r"any value": NC_("made name", "any value"),
    r"under (?P<high>[-\d.]+)": NC_("made name", "under {high}"),
    r"(?P<low>[-\d.]+) to under (?P<high>[-\d.]+)": NC_("made name", "{low} to under {high}"),
    r"(?P<low>[-\d.]+) or more": NC_("made name", "{low} or more"),
}
PARTS = {
    "time": NC_("made name", "time"),
    "month": NC_("made name", "month"),
    "day": NC_("made name", "day"),
    "weekday": NC_("made name", "weekday"),
    "weekend": NC_("made name", "weekend"),
    "hour": NC_("made name", "hour"),
    "year sin": NC_("made name", "year sin"),
    "year cos": NC_("made name", "year cos"),
    "week sin": NC_("made name", "week sin"),
    "week cos": NC_("made name", "week cos"),
    "day sin": NC_("made name", "day sin"),
    "day cos": NC_("made name", "day cos"),
    "open end": NC_("made name", "open end"),
    "missing": NC_("made name", "missing"),
    "length": NC_("made name", "length"),
    "target mean": NC_("made name", "target mean"),
    r"share of (?P<label>.+)": NC_("made name", "share of {label}"),
    r"bucket (?P<n>\d+)": NC_("made name", "bucket {n}"),
}
"""What follows a column's name and a colon."""
WHOLE_NAMES = {
    r"(?P<column>.+) is missing": NC_("made name", "{column} is missing"),
    r"(?P<column>.+) is missing \(marked\)": NC_("made name", "{column} is missing (marked)"),
    r"(?P<column>.+) is undefined": NC_("made name", "{column} is undefined"),
    r"(?P<column>.+) \(hour\)": NC_("made name", "{column} (hour)"),
    r"(?P<column>.+) \(weekday\)": NC_("made name", "{column} (weekday)"),
    r"(?P<column>.+) \(length\)": NC_("made name", "{column} (length)"),
    r"component_(?P<n>\d+)": NC_("made name", "component_{n}"),
}
STEPS = {
    "clean": NC_("made name", "clean"),
    "mend": NC_("made name", "mend"),
    "outliers": NC_("made name", "outliers"),
    "impute": NC_("made name", "impute"),
    "impute derived": NC_("made name", "impute derived"),
    "derive": NC_("made name", "derive"),
    "construct": NC_("made name", "construct"),
    "formulas": NC_("made name", "formulas"),
    "bins": NC_("made name", "bins"),
    "interactions": NC_("made name", "interactions"),
    "encode": NC_("made name", "encode"),
    "numbers": NC_("made name", "numbers"),
    "categories": NC_("made name", "categories"),
    "many levels": NC_("made name", "many levels"),
    "dates": NC_("made name", "dates"),
    "text": NC_("made name", "text"),
    "elapsed time": NC_("made name", "elapsed time"),
    "select": NC_("made name", "select"),
    "extract": NC_("made name", "extract"),
    "rows": NC_("made name", "rows"),
    "unscaled": NC_("made name", "unscaled"),
    "chosen date parts": NC_("made name", "chosen date parts"),
    "standard scale": NC_("made name", "standard scale"),
    "min_max scale": NC_("made name", "min_max scale"),
    "max_abs scale": NC_("made name", "max_abs scale"),
    "robust scale": NC_("made name", "robust scale"),
    "log scale": NC_("made name", "log scale"),
    "power scale": NC_("made name", "power scale"),
    "unit_norm scale": NC_("made name", "unit_norm scale"),
    "tfidf text": NC_("made name", "tfidf text"),
    "hashing text": NC_("made name", "hashing text"),
    "one_hot encoding": NC_("made name", "one_hot encoding"),
    "dummy encoding": NC_("made name", "dummy encoding"),
    "ordinal encoding": NC_("made name", "ordinal encoding"),
    "target encoding": NC_("made name", "target encoding"),
    "hashing encoding": NC_("made name", "hashing encoding"),
}


def shown_bin(label: str) -> str:
    return _worded(label, BINS) or label


def shown_part(part: str) -> str:
    return _worded(part, PARTS) or part


def shown_step(name: str) -> str:
    """A stock step or encoder of the pipeline, perhaps with a number after it."""
    stem = name.rstrip("0123456789 ")
    return (_worded(stem, STEPS) or stem) + name[len(stem) :]


def made_name(name: str) -> str:
    """A feature's name, in which the columns' names and their labels stay."""
    if language() == ENGLISH:
        return name
    if " × " in name:
        return " × ".join(map(made_name, name.split(" × ")))
    if whole := _worded(name, WHOLE_NAMES):
        return whole
    column, _, part = name.rpartition(": ")
    if column and (worded := shown_part(part)) != part:
        return trc("made name", "{column}: {part}", column=column, part=worded)
    column, _, label = name.rpartition("=")
    return f"{made_name(column)}={label}" if column else name


def _worded(text: str, templates: Mapping[str, str]) -> str:
    for pattern, template in templates.items():
        if found := re.fullmatch(pattern, text):
            return trc("made name", template, **found.groupdict())
    return ""
