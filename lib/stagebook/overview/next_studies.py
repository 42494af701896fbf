"""The studies that a table could serve. Each is put to the checks that its own first stage would make."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from stagebook.clean import Mender
from stagebook.display.aliases import aliases_in_use, is_private
from stagebook.display.blocks import Html, Result, markup
from stagebook.display.words import count, names, quoted
from stagebook.errors import InputError
from stagebook.explore import check_censoring, check_leaks, check_target_copies
from stagebook.explore.collinear import CLOSE
from stagebook.explore.columns import read_column
from stagebook.explore.counts import FEWEST_IN_CLASS
from stagebook.explore.wording import MODERATE, degree
from stagebook.findings import Checks
from stagebook.forecasting.columns import assign_columns
from stagebook.forecasting.preparation.timeline import make_timeline
from stagebook.language import N_, sentences, tr
from stagebook.overview.commands import SUFFIX_KEPT, Commands
from stagebook.overview.layout import COUNTED_TWICE, Layout
from stagebook.overview.relations import Highlights, original
from stagebook.overview.values import placeholders
from stagebook.params.schema import Params
from stagebook.supervised.structure.time_axes import TIME_NAME
from stagebook.table.goal import find_goal
from stagebook.table.kinds import CODE_NAME, CODED_NAME, ID_NAME, name_words

OUTCOME_NAME = re.compile(
    r"^(y|class|result|response)$|(^| )(target|label|outcome|churn(ed)?|default(ed)?|fraud|surviv(ed|al)|died|death|"
    r"attrition|converted|approved|cancell?ed|returned|spam|diagnosis|readmitted|purchased)( |$)"
    r"|目标|标签|结果|^是否|流失|违约|逾期|欺诈"
)
AMOUNT_NAME = re.compile(
    r"(^| )(sales|revenue|profit|amount|demand|quantity|qty|units|orders|visits|count|total)( |$)"
    r"|销[量售]|金额|利润|营收|数量"
)
"""What adds up over the rows of a period."""
RESULT_NAME = re.compile(
    r"(^| )(price|cost|charges|wage|salary|earnings|score|rating|yield|status|quality|strength|delay|"
    r"satisfaction|recommend|nps|deaths|fatal(ities)?)( |$)|价|工资|评分|成绩|状态|满意度"
)
TRAIT_NAME = re.compile(
    r"^(sex|gender|age|race|ethnicity|lat|latitude|lon|long|lng|longitude)$|^(性别|年龄|民族|[经纬]度)$"
)
"""What is given, and seldom worth predicting."""

# Judgements: a study of less would run, but could tell little.
FEWEST_ROWS = 30
FEWEST_UNLABELLED = 50
FEWEST_PERIODS = 12
MOST_CLASSES = 20
MOST_TARGETS = 2
MOST_NAMED = 20
MOST_TRIED = 8
MOST_ROUNDS = 3
"""Budgets of time."""

HINTS = {"last": 0.2, "first": 0.15, "binary": 0.35}
"""A judgement, on the scale of strengths: tables often end or begin with their outcome, which is often yes or no."""

GUESSES = N_(
    "These are guesses from the columns' names and values: list under columns.ignore whatever is known only after the "
    "outcome. The web report gives each one's command, to be run in the project's folder."
)
PASSWORD = N_("The password is not stored: they take it from the file under params/ that names this source in full.")
HIDDEN_HEADERS = N_("None is suggested, since no command here can name a hidden header. Give --target the real one.")
NONE = N_(
    "None suggests itself. Predicting takes {fewest} rows, and a column that is named like an outcome or goes "
    "with another. Finding groups or unusual rows takes {unlabelled} rows with numbers."
)


class Suggestion(NamedTuple):
    task: str
    target: str | None
    question: str
    reason: str
    command: str


@dataclass(frozen=True, repr=False)
class NextStudies(Result):
    """The `studies`, each with its `task`, `target`, `question`, `reason` and `command`."""

    studies: list[Suggestion]
    _why_none: str = ""
    _remark: str = ""

    def sentence(self) -> str:
        none = tr(NONE, fewest=FEWEST_ROWS, unlabelled=FEWEST_UNLABELLED)
        return sentences(tr(GUESSES), self._remark) if self.studies else self._why_none or none

    def evidence(self) -> list[str]:
        return [
            Html(
                f"<p><strong>{markup(one.question)}</strong> {markup(one.reason)}</p>"
                f'<pre class="technical" style="white-space: pre-wrap">{markup(one.command)}</pre>'
            )
            for one in self.studies
        ]


def likely_outcomes(layout: Layout) -> dict[str, int]:
    """The columns that are named like an outcome, with a weight for how plainly. The study's own target leads."""
    if layout.roles.known_labels:
        return {layout.roles.known_labels: 3}
    weights = {name: _weight(name_words(name), layout.table.kinds[name] == "number") for name in _measures(layout)}
    if {"x", "y"} <= {name.casefold() for name in weights} and list(weights)[-1].casefold() != "y":  # coordinates
        weights = {name: weight for name, weight in weights.items() if name.casefold() != "y"}
    return {
        name: weights[name] for name in sorted(weights, key=lambda name: -weights[name])[:MOST_NAMED] if weights[name]
    }


def _weight(words: str, is_number: bool) -> int:
    """Labels are no amount: "sales rep" names a person."""
    is_result = (is_number and AMOUNT_NAME.search(words)) or RESULT_NAME.search(words)
    return 2 if OUTCOME_NAME.search(words) else int(bool(is_result))


def _measures(layout: Layout) -> list[str]:
    """The numbers and labels that say something about a row, and may be shown."""
    others = {*layout.structural, *layout.table.reading.companions}
    return [
        name
        for name, kind in layout.table.kinds.items()
        if kind in ("number", "category") and layout.distinct[name] > 1 and name not in others and not is_private(name)
        if not any(pattern.search(name_words(name)) for pattern in (ID_NAME, CODE_NAME, CODED_NAME))
    ]


@dataclass(frozen=True)
class Adviser:
    layout: Layout
    highlights: Highlights
    checks: Checks
    params: Params

    def suggest(self) -> NextStudies:
        hidden = aliases_in_use().headers  # a command that names one could not be published as it must be typed
        ranked = [name for name in self._ranked() if name not in hidden]
        forecast = self._forecast(ranked)
        predictions = list(self._predictions(ranked, forecast))
        remark = tr(PASSWORD) if self.params.data.redacted().is_masked else ""
        studies = [*filter(None, [forecast]), *predictions, *self._unsupervised()]
        studies = [one for one in studies if not any(name in one.command for name in hidden)]
        return NextStudies(studies, tr(HIDDEN_HEADERS) if hidden else "", remark)

    def _originals(self) -> list[str]:
        """The measures, without those that are copied or cut from another column."""
        ties, order, own = self.highlights.ties, list(self.layout.rows), self.layout.roles.known_labels
        made = {
            name for tie in ties if tie.kind == "copy" for name in {*tie.columns} - {original(tie.columns, order, own)}
        }
        hidden = {
            name for tie in ties if tie.kind == "copy" and any(map(is_private, tie.columns)) for name in tie.columns
        }
        return [name for name in _measures(self.layout) if name not in made | hidden]

    def _ranked(self) -> list[str]:
        """The likeliest target first."""
        named, usable = likely_outcomes(self.layout), self._originals()
        if self.layout.roles.known_labels:
            return [name for name in usable if name in named]
        usable = [name for name in usable if not TIME_NAME.search(name_words(name))]
        fixed = {tie.columns[0] for tie in self.highlights.ties if tie.kind in ("nested", "bands")}
        fixed |= {part for tie in self.highlights.ties if tie.kind == "sum" for part in tie.columns[1:]}
        usable = [name for name in usable if named.get(name, 0) > 1 or name not in fixed]
        usable = [name for name in usable if not TRAIT_NAME.search(name_words(name))]
        usable = [name for name in usable if name in named or not self.layout.is_planned(name)]

        def score(name: str) -> float:
            is_binary = self.layout.distinct[name] == 2 and (name in named or name in (usable[0], usable[-1]))
            hints = {"last": name == usable[-1], "first": name == usable[0], "binary": is_binary}
            weight = named.get(name, 0) + sum(HINTS[hint] for hint, holds in hints.items() if holds)
            return weight + self.highlights.strength(name)

        return sorted(usable, key=score, reverse=True)

    def _predictions(self, ranked: list[str], forecast: Suggestion | None) -> Iterator[Suggestion]:
        """One that is not named like an outcome is offered only in want of any other, and for its relations."""
        named, taken = likely_outcomes(self.layout), list[str]()
        for name in sorted(ranked, key=lambda name: name not in named)[:MOST_TRIED]:
            if len(taken) == MOST_TARGETS or ((taken or forecast) and name not in named):
                return
            closest, tied = self.highlights.closest(name), self.highlights.tied_to(name)
            if not closest and forecast and forecast.target == name:
                continue
            if set(taken) & set(tied) or not (name in named or (closest and MODERATE <= closest[1] < CLOSE)):
                continue
            tied = [other for other in tied if other not in (self.layout.roles.group, self.layout.roles.time)]
            if not (task := self._task(name)) or name in (tied := self._with_leaks(name, task, tied)):
                continue
            closest = self.highlights.closest(name, tied)
            if (name in named or closest) and self._has_features(name, tied):
                taken.append(name)
                question, reason = (
                    tr("How well can {name} be predicted?", name=quoted(name)),
                    self._reason(name in named, closest, tied),
                )
                is_alike = any(other[:SUFFIX_KEPT] == name[:SUFFIX_KEPT] for other in taken[:-1])
                yield self._suggestion(
                    task, name, f"{len(taken)}-{name}" if is_alike else name, question, reason, ignore=tied
                )

    def _with_leaks(self, target: str, task: str, tied: list[str]) -> list[str]:
        """Adds the columns over which the study would withhold its verdict: the target itself, if it is censored."""
        layout, roles = self.layout, self.layout.roles
        kinds = dict(layout.table.kinds)
        kinds[target] = "number" if task == "regression" else "category"
        codes = {name: {"sentinels": found} for name, found in self._sentinels(target).items()}
        rows = Mender(columns=codes).transform(layout.rows).dropna(subset=target)
        trust = [*roles.trusted, *layout.series_names, *filter(None, [roles.time])]
        censored = check_censoring(rows, target, kinds, trust=roles.trusted).columns
        if censored[:1] == [target]:
            return [target]
        found = [*tied, *censored[:1], *check_target_copies(rows, target, kinds, trust=trust).columns]
        for _ in range(MOST_ROUNDS):  # one leak can hide another
            left = rows.drop(columns=found)
            if not (leaks := check_leaks(left, target, kinds, trust=trust, groups=layout.groups).columns):
                break
            found += leaks
        return [name for name in rows if name in found]

    @cached_property
    def _codes(self) -> dict[str, list[str]]:
        kinds = self.layout.table.kinds
        found = [name for one in self.checks.findings if one.code == "sentinels" for name in one.columns]
        columns = [read_column(self.layout.rows[name], kinds[name]) for name in found if name in kinds]
        return {
            column.name: [column.word(one) if column.kind == "date" else f"{one:.15g}" for one in placeholders(column)]
            for column in columns
            if not column.is_hidden and Commands(self.params).can_clean(column.name)
            if column.name not in aliases_in_use().headers
        }

    def _sentinels(self, target: str | None) -> dict[str, list[str]]:
        """The codes for missing that the checks found. A target's zeros may be real, and would cost their rows."""
        found = {name: [one for one in codes if (name, one) != (target, "0")] for name, codes in self._codes.items()}
        return {name: list(dict.fromkeys(codes)) for name, codes in found.items() if codes}

    def _suggestion(
        self, task: str, target: str | None, suffix: str, question: str, reason: str, **columns: list[str]
    ) -> Suggestion:
        sentinels = {
            name: codes
            for name, codes in self._sentinels(target).items()
            if (name == target if task == "forecasting" else name not in columns.get("ignore", ()))
        }
        if sentinels:
            reason = sentences(
                reason, tr("The possible codes for missing in {columns} become gaps.", columns=names(sentinels))
            )
        command = Commands(self.params, sentinels).report(task, target, suffix, **columns)
        return Suggestion(task, target, question, reason, command)

    def _task(self, name: str) -> str | None:
        known = self.layout.rows[name].dropna()
        if len(known) < FEWEST_ROWS:
            return None
        try:
            task = find_goal(known.to_frame(), replace(self.layout.roles, target=name)).task
        except InputError:
            return None
        if task == "regression":
            return task
        sizes = known.value_counts()
        return task if len(sizes) <= MOST_CLASSES and sizes.iloc[1] >= FEWEST_IN_CLASS else None

    def _has_features(self, target: str, tied: list[str]) -> bool:
        layout = self.layout
        others = [name for name, kind in layout.table.kinds.items() if kind != "id" and name not in (target, *tied)]
        rows = layout.rows.loc[layout.rows[target].notna(), [name for name in others if name != layout.roles.group]]
        return any(values.nunique() > 1 and values.notna().mean() > 0.5 for _, values in rows.items())

    def _reason(self, is_named: bool, closest: tuple[str, float] | None, tied: list[str]) -> str:
        said = [
            tr("Its name suggests an outcome.")
            if is_named
            else tr("This is a guess, and any column could take its place.")
        ]
        if self.layout.roles.known_labels:
            said = [tr("It is the study's target.")]
        if closest:
            said.append(
                tr(
                    "It goes with {column} ({degree}, {strength:.2f}).",
                    column=quoted(closest[0]),
                    degree=degree(round(closest[1], 2)),
                    strength=closest[1],
                )
            )
        else:
            said.append(tr("No other measure was found to go with it alone, but several together might."))
        if tied:
            said.append(tr("The command leaves out {columns}, which could give it away.", columns=names(tied)))
        return sentences(*said)

    def _forecast(self, ranked: list[str]) -> Suggestion | None:
        """Where several rows share a period they are summed, which makes sense only for an amount."""
        layout, time = self.layout, self.layout.time
        if time is None or time.axis is None:
            return None
        numbers = [name for name in ranked if layout.table.kinds[name] == "number" and layout.distinct[name] > 2]
        amounts = [name for name in numbers if AMOUNT_NAME.search(name_words(name))]
        if not (target := next(iter(amounts if time.keys is None else amounts + numbers), None)):
            return None
        columns = {"time": list(time.columns), "group": list(time.keys or ())}
        try:
            params = Params.model_validate(
                {"data": "table", "task": "forecasting", "target": target, "columns": columns}
            )
            timeline = make_timeline(layout.rows, assign_columns(layout.table, params), params.forecasting)
        except InputError:
            return None
        series = timeline.layout.columns.names(timeline.periods)
        if (longest := int(series.value_counts().max())) < FEWEST_PERIODS:
            return None
        history = count(longest, timeline.layout.axis.counted_noun)
        if time.keys:
            reason = tr(
                "It has {series:,} series by {keys}, of up to {history}.",
                series=series.nunique(),
                keys=names(time.keys),
                history=history,
            )
            reason = sentences(
                reason, *(tr(COUNTED_TWICE, key=quoted(key)) for key in time.keys if key in layout.renames)
            )
        elif timeline.layout.combine == "sum":
            reason = tr("Its rows add up to a series of {history}.", history=history)
        else:
            reason = tr("It is a series of {history}.", history=history)
        if not time.keys and (empty := longest - len(set(timeline.layout.axis.positions(time.moments)))) > 0:
            reason = sentences(reason, tr("There is no row for {empty:,} of them.", empty=empty))
        question = tr("Where is {target} heading?", target=quoted(target))
        return self._suggestion("forecasting", target, f"{target[:20]}-forecast", question, reason, **columns)

    def _unsupervised(self) -> Iterator[Suggestion]:
        layout = self.layout
        filled = layout.rows.count()
        numbers = [
            name
            for name in self._originals()
            if layout.table.kinds[name] == "number" and layout.distinct[name] > 2
            if filled[name] >= max(FEWEST_UNLABELLED, len(layout.rows) / 2)
            and not (self.params.target_from and name == layout.roles.known_labels)
        ]
        if len(numbers) > 1 and not (layout.time and layout.time.keys == ()):
            reason = tr(
                "The rows can be compared on {n:,} numbers. Whether they form groups is not yet tested.", n=len(numbers)
            )
            yield self._suggestion("clustering", None, "groups", tr("Do the rows fall into groups?"), reason)
        odd = [
            name for one in self.checks.findings if one.code in ("far_out", "unlikely_values") for name in one.columns
        ]
        if odd and numbers:
            reason = tr(
                "There are odd values in {columns}, and this lists the rows to look at.",
                columns=names(dict.fromkeys(odd), 3),
            )
        elif len(numbers) > 1 and self.highlights.strongest:
            reason = tr(
                "Some columns go together, so a row can be odd in its combination, which no check here would see."
            )
        else:
            return
        yield self._suggestion("anomaly", None, "anomalies", tr("Which rows are unlike the rest?"), reason)
