import numpy as np
import pytest
from scipy.special import expit

from stagebook.scoring.estimates import average_precision, roc_auc
from stagebook.scoring.intervals import area_score


def drawn(rng, rows, spread):
    scores = 2.5 * rng.normal(size=rows) - 1
    return rng.random(rows) < expit(scores), scores, rng.lognormal(0, spread, rows)


@pytest.mark.parametrize("area", [roc_auc, average_precision])
def test_the_interval_of_an_area_holds_the_truth_under_uneven_weights(area):
    rng = np.random.default_rng(0)
    truth = area(*drawn(rng, 200_000, 0)).value
    found = [area_score(area(*drawn(rng, 100, 1)), np.arange(100)) for _ in range(400)]
    assert 0.94 < np.mean([score.low <= truth <= score.high for score in found]) < 0.995
