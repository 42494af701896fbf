"""Whether labels are people's names, in Chinese, pinyin or Latin script. benchmarks/privacy.py set the shares."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from stagebook.privacy import lexicon
from stagebook.privacy.lexicon import COMPOUND_SURNAMES, WORD, fold
from stagebook.table.kinds import HAN


class Likeness(IntEnum):
    """How much one label looks like a name."""

    ORDINARY = 0
    """Known as something else: `Medium`, `Ohio`, `上海`."""
    UNKNOWN = 1
    POSSIBLE = 2
    """A name or a word: `Brown`, `高原`."""
    LIKELY = 3
    """Part of it is a name and nothing else: `Meyer`, `Anna Okafor`."""
    FULL = 4
    """A whole name, though a town or a product could be called so: `张伟`, `Alfa Romeo`."""
    SURE = 5
    """`Anna Meyer`, `Dr. Okafor`, `王建国`."""
    ACTING = 6
    """A full name with words that make it a person's, under any header: `Referred by Anna Meyer`, `孙立新团队`."""


SURE_SHARE = 0.02
"""Of the labels: so many sure names make a column private, whatever the rest are. Up to 50 labels, one does."""
FULL_SHARE = 0.1
"""And so do this many full names, if there are several."""
LIKELY_SHARE = 0.5
"""Of the labels, for names that could be something else. Brands and towns are often named after people."""
FEW_LABELS = 4
"""Among so few, one name beside others that no list knows is enough."""
MANY_LABELS = 15
LIKELY_SHARE_OF_MANY = 0.35
"""Chance matters less among many labels, and no list knows most of the world's surnames."""
AGAINST_HEADER_SHARE = 0.6
"""Of the labels, that must be likely names under a header such as `brand`, and half of them full ones."""
FIRM_SHARE = 0.25
"""A judgement: parties of which so many are plainly firms are no list of people."""
LONGEST_NAME = 6
"""In words."""

TITLES = frozenset(WORD.findall("mr mrs ms miss mx dr prof sir dame rev herr frau mme mlle sr sra dott"))
PARTICLES = frozenset(WORD.findall("van von der den de del della di da dos du la le bin binti el jr ii iii md phd"))
NOT_PEOPLE = frozenset(
    WORD.findall(
        "inc ltd llc co corp gmbh plc company group bank university college school hospital airport county city san "
        "santa santo sao saint st fort port mount lake los las new north south east west island river valley beach"
    )
)
FIRM = re.compile(
    r"(?i)\b(inc|ltd|llc|llp|corp|gmbh|plc|company|bank|credit union|university|hospital|council)\b"
    r"|(公司|集[团團]|[银銀]行|信用社|[大中小][学學]|[医醫学學]院|政府|中心|[局厂廠])$"
)
ACTS_BEFORE = frozenset(WORD.findall("by to from with via for per attn ask team contact"))
ACTS_AFTER = frozenset(WORD.findall("team referral referred clients patients desk"))
POSSESSIVE = re.compile(r"['’]s\b")
INITIAL_AND_WORD = re.compile(r"([A-Z]\. ?){1,3}[A-Z][\w'-]{2,}|[A-Z][\w'-]{2,},? ([A-Z]\. ?){1,3}")
WORD_COMMA_WORD = re.compile(r"[^\W\d][^,\d]+, ?[^\W\d][^,\d]+")
CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?<!Mac)(?=[A-Z][a-z])")
REMARK = re.compile(r"\([^)]*\)|\[[^]]*]")
SYLLABLE = (
    r"(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])(?:iang|iong|uang|ang|eng|ing|ong|iao|ian|uai|uan|ai|ei|ao|ou|an|en|in|un"
    r"|ia|ie|iu|ua|uo|ui|ue|[aeiouv])"
)
PINYIN = re.compile(rf"(?:{SYLLABLE}|an|ai|en){{1,2}}")
JOINED_PINYIN = re.compile(
    r"(?:wang|li|zhang|liu|chen|yang|huang|zhao|wu|zhou|xu|sun|ma|zhu|hu|guo|he|gao|lin|luo|zheng|liang|xie|song|tang"
    rf"|deng|han|feng|cao|peng|zeng|xiao|qian)(?!.*zhou$)(?:{SYLLABLE}){{1,2}}"
)
ONLY_PINYIN = re.compile(r"zh|x[iu]|q[iu]|[iu]ang|iao|iu|uo|eng")
"""Spellings that other languages seldom have."""

PLAIN_SURNAMES = frozenset(
    "王李张張刘劉陈陳杨楊吴吳赵趙徐孙孫朱郭何郑鄭梁谢謝宋邓鄧冯馮曹曾彭萧蕭肖蔡潘董袁蒋蔣魏吕呂丁沈姚卢盧傅崔谭譚廖范汪贾賈韦韋"
    "邱侯邹鄒孟秦阎閻闫薛尹贺賀郝龚龔邵赖賴覃倪聂聶翟詹俞阮裴靳"
)
"""Surnames with which few other words begin."""
COMMON_SURNAMES = PLAIN_SURNAMES | frozenset(
    "黄黃周马馬胡林高罗羅唐许許韩韓田于余叶葉杜苏蘇程任钟鍾姜陆陸石戴夏方熊江段雷黎史陶顾顧毛钱錢洪"
)
GIVEN_CHARACTERS = frozenset(
    "三义乐五亚亨仪伊伦俐保元先光克全六兴冰凌凝凡剑剛力功勤占卫厚友发可启和咏唯善喜四坚垚堂士天奇奎奕妮妹姝姣姬娅娇"
    "娣娴婕婧婵媚媛学宝宽富寒少尧山岚巧希广庆康弘彦彩彪念恒恬悠悦才扬振敬新旺昊昕星昭晓晗曦曼有朋朗朵東松枫柯柱栋树"
    "根桐桦梁梓梦梵棋森楷榕毅毓民江沐沛泰泽洲润淇淼清渊满滢滨澜濛灵灿炎炜烁烨焱然煜熙爱爽猛玛玮环珂琛琦琨琪琬琰琼瑄"
    "瑗瑶瑾璇璟璧甜生皓盛眉真福立笑筠紫纪纯绍维群翠聪胜腾舒舜航艺苇苑若茂茜荷莎莲莺菁菊菡菱萌蓓蕊薇蝶裕诚诺谦贝贞贤"
    "贵軍轩达进逸邦钧铭锁锋锦雁霄震露青韦韵顺风馥馨驰骅骏魁鸣鸿黛"
)
"""Frequent in given names. Those of Faker's names are added to them."""
WORD_ENDING = re.compile(
    "[色级級部区區市省县縣镇鎮乡鄉村店厂廠业業品类類型式卡期度性费費税稅率额額款贷貸险險房车車机機器酒茶奶油肉菜果汤湯面饭飯鱼魚"
    "病症炎科系院校族语語币幣券股装裝鞋包线線站路街州组組队隊班层層等档檔端版户戶客员員者师師职職否无無他它知常效败敗过過付价價岁歲季]$"
    "|^[周週][一二三四五六日天末]$|^[华華][东東南西北中]$|^[是否有男女]$"
)
"""What ends the name of a thing, and hardly ever that of a person."""
WORDS_LIKE_NAMES = frozenset(
    WORD.findall("本人 个人 本科 配偶 高中 成功 黄金 白金 白银 李子 杨梅 陈皮 李宁 小雨 小雪 小米 小康")
)
KOREAN = re.compile("[김이박최정강조윤장임한오서신권황안송류홍] ?[가-힣]{2}(?<![시구군도동점팀부])")
FORM_OF_ADDRESS = re.compile(
    "(.{1,4}?)(?:先生|女士|小姐|太太|夫人|阿姨|老[师師板闆]|[医醫][生师師]|大夫|[护護]士|[经經]理|主任|主管|[师師]傅|同[学學志]|教授"
    "|律[师師]|[会會][计計]|[店校院科处局]长|[总總工姐哥叔姨]|某{1,2}|[*×xX]{1,2}.?)"
)
CHINESE_ACTS = re.compile(
    "[团團][队隊]|[小医醫]?[疗療]?[组組]|工作室|[门門][诊診]|[专專]家|名下|家[属屬]|的|由"
    "|(?:推[荐薦]|介[绍紹]|[转轉][介诊診]|[负負][责責]|[经經][办辦手]|[审審][批核]|跟[进進]|[联聯][系繫络絡]|主[治刀管])人?"
)
"""What stands beside the name of somebody who leads, refers or handles."""
HAN_RUN = re.compile(r"[\u3400-\u9fff][\u3400-\u9fff*×·]*")
TRANSCRIBED = re.compile(r"[\u3400-\u9fff]{2,6}·[\u3400-\u9fff]{2,6}")
"""A name with a middle dot, as in 买买提·艾力."""


def are_names(labels: Sequence[str], *, of_things: bool = False, of_parties: bool = False) -> bool:
    """Judge distinct labels. The header may say that they are things, such as brands, or parties, such as lenders."""
    firms = set(filter(_is_known_firm, labels)) if of_things or of_parties else set()
    found = Counter(likeness(label) for label in labels if label not in firms)
    total = len(labels)
    sure = found[Likeness.ACTING] + found[Likeness.SURE]
    full = sure + found[Likeness.FULL]
    likely = full + found[Likeness.LIKELY]
    if (found[Likeness.ACTING] if of_things else sure) >= SURE_SHARE * total:
        return True
    if of_things:
        return total > 1 and min(likely, 2 * full) >= AGAINST_HEADER_SHARE * total
    if of_parties and len(firms.union(filter(FIRM.search, labels))) >= FIRM_SHARE * total:
        return full >= SURE_SHARE * total  # among firms, a surname alone is one more firm
    if full >= max(min(2, total), FULL_SHARE * total):
        return True
    if likely == 1 and 2 < total <= FEW_LABELS and not found[Likeness.ORDINARY]:
        # A word that no list knows may well be a rare surname, but Chinese surnames are all known.
        return bool(full) or not found[Likeness.UNKNOWN] or not HAN.search("".join(labels))
    if likely < min(2, total):  # one name is chance
        return False
    evidence = likely + min(found[Likeness.POSSIBLE], 2 * likely) / 2 - found[Likeness.ORDINARY] / 2
    return evidence >= total * (LIKELY_SHARE_OF_MANY if total >= MANY_LABELS else LIKELY_SHARE)


@lru_cache(maxsize=1 << 14)
def likeness(label: str) -> Likeness:
    if KOREAN.fullmatch(label):
        return Likeness.LIKELY
    if label.isascii() or not HAN.search(label):
        return max(_spelled_likeness(label), _spelled_within(label))
    if TRANSCRIBED.fullmatch(label):
        return Likeness.LIKELY
    closed = label.replace(" ", "")  # 王 伟 is padded to the width of three characters
    parts = HAN_RUN.findall(closed if len(closed) <= 4 else label)  # as in 销售部-王伟
    whole = max(map(_chinese_likeness, parts), default=Likeness.UNKNOWN)
    return max(whole, _spelled_within(HAN_RUN.sub(" ", label), is_part=True), *map(_chinese_within, parts))


def _is_known_firm(label: str) -> bool:
    return " ".join(word for word in WORD.findall(fold(label)) if word != "and") in lexicon.firms()


def _chinese_within(run: str) -> Likeness:
    """Of a name among other characters, and the lowest likeness if there is none.

    Chinese has no spaces, so a name is looked for only beside a word for what people do, and at either end.
    """
    pieces = CHINESE_ACTS.split(run)
    beside = max(map(_chinese_likeness, filter(None, pieces)), default=Likeness.ORDINARY)
    if len(pieces) > 1 and beside >= Likeness.FULL:
        return Likeness.ACTING
    ends = {end for piece in pieces if len(piece) > 4 for end in (piece[:3], piece[-3:])}
    at_end = max(map(_chinese_likeness, ends), default=Likeness.ORDINARY)
    if at_end == Likeness.SURE:
        return Likeness.ACTING if len(pieces) > 1 else Likeness.FULL
    is_likely = at_end == Likeness.FULL or (beside == Likeness.LIKELY and len(pieces) > 1)
    return Likeness.LIKELY if is_likely else Likeness.ORDINARY


def _spelled_within(label: str, *, is_part: bool = False) -> Likeness:
    """Of a full name among other words, and the lowest likeness if there is none."""
    written = [word for word in WORD.findall(POSSESSIVE.sub("", label).replace("'", "")) if len(word) > 1]
    found = Likeness.ORDINARY
    if len(written) < (2 if is_part else 3):
        return found
    words = ["", *map(fold, written), ""]
    for at, pair in enumerate(pairwise(written)):
        before, first, last, after = words[at : at + 4]
        is_capitalised = all(word[0].isupper() for word in pair)
        if not is_capitalised and not lexicon.ordinary_words().isdisjoint((first, last)):  # as in "will price"
            continue
        name = _spelled_likeness(" ".join(pair))
        acts = before in ACTS_BEFORE or after in ACTS_AFTER
        if name < Likeness.FULL or not NOT_PEOPLE.isdisjoint((before, after)):
            continue
        found = max(found, Likeness.ACTING if acts else name if name == Likeness.SURE else Likeness.LIKELY)
    return found


def _chinese_likeness(label: str) -> Likeness:
    if len(label) > 6:
        return Likeness.UNKNOWN
    if label in WORDS_LIKE_NAMES:
        return Likeness.ORDINARY
    if 2 < len(label) <= 5 and label[:2] in lexicon.japanese_surnames() and not WORD_ENDING.search(label):
        return Likeness.FULL
    surnames = lexicon.chinese_surnames()
    if (addressed := FORM_OF_ADDRESS.fullmatch(label)) and (label[0] in surnames or COMPOUND_SURNAMES.match(label)):
        who = addressed[1]
        if who in COMMON_SURNAMES or COMPOUND_SURNAMES.fullmatch(who) or _chinese_likeness(who) >= Likeness.LIKELY:
            return Likeness.SURE
        if len(who) == 1:
            return Likeness.POSSIBLE if len(label) == 2 else Likeness.LIKELY
    if len(label) == 2 and label[0] in "小老阿":
        if label[1] in COMMON_SURNAMES:
            return Likeness.SURE if label[1] in PLAIN_SURNAMES else Likeness.LIKELY
        if label[1] in _given_characters():
            return Likeness.LIKELY
    found = _surname_and_given(label, surnames)
    if found > Likeness.UNKNOWN and label in lexicon.chinese_places():
        return Likeness.POSSIBLE if label[0] in PLAIN_SURNAMES else Likeness.ORDINARY
    return found


def _surname_and_given(label: str, surnames: frozenset[str]) -> Likeness:
    if WORD_ENDING.search(label):
        return Likeness.POSSIBLE if label[0] in PLAIN_SURNAMES and len(label) <= 3 else Likeness.ORDINARY
    compound = COMPOUND_SURNAMES.match(label)
    given = label[2:] if compound else label[1:]
    if len(label) == 2 and label in lexicon.chinese_given_names() and label[0] not in COMMON_SURNAMES:
        return Likeness.LIKELY
    if len(given) > 2 or not (compound or label[0] in surnames):
        return Likeness.POSSIBLE if len(label) == 2 and _given_characters().issuperset(label) else Likeness.UNKNOWN
    is_plain = bool(compound) or label[0] in PLAIN_SURNAMES
    if not given:
        return Likeness.LIKELY if is_plain else Likeness.POSSIBLE
    if not _given_characters().issuperset(given):
        return Likeness.LIKELY if is_plain else Likeness.POSSIBLE
    is_common = label[0] in COMMON_SURNAMES
    is_listed = given in lexicon.chinese_given_names()
    if is_plain or (is_listed and len(given) == 2):
        return Likeness.SURE if len(label) > 2 else Likeness.FULL
    if is_common and len(given) == 2:
        return Likeness.FULL
    return Likeness.LIKELY if is_common or is_listed or len(given) == 2 else Likeness.POSSIBLE


@lru_cache(maxsize=1)
def _given_characters() -> frozenset[str]:
    return GIVEN_CHARACTERS.union(*lexicon.chinese_given_names())


def _spelled_likeness(label: str) -> Likeness:
    words = WORD.findall(fold(CAMEL_HUMP.sub(" ", REMARK.sub(" ", label) if label[-1] in ")]" else label)))
    long = [word for word in words if len(word) > 1 and word not in PARTICLES]
    if not long or len(words) > LONGEST_NAME:
        return Likeness.UNKNOWN
    if " ".join(words) in lexicon.proper_nouns():
        is_name = len(words) == 1 and any(words[0] in names for names in lexicon.commonest_names())
        return Likeness.POSSIBLE if is_name else Likeness.ORDINARY
    if len(words) == 1:
        return _word_likeness(words[0])
    if _is_pinyin(words):
        return Likeness.SURE if any(map(ONLY_PINYIN.search, words)) else Likeness.LIKELY
    parts = [word for word in long if word not in TITLES]
    each = [_word_likeness(word) for word in parts]
    if parts and len(parts) < len(long) and max(each) > Likeness.ORDINARY and (words[0] in TITLES or "," in label):
        return Likeness.SURE if max(each) > Likeness.UNKNOWN or "." in label else Likeness.LIKELY
    if not parts or max(each) == Likeness.ORDINARY:
        return Likeness.ORDINARY
    if len(parts) == 1:
        if INITIAL_AND_WORD.fullmatch(label):
            return Likeness(each[0] + 1)
        return each[0]
    if NOT_PEOPLE.intersection(parts[:1] if parts[-1] == "west" else parts):
        return Likeness.UNKNOWN
    return _full_name_likeness(parts, each, is_inverted=bool(WORD_COMMA_WORD.fullmatch(label)))


def _full_name_likeness(parts: list[str], each: list[Likeness], is_inverted: bool) -> Likeness:
    given, surnames = lexicon.given_names(), lexicon.surnames()
    common_given, common_surnames = lexicon.commonest_names()
    if Likeness.ORDINARY in each:  # `Jordan Shoes`, but also `Anna Tree`
        return Likeness.POSSIBLE if parts[0] in common_given else Likeness.UNKNOWN
    for first, last in ((0, -1), (1, 0), (-1, 0)):
        if parts[first] in given and parts[last] in surnames:
            if parts[first] in common_given and (parts[last] in common_surnames or each[last] == Likeness.LIKELY):
                return Likeness.SURE
            if Likeness.LIKELY in (each[first], each[last]):
                return Likeness.FULL if min(each[first], each[last]) == Likeness.LIKELY else Likeness.LIKELY
    first = 1 if is_inverted else 0
    if parts[first] in common_given:
        return Likeness.FULL if each[first] == Likeness.LIKELY else Likeness.LIKELY
    return max(each)


@lru_cache(maxsize=1 << 14)
def _word_likeness(word: str) -> Likeness:
    is_common = any(word in names for names in lexicon.commonest_names())
    words = lexicon.ordinary_words()
    if word in words or word in lexicon.proper_nouns() or (not is_common and word.removesuffix("s") in words):
        return Likeness.POSSIBLE if is_common else Likeness.ORDINARY
    if word in lexicon.given_names() or word in lexicon.surnames() or word in lexicon.pinyin_surnames():
        return Likeness.LIKELY if len(word) > 3 or (is_common and len(word) == 3) else Likeness.POSSIBLE
    return Likeness.LIKELY if len(word) > 4 and _is_joined_name(word) else Likeness.UNKNOWN


def _is_joined_name(word: str) -> bool:
    """`zhangwei`, `jsmith`, `annameyer` or `meyeranna`."""
    given, surnames = lexicon.commonest_names()
    if JOINED_PINYIN.fullmatch(word) or (len(word) > 5 and word[1:] in surnames):
        return True
    halves = ((word[:cut], word[cut:]) for cut in range(3, len(word) - 2))
    return any((one in given and other in surnames) or (one in surnames and other in given) for one, other in halves)


def _is_pinyin(words: list[str]) -> bool:
    """`Zhang Wei`, `Xiaoming Wang` or `Wang Xiao Ming`."""
    if len(words) > 3 or not all(map(PINYIN.fullmatch, words)) or "".join(words) in lexicon.proper_nouns():
        return False
    return not lexicon.pinyin_surnames().isdisjoint((words[0], words[-1])) and not lexicon.ordinary_words().issuperset(
        words
    )
