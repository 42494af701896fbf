"""The page that lists a project's studies."""

from pathlib import Path
from typing import Any

from stagebook.files import file_digest, read_json, write_text
from stagebook.site.front import Front
from stagebook.site.render import render


def write_index(reports: Path) -> None:
    summaries = {file.parent.name: read_json(file) for file in sorted(reports.glob("[!.]*/summary.json"))}
    ours = {name: summary for name, summary in summaries.items() if isinstance(summary, dict) and "findings" in summary}
    studies = {name: Front(name, summary) for name, summary in ours.items()}
    page = render("studies", title="Studies", studies=studies, monitors=_monitors(reports), tabs=[])
    write_text(reports / "index.html", page)


def _monitors(reports: Path) -> dict[str, dict[str, Any]]:
    """Each monitor page's figures. One is `outdated` once its study has found something else."""
    found = {}
    for file in sorted(reports.glob("[!.]*.monitor/monitor.json")):
        if isinstance(facts := read_json(file), dict):
            now = facts.get("study") and file_digest(reports / facts["study"] / "summary.json")
            found[file.parent.name] = facts | {"outdated": now != facts.get("study_summary")}
    return found
