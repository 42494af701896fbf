"""Whether labels are people's names, in Chinese, pinyin or Latin script. benchmarks/privacy.py set the shares."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from stagebook.privacy import lexicon
from stagebook.privacy.lexicon import WORD, fold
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
    SURE = 4
    """`Anna Meyer`, `Dr. Okafor`, `王建国`."""


SURE_SHARE = 0.1
"""Of the labels: so many full names make a column private, whatever the rest are."""
LIKELY_SHARE = 0.5
"""Of the labels, for names that could be something else. Brands and towns are often named after people."""
MANY_LABELS = 15
LIKELY_SHARE_OF_MANY = 0.35
"""Chance matters less among many labels, and no list knows most of the world's surnames."""
AGAINST_HEADER_SHARE = 0.6
"""Of the labels, that must be full names under a header such as `brand`."""
LONGEST_NAME = 6
"""In words."""

TITLES = frozenset("mr mrs ms miss mx dr prof sir dame rev herr frau mme mlle sr sra dott".split())
PARTICLES = frozenset("van von der den de del della di da dos du la le bin binti al el jr ii iii md phd".split())
NOT_PEOPLE = frozenset(
    "inc ltd llc co corp gmbh plc company group bank university college school hospital airport county city san santa "
    "santo sao saint st fort port mount lake los las new north south east west island islands river valley beach".split()
)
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

COMPOUND_SURNAMES = re.compile(
    "[欧歐][阳陽]|司[马馬徒空]|上官|[诸諸]葛|皇甫|尉[迟遲]|公[孙孫]|慕容|令狐|宇文|[长長][孙孫]|夏侯|端木|[轩軒][辕轅]|南[宫宮]"
    "|[独獨]孤|呼延|申屠|澹台|[东東]方(?=.)|西[门門](?!子)"
)
PLAIN_SURNAMES = frozenset(
    "王李张張刘劉陈陳杨楊吴吳赵趙徐孙孫朱郭何郑鄭梁谢謝宋邓鄧冯馮曹曾彭萧蕭肖蔡潘董袁蒋蔣魏吕呂丁沈姚卢盧傅崔谭譚廖范汪贾賈韦韋"
    "邱侯邹鄒孟秦阎閻闫薛尹贺賀郝龚龔邵赖賴覃倪聂聶翟詹俞阮裴靳"
)
"""Surnames with which few other words begin."""
COMMON_SURNAMES = PLAIN_SURNAMES | frozenset(
    "黄黃周马馬胡林高罗羅唐许許韩韓田于余叶葉杜苏蘇程任钟鍾姜陆陸石戴夏方熊江段雷黎史陶顾顧毛钱錢洪"
)
GIVEN_CHARACTERS = frozenset(
    "伟偉刚剛勇毅俊峰强強军軍平保东東文辉輝力明永健世广志义兴良海山仁波宁贵福生龙元全国胜学祥才发武新利清飞彬富顺信子杰涛昌成康"
    "星光天达安岩中茂进林有坚和彪博诚先敬震振壮会思群豪心邦承乐绍功松善厚庆磊民友裕河哲江超浩亮政谦亨奇固之轮翰朗伯宏言若鸣朋斌"
    "梁栋维启克伦翔旭鹏泽晨辰士以建家致树炎德行时泰盛雄琛钧冠策腾楠榕风航弘秀娟英华慧巧美娜静淑惠珠翠雅芝玉萍红娥玲芬芳燕彩春菊"
    "兰凤洁梅琳素云莲真环雪荣爱妹霞香月莺媛艳瑞凡佳嘉琼勤珍贞莉桂娣叶璧璐娅琦晶妍茜秋珊莎锦黛青倩婷姣婉娴瑾颖露瑶怡婵雁蓓纨仪"
    "荷丹蓉眉君琴蕊薇菁梦岚苑婕馨瑗琰韵融园艺咏卿聪澜纯毓悦昭冰爽琬茗羽希欣飘育滢馥筠柔竹霭凝晓欢霄枫芸菲寒伊亚宜可姬舒影荔枝"
    "丽阳妮宝贝初程梵罡恒鸿桦骅剑娇纪宽苛灵玛媚琪晴容睿烁堂唯威韦雯苇萱阅彦宇雨洋忠宗曼紫逸贤蝶菡绿蓝儿烟小立梓涵轩诺昊皓铭萌彤"
    "沐奕煜熙俐敏凯锋鑫少卫兵三四五六"
)
WORD_ENDING = re.compile(
    "[色级級部区區市省县縣镇鎮乡鄉村店厂廠业業品类類型式卡期度性费費税稅率额額款贷貸险險房车車机機器酒茶奶油肉菜果汤湯面饭飯鱼魚"
    "病症炎科系院校族语語币幣券股装裝鞋包线線站路街州组組队隊班层層等档檔端版户戶客员員者师師职職否无無他它知常效败敗过過付价價岁歲季]$"
    "|^[周週][一二三四五六日天末]$|^[华華][东東南西北中]$|^[是否有男女]$|^[本个個][人科]$|^配偶$|^高中$|^成功$|^[黄黃白][金银銀]$"
)
"""What ends the name of a thing, and hardly ever that of a person."""
FORM_OF_ADDRESS = re.compile(
    "(.{1,4}?)(?:先生|女士|小姐|太太|夫人|阿姨|老[师師板闆]|[医醫][生师師]|大夫|[护護]士|[经經]理|主任|主管|[师師]傅|同[学學志]|教授"
    "|律[师師]|[会會][计計]|[店校院科处局]长|[总總工姐哥叔姨]|某{1,2}|[*×xX]{1,2}.?)"
)
HAN_RUN = re.compile(r"[\u3400-\u9fff][\u3400-\u9fff*×·]*")
TRANSCRIBED = re.compile(r"[\u3400-\u9fff]{2,6}·[\u3400-\u9fff]{2,6}")
"""A name with a middle dot, as in 买买提·艾力."""


def are_names(labels: Sequence[str], *, of_things: bool = False) -> bool:
    """Judge distinct labels. `of_things`: the header says that they are places, brands or the like."""
    found = Counter(map(likeness, labels))
    total, sure = len(labels), found[Likeness.SURE]
    likely = sure + found[Likeness.LIKELY]
    if of_things:
        return sure > 1 and sure >= AGAINST_HEADER_SHARE * total
    if sure >= SURE_SHARE * total:
        return True
    if likely < min(2, total) and not (likely and likely + found[Likeness.POSSIBLE] == total > 2):
        return False
    evidence = likely + min(found[Likeness.POSSIBLE], 2 * likely) / 2 - found[Likeness.ORDINARY] / 2
    return evidence >= total * (LIKELY_SHARE_OF_MANY if total >= MANY_LABELS else LIKELY_SHARE)


@lru_cache(maxsize=1 << 14)
def likeness(label: str) -> Likeness:
    if label.isascii() or not HAN.search(label):
        return _spelled_likeness(label)
    if TRANSCRIBED.fullmatch(label):
        return Likeness.LIKELY
    closed = label.replace(" ", "")  # 王 伟 is padded to the width of three characters
    parts = HAN_RUN.findall(closed if len(closed) <= 4 else label)  # as in 销售部-王伟
    return max(map(_chinese_likeness, parts), default=Likeness.UNKNOWN)


def _chinese_likeness(label: str) -> Likeness:
    if len(label) > 6:
        return Likeness.UNKNOWN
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
        if label[1] in GIVEN_CHARACTERS:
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
        return Likeness.POSSIBLE if len(label) == 2 and GIVEN_CHARACTERS.issuperset(label) else Likeness.UNKNOWN
    is_plain = bool(compound) or label[0] in PLAIN_SURNAMES
    if not given:
        return Likeness.LIKELY if is_plain else Likeness.POSSIBLE
    if not _given_characters().issuperset(given):
        return Likeness.LIKELY if is_plain else Likeness.POSSIBLE
    is_common = label[0] in COMMON_SURNAMES
    if is_plain or given in lexicon.chinese_given_names() and len(given) == 2:
        return Likeness.SURE
    return (
        Likeness.LIKELY if is_common or len(given) == 2 or given in lexicon.chinese_given_names() else Likeness.POSSIBLE
    )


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
        return Likeness.SURE
    if not parts or max(each) == Likeness.ORDINARY:
        return Likeness.ORDINARY
    if len(parts) == 1:
        if len(long) < len(words) and INITIAL_AND_WORD.fullmatch(label):
            return Likeness(min(each[0] + 1, Likeness.SURE))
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
            if parts[first] in common_given and parts[last] in common_surnames:
                return Likeness.SURE
            if Likeness.LIKELY in (each[first], each[last]):
                return Likeness.SURE if min(each[first], each[last]) == Likeness.LIKELY else Likeness.LIKELY
    if max(each) == Likeness.LIKELY or parts[1 if is_inverted else 0] in common_given:
        return Likeness.LIKELY
    return max(each)


@lru_cache(maxsize=1 << 14)
def _word_likeness(word: str) -> Likeness:
    is_common = any(word in names for names in lexicon.commonest_names())
    words = lexicon.ordinary_words()
    if word in words or word in lexicon.proper_nouns() or (not is_common and word.removesuffix("s") in words):
        return Likeness.POSSIBLE if is_common else Likeness.ORDINARY
    if word in lexicon.given_names() or word in lexicon.surnames() or word in lexicon.pinyin_surnames():
        return Likeness.LIKELY if len(word) > 3 or (is_common and len(word) == 3) else Likeness.POSSIBLE
    if len(word) > 4 and (JOINED_PINYIN.fullmatch(word) or word[1:] in lexicon.commonest_names()[1]):  # also `jsmith`
        return Likeness.LIKELY
    return Likeness.UNKNOWN


def _is_pinyin(words: list[str]) -> bool:
    """`Zhang Wei`, `Xiaoming Wang` or `Wang Xiao Ming`."""
    if len(words) > 3 or not all(map(PINYIN.fullmatch, words)) or "".join(words) in lexicon.proper_nouns():
        return False
    return not lexicon.pinyin_surnames().isdisjoint((words[0], words[-1])) and not lexicon.ordinary_words().issuperset(
        words
    )
