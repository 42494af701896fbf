"""Finds the messages in the library's code, its page templates and the notebooks."""

import ast
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment
from jinja2.ext import extract_from_ast

from stagebook.language.prose import CONTEXT, paragraphs_of

MARKERS = ("tr", "N_", "trc", "NC_", "trn", "count", "noun")


class Entry(NamedTuple):
    context: str | None
    message: str
    plural: str | None = None


def entries_in(file: Path) -> Iterator[Entry]:
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".py":
        yield from _in_code(ast.parse(text))
    elif file.suffix == ".j2":
        for _, name, given in extract_from_ast(Environment().parse(text), MARKERS):
            yield from _entry(name, given if isinstance(given, tuple) else (given,))
    else:
        for cell in json.loads(text)["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] == "markdown":
                yield from (Entry(CONTEXT, paragraph) for paragraph in paragraphs_of(source))
            elif cell["cell_type"] == "code":
                yield from _in_code(ast.parse(source))


def files_with_messages(library: Path, notebooks: Path) -> list[Path]:
    return sorted([*library.rglob("*.py"), *library.rglob("*.j2"), *notebooks.rglob("[0-9]*.ipynb")])


def marker_of(node: ast.AST) -> str:
    """Which of the `MARKERS` it calls, if any. Notebooks write `sb.tr`."""
    if not isinstance(node, ast.Call):
        return ""
    name = node.func.id if isinstance(node.func, ast.Name) else getattr(node.func, "attr", "") == "tr" and "tr"
    return name if name in MARKERS else ""


def entries_of(call: ast.Call) -> Iterator[Entry]:
    given = [one.value if isinstance(one, ast.Constant) else None for one in call.args]
    return _entry(marker_of(call), [one if isinstance(one, str) else None for one in given])


def _in_code(tree: ast.AST) -> Iterator[Entry]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and marker_of(node))
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        yield from entries_of(call)


def _entry(marker: str, given: Sequence[str | None]) -> Iterator[Entry]:
    """`given` has None for an argument that is not written out. Such a message is marked where it is."""
    first, second = [*given[marker == "count" :], None, None][:2]
    if first and marker in ("count", "noun"):
        yield Entry("count", f"{{n}} {first}", f"{{n}} {second or first + 's'}")
    elif first and marker in ("tr", "N_"):
        yield Entry(None, first)
    elif first and second:
        yield Entry(None, first, second) if marker == "trn" else Entry(first, second)
