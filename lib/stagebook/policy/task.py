"""Learning what to do, as a task."""

from stagebook.display.measures import Measure
from stagebook.findings import Code
from stagebook.language import N_
from stagebook.policy.settings import Policy, check_params
from stagebook.task import Task, Use

FINDINGS = {
    "post_action": Code(
        N_("Perhaps changed by the action"),
        "serious",
        "A column is filled in, other than zero or varying under some actions only, or copies the action. Or it is "
        "named like what follows and differs between the actions, is dated after the action, or stays unlike when "
        "weighted by the logged probabilities.",
        "Allowing for a column that the action changes hides part of the effect, or makes one up.",
        N_(
            "Find out whether each column named was settled before the action: list it under columns.trust if so and "
            "under columns.ignore if not, and run the study again."
        ),
        N_("no column that the action seems to change"),
        withholds=True,
        refuses=True,
    ),
    "blank_zeros": Code(
        N_("Blanks that may be zeros"),
        "serious",
        "The target is named like sales or spending, is blank in 20% of the rows or more, and is never zero.",
        "The effects would be among those who bought, and the action may change who buys.",
        N_("If a blank means none, write 0 in the table. If it is unknown, list the target under columns.trust."),
        N_("no blanks that may be zeros"),
        withholds=True,
    ),
    "attrition": Code(
        N_("Targets missing unevenly"),
        "warning",
        "The share of rows with no target differs between two actions by 2 points or more, beyond chance.",
        "If the action changes who has a target, the rows that are left are not alike, even in an experiment.",
        N_("Find out why it is missing. If an empty cell means no or zero, write that in the table."),
        N_("no target missing more under one action"),
    ),
    "blank_action": Code(
        N_("Blanks read as no action"),
        "note",
        "No label says that nothing was done, and the action is blank or NA in 10% of the rows, has only one label, or "
        "policy.baseline names the blanks.",
        "If they are lost records, the effects are against a mix of actions.",
        N_("If they are unknown, leave them out under cleaning.drop_rows, as in `offer is missing`."),
        N_("no blank action"),
    ),
    "missing_action": Code(
        N_("Rows with no action"),
        "warning",
        "The action is missing in 2% of the rows or more, and that does not plainly mean that nothing was done.",
        "They are left out. If they differ from the others, the effects do not hold for them.",
        N_("If a blank means that nothing was done, write that in the table."),
        N_("few rows with no action"),
    ),
    "rare_action": Code(
        N_("Actions too rare to judge"),
        "note",
        "An action has under 10 rows with a target, or under 100 that are also under 0.2% of all.",
        "Its rows are left out, and it is never advised.",
        N_("If it is a misspelling, or like another action, merge them in the table."),
        N_("no action too rare to judge"),
    ),
    "assigned_by_group": Code(
        N_("Actions assigned by group"),
        "note",
        "The action is the same within each of 8 or more values of a column, of which 3 or more got each action.",
        "Counting such rows as separate decisions would make every interval too narrow.",
        N_("Name it as columns.group to confirm this, or list it under columns.ignore if the action determines it."),
        N_("no action assigned by group"),
    ),
    "poor_overlap": Code(
        N_("Poor overlap"),
        "warning",
        "An action stops sharply at a limit in one column, or over 5% of the rows had almost no chance of it: under "
        "2.5%, and under a tenth of its share; in a long log, down to 0.5%. If it was assigned by group, the groups "
        "must show that beyond chance.",
        "The log cannot show what that action would do for them. Effects are for the other rows, and it is not advised "
        "for these.",
        N_(
            "Try the action on a random share of such rows. If a column records the action, list it under "
            "columns.ignore."
        ),
        N_("every action tried on every kind of row"),
    ),
    "poor_balance": Code(
        N_("Still unlike after weighting"),
        "warning",
        "After weighting, a column's mean differs between two actions by over 0.1 standard deviations, beyond chance. "
        "If the action was assigned by group, over 0.25 is enough, even by chance.",
        "The effect then rests on the outcome model alone to allow for that column.",
        N_(
            "Derive the column by which the action was really chosen, or add a candidate that predicts it better. "
            "With few groups, only more of them help."
        ),
        N_("alike rows after weighting"),
    ),
    "no_targeting": Code(
        N_("One action for all"),
        "note",
        "On the sealed rows, neither the rule nor the finer policy clearly earns more than the best single action.",
        "Choosing row by row would add work for a gain that may not exist.",
        N_("Log more decisions, or add columns that may tell who responds."),
        N_("a clear gain from targeting"),
        on_model=True,
    ),
}
MEASURES = {
    "value": Measure(N_("Policy value"), True, "amount", N_("The target's mean, less costs")),
    "value_to_lower": Measure(
        N_("Policy value"), False, "amount", N_("The target's mean, plus costs: lower is better")
    ),
    "episode_value": Measure(
        N_("Policy value"), True, "amount", N_("An episode's discounted sum of the target, less costs")
    ),
    "episode_value_to_lower": Measure(
        N_("Policy value"),
        False,
        "amount",
        N_("An episode's discounted sum of the target, plus costs: lower is better"),
    ),
    "rate": Measure(N_("Policy value"), True, "percent", N_("The target's rate, less costs")),
    "rate_to_lower": Measure(
        N_("Policy value"), False, "percent", N_("The target's rate, plus costs: lower is better")
    ),
}

POLICY = Task(
    "policy",
    use=Use(
        N_("To choose, for new rows like those of the study, the action that does best on {target} after costs."),
        N_("The action, and the effect of each other action against the baseline action, before their own costs."),
        N_(
            "It knows only the actions that the log tried. Unless their probabilities were logged, it allows only for "
            "the causes that the table measures."
        ),
    ),
    delivered=N_("The advice, with effects that were estimated from {rows}"),
    pair="stagebook.policy.pairing:pair_policies",
    overlap_harm="",  # all that matters is what they allow for together
    reserved={
        "policy.action": (N_("holds the action"), ("category", "number", "text", "id")),
        "policy.probability": (N_("holds the action's probability"), ("number",)),
    },
    takes_two_classes=True,
    check_edits="stagebook.stages.policy.edits:check_log_unchanged",
    check_kept="stagebook.stages.policy.edits:check_actions_stay",
    without_features="stagebook.policy.no_situation:Constant",
    settings=Policy,
    check_params=check_params,
    describe="stagebook.stages.policy.exploration:describe_log",
    findings=FINDINGS,
    measures=MEASURES,
    saved={
        "Actions": "stagebook.policy.actions.Actions",
        "Advisor": "stagebook.policy.predictor.Advisor",
        "AverageEffects": "stagebook.policy.row_effects.AverageEffects",
        "Eligibility": "stagebook.policy.eligibility.Eligibility",
        "GroupChances": "stagebook.policy.group_chances.GroupChances",
        "LongRun": "stagebook.policy.long_run.LongRun",
        "PerAction": "stagebook.policy.outcomes.PerAction",
        "Pinned": "stagebook.policy.episodes.q_iteration.Pinned",
        "QFunction": "stagebook.policy.episodes.q_iteration.QFunction",
        "RowEffects": "stagebook.policy.row_effects.RowEffects",
        "SegmentTree": "stagebook.policy.segment_tree.SegmentTree",
        "Support": "stagebook.policy.overlap.Support",
        "WithAction": "stagebook.policy.outcomes.WithAction",
    },
    preload=("stagebook:choose_outcome_model", "stagebook:evaluate_policy"),
)
