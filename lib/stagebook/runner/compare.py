"""Two studies side by side: what differs, and whether their scores really do."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from stagebook.display.measures import measure
from stagebook.display.words import UNDEFINED, names, number, percent, quoted, shorten
from stagebook.project import stage_folders
from stagebook.runner import handover
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned
from stagebook.secrecy import hide_paths
from stagebook.site.export import write_sealed
from stagebook.site.gate import Gate
from stagebook.site.render import render
from stagebook.site.settings import publishable
from stagebook.study import artifacts
from stagebook.task import task_named

SAME_ROWS = (("data", "sha256"), ("test_rows", "digest"))
"""Row numbers mean the same rows in two manifests that agree in either of these."""
Lines = list[tuple[str, ...]]
VERDICTS = {
    "better": "On the {shared} that they share, {second} is clearly better in {score}.",
    "worse": "On the {shared} that they share, {first} is clearly better in {score}.",
    "not_better": "On the {shared} that they share, they do not differ in {score} by a margin that matters.",
    "cannot_tell": "The {shared} that they share cannot tell which is better in {score}.",
}
"""By how the second study compares with the first."""
VERDICTS_BY_ID = {
    "better": "On {shared} that neither model learned from, {second} is clearly better in {score}.",
    "worse": "On {shared} that neither model learned from, {first} is clearly better in {score}.",
    "not_better": (
        "On {shared} that neither model learned from, they do not differ in {score} by a margin that matters."
    ),
    "cannot_tell": "The {shared} that neither model learned from cannot tell which is better in {score}.",
}


class Results:
    """What the stages of a run have left in the folder `run`."""

    def __init__(self, folders: Folders, run: Path, manifest: dict[str, Any]) -> None:
        self.folders, self.name = folders, folders.name
        self.run, self.manifest = run, manifest
        self.summary = read_versioned(run / "summary.json")

    @property
    def has_true_answers(self) -> bool:
        """Whether it was tested against any, as clusters and explorations are not."""
        if not self.summary.get("test") or "task" not in self.summary:
            return False
        return not task_named(self.summary["task"]).by_row or self._tested_model is not None

    @property
    def keeps_tested_model(self) -> bool:
        return self._tested_model is not None and self._tested_model.exists()

    @property
    def _tested_model(self) -> Path | None:
        """Beside the outcome that it gave, since a later stage may have tested another model than an earlier one."""
        outcome = artifacts.find("test_outcome", stage_folders(self.run))
        return outcome and outcome.with_name("tested_model.skops")

    def model(self) -> Any:
        """The one that was tested, if it was kept, and else the delivered one."""
        file = self._tested_model if self._tested_model and self.keeps_tested_model else self.run / "model.skops"
        self.folders.project.make_lib_importable()
        return artifacts.load(file)

    @property
    def is_withheld(self) -> bool:
        return self.summary.get("conclusion") == "withheld" or bool(self.summary.get("leak"))

    @cached_property
    def gate(self) -> Gate:
        return Gate.of_run(self.run, self.manifest)

    def read(self, name: str) -> Any:
        """A result of its stages, or None."""
        file = artifacts.find(name, stage_folders(self.run))
        return artifacts.load(file) if file else None

    def numbers_rows_like(self, other: "Results") -> bool:
        return any(
            self.manifest[key][part] and self.manifest[key][part] == other.manifest[key][part]
            for key, part in SAME_ROWS
        )


class Finished(Results):
    """A study's last good run, or an earlier one."""

    def __init__(self, folders: Folders) -> None:
        self.made_from = handover.present_runs([folders])
        super().__init__(folders, folders.run, read_versioned(folders.manifest))


def pair(first: Results, second: Results) -> Any:
    """The `Pairing` that their task gives."""
    from stagebook.scoring.pairing import Pairing

    task, other = (study.summary.get("task") for study in (first, second))
    if task != other:
        return Pairing(obstacle="The studies have different tasks, so neither can be called better.")
    if task is None:
        return Pairing(obstacle="The studies record no task, so their scores cannot be paired.")
    return resolve_name(task_named(task).pair)(first, second)


@dataclass(frozen=True)
class Comparison:
    first: Finished
    second: Finished

    @cached_property
    def pairing(self) -> Any:
        return pair(self.first, self.second)

    @property
    def verdict(self) -> str:
        if withheld := dict.fromkeys(study.name for study in (self.first, self.second) if study.is_withheld):
            return f"Neither study can be called better while the verdict on {names(withheld)} is withheld."
        return self.pairing.obstacle or self._judged(self.pairing.leads[0])

    @property
    def answer(self) -> str:
        """The figures behind the verdict, and the verdict by any other deciding score."""
        if self.first.is_withheld or self.second.is_withheld:
            return "Its front page says why the scores may mislead. Settle that, and compare again."
        if self.pairing.obstacle:
            return " ".join(self.pairing.basis)
        first, *others = self.pairing.leads
        verdicts = (f"{self._judged(lead)} {lead.figures}" for lead in others)
        return " ".join([first.figures, *verdicts, *self.pairing.basis, *self.pairing.caveats])

    @cached_property
    def sections(self) -> dict[str, Lines]:
        """Each section's header, then its lines. Only the scores and the model are listed where they are equal."""
        summaries = self.first.summary, self.second.summary
        sections = {"Test scores": self._scores()} if any(summary.get("test") for summary in summaries) else {}
        sections["Study"] = self._side_by_side(_overview, everything=True)
        if any("next_studies" in summary for summary in summaries):
            sections["Columns"] = self._side_by_side(_columns)
        for title, view in (
            ("Parameters", _parameters),
            ("Findings", _findings),
            ("Notebooks and software", _software),
        ):
            sections[title] = self._side_by_side(view)
        return sections

    def as_text(self) -> str:
        from rich.cells import cell_len, set_cell_size

        blocks = [f"{self.verdict} {self.answer}".strip()]
        for title, lines in self.sections.items():
            cells = [[shorten(cell, 44) for cell in line] for line in [(title, *lines[0][1:]), *lines[1:]]]
            widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
            grid = "\n".join("  ".join(map(set_cell_size, line, widths)).rstrip() for line in cells)
            blocks.append(grid if len(lines) > 1 else f"{title}: no difference.")
        return "\n\n".join(blocks)

    def write_page(self, reports: Path) -> Path:
        names = self.first.name, self.second.name
        file = reports / f"{'.vs.'.join(names)}.html"
        tabs = [(study.folders.link, study.name) for study in (self.first, self.second) if study.folders.link]
        page = render("compare", title=" and ".join(names), comparison=self, tabs=tabs, home="index.html")
        for study in (self.first, self.second):
            page = study.gate.page(file.name, hide_paths(page, reports.parent))
        with handover.still_current(self.first.made_from | self.second.made_from):
            write_sealed(file, page)
        return file

    def _judged(self, lead: Any) -> str:
        first, second = quoted(self.first.name), quoted(self.second.name)
        template = (VERDICTS_BY_ID if self.pairing.basis else VERDICTS)[lead.conclusion]
        return template.format(shared=self.pairing.shared, first=first, second=second, score=lead.score)

    def _scores(self) -> Lines:
        scores = [study.summary.get("test", {}) for study in (self.first, self.second)]
        lines: Lines = [("Score", self.first.name, self.second.name, "Change, on shared rows")]
        for name in dict.fromkeys([*scores[0], *scores[1]]):
            change = self.pairing.changes.get(name)
            change = _score_text(name, change and change.to_dict())
            lines.append((measure(name).title, *(_score_text(name, side.get(name)) for side in scores), change))
        return lines if self.pairing.changes else [line[:3] for line in lines]

    def _side_by_side(self, view: Any, *, everything: bool = False) -> Lines:
        one, other = (study.gate.data(view(study)) for study in (self.first, self.second))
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
    rows = {f"Rows: {part}": f"{size:,}" for part, size in summary.get("rows", {}).items()}
    about = {"Model": summary.get("model", {}).get("name"), "Data": data["source"], "Data's hash": data["sha256"][:12]}
    return {key: value for key, value in about.items() if value is not None} | rows


def _columns(study: Finished) -> dict[str, Any]:
    wordings: dict[str, Any] = {
        "kind": str,
        "missing": lambda share: percent(share, 1),
        "distinct": number,
        "median": number,
    }
    return {
        f"{name}: {key}": word(facts[key])
        for name, facts in study.summary.get("columns", {}).items()
        for key, word in wordings.items()
        if key in facts
    }


def _parameters(study: Finished) -> dict[str, Any]:
    def flat(key: str, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            return {key: value}
        leaves: dict[str, Any] = {}
        for part, item in value.items():
            leaves |= flat(f"{key}.{part}".lstrip("."), item)
        return leaves

    private = [column.name for column in study.gate.values.columns]
    return flat("", publishable(study.manifest["params"], study.manifest["data"]["source"], private) | {"name": None})


def _findings(study: Finished) -> dict[str, Any]:
    messages: dict[str, list[str]] = {}
    for finding in study.summary["findings"]:
        messages.setdefault(finding["code"], []).append(finding["message"])
    return {code: " ".join(texts) for code, texts in messages.items()}


def _software(study: Finished) -> dict[str, Any]:
    notebooks = {stage: about["notebook"][:12] for stage, about in study.manifest["stages"].items()}
    return notebooks | {"commit": (study.manifest["git"] or {}).get("commit")} | study.manifest["versions"]
