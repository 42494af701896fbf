"""Finds the columns that the action has probably changed, which no effect may allow for.

A cause of the action differs between the actions' rows too, so a difference alone is never enough.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display.words import percent, quoted
from stagebook.explore.association import associate
from stagebook.explore.columns import Column
from stagebook.findings import Check, Finding
from stagebook.language import N_, tr
from stagebook.policy.actions import Actions
from stagebook.policy.labels import idle_label
from stagebook.table.kinds import name_words

# Judgements. `benchmarks/post_action.py` measures how often they accuse an honest column.
CHANCE = 1e-6
"""The p-value for evidence from the values alone."""
CHANCE_IF_NAMED = 1e-3
TIMES_AS_OFTEN = 100
"""How much more often a column must be filled in under one action than under another."""
PURITY = 0.99
"""The share of each action's rows in which a copy must tell the action."""
DECISIONS_PER_LABEL = 10
"""With fewer, labels may tell the action because they name the rows or the groups."""
OFTEN_LATER = 0.1
ALIKE = 0.1
"""In standard deviations: the usual limit for balance."""
MOST_LEVELS = 12
NEARLY_ALL = 0.9
"""The share of the target's variance from which a column might be taken for a leak."""

AFTER = re.compile(
    r"\b(after(?! ?(tax|noon|school|hours))|post(?! ?(tax|code|office|town|grad|count))(test|treatment|op)?|"
    r"follow ?up|subsequent|endline|next)\b|(?<![最\d税售前皇落])后(?![台端勤缀备门排卫])|随访|次[日周月年]"
)
RESPONSE = re.compile(
    r"^((has|was|is|e?mail|offer|coupon) )?(opened|clicked|redeemed|responded|attended|complied)$|核销"
)
BEFORE = re.compile(
    r"\b(pre(test|treatment|op)?|before|baseline|prior|prev(ious)?|past|initial|historic(al)?|lag(ged)?|"
    r"last (year|quarter|month|week|\d+\w*))\b|(?<![当目提])前|上个?[周月季年期]|去年|历史|基线|初始"
)
ACTED = re.compile(r"\b(sent|send|assign\w*|decision|action|treat\w*|randomi[sz]\w+)\b|发[送放券]|投放|干预|入组|触达")
"""Names the date of the action."""
PLANNED = re.compile(r"\b(due|expir\w+|end|ends|until|renewal|maturity|planned|scheduled)\b|到期|截止|计划|预计|有效期")
"""Names a later date that is known beforehand."""

ONE_SIDED = {
    "missing": N_(
        "{column} is filled in for {inside} of the rows that got {action}, and for {outside} of those that got "
        "{other}, so the action may have changed it."
    ),
    "nothing": N_(
        "{column} is other than zero or no in {inside} of the rows that got {action}, and in {outside} of those "
        "that got {other}, so the action may have changed it."
    ),
    "constant": N_(
        "{column} departs from one fixed value in {inside} of the rows that got {action}, and in {outside} of "
        "those that got {other}, so the action may have changed it."
    ),
}
COPY = N_("{column} tells which action a row got, nearly without exception, so it may be a record of the action.")
COPY_OR_GROUP = N_(
    "{column} tells which action a row got, nearly without exception, so it may be a record of the action. If the "
    "action was assigned to its values as wholes, name it as columns.group."
)
NAMED = N_("{column} is named like something that follows the action, and differs between the actions' rows.")
LATER = N_("{column} is later than {time} in {share} of the rows that have both, so the action may have changed it.")
UNBALANCED = N_(
    "Weighted by the logged probabilities, the rows that got {action} still differ in {column} from those that got "
    "{baseline}. Nothing that was settled beforehand would, if those probabilities are right."
)


def action_column(actions: Actions, taken: np.ndarray) -> Column:
    return Column(actions.column, "category", taken.astype(float), tuple(actions.labels))


def p_against(action: Column, columns: list[Column], units: np.ndarray) -> np.ndarray:
    """For each column, the p-value of its difference between the actions' rows. 1 where it cannot be tested."""
    p = np.ones(len(columns))
    if tested := [at for at, column in enumerate(columns) if column.relatable]:
        tests = associate([action], [columns[at] for at in tested], units)
        p[np.array(tested)[tests["second"]]] = tests["p"]
    return p


@dataclass(frozen=True, eq=False)
class PostAction:
    """`taken` holds positions in `actions`, `units` numbers the rows' groups, and `time` is when each was decided."""

    actions: Actions
    taken: np.ndarray
    units: np.ndarray
    probability: np.ndarray | None = None
    time: Column | None = None

    def check(self, columns: list[Column]) -> Check:
        dated = (one for one in columns if one.kind == "date" and ACTED.search(name_words(one.name)))
        time = self.time or next(dated, None)
        findings = []
        for column in columns:
            said = self._one_sided(column) or self._copy(column) or self._later(column, time) or self._named(column)
            if said := said or self._unbalanced(column):
                findings.append(Finding("post_action", (column.name,), said))
        return Check("post_action", tuple(findings))

    @cached_property
    def _cases(self) -> np.ndarray:
        """Numbers the separate decisions: a group whose rows all got one action is one."""
        is_mixed = pd.Series(self.taken).groupby(self.units).transform("nunique").to_numpy() > 1
        return pd.factorize(np.where(is_mixed, -1 - np.arange(len(self.taken)), self.units))[0]

    def _is_beyond_chance(self, marked: np.ndarray, action: int, other: int) -> bool:
        """By Fisher's exact test: whether more decisions for `action` have a marked row than for `other`."""
        hits, cases = (
            [len(np.unique(self._cases[rows & (self.taken == one)])) for one in (action, other)]
            for rows in (marked, True)
        )
        return bool(stats.hypergeom.sf(hits[0] - 1, sum(cases), cases[0], sum(hits)) < CHANCE)

    def _one_sided(self, column: Column) -> str:
        """Where nothing is the baseline action, a flag that only its rows have is a reason to do nothing."""
        every = list(range(len(self.actions)))
        idle = [0] if idle_label(self.actions.labels[:1]) or self.actions.blank == self.actions.labels[0] else every
        tries = [("missing", ~column.missing, every)]
        if column.kind == "number":
            tries.append(("nothing", ~column.missing & (column.values != 0), idle))
            if len(np.unique(column.present)) > 2:
                usual = stats.mode(column.values[self.taken == 0], nan_policy="omit").mode
                tries.append(("constant", ~column.missing & (column.values != usual), [0]))
        elif column.kind == "category" and (nothing := idle_label(column.labels[:MOST_LEVELS])):
            tries.append(("nothing", ~column.missing & (column.values != column.labels.index(nothing)), idle))
        for held, filled, quiet in tries:
            shares = np.bincount(self.taken, filled, len(every)) / np.bincount(self.taken, None, len(every)).clip(1)
            action, other = int(shares.argmax()), min(quiet, key=shares.__getitem__)
            if shares[action] > TIMES_AS_OFTEN * shares[other] and self._is_beyond_chance(filled, action, other):
                fields = {"action": self.actions.name(action), "other": self.actions.name(other)}
                return tr(
                    ONE_SIDED[held],
                    column=quoted(column.name),
                    inside=percent(shares[action]),
                    outside=percent(shares[other]),
                    **fields,
                )
        return ""

    def _copy(self, column: Column) -> str:
        """A number with more values than there are actions is the score that they were chosen by."""
        codes, values = pd.factorize(column.values, use_na_sentinel=False)
        most = {"number": len(self.actions), "category": (self._cases.max() + 1) / DECISIONS_PER_LABEL}
        if len(values) > most.get(column.kind, 0):
            return ""
        counts = np.zeros((len(values), len(self.actions)))
        np.add.at(counts, (codes, self.taken), 1)
        told = counts.argmax(axis=1)[codes]
        if (np.bincount(self.taken, told == self.taken) < PURITY * np.bincount(self.taken)).any():
            return ""
        said = tr(COPY if len(values) == len(self.actions) else COPY_OR_GROUP, column=quoted(column.name))
        return said if self._is_beyond_chance(told == 1, 1, 0) else ""

    def _later(self, column: Column, time: Column | None) -> str:
        if time is None or column.kind != "date" or PLANNED.search(name_words(column.name)):
            return ""
        days = np.floor(column.values) - np.floor(time.values)
        share = (days > 0).sum() / max(np.isfinite(days).sum(), 1)
        said = tr(LATER, column=quoted(column.name), time=quoted(time.name), share=percent(share))
        return said if share >= OFTEN_LATER else ""

    def _named(self, column: Column) -> str:
        words = name_words(column.name)
        if BEFORE.search(words) or not (AFTER.search(words) or RESPONSE.search(words)):
            return ""
        p = p_against(action_column(self.actions, self.taken), [column, column.missingness()], self.units)
        return tr(NAMED, column=quoted(column.name)) if p.min() < CHANCE_IF_NAMED else ""

    @cached_property
    def _weights(self) -> dict[int, np.ndarray]:
        """For each action, weights that make its rows (above 0) like the baseline action's (below 0).

        Of two actions they are overlap weights. Of more, an action that some rows could not get has none.
        """
        if self.probability is None:
            return {}
        if len(self.actions) == 2:
            return {1: (1 - self.probability) * np.where(self.taken == 1, 1, -1)}
        inverse = (self.taken[:, None] == np.arange(len(self.actions))) / self.probability[:, None]
        is_open = inverse.mean(axis=0) > 1 - 2 * inverse.std(axis=0) / np.sqrt(len(inverse))
        return {one: inverse[:, one] - inverse[:, 0] for one in self.actions.others if is_open[one] and is_open[0]}

    def _unbalanced(self, column: Column) -> str:
        if not self._weights or not column.relatable:
            return ""
        if column.ordered:
            terms = [np.nan_to_num(stats.rankdata(column.values, nan_policy="omit"), nan=len(column.present) / 2)]
        else:
            terms = [(column.values == level).astype(float) for level in range(min(len(column.labels), MOST_LEVELS))]
        for action, weights in self._weights.items():
            for term in terms:
                sums = np.bincount(self.units, weights * (term - term.mean()))
                is_clear = abs(sums.sum()) > stats.norm.isf(CHANCE / 2) * np.sqrt(sums @ sums)
                if is_clear and abs(sums.sum()) > ALIKE * term.std() * np.abs(weights).sum() / 2:
                    fields = {"action": self.actions.name(action), "baseline": self.actions.name(0)}
                    return tr(UNBALANCED, column=quoted(column.name), **fields)
        return ""


def measured_earlier(columns: list[Column], action: Column, reward: np.ndarray, units: np.ndarray) -> list[str]:
    """The numbers that are no leak, however well they predict the target, such as its value a year before.

    Either the name says so, or the actions' rows are alike in it and clearly unlike in what it leaves of the target.
    """
    found = []
    for column in (one for one in columns if one.kind == "number" and one.varies):
        words, known = name_words(column.name), ~column.missing
        if AFTER.search(words):
            continue
        line = stats.linregress(column.present, reward[known])
        if BEFORE.search(words):
            found.append(column.name)
        elif line.rvalue**2 >= NEARLY_ALL:
            own, rest = p_against(action, [column, replace(column, values=reward - line.slope * column.values)], units)
            found += [column.name] if own > CHANCE_IF_NAMED and rest < CHANCE else []
    return found
