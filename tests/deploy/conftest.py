import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.clean import Imputer
from stagebook.deploy.model import Model
from stagebook.features.categories import OneHot
from stagebook.params.schema import Params
from stagebook.scoring.metrics import metrics_for, score
from stagebook.supervised.predictor import make_predictor
from stagebook.table import Reading, kinds_of
from stagebook.table.reading import Spelling
from stagebook.table.roles import Roles

PLANS = {"basic": 0.0, "plus": 2.0, "高级": 5.0}


def draw_customers(rows, seed=0):
    """`spend` is 2 income - 3 age + the plan's worth + noise, and a customer is `lost` when that is low."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "customer": [f"{number:07}" for number in range(seed * 100_000, seed * 100_000 + rows)],
            "income": rng.normal(10, 2, rows).round(2),
            "age": rng.normal(4, 1, rows).round(2),
            "plan": rng.choice(list(PLANS), rows, p=[0.5, 0.3, 0.2]),
        }
    )
    spend = 2 * table.income - 3 * table.age + table.plan.map(PLANS) + rng.normal(size=rows)
    return table.assign(spend=spend, lost=np.where(spend < 7, "yes", "no"))


def build_model(table, target, estimator, ids=()):
    """Fitted on three rows in four, and scored on the rest."""
    features = [name for name in table if name not in (target, *ids)]
    kinds = kinds_of(table, dict.fromkeys(ids, "id"))
    labels = {name: tuple(sorted(table[name].dropna().unique())) for name in table if kinds[name] == "category"}
    unscaled = StandardScaler(with_mean=False, with_std=False)  # "passthrough" would need --trust
    encode = ColumnTransformer([("labels", OneHot(), [n for n in features if n in labels])], remainder=unscaled)
    test = np.arange(len(table)) % 4 == 0
    pipeline = Pipeline([("impute", Imputer()), ("encode", encode), ("model", estimator)])
    pipeline.fit(table.loc[~test, features], table.loc[~test, target])
    predictor = make_predictor(pipeline, "yes" if "yes" in labels.get(target, ()) else None)
    outcome = predictor.outcome(table.loc[test, features], table.loc[test, target])
    scores = {name: score(outcome, name).to_dict() for name in metrics_for(outcome)}
    reading = Reading(
        {name: Spelling(kind, labels=labels.get(name, ()), is_measure=kind == "number") for name, kind in kinds.items()}
    )
    params = Params(data="table.csv", target=target, cleaning={"sentinels": ["-999"]})
    model = Model(predictor, reading, features, list(ids))
    return model.with_training(table, {"test": scores, "headline": [*scores][:1]}, Roles(kinds, target), params)


@pytest.fixture(scope="session")
def customers():
    return draw_customers


@pytest.fixture(scope="session")
def build():
    return build_model


@pytest.fixture(scope="session")
def regressor():
    return build_model(draw_customers(800).drop(columns="lost"), "spend", LinearRegression(), ["customer"])


@pytest.fixture(scope="session")
def classifier():
    return build_model(draw_customers(800).drop(columns="spend"), "lost", LogisticRegression(), ["customer"])
