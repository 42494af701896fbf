"""Builds a study's site from a finished run."""

import shlex
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stagebook.deploy.archive import read_about
from stagebook.errors import InputError
from stagebook.files import read_json
from stagebook.params import document
from stagebook.params.source import Source
from stagebook.site.card import Card
from stagebook.site.front import Front
from stagebook.site.gate import Gate
from stagebook.site.notebook_page import convert
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.render import render
from stagebook.site.settings import publishable
from stagebook.storage.objects import needing_trust

LEADING_LIBRARIES = ("stagebook", "python", "pandas", "numpy", "scikit-learn", "statsmodels", "seaborn")


def build_site(run: Path, site: Path, root: Path, picture: dict[str, str] | None, *sources: Source) -> None:
    """`sources` know the passwords that were typed, which the run does not hold."""
    summary, manifest = read_json(run / "summary.json"), read_json(run / "manifest.json")
    name = manifest["name"]
    gate = Gate.of_run(run, manifest, *sources)
    privacy = PrivacyFilter.of_run(run, summary, gate, show_rows=manifest["params"]["report"]["show_rows"])
    summary = gate.data(summary)  # before any of it is cut short
    pages = {
        stage: convert(run / f"{stage}.ipynb", (root / about["file"]).parent if about["file"] else root, privacy, root)
        for stage, about in manifest["stages"].items()
    }
    tabs = [("index.html", "Summary"), *((f"{quote(s)}.html", page.label) for s, page in pages.items())]
    about_model = _about_model(run)
    if about_model:
        tabs.append(("card.html", "Model card"))
    tabs.append(("manifest.html", "Manifest"))
    files: dict[str, Any] = {"summary.json": summary}

    def publish(stem: str, template: str, title: str, **values: Any) -> None:
        frame = {"tabs": tabs, "here": f"{quote(stem)}.html", "home": "../index.html", "study": name}
        files[f"{stem}.html"] = render(template, title=f"{title} · {name}", **frame, **values)

    front = Front(name, summary, manifest["test_rows"]["recipes_scored"], picture)
    publish("index", "front", front.question, front=front)
    for (stage, page), following in zip(pages.items(), tabs[2:], strict=False):
        publish(stage, "stage", page.title, page=page, following=following)
    if about_model:
        publish(
            "card", "card", "Model card", card=Card(front, manifest, about_model, needing_trust(run / "model.skops"))
        )
    settings = {"chosen": manifest["chosen_params"], "resolved": manifest["params"]}
    source = manifest["data"]["source"]
    private = [column.name for column in gate.values.columns]
    shown = {key: document.dump(gate.data(publishable(params, source, private))) for key, params in settings.items()}
    publish(
        "manifest",
        "manifest",
        "Manifest",
        manifest=manifest,
        quoted_name=shlex.quote(name),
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
