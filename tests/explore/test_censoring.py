import numpy as np
import pandas as pd
import pytest

from stagebook.explore import check_censoring

DAYS = np.random.default_rng(0).exponential(300, 200).round()
FLAGS = np.arange(200) % 2


@pytest.mark.parametrize(
    "pair",
    [
        ("time", "status"),
        ("futime", "death"),
        ("OS_months", "OS_event"),
        ("days_to_churn", "churned"),
        ("weeks_unemployed", "censored"),
        ("生存时间(月)", "生存状态"),
        ("随访天数", "是否复发"),
    ],
)
def test_a_duration_beside_its_event_is_censored_whichever_is_the_target(pair):
    frame = pd.DataFrame(dict(zip(pair, (DAYS, FLAGS), strict=True)))
    for target in pair:
        assert check_censoring(frame, target).columns == list(pair)
        assert not any(check_censoring(frame, target, trust=[name]).findings for name in pair)


@pytest.mark.parametrize("pair", [("tenure", "churn"), ("在网时长", "是否流失"), ("在网月数", "是否已离网")])
def test_tenure_is_censored_as_a_target_and_fair_as_a_feature(pair):
    frame = pd.DataFrame(dict(zip(pair, (DAYS, FLAGS), strict=True)))
    assert [bool(check_censoring(frame, target).findings) for target in pair] == [True, False]


@pytest.mark.parametrize(
    "columns",
    [
        {"time": DAYS, "status": np.where(FLAGS, "good", "bad")},
        {"time": np.arange(200) % 5 * 12.0, "status": FLAGS},
        {"time": np.arange(200) * 0.5, "failure": FLAGS},
        {"time": DAYS + 1.7e9, "event": FLAGS},
        {"years_smoked": DAYS, "death": FLAGS},
        {"time": DAYS, "status": np.ones(200)},
    ],
)
def test_a_term_a_clock_or_a_finished_duration_is_not_censored(columns):
    assert not any(check_censoring(pd.DataFrame(columns), target).findings for target in columns)


def contracts(stopped):
    rng = np.random.default_rng(0)
    monthly = rng.random(1000) < 0.5
    until = rng.exponential(np.where(monthly, 20, 35))
    end = rng.uniform(1, 48, 1000) if stopped else np.inf
    return pd.DataFrame({"合作月数": np.ceil(np.minimum(until, end)), "月付": monthly, "标记": (until < end) * 1})


def test_a_duration_that_stops_abruptly_is_censored_whatever_the_flag_is_called():
    frame = contracts(stopped=True)
    assert check_censoring(frame, "合作月数").columns == ["合作月数", "标记"]
    assert not any(check_censoring(frame, "合作月数", trust=[name]).findings for name in ("合作月数", "标记"))
    assert not check_censoring(frame.rename(columns={"合作月数": "金额"}), "金额").findings


def test_a_flag_that_only_goes_with_short_durations_is_no_censoring():
    assert not check_censoring(contracts(stopped=False), "合作月数").findings


def test_a_duration_is_not_said_to_end_with_an_event_that_may_be_another():
    (finding,) = check_censoring(pd.DataFrame({"rtime": DAYS, "death": FLAGS}), "death").findings
    assert "it is named like a time under observation, and “death” like an event." in finding.message
