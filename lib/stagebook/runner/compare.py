"""Two studies side by side: what differs, and whether their scores really do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from stagebook.display.labels import shorten
from stagebook.display.measures import measure
from stagebook.display.words import UNDEFINED, names, number, percent, quoted
from stagebook.project import stage_folders
from stagebook.runner import handover
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned
from stagebook.secrecy import hide_paths
from stagebook.site.export import write_sealed
from stagebook.site.gate import Gate
from stagebook.site.render import render
from stagebook.site.settings import publishable
from stagebook.site.shared_aliases import SharedAliases
from stagebook.study import artifacts
from stagebook.task import BY_OUTCOMES, task_named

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
FURTHER_VERDICTS = {
    "better": "On the same rows, {second} is clearly better in {score}.",
    "worse": "On the same rows, {first} is clearly better in {score}.",
    "not_better": "On the same rows, they do not differ in {score} by a margin that matters.",
    "cannot_tell": "The same rows cannot tell which is better in {score}.",
}
ALIASES = "The aliases here are those of {newer}. The pages of {older} number the same values differently."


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
        return task_named(self.summary["task"]).pair != BY_OUTCOMES or self._tested_model is not None

    @property
    def keeps_tested_model(self) -> bool:
        return self._tested_model is not None and self._tested_model.exists()

    @property
    def _tested_model(self) -> Path | None:
        """Beside the outcome that it gave, since a later stage may have tested another model than an earlier one."""
        folders = stage_folders(self.run)
        outcome = artifacts.find("test_outcome", folders) or artifacts.find("tested_model", folders)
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
        return self.pairing.obstacle or self._judged(
            self.pairing.leads[0], VERDICTS_BY_ID if self.pairing.basis else VERDICTS
        )

    @property
    def answer(self) -> str:
        """The figures behind the verdict, and the verdict by any other deciding score."""
        if self.first.is_withheld or self.second.is_withheld:
            return "Its front page says why the scores may mislead. Settle that, and compare again."
        if self.pairing.obstacle:
            return " ".join(self.pairing.basis)
        first, *others = self.pairing.leads
        verdicts = (f"{self._judged(lead, FURTHER_VERDICTS)} {lead.figures}" for lead in others)
        return " ".join([first.figures, *verdicts, *self.pairing.basis, *self.pairing.caveats])

    @property
    def alias_note(self) -> str:
        older, newer = (quoted(study.name) for study in self._by_age)
        cells = "\n".join(cell for lines in self.sections.values() for line in lines for cell in line)
        return ALIASES.format(newer=newer, older=older) if self._aliases.differs_in(cells) else ""

    @cached_property
    def sections(self) -> dict[str, Lines]:
        """Each section's header, then its lines. Only the results and the model are listed where they are equal."""
        summaries = self.first.summary, self.second.summary
        sections = self._scores() if any(summary.get("test") for summary in summaries) else {}
        if titles := dict.fromkeys(card["title"] for summary in summaries for card in summary.get("cards", [])):
            sections["Front page"] = self._side_by_side(self._verdict, everything=True)
        for title in titles:
            sections[title] = self._side_by_side(partial(self._card, title), everything=True)
        sections["Study"] = self._side_by_side(_overview, everything=True)
        if any("next_studies" in summary for summary in summaries):
            sections["Columns"] = self._side_by_side(_columns)
        return sections | {
            "Parameters": self._parameters(),
            "Findings": self._side_by_side(self._findings),
            "Notebooks and software": self._side_by_side(_software),
        }

    def as_text(self) -> str:
        from rich.cells import cell_len, set_cell_size

        blocks = [f"{self.verdict} {self.answer}".strip()]
        for title, lines in self.sections.items():
            cells = [[shorten(cell, 44) for cell in line] for line in [(title, *lines[0][1:]), *lines[1:]]]
            widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
            grid = "\n".join("  ".join(map(set_cell_size, line, widths)).rstrip() for line in cells)
            blocks.append(grid if len(lines) > 1 else f"{title}: no difference.")
        return "\n\n".join(filter(None, [*blocks, self.alias_note, self.pairing.cause]))

    def write_page(self, reports: Path) -> Path:
        names = self.first.name, self.second.name
        file = reports / f"{'.vs.'.join(names)}.html"
        tabs = [(study.folders.link, study.name) for study in (self.first, self.second) if study.folders.link]
        page = render("compare", title=" and ".join(names), comparison=self, tabs=tabs, home="index.html")
        page = self._aliases.gate.page(file.name, hide_paths(page, reports.parent))
        with handover.still_current(self.first.made_from | self.second.made_from):
            write_sealed(file, page)
        return file

    @property
    def _by_age(self) -> list[Finished]:
        return sorted([self.first, self.second], key=lambda study: study.manifest["finished"])

    @cached_property
    def _aliases(self) -> SharedAliases:
        older, newer = self._by_age
        return SharedAliases(newer.gate, older.gate)

    def _judged(self, lead: Any, verdicts: dict[str, str]) -> str:
        first, second = quoted(self.first.name), quoted(self.second.name)
        return verdicts[lead.conclusion].format(
            shared=self.pairing.shared, first=first, second=second, score=lead.score
        )

    def _scores(self) -> dict[str, Lines]:
        """A change stands only beside the two scores that it lies between."""
        scores = [study.summary.get("test", {}) for study in (self.first, self.second)]
        changes = {name: _score_text(name, change.to_dict()) for name, change in self.pairing.changes.items()}
        own: Lines = [("Score", self.first.name, self.second.name, "Change")]
        for name in dict.fromkeys([*scores[0], *scores[1]]):
            sides = (_score_text(name, side.get(name)) for side in scores)
            own.append((measure(name).title, *sides, changes.get(name, UNDEFINED)))
        if not self.pairing.scores:
            return {"Test scores": own if changes else [line[:3] for line in own]}
        shared = [
            (measure(name).title, *map(measure(name).write, sides), changes[name])
            for name, sides in self.pairing.scores.items()
        ]
        return {
            f"Scores on those {self.pairing.shared}": [own[0], *shared],
            "Scores on each one's own test rows": [line[:3] for line in own],
        }

    def _parameters(self) -> Lines:
        """Those that differ as they were typed, even if what may be shown of them does not."""
        manifests = self.first.manifest, self.second.manifest
        private = self._aliases.gate.values.private_columns
        private += [name for one in manifests for name in one["params"]["columns"].get("private", [])]
        typed = [_flat(one["params"] | {"name": None}) for one in manifests]
        alias = self._aliases.gate.values.quoted_alias
        shown = [_flat(publishable(one["params"], one["data"]["source"], private, alias)) for one in manifests]
        return self._lines(shown, lambda key: typed[0].get(key) != typed[1].get(key))

    def _findings(self, study: Finished) -> dict[str, Any]:
        """A run may have ordered its findings by its own aliases."""
        messages: dict[str, list[str]] = {}
        for finding in study.summary["findings"]:
            message = self._reworded(study, finding["message"])
            messages.setdefault(finding["code"], []).append(self._aliases.gate.data(message))
        return {code: " ".join(sorted(texts)) for code, texts in messages.items()}

    def _card(self, title: str, study: Finished) -> dict[str, Any]:
        """Each figure of a table on the front page."""
        cards = [] if study.is_withheld else study.summary.get("cards", [])
        return {
            self._reworded(study, f"{name[0]}: {heading}"): figure + "".join(f" ({one})" for one in interval if one)
            for card in cards
            for name, *cells in (card["lines"] if card["title"] == title else [])
            for heading, (figure, *interval) in zip(card["header"][1:], cells, strict=False)
            if figure
        }

    def _verdict(self, study: Finished) -> dict[str, Any]:
        return {"Verdict": None if study.is_withheld else self._reworded(study, study.summary.get("verdict", ""))}

    def _reworded(self, study: Finished, text: str) -> str:
        """With the shared aliases in place of the run's own."""
        return text if study is self._by_age[1] else self._aliases.reworded(text)

    def _side_by_side(self, view: Callable[[Finished], dict[str, Any]], *, everything: bool = False) -> Lines:
        one, other = view(self.first), view(self.second)
        return self._lines([one, other], lambda key: everything or one.get(key) != other.get(key))

    def _lines(self, sides: list[dict[str, Any]], is_listed: Callable[[str], bool]) -> Lines:
        lines: Lines = [("", self.first.name, self.second.name)]
        for key in filter(is_listed, dict.fromkeys([*sides[0], *sides[1]])):
            cells = self._aliases.gate.data([key, *(side.get(key) for side in sides)])
            lines.append(tuple(UNDEFINED if cell is None else str(cell) for cell in cells))
        return lines


def _score_text(name: str, score: dict[str, Any] | None) -> str:
    if score is None:
        return UNDEFINED
    interval = measure(name).write_range(score)
    return measure(name).write(score["value"]) + (f" ({interval})" if interval else "")


def _overview(study: Finished) -> dict[str, Any]:
    summary, data = study.summary, study.manifest["data"]
    rows = {f"Rows: {part}": f"{size:,}" for part, size in summary.get("rows", {}).items()}
    about = {"Model": summary.get("model", {}).get("name"), "Data": data["source"], "Data's hash": data["sha256"][:12]}
    if summary.get("positive"):  # a threshold alone moves accuracy, precision and recall
        about["Threshold"] = f"{summary['threshold']:.3g}" if summary.get("threshold") else "each model's own"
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


def _flat(value: Any, key: str = "") -> dict[str, Any]:
    if not isinstance(value, dict):
        return {key: value}
    leaves: dict[str, Any] = {}
    for part, item in value.items():
        leaves |= _flat(item, f"{key}.{part}".lstrip("."))
    return leaves


def _software(study: Finished) -> dict[str, Any]:
    notebooks = {stage: about["notebook"][:12] for stage, about in study.manifest["stages"].items()}
    return notebooks | {"commit": (study.manifest["git"] or {}).get("commit")} | study.manifest["versions"]
