import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from stagebook import features as ft
from stagebook.errors import InputError
from stagebook.features.components import describe_components
from stagebook.params.feature_methods import EXTRACTIONS
from stagebook.params.features import Extracting


@pytest.fixture(scope="module")
def iris():
    X, species = load_iris(return_X_y=True, as_frame=True)
    return X, species.astype("str")


def test_the_principal_components_of_the_irises_are_the_known_ones(stage, iris):
    shown = describe_components(stage(iris[0], extract="pca").drawing)
    assert shown.shares.tolist() == pytest.approx([0.7296, 0.2285], abs=1e-4)
    assert shown.loadings["component_1"].tolist() == pytest.approx([0.890, -0.460, 0.992, 0.965], abs=1e-3)


def test_the_first_discriminant_parts_the_irises(stage, iris):
    shown = describe_components(stage(*iris, extract="lda").drawing)
    assert shown.shares.tolist() == pytest.approx([0.99, 0.01], abs=0.01)


def test_ica_unmixes_independent_signals():
    signals = np.random.default_rng(0).uniform(-1, 1, (1000, 2))
    extractor = ft.Extractor.from_settings(Extracting(method="ica"), None).set_params(method__random_state=0)
    found = extractor.fit_transform(signals @ [[1, 1, 2], [0.5, 2, 2.5]])
    assert np.abs(np.corrcoef(signals.T, found.T)[:2, 2:]).max(axis=1).min() > 0.99
    assert found.shape[1] == 2


def test_kernel_pca_parts_two_rings():
    angles, outer = np.linspace(0, 40, 200), np.arange(200) % 2
    rings = np.c_[np.cos(angles), np.sin(angles)] * (0.5 + 2.5 * outer[:, None])
    found = ft.Extractor.from_settings(Extracting(method="kernel_pca", components=1), None).fit_transform(rings)
    assert abs(np.corrcoef(found[:, 0], outer)[0, 1]) > 0.95


def test_lda_follows_the_rows_that_weigh_most(placed):
    classes, heavy = np.arange(400) % 2, np.arange(400) < 100
    X = np.random.default_rng(0).normal(size=(400, 2)) + 3 * np.c_[classes * ~heavy, classes * heavy]
    y = placed(classes.astype(str), weight=np.where(heavy, 50.0, 1.0))
    direction = ft.Extractor.from_settings(Extracting(method="lda"), y).fit(X, y).method_.scalings_[:, 0]
    assert abs(direction[1]) > 2 * abs(direction[0])


def test_lda_refuses_an_amount():
    with pytest.raises(InputError, match="the target is an amount"):
        ft.Extractor.from_settings(Extracting(method="lda"), pd.Series([1.0, 2.0]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", EXTRACTIONS)
def test_more_components_than_there_can_be_are_cut_down_and_shown(stage, iris, method):
    X, species = iris
    y = {"lda": species[:100], "svd": X.iloc[:100, 0], "ica": species[:100]}.get(method)
    made = stage(X[:100], y, extract={"method": method, "components": 500})
    assert len(made.names) == {"lda": 1, "kernel_pca": 99}.get(method, 4)
    assert describe_components(made.drawing)._repr_html_().count("<img") == 2


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("method", EXTRACTIONS)
@pytest.mark.parametrize("features", [np.c_[np.arange(10.0)], np.ones((10, 3))], ids=["one", "constant"])
def test_a_fold_with_nothing_to_blend_gives_one_component(method, features):
    y = pd.Series(["a", "b"] * 5)
    found = ft.Extractor.from_settings(Extracting(method=method), y).fit_transform(features, y)
    assert found.shape == (10, 1) and np.isfinite(found).all()
