"""Finds the notebook that makes a result which no run holds yet, by following its calls through the source."""

import ast
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stagebook.files import read_json
from stagebook.project import PACKAGE

SAVING = re.compile(r"""(?:\.write|\.path|save_?\w*)\(\s*["']([\w -]+)[."']""")
"""A name that is given to `write`, `path` or `save_rows`, or to a helper that saves."""


class _Definition(NamedTuple):
    saves: set[str]
    mentions: set[str]


def find_maker(name: str, stages: Mapping[str, Path]) -> str | None:
    """The first of the stages whose notebook saves `name`, in a cell or through the library."""
    for stage, file in stages.items():
        cells = (read_json(file) or {}).get("cells", [])
        lines = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code").splitlines()
        code = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
        if name in SAVING.findall(code) or name in _saved_by(re.findall(r"(\w+)\(", code)):
            return stage
    return None


def _saved_by(called: Iterable[str]) -> set[str]:
    library = _definitions()
    waiting = [place for name in called for place in _places(name)]
    reached = set(waiting)
    while waiting:
        file, name = waiting.pop()
        for mentioned in library[file, name].mentions:
            places = {(file, mentioned)} if (file, mentioned) in library else _places(mentioned)
            waiting += places - reached
            reached |= places
    return {saved for place in reached for saved in library[place].saves}


@cache
def _places(name: str) -> set[tuple[Path, str]]:
    return {place for place in _definitions() if place[1] == name}


@cache
def _definitions() -> dict[tuple[Path, str], _Definition]:
    """The functions and classes of the modules that work on a study, without their docstrings' examples."""
    found = {}
    for file in PACKAGE.rglob("*.py"):
        source = file.read_text(encoding="utf-8")
        for node in ast.parse(source).body if "import Study" in source else ():
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                calls = [part for part in ast.walk(node) if isinstance(part, ast.Call)]
                saves = {name for call in calls for name in SAVING.findall(ast.unparse(call))}
                mentions = {ast.unparse(call.func).rpartition(".")[2] for call in calls}
                found[file, node.name] = _Definition(saves, mentions)
    return found
