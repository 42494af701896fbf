"""What the terminal says about private columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from stagebook.display.stand_ins import worded
from stagebook.display.words import FEWEST_NAMED, count, listing, names, quoted
from stagebook.files import read_json
from stagebook.language import N_, tr
from stagebook.privacy.reasons import REASONS
from stagebook.project import stage_folders
from stagebook.runner.job import Folders
from stagebook.runner.progress import indented
from stagebook.study.artifacts import PRIVATE_COLUMNS

MOST_NAMED = 12
TO_SHOW = N_("To show a column, add it to columns.public. To hide another, add it to columns.private.")
HEADERS = N_("The report hides the headers that name people: {headers}.")
RARE = N_("The report gives an alias to the labels that under {fewest} people have: {labels}.")
UNHIDDEN_VALUES = N_(
    "Warning: the last run hid the values of {columns}, and this report does not. Before you send it on, check that "
    "this is meant. If not, set columns.private and run it again."
)
UNHIDDEN_HEADERS = N_(
    "Warning: the last run hid the header of {columns}, and this report does not. Before you send it on, check that "
    "this is meant."
)


class Hidden(NamedTuple):
    """What a study's last good run hides of its `columns`: the `values` of some, and `headers` behind aliases."""

    columns: list[str]
    values: set[str]
    headers: dict[str, str]

    @classmethod
    def of(cls, folders: Folders) -> Self:
        listed = [read_json(folder / f"{PRIVATE_COLUMNS}.json") or {} for folder in stage_folders(folders.run)]
        return cls(
            list((read_json(folders.run / "summary.json") or {}).get("columns", {})),
            {name for one in listed for name in one.get("reasons", {})},
            {name: alias for one in listed for name, alias in one.get("headers", {}).items()},
        )


def newly_shown(before: Hidden, now: Hidden) -> list[str]:
    """For `report`: a warning for what the run before it hid."""
    changes = {
        UNHIDDEN_VALUES: before.values - now.values,
        UNHIDDEN_HEADERS: before.headers.keys() - now.headers.keys(),
    }
    return [
        tr(warning, columns=names(columns, MOST_NAMED))
        for warning, gone in changes.items()
        if (columns := [name for name in now.columns if name in gone])
    ]


def about_headers(aliases: Mapping[str, str], columns: Iterable[str]) -> list[str]:
    pairs = [
        tr("{header} as {alias}", header=quoted(name), alias=quoted(worded(aliases[name])))
        for name in columns
        if name in aliases
    ]
    return [tr(HEADERS, headers=listing(pairs, MOST_NAMED))] if pairs else []


def about_rare_labels(folders: Folders) -> list[str]:
    listed = [read_json(folder / f"{PRIVATE_COLUMNS}.json") or {} for folder in stage_folders(folders.run)]
    private = {name for one in listed for name in one.get("reasons", {})}
    rare = {name: labels for one in listed for name, labels in one.get("labels", {}).items() if name not in private}
    counts = [
        tr("{labels} of {column}", labels=count(len(labels), "label"), column=quoted(name))
        for name, labels in rare.items()
    ]
    return [tr(RARE, fewest=FEWEST_NAMED, labels=listing(counts, MOST_NAMED))] if counts else []


def about_table(reasons: Mapping[str, str], headers: Sequence[str] = ()) -> str:
    """For `inspect`: a line for each column, and what `about_headers` says."""
    if not reasons:
        return (
            "\n".join([*headers, tr(TO_SHOW)])
            if headers
            else tr("No column looks private. To hide one from the report, add it to columns.private.")
        )
    lines = (indented(name, tr(REASONS[reason])) for name, reason in reasons.items())
    return "\n".join([tr("Private, so hidden in the report:"), *lines, *headers, tr(TO_SHOW)])


def about_study(folders: Folders) -> list[str]:
    """For `report`: a line for each reason, and none where nothing is hidden."""
    by_reason: dict[str, list[str]] = {}
    for name, column in (read_json(folders.run / "summary.json") or {}).get("columns", {}).items():
        if isinstance(column, dict) and column.get("private") in REASONS:
            by_reason.setdefault(column["private"], []).append(name)
    hidden = Hidden.of(folders)
    headers = about_headers(hidden.headers, hidden.columns)
    if not (by_reason or headers):
        return []
    lines = [indented(names(columns, MOST_NAMED), tr(REASONS[reason])) for reason, columns in by_reason.items()]
    rare = about_rare_labels(folders)
    lookups = (folder / "aliases.csv" for folder in stage_folders(folders.run))
    lookup = next((file for file in lookups if file.exists() and file.read_bytes().count(b"\n") > 1), None)
    where = [tr("Who is behind each alias: {file}", file=folders.project.relative(lookup))] if lookup else []
    return [*([tr("The report hides the values of:"), *lines] if lines else []), *headers, *rare, tr(TO_SHOW), *where]
