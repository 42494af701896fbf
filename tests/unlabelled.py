"""Tables with a known structure, and the pipelines that the notebooks would build for them."""

import json
from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.datasets import make_blobs
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook import features
from stagebook.clean import Imputer, Mender, Outliers
from stagebook.project import BUNDLED
from stagebook.storage import objects


def frame(values):
    return pd.DataFrame(np.asarray(values, float), pd.RangeIndex(1, len(values) + 1, name="row")).add_prefix("x")


def blobs(sizes=(90, 60, 30), seed=0):
    centres = [[0, 0], [10, 0], [0, 10], [10, 10]][: len(sizes)]
    points, groups = make_blobs(list(sizes), centers=centres, random_state=seed)
    return frame(points), groups


def parcels(rows=400, seed=0):
    """Price follows weight, only heavy parcels go by lorry, and the distance is unrelated to both."""
    rng = np.random.default_rng(seed)
    weight = rng.uniform(10, 50, rows)
    columns = {"weight": weight.round(1), "price": (3 * weight + rng.normal(0, 3, rows)).round(1)}
    columns |= {"distance": rng.normal(500, 80, rows).round(), "by": np.where(weight > 30, "卡车", "bike")}
    return pd.DataFrame(columns, pd.RangeIndex(1, rows + 1, name="row"))


def preparation_for(X, *, mend=None, outliers=None, construct=None, extract=None, texts=()):
    marked = [name for name in X.select_dtypes("number") if X[name].isna().any()]
    mending = [("mend", mend or Mender()), ("outliers", outliers or Outliers())]
    steps = [("clean", "passthrough"), *mending, ("impute", Imputer(indicators=marked, texts=texts))]
    steps += [("construct", construct)] * (construct is not None)
    rows, scale = Pipeline(steps).fit_transform(X), features.Scaled(StandardScaler(), reach=None)
    branches = [
        ("numbers", scale, list(rows.select_dtypes("number"))),
        ("categories", features.OneHot(), [name for name in rows.select_dtypes("str") if name not in texts]),
        ("dates", make_pipeline(features.CalendarParts(), scale), list(rows.select_dtypes("datetime"))),
        ("text", features.TfidfEncoder(), list(texts)),
    ]
    steps.append(("encode", ColumnTransformer(branches, verbose_feature_names_out=False)))
    return Pipeline(steps + [("extract", features.Extractor(extract))] * (extract is not None))


@cache
def notebook_candidates(task):
    """The dict that the task's modeling notebook makes."""
    cells = json.loads((BUNDLED / "notebooks" / task / "04_modeling.ipynb").read_text(encoding="utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    names = {}
    exec(code[1].partition("study =")[0], names)
    exec(next(source for source in code if source.startswith("candidates =")), names)
    return names["candidates"]


def quick_detectors():
    return {name: one for name, one in notebook_candidates("anomaly").items() if "forest" not in name}


def reloaded(predictor):
    saved = objects.Saved(objects.dumps(predictor))
    assert saved.unlisted == []
    return saved.build()
