"""Reads `forecasting.holidays` as codes of the `holidays` package. Every command imports this, so it loads little."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache

from stagebook.errors import suggest
from stagebook.language import tr

SWITCHED_OFF = {"none", "false", "off"}
"""Not "no", which is Norway."""


def as_word(given: object) -> object:
    return "none" if given is False else given


def country_codes(given: Sequence[str]) -> list[str]:
    """As `CN` or `US-CA`, from any of a country's codes, or its name in English or Chinese."""
    if len(given) == 1 and given[0].strip().casefold() in SWITCHED_OFF:
        return []
    return list(dict.fromkeys(map(_code, given)))


def _code(given: str) -> str:
    import holidays

    codes = _codes()
    if _folded(given) in codes:
        return codes[_folded(given)]
    country, _, part = given.replace("_", "-").partition("-")
    if _folded(country) not in codes:
        near = suggest(_folded(given), get_close_matches(_folded(given), codes))
        raise ValueError(
            tr(
                'No holidays are known for "{given}".{near} Write a code such as CN or US-CA, or none.',
                given=given,
                near=near,
            )
        )
    code = codes[_folded(country)]
    entity = holidays.country_holidays(code)
    parts = {name: name for name in entity.subdivisions} | dict(entity.subdivisions_aliases)
    for name, subdivision in parts.items():
        if _folded(name) == _folded(part):
            return f"{code}-{subdivision}"
    if code == "CN" and part.upper() in ("HK", "MO", "TW"):  # the package lists these beside it
        return part.upper()
    raise ValueError(
        tr(
            '{code} has no subdivision "{part}".{near} Write {code} for the whole country.',
            code=code,
            part=part,
            near=suggest(part, parts),
        )
    )


@cache
def _codes() -> dict[str, str]:
    from babel import Locale
    from holidays.registry import COUNTRIES

    languages = [Locale.parse(language).territories for language in ("en", "zh", "zh_Hant")]
    return {
        _folded(name): code
        for title, code, *others in COUNTRIES.values()
        for name in (title, code, *others, *(territories.get(code, code) for territories in languages))
    }


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name)).upper()
