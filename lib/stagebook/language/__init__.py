"""The language of pages and messages. English is the source, and each other language is one gettext catalogue here.

A sentence is translated when it is made, so a constant is only marked with `N_`, and `tr` is called where it is used.
Nothing that code reads back, and nothing in a model or a table of rows, is ever translated.
"""

import gettext
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from pathlib import Path
from string import Formatter
from typing import Any

FOLDER = Path(__file__).parent
ENGLISH = "en"
LANGUAGES = (ENGLISH, *sorted(file.stem for file in FOLDER.glob("*.po")))
FULL_WIDTH = re.compile("[\u3001-\u303f\uff01-\uff5e]")
"""Punctuation that has its own room around it."""
UNSPACED = re.compile("[\u2e80-\u9fff“”]")

_in_use = ENGLISH


def language() -> str:
    return _in_use


def use_language(code: str | None) -> None:
    """Speak it from now on. Opening a study does this, and workers follow."""
    global _in_use
    _in_use = code if code in LANGUAGES else ENGLISH


@contextmanager
def speaking(code: str | None) -> Iterator[None]:
    before = _in_use
    use_language(code)
    try:
        yield
    finally:
        use_language(before)


@cache
def catalogue(code: str) -> gettext.NullTranslations:
    if code == ENGLISH:
        return gettext.NullTranslations()
    with (FOLDER / f"{code}.mo").open("rb") as file:
        return gettext.GNUTranslations(file)


def tr(message: str, /, **fields: Any) -> str:
    """One of Stagebook's own phrases in the open study's language, with any `fields` filled in. Other text stays.

    >>> sb.tr("rows")
    'rows'
    """
    return _filled(message and catalogue(_in_use).gettext(message), fields)


def trc(context: str, message: str, /, **fields: Any) -> str:
    """For a short phrase that has other meanings elsewhere."""
    return _filled(catalogue(_in_use).pgettext(context, message), fields)


def trn(one: str, many: str, n: int, /, **fields: Any) -> str:
    """For a sentence whose grammar follows a number, which is also its field `n`."""
    return _filled(catalogue(_in_use).ngettext(one, many, int(n)), {"n": n, **fields})


def N_(message: str) -> str:
    """Marks a constant that `tr` is later given."""
    return message


def NC_(context: str, message: str) -> str:
    """Marks a constant that `trc` is later given."""
    return message


def noun(singular: str, plural: str = "") -> str:
    """Marks a noun that `display.words.count` is later given in a variable."""
    return singular


def sentences(*parts: str | None) -> str:
    """One after another, without the empty ones."""
    return reduce(lambda left, right: _meet(f"{left} ", right) if left else right, filter(None, parts), "")


def with_commas(items: Iterable[str]) -> str:
    """With no "and" before the last."""
    return trc("between a list's items", ", ").join(items)


def either(choices: Iterable[str]) -> str:
    return reduce(lambda one, other: tr("{one} or {other}", one=one, other=other), choices)


def translations() -> Iterator[tuple[Any, str]]:
    """Every other language's entries, under gettext's keys."""
    for code in LANGUAGES[1:]:
        yield from vars(catalogue(code))["_catalog"].items()


def _filled(template: str, fields: dict[str, Any]) -> str:
    if not fields or _in_use == ENGLISH:
        return template.format(**fields) if fields else template
    formatter, text = Formatter(), ""
    for literal, name, spec, conversion in formatter.parse(template):
        text = _meet(text, literal)
        if name is not None:
            value = formatter.convert_field(formatter.get_field(name, (), fields)[0], conversion)
            text = _meet(text, format(value, spec or ""))
    return text


def _meet(left: str, right: str) -> str:
    """Chinese has a space beside a number or a Latin word only, and a field may hold either."""
    before, after = left.removesuffix(" "), right.removeprefix(" ")
    ends = before[-1:], after[:1]
    is_tight = _in_use != ENGLISH and (any(map(FULL_WIDTH.match, ends)) or all(map(_is_unspaced, ends, ends[::-1])))
    return before + after if is_tight and all(ends) else left + right


def _is_unspaced(character: str, beside: str) -> bool:
    return bool(UNSPACED.match(character)) and not {character, beside} <= set("“”")
