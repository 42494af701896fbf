"""Labels: one spelling for each, whatever stray spaces and letter case they were typed with."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.language import N_
from stagebook.table.cells import MISSING_LABELS, TEXT, THREE_DECIMALS, Distinct, as_numpy
from stagebook.table.names import match_key, tidy
from stagebook.table.reading import Spelling
from stagebook.table.truths import BOOLEANS, SIDES, pair_of

MISSING_WORDS = N_("a word or sign for a missing value, read as a gap")
RESPELLED = N_("stray spaces, letter case or spelling of a label evened out")
STRINGS = pd.StringDtype("pyarrow", na_value=np.nan)
REGIONS = re.compile(r"[A-Z]{2}|APAC|EMEA|LATAM")
DOTTED_CODE = re.compile(r"[A-Z]\d+\.\d+|0\d+\.\d+|\d+\.\d0")
"""Among codes like these, 250 and 250.0 are two."""
_MISSING_LABELS = pa.array(sorted(MISSING_LABELS), TEXT)


def missing_labels(column: Distinct) -> np.ndarray:
    return as_numpy(pc.is_in(pc.ascii_lower(column.text), _MISSING_LABELS))


def as_typed(column: Distinct) -> pa.Array:
    """The values, without the exponent that `spell` gave to a typed number."""
    if not pc.any(pc.ends_with(column.values, "e0")).as_py():
        return column.values
    return pc.replace_substring_regex(column.values, f"^({THREE_DECIMALS})e0$", r"\1")


def learn_labels(column: Distinct, *, match_case: bool) -> tuple[str, ...]:
    """Each label in its most frequent spelling."""
    typed: Counter[str] = Counter()
    for value, rows in zip(as_typed(column).to_pylist(), column.counts.tolist(), strict=True):
        typed[tidy(value)] += rows
    labels = [label for label in typed if match_key(label) not in MISSING_LABELS]
    labels += [label for label in typed if label in ("NA", "Na", "NAN", "NAT") and _is_code(label, labels)]
    if match_case or (len(labels) > 2 and len({match_key(label) for label in labels}) == 1 and len(labels[0]) == 2):
        return tuple(sorted(labels))  # genotypes such as AA, Aa and aa differ in nothing else
    ranked = sorted(labels, key=lambda label: (-typed[label], len(label), label.isupper(), label))
    key = match_key if any(map(DOTTED_CODE.fullmatch, labels)) else _key
    return tuple(sorted({key(label): label for label in reversed(ranked)}.values()))


def _is_code(word: str, others: list[str]) -> bool:
    """NA is North America or Namibia among other such codes, Na is sodium among elements, and NAT an airport."""
    if len(word) == 3:
        return len(others) > 2 and all(re.fullmatch("[A-Z]{3}", label) for label in others)
    if word == "Na":
        return any(re.fullmatch("[A-Z][a-z]", label) and label != "No" for label in others)
    codes = {label.upper() for label in others}
    is_coded = all(re.fullmatch("[A-Z]{2,5}", code) for code in codes) and not codes & {"YES", "TRUE", "FALSE"}
    return is_coded and any(map(REGIONS.fullmatch, others))


def read_labels(column: Distinct, spelling: Spelling) -> tuple[pd.api.extensions.ExtensionArray, Counter[str]]:
    """The rows of a category, text or id column, and how many were changed."""
    changes: Counter[str] = Counter()
    if spelling.kind == "category" and _tidy_labels(spelling.labels).issuperset(column.values.to_pylist()):
        return STRINGS.__from_arrow__(column.values.take(column.codes)), changes  # nothing is left to match
    values = as_typed(column)
    missing = column.blank if spelling.kind == "id" else missing_labels(column)
    if spelling.kind == "category":
        typed = values.to_pylist()
        known = _spellings(spelling.labels)
        kept = [_match(value, known, is_missing) for value, is_missing in zip(typed, missing, strict=True)]
        missing = np.array([not label for label in kept], bool)
        respelled = np.array([before != after for before, after in zip(typed, kept, strict=True)], bool)
        changes[RESPELLED] = column.rows(respelled & ~missing)
        values = pa.array(kept, TEXT)
    changes[MISSING_WORDS] = column.rows(missing & ~column.blank)
    if missing.any():
        values = pc.if_else(missing, None, values)
    return STRINGS.__from_arrow__(column.by_row(values)), changes


def _match(value: str, known: dict[str, str], is_missing: bool) -> str:
    """The known label that `value` spells, else the value itself, or nothing for a missing one."""
    label = tidy(value)
    found = known.get(label) or known.get(_key(label))
    if not found and not is_missing:
        found = known.get(_number_key(label))
    return found or ("" if is_missing else label)


@lru_cache(maxsize=256)
def _tidy_labels(labels: tuple[str, ...]) -> frozenset[str]:
    return frozenset(label for label in labels if label and label == tidy(label))


@lru_cache(maxsize=256)
def _spellings(labels: tuple[str, ...]) -> dict[str, str]:
    """Every way to find a label. The closer ways come later, and win."""
    loose = Counter(map(_number_key, labels))
    same_width = len({len(label) for label in labels if label.isdigit()}) <= 1
    known = {_number_key(label): label for label in labels if loose[_number_key(label)] == 1}
    if same_width:  # a spreadsheet drops the zeros from 007
        known |= {label.lstrip("0") or "0": label for label in labels if label.isdigit()}
    if len(words := {_key(label): label for label in labels}) == 2 and (pair := pair_of(words)):
        known |= {word: words[pair[side]] for word, side in SIDES.items()}
    return known | {_key(label): label for label in labels} | {label: label for label in labels}


def _key(label: str) -> str:
    """Equal for two spellings of one label, such as `Red` and `red`, `1` and `1.0`, or 09:47:00 and 09:47:00.000."""
    return re.sub(r"^(-?\d+)\.0$|^(\d\d:\d\d:\d\d)\.0+$", r"\1\2", match_key(label))


def _number_key(label: str) -> str:
    """Also equal for `1.5`, `1.50` and `1,5`, or `True` and `1`."""
    key = _key(label)
    if re.fullmatch(r"-?\d+(\.\d+|,\d\d?)", key):
        return key.replace(",", ".").rstrip("0").removesuffix(".")
    return BOOLEANS.get(key, key)
