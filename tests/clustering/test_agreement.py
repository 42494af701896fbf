import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from stagebook.clustering.agreement import compare_with_labels, rand_score


def test_the_confusion_table_skips_gaps_and_leans_on_the_diagonal():
    agreement = compare_with_labels(pd.Series([1, 1, 2, 2, 2, 1]), pd.Series(["z", "z", "a", "a", "z", None], name="y"))
    assert agreement.to_frame().to_numpy().tolist() == [[2, 1], [0, 2]]
    assert agreement.adjusted_rand == pytest.approx(adjusted_rand_score(list("zzaaz"), [1, 1, 2, 2, 2]))


def test_the_interval_holds_the_true_index_about_95_times_in_100():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        truth = rng.integers(2, size=150)
        score = rand_score(pd.Series(truth), truth ^ (rng.random(150) < 0.15), pd.Series(range(150)))
        covered.append(score.low <= (1 - 2 * 0.15) ** 2 <= score.high)
    assert np.mean(covered) >= 0.85
