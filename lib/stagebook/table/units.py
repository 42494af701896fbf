"""The currencies and units that stand beside numbers."""

import re

CURRENCIES = {
    **dict.fromkeys(["¥", "元", "RMB", "CNY", "CN¥", "人民币"], "¥"),
    **dict.fromkeys(["$", "US$", "USD", "美元"], "$"),
    **dict.fromkeys(["€", "EUR", "欧元"], "€"),
    **dict.fromkeys(["£", "GBP", "英镑"], "£"),
    **{sign: sign for sign in ["₹", "₩", "₽", "₺", "R$", "HK$", "NT$", "A$", "C$", "CHF", "JPY", "INR", "kr", "zł"]},
}
_MEASURES = """
    kg g mg lb lbs oz km m cm mm mi ft ml mL km/h mph kW kWh hp cc sqft ㎡ °C °F ms sec min hours days months years
    岁 年 个月 天 小时 分钟 秒 分 人 次 个 件 台 米 厘米 公里 克 千克 公斤 吨 平米 平方米
"""
UNITS = frozenset([*CURRENCIES, *_MEASURES.split()])
"""What is a unit even on a single value."""
SYNONYMS = CURRENCIES | {
    **dict.fromkeys(["平米", "平方米", "平方", "平", "sqm"], "㎡"),
    **dict.fromkeys(["公斤", "千克", "kgs"], "kg"),
    **dict.fromkeys(["公里", "千米"], "km"),
    **dict.fromkeys(["year", "yr", "yrs"], "years"),
    **dict.fromkeys(["hour", "hr", "hrs"], "hours"),
    **{"lbs": "lb", "ml": "mL", "dl": "dL", "l": "L", "mins": "min", "米": "m", "厘米": "cm", "克": "g"},
    **{"day": "days", "week": "weeks", "month": "months", "mile": "mi", "miles": "mi"},
}
_ANY_CASE = {unit.lower(): unit for unit in [*sorted(UNITS), *SYNONYMS, "mmol"] if len(unit) > 1 and unit != "mm"}

_WORD = r"(?:[^\W\d_]|[°㎡㎥]){1,10}\.?"
ENDING = re.compile(rf"(?:{_WORD}|sq\.? ?[a-z]+\.?)?(?: ?(?:/|·|per ) ?{_WORD}){{0,2}}")
"""One word, or a ratio such as mg/dL. Several words are a remark or an address."""
NAMING = re.compile(r"(?i:st|nd|rd|th|[a-e])$|[室号栋幢座班路组区期届级楼月日]|单元|年级")
"""Attached to a number, these make a name or a rank of it: 3rd, 207a, 101室."""
PROPER = re.compile(r"(?i:[ap]m)|[A-Z][a-z]{5,}")
"""Nor are these units: 3 PM, 12 Broadway."""


def is_sure(ending: str) -> bool:
    """Whether it is a unit however few values carry it."""
    return ending in UNITS or "/" in ending[1:] or ending.lower() in _ANY_CASE


def unit_name(ending: str) -> str:
    """One spelling for each unit: `元/平米` and `¥ per ㎡` both give `¥/㎡`."""
    parts = (part.replace(" ", "").replace(".", "") for part in re.split(r"/|\bper ", ending))
    listed = (_ANY_CASE.get(part.lower(), part) for part in parts)
    return re.sub(r"(/(?:hour|day|week|month|year))s", r"\1", "/".join(SYNONYMS.get(part, part) for part in listed))


def is_named_in(header: str, unit: str) -> bool:
    """As kg is in `weight_kg`, and ¥ in `金额（元）`."""
    return unit in map(unit_name, re.split(r"[\s_()（）\[\]]+", header))
