"""Builds the page of `monitor` or of `synthesize`: the verdict, then the executed notebooks."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import yaml

from stagebook.files import read_json
from stagebook.language import NC_, trc
from stagebook.site.gate import Gate
from stagebook.site.notebook_page import convert
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.render import render
from stagebook.site.typesetting import typeset
from stagebook.study.earlier import split_number

TABS = {"monitor": NC_("page", "Monitor"), "synthetic": NC_("page", "Synthetic")}


def build_side_page(
    kind: str, run: Path, site: Path, root: Path, homes: Mapping[str, Path], gate: Gate, privacy: PrivacyFilter | None
) -> None:
    """`homes` holds the folder of each notebook, where its own pictures lie.

    Figures named `params` are the settings of another study, and become a parameter file.
    """
    facts = gate.data(read_json(run / f"{kind}.json"))
    settings = facts.pop("params", None)
    files = {"params.yaml": yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)} if settings else {}
    pages = [convert(run / f"{stage}.ipynb", home, privacy, root) for stage, home in homes.items()]
    study = facts["study"]
    is_published = study and not split_number(study)[1]  # a numbered run's pages may lie under runs/
    tabs = [(f"../{quote(study)}/index.html", trc("page", "Summary"))] if is_published else []
    name = study or facts["model_file"]
    frame = {"tabs": [*tabs, ("index.html", trc("page", TABS[kind]))], "here": "index.html", "home": "../index.html"}
    body = "\n".join(one.body for one in pages)
    page = render(
        "side_page",
        title=f"{pages[0].title} · {name}",
        name=name,
        facts=facts,
        contents=[line for one in pages for line in one.contents],
        parts=body.partition("</h1>"),
        **frame,
    )
    gate.write(site, {"index.html": typeset(page), f"{kind}.json": facts, **files}, root)
