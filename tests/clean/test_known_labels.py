import numpy as np
import pandas as pd
import pytest

from stagebook.clean.known_labels import banded, known_labels
from stagebook.display.aliases import Aliases, use_aliases
from stagebook.errors import InputError
from stagebook.params.cleaning import Cleaning
from stagebook.table.roles import Roles


def labels(values, kind):
    return known_labels(pd.DataFrame({"y": values}), Roles({"y": kind}, known_labels="y"), Cleaning(sentinels=["-9"]))


def test_numbers_become_labels_and_sentinels_gaps():
    assert labels([1.0, 0.0, -9, np.nan], "number").fillna("gap").tolist() == ["1", "0", "gap", "gap"]


def test_the_bands_of_a_private_number_are_counted():
    use_aliases(Aliases({"y": "declared"}))
    assert banded(labels(np.arange(100.0), "number")).unique().tolist() == [f"(band {at} of 5)" for at in range(1, 6)]


def test_an_amount_is_cut_into_five_equal_bands_and_a_code_is_not():
    assert banded(labels(np.arange(100.0), "number")).value_counts().tolist() == [20] * 5
    assert banded(labels(np.arange(100.0) % 9, "number")).nunique() == 9


def test_an_empty_column_of_labels_is_refused():
    with pytest.raises(InputError, match="no row has a label"):
        labels([np.nan, np.nan], "number")
