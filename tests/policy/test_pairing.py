"""Two studies' policies on the same sealed rows, whose scores are known."""

from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from stagebook.policy.actions import Actions
from stagebook.policy.pairing import TESTED, pair_policies
from stagebook.table.roles import Roles

ACTIONS = Actions("offer", ["none", "coupon"], [0, 0.5], "sales")
ROWS = pd.DataFrame({"id": [f"c{n}" for n in range(400)], "loyalty": np.random.default_rng(0).normal(size=400)})
ROWS["sales"] = ROWS.loyalty


def by_loyalty(rows):
    return np.where(rows.loyalty < 0, "coupon", "none")


def nothing(rows):
    return np.full(len(rows), "none")


def run(name, policy, actions=ACTIONS, sealed=ROWS.index[200:], table="a", ids=()):
    """A coupon adds 2 where loyalty is low, and takes 2 elsewhere."""
    rows = ROWS.loc[sealed]
    scores = {"none": rows.sales, "coupon": rows.sales - 2 * np.sign(rows.loyalty)}
    tested = pd.DataFrame({f"score_{at}": scores[label] for at, label in enumerate(actions.labels)})
    results = {
        TESTED: tested.assign(advised=policy(rows), reward=rows.sales, weight=1.0, unit=np.arange(len(rows))),
        "actions": asdict(actions),
        "roles": Roles({"id": "id", "loyalty": "number", "sales": "number"}, "sales", list(ids)),
    } | {"train": ROWS.drop(sealed), "test": rows, "spare": ROWS[:0]}
    return SimpleNamespace(
        name=name,
        summary={},
        manifest={"finished": name, "params": {}, "table": table},
        results=results,
        read=results.get,
        keeps_tested_model=True,
        model=lambda: SimpleNamespace(predict=policy),
        numbers_rows_like=lambda other: other.manifest["table"] == table,
    )


@pytest.mark.parametrize(("sign", "conclusion"), [(1, "better"), (-1, "worse")])
def test_the_change_is_that_of_the_advised_actions_after_costs_whatever_the_baseline(sign, conclusion):
    actions = replace(ACTIONS, sign=sign)
    turned = replace(actions, labels=["coupon", "none"], costs=[0.5, 0])
    first, second = run("1", nothing, actions), run("2", by_loyalty, turned)
    pairing, change = pair_policies(first, second), (2 - sign * 0.5) * (ROWS.loyalty[200:] < 0).mean()
    assert pairing.leads[0].conclusion == conclusion
    assert pairing.changes[actions.score_name].value == pytest.approx(change)
    assert pair_policies(second, first).changes[actions.score_name].value == pytest.approx(-change)


def test_of_another_table_only_rows_that_the_older_run_did_not_learn_from_count():
    first, second = run("1", nothing, sealed=ROWS.index[300:], ids=["id"]), run("2", by_loyalty, table="b", ids=["id"])
    pairing = pair_policies(first, second)
    assert (pairing.shared, pairing.leads[0].conclusion) == ("100 rows", "better")


def test_the_same_advice_is_no_lead():
    assert pair_policies(run("1", by_loyalty), run("2", by_loyalty)).leads[0].conclusion == "not_better"


def test_where_they_cannot_be_paired_it_says_why():
    first, sequential = run("1", nothing), run("2", nothing)
    del sequential.results[TESTED]
    others = {
        "costs": run("2", nothing, replace(ACTIONS, costs=[0, 1])),
        "columns.id": run("2", nothing, table="b"),
        "too few": run("2", nothing, sealed=ROWS.index[:205]),
        "one step": sequential,
    }
    assert all(why in pair_policies(first, other).obstacle for why, other in others.items())
