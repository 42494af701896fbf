"""The parameters as the manifest page shows them."""

import re
from collections.abc import Callable, Collection
from pathlib import PureWindowsPath
from typing import Any

from stagebook.display import aliases
from stagebook.errors import InputError
from stagebook.params.query import without_literals
from stagebook.params.secrets import HIDDEN, SECRET_NAME, without_secrets
from stagebook.params.source import Source
from stagebook.site.spelling import key_of

ON_ITS_SCALE = {"min", "max", "fill", "sentinels", "allowed", "binarize", "edges", "labels", "order"}
"""The settings of a column that hold values of it."""
RULES = {"drop_rows", "formulas"}

StandIn = Callable[[str, str], str | None]
"""From a private column and a value of it as typed, what a rule may say in its place, or None to hide it."""


def publishable(
    params: dict[str, Any], source: str, private: Collection[str] = (), stand_in: StandIn = lambda *_: None
) -> dict[str, Any]:
    """Parameters without addresses, a query's literals, absolute paths, secrets, or values of `private` columns."""
    private = [*private, *params.get("columns", {}).get("private", [])]
    params = params | {
        key: _without_thresholds(params[key], private, stand_in) for key in ("cleaning", "features") if key in params
    }
    if any(key_of(name) in key_of(params.get("target_from") or "") for name in private):
        params = params | {"target_from": aliases.HIDDEN}
    data = _labelled(params["data"], source)
    custom = {"custom": _masked(params["custom"])} if "custom" in params else {}
    return _unplaced({key: value for key, value in params.items() if key != "compute"} | {"data": data} | custom)


def rule_without_values(rule: str, private: Collection[str], stand_in: StandIn) -> str:
    """A condition or a formula that tells no value of a `private` column, however that was typed."""
    from stagebook.table.expressions import parse_expression  # which loads pandas

    try:
        parsed = parse_expression(rule)
    except InputError:
        return aliases.HIDDEN if private else rule
    texts = {
        key: (column and stand_in(column, parsed.terms[key].text)) or aliases.HIDDEN
        for key, column in parsed.values_beside(private).items()
    }
    return parsed.rewritten(texts)


def _labelled(data: dict[str, Any], label: str = "") -> dict[str, Any]:
    """A source with its label in place of its address, and so for each source within it."""
    label = label or Source.model_validate(data).label()
    shown = {key: label if key in ("path", "url", "sql") and value else value for key, value in data.items()}
    if data.get("query"):
        shown["query"] = without_literals(data["query"])
    if data.get("stack"):
        shown["stack"] = [_labelled(part) for part in data["stack"]]
    if data.get("tables"):
        shown["tables"] = {name: _labelled(part) for name, part in data["tables"].items()}
    return shown


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: HIDDEN if SECRET_NAME.search(key) else _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return re.sub(r"(?<=://)[^/\s]*@|\?\S+=\S+", "", without_secrets(value)) if isinstance(value, str) else value


def _unplaced(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unplaced(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unplaced(item) for item in value]
    return f"…/{PureWindowsPath(value).name}" if isinstance(value, str) and PureWindowsPath(value).root else value


def _without_thresholds(
    value: Any, private: Collection[str], stand_in: StandIn, key: str = "", *, is_private: bool = False
) -> Any:
    """`is_private` says that these are the settings of a private column."""
    if isinstance(value, dict):
        names = set(map(key_of, private)) if key == "columns" else set()
        return {
            name: _without_thresholds(
                item, private, stand_in, key if key in RULES else name, is_private=is_private or key_of(name) in names
            )
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_without_thresholds(item, private, stand_in, key, is_private=is_private) for item in value]
    if key in RULES and private and isinstance(value, str):
        return rule_without_values(value, private, stand_in)
    return aliases.HIDDEN if is_private and key in ON_ITS_SCALE and value is not None else value
