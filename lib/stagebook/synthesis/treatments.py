"""Say what was done to each column. No sentence quotes a value."""

from collections.abc import Iterator, Mapping

import pandas as pd

from stagebook.display.blocks import Note
from stagebook.display.terms import kind_word
from stagebook.display.words import count, names
from stagebook.language import N_, sentences, tr, trc
from stagebook.params.section import Kind
from stagebook.synthesis.chain import Chain, Step
from stagebook.synthesis.columns import Column, Invented, Labels
from stagebook.synthesis.layout import Layout
from stagebook.synthesis.plan import Plan
from stagebook.synthesis.variables import Variable

SORTS = {
    "names": N_("Made-up names."),
    "emails": N_("Made-up e-mail addresses, at a domain that is reserved for examples."),
    "phones": N_("Made-up phone numbers, with a code that no country has."),
    "addresses": N_("Made-up street addresses."),
    "long addresses": N_("Made-up street addresses."),
    "devices": N_("Made-up network addresses, from a range that is reserved for examples."),
    "handles": N_("Made-up user names."),
    "id": N_("Made-up identifiers."),
    "text": N_("Made-up sentences with no meaning."),
}
ROLES = {
    "entity": N_("One value for each made-up entity."),
    "constant": N_("Constant within an entity."),
    "steps": N_("In order within an entity."),
    "series": N_("The real value of each series."),
    "calendar": N_("The real calendar, cut or continued to the number of rows."),
}


def describe(plan: Plan, kinds: Mapping[str, Kind], layout: Layout, chains: list[Chain], left_out: int) -> pd.DataFrame:
    """A line for each column, with its kind and its treatment."""
    steps = {variable: step for chain in chains for variable, step in chain.steps.items()}
    named = {column.main: name for name, column in plan.columns.items()}
    is_series = layout.form == "series"
    roles: dict[str | None, str] = dict.fromkeys(plan.constant, "series" if is_series else "constant")
    roles[layout.time] = "calendar" if is_series else "steps"
    roles.update(dict.fromkeys(plan.naming, "entity"))
    said = {
        name: _treatment(column, roles.get(name), steps.get(column.main), named, name in plan.made_up)
        for name, column in plan.columns.items()
    }
    if layout.time is not None and left_out:
        remark = tr("Left out {rows} with no time, or in too short a series.", rows=count(left_out, "row"))
        said[layout.time] = sentences(said[layout.time], remark)
    return pd.DataFrame({"kind": dict(kinds), "treatment": said}).rename_axis("column")


def in_words(treatments: pd.DataFrame) -> Note:
    shown = {
        tr("kind"): treatments["kind"].map(kind_word),
        trc("synthetic", "treatment"): treatments["treatment"],
    }
    return Note(tr("This is how each column is made."), pd.DataFrame(shown).rename_axis(tr("column")))


def _treatment(
    column: Column, role: str | None, step: Step | None, named: Mapping[Variable, str], renamed: bool
) -> str:
    """`role` is a key of `ROLES`, `step` how the column is drawn, and `named` gives the columns of the variables."""
    if role in ("calendar", "series") and not renamed:
        return tr(ROLES[role])
    said = list(_sentences(column, step, named, renamed))
    return sentences(*([*said, tr(ROLES["constant" if role == "series" else role])] if role else said))


def _sentences(column: Column, step: Step | None, named: Mapping[Variable, str], renamed: bool) -> Iterator[str]:
    if isinstance(column, Invented):
        yield tr(SORTS.get(column.faked.sort, SORTS["id"]))
    elif isinstance(column, Labels):
        if not len(column.real) and not column.has_other:
            yield tr("Left empty, as too few rows share a value.")
            return
        yield tr("Drawn, under made-up labels.") if renamed else tr("Drawn from the real labels.")
        if column.pooled:
            pooled = N_("Pooled {labels}.") if column.has_other else N_("Replaced {labels} with the commonest.")
            yield tr(pooled, labels=count(column.pooled, "rare label"))
    else:
        terms = [named[term] for term in step.formula.terms if term in named] if step and step.formula else []
        if column.disguise:
            yield tr("Drawn on a made-up scale, which keeps only the order of the values.")
        elif terms:
            yield tr("Computed from {columns}, as in the real rows.", columns=names(terms))
        else:
            yield tr("Drawn, with rare values blurred and extremes drawn in.")
        ordered = [named[order.other] for order in step.orders if order.other in named] if step else []
        if ordered and column.main.is_date:
            yield tr("Kept in order with {columns}.", columns=names(dict.fromkeys(ordered)))
