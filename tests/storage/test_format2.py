"""Saved policies open with no trust, and give their recorded answers."""

import io
from pathlib import Path

import pandas as pd
import pytest

from stagebook.deploy.model import load_model
from stagebook.policy.task import POLICY
from stagebook.storage.objects import types_in

MODELS = sorted((Path(__file__).parents[1] / "fixtures/format2").glob("*.skops"))


@pytest.mark.parametrize("file", MODELS, ids=lambda file: file.stem)
def test_a_model_gives_its_recorded_answers_and_reasons(file):
    model = load_model(file)
    answers = model.answer(pd.read_csv(file.with_suffix(".rows.csv"), dtype=str), reasons=min(1, len(model.features)))
    found = pd.read_csv(io.StringIO(answers.to_csv(index=False)))
    pd.testing.assert_frame_equal(found, pd.read_csv(file.with_suffix(".answers.csv")), rtol=1e-5, atol=1e-6)


def test_every_class_that_a_saved_policy_may_hold_is_in_a_fixture():
    held = {name for file in MODELS for name in types_in(file)}
    assert {f"stagebook.{name}" for name in POLICY.saved} - held == set()
