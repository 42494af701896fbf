import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.table.goal import find_goal
from stagebook.table.roles import Roles

RNG = np.random.default_rng(0)


def goal(values, name="y", kind="number", task=None):
    frame = pd.DataFrame({name: np.array(values, float) if kind == "number" else values})
    return find_goal(frame, Roles({name: kind}, name), task), frame


@pytest.mark.parametrize(
    ("values", "name", "task"),
    [
        ([0, 1] * 20, "visits", "classification"),
        ([1, 2, 3] * 20, "cultivar", "classification"),
        (list(range(10)) * 9, "digit", "classification"),
        ([2007, 2008, 2009] * 9, "cohort", "classification"),
        (RNG.poisson(1.2, 500), "y", "regression"),
        ([1, 2, 3] * 20, "numChildren", "regression"),
        ([1, 2, 3] * 20, "购买次数", "regression"),
        ([100, 250, 500] * 9, "y", "regression"),
        ([200, 404, 500] * 9, "status", "classification"),
        ([0.5, 1, 1.5] * 9, "y", "regression"),
    ],
)
def test_the_task_follows_from_the_target(values, name, task):
    assert goal(values, name)[0].task == task


def test_numeric_classes_become_labels_and_unlabelled_rows_are_counted():
    found, frame = goal([0, 1, np.nan] * 6)
    assert (found.unlabelled, sorted(found.labelled(frame).y.unique())) == (6, ["0", "1"])


@pytest.mark.parametrize(
    ("values", "kind", "task", "named"),
    [
        ([1, 2, 3] * 3, "number", None, "a value in 9 rows"),
        ([1] * 20, "number", None, "the same value in every row"),
        (list("ab") * 9, "category", "regression", "holds labels, not numbers"),
        (np.arange(40) / 3, "number", "classification", "too many to learn as classes"),
    ],
)
def test_a_target_that_cannot_serve_is_refused(values, kind, task, named):
    with pytest.raises(InputError, match=named):
        goal(values, kind=kind, task=task)
