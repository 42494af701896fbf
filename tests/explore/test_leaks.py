from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from stagebook.errors import InputError
from stagebook.explore import check_leaks

pytestmark = pytest.mark.filterwarnings("error")


def loans(rows=600):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"income": rng.normal(size=rows), "job": rng.choice(list("abc"), rows)})
    bad = frame.income + rng.normal(0, 1.5, rows) > 1
    return frame.assign(status=np.where(bad, "bad", "good")), bad, rng


def test_two_leaks_do_not_hide_each_other_and_trust_clears_one():
    frame, bad, rng = loans()
    frame["reminders"] = bad * 4 + rng.normal(size=600)
    frame["desk"] = np.where(bad, rng.choice(["x", "y"], 600), rng.choice(["u", "v"], 600))
    assert [finding.columns for finding in check_leaks(frame, "status").findings] == [("reminders",), ("desk",)]
    assert check_leaks(frame, "status", trust=["desk"]).columns == ["reminders"]


def test_gaps_alone_can_give_the_target_away():
    frame, bad, _ = loans()
    (finding,) = check_leaks(frame.assign(fee=np.where(bad, 25, np.nan)), "status").findings
    assert finding.message.startswith("Merely whether “fee” is missing predicts “status”")


@pytest.mark.parametrize("form", [np.log, np.positive])
def test_a_noisy_transform_of_a_skewed_amount_is_a_leak(form):
    frame, _, rng = loans()
    frame["amount"] = np.exp(0.5 * frame.income + rng.normal(size=600))
    frame["tax"] = form(frame.amount * rng.normal(1, 0.03, 600))
    assert check_leaks(frame, "amount").columns == ["tax"]


def test_a_leak_of_a_rare_class_survives_the_sampling():
    rng = np.random.default_rng(0)
    fraud = np.arange(100_000) < 40
    frame = pd.DataFrame({"fraud": fraud, "x": rng.normal(size=100_000), "hold": fraud * 6 + rng.normal(size=100_000)})
    assert check_leaks(frame, "fraud").columns == ["hold"]


def test_a_column_that_only_recognises_a_group_is_no_leak_when_groups_stay_together():
    frame, _, _ = loans(60)
    frame = pd.concat([frame.assign(customer=[f"c{row}" for row in range(60)])] * 6, ignore_index=True)
    frame["income"] = np.random.default_rng(1).normal(size=360)
    assert check_leaks(frame, "status", {"customer": "category"}).columns == ["customer"]
    assert not check_leaks(frame, "status", {"customer": "category"}, groups=frame.customer[::-1]).findings


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_an_easy_table_is_no_leak(load):
    found = check_leaks(load(as_frame=True).frame, "target", {"target": "category"})
    assert (found.findings, found.skipped) == ((), "")


def test_penguin_species_are_no_leak():
    found = check_leaks(pd.read_csv(files("stagebook") / "examples/penguins.csv"), "species")
    assert (found.findings, found.skipped) == ((), "")


def test_it_says_why_it_could_not_run():
    frame, bad, rng = loans()
    assert "20 labelled rows" in check_leaks(frame[:12], "status").skipped
    assert "one group" in check_leaks(frame, "status", groups=np.zeros(600)).skipped
    assert "“only”" in check_leaks(frame[["status"]].assign(only=bad * 9 + rng.normal(size=600)), "status").skipped


def test_groups_of_the_wrong_length_are_refused():
    with pytest.raises(InputError, match="each of the 600 rows"):
        check_leaks(loans()[0], "status", groups=[1, 2])


def parts(rows=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(4, 0.5, (rows, 4)).round(1), columns=["a", "b", "c", "other"])
    return frame.assign(off=rng.choice([0, 0.1, 0.25], rows)), rng


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("a + b", "a b"),
        ("a + b - c", "a b c"),
        ("100 * a / b ** 2", "a b"),
        ("a * b * (1 - off)", "a b off"),
        ("a * b + 30 * c", "a b c"),
        ("a * b * (1 - off) + c", "a b c off"),
        ("a * b * c / 100 * (1 + off) + other", "a b c other off"),
        ("a / (a + b)", "a b"),
        ("a > b", "a b"),
        ("a * b > 3000", "a b"),
    ],
)
def test_a_formula_is_one_finding_that_names_its_columns(formula, columns):
    frame, _ = parts()
    (finding,) = check_leaks(frame.assign(y=frame.eval(formula).round(3)), "y").findings
    assert finding.columns == tuple(columns.split())


def test_a_formula_is_found_despite_gaps_and_corrections_and_trust_clears_its_parts():
    frame, _ = parts()
    frame["y"] = (frame.a + frame.b).where(frame.index % 20 > 0, 50)
    frame.loc[200:, "a"] = np.nan
    (finding,) = check_leaks(frame, "y", trust=["a"]).findings
    assert finding.columns == ("b",)
    assert "from “a” and “b”: one formula gives it, but for rounding, in 95% of the rows" in finding.message
    assert not check_leaks(frame, "y", trust=["a", "b"]).findings


def test_a_total_with_a_part_that_is_often_zero_is_a_formula_where_it_is():
    frame, rng = parts()
    extra = rng.gamma(2, 10, 300) * (frame.index % 5 < 2)
    (finding,) = check_leaks(frame.assign(y=(frame.a + frame.b + frame.c + extra).round(1)), "y").findings
    assert "from “a”, “b” and “c”: one formula gives it, but for rounding, in 60% of the rows" in finding.message


def test_a_fit_that_is_within_rounding_in_most_rows_but_not_sharply_is_no_formula():
    frame, rng = parts()
    assert not check_leaks(frame.assign(y=(frame.a + frame.b + rng.normal(0, 0.8, 300)).round()), "y").findings


def test_a_small_table_shows_a_cut_only_if_it_misplaces_no_row():
    frame, _ = parts(200)
    above = frame.a > frame.b
    assert "tells whether “y” is “True” in 100%" in repr(check_leaks(frame.assign(y=above), "y"))
    stray = (frame.a - frame.b)[above].nsmallest(8).index[-1]
    assert not check_leaks(frame.assign(y=above & (frame.index != stray)), "y").findings


def test_bands_of_a_formula_are_a_leak():
    frame, _ = parts()
    assert check_leaks(frame.assign(y=pd.qcut(frame.a / frame.b, 3).astype(str)), "y").columns == ["a", "b"]


def test_a_close_fit_is_no_formula():
    frame, rng = parts()
    close = frame.a + frame.b + rng.normal(0, 1, 300)
    assert not check_leaks(frame.assign(y=close.round(1)), "y").findings
    assert not check_leaks(frame.assign(y=close + rng.normal(0, 8, 300) > 120), "y").findings


def test_classes_that_stand_clear_of_each_other_are_no_cut():
    rng = np.random.default_rng(0)
    kind, size = np.arange(400) % 2, rng.normal(0, 10, 400)
    frame = pd.DataFrame({"a": size + 6 * kind + rng.normal(size=400), "b": size, "kind": kind})
    assert not check_leaks(frame, "kind").findings


@pytest.mark.parametrize(("filled", "blank"), [("moved", None), (12.5, 0), ("refunded", "none")])
def test_a_column_filled_for_one_class_only_is_a_leak(filled, blank):
    frame, bad, rng = loans()
    after, luck = bad & (frame.index % 5 < 3), rng.random(600) < 0.05
    (finding,) = check_leaks(frame.assign(note=np.where(after, filled, blank)), "status").findings
    assert f"{after.sum() / bad.sum():.0%} of the rows where “status” is “bad”, and " in finding.message
    assert not check_leaks(frame.assign(note=np.where(after | luck, filled, blank)), "status").findings


@pytest.mark.parametrize(("exceptions", "leaks"), [(16, True), (130, False)])
def test_a_column_filled_for_most_of_a_rare_class_may_have_a_few_exceptions(exceptions, leaks):
    row = np.arange(3000)
    filled = (row < 160) | (row >= 3000 - exceptions)
    check = check_leaks(pd.DataFrame({"calls": filled * (1 + row % 4), "bad": row < 200}), "bad")
    assert ("other than zero in 80% of the rows where “bad” is “True”" in repr(check)) == leaks


def test_a_column_filled_only_where_there_is_a_cost_is_a_leak():
    frame, bad, rng = loans()
    frame = frame.drop(columns="status").assign(cost=bad * rng.gamma(1, 500, 600), cause=np.where(bad, "fire", None))
    assert check_leaks(frame, "cost").columns == ["cause"]


def test_a_condition_that_the_rare_class_needs_is_no_leak():
    frame, bad, rng = loans()
    assert not check_leaks(frame.assign(unsecured=bad | (rng.random(600) < 0.4)), "status").findings


def test_shops_of_different_sizes_are_no_leak_but_bands_of_the_target_are():
    rng = np.random.default_rng(0)
    shop = rng.integers(0, 30, 600)
    frame = pd.DataFrame({"x": rng.normal(size=600), "visits": 10 * shop + rng.normal(0, 8, 600)})
    assert not check_leaks(frame.assign(shop=shop.astype(str)), "visits").findings
    assert check_leaks(frame.assign(band=pd.qcut(frame.visits, 10).astype(str)), "visits").columns == ["band"]
