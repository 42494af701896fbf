"""What a reader gets: the synthetic rows in the shape of the real table, and the settings that run on them."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.aliases import HIDDEN, as_text
from stagebook.language import tr
from stagebook.params.schema import LONGEST_NAME
from stagebook.site.settings import RULES, publishable, rule_without_values
from stagebook.stages.synthetic.real import RealRows
from stagebook.stages.synthetic.terms import Terms
from stagebook.study.study import Study
from stagebook.synthesis.measured import held_out, units_in
from stagebook.table import read_table
from stagebook.table.expressions import label_key
from stagebook.table.names import match_key, match_names
from stagebook.table.remarks import NO_REMARK, SIDES
from stagebook.table.writing import write_table

Labels = Mapping[str, Mapping[str, str]]
"""For each private category, the made-up label that stands for each real one."""

ROWS_AT_ONCE = 100_000
"""A budget of memory."""
ROWS_READ_BACK = 20_000
"""A budget of time, for learning which kinds a reader's study would find."""
LARGEST_WHOLE = 2**53
SIGNS = {SIDES[-1]: "<", SIDES[1]: ">"}
SUFFIX = "-synthetic"


def as_table(study: Study, real: RealRows, made: pd.DataFrame) -> pd.DataFrame:
    """The table's own columns in their order, spelled so that reading gives `made` back, and under safe headers."""
    reading, split = real._reading, real._roles.split
    rows = made.reset_index(drop=True)
    if split and not study.params.split.test_file:
        marks = [study.read(part)[split].mode()[0] for part in ("train", "test")]
        rows[split] = pd.Series(marks, dtype="str").take(_is_test(real, rows).astype(int)).array
    for name in (name for name in rows if reading.kinds[name] == "number"):
        rows[name] = _whole_if_all(pd.to_numeric(rows[name], errors="coerce"))  # classes are text
    for companion, name in reading.companions.items():
        signs, remarks = rows[companion].map(SIGNS), rows[companion].mask(rows[companion].isin([NO_REMARK, *SIGNS]))
        known = remarks.where(remarks.isin(reading.columns[name].remarks))
        rows[name] = known.fillna(signs.fillna("").astype("str") + rows[name].astype("str")).astype("str")
    own = [name for name in reading.columns if name in rows and name not in reading.companions]
    return rows[own].rename(columns=study.aliases.headers)


def write_rows(rows: pd.DataFrame, file: Path) -> None:
    write_table((rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)), file)


def settings_for(study: Study, real: RealRows, table: pd.DataFrame, terms: Terms, out: str) -> tuple[Any, list[str]]:
    """The study's parameters for the file `out`, and the settings that are left out, for holding private values."""
    params, labels = study._params, terms.labels
    chosen = {key: value for key, value in params.chosen().items() if key != "history"}
    for section in ("cleaning", "features", "evaluation", params.task or ""):
        chosen |= {section: _translated(chosen[section], labels, real)} if section in chosen else {}
    stand_in = partial(_in_made_terms, terms)
    settings = publishable(chosen, "", real.private, stand_in)
    if params.target_from:
        settings["target_from"] = rule_without_values(params.target_from, real.private, stand_in)
    settings["name"] = params.name[: LONGEST_NAME - len(SUFFIX)] + SUFFIX
    settings["data"] = {"path": out, "match_case": True} if params.data.match_case else out
    if params.split.test_file:
        settings["split"] = {"test_size": round(min(max(_test_share(real), 0.05), 0.95), 2)}
    if kinds := _kinds_to_set(study, real, table):
        columns = settings.get("columns", {})
        settings["columns"] = columns | {"kinds": kinds | columns.get("kinds", {})}
    hidden = list(_hidden(settings))
    return _without_hidden(settings), list(dict.fromkeys(hidden))


def _in_made_terms(terms: Terms, column: str, typed: str) -> str | None:
    """What a rule says for a private value: its made-up label, or its place on the made-up scale."""
    if (label := _label(typed, terms.labels.get(column, {}))) != typed:
        return f'"{label}"'
    if match_names([typed], terms.real.kinds):
        return f"`{typed}`"  # another column
    if column in terms.rescaled and terms.real.kinds[column] == "number":
        with suppress(ValueError):
            return as_text(terms.on_made_scales(pd.DataFrame({column: [float(typed)]})).iloc[0, 0])
    return None


def _test_share(real: RealRows) -> float:
    return len(real._sealed) / real.n_rows


def _is_test(real: RealRows, rows: pd.DataFrame) -> np.ndarray:
    """As large a share as the study sealed, in whole groups: the latest, or else drawn at random."""
    if not real._roles.time or not real.time:
        return rows.index.isin(held_out(rows, _test_share(real), real.group, real.seed)[1].index)
    starts = rows[real.time].groupby(units_in(rows, real.group)).transform("min")
    return (starts.rank(pct=True) > 1 - _test_share(real)).to_numpy()


def _whole_if_all(numbers: pd.Series) -> pd.Series:
    """So that 3 is not written as 3.0."""
    known = numbers.dropna()
    return numbers.astype("Int64") if ((known % 1 == 0) & (known.abs() < LARGEST_WHOLE)).all() else numbers


def _kinds_to_set(study: Study, real: RealRows, table: pd.DataFrame) -> dict[str, str]:
    """Those that reading the file would not find by itself."""
    wanted = {study.aliases.headers.get(name, name): kind for name, kind in real._reading.kinds.items()}
    with tempfile.TemporaryDirectory() as folder:
        write_rows(table.head(ROWS_READ_BACK), Path(folder, "rows.parquet"))
        found = read_table(Path(folder, "rows.parquet")).kinds
    return {name: wanted[name] for name in table if name in found and found[name] != wanted[name]}


def _translated(value: Any, labels: Labels, real: RealRows, key: str = "") -> Any:
    """Settings with the made-up labels in place of the private ones that they name."""
    of_column = {match_key(name): own for name, own in labels.items()}
    action = (real._roles.reserved or {}).get("policy.action")
    subjects = {"positive": real.target, "baseline": action, "costs": action}
    own = of_column.get(match_key(subjects.get(key) or key), {})
    if isinstance(value, dict):
        renamed = own if key in subjects else {}
        return {
            _label(name, renamed): _translated(item, labels, real, key if key in RULES else name)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_translated(item, labels, real, key) for item in value]
    return _label(value, own) if isinstance(value, str) and key not in RULES else value


def _label(typed: str, labels: Mapping[str, str]) -> str:
    return next((made for label, made in labels.items() if label_key(as_text(label)) == label_key(typed)), typed)


def _is_hidden(value: Any) -> bool:
    return isinstance(value, str) and HIDDEN in value


def _hidden(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _hidden(item, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list) and (hidden := sum(map(_is_hidden, value))):
        yield (
            key if hidden == len(value) else tr("{some} of the {all} under {key}", some=hidden, all=len(value), key=key)
        )
    elif _is_hidden(value):
        yield key


def _without_hidden(value: Any) -> Any:
    """`target_from` stays, since the study has no target without it."""
    if isinstance(value, dict):
        return {
            key: _without_hidden(item) for key, item in value.items() if key == "target_from" or not _is_hidden(item)
        }
    return [item for item in value if not _is_hidden(item)] if isinstance(value, list) else value
