import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris

from stagebook.explore import relate_to_target
from stagebook.explore.association import rank_tests


def test_iris_has_its_published_kruskal_wallis_statistics():
    found = relate_to_target(load_iris(as_frame=True).frame, "target", {"target": "category"}).to_frame()
    assert found.statistic.tolist() == pytest.approx([131.19, 130.41, 96.937, 63.571], abs=0.01)


def test_numbers_dates_and_categories_rank_by_the_variation_that_they_explain():
    rng = np.random.default_rng(0)
    x, day, level = rng.normal(size=(3, 3000))
    frame = pd.DataFrame({"noise": rng.normal(size=3000), "x": x, "level": np.where(level > 0, "up", "down")})
    frame["day"] = pd.Timestamp("2024") + pd.to_timedelta(day * 99, "D")
    frame["y"] = -3 * x + 2 * np.sign(level) + day + rng.normal(size=3000)
    found = relate_to_target(frame, "y")
    assert found.ranked == ["x", "level", "day", "noise"]
    assert found.tests.strength.tolist() == pytest.approx(np.sqrt(np.array([9, 4, 1, 0]) / 15), abs=0.05)
    assert found.tests["shape"].tolist()[:3] == ["falling", "", "rising"]


@pytest.mark.parametrize("as_classes", [False, True])
def test_a_relation_that_falls_and_then_rises_is_found(as_classes):
    x = np.random.default_rng(0).normal(size=500)
    found = relate_to_target(pd.DataFrame({"x": x, "y": x**2 > 1 if as_classes else x**2}), "y")
    assert (found.tests["shape"]["x"], found.tests.strength["x"] > 0.7) == ("curved", True)


def test_few_discoveries_are_false():
    rng = np.random.default_rng(0)
    shares = []
    for _ in range(10):
        frame = pd.DataFrame(rng.normal(size=(300, 100)))
        frame["y"] = frame.iloc[:, :5].sum(axis=1)
        found = relate_to_target(frame, "y").tests.query("clear").index.astype(int)
        assert set(range(5)) <= set(found)
        shares.append(np.mean(found >= 5))
    assert np.mean(shares) < 0.08


def test_a_sample_of_rows_is_stated():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100_500, 2)), columns=["x", "y"])
    assert "100,000 of the 100,500 rows" in relate_to_target(frame, "y")._repr_html_()


def test_yes_is_drawn_even_as_the_majority_unless_another_class_is_named():
    frame = pd.DataFrame({"x": np.arange(40.0) % 7, "got": ["是"] * 30 + ["否"] * 10})
    assert relate_to_target(frame, "got").target.values.mean() == 0.75
    assert relate_to_target(frame, "got", positive="否").target.labels == ("是", "否")


@pytest.mark.parametrize("kind", ["number", "category"])
def test_rows_repeated_within_groups_are_worth_one_each(kind):
    rng = np.random.default_rng(0)
    once = pd.DataFrame({"x": rng.integers(0, 3, 40), "y": rng.normal(size=40)})
    rows = once.loc[once.index.repeat(25)]
    single = relate_to_target(once, "y", {"x": kind}).to_frame().iloc[0]
    grouped = relate_to_target(rows, "y", {"x": kind}, groups=rows.index).to_frame().iloc[0]
    tries = 2 if single.test == "Spearman" else 1  # with more rows, a number is tested in bands too
    assert (grouped.worth, grouped.p) == pytest.approx((40, tries * single.p), rel=0.05)


@pytest.mark.parametrize(("p", "clear"), [([0.04, 0.045], [False, False]), ([0.01, 0.045], [True, True])])
def test_nothing_is_clear_unless_one_relation_is_so_with_a_margin(p, clear):
    assert rank_tests(pd.DataFrame({"p": p, "strength": 0.2})).clear.tolist() == clear


def test_finding_nothing_says_what_could_be_missed():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(787, 2)), columns=["x", "y"])
    assert "weaker than about 0.11" in repr(relate_to_target(noise, "y"))  # tanh((2.241 + 0.842) / √784)
    assert "even a strong relation could go unseen" in repr(relate_to_target(noise.tail(15), "y"))


def test_q_follows_the_p_that_is_shown():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(200, 8))).add_prefix("x")
    rows = rows.join(pd.DataFrame(rng.choice(["a", "b"], (200, 8))).add_prefix("c"))
    found = relate_to_target(rows, "c0")
    assert found.tests.q.tolist() == pytest.approx(stats.false_discovery_control(found.tests.p))
    assert "its p is doubled" in found._repr_html_()


@pytest.mark.parametrize(("target", "is_dotted"), [("amount", False), ("class", True)])
def test_the_key_names_only_marks_that_are_drawn(target, is_dotted):
    rows = pd.DataFrame({"x": np.arange(80) / 3, target: np.arange(80) >= 40 if is_dotted else np.arange(80) ** 2})
    page = relate_to_target(rows, target, {"x": "number"})._repr_html_()
    assert ("dotted line" in page, "A band or a box" in page) == (is_dotted, not is_dotted)
