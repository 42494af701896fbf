"""What the summary says of the studies of each value: their entries, their findings, and the verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from stagebook.display.front_page import FrontPage
from stagebook.display.measures import measure
from stagebook.display.words import count, digits_apart, names, percent, quoted
from stagebook.findings import Finding, codes, withheld
from stagebook.language import N_, sentences, tr
from stagebook.scoring.separate import Contest
from stagebook.stages.each.joined import Joined
from stagebook.study.parts import Part
from stagebook.task import task_named

ABOUT_ANY_MODEL = (
    *("model", "test", "baseline", "validation", "tone", "unchecked"),
    *(field.name for field in fields(FrontPage) if field.name != "question"),
)
"""The keys of the pooled study's summary that move under `pooled`, besides its task's `model_facts`."""
MOST_RELATIONS = 2

VERDICTS = {
    "better": N_("Separate models for each {column} clearly beat the pooled one."),
    "slight": N_("Separate models for each {column} beat the pooled one, but only slightly."),
    "not_better": N_("Separate models for each {column} are no better than the pooled one, or too little to matter."),
    "worse": N_("The pooled model clearly beats separate models for each {column}."),
    "cannot_tell": N_("The test cannot tell whether separate models for each {column} beat the pooled one."),
    "unpaired": N_("The study cannot tell whether separate models for each {column} beat the pooled one."),
}
NO_OWN_MODEL = N_("No {column} has a model of its own, so the pooled one answers for all.")
FEWER_VALUES = N_("For separate models, give “each” a column with fewer and larger values.")
MODEL_NAME = N_("{models} by {column} and a pooled one")
FIGURES = N_("On the same {rows}, their {score} is {separate}, against {pooled} for the pooled model.")
RATIO = N_("Their error is {value} of the pooled model's (95% interval {low} to {high}).")
KEEP_SERIES = N_("Without “each”, name {column} under columns.group to keep its series apart.")
LEADS = {
    "ahead": N_("Their lead is {value} (95% interval {low} to {high})."),
    "behind": N_("They trail by {value} (95% interval {high} to {low})."),
    "either": N_("On other such rows they could be anywhere from {low} worse to {high} better."),
}
UNCONFIRMED = N_("Taken together with the backtest, that gap is not clear.")
UNPAIRED = N_(
    "That takes answers that can be marked right or wrong on the same sealed rows, and these studies have none."
)
CLEARLY_WORSE = N_("The pooled model is clearly better for {values}.")
SAME = N_("On the same {rows} they score exactly alike: their {score} is {separate}.")
AGAINST_BASELINE = {
    "better": N_("Taken together, what is delivered beats the baseline."),
    "not_better": N_("Taken together, what is delivered is no better than the baseline."),
    "worse": N_("Taken together, what is delivered does worse than the baseline."),
    "cannot_tell": N_("The test cannot tell whether what is delivered beats the baseline."),
}
FAILED = N_("The study failed for {labels} of {column}: {share} of the rows, which only the pooled study covers.")
NEXT_STEPS = {
    "better": N_("Keep the setting “each”: predict then uses the model of each value."),
    "slight": N_("Weigh the small gain against looking after {models}. For one, take “each” out of the parameters."),
    "not_better": N_(
        "Take “each” out of the parameters, and run again for one model. Until then, predict uses the separate ones."
    ),
    "cannot_tell": N_(
        "Prefer the pooled model, which is simpler, unless the values must be kept apart: take “each” out of the "
        "parameters. Until then, predict uses the separate ones."
    ),
    "unpaired": N_("Read each value's report, and keep “each” only if the values call for their own treatment."),
}
NEXT_STEPS["worse"] = NEXT_STEPS["not_better"]
IN_ONE = N_("Where {column} is {label}: {message}")
IN_SEVERAL = N_("In {studies}, those of {labels}. Where {column} is {label}: {message}")
OTHER_MODEL = N_("Its model does not fit in with the others, so the pooled one answers for it.")


@dataclass(frozen=True, eq=False)
class EachSummary:
    column: str
    parts: Sequence[Part]
    pooled: Mapping[str, Any]
    """The pooled study's summary."""
    joined: Joined

    def facts(self) -> dict[str, Any]:
        """What the last stage records. Unless a value has a model, the pooled study's summary stays true."""
        facts: dict[str, Any] = {"each": self.entries, "separate": self._separate()}
        if self._failed:
            facts["findings"] = self._failed
        if not self.joined.deliver:
            return facts
        if not self.joined.routed:
            return facts | self._pooled_alone()
        moved = [*ABOUT_ANY_MODEL, *task_named(self.pooled["task"]).model_facts, "findings"]
        pooled = {key: self.pooled[key] for key in moved if key in self.pooled}
        return (
            {"withdrawn": moved, "test": {}, "baseline": {}, "headline": []}
            | self.joined.facts
            | facts
            | {"pooled": pooled, "model": self._model(), "findings": self.findings, "unchecked": self._unchecked()}
            | self._front_page()
        )

    @cached_property
    def entries(self) -> dict[str, dict[str, Any]]:
        return {part.label: self._entry(part) for part in self.parts}

    @cached_property
    def findings(self) -> list[dict[str, Any]]:
        """The pooled study's on the table, those on the routed model, and what only some values' studies found."""
        found = self._failed + [one for one in self.pooled["findings"] if not _is_on_model(one["code"])]
        found += [finding.to_dict() for check in self.joined.checks for finding in check.findings]
        known = {(one["code"], column) for one in found for column in (None, *one["columns"])}
        further: dict[str, dict[str, dict[str, Any]]] = {}
        for part in self._routed:
            for one in part.summary.get("findings", []):
                is_known = all((one["code"], column) in known for column in (None, *one["columns"]))
                if one["severity"] != "note" and not is_known:
                    further.setdefault(one["code"], {}).setdefault(part.label, one)
        return found + [self._gathered(by_label) for by_label in further.values()]

    @property
    def _failed(self) -> list[dict[str, Any]]:
        """One finding for the values whose studies failed, if any did."""
        if not (failed := [part for part in self.parts if part.state == "failed"]):
            return []
        share = percent(sum(part.rows for part in failed) / sum(part.rows for part in self.parts))
        message = tr(FAILED, column=quoted(self.column), labels=names(part.label for part in failed), share=share)
        return [Finding("failed_study", (self.column,), message).to_dict()]

    def _unchecked(self) -> dict[str, str]:
        """The checks that some study behind the delivered model could not make."""
        own = {check.code: check.skipped for check in self.joined.checks if check.skipped}
        of_parts = {
            code: tr(IN_ONE, column=quoted(self.column), label=quoted(part.label), message=why)
            for part in reversed(self._routed)
            for code, why in part.summary.get("unchecked", {}).items()
        }
        pooled = self.pooled.get("unchecked", {}).items()
        return of_parts | {code: why for code, why in pooled if not _is_on_model(code)} | own

    @property
    def _routed(self) -> list[Part]:
        return [part for part in self.parts if part.value in self.joined.routed]

    def _gathered(self, by_label: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
        """One finding for all the values that have it. It is serious for the whole only if it withholds."""
        label, first = next(iter(by_label.items()))
        message = tr(
            IN_ONE if len(by_label) == 1 else IN_SEVERAL,
            studies=count(len(by_label), "study", "studies"),
            labels=names(by_label),
            column=quoted(self.column),
            label=quoted(label),
            message=first["message"],
        )
        columns = list(dict.fromkeys(column for one in by_label.values() for column in one["columns"]))
        return first | {
            "message": message,
            "columns": columns,
            "severity": "serious" if withheld([first]) else "warning",
        }

    @cached_property
    def _all_in_doubt(self) -> bool:
        """A column that is suspect in all the rows is so in a few, which may be too few to show it."""
        return bool(withheld(one for one in self.pooled["findings"] if one["columns"] != [self.column]))

    def _entry(self, part: Part) -> dict[str, Any]:
        entry: dict[str, Any] = {"state": part.state, "rows": part.rows, "reason": part.reason}
        if self.joined.deliver:
            entry["answered_by"] = "own" if part.value in self.joined.routed else "pooled"
        summary, paired = part.summary, self.joined.by_value.get(part.value, {})
        if part.state != "done":
            return entry if withheld(self.pooled["findings"]) else entry | paired
        entry["report"] = part.link
        entry |= {key: summary[key] for key in ("conclusion", "verdict", "headline", "anomalies") if key in summary}
        if "model" in summary:
            entry["model"] = {key: value for key, value in summary["model"].items() if key in ("name", "clusters")}
        if "relations" in summary:
            entry["relations"] = summary["relations"][:MOST_RELATIONS]
        shown = [*summary.get("headline", []), self.joined.score]
        for side in ("test", "baseline", "pooled"):
            if scores := summary.get(side, {}) | paired.get(side, {}):
                entry[side] = {name: scores[name] for name in shown if name in scores}
        entry["findings"] = [
            {"code": one["code"], "title": _title(one["code"]), "message": one["message"]}
            for one in summary.get("findings", [])
            if one["severity"] == "serious" or (one["severity"] == "warning" and not self.joined.deliver)
        ]
        if entry.get("answered_by") == "pooled":
            entry["reason"] = tr(OTHER_MODEL)
        if self.joined.deliver and self._all_in_doubt:
            entry |= {"conclusion": "withheld", "verdict": withheld(self.pooled["findings"])["verdict"]}
        if against := paired.get("against_pooled"):
            is_withheld = entry.get("conclusion") == "withheld" or withheld(self.pooled["findings"])
            entry["against_pooled"] = against | ({"conclusion": "withheld"} if is_withheld else {})
        return entry

    def _model(self) -> dict[str, Any]:
        name = tr(MODEL_NAME, models=count(len(self.joined.routed), "model"), column=quoted(self.column))
        return {"name": name} | {key: value for key, value in self.pooled.get("model", {}).items() if key == "metric"}

    def _pooled_alone(self) -> dict[str, Any]:
        answer = [self.pooled.get("verdict", ""), self.pooled.get("answer", "")]
        steps = [self.pooled.get("next_step", ""), tr(FEWER_VALUES)]
        verdict = tr(NO_OWN_MODEL, column=quoted(self.column))
        return {"verdict": verdict, "answer": sentences(*answer), "next_step": sentences(*steps), "tone": "warning"}

    def _separate(self) -> dict[str, Any]:
        separate: dict[str, Any] = {"column": self.column, "score": self.joined.score, "conclusion": "cannot_tell"}
        if self._whole:
            separate |= self._whole.to_dict() | {"pooled": self.joined.pooled}
        return separate | ({"conclusion": "withheld"} if self.joined.deliver and withheld(self.findings) else {})

    @property
    def _whole(self) -> Contest | None:
        return self.joined.whole if self.joined.routed else None

    @property
    def _is_forecast(self) -> bool:
        return "forecast" in self.joined.facts

    @property
    def _case(self) -> str:
        if not self._whole:
            return "unpaired"
        is_slight = self._whole.conclusion == "better" and self._whole.lead.value < self._whole.matters
        return "slight" if is_slight else self._whole.conclusion

    def _front_page(self) -> dict[str, Any]:
        facts, case = self.joined.facts, self._case
        conclusion = facts.get("conclusion", "cannot_tell")
        answer = self._figures(self._whole) if self._whole else [tr(UNPAIRED)]
        answer.append(tr(AGAINST_BASELINE.get(facts.get("conclusion", ""), "")))
        steps = [tr(NEXT_STEPS[case], models=count(len(self.joined.routed) + 1, "model"))]
        is_kept = case in ("better", "slight")
        if facts.get("next_step") and (is_kept or (conclusion != "better" and case != "worse")):
            steps = [facts["next_step"], *steps]
        if self._is_forecast and case != "better":
            steps.append(tr(KEEP_SERIES, column=quoted(self.column)))
        steps = [*(one["remedy"] for one in self._failed), *steps]
        page = {
            "verdict": tr(VERDICTS[case], column=quoted(self.column)),
            "answer": sentences(*answer),
            "next_step": sentences(*steps),
            "conclusion": conclusion,
            "limits": facts.get("limits", self.pooled.get("limits", "")),
        } | withheld(self.findings)
        return page | {"tone": "" if page["conclusion"] == case == "better" else "warning"}

    def _figures(self, whole: Contest) -> list[str]:
        kind, lead = measure(whole.metric), whole.lead
        shown = measure(self.joined.score or "") if self._is_forecast else kind
        rows = count(whole.rows, "sealed value") if self._is_forecast else count(whole.rows, "sealed row")
        digits = digits_apart([whole.separate, whole.pooled])
        scores = {"separate": shown.write(whole.separate, digits), "pooled": shown.write(whole.pooled, digits)}
        is_same = lead.low == lead.high == 0
        said = [tr(SAME if is_same else FIGURES, rows=rows, score=shown.inline, **scores)]
        if not is_same and not math.isnan(lead.low):
            template = LEADS["ahead" if lead.low > 0 else "behind" if lead.high < 0 else "either"]
            if self._is_forecast:
                template, lead = RATIO, lead.mapped(lambda saved: 1 - saved)
            said.append(tr(template, **{key: kind.write(abs(size)) for key, size in vars(lead).items()}))
        said.append("" if whole.is_confirmed else tr(UNCONFIRMED))
        against = {label: one.get("against_pooled", {}).get("conclusion") for label, one in self.entries.items()}
        if worse := [label for label, own in against.items() if own == "worse"]:
            said.append(tr(CLEARLY_WORSE, values=names(worse)))
        return said


def _is_on_model(code: str) -> bool:
    return code in codes() and codes()[code].on_model


def _title(code: str) -> str:
    return codes()[code].title if code in codes() else code
