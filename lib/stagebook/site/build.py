"""Builds a study's site from a finished run."""

import re
import shlex
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote

from stagebook.deploy.archive import read_about
from stagebook.errors import InputError
from stagebook.files import read_json
from stagebook.params import document
from stagebook.params.query import without_literals
from stagebook.params.source import HIDDEN, SECRET_NAME, Source
from stagebook.site.card import Card
from stagebook.site.front import Front
from stagebook.site.gate import Gate
from stagebook.site.notebook_page import convert
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.render import render
from stagebook.storage.objects import needing_trust

LEADING_LIBRARIES = ("stagebook", "python", "pandas", "numpy", "scikit-learn", "statsmodels", "seaborn")


def build_site(run: Path, site: Path, root: Path, picture: dict[str, str] | None, *sources: Source) -> None:
    """`sources` know the passwords that were typed, which the run does not hold."""
    summary, manifest = read_json(run / "summary.json"), read_json(run / "manifest.json")
    name = manifest["name"]
    gate = Gate.of_run(run, manifest, *sources)
    privacy = None if manifest["params"]["report"]["show_rows"] else PrivacyFilter.of_run(run, summary, gate)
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
    shown = {key: document.dump(gate.data(publishable(params, source))) for key, params in settings.items()}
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


def publishable(params: dict[str, Any], source: str) -> dict[str, Any]:
    """Parameters without addresses, a query's literals, absolute paths, or own settings that are named like secrets."""
    data = {key: source if key in ("path", "url", "sql") and value else value for key, value in params["data"].items()}
    if data.get("query"):
        data["query"] = without_literals(data["query"])
    custom = {"custom": _masked(params["custom"])} if "custom" in params else {}
    return _unplaced({key: value for key, value in params.items() if key != "compute"} | {"data": data} | custom)


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: HIDDEN if SECRET_NAME.search(key) else _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return re.sub(r"(?<=://)[^/\s]*@|\?\S+=\S+", "", value) if isinstance(value, str) else value


def _unplaced(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unplaced(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unplaced(item) for item in value]
    return f"…/{PureWindowsPath(value).name}" if isinstance(value, str) and PureWindowsPath(value).root else value
