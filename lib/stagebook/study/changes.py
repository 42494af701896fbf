"""Whether a file or a setting is still what a stage read."""

import json
import time
from pathlib import Path
from typing import Any

from stagebook.display.labels import told_apart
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
    if isinstance(before, dict) and isinstance(after, dict):
        found = []
        for part in dict.fromkeys([*before, *after]):
            found += changed_settings(f"{key}.{part}".lstrip("."), before.get(part), after.get(part))
        return found
    if json.dumps(before) == json.dumps(after):
        return []
    old, new = told_apart(map(_setting_text, (before, after)), 50)
    return [tr("{key} changed from {old} to {new}", key=key, old=old, new=new)]


def _setting_text(value: Any) -> str:
    return trc("setting", "unset") if value in (None, "") else json.dumps(value, ensure_ascii=False).strip('"')
