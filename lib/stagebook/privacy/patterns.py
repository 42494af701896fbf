"""Values that give themselves away by their shape: e-mail and street addresses, phone and account numbers, keys.

Check digits are not asked for, since a mistyped number still points at its owner.
"""

import re
from collections.abc import Sequence
from functools import cache

LOOSE_SHARE = 0.3
"""Of the labels, that must have a shape which other codes can have too. A judgement."""
SHORTEST = 4
"""No shorter label has any of these shapes."""

DIGIT = re.compile(r"\d")
STREET = (
    r"\d{1,5}[a-z]?,? (?!wheel|lane|way)(?:(?:[^\W\d][\w.'-]*|\d+(?:st|nd|rd|th)) ){1,3}"
    r"(?:street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|place|pl|way|terrace|close|crescent"
    r"|square|circle|parkway|pkwy|highway|hwy|trail|gardens|grove|row|mews|alley|plaza)\b"
)
NO_DATE = (
    r"(?!.*(?<!\d)(?:1\d|20)\d\d[-/.](?:[01]?\d[-/.][0-3]?\d|(?:1[5-9]|20)\d\d)(?!\d))"
    r"(?![0-3]?\d[-/.][0-3]?\d[-/.]\d{4}\b)(?!(?:19|20)\d\d[-/.]\d\d$)"
)
NO_AMOUNT = r"(?!.*(?:000|999)(?!\d))(?!\d+ ?- ?\d*(?:00|99|50)$)(?!\d{1,3}-\d{1,3}$)(?!\d+\.\d+$)"
"""Rules out round sums, decimals and ranges such as `25000-34999`."""
PROVINCE = "[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼]"
OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"

Shapes = dict[str, tuple[str, ...]]

SURE: Shapes = {
    "secrets": (r"://[^\s/:]+:[^\s/]+@",),  # a password in an address
    "emails": (r"[^@\s] ?(?:@|[(\[]at[)\]]) ?[\w-]{1,63}\.[^\W\d]{2}",),
    "handles": (r"^@[^\W\d][\w.]+$|(?a:\b)wxid_", r"(?:linkedin\.com/in|(?:twitter|facebook|instagram|weibo)\.com)/\w"),
}
"""One such label is enough, under any header."""

SURE_WITH_DIGITS: Shapes = {
    "secrets": (r"(?a:\b)eyJ[\w-]{10,}\.", r"(?a:\b)(?:[sprt]k|gh[pousr]|xox\w|glpat)[-_](?=[\w-]*\d)[\w-]{16,}"),
    "accounts": (
        r"(?<!\d)[1-8]\d{5}(?:(?:19|20)\d\d[01]\d[0-3]\d|\*{8})\d{3}[\dXx](?!\d)",  # Chinese identity number
        r"(?a:\b)[A-Z]{2}\d\d ?[A-Z\d]{4}(?: ?\d){7}",  # IBAN
        r"(?<![\d.-])\d{3}-\d\d-\d{4}(?![\d-])",  # American social security number
        r"(?<![\d.-])[3-6]\d{3}(?:[ -]?[\d*]{4}){2}[ -]?\d{3,7}(?![\d-])",  # card
    ),
    "phones": (
        r"(?<![A-Za-z\d_.])\+ ?[1-9](?:[ ().-]{0,2}\d){7,14}(?<!00000)(?![\d%])",  # international
        r"(?<![\d.])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}(?!\d)",  # American
        r"(?<![\dA-Za-z.-])1[3-9]\d[ -]?(?:\d{4}|\*{4})[ -]?\d{4}(?<!00000)(?![\dA-Za-z])",  # Chinese mobile
        r"(?<![\dA-Za-z.-])0\d{2,3}-\d{7,8}(?!\d)",  # Chinese landline
    ),
    "plates": (PROVINCE + r"[A-Z][ ·-]?(?=[A-Z]*\d)[A-Z\d]{5,6}(?![A-Z\d])",),
    "addresses": (
        r"(?:[路街道巷弄村里]|胡同) ?\d+ ?[号號](?![线線])",
        r"\d ?(?:[栋棟幢]|[号號][楼樓]|[单單]元)-?\d",
        rf"(?i:(?:^|, ){STREET}\.?(?:,|$| (?:apt|suite|unit|[nsew]{{1,2}}\b|#)))",
    ),
}

LOOSE_WITH_DIGITS: Shapes = {
    "addresses": (
        rf"(?i:\b{STREET}|\b(?:apt|suite|flat|p\.? ?o\.? box)\.? #?\d)",
        r", (?:[A-Z]{2} \d{5}\b|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}$)",  # ends on an American or British postcode
        r"(?i:(?:stra(?:ss|ß)e|str\.|weg|gasse|platz|allee|[a-z]{4}ring|damm|straat|laan|gatan|vej) \d)",
        r"(?i:\d,? (?:rue|avenue|boulevard|chemin|all[ée]e|impasse) )",
        r"(?i:\b(?:via|viale|piazza|calle|avenida|rua|ulica|ul\.) [^\d\n]{3,40}\d)",
        r"(?:小区|花园|公寓|大厦|新村|苑|[路街村]).{0,8}\d+ ?[栋棟幢座室号號组](?![线線店])",
        r"[市县縣区區].{1,12}[路街巷村].{0,8}\d",
    ),
    "devices": (
        rf"(?<![\w.])(?=[\d.]*\d\d)(?:{OCTET}\.){{3}}{OCTET}(?![\w.])",
        r"(?i:\b(?:[\da-f]{2}[:-]){5}[\da-f]{2}\b|\b[\da-f]{4}:(?:[\da-f]{0,4}:){2,6}[\da-f]{1,4}\b)",  # MAC, IPv6
    ),
    "secrets": (
        r"^(?=[\w+/=-]{20,}$)(?:.*[a-z][A-Z].*[a-z][A-Z].*\d[A-Za-z]|.*\d[A-Za-z]+\d+[A-Za-z]+\d)",  # drawn at random
        r"^(?:AKIA[A-Z\d]{16}|[\da-f-]{32,})$",
    ),
    "plates": (
        r"^(?:[A-Z]{2}\d\d ?[A-Z]{3}|[A-ZÄÖÜ]{1,3}-[A-Z]{1,2}[ -]\d{2,4}|[A-Z]{2}-\d{3}-[A-Z]{2})$",  # European
        r"^(?:\d[A-Z]{3}\d{3}|[A-Z]{3}[ -](?!19|20)\d{4})$",  # American
    ),
    "phones": (
        rf"^{NO_DATE}{NO_AMOUNT}(?=.*\d[ ()./-])\(?\d(?:[ ()./-]{{0,3}}\d){{6,14}}(?: ?(?:x|ext\.?|转) ?\d+)?$",
    ),
    "accounts": (
        rf"^{NO_DATE}{NO_AMOUNT}[A-Za-z]{{0,6}}[ _#-]?\d{{6,}}[\w()-]{{0,6}}$",
        rf"^{NO_DATE}{NO_AMOUNT}(?:[A-Z]{{0,4}}[ ./-]?\d){{6,}}[ -]?[A-Z]?(?<![.,]\d\d)(?<![.,]\d{{3}})$",  # in groups
        r"^[*xX• -]{4,}\d{4}$",  # masked
    ),
    "people": (
        r"^(?i:user|usr|cust(?:omer)?|client|patient|member|emp(?:loyee)?|student|agent)[ _#-]?\d{2,}$",
        r"^(?:用户|客户|患者|会员|员工)[ _#-]?\d{2,}$",
    ),
}
"""Article numbers, versions and the like can have these shapes too."""


def shape_of(labels: Sequence[str], *, of_things: bool = False) -> str | None:
    """The reason to hide these distinct labels, if their shape gives one. `of_things`: they may be article numbers."""
    long = [label for label in labels if len(label) >= SHORTEST]
    numbered = [label for label in long if DIGIT.search(label)]
    marked = [label for label in long if not set("@/_([").isdisjoint(label)]
    if reason := _first_shape(SURE, marked, 1) or _first_shape(SURE_WITH_DIGITS, numbered, 1):
        return reason
    return None if of_things else _first_shape(LOOSE_WITH_DIGITS, numbered, max(1, LOOSE_SHARE * len(labels)))


def _first_shape(shapes: Shapes, labels: Sequence[str], fewest: float) -> str | None:
    if len(labels) < fewest:
        return None
    lines = "\n".join(labels)
    for reason, patterns in shapes.items():
        shape = _any_of(patterns)
        if shape.search(lines) and sum(bool(shape.search(label)) for label in labels) >= fewest:
            return reason
    return None


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.MULTILINE)
