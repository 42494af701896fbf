"""Say what was done to each column. No sentence quotes a value."""

from collections.abc import Iterator, Mapping

from stagebook.display.words import count, names
from stagebook.synthesis.chain import Step
from stagebook.synthesis.columns import Column, Invented, Labels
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


def describe(column: Column, role: str | None, step: Step | None, named: Mapping[Variable, str], renamed: bool) -> str:
    """`role` is a key of `ROLES`, `step` how the column is drawn, and `named` gives the columns of the variables."""
    if role == "calendar" or (role == "series" and not renamed and not isinstance(column, Invented)):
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
