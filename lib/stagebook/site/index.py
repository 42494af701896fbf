"""The page that lists a project's studies."""

from pathlib import Path
from typing import Any

from stagebook.files import file_digest, read_json, value_digest, write_text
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
            study = facts.get("study") or ""
            outdated = bool(study) and not _is_current(facts, reports / study / "summary.json")
            found[file.parent.name] = facts | {"outdated": outdated}
    return found


def results_digest(summary: Any) -> str:
    """Of what a study found: its model, its rows and its test scores, in any order and whatever the words."""
    summary = summary or {}
    scores = {name: score["value"] for name, score in summary.get("test", {}).items()}
    return value_digest([summary.get("model", {}).get("name"), summary.get("rows"), scores])


def _is_current(facts: dict[str, Any], file: Path) -> bool:
    summary = read_json(file) or {}
    if facts.get("study_summary") == results_digest(summary):
        return True
    # An earlier page holds a digest of the summary's bytes, and perhaps the test scores that it compared with.
    then = {name: score["study"]["value"] for name, score in (facts.get("scores") or {}).items()}
    now = {name: summary.get("test", {}).get(name, {}).get("value") for name in then}
    return facts.get("study_summary") == file_digest(file) or (bool(then) and then == now)
