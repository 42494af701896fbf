"""`extends`: the files that a parameter file builds on, and how their settings merge."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

from stagebook.errors import InputError, suggest
from stagebook.language import ENGLISH, tr
from stagebook.params import document
from stagebook.params.evaluation import Threshold
from stagebook.params.features import Binning
from stagebook.params.language import language_in, language_in_text
from stagebook.params.schema import Columns, Params, Split
from stagebook.params.section import as_list, section_in
from stagebook.params.source import Source
from stagebook.project import Project

LONGEST_CHAIN = 20
"""A judgement: people build chains of two or three files."""
ALTERNATIVES: dict[type, list[set[str]]] = {
    Source: [{"path"}, {"stack"}, {"url"}, {"example"}, {"sql", "query"}, {"tables", "query"}],
    Split: [{"column"}, {"test_file"}],
    Threshold: [{key} for key in Threshold.model_fields],
    Binning: [{"edges", "labels"}, {"bins", "method"}],
}
"""Sets of keys that rule each other out. A file that takes one way inherits nothing of the others."""


class Layer(NamedTuple):
    """One file's own settings. `where` names it in messages."""

    file: Path | None
    where: str
    settings: dict[str, Any]


def layers_of(top: Layer) -> list[Layer]:
    """The files that `top` extends, bases first and each once, and then `top`. No base gives its `name`."""
    project = _project_of(top.file)
    found: dict[Path | None, Layer] = {}

    def add(layer: Layer, above: list[Layer]) -> None:
        chain = [*above, layer]
        for file in _bases(layer, project):
            where = project.relative(file)
            if any(one.file and one.file.samefile(file) for one in chain):
                circle = tr(", which extends ").join([*(one.where for one in chain[1:]), where])
                raise InputError(
                    tr(
                        "{where}: extends goes round in a circle: {top} extends {circle}.",
                        where=layer.where,
                        top=top.where,
                        circle=circle,
                    )
                )
            if len(chain) > LONGEST_CHAIN:
                raise InputError(
                    tr(
                        "{where}: extends leads through a chain of more than {longest_chain} files.",
                        where=top.where,
                        longest_chain=LONGEST_CHAIN,
                    )
                )
            if file.resolve() not in found:
                add(Layer(file, where, document.read(file, where)), chain)
        own = ("extends", "name") if above else ("extends",)
        settings = {key: value for key, value in layer.settings.items() if key not in own}
        found[layer.file and layer.file.resolve()] = layer._replace(settings=settings)

    add(top, [])
    return list(found.values())


def files_behind(file: Path) -> list[Path]:
    """A parameter file, and all those that it extends."""
    return [layer.file for layer in _layers_in(file) if layer.file]


def language_of_file(file: Path) -> str:
    """That of its study, even if that cannot run."""
    try:
        return language_in(merged(_layers_in(file)))
    except InputError:
        return language_in_text(file.read_text(encoding="utf-8", errors="replace") if file.is_file() else "") or ENGLISH


def merged(layers: Iterable[Layer]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for layer in layers:
        settings = _merge(settings, layer.settings, Params)
    return settings


def assigned(given: Any, keys: Sequence[str], value: Any, annotation: Any = Params) -> Any:
    """The settings, with `value` in place of whatever stands under these keys."""
    if not keys:
        return value
    full = _in_full(given, annotation)
    settings, first = full if isinstance(full, dict) else {}, keys[0]
    return settings | {first: assigned(settings.get(first), keys[1:], value, _type_under(annotation, first))}


def study_files(project: Project) -> list[Path]:
    """The files under `params/`, less those that only hold settings for others to extend."""
    files, bases, readable = project.params_files(), set(), set()
    for file in files:
        with suppress(InputError):  # it is told when a study that needs the file is run
            layer = Layer(file, "", document.read(file, ""))
            readable.add(file)
            bases |= {base.resolve() for base in _bases(layer, project)}
    return [file for file in files if file.resolve() not in bases or (file in readable and _is_whole(file))]


def _is_whole(file: Path) -> bool:
    try:
        given = merged(_layers_in(file))
    except InputError:  # in a circle, no other file would tell it
        return True
    return bool(given.get("data")) and any(given.get(key) for key in ("target", "target_from", "task"))


def _layers_in(file: Path) -> list[Layer]:
    return layers_of(Layer(file, file.name, document.read(file, file.name)))


def _project_of(file: Path | None) -> Project:
    """The nearest folder above the file that has `params/`, or else the working folder."""
    homes = (file.absolute() if file else Path.cwd() / "params").parents
    return Project(next((home for home in homes if (home / "params").is_dir()), Path.cwd()))


def _bases(layer: Layer, project: Project) -> list[Path]:
    given = layer.settings.get("extends") or []
    names = given if isinstance(given, list) else [given]
    if not all(isinstance(name, str) for name in names):
        raise InputError(
            tr("{where}: extends should name a file or a list of files, as in params/base.yaml.", where=layer.where)
        )
    files = []
    for name in names:
        places = [project.root / name, *([layer.file.parent / name] if layer.file else [])]
        if (file := next(filter(os.path.isfile, places), None)) is None:
            others = [project.relative(file) for file in project.params_files() if file != layer.file]
            raise InputError(
                tr(
                    '{where}: extends names "{name}", but there is no such file, from the project\'s root or '
                    "beside this one.{advice}",
                    where=layer.where,
                    name=name,
                    advice=suggest(name, others),
                )
            )
        files.append(file)
    return files


def _merge(base: Any, own: Any, annotation: Any) -> Any:
    """Mappings merge key by key, and all else replaces. `annotation` is the setting's type."""
    before, after = _in_full(base, annotation), _in_full(own, annotation)
    if not isinstance(before, dict) or not isinstance(after, dict):
        return own
    ways = ALTERNATIVES.get(_section(annotation), [])
    exclusive = set[str]().union(*ways)
    taken = {key for key in exclusive if after.get(key) is not None}
    ruled_out = exclusive.difference(*(way for way in ways if taken <= way))
    result = {key: value for key, value in before.items() if key not in ruled_out}
    for key, value in after.items():
        if value is None and (annotation, key) == (Params, "columns"):
            continue  # its lines were commented out, which must not publish what the base hides
        if value is None and key in result:
            del result[key]
        else:
            result[key] = _merge(result.get(key), value, _type_under(annotation, key))
    if annotation is Columns and before.get("private"):
        result["private"] = _still_private(before["private"], after)
    return result


def _still_private(inherited: Any, own: dict[str, Any]) -> list[Any]:
    """What a base hides stays hidden, unless the file that extends it names that column as public."""
    shown = {str(name).strip().casefold() for name in as_list(own.get("public") or [])}
    kept = [name for name in as_list(inherited) if str(name).strip().casefold() not in shown]
    return [*kept, *(name for name in as_list(own.get("private") or []) if name not in kept)]


def _section(annotation: Any) -> Any:
    """The section that a setting is. None for a list or a mapping of sections, and for a plain value."""
    is_plural = any(get_origin(choice) in (dict, list, tuple) for choice in (annotation, *get_args(annotation)))
    return None if is_plural else section_in(annotation)


def _type_under(annotation: Any, key: str) -> Any:
    if section := _section(annotation):
        return section.model_fields[key].annotation if key in section.model_fields else None
    return section_in(annotation)


def _in_full(given: Any, annotation: Any) -> Any:
    """A section's short form, such as `validation: holdout`, as the mapping that it stands for."""
    if (section := _section(annotation)) and given is not None:
        for name, validator in section.__pydantic_decorators__.model_validators.items():
            if validator.info.mode == "before" and not isinstance(given, dict):
                given = getattr(section, name)(given)
    return given
