"""Runs of a study in memory, with the real split and a plain model."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression

from stagebook.scoring.outcome import predict_outcome
from stagebook.splitting.copies import find_copies
from stagebook.splitting.holdout import split_rows
from stagebook.splitting.metadata import row_metadata, to_X_y
from stagebook.table.roles import Roles


def loans(size, seed=0):
    x, z, w, noise = np.random.default_rng(seed).normal(size=(4, size))
    return pd.DataFrame({"id": [f"L{n}" for n in range(size)], "x": x, "z": z, "w": w, "y": x + 2 * z + noise})


class Fitted:
    keeps_tested_model = True

    def __init__(self, table, number, *, features=("x", "z"), seed=0, estimator=None, **roles):
        table = table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))
        kinds = {name: "number" if table[name].dtype.kind == "f" else "category" for name in table} | {"id": "id"}
        roles, is_amount = Roles(kinds, "y", ["id"], **roles), kinds["y"] == "number"
        metadata = row_metadata(table, roles, find_copies(table, kinds, "y").groups)
        split = split_rows(table, roles, metadata, seed=seed)
        self.table, self.features = table, list(features)
        self.estimator = estimator or (LinearRegression() if is_amount else LogisticRegression())
        self.estimator.fit(split.train[self.features], split.train.y)
        self.outcome = predict_outcome(self.estimator, split.test[self.features], to_X_y(split.test, "y", metadata)[1])
        self.name, self.manifest = f"s@{number}", {"finished": str(number), "params": {}}
        self.summary = {"model": {"metric": "rmse" if is_amount else "log_loss"}}
        parts = {"train": split.train, "test": split.test, "spare": split.purged}
        self.results = parts | {"roles": roles, "test_outcome": self.outcome.to_frame()}

    def read(self, name):
        return self.results.get(name)

    def numbers_rows_like(self, other):
        return False

    def model(self):
        if not self.keeps_tested_model:
            self.estimator.fit(self.table[self.features], self.table.y)
        return SimpleNamespace(inputs=self.features, classes_=self.outcome.classes, answer=self._answer)

    def _answer(self, rows):
        X, classes = rows[self.features], self.outcome.classes
        chances = self.estimator.predict_proba(X) if classes else None
        answers = pd.DataFrame(chances, columns=[f"probability_{label}" for label in classes])
        return answers.assign(prediction=self.estimator.predict(X))
