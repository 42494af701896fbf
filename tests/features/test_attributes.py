import numpy as np
import pandas as pd
import pytest

from stagebook.features.attributes import Attribute, values_of


def test_a_date_has_a_day_an_hour_and_a_weekday_and_a_text_only_a_length():
    rows = pd.DataFrame({"at": pd.to_datetime(["1969-12-31 18:30", None]), "note": ["秘密", None]})
    values = values_of(rows, ["note"])
    assert [attribute.title for attribute in values.attributes] == ["at", "at (hour)", "note (length)", "at (weekday)"]
    np.testing.assert_array_equal(values.numbers, [[-1, 18.5, 2], [np.nan, np.nan, 0]])
    assert values.labels[0].tolist() == ["Wednesday", "(missing)"]


@pytest.mark.parametrize(
    ("value", "spread", "written"),
    [
        (2007, 2, "2007"),
        (31.23456, 0.05, "31.2346"),
        (1234567.8, 1e5, "1,234,568"),
        (0, 0, "0"),
        (0.0042, 900, "0.0042"),
    ],
)
def test_a_value_gets_the_digits_that_its_column_needs(value, spread, written):
    assert Attribute("x", "value").write(value, spread) == written
