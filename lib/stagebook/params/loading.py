"""From a parameter file and command-line settings to checked parameters."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stagebook.errors import InputError
from stagebook.params import document
from stagebook.params.default_task import implied_task
from stagebook.params.layers import Layer, assigned, layers_of, merged
from stagebook.params.schema import Params, SharedParams, study_name_from
from stagebook.params.source import Source

Setting = tuple[str, Any]


def load_params(file: Path | None, settings: Sequence[Setting] = (), *, shown_as: str = "") -> Params:
    """Read `file`, apply `settings` (dotted key and value) over it, and check the result."""
    where = shown_as or (file.name if file else "The command line")
    given, layers = _gather(file, settings, where)
    if given.get("name") is None:
        given["name"] = study_name_from(file.stem if file else _source(given, where).stem)
    return check(Params, given, where, layers)


def load_reading(file: Path | None, settings: Sequence[Setting]) -> SharedParams:
    """Only what says how a table is read and what of it is hidden, so the rest of a study may be unfinished."""
    where = file.name if file else "The command line"
    given, layers = _gather(file, settings, where)
    given |= {"task": task} if (task := implied_task(given)) else {}
    of_target = ("target", "target_from", "cleaning") if given.get("target_from") else ()
    of_task = ("task", "target", task) if task else ()
    if file is None and (others := sorted(set(given) - {"data", "columns", *of_target, *of_task})):
        raise InputError(f'--set: only settings under data and columns apply here, not "{others[0]}".')
    kept = {key: given[key] for key in ("columns", "target", "task", "report", *of_target) if given.get(key)}
    return check(SharedParams, kept | {"data": given.get("data") or {}}, where, layers)


def parse_setting(text: str) -> Setting:
    """Split the `KEY=VALUE` of `--set`. A value in brackets, braces or quotes is YAML; any other is taken as typed."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError("--set takes KEY=VALUE, as in --set modeling.effort=quick.")
    if value.startswith(("[", "{", '"', "'")) or value in ("", "null"):
        return key, document.parse(value, f"--set {key}")
    return key, document.Unquoted(value)


def check(section: Any, given: Any, where: str, layers: Sequence[Layer] = ()) -> Any:
    """Validate settings, and word the first fault as the user would. It may lie in one of their `layers`."""
    try:
        return section.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
    is_of_one_setting = fault["type"] != "missing" and (fault["loc"] or set(given) - set(section.model_fields))
    culprit = where
    if is_of_one_setting and len(layers) > 1:
        for last in reversed(range(len(layers))):  # the earliest file from which on the fault stands
            if (fault["loc"], fault["msg"]) not in _faults(merged(layers[: last + 1])):
                break
            culprit = where if last == len(layers) - 1 else f"{layers[last].where}, which {where} extends"
    raise InputError(f"{culprit}: {_explain(fault)}")


def _faults(given: dict[str, Any]) -> list[tuple[Any, str]]:
    try:
        Params.model_validate(given)
    except ValidationError as error:
        return [(fault["loc"], fault["msg"]) for fault in error.errors()]
    return []


def _gather(file: Path | None, settings: Sequence[Setting], where: str) -> tuple[dict[str, Any], list[Layer]]:
    own = document.read(file, where) if file else {}
    layers = layers_of(Layer(file, where, own | {key: value for key, value in settings if key == "extends"}))
    given = merged(layers)
    for key, value in settings:
        if key != "extends":
            given = assigned(given, key.split("."), value)
    return given, layers


def _source(given: dict[str, Any], where: str) -> Source:
    return check(Source, given.get("data") or {}, f"{where}: data")


def _explain(fault: Any) -> str:
    key = ".".join(str(part) for part in fault["loc"] if isinstance(part, str) and not re.search(r"[\[\]]", part))
    if fault["type"] == "value_error":
        message = fault["msg"].removeprefix("Value error, ")
        return f"{key}: {message}" if key else message
    if fault["type"] == "missing":
        return f"{key} is not set, and is required."
    found = fault["input"]
    shown = f'"{found}"' if isinstance(found, str) and not key.startswith("data") else "wrong"
    if fault["type"] in ("model_type", "dict_type"):
        return f"{key} is {shown}: it should hold settings of its own, as in `{key}: {{key: value}}`."
    wanted = re.sub(r", unable to .*", "", fault["msg"]).replace("Input should", "it should")
    return f"{key} is {shown}: {wanted.replace('a valid string', 'one value').replace('a valid ', 'a plain ')}."
