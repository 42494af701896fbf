"""The first stage of a policy: which actions were taken, which rows are sealed, and what may not be allowed for."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from stagebook.compute.rows import sample
from stagebook.display.aliases import HIDDEN
from stagebook.display.blocks import Note, Result, grid
from stagebook.display.words import FEWEST_NAMED, count, listing, number, percent, quoted
from stagebook.errors import InputError
from stagebook.explore.columns import read_column, read_columns, read_groups
from stagebook.findings import Check, Checks, Finding
from stagebook.language import N_, noun, sentences, tr, trc
from stagebook.params.schema import Params
from stagebook.params.section import Kind
from stagebook.policy.attrition import check_attrition
from stagebook.policy.decisions import LEFT_OUT, Decisions, logged_probabilities, read_decisions, read_moments
from stagebook.policy.post_action import PostAction, action_column, measured_earlier
from stagebook.splitting.copies import find_copies
from stagebook.stages.exploration import Question, SealedSplit, ask_of, has_settings
from stagebook.study.study import Study
from stagebook.supervised.structure.clusters import find_cluster, only_names
from stagebook.supervised.structure.search import find_structure
from stagebook.supervised.structure.split import FOUND_GROUP, Split, keep_to, structure_checks
from stagebook.table import Table
from stagebook.table.goal import check_labelled
from stagebook.table.roles import Roles

MOST_CHECKED_ROWS = 50_000
"""A budget of time."""
FOUND = N_("{column} holds {actions}, and the baseline action is {baseline}.")
BETTER = {1: N_("It is better for {reward} to be higher."), -1: N_("It is better for {reward} to be lower.")}
CLUSTER = N_(
    "The rows of one {column} get the same action, so they are one decision. The study keeps each one's rows together, "
    "and its intervals rest on {clusters:,} decisions, though there are {rows}."
)


@dataclass(frozen=True, eq=False, repr=False)
class FoundActions(Result):
    """The actions of the log, how often each was taken, and what counts as doing well."""

    _question: Question
    """Without the rows that have a target but no usable action."""
    _found: Decisions
    _decisions: pd.DataFrame
    """What the later stages read: a line for each row whose action is judged."""
    _moments: pd.DataFrame | None
    """With `policy.sequential`: where each row stands in its episode."""
    _remarks: list[str]

    def to_frame(self) -> pd.DataFrame:
        """Each action's rows that have a target, and its cost in the target's units. The baseline action is first."""
        actions, frame = self._found.actions, self._question._frame
        rows = self._decisions.index.intersection(self._found.asked).intersection(frame[actions.target].dropna().index)
        sizes = np.bincount(self._decisions.loc[rows, "action"], minlength=len(actions))
        labels = pd.Index([actions.label(one) for one in range(len(actions))], name=actions.column)
        return pd.DataFrame({"rows": sizes, "cost": actions.costs}, labels)

    def to_dict(self) -> dict[str, Any]:
        """For the library: what `inspect` says."""
        lines = self.to_frame().rename_axis("action").reset_index().to_dict("records")
        each = (tr("{action} in {rows}", action=quoted(one["action"]), rows=count(one["rows"], "row")) for one in lines)
        taken = tr("Taken: {actions}.", actions=listing(each, len(lines)))
        findings = [finding.message for finding in Checks(self._found.checks).findings]
        return {"actions": lines, "said": [self.sentence(), taken, *self._remarks, *findings]}

    def sentence(self) -> str:
        actions = self._found.actions
        found = tr(
            FOUND, column=quoted(actions.column), actions=count(len(actions), "action"), baseline=actions.name(0)
        )
        return sentences(found, tr(BETTER[actions.sign], reward=actions.reward_name))

    def evidence(self) -> list[str]:
        frame = self.to_frame()
        lines = [
            [label, f"{rows:,}", percent(rows / frame["rows"].sum()), number(cost)]
            for label, rows, cost in frame.itertuples()
        ]
        header = [trc("policy", "Action"), tr("Rows"), tr("Share"), tr("Cost, in the target's units")]
        left_out = [
            tr("{reason}: {rows:,}.", reason=tr(LEFT_OUT[why]), rows=rows)
            for why, rows in self._found.left_out.items()
            if rows
        ]
        notes = sentences(*self._remarks, *left_out)
        return [grid(header, lines, [False, True, True, True]), notes, *Checks(self._found.checks).evidence()]


def find_actions(study: Study, question: Question) -> FoundActions:
    """Read the column of `policy.action`, with the costs and any logged probabilities, and check them against the log.

    Rows with no action, or with one that is too rare to judge, are left out and counted.

    >>> study = sb.open_study("pensions")
    >>> sb.find_actions(study, sb.find_question(study, study.read_table()))
    “eligible” holds 2 actions, and the baseline action is “eligible = 0”. It is better for “assets” to be higher.
    """
    found = _read_log(question, study.params)
    actions = found._found.actions
    if HIDDEN in map(actions.label, range(len(actions))):
        raise InputError(
            tr(
                'policy.action is "{column}", which is private, and its values have no aliases for the pages. Set its '
                "kind to category under columns.kinds, or list it under columns.public.",
                column=actions.column,
            )
        )
    study.note(found._found.checks)
    return found


def describe_log(table: Table, params: Params) -> dict[str, Any]:
    """For `inspect`."""
    return _read_log(ask_of(table, params), params).to_dict()


def _read_log(question: Question, params: Params) -> FoundActions:
    roles, frame = question._roles, question._frame
    labelled = question._goal.labelled(frame)
    found = read_decisions(frame, labelled, roles, params)
    decisions, remarks, moments = found.positions.to_frame(), list[str](), None
    usable = decisions.index.intersection(labelled.index).intersection(found.asked)
    if params.policy.sequential:
        roles = replace(roles, time=None, step=roles.time)
        moments = read_moments(frame, found.asked, str(roles.group), str(roles.step))
        decisions = decisions[decisions.index.isin(moments.index)]
        found = replace(found, left_out=found.left_out | {"repeated": len(usable.difference(decisions.index))})
    elif not roles.group:
        rows = frame.loc[sample(usable.to_numpy(), 10 * MOST_CHECKED_ROWS)].drop_duplicates()
        taken = (roles.target, roles.time, *roles.trusted)
        columns = rows[[name for name in roles.explored if name not in taken]]
        if cluster := find_cluster(columns, roles.kinds, decisions.loc[rows.index, "action"].to_numpy()):
            roles = replace(roles, group=cluster, found=(cluster,))
            sizes = {"clusters": frame.loc[usable, cluster].nunique(), "rows": count(len(usable), "row")}
            finding = Finding("assigned_by_group", (cluster,), tr(CLUSTER, column=quoted(cluster), **sizes))
            found = replace(found, checks=[*found.checks, Check(finding.code, (finding,))])
    if logged := roles.reserved.get("policy.probability"):
        groups = frame[roles.group] if roles.group else None
        chances, remarks = logged_probabilities(found, usable, frame[logged], groups)
        if chances is not None:
            decisions["probability"] = chances.reindex(decisions.index)
            decisions = decisions.dropna()
    stay = frame.drop(index=labelled.index.difference(decisions.index))
    return FoundActions(replace(question, _frame=stay, _roles=roles), found, decisions, moments, remarks)


@dataclass(frozen=True, eq=False, repr=False)
class SealedDecisions(SealedSplit):
    """The decisions that may be looked at. The test rows stay inside it."""

    _actions: FoundActions
    _doubts: Checks

    @property
    def action(self) -> str:
        """The name of the column that holds the action."""
        return self._actions._found.actions.column

    @property
    def train(self) -> pd.DataFrame:
        """The training rows with their action, by their row numbers, without the other columns that are set aside."""
        return super().train.assign(**{self.action: self._actions._found.taken})

    @property
    def kinds(self) -> dict[str, Kind]:
        """Each column's kind: number, category, date, text or id."""
        return super().kinds | {self.action: "category"}

    @property
    def outcomes(self) -> pd.DataFrame:
        """Each training row's `action`, as pages may show it, and its target as a number, the `reward`."""
        actions, train = self._actions._found.actions, self._split.holdout.train
        labels = [actions.label(one) for one in range(len(actions))]
        taken = pd.Categorical.from_codes(self._actions._decisions.loc[train.index, "action"], labels)
        return pd.DataFrame({"action": taken, "reward": actions.reward(train[actions.target])}, train.index)

    @property
    def checks(self) -> Checks:
        """For columns that the action may have changed, and for a target that is missing more under one action."""
        return self._doubts

    def save(self, train: pd.DataFrame) -> Note:
        """Hand the rows and their actions on. `train` must be as it was given, since exploring changes nothing."""
        saved, found = super().save(train), self._actions._found
        self._study.write("actions", asdict(found.actions))
        self._study.write("decisions", self._actions._decisions)
        if self._actions._moments is not None:
            self._study.write("moments", self._actions._moments)
        if left_out := [{"reason": tr(LEFT_OUT[why]), "rows": rows} for why, rows in found.left_out.items() if rows]:
            self._study.record(left_out=left_out)
        return saved


def seal_decisions(study: Study, actions: FoundActions, *, test_size: float = 0.2) -> SealedDecisions:
    """Set the share `test_size` of the rows aside, as `seal_test_rows` does, and evenly over the actions too.

    With `policy.sequential`, whole episodes are drawn at random.

    >>> study = sb.open_study("pensions")
    >>> actions = sb.find_actions(study, sb.find_question(study, study.read_table()))
    >>> sb.seal_decisions(study, actions).outcomes.columns.tolist()
    ['action', 'reward']
    """
    question, seed = actions._question, study.params.seed
    roles, rows = question._roles, question._goal.labelled(question._frame)
    for cluster in roles.found:
        if only_names(cluster, roles.kinds[cluster]) and not has_settings(study, cluster):
            roles = replace(roles, set_aside=roles.set_aside | {cluster: FOUND_GROUP})
    remake = partial(_split, actions, rows, test_size=test_size, seed=seed)
    split = remake(roles)
    found = find_structure(rows, roles, split.metadata, seed=seed)
    split = keep_to(found, split, remake, is_needed=has_settings(study, found.group))
    doubts = study.note(_look_for_faults(actions, split))
    checks = study.note(structure_checks(found, split.roles), split.copies.checks.checks)
    # An entity within which the action varies may be a cause of it, so it stays a feature.
    no_leak = (*filter(None, [split.roles.entity]), *_measured_earlier(actions, split))
    split = replace(split, roles=replace(split.roles, entity=None, earlier=no_leak))
    return SealedDecisions(study, question, split, checks, actions, doubts)


def _split(found: FoundActions, rows: pd.DataFrame, roles: Roles, *, test_size: float, seed: int) -> Split:
    actions = found._found.actions
    split = Split.of(found._question._frame, rows, roles, test_size=test_size, seed=seed, each=actions.column)
    if split.copies.checks.findings and not find_copies(rows[roles.compared], roles.kinds, None).checks.findings:
        split = replace(split, copies=replace(split.copies, checks=Checks([])))  # like cases, with their own targets
    sides = {noun("training row"): (split.holdout.train, FEWEST_NAMED)}
    if roles.time in roles.found:  # nobody asked for this split, so it must test every action too
        sides[noun("sealed row")] = split.holdout.test, FEWEST_NAMED
    for side, (part, fewest) in sides.items():
        sizes = np.bincount(found._decisions.loc[part.index, "action"], minlength=len(actions))
        if sizes.min() < fewest:
            setting = "split.column" if roles.split else "columns.time" if roles.time else "split.test_size"
            left, action = count(int(sizes.min()), side), actions.name(int(sizes.argmin()))
            raise InputError(
                tr(
                    "The split leaves {rows} that got {action}, and it takes {fewest}. Check {setting}, or leave that "
                    "action out with cleaning.drop_rows.",
                    rows=left,
                    action=action,
                    fewest=fewest,
                    setting=setting,
                )
            )
    return split


def _look_for_faults(found: FoundActions, split: Split) -> list[Check]:
    """Rows with no target count too, or their absence would look like imbalance."""
    roles, actions, frame = split.roles, found._found.actions, split.frame

    def units_in(rows: pd.Index) -> np.ndarray:
        return pd.factorize(read_groups(frame.loc[rows, roles.group] if roles.group else None, frame.loc[rows, []]))[0]

    rows = found._decisions.index.intersection(found._found.asked)
    target, taken = frame.loc[rows, actions.target], found._decisions["action"]
    is_trusted = actions.target in roles.trusted
    attrition = check_attrition(actions, taken[rows].to_numpy(), target, units_in(rows), is_trusted=is_trusted)
    missing = [] if attrition.findings else [check_labelled(target.to_frame(), actions.target)]

    rows = pd.Index(sample(rows.difference(split.holdout.test.index).to_numpy(), MOST_CHECKED_ROWS))
    clock = roles.step or (None if roles.time in roles.found else roles.time)
    time = read_column(frame.loc[rows, clock], "date") if clock and roles.kinds[clock] == "date" else None
    chances = found._decisions.loc[rows, "probability"].to_numpy() if "probability" in found._decisions else None
    settled = (actions.target, clock, roles.group, *roles.trusted)
    judged = [name for name in roles.explored if name not in settled and roles.kinds[name] != "id"]
    search = PostAction(actions, taken[rows].to_numpy(), units_in(rows), chances, time)
    return [search.check(read_columns(frame.loc[rows, judged], roles.kinds)), attrition, *missing]


def _measured_earlier(found: FoundActions, split: Split) -> list[str]:
    actions, train = found._found.actions, sample(split.holdout.train, MOST_CHECKED_ROWS)
    columns = read_columns(train[split.roles.explored].drop(columns=actions.target), split.roles.kinds)
    action = action_column(actions, found._decisions.loc[train.index, "action"].to_numpy())
    units = pd.factorize(split.metadata.loc[train.index, "unit"])[0]
    return measured_earlier(columns, action, actions.reward(train[actions.target]), units)
