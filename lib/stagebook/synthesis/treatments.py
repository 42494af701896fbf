"""Say what was done to each column. No sentence quotes a value."""

from collections.abc import Iterator, Mapping

import pandas as pd

from stagebook.display.words import count, names
from stagebook.params.section import Kind
from stagebook.synthesis.chain import Chain, Step
from stagebook.synthesis.columns import Column, Invented, Labels
from stagebook.synthesis.layout import Layout
from stagebook.synthesis.plan import Plan
from stagebook.synthesis.variables import Variable

SORTS = {
    "names": "Made-up names.",
    "emails": "Made-up e-mail addresses, at a domain that is reserved for examples.",
    "phones": "Made-up phone numbers, with a code that no country has.",
    "addresses": "Made-up street addresses.",
    "long addresses": "Made-up street addresses.",
    "devices": "Made-up network addresses, from a range that is reserved for examples.",
    "handles": "Made-up user names.",
    "text": "Made-up sentences with no meaning.",
}
ROLES = {
    "entity": "One value for each made-up entity.",
    "constant": "Constant within an entity.",
    "steps": "In order within an entity.",
    "series": "The real value of each series.",
    "calendar": "The real calendar, cut or continued to the number of rows.",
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
        said[layout.time] += f" Left out {count(left_out, 'row')} with no time, or in too short a series."
    return pd.DataFrame({"kind": dict(kinds), "treatment": said}).rename_axis("column")


def _treatment(
    column: Column, role: str | None, step: Step | None, named: Mapping[Variable, str], renamed: bool
) -> str:
    """`role` is a key of `ROLES`, `step` how the column is drawn, and `named` gives the columns of the variables."""
    if role in ("calendar", "series") and not renamed:
        return ROLES[role]
    said = list(_sentences(column, step, named, renamed))
    return " ".join([*said, ROLES["constant" if role == "series" else role]] if role else said)


def _sentences(column: Column, step: Step | None, named: Mapping[Variable, str], renamed: bool) -> Iterator[str]:
    if isinstance(column, Invented):
        yield SORTS.get(column.faked.sort, "Made-up identifiers.")
    elif isinstance(column, Labels):
        if not len(column.real) and not column.has_other:
            yield "Left empty, as too few rows share a value."
            return
        yield "Drawn, under made-up labels." if renamed else "Drawn from the real labels."
        if column.pooled:
            pooled = "Pooled {labels}." if column.has_other else "Replaced {labels} with the commonest."
            yield pooled.format(labels=count(column.pooled, "rare label"))
    else:
        terms = [named[term] for term in step.formula.terms if term in named] if step and step.formula else []
        if column.disguise:
            yield "Drawn on a made-up scale, which keeps only the order of the values."
        elif terms:
            yield f"Computed from {names(terms)}, as in the real rows."
        else:
            yield "Drawn, with rare values blurred and extremes drawn in."
        ordered = [named[order.other] for order in step.orders if order.other in named] if step else []
        if ordered and column.main.is_date:
            yield f"Kept in order with {names(dict.fromkeys(ordered))}."
