"""The front page's content: what a manager needs, from a study's summary."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from stagebook.display.labels import told_apart
from stagebook.display.measures import Measure, measure
from stagebook.display.side_by_side import SideBySide
from stagebook.display.stand_ins import worded
from stagebook.display.terms import task_word
from stagebook.display.words import MOST_QUOTED, count, listing, model_name, names, quoted
from stagebook.findings import SEVERITIES, codes, withheld
from stagebook.language import ENGLISH, N_, language, sentences, tr, trc
from stagebook.privacy.reasons import REASONS

MOST_DRIVERS = 6
MOST_PRIVATE = 12
LEAK = N_("The validation {score} is {including} with {columns} and {without} without.")
POOLED_LEAK = N_("The pooled model's validation {score} is {including} with {columns} and {without} without.")
CLEANED_OUT = N_("Rows that the cleaning left out: {rows:,} of {read:,}.")
PRIVATE_USED = N_("Private, and used by the model: {columns}.")
REUSED = N_(
    "{recipes} different recipes have been scored on these test rows. If this one was kept for its test score, that "
    "score is optimistic."
)
UNCHECKED = N_("No check found a problem, but these could not be made, or could not tell: {checks}.")
PERSONAL_UNUSED = N_(
    "Left out for naming or reaching a person: {columns}. To learn from such a column, give its kind under "
    "columns.kinds."
)


class Bar(NamedTuple):
    """A score as text, and as percentages of its track."""

    value: str
    range: str
    width: float | None
    start: float = 0
    reach: float = 0


@dataclass(frozen=True)
class Front:
    """A stage that a user has replaced may record less, so whatever is absent from the summary is left out."""

    name: str
    summary: dict[str, Any]
    recipes_scored: int = 1
    picture: dict[str, str] | None = None
    """A `title` and the `html` of a figure, which stands under the cards."""
    previous: dict[str, Any] | None = None
    """From the manifest: the `sentence` and the `conclusion` on this model against the last run's."""

    @property
    def question(self) -> str:
        target = self.summary.get("target")
        return (
            self.summary.get("objective")
            or self.summary.get("question")
            or (tr("How well can {target} be predicted?", target=quoted(target)) if target else self.name)
        )

    @property
    def facts(self) -> list[str]:
        rows, model = self.summary.get("rows", {}), self.summary.get("model", {}).get("name")
        read, used = rows.get("read"), rows.get("used")
        size, task = read and count(read, "row"), self.summary.get("task")
        if read and used and used < read:
            size = tr("{used:,} of {rows}", used=used, rows=size)
        facts = [self.name, task and task_word(task), size, model and tr("model: {model}", model=model_name(model))]
        return [fact for fact in facts if fact]

    @property
    def opening(self) -> list[str]:
        """The sentences that stand before the verdict, the main one first."""
        return [] if self.is_withheld else self.summary.get("opening", [])

    @property
    def verdict(self) -> str:
        if instead := withheld(self.summary["findings"]):
            return instead["verdict"]
        return self.summary.get("verdict", "")

    @property
    def next_step(self) -> str:
        return self.summary.get("next_step", "")

    @property
    def tone(self) -> str:
        return (
            "serious"
            if any(caution["severity"] == "serious" for caution in self.cautions)
            else self.summary.get("tone", "")
        )

    @property
    def answer(self) -> str:
        answer = self.summary.get("answer", tr("See the stages for the results."))
        if self._leak:
            kind = measure(self._leak["metric"])
            including, without = (kind.write(self._leak[side]["value"]) for side in ("with", "without"))
            template = POOLED_LEAK if self.values else LEAK
            columns = names(self._leak["columns"])
            leak = tr(template, score=kind.inline, including=including, columns=columns, without=without)
            return sentences(answer, leak)
        rival = "" if self.is_withheld else self.summary.get("incumbent", {}).get("verdict", "")
        return sentences(answer, rival)

    @property
    def scores(self) -> list[dict[str, Any]]:
        if self._leak:
            labels = {"with": trc("a suspected leak", "With"), "without": trc("a suspected leak", "Without")}
            return [_compared(self._leak["metric"], {label: self._leak[side] for side, label in labels.items()})]
        if self.is_withheld:
            return []
        sides = self.sides
        return [
            _compared(name, {label: scores[name] for label, scores in sides.items() if name in scores})
            for name in self.summary.get("headline", [])
            if self.summary["test"][name]["value"] is not None
        ]

    def in_brief(self) -> list[str]:
        """For the terminal: the verdict, and the deciding score or why there is none."""
        lines = [sentences(*self.opening[:1], self.verdict)]
        if self.is_withheld:
            lines.append(self.answer)
        elif scores := self.scores:
            lines.append(_in_a_line(scores[0], with_ranges=True))
        return [worded(line) for line in lines if line]

    @property
    def leading_score(self) -> str:
        """For the list of studies."""
        return tr("{title}.", title=_in_a_line(self.scores[0], with_ranges=False)) if self.scores else ""

    @property
    def sides(self) -> dict[str, dict[str, Any]]:
        """The delivered model's test scores, and those that they are set against."""
        test, baseline = self.summary.get("test", {}), self.summary.get("baseline", {})
        if pooled := self.summary.get("separate", {}).get("pooled"):
            return {trc("side", "Separate"): test, trc("side", "Pooled"): pooled, trc("side", "Baseline"): baseline}
        labels = self.summary.get("sides", (trc("side", "Model"), trc("side", "Baseline")))
        return dict(zip(labels, (test, baseline), strict=True))

    @property
    def cards(self) -> list[dict[str, Any]]:
        return [] if self.is_withheld else self.summary.get("cards", [])

    @property
    def values(self) -> SideBySide | None:
        """With `each`, the studies of its values."""
        return SideBySide(self.summary) if "separate" in self.summary else None

    @property
    def scores_note(self) -> str:
        if self._leak:
            return tr("Validation scores with and without what is suspected, with 95% intervals.")
        return self.summary.get("scores_note", "")

    @property
    def drivers_title(self) -> str:
        return self.summary.get("drivers", {}).get("title", "")

    @property
    def drivers(self) -> list[dict[str, Any]]:
        drivers = self.summary.get("drivers", {})
        lines = drivers.get("lines", [])[:MOST_DRIVERS]
        largest = drivers.get("whole") or max((line["size"] for line in lines), default=1) or 1
        return [
            line | {"name": name, "width": max(1, round(100 * line["size"] / largest))}
            for line, name in zip(lines, told_apart((line["name"] for line in lines), MOST_QUOTED), strict=True)
        ]

    @property
    def drivers_note(self) -> str:
        return self.summary.get("drivers", {}).get("note", "")

    @property
    def limits(self) -> str:
        rows = self.summary.get("rows", {})
        read, unlabelled = rows.get("read", 0), rows.get("unlabelled", 0)
        unusable = self.summary.get("left_out", [])
        left_out = read - unlabelled - sum(one["rows"] for one in unusable) - rows.get("used", read)
        said = [
            self.summary.get("limits", ""),
            tr("Rows with no target: {rows:,} of {read:,}.", rows=unlabelled, read=read) if unlabelled else "",
            *(
                tr("{reason}: {rows:,} of {read:,}.", reason=one["reason"], rows=one["rows"], read=read)
                for one in unusable
            ),
            tr(CLEANED_OUT, rows=left_out, read=read) if left_out > 0 else "",
            *self._about_private(),
        ]
        return sentences(*said)

    def _about_private(self) -> list[str]:
        columns = {name: one for name, one in self.summary.get("columns", {}).items() if isinstance(one, dict)}
        columns.pop(self.summary.get("target"), None)
        used = [
            tr("{column} ({reason})", column=quoted(name), reason=tr(REASONS[one["private"]]))
            for name, one in columns.items()
            if one.get("used") and one.get("private") in REASONS
        ]
        unused = [name for name, one in columns.items() if one.get("personal") and not one.get("used")]
        return [
            tr(PRIVATE_USED, columns=listing(used, MOST_PRIVATE)) if used else "",
            tr(PERSONAL_UNUSED, columns=names(unused, MOST_PRIVATE)) if unused else "",
        ]

    @property
    def no_findings(self) -> str:
        """What stands in place of the cautions where there are none."""
        if self.summary.get("conclusion") == "worse":
            return tr("The model fails its test, and no check found the cause.")
        kinds = [codes()[code] for code in self.summary.get("unchecked", {}) if code in codes()]
        if unchecked := [kind.title for kind in kinds if kind.severity != "note"]:
            return tr(UNCHECKED, checks=names(unchecked))
        if self.summary.get("conclusion", "better") != "better":
            return tr("Nothing but the verdict above: no check found another problem.")
        return tr("No check found a problem.")

    @property
    def cautions(self) -> list[dict[str, Any]]:
        found = [
            finding | {"title": codes()[finding["code"]].title if finding["code"] in codes() else finding["code"]}
            for finding in self.summary["findings"]
        ]
        for caution in found:
            if self.is_withheld and caution["message"] == self.summary["answer"]:
                caution |= {"message": tr("This is why there is no verdict."), "remedy": ""}
        if self.recipes_scored > 1:
            message = tr(REUSED, recipes=self.recipes_scored)
            severity = "warning" if self.recipes_scored > 3 else "note"
            found.append({"title": tr("Test rows reused"), "message": message, "severity": severity})
        return sorted(found, key=lambda caution: SEVERITIES.index(caution["severity"]))

    @property
    def is_withheld(self) -> bool:
        return self.summary.get("conclusion") == "withheld"

    @property
    def _leak(self) -> Any:
        return self.summary.get("leak")


def _in_a_line(score: dict[str, Any], *, with_ranges: bool) -> str:
    sides = []
    for label, bar in score["bars"].items():
        template = N_("{side} {value} ({range})") if with_ranges and bar.reach else N_("{side} {value}")
        side = label.lower() if language() == ENGLISH else label
        sides.append(tr(template, side=side, value=bar.value, range=bar.range))
    return tr("{score}: {sides}", score=score["title"], sides=trc("between scores", ", ").join(sides))


def _compared(name: str, scores: dict[str, dict[str, Any]]) -> dict[str, Any]:
    kind = measure(name)
    ends = [value for score in scores.values() for value in score.values() if value is not None]
    full = max(ends if kind.style == "amount" else [1, *ends], default=1) or 1
    bars = {label: _bar(kind, score, full) for label, score in scores.items()}
    return {"title": kind.title, "meaning": kind.meaning, "bars": bars}


def _bar(kind: Measure, score: dict[str, Any], full: float) -> Bar:
    def place(value: float) -> float:
        return round(100 * max(value, 0) / full, 1)

    if score["value"] is None:
        return Bar(kind.write(None), trc("a score", "undefined"), None)
    if score["low"] is None or score["low"] == score["high"]:
        return Bar(kind.write(score["value"]), "", place(score["value"]))
    start, end = place(score["low"]), place(score["high"])
    return Bar(kind.write(score["value"]), kind.write_range(score), place(score["value"]), start, round(end - start, 1))
