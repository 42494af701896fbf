"""How a two-class model's decisions fall on groups of rows, and whether they clearly fall differently."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display.blocks import Result, grid, ranged
from stagebook.display.front_page import Card
from stagebook.display.measures import measure
from stagebook.display.panels import aside
from stagebook.display.words import FEWEST_NAMED, percent, quoted
from stagebook.findings import Check, Finding
from stagebook.language import ENGLISH, N_, NC_, sentences, speaking, tr, trc
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import TAIL, Score, share_score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import is_one_group
from stagebook.supervised.evaluation.bands import BY_WEIGHT
from stagebook.supervised.evaluation.classes import named_class
from stagebook.supervised.evaluation.segments import OTHER, left_out_note, parts_in_order, parts_of, weights_note

MOST_GROUPS = 40
FALSE_DISPARITIES = 0.05
"""The most often that any gap is called clear where none exists, over all the columns, rates and pairs of groups."""
FOUR_FIFTHS = 0.8
LEAST_GAP = 0.01
"""A gap matters from this size, if one rate, or its remainder, is under four fifths of the other. Judgements."""
WORTH_FINDING = 0.1
"""A comparison that could miss a gap of this size cannot tell. A judgement."""
WORTH_QUOTING = 0.25
"""A limit on a gap that is wider than this tells a reader nothing. A judgement."""

RATES = {"flagged": N_("Share flagged"), "false_positive_rate": N_("False-positive rate"), "recall": N_("Recall")}
INLINE = {
    "flagged": NC_("rate", "the share flagged"),
    "false_positive_rate": NC_("rate", "the false-positive rate"),
    "recall": NC_("rate", "recall"),
}
CLEAR = N_("Which test rows the model flags as {label} differs clearly by {column}.")
GAPS = {
    "flagged": N_("The share flagged is {high} for {first} and {low} for {second}."),
    "false_positive_rate": N_(
        "The share wrongly flagged (false-positive rate) is {high} for {first} and {low} for {second}."
    ),
    "recall": N_("The share found (recall) is {high} for {first} and {low} for {second}."),
}
BASE_RATES = {
    "all": N_("Their true rates are {high} and {low}, which may account for some or all of that gap."),
    "some": N_("Their true rates are {high} and {low}, which may account for some of that gap."),
    "none": N_("Their true rates are {high} and {low}, so the test shows no higher true rate behind that gap."),
}
"""By how much of a gap in the share flagged they can explain: not all, where the mistakes clearly differ too."""
TOO_FEW = N_("By {column}, too few groups have enough independent test rows for a comparison.")
EQUAL = N_("By {column}, the groups compared have the same rates on the test rows.")
LARGEST = N_("By {column}, the largest gap is in {rate}: {high} for {first} and {low} for {second}.")
ANOTHER = N_("Another stands out in {rate}: {high} for {first} and {low} for {second}.")
ANOTHER_PAIR = N_("Another pair of groups also stands out in it: {high} for {first} and {low} for {second}.")
CHANCE = N_("Among so many comparisons, that may be chance.")
BOTH_CHANCE = N_("Among so many comparisons, either may be chance.")
SLIGHT = N_("That is beyond chance, but it is less than a fifth or less than a point.")
RULED_OUT = N_("The test rules out a gap of more than {points} points in any of the rates.")
NOT_RULED_OUT = N_("A gap of up to {points} points in {rate} is not ruled out.")
UNBOUNDED = N_("The test rows are too few to rule out a large gap in {rate}.")
PARTLY = N_("Some groups have too few independent test rows to be compared in every rate.")
ABOUT_TABLE = N_(
    "On the test rows, with 95% intervals. A row is flagged when the model calls it {label}. The true rate is the "
    "share that truly is. The false-positive rate is the share flagged among the rows that are not, and recall that "
    "among those that are. A rate from under {fewest} rows is not shown."
)
ALLOWANCE = N_(
    "A gap is called clear only after allowing for the number of comparisons (Bonferroni): the {risk} risk of a "
    "false finding is shared equally among the columns, and then among each column's rates and pairs of groups."
)


class Rate(NamedTuple):
    """A share with its interval, and the rows and the independent pieces of evidence behind it."""

    score: Score
    rows: int = 0
    pieces: int = 0

    def limits(self, tail: float) -> tuple[float, float]:
        """Clopper and Pearson's interval at any level, for as many independent rows as Wilson's is worth.

        Wilson's own is too short, far out in the tail, for a few events among a few rows.
        """
        value, (far, usual) = self.score.value, stats.norm.isf([tail, TAIL])
        end = self.score.high if value <= 0.5 else self.score.low
        size = min(usual**2 * end * (1 - end) / (end - value) ** 2, self.rows)
        if self.pieces < self.rows:  # few groups leave the variance itself unsure, which tells more in the tail
            student_far, student_usual = stats.t.isf([tail, TAIL], self.pieces - 1)
            size *= (far / student_far * student_usual / usual) ** 2
        events = size * np.array([value, 1 - value])
        low, beyond = np.nan_to_num(stats.beta.ppf(tail, events, size - events + 1))
        return low, 1 - beyond


class Group(NamedTuple):
    key: str
    """Its label in `summary.json`, which is the same in every language."""
    name: str
    rows: int
    base_rate: Score
    rates: dict[str, Rate]
    column: str

    @property
    def in_sentence(self) -> str:
        """A bare code, such as 0 or 1, would read like one of the target's classes."""
        return quoted(f"{self.column} = {self.name}" if self.name.isdecimal() else self.name)


class Gap(NamedTuple):
    """By how much the `first` group's rate is above the `second`'s, at the `least` and at the `most`."""

    rate: str
    first: Group
    second: Group
    least: float
    most: float
    least_alone: float
    """If it were the only comparison, which is how a reader of the table sees it."""

    @property
    def size(self) -> float:
        return self.values[0] - self.values[1]

    @property
    def values(self) -> tuple[float, float]:
        return self.first.rates[self.rate].score.value, self.second.rates[self.rate].score.value

    @property
    def is_disparity(self) -> bool:
        high, low = self.values
        is_large = low < FOUR_FIFTHS * high or 1 - high < FOUR_FIFTHS * (1 - low)
        return self.least > 0 and is_large and high - low >= LEAST_GAP


@dataclass(frozen=True, eq=False, repr=False)
class GroupRates(Result):
    """The groups of each column. `label` is the positive class, as pages show it."""

    groups: dict[str, list[Group]]
    label: str
    rows: int
    weighting: str
    """A sentence on the rows' weights, if they have any."""
    studies: int = 1
    """How many studies' findings reach one front page, and so share the chance of a false one."""

    @cached_property
    def _gaps(self) -> dict[str, list[Gap]]:
        """Each pair of groups, both ways round. A gap's `least` allows for all the others, by Bonferroni's rule.

        The columns get equal shares, so that the many pairs of one do not hide a gap in another.
        """
        compared = {name: {rate: _comparable(groups, rate) for rate in RATES} for name, groups in self.groups.items()}
        pairs = {name: sum(len(some) * (len(some) - 1) for some in own.values()) for name, own in compared.items()}
        share = FALSE_DISPARITIES / self.studies / max(sum(map(bool, pairs.values())), 1)
        return {
            name: [gap for rate, some in own.items() for gap in _gaps_in(some, rate, share / max(pairs[name], 2))]
            for name, own in compared.items()
        }

    @property
    def check(self) -> Check:
        if found := [Finding("disparity", (name,), self._verdict(name)) for name in self.groups if self._clear(name)]:
            return Check("disparity", tuple(found))
        unsure = [name for name in self.groups if self._is_partial(name) or self._largest(name) > WORTH_FINDING]
        return Check("disparity", skipped=sentences(*map(self._verdict, unsure)), was_tried=True)

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`: the rates by column and label, and the same in words, for the model card."""
        rates = {
            column: {one.key: {name: rate.score.to_dict() for name, rate in one.rates.items()} for one in groups}
            for column, groups in self.groups.items()
        }
        return {"group_rates": rates, "group_cards": [asdict(card) for card in self._cards]}

    def sentence(self) -> str:
        return self._verdict(next(iter(self.groups)))

    def evidence(self) -> list[str]:
        parts = []
        for column, card in zip(self.groups, self._cards, strict=True):
            lines = [[ranged(*cell) for cell in line] for line in card.lines]
            parts += [self._verdict(column), grid(card.header, lines, [False, *[True] * 5]) if lines else ""]
            parts.append(aside(card.note) if card.note else "")
        return parts[1:]

    @cached_property
    def _cards(self) -> list[Card]:
        """A disparity is not repeated in them, since the card shows it as a finding."""
        header = [tr("Rows"), tr("True rate"), *map(tr, RATES.values())]
        about = sentences(
            tr(ABOUT_TABLE, label=self.label, fewest=FEWEST_NAMED),
            self.weighting,
            tr(ALLOWANCE, risk=percent(FALSE_DISPARITIES)),
        )
        return [
            Card(
                tr("How do its decisions fall by {column}?", column=quoted(column)),
                [column, *header],
                [_line(group) for group in groups],
                [] if self._clear(column) else [self._verdict(column)],
                sentences(
                    left_out_note(column, self.rows - sum(group.rows for group in groups)),
                    about if column == list(self.groups)[-1] else "",
                ),
            )
            for column, groups in self.groups.items()
        ]

    def _verdict(self, column: str) -> str:
        gaps, name = self._gaps[column], quoted(column)
        if not gaps:
            return tr(TOO_FEW, column=name)
        if clear := self._clear(column):
            said = (_in_words(gap, clear) for gap in clear)
            return sentences(tr(CLEAR, label=self.label, column=name), *said, tr(BY_WEIGHT) if self.weighting else "")
        return sentences(*_short_of_disparity(gaps, name), _limit(gaps), tr(PARTLY) if self._is_partial(column) else "")

    def _clear(self, column: str) -> list[Gap]:
        """The surest disparity in each rate that has one."""
        by_rate = ([gap for gap in self._gaps[column] if gap.rate == rate and gap.is_disparity] for rate in RATES)
        return [max(some, key=lambda gap: gap.least) for some in by_rate if some]

    def _largest(self, column: str) -> float:
        """The largest gap that is not ruled out."""
        return max((gap.most for gap in self._gaps[column]), default=1.0)

    def _is_partial(self, column: str) -> bool:
        groups = self.groups[column]
        return any(len(_comparable(groups, rate)) < len(groups) for rate in RATES)


def group_rates(test: Outcome, columns: pd.DataFrame, *, studies: int = 1) -> GroupRates:
    """`columns` holds those that name the groups, in `test`'s order. `test` has a positive class."""
    groups = {str(name): list(_groups(test, values)) for name, values in columns.items()}
    return GroupRates(groups, named_class(test, test.positive), len(test), weights_note(test), studies)


def _groups(test: Outcome, values: pd.Series) -> Iterator[Group]:
    names = _parts(values)
    with speaking(ENGLISH):
        keys = _parts(values)
        order = parts_in_order(keys)
    for key in order:
        if len(rows := np.flatnonzero(keys == key)) >= FEWEST_NAMED:
            part = test.take(rows)
            flagged, everyone = part.decided == part.classes.index(part.positive), np.ones(len(part), bool)
            among = dict(zip(RATES, (everyone, ~part.is_positive, part.is_positive), strict=True))
            rates = {name: _rate(part, flagged, mask) for name, mask in among.items()}
            base_rate = _rate(part, part.is_positive, everyone).score
            yield Group(key, names.iloc[rows[0]], len(rows), base_rate, rates, str(values.name))


def _parts(values: pd.Series) -> pd.Series:
    parts = parts_of(values, values)
    if parts.nunique() <= MOST_GROUPS:
        return parts
    return parts.where(parts.isin(parts.value_counts().index[: MOST_GROUPS - 1]), trc("segment", OTHER))


def _rate(part: Outcome, marked: np.ndarray, among: np.ndarray) -> Rate:
    share = mean(marked, part.weights * among)
    if (rows := int(share.evidence.sum())) < FEWEST_NAMED:
        return Rate(Score(math.nan))
    pieces = 1 if is_one_group(part.truth) else len(np.unique(part.units[share.evidence]))
    return Rate(share_score(share, part.units), rows, pieces)


def _comparable(groups: list[Group], rate: str) -> list[Group]:
    """The rows of a single unit, such as one patient, do not show how much of a gap is that unit's own."""
    return [group for group in groups if group.rates[rate].pieces > 1]


def _gaps_in(groups: list[Group], rate: str, tail: float) -> Iterator[Gap]:
    """Newcombe's interval for a difference: each side's reach towards the other, added in squares."""
    rates = [group.rates[rate] for group in groups]
    values = np.array([one.score.value for one in rates])
    wide, usual = ([np.abs(np.subtract(one.limits(at), one.score.value)) for one in rates] for at in (tail, TAIL))
    for one, other in np.argwhere(~np.eye(len(groups), dtype=bool)):
        gap = values[one] - values[other]
        least, most = gap - math.hypot(wide[one][0], wide[other][1]), gap + math.hypot(usual[one][1], usual[other][0])
        yield Gap(rate, groups[one], groups[other], least, most, gap - math.hypot(usual[one][0], usual[other][1]))


def _short_of_disparity(gaps: list[Gap], column: str) -> list[str]:
    """The largest gap is often among the fewest rows, so the surest is named too if it would be clear by itself."""
    largest = max(gaps, key=lambda gap: gap.size)
    if math.isclose(*largest.values):
        return [tr(EQUAL, column=column)]
    surest = max(gaps, key=lambda gap: (gap.least > 0, gap.least_alone))
    first, judged = tr(LARGEST, column=column, **_fields(largest)), tr(SLIGHT if largest.least > 0 else CHANCE)
    if surest is largest or surest.least_alone <= 0:
        return [first, judged]
    second = tr(ANOTHER_PAIR if surest.rate == largest.rate else ANOTHER, **_fields(surest))
    return [first, judged, second, tr(SLIGHT)] if surest.least > 0 else [first, second, tr(BOTH_CHANCE)]


def _limit(gaps: list[Gap]) -> str:
    """How large a gap may be."""
    widest = max(gaps, key=lambda gap: gap.most)
    said = RULED_OUT if widest.most <= WORTH_FINDING else NOT_RULED_OUT if widest.most <= WORTH_QUOTING else UNBOUNDED
    return tr(said, points=max(2, math.ceil(100 * widest.most)), rate=trc("rate", INLINE[widest.rate]))


def _fields(gap: Gap) -> dict[str, str]:
    high, low = (percent(value, 1) for value in gap.values)
    first, second = gap.first.in_sentence, gap.second.in_sentence
    return {"rate": trc("rate", INLINE[gap.rate]), "high": high, "low": low, "first": first, "second": second}


def _in_words(gap: Gap, among: list[Gap]) -> str:
    said = tr(GAPS[gap.rate], **_fields(gap))
    if gap.rate != "flagged":
        return said
    first, second = gap.first.base_rate.value, gap.second.base_rate.value
    mistakes_differ = any(other.first is gap.first and other.second is gap.second for other in among[1:])
    explained = "none" if first <= second else "some" if mistakes_differ else "all"
    return sentences(said, tr(BASE_RATES[explained], high=percent(first, 1), low=percent(second, 1)))


def _line(group: Group) -> list[list[str]]:
    kind, scores = measure("recall"), [group.base_rate, *(rate.score for rate in group.rates.values())]
    cells = [list(filter(None, [kind.write(one.value), kind.write_range(one.to_dict())])) for one in scores]
    return [[group.name], [f"{group.rows:,}"], *cells]
