"""Importing large libraries in less time, which is most of what a small study costs."""

import gc
import sys
from collections import defaultdict
from collections.abc import Collection
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

SCIPY_DOCS = "scipy._lib._docscrape"
SEARCHED_BY_SKOPS = "scipy.special"
"""skops looks for each of its functions in every module that was loaded before it, so it is best loaded early."""


def import_quickly(*modules: str, without: Collection[str] = ()) -> None:
    """With no garbage collection meanwhile, and as if the optional packages in `without` were not installed.

    `package:name` loads whichever module of a lazy package holds that name.
    """
    collecting = gc.isenabled()
    gc.disable()
    sys.meta_path.insert(0, hider := _Hider(without))
    try:
        for name in modules:
            resolve_name(name if ":" in name else f"{name}:")
    finally:
        sys.meta_path.remove(hider)
        if collecting:
            gc.enable()


def preload(*modules: str, without: Collection[str] = ()) -> None:
    """For a process's start: later collections, also in its forks, neither scan what is loaded nor copy its pages."""
    import_quickly(*modules, without=without)
    gc.freeze()


def leave_scipy_docstrings() -> None:
    """For a process of our own, before SciPy loads. Never for a user's, where `help` should show them whole.

    SciPy spends half of its import on parsing its docstrings, to add standard notes. This leaves them as they were
    written. Its decorators then find empty sections, as they do under `python -OO`. If SciPy's parser moves, nothing
    happens.
    """
    if _DocsFinder not in sys.meta_path:
        sys.meta_path.insert(0, _DocsFinder)


class _DocsFinder:
    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None, /) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == SCIPY_DOCS else None
        if not (spec and isinstance(spec.loader, SourceFileLoader)):
            return None
        spec.loader = _DocsLoader(name, spec.loader.path)
        return spec


class _DocsLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if hasattr(module, "FunctionDoc"):
            vars(module)["FunctionDoc"] = _UnparsedDoc


class _UnparsedDoc(defaultdict[str, list[Any]]):
    def __init__(self, function: Any, *_: Any, **__: Any) -> None:
        super().__init__(list)
        self.text = function.__doc__ or ""

    def __str__(self) -> str:
        return f"\n{self.text}"  # SciPy drops the first line, which is the signature


class _Hider:
    def __init__(self, hidden: Collection[str]) -> None:
        self.hidden = hidden

    def find_spec(self, name: str, path: Any, target: Any = None, /) -> None:
        if name in self.hidden:
            raise ModuleNotFoundError(name, name=name)
