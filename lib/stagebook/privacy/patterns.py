"""Values that give themselves away by their shape: e-mail and street addresses, phone and account numbers, keys.

Check digits are not asked for, since a mistyped number still points at its owner.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

LOOSE_SHARE = 0.3
"""Of the labels, that must have a shape which other codes can have too. A judgement."""

STREET = (
    r"street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|place|pl|way|terrace|close|crescent|square"
    r"|circle|parkway|pkwy|highway|hwy|trail|gardens|grove|row|mews|alley|plaza"
)
NO_AMOUNT = (
    r"(?!.*(?<!\d)(?:19|20)\d\d[-/.](?:[01]?\d[-/.][0-3]?\d|(?:19|20)\d\d)(?!\d))(?![0-3]?\d[-/.][0-3]?\d[-/.]\d{4}\b)"
    r"(?!.*(?:000|999)(?!\d))(?!\d+ ?- ?\d*(?:00|99|50)$)(?!(?:19|20)\d\d[-/.]\d\d$)(?!\d{1,3}-\d{1,3}$)"
)
"""Rules out dates, spans of years and ranges such as `25000-34999`."""


class Shape(NamedTuple):
    reason: str
    pattern: str
    is_sure: bool = False
    """Whether one such label is enough, under any header."""


WORDED = (
    Shape("emails", r"[^@\s] ?(?:@|[(\[]at[)\]]) ?[\w-]{1,63}\.[^\W\d]{2}", True),
    Shape(
        "handles",
        r"^@[^\W\d][\w.]+$|\bwxid_|(?i:(?:linkedin\.com/in|(?:twitter|facebook|instagram|weibo)\.com)/\w)",
        True,
    ),
    Shape(
        "secrets",
        r"\beyJ[\w-]{10,}\.|\b(?:[sprt]k|gh[pousr]|xox\w|glpat)[-_](?=[\w-]*\d)[\w-]{16,}|://[^\s/:]+:[^\s/]+@",
        True,
    ),
)
NUMBERED = (
    Shape(
        "accounts", r"(?<!\d)[1-8]\d{5}(?:(?:19|20)\d\d[01]\d[0-3]\d|\*{8})\d{3}[\dXx](?!\d)", True
    ),  # Chinese identity
    Shape("accounts", r"\b[A-Z]{2}\d\d ?[A-Z\d]{4}(?: ?\d){7}(?: ?[A-Z\d]){0,19}\b", True),  # IBAN
    Shape("accounts", r"(?<![\d.-])(?:\d{3}-\d\d-\d{4}|[3-6]\d{3}(?:[ -]?[\d*]{4}){2}[ -]?\d{3,7})(?![\d-])", True),
    Shape(
        "phones",
        r"(?<![\w.])\+ ?[1-9](?:[ ().-]{0,2}\d){7,14}(?<!000)(?![\d%])(?<!\.\d\d)|^\+\d\d(?:\.\d\d?){5}$",
        True,
    ),
    Shape(
        "phones",
        r"(?<![\d.])(?:1[3-9]\d[ -](?:\d{4})[ -]|1[3-9]\d\*{4}|\(\d{3}\) ?\d{3}[ .-]|\d{3}[.-]\d{3}[.-])\d{4}(?!\d)",
        True,
    ),
    Shape("phones", r"(?<![\dA-Za-z.-])(?:1[3-9]\d{9}|0\d{2,3}-\d{7,8})(?<!00000)(?![\dA-Za-z])", True),
    Shape(
        "plates",
        r"[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼][A-Z][ ·-]?(?=[A-Z]*\d)[A-Z\d]{5,6}(?![A-Z\d])",
        True,
    ),
    Shape(
        "addresses",
        r"(?:[路街道巷弄村里]|胡同) ?\d+ ?[号號](?![线線])|\d ?(?:[栋棟幢]|[号號][楼樓]|单元|單元)-?\d+",
        True,
    ),
    Shape(
        "addresses",
        rf"(?im)(?:^|, )\d{{1,5}}[a-z]?,? (?!wheel|lane|way)(?:(?:[^\W\d][\w.'-]*|\d+(?:st|nd|rd|th)) ){{1,3}}(?:{STREET})\b\.?(?:,|$| (?:apt|suite|unit|[nsew]{{1,2}}\b|#))",
        True,
    ),
    Shape(
        "addresses",
        rf"(?im)\b\d{{1,5}}[a-z]?,? (?!wheel|lane|way)(?:[\w.'-]+ ){{1,3}}(?:{STREET})\b|\b(?:apt|suite|flat|p\.? ?o\.? box)\.? #?\d|, [a-z]{{2}} \d{{5}}\b|, [a-z]{{1,2}}\d[a-z\d]? \d[a-z]{{2}}$",
    ),
    Shape(
        "addresses",
        r"(?i)(?:stra(?:ss|ß)e|str\.|weg|gasse|platz|allee|ring|damm|straat|laan|gatan|vej) \d|\d,? (?:rue|avenue|boulevard|chemin|all[ée]e|impasse) |\b(?:via|viale|piazza|calle|avenida|rua|ulica|ul\.) [^\d\n]{3,40}\d",
    ),
    Shape(
        "addresses",
        r"(?:小区|花园|公寓|大厦|新村|苑|[路街村]).{0,8}\d+ ?[栋棟幢座室号號组](?![线線店])|[市县縣区區].{1,12}[路街巷村].{0,8}\d",
    ),
    Shape(
        "devices", r"(?<![\w.])(?=[\d.]*\d\d)(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)(?![\w.])"
    ),
    Shape("devices", r"(?i)\b(?:[\da-f]{2}[:-]){5}[\da-f]{2}\b|\b[\da-f]{4}:(?:[\da-f]{0,4}:){2,6}[\da-f]{1,4}\b"),
    Shape(
        "secrets",
        r"^(?=.*\d.*\d)(?:(?=.*[a-z][A-Z].*[a-z][A-Z]|.*\d[A-Za-z]+\d+[A-Za-z]+\d)[\w+/=-]{20,}|AKIA[A-Z\d]{16}|[\da-f-]{32,})$",
    ),
    Shape(
        "plates",
        r"^(?:[A-Z]{2}\d\d ?[A-Z]{3}|[A-ZÄÖÜ]{1,3}-[A-Z]{1,2}[ -]\d{2,4}|[A-Z]{2}-\d{3}-[A-Z]{2}|\d[A-Z]{3}\d{3}|[A-Z]{3}[ -]\d{4}(?<!19\d\d)(?<!20\d\d))$",
    ),
    Shape(
        "phones",
        rf"^{NO_AMOUNT}(?!\d+\.\d+$)(?=.*\d[ ()./-])\(?\d(?:[ ()./-]{{0,3}}\d){{6,14}}(?: ?(?:x|ext\.?|转) ?\d+)?$",
    ),
    Shape(
        "accounts",
        rf"^{NO_AMOUNT}(?:[A-Za-z]{{0,6}}[ _#-]?\d{{6,}}[\w()-]{{0,6}}|(?:[A-Z]{{0,4}}[ ./-]?\d){{6,}}[ -]?[A-Z]?(?<![.,]\d\d)(?<![.,]\d{{3}})|[*xX• -]{{4,}}\d{{4}})$",
    ),
    Shape(
        "people",
        r"(?i)^(?:user|usr|cust(?:omer)?|client|patient|member|emp(?:loyee)?|student|agent|用户|客户|患者|会员|员工)[ _#-]?\d{2,}$",
    ),
)


def shape_of(labels: Sequence[str], *, of_things: bool = False) -> str | None:
    """The reason to hide these distinct labels, if their shape gives one. `of_things`: they may be article numbers."""
    numbered = [label for label in labels if _compiled(r"\d").search(label)]
    for group, judged in ((WORDED, labels), (NUMBERED, numbered)):
        judged = [label for label in judged if len(label) >= 4]
        if not judged:
            continue
        lines = "\n".join(judged)
        for reason, pattern, is_sure in group:
            if (of_things and not is_sure) or not (shape := _compiled(pattern)).search(lines):
                continue
            if is_sure or sum(bool(shape.search(label)) for label in judged) >= LOOSE_SHARE * len(labels):
                return reason
    return None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)
