import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reruns import Fitted, loans
from stagebook.display.aliases import HEADERS, Aliases
from stagebook.language import speaking
from stagebook.params.schema import Params
from stagebook.runner.compare import Comparison, Finished
from stagebook.scoring.outcome import Outcome
from stagebook.site.gate import Gate
from stagebook.site.private_columns import Column
from stagebook.site.private_values import PrivateValues
from stagebook.site.render import render
from stagebook.site.shared_aliases import SharedAliases
from stagebook.study.hiding import hide

TRUTH, NOISE, OTHER_NOISE = np.random.default_rng(0).normal(size=(3, 200))


class Stored(Finished):
    """A regression whose predictions miss by `errors`."""

    def __init__(self, name, errors, *, first_row=0, table="t", levels=None, **summary):
        self.name = name
        self.manifest = {"data": {"sha256": table}, "test_rows": {"digest": ""}}
        self.summary = {"task": "regression", "model": {"metric": "rmse"}, "headline": ["mae"]} | summary
        index = pd.MultiIndex.from_frame(pd.DataFrame({"row": first_row + np.arange(200)} | (levels or {})))
        self.results = {"test_outcome": Outcome(pd.Series(TRUTH, index), TRUTH + errors).to_frame()}

    def read(self, name):
        return self.results.get(name)


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (Stored("b", NOISE / 2), "“b” is clearly better in RMSE"),
        (Stored("b", NOISE * 2), "“a” is clearly better in RMSE"),
        (Stored("b", NOISE), "do not differ in RMSE by a margin that matters"),
        (Stored("b", OTHER_NOISE), "cannot tell which is better"),
        (Stored("b", NOISE / 2, conclusion="withheld"), "the verdict on “b” is withheld"),
        (Stored("b", NOISE / 2, leak={"columns": ["later"]}), "the verdict on “b” is withheld"),
        (Stored("b", NOISE / 2, task="clustering"), "different tasks"),
        (Stored("b", NOISE / 2, table="u"), "different tables"),
        (Stored("b", NOISE / 2, first_row=197), "share 3 test rows, too few"),
        (Stored("b", NOISE / 2, first_row=100), "predict different things"),
        (Stored("b", NOISE / 2, levels={"weight": np.arange(200)}), "weight their rows differently"),
        (Stored("b", NOISE / 2, levels={"unit": np.arange(200) // 10}), "keeps groups or times apart"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_verdict_is_paired_or_says_what_stands_in_the_way(second, said):
    assert said in Comparison(Stored("a", NOISE), second).verdict


def test_the_answer_gives_the_figures_and_the_front_pages_score():
    answer = Comparison(Stored("a", np.full(200, 2.0)), Stored("b", np.ones(200))).answer
    assert answer.startswith("There it is 2") and "“b” is clearly better in mean absolute error" in answer


@pytest.mark.parametrize(("kept", "said"), [(150, "share only 150 of 200"), (170, "“b” is clearly better")])
def test_a_verdict_takes_most_of_each_studys_test_rows(kept, said):
    second = Stored("b", NOISE / 2)
    second.results["test_outcome"] = second.results["test_outcome"][:kept]
    assert said in Comparison(Stored("a", NOISE), second).verdict


@pytest.mark.parametrize("level", ["unit", "time"])
def test_studies_that_keep_different_things_apart_get_no_verdict(level):
    rows = np.arange(200)
    first, second = Stored("a", NOISE, levels={level: rows // 10}), Stored("b", NOISE / 2, levels={level: rows % 20})
    assert "keep different groups or times apart" in Comparison(first, second).verdict
    assert "clearly better" in Comparison(first, Stored("b", NOISE / 2, levels={level: rows // 10})).verdict


def test_a_change_stands_beside_the_scores_that_it_lies_between():
    old, new = Fitted(loans(600)[:300], 1, features=["x"]), Fitted(loans(600), 2)
    for run in (old, new):
        run.summary |= {"task": "regression", "test": {"rmse": {"value": 9.0, "low": None}}}
    (title, shared), (_, own) = Comparison(old, new)._scores().items()
    before, after, change = (float(cell.split()[0]) for cell in shared[1][1:])
    assert title == f"Scores on those {len(new.outcome)} rows" and after - before == pytest.approx(change, abs=0.02)
    assert change < -0.5 and own[1] == ("RMSE", "9", "9")


def with_agents(folder, agents, findings, **params):
    """A study whose aliases number the `agents` in their order. A later folder's is the newer."""
    folder.mkdir()
    study, reasons = Stored(folder.name, NOISE), {"agent": "names"}
    labels = {name: f"agent {number}" for number, name in enumerate(agents, 1)}
    if agents:
        hide(Aliases(reasons, {"agent": labels}), pd.DataFrame({"agent": agents}), {}, reasons, folder)
    params = Params.model_validate({"data": "t.csv", "target": "y"} | params).stored()
    study.manifest |= {"finished": folder.name, "params": params, "stages": {}, "git": None, "versions": {}}
    study.manifest["data"]["source"] = "t.csv"
    study.summary["findings"] = [{"code": code, "message": labels.get(name, name)} for code, name in findings]
    study.gate = Gate.of([folder], params)
    return study


@pytest.mark.parametrize("order", [1, -1])
def test_one_alias_means_one_person_and_only_real_differences_are_listed(tmp_path, order):
    anna, sun, tom, lucia = "Anna Meyer", "孙立新", "Tom Okafor", "Lucia Rossi"
    both, objective = [("same", anna), ("same", sun)], f"Does {anna} differ from {sun}?"
    found = [*both, ("other", anna), ("left", tom)]
    old = with_agents(tmp_path / "a", [sun, tom, anna], found, objective=objective, custom={"who": tom})
    found = [*both[::-1], ("other", sun)]
    new = with_agents(tmp_path / "b", [anna, lucia, sun], found, objective=objective, custom={"who": lucia})
    comparison = Comparison(*[old, new][::order])
    listed = {
        line[0]: line[1:][::order] for name in ("Parameters", "Findings") for line in comparison.sections[name][1:]
    }
    assert listed == {"custom.who": ("agent 4", "agent 2"), "other": ("agent 1", "agent 3"), "left": ("agent 4", "–")}
    assert comparison.alias_note.startswith("The aliases here are those of “b”.")


def test_what_one_study_hides_is_hidden_on_both_sides_and_is_no_difference(tmp_path):
    shared = {"objective": "Why Anna Meyer?", "cleaning": {"columns": {"agent": {"fill": "A"}}}}
    old = with_agents(tmp_path / "a", ["孙立新", "Anna Meyer"], [("same", "Anna Meyer")], **shared)
    new = with_agents(tmp_path / "b", [], [("same", "Anna Meyer"), ("new", "孙立新")], **shared)
    comparison = Comparison(old, new)
    assert comparison.sections["Parameters"][1:] == [] and comparison.alias_note == ""
    assert comparison.sections["Findings"][1:] == [("new", "–", "agent 1")]


def test_the_page_words_its_findings_and_settings(tmp_path):
    old = with_agents(tmp_path / "a", [], [])
    settings = {"evaluation": {"by": ["shop", "sex"]}, "modeling": {"models": ["linear"]}, "columns": {"id": "no"}}
    new = with_agents(tmp_path / "b", [], [("few_rows", "Only 12.")], **settings)
    new.summary["rows"] = {"train": 1200}
    page = render("compare", comparison=Comparison(old, new))
    assert "<td><code>evaluation.by</code></td><td>none</td><td><code>shop, sex</code></td>" in page
    assert "<td><code>linear</code></td>" in page
    assert "<td>Rows to train on</td><td>–</td><td>1,200</td>" in page
    assert not re.search(r"few_rows|\[\]|None|\{'", page.partition("<main>")[2])


def test_findings_do_not_differ_for_being_in_another_language(tmp_path):
    old = with_agents(tmp_path / "a", [], [("few_rows", "Only 12.")])
    new = with_agents(tmp_path / "b", [], [("few_rows", "只有 12 行。")], report={"language": "zh"})
    with speaking("zh"):
        said = Comparison(old, new).as_text()
    assert "发现：没有差异。" in said and "两份报告的语言不同。" in said


def test_a_header_follows_the_alias_of_its_person():
    def gate(*people):
        aliases = {f"{mark}{name}": f"{mark}person {at}" for at, name in enumerate(people, 1) for mark in ("", "sum_")}
        details = pa.table({"alias": list(aliases.values()), "rows": [0] * len(aliases)})
        return Gate(PrivateValues([Column(HEADERS, list(aliases), details)]))

    shared = SharedAliases(gate("Anna Meyer", "Lucia Rossi"), gate("Tom Okafor", "Anna Meyer"))
    assert shared.gate.data(["sum_Tom Okafor", "sum_Anna Meyer"]) == ["sum_person 3", "sum_person 1"]
