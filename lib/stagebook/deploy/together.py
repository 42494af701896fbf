"""Scores several small requests in one call, which takes hardly longer than one of them does."""

import json
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from stagebook.deploy.model import Model
from stagebook.deploy.payloads import as_records
from stagebook.deploy.probes import probe_rows
from stagebook.deploy.typical import as_frame
from stagebook.estimators.routing import Router
from stagebook.table import Table

ROWS_TOGETHER = 16
"""A judgement: beyond it, reading the requests takes far longer than scoring them."""

Records = list[dict[str, Any]]


@dataclass(frozen=True)
class Together:
    """A matrix product may round in another way for another number of rows. A `padded` model always gets as many."""

    model: Model
    padded: bool

    @classmethod
    def of(cls, model: Model) -> "Together | None":
        """None unless made-up rows get the same answers together as alone, to the last digit."""
        if not model.by_row or not model.features or isinstance(model.predictor, Router):
            return None  # a router shares the rows out, so that their number cannot be fixed
        reading = model.reading.only(model.features)
        batches = probe_rows(reading.columns, model.training, model.predictor)
        rows = pd.concat([as_frame(batch, reading.kinds) for batch in batches], ignore_index=True)
        tables = [Table(rows.iloc[[at]], reading) for at in range(len(rows))]
        turns = math.ceil(len(tables) / ROWS_TOGETHER)
        companies = [tables[first::turns] for first in range(turns)]  # each has rows of every sort
        return next((way for way in (cls(model, False), cls(model, True)) if all(map(way._agrees, companies))), None)

    def answer(self, tables: Sequence[Table]) -> list[Records]:
        """The answers for each table. They have the same columns, and at most `ROWS_TOGETHER` rows in all."""
        frame = pd.concat([table.frame for table in tables]) if tables[1:] else tables[0].frame
        if self.padded:
            frame = frame.take(np.arange(ROWS_TOGETHER) % len(frame))
        if self.padded or tables[1:]:
            frame.index = pd.RangeIndex(1, len(frame) + 1)
        records = as_records(self.model.answer(replace(tables[0], frame=frame)))
        ends = accumulate(len(table.frame) for table in tables)
        return [records[end - len(table.frame) : end] for table, end in zip(tables, ends, strict=True)]

    def _agrees(self, tables: list[Table]) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                pairs = zip(tables, self.answer(tables), strict=True)
                return all(json.dumps(self.answer([table])[0]) == json.dumps(answer) for table, answer in pairs)
        except Exception:  # a user's own step can refuse a made-up row in any way
            return False
