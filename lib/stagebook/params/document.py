"""YAML as people mean it: values stay the text that was typed until a setting's type gives them a meaning.

So `positive: no` is the label "no", `zip: 010` keeps its zero, and `1e-3` is a number where one is wanted.
"""

import re
import unicodedata
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import yaml
from charset_normalizer import from_bytes
from pydantic import BeforeValidator

from stagebook.errors import InputError
from stagebook.language import N_, language, speaking, tr
from stagebook.params.language import language_in_text

MOST_CHARACTERS = 1_000_000
MOST_VALUES = 100_000
DEEPEST = 30
"""These three are far above any real file, and bound the time and memory that YAML's aliases can ask for."""
QUOTE_WHOLE = N_(
    'A value that starts with a backtick, a quote or a sign goes in quotes whole, as in "`unit price` > 5".'
)
WORDS = {"true": True, "false": False, "none": None}
TAG = re.compile("!(?!!)")
"""It would turn the condition `! (a > 1)` into its opposite. YAML's own tags, such as !!str, are harmless."""
IN_QUOTES = re.compile(r""""[^"]*"|'[^']*'| #.*|^#.*""")
WIDE_SIGN = re.compile(r"^[\s-]*[A-Za-z_]+\s*(：)|[{,]\s*\w+\s*(：)(?![^,{}]*: )|\{[^{}]*?(，)\s*\w+\s*[:：]")
"""What a Chinese keyboard types in place of YAML's own signs: after a key, or before the next."""


class Unquoted(str):
    """A value typed without quotes, which may therefore mean a number."""


def read(file: Path, where: str) -> dict[str, Any]:
    """The settings that a file itself holds."""
    try:
        with file.open("rb") as stream:
            content = stream.read(4 * MOST_CHARACTERS)  # a character takes up to four bytes
    except OSError as error:
        raise InputError(tr("{where} cannot be read: {cause}.", where=where, cause=error.strerror)) from None
    text = str(from_bytes(content, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"], threshold=0.9).best() or "")
    with speaking(language_in_text(text) or language()):
        given = parse(text, where)
        if not isinstance(given, dict):
            _refuse_wide_signs(text, where)
            raise InputError(
                tr(
                    "{where} holds no settings. It needs lines such as `data: sales.csv` and `target: price`.",
                    where=where,
                )
            )
    return given


def parse(text: str, where: str) -> Any:
    """Dicts, lists, text and None. `where` names the source in messages."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            tr(
                "{where} has over {most_characters:,} characters. Is it the table rather than its settings?",
                where=where,
                most_characters=MOST_CHARACTERS,
            )
        )
    try:
        node = yaml.compose(text, Loader=yaml.SafeLoader)
    except RecursionError:
        raise InputError(
            tr("{where} is nested more than {deepest} levels deep.", where=where, deepest=DEEPEST)
        ) from None
    except yaml.MarkedYAMLError as error:
        _refuse_wide_signs(text, where)
        mark = error.problem_mark  # its text would quote the line, which may hold a password
        line = mark.line + 1 if mark else 1
        raise InputError(
            tr(
                "{where}, line {line}: this is not valid YAML ({problem}). Indent with spaces, follow each key "
                "with a plain colon and a space, and quote text that holds : {{ or [. {advice}",
                where=where,
                line=line,
                problem=error.problem,
                advice=tr(QUOTE_WHOLE),
            )
        ) from None
    except yaml.YAMLError:
        raise InputError(tr("{where} is not a text file.", where=where)) from None
    return None if node is None else _Builder(text, where).build(node)


def _refuse_wide_signs(text: str, where: str) -> None:
    """Only for text that has failed, since they may stand in a value."""
    for line, written in enumerate(text.splitlines(), 1):
        if found := WIDE_SIGN.search(IN_QUOTES.sub("", written)):
            wide = next(filter(None, found.groups()))
            raise InputError(
                tr(
                    '{where}, line {line}: "{wide}" is a full-width sign. Type a plain "{plain}" and a space there.',
                    where=where,
                    line=line,
                    wide=wide,
                    plain=unicodedata.normalize("NFKC", wide),
                )
            ) from None


def dump(settings: dict[str, Any]) -> str:
    """YAML that `parse` reads back to the same settings."""
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        means_more = typed(Unquoted(text)) != text or not text.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if means_more else None)


_Dumper.add_representer(str, _Dumper.represent_text)


class _Builder:
    def __init__(self, text: str, where: str) -> None:
        self.text, self.where = text, where
        self.built = count()

    def build(self, node: yaml.Node, depth: int = 0) -> Any:
        if depth > DEEPEST or next(self.built) > MOST_VALUES:
            raise InputError(
                tr(
                    "{where} has over {most_values:,} values or is over {deepest} levels deep.",
                    where=self.where,
                    most_values=MOST_VALUES,
                    deepest=DEEPEST,
                )
            )
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.ScalarNode):
            if TAG.match(self.text, node.start_mark.index):
                raise InputError(
                    tr("{line}: YAML drops a leading !. {advice}", line=self._line(node), advice=tr(QUOTE_WHOLE))
                )
            if node.tag.endswith(":null"):
                return None
            return node.value if node.style else Unquoted(node.value)
        mapping = {}
        for key, value in node.value:
            line = self._line(key)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(tr("{line}: a key must be a word. Quote text that starts with {{ or [.", line=line))
            if "：" in key.value and value.tag.endswith(":null"):
                _refuse_wide_signs(self.text, self.where)
            if key.value in mapping:
                raise InputError(tr('{line}: "{key}" is set twice. Keep one.', line=line, key=key.value))
            mapping[key.value] = self.build(value, depth + 1)
        return mapping

    def _line(self, node: yaml.Node) -> str:
        return tr("{where}, line {line}", where=self.where, line=node.start_mark.line + 1)


def typed(value: Any) -> Any:
    """Give a meaning to values that no schema describes: numbers, true, false and none. All else is text."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,30})", value):
        return int(value)
    if re.fullmatch(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", value):
        return float(value)
    return WORDS.get(value.lower(), str(value))


Typed = Annotated[Any, BeforeValidator(typed)]
