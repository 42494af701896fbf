"""Turn each column into variables, and made-up variables back into a column."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from stagebook.synthesis.fakes import Faked
from stagebook.synthesis.scales import DAY, DateScale, Scale, count_holders
from stagebook.synthesis.variables import Variable
from stagebook.table.kinds import HAN

OTHER = ("(other)", "(其他)")
"""The label of the pooled ones, among labels in Latin script and among Chinese ones."""
WIDEST_SCORE = 5
"""No normal score of under a million values is larger."""
CENTURY = 36_500 * DAY


class Labels:
    """A category. A gap is one more label, and so are the rare ones together."""

    def __init__(self, column: pd.Series, owners: np.ndarray | None, fewest: int) -> None:
        codes, labels = pd.factorize(column.astype(object))
        present = codes >= 0
        holders = count_holders(codes[present], len(labels), None if owners is None else owners[present])
        common = holders >= fewest
        self.real = labels[common]
        self.pooled = int((~common).sum())
        self.pooled_share = float((~common[codes[present]]).mean()) if present.any() else 0.0
        self.shown = np.array([*self.real, None, None], object)
        self._other, self._gap = len(self.real), len(self.real) + 1
        self._dtype = column.dtype
        is_text = all(isinstance(label, str) for label in labels)
        self.has_other = bool(self.pooled) and is_text and (holders[~common].sum() >= fewest or not common.any())
        if self.has_other:
            self.shown[self._other] = OTHER[any(map(HAN.search, self.real))]
        elif common.any():  # a pool this small would be a rare label itself
            self._other = int(holders[common].argmax())
        else:
            self._other = self._gap
        self.main = Variable(levels=len(self.real) + 2)
        self.variables = [self.main]

    def rename(self, faked: Faked, rng: np.random.Generator) -> dict[object, object]:
        """Give the labels made-up names, and say which."""
        self.shown[: len(self.real)] = rng.permutation(faked.make(len(self.real))[0])
        if isinstance(self._dtype, pd.CategoricalDtype):
            self._dtype = pd.CategoricalDtype(sorted(self.shown[: len(self.real)]))
        return dict(zip(self.real, self.shown, strict=False))

    def encode(self, column: pd.Series) -> dict[Variable, np.ndarray]:
        codes = self.real.get_indexer(pd.Index(column.astype(object), dtype=object))
        return {self.main: np.where(column.isna(), self._gap, np.where(codes < 0, self._other, codes)).astype(float)}

    def decode(self, values: Mapping[Variable, np.ndarray]) -> pd.Series:
        used, codes = np.unique(values[self.main].astype(int), return_inverse=True)
        return as_column(self.shown[used], self._dtype, self.shown).take(codes).reset_index(drop=True)


class Numbers:
    """Numbers or dates, with a label for their gaps. Infinities count as gaps."""

    def __init__(
        self, column: pd.Series, is_date: bool, owners: np.ndarray | None, disguise: "Disguise | None" = None
    ) -> None:
        self._dtype, self._is_date, self.disguise = column.dtype, is_date, disguise
        values = self._floats(column)
        self.gaps = Variable(levels=2) if np.isnan(values).any() else None
        self.scale = (DateScale if is_date else Scale)(values, owners)
        self.main = Variable(scale=self.scale, gaps=self.gaps)
        self.variables = [self.gaps, self.main] if self.gaps else [self.main]

    def encode(self, column: pd.Series) -> dict[Variable, np.ndarray]:
        values = self._floats(column)
        return {self.main: values} | ({self.gaps: np.isnan(values).astype(float)} if self.gaps else {})

    def decode(self, values: Mapping[Variable, np.ndarray]) -> pd.Series:
        if not self._is_date:
            return as_column(values[self.main], self._dtype)
        dates = pd.Series(values[self.main].astype("datetime64[ms]"))
        if zone := getattr(self._dtype, "tz", None):
            dates = dates.dt.tz_localize(zone, ambiguous=np.zeros(len(dates), bool), nonexistent="shift_forward")
        return dates if self._dtype == "category" else dates.astype(self._dtype)

    def _floats(self, column: pd.Series) -> np.ndarray:
        values = as_floats(column, self._is_date)
        return self.disguise(values) if self.disguise else values


class Invented:
    """Identifiers and free text, of which only the gaps are learned, and how many rows there are to a value."""

    def __init__(self, column: pd.Series, faked: Faked) -> None:
        self.faked = faked
        self._dtype = column.dtype.categories.dtype if column.dtype == "category" else column.dtype
        self._rows_per_value = column.count() / max(1, column.nunique())
        self.main = Variable(levels=2)
        self.variables = [self.main]

    def encode(self, column: pd.Series) -> dict[Variable, np.ndarray]:
        return {self.main: column.isna().to_numpy(float)}

    def invent(
        self, gaps: np.ndarray, entities: np.ndarray | None, used: int, rng: np.random.Generator
    ) -> tuple[pd.Series, int]:
        """One value for each of the `entities`, if there are any; and how many serial numbers are used then."""
        if entities is None:
            entities = np.arange(len(gaps))
            if self._rows_per_value > 1:
                entities = (rng.permutation(entities) / self._rows_per_value).astype(int)
        values, used = self.faked.make(entities.max(initial=-1) + 1, used)
        column = as_column(values, self._dtype).take(entities).reset_index(drop=True)
        return column.mask(gaps > 0) if gaps.any() else column, used


Column = Labels | Numbers | Invented


class Disguise:
    """Puts private values on a made-up scale from `low` to `low + width`. Only their ranks remain."""

    def __init__(self, values: np.ndarray, low: float, width: float, step: float) -> None:
        self._real, rows = np.unique(values[~np.isnan(values)], return_counts=True)
        scores = ndtri((rows.cumsum() - rows / 2) / rows.sum()).clip(-WIDEST_SCORE, WIDEST_SCORE)
        self._made = low + width * (scores + WIDEST_SCORE) / (2 * WIDEST_SCORE)
        self._step = step

    def __call__(self, values: np.ndarray) -> np.ndarray:
        made = np.round(np.interp(values, self._real, self._made) / self._step) * self._step
        return np.where(np.isnan(values), np.nan, made)

    @classmethod
    def for_numbers(cls, values: np.ndarray, real: np.ndarray) -> "Disguise":
        """From 1,000 to 2,000, or from the first power of ten after that whose stretch holds no `real` value."""
        low = 1000.0
        while ((real >= low) & (real <= 2 * low)).any():
            low *= 10
        return cls(values, low, low, 1)

    @classmethod
    def for_dates(cls, values: np.ndarray, real: np.ndarray, *, is_later: bool) -> "Disguise":
        """Ten years in a century before all the `real` dates, or after them."""
        century = np.ceil(real.max() / CENTURY + 0.1) if is_later else np.floor(real.min() / CENTURY - 0.2)
        return cls(values, century * CENTURY, CENTURY / 10, 1000 if (values % DAY).any() else DAY)


def as_floats(column: pd.Series, is_date: bool) -> np.ndarray:
    """Dates as milliseconds on their own clock, and 32-bit floats as the decimals that they stand for."""
    if is_date:
        dates = pd.to_datetime(column).dt.tz_localize(None).to_numpy("datetime64[ms]")
        return np.where(np.isnat(dates), np.nan, dates.astype(float))
    values = column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind == "f" and column.dtype.itemsize < 8:
        values = values.astype(np.float32).astype(str).astype(float)
    return np.where(np.isfinite(values), values, np.nan) + 0.0


def as_column(values: np.ndarray, dtype: Any, labels: np.ndarray | None = None) -> pd.Series:
    """In the real column's `dtype`, if that can hold the values. A categorical one names only the `labels`."""
    column = pd.Series(values, dtype=values.dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        shown = pd.Index(values if labels is None else labels).dropna().unique()
        known = dtype.categories[dtype.categories.isin(shown)]
        return column.astype(pd.CategoricalDtype([*known, *shown[~shown.isin(known)]], dtype.ordered))
    if dtype.kind != "O" and pd.api.types.infer_dtype(column) == "string":
        return column.astype("str")
    if dtype.kind in "iu" and column.dropna().abs().max() > np.iinfo(getattr(dtype, "numpy_dtype", dtype)).max:
        dtype = np.dtype(np.int64) if isinstance(dtype, np.dtype) else pd.Int64Dtype()
    if isinstance(dtype, np.dtype) and dtype.kind in "iub" and column.hasnans:
        return column.astype(object if dtype.kind == "b" else float)
    return column.astype(dtype)
