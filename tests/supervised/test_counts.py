"""Targets that are never negative: counts, amounts that are often zero, and the floor under any candidate."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_tweedie_deviance
from sklearn.model_selection import cross_val_score

from simulated import contest, features, labels, noise
from stagebook.errors import InputError
from stagebook.estimators.wrappers import NonNegative, fit_with_metadata
from stagebook.params.modeling import EFFORTS
from stagebook.params.schema import Params
from stagebook.scoring.criterion import find_criterion
from stagebook.scoring.metrics import score
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.selection.catalogue import default_candidates, make_model

X, RNG = features(600), np.random.default_rng(0)
MEANS = np.exp(X.x0.to_numpy() - 0.5)
COUNTS = labels(RNG.poisson(MEANS).astype(float))
CLAIMS = labels(RNG.gamma(2 * RNG.poisson(MEANS / 2), 500).round())
PARAMS = Params(data="table.csv", target="y")


def test_only_counts_and_amounts_that_are_often_zero_are_judged_by_a_deviance():
    prices = np.r_[0, np.exp(9 + noise(599)).round()]
    ages, ratings = RNG.integers(0, 90, 600), RNG.binomial(10, 0.7, 600)
    chosen = [find_criterion(labels(1.0 * y), PARAMS).metric for y in (COUNTS, CLAIMS, prices, ages, ratings)]
    assert chosen == ["poisson_deviance", "tweedie_deviance", "rmse", "rmse", "rmse"]
    with pytest.raises(InputError, match="negative"):
        find_criterion(COUNTS - 1, PARAMS, "poisson_deviance")


@pytest.mark.parametrize(("name", "power"), [("poisson_deviance", 1), ("tweedie_deviance", 1.5)])
def test_a_deviance_is_scikit_learns_but_takes_a_prediction_of_zero(name, power):
    assert score(Outcome(COUNTS, MEANS), name).value == pytest.approx(mean_tweedie_deviance(COUNTS, MEANS, power=power))
    least = np.full(600, COUNTS.mean() / 100)
    assert score(Outcome(COUNTS, 0 * MEANS), name).value == pytest.approx(
        mean_tweedie_deviance(COUNTS, least, power=power)
    )


def test_the_scoring_of_a_deviance_suits_scikit_learn_and_names_the_same_score():
    scoring = find_criterion(CLAIMS, PARAMS).scoring
    assert (cross_val_score(LinearRegression(), X, CLAIMS, scoring=scoring, cv=2) < 0).all()
    assert find_criterion(CLAIMS, PARAMS, scoring).metric == "tweedie_deviance"


@pytest.mark.parametrize(("y", "kind", "unit"), [(COUNTS, "Poisson", 1), (CLAIMS, "Tweedie", 500)])
def test_the_candidates_made_for_a_target_find_its_mean_and_stay_near_its_range(y, kind, unit):
    candidates = default_candidates(y, EFFORTS["quick"])
    for label in (f"{kind} regression", f"{kind} boosting"):
        model = fit_with_metadata(candidates[label], X.to_numpy(), y)
        assert np.median(model.predict(X.to_numpy()) / (unit * MEANS)) == pytest.approx(1, abs=0.25)
        assert model.predict(np.array([[1000.0, 0, 0]]))[0] < 1.3 * y.max()
    with pytest.raises(InputError, match="has negative values"):
        make_model(kind.lower(), y - 1, EFFORTS["quick"])


def test_under_a_deviance_the_floor_is_what_the_lowest_rows_average():
    """The line runs from -1.8 to 6.3. Its two lowest rows, both 0, are pooled with one of the usual size, 9."""
    rows = np.arange(4.0)[:, None]
    model = NonNegative(LinearRegression(), above_zero=True).fit(rows, [0, 0, 0, 9])
    assert model.predict(rows) == pytest.approx([3, 3, 3.6, 6.3])
    assert contest({"line": LinearRegression()}, X, COUNTS, metric="poisson_deviance").outcome.predicted.min() > 0.05


def test_no_candidate_predicts_below_zero_unless_the_target_does_or_it_is_allowed():
    line = {"line": LinearRegression()}
    assert contest(line, X, COUNTS).outcome.predicted.min() == 0
    assert contest(line, X, COUNTS, allow_negative=True).outcome.predicted.min() < 0
    assert contest(line, X, COUNTS - 0.01).outcome.predicted.min() < -0.01
