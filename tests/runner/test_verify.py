import pytest

from scratch import Heard
from stagebook.errors import StagebookError
from stagebook.runner.verify import verify


def failure(tiny):
    with pytest.raises(StagebookError) as caught:
        verify(tiny.job().folders, Heard())
    assert caught.value.exit_code == 1
    return str(caught.value)


def test_verification_changes_nothing_and_names_changed_data(tiny):
    tiny.report()
    before = tiny.contents("runs/s", "reports")
    assert "is reproduced" in verify(tiny.job().folders, Heard())
    assert tiny.contents("runs/s", "reports") == before
    tiny.write("table.csv", "x,y\n4,1\n4,2\n")
    said = failure(tiny)
    assert "The first stage that differs is 01_read" in said
    assert "total.json differs: its value was 85.0 and is now 8.0" in said
    assert "Since the run: table.csv changed." in said


@pytest.mark.parametrize(
    ("cell", "named"),
    [
        ("np.random.rand()", "code cell 4 (`np.random.rand()`) showed"),
        ("plt.plot(np.random.permutation(50));", "draws another figure"),
        ("study.write('t', pd.DataFrame({'a': np.random.rand(9)}))", 't.parquet differs in 9 values of "a"'),
    ],
)
def test_an_unseeded_cell_fails(tiny, cell, named):
    tiny.stage("02_show", "import numpy as np, pandas as pd, matplotlib.pyplot as plt", cell)
    tiny.report()
    said = failure(tiny)
    assert "differs is 02_show" in said and named in said and "without a seed" in said


def test_rounding_noise_and_addresses_are_no_difference(tiny):
    tiny.stage("02_show", "import random\nstudy.record(score=1 + random.random() * 1e-9)", "object()")
    tiny.report()
    assert "is reproduced" in verify(tiny.job().folders, Heard())
