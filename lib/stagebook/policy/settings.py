"""The `policy` section of the parameter file."""

from typing import Annotated, Literal

from pydantic import Field

from stagebook.params.section import Choice, Many, Section


class Policy(Section):
    """What was done, and what counts as doing well, for `task: policy`. The target is the reward."""

    action: str | None = None
    """The column that says what was done in each row. It is never a feature."""

    baseline: str | None = None
    """The action that the others are set against. Unless set, one that says nothing was done, or else the commonest."""

    probability: str | None = None
    """A column with the logged probability of the action that was taken. Unless set, it is estimated."""

    better: Choice[Literal["higher", "lower"]] | None = None
    """Whether a higher or a lower target is better. Unless set, higher, but lower where its name says harm or cost."""

    costs: dict[str, float] = Field(default={})
    """What each action costs for one row. Those not named cost nothing."""

    worth: Annotated[float, Field(gt=0)] = 1.0
    """What one unit of the target is worth in the units of `costs`, such as the profit on one order."""

    ask: Many[str] = Field(default=[])
    """The only columns that the advice may depend on. The effects still allow for all of them."""

    sequential: bool = False
    """Whether an action changes what comes later. `columns.group` is then the episode, and `columns.time` its step."""

    discount: Annotated[float, Field(ge=0, le=1)] = 0.95
    """With `sequential`: what a reward one step later is worth, as a share of one now."""
