import numpy as np
import pytest

from simulated import labels
from stagebook.params.modeling import EFFORTS
from stagebook.supervised.selection.catalogue import boosting_limits

EFFORT = EFFORTS["standard"]


def limits(rows, classes=0):
    values = np.arange(rows)
    return boosting_limits(labels((values % classes).astype(str) if classes else values / 2), EFFORT)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_an_ordinary_table_gets_the_efforts_own_learning_rate(classes):
    assert limits(10_000, classes) == {"learning_rate": EFFORT.learning_rate, "max_iter": EFFORT.rounds}


def test_a_small_table_gets_more_rounds_unless_it_has_many_classes():
    assert limits(200)["max_iter"] == 4 * EFFORT.rounds
    assert limits(1000, 32)["max_iter"] < EFFORT.rounds / 2


@pytest.mark.parametrize(("rows", "classes"), [(500_000, 0), (10_000, 25)])
def test_dear_rounds_are_fewer_and_go_as_far(rows, classes):
    found = limits(rows, classes)
    assert found["max_iter"] < 0.6 * EFFORT.rounds
    assert found["max_iter"] * found["learning_rate"] == pytest.approx(EFFORT.rounds * EFFORT.learning_rate, rel=0.02)
