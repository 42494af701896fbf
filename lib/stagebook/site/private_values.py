"""Finds a study's private values in a text. The text's words are looked up, so the number of values hardly matters."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, Self

from stagebook.display.aliases import HEADERS, HIDDEN
from stagebook.display.labels import CUT
from stagebook.files import read_json
from stagebook.site.cut_values import CutValues, Least
from stagebook.site.grids import MYRIADS, in_digits
from stagebook.site.private_columns import LONGEST_KEY, RARE, Column, columns_in, name_parts
from stagebook.site.spelling import (
    CHINESE,
    FEWEST_DIGITS,
    RAREST_COINCIDENCE,
    SEAM,
    TOKEN,
    WALL,
    Sighting,
    is_in_doubt,
    is_introduced,
    is_own_chinese,
    is_own_key,
    is_the_header,
    is_the_label,
    is_the_number,
    is_the_text,
    key_of,
    unaccented,
    unwrapped,
)
from stagebook.study import artifacts

SHORTEST_CUT = 8
"""In bytes. Less than this before an ellipsis could begin anything."""
FEWEST_ROUNDED = 4
"""The digits that `number` gives in 万 or 亿. Fewer are somebody's round figure."""
PHONE_DIGITS = range(9, 16)
CONTEXT = 40
UNSEARCHED = re.compile(r"[A-Za-z\d+/]{100,}|\\[ntr]")
"""Base64, and the escapes of white space, which would join the next word."""
ELLIPSIS = re.compile(r"\W?(…|\.\.\.)")
MASKED = re.compile(r"(?<![\dA-Za-z])(?P<head>\d{2,8})[ -]?[*xX]{3,12}[ -]?(?P<tail>\d{2,6}[Xx]?)(?!\d)")
ZEROS = re.compile(r"\.0+\b")
GAP = rf"[\s{SEAM}]*"
ITEM = re.compile(r"""'([^'\n\0]*)'|"([^"\n\0]*)"|(?<![\w.])(-?\d+(?:\.\d+)?)(?![\w.])""")
COMPARISON = (
    rf"""[\s{SEAM}`'"\]]*(?:(?:[=!]=|={GAP}(?=['"])|\.{GAP}(?:eq|ne){GAP}\(){GAP}(?P<one>'[^'\n]*'|"[^"\n]*"|-?[\d.]+)"""
    rf"|(?:(?:not)?{GAP}in|[=!]=|\.{GAP}isin{GAP}\(){GAP}[\[({{](?P<many>[^\])}}\0]*))"
)
"""What follows a column's name where a rule or a cell picks out some of its values."""


class Found(NamedTuple):
    start: int
    end: int
    stand_in: str
    column: str | None
    """None for a secret."""


class PrivateValues:
    def __init__(self, columns: Sequence[Column] = (), public: Iterable[str] = ()) -> None:
        """`public` holds the names and labels that stay as they are, whoever else has them."""
        headers = {value: alias for one in columns if one.name == HEADERS for alias, value in one.aliases.items()}
        self.columns, self.public = columns, {key_of(word) for word in public} - set(map(key_of, headers))
        self._public_cuts = CutValues("".join(WALL + key for key in self.public), Least(0, 0, 0))
        self._in_part: dict[str, list[Found]] = {}

    @classmethod
    def in_folders(cls, folders: Iterable[Path], public: Iterable[str] = ()) -> Self:
        """From the files in which stages list them."""
        columns: list[Column] = []
        parts: list[Column] = []
        words = list(public)
        for folder in folders:
            words += read_json(folder / f"{artifacts.PUBLIC_WORDS}.json") or []
            if (file := folder / f"{artifacts.PRIVATE_VALUES}.parquet").exists():
                hidden = read_json(folder / f"{artifacts.PRIVATE_COLUMNS}.json") or {}
                reasons = dict.fromkeys(hidden.get("labels", {}), RARE) | hidden.get("reasons", {})
                listed = list(columns_in(file, reasons))
                columns += listed
                parts += filter(
                    None, (name_parts(one) for one in listed if one.reason == "names" or one.name == HEADERS)
                )
        return cls([*columns, *parts], words)

    @property
    def private_columns(self) -> list[str]:
        """The names of those that are hidden whole."""
        return [column.name for column in self.columns if column.reason != RARE]

    def find(self, text: str) -> list[Found]:
        """In order, and without overlaps."""
        if not self.columns:
            return []
        text = UNSEARCHED.sub(lambda found: " " * len(found[0]), text)
        for column in self.columns:
            text = column.without_aliases(text)
        found = [*self._compared(text), *self._masked(text)]
        for part in re.finditer(r"[^\0\s][^\0]*", text):
            if part[0] not in self._in_part:
                self._in_part[part[0]] = [*self._cut(part[0]), *self._in_myriads(part[0]), *self._spelled(part[0])]
            offset = part.start()
            found += (one._replace(start=one.start + offset, end=one.end + offset) for one in self._in_part[part[0]])
        return apart(found)

    def labelled(self, data: Any) -> Any:
        """With aliases for keys that are all labels of one column, and for a label under its column's name."""
        if isinstance(data, list):
            return list(map(self.labelled, data))
        if not isinstance(data, dict):
            return data
        data = {key: self.labelled(item) for key, item in data.items()}
        labels = [key for key in map(str, data) if _may_be_label(key) and key_of(key) not in self.public]
        for column in self.columns:
            label = data.get(column.name)
            if isinstance(label, str | int) and _may_be_label(str(label)) and (alias := column.alias_of(str(label))):
                data[column.name] = alias
            if len(labels) == len(data) > 1 and all(aliases := list(map(column.alias_of, labels))):
                if all(map(is_own_key, labels)):
                    continue
                names = (f"{alias} {at}" if alias == HIDDEN else alias for at, alias in enumerate(aliases, 1))
                data = dict(zip(names, data.values(), strict=True))
        return data

    def quoted_alias(self, name: str, typed: str) -> str | None:
        """That of a label of the column `name`, as a rule would give it."""
        for column in (column for column in self.columns if column.name == name):
            at = column.twins.get(typed, column.places.get(key_of(typed)[:LONGEST_KEY]))
            if at is not None and column.alias(at) != HIDDEN:
                return f'"{column.alias(at)}"'
        return None

    def _compared(self, text: str) -> Iterator[Found]:
        """Beside its column's name, as in `agent == "A"`, a value is known however plain it is."""
        for column in (column for column in self.columns if column.name in text):
            for rule in re.finditer(rf"(?<![^\W{CHINESE}]){re.escape(column.name)}{COMPARISON}", text):
                for item in ITEM.finditer(text, *rule.span("one" if rule["one"] else "many")):
                    group = item.lastindex or 0
                    value = item[group].replace(SEAM, "")
                    key = key_of(value.removesuffix(".0"))
                    if key and key in column.places:
                        at = column.values.index(value) if value in column.values else column.places[key]
                        yield Found(*item.span(group), column.alias(at), column.name)

    def _masked(self, text: str) -> Iterator[Found]:
        """The ends of a number, as in 138****0134, pick it out of any list of them."""
        for found in MASKED.finditer(text) if "***" in text or "xxx" in text or "XXX" in text else ():
            head, tail = key_of(found["head"]), found["tail"]
            if len(head + tail) >= FEWEST_DIGITS:
                number = re.compile(rf"{head}\d{{3,12}}{tail.casefold()}(?![^\0])")
                if column := next((one for one in self.columns if number.search(one.joined)), None):
                    yield Found(*found.span(), HIDDEN, column.name)

    def _cut(self, text: str) -> Iterator[Found]:
        """With its alias, unless it could be any of several. What is left of a public label may read the same."""
        for at in (found.start() for found in re.finditer(CUT, text)):
            for column in self.columns:
                if not (cut := column.cuts.around(text, at)):
                    continue
                public = self._public_cuts.around(text, at)
                if public and public.start <= cut.start and public.end >= cut.end:
                    continue
                if len(cut.places) != 1:
                    yield Found(cut.start, cut.end, HIDDEN, column.name)
                elif not column.is_remark(place := column.joined.count(WALL, 0, cut.places[0])):
                    span = _with_marks(text, cut.start, cut.end, column.values[place])
                    yield Found(*span, column.alias(place), column.name)

    def _in_myriads(self, text: str) -> Iterator[Found]:
        """483.0271万 is judged as 4,830,271 is. A rounded one must have many digits, or follow its column's name."""
        for found in MYRIADS.finditer(text) if "万" in text or "亿" in text else ():
            before, amount = text[: found.start()][-CONTEXT:], Decimal(in_digits(found[0]))
            spelled = f"{before}{amount.normalize():,f}"
            if same := self._value_at(spelled, len(before), len(spelled), key_of(spelled[len(before) :])):
                yield same._replace(start=found.start(), end=found.end())
                continue
            _, digits, exponent = amount.as_tuple()
            margin = 10.0 ** int(exponent) / 2
            for column in self.columns if len(digits) >= FEWEST_ROUNDED else ():
                is_unlikely = len(digits) >= FEWEST_DIGITS and len(column.values) <= RAREST_COINCIDENCE * 10 ** len(
                    digits
                )
                if is_unlikely or is_introduced(before.replace(SEAM, ""), column.name):
                    low, high = (bisect_left(column.numbers, float(amount) + side) for side in (-margin, margin))
                    yield from [Found(*found.span(), HIDDEN, column.name)] if low < high else []

    def _spelled(self, text: str) -> Iterator[Found]:
        """From each word on, the longest run of words that is a value, and not part of a public label."""
        tokens = list(TOKEN.finditer(text))
        words = [unaccented(token[0]).casefold() for token in tokens]
        cuts = {at for at, token in enumerate(tokens) if ELLIPSIS.match(text, token.end())}
        known = [column.places for column in self.columns]
        public_end = done = 0
        for first in range(len(tokens)):
            if first < done:
                continue
            runs, key = [], ""
            for last in range(first, len(tokens)):
                key += words[last]
                head = key[:LONGEST_KEY]
                if last in cuts or (len(key) in PHONE_DIGITS and key.isdigit()) or any(head in one for one in known):
                    runs.append((last, key))
                if key in self.public:
                    public_end = max(public_end, last + 1)
                if len(key) >= LONGEST_KEY:
                    break
            for last, key in reversed(runs):
                if last < public_end:
                    break
                if found := self._value_at(text, tokens[first].start(), tokens[last].end(), key):
                    yield found
                    done = next((at for at in range(last, len(tokens)) if tokens[at].start() >= found.end), len(tokens))
                    break

    def _value_at(self, text: str, start: int, end: int, key: str) -> Found | None:
        for column in self.columns:
            at = self._place(column, key, text, start, end)
            if at is None:
                continue
            value, stand_in, stop = column.values[at], column.alias(at), end
            shown = unwrapped(text[start:end], value)
            before, after = (
                part.replace(SEAM, "") for part in (text[max(0, start - CONTEXT) : start], text[end : end + CONTEXT])
            )
            is_cut = key != key_of(value) and key_of(value).startswith(key[:LONGEST_KEY])
            if is_cut or len(key) > LONGEST_KEY:
                stop, is_whole = _end_of(value, text, start, end)
                stand_in = stand_in if is_whole else HIDDEN
            seen = Sighting(value, value if is_cut else shown, before, after)
            if is_own_chinese(seen):
                continue
            if key.isdigit():
                density = column.lengths[len(key)] / 10 ** len(key)
                is_it = is_the_number(seen, density, is_introduced=is_introduced(before, column.name))
            else:
                is_it = not column.is_remark(at) and is_the_text(seen, in_prose=column.is_prose)
                is_it = is_it or (column.reason == RARE and is_the_label(seen))
                stand_in = HIDDEN if is_in_doubt(seen) else stand_in
            if is_it or (column.name == HEADERS and column.details and is_the_header(seen)):
                if key.isdigit() and (zeros := ZEROS.match(text, stop)):
                    stop = zeros.end()
                return Found(*_with_marks(text, start, stop, value), stand_in, column.name)
        return None

    def _place(self, column: Column, key: str, text: str, start: int, end: int) -> int | None:
        """Which value it is: as it stands, with or without a phone's country code, or cut short."""
        if key[:LONGEST_KEY] in column.places:
            return column.twins.get(text[start:end], column.places[key[:LONGEST_KEY]])
        if len(key) in PHONE_DIGITS and key.isdigit():
            others = [code + key.removeprefix("0") for code in column.dialling_codes]
            others += [
                key[size:] for size in (1, 2, 3) if text[start - 1 : start] == "+" and len(key) - size in PHONE_DIGITS
            ]
            if same := next((other for other in others if other in column.places), None):
                return column.places[same]
        is_cut = ELLIPSIS.match(text, end) and len(key.encode()) >= SHORTEST_CUT and key[:3] in column.beginnings
        if is_cut and (position := column.joined.find(WALL + key)) >= 0:
            at = column.joined.count(WALL, 0, position)
            begins_alike = " ".join(text[start:end].replace(SEAM, "").split()) in " ".join(column.values[at].split())
            if begins_alike and not any(word.startswith(key) for word in self.public):
                return at
        return None


def apart(found: Iterable[Found]) -> list[Found]:
    """Of those that overlap, the first takes in the others."""
    kept: list[Found] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end)):
        if kept and one.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(one.end, kept[-1].end))
        else:
            kept.append(one)
    return kept


def _may_be_label(text: str) -> bool:
    """A short number is more often a count, or a cluster's own."""
    return not text.isdigit() or len(text) >= FEWEST_DIGITS - 1


def _end_of(value: str, text: str, start: int, end: int) -> tuple[int, bool]:
    """Where a long or shortened value ends, and whether it is whole. One that goes on otherwise ends with its line."""
    whole, key = key_of(value), ""
    for token in TOKEN.finditer(text, start):
        key += key_of(token[0])
        if not whole.startswith(key):
            break
        end = max(end, token.end())
        if key == whole:
            return end, True
    rest = ELLIPSIS.match(text, end) or re.compile(r"""(?:(?!['"][,\]):]|  )[^\n])*""").match(text, end)
    return (rest.end() if rest else end), False


def _with_marks(text: str, start: int, end: int, value: str) -> tuple[int, int]:
    """With the marks that the value begins and ends with, such as a phone's plus sign or bracket."""
    opening = "".join(re.findall(r"^\W+", value))
    closing = "".join(re.findall(r"(?<=\w)\W+$", value))
    start -= len(opening) if text.endswith(opening, 0, start) else 0
    return start, end + (len(closing) if text.startswith(closing, end) else 0)
