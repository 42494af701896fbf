"""pandas sorts groups by their real labels, so with a list of the names, the order of the aliases says who is who.

Outputs are judged once their labels have become aliases. A plain table is put in the aliases' own order.
"""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from typing import Any

from stagebook.display.aliases import HEADERS
from stagebook.site.breakdowns import text_of
from stagebook.site.private_columns import RARE, Column

FEWEST_SORTED = 3
"""Two labels of many are in order half of the time, and say little."""
MOST_BY_CHANCE = 4
"""A ranking of more labels is in the order of their names less than one time in a hundred."""
BEYOND_CHANCE = 3
"""In standard deviations: a long list that rises this much more often than it falls is sorted within groups."""
ORDERING = re.compile(
    r"\b(?:(?P<by_value>value_counts|nlargest|nsmallest|sort_values)|groupby|crosstab|pivot\w*|unstack|sort_index)\("
)
ROW = re.compile(r"\s*<tr\b.*?</tr>", re.DOTALL)
CELL = re.compile(r"(<t[hd]\b.*?</t[hd]>)", re.DOTALL)
ROW_NUMBER = re.compile(r"\A(?:\s*<tr>\s*<th>(\d+)</th>|(\d+) )")


class Ordering:
    """Judges and mends outputs for one private column that has aliases."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.alias = re.compile(rf"(?:{'|'.join(map(re.escape, sorted(column.stems)))}) \d+")
        self.fewest = max(2, min(FEWEST_SORTED, len(column.aliases)))

    def is_replaced_in(self, output: Mapping[str, Any], shown: Mapping[str, Any]) -> bool:
        """What comes from `with_aliases` never had the real labels."""
        return len(self._labels(text_of(shown))) > len(self._labels(text_of(output)))

    def is_by_name(self, shown: Mapping[str, Any], source: str) -> bool:
        text = text_of(shown)
        labels = [label for label, _ in groupby(self._labels(text))]
        distinct = self._real(list(dict.fromkeys(labels)))
        if len(distinct) < self.fewest:
            return False
        last = [None, *ORDERING.finditer(source)][-1]
        keys = source[last.end() :].partition(")")[0] if last else ""
        is_ranked = last and last["by_value"] and self.column.name not in keys
        if is_ranked and len(distinct) <= MOST_BY_CHANCE and not self._has_ties(text):
            return False
        rises = [one < other for one, other in pairwise(self._real(labels))]
        is_grouped = last and not last["by_value"] and self.column.name in (keys or source)
        if is_grouped and any(rises):  # also within the groups of another column
            return True
        excess = (sum(rises) - len(rises) / 2) / math.sqrt((len(rises) + 2) / 12)
        return distinct in (sorted(distinct), sorted(distinct, reverse=True)) or excess > BEYOND_CHANCE

    def is_numbered_by_name(self, shown: Mapping[str, Any]) -> bool:
        """After `reset_index`, a group keeps its place among the names as its row's number, wherever the row goes."""
        data = shown.get("data", {})
        lines = ROW.findall(data.get("text/html", "")) or text_of(shown).splitlines()
        rows = [(ROW_NUMBER.match(line), self._labels(line)) for line in lines]
        numbered = [(int(number[1] or number[2]), labels[0]) for number, labels in rows if number and labels]
        real = self._real([label for _, label in sorted(numbered)])
        return len(set(real)) >= self.fewest and real == sorted(real) and numbered != sorted(numbered)

    def by_alias(self, shown: Mapping[str, Any]) -> dict[str, Any] | None:
        """None unless it is a plain table. The printed twin of an HTML table goes where it cannot follow."""
        if "text" in shown:
            return {**shown, "text": text} if (text := self._printed(shown["text"])) else None
        data = shown.get("data", {})
        if not data or set(data) - {"text/plain", "text/html"}:
            return None
        forms = {"text/plain": self._printed(data.get("text/plain", ""))}
        if "text/html" in data:
            if not (table := self._table(data["text/html"])):
                return None
            forms = {"text/html": table, "text/plain": forms["text/plain"] or "(a table)"}
        return {**shown, "data": forms} if forms["text/plain"] else None

    def _printed(self, text: str) -> str | None:
        lines = self._sorted([f"{line}\n" for line in text.splitlines()], is_markup=False)
        return "".join(lines)[: None if text.endswith("\n") else -1] if lines else None

    def _table(self, page: str) -> str | None:
        """A Styler's cells carry their positions, so only pandas' own table will do."""
        parts = re.fullmatch(r'(.*class="dataframe\b.*<tbody>)(.*</tr>)(\s*</tbody>.*)', page, re.DOTALL)
        if not parts or page.count("<table") > 1:
            return None
        head, body, foot = parts.groups()
        if self._labels(head):
            return None if self._labels(body) else self._across(page)
        rows = self._sorted(ROW.findall(body), is_markup=True)
        return head + "".join(rows) + foot if rows else None

    def _across(self, page: str) -> str | None:
        """For labels that head the columns."""
        rows = [CELL.split(row) for row in ROW.findall(page)]
        heads = next(row for row in rows if self._labels("".join(row)))
        places = [at for at, cell in enumerate(heads) if self._labels(cell)]
        if len({len(row) for row in rows}) > 1 or "span=" in page:
            return None
        order = sorted(places, key=lambda at: _number(self._labels(heads[at])[0]))
        moved = dict(zip(places, order, strict=True))
        mended = ("".join(row[moved.get(at, at)] for at in range(len(row))) for row in rows)
        return ROW.sub(lambda _: next(mended), page)

    def _sorted(self, lines: list[str], *, is_markup: bool) -> list[str] | None:
        """What stands before a label stays where it is, so it may only be a row's number or an outer group."""
        counts = [len(self._labels(line)) for line in lines]
        if max(counts, default=0) != 1 or lines[0].startswith(("{", "[", "(")):
            return None
        first, end = counts.index(1), len(counts) - counts[::-1].index(1)
        while end < len(lines) and (self._continues(lines[end], lines[first:end], is_markup=is_markup)):
            end += 1
        blocks: list[list[list[str]]] = []
        group = None
        for at in range(first, end):
            if not (found := self.alias.search(lines[at])):
                if not self._continues(lines[at], lines[first:at], is_markup=is_markup):
                    return None
                blocks[-1][-1][1] += lines[at]
                continue
            cut = lines[at].rfind("<t", 0, found.start()) if is_markup else found.start()
            outer = re.sub(r"<[^>]*>|\s", "", ROW_NUMBER.sub("", lines[at][:cut]))
            if not blocks or (outer and outer != group):
                blocks.append([])
                group = outer
            blocks[-1].append([lines[at][:cut], lines[at][cut:]])
        if max(map(len, blocks)) == 1:
            return None
        body = []
        for block in blocks:
            rests = sorted((rest for _, rest in block), key=lambda rest: _number(self.alias.findall(rest)[0]))
            body += [before + rest for (before, _), rest in zip(block, rests, strict=True)]
        return [*lines[:first], *body, *lines[end:]]

    def _continues(self, line: str, above: list[str], *, is_markup: bool) -> bool:
        """pandas leaves out an outer label that a line shares with the one above."""
        if is_markup:
            return line.count("<th") < next(one for one in reversed(above) if self.alias.search(one)).count("<th")
        return line.startswith(" ") and bool(self.alias.match(above[0]))

    def _has_ties(self, text: str) -> bool:
        """Equal figures stay in the order that they had."""
        figures = [found[0] for part in self.alias.split(text)[1:] if (found := re.match(r"[\s\0]*-?[\d.]+", part))]
        return len({figure.strip("\0 \n") for figure in figures}) < len(figures)

    def _labels(self, text: str) -> list[str]:
        return [label for label in self.alias.findall(text) if label in self.column.aliases]

    def _real(self, labels: Sequence[str]) -> list[Any]:
        values = [self.column.aliases[label] for label in labels]
        with suppress(ValueError):
            return list(map(float, values))
        return values


def orderings(columns: Sequence[Column]) -> list[Ordering]:
    return [Ordering(one) for one in columns if len(one.aliases) > 1 and one.name != HEADERS and one.reason != RARE]


def in_alias_order(shown: Mapping[str, Any], columns: Sequence[Ordering]) -> Mapping[str, Any] | None:
    """None if it cannot be put in the order of each of the columns' aliases."""
    for column in columns:
        if (mended := column.by_alias(shown)) is None:
            return None
        shown = mended
    return shown


def _number(alias: str) -> int:
    return int(alias.rpartition(" ")[2])
