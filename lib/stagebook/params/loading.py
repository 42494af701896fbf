"""From a parameter file and command-line settings to checked parameters."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from pydantic import ValidationError

from stagebook.errors import InputError
from stagebook.params import document
from stagebook.params.schema import Params, SharedParams, study_name_from
from stagebook.params.source import Source

Setting = tuple[str, Any]


def load_params(file: Path | None, settings: Sequence[Setting] = (), *, shown_as: str = "") -> Params:
    """Read `file`, apply `settings` (dotted key and value) over it, and check the result."""
    where = shown_as or (file.name if file else "The command line")
    given = _gather(file, settings, where)
    if given.get("name") is None:
        given["name"] = study_name_from(file.stem if file else _source(given, where).stem)
    return check(Params, given, where)


def load_reading(file: Path | None, settings: Sequence[Setting]) -> SharedParams:
    """Only what says how a table is read and what of it is hidden, so the rest of a study may be unfinished."""
    where = file.name if file else "The command line"
    given = _gather(file, settings, where)
    if file is None and (others := sorted(set(given) - {"data", "columns"})):
        raise InputError(f'--set: only settings under data and columns apply here, not "{others[0]}".')
    kept = {key: given[key] for key in ("columns", "target", "task", "report") if given.get(key)}
    return check(SharedParams, kept | {"data": given.get("data") or {}}, where)


def parse_setting(text: str) -> Setting:
    """Split the `KEY=VALUE` of `--set`. A value in brackets, braces or quotes is YAML; any other is taken as typed."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError("--set takes KEY=VALUE, as in --set modeling.effort=quick.")
    if value.startswith(("[", "{", '"', "'")) or value in ("", "null"):
        return key, document.parse(value, f"--set {key}")
    return key, document.Unquoted(value)


def check(section: Any, given: Any, where: str) -> Any:
    """Validate settings, and word the first fault as the user would."""
    try:
        return section.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{where}: {_explain(error.errors()[0])}") from None


def _gather(file: Path | None, settings: Sequence[Setting], where: str) -> dict[str, Any]:
    given = _read(file, where) if file else {}
    for key, value in settings:
        _assign(given, key.split("."), value)
    return given


def _source(given: dict[str, Any], where: str) -> Source:
    return check(Source, given.get("data") or {}, f"{where}: data")


def _read(file: Path, where: str) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = stream.read(4 * document.MOST_CHARACTERS)  # a character takes up to four bytes
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}.") from None
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"], threshold=0.9).best()
    given = document.parse(str(text or ""), where)
    if not isinstance(given, dict):
        raise InputError(f"{where} holds no settings. It needs lines such as `data: sales.csv` and `target: price`.")
    return given


def _assign(given: dict[str, Any], keys: list[str], value: Any) -> None:
    first, *rest = keys
    if not rest:
        given[first] = value
        return
    if first == "data" and isinstance(given.get(first), str):
        given[first] = check(Source, given[first], "data").model_dump(exclude_defaults=True)
    if not isinstance(given.get(first), dict):
        given[first] = {}
    _assign(given[first], rest, value)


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
