"""The few relations that are worth telling: beyond doubt, no mere tie, and each adding something to the others."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from stagebook.compute.rows import sample
from stagebook.display.blocks import Result, grid
from stagebook.display.front_page import Driver, Drivers
from stagebook.display.headings import short_names
from stagebook.display.words import count
from stagebook.explore.association import associate, least_visible
from stagebook.explore.columns import Column, read_column
from stagebook.explore.pairs import MOST_ROWS, PairRelations
from stagebook.explore.wording import MODERATE, WEAK, strength_sentence, unseen
from stagebook.language import N_, sentences, tr, trc
from stagebook.overview.cycles import find_cycles
from stagebook.overview.directions import BANDS, Relation, describe_relation, is_time
from stagebook.overview.layout import Layout
from stagebook.overview.ties import Tie, formulas, shared_drift, tie_between

ANY_FLUKE = 0.01
"""Bonferroni's bound on the chance that any relation which is told is a fluke. A false discovery rate would let each
true relation bring some false ones in with it."""
CURVE_MARGIN = 0.2
"""A judgement: by how much a test of bands must be the stronger, among many pairs, to call a relation curved."""
MOST_TOLD = 6
MOST_TIES = 3
# Budgets of time.
MOST_EXAMINED = 400
MOST_TRIED = 200
MOST_BANDED = 60
MOST_GOALS = 12

TIES = N_("These tell nothing new, and are not listed: {ties}")
SCALE = N_("Strength runs from 0 to 1. A pair that stronger ones already link is not listed, and none need be a cause.")


@dataclass(frozen=True, eq=False, repr=False)
class Highlights(Result):
    """The `strongest` relations, and the `ties` that were told apart from them."""

    strongest: list[Relation]
    ties: list[Tie]
    _links: pd.DataFrame
    """The examined pairs that are beyond doubt and no tie, the strongest first."""
    _pairs: PairRelations
    _layout: Layout

    def closest(self, name: str, without: Collection[str] = ()) -> tuple[str, float] | None:
        """For the library: the measure that goes best with this column, but for ties and drift, and its strength."""
        links, others = self._links, {*self.tied_to(name), *without, *self._layout.structural} - {name}
        for pair in links[_involve(links, [name]) & ~_involve(links, others)].head(MOST_TOLD).itertuples():
            if not shared_drift(self._layout, pair.first, pair.second, pair.rho):
                return pair.second if pair.first == name else pair.first, pair.strength
        return None

    def column(self, name: str) -> Column:
        """For the library: the values on which its relations were measured."""
        return self._pairs.columns[name]

    def strength(self, name: str) -> float:
        """For the library: that of the column's strongest relation that is no tie, or 0."""
        return float(self._links.strength[_involve(self._links, [name])].head(1).sum())

    def tied_to(self, name: str) -> list[str]:
        """For the library: the columns that give this one away, or that it gives away, with their copies."""
        found = {name}
        for kinds in ({"copy"}, {"sum", "formula", "bands", "nested"}, {"copy"}):
            ties = [tie for tie in self.ties if tie.kind in kinds]
            for _ in ties if "copy" in kinds else ties[:1]:
                found |= {other for tie in ties if found & set(tie.columns) for other in tie.columns}
        return [other for other in self._pairs.columns if other in found - {name}]

    def sentence(self) -> str:
        tests = self._pairs.tests
        if tests.empty:
            return self._pairs.sentence()
        tested = count(len(tests), "pair")
        if self.strongest:
            return tr("These stand out from chance, allowing for the {tested} tested.", tested=tested)
        if self.ties:
            return tr(
                "Of {tested} tested, none that is news shows a relation that is beyond chance and at least weak.",
                tested=tested,
            )
        missed = unseen(max(least_visible(tests, ANY_FLUKE), WEAK))
        return sentences(
            tr("Of {tested} tested, none shows a relation that is beyond chance and at least weak.", tested=tested),
            missed,
        )

    def evidence(self) -> list[str]:
        lines = [(line.name, line.remark) for line in self.drivers().lines]
        ties = (
            grid([tr("not listed, since it tells nothing new")], [[tie.message] for tie in self.ties[:30]])
            if self.ties
            else ""
        )
        return [grid([trc("pair", "columns"), tr("how they go together")], lines) if lines else "", ties]

    def drivers(self) -> Drivers:
        """For the library: the front page's card."""
        short = short_names((name for one in self.strongest for name in one.columns), 40)
        lines = [
            Driver(
                trc("pair", "{first} and {second}", first=short[one.columns[0]], second=short[one.columns[1]]),
                one.strength,
                sentences(strength_sentence(one.strength), one.message),
            )
            for one in self.strongest
        ]
        ties = [tie.message for tie in self.ties[:MOST_TIES]]
        ties += [tr("Exploration lists {n:,} more.", n=len(self.ties) - MOST_TIES)] if self.ties[MOST_TIES:] else []
        notes = [self.sentence(), tr(SCALE) if lines else "", self._pairs.limits]
        notes.append(tr(TIES, ties=sentences(*ties)) if ties else "")
        return Drivers(tr("The strongest relations"), lines, sentences(*notes))


def find_highlights(pairs: PairRelations, layout: Layout, target: str | None, outcomes: Collection[str]) -> Highlights:
    """The relations of a `target` lead. The `outcomes` are examined first, so that what gives them away is known."""
    columns, links = pairs.columns, _beyond_doubt(pairs)
    leading = links[_involve(links, outcomes)].head(MOST_EXAMINED)
    # A few entities cannot prove a relation, but their codes and names still match.
    tests = pairs.tests
    grouped = tests[(tests.worth < tests.rows / 2) & (tests.strength >= MODERATE) & tests.rho.isna()]
    same, ties, seen = DisjointSet(columns), list[Tie](), set[frozenset[str]]()
    for candidates in (links, leading, grouped):
        pairs_left = (
            frozenset(pair)
            for pair in zip(candidates["first"], candidates["second"], strict=True)
            if not same.connected(*pair) and frozenset(pair) not in seen
        )
        for both in islice(pairs_left, MOST_EXAMINED):
            seen.add(both)
            first, second = sorted(both, key=layout.rows.columns.get_loc)
            if tie := tie_between(columns[first], columns[second], len(tests)):
                ties.append(tie)
                if tie.kind == "copy":
                    same.merge(first, second)
    links = links.loc[[frozenset(pair) in seen for pair in zip(links["first"], links["second"], strict=True)]]
    twins = {name for group in same.subsets() for name in group - {original(group, list(layout.rows), target)}}
    # A label cannot stand for its number in a formula, as a product does not for its price.
    terms = {
        original(numeric, list(layout.rows), target)
        for group in same.subsets()
        if (numeric := [name for name in group if columns[name].ordered])
    }
    ties = [tie for tie in ties if tie.kind == "copy" or not twins & set(tie.columns)]
    codes = {name for name in layout.series_names if layout.table.kinds[name] == "number"}  # their order means nothing
    links = links[~_involve(links, twins | codes)]
    renamed = links[_involve(links, layout.renames)]
    links = links.drop([pair.Index for pair in renamed.itertuples() if _is_made_by_renaming(pair, layout)])

    numbers = {name: column for name, column in columns.items() if name in terms}
    linked = dict.fromkeys([*outcomes, *links[["first", "second"]].to_numpy().ravel()])
    goals = [numbers[name] for name in linked if name in numbers and numbers[name].kind == "number"][:MOST_GOALS]
    ties += formulas(goals, list(numbers.values()), layout.rows)
    ties.sort(key=lambda tie: ("sum", "formula", "copy", "bands", "nested").index(tie.kind))
    links = links.loc[
        [pair.Index for pair in links.itertuples() if not any(tie.covers(pair.first, pair.second) for tie in ties)]
    ]
    measures = [
        name
        for name in dict.fromkeys([target] if target else [*outcomes, *numbers])
        if name in numbers and numbers[name].kind == "number" and name not in layout.structural
    ]
    cycles = list(find_cycles(layout, measures, ANY_FLUKE))

    told, strongest = DisjointSet(columns), list[Relation]()
    for tie in ties:
        if tie.kind == "bands" or (tie.kind == "nested" and not columns[tie.columns[0]].ordered):
            told.merge(*tie.columns)
    of_target = _involve(links, [target])
    for pair in pd.concat([links[of_target], links[~of_target]]).head(MOST_TRIED).itertuples():
        if len(strongest) == MOST_TOLD - len(cycles):
            break
        if told.connected(pair.first, pair.second):
            continue
        if drift := shared_drift(layout, pair.first, pair.second, pair.rho):
            ties.append(drift)
            links = links.drop(pair.Index)
        else:
            told.merge(pair.first, pair.second)
            strongest.append(describe_relation(pair, columns, outcomes, layout))
    strongest = sorted([*strongest, *cycles], key=lambda one: (target not in one.columns, -one.strength))
    return Highlights(strongest, ties, links, pairs, layout)


def original(copies: Collection[str], order: list[str], target: str | None) -> str:
    """Of columns that are copies of each other: the first, unless its name only adds to another's, as in log_price."""
    return min(
        copies,
        key=lambda name: (
            name != target,
            sum(other.casefold() in name.casefold() for other in copies),
            order.index(name),
        ),
    )


def _is_made_by_renaming(pair: Any, layout: Layout) -> bool:
    """Whether it is with the time, or is gone in the longest stretch through which the labels stay the same."""
    both, time = (pair.first, pair.second), layout.time
    if time is None or set(both) & set(time.columns):
        return True
    changes = [time.moments[one.first_row] for name in both for one in layout.renames.get(name, ())]
    stretch = pd.concat([time.moments >= moment for moment in changes], axis=1).sum(axis=1)
    rows = sample(stretch.index[stretch == stretch.mode()[0]].to_numpy(), MOST_ROWS)
    test = associate([read_column(layout.rows.loc[rows, name], layout.table.kinds[name]) for name in both])
    return not ((test.p <= ANY_FLUKE) & (test.strength >= max(WEAK, pair.strength / 2))).any()


def _involve(links: pd.DataFrame, names: Collection[str | None]) -> pd.Series:
    return links["first"].isin(names) | links["second"].isin(names)


def _beyond_doubt(pairs: PairRelations) -> pd.DataFrame:
    """The strongest first. In one that is `curved`, the second column rises and falls over bands of the first."""
    tests = pairs.tests.assign(curved=False)
    numbers = [one for one in pairs.columns.values() if one.kind == "number"][:MOST_BANDED]
    bands = [banded for column in numbers if len((banded := column.banded(BANDS)).labels) > 2]
    numbers = [one for one in numbers if not is_time(one)]  # time does not rise and fall with anything
    curves = associate(bands, numbers) if bands and numbers else tests.head(0)
    limit = ANY_FLUKE / 2 / max(len(tests), len(curves), 1)
    found = tests[(tests.p <= limit) & (tests.strength >= WEAK)].astype({"first": "str", "second": "str"})
    if len(curves := curves[(curves.p <= limit) & (curves.strength >= MODERATE)]):
        curves = curves.assign(
            first=[bands[at].name for at in curves["first"]], second=[numbers[at].name for at in curves["second"]]
        )
        among = tests[
            tests["first"].isin(names := [one.name for one in (*bands, *numbers)]) & tests["second"].isin(names)
        ]
        # Rows that belong together have not been allowed for in the bands.
        alone = among[among.worth > among.rows / 2]
        plain = {frozenset((one.first, one.second)): one.strength for one in alone.itertuples()}
        before = [plain.get(frozenset(pair), 1) for pair in zip(curves["first"], curves["second"], strict=True)]
        found = pd.concat([found, curves[curves.strength - before > CURVE_MARGIN].assign(curved=True)])
    return found.sort_values("strength", ascending=False, kind="stable").reset_index(drop=True)
