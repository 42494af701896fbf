import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline

import stagebook as sb
from stagebook.clean import Imputer
from stagebook.params.cleaning import Cleaning
from stagebook.params.features import Features
from stagebook.params.schema import Columns
from stagebook.splitting.metadata import to_X_y
from stagebook.study.settings import TrackedSection
from stagebook.table import kinds_of
from stagebook.table.roles import Roles

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "03_features.ipynb"


def placed(values, **levels):
    """Labels that carry each row's unit, time or weight."""
    rows = np.arange(len(values))
    return pd.Series(np.asarray(values), pd.MultiIndex.from_frame(pd.DataFrame({"row": rows, "unit": rows} | levels)))


@pytest.fixture(name="placed")
def placed_fixture():
    return placed


@pytest.fixture
def stage(monkeypatch, tmp_path_factory):
    """Runs the notebook's own cells on a table, and gives their variables."""
    cells = [cell for cell in json.loads(NOTEBOOK.read_text("utf-8"))["cells"] if cell["cell_type"] == "code"]
    script = tmp_path_factory.mktemp("notebook") / "features.py"
    script.write_text("\n".join("".join(cell["source"]) for cell in cells), "utf-8")

    def run(X, y=None, **settings):
        kinds = {name: "category" if kind == "id" else kind for name, kind in kinds_of(X).items()}
        labels = placed(np.full(len(X), np.nan) if y is None else y)
        results = {
            "roles": Roles(kinds, None if y is None else "y"),
            "kinds": kinds,
            "mending": Pipeline([("impute", Imputer.from_settings(Cleaning(), X, kinds))]),
            "cleaned": X if y is None else X.assign(y=labels.array),
            "places": pd.DataFrame({"unit": np.arange(len(X))}, X.index),
        }
        features = TrackedSection(Features.model_validate(settings), [])
        params = SimpleNamespace(features=features, seed=0, compute=SimpleNamespace(jobs=1), columns=Columns())
        study = SimpleNamespace(params=params, read=results.__getitem__, write=results.__setitem__, private={})
        study.training_data = lambda: (X, None if y is None else results["cleaned"]["y"])
        monkeypatch.setattr(sb, "open_study", lambda _: study, raising=False)
        monkeypatch.setattr("stagebook.stages.preparation.count_selections", lambda *_, **__: None)  # slow
        variables = runpy.run_path(script)
        drawing = variables["overview"]._drawing
        X, y = to_X_y(results["cleaned"], results["roles"].target, results["places"])
        names = drawing.fitted.get_feature_names_out().tolist()
        return SimpleNamespace(**variables | {"X": X, "y": y}, drawing=drawing, fitted=drawing.fitted, names=names)

    return run


@pytest.fixture(scope="session")
def mixed():
    """Every kind of column, with gaps. The outcome depends on the income and the plan."""
    rng, rows = np.random.default_rng(0), 240
    words = ["the", "parcel", "came", "today", "and", "was", "as", "we", "had", "been", "told", "快递很快", "包装破损"]
    X = pd.DataFrame(
        {
            "Income": rng.lognormal(10, 0.6, rows),
            "debt": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 30, rows) * 1000.0),
            "plan": rng.choice(["small", "medium", "large"], rows),
            "shop": [f"shop {number}" for number in rng.integers(0, 70, rows)],
            "signed": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900 * 24, rows), "h"),
            "note": [" ".join(rng.choice(words, 9)) for _ in range(rows)],
        }
    )
    X.loc[:5, ["signed", "note", "plan"]] = None
    amount = 4 * np.log(X["Income"]) + 4 * (X["plan"] == "large") + rng.normal(size=rows)
    return X, amount, pd.Series(np.where(amount > amount.median(), "high", "low"))
