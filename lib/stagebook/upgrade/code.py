"""Reads the names in a user's cell, and rewrites those of Stagebook's that have changed."""

import ast
import builtins
import re
from pkgutil import resolve_name
from typing import Any

from stagebook.upgrade.stamps import released

ALWAYS_THERE = {*dir(builtins), "display", "get_ipython", "In", "Out", "_"}
ALIASES = {"sb": "stagebook", "ft": "stagebook.features", "fc": "stagebook.forecasting"}
MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


def parse(source: str) -> ast.Module:
    """Magics are passed over. A cell that is still no Python has no statements."""
    for text in (source, MAGIC.sub(r"\1pass", source)):
        try:
            return ast.parse(text)
        except SyntaxError:
            continue
    return ast.Module([], [])


def bound(source: str) -> set[str]:
    """The names that a cell gives a value, in any scope."""
    names = set()
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def needed(source: str) -> set[str]:
    """The names that a cell takes from earlier cells."""
    names, known = set[str](), set(ALWAYS_THERE)
    for statement in parse(source).body:
        if not isinstance(statement, ast.Assign | ast.AugAssign):
            known |= bound(ast.unparse(statement))
        nodes = list(ast.walk(statement))
        inner = (node for node in nodes if isinstance(node, ast.comprehension | ast.arguments))
        local = {name for node in inner for name in _local_names(node)}
        names |= {node.id for node in nodes if isinstance(node, ast.Name) and _is_read(node, statement)} - known - local
        known |= bound(ast.unparse(statement))
    return names


def _local_names(node: ast.comprehension | ast.arguments) -> set[str]:
    if isinstance(node, ast.arguments):
        return {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    return {part.id for part in ast.walk(node.target) if isinstance(part, ast.Name)}


def _is_read(name: ast.Name, statement: ast.stmt) -> bool:
    return not isinstance(name.ctx, ast.Store) or (isinstance(statement, ast.AugAssign) and statement.target is name)


def changed(source: str) -> set[str]:
    """The variables that a cell assigns, or visibly changes in place."""
    names = set()
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            in_place = node.func.attr in ("append", "extend", "insert", "pop", "remove", "set_params", "update")
            if not in_place and all(word.arg != "inplace" for word in node.keywords):
                continue
            node = node.func
        elif not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            continue
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        if isinstance(node, ast.Name):
            names.add(node.id)
    return names


def definitions(source: str) -> dict[str, str]:
    """One line for each name that a cell imports or plainly assigns, which does so alone."""
    lines: dict[str, str] = {}
    for node in parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} import" if isinstance(node, ast.ImportFrom) else "import"
            lines |= {alias.asname or alias.name: f"{start} {ast.unparse(alias)}" for alias in node.names}
        elif isinstance(node, ast.Assign):
            pairs = [(node.targets[0], node.value)]
            if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
                pairs = list(zip(node.targets[0].elts, node.value.elts, strict=False))
            for target, value in pairs:
                if isinstance(target, ast.Name):
                    lines[target.id] = f"{target.id} = {ast.get_source_segment(source, value)}"
    return lines


class Renamer:
    """Rewrites the code of the release that stamped nothing. It goes through one notebook's cells, in order."""

    def __init__(self) -> None:
        self.modules = dict(ALIASES)
        self.imports: dict[str, str] = {}
        """The line for each name that was rewritten to one which the package does not export."""

    def rewrite(self, source: str) -> str:
        lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes
        edits = []
        for node in ast.walk(parse(source)):
            if isinstance(node, ast.ImportFrom | ast.Attribute) and (text := self._new_text(node)):
                start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
                end = sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
                edits.append((start, end, text))
        whole = source.encode()
        for start, end, text in sorted(edits, reverse=True):
            whole = whole[:start] + text.encode() + whole[end:]
        return whole.decode()

    def _new_text(self, node: ast.ImportFrom | ast.Attribute) -> str:
        if isinstance(node, ast.ImportFrom):
            return self._new_import(node)
        if not isinstance(node.value, ast.Name) or node.value.id not in self.modules:
            return ""
        alias, home = node.value.id, released()["names"].get(f"{self.modules[node.value.id]}.{node.attr}", "")
        if (value := _find(home)) is None:
            return ""
        module, _, name = home.rpartition(".")
        for prefix in ("sb", alias):
            if _find(f"{self.modules[prefix]}.{name}") is value and prefix in ALIASES:
                return f"{prefix}.{name}"
        self.imports[name] = f"from {module} import {name}"
        return name

    def _new_import(self, node: ast.ImportFrom) -> str:
        lines, moved = [], False
        for alias in node.names:
            old, local = f"{node.module}.{alias.name}", alias.asname or alias.name
            home = released()["names"].get(old, old)
            if old.startswith("stagebook."):
                self.modules.setdefault(local, old)
            if home == old or _find(home) is None or _find(home) is _find(old):
                home = old
            moved = moved or home != old
            module, _, name = home.rpartition(".")
            lines.append(f"from {module} import {name}" if name == local else f"from {module} import {name} as {local}")
        return f"\n{' ' * node.col_offset}".join(lines) if moved else ""


def gone(source: str) -> list[str]:
    """The names of Stagebook's that a cell asks for, and that this version lacks."""
    asked = {}
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in ALIASES:
            asked[ast.unparse(node)] = f"{ALIASES[node.value.id]}.{node.attr}"
        elif isinstance(node, ast.ImportFrom):
            asked |= {f"{node.module}.{alias.name}": f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            asked |= {alias.name: alias.name for alias in node.names}
    ours = {shown: name for shown, name in asked.items() if name.startswith("stagebook.") and "*" not in name}
    return sorted(shown for shown, name in ours.items() if _find(name) is None)


def _find(name: str) -> Any:
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return None
