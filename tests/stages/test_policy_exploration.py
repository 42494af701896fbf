import json

import numpy as np
import pandas as pd
import pytest

from stagebook.cli import program
from stagebook.errors import InputError
from stagebook.params.loading import load_params
from stagebook.site.front import Front
from stagebook.stages.policy.exploration import describe_log
from stagebook.table import read_table

SHOWN = dict.fromkeys(["crude-plot", "train"], "train = split.train")
RNG = np.random.default_rng(0)
LOG = pd.DataFrame(
    {"x": RNG.normal(size=120), "offer": ["none", "mail", "call"] * 40, "y": RNG.normal(size=120)}
).round(3)


@pytest.fixture
def described(tmp_path):
    def describe(table, policy=None, **settings):
        table.to_csv(tmp_path / "t.csv", index=False)
        given = {"data": "t.csv", "target": "y", "policy": {"action": "offer"} | (policy or {})} | settings
        return describe_log(read_table(tmp_path / "t.csv"), load_params(None, list(given.items())))

    return describe


def explore(by_hand, table, policy=None, **params):
    by_hand.study(table, policy={"action": "offer"} | (policy or {}), **params)
    return by_hand.run(1, replace=SHOWN, folder="policy")["study"]


@pytest.mark.parametrize("nothing", ["none", "None", "NA", "无", None])
def test_no_action_is_the_baseline_however_it_is_written(described, nothing):
    found = described(LOG.replace({"offer": {"none": nothing}}), {"costs": {"MAIL": 4}, "worth": 2})["actions"]
    assert [(one["rows"], one["cost"]) for one in found] == [(40, 0), (40, 0), (40, 2)]
    assert [one["action"] for one in found[1:]] == ["call", "mail"]


@pytest.mark.parametrize(
    ("table", "policy", "message"),
    [
        (LOG, {"costs": {"mial": 1}}, 'Did you mean "mail"'),
        (LOG, {"costs": {"mail": 1, "Mail": 2}}, "one action twice"),
        (LOG.assign(y=LOG.y > 0), {"costs": {"mail": 2}}, "Set policy.worth"),
        (LOG.assign(y=LOG.offer), {}, "a reward is an amount or has two classes"),
        (LOG.assign(offer="mail"), {}, "only “mail” is taken"),
        (LOG.assign(offer=LOG.x), {}, "a few bands"),
    ],
)
def test_a_log_that_cannot_be_judged_is_refused(described, table, policy, message):
    with pytest.raises(InputError, match=message):
        described(table, policy)


def test_two_amounts_are_no_classes(described):
    assert "rate" not in described(LOG.assign(y=50 * (LOG.y > 0)), {"costs": {"mail": 2}})["said"][0]


def test_rows_with_no_usable_action_are_counted_and_the_split_is_even_over_the_others(by_hand):
    extra = pd.DataFrame({"x": range(9), "offer": ["sms"] * 3 + [None] * 4 + ["mail"] * 2, "y": [1.0] * 7 + [None] * 2})
    study = explore(by_hand, pd.concat([LOG, extra]))
    assert study.read("test")["offer"].value_counts().tolist() == [8, 8, 8]
    summary = by_hand.facts | {"rows": by_hand.facts["rows"] | {"used": 120}}
    assert Front("s", summary).limits == (
        "Rows with no target: 2 of 129. Rows with no action: 4 of 129. Rows with an action too rare to judge: 3 of 129."
    )


def test_an_action_that_drop_rows_removes_leaves_the_study_and_its_probabilities(by_hand):
    study = explore(by_hand, LOG.assign(p=0.333), {"probability": "p"}, cleaning={"drop_rows": ["offer == call"]})
    assert study.read("actions")["labels"] == ["none", "mail"]
    assert study.read("decisions")["probability"].to_numpy() == pytest.approx(0.5)
    edits = {
        "train = train[train.offer != 'mail']": "cleaning.drop_rows",
        "train.loc[train.index[0], 'offer'] = 'x'": "data file",
    }
    for edit, message in edits.items():
        with pytest.raises(InputError, match=message):
            by_hand.run(2, after={"open": edit})


def test_an_action_assigned_by_store_makes_the_store_the_group(by_hand):
    study = explore(by_hand, LOG.assign(store=[f"S{row % 15}" for row in LOG.index]))
    assert study.read("roles").group == "store" and "store" not in by_hand.names["train"]
    assert set(study.read("train")["store"]).isdisjoint(study.read("test")["store"])
    assert [finding["code"] for finding in by_hand.facts["findings"]] == ["assigned_by_group"]


def test_whole_episodes_are_sealed_and_a_step_with_no_reward_keeps_its_place(by_hand, described):
    table, columns = (
        LOG.assign(who=LOG.index // 4, step=LOG.index % 4, y=LOG.y.mask(LOG.index == 1)),
        {"group": "who", "time": "step"},
    )
    study = explore(by_hand, pd.concat([table, table.head(1)]), {"sequential": True}, columns=columns)
    assert set(study.read("train")["who"]).isdisjoint(study.read("test")["who"])
    assert set(study.read("test")["step"]) == {0, 1, 2, 3} and "time" not in study.read("places")
    assert len(study.read("moments")) == 120
    with pytest.raises(InputError, match="their order is unknown"):
        described(table.assign(step=table.step // 2), {"sequential": True}, columns=columns)


def test_inspect_describes_the_actions(scratch, monkeypatch, capsys):
    scratch.write("table.csv", LOG.to_csv(index=False))
    scratch.describe(policy={"action": "offer"})
    monkeypatch.chdir(scratch.root)
    program.run(["stagebook", "inspect", "--params", "params/s.yaml", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["study"]["actions"][0] == {"action": "none", "rows": 40, "cost": 0}


def test_a_log_with_no_other_column_gives_the_models_a_constant(by_hand):
    explore(by_hand, LOG.drop(columns="x"))
    columns = by_hand.run(2)["columns"]
    assert columns.X.shape == (96, 0) and columns.step.fit_transform(columns.X).nunique().tolist() == [1]


@pytest.mark.parametrize("has_own_target", [True, False])
def test_like_cases_with_their_own_targets_are_no_repeated_rows(by_hand, has_own_target):
    twins = LOG.head(20).assign(y=LOG.y + has_own_target)
    explore(by_hand, pd.concat([LOG, twins]))
    assert ("repeated_rows" in [finding["code"] for finding in by_hand.facts["findings"]]) != has_own_target
