"""Leave out subtotals: rows that are the sum of the rows since the one before, whatever they are called."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.language import N_
from stagebook.table.cells import TEXT, Distinct, as_numpy, rows_to_batch
from stagebook.table.intake import HABIT, Intake
from stagebook.table.numbers import parse_numbers

SUM_WORDS = (
    r"(?i)total|\b(sum|suma|all|overall)\b|summe|gesamt|ergebnis|totaal|somme|итог|всего"
    r"|[小合总共總累] *[计計]|[总總]和|汇总|소계|합계"
)
PLAIN_WORDS = r"(?i)sub-? ?total|\S +total:?$|zwischensumme|([小合总總] *[计計]|汇总)[:：]?$"
"""Labels that are nobody's name. They end a group even if its sum is wrong, where most other groups' sums are right."""
MEAN_WORDS = r"(?i)\b(average|mean|mittelwert|moyenne)\b|平均"
STRETCH_CELLS = 500_000
"""A time budget. A table whose first stretch of about this many cells has no subtotal is not searched further."""
SHORT_ROWS = 10_000
"""Another: subtotals that no word marks must show within this many rows."""
MOST_COLUMNS = 12
"""Another: the columns of numbers, and of labels, that are looked at."""
PROBE_ROWS = 50
"""The rows from which the columns of numbers are told."""
MOST_LEVEL_GROUPS = 100
"""How many groups back a total of a higher level may start, other than at the first row."""
EXACT, ROUNDED = 1e-4, 5e-3
"""How far, as a share, a sum may be off: always, and where a word or earlier subtotals speak for it."""
LONE_DIGITS, LONE_ROWS = 2, 5
"""Digits that must agree for a table's only total, and the rows that it must close if it looks like any of them."""
ROW_DIGITS = 3
"""Digits that must agree if most of a row's numbers are no sums. Chance gives that to one row in a thousand."""
TABLE_DIGITS = {"gapped": 3, "any": 6}
"""Digits that must agree in all, where no word says total: in rows that lack a label, and in rows like any other."""
LEAST_COVERED = 0.8
"""Subtotals that no word marks must also sum this share of the table. So set, 859 public tables lose no row."""
SETTLED = 20
"""A time budget: this lead of right totals over wrong ones, or of wrong over right, ends the search."""
CENTRAL = 0.1
"""A judgement: this many standard deviations from its column's mean, a number may be a weighted average."""
SUBTOTAL = N_("a total of other rows, left out (data.footer: 0 keeps it)")
KEPT_SUBTOTAL = N_("a total of other rows, so its prediction means nothing")


@dataclass(frozen=True)
class _Rows:
    numbers: np.ndarray
    """A row for each row, with NaN for a gap."""
    says_sum: np.ndarray
    says_mean: np.ndarray
    has_gap: np.ndarray
    """Whether it is empty in a column that is mostly filled."""
    says_plainly: np.ndarray

    @cached_property
    def is_worded(self) -> np.ndarray:
        return self.says_sum | self.says_mean

    def reversed(self) -> "_Rows":
        return _Rows(*(getattr(self, array.name)[::-1] for array in fields(self)))


@dataclass
class _Chain:
    """Totals, each of which ends a group that starts after the one before."""

    starts: list[np.ndarray]
    """The running sums at which a group of any level may have started."""
    summed: np.ndarray
    """Which columns every total so far has been the sum of."""
    totals: list[int] = field(default_factory=list)
    agreed: dict[tuple[int, float], float] = field(default_factory=dict)
    """In the totals that no word marks: the digits that agreed, by column and number."""
    worded_digits: float = 0
    wrong: int = 0
    """How many totals have only their label to speak for them."""
    is_proven: bool = False

    @property
    def digits(self) -> float:
        """Of the columns that are summed throughout. Each number counts once, or 1, 2, 3 would prove itself."""
        return sum(digits for (column, _), digits in self.agreed.items() if self.summed[column])

    def recent_starts(self) -> list[np.ndarray]:
        return self.starts[:1] + self.starts[max(1, len(self.starts) - MOST_LEVEL_GROUPS) :]


def without_subtotals(batches: Iterable[pa.Table], intake: Intake) -> Iterator[pa.Table]:
    batches = iter(batches)
    rows, is_whole = _stretch(batches, [])
    if rows is None:
        return
    habits, gapped = intake.habits, _gapped_columns(rows)
    is_usual = habits.without_subtotals >= HABIT and gapped <= habits.gapped and not _has_words(rows)
    marks = {} if is_usual else _number_columns(rows, intake.form.get("separator"))
    chain, candidates = None, "worded"
    if marks and _is_worth_searching(rows, marks):
        seen = _look_at(rows, marks)
        chain, candidates = _best_chain(seen, is_whole)
        upward = _best_chain(seen.reversed(), is_whole)[0] if is_whole and not _is_settled(chain) else None
        if upward and len(upward.totals) > (len(chain.totals) if chain else 0):  # each stands above its group
            chain = replace(upward, totals=sorted(len(rows) - 1 - at for at in upward.totals))
    if chain and chain.totals:
        habits.without_subtotals = 0
    else:
        habits.without_subtotals += 1
        habits.gapped |= gapped
    while chain and chain.totals:
        intake.note(
            KEPT_SUBTOTAL if intake.keeps_totals else SUBTOTAL, len(chain.totals), is_left_out=not intake.keeps_totals
        )
        end = len(rows) if is_whole else chain.totals[-1] + 1
        yield rows.take(np.setdiff1d(np.arange(end), [] if intake.keeps_totals else chain.totals))
        if is_whole:
            return
        rows, is_whole = _stretch(batches, [rows.slice(end)])
        assert rows is not None
        starts = [start - chain.starts[-1] for start in chain.recent_starts()]
        chain = _follow(_look_at(rows, marks), candidates, _Chain(starts, chain.summed, is_proven=True))
    yield rows
    yield from batches


def numbers_in(rows: list[list[str]]) -> np.ndarray:
    """Some of their columns of numbers, with NaN for a gap."""
    width = min(max(map(len, rows)), 4 * MOST_COLUMNS)
    table = rows_to_batch([str(at) for at in range(width)], ((row + [""] * width)[:width] for row in rows))
    marks = _number_columns(table, None)
    return _look_at(table, marks).numbers if marks else np.empty((len(rows), 0))


def could_be_total(cells: list[str], above: list[list[str]]) -> bool:
    """Whether a closing row has a number about as large as its column's sum, or has only the columns' averages."""
    numbers = np.nan_to_num(numbers_in([*above, cells]))
    last, others = numbers[-1], numbers[:-1]
    sums = others.sum(axis=0)
    is_large = (np.abs(last) >= LEAST_COVERED * np.abs(sums)) & (np.abs(last) > np.abs(others).max(axis=0))
    is_sum = (np.abs(last - sums) <= ROUNDED * np.abs(sums)) & (last != 0)
    for times in (2, 3):  # one or two levels of subtotals count each row again
        is_sum |= (np.abs(times * last - sums) <= EXACT * np.abs(sums)) & (last > others.max(axis=0))
    is_central = np.abs(last - others.mean(axis=0)) <= CENTRAL * others.std(axis=0)
    return bool((is_large | is_sum).any() or is_central.all())


def _stretch(batches: Iterator[pa.Table], held: list[pa.Table]) -> tuple[pa.Table | None, bool]:
    """The rows held over and the next ones, and whether those are the last."""
    cells = 0
    for batch in batches:
        held.append(batch)
        cells += batch.num_rows * batch.num_columns
        if cells > STRETCH_CELLS:
            return pa.concat_tables(held), False
    return pa.concat_tables(held) if held else None, True


def _gapped_columns(rows: pa.Table) -> set[str]:
    empty = pa.scalar("", TEXT)
    return {name for name in rows.column_names[:MOST_COLUMNS] if pc.index(rows[name], empty).as_py() >= 0}


def _has_words(rows: pa.Table) -> bool:
    cells = pa.chunked_array([chunk for column in rows.columns[:MOST_COLUMNS] for chunk in column.chunks])
    return pc.any(pc.match_substring_regex(cells.combine_chunks(), f"{SUM_WORDS}|{MEAN_WORDS}")).as_py()


def _number_columns(rows: pa.Table, separator: str | None) -> dict[int, str]:
    """The positions of some columns of numbers, each with the decimal mark under which more of it can be read."""
    usual = ["comma", "point"] if separator == ";" else ["point", "comma"]
    marks: dict[int, str] = {}
    is_beside = False
    for position, cells in enumerate(rows.slice(0, PROBE_ROWS).columns[: 4 * MOST_COLUMNS]):
        texts = [cell for cell in cells.to_pylist() if cell]
        is_beside |= bool(marks) and not texts
        if is_beside and 2 * len(texts) < len(cells):
            continue  # a short table beside this one, whose total stands on an ordinary row
        if len(marks) < MOST_COLUMNS and any(re.search(r"\d", cell) for cell in texts):
            column = Distinct.of(cells)
            read = {mark: column.rows(np.isfinite(values)) for mark, values in parse_numbers(column).readings.items()}
            mark = max(usual, key=read.__getitem__)
            if 2 * read[mark] > column.rows(~column.missing):
                marks[position] = mark
    return marks


def _is_worth_searching(rows: pa.Table, marks: dict[int, str]) -> bool:
    """A long table's numbers are all parsed only if a label says total, or its first rows hold subtotals."""
    if len(rows) <= SHORT_ROWS:
        return True
    labels = (rows.column(at).unique() for at in range(min(MOST_COLUMNS, rows.num_columns)) if at not in marks)
    if any(pc.any(pc.match_substring_regex(values, f"{SUM_WORDS}|{MEAN_WORDS}")).as_py() for values in labels):
        return True
    first = _look_at(rows.slice(0, SHORT_ROWS), marks)
    return _best_chain(first, is_whole=False)[0] is not None


def _look_at(rows: pa.Table, marks: dict[int, str]) -> _Rows:
    numbers = []
    says = np.zeros((3, len(rows)), bool)
    has_gap = np.zeros(len(rows), bool)
    for position in sorted({*marks, *range(min(MOST_COLUMNS, rows.num_columns))}):
        column = Distinct.of(rows.column(position))
        if position in marks:
            numbers.append(parse_numbers(column).readings[marks[position]][column.codes])
        if position not in marks or np.isnan(numbers[-1]).any():
            patterns = (SUM_WORDS, MEAN_WORDS, PLAIN_WORDS)
            found = np.array([as_numpy(pc.match_substring_regex(column.values, words)) for words in patterns])
            if 3 * column.rows(found.sum(axis=0) > 0) <= 2 * len(rows):  # a word on most rows marks nothing
                says |= found[:, column.codes]
        if 2 * column.rows(column.blank) < len(rows):
            has_gap |= column.blank[column.codes]
    stacked = np.column_stack(numbers)
    return _Rows(np.where(np.abs(stacked) < 1e100, stacked, np.nan), says[0], says[1], has_gap, says[2])


def _best_chain(rows: _Rows, is_whole: bool) -> tuple[_Chain | None, str]:
    """The longest chain that is no chance, and which rows were its candidates."""
    size, width = rows.numbers.shape
    best, which = None, "worded"
    for candidates in ("worded", "gapped", "any"):
        chain = _follow(rows, candidates, _Chain([np.zeros(width)], np.ones(width, bool)))
        if len(chain.totals) <= (len(best.totals) if best else 0):
            continue
        if _is_no_chance(chain, candidates, size, is_whole):
            best, which = chain, candidates
        if _is_settled(best):
            break
    return best, which


def _is_settled(chain: _Chain | None) -> bool:
    return chain is not None and len(chain.totals) - 2 * chain.wrong >= SETTLED


def _is_no_chance(chain: _Chain, candidates: str, size: int, is_whole: bool) -> bool:
    right = len(chain.totals) - chain.wrong
    if right < chain.wrong:
        return False
    closes = is_whole and chain.totals == [size - 1] and size > LONE_ROWS
    if candidates == "worded":
        return right > 1 or closes or chain.worded_digits >= LONE_DIGITS
    covers = chain.totals[-1] + 1 >= (LEAST_COVERED if is_whole else 0.5) * size
    return covers and chain.digits >= (LONE_DIGITS if closes else TABLE_DIGITS[candidates])


def _follow(rows: _Rows, candidates: str, chain: _Chain) -> _Chain:
    """Go down the rows, and end a group at each candidate that is its total."""
    size = len(rows.numbers)
    is_worded = rows.is_worded
    is_candidate = {"worded": is_worded.copy(), "gapped": is_worded | rows.has_gap, "any": np.ones(size, bool)}[
        candidates
    ]
    if not (is_candidate.any() or chain.is_proven):
        return chain
    running = np.vstack([np.zeros(rows.numbers.shape[1]), np.nancumsum(rows.numbers, axis=0)])
    addends = np.vstack([np.zeros(rows.numbers.shape[1]), np.cumsum(np.abs(rows.numbers) > 0, axis=0)])
    start, low, reach = 0, 0, 32
    while low < size and 2 * chain.wrong - len(chain.totals) < SETTLED:
        is_candidate[start] |= chain.is_proven  # a total of totals may be labelled otherwise
        at = low + np.flatnonzero(is_candidate[low : low + reach])
        sums, counts = running[at] - running[start], at - start
        agrees, by_column = _compare(rows, at, sums, counts, chain)
        by_column *= addends[at] - addends[start] > 1  # a copy of one number proves nothing
        digits = by_column.sum(axis=1)
        is_total = _is_total(rows, at, agrees, digits, counts, chain)
        is_total &= (counts > 1) | ((counts == 1) & (is_worded[at] | rows.has_gap[at]))
        ends = is_total | rows.says_plainly[at]
        first = int(ends.argmax()) if ends.any() else len(at)
        for index in np.flatnonzero((is_worded[at] | (counts == 0))[: first + 1]).tolist() if chain.is_proven else ():
            if not is_total[index] and _is_higher_total(rows, at[index], sums[index], chain):
                is_total[index], first = True, index
                break
        if first == len(at):
            low, reach = low + reach, 2 * reach
            continue
        index, row = first, int(at[first])
        chain.wrong += not is_total[index]
        if counts[index] > 1 and is_total[index] and agrees[index].any():
            chain.summed = chain.summed & agrees[index] if (chain.summed & agrees[index]).any() else agrees[index]
            chain.is_proven = True
        if is_worded[row]:
            chain.worded_digits += digits[index]
        else:
            chain.agreed |= {(of, rows.numbers[row, of]): by_column[index, of] for of in by_column[index].nonzero()[0]}
        chain.totals.append(row)
        if counts[index]:
            chain.starts.append(chain.starts[-1] + sums[index])
        start, low, reach = row + 1, row + 1, 32
    return chain


def _compare(
    rows: _Rows, at: np.ndarray, sums: np.ndarray, counts: np.ndarray, chain: _Chain
) -> tuple[np.ndarray, np.ndarray]:
    """Which numbers of these rows agree with the sums, and how many digits of each agree exactly."""
    numbers = rows.numbers[at]
    is_mean = rows.says_mean[at] & ~rows.says_sum[at]
    off = np.abs(numbers - sums / np.where(is_mean, np.maximum(counts, 1), 1)[:, None])
    is_trusted = rows.is_worded[at] | (chain.is_proven & rows.has_gap[at])
    agrees = (off <= np.where(is_trusted, ROUNDED, EXACT)[:, None] * np.abs(numbers)) & (numbers != 0)
    digits = np.zeros(numbers.shape)
    for row, column in np.argwhere(agrees & (off <= EXACT * np.abs(numbers))):
        digits[row, column] = _digits(numbers[row, column])
    return agrees, digits


def _is_total(
    rows: _Rows, at: np.ndarray, agrees: np.ndarray, digits: np.ndarray, counts: np.ndarray, chain: _Chain
) -> np.ndarray:
    numbers = rows.numbers[at]
    is_given = ~np.isnan(numbers) & (numbers != 0)
    if chain.is_proven:
        keeps_pattern = (agrees | ~is_given)[:, chain.summed].all(axis=1) & agrees[:, chain.summed].any(axis=1)
    else:
        keeps_pattern = (agrees == is_given).all(axis=1) & agrees.any(axis=1)
    is_mostly_sums = agrees.any(axis=1) & (2 * agrees.sum(axis=1) >= is_given.sum(axis=1))
    return keeps_pattern | ((counts > 1) & ((is_mostly_sums & (not chain.is_proven)) | (digits >= ROW_DIGITS)))


def _is_higher_total(rows: _Rows, at: int, since_last: np.ndarray, chain: _Chain) -> bool:
    """Whether the row is the sum of several groups."""
    numbers = rows.numbers[at, chain.summed]
    if np.isnan(numbers).any():
        return False
    sums = (chain.starts[-1] + since_last - np.array(chain.recent_starts()))[:, chain.summed]
    is_marked = rows.is_worded[at] or rows.has_gap[at]
    agrees = np.abs(sums - numbers) <= EXACT * np.abs(numbers)
    if is_marked:
        return bool(numbers.any() and agrees.all(axis=1).any())
    return bool(agrees[:-2].all(axis=1).any()) and sum(map(_digits, numbers)) >= ROW_DIGITS


def _digits(number: float) -> float:
    """How unlikely it is to be hit by chance, up to the four digits of `EXACT`: 3000 has half a digit."""
    return math.log10(int(f"{abs(number):.3e}"[:5].replace(".", "").rstrip("0") or 1))
