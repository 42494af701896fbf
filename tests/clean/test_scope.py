import pandas as pd

from stagebook.clean.rows import in_scope
from stagebook.params.cleaning import Cleaning
from stagebook.table.writing import with_ids

ROWS = pd.DataFrame({"code": list("abc"), "age": [30.0, 30.0, 9.0]}, pd.Index([1, 2, 3], name="row"))
KINDS = {"code": "id", "age": "number"}


def test_copies_are_in_scope_and_dropped_rows_are_not():
    assert in_scope(ROWS, KINDS, Cleaning(drop_rows=["age < 18"])).index.tolist() == [1, 2]


def test_answers_keep_their_order_and_get_their_identifiers():
    answers = pd.DataFrame({"score": [9, 1]}, ROWS.index[[2, 0]])
    assert with_ids(answers, ROWS, KINDS).to_numpy().tolist() == [[3, "c", 9], [1, "a", 1]]
