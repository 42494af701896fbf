"""Which columns and rows to learn from, and the pipeline steps that mend their values."""

from stagebook.clean.changes import Ledger, ledger
from stagebook.clean.columns import ColumnChoice, choose_columns
from stagebook.clean.imputer import Imputer
from stagebook.clean.mender import Mender, blank_sentinels
from stagebook.clean.outliers import Outliers
from stagebook.clean.rows import RowChoice, select_rows, select_test_rows

__all__ = [
    "ColumnChoice",
    "Imputer",
    "Ledger",
    "Mender",
    "Outliers",
    "RowChoice",
    "blank_sentinels",
    "choose_columns",
    "ledger",
    "select_rows",
    "select_test_rows",
]
