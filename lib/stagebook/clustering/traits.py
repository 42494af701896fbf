"""What sets a cluster apart, in the table's own terms."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.clean.step import quantiles
from stagebook.compute.rows import sample
from stagebook.display.aliases import HIDDEN, shown
from stagebook.display.labels import told_apart
from stagebook.display.words import FEWEST_NAMED, largest_of, percent, quoted
from stagebook.features.attributes import Attribute, values_of
from stagebook.features.text import TfidfEncoder
from stagebook.language import NC_, tr, trc
from stagebook.privacy.vocabulary import shown_feature, shown_word

MOST_LEVELS = 20
"""Of one label, the commonest first: a time budget."""
MOST_WORDS = 150
"""Of one text: a time budget."""
NAME_WIDTH = 80
"""Columns of text, beyond which a column's name or a level is shortened."""
SPREAD_ROWS = 5000
"""A spread only sets how many digits are written, so a sample will do."""
ABSENT_WEIGHT = 0.6
"""A judgement: lacking a level says less about a cluster than having one."""
MIDDLING_WEIGHT = 0.7
"""A judgement: being mid-range says less than being high or low."""
LEAST_SECOND_STRENGTH = 0.2
"""A judgement: a weaker correlation would lengthen a cluster's name without describing it."""
TYPICAL_SHARE = 0.8
"""A judgement: a name says that a cluster has a level, or lacks it, only if this share of its rows do."""
CLAIMS = {
    (False, True): NC_("trait", "{title} is {level}"),
    (False, False): NC_("trait", "{title} is not {level}"),
    (True, True): NC_("trait", "{title} mentions {level}"),
    (True, False): NC_("trait", "{title} does not mention {level}"),
}
"""By whether the level is a word, and whether the rows have it."""
TENDENCIES = {
    (False, True): NC_("trait", "{title} is more often {level}"),
    (False, False): NC_("trait", "{title} is less often {level}"),
    (True, True): NC_("trait", "{title} more often mentions {level}"),
    (True, False): NC_("trait", "{title} less often mentions {level}"),
}


class Trait(NamedTuple):
    """A number, or else whether a row has one `level` of a label, as pages show it, or mentions one word."""

    attribute: Attribute
    values: np.ndarray
    level: str | None = None
    title: str = ""

    @property
    def _ends(self) -> np.ndarray:
        return quantiles(sample(self.values, SPREAD_ROWS)[:, None], [0.05, 0.95])[:, 0]

    @property
    def spread(self) -> float:
        low, high = self._ends
        return float(np.nan_to_num(high - low))

    def claim(self, holds: bool = True) -> str:
        return self._worded(CLAIMS, holds)

    def tendency(self, more: bool) -> str:
        return self._worded(TENDENCIES, more)

    def _worded(self, phrases: Mapping[tuple[bool, bool], str], holds: bool) -> str:
        return trc("trait", phrases[self.attribute.part == "word", holds], title=self.title, level=quoted(self.level))

    def typical(self, rows: np.ndarray) -> str:
        """The median of a number among some rows, or the share of them with the level."""
        if self.level is not None:
            return percent(self.values[rows].mean())
        if self.attribute.is_private:
            return HIDDEN
        median = quantiles(self.values[rows][:, None], [0.5])[0, 0]
        return self.attribute.write_briefly(median, self.spread, largest_of(self._ends))

    def write(self, value: float) -> str:
        return HIDDEN if self.attribute.is_private else self.attribute.write(value, self.spread)


def traits_of(rows: pd.DataFrame, texts: Collection[str]) -> list[Trait]:
    """Those that vary. Only levels and words that several rows share are named."""
    values = values_of(rows, texts)
    numbers = zip(values.attributes, values.numbers.T, strict=False)
    traits = [trait for attribute, column in numbers for trait in _number_or_levels(attribute, column)]
    for attribute, labels in zip(values.attributes[values.numbers.shape[1] :], values.labels, strict=True):
        codes, levels = pd.factorize(labels, sort=True)
        sizes = np.bincount(codes)
        common = [at for at in np.argsort(-sizes, kind="stable")[:MOST_LEVELS] if sizes[at] >= FEWEST_NAMED]
        column = attribute.column if attribute.part == "value" else None
        words = told_apart((attribute.shown_label(shown(column, levels[at])) for at in common), NAME_WIDTH)
        traits += [Trait(attribute, codes == at, level) for at, level in zip(common, words, strict=True)]
    traits += [trait for name in rows if name in texts for trait in _words(rows[[name]])]
    titles = told_apart(
        (shown_feature(one.column if one.part == "word" else one.title) for one, *_ in traits), NAME_WIDTH
    )
    titled = (trait._replace(title=title) for trait, title in zip(traits, titles, strict=True))
    return [trait for trait in titled if pd.Series(trait.values).min() < pd.Series(trait.values).max()]


def _number_or_levels(attribute: Attribute, values: np.ndarray) -> list[Trait]:
    """A number with two values, such as 0 and 1, reads better as a label."""
    steps = np.unique(values[~np.isnan(values)])
    if len(steps) != 2:
        return [Trait(attribute, values)]
    if attribute.is_private:
        return [Trait(attribute, values == step, shown(attribute.column, step)) for step in steps]
    return [Trait(attribute, values == step, attribute.write(step, steps[1] - steps[0])) for step in steps]


def _words(texts: pd.DataFrame) -> Iterator[Trait]:
    weights = TfidfEncoder(MOST_WORDS).fit(texts)
    for (name, word), mentioned in zip(weights.terms(), (weights.transform(texts) > 0).T, strict=True):
        if len(word) > 1 and shown_word(name, word) == word:  # a lone Chinese character or digit is seldom a word
            yield Trait(Attribute(name, "word"), mentioned, word)


@dataclass(frozen=True, eq=False)
class Contrasts:
    """For each cluster and trait, the correlation of membership with the trait's rank, and with being mid-range."""

    traits: list[Trait]
    rising: np.ndarray
    middling: np.ndarray
    shares: np.ndarray
    """Of the cluster's rows that have the trait, if it is a level."""

    @classmethod
    def of(cls, traits: list[Trait], members: np.ndarray, rows: np.ndarray) -> "Contrasts":
        """`members` has a column for each cluster, and `rows` are the positions to compare."""
        block = np.array([trait.values[rows] for trait in traits], float).reshape(len(traits), len(rows)).T
        ranks = pd.DataFrame(block).rank(pct=True)
        ranks = (ranks - ranks.mean()).fillna(0).to_numpy()
        stepped = np.array([len(np.unique(rank)) < 3 for rank in ranks.T], bool)
        middling = np.where(stepped, 0, _correlations(members[rows], -np.abs(ranks)))
        shares = members[rows].T @ (block == 1).astype(float) / np.maximum(members[rows].sum(axis=0), 1)[:, None]
        return cls(traits, _correlations(members[rows], ranks), middling, shares)

    def strengths(self, cluster: int) -> np.ndarray:
        """How well each trait sets the cluster apart."""
        rising = self.rising[cluster]
        is_level = np.array([trait.level is not None for trait in self.traits], bool)
        plain = np.abs(rising) * np.where(is_level & (rising < 0), ABSENT_WEIGHT, 1)
        return np.maximum(plain, MIDDLING_WEIGHT * self.middling[cluster]).round(9)

    def ranked(self, cluster: int) -> np.ndarray:
        return np.argsort(-self.strengths(cluster), kind="stable")

    def phrase(self, cluster: int, at: int) -> str:
        trait = self.traits[at]
        rising = self.rising[cluster, at]
        if trait.level is not None:
            share = self.shares[cluster, at] if rising > 0 else 1 - self.shares[cluster, at]
            return trait.claim(rising > 0) if share >= TYPICAL_SHARE else trait.tendency(rising > 0)
        if MIDDLING_WEIGHT * self.middling[cluster, at] > abs(rising):
            return trc("trait", "middling {title}", title=trait.title)
        if trait.attribute.part in ("day", "hour"):
            return (
                trc("trait", "late {title}", title=trait.title)
                if rising > 0
                else trc("trait", "early {title}", title=trait.title)
            )
        return (
            trc("trait", "high {title}", title=trait.title)
            if rising > 0
            else trc("trait", "low {title}", title=trait.title)
        )

    def name(self, cluster: int) -> str:
        """The strongest trait, and the strongest of another column if that is at least half as strong."""
        if not self.traits:
            return tr("no common trait")
        strengths = self.strengths(cluster)
        first, *rest = self.ranked(cluster)
        others = (at for at in rest if self.traits[at].attribute.column != self.traits[first].attribute.column)
        second = [at for at in others if strengths[at] >= max(LEAST_SECOND_STRENGTH, strengths[first] / 2)][:1]
        return reduce(_beside, (self.phrase(cluster, at) for at in [first, *second]))


def names_for(contrasts: Contrasts, members: np.ndarray, rows: np.ndarray) -> list[str]:
    """A name for each cluster. Namesakes also get the trait that tells them from each other."""
    plain = [contrasts.name(cluster) for cluster in range(members.shape[1])]
    names = list(plain)
    for name in dict.fromkeys(plain):
        twins = [cluster for cluster, own in enumerate(plain) if own == name]
        if len(twins) > 1 and contrasts.traits:
            among = Contrasts.of(contrasts.traits, members, rows[members[rows][:, twins].any(axis=1)])
            for cluster in twins:
                at = among.ranked(cluster)[0]
                trait = among.traits[at]
                if trait.level is None:
                    phrase = trc(
                        "trait", "{title} about {value}", title=trait.title, value=trait.typical(members[:, cluster])
                    )
                else:
                    phrase = among.phrase(cluster, at)
                names[cluster] = _beside(name, phrase)
    return names


def _beside(first: str, second: str) -> str:
    return trc("trait", "{first}, {second}", first=first, second=second)


def _correlations(members: np.ndarray, block: np.ndarray) -> np.ndarray:
    left, right = members - members.mean(axis=0), block - block.mean(axis=0)
    lengths = np.outer(np.linalg.norm(left, axis=0), np.linalg.norm(right, axis=0))
    return left.T @ right / np.where(lengths > 1e-9, lengths, np.inf)
