"""Chinese has no spaces, so two characters of running text may be a name, a word, or the halves of two words."""

import re
from collections.abc import Iterable

from stagebook.privacy.lexicon import COMPOUND_SURNAMES

TITLES = re.findall(
    r"\w+", "先生 女士 小姐 医生 醫生 医师 大夫 主任 护士 老师 老師 教授 经理 經理 律师 师傅 院长 同学 总监"
)
SURNAME = re.compile(rf"({COMPOUND_SURNAMES.pattern}|[^\0-\u33ff小老阿于於向和应都从任])[\u3400-\u9fff]{{1,2}}")
"""A surname that is also a preposition is left out: 向医生 asks a doctor."""
ALSO_WORDS = re.compile(
    "其他|未知|正常|高峰|高兴|方向|方法|方式|文章|金额|黄金|时间|白露|夏至|谷雨|小雪|小满|白云|白雪|高原|高山|高潮|江南|江山|"
    "黄河|田野|石油|马上|周末|周期|方案|方便|安全|安静|文明|文静|林业|温暖|宁静|高明|高远|余额|万一|成功|常见|小康|小麦|小米"
)
ENDS_A_WORD = re.compile(
    "[缩縮减大最较弱微细变很太极偏过]小|[养衰古年]老|[提最较很升增偏过身更]高|[对双地官甲乙平处配各一]方|[主紧扩夸纸一这每]张|"
    "行李|[国帝]王|[任如为几]何|[森园树]林|[蛋空明]白|[上下本每一这四]周|[资现基奖租]金|[其剩多业]余|[过工流课]程|[子儿]孙|[价赚花]钱|"
    "[非经正通日异]常|[阶手时]段|健康|[完安]全|[平公治]安|[中英论]文|[小同及按]时"
)
BEGINS_A_WORD = re.compile("林[区业地场木]|何时|周期|张力|金额|明显")
BEFORE_A_NAME = re.compile(r"(^|[^\u3400-\u9fff]|[和与及由给是让请找问看跟对比除的为])$")
ABOUT_A_PERSON = re.compile(f"{'|'.join(TITLES)}|负责|说|表示|认为|名下|经手|的(?:病人|患者|客户|学生|业绩|团队)")
AFTER_A_NAME = re.compile(rf"$|[^\u3400-\u9fff]|[的和与及是在等]|{ABOUT_A_PERSON.pattern}")


def forms_of_address(names: Iterable[str]) -> set[str]:
    """孙主任 and 孙医生, for 孙立新."""
    surnames = {found[1] for name in names if (found := SURNAME.fullmatch(name))}
    return {surname + title for surname in surnames for title in TITLES}


def is_ordinary(name: str, before: str, after: str) -> bool:
    """Whether a short name is only part of the words around it, as 小林 is in 缩小林区."""
    if ALSO_WORDS.fullmatch(name):
        return not ABOUT_A_PERSON.match(after)
    is_titled = name.endswith(tuple(TITLES))
    if not is_titled and (len(name) > 2 or ABOUT_A_PERSON.match(after)):
        return False
    return bool(ENDS_A_WORD.fullmatch(before[-1:] + name[0]) or BEGINS_A_WORD.match(name[-1] + after))


def is_set_apart(before: str, after: str) -> bool:
    return bool(BEFORE_A_NAME.search(before) and AFTER_A_NAME.match(after))
