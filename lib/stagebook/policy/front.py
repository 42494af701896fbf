"""What a study of a policy tells the front page."""

from collections.abc import Sequence
from typing import Any

from stagebook.display.front_page import Card, FrontPage
from stagebook.display.words import listing, names
from stagebook.language import N_, NC_, sentences, tr, trc
from stagebook.policy.actions import Actions
from stagebook.policy.advice import Advice
from stagebook.policy.average_effects import EffectTable, effect_headings
from stagebook.policy.long_run import LongRun
from stagebook.policy.segments import GroupEffects
from stagebook.policy.sensitivity import Sensitivity
from stagebook.policy.values import FINER, RULE, SINGLE, TODAY
from stagebook.privacy.vocabulary import shown_feature
from stagebook.scoring.intervals import Score

QUESTION = N_("What does {action} do to {target}, and which is best?")
MODELS = {
    RULE: NC_("model", "a rule"),
    FINER: NC_("model", "effects by row"),
    SINGLE: NC_("model", "one action for all"),
}
GUARDED_SINGLE = NC_("model", "one action where it is supported")
NO_COLUMNS = N_("There is no column to allow for, so the effects hold only if the actions were given at random.")
ASK = N_(
    "Was each of these settled before the action: {columns}? Allowing for a column that the action can change distorts "
    "the effects, so list any such under columns.ignore."
)
ASK_OF_STEP = N_(
    "Was each of these recorded before its own step's action: {columns}? Earlier actions may have changed them. List "
    "under columns.ignore any that was recorded after it."
)
BETTER = {1: N_("Higher is taken as better (policy.better)."), -1: N_("Lower is taken as better (policy.better).")}
COSTS = {1: N_("Costs are taken off, in its units: {costs}."), -1: N_("Costs are added, in its units: {costs}.")}
EFFECTS_NOTE = N_("Against {baseline} and before costs, from training and sealed rows alike, with 95% intervals.")
VALUES_NOTE = N_("On the {rows}, with 95% intervals. A value is what a policy would make of {target}, on average.")
SEGMENTS_NOTE = N_("Segments from the training rows, and their effects on the sealed rows.")
EPISODE_VALUES_NOTE = N_(
    "On the {rows}, with 95% intervals. A value is {target} that a policy would give in an average episode. Each step "
    "counts {discount:g} times as much as the one before."
)
OF_ONE_STEP = N_("Each is the effect of taking the action at one step only, and then following today's practice.")
NEXT_STEPS = {
    "better": N_("Try it on a random share of new {cases} first. The predict command gives each row's action."),
    "worse": N_("Keep today's practice. It does better, and may use something that the table lacks."),
    "not_better": N_("Today's practice does about as well, so change it only if this is simpler."),
    "cannot_tell": N_("The {cases} are too few to tell it from today's practice. Try it on a random share first."),
    "promising": N_(
        "Targeting beats today's practice on the sealed {cases}, though not clearly the best single action. "
        "Try both on a random share, or raise split.test_size."
    ),
    "unsettled": N_("Nothing here is a reason to change today's practice. More {cases}, or a trial, might find one."),
}
RULE_AHEAD = N_(
    "The effects do differ between {cases}, and the tested rule is ahead of one action for all, though not clearly. "
    "It may well earn more, so give it a share of the trial."
)
MOST_COLUMNS = 12


def front_page(
    advice: Advice,
    effects: EffectTable,
    segments: GroupEffects | None,
    hidden: Sensitivity,
    columns: Sequence[str],
    assumed: Sequence[str] = (),
) -> dict[str, Any]:
    """`columns` are those that the effects allow for, and `assumed` is what else the values rest on."""
    actions, values, score = advice.actions, advice.tabled, advice.actions.score_name
    fields = {"rows": advice.rows_of(values), "target": actions.reward_name}
    if isinstance(actions, LongRun):
        note, cases = tr(EPISODE_VALUES_NOTE, discount=actions.discount, **fields), trc("cases", "episodes")
    else:
        note, cases = tr(VALUES_NOTE, **fields), trc("cases", "rows")
    note = sentences(note, tr(BETTER[actions.sign]))
    if priced := actions.priced():
        note = sentences(note, tr(COSTS[actions.sign], costs=listing(priced, len(priced))))
    strongest = [name for name in hidden.strengths.index if name in columns]
    listed = names(map(shown_feature, dict.fromkeys([*strongest, *columns])), MOST_COLUMNS)
    asked = tr(ASK_OF_STEP if isinstance(actions, LongRun) else ASK, columns=listed)
    cards = [
        _effects_card(actions, effects, [hidden.sentence(), asked if columns else tr(NO_COLUMNS)]),
        *([_segments_card(actions, segments)] if segments else []),
        Card(
            tr("What would each policy give?"),
            advice.header,
            advice.lines(),
            [*advice.notes, *assumed],
            note,
        ),
    ]
    ahead = tr(RULE_AHEAD, cases=cases) if segments and advice.is_rule_ahead else ""
    page = FrontPage(
        verdict=advice.verdict,
        answer=advice.answer,
        conclusion=advice.conclusion,
        headline=[score],
        scores_note=note,
        limits="",
        question=tr(QUESTION, action=names([actions.column]), target=actions.reward_name),
        next_step=sentences(tr(NEXT_STEPS[advice.outlook], cases=cases), ahead),
        cards=cards,
        sides=(trc("policy", "Advice"), trc("policy", "Today")),
    )
    return page.to_dict() | {
        "opening": effects.sentences(effects.leading),
        "model": {"name": GUARDED_SINGLE if advice.is_guarded_single else MODELS[advice.chosen]},
        "test": {score: values.score(advice.chosen).to_dict()},
        "baseline": {score: values.score(TODAY).to_dict()},
        "effects": effects.to_dict(),
        "sensitivity": hidden.to_dict(),
        "policy": advice.to_dict()
        | {"action": actions.column, "baseline": actions.label(0), "better": "higher" if actions.sign > 0 else "lower"},
    }


def _effects_card(actions: Actions, effects: EffectTable, assumptions: list[str]) -> Card:
    header, found = effect_headings(), effects.to_dict().values()
    lines = [
        [[actions.title(at)], _cell(actions, one), _cell(actions, one["crude"])] for at, one in enumerate(found, 1)
    ]
    if effects.scope:
        header += [tr("Rows"), tr("Got it")]
        lines = [[*line, [f"{one['rows']:,}"], [f"{one['got']:,}"]] for line, one in zip(lines, found, strict=True)]
    note = _of_one_step(actions, tr(EFFECTS_NOTE, baseline=actions.name(0)))
    return Card(tr("Did it work?"), header, lines, [*effects.notes, *assumptions], note)


def _segments_card(actions: Actions, segments: GroupEffects) -> Card:
    lines = [
        [
            [line["where"]],
            *(_cell(actions, effect) for effect in line["effects"].values()),
            *([rows] for rows in counts),
        ]
        for line, *counts in zip(segments.to_list(), *segments.answered.values(), strict=True)
    ]
    header = [trc("policy", "Where"), *map(actions.title, actions.others), *segments.answered]
    return Card(tr("For whom?"), header, lines, segments.notes, note=_of_one_step(actions, tr(SEGMENTS_NOTE)))


def _of_one_step(actions: Actions, note: str) -> str:
    return sentences(note, tr(OF_ONE_STEP)) if isinstance(actions, LongRun) else note


def _cell(actions: Actions, written: dict[str, Any]) -> list[str]:
    return actions.cell(Score.from_dict({key: written[key] for key in ("value", "low", "high")}))
