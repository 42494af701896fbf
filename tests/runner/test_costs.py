"""Two runs whose costs or thresholds differ."""

import numpy as np
import pandas as pd
import pytest

from stagebook.language import speaking
from stagebook.runner.compare import Comparison, Finished
from stagebook.runner.previous import _judged
from stagebook.scoring.outcome import Outcome

TRUTH = pd.Series(["yes"] * 100 + ["no"] * 300, pd.MultiIndex.from_arrays([range(400)], names=["row"]))
SHARP = np.repeat([0.9, 0.4, 0.2, 0.05], [50, 50, 150, 150])
BLUNT = np.repeat([0.6, 0.3, 0.3, 0.05], [50, 50, 150, 150])


class Run(Finished):
    def __init__(self, number, chance, threshold, costs=None, positive="yes"):
        self.name = f"s@{number}"
        self.manifest = {"data": {"sha256": "t"}, "test_rows": {"digest": ""}, "finished": str(number)}
        tested = {name: {"value": 0.5, "low": None} for name in ["accuracy", "roc_auc", *(["cost"] if costs else [])]}
        self.summary = {"task": "classification", "model": {"metric": "log_loss"}, "test": tested}
        self.summary |= {"headline": ["cost" if costs else "roc_auc"], "positive": positive, "threshold": threshold}
        predicted = np.column_stack([1 - chance, chance])
        self.outcome = Outcome(TRUTH, predicted, ("no", "yes"), positive, threshold, costs=costs)

    def read(self, name):
        return self.outcome.to_frame() if name == "test_outcome" else None


NEW = Run(2, BLUNT, 0.1, (1.0, 20.0))
"""It flags 150 rows wrongly, where `SHARP` at a half misses 50."""


@pytest.mark.parametrize(
    "old", [Run(1, SHARP, 0.5), Run(1, SHARP, 0.5, (5.0, 1.0)), Run(1, SHARP, 0.5, (5.0, 1.0), positive="no")]
)
def test_the_newer_costs_price_both_and_decide_in_either_order(old):
    for comparison in (Comparison(old, NEW), Comparison(NEW, old)):
        assert "“s@2” is clearly better in cost per row" in comparison.verdict
        assert "costs of “s@2”: 1 for a false positive, 20 for a false negative" in comparison.answer
    assert Comparison(old, NEW).pairing.scores["cost"] == pytest.approx((50 * 20 / 400, 150 / 400))


def test_costs_that_were_given_up_decide_nothing():
    assert "cost" not in Comparison(NEW, Run(3, SHARP, 0.5)).pairing.changes


def test_a_rerun_leads_with_the_cost_and_does_not_hide_a_worse_loss():
    found = _judged(Run(1, SHARP, 0.5), NEW)
    assert found["conclusion"] == "better" and "The thresholds differ (“s@1”: 0.5; “s@2”: 0.1)" in found["sentence"]
    assert found["sentence"].endswith("In log loss it is clearly worse, but the verdict goes by cost per row.")


@pytest.mark.parametrize(
    ("language", "accuracy", "change"),
    [("en", "Accuracy (thresholds differ)", "-25.0 points ("), ("zh", "准确率（阈值不同）", "-25.0 个百分点（")],
)
def test_scores_that_a_threshold_moves_are_marked_and_shares_change_by_points(language, accuracy, change):
    with speaking(language):
        comparison = Comparison(Run(1, SHARP, 0.5), NEW)
        lines = {line[0]: line[1:] for line in next(iter(comparison._scores().values()))}
        assert lines[accuracy][:2] == ("87.5%", "62.5%") and lines[accuracy][2].startswith(change)
        assert "ROC AUC" in lines and "0.1" in comparison.threshold_note
    assert not Comparison(Run(1, SHARP, 0.1), NEW).threshold_note
