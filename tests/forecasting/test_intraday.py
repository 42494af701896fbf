import numpy as np
import pytest
from scipy.signal import lfilter

from stagebook import forecasting as fc
from stagebook.forecasting.intraday import _Smoother, is_intraday
from stagebook.forecasting.recipes import fit_candidates, resolve_candidates

SEASONS = (24, 168)
HOURS = np.arange(6 * 168)
WEEK = 10 * np.sin(2 * np.pi * HOURS / 24) * np.where(HOURS % 168 < 120, 1, 0.3)
both = pytest.mark.parametrize(
    "model", [fc.DoubleSeasonal(), fc.DirectRegression()], ids=lambda one: type(one).__name__
)


@pytest.mark.parametrize(
    ("seasons", "length", "expected"),
    [(SEASONS, 336, True), ((9, 45), 90, True), (SEASONS, 335, False), ((7, 364), 2000, False), ((12,), 500, False)],
)
def test_it_takes_two_weeks_of_days_with_several_periods(seasons, length, expected):
    assert is_intraday(seasons, length) == expected


@both
def test_months_are_refused(model, airline):
    with pytest.raises(fc.Unsupported, match="two weeks"):
        model.forecast(airline, (12,), 12)


@both
@pytest.mark.parametrize(("length", "horizon"), [(336, 1), (349, 600), (900, 48)])
def test_an_exact_week_is_carried_on_in_phase(model, length, horizon):
    path = model.forecast(WEEK[:length], SEASONS, horizon)
    assert path.mean == pytest.approx(WEEK[length : length + horizon], abs=0.15)
    assert path.fitted == pytest.approx(WEEK[168:length], abs=0.15)


@both
def test_steady_growth_goes_on(model, noise):
    truth = WEEK + HOURS / 24 - 20
    path = model.forecast((truth + 0.05 * noise(len(truth)))[:-48], SEASONS, 48)
    assert abs(path.mean - truth[-48:]).mean() < 0.5  # repeating the last day would be 1.5 behind


@both
def test_intervals_follow_the_time_of_day_and_the_step_ahead(model):
    spread = np.where(HOURS % 24 < 12, 0.3, 3)
    widths, inside = [], []
    for seed in range(8):
        values = WEEK + spread * lfilter([0.44], [1, -0.9], np.random.default_rng(seed).normal(size=len(HOURS)))
        path = model.forecast(values[:-48], SEASONS, 48)
        widths.append((path.high - path.mean) / spread[-48:])
        inside.append((path.low <= values[-48:]) & (values[-48:] <= path.high))
    true_widths = 1.96 * np.sqrt(1 - 0.81 ** np.arange(1, 49))  # from 0.85 up to 1.96
    ratios = np.mean(widths, axis=0) / true_widths
    assert ratios.min() > 0.85
    assert ratios.max() < 1.6
    assert 0.9 < np.mean(inside) < 0.99


@pytest.mark.parametrize(("length", "first", "member"), [(335, 1, "plain"), (336, 1, "direct"), (336, 0, "plain")])
def test_a_combination_changes_its_members_once_there_are_two_weeks(as_series, length, first, member):
    candidates = {"mix": fc.Combination(["plain"], if_intraday=["direct"]), "plain": fc.Theta()}
    history = as_series(np.r_[first, WEEK[1:] + 1], "h")[0].head(length)  # a first zero is before the launch
    fits = fit_candidates(history, resolve_candidates(candidates | {"direct": fc.DirectRegression()}), 24)
    assert list(fits["mix"].forms) == [member]


@both
def test_a_shop_sells_nothing_at_night(model):
    rates = np.where(HOURS % 24 < 10, 0, 30 + WEEK)
    path = model.forecast(np.random.default_rng(0).poisson(rates)[:-48].astype(float), SEASONS, 48)
    is_closed = rates[-48:] == 0
    assert path.high[is_closed].max() < 1.5
    assert path.mean[~is_closed].sum() == pytest.approx(rates[-48:].sum(), rel=0.05)


def test_the_filter_is_the_smoothing_recursion(noise):
    values, rates = noise(60), np.array([0.2, 0.3, 0.4, 0.5, 0.25])
    level, day, week, errors, expected = 0.0, np.zeros(3), np.zeros(12), [0.0] * 4, []
    for time in range(75):
        carried = 0.5 * errors[-1] + 0.25 * errors[-3] - 0.5 * 0.25 * errors[-4]
        expected.append(level + day[time % 3] + week[time % 12] + carried)
        errors.append(carried + (values[time] - expected[-1] if time < 60 else 0))
        level += 0.2 * errors[-1]
        day[time % 3] += 0.3 * errors[-1]
        week[time % 12] += 0.4 * errors[-1]
    smoother = _Smoother(values, 3, 12, 75)
    assert smoother.continued(rates)[60:] == pytest.approx(expected[60:], abs=1e-6)
    assert smoother.errors(rates, np.array([1]))[1] == pytest.approx((values - expected[:60])[12:], abs=1e-6)
    from_50 = _Smoother(values[:50], 3, 12, 75).continued(rates)
    assert smoother.errors(rates, np.array([10]))[10][-1] == pytest.approx(values[59] - from_50[59], abs=1e-6)
