"""Holidays' names in the reader's language. Code, models and `summary.json` know them by their English ones."""

import re
import warnings
from collections.abc import Sequence
from functools import lru_cache

from stagebook.language import ENGLISH, NC_, language, tr, trc

KNOWN = (
    NC_("holiday", "Spring Festival"),
    NC_("holiday", "Easter"),
    NC_("holiday", "Eid al-Fitr"),
    NC_("holiday", "Eid al-Adha"),
    NC_("holiday", "Thanksgiving"),
    NC_("holiday", "New Year's Day"),
    NC_("holiday", "New Year's Eve"),
    NC_("holiday", "Christmas Eve"),
    NC_("holiday", "Christmas Day"),
    NC_("holiday", "Second Day of Christmas"),
    NC_("holiday", "Boxing Day"),
    NC_("holiday", "Good Friday"),
    NC_("holiday", "Easter Monday"),
    NC_("holiday", "Epiphany"),
    NC_("holiday", "Ascension Day"),
    NC_("holiday", "Pentecost Monday"),
    NC_("holiday", "Whit Monday"),
    NC_("holiday", "Corpus Christi"),
    NC_("holiday", "Assumption Day"),
    NC_("holiday", "All Saints' Day"),
    NC_("holiday", "Labor Day"),
    NC_("holiday", "May Day"),
    NC_("holiday", "National Day"),
    NC_("holiday", "Independence Day"),
    NC_("holiday", "Constitution Day"),
    NC_("holiday", "Republic Day"),
    NC_("holiday", "Liberation Day"),
    NC_("holiday", "Victory Day"),
    NC_("holiday", "Armistice Day"),
    NC_("holiday", "Children's Day"),
    NC_("holiday", "Women's Day"),
    NC_("holiday", "Diwali"),
    NC_("holiday", "Martin Luther King Jr. Day"),
    NC_("holiday", "Washington's Birthday"),
    NC_("holiday", "Presidents' Day"),
    NC_("holiday", "Memorial Day"),
    NC_("holiday", "Juneteenth National Independence Day"),
    NC_("holiday", "Columbus Day"),
    NC_("holiday", "Veterans Day"),
    NC_("holiday", "Spring Bank Holiday"),
    NC_("holiday", "Late Summer Bank Holiday"),
    NC_("holiday", "King's Birthday"),
    NC_("holiday", "Canada Day"),
    NC_("holiday", "Australia Day"),
    NC_("holiday", "ANZAC Day"),
    NC_("holiday", "German Unity Day"),
    NC_("holiday", "Coming of Age Day"),
    NC_("holiday", "Foundation Day"),
    NC_("holiday", "Emperor's Birthday"),
    NC_("holiday", "Vernal Equinox Day"),
    NC_("holiday", "Showa Day"),
    NC_("holiday", "Greenery Day"),
    NC_("holiday", "Marine Day"),
    NC_("holiday", "Mountain Day"),
    NC_("holiday", "Respect for the Aged Day"),
    NC_("holiday", "Autumnal Equinox Day"),
    NC_("holiday", "Sports Day"),
    NC_("holiday", "Culture Day"),
    NC_("holiday", "Labor Thanksgiving Day"),
)
"""The feasts, and common holidays of countries for which the `holidays` package has few languages."""
WITH_COUNTRY = re.compile(r"(.*) \(([A-Z]{2}(?:-\w+)?)\)")
"""Where two countries keep a holiday on different days."""


def holiday_name(name: str, countries: Sequence[str] | None, years: range) -> str:
    """From the catalogue, or else from the `holidays` package. One that neither has stays English."""
    if language() == ENGLISH:
        return name
    if found := WITH_COUNTRY.fullmatch(name):
        return tr("{holiday} ({country})", holiday=holiday_name(found[1], [found[2]], years), country=found[2])
    if (known := trc("holiday", name)) != name:
        return known
    return next(filter(None, (_local_names(one, years, language()).get(name) for one in countries or ())), name)


@lru_cache(64)
def _local_names(country: str, years: range, code: str) -> dict[str, str]:
    """By their English ones. A day that two holidays share does not tell which is which."""
    import holidays

    whole, _, part = country.partition("-")
    if not (spoken := [one for one in holidays.country_holidays(whole).supported_languages if one.startswith(code)]):
        return {}
    with warnings.catch_warnings(action="ignore"):  # as in `working_year`
        english, local = (
            holidays.country_holidays(whole, part or None, years, language=one, observed=False)
            for one in ("en_US", spoken[0])
        )
    return {english[day]: local[day] for day in english if len(english.get_list(day)) == 1}
