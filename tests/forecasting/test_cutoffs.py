"""What is learned from all the series, and when."""

from dataclasses import dataclass

import numpy as np

from stagebook import forecasting as fc
from stagebook.forecasting.cutoffs import share_cutoffs
from stagebook.forecasting.evaluation.backtesting import backtest, rolling_origins
from stagebook.forecasting.recipes import fit_candidates, resolve_candidates


@dataclass
class LatestSeen:
    """Its form is the last position that it learned from, and the number of series."""

    form: str = ""

    def learn(self, series):
        return LatestSeen(f"{max(one.end for one in series) - 1} {len(series)}")

    def forecast(self, values, seasons, horizon):
        return fc.Path.around(values[-horizon:], np.ones(horizon), values, self.form)


class NeverFitted:
    def forecast(self, values, seasons, horizon):
        raise AssertionError


def test_few_cutoffs_serve_all_origins_and_the_commonest_gets_its_own():
    rng = np.random.default_rng(0)
    for _ in range(20):
        origins = np.array([*rng.integers(0, 100, 30), *[90] * 200])
        cutoffs = np.array(share_cutoffs(origins.tolist(), 3))
        assert (cutoffs <= origins).all() and len(set(cutoffs)) == 3 and cutoffs[-1] == 90
    assert share_cutoffs([5, 3, 5]) == [5, 3, 5] and share_cutoffs([]) == []


def test_a_joint_candidate_learns_from_every_series_and_from_nothing_at_its_origin(as_series, noise):
    series = as_series({f"s{number}": noise(40, number) for number in range(50)}, horizon=3)
    trial = backtest(rolling_origins(series, "quick"), resolve_candidates({"joint": LatestSeen()}), jobs=1)
    assert len({window.series.name for window in trial.windows}) < 50
    assert [fits["joint"].forms["joint"] for fits in trial.fits] == [f"{one.start - 1} 50" for one in trial.windows]


def test_only_the_members_that_a_series_uses_are_fitted(as_series):
    candidates = {"mix": fc.Combination(["smooth"], if_sparse=["rate"]), "smooth": NeverFitted(), "rate": fc.Naive()}
    fits = fit_candidates(as_series(np.tile([0, 0, 0, 2.0], 9))[0], candidates, 3, only=["mix"])
    assert list(fits) == ["mix"] and list(fits["mix"].forms) == ["rate"]
