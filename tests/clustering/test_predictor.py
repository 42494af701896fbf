import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import Pipeline

from stagebook.clustering.predictor import Segmenter
from stagebook.compute.fitting import seeded
from stagebook.estimators.clusterers import clusterer
from stagebook.estimators.clusterers.clusterer import Clusterer, with_count
from stagebook.estimators.clusterers.space import Space
from unlabelled import blobs, notebook_candidates, preparation_for, reloaded


def segmenter(rows, method, **steps):
    return Segmenter(
        Pipeline([("space", Space(preparation_for(rows, **steps))), ("cluster", Clusterer(method))]).fit(rows)
    )


@pytest.mark.parametrize("name", notebook_candidates("clustering"))
def test_every_method_is_saved_and_gives_new_rows_their_cluster_by_size(name):
    model = reloaded(segmenter(blobs()[0], seeded(with_count(notebook_candidates("clustering")[name], 3), 0)))
    new, groups = blobs(seed=1)
    answers, closeness = model.answer(new), model.explained(new)
    assert answers["prediction"].tolist() == list(groups + 1) == list(closeness.argmax(axis=1) + 1)
    np.testing.assert_allclose(closeness.sum(axis=1), 1)
    pd.testing.assert_frame_equal(model.answer(new[5:6]), answers[5:6])


def test_clusters_of_one_size_are_numbered_alike_under_any_seed():
    points = blobs((30, 30, 30, 30))[0].to_numpy()
    numbers = [Clusterer(KMeans(4, n_init=3, random_state=seed)).fit(points).predict(points) for seed in range(4)]
    assert (np.array(numbers) == numbers[0]).all()


@pytest.mark.parametrize("method", [KMeans(3, random_state=0), AgglomerativeClustering(3)])
def test_a_large_table_is_clustered_from_batches_or_a_sample(method, monkeypatch):
    monkeypatch.setattr(clusterer, "MOST_FOR_PAIRS", 100)
    monkeypatch.setattr(clusterer, "MOST_FOR_MODELS", 100)
    rows, groups = blobs((900, 600, 300))
    fitted = Clusterer(method).fit(rows.to_numpy())
    assert adjusted_rand_score(groups, fitted.predict(rows.to_numpy())) > 0.99
    assert sum(map(len, fitted.members_)) <= 100


def test_the_components_are_those_of_the_features_stage():
    rows = blobs()[0].assign(x2=lambda rows: rows["x0"] ** 2)
    model = segmenter(rows, KMeans(3, random_state=0), extract=PCA(2))
    answers = model.answer(rows)
    assert list(answers) == ["prediction", "component_1", "component_2"]
    np.testing.assert_allclose(answers.iloc[:, 1:], clone(model.pipeline[0].preparation).fit_transform(rows))
