import datetime
import inspect
import io
import json
import zipfile
from collections import defaultdict, deque
from decimal import Decimal
from pkgutil import resolve_name
from typing import Protocol

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from scratch import REPOSITORY
from stagebook.errors import InputError
from stagebook.estimators.predictor import Predictor
from stagebook.features.numbers import QuartileScaler
from stagebook.storage import names, objects, scikit_learn
from stagebook.study import artifacts


def with_schema(content, edit):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name).decode()) if name == "schema.json" else old.read(name))
    return out.getvalue()


def is_candidate(kind):
    forecast = getattr(kind, "forecast", None)
    return callable(forecast) and "seasons" in inspect.signature(forecast).parameters and Protocol not in kind.__bases__


def test_every_stable_name_has_its_home():
    for home in names.homes().values():
        kind = resolve_name(home)
        assert f"{kind.__module__}.{kind.__name__}" == home


def test_every_estimator_predictor_and_forecasting_candidate_has_a_stable_name():
    library, classes = REPOSITORY / "lib", set()
    for file in library.glob("stagebook/*/**/[a-z]*.py"):
        parts = file.relative_to(library).with_suffix("").parts
        if parts[1] not in ("cli", "runner", "site", "deploy", "compute"):
            module = resolve_name(".".join(parts))
            classes |= {one for one in vars(module).values() if isinstance(one, type)}
    ours = {kind for kind in classes if kind.__module__.startswith("stagebook.") and kind.__name__[0] != "_"}
    bases = {base for kind in ours for base in kind.__mro__[1:]}
    saved = [kind for kind in ours - bases if issubclass(kind, BaseEstimator | Predictor) or is_candidate(kind)]
    assert len(saved) > 60
    assert {f"{kind.__module__}.{kind.__name__}" for kind in saved} - set(names.homes().values()) == set()


def test_a_class_that_has_moved_and_been_renamed_still_loads(tmp_path, monkeypatch):
    content = objects.dumps(QuartileScaler().fit([[1.0], [2.0], [5.0]]))
    assert "stagebook.QuartileScaler" in objects.types_in(io.BytesIO(content))
    (tmp_path / "new_home.py").write_text("class Renamed: ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(names.homes(), "QuartileScaler", "new_home.Renamed")
    saved = objects.Saved(content)
    assert saved.untrusted([]) == []
    moved = saved.build()
    assert type(moved).__name__ == "Renamed" and any(name.endswith("_") for name in vars(moved))


def test_a_class_from_a_private_module_that_scikit_learn_has_moved_still_loads():
    content = objects.dumps(Ridge(alpha=0).fit([[0], [1]], [1, 3]))
    saved = objects.Saved(with_schema(content, lambda text: text.replace("linear_model._ridge", "linear_model._was")))
    assert saved.untrusted([]) == [] and saved.build().predict([[2]]) == pytest.approx([5])


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_a_parameter_that_an_earlier_scikit_learn_lacked_gets_its_default():
    old = Ridge(alpha=3)
    del old.positive

    def earlier(text):
        schema = json.loads(text)
        schema["content"]["content"]["_sklearn_version"] |= {"content": '"1.0.0"'}
        return json.dumps(schema)

    assert objects.loads(with_schema(objects.dumps(old), earlier)).get_params() == Ridge(alpha=3).get_params()


@pytest.mark.parametrize("release", ["1.9", "1.10"])
def test_a_tree_is_built_from_the_layout_of_either_release(release):
    fields = {"left_child": [1, -1, -1], "right_child": [2, -1, -1], "feature": [1, -2, -2], "threshold": [0.5, -2, -2]}
    arguments = (2, np.array([1]), 1)
    if release == "1.10":
        fields, arguments = fields | {"split_kind": [0, -1, -1]}, (*arguments, np.array([-1, -1]))
    state = {"max_depth": 1, "node_count": 3, "values": np.array([15.0, 10, 20]).reshape(3, 1, 1)}
    tree = scikit_learn.build_tree(arguments, state | {"nodes": pd.DataFrame(fields).to_records(index=False)})
    assert tree.predict(np.array([[9, 0], [0, 1]], np.float32)).ravel().tolist() == [10, 20]
    assert type(tree) is type(DecisionTreeRegressor().fit([[0]], [0]).tree_)


@pytest.mark.parametrize(
    "value",
    [
        {False: 0.1, True: 0.9},
        {np.False_: 0.1, np.True_: 0.9},
        {"false": 1, 2: 2, 2.5: 3, np.int64(4): float("inf")},
        {"day": datetime.date(2024, 3, 1), "amount": Decimal("1.10"), "set": {1, 2}, "range": range(3)},
        (1, [b"x", frozenset("a"), np.datetime64("2024-03-01")]),
    ],
    ids=repr,
)
def test_a_value_comes_back_equal(value, tmp_path):
    assert artifacts.load(artifacts.store(tmp_path, "value", value)) == value


def test_boolean_class_weights_come_back():
    model = objects.loads(objects.dumps(LogisticRegression(class_weight={False: 0.1, True: 0.9})))
    assert model.class_weight == {False: 0.1, True: 0.9}


@pytest.mark.parametrize(
    "value",
    [
        {"start": pd.Timestamp("2024-03-01")},
        {pd.Timestamp("2024-03-01"): 1},
        {"table": pd.DataFrame({"a": [1]})},
        {None: 1},
        {(1, 2): 3},
        {1: "number", "1": "text"},
        [deque([1, 2])],
        defaultdict(list, {1: [2]}),
        [1j],
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_value_that_would_not_come_back_is_refused_when_it_is_written(value, tmp_path):
    with pytest.raises(InputError, match="cannot be saved"):
        artifacts.store(tmp_path, "value", value)
    assert list(tmp_path.iterdir()) == []


def test_a_result_whose_class_is_gone_is_refused_by_name(tmp_path):
    gone = with_schema(
        objects.dumps(Ridge()), lambda text: text.replace("sklearn.linear_model._ridge", "no_such_steps")
    )
    (tmp_path / "recipe.skops").write_bytes(gone)
    with pytest.raises(InputError, match=r'"recipe" needs no_such_steps\.Ridge'):
        artifacts.load(tmp_path / "recipe.skops")
