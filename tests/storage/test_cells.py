"""Code from cells travels as source."""

import datetime
import io
import os
import re
import subprocess
import sys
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


def test_a_table_as_a_literal_keeps_the_order_of_its_levels():
    sizes = pd.Series(["S", "L"], dtype=pd.CategoricalDtype(["S", "M", "L"], ordered=True))
    pd.testing.assert_series_equal(evaluated(sizes), sizes)


@pytest.mark.parametrize(
    "cells",
    [
        [
            "from scipy.special import expit as squash\nfrom scipy.stats import norm",
            "def f():\n    return 4 * squash(0) + 2 * norm.cdf(0)",
        ],
        ["if True:\n    def f():\n        return len('''a\nb''')"],
        ["try:\n    class A:\n        n = 3\nfinally:\n    pass", "def f():\n    return A.n"],
        ["def plus(g):\n    return lambda: g() + 1\n@plus\ndef two():\n    return 2", "def f():\n    return two()"],
        ["class A:\n    def n(self): return 1", "class A:\n    def n(self): return 3", "def f():\n    return A().n()"],
        ["from decimal import Decimal\nRATE: Decimal = Decimal(3)", "def f():\n    return RATE"],
    ],
)
def test_code_travels_however_it_was_defined(notebook, cells):
    for source in cells:
        notebook.cell(source)
    assert carried(notebook, "f")() == 3


def test_a_definition_in_a_cell_that_failed_before_it_is_not_taken(notebook):
    notebook.cell("class A:\n    def n(self): return 1\na = A()")
    with pytest.raises(ZeroDivisionError):
        notebook.cell("1 / 0\nclass A:\n    def n(self): return 2")
    assert carried(notebook, "a").n() == 1


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("class A:\n    def n(self): return 1\nused = A()", "class A:\n    def n(self): return 2"),
        ("class A:\n    n = 1\nused = A()", "A.n = 2"),
        ("def f(): return 1\nused = [f]", "def f(): return 2"),
        ("K = 1\ndef used(k=K): return k", "K = 2"),
    ],
)
def test_what_is_saved_is_what_was_in_use(notebook, first, later):
    notebook.cell(first)
    used = notebook.names["used"]
    notebook.cell(first)
    objects.dumps(used)
    notebook.cell(later)
    with pytest.raises(InputError, match="not what its definition now gives"):
        objects.dumps(notebook.names["used"])


STUDY = """
import numpy as np
class S:
    def training_data(self): return [1.0, 3.0]
study = S()
X = study.training_data()
"""


@pytest.mark.parametrize(
    ("looked", "constant"),
    [("np.mean(X)", "np.sqrt(9)"), ("len(X)", "len('abc')"), ("seen = [c for c in X]", "sum(c for c in (1, 2))")],
)
def test_looking_at_the_rows_does_not_make_a_constant_come_from_them(notebook, looked, constant):
    for source in (STUDY, looked, f"K = {constant}\ndef f():\n    return K"):
        notebook.cell(source)
    assert carried(notebook, "f")() == 3


@pytest.mark.parametrize(
    "learning",
    [
        "def inner(): return max(X)\ndef outer(): return inner()\nK = outer()",
        "K = []\nK.extend(X)",
        "K = [X for X in X]",
        "class Peek:\n    def top(self): return max(X)\nK = Peek().top()",
    ],
)
def test_a_constant_that_comes_from_the_rows_is_refused_by_any_route(notebook, learning):
    for source in (STUDY, learning, "def f():\n    return K"):
        notebook.cell(source)
    with pytest.raises(InputError, match="uses K, which comes from the study's rows"):
        objects.dumps(notebook.names["f"])


def test_a_comment_changes_no_saved_name_and_a_helper_or_a_constant_does(notebook):
    def saved(constant, helper):
        notebook.cell(f"K = {constant}\ndef helper():\n    return {helper}\ndef f():\n    return helper()")
        return objects.types_in(io.BytesIO(objects.dumps(notebook.names["f"])))

    assert saved(2, "K") != saved(1, "K") == saved(1, "K  # the rate") != saved(1, "-K")


@pytest.mark.parametrize("history", [True, False], ids=["JupyterLab", "nbval"])
def test_cells_that_ran_before_the_study_was_opened_are_known(history, tmp_path):
    cells = [
        "from scipy.stats import norm\nclass Empty:\n    n = 3",
        "from stagebook.storage import cells, history\nhistory.start(get_ipython())\n"
        "class Same(Empty):\n    shape = norm",
        "print(cells.source_for(['Same']))",
    ]
    script = f"import IPython\nfor cell in {cells}: IPython.InteractiveShell.instance().run_cell(cell, {history})"
    source = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"IPYTHONDIR": str(tmp_path)})
    exec(source, names := {})
    assert names["Same"].n == 3 and names["Same"].shape.cdf(0) == 0.5
