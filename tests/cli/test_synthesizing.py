"""What `synthesize` refuses before any notebook runs."""

import pytest
from invoke import Context, Exit

from stagebook.cli.synthesizing import synthesize
from stagebook.files import write_json


@pytest.mark.parametrize(
    ("task", "flags", "said"),
    [
        (None, {"out": "months/a.csv"}, "the study's data"),
        (None, {"out": "months/new.csv"}, "the study's data"),
        (None, {"out": "held.csv"}, "the study's data"),
        (None, {"out": "runs/s/aliases.csv"}, "private results"),
        (None, {"out": "made.txt"}, "not a format"),
        (None, {"out": "made.xlsx", "rows": "2000000"}, "An Excel sheet holds"),
        (None, {"rows": "0"}, "from 1 to 10,000,000"),
        (None, {"rows": "9000000"}, "At most 2,000,000 rows of 100 columns"),
        (None, {"seed": "-1"}, "--seed"),
        ("forecasting", {}, "is a forecast"),
    ],
)
def test_a_wrong_request_is_refused(scratch, monkeypatch, task, flags, said):
    monkeypatch.chdir(scratch.root)
    monkeypatch.setattr("stagebook.cli.plumbing._tidy_up_when_ended", lambda: None)
    params = {"task": task, "notebooks": "notebooks", "data": "months", "split": {"test_file": "held.csv"}}
    write_json(scratch.root / "runs/s/manifest.json", {"format": 1, "params": params})
    write_json(scratch.root / "runs/s/summary.json", {"format": 1, "rows": {"read": 9}, "columns": [*range(100)]})
    for name in ("months/a.csv", "held.csv"):
        scratch.write(name, "x\n1\n")
    with pytest.raises(Exit, match=said) as caught:
        synthesize(Context(), **{"study": "s", "out": "made.csv"} | flags)
    assert caught.value.code == 2
