"""The parameter reference and the JSON Schema, both generated from the schema."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from stagebook.params import cleaning, features, modeling, validation
from stagebook.params.schema import Params
from stagebook.params.section import Section
from stagebook.registry import tasks

METHODS: dict[str, Mapping[str, Any]] = {
    "Filling gaps (`cleaning.impute`)": cleaning.IMPUTATIONS,
    "Finding outliers (`cleaning.outliers.rule`)": cleaning.OUTLIER_RULES,
    "Treating outliers (`cleaning.outliers.action`)": cleaning.OUTLIER_ACTIONS,
    **features.METHODS,
    **modeling.METHODS,
    **validation.METHODS,
    **{title: methods for task in tasks().values() for title, methods in task.methods.items()},
}
INTRODUCTION = """\
# Parameter reference

<!-- Generated from lib/stagebook/params by `invoke docs`. -->

A parameter file is YAML. Only `data` is required, with a `target` for the tasks that have one. An unknown or
repeated key is refused, with the nearest match. `--set KEY=VALUE` overrides any key by its dotted name.

Values mean what they look like: `positive: no` is the label "no", `010` keeps its zero and `1e-3` is a number.
Under `custom`, numbers, `true`, `false` and `none` are converted, and all else is text. A list of one item may be
written as that item. A file may hold up to 1,000,000 characters and 100,000 values, 30 levels deep.

For completion in an editor, start the file with `# yaml-language-server: $schema=schema.json`. A new project has
that file in `params/`, and `stagebook schema` prints it.
"""


def json_schema() -> str:
    return json.dumps(_as_typed(Params.model_json_schema()), indent=1, ensure_ascii=False) + "\n"


def reference_page() -> str:
    parts = [INTRODUCTION, *_sections(Params, "", set())]
    for title, methods in METHODS.items():
        lines = [f"| `{name}` | {getattr(method, 'advice', method)} |" for name, method in methods.items()]
        parts.append("\n".join([f"## {title}", "", "| method | when to use it |", "| --- | --- |", *lines, ""]))
    return "\n".join(parts)


def _as_typed(node: Any) -> Any:
    """Allow what the loader allows: one item for a list, a word for some sections, and any scalar for text."""
    if isinstance(node, list):
        return [_as_typed(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _as_typed(value) for key, value in node.items() if key != "title" or isinstance(value, dict)}
    about = {key: node[key] for key in ("description", "default") if key in node}
    if str(node.get("$ref")).rpartition("/")[2] in _one_word_sections():
        return about | {"anyOf": [{"$ref": node["$ref"]}, {"type": ["string", "number"]}]}
    if node.get("type") == "array" and "items" in node:
        return about | {"anyOf": [{"type": "array", "items": node["items"]}, node["items"]]}
    if node.get("type") == "string" and "enum" not in node:
        return node | {"type": ["string", "number", "boolean"]}
    return node


def _one_word_sections() -> set[str]:
    """Those with a validator of their own that sees the input first, and lets a word stand for the section."""
    found, waiting = set(), Section.__subclasses__()
    for section in waiting:
        waiting += section.__subclasses__()
        if sum(rule.info.mode == "before" for rule in section.__pydantic_decorators__.model_validators.values()) > 1:
            found.add(section.__name__)
    return found


def _sections(section: type[BaseModel], prefix: str, seen: set[type]) -> Iterator[str]:
    seen.add(section)
    lines, inner = [], []
    for name, field in section.model_fields.items():
        nested = _section_in(field.annotation)
        if nested and nested not in seen:
            inner.append((nested, f"{prefix}{name}.{'NAME.' if get_origin(field.annotation) is dict else ''}"))
        if field.description:
            default = "required" if field.is_required() else _written(field.default)
            meaning = " ".join(field.description.split()).replace("|", "\\|")
            lines.append(f"| `{prefix}{name}` | {default} | {meaning} |")
    heading = f"## `{prefix.rstrip('.')}`\n\n{(section.__doc__ or '').splitlines()[0]}" if prefix else "## The study"
    yield "\n".join([heading, "", "| key | default | meaning |", "| --- | --- | --- |", *lines, ""])
    for nested, inner_prefix in inner:
        yield from _sections(nested, inner_prefix, seen) if nested not in seen else ()


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def _written(default: Any) -> str:
    unset = default is None or isinstance(default, BaseModel) or default in ("", [], {})
    return "" if unset else f"`{json.dumps(default).strip(chr(34))}`"
