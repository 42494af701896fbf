import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline

from stagebook.clean import Imputer, Mender, Outliers
from stagebook.params.cleaning import Cleaning
from stagebook.table import kinds_of


@pytest.fixture
def steps_for():
    """Builds the pipeline as the cleaning notebook does."""

    def build(rows, **given):
        settings = Cleaning(**given)
        known = {name: "category" for name in rows if rows[name].dtype == "str"} | {"notes": "text"}
        classes = {"mend": Mender, "outliers": Outliers, "impute": Imputer}
        kinds = kinds_of(rows, known)
        return Pipeline([(label, step.from_settings(settings, rows, kinds)) for label, step in classes.items()])

    return build


@pytest.fixture
def people():
    """Every kind of column, with gaps, sentinels and outliers."""
    rng = np.random.default_rng(0)
    age = rng.normal(40, 10, 120).round()
    rows = pd.DataFrame(
        {
            "age": age,
            "city": np.where(age + rng.normal(0, 3, 120) > 40, "北京", "Lyon"),
            "income": np.exp(age / 20 + rng.normal(0, 0.5, 120)),
            "joined": pd.date_range("2024-01-01", periods=120, unit="us"),
            "notes": [f"private remark {n % 6}" for n in range(120)],
        },
        index=pd.RangeIndex(1, 121, name="row"),
    )
    rows = rows.mask(rng.random(rows.shape) < 0.15)
    rows.loc[[3, 110], "age"] = -999
    return rows.assign(height=rng.normal(170, 8, 120))
