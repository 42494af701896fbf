import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError

FOLDER = "clustering"
ONLY_K_MEANS = {"method": "k_means", "max_clusters": 3}
CLEAN = """
def clean(rows):
    rows["ward"] = rows["code"].str[:2]
    rows["price"] = rows["price"].str.removeprefix("about ").str.removesuffix(" each").astype(float)
    return rows
"""
DERIVE = """
def derive(rows):
    return rows.assign(total=rows["price"] * rows["items"])
"""
HALVES = """
from sklearn.base import BaseEstimator, ClusterMixin

class Halves(ClusterMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.labels_ = (X[:, 0] > 0).astype(int)
        return self

candidates = {"halves": Halves()}
"""


def orders(rows=150, seed=0):
    """Two thirds are small and cheap, and the others large and dear."""
    rng = np.random.default_rng(seed)
    large = np.arange(rows) % 3 == 0
    price = np.where(large, 50, 10) + rng.normal(0, 2, rows)
    return pd.DataFrame({"price": price.round(2), "items": (np.where(large, 40, 8) + rng.normal(0, 1, rows)).round(1)})


def as_written(table):
    codes = [f"{'NW' if price > 30 else 'SE'}-{at:05}" for at, price in enumerate(table.price)]
    return table.assign(code=codes, price="about " + table.price.astype(str) + " each")


@pytest.fixture
def prepared(by_hand):
    by_hand.study(orders(), task="clustering", target="", clustering=ONLY_K_MEANS).given(1, 2, 3)
    return by_hand


def test_clean_and_derive_reach_the_profiles_and_the_saved_model(by_hand):
    table = orders()
    table.loc[4, "items"] = np.nan
    by_hand.study(as_written(table), task="clustering", target="", clustering=ONLY_K_MEANS, columns={"id": ["code"]})
    by_hand.run(1, 2, 3, replace={"clean": CLEAN, "derive": DERIVE})
    evaluation = by_hand.run(4, 5, folder=FOLDER, times=2)["evaluation"]
    np.testing.assert_allclose(evaluation.rows["total"], table["price"] * table["items"])
    assert evaluation.clusters.tolist() == np.where(table.price > 30, 2, 1).tolist()
    profile = evaluation.profiles().profile().set_index("Median or share")
    assert float(profile.loc["total", "Cluster 2"]) == pytest.approx(table.prod(axis=1)[::3].median(), abs=10)
    assert profile.loc["ward is “SE”", "Cluster 1"] == "100%"
    assert "NW-0" not in evaluation.profiles()._repr_html_()

    new = as_written(orders(6, seed=1))
    answers = by_hand.model(trust=["cells"]).answer(new, reasons=1)
    assert answers["prediction"].tolist() == [2, 1, 1, 2, 1, 1] and set(answers["reason_1"]) <= set(new)


def test_corrected_and_dropped_rows_reach_the_page(by_hand):
    by_hand.study(orders(), task="clustering", target="", clustering=ONLY_K_MEANS)
    first, second = by_hand.run(1)["train"].index[:2]
    by_hand.run(2, after={"open": f"train = train.drop(index={first})\ntrain.loc[{second}, 'items'] = 9.25"})
    by_hand.run(3)
    rows = by_hand.run(4, 5, folder=FOLDER)["evaluation"].rows
    assert len(rows) == 149 and first not in rows.index and rows.loc[second, "items"] == 9.25
    assert len(pd.read_csv(by_hand.root / "runs/s.draft/clusters.csv")) == 150


def test_own_candidates_join_the_method_of_the_parameters_and_none_goes_in_silence(prepared):
    added = """
from sklearn.cluster import DBSCAN, HDBSCAN
candidates |= {"DBSCAN": DBSCAN(0.5), "HDBSCAN": HDBSCAN(20), "wide": DBSCAN(99)}
"""
    comparison = prepared.run(4, folder=FOLDER, after={"candidates": added})["comparison"]
    assert set(comparison.to_frame()["method"]) == {"k-means", "DBSCAN", "HDBSCAN"}
    page = comparison._repr_html_()
    assert "which leaves out “Gaussian mixture”" in page and "no score for “wide”" in page


@pytest.mark.parametrize(
    "source",
    [
        HALVES,
        *(f"from sklearn.cluster import *\ncandidates = {{'own': {one}}}" for one in ("HDBSCAN(20)", "DBSCAN(0.5)")),
    ],
    ids=["a class from a cell", "HDBSCAN", "DBSCAN"],
)
def test_an_own_method_is_delivered(prepared, source):
    prepared.run(4, 5, folder=FOLDER, replace={"candidates": source})
    model = prepared.model(trust=["cells", "sklearn.cluster.HDBSCAN", "sklearn.cluster.DBSCAN"])
    assert model.predict(orders(6, seed=1)).tolist() == [2, 1, 1, 2, 1, 1]


def test_the_number_of_clusters_can_be_set_or_overruled_in_the_notebook(prepared):
    asked = "comparison = sb.compare_clusterers(study, candidates, X, space=space, n_clusters=4, max_clusters=2)"
    assert prepared.run(4, folder=FOLDER, replace={"compare": asked})["comparison"].n_clusters == 4
    prepared.run(4, 5, folder=FOLDER, after={"compare": "comparison = comparison.choose('k-means', 3)"})
    assert set(prepared.model().predict(orders())) == {1, 2, 3}


def test_edits_that_would_not_reach_the_model_are_refused(prepared):
    refusals = [
        (4, "open", "X['total'] = X['price'] * X['items']", r"def derive\(rows\):\n +rows\['total'\] = "),
        (4, "space", "X = X.head(50)", "changed which rows"),
        (4, "space", "preparation.set_params(impute__numbers='mean')", "`preparation` was changed after"),
        (4, "candidates", "candidates['mine'] = KMeans", "with its brackets"),
        (4, "candidates", "candidates['mine'] = sb.LargestValue()", "no fit_predict"),
        (4, "candidates", "candidates['mine'] = KMeans(init='best')", '"mine" failed'),
        (4, "candidates", "from sklearn.cluster import Birch\ncandidates['b'] = Birch()", '"b" could not be delivered'),
        (4, "compare", "del candidates['Ward']", "`candidates` was changed after"),
        (4, "compare", "comparison.choose('k-means', 9)", "for 2 and 3 clusters"),
        (4, "space", "sb.compare_clusterers(study, {}, X, space=space, n_clusters=1)", "clusters"),
        (5, "open", "recipe.set_params(cluster__method__n_clusters=5)", "in 04_modeling"),
        (5, "open", "X['price'] = 0.0", "def derive"),
    ]
    prepared.run(4, folder=FOLDER)
    for stage, cell, edit, message in refusals:
        with pytest.raises(InputError, match=message):
            prepared.run(stage, folder=FOLDER, after={cell: edit})


def test_a_table_with_no_numbers_draws_no_means(by_hand):
    kinds = np.arange(120) % 2
    table = pd.DataFrame({name: np.where(kinds, "one", "other") for name in "abc"}).assign(d=list("xyz") * 40)
    by_hand.study(table, task="clustering", target="", clustering=ONLY_K_MEANS, cleaning={"duplicates": "keep"})
    by_hand.run(1, 2, 3)
    assert by_hand.run(4, 5, folder=FOLDER)["means"].empty


def test_wild_rows_have_no_say_but_get_a_cluster(by_hand):
    group = np.arange(60) % 3
    points = np.array([[20, 20], [28, 20], [20, 28]])[group] + np.random.default_rng(0).normal(size=(60, 2))
    points[:3] = [900, 700], [-400, 20], [5000, 21]
    table = pd.DataFrame(points.round(2), columns=["a", "b"])
    by_hand.study(table, task="clustering", target="", clustering=ONLY_K_MEANS).run(1, 2, 3)
    evaluation = by_hand.run(4, 5, folder=FOLDER)["evaluation"]
    found = evaluation.clusters
    assert (len(found), found.nunique(), len(set(zip(group[3:], found.iloc[3:], strict=True)))) == (60, 3, 3)
    assert "3 rows lie far beyond all others in “a” and “b”" in repr(evaluation.check())
