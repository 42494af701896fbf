"""Builds a study's site from a finished run."""

import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any
from urllib.parse import quote

from stagebook.deploy.archive import read_about
from stagebook.errors import InputError
from stagebook.files import read_json
from stagebook.language import N_, speaking, tr, trc
from stagebook.params import document
from stagebook.params.language import language_in
from stagebook.params.source import Source
from stagebook.project import stage_folders
from stagebook.site.card import Card
from stagebook.site.front import Front
from stagebook.site.gate import Gate
from stagebook.site.history import history_table
from stagebook.site.notebook_page import convert
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.render import render
from stagebook.site.settings import publishable
from stagebook.site.typesetting import typeset
from stagebook.storage.objects import needing_trust
from stagebook.study.parts import EACH, Part, Parts

LEADING_LIBRARIES = ("stagebook", "python", "pandas", "numpy", "scikit-learn", "statsmodels", "seaborn")
PART_NAME = N_("{study}, on {scope}")
POOLED_NAME = N_("{study}, pooled over all its rows")
POOLED_TAB = N_("Pooled: {label}")

Picture = dict[str, str] | None


def build_site(
    run: Path,
    site: Path,
    root: Path,
    picture: Picture,
    *sources: Source,
    part_pictures: Mapping[str, Picture] = MappingProxyType({}),
) -> None:
    """`sources` know the passwords that were typed, which the run does not hold. `part_pictures` are by folder."""
    manifest = read_json(run / "manifest.json")
    gate, parts = Gate.of_run(run, manifest, *sources), Parts.of_run(run)
    with speaking(language_in(manifest["params"])):
        _build_pages(run, site, root, picture, gate, pooled=parts.stages)
        for part in parts.done:
            own, folders = gate, [*stage_folders(run)[::-1], *stage_folders(part.folder)[::-1]]
            if _private_columns(part.summary) - _private_columns(parts.pooled):  # a gate reads every private value
                public = [*manifest["versions"], *manifest["stages"]]
                own = Gate.of(folders, manifest["params"], *sources, public=public)
            _build_pages(part.folder, site / EACH / part.slug, root, part_pictures.get(part.slug), own, part=part)


def _private_columns(summary: Mapping[str, Any]) -> set[str]:
    return {name for name, facts in summary.get("columns", {}).items() if "private" in facts}


def _build_pages(
    run: Path,
    site: Path,
    root: Path,
    picture: Picture,
    gate: Gate,
    *,
    pooled: Collection[str] = (),
    part: Part | None = None,
) -> None:
    """With `each`, the overview's `pooled` stages are marked as such, and a `part`'s pages lead back to it."""
    summary, manifest = read_json(run / "summary.json"), read_json(run / "manifest.json")
    name = tr(PART_NAME, study=manifest["name"], scope=part.scope) if part else manifest["name"]
    privacy = PrivacyFilter.of_run(run, summary, gate, show_rows=manifest["params"]["report"]["show_rows"])
    summary = gate.data(summary)  # before any of it is cut short
    pages = {
        stage: convert(run / f"{stage}.ipynb", (root / about["file"]).parent if about["file"] else root, privacy, root)
        for stage, about in manifest["stages"].items()
    }
    labels = {s: tr(POOLED_TAB, label=page.label) if s in pooled else page.label for s, page in pages.items()}
    tabs = [
        ("index.html", trc("page", "Summary")),
        *((f"{quote(stage)}.html", label) for stage, label in labels.items()),
    ]
    about_model = _about_model(run)
    if about_model:
        tabs.append(("card.html", tr("Model card")))
    tabs.append(("manifest.html", tr("Manifest")))
    files: dict[str, Any] = {"summary.json": summary}

    def publish(stem: str, template: str, title: str, **values: Any) -> None:
        frame = {"tabs": tabs, "here": f"{quote(stem)}.html", "home": "../index.html", "study": name}
        if part:
            frame |= {"tabs": [("../../index.html", tr("← Overview")), *tabs], "home": "../../../index.html"}
        elif stem in pooled:
            frame["study"] = tr(POOLED_NAME, study=name)
        files[f"{stem}.html"] = typeset(render(template, title=f"{title} · {name}", **frame, **values))

    front = Front(name, summary, manifest["test_rows"]["recipes_scored"], picture, previous=manifest.get("previous"))
    publish("index", "front", front.question, front=front)
    for (stage, page), following in zip(pages.items(), tabs[2:], strict=False):
        publish(stage, "stage", page.title, page=page, following=following)
    if about_model:
        routed = _about_model(part.run) if part else None
        card = Card(front, manifest, about_model, needing_trust(run / "model.skops"), routed)
        publish("card", "card", tr("Model card"), card=card)
    settings = {"chosen": manifest["chosen_params"], "resolved": manifest["params"]}
    source = manifest["data"]["source"]
    private = gate.values.private_columns
    shown = {
        key: document.dump(gate.data(publishable(params, source, private, gate.values.quoted_alias)))
        for key, params in settings.items()
    }
    publish(
        "manifest",
        "manifest",
        tr("Manifest"),
        manifest=manifest,
        quoted_name=shlex.quote(manifest["name"]),
        history="" if part else history_table(run, root),
        leading=LEADING_LIBRARIES,
        **shown,
    )
    gate.write(site, files, root)


def _about_model(run: Path) -> dict[str, Any] | None:
    """None where the notebooks saved no model, or something else under its name."""
    try:
        return read_about(run / "model.skops")
    except InputError:
        return None
