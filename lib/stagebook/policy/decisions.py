"""From a table's rows to decisions: the actions that can be judged, and the one that each row got."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from stagebook.clean import blank_sentinels
from stagebook.clean.rows import in_scope
from stagebook.clean.target import positive_label
from stagebook.display.aliases import shown
from stagebook.display.words import FEWEST_NAMED, count, names, number, percent, quoted
from stagebook.errors import InputError
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr
from stagebook.params.schema import Params
from stagebook.policy import labels as spelling
from stagebook.policy.actions import Actions
from stagebook.policy.direction import lower_is_better
from stagebook.policy.probabilities import read_probabilities
from stagebook.scoring.criterion import positive_class
from stagebook.table.names import match_key
from stagebook.table.roles import Roles

# Judgements.
FEWEST_ROWS = 10
"""Of one action: two to seal, and a few for each fold."""
LEAST_SHARE, ENOUGH_ROWS = 0.002, 100
"""In a long log it needs either of these too, since models are chosen on a sample."""
MOST_ACTIONS = 30
MOST_DOSES = 12
"""More numbers than this are an amount, and not a list of actions."""
MOST_RARE = 0.25
"""The share of the rows that may be left out for their rare actions."""
MOST_REMOVED = 0.02
"""If actions with more of the rows are left out, the logged probabilities do not hold among the others."""

DOSE = N_(
    'policy.action is "{column}", which holds {values:,} different numbers, but each action needs rows of its own. '
    "Give the table a column with a few bands, such as none, low and high, name that as policy.action, and list "
    '"{column}" under columns.ignore. If the numbers are codes, set its kind to category under columns.kinds.'
)
TOO_MANY = N_(
    'policy.action is "{column}", which holds {values:,} different actions in {rows}. A study takes up to {most}, with '
    "{fewest} rows each. Merge the like ones, or keep to a few with cleaning.drop_rows."
)
ONLY_ONE = N_('policy.action is "{column}", but only {action} is taken often enough.')
NOT_ONE = N_('policy.action is "{column}", but no action is taken often enough.')
TOO_FEW = N_(
    "An effect takes two actions to compare, each in {fewest} rows that have a target. Add rows in which something "
    "else, or nothing, was done."
)
BLANKS = N_(
    "{column} is blank, or a word such as NA, in {rows} with a target ({share}). They count as the action {label}."
)
NO_ACTION = N_("{column} is missing in {rows} with a target ({share}), which the study leaves out.")
RARE = N_("The study leaves out {actions}, since under {fewest} rows are too few to judge one: {rows} in all.")
RARE_NAMED = N_(
    "The study leaves out {labels}, since under {fewest} rows are too few to judge an action: {rows} in all."
)
RESCALED = N_("The logged probabilities are scaled to add up over the actions that stay.")
ESTIMATED = N_("The logged probabilities do not hold once actions are left out, so they are estimated.")
LEFT_OUT = {
    "missing": N_("Rows with no action"),
    "rare": N_("Rows with an action too rare to judge"),
    "repeated": N_("Rows that repeat a step exactly"),
}
MANY_MISSING = 0.02
"""From this share, rows with no action are a finding. Fewer are only counted."""


@dataclass(frozen=True, eq=False)
class Decisions:
    actions: Actions
    taken: pd.Series
    """Every row's action as it is spelled in `actions`, also where that is left out."""
    asked: pd.Index
    """The rows that `cleaning.drop_rows` lets stay."""
    left_out: dict[str, int] = field(default_factory=dict)
    """How many of those that have a target cannot be used, by the keys of `LEFT_OUT`."""
    checks: list[Check] = field(default_factory=list)

    @property
    def positions(self) -> pd.Series:
        """For the rows whose action is judged, its position in `actions`."""
        found = pd.Series(pd.Index(self.actions.labels).get_indexer(self.taken), self.taken.index, name="action")
        return found[found >= 0]


def read_decisions(frame: pd.DataFrame, labelled: pd.DataFrame, roles: Roles, params: Params) -> Decisions:
    """`labelled` are the rows of `frame` that have a target, with classes as text."""
    column, settings = roles.reserved["policy.action"], params.policy
    asked = in_scope(frame, roles.kinds, params.cleaning).index if params.cleaning.drop_rows else frame.index
    values = blank_sentinels(frame[column], column, params.cleaning)
    if roles.kinds[column] == "number" and (doses := values[asked].nunique()) > MOST_DOSES:
        raise InputError(tr(DOSE, column=column, values=doses))
    taken = spelling.spell_actions(values, match_case=params.data.match_case)
    rows = labelled.loc[labelled.index.intersection(asked)]
    if rows.empty:
        raise InputError(tr("cleaning.drop_rows leaves no row with a target. Change it so that more rows stay."))
    gaps = int(taken[rows.index].isna().sum())
    fields = {"column": quoted(column), "rows": count(gaps, "row"), "share": percent(gaps / len(rows))}
    said = {}
    if blank := spelling.blank_label(taken[rows.index], settings.baseline):
        taken, said["blank_action"] = taken.fillna(blank), tr(BLANKS, label=quoted(blank), **fields)
    elif gaps >= MANY_MISSING * len(rows):
        said["missing_action"] = tr(NO_ACTION, **fields)

    sizes = spelling.by_frequency(taken[rows.index])
    fewest = int(np.clip(LEAST_SHARE * len(rows), FEWEST_ROWS, ENOUGH_ROWS))
    kept, rare = sizes[sizes >= fewest], sizes[sizes < fewest]
    _check_sizes(column, kept, rare, fewest)
    if len(rare):
        said["rare_action"] = tr(
            RARE_NAMED if rare.min() >= FEWEST_NAMED else RARE,
            actions=count(len(rare), "action"),
            labels=names(shown(column, label) for label in rare.index),
            fewest=fewest,
            rows=count(int(rare.sum()), "row"),
        )
    actions = _actions(rows, kept.index.tolist(), spelling.by_frequency(taken).index.tolist(), blank, roles, params)
    left_out = {"missing": 0 if blank else gaps, "rare": int(rare.sum())}
    checks = [Check(code, (Finding(code, (column,), message),)) for code, message in said.items()]
    return Decisions(actions, taken, asked, left_out, checks)


def _check_sizes(column: str, kept: pd.Series, rare: pd.Series, fewest: int) -> None:
    values, rows = len(kept) + len(rare), int(kept.sum() + rare.sum())
    if len(kept) > MOST_ACTIONS or (len(rare) > 2 and rare.sum() > MOST_RARE * rows):
        raise InputError(
            tr(TOO_MANY, column=column, values=values, rows=count(rows, "row"), most=MOST_ACTIONS, fewest=fewest)
        )
    if len(kept) < 2:
        action = quoted(shown(column, kept.index[0])) if len(kept) else ""
        found = tr(ONLY_ONE if len(kept) else NOT_ONE, column=column, action=action)
        raise InputError(sentences(found, tr(TOO_FEW, fewest=fewest)))


def _actions(
    rows: pd.DataFrame, kept: list[str], every: list[str], blank: str | None, roles: Roles, params: Params
) -> Actions:
    """`kept` are those to judge, the commonest first. The settings may name `every` action of the table."""
    column, target, settings = roles.reserved["policy.action"], str(roles.target), params.policy

    def named(typed: str, setting: str) -> str:
        if blank and spelling.means_blank(typed) and not spelling.find_label(typed, every):
            return blank
        return spelling.named_action(typed, every, setting, column)

    baseline = blank if blank in kept else spelling.baseline_label(kept)
    if settings.baseline is not None and (baseline := named(settings.baseline, "policy.baseline")) not in kept:
        raise InputError(
            tr(
                'policy.baseline is "{baseline}", but too few rows with that action stay. Name another.',
                baseline=settings.baseline,
            )
        )
    others = pd.Series(sorted(set(kept) - {baseline}, key=partial(shown, column)), dtype="str")
    sizes = pd.to_numeric(others.map(partial(shown, column)), errors="coerce")  # 5 goes before 10
    labels = [str(baseline), *others[np.argsort(sizes.to_numpy(), kind="stable")]]
    costs = {named(typed, "policy.costs"): cost for typed, cost in settings.costs.items()}
    if len(costs) < len(settings.costs):
        raise InputError(tr("policy.costs names one action twice, in different spellings. Keep one."))
    spent = [costs.get(label, 0.0) for label in labels]

    positive = positive_class(rows[target], positive_label(params))
    if positive and settings.worth is None and np.ptp(spent) >= 1 and not settings.sequential:
        raise InputError(
            tr(
                'policy.costs has an action cost {cost} more than another, but "{target}" is a yes or no, whose rate '
                "can change by 1 at most, so it could never pay. Set policy.worth to what one such outcome gains or "
                "loses you, in the units of the costs.",
                cost=number(np.ptp(spent)),
                target=target,
            )
        )
    is_expression = bool(params.target_from) and match_key(target) != match_key(params.target or "")
    classes = rows[target].unique().tolist() if positive else []
    is_lower = lower_is_better(target, classes, positive, is_expression=is_expression)
    sign = -1 if settings.better == "lower" or (settings.better is None and is_lower) else 1
    worth = settings.worth or 1.0
    costs_in_units = [cost / worth for cost in spent]
    return Actions(column, labels, costs_in_units, target, sign, positive, blank if blank in labels else None, worth)


def logged_probabilities(
    found: Decisions, usable: pd.Index, logged: pd.Series, groups: pd.Series | None
) -> tuple[pd.Series | None, list[str]]:
    """Of the action that each row got, among those that are judged; and sentences on how they were read.

    The `usable` rows must have one. Those with no target, or with an action that is left out, are evidence on them too.
    """
    taken = found.taken[found.taken.index.isin(usable) | (logged > 0)].dropna()
    is_judged = taken.isin(found.actions.labels)
    is_whole = is_judged.mean() >= 1 - MOST_REMOVED
    taken = taken[(is_judged & taken.index.isin(found.asked)) | (~is_judged & (not is_whole))]
    units = np.arange(len(taken)) if groups is None else pd.factorize(groups[taken.index], use_na_sentinel=False)[0]
    chances, said = read_probabilities(logged[taken.index], taken, units)
    if is_whole:
        return chances, said
    if chances.groupby(taken).nunique().max() > 1:
        return None, [*said, tr(ESTIMATED)]
    stay = chances[taken.isin(found.actions.labels)]
    return stay / stay.groupby(taken).first().sum(), [*said, tr(RESCALED)]


def read_moments(frame: pd.DataFrame, asked: pd.Index, episode: str, step: str) -> pd.DataFrame:
    """The `episode` and the `time` of each row, also of those with no action or target. Exact repeats have no line."""
    for setting, name in (("columns.group", episode), ("columns.time", step)):
        if (gaps := frame.loc[asked, name].isna()).any():
            raise InputError(
                tr(
                    '{setting} is "{name}", which is missing in {rows}, the first being data row {first}. With '
                    "policy.sequential, each row needs its episode and its step. Fill them in, or leave those rows "
                    "out with cleaning.drop_rows.",
                    setting=setting,
                    name=name,
                    rows=count(int(gaps.sum()), "row"),
                    first=gaps.idxmax(),
                )
            )
    rows = frame.dropna(subset=[episode, step]).drop_duplicates()[[episode, step]]
    rows = rows[rows.index.isin(asked) | ~rows.duplicated(keep=False)]
    if (twice := rows.duplicated()).any():
        raise InputError(
            tr(
                'In {rows}, "{step}" repeats within one "{episode}", the first being data row {first}, so their order '
                "is unknown. columns.time must tell an episode's rows apart, and columns.group the episodes.",
                rows=count(int(twice.sum()), "row"),
                step=step,
                episode=episode,
                first=twice.idxmax(),
            )
        )
    if rows[episode].is_unique:
        raise InputError(
            tr(
                'Each "{episode}" has one row, so no action has a later step to change. Name the episode as '
                "columns.group, or remove policy.sequential.",
                episode=episode,
            )
        )
    return rows.set_axis(["episode", "time"], axis="columns")
