import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.trees import MultiwayTree, describe_tree
from stagebook.trees.multiway import _pessimistic_errors


def test_gains_on_the_weather_table_are_the_published_ones(weather):
    gains = describe_tree(MultiwayTree("gain").fit(*weather)).gains
    assert gains["gain"].round(3).to_dict() == {
        "outlook": 0.247,
        "humidity": 0.152,
        "windy": 0.048,
        "temperature": 0.029,
    }
    assert gains.loc["outlook", "gain ratio"] == pytest.approx(0.156, abs=5e-4)


@pytest.mark.parametrize("criterion", ["gain", "gain_ratio"])
def test_the_weather_tree_has_five_leaves_and_no_errors(weather, criterion):
    tree = MultiwayTree(criterion).fit(*weather)
    assert tree.score(*weather) == 1
    assert set(describe_tree(tree).to_frame()["if"]) >= {
        "outlook is sunny and humidity is high",
        "outlook is rain and windy is yes",
    }
    assert len(describe_tree(tree).to_frame()) == 5


def test_gain_ratio_resists_a_column_with_many_levels(weather):
    X, y = (pd.concat([part] * 2, ignore_index=True) for part in weather)
    X = pd.DataFrame(
        {"day": [f"day {at % 14}" for at in range(28)], "sign": y.mask(y.index == 0, "P"), "windy": X.windy}
    )
    first = {name: describe_tree(MultiwayTree(name).fit(X, y)).gains.index[0] for name in ("gain", "gain_ratio")}
    assert first == {"gain": "day", "gain_ratio": "sign"}


def test_pessimistic_error_rates_are_those_of_the_voting_example():
    counts = np.array([[6.0, 0], [9, 0], [1, 0]])
    assert _pessimistic_errors(counts, 0.25) / counts.sum(axis=1) == pytest.approx([0.206, 0.143, 0.75], abs=1e-3)


def test_pruning_leaves_a_smaller_tree_that_is_closer_to_the_truth(loans):
    X, y, risky = loans
    grown, pruned = MultiwayTree("gain").fit(X, y), MultiwayTree("gain_ratio").fit(X, y)
    assert len(pruned.rows_) < len(grown.rows_) / 4
    assert ((pruned.predict(X) == "failed") == risky).mean() > 0.98


def test_a_new_level_gets_the_answer_of_the_node_where_it_stops(weather):
    X, y = weather
    chances = MultiwayTree().fit(X, y).predict_proba(X.head(1).assign(outlook="fog"))
    assert chances[0] == pytest.approx([5 / 14, 9 / 14], abs=0.01)


def test_no_class_is_ever_impossible(weather):
    chances = MultiwayTree("gain").fit(*weather).predict_proba(weather[0])
    assert chances.min() > 0.05
    assert chances.sum(axis=1) == pytest.approx(1)


def test_a_weight_counts_as_copies_do(weather):
    X, y = weather
    weights = np.arange(14) % 3 + 1
    copied = MultiwayTree("gain").fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    assert MultiwayTree("gain").fit(X, y, weights).gains_ == pytest.approx(copied.gains_)


def test_an_unknown_criterion_is_refused(weather):
    with pytest.raises(InputError, match='Did you mean "gain_ratio"'):
        MultiwayTree("gainratio").fit(*weather)
