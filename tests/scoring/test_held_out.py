from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reruns import Fitted, loans
from stagebook.scoring.held_out import Side, held_out
from stagebook.scoring.metrics import estimate
from stagebook.scoring.pairing import pair_outcomes

TABLE = loans(900)
OLD = Fitted(TABLE[:600], 1)


def compared(old, new):
    """The rows that count, after checking that the older side's predictions are those of its model for them."""
    found = held_out(Side(old, old.outcome), Side(new, new.outcome))
    rows = new.results["test"].loc[found.new.truth.index.get_level_values(0)]
    if old.keeps_tested_model:
        np.testing.assert_allclose(found.old.predicted, old.model().answer(rows).prediction)
    return rows


def conclusion(old, new):
    return pair_outcomes(old, new).leads[0].conclusion


def test_a_grown_table_is_paired_on_all_its_test_rows_in_either_order():
    new, worse = Fitted(TABLE, 2), Fitted(TABLE, 2, features=["x"])
    assert compared(OLD, new).equals(new.results["test"])
    assert f"“s@1” was tested on {len(OLD.outcome)} of them too." in pair_outcomes(new, OLD).basis[0]
    assert (conclusion(OLD, worse), conclusion(worse, OLD)) == ("worse", "better")


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (TABLE, {"seed": 1}),
        (TABLE.assign(id=TABLE.id.to_numpy()[::-1]), {}),
        (TABLE.assign(id=TABLE.id.to_numpy()[::-1], z=TABLE.z + 1), {}),
        (TABLE.assign(id="new " + TABLE.id), {}),
        (TABLE.assign(id=TABLE.id.mask(TABLE.index % 3 == 0)), {}),
        (TABLE.assign(x=TABLE.x * 2, z=TABLE.z + 1), {"seed": 1}),
        (pd.concat([TABLE[200:], TABLE[:200].assign(id="again " + TABLE.id)]), {}),
    ],
    ids=["seed", "renumbered", "renumbered and corrected", "renamed", "missing", "corrected", "copied"],
)
def test_no_row_counts_that_the_older_model_learned_from(table, settings):
    rows = compared(OLD, Fitted(table, 2, **settings))
    assert len(rows) > 20 and not rows.y.isin(OLD.results["train"].y).any()


def test_no_row_counts_whose_group_the_older_model_learned_from():
    table = TABLE.assign(shop=np.arange(900.0) % 150)
    old = Fitted(table[:600], 1, group="shop")
    rows = compared(old, Fitted(table, 2, group="shop", seed=1))
    assert len(rows) and not rows.shop.isin(old.results["train"].shop).any()
    assert "different groups" in pair_outcomes(OLD, Fitted(table, 2, group="shop")).obstacle


@pytest.mark.parametrize("ids", [TABLE.id, (TABLE.index % 50).astype(str)], ids=["rows", "a panel"])
def test_with_a_time_only_a_like_model_can_show_the_newer_one_worse(ids):
    table = TABLE.assign(id=ids, month=np.arange(900.0) // 50)
    old, new = Fitted(table[:800], 1, time="month"), Fitted(table, 2, time="month", features=["x"])
    assert len(compared(old, new)) == 200 and conclusion(old, new) == "worse"
    assert pair_outcomes(old, new).caveats[0].startswith("Both were judged as tested, without their latest rows.")
    old.keeps_tested_model = False
    assert set(compared(old, new).month) == {14, 15, 16, 17} - set(old.results["train"].month)
    pairing = pair_outcomes(old, new)
    assert conclusion(old, new) == "cannot_tell" and "proves nothing" in pairing.caveats[1]
    assert "“s@1” as tested" not in pairing.leads[0].figures and pairing.caveats[2].startswith("“s@2” was judged")


def test_ids_that_start_again_in_each_file_cost_no_rows():
    table = TABLE.assign(id=(TABLE.index % 300).astype(str), shop=np.arange(900.0) // 10)
    new = Fitted(table, 2, group="shop")
    assert compared(Fitted(table[:600], 1, group="shop"), new).equals(new.results["test"])


def test_corrected_labels_are_used_for_both_but_another_target_is_refused():
    new = Fitted(TABLE.assign(y=TABLE.y.mask(TABLE.index % 10 == 0, 9.0)), 2)
    assert "newer labels" in pair_outcomes(OLD, new).basis[-1]
    new.manifest["params"]["target_from"] = "amount * 2"
    for other in (new, Fitted(TABLE.assign(y=TABLE.y * 100), 2)):
        assert "predict different things" in pair_outcomes(OLD, other).obstacle


def test_stored_predictions_serve_where_the_older_model_cannot():
    broken = Fitted(TABLE[:600], 1)
    broken.model = lambda: 1 / 0
    lacking = pair_outcomes(OLD, Fitted(TABLE.drop(columns="z"), 2, features=["x"]))
    for pairing, why in ((lacking, "lacks “z”"), (pair_outcomes(broken, Fitted(TABLE, 2)), "no longer loads")):
        assert pairing.shared == f"{len(OLD.outcome)} rows" and why in pairing.caveats[0]


def test_classes_are_matched_by_name_and_a_new_one_costs_the_older_model():
    labels = np.where(TABLE.y > 0, "yes", "no")
    old = Fitted(TABLE.assign(y=labels)[:600], 1)
    new = Fitted(TABLE.assign(y=np.where((TABLE.index >= 600) & (TABLE.z > 0), "MAYBE", np.char.upper(labels))), 2)
    found = held_out(Side(old, old.outcome), Side(new, new.outcome))
    assert found.old.classes == ("MAYBE", "NO", "YES") and not found.old.predicted[:, 0].any()
    assert estimate(found.old, "accuracy").value > 0.6 and conclusion(old, new) == "better"


def test_a_model_with_no_one_threshold_keeps_its_own_decisions():
    table = TABLE.assign(y=np.where(TABLE.y > 0, "yes", "no"))
    old, new = Fitted(table[:600], 1), Fitted(table, 2)
    routed = replace(old.outcome, positive="yes", threshold=0.99, decisions=old.outcome.decided)
    found = held_out(Side(old, routed), Side(new, new.outcome))
    assert np.array_equal(found.old.decided, found.old.predicted.argmax(axis=1))


def test_a_refit_that_surely_differs_by_little_is_neither_better_nor_worse():
    table = loans(6000)
    table["y"] += 0.15 * table.w
    pairing = pair_outcomes(Fitted(table[:5000], 1), Fitted(table, 2, features=["x", "z", "w"]))
    assert pairing.changes["rmse"].high < 0 and pairing.leads[0].conclusion == "not_better"


def test_with_no_ids_it_says_what_to_set():
    old, new = Fitted(TABLE[:600], 1), Fitted(TABLE, 2)
    old.results["roles"] = replace(old.results["roles"], ids=[])
    assert not pair_outcomes(old, new).obstacle
    new.results["roles"] = old.results["roles"]
    assert "set columns.id" in pair_outcomes(old, new).obstacle
