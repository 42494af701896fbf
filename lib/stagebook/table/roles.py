"""What each column is for."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from stagebook.errors import InputError
from stagebook.language import N_, either, tr
from stagebook.params.schema import Params
from stagebook.params.section import Kind
from stagebook.table.names import match_names
from stagebook.table.new_rows import PART
from stagebook.table.reading import companion_name, with_companions
from stagebook.table.result import Table
from stagebook.task import needs_target, task_named

RESERVED = {
    "columns.group": (N_("says which rows belong together"), ("number", "category", "date", "text", "id")),
    "columns.weight": (N_("holds the rows' weights"), ("number",)),
    "split.column": (N_("says which rows are test rows"), ("category",)),
    "evaluation.incumbent": (N_("holds the answers to beat"), ("number", "category")),
}
"""The settings whose column is never a feature: why, and the kinds that it may have."""
MAKES_TARGET = N_("the target is made from it")


@dataclass(frozen=True)
class Roles:
    """Columns by their names in the table. Those `set_aside` are never features, each for a reason that `tr` words."""

    kinds: dict[str, Kind]
    target: str | None = None
    ids: list[str] = field(default_factory=list)
    trusted: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    split: str | None = None
    incumbent: str | None = None
    known_labels: str | None = None
    """For clustering and anomalies: the column that scores the result, and that nothing learns from."""
    found: tuple[str, ...] = ()
    """Those of `group` and `time` that were found from the data, and not declared."""
    entity: str | None = None
    """A repeated entity that the splits do not keep together, so that known and new ones are scored apart."""
    made_from: tuple[str, ...] = ()
    """The columns of which `target_from` made the target."""
    reserved: Any = None
    """The columns that the task's own settings name, by setting."""
    step: str | None = None
    """The column that orders the rows within each group, where no split goes by it. It stays a feature."""
    earlier: tuple[str, ...] = ()
    """The columns that were found to be settled before the outcome."""

    @property
    def explored(self) -> list[str]:
        aside = with_companions(self.set_aside, self.kinds)
        return [name for name in self.kinds if name not in aside]

    @property
    def compared(self) -> list[str]:
        """The columns in which two rows must agree to be copies."""
        telling = (self.group, self.weight, *self.made_from, *(self.reserved or {}).values())
        return [name for name in self.kinds if name not in self.set_aside or name in telling]

    @property
    def unsuspected(self) -> list[str]:
        """However well these predict, they are no leak: the user says so, or the validation allows for them."""
        return [*self.trusted, *self.found, *self.earlier, *([self.entity] if self.entity else [])]

    @property
    def classifying(self) -> bool:
        return self.target is not None and self.kinds[self.target] == "category"

    def with_target_kind(self, kind: Kind) -> "Roles":
        return replace(self, kinds=self.kinds | {self.target: kind}) if self.target else self


def target_column(table: Table, params: Params) -> str | None:
    """The one that `target_from` made, or else the one that `target` names."""
    if table.reading.derived or not params.target:
        return table.reading.derived
    if re.search("[<>=*]", params.target) and not match_names([params.target], table.kinds):
        raise InputError(
            tr(
                'target names "{target}", but {label} has no such column. To make the target by a condition or a '
                "formula, give that as target_from.",
                target=params.target,
                label=table.label,
            )
        )
    return table.column(params.target, "target")


def assign_roles(table: Table, params: Params) -> Roles:
    """Find the columns that the parameters name, whatever their letter case."""

    def one(setting: str, kinds: tuple[str, ...]) -> str | None:
        section, key = setting.split(".")
        typed = getattr(getattr(params, section), key)
        name = table.column(typed, setting) if typed else None
        if name and table.kinds[name] not in kinds:
            raise InputError(
                tr(
                    '{setting} is "{name}", which was read as {kind}, but must be {kinds}. If it was read wrongly, '
                    "set its kind under columns.kinds.",
                    setting=setting,
                    name=name,
                    kind=table.kinds[name],
                    kinds=either(kinds),
                )
            )
        return name

    def many(key: str) -> list[str]:
        return [table.column(name, f"columns.{key}") for name in getattr(params.columns, key)]

    target = target_column(table, params)
    made_from = tuple(table.reading.columns[target].sources.columns) if target else ()
    own = task_named(params.task).reserved if params.task else {}
    reserved = {**RESERVED, **own}
    named = {setting: one(setting, kinds) for setting, (_, kinds) in reserved.items()}
    if params.split.test_file:
        named["split.column"] = PART
    ids = many("id")
    time = one("columns.time", ("date", "number"))
    set_aside = dict.fromkeys(many("ignore"), N_("listed under columns.ignore"))
    set_aside |= dict.fromkeys(made_from, MAKES_TARGET)
    set_aside |= {name: reserved[setting][0] for setting, name in named.items() if name}
    if target and (target in set_aside or target in ids or target == time):
        raise InputError(
            tr('target is "{target}", but the parameters give that column another role too. Keep one.', target=target)
        )
    set_aside = with_companions(set_aside, table.kinds)
    if target and companion_name(target) in table.kinds:
        set_aside[companion_name(target)] = N_("says how the target was written")
    trusted = many("trust")
    roles = Roles(
        table.kinds,
        target,
        ids,
        trusted=[*trusted, *(name for name in map(companion_name, trusted) if name in table.kinds)],
        set_aside=set_aside,
        group=named["columns.group"],
        time=time,
        weight=named["columns.weight"],
        split=named["split.column"],
        incumbent=named["evaluation.incumbent"],
        made_from=made_from,
        reserved={setting: named[setting] for setting in own if named[setting]} or None,
    )
    if target and not needs_target(params.task):
        unseen = {target: N_("holds the known labels, which only score the result")}
        return replace(roles, target=None, known_labels=target, set_aside=set_aside | unseen)
    return roles
