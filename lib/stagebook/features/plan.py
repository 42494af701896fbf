"""Sorts the columns among the encoders: by their kind, by the room there is, and by the settings."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.clean.imputer import MISSING
from stagebook.display.blocks import Result
from stagebook.display.words import FEWEST_NAMED, count, listing, names
from stagebook.errors import InputError
from stagebook.features.blocks import has_target, need_target, precision, target_classes
from stagebook.features.categories import HashingEncoder, OneHot, Ordinal
from stagebook.features.construct_settings import held_kinds, is_flag, misfit
from stagebook.features.dates import FORMULAS, CalendarParts
from stagebook.features.numbers import Logarithm, QuartileScaler, Scaled
from stagebook.features.target_encoding import GroupedTargetEncoder
from stagebook.features.text import USUAL_TERMS, HashingTextEncoder, TfidfEncoder
from stagebook.params.features import ColumnFeatures, Encoding, Features, TextEncoding
from stagebook.params.section import Kind
from stagebook.table.expressions import among
from stagebook.table.names import find_column
from stagebook.table.result import KIND_NOUNS

USUAL_BYTES, MOST_BYTES = 400_000_000, 4_000_000_000
"""The defaults aim to keep the features within the first. Settings that ask for more than the second are refused."""
USUAL_WIDTH, FEWEST_TERMS, FEWEST_LEVELS = 5000, 30, 4

SCALERS: dict[str, Callable[[float | None], Scaled]] = {
    "standard": lambda reach: Scaled(StandardScaler(), reach=reach),
    "min_max": lambda reach: Scaled(preprocessing.MinMaxScaler(), reach=reach),
    "max_abs": lambda reach: Scaled(preprocessing.MaxAbsScaler(), reach=reach),
    "robust": lambda reach: Scaled(QuartileScaler(), reach=reach),
    "log": lambda reach: Scaled(make_pipeline(Logarithm(), StandardScaler()), reach=reach),
    "power": lambda reach: Scaled(preprocessing.PowerTransformer(), reach=0.0, most_rows=20_000),
    "unit_norm": lambda reach: Scaled(preprocessing.Normalizer(), reach=None, spare_flags=False),
    "none": lambda reach: Scaled(reach=reach),
}
ENCODERS: dict[str, Callable[[Encoding, tuple[str, ...]], Any]] = {
    "one_hot": lambda how, order: OneHot(how.min_rows, how.max_levels),
    "dummy": lambda how, order: OneHot(how.min_rows, how.max_levels, drop_commonest=True),
    "ordinal": lambda how, order: _standardised(Ordinal(order)),
    "target": lambda how, order: _standardised(GroupedTargetEncoder(how.smoothing)),
    "hashing": lambda how, order: HashingEncoder(how.buckets),
}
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
        counts = Counter(self.kinds.values())
        found = listing(count(counts[kind], *nouns) for kind, nouns in KIND_NOUNS.items() if counts[kind])
        crowded = f" With too many levels to give each a feature: {names(self.many_levels)}."
        return f"The encoders receive {found}.{crowded if self.many_levels else ''}"


def sort_columns(rows: pd.DataFrame, kinds: Mapping[str, Kind], y: pd.Series, settings: Features) -> ColumnPlan:
    """`rows` are all the training rows, as they reach the encoders."""
    held, settings = held_kinds(rows, kinds), Features.model_validate(settings.model_dump())  # comparable by value
    own = _own_settings(settings, held)
    wishes = {name: _wish(rows[name], kind, own.get(name), settings, name in kinds) for name, kind in held.items()}
    plan = _sized(rows, held, wishes, y)
    usual = {"number": plan.numbers, "category": plan.categories, "date": plan.dates, "text": plan.texts}
    asked, crowded = defaultdict(list), set(plan.many_levels)
    for name, wish in wishes.items():
        if wish not in ("standard", (Encoding(), ()), (), TextEncoding()):
            asked[held[name], _settled(wish, name in crowded) if held[name] == "category" else wish].append(name)
        elif name not in crowded:
            usual[held[name]].append(name)
    plan.many_levels = [name for name in plan.many_levels if wishes[name][0] == Encoding()]
    uses: Counter[str] = Counter()
    for (kind, wish), columns in asked.items():
        label, encoder = _branch(kind, wish, plan, y)
        uses[label] += 1
        plan.branches.append((label if uses[label] == 1 else f"{label} {uses[label]}", encoder, columns))
    return plan


def _own_settings(settings: Features, kinds: Mapping[str, Kind]) -> dict[str, ColumnFeatures]:
    found: dict[str, ColumnFeatures] = {}
    for typed, own in settings.columns.items():
        name = find_column(typed, kinds, "features.columns", "the cleaned table")
        if name in found:
            raise InputError(f'features.columns names "{name}" twice. Put its settings under one name.')
        for key, suited in SETTING_SUITS.items():
            if getattr(own, key) and kinds[name] != suited:
                raise misfit(typed, key, name, kinds[name])
        found[name] = own
    return found


def _wish(values: pd.Series, kind: Kind, own: ColumnFeatures | None, settings: Features, original: bool) -> Any:
    """What the settings ask for one column, in a form that is equal for columns that can share an encoder."""
    own = own or _NOTHING_SET
    if kind == "number":
        is_marker = settings.scale != "standard" and not original and is_flag(values)
        return own.scale or ("standard" if is_marker else settings.scale)
    if kind != "category":
        return tuple(dict.fromkeys(own.dates or settings.dates)) if kind == "date" else own.text or settings.text
    if not own.order:
        return own.encode or settings.encode, ()
    counts = values[~among(values, [*own.order, MISSING])].value_counts().sort_index()
    if unlisted := counts.index[counts >= min(FEWEST_NAMED, len(values) // 10)].tolist():
        raise InputError(f"features.columns.{values.name}.order leaves out {names(unlisted)}. List every level.")
    return Encoding(method="ordinal"), tuple(own.order)


_NOTHING_SET = ColumnFeatures()


def _sized(rows: pd.DataFrame, kinds: dict[str, Kind], wishes: Mapping[str, Any], y: pd.Series) -> ColumnPlan:
    """Shares the room among the categories and texts whose width is left open. The widest categories yield first."""
    bytes_per_feature = len(rows) * np.dtype(precision(len(rows))).itemsize
    by_target = len(target_classes(y)) or 1 if has_target(y) else 0
    levels = {name: rows[name].nunique() for name, kind in kinds.items() if kind == "category"}
    open_levels = {name: found for name, found in levels.items() if wishes[name][0].method == "auto"}
    open_texts = sum(kind == "text" and not wishes[name].terms for name, kind in kinds.items())
    fixed = sum(_fixed_width(kind, wishes[name], levels.get(name, 0), by_target) for name, kind in kinds.items())
    if fixed * bytes_per_feature > MOST_BYTES:
        raise InputError(
            f"The features would be {fixed:,} wide for {len(rows):,} rows, over the limit of {MOST_BYTES / 1e9:g} GB. "
            "Lower max_levels, buckets or terms under features, or list columns under columns.ignore."
        )
    room = min(USUAL_WIDTH + fixed, USUAL_BYTES // bytes_per_feature) - fixed
    found = np.array(list(open_levels.values()), int)
    limits = np.array([wishes[name][0].max_levels for name in open_levels], int)

    def width(most: int) -> int:
        allowed = np.minimum(limits, most)
        return int(np.where(found <= allowed, found, np.minimum(found, by_target or allowed + 1)).sum())

    for_levels = room - min(room // 2, open_texts * USUAL_TERMS)
    tried = range(int(limits.max(initial=Encoding().max_levels)), FEWEST_LEVELS, -1)
    most = next((most for most in tried if width(most) <= for_levels), FEWEST_LEVELS)
    terms = int(np.clip((room - width(most)) // max(1, open_texts), FEWEST_TERMS, USUAL_TERMS))
    crowded = [
        name for name, limit in zip(open_levels, limits, strict=True) if levels[name] > max(min(limit, most), by_target)
    ]
    plan = ColumnPlan(kinds, min(max(most, by_target), Encoding().max_levels), terms, 1.0 if by_target else None)
    plan.many_levels = crowded if by_target else []
    return plan


def _fixed_width(kind: Kind, wish: Any, levels: int, by_target: int) -> int:
    if kind == "category":
        how = wish[0]
        widths = {"auto": 0, "ordinal": 1, "target": by_target, "hashing": how.buckets}
        return widths.get(how.method, min(levels, how.max_levels + 1))
    return wish.terms or 0 if kind == "text" else len(FORMULAS) if kind == "date" else 1


def _settled(wish: tuple[Encoding, tuple[str, ...]], crowded: bool) -> Any:
    how, order = wish
    if how.method != "auto":
        return wish
    return how.model_copy(update={"method": "target" if crowded else "one_hot"}), order


def _branch(kind: Kind, wish: Any, plan: ColumnPlan, y: pd.Series) -> tuple[str, Any]:
    if kind == "number":
        return "unscaled" if wish == "none" else f"{wish} scale", SCALERS[wish](plan.reach)
    if kind == "date":
        return "chosen date parts", _standardised(CalendarParts(wish))
    if kind == "text":
        encoder = TfidfEncoder if wish.method == "tfidf" else HashingTextEncoder
        return f"{wish.method} text", encoder(wish.terms or plan.terms, wish.ngrams)
    how, order = wish
    if how.method == "target":
        need_target(y, "features.encode: target", "one_hot or hashing")
    return f"{how.method} encoding", ENCODERS[how.method](how, order)


def _standardised(encoder: Any) -> Any:
    return make_pipeline(encoder, Scaled(StandardScaler()))
