"""Two studies side by side: what differs, and whether their scores really do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from stagebook.display.labels import told_apart
from stagebook.display.measures import measure
from stagebook.display.stand_ins import worded
from stagebook.display.words import UNDEFINED, names, quoted
from stagebook.findings import codes
from stagebook.language import N_, sentences, tr, trc
from stagebook.params.language import language_in
from stagebook.project import stage_folders
from stagebook.runner import compared, handover
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned
from stagebook.secrecy import hide_paths
from stagebook.site.export import write_sealed
from stagebook.site.gate import Gate
from stagebook.site.index import write_index
from stagebook.site.render import render
from stagebook.site.settings import publishable
from stagebook.site.shared_aliases import SharedAliases
from stagebook.site.typesetting import typeset
from stagebook.study import artifacts
from stagebook.task import BY_OUTCOMES, task_named

SAME_ROWS = (("data", "sha256"), ("test_rows", "digest"))
"""Row numbers mean the same rows in two manifests that agree in either of these."""
Lines = list[tuple[str, ...]]
VERDICTS = {
    "better": N_("On the {shared} that they share, {second} is clearly better in {score}."),
    "worse": N_("On the {shared} that they share, {first} is clearly better in {score}."),
    "not_better": N_("On the {shared} that they share, they do not differ in {score} by a margin that matters."),
    "cannot_tell": N_("The {shared} that they share cannot tell which is better in {score}."),
}
"""By how the second study compares with the first."""
VERDICTS_BY_ID = {
    "better": N_("On {shared} that neither model learned from, {second} is clearly better in {score}."),
    "worse": N_("On {shared} that neither model learned from, {first} is clearly better in {score}."),
    "not_better": N_(
        "On {shared} that neither model learned from, they do not differ in {score} by a margin that matters."
    ),
    "cannot_tell": N_("The {shared} that neither model learned from cannot tell which is better in {score}."),
}
FURTHER_VERDICTS = {
    "better": N_("On the same rows, {second} is clearly better in {score}."),
    "worse": N_("On the same rows, {first} is clearly better in {score}."),
    "not_better": N_("On the same rows, they do not differ in {score} by a margin that matters."),
    "cannot_tell": N_("The same rows cannot tell which is better in {score}."),
}
ALIASES = N_("The aliases here are those of {newer}. The pages of {older} number the same values differently.")
LANGUAGES_DIFFER = N_(
    "The two reports are in different languages. Each one's findings stand as it wrote them, and are listed only where "
    "they are of another kind or name other columns."
)
MOVED_BY_THRESHOLD = N_("That alone moves the scores that are marked, even where the model is the same.")
WITHHELD = N_("Neither study can be called better while the verdict on {studies} is withheld.")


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
        return Pairing(obstacle=tr("The studies have different tasks, so neither can be called better."))
    if task is None:
        return Pairing(obstacle=tr("The studies record no task, so their scores cannot be paired."))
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
            return tr(WITHHELD, studies=names(withheld))
        return self.pairing.obstacle or self._judged(
            self.pairing.leads[0], VERDICTS_BY_ID if self.pairing.basis else VERDICTS
        )

    @property
    def answer(self) -> str:
        """The figures behind the verdict, and the verdict by any other deciding score."""
        if self.first.is_withheld or self.second.is_withheld:
            return tr("Its front page says why the scores may mislead. Settle that, and compare again.")
        if self.pairing.obstacle:
            return sentences(*self.pairing.basis)
        first, *others = self.pairing.leads
        verdicts = (sentences(self._judged(lead, FURTHER_VERDICTS), lead.figures) for lead in others)
        thresholds = compared.about_thresholds(self.first, self.second, first.name)
        return sentences(first.figures, thresholds, *verdicts, *self.pairing.basis, *self.pairing.caveats)

    @property
    def alias_note(self) -> str:
        older, newer = (quoted(study.name) for study in self._by_age)
        cells = "\n".join(cell for lines in self.sections.values() for line in lines for cell in line)
        return tr(ALIASES, newer=newer, older=older) if self._aliases.differs_in(cells) else ""

    @property
    def threshold_note(self) -> str:
        """For under the scores."""
        scores = [*self.pairing.changes, *self.first.summary.get("test", {}), *self.second.summary.get("test", {})]
        said = next(filter(None, (compared.about_thresholds(self.first, self.second, name) for name in scores)), "")
        return said and sentences(said, tr(MOVED_BY_THRESHOLD))

    @property
    def notes(self) -> list[str]:
        return list(filter(None, [self.alias_note, "" if self._share_language else tr(LANGUAGES_DIFFER)]))

    @property
    def has_scores(self) -> bool:
        return any(study.summary.get("test") for study in (self.first, self.second))

    @cached_property
    def sections(self) -> dict[str, Lines]:
        """Each section's header, then its lines. Only the results and the model are listed where they are equal."""
        summaries = self.first.summary, self.second.summary
        sections = self._scores() if self.has_scores else {}
        if titles := dict.fromkeys(card["title"] for summary in summaries for card in summary.get("cards", [])):
            sections[tr("Front page")] = self._side_by_side(self._verdict, everything=True)
        for title in titles if self._share_language else ():  # they are matched by their words
            sections[title] = self._side_by_side(partial(self._card, title), everything=True)
        sections[trc("a comparison's section", "Study")] = self._side_by_side(compared.overview, everything=True)
        if all("next_studies" in summary for summary in summaries):
            sections[tr("Columns")] = self._side_by_side(compared.columns)
        return sections | {
            tr("Parameters"): self._parameters(),
            tr("Findings"): self._findings(),
            tr("Notebooks and software"): self._side_by_side(compared.software),
        }

    def as_text(self) -> str:
        from rich.cells import cell_len, set_cell_size

        blocks = [sentences(self.verdict, self.answer)]
        for title, lines in self.sections.items():
            rows = [(title, *lines[0][1:]), *lines[1:]]
            labels = told_apart((worded(row[0]) for row in rows), 44)
            cells = [[label, *told_apart(map(worded, row[1:]), 44)] for label, row in zip(labels, rows, strict=True)]
            widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
            grid = "\n".join("  ".join(map(set_cell_size, line, widths)).rstrip() for line in cells)
            blocks.append(grid if len(lines) > 1 else tr("{section}: no difference.", section=title))
        blocks.insert(2, self.threshold_note)
        return "\n\n".join(filter(None, [*blocks, *self.notes, self.pairing.cause]))

    def write_page(self, reports: Path) -> Path:
        """The list of studies then links to it."""
        first, second = self.first.name, self.second.name
        file = reports / f"{first}.vs.{second}.html"
        tabs = [(study.folders.link, study.name) for study in (self.first, self.second) if study.folders.link]
        title = tr("{first} against {second}", first=quoted(first), second=quoted(second))
        page = typeset(render("compare", title=title, comparison=self, tabs=tabs, home="index.html"))
        page = self._aliases.gate.page(file.name, hide_paths(page, reports.parent))
        with handover.still_current(self.first.made_from | self.second.made_from):
            write_sealed(file, page)
            write_index(reports)
        return file

    @property
    def _share_language(self) -> bool:
        return language_in(self.first.manifest["params"]) == language_in(self.second.manifest["params"])

    @property
    def _by_age(self) -> list[Finished]:
        return sorted([self.first, self.second], key=lambda study: study.manifest["finished"])

    @cached_property
    def _aliases(self) -> SharedAliases:
        older, newer = self._by_age
        return SharedAliases(newer.gate, older.gate)

    def _judged(self, lead: Any, verdicts: dict[str, str]) -> str:
        first, second = quoted(self.first.name), quoted(self.second.name)
        return tr(verdicts[lead.conclusion], shared=self.pairing.shared, first=first, second=second, score=lead.score)

    def _scores(self) -> dict[str, Lines]:
        """A change stands only beside the two scores that it lies between."""
        scores = [study.summary.get("test", {}) for study in (self.first, self.second)]
        changes = {name: _change_text(name, change.to_dict()) for name, change in self.pairing.changes.items()}
        own: Lines = [(tr("Score"), self.first.name, self.second.name, trc("in a score", "Change"))]
        for name in dict.fromkeys([*scores[0], *scores[1]]):
            sides = (_score_text(name, side.get(name)) for side in scores)
            own.append((self._title(name), *sides, changes.get(name, UNDEFINED)))
        if not self.pairing.scores:
            return {tr("Test scores"): own if changes else [line[:3] for line in own]}
        shared = [
            (self._title(name), *map(measure(name).write, sides), changes[name])
            for name, sides in self.pairing.scores.items()
        ]
        return {
            tr("Scores on those {rows}", rows=self.pairing.shared): [own[0], *shared],
            tr("Scores on each one's own test rows"): [line[:3] for line in own],
        }

    def _title(self, score: str) -> str:
        title, is_moved = measure(score).title, compared.about_thresholds(self.first, self.second, score)
        return tr("{score} (thresholds differ)", score=title) if is_moved else title

    def _parameters(self) -> Lines:
        """Those that differ as they were typed, even if what may be shown of them does not."""
        manifests = self.first.manifest, self.second.manifest
        private = self._aliases.gate.values.private_columns
        private += [name for one in manifests for name in one["params"]["columns"].get("private", [])]
        typed = [compared.flat(one["params"] | {"name": None}) for one in manifests]
        alias = self._aliases.gate.values.quoted_alias
        shown = [compared.flat(publishable(one["params"], one["data"]["source"], private, alias)) for one in manifests]
        header, *lines = self._lines(shown, lambda key: typed[0].get(key) != typed[1].get(key), compared.setting)
        return [header, *((compared.Literal(key), *values) for key, *values in lines)]

    def _findings(self) -> Lines:
        """Sentences in two languages always differ, so then the columns that they name decide."""
        said = [self._found(study, lambda finding: finding["message"]) for study in (self.first, self.second)]
        named = (
            self._found(study, lambda finding: names(finding.get("columns", []))) for study in (self.first, self.second)
        )
        one, other = said if self._share_language else named
        return self._lines(said, lambda title: one.get(title) != other.get(title))

    def _found(self, study: Finished, word: Callable[[dict[str, Any]], str]) -> dict[str, Any]:
        """By the findings' titles. A run may have ordered them by its own aliases."""
        found: dict[str, list[str]] = {}
        for finding in study.summary["findings"]:
            title = codes()[finding["code"]].title if finding["code"] in codes() else finding["code"]
            found.setdefault(title, []).append(self._aliases.gate.data(self._reworded(study, word(finding))))
        return {title: sentences(*sorted(texts)) for title, texts in found.items()}

    def _card(self, title: str, study: Finished) -> dict[str, Any]:
        """Each figure of a table on the front page."""
        cards = [] if study.is_withheld else study.summary.get("cards", [])
        return {
            self._reworded(study, tr("{line}: {column}", line=name[0], column=heading)): _with_interval(
                figure, *interval[:1]
            )
            for card in cards
            for name, *cells in (card["lines"] if card["title"] == title else [])
            for heading, (figure, *interval) in zip(card["header"][1:], cells, strict=False)
            if figure
        }

    def _verdict(self, study: Finished) -> dict[str, Any]:
        return {tr("Verdict"): None if study.is_withheld else self._reworded(study, study.summary.get("verdict", ""))}

    def _reworded(self, study: Finished, text: str) -> str:
        """With the shared aliases in place of the run's own."""
        return text if study is self._by_age[1] else self._aliases.reworded(text)

    def _side_by_side(self, view: Callable[[Any], dict[str, Any]], *, everything: bool = False) -> Lines:
        one, other = view(self.first), view(self.second)
        return self._lines([one, other], lambda key: everything or one.get(key) != other.get(key))

    def _lines(
        self, sides: list[dict[str, Any]], is_listed: Callable[[str], bool], word: Callable[[Any], str] = compared.plain
    ) -> Lines:
        lines: Lines = [("", self.first.name, self.second.name)]
        for key in filter(is_listed, dict.fromkeys([*sides[0], *sides[1]])):
            label, *values = self._aliases.gate.data([key, *(side.get(key) for side in sides)])
            lines.append((label, *map(word, values)))
        return lines


def _score_text(name: str, score: dict[str, Any] | None) -> str:
    if score is None:
        return UNDEFINED
    return _with_interval(measure(name).write(score["value"]), measure(name).write_range(score))


def _change_text(name: str, change: dict[str, Any]) -> str:
    return _with_interval(measure(name).write_change(change["value"]), measure(name).write_change_range(change))


def _with_interval(figure: str, interval: str = "") -> str:
    return tr("{value} ({range})", value=figure, range=interval) if interval else figure
