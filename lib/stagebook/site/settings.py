"""The parameters as the manifest page shows them."""

import re
from collections.abc import Collection
from pathlib import PureWindowsPath
from typing import Any

from stagebook.display import aliases
from stagebook.params.query import without_literals
from stagebook.params.secrets import HIDDEN, SECRET_NAME, without_secrets
from stagebook.params.source import Source
from stagebook.site.spelling import key_of

ON_ITS_SCALE = {"min", "max", "fill", "sentinels", "allowed", "binarize", "edges", "labels", "order"}
"""The settings of a column that hold values of it."""
RULES = {"drop_rows", "formulas"}
LITERAL = re.compile(r"""(['"])\d{4}-\d\d[^'"]*\1|(['"`]).*?\2|(?<![\w.])\d[\d_.]*(?:e[-+]?\d+)?(?!\w)""")
"""A date, another string, or a number."""


def publishable(params: dict[str, Any], source: str, private: Collection[str] = ()) -> dict[str, Any]:
    """Parameters without addresses, a query's literals, absolute paths, secrets, or thresholds of `private` columns."""
    private = [*private, *params.get("columns", {}).get("private", [])]
    params = params | {
        key: _without_thresholds(params[key], private) for key in ("cleaning", "features") if key in params
    }
    if any(key_of(name) in key_of(params.get("target_from") or "") for name in private):
        params = params | {"target_from": aliases.HIDDEN}
    data = _labelled(params["data"], source)
    custom = {"custom": _masked(params["custom"])} if "custom" in params else {}
    return _unplaced({key: value for key, value in params.items() if key != "compute"} | {"data": data} | custom)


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


def _without_thresholds(value: Any, private: Collection[str], key: str = "", *, is_private: bool = False) -> Any:
    """`is_private` says that these are the settings of a private column."""
    if isinstance(value, dict):
        names = set(map(key_of, private)) if key == "columns" else set()
        return {
            name: _without_thresholds(
                item, private, key if key in RULES else name, is_private=is_private or key_of(name) in names
            )
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_without_thresholds(item, private, key, is_private=is_private) for item in value]
    if key in RULES and any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", str(value)) for name in private):
        return LITERAL.sub(lambda found: found[0] if found[2] else aliases.HIDDEN, value)
    return aliases.HIDDEN if is_private and key in ON_ITS_SCALE and value is not None else value
