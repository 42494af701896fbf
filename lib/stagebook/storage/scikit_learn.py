"""Carrying scikit-learn's objects from one of its releases to another, which it does not do itself.

Whether that has worked is told by the answers stored in a model file, and for format 1 by the fixtures.
"""

import inspect
import sys
from functools import cache
from typing import Any

LEAF = -1
NUMERIC_SPLIT = 0
"""Values of a node's `split_kind`, which came with categorical splits in 1.10. A leaf's `left_child` is -1 too."""


def home_of(name: str) -> str:
    """Its classes live in private modules, which move between releases. Importing skops has loaded them all."""
    module, _, short = name.rpartition(".")

    def defines(candidate: str) -> bool:
        found = getattr(sys.modules.get(candidate), "__dict__", {}).get(short)
        return getattr(found, "__module__", None) == candidate

    if defines(module):
        return name
    homes = [other for other in sorted(sys.modules) if other.startswith("sklearn.") and defines(other)]
    parts = set(module.split("."))
    nearest = max(homes, key=lambda other: len(parts.intersection(other.split("."))), default=module)
    return f"{nearest}.{short}"


def complete(estimator: Any) -> Any:
    """Gives it what its own release lacked. Without the defaults of new parameters it cannot even be shown."""
    kind: Any = type(estimator)
    for name, default in _defaults(kind).items():
        if not hasattr(estimator, name):
            setattr(estimator, name, default)
    if hasattr(estimator, "tree_") and hasattr(estimator, "categorical_features"):
        vars(estimator).setdefault("is_categorical_", None)
    return estimator


def build_tree(arguments: tuple[Any, ...], state: dict[str, Any]) -> Any:
    """A `tree_` in the layout of the installed release. 1.10 added an argument and two fields, for categories."""
    import numpy as np

    tree_class, argument_count, layout = _tree_layout()
    saved = state["nodes"]
    if len(arguments) < argument_count:
        arguments = (*arguments, np.full(arguments[0], -1, np.intp))  # no feature has categories
    elif len(arguments) > argument_count:
        if (arguments[3] >= 0).any():
            raise ValueError("this scikit-learn has no trees with categorical features")
        arguments = arguments[:argument_count]
    nodes = np.zeros(len(saved), layout)
    for field in set(layout.names) & set(saved.dtype.names):
        nodes[field] = saved[field]
    if "split_kind" in set(layout.names) - set(saved.dtype.names):
        nodes["split_kind"] = np.where(saved["left_child"] == LEAF, LEAF, NUMERIC_SPLIT)
    tree = tree_class(*arguments)
    tree.__setstate__(state | {"nodes": nodes})
    return tree


def is_native_tree(argument_count: int) -> bool:
    return argument_count == _tree_layout()[1]


@cache
def _tree_layout() -> tuple[type, int, Any]:
    """The class of a `tree_` here, the number of its arguments, and the dtype of its nodes."""
    from sklearn.tree import DecisionTreeRegressor

    tree_class, arguments, state = DecisionTreeRegressor(random_state=0).fit([[0]], [0]).tree_.__reduce__()
    return tree_class, len(arguments), state["nodes"].dtype


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters
    return {name: one.default for name, one in parameters.items() if one.default is not one.empty}
