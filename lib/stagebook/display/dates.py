"""Dates as the reader's language writes them. English pages keep to ISO 8601."""

from datetime import datetime

from stagebook.language import ENGLISH, language


def local_date(moment: datetime, skeleton: str) -> str:
    """The fields that a CLDR `skeleton` names, such as `yMMM` for 2024年3月, or `MMMMd` for 11 November."""
    from babel.dates import format_datetime, format_skeleton

    locale = "en_GB" if language() == ENGLISH else language()
    if skeleton == "QQQ":  # CLDR has no skeleton for a quarter without its year
        return format_datetime(moment, skeleton, locale=locale)
    return format_skeleton(skeleton, moment, locale=locale)


def written_date(moment: datetime, iso: str, *skeletons: str) -> str:
    """`iso` in English, and otherwise the parts that the `skeletons` name."""
    return iso if language() == ENGLISH else " ".join(local_date(moment, one) for one in skeletons)
