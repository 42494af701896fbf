import numpy as np
import pandas as pd
import pytest

from stagebook.explore.columns import read_columns
from stagebook.policy.actions import Actions
from stagebook.policy.attrition import check_attrition
from stagebook.policy.post_action import PostAction, action_column, measured_earlier
from stagebook.supervised.structure.clusters import find_cluster
from stagebook.table import kinds_of

ACTIONS = Actions("offer", ["none", "coupon"], [0, 0], "sales")
ROWS = np.arange(1500)
RNG = np.random.default_rng(0)
SPEND, NOISE, LOT = RNG.normal(size=1500), RNG.normal(size=1500), RNG.random(1500)
CHANCE = 1 / (1 + np.exp(-2 * SPEND))
SENT = (RNG.random(1500) < CHANCE).astype(int)
LOGGED = np.where(SENT, CHANCE, 1 - CHANCE)
DAY = pd.Timestamp("2024") + pd.to_timedelta(RNG.integers(0, 300, 1500), "D")


def accused(probability=None, **columns):
    return PostAction(ACTIONS, SENT, ROWS, probability).check(read_columns(pd.DataFrame(columns), None)).columns


def test_columns_that_the_action_changed_are_named():
    changed = {
        "takes_part": SENT * (LOT < 0.1),
        "used": np.where(SENT * (LOT < 0.5), "yes", "no"),
        "code": np.where(SENT, "X1", None),
        "price": 100 - SENT * LOT,
        "arm": np.where(SENT, "T", "C"),
        "campaign": [f"K{sent}{row % 9}" for sent, row in zip(SENT, ROWS, strict=True)],
        "visits_after": SENT + NOISE,
        "活动后消费": SENT + NOISE,
        "last_order": DAY + pd.to_timedelta((100 * LOT - 70).round(), "D"),
    }
    assert accused(sent_date=DAY, **changed) == list(changed)


@pytest.mark.parametrize("probability", [None, LOGGED])
def test_causes_of_the_action_are_not(probability):
    causes = {
        "spend": SPEND,
        "earnings": np.where(SPEND > 0, 0, LOT),
        "income_after_tax": SPEND,
        "postcode": SPEND.round(),
        "最后消费": SPEND,
        "score_after": NOISE,
        "sent_date": DAY,
        "signed_up": DAY - pd.Timedelta(days=9),
        "contract_end": DAY + pd.Timedelta(days=9),
    }
    assert accused(probability, **causes) == []


def test_a_reason_to_do_nothing_is_not_and_neither_is_the_score_behind_a_rule():
    assert accused(opted_out=(1 - SENT) * (LOT < 0.3), score=SENT + LOT) == []


def test_only_logged_probabilities_can_tell_a_shifted_column_from_a_cause():
    assert (accused(x=SENT + NOISE), accused(LOGGED, x=SENT + NOISE)) == ([], ["x"])


def test_a_trait_of_a_few_groups_is_no_evidence():
    groups = ROWS % 8
    columns = read_columns(pd.DataFrame({"has_cafe": np.isin(groups, [1, 3]) * 1.0}), None)
    assert not PostAction(ACTIONS, groups % 2, groups).check(columns).findings


def test_an_earlier_measurement_is_cleared_and_a_noisy_copy_of_the_target_is_not():
    taken = (LOT < 0.5).astype(int)
    reward = 10 * SPEND + taken + NOISE
    frame = pd.DataFrame({"weight": SPEND, "billed": reward + np.roll(NOISE, 1), "sales_last_year": NOISE})
    found = measured_earlier(read_columns(frame, None), action_column(ACTIONS, taken), reward, ROWS)
    assert found == ["weight", "sales_last_year"]


@pytest.mark.parametrize(
    ("target", "is_trusted", "codes"),
    [
        (np.where(LOT < 0.05 + 0.1 * SENT, np.nan, NOISE), False, ["attrition"]),
        (np.where(LOT < 0.3, np.nan, NOISE), False, []),
        (np.where(LOT < 0.7, np.nan, LOT), False, ["blank_zeros"]),
        (np.where(LOT < 0.7, np.nan, LOT), True, []),
    ],
)
def test_missing_targets_are_a_finding_where_they_distort_an_effect(target, is_trusted, codes):
    check = check_attrition(ACTIONS, SENT, pd.Series(target), ROWS, is_trusted=is_trusted)
    assert [finding.code for finding in check.findings] == codes


def test_the_column_by_which_an_action_was_assigned_is_found():
    store = ROWS % 30
    frame = pd.DataFrame(
        {
            "size": LOT[store],
            "clerk": [f"c{at % 90}" for at in ROWS],
            "store": store * 1.0,
            "age": (20 + 50 * LOT).round(),
        }
    )
    kinds = kinds_of(frame)
    assert find_cluster(frame, kinds, 1 * ((store < 15) ^ (LOT < 0.005))) == "store"
    assert find_cluster(frame[["size"]], kinds, store % 2) == "size"
    assert find_cluster(frame, kinds, SENT) is None
    assert find_cluster(frame, kinds, (frame["age"] > 45).to_numpy(int)) is None
