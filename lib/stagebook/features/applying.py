"""Applies fitted steps to new rows.

A `Pipeline` and a `ColumnTransformer` only hand rows on, but work out anew on each call what goes where. For a few
rows that takes several times as long as the steps themselves.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from stagebook.clean.step import only_columns

Branch = tuple[Any, list[str]]
"""An encoder, and the columns that it takes."""


def in_turn(*steps: Any) -> list[Any]:
    """The steps that do something, with those of plain pipelines in their place."""
    found = []
    for step in steps:
        if type(step) is Pipeline:
            found += in_turn(*(inner for _, inner in step.steps))
        elif step is not None and not isinstance(step, str):
            found.append(step)
    return found


def preparing(pipeline: Any) -> list[Any]:
    """The steps of a pipeline before its last."""
    return in_turn(*(step for _, step in pipeline.steps[:-1])) if type(pipeline) is Pipeline else [pipeline[:-1]]


def transformed(steps: list[Any], X: Any) -> Any:
    """What a pipeline of these fitted steps would give."""
    for step in steps:
        X = _encoded(step, X) if _gives_array(step, X) else step.transform(X)
    return X


def branches_of(step: Any) -> list[Branch] | None:
    """Those in use, if the step is a ColumnTransformer that takes columns by name and sets its results side by side."""
    if type(step) is not ColumnTransformer or step.sparse_output_ or step.transformer_weights:
        return None
    branches = [(encoder, columns) for _, encoder, columns in step.transformers_ if encoder != "drop"]
    if not all(isinstance(columns, list) and set(map(type, columns)) <= {str} for _, columns in branches):
        return None
    return [(encoder, columns) for encoder, columns in branches if columns]


def _gives_array(step: Any, X: Any) -> bool:
    """Whether it is a ColumnTransformer with no `set_output`, and `X` has the columns that it was fitted on."""
    if type(step) is not ColumnTransformer or not isinstance(X, pd.DataFrame):
        return False
    output = getattr(step, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
    return output == "default" and X.columns.tolist() == list(getattr(step, "feature_names_in_", ()))


def _encoded(step: ColumnTransformer, X: pd.DataFrame) -> Any:
    branches = branches_of(step) or []
    parts = [transformed(in_turn(encoder), only_columns(X, columns)) for encoder, columns in branches]
    if parts and all(type(part) is np.ndarray and part.ndim == 2 and len(part) == len(X) for part in parts):
        return np.hstack(parts)
    return step.transform(X)  # it joins anything else in its own way, or says what is wrong with it
