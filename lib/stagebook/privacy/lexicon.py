"""The names, places and ordinary words that labels are looked up in. Each list is loaded when it is first needed.

Names and words are Faker's, countries and months Babel's, and China's counties those of python-stdnum.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module, resources
from typing import Any

NAME_LOCALES = """
en en_US en_GB en_IE en_NZ en_IN en_PK de_DE de_AT de_CH fr_FR fr_CA nl_NL es_ES es_MX es_CO pt_BR it_IT sv_SE da_DK
no_NO fi_FI pl_PL cs_CZ hu_HU hr_HR ro_RO tr_TR id_ID ru_RU ja_JP en_KE en_NG yo_NG ar_AA
"""
COMPOUND_SURNAMES = re.compile(
    "[欧歐][阳陽]|司[马馬徒空]|上官|[诸諸]葛|皇甫|尉[迟遲]|公[孙孫]|慕容|令狐|宇文|[长長][孙孫]|夏侯|端木|[轩軒][辕轅]|南[宫宮]"
    "|[独獨]孤|呼延|申屠|澹台|[东東]方(?=.)|西[门門](?!子)"
)
ACCENTS = re.compile(r"[\u0300-\u036f'’]")
WORD = re.compile(r"[^\W\d_]+")

LABEL_WORDS = """
male female man woman men women boy girl yes no none true false unknown missing other married single divorced widowed
low medium high mid mild moderate severe normal fair good poor ideal premium basic standard plus pro max min mini lite
gold silver bronze platinum diamond ruby pearl jade amber urban rural suburban metro north south east west central
northern southern eastern western spring summer autumn fall winter sunny rainy cloudy placebo control treated dead
alive junior senior master bachelor doctor nurse asian hispanic latino caucasian african european american christian
muslim jewish hindu catholic protestant alpha beta gamma delta sigma omega visa mastercard amex cash card debit online
offline retail wholesale corporate consumer returning existing regular guest vip tenant renter private public math
english physics chemistry biology oak pine maple birch ash elm cedar willow rose lily daisy iris violet olive cherry
berry apple mango lemon ginger basil sage rice bean corn wheat barley robin wren jay finch hawk crane swift fox wolf
lamb bass pike
"""
"""Common as labels, though many are also somebody's name."""
BRANDS = """
ford honda toyota suzuki mazda nissan chevrolet dodge lincoln mercedes benz audi porsche ferrari bentley tesla kia
hyundai renault peugeot skoda dell sony siemens bosch philips nike adidas chanel dior gucci prada huawei xiaomi lenovo
zara puma chrome firefox safari opera android linux java
"""
FIRMS = """
morgan stanley, jp morgan, j p morgan, jpmorgan chase, chase, wells fargo, goldman sachs, charles schwab, merrill lynch,
edward jones, raymond james, fannie mae, freddie mac, sallie mae, julius baer, franklin templeton, john hancock, lloyds,
barclays, rothschild, santander, hsbc, citi, ubs, allianz, axa, aviva, ernst young, grant thornton, deloitte, mckinsey,
kpmg, pwc, john lewis, marks spencer, sainsburys, morrisons, tesco, aldi, lidl, walmart, costco, ikea, amazon, google,
microsoft, ibm, nhs, mcdonalds, wendys, tim hortons, trader joes, harvey norman, david jones, ralph lauren,
calvin klein, hugo boss, tommy hilfiger, levi strauss, estee lauder, louis vuitton, walt disney, john deere,
lockheed martin, rolls royce, aston martin, harley davidson, hewlett packard, procter gamble, johnson johnson,
eli lilly, philip morris, kimberly clark, sherwin williams, thomas cook, robert half, johns hopkins, kaiser permanente,
pfizer, merck, roche, bayer
"""
"""Large firms, above all those that are called after people. Each is known only under a header that suits a firm."""
CITIES = """
london paris berlin madrid milan florence geneva vienna sofia sydney adelaide victoria hamilton wellington austin dallas
houston boston denver phoenix charlotte orlando portland cleveland madison york kent chester manchester brooklyn queens
wuhan wuxi wuhu zhuhai hefei luoyang linyi lijiang huangshan zhangjiakou hebei henan hubei hunan
"""
"""Those that could pass for names, in English or in pinyin, and are not all in Faker's lists."""


def fold(text: str) -> str:
    """In lower case and without accents."""
    return (
        text.lower().replace("'", "")
        if text.isascii()
        else ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    )


@cache
def given_names() -> frozenset[str]:
    return _folded(_names("first_names", "first_romanized_names"))


@cache
def surnames() -> frozenset[str]:
    return _folded(_names("last_names", "last_romanized_names", "unisex_last_names"))


@cache
def commonest_names() -> tuple[frozenset[str], frozenset[str]]:
    """English given names and surnames that make a name together even if both are words, as in `Mark Brown`."""
    people = provider("person", "en_US")
    return _folded(people.first_names), _folded(people.last_names)


@cache
def ordinary_words() -> frozenset[str]:
    lorem = provider("lorem", "en_US")
    words = [*lorem.word_list, *(word for part in lorem.parts_of_speech.values() for word in part)]
    colours = import_module("faker.providers.color").Provider.all_colors
    return _folded([*words, *colours, *LABEL_WORDS.split()])


@cache
def proper_nouns() -> frozenset[str]:
    """Places, months, days, languages and brands, each as its words joined by spaces."""
    from babel import Locale

    english = Locale("en")
    found = [*english.territories.values(), *english.languages.values(), *CITIES.split(), *BRANDS.split()]
    for calendar in (english.months, english.days):
        found += [*calendar["format"]["wide"].values(), *calendar["format"]["abbreviated"].values()]
    found += [*provider("address", "en_US").states, *provider("address", "en_CA").provinces]
    found += [place[2] for place in provider("geo", "en_US").land_coords]
    return frozenset(" ".join(WORD.findall(name)) for name in _folded(found))


@cache
def firms() -> frozenset[str]:
    return frozenset([*(firm.strip() for firm in FIRMS.split(",")), *BRANDS.split()])


@cache
def chinese_surnames() -> frozenset[str]:
    return frozenset([*provider("person", "zh_CN").last_names, *provider("person", "zh_TW").last_names, *"肖付闫"])


@cache
def chinese_given_names() -> frozenset[str]:
    return frozenset([*provider("person", "zh_CN").first_names, *provider("person", "zh_TW").first_names])


@cache
def japanese_surnames() -> frozenset[str]:
    return frozenset(provider("person", "ja_JP").last_names)


@cache
def pinyin_surnames() -> frozenset[str]:
    return _folded(
        [*provider("person", "zh_CN").last_romanized_names, *provider("person", "zh_TW").last_romanized_names]
    )


@cache
def chinese_places() -> frozenset[str]:
    """Provinces, cities and counties, with and without the 省, 市, 区 or 县."""
    listed = (resources.files("stdnum") / "cn" / "loc.dat").read_text(encoding="utf-8")
    names = [*re.findall(r"[\u4e00-\u9fff]{2,4}[省市区县]", listed), *provider("address", "zh_TW").cities]
    return frozenset([*names, *(name.rstrip("省市区县縣") for name in names)])


def provider(subject: str, locale: str) -> Any:
    return import_module(f"faker.providers.{subject}.{locale}").Provider


def _names(*lists: str) -> Iterator[str]:
    for locale in NAME_LOCALES.split():
        for name in lists:
            yield from getattr(provider("person", locale), name, ())


def _folded(words: Iterable[str]) -> frozenset[str]:
    distinct = set(words)
    plain = "\n".join(filter(str.isascii, distinct))
    accented = "\n".join(word for word in distinct if not word.isascii())
    return frozenset([*fold(plain).split("\n"), *fold(accented).split("\n")]) - {""}
