"""Importing large libraries in less time, which is most of what a small study costs."""

import gc
import sys
from collections.abc import Collection
from pkgutil import resolve_name
from typing import Any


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


class _Hider:
    def __init__(self, hidden: Collection[str]) -> None:
        self.hidden = hidden

    def find_spec(self, name: str, path: Any, target: Any = None, /) -> None:
        if name in self.hidden:
            raise ModuleNotFoundError(name, name=name)
