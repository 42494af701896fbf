"""The measures, on tables whose truth is known: fresh draws, copies, and rows with their relations broken."""

import numpy as np
import pandas as pd
import pytest

from stagebook.language import speaking
from stagebook.synthesis import fidelity, usefulness
from stagebook.synthesis.closeness import measure_closeness

KINDS = {"a": "number", "b": "number", "c": "number", "city": "category", "y": "number", "name": "id"}


def draw(rows, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(shift, size=(3, rows))
    table = pd.DataFrame({"a": a, "b": a + b, "c": np.where(c > 1.5, np.nan, c), "city": rng.choice(list("xyz"), rows)})
    return table.assign(y=2 * a + rng.normal(size=rows), name=[f"{seed}-{row}" for row in range(rows)])


def unrelated(rows):
    return rows.apply(lambda column: column.sample(frac=1, random_state=len(column.name) + ord(column.name[0])).values)


TRAIN, SEALED, FRESH = draw(600, 0), draw(150, 1), draw(600, 2)


def test_a_copier_is_caught_also_behind_noise_and_in_a_tenth_of_the_rows():
    noisy = TRAIN.assign(a=TRAIN.a + np.random.default_rng(0).normal(0, 0.02, len(TRAIN)))
    some = pd.concat([TRAIN[:60], FRESH[60:]])
    found = [measure_closeness(made, TRAIN, SEALED, KINDS) for made in (TRAIN, noisy, some, FRESH)]
    assert [one.verdict for one in found] == ["copies", "copies", "copies", "not_nearer"]
    assert [one.copied.value for one in found] == [1, 0, 0.1, 0]
    assert found[0].share == pytest.approx(found[0].if_copied)


def test_sealed_rows_from_a_later_time_do_not_make_fresh_rows_look_copied():
    found = measure_closeness(FRESH, TRAIN, draw(150, 1, shift=1), KINDS)
    assert found.share > 0.65 and found.excess.low < 0 < found.excess.high


def test_rows_that_everybody_shares_are_no_copies():
    made, train, sealed = (rows[["city"]] for rows in (TRAIN, TRAIN, SEALED))
    found = measure_closeness(made, train, sealed, {"city": "category"})
    assert (found.verdict, found.copied.value, found.coinciding.value) == ("cannot_tell", 1, 1)


def test_fresh_rows_of_a_coarse_table_are_no_copies_though_the_split_keeps_equal_rows_together():
    kinds = {"a": "number", "city": "category", "y": "number"}
    train, sealed, fresh = (rows[list(kinds)].round() for rows in (TRAIN[:200], draw(600, 1), FRESH))
    sealed = sealed[~sealed.apply(tuple, axis=1).isin(train.apply(tuple, axis=1))][:50]
    verdicts = [measure_closeness(made, train, sealed, kinds).verdict for made in (fresh, train)]
    assert verdicts[0] != "copies" == verdicts[1]


def test_broken_relations_keep_the_distributions_and_fail_every_other_measure():
    broken = unrelated(FRESH)
    assert fidelity.compare_distributions(broken, TRAIN, KINDS).to_dict()["moved"] == []
    worst = fidelity.compare_relations(broken, TRAIN, KINDS).to_frame().iloc[0]
    assert {worst["first"], worst["second"]} == {"a", "y"} and worst["change"] < -0.7
    assert fidelity.distinguishability(broken, TRAIN, SEALED, KINDS).low > 0.7
    assert usefulness.by_plain_model(broken, TRAIN, SEALED, KINDS, "y").conclusion == "worse"


def test_fresh_rows_pass_and_a_moved_or_reversed_column_is_named():
    told = fidelity.distinguishability(FRESH, TRAIN, SEALED, KINDS)
    change = usefulness.by_plain_model(FRESH, TRAIN, SEALED, KINDS, "y").changes["rmse"]
    assert told.low < 0.5 < told.high and change.low < 0 < change.high
    assert fidelity.compare_distributions(FRESH.assign(b=FRESH.b + 1), TRAIN, KINDS).to_dict()["moved"] == ["b"]
    assert fidelity.compare_relations(FRESH.assign(y=-FRESH.y), TRAIN, KINDS).to_dict()["most_change"] > 1.5


def test_clusters_agree_under_any_numbering_and_anomalies_by_their_order():
    real, units = np.repeat([1, 2, 3], [50, 30, 20]), np.arange(100)
    found = usefulness.compare_clusters(np.repeat([3, 1, 2], [40, 40, 20]), real, units, "")
    assert (found.share.value, found.chance) == (0.9, 0.5)
    scores = np.arange(100.0)
    shares = [usefulness.compare_anomalies(one, scores, units, "").share.value for one in (scores**2, -scores)]
    assert shares == [1, 0]


def test_too_few_rows_are_not_judged():
    made = FRESH[:3]
    found = [
        measure_closeness(made, TRAIN, SEALED, KINDS),
        fidelity.compare_distributions(made, TRAIN, KINDS),
        usefulness.by_plain_model(made, TRAIN, SEALED, KINDS, "y"),
    ]
    assert {one.to_dict()["conclusion"] for one in found} == {"cannot_tell"}


def test_a_lost_duration_and_a_collapsed_mean_are_reported():
    start = pd.Timestamp("2020") + pd.to_timedelta(TRAIN.a.rank(), "D")
    days = pd.Series(np.arange(600) % 9)
    real = pd.DataFrame({"start": start, "end": start + pd.to_timedelta(days, "D"), "days": days, "bill": TRAIN.b + 10})
    kinds = {"start": "date", "end": "date", "days": "number", "bill": "number"}
    assert fidelity.compare_relations(real, real, kinds).caution == ""
    lost = fidelity.compare_relations(real.assign(days=days.sample(frac=1, random_state=0).array), real, kinds)
    assert "“days” and “end − start” is not kept: its strength goes from 1.00" in lost.caution
    extreme = real.assign(bill=real.bill.mask(real.index == 0, real.bill.sum() + real.bill[0]))
    assert "“bill” is 50% lower" in fidelity.compare_distributions(real, extreme, kinds).sentence()
    assert fidelity.compare_distributions(FRESH, TRAIN, KINDS).caution == ""


def test_a_share_that_leaves_out_gaps_says_so():
    found = fidelity.compare_distributions(FRESH.assign(b=FRESH.b + 1, c=FRESH.c + 1), TRAIN, KINDS)
    assert ["rows that have a value" in found.change(name) for name in "bc"] == [False, True]


def test_a_change_reaches_no_further_than_its_two_scores_allow():
    made, train, sealed = (rows.assign(y=np.where(rows.a > 0.7, "yes", "no")) for rows in (FRESH, TRAIN, SEALED))
    found = usefulness.by_plain_model(made, train, sealed, KINDS | {"y": "category"}, "y")
    change, after, before = (side["roc_auc"] for side in (found.changes, found.synthetic, found.real))
    assert after.low - 1 <= change.low <= change.value <= change.high <= 1 - before.low


def test_a_shift_is_told_and_drawn_in_chinese():
    train = pd.DataFrame({"年龄": np.arange(200.0)})
    with speaking("zh"):
        found = fidelity.compare_distributions(train + 100, train, {"年龄": "number"})
        assert found.sentence().startswith("合成数据与训练数据在“年龄”上存在差异。")
        assert 'alt="训练数据与合成数据的对比条形图。' in found._repr_html_()
