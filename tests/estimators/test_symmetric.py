import numpy as np
import pytest
from catboost import CatBoost

from stagebook.estimators.symmetric import SymmetricBoostingClassifier, SymmetricBoostingRegressor
from unlabelled import reloaded

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=(400, 3)), RNG.integers(2, size=400)])
SIGNAL = X[:, 0] * X[:, 1] + X[:, 3]


@pytest.mark.parametrize(("loss", "cuts"), [("Logloss", [0.5]), ("MultiClass", [0, 1])])
@pytest.mark.parametrize("depth", [2, 9])
def test_the_arrays_give_catboosts_own_probabilities(loss, cuts, depth):
    codes = np.digitize(SIGNAL, cuts)
    ours = SymmetricBoostingClassifier(depth, max_iter=30).fit(X, np.array(["甲", "乙", "丙"])[codes])
    theirs = CatBoost(ours._settings(len(X)) | {"loss_function": loss}).fit(
        X, ours._coded(np.array(["甲", "乙", "丙"])[codes])
    )
    np.testing.assert_allclose(reloaded(ours).predict_proba(X), theirs.predict(X, "Probability"), atol=1e-9)


def test_amounts_far_from_zero_keep_their_small_differences():
    model = SymmetricBoostingRegressor(max_iter=300).fit(X, 1e12 + SIGNAL)
    assert np.std(model.predict(X) - 1e12 - SIGNAL) < 0.3 * SIGNAL.std()


def test_a_row_gets_the_same_answer_alone_or_in_a_batch():
    model = SymmetricBoostingRegressor(max_iter=50).fit(X, SIGNAL)
    assert [model.predict(row[None])[0] for row in X[:20]] == model.predict(X)[:20].tolist()


def test_with_nothing_to_learn_it_gives_the_mean_or_the_shares():
    flat = np.ones((4, 2))
    assert SymmetricBoostingRegressor().fit(flat, [1, 2, 3, 6]).predict(flat[:1]) == 3
    assert SymmetricBoostingRegressor().fit(X, np.full(400, 7)).predict(X[:1]) == 7
    shares = SymmetricBoostingClassifier().fit(flat, list("abbb")).predict_proba(flat[:1])
    np.testing.assert_allclose(shares, [[0.25, 0.75]])


def test_heavier_rows_count_for_more():
    twice, weights = np.tile(X, (2, 1)), np.repeat([3, 1], 400)
    model = SymmetricBoostingClassifier(max_iter=100).fit(twice, np.repeat(["a", "b"], 400), weights)
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(0.75, abs=0.02)


def test_with_no_rows_given_to_stop_on_it_holds_out_its_own():
    noise = np.random.default_rng(1).normal(size=len(X))
    stopped = SymmetricBoostingRegressor(max_iter=500, early_stopping=True, random_state=0).fit(X, noise)
    assert stopped.leaves_.shape[1] < 100
    rare = np.array(["rare", *np.where(noise[1:] > 0, "a", "b")])
    assert len(SymmetricBoostingClassifier(early_stopping=True, random_state=0).fit(X, rare).classes_) == 3
