"""What the measures of a synthetic table share: which columns they read, and a plain model of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from stagebook.compute.fitting import fit
from stagebook.display.blocks import Note
from stagebook.display.measures import Measure
from stagebook.explore.columns import Column, read_columns
from stagebook.language import N_, tr
from stagebook.params.section import Kind
from stagebook.scoring.intervals import Score
from stagebook.splitting.holdout import draw_share

Kinds = Mapping[str, Kind]

MOST_ROWS = 20_000
"""A budget of time: no model here learns from more real rows, or more synthetic ones."""
MOST_COLUMNS = 200
"""A budget of time, for the measures that take all the columns together."""
FEWEST_ROWS = 10
"""A judgement: fewer synthetic or sealed rows are not measured."""
TOO_FEW = N_("This cannot be measured: it takes {rows} rows on each side, and a number, date or label that varies.")


class Unmeasured(Note):
    """A measure that could not be taken, and why."""

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame()

    def to_dict(self) -> dict[str, Any]:
        return {"conclusion": "cannot_tell", "reason": self.text}


def too_few() -> Unmeasured:
    return Unmeasured(tr(TOO_FEW, rows=FEWEST_ROWS))


def bounds_of(kind: Measure, score: Score) -> str:
    """For the brackets after a figure."""
    return kind.write_range(score.to_dict()) or tr("with no interval")


def measured(kinds: Kinds) -> dict[str, Kind]:
    """Identifiers and free text are invented, so there is nothing to compare in them."""
    return {name: kind for name, kind in kinds.items() if kind not in ("id", "text")}


def stacked(tables: Sequence[pd.DataFrame], kinds: Kinds) -> list[Column]:
    """The measured columns that vary, with the rows of each table after those of the last."""
    rows = pd.concat([table[list(measured(kinds))] for table in tables], ignore_index=True)
    return [column for column in read_columns(rows, kinds) if column.varies or column.missingness().varies]


def units_in(rows: pd.DataFrame, group: str | None) -> np.ndarray:
    """A number for each row, alike within a group. A row with no group stands alone."""
    alone = np.arange(len(rows))
    groups = pd.factorize(rows[group])[0] if group else alone
    return pd.factorize(np.where(groups < 0, -1 - alone, groups))[0]


def held_out(rows: pd.DataFrame, share: float, group: str | None, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rest of the rows, and about that share of them, in whole groups unless there is only one."""
    units = units_in(rows, group)
    units = units if units.any() else np.arange(len(rows))
    is_held = draw_share(pd.Series(np.nan, pd.Index(units, name="unit")), share, seed)
    return rows[~is_held], rows[is_held]


def plain_model(columns: Sequence[Column], y: pd.Series, seed: int) -> tuple[Any, np.ndarray]:
    """Gradient boosting, fitted on as many of the first rows as `y` has, and all the other rows as it takes them."""
    columns = [one if one.ordered else one.pooled() for one in columns[:MOST_COLUMNS]]
    columns = [one for one in columns if not one.missing[: len(y)].all()]
    X = np.column_stack([one.values for one in columns])
    kind = HistGradientBoostingRegressor if y.dtype.kind == "f" else HistGradientBoostingClassifier
    labels = [not one.ordered for one in columns]
    model = kind(max_depth=4, max_iter=60, categorical_features=labels, early_stopping=False, random_state=seed)
    return fit(model, X[: len(y)], y), X[len(y) :]
