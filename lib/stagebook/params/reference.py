"""The parameter reference and the JSON Schema, both generated from the schema."""
# untranslated: the generated references are in English

import ast
import inspect
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from stagebook.params import cleaning, feature_methods, modeling, validation
from stagebook.params.schema import Params
from stagebook.params.section import Section, section_in
from stagebook.registry import tasks

METHODS: dict[str, Mapping[str, Any]] = {
    "Filling gaps (`cleaning.impute`)": cleaning.IMPUTATIONS,
    "Finding outliers (`cleaning.outliers.rule`)": cleaning.OUTLIER_RULES,
    "Treating outliers (`cleaning.outliers.action`)": cleaning.OUTLIER_ACTIONS,
    **feature_methods.METHODS,
    **modeling.METHODS,
    **validation.METHODS,
    **{title: methods for task in tasks().values() for title, methods in task.methods.items()},
}
INTRODUCTION = """\
# Parameter reference

<!-- Generated from lib/stagebook/params by `invoke docs`. -->

A parameter file is YAML. Only `data` is required, here or in a file that this one `extends`. An unknown or
repeated key is refused, with the nearest match. `--set KEY=VALUE` overrides any key by its dotted name.

Values mean what they look like: `positive: no` is the label "no", `010` keeps its zero and `1e-3` is a number.
Under `custom`, numbers, `true`, `false` and `none` are converted, and all else is text. A list of one item may be
written as that item. A file may hold up to 1,000,000 characters and 100,000 values, 30 levels deep.

For completion in an editor, start the file with `# yaml-language-server: $schema=schema.json`. A new project has
that file in `params/`, and `stagebook schema` prints it.
"""
NUMBER_AS_TEXT = r"^\s*[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"
WHOLE_NUMBER_AS_TEXT = r"^\s*[-+]?\d[\d_]*(\.0+)?\s*$"
BOOLEAN_WORDS = ("true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "1", "0")
"""Those that pydantic reads."""
LIMITS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
NULL = {"type": "null"}
NOTES = ("description", "default")


def json_schema() -> str:
    schema = {"$schema": _AsTyped.schema_dialect} | Params.model_json_schema(schema_generator=_AsTyped)
    del schema["required"]  # with `extends`, another file may give the data
    return json.dumps(schema, indent=1, ensure_ascii=False) + "\n"


def reference_page() -> str:
    parts = [INTRODUCTION, *_sections(Params, "", set())]
    for title, methods in METHODS.items():
        lines = [f"| `{name}` | {getattr(method, 'advice', method)} |" for name, method in methods.items()]
        parts.append("\n".join([f"## {title}", "", "| method | when to use it |", "| --- | --- |", *lines, ""]))
    return "\n".join(parts)


class _AsTyped(GenerateJsonSchema):
    """Allows each spelling that the loader takes, and not only the one that it turns them into."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        """pydantic leaves a limit on a validated number under its own name, which editors ignore."""
        return {LIMITS.get(key, key): value for key, value in super().generate_inner(schema).items()}

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return super().int_schema(schema) | {"type": ["integer", "string"], "pattern": WHOLE_NUMBER_AS_TEXT}

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return super().float_schema(schema) | {"type": ["number", "string"], "pattern": NUMBER_AS_TEXT}

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of({"type": "boolean"}, {"enum": [0, 1]}, _in_any_spelling(BOOLEAN_WORDS))

    def literal_schema(self, schema: Any) -> JsonSchemaValue:
        """The plain list stays, for an editor to offer."""
        return _any_of({"enum": schema["expected"]}, _in_any_spelling(schema["expected"]))

    def list_schema(self, schema: Any) -> JsonSchemaValue:
        listed = super().list_schema(schema)
        return _any_of(listed, listed["items"])

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        """Where each name has a section, a name with nothing under it will do."""
        mapping = super().dict_schema(schema)
        values = mapping.get("additionalProperties")
        if isinstance(values, dict) and "$ref" in values:
            mapping["additionalProperties"] = _any_of(values, {"enum": [None, "", []]})
        return mapping

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        """A key with no value keeps its default, and one key's value may stand for some sections."""
        section = super().model_schema(schema)
        del section["title"]
        keys = section["properties"]
        for key, meaning in _meanings(schema["cls"]).items():
            keys[key]["description"] = meaning
        values = _any_of(*(_without_notes(keys[key]) for key in _short_form_keys(schema["cls"])))
        short_forms = [choice for choice in values["anyOf"] if choice != NULL]
        for key in set(keys) - set(section.get("required", [])):
            if NULL not in keys[key].get("anyOf", []):
                keys[key] = _or(keys[key], NULL)
        return _or(section, *short_forms) if short_forms else section


def _meanings(section: type[BaseModel]) -> dict[str, str]:
    """The docstring under each field. pydantic could collect them, but would do so at the start of every command."""
    found = {}
    for base in (base for base in reversed(section.__mro__) if issubclass(base, Section)):
        module = ast.parse(inspect.getsource(sys.modules[base.__module__]))
        own = (node.body for node in module.body if isinstance(node, ast.ClassDef) and node.name == base.__name__)
        for line, following in pairwise(next(own, [])):
            match line, following:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return {name: found[name] for name in section.model_fields if name in found}


def _in_any_spelling(words: Iterable[str]) -> JsonSchemaValue:
    """In any letter case, with - or a space for _. A JSON Schema's patterns have no flags."""

    def either(character: str) -> str:
        if character.isalpha():
            return f"[{character.upper()}{character.lower()}]"
        return "[-_ ]" if character == "_" else re.escape(character)

    spellings = "|".join("".join(map(either, word)) for word in words)
    return {"type": "string", "pattern": rf"^\s*({spellings})\s*$"}


def _short_form_keys(section: type[BaseModel]) -> list[str]:
    """The keys that a word, a number or a list fills when it stands for the section, found by trying each."""
    keys: set[str] = set()
    for trial in ("word", "2", ["1", "2"]):
        try:
            keys |= section.model_validate(trial).model_fields_set
        except ValidationError as error:
            keys |= {str(fault["loc"][0]) for fault in error.errors() if fault["loc"]}
    return sorted(keys)


def _or(schema: JsonSchemaValue, *others: JsonSchemaValue) -> JsonSchemaValue:
    """With the description and the default on the outside, where an editor looks for them."""
    notes = {key: schema[key] for key in NOTES if key in schema}
    return notes | _any_of(_without_notes(schema), *others)


def _without_notes(schema: JsonSchemaValue) -> JsonSchemaValue:
    return {key: value for key, value in schema.items() if key not in NOTES}


def _any_of(*schemas: JsonSchemaValue) -> JsonSchemaValue:
    choices: list[JsonSchemaValue] = []
    for schema in schemas:
        inner = schema["anyOf"] if list(schema) == ["anyOf"] else [schema]
        choices += [choice for choice in inner if choice not in choices]
    return {"anyOf": choices}


def _sections(section: type[BaseModel], prefix: str, seen: set[type]) -> Iterator[str]:
    seen.add(section)
    lines, inner, meanings = [], [], _meanings(section)
    for name, field in section.model_fields.items():
        nested = section_in(field.annotation)
        if nested and nested not in seen:
            by_name = get_origin(field.annotation) is dict
            inner.append((nested, f"{prefix}{name}.NAME." if by_name else f"{prefix}{name}."))
        if name in meanings:
            default = "required" if field.is_required() else _default_text(field.default)
            meaning = " ".join(meanings[name].split()).replace("|", "\\|")
            lines.append(f"| `{prefix}{name}` | {default} | {meaning} |")
    heading = f"## `{prefix.rstrip('.')}`\n\n{(section.__doc__ or '').splitlines()[0]}" if prefix else "## The study"
    yield "\n".join([heading, "", "| key | default | meaning |", "| --- | --- | --- |", *lines, ""])
    for nested, inner_prefix in inner:
        if nested not in seen:
            yield from _sections(nested, inner_prefix, seen)


def _default_text(default: Any) -> str:
    unset = default is None or isinstance(default, BaseModel) or default in ("", [], {})
    if unset:
        return ""
    return f"`{default}`" if isinstance(default, str) else f"`{json.dumps(default)}`"
