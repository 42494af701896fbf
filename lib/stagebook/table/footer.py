"""Leave out what closes a table: totals, statistics such as a mean and an SD, and notes."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice, takewhile, tee
from operator import itemgetter

import numpy as np

from stagebook.language import N_
from stagebook.table.cells import MISSING_VALUES
from stagebook.table.intake import Intake
from stagebook.table.names import match_key
from stagebook.table.rows import NOTE, Block, Row, SpacedRow, filled, is_value
from stagebook.table.totals import could_be_total, numbers_in

FOOT_ROWS = 20
"""Held back to be searched for totals and notes. A judgement: `data.footer` serves a file with more."""
WORDS = {
    "sum": r"((grand|overall) )?(totals?|sum|summe|gesamt(summe|ergebnis)?|totale|[合总共總] ?[计計和]|汇总)",
    "mean": r"((grand|overall) )?(average|avg|mean|mittelwert|平均[值数]?|均值)",
    "sd": r"s\.?d|std?\.? ?(dev(iation)?)?|standard deviation|标准偏?差",
    "se": r"sem?|(std\.?|standard) err(or)?|标准误差?",
    "cv": r"%? ?(cv|rsd) ?%?|变异系数",
    "variance": r"var(iance)?|方差",
    "median": r"median|中位数",
    "min": r"min(imum)?|最[小低]值?",
    "max": r"max(imum)?|最[大高]值?",
    "range": r"range|极差",
    "count": r"n|count|计数|样本[数量]",
}
STATISTICS: dict[str, Callable[[np.ndarray, float], list[float]]] = {
    "sum": lambda x, _: [x.sum()],
    "mean": lambda x, _: [x.mean()],
    "sd": lambda _, sd: [sd],
    "se": lambda x, sd: [sd / len(x) ** 0.5],
    "cv": lambda x, sd: [sd / x.mean(), 100 * sd / x.mean()] if x.mean() else [],
    "variance": lambda _, sd: [sd**2],
    "median": lambda x, _: [float(np.median(x))],
    "min": lambda x, _: [x.min()],
    "max": lambda x, _: [x.max()],
    "range": lambda x, _: [np.ptp(x)],
    "count": lambda x, _: [len(x)],
}
"""What each may be, given a column and its standard deviation."""
ALSO_NAMES = {"total", "sum"}
"""Words that are also a company's or a person's name, so that the row's numbers must speak too."""
MOST_ROUNDING = 0.05
"""A judgement: the largest share by which rounding may have moved a statistic."""
LONGEST_SCALE = 9
NEAR_MEAN = 0.5
"""Judgements: under more rows than a scale of ratings has, an average this many SDs from the mean is a weighted one."""
CLOSING = N_("a total or a note under the table, left out (data.footer: 0 keeps it)")


def without_footer(rows: Iterator[SpacedRow], head: list[Row], width: int, intake: Intake) -> Iterator[SpacedRow]:
    held = FOOT_ROWS if intake.source.footer is None else intake.source.footer
    rows, ahead = tee(rows)
    body = map(itemgetter(1), zip(islice(ahead, held, None), rows, strict=False))
    return chain(body, _last_rows(rows, head, width, intake))


def _last_rows(rows: Iterator[SpacedRow], head: list[Row], width: int, intake: Intake) -> Iterator[SpacedRow]:
    last = list(rows)
    if intake.source.footer is not None:
        intake.leave_out(N_("at the end, left out as data.footer asks"), len(last))
        return
    end = _count_data_rows(last, head, width) if width > 1 and last else len(last)  # in one column, a note is any row
    if not intake.keeps_totals:
        end -= _count_scattered([cells for _, cells, _ in last[:end]])
    while 0 < end < len(last) and not filled(last[end - 1][1]):
        end -= 1
    intake.leave_out(CLOSING, len(last) - end)
    yield from last[:end]


def _count_data_rows(last: list[SpacedRow], head: list[Row], width: int) -> int:
    """The footer starts at the first note or proven statistic that has no ordinary row under it."""
    earlier = [cells for line, cells in head if line < last[0][0] and any(cells)]
    is_whole = bool(head) and head[-1][0] >= last[0][0] - 1
    start = len(last)
    while start > 1:
        _, cells, after_empty = last[start - 1]
        if len(filled(cells)) > 1 and not (_statistic(cells) or _is_note(cells, after_empty, width)):
            break
        start -= 1
    for at in range(start, len(last)):
        _, cells, after_empty = last[at]
        above = earlier + [upper for _, upper, _ in last[:at] if is_whole and any(upper)]
        closing = [lower for _, lower, _ in last[at:] if _statistic(lower)]
        if _is_note(cells, after_empty, width) or (
            _statistic(cells) and _sums_up(closing, above, is_apart=after_empty, is_whole=is_whole)
        ):
            return at
    return len(last)


def _count_scattered(rows: list[list[str]]) -> int:
    """How many of the last rows are remarks typed here and there: a few words each, some under numbers."""
    wordy = list(
        takewhile(lambda cells: 2 * len(filled(cells)) <= len(cells) and not any(map(is_value, cells)), reversed(rows))
    )
    if sum(not cells[0].strip() for cells in wordy if filled(cells)) < 2:
        return 0
    body = Block(rows[: -len(wordy)])
    return len(wordy) if any(map(body.misfits, wordy)) and body.columns[0].is_full else 0


def _statistic(cells: list[str]) -> str | None:
    """Its name, if the row is a word such as Total or SD and then only numbers."""
    if not filled(cells):
        return None
    first, *rest = filled(cells)
    if not all(is_value(cells[position]) or match_key(cells[position]) in MISSING_VALUES for position in rest):
        return None
    label = match_key(cells[first])
    return next((name for name, words in WORDS.items() if re.fullmatch(rf"({words})\.? ?(\(.*\))?:?", label)), None)


def _sums_up(closing: list[list[str]], above: list[list[str]], *, is_apart: bool, is_whole: bool) -> bool:
    """Whether the first closing row is about those above, and no rating called Average or person called Max.

    Where not all the rows above are at hand, there are too many for ratings, and the word for a mean is trusted.
    """
    cells = closing[0]
    name, first = _statistic(cells), filled(cells)[0]
    if len(above) < 2 or any(cells[first] in row[first : first + 1] for row in above):
        return False
    is_ordinary = {*filled(cells)} >= {at for at, column in enumerate(Block(above).columns) if column.is_full}
    if name == "sum":
        return not (is_ordinary and match_key(cells[first]) in ALSO_NAMES) or could_be_total(cells, above)
    if name == "mean" and (is_apart or not is_ordinary):
        return True
    if not is_whole:
        return "mean" in map(_statistic, closing)
    numbers = numbers_in([*above, *closing])
    columns = [column[~np.isnan(column)] for column in numbers[: len(above)].T]
    given = [
        [
            (number, column)
            for number, column in zip(row, columns, strict=True)
            if len(column) > 1 and np.isfinite(number)
        ]
        for row in numbers[len(above) :]
    ]
    agrees = [_agrees(str(_statistic(row)), pairs) for row, pairs in zip(closing, given, strict=True)]
    if name == "mean":
        is_near = all(abs(number - column.mean()) <= NEAR_MEAN * column.std() for number, column in given[0])
        return any(agrees) or (is_near and len(above) > LONGEST_SCALE)
    return agrees[0] and (any(agrees[1:]) or len(given[0]) > 2 or is_apart)


def _agrees(name: str, given: list[tuple[float, np.ndarray]]) -> bool:
    """Whether half of the numbers or more are that statistic of their columns, of a sample or of a population."""
    right = sum(
        any(_rounds_to(exact, number) for ddof in (1, 0) for exact in STATISTICS[name](column, column.std(ddof=ddof)))
        for number, column in given
    )
    return 0 < len(given) <= 2 * right


def _rounds_to(exact: float, number: float) -> bool:
    decimals = len(f"{number:.6f}".rstrip("0").partition(".")[2])
    return abs(exact - number) <= min(0.51 / 10**decimals, MOST_ROUNDING * abs(number))


def _is_note(cells: list[str], after_empty: bool, width: int) -> bool:
    texts = [match_key(cells[position]) for position in filled(cells)]
    if not texts or (len(texts) == len(cells) == width and not after_empty):
        return False
    is_lone = len(texts) == 1 or (len(texts) == len(cells) == 2 < width)
    is_prose = is_lone and not any(map(is_value, texts)) and bool(re.search(r"[ :。]", texts[-1]))
    return bool(NOTE.match(texts[0])) or (is_prose and (after_empty or len(cells) == 1))
