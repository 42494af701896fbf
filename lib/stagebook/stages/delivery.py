"""What the evaluation of every task that answers row by row shares: all the rows, and the model's file."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from stagebook.clean import select_rows
from stagebook.deploy.model import Model
from stagebook.deploy.privacy import with_aliases
from stagebook.estimators.predictor import Predictor
from stagebook.study.study import Study
from stagebook.table import Reading


def every_row(study: Study) -> pd.DataFrame:
    """The training, test and purged rows, with all their columns, as they were read."""
    return pd.concat([study.read(part) for part in ("train", "test", "spare")])


def rows_to_deliver(study: Study, everything: pd.DataFrame) -> pd.DataFrame:
    """The cleaned training rows, then those of the others that the settings under `cleaning` let stay."""
    roles, cleaned, copies = study.read("roles"), study.read("cleaned"), study.read("places")["copy"]
    kept = select_rows(everything, roles.kinds, roles.target, study.params.cleaning, groups=copies).rows
    return pd.concat([cleaned, kept.drop(index=study.read("train").index, errors="ignore")[cleaned.columns]])


def make_model(study: Study, predictor: Predictor, features: list[str]) -> Model:
    return Model(predictor, Reading.from_dict(study.read("reading")), features, study.read("roles").ids)


def save_tested_model(study: Study, predictor: Predictor, features: list[str]) -> None:
    """The model behind `test_outcome`. A later run, whose rows the ids match with these, is set against it.

    The delivered one would have an unfair lead over that run's tested model: it has learned from more and later rows.
    """
    if study.read("roles").ids:
        make_model(study, predictor, features).save(study.path("tested_model.skops"))


def save_model(study: Study, predictor: Predictor, X: pd.DataFrame, facts: Mapping[str, Any]) -> Model:
    """`X` holds the rows that it learned from, and `facts` its test scores."""
    study.record(rows={"used": len(X)})
    model = make_model(study, predictor, list(X)).with_training(X, facts, study.read("roles"), study.params)
    if assumptions := list(filter(None, [*predictor.assumptions(), model.summary.about_trend])):
        study.record(assumptions=assumptions)
    return with_aliases(model, study.aliases).save(study.path("model.skops"))
