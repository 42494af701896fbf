import base64
import doctest
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer

from stagebook.clean import RowChoice, ledger
from stagebook.clean.panels import before_and_after
from stagebook.clean.rows import Removal
from stagebook.errors import InputError

ROWS = pd.DataFrame({"x": [-999, 1, 2, 3, 4, 5, 6, 7, 12, 100], "city": [None, None, *"aaaaabbb"]}).astype({"x": float})


def counts(book):
    return book.to_frame()[["step", "rows", "cells"]].to_numpy().tolist()


def test_each_step_has_its_rows_and_cells_and_the_pipeline_stays_unfitted(steps_for):
    steps = steps_for(ROWS, sentinels="-999", outliers="clip")
    book = ledger(steps, ROWS, RowChoice(ROWS, [Removal("age < 18", "cleaning.drop_rows", 4)], "training"))
    assert counts(book) == [["rows", 4, 0], ["mend", 1, 1], ["outliers", 1, 1], ["impute", 2, 3]]
    assert repr(book) == "Cleaning leaves out 4 rows and changes 4 cells in 2 columns (20.0% of all)."
    assert "filled with the median, 5" in book.details.change.tolist()
    assert not hasattr(steps["impute"], "number_fills_")


def test_outliers_that_are_kept_are_counted(steps_for):
    rows = ROWS[["x"]]
    assert repr(ledger(steps_for(rows), rows)) == "Cleaning changes no value. It finds 2 outliers, left unchanged."


def test_a_users_own_step_appears(steps_for):
    steps = steps_for(ROWS)
    steps.steps[:0] = [("off", "passthrough"), ("sign", FunctionTransformer(lambda t: t.assign(x=t.x.abs(), z=1.0)))]
    book = ledger(steps, ROWS)
    assert book.entries[0] == ("sign", "Applies FunctionTransformer, adds 1 column", 1, 1)


@pytest.mark.parametrize(("change", "hint"), [(np.asarray, "set_output"), (pd.DataFrame.dropna, "cleaning.drop_rows")])
def test_a_step_that_loses_the_table_or_its_rows_is_refused(steps_for, change, hint):
    steps = steps_for(ROWS)
    steps.steps.insert(0, ("mine", FunctionTransformer(change)))
    with pytest.raises(InputError, match=f'"mine".*{hint}'):
        ledger(steps, ROWS)


@pytest.mark.filterwarnings("error")
def test_the_page_shows_no_text_values_and_escapes_names(people, steps_for):
    rows = people.rename(columns={"income": "<b>$x_$"})
    book = ledger(steps_for(rows, sentinels="-999"), rows)
    page = book._repr_html_()
    pictures = "".join(base64.b64decode(source).decode() for source in re.findall(r'base64,([^"]+)', page))
    assert sorted(book.drawn) == ["<b>$x_$", "age", "city"]
    assert "北京" in pictures and "private remark" not in page + pictures and "<b>" not in page


def test_a_thousand_columns_give_a_small_page(steps_for):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.standard_t(2, (50, 1000))).add_prefix("x").mask(rng.random((50, 1000)) < 0.1)
    page = ledger(steps_for(rows), rows)._repr_html_()
    assert page.count("<img") == 6 and len(page) < 120_000


def test_a_panel_accounts_for_every_row():
    ax = before_and_after(pd.Series([-999, np.nan, np.nan, 1, 2, 2], name="x"), pd.Series([2.0, 2, 2, 1, 2, 2]))
    before, after, beyond, gap = ax.patches
    assert (before.get_data().values.tolist(), after.get_data().values.tolist()) == ([1, 2], [1, 5])
    assert (beyond.get_height(), gap.get_height()) == (1, 2)


def test_the_example_in_the_manual_gives_what_it_shows():
    page = Path(__file__).parents[2] / "docs" / "cleaning.md"
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed
