"""Judges whether a stretch of text is a private value, or only an ordinary word or number that equals one.

A mistake one way publishes a name. The other way it turns "Pearson correlation" into "patient 3 correlation".
"""

import calendar
import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from stagebook.files import read_json
from stagebook.project import BUNDLED, PACKAGE
from stagebook.site.chinese_names import is_ordinary, is_set_apart
from stagebook.site.own_phrases import is_own_phrase

WALL = "\0"
"""Stands between texts that no value spans, such as the cells of a table."""
SEAM = "\u200b"
"""Stands where the style changes, even inside a value."""
LINE_BREAK = re.compile(rf"{SEAM}\s+{SEAM}|\n")
"""Of a label that a figure has wrapped."""
CHINESE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
"""With the other scripts in which a name need not stand between spaces."""
TOKEN = re.compile(rf"[{CHINESE}]|[^\W_{CHINESE}]+")
HAS_CHINESE = re.compile(f"[{CHINESE}]")
ACCENTED = re.compile("[\\u00c0-\\u024f\\u1e00-\\u1eff]")
PLAIN_LETTERS = {
    code: unicodedata.normalize("NFD", chr(code))[0] for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
} | dict(zip(map(ord, "ØøŁłĐđ"), "OoLlDd", strict=True))
DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.+-]*)?")
AMOUNT = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?|-?\d+(\.\d+)?")
GROUPED = re.compile(r"\d+(?:[ .()\u00a0\u2010-\u2015-]{1,3}\d{2,})*")
"""Digits as a phone or a card is written."""
RESPELLED = re.compile(r"[\w\s.,'’·-]+")
"""Words with no mark between them that would part two phrases."""
UNMISTAKABLE_DIGITS = 10
"""No count is this long, and an amount seldom. Phones, cards and identity numbers are."""
RAREST_COINCIDENCE = 1e-4
"""A shorter number is searched for only if the column holds at most this share of the numbers of its length."""
FEWEST_DIGITS = 6
SHORTEST_CODE = 4
SHORTEST_LABEL = 3
SHORTEST_RESPELLED = 8
"""A code of this many letters and digits is known in any case and spacing."""
SHORTEST_PHRASE = 15
"""In letters. Shorter free text, such as "very good", is everybody's."""
SHORTEST_CHINESE_PHRASE = 6
CALENDAR = {name.casefold() for names in (calendar.month_name, calendar.day_name) for name in names if name}
CALENDAR |= {name[:3] for name in CALENDAR}
ALSO_WORDS = re.compile(
    r"amber|angel|art|autumn|baker|banks?|bell|bill|black|brown|bush|chase|cook|crystal|dawn|faith|fox|frank|gold|grace"
    r"|grant|gr[ae]y|green|guy|hall|hill|hope|hunt|joy|king|lane|love|mark|miles|park|penny|price|ray|rich|rose|sky"
    r"|spring|stone|summer|ward|white|will|winter|woods?|young"
)
"""Names that begin many an ordinary sentence too."""
FINDERS = ("spelling", "chinese_names", "own_phrases")


@dataclass(frozen=True)
class Sighting:
    """A stretch of text that has the letters and digits of a value, with what stands on either side."""

    value: str
    text: str
    before: str
    after: str

    @property
    def is_exact(self) -> bool:
        return _core(self.text) == _core(self.value)

    @property
    def stands_alone(self) -> bool:
        """As a cell, a label or a string does."""
        opens = re.search(r"""(^|[\0\n]) *$|['"“‘]$""", self.before)
        return bool(opens and re.match(r"""['"”’]| *($|[\0\n])| {2}""", self.after))


def key_of(text: str) -> str:
    """What all the spellings of a value have in common."""
    return unaccented("".join(TOKEN.findall(text))).casefold()


def unaccented(text: str) -> str:
    return text if text.isascii() or not ACCENTED.search(text) else text.translate(PLAIN_LETTERS)


def unwrapped(text: str, value: str) -> str:
    """A stretch of text without its seams. If only its lines part it from the value, it is the value."""
    lines = [re.escape(line.replace(SEAM, "").strip()) for line in LINE_BREAK.split(text)]
    joint = r"(?: |(?<![A-Za-z\d])|(?![A-Za-z\d]))"
    return _core(value) if lines[1:] and re.fullmatch(joint.join(lines), _core(value)) else text.replace(SEAM, "")


def is_own_chinese(seen: Sighting) -> bool:
    if not HAS_CHINESE.search(seen.text):
        return False
    return is_own_phrase(seen.text, seen.before, seen.after, stands_alone=seen.stands_alone)


def is_introduced(before: str, column: str) -> bool:
    """Whether a number follows a word of its column's name. One Chinese character is seldom a word."""
    said = re.sub(r"(?:\W?[为是])?\W{,3}$", "", before.casefold(), count=1)
    if not HAS_CHINESE.match(said[-1:]):
        return said[-1:].isalnum() and TOKEN.findall(said)[-1] in TOKEN.findall(column.casefold())
    return said.endswith(column) or said[-2:] in column or (said[-1] in "号码" and said[-1] in column)


def is_in_doubt(seen: Sighting) -> bool:
    """Two Chinese characters among others may be an ordinary word, and whoever guessed it would learn the alias."""
    return len(seen.text) == 2 and bool(HAS_CHINESE.match(seen.text)) and not is_set_apart(seen.before, seen.after)


def is_own_key(key: str) -> bool:
    """Whether it could be a key of the library's own data, as `low` and `high` are."""
    return key.islower() and len(key) > 1 and all(map(_is_word, key.split("_")))


def is_prose(values: list[str]) -> bool:
    """Whether a sample of a column is free text: a fifth of it is longer than any name."""
    lengths = (len(TOKEN.findall(value)) if HAS_CHINESE.search(value) else 2 * len(value.split()) for value in values)
    return 5 * sum(length >= 10 for length in lengths) >= len(values)


def is_the_number(seen: Sighting, density: float, *, is_introduced: bool) -> bool:
    """`density` is the column's share of the numbers of that length. `is_introduced` follows the column's name."""
    digits, text, value = key_of(seen.text), seen.text, seen.value
    if re.search(r"\d\.$", seen.before) or re.match(r"\.(?!0+\b)\d|%", seen.after) or DATE.fullmatch(value):
        return False
    has_marks = "," in text
    if AMOUNT.fullmatch(text) and (has_marks or "." in text):
        is_part = has_marks and (re.search(r"\d,$", seen.before) or re.match(r",\d{3}\b", seen.after))
        if is_part or text.replace(",", "") != value.lstrip("+-"):
            return False
    elif len(digits) < UNMISTAKABLE_DIGITS - 1:
        if not seen.is_exact:
            return False
    elif not (seen.is_exact or GROUPED.fullmatch(re.sub(r"^\d\W{1,2}", "", text))):
        return False
    if is_introduced and len(digits) >= FEWEST_DIGITS - 1:
        return True
    if AMOUNT.fullmatch(value) and re.search("[1-9]0*$", digits) and len(digits.rstrip("0")) <= 3:  # a round number
        return False
    if len(digits) >= UNMISTAKABLE_DIGITS or (len(digits) >= FEWEST_DIGITS and not AMOUNT.fullmatch(text)):
        return True
    if has_marks:  # as the library writes its own counts and amounts, of which a site has hundreds
        return len(digits) >= FEWEST_DIGITS and density <= RAREST_COINCIDENCE / 10
    is_no_amount = text.isdigit() and (text.startswith("0") or len(digits) >= UNMISTAKABLE_DIGITS - 2)
    return len(digits) >= FEWEST_DIGITS and (is_no_amount or density <= RAREST_COINCIDENCE)


def is_the_text(seen: Sighting, *, in_prose: bool) -> bool:
    """For a value with letters. `in_prose` says that its column is free text."""
    value, key = _core(seen.value), key_of(seen.value)
    words = TOKEN.findall(value)
    if len(key) < 2 or DATE.fullmatch(seen.value):
        return False
    if HAS_CHINESE.search(key):
        if len(key) >= SHORTEST_CHINESE_PHRASE:
            return True
        if in_prose or not re.fullmatch(r"[\w\s·•.-]+", seen.text) or _is_said(value):
            return False
        return seen.stands_alone or ((seen.is_exact or len(key) > 2) and not is_ordinary(key, seen.before, seen.after))
    if "@" in value:
        return "@" in seen.text
    if not key.isalpha():
        is_plain = all(_is_word(word) or (word.isdigit() and len(word) < SHORTEST_CODE) for word in words)
        if is_plain and " " in value and len(words) == 2:  # such as "Cluster 2"
            return False
        if len(words) == 1 and _is_word(value):  # such as "sha256"
            return False
        is_respelled = len(key) >= SHORTEST_RESPELLED or seen.text.casefold() == value.casefold()
        return len(key) >= SHORTEST_CODE and (seen.is_exact or (is_respelled and not is_plain))
    if len(words) == 1:
        return not in_prose and _is_the_word(seen, value)
    is_name = all(word[0].isupper() for word in (words[0], words[-1]))
    if all(map(_is_word, words)):
        is_long = len(key) >= SHORTEST_PHRASE and len(words) > 2
        return (is_long or (is_name and seen.is_exact)) and value not in _own_text() and len(key) > SHORTEST_CODE
    if is_name or (len(key) >= SHORTEST_PHRASE and len(words) > 2):
        is_respelled = len(key) > SHORTEST_CODE and bool(RESPELLED.fullmatch(seen.text)) and not _is_word(seen.text)
        return seen.is_exact or is_respelled
    return not in_prose and seen.is_exact and seen.stands_alone


def is_the_header(seen: Sighting) -> bool:
    """The library writes a header as it stands, also amid a sentence, so `Mark` is one even there."""
    return seen.is_exact and not _is_said(_core(seen.value))


def is_the_label(seen: Sighting) -> bool:
    """A public column's labels stand amid sentences too, so `gout` is one even there. `B` could be anything."""
    return len(key_of(seen.value)) >= SHORTEST_LABEL and is_the_header(seen)


@cache
def _is_said(text: str) -> bool:
    return text in _own_text() and bool(re.search(rf"\b{re.escape(text)}\b", _own_text()))


def _is_the_word(seen: Sighting, value: str) -> bool:
    if len(value) < 3 or value.casefold() in CALENDAR or not TOKEN.fullmatch(seen.text):
        return False
    if _is_word(seen.text) and not _is_word(value):  # "More", for Moré
        return False
    if _is_word(value):
        is_our_label = any(f"{left}{value}{right}" in _own_text() for left, right in ('""', "><"))
        return seen.is_exact and seen.stands_alone and value.istitle() and not is_our_label
    return seen.stands_alone or (not value.islower() and not seen.text.islower())


def _is_word(word: str) -> bool:
    """Whether the product's own pages use it, or it is a name that is a common word too."""
    return word.casefold() in _own_words() or word.casefold() in CALENDAR or bool(ALSO_WORDS.fullmatch(word.casefold()))


def _core(text: str) -> str:
    """From its first letter or digit to its last, on one line."""
    return " ".join(re.sub(r"^[\W_]+|[\W_]+$", "", text).split())


@cache
def _own_text() -> str:
    """All that the library can say: its code, templates and notebooks, but not the lists that find names."""
    files = (file for pattern in ("*.py", "*.j2") for file in PACKAGE.rglob(pattern))
    kept = (file for file in files if file.parent.name != "privacy" and file.stem not in FINDERS)
    source = "\n".join(file.read_text(encoding="utf-8") for file in kept)
    notebooks = (read_json(file) or {} for file in (BUNDLED / "notebooks").rglob("*.ipynb"))
    cells = ("".join(cell["source"]) for notebook in notebooks for cell in notebook.get("cells", []))
    return "\n".join([re.sub(r"  # .*", "", "".join(source.split('"""')[::2])), *cells])


@cache
def _own_words() -> set[str]:
    return set(re.findall(r"[a-z][a-z\d]*", _own_text().casefold()))
