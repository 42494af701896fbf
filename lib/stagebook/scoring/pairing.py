"""Two studies' predictions for the same test rows, and the paired intervals of their differences."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from sklearn.metrics import get_scorer_names

from stagebook.display.front_page import Conclusion
from stagebook.display.measures import measure
from stagebook.display.words import as_typed, count, quoted
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.scoring.conclusion import LEAST_GAIN, conclude
from stagebook.scoring.held_out import Run as Run, Side, Unpaired, held_out
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import DEVIANCES, estimate, gain, loss, metrics_for, usual_metric
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import row_numbers, units_of

FEWEST_SHARED = 10
"""A judgement: an interval from fewer paired rows would say nothing."""
LEAST_SHARED = 0.8
"""Of each study's test rows. A judgement: the scores of fewer can lie far from those that the studies report."""
TERMS = {"log_loss": [], "f_beta": ["positive", "beta"]}
"""What a score of classes depends on, besides the predictions. Unless listed, the positive class."""

NO_IDS = N_(
    "The runs read different tables, whose rows cannot be matched. To learn which model is better, set columns.id."
)
TOO_FEW = N_("The two models can be compared on {rows} that neither learned from, too few to say which is better.")
PRICED = N_("Both are priced by the costs of {name}: {false_alarm} for a false positive, {miss} for a false negative.")
AS_TESTED = N_("{name} as tested")
"""A run's name alone means its delivered model, which has since learned from the test rows too."""
STOOD_IN = N_("{older} kept no tested model, so its delivered one has scored {rows} that it never had.")
FAVOURED = N_("That one learned from more or later rows than the one that {newer} tested, so its lead proves nothing.")
WITHOUT_LATEST = {
    True: (
        N_(
            "Both were judged as tested, without their latest rows. The model that {newer} delivers has since "
            "learned those, and whatever it gained from them does not show here: `monitor` measures it on "
            "later rows."
        )
    ),
    False: (
        N_(
            "{newer} was judged as tested, without its latest rows. The model that it delivers has since "
            "learned those, and whatever it gained from them does not show here: `monitor` measures it on "
            "later rows."
        )
    ),
}
"""By whether that is true of the older run too."""


class Lead(NamedTuple):
    """How the second study compares with the first in one `score`, and a sentence with the `figures`."""

    score: str
    conclusion: Conclusion
    figures: str
    name: str = ""
    """The score's key."""


@dataclass(frozen=True)
class Pairing:
    """What two studies have `shared`, such as "100 test rows", or else the `obstacle` to a verdict."""

    shared: str = ""
    leads: list[Lead] = field(default_factory=list)
    """The deciding one first."""
    changes: dict[str, Score] = field(default_factory=dict)
    """The second's scores less the first's."""
    obstacle: str = ""
    basis: list[str] = field(default_factory=list)
    """Where rows were matched by their ids: sentences on which were compared."""
    caveats: list[str] = field(default_factory=list)
    """Sentences that must go wherever the verdict does."""
    scores: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Each side's on the shared rows, unless those are just its test scores."""
    cause: str = ""
    """An error that was met. It may quote a private value, so it is for the terminal alone."""


def either_way(lead: Score, matters: float) -> Conclusion:
    """As `conclude`, but `not_better` only where neither side can lead by as much as `matters`."""
    conclusion = conclude(lead, matters)
    if conclusion == "not_better" and lead.low <= -matters:
        return "cannot_tell"
    return "not_better" if lead.low == lead.high == 0 else conclusion


def can_score(outcome: Outcome, name: str) -> bool:
    """An analyst's own scorer lives in its study's notebook, and a task's own score needs more than the outcome."""
    return name in metrics_for(outcome) or name in DEVIANCES or name in get_scorer_names()


def pair_outcomes(first: Run, second: Run) -> Pairing:
    """Pairs the `test_outcome` of two studies by row number, or else by id."""
    frames = first.read("test_outcome"), second.read("test_outcome")
    if frames[0] is None or frames[1] is None:
        return Pairing(
            obstacle=tr(
                "The studies do not both keep true answers for their test rows, so no paired interval can say "
                "which is better."
            )
        )
    one, other = map(Outcome.from_frame, frames)
    rows = row_numbers(one.truth).intersection(row_numbers(other.truth))
    larger, sides = max(len(one), len(other)), (Side(first, one), Side(second, other))
    if not first.numbers_rows_like(second) or (len(rows) < LEAST_SHARED * larger and any(s.roles.ids for s in sides)):
        return _pair_by_id(*sides)
    if len(rows) < FEWEST_SHARED:
        return Pairing(
            obstacle=tr("The studies share {rows}, too few to say which is better.", rows=count(len(rows), "test row"))
        )
    one, other = (outcome.take(row_numbers(outcome.truth).get_indexer(rows)) for outcome in (one, other))
    if obstacle := _obstacle(one, other):
        return Pairing(obstacle=obstacle)
    if len(rows) < LEAST_SHARED * larger:
        return Pairing(
            obstacle=tr(
                "The studies were tested on different rows, and share only {shared:,} of {rows:,}, so neither can "
                "be called better. Give both the same seed and split, and compare again.",
                shared=len(rows),
                rows=larger,
            )
        )
    pairing = _paired(first, one, second, other, [tr(AS_TESTED, name=quoted(run.name)) for run in (first, second)])
    is_repriced = "cost" in pairing.scores and (one.costs, one.positive) != (other.costs, other.positive)
    return replace(pairing, scores={}) if len(rows) == larger and not is_repriced else pairing


def _pair_by_id(first: Side, second: Side) -> Pairing:
    if not (first.roles.ids or second.roles.ids):
        return Pairing(obstacle=tr(NO_IDS))
    old, new = sorted([first, second], key=lambda side: side.age)
    try:
        found = held_out(old, new)
    except Unpaired as error:
        return Pairing(obstacle=str(error))
    if len(found.new) < FEWEST_SHARED:
        too_few = tr(TOO_FEW, rows=count(len(found.new), "row"))
        return Pairing(obstacle=sentences(too_few, *found.caveats), basis=found.basis, cause=found.cause)
    one, other = (found.old, found.new) if old is first else (found.new, found.old)
    words = {"older": quoted(old.run.name), "newer": quoted(new.run.name)}
    labels = [
        words["older"] if side is old and found.stood_in else tr(AS_TESTED, name=quoted(side.run.name))
        for side in (first, second)
    ]
    pairing = _paired(first.run, one, second.run, other, labels, are_refits=True)
    unproven = ("worse" if old is first else "better") if found.favours_old else None
    leads = [lead._replace(conclusion="cannot_tell") if lead.conclusion == unproven else lead for lead in pairing.leads]
    caveats = list(found.caveats)
    if found.stood_in:
        caveats.append(tr(STOOD_IN, rows=count(found.stood_in, "row"), **words))
    if leads != pairing.leads:
        caveats.append(tr(FAVOURED, **words))
    if new.lacks_latest:
        caveats.append(tr(WITHOUT_LATEST[old.lacks_latest and not found.stood_in], **words))
    shared = count(len(one), "row")
    return replace(pairing, shared=shared, leads=leads, basis=found.basis, caveats=caveats, cause=found.cause)


def _paired(
    first: Run, one: Outcome, second: Run, other: Outcome, labels: list[str], *, are_refits: bool = False
) -> Pairing:
    """`one` and `other` are their outcomes on the same rows, and `labels` name the models that gave them.

    Two models that `are_refits`, on different training rows, always differ a little, and enough test rows show it. So
    a lead that is surely too small to matter is then no lead. If the newer study has costs, they decide.
    """
    tested = [name for name in first.summary.get("test", {}) if name in second.summary.get("test", {})]
    usual = [usual_metric(one)] if first.summary.get("model", {}).get("metric") else []
    deciding = [names[0] for names in zip(_deciding(first), _deciding(second), strict=True) if len(set(names)) == 1]
    sides, pricing = _priced(first, one, second, other)
    priced = list(sides)
    for name in [*deciding, *tested, *usual]:
        if name and name != "cost" and _means_the_same(name, one, other):
            sides[name] = one, other
    gains = {}
    for name, (before, after) in sides.items():
        with suppress(InputError):  # a scorer may refuse the shared rows, as for a class that they lack
            gains[name] = gain(after, before, name)
    defined = [name for name in gains if not math.isnan(gains[name].value)]
    if not defined:
        return Pairing(obstacle=tr("The test rows that the studies share give no score that both were judged by."))
    judged = [name for name in defined if name in deciding] or [name for name in usual if name in defined]
    judged = [name for name in dict.fromkeys([*priced, *judged]) if name in defined] or defined[:1]
    changes = {name: _as_change(name, gains[name]) for name in defined}
    leads = [_lead(name, gains[name], *sides[name], labels, are_refits) for name in judged]
    if leads[0].name == "cost":
        leads[0] = leads[0]._replace(figures=sentences(leads[0].figures, pricing))
    scores = {name: (estimate(sides[name][0], name).value, estimate(sides[name][1], name).value) for name in defined}
    return Pairing(count(len(one), "test row"), leads, changes, scores=scores)


def _priced(first: Run, one: Outcome, second: Run, other: Outcome) -> tuple[dict[str, tuple[Outcome, Outcome]], str]:
    """Under "cost", each side's own decisions at the newer study's costs, if it has any. And a sentence on those."""
    if not (one.costs or other.costs):
        return {}, ""
    run, newer = max([(second, other), (first, one)], key=lambda side: side[0].manifest["finished"])
    if not newer.costs:
        return {}, ""
    one, other = (
        replace(side, decisions=side.decided, positive=newer.positive, costs=newer.costs) for side in (one, other)
    )
    false_alarm, miss = as_typed(newer.costs)
    return {"cost": (one, other)}, tr(PRICED, name=quoted(run.name), false_alarm=false_alarm, miss=miss)


def _deciding(study: Run) -> tuple[str | None, str | None]:
    """The score that chose its model, and the one that its front page is judged by."""
    return study.summary.get("model", {}).get("metric"), next(iter(study.summary.get("headline", [])), None)


def _obstacle(one: Outcome, other: Outcome) -> str:
    if one.classes != other.classes or (one.actual != other.actual).any():
        return tr("The studies predict different things for the rows that they share, so neither can be called better.")
    if not np.allclose(one.weights, other.weights):
        return tr("The studies weight their rows differently, so their scores answer different questions.")
    has_time = ["time" in outcome.truth.index.names for outcome in (one, other)]
    grouped = [units_of(outcome.truth).max() < len(outcome) / 2 for outcome in (one, other)]
    if has_time[0] != has_time[1] or grouped[0] != grouped[1]:
        return tr(
            "Only one of the studies keeps groups or times apart, which makes its test the harder one, so "
            "neither can be called better."
        )
    other_groups = grouped[0] and not np.array_equal(units_of(one.truth), units_of(other.truth))
    other_times = has_time[0] and not np.array_equal(_time_order(one), _time_order(other))
    if other_groups or other_times:
        return tr("The studies keep different groups or times apart, so neither can be called better.")
    return ""


def _time_order(outcome: Outcome) -> np.ndarray:
    return np.unique(outcome.truth.index.get_level_values("time"), return_inverse=True)[1]


def _means_the_same(name: str, one: Outcome, other: Outcome) -> bool:
    same_terms = all(getattr(one, term) == getattr(other, term) for term in TERMS.get(name, ["positive"]))
    return same_terms and can_score(one, name) and can_score(other, name)


def _as_change(name: str, gained: Score) -> Score:
    return gained if measure(name).higher_is_better else gained.mapped(lambda value: -value)


def _lead(name: str, gained: Score, one: Outcome, other: Outcome, labels: list[str], are_refits: bool) -> Lead:
    kind, change = measure(name), _as_change(name, gained).to_dict()
    if change["low"] is None:
        template = N_("There it is {one} for {first} and {other} for {second}, and the difference has no interval.")
    else:
        template = N_("There it is {one} for {first} and {other} for {second}, a change of {change} ({range}).")
    before, after = kind.write_apart(estimate(one, name).value, estimate(other, name).value)
    figures = tr(
        template,
        first=labels[0],
        second=labels[1],
        one=before,
        other=after,
        change=kind.write_change(change["value"]),
        range=kind.write_change_range(change),
    )
    decide_alike = not one.classes or np.array_equal(one.decided, other.decided)
    if decide_alike and np.array_equal(one.predicted, other.predicted):
        return Lead(kind.inline, "not_better", tr("Their predictions there are the same."), name)
    matters = LEAST_GAIN * min(loss(outcome, name).value for outcome in (one, other))
    is_slight = are_refits and -matters < gained.low and gained.high < matters
    return Lead(kind.inline, "not_better" if is_slight else either_way(gained, matters), figures, name)
