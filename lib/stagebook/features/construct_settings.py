"""The construction steps that the settings ask for, checked against the table."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stagebook.clean.settings import holds
from stagebook.display.words import FEWEST_NAMED
from stagebook.errors import InputError
from stagebook.features.construct import Bins, Formulas, Interactions
from stagebook.language import tr
from stagebook.params.features import TIMES, Features
from stagebook.params.section import Kind
from stagebook.table.expressions import parse_expression
from stagebook.table.names import find_column, match_names
from stagebook.table.reading import with_companions
from stagebook.table.roles import Roles

# Budgets of time and memory for `interactions: all`.
MOST_PRODUCTS = 2000
MOST_PRODUCT_CELLS = 60_000_000
MOST_SLOPES = 12
"""Rarer levels have few rows for a slope of their own."""


def held_kinds(rows: pd.DataFrame, known: Mapping[str, Kind]) -> dict[str, Kind]:
    """Each column's kind once it is mended and constructed. Only free text cannot be told from its dtype."""
    return {str(name): _held_kind(dtype.kind, known.get(str(name))) for name, dtype in rows.dtypes.items()}


def _held_kind(dtype_kind: str, known: Kind | None) -> Kind:
    if dtype_kind == "O":
        return "text" if known == "text" else "category"
    return "date" if dtype_kind == "M" else "number"


def is_flag(values: pd.Series) -> bool:
    numbers = values.to_numpy()
    return bool(((numbers == 0) | (numbers == 1)).all())


def check_no_source_used(settings: Features, roles: Roles, columns: list[str]) -> None:
    """Refuse a setting that would bring back a column of which `target_from` made the target."""
    if not (sources := with_companions(dict.fromkeys(roles.made_from, ""), roles.kinds)):
        return
    pairs = (part.strip("`") for text in settings.interactions for part in TIMES.split(text.strip()))
    named = {"features.columns": list(settings.columns), "features.interactions": list(pairs)}
    for name, formula in settings.formulas.items():
        with suppress(InputError):  # `construction` tells it
            read = parse_expression(formula).columns([*columns, *settings.formulas, *sources])
            named[f"features.formulas.{name}"] = read
    for setting, typed in named.items():
        if used := list(match_names(typed, sources).values()):
            raise InputError(
                tr(
                    '{setting} uses "{used}", but target_from makes the target of that column, so it would give the '
                    "answer away. Remove it there.",
                    setting=setting,
                    used=used[0],
                )
            )


def construction(settings: Features, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> Pipeline | None:
    """Formulas, then bins, then interactions, each able to use what the ones before it made. None if there are none.

    `rows` are the mended training rows. They decide which columns come out, so that every fold gives the same.
    """
    steps = []
    for name, make in (("formulas", _formulas), ("bins", _bins), ("interactions", _interactions)):
        if (step := make(settings, rows, held_kinds(rows, kinds))) is not None:
            steps.append((name, step))
            rows = clone(step).fit_transform(rows)
    return Pipeline(steps) if steps else None


def _formulas(settings: Features, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> Any:
    if not settings.formulas:
        return None
    replaced = match_names(settings.formulas, kinds)
    formulas = {replaced.get(name, name): formula for name, formula in settings.formulas.items()}
    try:
        undefined = Formulas(formulas).results(rows).isna()
    except InputError as error:
        raise InputError(f"features.formulas: {error}") from None
    for name, formula in formulas.items():
        if _asks_for_imputed(formula, kinds):
            raise InputError(
                tr(
                    "features.formulas.{name} asks whether a value is missing, but cleaning has filled the gaps by "
                    "then. Use its marker in backticks, as in `age is missing` = 1, or compare a category with "
                    "'(missing)'.",
                    name=name,
                )
            )
        if undefined[name].all():
            raise InputError(
                tr(
                    'features.formulas.{name} is "{formula}", which is undefined in every training row.',
                    name=name,
                    formula=formula,
                )
            )
    return Formulas(formulas, [name for name in formulas if undefined[name].any()] or ())


def _asks_for_imputed(formula: str, kinds: Mapping[str, Kind]) -> bool:
    """Dates keep their missing values, and so do the results of formulas and of arithmetic."""
    expression = parse_expression(formula)
    asked = [
        expression.terms[node.left.id].text
        for node in ast.walk(expression.tree)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot)
        if isinstance(node.left, ast.Name)
    ]
    return any(kinds[name] != "date" for name in match_names(asked, kinds).values())


def _bins(settings: Features, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> Any:
    chosen: dict[str, Any] = {}
    if settings.bin or settings.binarize is not None:
        chosen = {name: settings for name, kind in kinds.items() if kind == "number" and not is_flag(rows[name])}
    for typed, own in settings.columns.items():
        if own.bin or own.binarize is not None:
            name = find_column(typed, kinds, "features.columns", tr("the cleaned table"))
            if kinds[name] != "number":
                raise misfit(typed, "bin" if own.bin else "binarize", name, kinds[name])
            chosen[name] = own
        elif own.scale:
            chosen.pop(match_names([typed], kinds).get(typed, ""), None)
    bins = {name: own.bin.model_dump(exclude_defaults=True) for name, own in chosen.items() if own.bin}
    thresholds = {name: own.binarize for name, own in chosen.items() if not own.bin}
    return Bins(bins or None, thresholds or None) if chosen else None


def misfit(typed: str, key: str, name: str, kind: Kind) -> InputError:
    return InputError(
        tr(
            'features.columns.{typed}.{key} does not apply, because "{name}" holds {kind}. Change the setting, '
            "or the column's kind under columns.kinds.",
            typed=typed,
            key=key,
            name=name,
            kind=holds(kind),
        )
    )


def _interactions(settings: Features, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> Any:
    pairs = {frozenset(pair): pair for text in settings.interactions for pair in _pairs(text, rows, kinds)}.values()
    mixed = (pair for pair in pairs if kinds[pair[0]] != kinds[pair[1]])
    sloped = dict.fromkeys(name for pair in mixed for name in pair if kinds[name] == "category")
    counts = {name: rows[name].value_counts().sort_index().nlargest(MOST_SLOPES) for name in sloped}
    levels = {name: sorted(found.index[found >= FEWEST_NAMED]) for name, found in counts.items()}
    return Interactions(list(pairs), levels or None) if pairs else None


def _pairs(text: str, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> list[list[str]]:
    if text.strip().lower() == "all":
        numbers = [name for name, kind in kinds.items() if kind == "number" and not is_flag(rows[name])]
        wanted = len(numbers) * (len(numbers) - 1) // 2
        most = min(MOST_PRODUCTS, MOST_PRODUCT_CELLS // len(rows))
        if not 0 < wanted <= most:
            raise InputError(
                tr(
                    "features.interactions is all, which makes {wanted:,} pairs of numbers, but this table allows from "
                    "1 to {most:,}. Name the pairs that matter, as in [age * income].",
                    wanted=wanted,
                    most=most,
                )
            )
        return [list(pair) for pair in combinations(numbers, 2)]
    typed = (part.strip("`") for part in TIMES.split(text.strip()))
    pair = [find_column(name, kinds, "features.interactions", tr("the cleaned table")) for name in typed]
    for name in pair:
        if kinds[name] not in ("number", "category"):
            raise InputError(
                tr(
                    'features.interactions names "{name}", which holds {kind}. Pair numbers or categories.',
                    name=name,
                    kind=holds(kinds[name]),
                )
            )
    return [pair]
