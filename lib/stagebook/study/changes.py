"""Whether a file or a setting is still what a stage read."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from stagebook.display.labels import told_apart
from stagebook.display.words import names
from stagebook.files import file_digest, read_json, write_json
from stagebook.language import tr, trc

LARGE_FILE = 4_000_000
"""In bytes. A judgement: a smaller file is hashed in milliseconds, so its dates need never be trusted."""
UNTOUCHED_NS = 2_000_000_000
"""The coarsest tick of a file system's clock, FAT's two seconds."""


class Digests:
    """File digests. A large file is hashed again only when its size, times or inode have moved."""

    def __init__(self, cache_file: Path) -> None:
        self.cache_file = cache_file
        self.known = read_json(cache_file) or {}

    def __call__(self, path: Path) -> str | None:
        if not path.is_file() or (stat := path.stat()).st_size < LARGE_FILE:
            return file_digest(path)
        stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
        if self.known.get(str(path), [None])[0] == stamp:
            return self.known[str(path)][1]
        digest = file_digest(path)
        if time.time_ns() - stat.st_mtime_ns > UNTOUCHED_NS:  # a write within the same clock tick would not show
            self.known[str(path)] = [stamp, digest]
            write_json(self.cache_file, self.known)
        return digest


def value_at(params: dict[str, Any], key: str) -> Any:
    """The value under a dotted key. `compute` changes no result, so it always reads as unset."""
    value: Any = params | {"compute": None}
    for part in filter(None, key.split(".")):
        value = value.get(part) if isinstance(value, dict) else None
    return value


def changed_settings(key: str, before: Any, after: Any) -> list[str]:
    """Each setting at or under `key` that differs, in words."""
    if json.dumps(before) == json.dumps(after):
        return []
    if all(side is None or isinstance(side, dict) for side in (before, after)):
        was, now, found = before or {}, after or {}, []
        for part in dict.fromkeys([*was, *now]):
            found += changed_settings(f"{key}.{part}".lstrip("."), was.get(part), now.get(part))
        if found or None not in (before, after):
            return found
    if all(side is None or _is_of_entries(side) for side in (before, after)):
        was, now = ([_setting_text(item) for item in side or []] for side in (before, after))
        added, removed = [item for item in now if item not in was], [item for item in was if item not in now]
        found = [tr("{key} gained {items}", key=key, items=names(added))] if added else []
        found += [tr("{key} lost {items}", key=key, items=names(removed))] if removed else []
        if found:
            return found
    old, new = told_apart(map(_setting_text, (before, after)), 50)
    return [tr("{key} changed from {old} to {new}", key=key, old=old, new=new)]


def clauses(changes: Iterable[str], most: int = 4) -> str:
    """As `listing`, for a language that joins clauses otherwise than nouns."""
    said, comma = list(changes), trc("clauses", ", ")
    if len(said) > most:
        shown, more = comma.join(said[: most - 1]), len(said) - most + 1
        return trc("clauses", "{items} and {more:,} more", items=shown, more=more)
    if len(said) < 2:
        return "".join(said)
    return trc("clauses", "{items} and {last}", items=comma.join(said[:-1]), last=said[-1])


def _is_of_entries(value: Any) -> bool:
    """Such as columns or models. In a list of numbers, the place of each may matter."""
    return isinstance(value, list) and all(isinstance(item, str | dict) for item in value)


def _setting_text(value: Any) -> str:
    """Much as it is typed in a parameter file."""
    if value is None or value == "":
        return trc("setting", "unset")
    if isinstance(value, dict):
        given = {key: item for key, item in value.items() if item not in (None, "", [], {})}
        return ", ".join(f"{key}: {_setting_text(item)}" for key, item in given.items()) or "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_setting_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
