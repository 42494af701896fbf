"""Keeps passwords, and the paths of this machine, out of text that is stored or published."""

import json
import re
import sys
import tempfile
from collections.abc import Iterable
from html import escape
from pathlib import Path

from stagebook.project import PACKAGE

SHORTEST_DISTINCTIVE = 6
"""A judgement: masking a shorter secret everywhere would blot out ordinary text."""
BEFORE_PATH = r"(?<![^\W\u3400-\u9fff])(?<![+./-])"
"""Chinese needs no space before one."""


def is_distinctive(secret: str) -> bool:
    """Whether it could be nothing else. A plain word or number could be a column's name or a figure."""
    return len(secret) >= SHORTEST_DISTINCTIVE and not secret.isalpha() and not secret.isdigit()


def mask(text: str, secrets: Iterable[str]) -> str:
    """Replace each secret with `***`, also in its JSON and HTML spellings.

    A secret that is a plain word or very short could be a column's name too, so it is masked only where it stands
    as a password does: after a colon and before an @, or after an equals sign.
    """
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        for spelling in dict.fromkeys([secret, json.dumps(secret, ensure_ascii=False)[1:-1], escape(secret)]):
            if is_distinctive(secret):
                text = text.replace(spelling, "***")
            else:
                word = re.escape(spelling)
                text = re.sub(rf"(?<=:){word}(?=@)|(?<=\w=){word}(?![\w.])|(?<=')({word})(?=')", "***", text)
    return text


def hide_paths(text: str, root: Path) -> str:
    """Paths in the project start from its root; other folders of this machine lose their location."""
    others = {PACKAGE.parent, Path(sys.prefix), Path(sys.base_prefix), Path.home(), Path(tempfile.gettempdir())}
    stand_ins = [(root, "."), *((folder, "…") for folder in others - {root})]
    for folder, stand_in in sorted(stand_ins, key=lambda pair: -len(str(pair[0]))):
        if folder.parent != folder:
            spellings = {str(folder), folder.as_posix(), escape(str(folder)), str(folder).replace("\\", "\\\\")}
            if any(spelling in text for spelling in spellings):  # many times faster than the pattern
                text = re.sub(rf"{BEFORE_PATH}({'|'.join(map(re.escape, spellings))})(?![\w+-])", stand_in, text)
    return text
