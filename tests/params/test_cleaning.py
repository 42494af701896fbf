import json
import re
from datetime import date
from pathlib import Path

import pytest
from pydantic import ValidationError

from stagebook.params.cleaning import IMPUTATIONS, OUTLIER_ACTIONS, OUTLIER_RULES, Cleaning
from stagebook.params.reference import json_schema

PAGE = Path(__file__).parents[2] / "docs" / "cleaning.md"


def test_typed_text_becomes_values():
    columns = {"age": {"min": "0", "sentinels": "-1"}, "sold": {"max": "2024-12-31"}, "bare": None}
    settings = Cleaning(drop_rows="age < 18", max_missing="0.4", indicators="no", outliers="Clip", columns=columns)
    assert (settings.drop_rows, settings.max_missing, settings.indicators) == (["age < 18"], 0.4, False)
    assert settings.outliers.action == "clip"
    assert (settings.columns["age"].min, settings.columns["age"].sentinels) == (0.0, ["-1"])
    assert settings.columns["sold"].max == date(2024, 12, 31)
    assert Cleaning(**settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("given", "hint"),
    [
        ({"max_missing": "40"}, "Write 40% as 0.4."),
        ({"max_missing_in_row": "0.5%"}, "Write 0.5% as 0.005."),
        ({"max_missing": "half"}, "not a share"),
        ({"impute": "level"}, "median"),
        ({"outliers": {"rule": "percentile", "limit": "99"}}, "Write 0.01"),
        ({"outliers": {"actoin": "clip"}}, 'Did you mean "action"?'),
        ({"columns": {"age": {"min": "9", "max": "1"}}}, "Swap them"),
        ({"columns": {"age": {"min": "9", "max": "2024-01-01"}}}, "both be numbers"),
        ({"columns": {"age": {"min": "young"}}}, "neither a number nor a date"),
        ({"columns": {"age": {"impute": "mean", "fill": "0"}}}, "fill has no effect"),
    ],
)
def test_a_setting_that_cannot_be_meant_is_refused_with_a_hint(given, hint):
    with pytest.raises(ValidationError, match=re.escape(hint)):
        Cleaning(**given)


def test_every_setting_is_described():
    sections = json.loads(json_schema())["$defs"]
    parts = [sections[name] for name in ("Cleaning", *Cleaning.model_json_schema()["$defs"])]
    fields = [field for part in parts for field in part.get("anyOf", [part])[0]["properties"].values()]
    assert all(field.get("description") for field in fields)


def test_the_manual_gives_every_method_with_its_advice():
    lines = PAGE.read_text(encoding="utf-8").splitlines()
    advice = {name: row.advice for name, row in (IMPUTATIONS | OUTLIER_RULES).items()}
    actions = {name: row.advice for name, row in OUTLIER_ACTIONS.items()}
    for name, sentence in [*advice.items(), *actions.items()]:
        assert any(line.startswith(f"| `{name}` |") and sentence in line for line in lines), name
