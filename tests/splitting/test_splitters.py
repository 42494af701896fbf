import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from simulated import drawn, features, labels, preparation
from stagebook.errors import InputError
from stagebook.params.modeling import EFFORTS
from stagebook.params.validation import SPLITTERS, Validation
from stagebook.scoring.metrics import score
from stagebook.splitting.folds import inner_folds, make_folds
from stagebook.splitting.splitters import make_splitter
from stagebook.supervised.selection.cross_validation import cross_validate


def folds_of(y, **settings):
    return make_folds(make_splitter(Validation(**settings), EFFORTS["standard"], y), y)


@pytest.mark.parametrize("method", [name for name in SPLITTERS if name != "forward"])
@pytest.mark.parametrize("target", [np.arange(72.0), np.repeat(list("ab") * 12, 3)], ids=["amounts", "classes"])
def test_no_method_divides_a_group(method, target):
    units = np.repeat(np.arange(24), 3)
    folds = folds_of(labels(target, unit=units), method=method)
    assert len(folds) >= 1
    for fitted, scored in folds:
        assert len(scored) and not set(units[fitted]) & set(units[scored])


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_with_a_time_every_fold_fits_on_the_past(seed, grouped):
    rng = np.random.default_rng(seed)
    times, units = rng.integers(30, size=300).astype(float), rng.integers(40, size=300) if grouped else np.arange(300)
    y = labels(rng.normal(size=300), unit=units, time=times)
    pairs = [*folds_of(y), *folds_of(y, method="holdout"), *inner_folds(y, 3, 0)]
    assert len(pairs) == 5 + 1 + 3
    for fitted, scored in pairs:
        assert times[fitted].max() < times[scored].min() and not set(units[fitted]) & set(units[scored])


def test_k_fold_scores_each_row_once_and_never_a_class_of_one():
    scored = np.concatenate([rows for _, rows in folds_of(labels(["a"] * 20 + ["b"] * 3 + ["only"]))])
    assert sorted(scored) == list(range(23))


@pytest.mark.parametrize(
    ("settings", "levels", "named"),
    [
        ({"method": "leave_p_out", "p": 3}, {}, "would need 161,700 fits"),
        ({"method": "k_fold"}, {"time": np.arange(100.0)}, "must run forward in time"),
        ({"method": "forward"}, {}, "need columns.time"),
        ({"method": "group_k_fold"}, {}, "Set columns.group"),
    ],
)
def test_a_method_that_does_not_fit_is_refused(settings, levels, named):
    with pytest.raises(InputError, match=named):
        folds_of(labels(np.arange(100.0), **levels), **settings)


@pytest.mark.parametrize(("method", "error"), [("bootstrap", 0.5), ("bootstrap_632", 0.316)])
def test_the_bootstrap_gives_the_textbook_error_of_a_nearest_neighbour_on_noise(method, error):
    """Efron and Tibshirani (1997): with no information the .632 estimate is 0.632 x 0.5 + 0.368 x 0."""
    y = labels(drawn(np.full(600, 0.5)))
    trials = cross_validate(
        {"1nn": KNeighborsClassifier(1)}, preparation(), features(600), y, folds_of(y, method=method)
    )
    assert score(trials.outcomes["1nn"], "error_rate").value == pytest.approx(error, abs=0.04)
    assert score(trials.outcomes["1nn"].out_of_fold(), "error_rate").value == pytest.approx(0.5, abs=0.05)
