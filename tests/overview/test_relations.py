import re

import numpy as np
import pandas as pd


def told(highlights):
    return {frozenset(one.columns): one.shape for one in highlights.strongest}


def test_one_true_relation_brings_in_no_noise(explored):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 30))).add_prefix("c")
    assert told(explored(rows.assign(c1=rows.c1 - rows.c0).round(3)).highlights()) == {
        frozenset(["c0", "c1"]): "falling"
    }


def test_what_holds_by_construction_is_told_apart(explored):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"a": rng.integers(0, 90, 300), "b": rng.integers(0, 200, 300), "t": rng.normal(size=300)})
    rows["total"] = rows.a + rows.b + (rows.index < 2)
    rows["code"] = rng.choice(["N", "S", "W"], 300)
    rows["area"] = rows.code.map({"N": "north", "S": "south", "W": "west"})
    rows["load"] = rows.t**2 + rng.normal(size=300) / 4
    rows["log_load"] = np.log(rows.load + 2)
    found = explored(rows.round(4)).highlights()
    assert told(found) == {frozenset(["t", "load"]): "curved"}
    assert {tie.message for tie in found.ties} == {
        "“total” is the sum of “a” and “b”, except in 2 rows.",
        "“code” and “area” match one to one.",
        "“load” and “log_load” rise or fall exactly together.",
    }


def test_many_copies_do_not_crowd_out_a_relation(explored):
    x, noise = np.random.default_rng(2).normal(size=(2, 60)).round(3)
    rows = pd.DataFrame({f"c{times}": x * times for times in range(1, 31)}).assign(other=x + noise / 2)
    assert told(explored(rows).highlights()) == {frozenset(["c1", "other"]): "rising"}


def test_random_walks_are_related_only_if_their_steps_are(explored):
    steps = pd.DataFrame(np.random.default_rng(3).normal(size=(200, 4)), columns=list("abcd"))
    rows = steps.assign(b=steps.a + steps.b / 2).cumsum().round(3).assign(day=pd.date_range("2024", periods=200))
    found = explored(rows).highlights()
    assert told(found) == {frozenset("ab"): "rising"} and {tie.kind for tie in found.ties} == {"drift"}


def test_the_rows_of_one_customer_are_one_piece_of_evidence(explored):
    rng = np.random.default_rng(4)
    traits = pd.DataFrame(rng.normal(size=(20, 4)).round(2), columns=list("abcd")).assign(customer_id=range(100, 120))
    rows = traits.loc[traits.index.repeat(30)].assign(spent=rng.normal(size=600).round(3))
    assert not explored(rows).highlights().strongest


def test_the_printed_bands_give_the_printed_medians(explored):
    x, noise = np.random.default_rng(5).normal(size=(2, 500))
    rows = pd.DataFrame({"x": 70 + x, "y": 9000 + 900 * (x + noise)}).round(4)
    said = explored(rows).highlights().strongest[0].message.replace(",", "")
    low, most, high, least = map(float, re.findall(r"\d+(?:\.\d+)?", said))
    assert (low, high) == (round(rows.y[rows.x <= most].median()), round(rows.y[rows.x >= least].median()))


def test_durations_have_a_unit_and_equal_medians_go_by_their_means(explored):
    days = [2, 3, 3, 3, 9] * 8 + [1, 1, 3, 3, 3] * 8 + [7, 8, 8, 8, 9] * 8
    rows = pd.DataFrame({"desk": np.repeat(list("abc"), 40), "wait": [f"{day} days 00:00:00" for day in days]})
    said = explored(rows).highlights().strongest[0].message
    assert said == "The median “wait” is 3 days where “desk” is “b”, and 8 days where it is “c”."


def test_an_outcome_is_told_as_a_rate_and_a_label_does_not_hide_a_product(explored):
    rng = np.random.default_rng(6)
    rows = pd.DataFrame({"item": rng.choice(list("abcdefg"), 200), "n": np.arange(200) % 5 + 1})
    rows["each"] = rows["item"].map(dict(zip("abcdefg", [90, 7, 31, 53, 11, 17, 71], strict=True)))
    rows["paid"], rows["returned"] = rows.each * rows.n, np.where(rng.random(200) < (rows.n - 1) / 5, "yes", "no")
    found = explored(rows).highlights()
    assert found.ties[0].message == "“paid” is the product of “n” and “each”."
    rate = (rows.returned[rows.n == 5] == "yes").mean()
    said = f"“returned” is “yes” in 0% of the rows where “n” is 1, and in {rate:.0%} where it is 5."
    assert said in [one.message for one in found.strongest]
