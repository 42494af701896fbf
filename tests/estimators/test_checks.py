"""scikit-learn's estimator checks, on every supervised estimator."""

import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from simulated import features
from stagebook.estimators.blend import Blend
from stagebook.estimators.calibration import Calibrated
from stagebook.estimators.direct import DirectLearner
from stagebook.estimators.early_stopping import EarlyStopping
from stagebook.estimators.kernel import KernelFeatures
from stagebook.estimators.kernel_ridge import KernelRidgeClassifier, KernelRidgeRegressor
from stagebook.estimators.nesting import layers
from stagebook.estimators.network import NetworkClassifier, NetworkRegressor
from stagebook.estimators.packed import Packed
from stagebook.estimators.regularisation import RegularisationPath
from stagebook.estimators.splines import KBestFeatures, Splines
from stagebook.estimators.symmetric import SymmetricBoostingClassifier, SymmetricBoostingRegressor
from stagebook.estimators.tree_features import AdditiveScore, PairwiseSums
from stagebook.estimators.trend import Trended
from stagebook.estimators.tuning import Tuned
from stagebook.estimators.wrappers import LogTarget, NonNegative, RelativeTarget, Sampled, Standardised, WithMetadata
from stagebook.trees import MultiwayTree, PrunedTreeClassifier, PrunedTreeRegressor

QUICK = {"max_iter": 6, "learning_rate": 0.5, "max_features": 1.0}
ESTIMATORS = [
    Splines(),
    KBestFeatures(2),
    KernelFeatures(10),
    KernelRidgeClassifier(),
    KernelRidgeRegressor(),
    NetworkClassifier(8, max_iter=60),
    NetworkRegressor(8, max_iter=60),
    AdditiveScore(),
    PairwiseSums(),
    SymmetricBoostingClassifier(2, **QUICK),
    SymmetricBoostingRegressor(2, **QUICK),
    WithMetadata(LogisticRegression()),
    Standardised(Ridge()),
    LogTarget(Ridge()),
    NonNegative(Ridge()),
    Trended(Ridge()),
    RelativeTarget(Ridge()),
    Sampled(LogisticRegression(), 100),
    Calibrated(LogisticRegression(), "weights"),
    EarlyStopping(HistGradientBoostingRegressor(**QUICK)),
    Packed(HistGradientBoostingClassifier(**QUICK)),
    RegularisationPath(Ridge()),
    Tuned(Ridge(), {"alpha": [1, 10]}),
    Blend([("weak", Ridge()), ("strong", Ridge(10))], [0.5, 0.5]),
    MultiwayTree(),
    PrunedTreeClassifier(folds=2),
    PrunedTreeRegressor(folds=2),
]


def exceptions(estimator):
    """The one check that some fail: that a weight of 2 gives the very same model as a repeated row."""
    if isinstance(estimator, SymmetricBoostingClassifier | SymmetricBoostingRegressor):
        reason = "CatBoost draws its bins and its bootstrap from the rows, whatever they weigh."
    elif isinstance(estimator, MultiwayTree | PrunedTreeClassifier | PrunedTreeRegressor):
        reason = "Weights are scaled to a mean of 1, so that their unit cannot change the least size of a leaf."
    elif isinstance(estimator, DirectLearner):
        reason = "Scales, samples and batches are drawn from the rows, whatever they weigh."
    else:
        return {}
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=exceptions, xfail_strict=True)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_an_estimator_from_a_file_that_has_no_count_of_its_features_still_answers(estimator):
    X = features(80).to_numpy()
    fitted = clone(estimator).fit(X, 1.0 + (X[:, 0] > 0))
    answer = fitted.predict if hasattr(fitted, "predict") else fitted.transform
    before = answer(X)
    for layer in layers(fitted):
        if type(layer).__module__.startswith("stagebook"):
            del layer.n_features_in_
    assert (answer(X) == before).all()
