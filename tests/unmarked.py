"""Finds what would reach a reader in English whatever the language, and calls whose fields are not their message's."""

import ast
import re

from stagebook.language.catalogues import fields_of
from stagebook.language.extraction import entries_of, marker_of

SENTENCE = re.compile(r"(?:^|[.?:] )[\"“`]?[A-Z{][^.?]* [a-z]{2,} [^.?]*[.?](?: |$)")
EXCUSE = "# untranslated:"
"""On or above a statement's first line, with the reason. On a file's second or third line, it is for the whole file."""
FOR_PROGRAMMERS = {
    "TypeError",
    "AttributeError",
    "KeyError",
    "NotImplementedError",
    "RuntimeError",
    "compile",
    "command",
}
ONLY_IN_THE_MANUAL = {"Code": (2, 3)}


def unmarked(source, looks_english=SENTENCE.search):
    """The line and the text of each literal that `looks_english`, and is neither marked nor excused."""
    lines = ["", *source.splitlines()]
    if any(line.startswith(EXCUSE) for line in lines[2:4]):
        return

    def visit(node):
        if isinstance(node, ast.stmt) and (EXCUSE in lines[node.lineno] or _is_excuse(lines[node.lineno - 1])):
            return
        if isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            return
        if (text := _text(node)) and looks_english(text):
            yield node.lineno, text
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.JoinedStr):
            children = [one for one in children if not isinstance(one, ast.Constant)]
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            passed = [one for at, one in enumerate(node.args) if at in ONLY_IN_THE_MANUAL.get(name, ())]
            passed += [one for one in node.args if marker_of(node) and isinstance(one, ast.Constant)]
            children = [] if name in FOR_PROGRAMMERS else [one for one in children if one not in passed]
        for child in children:
            yield from visit(child)

    yield from visit(ast.parse(source))


def misfilled(source):
    """The lines that give a message other fields than it has, or fill a marked constant without translating it."""
    tree = ast.parse(source)
    assigned = [node for node in tree.body if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)]
    marked = {one.targets[0].id: one.value for one in assigned if "N_" in map(marker_of, ast.walk(one.value))}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "format":
            inner = list(ast.walk(call.func.value))
            if any(getattr(node, "id", "") in marked for node in inner) and not any(map(marker_of, inner)):
                yield call.lineno, "a marked constant is filled without tr"
        if marker_of(call) in ("tr", "trc", "trn") and call.keywords and all(one.arg for one in call.keywords):
            given = {one.arg for one in call.keywords} | ({"n"} if marker_of(call) == "trn" else set())
            constant = marked.get(getattr(call.args[0], "id", ""))
            for entry in entries_of(constant if marker_of(constant) else call):
                wanted = {re.split(r"[.\[]", name)[0] for name, _ in fields_of(entry.message + (entry.plural or ""))}
                if wanted - given:
                    yield call.lineno, f"no value for {sorted(wanted - given)}"


def _is_excuse(line):
    return line.strip().startswith(EXCUSE)


def _text(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(one.value if isinstance(one, ast.Constant) else "{}" for one in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
