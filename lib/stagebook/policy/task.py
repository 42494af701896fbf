"""Learning what to do, as a task."""

from stagebook.display.measures import Measure
from stagebook.findings import Code
from stagebook.policy.settings import Policy
from stagebook.task import Task, Use

FINDINGS = {
    "poor_overlap": Code(
        "Poor overlap",
        "warning",
        "Over 5% of the rows had almost no chance of some action: under 2.5%, and under a tenth of its share.",
        "The log cannot show what that action would do for them. Effects are for the other rows, and it is not advised "
        "for these.",
        "Try the action on a random share of such rows. If a column records the action, list it under columns.ignore.",
        "every action tried on every kind of row",
    ),
    "imbalance": Code(
        "Still unlike after weighting",
        "warning",
        "After weighting, a column's mean differs between two actions by over 0.1 standard deviations, beyond chance.",
        "The effect then rests on the outcome model alone to allow for that column.",
        "Add a candidate that predicts the action better, or derive the column by which it was really chosen.",
        "alike rows after weighting",
    ),
    "no_targeting": Code(
        "One action for all",
        "note",
        "On the sealed rows, neither the rule nor the finer policy clearly earns more than every single action.",
        "Choosing row by row would add work for a gain that may not exist.",
        "Log more decisions, or add columns that may tell who responds.",
        "a clear gain from targeting",
        on_model=True,
    ),
}
MEASURES = {
    "value": Measure("Value", True, "amount", "The target's mean, less costs"),
    "value_to_lower": Measure("Value", False, "amount", "The target's mean, plus costs: lower is better"),
    "rate": Measure("Value", True, "percent", "The target's rate, less costs"),
    "rate_to_lower": Measure("Value", False, "percent", "The target's rate, plus costs: lower is better"),
}

POLICY = Task(
    "policy",
    use=Use(
        "To choose, for new rows like those of the study, the action that does best on {target} after costs.",
        "The action, and the effect of each other action against the baseline action, before costs.",
        "It allows only for the causes that the table measures, and knows only the actions that the log tried.",
    ),
    delivered="The advice, with effects that were estimated from {rows}",
    pair="stagebook.policy.pairing:pair_policies",
    overlap_harm="",  # all that matters is what they allow for together
    reserved={
        "policy.action": ("holds the action", ("category", "number")),
        "policy.probability": ("holds the action's probability", ("number",)),
    },
    takes_two_classes=True,
    settings=Policy,
    findings=FINDINGS,
    measures=MEASURES,
    saved={
        "Actions": "stagebook.policy.actions.Actions",
        "Advisor": "stagebook.policy.predictor.Advisor",
        "AverageEffects": "stagebook.policy.row_effects.AverageEffects",
        "EffectLearner": "stagebook.policy.row_effects.EffectLearner",
        "PerAction": "stagebook.policy.outcomes.PerAction",
        "RowEffects": "stagebook.policy.row_effects.RowEffects",
        "SegmentTree": "stagebook.policy.segment_tree.SegmentTree",
        "Support": "stagebook.policy.overlap.Support",
        "WithAction": "stagebook.policy.outcomes.WithAction",
    },
    preload=("stagebook:choose_outcome_model", "stagebook:evaluate_policy"),
)
