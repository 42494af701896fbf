"""scikit-learn's estimator checks, on the clusterers, the detectors and what prepares their rows."""

import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.exceptions import NotFittedError
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from stagebook.clean import Imputer
from stagebook.estimators.clusterers.clusterer import Clusterer
from stagebook.estimators.clusterers.density import DensitySplits
from stagebook.estimators.clusterers.space import Space
from stagebook.estimators.clusterers.spectral import Spectral
from stagebook.estimators.detectors import methods
from stagebook.estimators.detectors.panel import Panel
from stagebook.estimators.recorded import AsRecorded
from unlabelled import blobs, parcels, preparation_for

PREPARATION = Pipeline([("impute", Imputer()), ("encode", StandardScaler())])
ESTIMATORS = [
    Clusterer(KMeans(2, n_init=1, random_state=0)),
    Clusterer(GaussianMixture(2, random_state=0)),
    Clusterer(AgglomerativeClustering()),
    DensitySplits(),
    Spectral(),
    methods.LargestValue(),
    methods.NeighbourDistance(),
    methods.WiderNeighbourhood(),
    methods.RobustCovariance(),
    methods.Reconstruction(),
    Space(PREPARATION),
    AsRecorded(PREPARATION),
    Panel(PREPARATION, {"near": methods.NeighbourDistance()}, folds=2),
]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_check(estimator, check):
    """No check is expected to fail. scikit-learn itself skips the one for the array API."""
    check(estimator)


def test_a_panel_scores_only_once_fitted_and_only_the_columns_that_it_knows():
    """The checks above do not call `scores`, which is no method of scikit-learn's."""
    rows = parcels(60)
    panel = Panel(preparation_for(rows), {"near": methods.NeighbourDistance()})
    with pytest.raises(NotFittedError):
        panel.scores(rows)
    with pytest.raises(ValueError, match="yet now missing:\n- price"):
        panel.fit(rows).scores(rows.drop(columns="price"))


@pytest.mark.parametrize("clusters", [1, 2, 3])
def test_density_splits_stop_at_the_number_asked_for(clusters):
    assert len(set(DensitySplits(clusters).fit_predict(blobs((50, 50, 50))[0]))) == clusters
