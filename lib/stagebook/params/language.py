"""Which language a study speaks."""

import re
from typing import Any

from stagebook.language import ENGLISH, LANGUAGES

CHINESE = "zh"
NAMES = {"english": ENGLISH, "英文": ENGLISH, "英语": ENGLISH} | dict.fromkeys(
    ["chinese", "cn", "中文", "简体中文", "汉语"], CHINESE
)
HAN = re.compile("[\u4e00-\u9fff]")
KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7af]")
ENGLISH_WORDS = re.compile(
    r"(?<!\S)(an?|the|of|in|to|by|for|from|with|and|is|are|do|does|will|which|who|what|how|predict|forecast|find) +\S",
    re.IGNORECASE,
)
QUOTED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」|`[^`]*`')
STATED = re.compile(
    r"^objective\s*[:：](?P<objective>.*)|^[^#\n]*\blanguage\s*[:：]\s*[\"']?(?P<code>[\w-]+)", re.MULTILINE
)


def as_code(typed: Any) -> Any:
    """`zh-CN`, `Chinese` and `中文` are `zh`."""
    if not isinstance(typed, str):
        return typed
    word = typed.strip().lower()
    code = NAMES.get(word) or re.split("[-_]", word)[0]
    return code if code in LANGUAGES else typed


def language_of(objective: str) -> str:
    """Whatever the names in it: "Who will 违约?" is English, and "预测 loan_status" is Chinese."""
    own = QUOTED.sub(" ", objective)
    characters, words = len(HAN.findall(own)), len(re.findall(r"[A-Za-z]\w*", own, re.ASCII))
    has_chinese_grammar = bool(re.search("[的吗了哪谁，。？]", own))
    is_english = words > characters or (ENGLISH_WORDS.search(own) and not has_chinese_grammar)
    return CHINESE if characters and not is_english and not KANA_OR_HANGUL.search(own) else ENGLISH


def language_in(params: Any) -> str:
    """By settings as plain data, whether typed or stored."""
    report = params.get("report") if isinstance(params, dict) else None
    if not isinstance(report, dict) or not report.get("language"):
        return language_of(str(params.get("objective") or "")) if isinstance(params, dict) else ENGLISH
    return code if (code := as_code(report["language"])) in LANGUAGES else ENGLISH


def language_in_text(text: str) -> str | None:
    """By a parameter file that may be no valid YAML. None if it has neither an objective nor a language."""
    stated = {key: value for found in STATED.finditer(text) for key, value in found.groupdict().items() if value}
    settings = {"objective": stated.get("objective"), "report": {"language": stated.get("code")}}
    return language_in(settings) if stated else None
