"""The API page, made from the exported names and their docstrings."""
# untranslated: the generated references are in English

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

INTRODUCTION = """\
# Python API

<!-- Generated from the docstrings by `invoke docs`. -->

Every public name, by the stage that uses it. Shift-Tab in JupyterLab shows the same text. The examples run in a project
whose example studies have been run, after:

```python
import numpy as np
import pandas as pd

import stagebook as sb
from stagebook import forecasting as fc
```

A result shows itself when it ends a cell: a sentence, then the evidence. Transformers and estimators follow
scikit-learn's conventions. See also [Edit the notebooks](notebooks.md) and the [glossary](glossary.md).
"""

PREFIXES = {"stagebook": "sb", "stagebook.forecasting": "fc"}
"""The packages whose every export is public, and how examples call them."""
FURTHER = [
    "stagebook.table.read_table",
    "stagebook.features.origins",
    "stagebook.trees.MultiwayTree",
    "stagebook.trees.PrunedTreeClassifier",
    "stagebook.trees.PrunedTreeRegressor",
]
SECTIONS = {
    "Studies and models": ("stages.frames", "study", "deploy.model"),
    "Exploration": ("stages.exploration", "stages.overview", "table", "explore", "overview"),
    "Cleaning": ("stages.cleaning", "clean"),
    "Features": ("stages.preparation", "features"),
    "Modeling": ("stages.modeling", "estimators", "trees"),
    "Evaluation": ("stages.evaluation", "deploy.cases"),
    "Clustering": ("stages.cluster", "clustering", "estimators.clusterers"),
    "Anomaly detection": ("stages.anomal", "anomaly", "estimators.detectors"),
    "Forecasting": ("stages.forecast", "forecasting"),
    "Monitoring": ("stages.monitor", "deploy", "drift"),
    "Synthetic tables": ("stages.synthetic", "synthesis"),
    "For cells of your own": ("",),
}
"""A name goes under the longest of these with which its module's name begins."""
CONVENTIONAL = {
    *("fit", "transform", "fit_transform", "get_feature_names_out"),
    *("sentence", "evidence", "to_dict"),
}
"""Methods that every transformer, or every result, has."""


def public_names() -> dict[str, Any]:
    """Each public object, under the name by which the examples call it."""
    found: dict[str, Any] = {}
    for package, prefix in PREFIXES.items():
        module = import_module(package)
        exported = {name: getattr(module, name) for name in module.__all__}
        found |= {f"{prefix}.{name}": value for name, value in exported.items() if not inspect.ismodule(value)}
    for path in FURTHER:
        package, _, name = path.rpartition(".")
        found[path] = getattr(import_module(package), name)
    return found


def api_page() -> str:
    sections: dict[str, dict[str, Any]] = {title: {} for title in SECTIONS}
    for name, value in sorted(public_names().items(), key=lambda item: _place(item[1])):
        sections[_section(name, value)][name] = value
    sections = {title: named for title, named in sections.items() if named}

    lines = [INTRODUCTION, "| part | names |", "| --- | --- |"]
    for title, named in sections.items():
        links = [f"[`{name.rpartition('.')[2]}`](#{name.replace('.', '').lower()})" for name in named]
        lines.append(f"| {title} | {', '.join(links)} |")
    for title, named in sections.items():
        lines.append(f"\n## {title}")
        lines += [_entry(name, value) for name, value in named.items()]
    return "\n".join(lines) + "\n"


def members(cls: type) -> Iterator[tuple[str, str]]:
    """The documented attributes and methods of a class and of its bases in Stagebook: how each is written, and why."""
    seen = set(CONVENTIONAL)
    for base in filter(_is_ours, cls.__mro__):
        for name, written, text in _own_members(_definition(base)):
            if text and not name.startswith("_") and name not in seen:
                seen.add(name)
                yield written, text


def _own_members(node: Any) -> Iterator[tuple[str, str, str | None]]:
    for statement, following in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(statement, ast.FunctionDef):
            decorators = {ast.unparse(decorator) for decorator in statement.decorator_list}
            is_attribute = decorators & {"property", "cached_property"}
            written = statement.name if is_attribute else f"{statement.name}({_arguments(statement)})"
            yield statement.name, written, ast.get_docstring(statement)
            if statement.name == "__init__":
                yield from _own_members(statement)
        elif isinstance(statement, ast.AnnAssign | ast.Assign) and isinstance(following, ast.Expr):
            target = statement.target if isinstance(statement, ast.AnnAssign) else statement.targets[0]
            name = ast.unparse(target).removeprefix("self.")
            if isinstance(following.value, ast.Constant):
                yield name, name, inspect.cleandoc(str(following.value.value))


def _entry(name: str, value: Any) -> str:
    parts = [f"\n### `{name}`"]
    if signature := _signature(name, value):
        parts.append(f"```python\n{signature}\n```")
    parts.append(_markdown(inspect.getdoc(value) or "") if _is_ours(value) else "")
    if inspect.isclass(value):
        parts.append(_listed(value))
    elif (result := _result_of(value)) and (listed := _listed(result)):
        parts += ["Its result has:", listed]
    return "\n\n".join(filter(None, parts))


def _listed(cls: type) -> str:
    items = []
    for written, text in members(cls):
        items.append("-" + textwrap.indent(f"`{written}`: {_markdown(text)}", "  ")[1:])
    return "\n".join(items)


def _markdown(docstring: str) -> str:
    """An example runs from its first prompt to the next blank line."""
    return re.sub(r"^>>> .*(\n.+)*", lambda example: f"```pycon\n{example[0]}\n```", docstring, flags=re.MULTILINE)


def _signature(name: str, value: Any) -> str:
    """As it is written in the source, without the annotations, which an editor shows."""
    if not _is_ours(value):
        return ""
    if inspect.isclass(value) and not inspect.isfunction(value.__init__):
        return ""
    node = _definition(value)
    if isinstance(node, ast.FunctionDef):
        arguments = _arguments(node)
    else:
        parameters = inspect.signature(value).parameters.values()
        bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
        arguments = str(inspect.Signature(bare))[1:-1]
    return textwrap.fill(f"{name}({arguments})", 116, subsequent_indent="    ")


def _arguments(function: ast.FunctionDef) -> str:
    arguments = ast.parse(ast.unparse(function)).body[0].args  # type: ignore[attr-defined]
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return re.sub(r"^(self|cls)(, |$)", "", ast.unparse(arguments))


def _result_of(function: Any) -> type | None:
    """The class that a function returns, if it is Stagebook's and has no entry of its own."""
    result = getattr(function, "__annotations__", {}).get("return")
    if isinstance(result, str):
        result = vars(sys.modules[function.__module__]).get(result)
    has_entry = any(result is value for value in public_names().values())
    return result if inspect.isclass(result) and _is_ours(result) and not has_entry else None


@cache
def _definition(value: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def _is_ours(value: Any) -> bool:
    return callable(value) and getattr(value, "__module__", "").startswith("stagebook.")


def _module(value: Any) -> str:
    return value.__module__.removeprefix("stagebook.") if _is_ours(value) else ""


def _section(name: str, value: Any) -> str:
    module = "forecasting" if name.startswith("fc.") else _module(value)
    fitting = [(start, title) for title, starts in SECTIONS.items() for start in starts if module.startswith(start)]
    return max(fitting, key=lambda pair: len(pair[0]))[1]


def _place(value: Any) -> tuple[bool, bool, int]:
    """A stage's own functions come first, in the order of their calls, and classes last."""
    is_stage = _module(value).startswith("stages.")
    return not is_stage, inspect.isclass(value), inspect.getsourcelines(value)[1] if is_stage else 0
