import pandas as pd
import pytest

from stagebook.study.kernel_setup import _in_digits

SALES = pd.DataFrame({"total": [167_140_600.25, 2024.0, None], "share": [0.123456789, 0.5, 1.0]})


@pytest.mark.parametrize("method", ["__repr__", "_repr_html_"])
def test_large_amounts_in_a_users_table_are_written_in_digits(method):
    assert "1.671406e+08" in getattr(SALES, method)()
    shown = _in_digits(SALES, method)
    assert all(figure in shown for figure in ("167,140,600.25", "2024", "0.123457", "NaN"))
    assert "2024." not in shown
    assert "167,140,600.25" in _in_digits(SALES["total"], "__repr__")


def test_other_tables_and_a_users_own_format_are_left_to_pandas():
    assert _in_digits(SALES[["share"]], "__repr__") == repr(SALES[["share"]])
    with pd.option_context("display.float_format", "{:.1e}".format):
        assert "1.7e+08" in _in_digits(SALES, "__repr__")
