"""Two studies side by side: what differs, and whether their scores really do."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from stagebook.display.measures import measure
from stagebook.display.words import UNDEFINED, count, quoted, shorten
from stagebook.files import write_text
from stagebook.project import stage_folders
from stagebook.runner import handover
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned
from stagebook.site.build import publishable
from stagebook.site.render import render
from stagebook.study import artifacts

FEWEST_SHARED = 10
"""A judgement: an interval from fewer paired rows would say nothing."""
SAME_ROWS = (("data", "sha256"), ("test_rows", "digest"))
"""Row numbers mean the same rows in two manifests that agree in either of these."""
Lines = list[tuple[str, ...]]


class Finished:
    """A study's last good run."""

    def __init__(self, folders: Folders) -> None:
        handover.finish_pending(folders)
        self.name, self.run = folders.name, folders.run
        self.manifest = read_versioned(folders.manifest)
        self.summary = read_versioned(self.run / "summary.json")

    def outcome(self) -> Any:
        from stagebook.scoring.outcome import Outcome

        file = artifacts.find("test_outcome", stage_folders(self.run))
        return Outcome.from_frame(artifacts.load(file)) if file else None


@dataclass(frozen=True)
class Comparison:
    first: Finished
    second: Finished

    @cached_property
    def shared(self) -> tuple[Any, Any] | None:
        """Both outcomes on the rows that both studies sealed, if their row numbers mean the same rows."""
        from stagebook.splitting.metadata import row_numbers

        same = [self.first.manifest[key][part] == self.second.manifest[key][part] for key, part in SAME_ROWS]
        one, other = self.first.outcome(), self.second.outcome()
        if one is None or other is None or not any(same) or one.classes != other.classes:
            return None
        rows = row_numbers(one.truth).intersection(row_numbers(other.truth))
        one, other = (outcome.take(row_numbers(outcome.truth).get_indexer(rows)) for outcome in (one, other))
        return (one, other) if len(rows) >= FEWEST_SHARED and (one.actual == other.actual).all() else None

    @property
    def verdict(self) -> str:
        if self.shared is None:
            return "The studies share no test rows and target, so no paired interval can say whether they differ."
        name = self.first.summary["model"]["metric"]
        if not self._means_the_same(name):
            name = "log_loss" if self.shared[0].classes else "rmse"
        change = self._change(name)
        score = measure(name)
        rows = count(len(self.shared[0]), "test row")
        if not (change.low > 0 or change.high < 0):
            return (
                f"On the {rows} that they share, the difference in {score.inline} could be chance: "
                "its 95% interval includes zero."
            )
        better = self.second if (change.value > 0) == score.higher_is_better else self.first
        return f"On the {rows} that they share, {quoted(better.name)} is clearly better in {score.inline}."

    @cached_property
    def sections(self) -> dict[str, Lines]:
        """Each section's header, then its lines. Only the scores and the model are listed where they are equal."""
        sections = {"Test scores": self._scores(), "Study": self._side_by_side(_overview, everything=True)}
        for title, view in (
            ("Parameters", _parameters),
            ("Findings", _findings),
            ("Notebooks and software", _software),
        ):
            sections[title] = self._side_by_side(view)
        return sections

    def as_text(self) -> str:
        from rich.cells import cell_len, set_cell_size

        blocks = [self.verdict]
        for title, lines in self.sections.items():
            cells = [[shorten(cell, 44) for cell in line] for line in [(title, *lines[0][1:]), *lines[1:]]]
            widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
            grid = "\n".join("  ".join(map(set_cell_size, line, widths)).rstrip() for line in cells)
            blocks.append(grid if len(lines) > 1 else f"{title}: no difference.")
        return "\n\n".join(blocks)

    def write_page(self, reports: Path) -> Path:
        names = self.first.name, self.second.name
        file = reports / f"{'.vs.'.join(names)}.html"
        tabs = [(f"{name}/index.html", name) for name in names]
        write_text(file, render("compare", title=" and ".join(names), comparison=self, tabs=tabs, home="index.html"))
        return file

    def _means_the_same(self, name: str) -> bool:
        """A score of classes can depend on which one is positive, and on how the two kinds of mistake are weighed."""
        assert self.shared is not None
        if name.removeprefix("neg_").startswith("own_"):  # an analyst's own scorer lives in that study's notebook
            return False
        terms = {"log_loss": [], "f_beta": ["positive", "beta"], "cost": ["positive", "costs"]}.get(name, ["positive"])
        return all(getattr(self.shared[0], term) == getattr(self.shared[1], term) for term in terms)

    def _change(self, name: str) -> Any:
        from stagebook.scoring.metrics import gain

        assert self.shared is not None
        improvement = gain(self.shared[1], self.shared[0], name)
        return improvement if measure(name).higher_is_better else improvement.mapped(lambda value: -value)

    def _scores(self) -> Lines:
        scores = [study.summary.get("test", {}) for study in (self.first, self.second)]
        lines: Lines = [("Score", self.first.name, self.second.name, "Change, on shared rows")]
        for name in dict.fromkeys([*scores[0], *scores[1]]):
            paired = self.shared and all(name in side for side in scores) and self._means_the_same(name)
            change = _score_text(name, self._change(name).to_dict() if paired else None)
            lines.append((measure(name).title, *(_score_text(name, side.get(name)) for side in scores), change))
        return lines if self.shared else [line[:3] for line in lines]

    def _side_by_side(self, view: Any, *, everything: bool = False) -> Lines:
        one, other = view(self.first), view(self.second)
        keys = [key for key in dict.fromkeys([*one, *other]) if everything or one.get(key) != other.get(key)]
        lines = [
            (key, *(UNDEFINED if side.get(key) is None else str(side[key]) for side in (one, other))) for key in keys
        ]
        return [("", self.first.name, self.second.name), *lines]


def _score_text(name: str, score: dict[str, Any] | None) -> str:
    if score is None:
        return UNDEFINED
    interval = measure(name).write_range(score)
    return measure(name).write(score["value"]) + (f" ({interval})" if interval else "")


def _overview(study: Finished) -> dict[str, Any]:
    summary, data = study.summary, study.manifest["data"]
    rows = {f"Rows: {part}": f"{number:,}" for part, number in summary.get("rows", {}).items()}
    about = {"Model": summary.get("model", {}).get("name"), "Data": data["source"], "Data's hash": data["sha256"][:12]}
    return about | rows


def _parameters(study: Finished) -> dict[str, Any]:
    def flat(key: str, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            return {key: value}
        leaves: dict[str, Any] = {}
        for part, item in value.items():
            leaves |= flat(f"{key}.{part}".lstrip("."), item)
        return leaves

    return flat("", publishable(study.manifest["params"], study.manifest["data"]["source"]) | {"name": None})


def _findings(study: Finished) -> dict[str, Any]:
    messages: dict[str, list[str]] = {}
    for finding in study.summary["findings"]:
        messages.setdefault(finding["code"], []).append(finding["message"])
    return {code: " ".join(texts) for code, texts in messages.items()}


def _software(study: Finished) -> dict[str, Any]:
    notebooks = {stage: about["notebook"][:12] for stage, about in study.manifest["stages"].items()}
    return notebooks | {"commit": (study.manifest["git"] or {}).get("commit")} | study.manifest["versions"]
