import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from stagebook.clustering.agreement import adjusted_rand
from stagebook.clustering.separation import Neighbourhood, Separation
from stagebook.estimators.clusterers.space import Views


def around(points, known=None):
    return Neighbourhood(Views(points, points), None if known is None else Views(known, known))


def test_silhouettes_and_the_rand_index_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    points, labels, other = rng.normal(size=(80, 3)), np.append(rng.integers(3, size=79), 3), rng.integers(5, size=80)
    np.testing.assert_allclose(
        Separation(around(points), labels).silhouettes, silhouette_samples(points, labels), atol=1e-6
    )
    assert adjusted_rand(labels, other) == pytest.approx(adjusted_rand_score(labels, other))


def test_valleys_prefer_two_rings_where_the_silhouette_prefers_two_halves():
    points, ring = make_circles(400, noise=0.04, factor=0.4, random_state=0)
    rings, halves = (Separation(around(points), labels) for labels in (ring, (points[:, 0] > 0).astype(int)))
    assert halves.silhouette > rings.silhouette
    assert rings.valley() > 0.95
    assert halves.valley() < 0.4


def test_the_silhouettes_interval_holds_the_populations_about_95_times_in_100():
    rng = np.random.default_rng(0)

    def draw(rows):
        group = rng.integers(2, size=rows)
        return rng.normal(size=(rows, 2)) + 3 * group[:, None], group

    (known, theirs), (many, groups) = draw(100), draw(8000)
    truth = Separation(around(many, known), groups, theirs).silhouette
    parts = [slice(start, start + 60) for start in range(0, 3600, 60)]
    scores = [Separation(around(many[at], known), groups[at], theirs).scores(np.arange(60)) for at in parts]
    assert np.mean([score["silhouette"].low <= truth <= score["silhouette"].high for score in scores]) > 0.87
