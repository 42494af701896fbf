"""What users saved with format 1 still gives its answers. See tests/fixtures/format1/README.md."""

import io
from pathlib import Path

import pandas as pd
import pytest

from stagebook.deploy.model import load_model
from stagebook.errors import InputError
from stagebook.storage.objects import types_in

FIXTURES = Path(__file__).parents[1] / "fixtures/format1"
MODELS = sorted(file for file in FIXTURES.glob("models/*.skops") if not file.stem.startswith("example-"))


def assert_as_recorded(answers, file):
    found = pd.read_csv(io.StringIO(answers.to_csv(index=False)))
    pd.testing.assert_frame_equal(found, pd.read_csv(file), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("file", MODELS, ids=lambda file: file.stem)
def test_a_model_gives_its_recorded_answers(file):
    model = load_model(file, trust=types_in(file) if file.stem.startswith("own-") else ())
    rows = file.with_suffix(".rows.csv")
    rows = pd.read_csv(rows, dtype=str) if rows.exists() else None
    answers = model.answer(rows, reasons=1) if model.by_row else model.forecast(rows)
    assert_as_recorded(answers, file.with_suffix(".answers.csv"))
