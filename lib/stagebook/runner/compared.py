"""What a comparison lists of one study, in words. Each `study` has a `summary` and a `manifest`."""

import re
from collections.abc import Callable
from html import escape
from typing import Any

from stagebook.display.terms import kind_word, task_word
from stagebook.display.words import UNDEFINED, model_name, number, percent, quoted
from stagebook.language import N_, tr, trc, with_commas

ROWS = {
    "read": N_("Rows read"),
    "unlabelled": N_("Rows with no target"),
    "train": N_("Rows to train on"),
    "test": N_("Rows to test on"),
    "used": N_("Rows used"),
}
COLUMN_FACTS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "kind": (N_("{column}: kind"), kind_word),
    "missing": (N_("{column}: missing"), lambda share: percent(share, 1)),
    "distinct": (N_("{column}: distinct"), number),
    "median": (N_("{column}: median"), number),
}
AT_A_THRESHOLD = re.compile(
    r"cost|error_rate|f_beta|(balanced_)?accuracy|matthews_corrcoef|\w+_likelihood_ratio"
    r"|(precision|recall|f1|jaccard)(_macro|_micro|_weighted)?"
)
"""The scores that count decisions, ours and scikit-learn's."""
THRESHOLDS = N_("The thresholds differ ({first}: {one}; {second}: {other}), and each model is judged at its own.")


class Literal(str):
    """Text as it is typed in a parameter file, which a page sets as code."""

    def __html__(self) -> str:
        return f"<code>{escape(self)}</code>"


def plain(value: Any) -> str:
    return UNDEFINED if value is None else str(value)


def overview(study: Any) -> dict[str, Any]:
    summary, data = study.summary, study.manifest["data"]
    about = {
        tr("Task"): task_word(summary.get("task", "")),
        trc("history", "Model"): model_name(summary.get("model", {}).get("name") or ""),
        tr("Data"): data["source"],
        tr("Data's hash"): data["sha256"][:12],
    }
    about[tr("Threshold")] = _threshold(study)
    rows = {tr(title): f"{size:,}" for part, title in ROWS.items() if (size := summary.get("rows", {}).get(part))}
    return {title: fact for title, fact in about.items() if fact} | rows


def _threshold(study: Any) -> str:
    if not study.summary.get("positive"):
        return ""
    return f"{study.summary['threshold']:.3g}" if study.summary.get("threshold") else tr("each model's own")


def about_thresholds(first: Any, second: Any, score: str) -> str:
    """A sentence, if their thresholds differ and that alone would move this score."""
    one, other = _threshold(first), _threshold(second)
    if not (one and other and one != other and AT_A_THRESHOLD.fullmatch(score)):
        return ""
    return tr(THRESHOLDS, first=quoted(first.name), one=one, second=quoted(second.name), other=other)


def columns(study: Any) -> dict[str, Any]:
    return {
        tr(title, column=name): word(facts[key])
        for name, facts in study.summary.get("columns", {}).items()
        for key, (title, word) in COLUMN_FACTS.items()
        if key in facts
    }


def software(study: Any) -> dict[str, Any]:
    stages, commit = study.manifest["stages"], (study.manifest["git"] or {}).get("commit")
    notebooks = {tr("Hash of {stage}.ipynb", stage=stage): about["notebook"][:12] for stage, about in stages.items()}
    return notebooks | {trc("git", "Commit"): commit and commit[:12]} | study.manifest["versions"]


def flat(value: Any, key: str = "") -> dict[str, Any]:
    """Settings by their dotted names."""
    if not isinstance(value, dict):
        return {key: value}
    leaves: dict[str, Any] = {}
    for part, item in value.items():
        leaves |= flat(item, f"{key}.{part}".lstrip("."))
    return leaves


def setting(value: Any) -> str:
    """A name or a figure is shown as it was typed. A sentence, such as an objective, is plain text."""
    words = _in_words(value)
    is_prose = isinstance(value, str) and (" " in value or not value.isascii())
    return words if is_prose or isinstance(value, bool) or value in (None, "", [], {}) else Literal(words)


def _in_words(value: Any) -> str:
    if value is None or value == "":
        return trc("a setting", "not set")
    if isinstance(value, bool):
        return tr("yes") if value else tr("no")
    if isinstance(value, dict):
        return _entry({key: _in_words(item) for key, item in flat(value).items() if item not in (None, "", [])})
    if not isinstance(value, list):
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    parts = [f"({_in_words(item)})" if isinstance(item, list) else _in_words(item) for item in value]
    return with_commas(parts) or trc("a setting", "none")


def _entry(parts: dict[str, str]) -> str:
    """Of a list, such as a model: what it is, then its own settings."""
    first = next(iter(parts.values()), trc("a setting", "none"))
    rest = ", ".join(f"{key}: {value}" for key, value in list(parts.items())[1:])
    return f"{first} ({rest})" if rest else first
