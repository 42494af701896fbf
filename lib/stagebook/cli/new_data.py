"""From the --data and --set of `predict` and `monitor` to the source of the new rows."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from stagebook.deploy.archive import read_about
from stagebook.display.words import listing, names, quoted
from stagebook.errors import InputError, suggest
from stagebook.language import N_, tr
from stagebook.params.listing import local_files
from stagebook.params.loading import Setting, load_reading, parse_setting
from stagebook.params.query import EARLIER
from stagebook.params.source import Source
from stagebook.project import Project
from stagebook.runner.job import Folders
from stagebook.runner.verify import stored_job
from stagebook.task import task_named

NAMED = re.compile(r"([^=/\\:?$]+)=(.+)", re.DOTALL)
TABLES = "data.tables."
NO_QUERY = N_(
    'New rows are given for the table "{name}", but this model\'s study has no data.tables. Give --data FILE.'
)
TAKEN_AS = N_("{label} lacks {lacking}, but fits the table {table}, so the study's query is run on it.")
NO_HISTORY = N_(
    "The query draws on earlier rows of {table}, and a model file does not know where the study's are. Add --data "
    "{name}=FILE, which may be the file of the new rows if that holds them all."
)
GONE = N_(
    "The query draws on earlier rows of {table}, but the study's {label} is gone. Add --data {name}=FILE, which may "
    "be the file of the new rows if that holds them all."
)
OWN_ROWS = N_(
    "No rows are given for {table}, so those of the study's {label} are scored. For others, add --data {name}=FILE."
)
FITS_NONE = N_("{label} lacks {lacking}, which the model needs. If it stands for a table of the query, give {flags}.")


def new_source(
    project: Project, data: Sequence[str], typed: Sequence[str], model: Path, study: Folders | None, root: Path
) -> Source | None:
    """The paths of a plain source start from `root`, and those of a query's tables from the project's."""
    settings, about = list(map(parse_setting, typed)), read_about(model)
    recipe = about["reading"].get("query")
    named: dict[str, list[str]] = {}
    plain = []
    for one in filter(None, data):
        found = NAMED.fullmatch(one)
        if found and not any(Path().glob(one.partition("/")[0].replace("**", "*"))):  # as region=north/ may be a folder
            named.setdefault(found[1].strip(), []).append(found[2])
        else:
            plain.append(one)
    if named or any(key.startswith("data.tables") for key, _ in settings):
        if plain:
            raise InputError(
                tr("--data {file} names no table, and others do. Write it as --data NAME={file}.", file=plain[0])
            )
        return _query(project, named, settings, recipe, study)
    given = [("data", plain[0] if len(plain) == 1 else plain)] if plain else []
    if plain and root == project.root:
        given = [("data", _from_root(project, plain))]
    source = load_reading(None, [*given, *settings]).data if given or settings else None
    if not (source and plain and recipe):
        return source
    tables = [_table_for(one, root, about) for one in source.stack or [source]]
    for table, file in zip(tables, plain, strict=False):
        named.setdefault(table or "", []).append(file)
    return source if "" in named else _query(project, named, settings, recipe, study)


def _from_root(project: Project, typed: list[str]) -> str | list[str]:
    from stagebook.cli.studies import data_setting

    paths = [data_setting(project, one)[1] for one in typed]
    return paths[0] if len(paths) == 1 else paths


def _table_for(source: Source, root: Path, about: Mapping[str, Any]) -> str | None:
    """The table that a file stands for, unless it has the model's own columns."""
    from stagebook.table.names import match_names
    from stagebook.table.query.fitting import header_of, tables_like

    recipe, needed, by_row = about["reading"]["query"], about["features"], task_named(about["task"]).by_row
    if not by_row and not needed and (truth := (about["training"] or {}).get("truth")):
        needed = [column["name"] for column in truth["reading"]["columns"] if not column.get("made_from")]
    header = header_of(source, root, [*needed, *(column for _, column, _ in recipe["types"])])
    if header is None or not (lacking := [name for name in needed if name not in match_names(needed, header)]):
        return None
    said, fitting = {"label": source.label(), "lacking": names(lacking)}, tables_like(header, recipe)
    if len(fitting) == 1:
        print(tr(TAKEN_AS, table=quoted(fitting[0]), **said))
        return fitting[0]
    if not by_row:
        return None
    flags = tr(" or ").join(f"--data {name}={source.label()}" for name in fitting or recipe["tables"])
    raise InputError(tr(FITS_NONE, flags=flags, **said))


def _query(
    project: Project,
    named: Mapping[str, list[str]],
    settings: Sequence[Setting],
    recipe: Mapping[str, Any] | None,
    study: Folders | None,
) -> Source:
    """The study's query, on its tables but for those that are given. A setting that names no table is for those."""
    if recipe is None:
        if not any(key == "data.query" for key, _ in settings):
            keys = (key.removeprefix(TABLES).partition(".")[0] for key, _ in settings if key.startswith(TABLES))
            raise InputError(tr(NO_QUERY, name=next(iter([*named, *keys]), "")))
        given = [(TABLES + name, _from_root(project, files)) for name, files in named.items()]
        return load_reading(None, [*given, *settings]).data
    kept = stored_job(study).params.data.named_parts if study else {}
    tables = {name: _plain(kept[name]) for name in recipe["tables"] if name in kept}
    new = {_known(name, recipe): _from_root(project, files) for name, files in named.items()}
    own, shared = [], []
    for key, value in settings:
        name, _, setting = key.removeprefix(TABLES).partition(".")
        if key == "data.tables" and isinstance(value, dict):
            new |= {_known(name, recipe): one for name, one in value.items()}
        elif not key.startswith(TABLES):
            shared.append((key, value))
        elif setting:
            own.append((f"{TABLES}{_known(name, recipe)}.{setting}", value))
        else:
            new[_known(name, recipe)] = value
    tables |= {name: _plain(load_reading(None, [("data", one), *shared]).data) for name, one in new.items()}
    alone = [name for name in new if name + EARLIER not in new]
    history = [name for name in alone if name in recipe.get("history", ())]
    lookups = [name for name in alone if name in recipe.get("lookups", ()) and name in kept]
    lookups = [name for name in lookups if _is_there(kept[name], project.root)]
    tables |= {name + EARLIER: _plain(kept[name]) for name in [*history, *lookups] if name in kept}
    source = load_reading(None, [("data", {"tables": tables, "query": recipe["sql"]}), *own]).data
    if lacking := [name for name in recipe["tables"] if name not in source.named_parts]:
        flags = listing((f"--data {name}=FILE" for name in lacking), len(lacking))
        raise InputError(
            tr("A model file holds its query, but not where the tables are. Also give {flags}.", flags=flags)
        )
    for name in history:
        if name not in kept:
            raise InputError(tr(NO_HISTORY, table=quoted(name), name=name + EARLIER))
        if not _is_there(kept[name], project.root):
            raise InputError(tr(GONE, table=quoted(name), label=kept[name].label(), name=name + EARLIER))
    if (
        (rows := recipe.get("rows")) in kept
        and _plain(source.named_parts[rows]) == _plain(kept[rows])
        and rows not in new
    ):
        print(tr(OWN_ROWS, table=quoted(rows), label=kept[rows].label(), name=rows))
    return source


def _is_there(source: Source, root: Path) -> bool:
    with suppress(InputError):
        return all(file.exists() for file in local_files(source, root))
    return False


def _plain(source: Source) -> dict[str, Any]:
    return source.model_dump(exclude_defaults=True)


def _known(name: str, recipe: Mapping[str, Any]) -> str:
    tables = [*recipe["tables"], *(table + EARLIER for table in recipe["tables"])]
    if found := next((known for known in tables if known.lower() == name.lower()), None):
        return found
    raise InputError(
        tr('The study\'s query uses no table "{name}".{advice}', name=name, advice=suggest(name, recipe["tables"]))
    )
