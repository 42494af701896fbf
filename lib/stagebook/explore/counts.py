"""Checks that need only counting: rare classes, imbalance and too few rows."""

import pandas as pd

from stagebook.display.words import count, listing, number, quoted
from stagebook.explore.columns import read_column
from stagebook.findings import Check, Finding
from stagebook.language import tr, trn

# Rules of thumb, which only raise a warning.
FEWEST_IN_CLASS = 10
IMBALANCE = 10
FEWEST_ROWS = 100
ROWS_PER_COLUMN = 5


def check_classes(labels: pd.Series) -> list[Check]:
    """Look for rare classes and for strong imbalance among the training rows' labels.

    >>> checks = sb.check_classes(pd.Series(["good"] * 200 + ["bad"] * 3))
    >>> [check.code for check in checks if check.findings]
    ['rare_class', 'imbalance']
    """
    column = read_column(pd.Series(labels), "category")
    if len(column.labels) < 2:
        return [Check(code, skipped=tr("There are fewer than two classes.")) for code in ("rare_class", "imbalance")]
    sizes = pd.Series(column.counts(), column.labels)
    about = () if getattr(labels, "name", None) is None else (column.name,)
    messages = {"rare_class": _rare(sizes), "imbalance": _imbalance(sizes)}
    return [Check(code, (Finding(code, about, said),) if said else ()) for code, said in messages.items()]


def _rare(sizes: pd.Series) -> str:
    rare = sizes[sizes < FEWEST_IN_CLASS].sort_values(kind="stable")
    if rare.empty:
        return ""
    sized = (tr("{label} ({rows})", label=quoted(label), rows=count(rows, "row")) for label, rows in rare.items())
    return trn(
        "{n:,} class has fewer than {fewest} training rows: {which}. All classes stay.",
        "{n:,} classes have fewer than {fewest} training rows: {which}. All classes stay.",
        len(rare),
        fewest=FEWEST_IN_CLASS,
        which=listing(sized, most=10),
    )


def _imbalance(sizes: pd.Series) -> str:
    largest, smallest = sizes.iloc[0], sizes.iloc[-1]
    if largest < IMBALANCE * smallest:
        return ""
    return tr(
        "{common} has {times} times the rows of {rare} ({largest:,} against {smallest:,}).",
        common=quoted(sizes.index[0]),
        times=number(largest / smallest, 2),
        rare=quoted(sizes.index[-1]),
        largest=largest,
        smallest=smallest,
    )


def check_row_count(frame: pd.DataFrame) -> Check:
    """Look for too few rows, outright or for the number of feature columns that `frame` holds.

    >>> sb.check_row_count(pd.DataFrame({"age": range(20)}))
    Few rows: There are only 20 training rows.
    """
    rows, columns = frame.shape
    if rows < ROWS_PER_COLUMN * columns:
        said = trn(
            "There is only {n:,} training row for {columns}, fewer than {fewest} for each.",
            "There are only {n:,} training rows for {columns}, fewer than {fewest} for each.",
            rows,
            columns=count(columns, "column"),
            fewest=ROWS_PER_COLUMN,
        )
    elif rows < FEWEST_ROWS:
        said = trn("There is only {n:,} training row.", "There are only {n:,} training rows.", rows)
    else:
        return Check("few_rows")
    return Check("few_rows", (Finding("few_rows", (), said),))
