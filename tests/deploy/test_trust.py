"""What a file may hold without --trust. tests/supervised/test_catalogue.py loads every named model in that way."""

import io
import json
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer

from stagebook.deploy.model import load_model
from stagebook.storage import names, objects, trust


def untrusted(value):
    return [name.rpartition(".")[2] for name in objects.Saved(objects.dumps(value)).untrusted([])]


def relabelled(value, **changes):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(objects.dumps(value))) as old, zipfile.ZipFile(out, "w") as new:
        new.writestr("schema.json", json.dumps(json.loads(old.read("schema.json")) | changes))
    return objects.Saved(out.getvalue())


def test_every_listed_class_of_scikit_learn_exists():
    objects.skops_io()
    for listed in (name for allowed in trust.ALLOWED.values() for name in allowed if name.startswith("sklearn.")):
        home = names.home_of(listed)
        module, _, short = home.rpartition(".")
        assert hasattr(sys.modules[module], short) and trust.listed_name(home) == listed


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (FixedThresholdClassifier(LogisticRegression()), ["FixedThresholdClassifier"]),
        (StackingClassifier([("one", LogisticRegression())]), ["StackingClassifier"]),
        (FunctionTransformer(np.log1p), ["log1p", "FunctionTransformer"]),
        (KNeighborsClassifier(metric=np.hypot), ["hypot"]),
        (KNeighborsClassifier(weights=Ridge), ["Ridge"]),
        (KNeighborsClassifier(weights=Ridge().fit), ["Ridge", "fit"]),
    ],
)
def test_what_skops_itself_would_trust_or_call_needs_trust(value, named):
    assert untrusted(value) == named


def test_a_listed_type_may_not_be_called_with_arguments_from_the_file():
    saved = relabelled(Ridge(), __loader__="ConstructorFromReduceNode")
    assert saved.untrusted([]) == ["sklearn.linear_model._ridge.Ridge"]


def test_nothing_is_imported_to_find_out_what_needs_trust():
    assert relabelled(Ridge(), __module__="tabnanny").untrusted([]) == ["tabnanny.Ridge"]
    assert "tabnanny" not in sys.modules


def test_the_candidate_that_the_manual_adds_in_a_cell_needs_no_trust(build, customers, tmp_path):
    table = customers(200).drop(columns=["spend", "customer"])
    model = build(table, "lost", KNeighborsClassifier(25)).save(tmp_path / "m.skops")
    pd.testing.assert_frame_equal(load_model(tmp_path / "m.skops").answer(table), model.answer(table))
