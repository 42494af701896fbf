"""Refuses an edit to a table that new rows would never get, with the lines that do the same and reach them."""

import ast
import re
import textwrap
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.clean.pandas_step import differing_rows, remedy_for
from stagebook.display.words import names, quoted
from stagebook.errors import InputError
from stagebook.language import sentences, tr
from stagebook.splitting.metadata import to_X_y
from stagebook.storage import history, objects
from stagebook.study.study import Study

MOST_CORRECTED = 0.1
"""A judgement of where correcting a few of a column's values ends, and recomputing it begins."""
CHECKED_BY_VALUE = {"study", "X", "y", "X_test", "y_test", "train", "candidates"}
CHANGING_METHODS = ("append", "extend", "insert", "remove", "pop", "clear", "update", "set_params")
LEARNS_FROM_ROWS = re.compile(r"\.(mean|median|mode|std|quantile|rank|idxm..|groupby|value_counts|shift|rolling)\(")


class Home(NamedTuple):
    """Where an edit to the columns belongs."""

    function: str
    notebook: str


CLEAN = Home("clean", "02_cleaning")
DERIVE = Home("derive", "03_features")


def check_columns_unchanged(
    frame: pd.DataFrame, original: pd.DataFrame, target: str | None, home: Home, *, correcting: bool = False
) -> None:
    """`frame` may have fewer rows and columns. With `correcting`, a few values may be set by their row numbers."""
    if frame.index.names != original.index.names or not frame.index.isin(original.index).all():
        raise InputError(
            tr(
                "The rows have lost their row numbers, by which their groups, times and weights are known. Keep "
                "the index: do not call reset_index or set_index."
            )
        )
    before = original if frame.index.equals(original.index) else original.loc[frame.index]
    changed = [name for name in frame if name not in before or _is_recomputed(before[name], frame[name], correcting)]
    if target in changed:
        raise _target_changed(str(target))
    if changed:
        lines = _statements_setting(changed) or [f'rows["{name}"] = ...' for name in changed[:3]]
        if LEARNS_FROM_ROWS.search(source := "\n".join(lines)):
            learned = tr(
                "A cell has set {columns} in the table itself, from its other rows, which a new row does not come "
                "with. Remove that.",
                columns=names(changed),
            )
            correct = tr("To correct one value, give its row number in 02_cleaning:")
            raise InputError(
                f'{sentences(learned, remedy_for(source), correct)}\n\n    train.loc[17, "{changed[0]}"] = ...'
            )
        said = tr(
            "A cell has set {columns} in the table itself, which test rows and new rows would not get.",
            columns=names(changed),
        )
        otherwise = tr("If it is only to be looked at, work on a copy, as .assign(...) makes.")
        raise InputError(f"{sentences(said, _paste(home, lines))}\n\n{otherwise}")


def check_same_rows(frame: Any, original: pd.DataFrame, target: str | None, home: Home = DERIVE) -> None:
    """`frame` must be the table as it was given."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(tr("The rows must stay a DataFrame, but are now a {kind}.", kind=type(frame).__name__))
    check_columns_unchanged(frame, original, target, home)
    if not frame.index.equals(original.index):
        raise InputError(
            tr(
                "A cell has changed which rows there are, or their order: {left:,} are left of {rows:,}. That "
                "would not reach the model. To leave rows out of training and test alike, set cleaning.drop_rows. "
                "In 02_cleaning, after the cell that reads `train`, you can leave out training rows alone:\n\n    "
                "train = train[...]",
                left=len(frame),
                rows=len(original),
            )
        )
    if dropped := [name for name in original if name not in frame]:
        said = tr(
            "A cell has dropped {columns} from the table itself, which would not reach the model.",
            columns=names(dropped),
        )
        raise InputError(sentences(said, _paste(home, [f"rows = rows.drop(columns={dropped!r})"])))


def checked_rows(study: Study, X: Any, y: Any, original: pd.DataFrame | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """`X` and `y` as the library takes them, with each row's group, time and weight. Both must be as they were given.

    `original` is the table that they came from: unless given, the cleaned training rows.
    """
    original = study.read("cleaned") if original is None else original
    target = study.read("roles").target
    features, labels = to_X_y(original, target, study.read("places"))
    check_same_rows(X, features, target)
    if target is not None:
        given = pd.Series(y.array if isinstance(y, pd.Series) else np.ravel(y))
        if len(given) != len(labels) or differing_rows(given, labels).any():
            raise _target_changed(target)
    return features, labels


def fingerprint(estimator: Any) -> str:
    """Changes when any setting inside the estimator does."""
    return repr(_settings(estimator) if hasattr(estimator, "get_params") else type(estimator))


def _settings(value: Any) -> Any:
    """With each estimator as its class and its settings. Its own repr is slow, and is cut short."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        return type(value), _settings(value.get_params(deep=False))
    if isinstance(value, dict):
        return {key: _settings(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_settings(item) for item in value]
    return value


def changed_too_late(name: str, function: str) -> InputError:
    return InputError(
        tr(
            "`{name}` was changed after the cell that calls {function}, so the change would not reach the "
            "model. Move it above that cell, and run that cell again. If it is meant for something else, give "
            "it another name.",
            name=name,
            function=function,
        )
    )


def check_nothing_set_since(function: str) -> None:
    """Refuse a later statement that sets what the last call of `function` was given, or that chooses in vain."""
    given: set[str] = set()
    late: list[InputError] = []
    for node, source in history.statements():
        calls = [part for part in ast.walk(node) if isinstance(part, ast.Call)]
        if own := [call for call in calls if getattr(call.func, "attr", getattr(call.func, "id", "")) == function]:
            arguments = [*own[0].args, *(keyword.value for keyword in own[0].keywords)]
            given = {one.id for one in arguments if isinstance(one, ast.Name)} - CHECKED_BY_VALUE
            late = []
            continue
        method = getattr(calls[0].func, "attr", "") if calls and isinstance(node, ast.Expr) else ""
        if method == "choose":
            name = history.root_name(calls[0])
            late.append(
                InputError(
                    tr(
                        "choose gives a new result, which this cell does not keep. Write:\n\n    {name} = {source}",
                        name=name,
                        source=source,
                    )
                )
            )
        elif isinstance(node, ast.Assign | ast.AugAssign) or method in CHANGING_METHODS:
            late += [changed_too_late(name, function) for name in sorted(given & history.changed_by(node))]
    if late:
        raise late[0]


def _is_recomputed(before: pd.Series, after: pd.Series, correcting: bool) -> bool:
    share = differing_rows(before, after).mean()
    if not correcting or not share:
        return bool(share) or before.dtype != after.dtype
    return share > MOST_CORRECTED or before.dtype != after.dtype or bool(_statements_setting([before.name]))


def _statements_setting(columns: Collection[Any]) -> list[str]:
    """The notebook's own statements that set these columns by a rule, written for a table called `rows`."""
    found = []
    for node, source in history.statements():
        tables = {name for name in history.changed_by(node) if isinstance(history.namespace().get(name), pd.DataFrame)}
        if tables and _sets_by_rule(node, columns):
            found.append(re.sub(rf"(?<![\w.\"'])({'|'.join(tables)})\b(?![\"'])", "rows", source))
    return list(dict.fromkeys(found))


def _sets_by_rule(statement: ast.stmt, columns: Collection[Any]) -> bool:
    """`rows.loc[17, "age"] = 34` corrects one row, and is no rule."""
    for node in ast.walk(statement):
        if isinstance(node, ast.keyword) and node.arg in columns:
            return True
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr in columns:
            return True
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            parts = list(ast.walk(node.slice))
            named = any(isinstance(part, ast.Constant) and part.value in columns for part in parts)
            by_number = isinstance(node.slice, ast.Tuple) and all(_is_written_out(part) for part in parts)
            if named and not by_number:
                return True
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("replace", "fillna", "clip", "mask"):
            return isinstance(statement, ast.Expr | ast.Assign) and isinstance(getattr(node.func, "value", 0), ast.Name)
    return False


def _is_written_out(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.Load)


def _paste(home: Home, lines: list[str]) -> str:
    body = textwrap.indent("\n".join([*lines, "return rows"]), " " * 8)
    said = tr("Remove that, and write it in {function} in {notebook}:", function=home.function, notebook=home.notebook)
    return f"{said}\n\n    def {home.function}(rows):\n{body}"


def _target_changed(target: str) -> InputError:
    return InputError(
        tr(
            "A cell has changed the target {target}, but test rows and predictions would keep the original. To "
            'learn it on another scale, wrap a candidate in 04_modeling:\n\n    candidates["log ridge"] = '
            "TransformedTargetRegressor(Ridge(), func=np.log1p, inverse_func=np.expm1)\n\nTo predict something "
            "else, make that a column of the table, and name it as target.",
            target=quoted(target),
        )
    )


def check_deliverable(label: str, candidate: Any) -> None:
    """Refuses a candidate that a model file cannot hold."""
    try:
        objects.dumps(candidate)
    except InputError as error:
        raise InputError(
            sentences(tr('The candidate "{label}" could not be delivered.', label=label), str(error))
        ) from error
