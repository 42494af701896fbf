import numpy as np
import pandas as pd
import pytest

from stagebook.compute.rows import CELLS_AT_ONCE, in_portions, sample


def test_one_seed_draws_the_same_rows_of_a_table_and_its_labels_in_order():
    table = pd.DataFrame({"x": np.arange(100)})
    drawn = sample(table, 10, seed=3).x.tolist()
    assert drawn == sample(np.arange(100), 10, seed=3).tolist() == sorted(set(drawn))
    assert len(drawn) == 10
    assert sample(table, 100) is table


@pytest.mark.parametrize("out", [None, np.empty(5)])
def test_portions_stay_within_the_budget_and_cover_every_row(out):
    found = in_portions(lambda some: some * 10 + len(some), np.arange(5), CELLS_AT_ONCE // 2, out)
    assert found.tolist() == [2, 12, 22, 32, 41]
