"""How two runs of one stage differ: in a cell's output, a result file or a recorded figure."""

import difflib
import html
import json
import math
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from stagebook.display.labels import shorten, told_apart
from stagebook.files import content_digest, read_json
from stagebook.language import N_, tr
from stagebook.project import stage_folders
from stagebook.runner.records import StageRecord
from stagebook.study import artifacts

TOLERANCE = 1e-6
"""Numbers are the same when they differ by no more than this share, or by a thousandth of it near zero."""
MOST_COMPARED_WORDS = 5000
"""A time budget for finding where two outputs part, which is quadratic. That they differ is found on all of them."""
CONTEXT_WORDS = 3
MOST_PREDICTED_ROWS = 10_000
"""A time budget for comparing two models."""

IGNORED_TAG = "nbval-ignore-output"
RANDOM_IDS = re.compile(r"\b0x[0-9a-f]{6,}|\bT_[0-9a-f]{5}")
"""Memory addresses, and the random ids of pandas' styled tables."""
VALUES_DIFFER = N_('{file} differs in {count:,} values of "{column}"')
PREDICTIONS_DIFFER = N_('{file} differs in {count:,} predictions of "{column}"')
RESHAPED = N_("{file} had {rows:,} rows and {columns} columns, and now has {new_rows:,} and {new_columns}")
SHOWN_DIFFERS = N_('code cell {number} (`{code}`) showed "{was}" and now shows "{now}"')
PICTURE = re.compile(r"data:image/[^\"']+")


def stage_differences(kept: Path, fresh: Path, stage: str) -> Iterator[str]:
    before, after = StageRecord.load(kept, stage), StageRecord.load(fresh, stage)
    if before is None or after is None:
        yield tr("the stage is not in the stored run")
        return
    yield from _cell_differences(kept / f"{stage}.ipynb", fresh / f"{stage}.ipynb")
    for name in sorted({*before.outputs, *after.outputs}):
        if name == f"{stage}.ipynb" or Path(name).name.startswith("."):
            continue
        if how := file_difference(kept, fresh, name):
            yield how
    yield from _value_differences("", before.facts, after.facts)


def _cell_differences(kept: Path, fresh: Path) -> Iterator[str]:
    for number, (old, new) in enumerate(zip_longest(_code_cells(kept), _code_cells(fresh)), 1):
        if old is None or new is None:
            yield tr("code cell {number} is in only one of the two runs", number=number)
            return
        before, after = _shown(old), _shown(new)
        if before != after and IGNORED_TAG not in new["metadata"].get("tags", []):
            first_line = shorten("".join(new["source"]).strip().partition("\n")[0], 50)
            yield _contrast(before, after, number, first_line)


def _code_cells(file: Path) -> list[dict[str, Any]]:
    cells = (read_json(file) or {}).get("cells", [])
    return [c for c in cells if c["cell_type"] == "code" and "injected-parameters" not in c["metadata"].get("tags", [])]


def _shown(cell: dict[str, Any]) -> str:
    """All of a cell's output but its warnings, however it was cut into pieces."""
    parts = []
    for output in cell["outputs"]:
        if output.get("name") == "stdout":
            parts += output["text"]
        for kind, content in sorted(output.get("data", {}).items()):
            text = json.dumps(content) if isinstance(content, dict) else "".join(content)
            if kind.startswith("image/"):
                compact = re.sub(r'[\s"]', "", text)
                parts.append(f'"data:{kind},{compact}"')
            else:
                parts.append(f"{text}\n")
    return RANDOM_IDS.sub("", "".join(parts))


def _contrast(before: str, after: str, number: int, code: str) -> str:
    old, new = _words(before), _words(after)
    for change, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            was = " ".join(old[max(0, start - CONTEXT_WORDS) : end])
            now = " ".join(new[max(0, new_start - CONTEXT_WORDS) : new_end])
            was, now = told_apart([was, now], 70)
            return tr(SHOWN_DIFFERS, number=number, code=code, was=was, now=now)
    if PICTURE.findall(before) != PICTURE.findall(after):
        return tr("code cell {number} (`{code}`) draws another figure", number=number, code=code)
    return tr("code cell {number} (`{code}`) shows something else", number=number, code=code)


def _words(shown: str) -> list[str]:
    """Without pictures and HTML tags."""
    return html.unescape(re.sub("<[^>]*>", " ", PICTURE.sub("", shown))).split()[:MOST_COMPARED_WORDS]


def file_difference(kept: Path, fresh: Path, name: str) -> str:
    old, new = kept / name, fresh / name
    if not (old.exists() and new.exists()):
        return tr("{file} is in only one of the two runs", file=old.name)
    if content_digest(old) == content_digest(new):
        return ""
    if old.name in ("model.skops", "tested_model.skops"):
        return _table_difference(old.name, _answers(old, fresh), _answers(new, fresh), PREDICTIONS_DIFFER)
    if old.suffix == ".json":
        first = next(_value_differences("", read_json(old), read_json(new)), "")
        return first and tr("{file} differs: {difference}", file=old.name, difference=first)
    if old.suffix in (".parquet", ".csv"):
        import pandas as pd

        read: Any = pd.read_parquet if old.suffix == ".parquet" else pd.read_csv
        return _table_difference(old.name, read(old).reset_index(), read(new).reset_index())
    return tr("{file} differs", file=old.name)


def _answers(model_file: Path, run: Path) -> Any:
    """Two fits can differ in their last digits, so models are compared by what they predict."""
    from stagebook.deploy.model import load_model
    from stagebook.storage.objects import types_in

    model = load_model(model_file, trust=types_in(model_file))
    if not model.by_row:
        return model.period_predictor.outlook()
    test_file = artifacts.find("test", stage_folders(run)) or run / "test.parquet"
    return model.answer(artifacts.load(test_file).head(MOST_PREDICTED_ROWS))


def _table_difference(file: str, old: Any, new: Any, template: str = VALUES_DIFFER) -> str:
    import numpy as np

    if old.shape != new.shape or list(old.columns) != list(new.columns):
        return tr(RESHAPED, file=file, rows=len(old), columns=old.shape[1], new_rows=len(new), new_columns=new.shape[1])
    for (name, before), (_, after) in zip(old.items(), new.items(), strict=True):
        if before.dtype.kind == after.dtype.kind == "f":
            same = np.isclose(before, after, rtol=TOLERANCE, atol=TOLERANCE / 1000, equal_nan=True)
        else:
            same = (before.astype(object) == after.astype(object)) | (before.isna() & after.isna())
        if not same.all():
            return tr(template, file=file, count=(~same).sum(), column=name)
    return ""


def _value_differences(key: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for part in dict.fromkeys([*old, *new]):
            yield from _value_differences(f"{key}.{part}".lstrip("."), old.get(part), new.get(part))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for before, after in zip(old, new, strict=True):
            yield from _value_differences(key, before, after)
    elif old != new:
        numbers = isinstance(old, float) and isinstance(new, float)
        if not (numbers and math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 1000)):
            was, now = told_apart([old, new], 50)
            yield tr("{key} was {was} and is now {now}", key=key or tr("its value"), was=was, now=now)
