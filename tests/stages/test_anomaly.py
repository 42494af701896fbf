import numpy as np
import pandas as pd
import pytest

import stagebook as sb
from stagebook.errors import InputError
from unlabelled import parcels

FOLDER = "anomaly"
ONE_DETECTOR = {"method": "nearest_neighbours", "budget": 3}
CLEAN = """
def clean(rows):
    rows["depot"] = rows["code"].str[:2]
    rows["price"] = rows["price"].str.removeprefix("about ").str.removesuffix(" each").astype(float)
    return rows
"""
DERIVE = """
def derive(rows):
    return rows.assign(per_kilo=rows["price"] / rows["weight"])
"""
FAR = """
import numpy as np
from sklearn.base import BaseEstimator

class Far(BaseEstimator):
    def fit(self, X, y=None):
        self.centre_ = np.median(X, axis=0)
        return self

    def score_samples(self, X):
        return -np.abs(X - self.centre_).max(axis=1)

candidates = {"far": Far()}
"""
NEW = pd.DataFrame({"weight": [20.0, 20.0], "price": [60.0, 60.0], "distance": [500.0, 5000.0], "by": "bike"})


def as_written(table):
    codes = [f"{'NW' if at % 2 else 'SE'}-{at:05}" for at in range(len(table))]
    return table.assign(code=codes, price="about " + table.price.astype(str) + " each")


@pytest.fixture
def prepared(by_hand):
    by_hand.study(parcels(200), task="anomaly", target="", anomaly=ONE_DETECTOR).given(1, 2, 3)
    return by_hand


def test_clean_and_derive_reach_the_reasons_and_the_saved_model(by_hand):
    table = parcels(200)
    table.loc[7, ["weight", "price", "by"]] = [12.0, 132.0, "bike"]  # each is ordinary, but not 11 for a kilo
    table.loc[9, "distance"] = np.nan
    settings = {"anomaly": ONE_DETECTOR, "columns": {"id": ["code"]}, "cleaning": {"outliers": {"action": "clip"}}}
    by_hand.study(as_written(table), task="anomaly", target="", **settings)
    by_hand.run(1, 2, 3, replace={"clean": CLEAN, "derive": DERIVE})
    flags = by_hand.run(4, 5, folder=FOLDER, times=2)["flags"]
    strangest = flags.to_frame().iloc[0]
    assert (strangest.name, strangest["column_1"], strangest["value_1"]) == (7, "per_kilo", "11")
    assert "SE-0" not in flags._repr_html_()

    answers = by_hand.model(trust=["cells"]).answer(as_written(NEW), reasons=1)
    assert answers["prediction"].tolist() == [0, 1] and answers["reason_1"][1] == "distance"


def test_a_column_that_the_encoders_drop_is_not_searched_whatever_their_step_is_named(by_hand):
    dropping = """
encode = ColumnTransformer([
    ("numbers", StandardScaler(), ["weight", "price"]), ("unused", "drop", ["distance", "by"])
])
preparation = Pipeline([*steps, ("my encoders", encode)])
overview = sb.describe_features(study, preparation, X, y)
"""
    by_hand.study(parcels(200), task="anomaly", target="", anomaly=ONE_DETECTOR)
    by_hand.run(1, 2, 3, replace={"preparation": dropping})
    assert "and so also “StandardScaler”" in by_hand.run(4, folder=FOLDER)["comparison"]._repr_html_()
    by_hand.run(5, folder=FOLDER)
    assert by_hand.model().answer(NEW)["score"].nunique() == 1


@pytest.mark.parametrize(
    "source",
    [
        FAR,
        "from sklearn.neighbors import LocalOutlierFactor as Own\ncandidates = {'own': Own(novelty=True)}",
        "from sklearn.svm import OneClassSVM as Own\ncandidates = {'own': Own()}",
    ],
    ids=["a class from a cell", "LocalOutlierFactor", "OneClassSVM"],
)
def test_an_own_detector_is_delivered(prepared, source):
    comparison = prepared.run(4, folder=FOLDER, replace={"candidates": source})["comparison"]
    assert "No candidate is named nearest_neighbours" in comparison._repr_html_()
    prepared.run(5, folder=FOLDER)
    model = prepared.model(trust=["cells", "sklearn.neighbors.LocalOutlierFactor", "sklearn.svm.OneClassSVM"])
    assert model.predict(NEW).tolist() == [0, 1]


def test_the_candidates_and_the_budget_are_the_notebooks(by_hand):
    by_hand.study(parcels(200), task="anomaly", target="").run(1, 2, 3)
    edits = {"candidates": "del candidates['isolation forest']\ncandidates['big'] = candidates.pop('largest value')"}
    comparison = by_hand.run(4, folder=FOLDER, after=edits | {"budget": "budget = 7"})["comparison"]
    assert by_hand.facts["model"]["detectors"] == list(by_hand.names["candidates"])
    assert "in order by “nearest neighbours”, “wider neighbourhood” and “big”" in comparison._repr_html_()
    assert "skip the encoders" not in comparison._repr_html_()
    assert len(by_hand.run(5, folder=FOLDER)["flags"].to_frame()) == by_hand.facts["anomalies"]["flagged"] == 7


def test_edits_that_would_not_reach_the_model_are_refused(prepared):
    outlier_factor = "from sklearn.neighbors import LocalOutlierFactor\ncandidates['lof'] = LocalOutlierFactor()"
    refusals = [
        (4, "open", "X['rate'] = X['price'] / X['weight']", r"def derive\(rows\):\n +rows\['rate'\] = "),
        (4, "candidates", outlier_factor, "novelty=True"),
        (4, "candidates", "candidates['mine'] = IsolationForest(n_estimators=-1)", '"mine" failed'),
        (4, "candidates", "candidates['combination'] = sb.LargestValue()", "another label"),
        (4, "candidates", "candidates.clear()", "candidates is empty"),
        (4, "budget", "rate = 0.1", "Keep one"),
        (4, "compare", "candidates['nearest neighbours'].neighbours = 3", "`candidates` was changed after"),
        (5, "open", "recipe.detectors['more'] = sb.LargestValue()", "in 04_modeling"),
    ]
    prepared.run(4, folder=FOLDER)
    for stage, cell, edit, message in refusals:
        with pytest.raises(InputError, match=message):
            prepared.run(stage, folder=FOLDER, after={cell: edit})


def test_columns_that_never_varied_or_were_always_empty_are_watched_and_named(by_hand):
    constants = {"errors": 0, "state": "ok", "fault": None, "exported": "2024-03-01"}
    by_hand.study(parcels(200).assign(**constants), task="anomaly", target="", anomaly=ONE_DETECTOR).run(1, 2, 3)
    by_hand.run(4, 5, folder=FOLDER)
    changes = [{"state": " OK", "exported": "2024-04-02"}, {"errors": 1}, {"state": "down"}, {"fault": "E17"}]
    new = pd.concat([NEW[:1].assign(**constants | change) for change in changes], ignore_index=True)
    answers = by_hand.model().answer(new, reasons=1)
    assert answers["prediction"].tolist() == [0, 1, 1, 1]
    assert answers["reason_1"].tolist()[1:] == ["errors", "state", "fault"]


def test_a_broken_constant_is_new_to_the_monitor_which_sends_the_reader_to_the_flags(by_hand, tmp_path):
    constants = {"volts": 380, "firmware": "v2"}
    by_hand.study(parcels(400).assign(**constants), task="anomaly", target="", anomaly=ONE_DETECTOR).run(1, 2, 3)
    names = by_hand.run(4, 5, folder=FOLDER)
    new = parcels(100, seed=1).assign(**constants)
    new.loc[:5, "volts"], new.loc[95:, "firmware"] = 220, "v3"
    new.to_csv(tmp_path / "new.csv", index=False)
    batch = sb.monitor_batch(names["study"], str(tmp_path / "new.csv"))
    assert batch.novelties().to_dict() == {"unseen categories": {"firmware": 6}, "new values": {"volts": 5}}
    assert sorted(batch.drift().moved) == ["firmware", "volts"]
    verdict = batch.verdict()
    assert verdict.action == "check" and verdict.next_step.startswith("Read the flagged rows")


@pytest.mark.parametrize(("task", "said"), [("anomaly", []), ("clustering", [True])])
def test_collinear_columns_count_twice_in_clusters_and_are_no_fault_among_anomalies(by_hand, task, said):
    checks = by_hand.study(parcels(100), task=task, target="").run(1, 2)["columns"].checks
    assert ["counts more than once" in one.message for one in checks.findings if one.code == "collinear"] == said
