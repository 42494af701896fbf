"""Saving estimators and other objects without pickle.

A skops file is a zip of arrays and `schema.json`, a tree with a node for each object. skops writes and builds that
tree. In between, its names are checked and translated here.
"""

import io
import json
import sys
import warnings
import zipfile
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from stagebook.errors import InputError
from stagebook.importing import SEARCHED_BY_SKOPS, import_quickly
from stagebook.language import tr
from stagebook.storage import cells, format1, names, scikit_learn, trust

Node = dict[str, Any]

SCHEMA = "schema.json"
ABOUT = "stagebook.json"
"""Only a model file has this member."""
FORMAT = 2
FORMAT_KEY = "stagebook_format"
"""In the root of the schema. Format 1 has none."""
OLDEST_PROTOCOL = 2
"""Of skops 0.16, which wrote format 1. Earlier protocols name functions in other places."""
SAFE_KEY_TYPES = {"builtins.str", "builtins.int"}


class MissingTypeError(ImportError):
    """A class or function that a file names cannot be imported."""

    name: str


@cache
def skops_io() -> Any:
    """`skops.io`, whose import walks all of scikit-learn and searches every loaded module for SciPy's functions.

    It takes seconds less if SciPy is loaded first, and if the walk is kept from loading Dask, PyTorch and pytest.
    """
    import_quickly(SEARCHED_BY_SKOPS, "skops.io", without=("dask", "torch", "cupy", "pytest"))
    return sys.modules["skops.io"]


def dumps(value: Any) -> bytes:
    """The object as a skops file, unless another process would not get it back as it is."""
    skops = skops_io()
    try:
        written = zipfile.ZipFile(io.BytesIO(skops.dumps(value)))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            tr(
                "This {kind} cannot be saved without pickle ({error}). The usual cause is a pandas Series or "
                "DataFrame that a class of your own keeps as an attribute: keep it as a dict, with .to_dict().",
                kind=type(value).__name__,
                error=error,
            )
        ) from error
    schema, nodes = _read_schema(written)
    stable = names.stable_names()
    for node in nodes:
        if (name := _name(node)) in stable:
            _rename(node, stable[name])
    modules = _move_out_of_cells(nodes)
    types = _types(nodes)
    schema[FORMAT_KEY] = FORMAT

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member in written.namelist():
            archive.writestr(member, _as_json(schema) if member == SCHEMA else written.read(member))
        for module, source in modules.items():
            archive.writestr(f"cells/{module}.py", source)
    content = packed.getvalue()
    if not all(trust.is_allowed(*one) for one in types) or any(map(_has_unusual_keys, nodes)):
        _check_round_trip(value, content)
    return content


def loads(content: bytes) -> Any:
    """The object, whatever types it holds. A file from elsewhere must first pass `Saved.untrusted`."""
    return Saved(content).build()


class Saved:
    """A file of either format, which has been read but of which nothing is imported or built yet."""

    def __init__(self, content: bytes) -> None:
        self._buffer = io.BytesIO(content)
        with zipfile.ZipFile(self._buffer) as archive:
            self._schema, self._nodes = _read_schema(archive)
            modules = {node["__module__"] for node in self._nodes if node["__module__"].startswith(cells.PREFIX)}
            self._sources = [archive.read(f"cells/{module}.py").decode() for module in modules]
        if set(map(cells.module_name, self._sources)) != modules:
            raise ValueError("the code from cells is not that which was saved")
        self._format, protocol = self._schema.get(FORMAT_KEY, 1), self._schema["protocol"]
        if self._format > FORMAT or protocol < OLDEST_PROTOCOL:
            raise ValueError(f"format {self._format} with skops protocol {protocol} is unknown")
        types = _types(self._nodes)
        self.unlisted = sorted({name for name, loader in types if not trust.is_allowed(self._stable(name), loader)})

    def untrusted(self, trusted: Collection[str]) -> list[str]:
        """What it holds that is neither listed nor `trusted`."""
        named = set(map(trust.listed_name, trusted))
        lacking = [name for name in self.unlisted if trust.listed_name(name) not in named]
        if any(name.startswith(cells.PREFIX) for name in self.unlisted) and cells.TRUST_WORD in named:
            return []  # that code could import anything else that the file names
        if any(name.startswith(cells.PREFIX) for name in lacking):
            return [cells.TRUST_WORD]
        return lacking

    def build(self) -> Any:
        """The object. This uses the schema up, so it can be called only once."""
        skops = skops_io()
        saved_names = sorted({_name(node) for node in self._nodes})
        homes = {name: names.home_of(self._stable(name)) for name in saved_names}
        to_upgrade = set()
        if self._format == 1:
            to_upgrade = set(filter(format1.needs_upgrade, saved_names))
            homes[format1.PREDICTOR] = "types.SimpleNamespace"
        for source in self._sources:
            try:
                cells.install(source)
            except ImportError as error:
                raise MissingTypeError(str(error), name=error.name or "") from error
        for home in homes.values():
            _import(home)

        for node in self._nodes:
            name = _name(node)
            if homes[name] != name:
                _rename(node, homes[name])
            if node["__loader__"] == "DictNode":
                _mend_false_key(node)
            if name in to_upgrade:
                _pass_through(node, format1.upgrade)
            elif _made_by_other_scikit_learn(node):
                _pass_through(node, scikit_learn.complete)
            elif _is_foreign_tree(node):
                _become_call(node, scikit_learn.build_tree, node["__reduce__"]["args"], node["content"])

        # A later member of the same name hides the first, which spares copying the arrays.
        with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(self._buffer, "a") as archive:
            archive.writestr(SCHEMA, _as_json(self._schema))
        checked = {name for name, _ in _types(self._nodes)}.union(homes.values())
        return skops.load(self._buffer, trusted=list(checked))

    def _stable(self, name: str) -> str:
        return format1.stable_name(name) if self._format == 1 else name


def needing_trust(file: Path) -> list[str]:
    """What `--trust` must name for the file to load."""
    return Saved(file.read_bytes()).untrusted([])


def types_in(file: Path | IO[bytes]) -> list[str]:
    """Every class and function that a skops file names, as it names them. Nothing is imported to find out."""
    with zipfile.ZipFile(file) as archive:
        return sorted({name for name, _ in _types(_read_schema(archive)[1])})


def _made_by_other_scikit_learn(node: Node) -> bool:
    if node["__loader__"] != "ObjectNode" or node.get("content", {}).get("__loader__") != "DictNode":
        return False
    version = node["content"]["content"].get("_sklearn_version")
    return version is not None and json.loads(version["content"]) != sys.modules["sklearn"].__version__


def _read_schema(archive: zipfile.ZipFile) -> tuple[Node, list[Node]]:
    """The tree, and all the nodes in it."""
    nodes = []

    def collect(entry: dict[str, Any]) -> dict[str, Any]:
        if isinstance(entry.get("__loader__"), str):
            nodes.append(entry)
        return entry

    return json.loads(archive.read(SCHEMA), object_hook=collect), nodes


def _as_json(schema: Node) -> str:
    return json.dumps(schema, separators=(",", ":"), check_circular=False)


def _name(node: Node) -> str:
    return node["__module__"] + "." + node["__class__"]


def _rename(node: Node, name: str) -> None:
    node["__module__"], _, node["__class__"] = name.rpartition(".")


def _import(name: str) -> None:
    module, _, attribute = name.rpartition(".")
    try:
        getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise MissingTypeError(f"{name} cannot be imported", name=name) from error


def _types(nodes: list[Node]) -> set[tuple[str, str]]:
    """Each name with the loader that builds it. A bound method counts beside its object's class."""
    types = {(_name(node), node["__loader__"]) for node in nodes}
    methods = (node for node in nodes if node["__loader__"] == "MethodNode")
    return types | {(f"{_name(node)}.{node['content']['func']}", "MethodNode") for node in methods}


def _pass_through(node: Node, function: Callable[[Any], Any]) -> None:
    """Has skops call `function` on the node's object, and use the result wherever that object was."""
    _become_call(node, function, {key: value for key, value in node.items() if key != "__id__"})


def _become_call(node: Node, function: Callable[..., Any], *arguments: Node) -> None:
    content = {"__loader__": "TupleNode", "__module__": "builtins", "__class__": "tuple", "content": arguments}
    node.update(__loader__="ConstructorFromReduceNode", content=content)
    node.pop("__reduce__", None)
    _rename(node, f"{function.__module__}.{function.__name__}")


def _is_foreign_tree(node: Node) -> bool:
    if node["__loader__"] != "TreeNode":
        return False
    return not scikit_learn.is_native_tree(len(node["__reduce__"]["args"]["content"]))


def _key_types(node: Node) -> list[str]:
    return [_name(key_type) for key_type in node["key_types"]["content"]]


def _has_unusual_keys(node: Node) -> bool:
    """Keys are stored as text beside their types, so some do not come back, and 1 collides with "1"."""
    if node["__loader__"] != "DictNode":
        return False
    types = _key_types(node)
    return len(types) != len(node["content"]) or not SAFE_KEY_TYPES.issuperset(types)


def _mend_false_key(node: Node) -> None:
    """skops would rebuild the key False as `bool("false")`, which is True. `bool("")` is right."""
    if "false" in node["content"]:
        entries = zip(node["content"].items(), _key_types(node), strict=False)
        node["content"] = {
            "" if key == "false" and key_type in ("builtins.bool", "numpy.bool") else key: value
            for (key, value), key_type in entries
        }


def _move_out_of_cells(nodes: list[Node]) -> dict[str, str]:
    """Gives what cells have defined a module of its own. The result has the source of each such module."""
    if any(node["__class__"] == "<lambda>" for node in nodes):
        raise InputError(tr("A lambda has no name by which to save it. Write it with def."))
    modules = {node["__module__"] for node in nodes} & set(cells.sources)
    found = {module: cells.sources[module] for module in sorted(modules)}
    if own := [node for node in nodes if node["__module__"] == "__main__"]:
        source = cells.source_for({node["__class__"] for node in own})
        found[module := cells.module_name(source)] = source
        for node in own:
            node["__module__"] = module
    return found


def _check_round_trip(value: Any, content: bytes) -> None:
    """skops writes some objects that it then cannot read, or reads as something else."""
    from stagebook.storage.equality import first_difference

    advice = tr("Use text, numbers, lists, dicts and arrays in its place, such as a date's isoformat().")
    what = type(value).__name__
    try:
        loaded = loads(content)
    except Exception as error:  # it comes from the constructor of whatever the value holds
        unusual = [name for name in types_in(io.BytesIO(content)) if not trust.is_listed(name)]
        raise InputError(
            tr(
                "This {what} cannot be saved, because a part of it could not be read back ({error}). Its unusual "
                "types are: {types}. {advice}",
                what=what,
                error=error,
                types=", ".join(unusual) or tr("those of its keys"),
                advice=advice,
            )
        ) from error
    if place := first_difference(value, loaded, what):
        raise InputError(
            tr(
                "This {what} cannot be saved, because {place} would be read back changed. {advice}",
                what=what,
                place=place,
                advice=advice,
            )
        )
