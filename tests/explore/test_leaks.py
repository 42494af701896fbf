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
