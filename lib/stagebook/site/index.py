"""The page that lists a project's studies. Each entry is in the language of the pages that it leads to."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stagebook.display.stand_ins import worded
from stagebook.display.words import quoted
from stagebook.files import read_json, write_text
from stagebook.language import N_, sentences, speaking, tr, trc
from stagebook.site.export import WORD, single_pages
from stagebook.site.front import Front
from stagebook.site.render import render
from stagebook.site.typesetting import typeset
from stagebook.study.earlier import split_number

HISTORY = 'id="history"'
"""Marks the list of runs on the manifest page."""
SIDE_PAGES = {"monitor": N_("Models in use"), "synthetic": N_("Synthetic tables")}

SinglePage = tuple[Path, str, list[str]]


@dataclass(frozen=True)
class Entry:
    folder: str
    language: str
    facts: list[str]
    title: str
    text: str
    links: list[tuple[str, str]] = field(default_factory=list)


def write_index(reports: Path) -> None:
    pages = [
        (file.relative_to(reports), kind, names)
        for file, kind, names in single_pages(reports)
        if not any(part.startswith(".") for part in file.relative_to(reports).parts)
    ]
    studies = [_study(site, summary, pages) for site, summary in _found(reports, "[!.]*/summary.json", "findings")]
    beside = {
        title: [_side_page(kind, site, facts) for site, facts in _found(reports, f"[!.]*.{kind}/{kind}.json")]
        for kind, title in SIDE_PAGES.items()
    }
    entries = [*studies, *(entry for group in beside.values() for entry in group)]
    tags = [tag for tag, _ in Counter(entry.language for entry in entries).most_common()] or ["en"]
    title = _in_each(tags, N_("Studies"))
    groups = {_in_each(tags, heading): group for heading, group in beside.items() if group}
    with _speaking(tags[0]):
        page = render("studies", title=title, studies=studies, groups=groups, tabs=[])
    write_text(reports / "index.html", typeset(page))


def _found(reports: Path, pattern: str, key: str = "") -> Iterator[tuple[Path, dict[str, Any]]]:
    for file in sorted(reports.glob(pattern)):
        if isinstance(facts := read_json(file), dict) and (not key or key in facts):
            yield file.parent, facts


def _study(site: Path, summary: dict[str, Any], pages: list[SinglePage]) -> Entry:
    with _speaking(tag := _language_of(site)):
        front, links = Front(site.name, summary), list(_links(site, pages))
        text = worded(sentences(front.verdict, front.leading_score))
        return Entry(site.name, tag, front.facts, front.question, text, links)


def _links(site: Path, pages: list[SinglePage]) -> Iterator[tuple[str, str]]:
    if (site / "card.html").exists():
        yield f"{quote(site.name)}/card.html", tr("Model card")
    if HISTORY in _text(site / "manifest.html"):
        yield f"{quote(site.name)}/manifest.html#history", trc("page", "History")
    for file, kind, names in sorted(pages, key=lambda page: page[1] != "export"):
        if site.name not in (split_number(name)[0] for name in names):
            continue
        if kind == "comparison":
            label = tr("{first} against {second}", first=quoted(names[0]), second=quoted(names[-1]))
        elif file.suffix.lower() == WORD:
            label = tr("Word file: {file}", file=file.as_posix())
        else:
            label = tr("One web page: {file}", file=file.as_posix())
        yield quote(file.as_posix()), label


def _side_page(kind: str, site: Path, facts: dict[str, Any]) -> Entry:
    with _speaking(tag := _language_of(site)):
        about = tr("monitored on {source}", source=facts.get("source", "")) if kind == "monitor" else facts.get("file")
        said = [fact for fact in (facts.get("study") or facts.get("model_file"), about) if fact]
        return Entry(site.name, tag, said, facts.get("verdict") or site.name, worded(facts.get("answer", "")))


def _language_of(site: Path) -> str:
    found = re.search('<html lang="(.+?)"', _text(site / "index.html"))
    return found[1] if found else "en"


def _text(page: Path) -> str:
    return page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""


def _speaking(tag: str) -> Any:
    return speaking(tag.partition("-")[0])


def _in_each(tags: list[str], heading: str) -> str:
    """A heading stands over entries in any of these languages, so it is in all of them."""
    said = []
    for tag in tags:
        with _speaking(tag):
            said.append(tr(heading))
    return " · ".join(dict.fromkeys(said))
