import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline

from stagebook.clustering.evaluation import check_clusters_hold, check_refit, score_clusters
from stagebook.clustering.profiles import profile_clusters
from stagebook.clustering.summary import summarise_clusters
from stagebook.estimators.clusterers.clusterer import Clusterer
from stagebook.estimators.clusterers.space import Space
from stagebook.params.modeling import EFFORTS
from stagebook.scoring.intervals import Score
from stagebook.scoring.scorecard import Scorecard
from stagebook.site.front import Front
from unlabelled import blobs, frame, preparation_for

ROWS, GROUPS = blobs((150, 100, 50))
VALIDATION = {"silhouette": {"value": 0.8, "low": 0.78, "high": 0.82}, "valley": {"value": 1, "low": 0.9, "high": 1}}
NATURAL = {"name": "k-means", "natural": True, "deciding": "silhouette", "natural_clusters": 3}
CUT = {"name": "k-means", "natural": False, "deciding": "valley", "natural_clusters": None}
PROFILES = profile_clusters(ROWS, pd.Series(GROUPS + 1))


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
    assert not check_clusters_hold(board, NATURAL)[0].findings
    facts = summarise_clusters(NATURAL, board, PROFILES)
    assert (facts["conclusion"], facts["headline"]) == ("better", ["silhouette", "adjusted_rand", "valley"])
    front = Front("s", facts | {"findings": []})
    assert (front.verdict, len(front.scores)) == ("The rows form 3 clusters.", 3)
    assert [line["size"] for line in front.drivers] == [150, 100, 50]


def test_new_rows_that_fall_between_the_clusters_are_noticed():
    between = frame(np.random.default_rng(0).normal(5, 0.6, (100, 2))).set_axis(ROWS.index[200:])
    assert check_clusters_hold(board_for(between), NATURAL)[0].findings
    assert check_clusters_hold(board_for(between), CUT) == []


def test_two_test_rows_give_a_silhouette_and_leave_the_rest_undefined():
    scores = board_for(ROWS[200:202]).to_dict()["test"]
    assert [score["value"] is None for score in scores.values()] == [False, True, True]


def test_a_refit_with_other_clusters_is_noticed():
    assert check_refit(fitted(), fitted(2), ROWS).findings
    assert not check_refit(fitted(), fitted(), ROWS).findings


TIGHTER, NO_DIP = Score(0.194, 0.175, 0.212), Score(0, 0, 0.05)


@pytest.mark.parametrize(
    ("choice", "silhouette", "valley", "first", "conclusion", "words"),
    [
        (
            CUT,
            TIGHTER,
            NO_DIP,
            "valley",
            "not_better",
            "tighter than that cloud's pieces (silhouette 0.19 against 0.14)",
        ),
        (CUT, TIGHTER, Score(0, 0, 0.6), "valley", "cannot_tell", "cannot tell"),
        (CUT, TIGHTER, Score(0.9), "valley", "cannot_tell", "0.90 deep, against 0.00"),
        (CUT, TIGHTER, Score(0.3, 0.1, 0.5), "valley", "better", "fall short of natural groups"),
        (NATURAL, TIGHTER, NO_DIP, "valley", "not_better", "do not hold on the test rows"),
        (NATURAL, Score(0.3, 0.1, 0.5), Score(np.nan), "silhouette", "cannot_tell", "is 0.30, against 0.14"),
    ],
)
def test_the_verdict_follows_the_first_score(choice, silhouette, valley, first, conclusion, words):
    cloud = {"silhouette": Score(0.138, 0.123, 0.153), "valley": NO_DIP}
    scores = {"silhouette": silhouette, "valley": valley}
    facts = summarise_clusters(choice, Scorecard("", scores, cloud, scores), PROFILES)
    assert (facts["headline"][0], facts["conclusion"]) == (first, conclusion)
    assert words in f"{facts['verdict']} {facts['answer']}" and facts["next_step"]


def test_clusters_that_fade_are_not_said_to_hold():
    test = {"silhouette": Score(0.3, 0.28, 0.32), "valley": Score(0.14, 0.1, 0.18)}
    cloud, before = {"silhouette": Score(0.1, 0.09, 0.11), "valley": NO_DIP}, Score(0.8, 0.7, 0.9)
    board = Scorecard("", test, cloud, dict.fromkeys(test, before))
    assert check_clusters_hold(board, NATURAL)[0].findings
    assert "do not hold" in summarise_clusters(NATURAL, board, PROFILES)["verdict"]
