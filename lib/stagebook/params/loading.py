"""From a parameter file and command-line settings to checked parameters."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stagebook.errors import InputError
from stagebook.language import N_, language, speaking, tr, with_commas
from stagebook.params import document
from stagebook.params.default_task import implied_task
from stagebook.params.language import language_in
from stagebook.params.layers import Layer, assigned, layers_of, merged
from stagebook.params.schema import Params, SharedParams, study_name_from
from stagebook.params.source import Source

Setting = tuple[str, Any]
WANTED = {
    **dict.fromkeys(
        ["model_type", "dict_type"], N_("it should hold settings of its own, as in `{key}: {{key: value}}`")
    ),
    **dict.fromkeys(
        ["int_type", "int_parsing", "int_from_float", "int_parsing_size"], N_("it should be a plain integer")
    ),
    **dict.fromkeys(["float_type", "float_parsing"], N_("it should be a plain number")),
    **dict.fromkeys(["bool_type", "bool_parsing"], N_("it should be true or false")),
    **dict.fromkeys(["list_type", "tuple_type"], N_("it should be a plain list")),
    "finite_number": N_("it should be a finite number"),
    "string_type": N_("it should be one value"),
    "literal_error": N_("it should be {choices}"),
    "greater_than": N_("it should be greater than {gt}"),
    "greater_than_equal": N_("it should be greater than or equal to {ge}"),
    "less_than": N_("it should be less than {lt}"),
    "less_than_equal": N_("it should be less than or equal to {le}"),
    "too_short": N_("it should list at least {min_length}"),
    "too_long": N_("it should list at most {max_length}"),
}
"""By the type of pydantic's error, whose own messages are in English."""


def load_params(file: Path | None, settings: Sequence[Setting] = (), *, shown_as: str = "") -> Params:
    """Read `file`, apply `settings` (dotted key and value) over it, and check the result in its own language."""
    where = shown_as or (file.name if file else "")
    given, layers = _gather(file, settings, where or tr("The command line"))
    with speaking(_language_of(given)):
        where = where or tr("The command line")
        if given.get("name") is None:
            given["name"] = study_name_from(file.stem if file else _source(given, where).stem)
        return check(Params, given, where, layers)


def load_reading(file: Path | None, settings: Sequence[Setting]) -> SharedParams:
    """Only what says how a table is read and what of it is hidden, so the rest of a study may be unfinished."""
    where = file.name if file else tr("The command line")
    given, layers = _gather(file, settings, where)
    given |= {"task": task} if (task := implied_task(given)) else {}
    of_target = ("target", "target_from", "cleaning") if given.get("target_from") else ()
    of_task = ("task", "target", task) if task else ()
    if file is None and (others := sorted(set(given) - {"data", "columns", *of_target, *of_task})):
        raise InputError(tr('--set: only settings under data and columns apply here, not "{key}".', key=others[0]))
    kept = {
        key: given[key] for key in ("objective", "columns", "target", "task", "report", *of_target) if given.get(key)
    }
    with speaking(_language_of(given)):
        return check(SharedParams, kept | {"data": given.get("data") or {}}, where, layers)


def parse_setting(text: str) -> Setting:
    """Split the `KEY=VALUE` of `--set`. A value in brackets, braces or quotes is YAML; any other is taken as typed."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(tr("--set takes KEY=VALUE, as in --set modeling.effort=quick."))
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
            culprit = (
                where
                if last == len(layers) - 1
                else tr("{base}, which {where} extends", base=layers[last].where, where=where)
            )
    raise InputError(tr("{subject}: {said}", subject=culprit, said=_explain(fault)))


def _faults(given: dict[str, Any]) -> list[tuple[Any, str]]:
    try:
        Params.model_validate(given)
    except ValidationError as error:
        return [(fault["loc"], fault["msg"]) for fault in error.errors()]
    return []


def _gather(file: Path | None, settings: Sequence[Setting], where: str) -> tuple[dict[str, Any], list[Layer]]:
    own = document.read(file, where) if file else {}
    with speaking(_language_of(own)):
        layers = layers_of(Layer(file, where, own | {key: value for key, value in settings if key == "extends"}))
    given = merged(layers)
    for key, value in settings:
        if key != "extends":
            given = assigned(given, key.split("."), value)
    return given, layers


def _language_of(given: dict[str, Any]) -> str:
    """For their faults. Settings that do not say leave it as it is."""
    return language_in(given) if given.get("objective") or given.get("report") else language()


def _source(given: dict[str, Any], where: str) -> Source:
    return check(Source, given.get("data") or {}, tr("{subject}: {said}", subject=where, said="data"))


def _explain(fault: Any) -> str:
    key = ".".join(str(part) for part in fault["loc"] if isinstance(part, str) and not re.search(r"[\[\]]", part))
    if fault["type"] == "value_error":
        message = fault["msg"].removeprefix("Value error, ")
        return tr("{subject}: {said}", subject=key, said=message) if key else message
    if fault["type"] == "missing":
        return tr("{key} is not set, and is required.", key=key)
    wanted = fault["msg"].replace("Input should", "it should")
    if template := WANTED.get(fault["type"]):
        limits = {
            name: f"{limit:.12g}" for name, limit in fault.get("ctx", {}).items() if isinstance(limit, int | float)
        }
        choices = re.findall(r"'[^']*'", fault.get("ctx", {}).get("expected", ""))
        either = tr(" or ").join(filter(None, [with_commas(choices[:-1]), *choices[-1:]]))
        wanted = tr(template, key=key, choices=either, **limits)
    if isinstance(fault["input"], str) and not key.startswith("data"):
        return tr('{key} is "{typed}": {wanted}.', key=key, typed=fault["input"], wanted=wanted)
    return tr("{key} is wrong: {wanted}.", key=key, wanted=wanted)
