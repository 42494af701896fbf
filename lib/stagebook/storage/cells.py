"""Functions and classes that were defined in a notebook's cells, as the source of a module that stands alone.

The module holds their definitions, and the imports, helpers and constants that they use. A constant is written as the
value that it has, so that nothing is computed or read again where the module is loaded.
"""

import ast
import builtins
import hashlib
import inspect
import linecache
import symtable
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.storage import history
from stagebook.storage.literals import IMPORTS, NoLiteralError, literal

PREFIX = "stagebook_cells_"
TRUST_WORD = "cells"
"""What `--trust` takes for all the cells' code in a file."""
MOST_CHARACTERS = 20_000_000
MOVE_TO_LIB = N_("Put it in a module under lib/, and import it from there.")

sources: dict[str, str] = {}
"""Of the modules that this process has loaded, by their names."""


def is_from_cells(dotted_name: str) -> bool:
    return dotted_name.startswith(("__main__.", PREFIX))


def module_name(source: str) -> str:
    return PREFIX + hashlib.sha256(source.encode()).hexdigest()[:32]


def source_for(names: Iterable[str]) -> str:
    """A module that defines these names of the notebook."""
    module = _Module()
    for name in sorted(names):
        if name.endswith("<lambda>"):
            raise InputError(tr("A lambda has no name by which to save it. Write it with def."))
        if name not in history.namespace():
            raise InputError(
                tr("{name} is defined inside a function or a class. Define it at the top level of a cell.", name=name)
            )
        module.add(name, name)
    source = "\n".join([*sorted(module.imports), "", *module.parts.values()])
    if len(source) > MOST_CHARACTERS:
        raise InputError(
            tr(
                "The constants that {names} uses are over 20 MB. {advice}",
                names=", ".join(sorted(names)),
                advice=tr(MOVE_TO_LIB),
            )
        )
    return source


def install(source: str) -> str:
    """Run the source as a module, once, and give its name."""
    name = module_name(source)
    if name not in sources:
        module = sys.modules[name] = ModuleType(name)
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)  # for tracebacks
        exec(compile(source, name, "exec"), vars(module))
        cloudpickle.register_pickle_by_value(module)  # a worker that is no fork cannot import it
        sources[name] = source
    return name


class _Module:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.parts: dict[str, str] = {}
        """Each name's statement, after those that it needs."""
        self._seen: set[str] = set()
        self._from_rows = history.names_made_from_rows()

    def add(self, name: str, user: str) -> None:
        """`user` is the function or class that needs the name."""
        if name in self._seen:
            return
        self._seen.add(name)
        value = history.namespace()[name]
        if isinstance(value, ModuleType):
            self.imports.add(f"import {value.__name__} as {name}")
        elif home := _importable_from(value):
            self.imports.add(history.import_of(name) or f"from {home} import {value.__name__} as {name}")
        elif definition := _definition(name, value):
            self._add_statement(name, definition, name)
        elif name in self._from_rows and not _names_columns(value):
            raise _learned_from_rows(name, value, user)
        else:
            self._add_value(name, value, user)

    def _add_value(self, name: str, value: Any, user: str) -> None:
        try:
            text = literal(value)
        except NoLiteralError:
            if imported := history.import_of(name):
                self.imports.add(imported)
                return
            if (assignment := history.sole_assignment(name)) is None:
                raise InputError(
                    tr(
                        "{user} uses {name}, a {kind} that cannot be written as source. {advice}",
                        user=user,
                        name=name,
                        kind=type(value).__name__,
                        advice=tr(MOVE_TO_LIB),
                    )
                ) from None
            self._add_statement(name, assignment, user)
        else:
            self.imports |= {line for alias, line in IMPORTS.items() if f"{alias}." in text}
            self.parts[name] = f"{name} = {text}\n"

    def _add_statement(self, name: str, source: str, user: str) -> None:
        for used in sorted(_globals_in(symtable.symtable(source, name, "exec")) - {name}):
            if used in history.namespace():
                self.add(used, user)
            elif used == "display":  # IPython adds it to the builtins
                self.imports.add("from IPython.display import display")
            elif not hasattr(builtins, used):
                raise InputError(tr("{user} uses {used}, which no cell above has defined.", user=user, used=used))
        self.imports |= {f"import {module}" for module in _submodules_in(source)}
        self.parts[name] = f"{source}\n"


def _importable_from(value: Any) -> str | None:
    home, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not isinstance(home, str) or not isinstance(name, str) or is_from_cells(f"{home}."):
        return None
    return home if getattr(sys.modules.get(home), name, None) is value else None


def _definition(name: str, value: Any) -> str | None:
    """The `def` or `class` statement, with its decorators. It is without comments, so editing one reruns no stage."""
    is_named = getattr(value, "__qualname__", None) == name and getattr(value, "__module__", None) == "__main__"
    last = history.last_definition(name)
    if is_named and last is None and history.sole_assignment(name):
        return None  # as in `f = cache(f)`
    statement = (_statement_of(value) if is_named else None) or last
    return ast.unparse(statement) if statement else None


def _statement_of(value: Any) -> ast.stmt | None:
    """Found by where its code was compiled, so it is the one that ran. A class is found by one of its methods."""
    for function in _functions_in(value):
        code = function.__code__
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename)))):
                if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == value.__name__:
                    first = min(one.lineno for one in (node, *node.decorator_list))
                    if first <= code.co_firstlineno <= (node.end_lineno or first):
                        return node
    return None


def _functions_in(value: Any) -> list[FunctionType]:
    members = list(vars(value).values()) if inspect.isclass(value) else [value]
    unwrapped = (inspect.unwrap(member.fget if isinstance(member, property) else member) for member in members)  # type: ignore[arg-type]
    return [one for one in unwrapped if isinstance(one, FunctionType) and one.__module__ == value.__module__]


def check_same_code(used: Any, saved: Any) -> None:
    """Code is saved by its name, which may by now mean something other than what was tried."""
    parts = [one for one in getattr(used, "__mro__", [used]) if one.__module__ == "__main__"]
    functions = [function for part in parts for function in _functions_in(part)]
    # What returns from a worker that is no fork has lost the place of its source, and cannot be compared.
    if parts and all(map(_statement_of, functions)) and _outline(used) != _outline(saved):
        name = used.__name__
        raise InputError(
            tr(
                "The {name} that is in use is not what its definition now gives: it, or a constant in its defaults, "
                "was changed later. Make every change in the definition itself, and run the cells again from there.",
                name=name,
            )
        )


def _outline(value: Any) -> Any:
    """What a function or class from a cell does, to compare with what its saved source gives."""
    if inspect.isclass(value):
        own = [kind for kind in value.__mro__ if is_from_cells(f"{kind.__module__}.")]
        methods = [{one.__name__: _outline(one) for one in _functions_in(kind)} for kind in own]
        constants = [
            {name: text for name, item in vars(kind).items() if name[0] != "_" and (text := _written(item))}
            for kind in own
        ]
        return methods, constants
    function = inspect.unwrap(value)
    statement = _statement_of(function)
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return statement and ast.unparse(statement), list(map(_written, defaults))


def _written(value: Any) -> str | None:
    with suppress(NoLiteralError):
        return literal(value)
    return None


def _rebuild_cached(cached: Any) -> Any:
    """A function under `functools.cache` is pickled by its name, which a worker that is no fork cannot import."""
    if not is_from_cells(f"{cached.__module__}."):
        return cached.__qualname__
    return _cached, (cached.__wrapped__, cached.cache_parameters())


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return lru_cache(**settings)(function)


cloudpickle.Pickler.dispatch_table[type(lru_cache(len))] = _rebuild_cached


def _globals_in(scope: symtable.SymbolTable) -> set[str]:
    found = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()}
    return {name for name in found.union(*map(_globals_in, scope.get_children())) if not name.startswith("__")}


def _submodules_in(source: str) -> set[str]:
    """Such as `scipy.special`, which importing `scipy` alone may not load."""
    chains = (ast.unparse(node) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute))
    return {chain for chain in chains if chain in sys.modules}


def _names_columns(value: Any) -> bool:
    """Column names may come from the rows, since they tell nothing about them."""
    tables = (one for one in history.namespace().values() if hasattr(type(one), "columns") and hasattr(one, "iloc"))
    columns = {name for table in tables for name in table.columns}
    if isinstance(value, str):
        return value in columns
    is_listing = isinstance(value, list | tuple | set) or type(value).__name__ == "Index"
    return is_listing and all(isinstance(one, str) and one in columns for one in value)


def _learned_from_rows(name: str, value: Any, user: str) -> InputError:
    if history.is_study(value):
        return InputError(
            tr(
                "{user} uses {name}, which new rows do not come with. Take what it needs into a constant above it:",
                user=user,
                name=name,
            )
            + f'\n\n    LIMIT = {name}.params.custom["limit"]'
        )
    return InputError(
        tr(
            "{user} uses {name}, which comes from the study's rows. Validation would then score rows that the model "
            "has already learned from. Use the argument that it is given. To learn something from the rows, add a "
            "step to the pipeline, which is fitted in each fold: StandardScaler, KBinsDiscretizer, "
            "sb.GroupedTargetEncoder, or a class of your own with fit and transform.",
            user=user,
            name=name,
        )
    )
