"""The column behind each feature."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from sklearn.compose import ColumnTransformer

from stagebook.features.extract import Extractor

AFTER_A_NAME = re.compile(r"(?==|: |_)")


def steps_of(pipeline: Any, name: str = "") -> list[tuple[str, Any]]:
    """The named steps, with those of inner pipelines in their place."""
    if not hasattr(pipeline, "steps"):
        return [] if pipeline is None or isinstance(pipeline, str) else [(name, pipeline)]
    return [inner for label, step in pipeline.steps for inner in steps_of(step, label)]


def owners(features: Iterable[str], columns: Collection[str]) -> list[str]:
    """For each feature, the longest column name that it begins with, or else its own."""
    known = set(columns)

    def owner(feature: str) -> str:
        for text in (feature, feature.partition("__")[2]):
            starts = [text, *(text[: sign.start()] for sign in reversed(list(AFTER_A_NAME.finditer(text))))]
            if found := next(filter(known.__contains__, starts), None):
                return found
        return feature

    return [owner(str(feature)) for feature in features]


def encoded_from(encode: ColumnTransformer) -> list[str]:
    """For each feature of a fitted ColumnTransformer, the column that it was given."""
    features = encode.get_feature_names_out()
    found = []
    for label, _, columns in encode.transformers_:
        named = isinstance(columns, list) and all(isinstance(name, str) for name in columns)
        found += owners(features[encode.output_indices_[label]], columns if named else encode.feature_names_in_)
    return found


def origins(preparation: Any) -> list[str]:
    """For each feature of a fitted preparation, the table's column that it came from.

    A missing indicator comes from the column that it marks. Formulas, interactions and components stand for themselves.

    >>> from stagebook.features import origins
    >>> study = sb.open_study("default")
    >>> fitted = study.read("preparation").fit(*study.training_data())
    >>> str(fitted.get_feature_names_out()[-1]), origins(fitted)[-1]
    ('island=Torgersen', 'island')
    """
    steps = [step for _, step in steps_of(preparation)]
    features = [str(name) for name in preparation.get_feature_names_out()]
    if any(isinstance(step, Extractor) for step in steps):
        return features
    sources = {marker: name for step in steps for name, marker in getattr(step, "indicators_", {}).items()}
    encoders = (step for step in steps if isinstance(step, ColumnTransformer))
    columns = {
        feature: column
        for encode in encoders
        for feature, column in zip(encode.get_feature_names_out(), encoded_from(encode), strict=True)
    }
    return [sources.get(column, column) for column in (columns.get(feature, feature) for feature in features)]
