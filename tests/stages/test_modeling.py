"""The splitter, the scorer and the candidates are the analyst's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from stagebook.deploy.drift import input_drift, output_drift
from stagebook.deploy.tally import Tally
from stagebook.drift.distance import moved
from stagebook.errors import InputError
from stagebook.table import conform


@pytest.fixture
def grouped(by_hand, loans):
    table = loans(240).assign(weight=np.arange(240) % 3 + 1)
    by_hand.study(table, columns={"group": "shop", "weight": "weight"}).given(1, 2, 3)
    return table.set_axis(table.index + 1)


@pytest.mark.parametrize("cv", ["cv", "KFold(3, shuffle=True)", "GroupKFold(3)", "LeaveOneGroupOut()", "3"])
def test_any_splitter_keeps_groups_whole_and_a_plain_array_loses_no_weight(by_hand, grouped, cv):
    edit = f"from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut\ncv = {cv}\ny = y.to_numpy()"
    names = by_hand.run(4, after={"cv": edit})
    shops, validation = grouped.shop[names["X"].index].to_numpy(), names["study"].read("validation")
    assert all(not set(shops[fit]) & set(shops[scored]) for fit, scored in names["leaderboard"]._contest.folds)
    rows = validation.index.get_level_values("row")
    assert validation.index.get_level_values("weight").tolist() == grouped.weight[rows].tolist()


def test_the_studys_splitter_and_recipe_work_with_scikit_learn(by_hand, grouped):
    names = by_hand.run(4)
    X, y, cv = names["X"], names["y"], names["cv"]
    assert X.index.equals(y.index) and pd.crosstab(X.city, y > 1).to_numpy().sum() == len(X)
    scores = cross_val_score(names["study"].read("recipe"), X, y, cv=cv, scoring=names["scoring"])
    assert len(scores) == cv.get_n_splits() and (scores < 0).all()
    shops = grouped.shop[X.index].to_numpy()
    assert all(not set(shops[fit]) & set(shops[scored]) for fit, scored in cv.split(X))


def test_positions_that_part_a_group_are_refused(by_hand, grouped):
    with pytest.raises(InputError, match="keep copies and groups whole"):
        by_hand.run(4, after={"cv": "cv = [(range(0, 100), range(100, len(X)))]"})


def test_a_scorer_from_a_cell_chooses_the_model_and_is_scored_on_the_test_rows(by_hand, loans):
    table = loans(240)
    by_hand.study(table.assign(y=np.where(table.debt > 30, "bad", "good"))).given(1, 2, 3)
    scorer = """
from sklearn.metrics import make_scorer
def missed(truth, called):
    return ((truth == "bad") & (called == "good")).mean() + 0.5
scoring = make_scorer(missed, greater_is_better=False)
"""
    by_hand.run(4, after={"cv": scorer})
    assert by_hand.facts["model"]["metric"] == "neg_own_missed"
    names = by_hand.run(5)
    called = names["evaluation"].model.predict(names["X_test"])
    expected = -((names["y_test"] == "bad") & (called == "good")).mean() - 0.5
    assert by_hand.facts["test"]["neg_own_missed"]["value"] == pytest.approx(expected)


def test_the_candidates_are_taken_as_they_stand_and_a_search_shows_its_settings(by_hand):
    edit = """
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
candidates["grid"] = GridSearchCV(Ridge(), {"alpha": [0.371, 1e9]}, cv=3)
candidates["lazy"] = DummyRegressor()
"""
    by_hand.given(1, 2, 3)
    names = by_hand.run(4, after={"candidates": edit, "compare": "leaderboard = leaderboard.choose('grid')"})
    assert set(by_hand.facts["model"]["candidates"]) - {"blend"} == {"ridge regression", "grid", "lazy", "baseline"}
    assert "The search in “grid” chose alpha = 0.371" in names["leaderboard"]._repr_html_()
    assert by_hand.facts["model"]["name"] == "grid"
    with pytest.raises(InputError, match='Did you mean "grid"'):
        names["leaderboard"].choose("gird")
    by_hand.run(5)
    assert by_hand.facts["model"] == {"settings": {"alpha": 0.371}}


def test_a_recipe_that_is_changed_in_the_evaluation_is_delivered_and_named_as_changed(by_hand):
    edit = "from sklearn.dummy import DummyRegressor\nrecipe.set_params(model=DummyRegressor())"
    by_hand.given(1, 2, 3, 4)
    names = by_hand.run(5, after={"open": edit})
    assert "changed" in by_hand.facts["model"]["name"] and "was changed" in names["evaluation"]._repr_html_()
    assert np.ptp(names["model"].predict(names["X"])) == 0


def test_a_threshold_from_the_notebook_reaches_the_model(by_hand, loans):
    table = loans(240)
    by_hand.study(table.assign(y=np.where(table.y > 5, "bad", "good"))).given(1, 2, 3, 4)
    names = by_hand.run(5, replace={"threshold": "rule = sb.choose_threshold(study, 0.1)"})
    answers = by_hand.model().answer(names["X_test"])
    assert ((answers.prediction == "bad") == (answers.probability_bad >= 0.1)).all()
    assert answers.probability_bad.between(0.1, 0.5).any() and "0.1" in repr(names["rule"])


def test_the_regression_table_takes_a_fit_of_fewer_terms_and_refuses_another_regression(by_hand):
    by_hand.given(1, 2, 3, 4)
    names = by_hand.run(5)
    design, sm = names["design"], names["sm"]
    fit = sm.OLS(design.y, design.X[["intercept", "debt"]]).fit(cov_type="HC3")
    table = design.table(fit)
    assert table.to_frame().value.tolist() == pytest.approx(fit.params.tolist())
    assert "Standard errors are of type HC3." in table.diagnostics
    with pytest.raises(InputError, match=r"fit\.summary"):
        design.table(sm.OLS(design.y**2, design.X).fit())


def growing(time):
    rng = np.random.default_rng(0)
    day, size = np.arange(1500), rng.normal(size=1500)
    rows = pd.DataFrame(
        {"day": np.datetime64("2022-01-01") + day if time == "date" else day // 10, "size": size.round(3)}
    )
    return rows.assign(y=(20 + day / 40 + 3 * np.abs(size) + rng.normal(size=1500)).round(2))


@pytest.mark.parametrize("time", ["date", "number"])
def test_a_study_that_is_split_by_time_carries_a_steady_trend_on_and_says_how_far(by_hand, time):
    rows = growing(time)
    by_hand.study(rows[:600], columns={"time": "day"}, modeling={"effort": "quick", "models": ["kernel"]}).run(1, 2)
    assert "a straight trend foretold" in by_hand.run(3)["overview"]._repr_html_()
    names = by_hand.run(4, 5)
    guess = (names["y_test"] - names["y"].quantile(0.5, interpolation="lower")).abs().mean()
    assert by_hand.facts["baseline"]["mae"]["value"] == pytest.approx(guess)
    model = by_hand.model()
    assert "carries a straight trend on past its last “day”" in model.sentence()
    assert (model.predict(rows[600:900]) - rows.y[600:900]).mean() == pytest.approx(0, abs=0.5)
    soon, late = (conform(part, model.columns) for part in (rows[600:900], rows[1100:]))
    soon, late = (Tally.of(model, table, model.answer(table)) for table in (soon, late))
    assert (moved(input_drift(model, soon)), moved(output_drift(model.training, soon))) == ([], [])
    assert moved(input_drift(model, late)) == ["day"]
    assert late.beyond_trend["day"] == pytest.approx(300, abs=10) and "trend has stopped" in late.lines()[-1]


def test_no_trend_is_claimed_where_the_encoder_stops_at_the_last_date(by_hand):
    by_hand.study(growing("date")[:600], columns={"time": "day"}).run(1, 2)
    edit = "encode.transformers[3][1].set_params(calendarparts__ahead=())"
    assert "the latest level foretold" in by_hand.run(3, after={"encode": edit})["overview"]._repr_html_()
    by_hand.run(4, 5)
    assert "carries no trend" in by_hand.model().sentence()


def test_a_wild_value_among_the_test_rows_does_not_spoil_the_delivered_model(by_hand):
    rows = growing("date")
    rows.loc[590, "y"] *= 100
    by_hand.study(rows[:600], columns={"time": "day"}).run(1, 2, 3, 4, 5)
    assert by_hand.facts["rows"]["used"] == 599
    assert (by_hand.model().predict(rows[600:900]) - rows.y[600:900]).abs().mean() < 2.5
