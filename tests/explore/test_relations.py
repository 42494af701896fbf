import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from stagebook.explore import relate_to_target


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
