import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline

from stagebook.clustering.evaluation import check_clusters_hold, check_refit, score_clusters, summarise_clusters
from stagebook.clustering.profiles import profile_clusters
from stagebook.estimators.clusterers.clusterer import Clusterer
from stagebook.estimators.clusterers.space import Space
from stagebook.params.modeling import EFFORTS
from stagebook.site.front import Front
from unlabelled import blobs, frame, preparation_for

ROWS, GROUPS = blobs((150, 100, 50))
VALIDATION = {"silhouette": {"value": 0.8, "low": 0.78, "high": 0.82}, "valley": {"value": 1, "low": 0.9, "high": 1}}


def fitted(clusters=3):
    return Pipeline(
        [("space", Space(preparation_for(ROWS))), ("cluster", Clusterer(KMeans(clusters, random_state=0)))]
    ).fit(ROWS[:200])


def board_for(test, labels=None):
    return score_clusters(fitted(), ROWS[:200], test, ROWS.index.to_series(), labels, VALIDATION, EFFORTS["quick"])


def test_real_clusters_beat_the_cloud_on_new_rows_and_fill_the_front_page():
    board = board_for(ROWS[200:], pd.Series(GROUPS, ROWS.index))
    assert board.test["silhouette"].low > board.baseline["silhouette"].high
    assert [board.test[name].value for name in ("valley", "stability", "adjusted_rand")] == [1, 1, 1]
    assert not check_clusters_hold(board, natural=True)[0].findings
    facts = summarise_clusters(
        {"name": "k-means", "natural": True}, board, profile_clusters(ROWS, pd.Series(GROUPS + 1))
    )
    front = Front("s", facts | {"findings": []})
    assert (front.verdict, len(front.scores)) == ("The rows form 3 clusters.", 3)
    assert [line["size"] for line in front.drivers] == [150, 100, 50]


def test_new_rows_that_fall_between_the_clusters_are_noticed():
    between = frame(np.random.default_rng(0).normal(5, 0.6, (100, 2))).set_axis(ROWS.index[200:])
    assert check_clusters_hold(board_for(between), natural=True)[0].findings
    assert check_clusters_hold(board_for(between), natural=False) == []


def test_two_test_rows_give_a_silhouette_and_leave_the_rest_undefined():
    scores = board_for(ROWS[200:202]).to_dict()["test"]
    assert [score["value"] is None for score in scores.values()] == [False, True, True]


def test_a_refit_with_other_clusters_is_noticed():
    assert check_refit(fitted(), fitted(2), ROWS).findings
    assert not check_refit(fitted(), fitted(), ROWS).findings
