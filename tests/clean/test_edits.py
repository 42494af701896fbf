import pytest

from simulated import features
from stagebook.clean.edits import check_values_untouched
from stagebook.errors import InputError


def test_rows_may_be_dropped_and_corrected_by_hand_but_no_column_recomputed():
    train = features(40)
    corrected = train.iloc[5:, :2].copy()
    corrected.iloc[0, 0] = 0
    check_values_untouched(corrected, train)
    edits = {"recomputed": train * 2, "was added": train.assign(z=1), "row numbers": train.reset_index(drop=True)}
    for named, edited in edits.items():
        with pytest.raises(InputError, match=named):
            check_values_untouched(edited, train)
