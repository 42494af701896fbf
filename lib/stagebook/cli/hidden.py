"""What the terminal says about private columns."""

from collections.abc import Mapping

from stagebook.display.words import names
from stagebook.files import read_json
from stagebook.privacy.reasons import REASONS
from stagebook.project import stage_folders
from stagebook.runner.job import Folders

MOST_NAMED = 12
TO_SHOW = "To show a column, add it to columns.public. To hide another, add it to columns.private."


def about_table(reasons: Mapping[str, str]) -> str:
    """For `inspect`: a line for each column."""
    if not reasons:
        return "No column looks private. To hide one from the report, add it to columns.private."
    lines = (f"  {name}: {REASONS[reason]}" for name, reason in reasons.items())
    return "\n".join(["Private, so hidden in the report:", *lines, TO_SHOW])


def about_study(folders: Folders) -> list[str]:
    """For `report`: a line for each reason, and none where nothing is hidden."""
    by_reason: dict[str, list[str]] = {}
    for name, column in (read_json(folders.run / "summary.json") or {}).get("columns", {}).items():
        if isinstance(column, dict) and column.get("private") in REASONS:
            by_reason.setdefault(column["private"], []).append(name)
    if not by_reason:
        return []
    lines = [f"  {names(columns, MOST_NAMED)}: {REASONS[reason]}" for reason, columns in by_reason.items()]
    lookups = (folder / "aliases.csv" for folder in stage_folders(folders.run))
    lookup = next((file for file in lookups if file.exists() and file.read_bytes().count(b"\n") > 1), None)
    where = [f"Who is behind each alias: {folders.project.relative(lookup)}"] if lookup else []
    return ["The report hides the values of:", *lines, TO_SHOW, *where]
