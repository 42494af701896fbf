"""What a join did to its rows, and whether that is a likely mistake or a roll-up or a filter."""

from collections.abc import Sequence
from dataclasses import dataclass

from stagebook.display.words import count, names, percent, quoted
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr

MOST_COUNTED = 50_000_000
"""A time budget: pairs are counted before the query's own filters, which may leave far fewer."""
FEW_REPEATS = 1.2
"""A judgement: with up to this many partners for each row, the keys were meant to be unique."""
MOST, NEARLY_ALL = 0.5, 0.9
"""Judgements: the shares of rows with no partner from which a lookup, and any join, is in doubt."""
ALL_MATCHED = N_("In the join with {right}, each of {rows} found a partner.")
SOME_KEPT = N_("In the join with {right}, {unmatched:,} of {rows} ({share}) found no partner, and so have gaps.")
SOME_UNMATCHED = N_("In the join with {right}, {unmatched:,} of {rows} ({share}) found no partner.")
SOME_DROPPED = N_("In the join with {right}, {unmatched:,} of {rows} ({share}) found no partner, and so are dropped.")
NARROWED = N_("The {matched} with a partner made {pairs:,} pairs, which the query then rolls up or picks from.")
MULTIPLIED = N_("Keys repeat in {right}, so the {matched} that found a partner there became {pairs:,}.")
INFLATED = N_("The join with {right} repeats rows before they are added up, so {sums} can come out too large.")


@dataclass(frozen=True)
class JoinCount:
    """Of the `rows` that are joined to `right`, the `matched` make `pairs`, with `partners` among its `others`."""

    right: str
    rows: int
    matched: int
    pairs: int
    others: int
    partners: int
    keeps_unmatched: bool
    is_lookup: bool
    """Whether it sets keys equal, to a table as it was read."""
    is_narrowed: bool
    sums: tuple[str, ...]

    def sentence(self, *, all_stay: bool = False) -> str:
        """`all_stay` if the query is known to drop no row."""
        if not self.matched < self.pairs < MOST_COUNTED:
            return self.about_partners(all_stay=all_stay)
        met = tr(NARROWED, matched=count(self.matched, "row"), pairs=self.pairs)
        return sentences(self.about_partners(all_stay=all_stay), met if self.is_narrowed else self.about_repeats())

    def about_partners(self, *, all_stay: bool = False) -> str:
        unmatched = self.rows - self.matched
        kept = SOME_KEPT if all_stay and not self.is_narrowed else SOME_UNMATCHED
        template = (kept if self.keeps_unmatched else SOME_DROPPED) if unmatched else ALL_MATCHED
        share = percent(unmatched / max(1, self.rows))
        return tr(template, right=quoted(self.right), rows=count(self.rows, "row"), unmatched=unmatched, share=share)

    def about_repeats(self) -> str:
        return tr(MULTIPLIED, right=quoted(self.right), matched=count(self.matched, "row"), pairs=self.pairs)

    def about_mistake(self) -> str:
        if not self.sums:
            return self.about_repeats()
        sums = names(self.sums) if all(self.sums) else tr("the query's sums and counts")
        return tr(INFLATED, right=quoted(self.right), sums=sums)

    @property
    def shares_partners(self) -> bool:
        return self.pairs > self.partners

    def repeats_by_mistake(self, after_repeats: bool) -> bool:
        """An inner join to each row's many children is meant, and so is a join that is rolled up once."""
        if not self.matched < self.pairs < MOST_COUNTED:
            return False
        is_slight = self.pairs <= FEW_REPEATS * self.matched
        if not self.is_narrowed:
            return self.keeps_unmatched or self.shares_partners or is_slight
        has_stray_keys = self.is_lookup and is_slight and self.pairs >= 2 * self.partners
        return bool(self.sums) and (has_stray_keys or (after_repeats and self.shares_partners))

    def lacks_by_mistake(self) -> bool:
        """A left join to a list of a few members, or to a roll-up of rare events, is meant to find few."""
        unmatched = (self.rows - self.matched) / max(1, self.rows)
        unused = 1 - self.partners / max(1, self.others)
        if min(unmatched, unused) > NEARLY_ALL:
            return True
        is_lookup = self.is_lookup and not self.is_narrowed and self.pairs <= FEW_REPEATS * self.matched
        return is_lookup and unmatched > MOST and (self.shares_partners or unused > MOST)


def check_joins(joins: Sequence[JoinCount]) -> list[Check]:
    repeats, after_repeats = [], False
    for join in joins:
        if join.repeats_by_mistake(after_repeats):
            repeats.append(Finding("join_repeats_rows", (), join.about_mistake()))
        after_repeats = join.pairs > join.matched or after_repeats
    lacks = [Finding("join_lacks_partners", (), join.about_partners()) for join in joins if join.lacks_by_mistake()]
    return [Check("join_repeats_rows", tuple(repeats)), Check("join_lacks_partners", tuple(lacks))] if joins else []
