"""Each cluster's name, rule and profile, in original units."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.clustering.rules import ClusterRule, find_rule
from stagebook.clustering.traits import Contrasts, Trait, names_for, traits_of
from stagebook.compute.rows import sample
from stagebook.display.blocks import Html, Result, fold, markup, table
from stagebook.display.words import UNDEFINED, count, percent, quoted
from stagebook.language import tr

MOST_COMPARED = 5000
"""Rows on which traits are ranked and rules are searched: a time budget."""
TRAITS_PER_RULE = 12
"""A cluster's strongest traits, among which its rule is searched: a time budget."""
TRAITS_PER_TURN = 3
LINES_SHOWN = 12
MOST_LINES = 60
FEWEST_TO_PROFILE = 3
"""The medians of a smaller cluster would be its rows."""


@dataclass(frozen=True, eq=False, repr=False)
class ClusterProfiles(Result):
    """`members` has a column per cluster. `traits` come with those that set the clusters apart first."""

    names: list[str]
    rules: list[ClusterRule]
    members: np.ndarray
    traits: list[Trait]

    @property
    def sizes(self) -> np.ndarray:
        return self.members.sum(axis=0)

    def to_frame(self) -> pd.DataFrame:
        lines = pd.DataFrame(
            self.rules, pd.RangeIndex(1, len(self.names) + 1, name="cluster"), ["rule", *ClusterRule._fields[1:]]
        )
        return lines.assign(name=self.names, rows=self.sizes)[["name", "rows", "rule", "coverage", "precision"]]

    def to_dict(self) -> dict[str, Any]:
        return {"clusters": self.to_frame().round(6).reset_index().to_dict("records")}

    def profile(self, most: int = MOST_LINES) -> pd.DataFrame:
        """As it is shown: the median of each number, and the share of rows with each level."""
        groups = {tr("Cluster {number}", number=at): rows for at, rows in enumerate(self.members.T, 1)}
        groups[tr("All rows")] = np.ones(len(self.members), bool)
        lines = []
        for trait in self.traits[:most]:
            line = {tr("Median or share"): trait.title if trait.level is None else trait.claim()}
            for heading, rows in groups.items():
                line[heading] = trait.typical(rows) if rows.sum() >= FEWEST_TO_PROFILE else UNDEFINED
            lines.append(line)
        return pd.DataFrame(lines, dtype=object)

    def sentence(self) -> str:
        rows = len(self.members)
        return tr(
            "The {rows} are divided into {clusters}. The largest, {name}, holds {share} of them.",
            rows=count(rows, "row"),
            clusters=count(len(self.names), "cluster"),
            name=quoted(self.names[0]),
            share=percent(self.sizes[0] / rows),
        )

    def evidence(self) -> list[str]:
        rows, shares = tr("Rows"), dict.fromkeys([tr("Share"), tr("Rule finds"), tr("Rule is right")], percent)
        lines = [
            {
                tr("Cluster"): str(at),
                tr("Name and rule"): Html(
                    f'<strong>{markup(name)}</strong><br><small class="meaning">{markup(rule.text)}</small>'
                ),
                rows: size,
                **dict(zip(shares, (size / len(self.members), rule.coverage, rule.precision), strict=True)),
            }
            for at, (name, rule, size) in enumerate(zip(self.names, self.rules, self.sizes, strict=True), 1)
        ]
        cards = pd.DataFrame(lines, dtype=object).astype({rows: int} | dict.fromkeys(shares, float))
        profile = self.profile()
        parts: list[str] = [table(cards, shares, most=MOST_LINES)]
        if len(profile):
            parts.append(table(profile[:LINES_SHOWN]))
        if len(rest := profile[LINES_SHOWN:]):
            parts.append(fold(count(len(rest), "weaker trait"), table(rest, most=MOST_LINES)))
        return parts


def profile_clusters(recorded: pd.DataFrame, clusters: pd.Series, texts: Collection[str] = ()) -> ClusterProfiles:
    """`clusters` count from 1, as `predict` gives them."""
    members = clusters.to_numpy()[:, None] == np.arange(1, clusters.max() + 1)
    rows = sample(np.arange(len(members)), MOST_COMPARED)
    traits = traits_of(recorded, texts)
    contrasts = Contrasts.of(traits, members, rows)
    rules = [
        find_rule([traits[at] for at in contrasts.ranked(cluster)[:TRAITS_PER_RULE]], inside, rows)
        for cluster, inside in enumerate(members.T)
    ]
    strongest = np.max([contrasts.strengths(cluster) for cluster in range(members.shape[1])], axis=0)
    ordered = _in_turns([traits[at] for at in np.argsort(-strongest, kind="stable")])
    return ClusterProfiles(
        names_for(contrasts, members, rows), rules, members, _without_mirrors(ordered[: 2 * MOST_LINES])
    )


def _in_turns(traits: list[Trait]) -> list[Trait]:
    """A few traits of each column before any has more, so that one column's levels or words do not fill the page."""
    columns = pd.Series([trait.attribute.column for trait in traits], dtype=object)
    turns = columns.groupby(columns).cumcount().to_numpy() // TRAITS_PER_TURN
    return [traits[at] for at in np.argsort(turns, kind="stable")]


def _without_mirrors(traits: list[Trait]) -> list[Trait]:
    """Of a label with two levels, one says it all."""
    kept: list[Trait] = []
    for trait in traits:
        siblings = (other for other in kept if other.attribute == trait.attribute and other.level is not None)
        if not any((other.values != trait.values).all() for other in siblings):
            kept.append(trait)
    return kept
