import numpy as np
import pandas as pd
import pytest

from stagebook.runner.compare import Comparison, Finished
from stagebook.scoring.outcome import Outcome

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
