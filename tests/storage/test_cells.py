"""Code from cells travels as source."""

import datetime
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from by_hand import ByHand
from stagebook.errors import InputError
from stagebook.storage import objects
from stagebook.storage.literals import IMPORTS, literal


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    by_hand = ByHand(tmp_path, monkeypatch)
    by_hand.start()
    return by_hand


def carried(notebook, name):
    content = objects.dumps(notebook.names[name])
    notebook.start()
    return objects.loads(content)


def test_a_function_takes_along_what_it_uses_with_the_values_that_they_have(notebook):
    notebook.cell("import math as m\nimport scipy.special\nfrom functools import cache, partial\nRATES = {'a': 1}")
    notebook.cell("RATES['b'] = 2\nunused = open\ntwice = lambda x: 2 * x\nshort = partial(round, ndigits=2)")
    notebook.cell("@cache\ndef factorial(n):\n    return n * factorial(n - 1) if n else 1")
    notebook.cell("def f(key):\n    return short(twice(RATES[key]) * m.pi + factorial(3) + scipy.special.expit(0))")
    assert carried(notebook, "f")("b") == 19.07


def test_what_has_travelled_once_travels_again_and_gives_the_same_file_names(notebook):
    notebook.cell("from dataclasses import dataclass\n@dataclass\nclass Pair:\n    a: int\npair = Pair(3)")
    first = objects.dumps(notebook.names["pair"])
    again = objects.dumps(carried(notebook, "pair"))
    assert objects.types_in(io.BytesIO(again)) == objects.types_in(io.BytesIO(first))
    assert objects.loads(again).a == 3


def test_the_code_needs_trust_and_is_not_run_before_that_nor_if_it_was_altered(notebook):
    notebook.cell("def f():\n    return 'as saved'")
    content = objects.dumps(notebook.names["f"])
    assert objects.Saved(content).untrusted([]) == ["cells"]
    assert objects.Saved(content).untrusted(["cells"]) == []
    assert objects.Saved(content).untrusted(objects.types_in(io.BytesIO(content))) == []
    altered = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(altered, "w") as target:
        for member in source.namelist():
            target.writestr(member, source.read(member).replace(b"as saved", b"altered"))
    with pytest.raises(ValueError, match="not that which was saved"):
        objects.Saved(altered.getvalue())


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("def f():\n    return later", "uses later, which no cell above has defined"),
        ("def make():\n    def inner(): pass\n    return inner\nf = make()", "top level"),
        ("f = lambda: 1", "Write it with def"),
        ("import collections\nd = collections.deque()\nd.append(1)\ndef f():\n    return d", "uses d, a deque"),
    ],
)
def test_what_cannot_travel_is_refused_by_name(notebook, source, told):
    notebook.cell(source)
    with pytest.raises(InputError, match=told):
        objects.dumps(notebook.names["f"])


def evaluated(value):
    names = {}
    exec("\n".join([*IMPORTS.values(), f"value = {literal(value)}"]), names)
    return names["value"]


@pytest.mark.parametrize(
    "value",
    [
        {"北京": [1, 2.5, None], (1,): {True, "a"}, 3: frozenset([b"x"]), 4: float("-inf")},
        re.compile(r"\d+'\"", re.IGNORECASE),
        [datetime.date(2024, 2, 29), datetime.timedelta(days=-1, seconds=5), np.float32(0.5), range(3)],
        [pd.Timestamp("2024-03-31 02:30", tz="Asia/Shanghai"), pd.Timedelta("1.5h")],
    ],
)
def test_a_literal_gives_the_value_back(value):
    assert evaluated(value) == value


def test_a_table_as_a_literal_keeps_its_index_and_types():
    table = pd.DataFrame({"a": [1, 2], "b": ["x", None], "c": pd.to_datetime(["2024-01-01", None]), "d": [np.nan, 0.1]})
    for value in (table, table.set_index("b"), table.set_index(["a", "d"])):
        pd.testing.assert_frame_equal(evaluated(value), value)
