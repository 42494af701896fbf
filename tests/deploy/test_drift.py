from dataclasses import replace

import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from simulated import features
from stagebook.deploy.drift import drift_line, output_drift
from stagebook.deploy.tally import Tally
from stagebook.drift.counts import BinCounts
from stagebook.drift.distance import column_drift, moved
from stagebook.table import conform


def tally_of(model, rows):
    table = conform(rows, model.columns, optional=model.ids)
    return Tally.of(model, table, model.answer(table))


def test_a_model_that_has_memorised_its_rows_raises_no_false_alarm_over_its_predictions(build):
    X = features(400)
    model = build(X.assign(y=X.x0 + 3 * features(400, seed=1).x0), "y", RandomForestRegressor(15, random_state=0))
    sizes = [20, 100, 2000] * 8
    tallies = [tally_of(model, features(rows, seed=seed)) for seed, rows in enumerate(sizes, 2)]
    assert sum(bool(moved(output_drift(model.training, tally))) for tally in tallies) <= 1
    assert moved(output_drift(model.training, tally_of(model, features(500, seed=99) + 2))) == ["mean prediction"]


def test_counts_add_up_over_chunks(classifier, customers):
    rows, parts = customers(90, seed=1).assign(income=lambda rows: rows.income + 3), Tally()
    for start in range(0, 90, 30):
        parts.add(tally_of(classifier, rows[start : start + 30]))
    training, tallies = classifier.training, (parts, tally_of(classifier, rows))
    pd.testing.assert_frame_equal(*(column_drift(training.bins, tally.counts) for tally in tallies))
    pd.testing.assert_frame_equal(*(output_drift(training, tally) for tally in tallies))
    assert drift_line(classifier, parts) == "Drift: “income” has moved far from training."
    assert drift_line(classifier, tally_of(classifier, rows[:5])) == "Drift: not checked on 5 rows. It takes 20."


def test_later_dates_are_named_though_they_are_no_drift(classifier, customers):
    days = pd.Series(pd.date_range("2024-01-01", periods=200))
    bins, tally = BinCounts.of(days[:100], "date"), tally_of(classifier, customers(100, seed=1))
    tally.counts["day"] = bins.count(days[100:])
    model = replace(classifier, training=replace(classifier.training, bins=classifier.training.bins | {"day": bins}))
    assert drift_line(model, tally).startswith("Drift: apart from later times in “day”, no column")
