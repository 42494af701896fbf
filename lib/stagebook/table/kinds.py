"""Tell what a column is for: a number, a category, a date, free text or an identifier.

The limits are judgements, whose cases are in tests/table/test_kinds.py. Whether a column may be shown is another
question, which `stagebook.privacy` answers.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import fmean

import numpy as np
import pandas as pd
import pyarrow as pa

from stagebook.params.section import Kind
from stagebook.table.phones import are_phones

HAN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
ID_NAME = re.compile(
    r"(^| )(id|uuid|guid|identifier)$|^id |^(#|no|nr|idx|index|row|obs|serial|unnamed( \d+)?)$"
    r"|^(row ?(names?|num|number|no|id|index)|(user|customer|order|item|product|record|patient)id)$"
    r"|^(serial|s|sr|sl|case|record|account|order|invoice|ticket|customer|policy|card) (no|nr|num|number)$"
    r"|(序号|编号|行号|单号|工号|学号|账号|帐号|卡号|流水号|[\u3400-\u9fff]id)$"
)
DOCUMENT_NAME = re.compile(
    r"(^| )(ssn|mrn|iban|imei|qq|passport( number| no)?|(acct?|member|employee|patient|student) (no|nr|num|number))$"
    r"|(身份证|证件|护照)(号码?)?$|(病历|病案|住院|门诊|会员|qq)号$"
)
CODE_NAME = re.compile(r"(^| )(zip|zip ?code|post(al)? ?code|plz)$|邮编|邮政编码")
CODED_NAME = re.compile(r"(^|(?<! of) )code$|(代码|编码)$")
"""As `account code`, but not `lines of code`."""

SURVEY_LEVELS = 10
"""Up to this many long answers, each given several times, are a survey's choices rather than free text."""
JUDGED_VALUES = 400
"""How many of the values are looked at: a time budget."""
JUDGED_CHARACTERS = 500
"""And how much of each."""
NEARLY_UNIQUE = 0.9
"""Different values per row, from which a column no longer groups its rows."""
MANY_LEVELS = 50
"""More levels than this are no category unless each has enough rows."""
SENTENCE_WORDS = 4
"""The mean length of values that are text even if they repeat."""
PHRASE_WORDS = 2.2
"""The mean length of values that are text if they hardly repeat. Two words are still a name or a code."""
NAME_SHARE = 0.7
"""Of short values, that must be written like proper names for the column to hold names."""
FEWEST_NUMBERED = 10
"""Fewer consecutive numbers may be a measurement by chance."""
FEWEST_SHUFFLED = 30
"""And so may fewer than this, if they are out of order."""
LEAST_DOCUMENT_NUMBER = 1e4
"""The number of a passport or an account has at least five digits."""


def kinds_of(frame: pd.DataFrame, known: Mapping[str, Kind] | None = None) -> dict[str, Kind]:
    """The kind of each column as it is held, so strings are never numbers or dates. `known` wins where it speaks."""
    known = known or {}
    return {name: known.get(name) or _held_kind(str(name), column) for name, column in frame.items()}


def _held_kind(name: str, column: pd.Series) -> Kind:
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held in ("floating", "mixed-integer-float", "decimal"):
        return "number"
    if held in ("datetime64", "datetime", "date"):
        return "date"
    present = column.dropna()
    if held == "integer":
        whole = present.to_numpy(float)
        if len(whole) == len(column) and is_row_number(whole):
            return "id"
        if not are_codes(name, whole):
            return "number"
    return label_kind(name, present.astype(str).unique().tolist(), len(present))


@lru_cache(maxsize=64)
def name_words(name: str) -> str:
    """`CustomerID` and `customer_id` both give `customer id`."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def is_row_number(whole: np.ndarray) -> bool:
    """Consecutive from 0 or 1. In a longer table they may have been shuffled."""
    if len(whole) < FEWEST_NUMBERED or whole.min() not in (0, 1) or whole.max() - whole.min() != len(whole) - 1:
        return False
    ordered = np.sort(whole) if len(whole) >= FEWEST_SHUFFLED else whole
    return bool((np.diff(ordered) == 1).all())


def are_codes(name: str, whole: np.ndarray) -> bool:
    """Whether whole numbers name things rather than measure them: the header says so, or they are phone numbers."""
    if not len(whole) or whole.min() < 0:
        return False
    words = name_words(name)
    if words in ("index", "column 1"):  # what pandas leaves of an index, perhaps filtered and shuffled
        return len(pd.unique(whole)) == len(whole) >= 5
    if words in ("no", "obs", "row", "nr", "#"):  # these also name measurements, which do not only rise
        return bool((np.diff(whole) > 0).all())
    if ID_NAME.search(words) or CODE_NAME.search(words) or CODED_NAME.search(words):
        return True
    return bool(DOCUMENT_NAME.search(words) and whole.min() >= LEAST_DOCUMENT_NUMBER) or are_phones(words, whole)


def label_kind(name: str, values: Sequence[str] | pa.Array, rows: int) -> Kind:
    """Choose among category, text and id, from the distinct `values` that fill `rows` rows."""
    levels = len(values)
    words = name_words(name)
    if not levels:
        return "category"
    judged = [str(value)[:JUDGED_CHARACTERS] for value in values[:: math.ceil(levels / JUDGED_VALUES)]]
    length = fmean(map(_length_in_words, judged))
    are_names = length < 6 and fmean(map(_is_proper_name, judged)) >= NAME_SHARE
    if length >= SENTENCE_WORDS and not are_names and (levels > SURVEY_LEVELS or rows < 2 * levels):
        return "text"
    if CODE_NAME.search(words) and levels < NEARLY_UNIQUE * rows:
        return "category"
    if ID_NAME.search(words) and (levels >= NEARLY_UNIQUE * rows or levels > max(MANY_LEVELS, rows / 20)):
        return "id"
    if levels >= NEARLY_UNIQUE * rows or levels > max(MANY_LEVELS, rows / 2):
        if length >= PHRASE_WORDS and not are_names:
            return "text"
        return "id" if rows >= 5 or are_names else "category"
    return "category"


def _length_in_words(value: str) -> float:
    """Chinese has no spaces, and about two characters to a word."""
    rest, characters = HAN.subn(" ", value)
    return characters / 2 + sum(any(map(str.isalnum, word)) for word in rest.split())


def _is_proper_name(value: str) -> bool:
    """Several words, mostly with capitals, as in `Ludwig van Beethoven`."""
    words = [word for word in re.split(r"[\s(\"]+", value) if word[:1].isalpha()]
    capitals = sum(word[0].isupper() for word in words)
    return capitals >= 2 and capitals > len(words) / 2
