"""The studies of each value in one table, with a figure of their scores. It is drawn from a summary alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

from stagebook.display import theme
from stagebook.display.blocks import Html, paragraphs
from stagebook.display.intervals import with_range
from stagebook.display.labels import shorten, told_apart
from stagebook.display.measures import Measure, measure
from stagebook.display.terms import conclusion_word
from stagebook.display.words import UNDEFINED, count, digits_apart, model_name, names, quoted
from stagebook.language import N_, NC_, sentences, tr, trc

Entry = Mapping[str, Any]

FEW = 12
"""More values than this are put in order of their scores, where they have any."""
LOG_FROM = 30
"""Scores that differ by this factor are drawn on a log scale, or the small ones would be one dot."""
MARGIN = 3
"""Of the figure's width, in percent, so that no mark is cut."""
NO_STUDY = {"too_small": N_("Too small."), "failed": N_("Failed."), "no_value": N_("No value.")}
POOLED_ANSWERS = N_("The pooled model answers here.")
POOLED_SCORES = N_("The pooled model answers here. Its {score}: {value}")
MARKS = {
    "baseline": f'<line x1="{{x}}%" x2="{{x}}%" y1="2" y2="18" stroke="{theme.BASELINE}" stroke-width="2.5"/>',
    "pooled": f'<circle cx="{{x}}%" cy="10" r="5.5" fill="none" stroke="{theme.CONTRAST}" stroke-width="2"/>',
    "test": f'<circle cx="{{x}}%" cy="10" r="3.8" fill="{theme.ACCENT}"/>',
}
INTERVAL = (
    f'<line x1="{{low}}%" x2="{{high}}%" y1="10" y2="10" stroke="{theme.ACCENT}" stroke-width="3" opacity=".45"/>'
)
CUT = f'<text x="{{x}}%" y="14" text-anchor="middle" font-size="12" fill="{theme.ACCENT}">{{arrow}}</text>'
"""In the margin, where an interval goes on past the axis."""
SIDES = {"test": NC_("side", "Own model"), "pooled": NC_("side", "Pooled"), "baseline": NC_("side", "Baseline")}
CLEAR_GAIN = N_("Their own models clearly beat the pooled one for {values}.")
LEFT_TO_POOLED = N_("The pooled model answers for {values}.")
ABOUT_SCORE = N_("{score} on each value's sealed rows, with its 95% interval. {direction}")
DIRECTIONS = {True: N_("Higher is better."), False: N_("Lower is better.")}
LOG_SCALE = N_("The scale is logarithmic.")
ABOUT_VERDICTS = N_("“Against baseline” is the verdict of the value's own report, which judges it alone.")
NO_MODELS = N_(
    "These studies fit no model, so none is set against a pooled one. The rest of this page is about all the rows."
)
OTHER_SCORE = N_("It goes by {score} ({meaning}).")
ABOUT_LEADS = N_(
    "“Against pooled” gives the own model's lead on the same rows. Its interval is widened for the "
    "number of values, so that all of them hold together 19 times in 20."
)


@dataclass(frozen=True)
class SideBySide:
    summary: Mapping[str, Any]
    links: bool = True

    @property
    def column(self) -> str:
        return self.summary["separate"]["column"]

    @property
    def title(self) -> str:
        return tr("How do the values of {column} compare?", column=quoted(self.column))

    @property
    def is_long(self) -> bool:
        return len(self.summary["each"]) > FEW

    def html(self) -> Html:
        sides = [_side(side) for side in self._sides] if self._axis else []
        titles = ["", *sides, tr("Against baseline")] if self._axis else [tr("What its report says")]
        if self._is_paired:
            titles.append(
                escape(tr("Against pooled, by {score}", score=measure(self.summary["separate"]["metric"]).inline))
            )
        head = [escape(shorten(self.column)), *(title or self._ticks() for title in titles)]
        entries = dict(self._entries)
        lines = [self._line(*line, titles) for line in zip(told_apart(entries, 60), entries.values(), strict=True)]
        table = (
            f'<table class="each"><thead><tr>{"".join(f"<th>{title}</th>" for title in head)}</tr></thead>'
            f"<tbody>{''.join(lines)}</tbody></table>"
        )
        return paragraphs(self._overview(), self._legend(), Html(table), self._notes())

    @property
    def _score(self) -> str:
        return self.summary["separate"].get("score") or ""

    @property
    def _kind(self) -> Measure:
        return measure(self._score)

    def _shown(self, entry: Entry, side: str) -> Any:
        """A score that may be shown, or None."""
        score = entry.get(side, {}).get(self._score)
        return score if score and score["value"] is not None and entry.get("conclusion") != "withheld" else None

    @cached_property
    def _sides(self) -> list[str]:
        return [side for side in SIDES if any(self._shown(entry, side) for entry in self.summary["each"].values())]

    @cached_property
    def _is_paired(self) -> bool:
        return bool(self._axis) and "metric" in self.summary["separate"]

    @cached_property
    def _deciding(self) -> str | None:
        """The score that decides every value's own verdict, if one does."""
        deciding = {entry["headline"][0] for entry in self.summary["each"].values() if entry.get("headline")}
        return deciding.pop() if len(deciding) == 1 else None

    @property
    def _entries(self) -> list[tuple[str, Entry]]:
        def rank(line: tuple[str, Entry]) -> tuple[bool, float]:
            score = self._shown(line[1], "test") if self.is_long else None
            sign = -1 if self._kind.higher_is_better else 1
            return line[1]["state"] != "done", sign * score["value"] if score else math.inf

        return sorted(self.summary["each"].items(), key=rank)

    @cached_property
    def _axis(self) -> tuple[float, float, bool] | None:
        """The figure's two ends, and whether it is logarithmic. One very wide interval is cut at its edge."""
        entries = [entry for entry in self.summary["each"].values() if entry["state"] == "done"]
        values = [score["value"] for entry in entries for side in SIDES if (score := self._shown(entry, side))]
        own = [score for entry in entries if (score := self._shown(entry, "test"))]
        if not own:
            return None
        least, most = min(values), max(values)
        ends = [*values, *(score[end] for score in own for end in ("low", "high") if score[end] is not None)]
        if self._kind.style == "amount" and 0 < least < most / LOG_FROM:
            return max(min(ends), least / 2), min(max(ends), most * 2), True
        reach = max(most - least, abs(most) / 2)
        return max(min(ends), least - reach), min(max(ends), most + reach), False

    def _place(self, value: float) -> float:
        assert self._axis
        start, end, is_log = self._axis
        value = min(max(value, start), end)
        if is_log:
            start, end, value = map(math.log, (start, end, value))
        return round(MARGIN + (100 - 2 * MARGIN) * ((value - start) / (end - start) if end > start else 0.5), 1)

    def _ticks(self) -> str:
        assert self._axis
        start, end, is_log = self._axis
        ticks = [start, math.sqrt(start * end) if is_log else (start + end) / 2, end]
        written = (escape(self._kind.write(one, digits_apart(ticks))) for one in ticks)
        return f'<span class="ticks">{"".join(f"<span>{one}</span>" for one in written)}</span>'

    def _figure(self, entry: Entry) -> str:
        scores = {side: score for side in MARKS if (score := self._shown(entry, side))}
        marks = [MARKS[side].format(x=self._place(score["value"])) for side, score in scores.items()]
        if (own := scores.get("test")) and own["low"] is not None:
            marks.insert(0, INTERVAL.format(low=self._place(own["low"]), high=self._place(own["high"])))
            assert self._axis
            if own["low"] < self._axis[0]:
                marks.append(CUT.format(x=MARGIN / 2, arrow="◂"))
            if own["high"] > self._axis[1]:
                marks.append(CUT.format(x=100 - MARGIN / 2, arrow="▸"))
        said = (
            tr("{side} {value}", side=_side(side), value=self._kind.write(one["value"])) for side, one in scores.items()
        )
        alt = trc("between scores", ", ").join(said)
        figure = f'<svg width="100%" height="20" role="img" aria-label="{escape(alt)}">{"".join(marks)}</svg>'
        return figure if marks else ""

    def _line(self, label: str, entry: Entry, titles: list[str]) -> str:
        name = escape(label)
        if self.links and entry.get("report"):
            name = f'<a class="part" href="{escape(entry["report"])}">{name}</a>'
        about = _about(entry)
        first = f'<th scope="row">{name} <small class="meaning">{escape(about)}</small></th>'
        remarks = [
            f'<span class="serious"><strong>{escape(tr("{title}.", title=found["title"]))}</strong> '
            f"{escape(found['message'])}</span>"
            for found in entry.get("findings", [])
        ]
        if entry["state"] != "done":
            said = f"<strong>{tr(NO_STUDY[entry['state']])}</strong> {escape(entry['reason'])}"
            if pooled := self._shown(entry, "pooled"):
                value = with_range(self._kind, pooled)
                said = sentences(said, tr(POOLED_SCORES, score=escape(self._kind.inline), value=value))
            elif "answered_by" in entry:
                said = sentences(said, tr(POOLED_ANSWERS))
            return f'<tr>{first}<td colspan="{len(titles)}" class="wide aside">{said}</td></tr>'
        if entry.get("reason"):
            remarks.append(f'<span class="aside">{escape(entry["reason"])}</span>')
        cells = "".join(
            f'<td data-title="{title}">{cell}</td>' if title and self._axis else f'<td class="wide">{cell}</td>'
            for title, cell in zip(titles, self._cells(entry), strict=True)
        )
        if not remarks:
            return f"<tr>{first}{cells}</tr>"
        under = f'<tr class="remarks"><td colspan="{len(titles) + 1}" class="wide">{"".join(remarks)}</td></tr>'
        return f'<tr class="remarked">{first}{cells}</tr>{under}'

    def _cells(self, entry: Entry) -> list[str]:
        conclusion = entry.get("conclusion")
        if not self._axis:
            said = [entry.get("verdict", "")]
            for one in entry.get("relations", []):
                said.append(tr("{title}: {findings}", title=names(one["columns"]), findings=one["message"]))
            return ["<br>".join(map(escape, said))]
        cells = [self._figure(entry)]
        for side in self._sides:
            score = self._shown(entry, side)
            if score and side == "test":
                cells.append(with_range(self._kind, score))
            else:
                cells.append(escape(self._kind.write(score and score["value"])))
        deciding = next(iter(entry.get("headline", [])), self._score)
        is_other = deciding not in (self._score, self._deciding) and conclusion != "withheld"
        cells.append(
            _verdict(conclusion, trc("a verdict's", "by {score}", score=measure(deciding).inline) if is_other else "")
        )
        if self._is_paired:
            against = entry.get("against_pooled")
            cells.append(_against_pooled(against) if against else UNDEFINED)
        return cells

    def _overview(self) -> str:
        """Of a table that is too long to take in."""
        entries = self.summary["each"].items() if self.is_long else ()
        better = [label for label, one in entries if one.get("against_pooled", {}).get("conclusion") == "better"]
        pooled = [label for label, one in entries if one.get("answered_by") == "pooled"]
        said = ((CLEAR_GAIN, better), (LEFT_TO_POOLED, pooled))
        return sentences(*(tr(template, values=names(labels)) for template, labels in said if labels))

    def _legend(self) -> Html:
        if not self._axis:
            return Html("")
        keys = "".join(
            f'<span><svg width="16" height="20">{MARKS[side].format(x=50)}</svg> {_side(side)}</span>'
            for side in self._sides
        )
        about = tr(ABOUT_SCORE, score=self._kind.title, direction=tr(DIRECTIONS[self._kind.higher_is_better]))
        return Html(
            f'<p class="aside legend">{escape(sentences(about, tr(LOG_SCALE) if self._axis[2] else ""))} {keys}</p>'
        )

    def _notes(self) -> Html:
        if not self._axis:
            return Html("" if "model" in self.summary else f'<p class="aside">{tr(NO_MODELS)}</p>')
        notes = [tr(ABOUT_VERDICTS)]
        if self._deciding not in (None, self._score):
            kind = measure(str(self._deciding))
            notes.append(tr(OTHER_SCORE, score=quoted(kind.title), meaning=kind.meaning))
        notes.append(tr(ABOUT_LEADS) if self._is_paired else "")
        return Html(f'<p class="aside">{escape(sentences(*notes))}</p>')


def _side(side: str) -> str:
    return trc("side", SIDES[side])


def _about(entry: Entry) -> str:
    model, facts = entry.get("model", {}), [count(entry["rows"], "row")]
    if model.get("name"):
        facts.append(model_name(model["name"]))
    if "clusters" in model:
        facts.append(count(model["clusters"], "cluster"))
    if "anomalies" in entry:
        facts.append(tr("{n:,} flagged", n=entry["anomalies"]["flagged"]))
    return " · ".join(facts)


def _verdict(conclusion: str | None, remark: str) -> str:
    if conclusion is None:
        return UNDEFINED
    small = f' <small class="range">{escape(remark)}</small>' if remark else ""
    return f'<span class="{escape(conclusion)}">{conclusion_word(conclusion)}</span>{small}'


def _against_pooled(against: Entry) -> str:
    conclusion, lead, kind = against["conclusion"], against["lead"], measure(against["metric"])
    if conclusion == "withheld" or lead["value"] is None:
        return _verdict(conclusion, "")
    if lead["low"] == lead["high"] == 0:
        return trc("conclusion", "the same")
    interval = tr("too few for an interval") if lead["low"] is None else kind.write_change_range(lead)
    return _verdict(conclusion, tr("{value} ({range})", value=kind.write_change(lead["value"]), range=interval))
