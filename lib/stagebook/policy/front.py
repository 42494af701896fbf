"""What a study of a policy tells the front page."""

from collections.abc import Sequence
from typing import Any

from stagebook.display.front_page import Card, FrontPage
from stagebook.display.words import listing, names
from stagebook.policy.actions import Actions
from stagebook.policy.advice import Advice
from stagebook.policy.average_effects import EffectTable
from stagebook.policy.long_run import LongRun
from stagebook.policy.segments import GroupEffects
from stagebook.policy.sensitivity import Sensitivity
from stagebook.policy.values import FINER, RULE, SINGLE, TODAY
from stagebook.privacy.vocabulary import shown_feature
from stagebook.scoring.intervals import Score

QUESTION = "What does {action} do to {target}, and which is best?"
MODELS = {RULE: "a rule", FINER: "effects by row", SINGLE: "one action for all"}
GUARDED_SINGLE = "one action where it is supported"
NO_COLUMNS = "There is no column to allow for, so the effects hold only if the actions were given at random."
ASK = (
    "Was each of these settled before the action: {columns}? Allowing for a column that the action can change distorts "
    "the effects, so list any such under columns.ignore."
)
ASK_OF_STEP = (
    "Was each of these recorded before its own step's action: {columns}? Earlier actions may have changed them. List "
    "under columns.ignore any that was recorded after it."
)
BETTER = {1: "Higher is taken as better (policy.better).", -1: "Lower is taken as better (policy.better)."}
COSTS = {1: "Costs are taken off, in its units: {costs}.", -1: "Costs are added, in its units: {costs}."}
EFFECTS_NOTE = "Against {baseline} and before costs, from training and sealed rows alike, with 95% intervals."
VALUES_NOTE = "On the {rows}, with 95% intervals. A value is what a policy would make of {target}, on average. {better}"
SEGMENTS_NOTE = "Segments from the training rows, and their effects on the sealed rows."
EPISODE_VALUES_NOTE = (
    "On the {rows}, with 95% intervals. A value is {target} that a policy would give in an average episode. Each step "
    "counts {discount:g} times as much as the one before. {better}"
)
OF_ONE_STEP = "Each is of one step's action, with today's practice afterwards."
NEXT_STEPS = {
    "better": "Try it on a random share of new {cases} first. The predict command gives each row's action.",
    "worse": "Keep today's practice. It does better, and may use something that the table lacks.",
    "not_better": "Today's practice does about as well, so change it only if this is simpler.",
    "cannot_tell": "The {cases} are too few to tell it from today's practice. Try it on a random share first.",
    "promising": "Targeting beats today's practice on the sealed {cases}, though not clearly the best single action. "
    "Try both on a random share, or raise split.test_size.",
    "unsettled": "Nothing here is a reason to change today's practice. More {cases}, or a trial, might find one.",
}
RULE_AHEAD = (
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
    fields = {"rows": advice.rows_of(values), "target": actions.reward_name, "better": BETTER[actions.sign]}
    if isinstance(actions, LongRun):
        note, cases = EPISODE_VALUES_NOTE.format(discount=actions.discount, **fields), "episodes"
    else:
        note, cases = VALUES_NOTE.format(**fields), "rows"
    if priced := actions.priced():
        note = f"{note} {COSTS[actions.sign].format(costs=listing(priced, len(priced)))}"
    strongest = [name for name in hidden.strengths.index if name in columns]
    listed = names(map(shown_feature, dict.fromkeys([*strongest, *columns])), MOST_COLUMNS)
    asked = (ASK_OF_STEP if isinstance(actions, LongRun) else ASK).format(columns=listed)
    cards = [
        _effects_card(actions, effects, [hidden.sentence(), asked if columns else NO_COLUMNS]),
        *([_segments_card(actions, segments)] if segments else []),
        Card(
            "What would each policy give?",
            advice.header,
            advice.lines(),
            [*filter(None, [advice.tried]), *assumed],
            note,
        ),
    ]
    steps = [NEXT_STEPS[advice.outlook], *([RULE_AHEAD] if segments and advice.is_rule_ahead else [])]
    page = FrontPage(
        verdict=advice.verdict,
        answer=advice.answer,
        conclusion=advice.conclusion,
        headline=[score],
        scores_note=note,
        limits="",
        question=QUESTION.format(action=names([actions.column]), target=actions.reward_name),
        next_step=" ".join(steps).format(cases=cases),
        cards=cards,
        sides=("Advice", "Today"),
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
    header, found = ["Action", "Effect", "Crude difference"], effects.to_dict().values()
    lines = [
        [[actions.title(at)], _cell(actions, one), _cell(actions, one["crude"])] for at, one in enumerate(found, 1)
    ]
    if effects.scope:
        header += ["Rows", "Got it"]
        lines = [[*line, [f"{one['rows']:,}"], [f"{one['got']:,}"]] for line, one in zip(lines, found, strict=True)]
    note = _of_one_step(actions, EFFECTS_NOTE.format(baseline=actions.name(0)))
    return Card("Did it work?", header, lines, [*effects.scope, *assumptions], note)


def _segments_card(actions: Actions, segments: GroupEffects) -> Card:
    lines = [
        [
            [line["where"]],
            *(_cell(actions, effect) for effect in line["effects"].values()),
            *([rows] for rows in counts),
        ]
        for line, *counts in zip(segments.to_list(), *segments.answered.values(), strict=True)
    ]
    header = ["Where", *map(actions.title, actions.others), *segments.answered]
    return Card("For whom?", header, lines, segments.scope, note=_of_one_step(actions, SEGMENTS_NOTE))


def _of_one_step(actions: Actions, note: str) -> str:
    return f"{note} {OF_ONE_STEP}" if isinstance(actions, LongRun) else note


def _cell(actions: Actions, written: dict[str, Any]) -> list[str]:
    return actions.cell(Score.from_dict({key: written[key] for key in ("value", "low", "high")}))
