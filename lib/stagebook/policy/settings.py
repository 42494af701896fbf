"""The `policy` section of the parameter file."""

from typing import Annotated, Any, Literal

from pydantic import Field

from stagebook.language import N_, sentences, tr
from stagebook.params.section import Choice, Many, Section

ON_SCORES = N_("A policy needs honest means and probabilities.")
BY_FOLDS = N_("Each row is scored once, by cross-fitting, and validation.folds sets the number of folds.")
BY_COSTS = N_("The advice follows from the effects, and from policy.costs.")
IDLE = {
    "each": N_("For the effects in each of a column's values, name it under evaluation.by."),
    "modeling.balance": ON_SCORES,
    "modeling.metric": ON_SCORES,
    "modeling.self_training": N_("A row with no target says nothing of its action."),
    "validation.method": BY_FOLDS,
    "validation.repeats": BY_FOLDS,
    "validation.size": BY_FOLDS,
    "validation.p": BY_FOLDS,
    "evaluation.costs": BY_COSTS,
    "evaluation.threshold": BY_COSTS,
    "evaluation.beta": BY_COSTS,
    "evaluation.reference": N_("The effects are against policy.baseline."),
    "evaluation.incumbent": N_("The advice is always set against today's practice: the actions of the log."),
}
"""The settings that mean nothing to a policy, and why."""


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

    worth: Annotated[float, Field(gt=0)] | None = None
    """What one unit of the target is worth in the units of `costs`, such as the profit on one order. Unless set, 1."""

    ask: Many[str] = Field(default=[])
    """The only columns that the advice may depend on. The effects still allow for all of them."""

    sequential: bool = False
    """Whether an action changes what comes later. `columns.group` is then the episode, and `columns.time` its step."""

    discount: Annotated[float, Field(ge=0, le=1)] = 0.95
    """With `sequential`: what a reward one step later is worth, as a share of one now."""

    ends: Choice[Literal["always", "early", "never"]] | None = None
    """With `sequential`: when an episode's last row is its real end, and not just where the log stops. `early` means
    only before the log's last step or date. Unless set, it is told from the log."""


def check_params(params: Any) -> None:
    policy, columns = params.policy, params.columns
    if not policy.action:
        raise ValueError(
            tr(
                "policy.action is not set. Name the column that says what was done, as in `policy: {action: offer}` "
                "or --set policy.action=offer."
            )
        )
    if policy.sequential and not (columns.group and columns.time):
        raise ValueError(
            tr(
                "policy.sequential needs both columns.group, which names the episode, and columns.time, which orders "
                "its steps, as in `columns: {group: customer, time: week}`."
            )
        )
    for setting in () if policy.sequential else ("policy.discount", "policy.ends"):
        if _is_set(params, setting):
            raise ValueError(
                tr(
                    "{setting} is set, but there are no later steps. Set policy.sequential, or remove it.",
                    setting=setting,
                )
            )
    for setting, reason in IDLE.items():
        if _is_set(params, setting):
            said = tr("{setting} has no meaning for a policy, so remove it.", setting=setting)
            raise ValueError(sentences(said, tr(reason)))
    roles = {
        "target": [params.target],
        "policy.probability": [policy.probability],
        "policy.ask": policy.ask,
        "evaluation.by": params.evaluation.by,
        "split.column": [params.split.column],
        "columns.id": columns.id,
    } | {f"columns.{key}": [getattr(columns, key)] for key in ("group", "time", "weight")}
    for setting, named in roles.items():
        if policy.action.strip().casefold() in (name.strip().casefold() for name in named if name):
            raise ValueError(
                tr(
                    'policy.action and {setting} both name "{action}". The action has no other role.',
                    setting=setting,
                    action=policy.action,
                )
            )


def _is_set(params: Any, setting: str) -> bool:
    section, _, key = setting.rpartition(".")
    owner = getattr(params, section) if section else params
    return bool(getattr(owner, key) != type(owner).model_fields[key].default)
