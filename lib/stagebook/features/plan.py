"""Sorts the columns among the encoders: by their kind, by the room there is, and by the settings."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.clean.imputer import MISSING
from stagebook.display.blocks import Result
from stagebook.display.words import FEWEST_NAMED, names
from stagebook.errors import InputError
from stagebook.features.blocks import has_target, need_target, precision, target_classes
from stagebook.features.categories import HashingEncoder, OneHot, Ordinal
from stagebook.features.construct_settings import held_kinds, is_flag, misfit
from stagebook.features.dates import FORMULAS, CalendarParts
from stagebook.features.numbers import Scaled
from stagebook.features.target_encoding import GroupedTargetEncoder
from stagebook.features.text import USUAL_TERMS
from stagebook.language import sentences, tr
from stagebook.params.feature_methods import ENCODINGS, SCALINGS, TEXT_METHODS
from stagebook.params.features import ColumnFeatures, Encoding, Features, TextEncoding
from stagebook.params.section import Kind
from stagebook.table.expressions import is_among
from stagebook.table.names import find_column
from stagebook.table.result import kinds_in_words

USUAL_BYTES = 400_000_000
"""The defaults' memory budget for the features."""
MOST_BYTES = 4_000_000_000
"""Settings that ask for more are refused."""
USUAL_WIDTH = 5000
"""A time budget: the features that the defaults share among categories and texts."""
# What a column keeps even if that breaks the budgets.
FEWEST_TERMS = 30
FEWEST_LEVELS = 4

USUAL_SETTINGS = {"number": "standard", "category": (Encoding(), ()), "date": (), "text": TextEncoding()}
SETTING_SUITS = {"scale": "number", "encode": "category", "order": "category", "dates": "date", "text": "text"}


@dataclass(eq=False, repr=False)
class ColumnPlan(Result):
    """The columns that each usual encoder takes, and in `branches` those that the settings give to another.

    `max_levels` and `terms` are what there is room for, and `reach` is how far beyond the training range a number may
    count: no limit without a target, where an extreme row is a finding. `names_clash` says whether a column is named
    like a feature of another, so that features need their encoder's name in front.
    """

    kinds: dict[str, Kind]
    max_levels: int
    terms: int
    reach: float | None
    numbers: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    many_levels: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    branches: list[tuple[str, Any, list[str]]] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return list(self.kinds)

    @property
    def names_clash(self) -> bool:
        starts = (name[: sign.start()] for name in self.kinds for sign in re.finditer("=|: ", name))
        return any(self.kinds.get(start, "number") != "number" for start in starts)

    def sentence(self) -> str:
        found = kinds_in_words(Counter(self.kinds.values()))
        received = tr("The encoders receive {found}.", found=found)
        if not self.many_levels:
            return received
        return sentences(
            received, tr("With too many levels to give each a feature: {columns}.", columns=names(self.many_levels))
        )


def sort_columns(rows: pd.DataFrame, kinds: Mapping[str, Kind], y: pd.Series, settings: Features) -> ColumnPlan:
    """`rows` are all the training rows, as they reach the encoders."""
    held = held_kinds(rows, kinds)
    settings = Features.model_validate(settings.model_dump())  # comparable by value
    own = _own_settings(settings, held)
    chosen = {
        name: _setting_for(rows[name], kind, own.get(name), settings, name in kinds) for name, kind in held.items()
    }
    plan = _sized(rows, held, chosen, y)
    usual = {"number": plan.numbers, "category": plan.categories, "date": plan.dates, "text": plan.texts}
    crowded = set(plan.many_levels)
    asked = defaultdict(list)
    for name, setting in chosen.items():
        if setting != USUAL_SETTINGS[held[name]]:
            asked[held[name], _settled(setting, name in crowded) if held[name] == "category" else setting].append(name)
        elif name not in crowded:
            usual[held[name]].append(name)
    plan.many_levels = [name for name in plan.many_levels if chosen[name][0] == Encoding()]
    uses: Counter[str] = Counter()
    for (kind, setting), columns in asked.items():
        label, encoder = _branch(kind, setting, plan, y)
        uses[label] += 1
        plan.branches.append((label if uses[label] == 1 else f"{label} {uses[label]}", encoder, columns))
    return plan


def _own_settings(settings: Features, kinds: Mapping[str, Kind]) -> dict[str, ColumnFeatures]:
    found: dict[str, ColumnFeatures] = {}
    for typed, own in settings.columns.items():
        name = find_column(typed, kinds, "features.columns", tr("the cleaned table"))
        if name in found:
            raise InputError(tr('features.columns names "{name}" twice. Put its settings under one name.', name=name))
        for key, suited in SETTING_SUITS.items():
            if getattr(own, key) and kinds[name] != suited:
                raise misfit(typed, key, name, kinds[name])
        found[name] = own
    return found


def _setting_for(values: pd.Series, kind: Kind, own: ColumnFeatures | None, settings: Features, original: bool) -> Any:
    """What the settings ask for one column, in a form that is equal for columns that can share an encoder."""
    own = own or _NOTHING_SET
    if kind == "number":
        is_marker = settings.scale != "standard" and not original and is_flag(values)
        return own.scale or ("standard" if is_marker else settings.scale)
    if kind == "date":
        return tuple(dict.fromkeys(own.dates or settings.dates))
    if kind == "text":
        return own.text or settings.text
    if not own.order:
        return own.encode or settings.encode, ()
    counts = values[~is_among(values, [*own.order, MISSING])].value_counts().sort_index()
    if unlisted := counts.index[counts >= min(FEWEST_NAMED, len(values) // 10)].tolist():
        raise InputError(
            tr(
                "features.columns.{name}.order leaves out {levels}. List every level.",
                name=values.name,
                levels=names(unlisted),
            )
        )
    return Encoding(method="ordinal"), tuple(own.order)


_NOTHING_SET = ColumnFeatures()


def _sized(rows: pd.DataFrame, kinds: dict[str, Kind], chosen: Mapping[str, Any], y: pd.Series) -> ColumnPlan:
    """Shares the room among the categories and texts whose width is left open. The widest categories yield first."""
    bytes_per_feature = len(rows) * np.dtype(precision(len(rows))).itemsize
    target_width = max(len(target_classes(y)), 1) if has_target(y) else 0
    levels = {name: rows[name].nunique() for name, kind in kinds.items() if kind == "category"}
    open_levels = {name: found for name, found in levels.items() if chosen[name][0].method == "auto"}
    open_texts = sum(kind == "text" and not chosen[name].terms for name, kind in kinds.items())
    fixed = sum(_fixed_width(kind, chosen[name], levels.get(name, 0), target_width) for name, kind in kinds.items())
    if fixed * bytes_per_feature > MOST_BYTES:
        raise InputError(
            tr(
                "The features would be {fixed:,} wide for {rows:,} rows, over the limit of {most:g} GB. Lower "
                "max_levels, buckets or terms under features, or list columns under columns.ignore.",
                fixed=fixed,
                rows=len(rows),
                most=MOST_BYTES / 1000000000.0,
            )
        )
    room = min(USUAL_WIDTH + fixed, USUAL_BYTES // bytes_per_feature) - fixed
    found = np.array(list(open_levels.values()), int)
    limits = np.array([chosen[name][0].max_levels for name in open_levels], int)

    def width(most: int) -> int:
        allowed = np.minimum(limits, most)
        return int(np.where(found <= allowed, found, np.minimum(found, target_width or allowed + 1)).sum())

    for_levels = room - min(room // 2, open_texts * USUAL_TERMS)
    tried = range(int(limits.max(initial=Encoding().max_levels)), FEWEST_LEVELS, -1)
    most = next((most for most in tried if width(most) <= for_levels), FEWEST_LEVELS)
    terms = int(np.clip((room - width(most)) // max(1, open_texts), FEWEST_TERMS, USUAL_TERMS))
    crowded = [
        name
        for name, limit in zip(open_levels, limits, strict=True)
        if levels[name] > max(min(limit, most), target_width)
    ]
    plan = ColumnPlan(kinds, min(max(most, target_width), Encoding().max_levels), terms, 1.0 if target_width else None)
    plan.many_levels = crowded if target_width else []
    return plan


def _fixed_width(kind: Kind, setting: Any, levels: int, target_width: int) -> int:
    if kind == "category":
        how = setting[0]
        widths = {
            "open": 0,
            "levels": min(levels, how.max_levels + 1),
            "one": 1,
            "classes": target_width,
            "buckets": how.buckets,
        }
        return widths[ENCODINGS[how.method].width]
    if kind == "text":
        return setting.terms or 0
    return len(FORMULAS) if kind == "date" else 1


def _settled(setting: tuple[Encoding, tuple[str, ...]], crowded: bool) -> Any:
    how, order = setting
    if how.method != "auto":
        return setting
    return how.model_copy(update={"method": "target" if crowded else "one_hot"}), order


def _branch(kind: Kind, setting: Any, plan: ColumnPlan, y: pd.Series) -> tuple[str, Any]:
    if kind == "number":
        return "unscaled" if setting == "none" else f"{setting} scale", make_scaler(setting, plan.reach)
    if kind == "date":
        return "chosen date parts", _standardised(CalendarParts(setting))
    if kind == "text":
        encoder = resolve_name(str(TEXT_METHODS[setting.method].make))
        return f"{setting.method} text", encoder(setting.terms or plan.terms, setting.ngrams)
    how, order = setting
    if how.method == "target":
        need_target(y, "features.encode: target", tr("one_hot or hashing"))
    return f"{how.method} encoding", resolve_name(str(ENCODINGS[how.method].make))(how, order)


def make_scaler(method: str, reach: float | None) -> Scaled:
    row = SCALINGS[method]
    return Scaled(resolve_name(row.make)() if row.make else None, reach=reach).set_params(**row.guard)


def one_hot(how: Encoding, order: tuple[str, ...]) -> Any:
    return OneHot(how.min_rows, how.max_levels)


def dummy(how: Encoding, order: tuple[str, ...]) -> Any:
    return OneHot(how.min_rows, how.max_levels, drop_commonest=True)


def ordinal(how: Encoding, order: tuple[str, ...]) -> Any:
    return _standardised(Ordinal(order))


def by_target(how: Encoding, order: tuple[str, ...]) -> Any:
    return _standardised(GroupedTargetEncoder(how.smoothing))


def hashing(how: Encoding, order: tuple[str, ...]) -> Any:
    return HashingEncoder(how.buckets)


def _standardised(encoder: Any) -> Any:
    return make_pipeline(encoder, Scaled(StandardScaler()))
