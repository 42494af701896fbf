"""What the cleaning steps share: a DataFrame in and out, and work on all its numbers at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from stagebook.errors import InputError
from stagebook.language import tr


class Step(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer that tells numbers, dates and labels apart by their dtypes, and keeps the index."""

    def set_output(self, *, transform: str | None = None) -> "Step":
        """The output is always a DataFrame."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _note_columns(self, rows: Any) -> None:
        if not isinstance(rows, pd.DataFrame):
            raise InputError(
                tr(
                    "{step} needs a DataFrame, but the step before it gave a {kind}. Call "
                    '.set_output(transform="pandas") on that step.',
                    step=type(self).__name__,
                    kind=type(rows).__name__,
                )
            )
        self.feature_names_in_ = np.asarray(rows.columns, dtype=object)
        self.n_features_in_ = rows.shape[1]


def columns_of(rows: pd.DataFrame, dtype_kinds: str) -> list[str]:
    """The columns whose dtype has one of these kinds: "iuf" for numbers, "M" for dates, "O" for labels and text."""
    return [name for name, dtype in zip(rows.columns.tolist(), rows.dtypes, strict=True) if dtype.kind in dtype_kinds]


def only_columns(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """`rows[names]`. pandas takes four times as long to look the names up as to pick the columns of a few rows."""
    present, wanted = rows.columns.tolist(), list(names)
    positions = {name: position for position, name in enumerate(present)}
    if len(positions) < len(present) or not all(map(positions.__contains__, wanted)):
        return rows[wanted]
    if wanted == present:
        return rows.copy(deep=False)
    return rows.take(np.array([positions[name] for name in wanted], int), axis=1)


def number_block(rows: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """These columns as one array of floats that is not to be written to."""
    return only_columns(rows, names).to_numpy(float, na_value=np.nan)


def quantiles(block: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """One row for each share, ignoring NaN, which an empty column gives. np.nanquantile loops over the columns."""
    if not len(block):
        return np.full((len(shares), block.shape[1]), np.nan)
    ordered = np.sort(block, axis=0)
    positions = np.outer(shares, np.maximum((~np.isnan(block)).sum(axis=0) - 1, 0))
    below, above = (np.take_along_axis(ordered, side(positions).astype(int), axis=0) for side in (np.floor, np.ceil))
    return below + (above - below) * (positions % 1)


def with_columns(
    rows: pd.DataFrame, names: Sequence[str], block: np.ndarray, others: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """A copy in which `block` holds the columns `names`, and `others` further ones. New columns come last."""
    header = pd.Index(names, dtype=object) if rows.columns.dtype == object else list(names)
    parts = [pd.DataFrame(block, rows.index, header, copy=False)] if len(names) else []
    if others:
        parts.append(pd.DataFrame(others, rows.index, copy=False))
    if not parts:
        return rows.copy(deep=False)
    joined = [*rows.columns.tolist(), *names, *(others or ())]
    last_position = {name: position for position, name in enumerate(joined)}
    return pd.concat([rows, *parts], axis=1).take(list(last_position.values()), axis=1)
