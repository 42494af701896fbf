import json
from types import SimpleNamespace

import pytest

from stagebook.language import speaking
from stagebook.runner.staleness import Staleness
from stagebook.study import artifacts
from stagebook.study.changes import changed_settings, clauses


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (None, {"miss": 500000.0, "note": None}, ["key.miss changed from unset to 500000"]),
        (["a", "b", "c"], ["a", "d"], ["key gained “d”", "key lost “b” and “c”"]),
        ([], [{"name": "ridge", "search": None}], ["key gained “name: ridge”"]),
        (["a", "b"], ["b", "a"], ["key changed from [a, b] to [b, a]"]),
        ([1, 1, 0], [2, 1, 0], ["key changed from [1, 1, 0] to [2, 1, 0]"]),
        (None, {}, ["key changed from unset to {}"]),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, []),
    ],
)
def test_a_changed_setting_is_told_by_its_parts(before, after, said):
    assert changed_settings("key", before, after) == said


def test_chinese_reasons_are_not_joined_like_nouns():
    assert clauses("abc") == "a, b and c"
    with speaking("zh"):
        assert clauses("甲乙丙") == "甲；乙；丙"


def test_an_input_that_the_notebook_does_not_name_goes_by_its_stage(tmp_path):
    (made := tmp_path / "01_eda").mkdir()
    artifacts.store(made, "private_columns", [])
    (notebook := tmp_path / "02.ipynb").write_text(json.dumps(['study.read("total")']))
    job = SimpleNamespace(stages={"02": notebook}, folders=SimpleNamespace(lock=tmp_path / "lock"))
    said = Staleness(job)._changed_inputs("02", ["private_columns", "total"], [made])
    assert said == ["its input total changed", "the results of 01_eda changed"]
