"""Builds the monitor page: the verdict, then the executed notebooks."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from stagebook.files import read_json
from stagebook.site.gate import Gate
from stagebook.site.notebook_page import convert
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.render import render
from stagebook.study.earlier import split_number


def build_monitor_site(
    run: Path, site: Path, root: Path, homes: Mapping[str, Path], gate: Gate, privacy: PrivacyFilter | None
) -> None:
    """`homes` holds the folder of each notebook, where its own pictures lie."""
    facts = gate.data(read_json(run / "monitor.json"))
    pages = [convert(run / f"{stage}.ipynb", home, privacy, root) for stage, home in homes.items()]
    study = facts["study"]
    is_published = study and not split_number(study)[1]  # a numbered run's pages may lie under runs/
    tabs = [(f"../{quote(study)}/index.html", "Summary")] if is_published else []
    name = study or facts["model_file"]
    frame = {"tabs": [*tabs, ("index.html", "Monitor")], "here": "index.html", "home": "../index.html"}
    body = "\n".join(one.body for one in pages)
    page = render(
        "monitor",
        title=f"{pages[0].title} · {name}",
        name=name,
        facts=facts,
        contents=[line for one in pages for line in one.contents],
        parts=body.partition("</h1>"),
        **frame,
    )
    gate.write(site, {"index.html": page, "monitor.json": facts}, root)
