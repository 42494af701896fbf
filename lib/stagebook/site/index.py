"""The page that lists a project's studies."""

from pathlib import Path
from typing import Any

from stagebook.files import read_json, write_text
from stagebook.site.front import Front
from stagebook.site.render import render


def write_index(reports: Path) -> None:
    summaries = {file.parent.name: read_json(file) for file in sorted(reports.glob("[!.]*/summary.json"))}
    ours = {name: summary for name, summary in summaries.items() if isinstance(summary, dict) and "findings" in summary}
    studies = {name: Front(name, summary) for name, summary in ours.items()}
    beside = {kind: _side_pages(reports, kind) for kind in ("monitor", "synthetic")}
    page = render("studies", title="Studies", studies=studies, tabs=[], **beside)
    write_text(reports / "index.html", page)


def _side_pages(reports: Path, kind: str) -> dict[str, dict[str, Any]]:
    found = {file.parent.name: read_json(file) for file in sorted(reports.glob(f"[!.]*.{kind}/{kind}.json"))}
    return {folder: facts for folder, facts in found.items() if isinstance(facts, dict)}
