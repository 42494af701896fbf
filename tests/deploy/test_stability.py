"""PSI on the monitor page."""

from math import log
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stagebook.deploy.batch import score_batch
from stagebook.deploy.changes import compare_columns, compare_predictions
from stagebook.deploy.model import load_model
from stagebook.deploy.scores import score_bins
from stagebook.deploy.stability import Indices, about_columns, about_scores
from stagebook.drift.psi import Psi
from stagebook.scoring.outcome import Outcome

FIXTURES = Path(__file__).parents[1] / "fixtures"


def batch_of(model, rows, folder):
    rows.to_csv(folder / "new.csv", index=False)
    return score_batch(model, folder / "new.csv")


def by_hand(old, new):
    return sum((after - before) * log(after / before) for before, after in zip(old, new, strict=True))


def test_a_column_and_the_score_agree_with_a_calculation_in_pandas(classifier, customers, tmp_path):
    old, new = customers(800), customers(900, seed=1).assign(income=lambda rows: rows.income + 1)
    classifier.save(tmp_path / "m.skops")
    model = load_model(tmp_path / "m.skops")
    batch = batch_of(model, new, tmp_path)

    def in_tenths(old, new):
        edges = [-np.inf, *np.quantile(old, np.arange(1, 10) / 10, method="lower"), np.inf]
        return by_hand(*(pd.cut(side, edges).value_counts(normalize=True, sort=False) for side in (old, new)))

    assert compare_columns(batch).to_dict()["columns"]["income"]["psi"] == pytest.approx(
        in_tenths(old.income, new.income), abs=0.01
    )
    expected = in_tenths(*(model.answer(rows)["probability_yes"] for rows in (old, new)))
    shift = compare_predictions(batch)
    assert shift.to_dict()["scores"]["mean probability of “yes”"]["psi"] == pytest.approx(expected, abs=0.01)
    assert "The PSI of the probability of “yes” is" in shift._repr_html_()


def test_a_small_batch_is_told_how_much_of_its_psi_is_noise(regressor, customers, tmp_path):
    drift = compare_columns(batch_of(regressor, customers(25, seed=1), tmp_path))
    assert not drift.moved and drift.to_frame()["psi"].max() > 0.25
    assert "chance alone can give a PSI" in drift._repr_html_() and "look at the bins" not in drift._repr_html_()


def test_where_psi_and_the_test_differ_the_page_says_why():
    low, high = (Psi(["a", "b"], np.array([5000, 5000]), np.array([n, 10_000 - n])) for n in (6000, 8000))
    said = about_columns(Indices({"x": low, "y": high}), ["x"])[0]
    assert "does not undo the move in “x”" in said and "no clear move in “y”" in said
    assert about_columns(Indices({"x": low, "y": high}), ["y"])[0] == "The highest PSI is 0.416, for “y”."
    assert "does not undo" in about_scores(Indices({"score": low}), has_shifted=True)[0]
    assert "mean alone" in about_scores(Indices({"score": high}), has_shifted=False)[0]


@pytest.mark.parametrize(("spread", "counted"), [(1.0, 400), (1.5, 300)])
def test_out_of_fold_scores_stand_in_for_those_of_a_model_that_has_memorised(regressor, spread, counted):
    answers = pd.DataFrame({"prediction": np.linspace(-spread, spread, 400)})
    held_out = Outcome(pd.Series(np.zeros(300)), np.linspace(-1, 1, 300))
    assert sum(score_bins(regressor.predictor, answers, held_out)["mean prediction"].counts) == counted


@pytest.mark.parametrize("task", ["classification", "regression", "anomaly"])
def test_an_earlier_model_has_a_psi_for_each_column_and_says_why_its_score_has_none(task):
    file = FIXTURES / f"format1/models/example-{task}.skops"
    batch = score_batch(load_model(file), file.with_suffix(".rows.csv"))
    assert compare_columns(batch).to_frame()["psi"].notna().all()
    assert "an earlier release saved this model" in compare_predictions(batch)._repr_html_()


def test_an_earlier_models_clusters_have_a_psi_from_their_shares():
    file = FIXTURES / "format1/models/example-clustering.skops"
    shift = compare_predictions(score_batch(load_model(file), file.with_suffix(".rows.csv")))
    expected = by_hand(shift.lines["before"], shift.lines["after"])
    assert shift.to_dict()["scores"]["prediction"]["psi"] == pytest.approx(expected, abs=1e-6)
