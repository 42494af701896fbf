"""A study's runs, as its manifest page lists them. An earlier run's pages are private, so this quotes none of them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from stagebook.display.blocks import Html, grid
from stagebook.display.intervals import with_range
from stagebook.display.measures import measure
from stagebook.display.terms import conclusion_word
from stagebook.display.words import UNDEFINED, listing, model_name
from stagebook.files import read_json
from stagebook.language import tr, trc
from stagebook.project import Project
from stagebook.study.earlier import MANIFEST, Runs, delivered_at, own_modules

MOST_CHANGES = 6


def history_table(run: Path, root: Path) -> Html:
    """The `run` that is being published, then those that are kept beside it, the latest first."""
    manifest = read_json(run / MANIFEST)
    runs = Runs(Project(root), manifest["name"])
    earlier = [number for number in reversed(runs.numbers()) if number != manifest.get("number")]
    folders = [run, *map(runs.folder, earlier[: manifest.get("keep", 0)])]
    score = next(iter(read_json(run / "summary.json").get("headline", [])), "")
    header = [trc("history", "Run"), tr("Date (UTC)"), tr("Rows read"), trc("history", "Model")]
    header += [measure(score).title if score else "", tr("Against baseline"), tr("What changed")]
    lines = []
    for folder, before in zip(folders, [*folders[1:], None], strict=True):
        with suppress(KeyError, TypeError, AttributeError):  # an earlier run that is damaged
            lines.append(_line(folder, before, score, runs))
    filled = [at for at in range(len(header)) if any(line[at] != UNDEFINED for line in lines)]
    return grid([header[at] for at in filled], ([line[at] for at in filled] for line in lines))


def _line(run: Path, before: Path | None, score: str, runs: Runs) -> list[str]:
    manifest, summary = read_json(run / MANIFEST), read_json(run / "summary.json")
    number = manifest.get("number") or (runs.present_number() if run == runs.present else run.name)
    rows, conclusion = summary.get("rows", {}).get("read"), summary.get("conclusion")
    tested = summary.get("test", {}).get(score) if conclusion != "withheld" else None
    changes = UNDEFINED
    with suppress(KeyError, TypeError):
        changes = (listing(_changes(before, run), MOST_CHANGES) if before else "") or UNDEFINED
    return [
        f"{runs.study}@{number}",
        delivered_at(manifest),
        f"{rows:,}" if rows else UNDEFINED,
        model_name(summary.get("model", {}).get("name") or UNDEFINED),
        with_range(measure(score), tested) if tested else UNDEFINED,
        conclusion_word(conclusion) if conclusion else UNDEFINED,
        changes,
    ]


def _changes(before: Path, after: Path) -> Iterator[str]:
    """Settings by their names alone, since a value may be private."""
    old, new = read_json(before / MANIFEST), read_json(after / MANIFEST)
    if old["data"]["sha256"] != new["data"]["sha256"]:
        yield trc("what changed", "the data")
    then, now = _settings(old), _settings(new)
    yield from (f"`{name}`" for name in then | now if then.get(name) != now.get(name))
    notebooks = [{stage: about["notebook"] for stage, about in one["stages"].items()} for one in (old, new)]
    if notebooks[0] != notebooks[1]:
        yield trc("what changed", "the notebooks")
    if own_modules(before) != own_modules(after):
        yield trc("what changed", "the project's code")
    if any(new["versions"].get(name, version) != version for name, version in old["versions"].items()):
        yield trc("what changed", "the software")


def _settings(manifest: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in manifest["chosen_params"].items():
        if name != "compute":
            is_section = isinstance(value, dict) and name not in ("data", "custom")
            found |= {f"{name}.{part}": one for part, one in value.items()} if is_section else {name: value}
    return found
