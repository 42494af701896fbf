import re

import pytest

from stagebook.errors import InputError


@pytest.mark.parametrize(
    ("columns", "hint"),
    [
        ({"incom": {"min": "0"}}, 'Did you mean "income"?'),
        ({"age": {"min": "0"}, "AGE": {"max": "9"}}, "twice"),
        ({"city": {"min": "0"}}, 'cleaning.columns.city.min is a number, but "city" holds labels.'),
        ({"age": {"max": "2024-01-01"}}, "max is a date"),
        ({"age": {"allowed": "young"}}, 'allowed has "young"'),
        ({"city": {"impute": "mean"}}, "impute is mean"),
        ({"joined": {"impute": "median"}}, "holds dates"),
        ({"age": {"fill": "none"}}, 'fill is "none"'),
        ({"city": {"impute": "constant"}}, "fill is not set"),
        ({"city": {"outliers": "clip"}}, "outliers is for numbers"),
    ],
)
def test_a_setting_that_does_not_suit_its_column_is_refused(people, steps_for, columns, hint):
    with pytest.raises(InputError, match=re.escape(hint)):
        steps_for(people, columns=columns)
