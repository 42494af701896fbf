"""Classification and regression, as tasks. They share the general notebooks and parameter sections."""

from stagebook.findings import Code
from stagebook.language import N_
from stagebook.task import Task, Use

FINDINGS = {
    "thin_test": Code(
        N_("A thin test"),
        "warning",
        "The test rows fall into fewer than 8 groups or blocks of time, or hold a class that no training row has.",
        "The test scores and their intervals say little about new rows.",
        N_("Raise split.test_size, check the split, or rely on the validation scores."),
        N_("a sound test"),
        on_model=True,
    ),
    "hidden_group": Code(
        N_("Rows that belong together"),
        "note",
        "A column marks a repeated entity, the target hardly varies within one, and a quick model's error is clearly "
        "and at least 10% higher when each one's rows are kept together.",
        "A random split would reward recognising the entity. So the study is split as if columns.group named it.",
        N_(
            "Name it under columns.group to confirm this. If only known ones will be predicted, list it under "
            "columns.trust."
        ),
        N_("no column of entities that would flatter a random split"),
    ),
    "hidden_time": Code(
        N_("The score depends on time"),
        "note",
        "A column acts as a time axis, and a quick model's error is clearly and at least 10% higher when earlier "
        "rows predict later ones.",
        "A random split would reward knowing the future. So the study is split as if columns.time named it.",
        N_(
            "Name it under columns.time to confirm this. If it is no time, or the future is not to be "
            "predicted, list it under columns.trust."
        ),
        N_("no time axis that would flatter a random split"),
    ),
    "mixed_split": Code(
        N_("The split flatters the score"),
        "serious",
        "A repeated entity or a time axis was found, but the test rows that split.column or split.test_file gives "
        "do not keep to it, or a split that does would leave too little to learn from or to score.",
        "The test scores hold for the entities and the period that were seen, and not for new ones.",
        N_(
            "Test on new entities or on the latest rows, with more rows if need be. If they are not what will "
            "be predicted, list the column under columns.trust."
        ),
        N_("a split that keeps to the table's structure"),
        withholds=True,
    ),
    "requirement_unmet": Code(
        N_("The required precision is out of reach"),
        "warning",
        "No threshold gives the out-of-fold precision that evaluation.threshold asks for.",
        "The threshold with the best precision is used, and falls short.",
        N_("Ask for less, or improve the model."),
        N_("a threshold that meets the requirement"),
        on_model=True,
    ),
    "miscalibrated": Code(
        N_("Predictions that are off"),
        "warning",
        "On the test rows, what came true differs from what was predicted, clearly and by a gap that matters: "
        "a fifth of the rate or five points, on the whole or by bands of probability; for an amount, a fifth of its "
        "mean or of its standard deviation.",
        "Totals and budgets that are built on the predictions will be off, even where the ranking of rows is good.",
        N_("Use the model to rank rows. If the rate has shifted over time, rerun on recent rows."),
        N_("predictions that come true"),
        on_model=True,
    ),
    "disparity": Code(
        N_("Groups fare differently"),
        "warning",
        "With two classes, the share flagged, the false-positive rate or the recall differs between two groups of a "
        "column under evaluation.by: clearly, after allowing for the number of comparisons, and by at least a point, "
        "with one rate or its remainder under four fifths of the other.",
        "The model's decisions, or its mistakes, fall more heavily on one group. That may follow from different base "
        "rates, or from unfairness in the past labels.",
        N_(
            "A gap does not prove unfair treatment. Before the model decides about people, have the gap and "
            "the columns behind it reviewed."
        ),
        N_("no large gap between the groups of evaluation.by"),
        on_model=True,
    ),
    "far_out_target": Code(
        N_("Far-out values in the target"),
        "warning",
        "Up to 1% of the target's values lie three times as far from the median as any other, further than its tail "
        "explains, and make most of the squared error on the training or the test rows. Or validation and the test "
        "disagree on whether the model beats the baseline, and a value of the target lies five times the width of its "
        "middle nine tenths from their centre.",
        "A few such rows can decide a score, and pull the model towards them.",
        N_("Look at those rows. If they are wrong, correct them, or leave them out by cleaning.drop_rows."),
        N_("no far-out target that decides a score"),
        on_model=True,
    ),
    "no_signal": Code(
        N_("No better than the baseline"),
        "serious",
        "Validation rules out that any candidate's loss is 3% or more below the baseline's, and none is clearly below.",
        "Predictions are no better than guessing from the target alone. The simplest candidate is delivered.",
        N_("Add columns that bear on the target."),
        N_("a clear lead over the baseline"),
        on_model=True,
    ),
    "unclear_signal": Code(
        N_("Validation cannot tell"),
        "warning",
        "No candidate's validation loss is clearly below the baseline's, but a lead of 3% or more is not ruled out.",
        "The model may be useful, or no better than guessing from the target alone.",
        N_("Add rows, or more groups or periods of time. Until then, go by the test scores and their intervals."),
        N_("enough rows to judge the candidates"),
        on_model=True,
    ),
}
MODEL_FACTS = (
    *("lead", "fit", "threshold", "classes", "importance", "coefficients", "weak_segments", "scores_by", "costs"),
    *("incumbent", "scope", "self_training", "score_bands", "group_rates", "group_cards"),
)
PRELOAD = (
    "stagebook:compare_models",
    "stagebook:evaluate",
    "statsmodels.api",
)

CLASSIFICATION = Task(
    "classification",
    saved={"ClassificationPredictor": "stagebook.supervised.predictor.ClassificationPredictor"},
    use=Use(
        N_("To predict {target} for new rows like those of the study."),
        N_("The predicted class, and a probability for each class."),
        N_("It has learned what goes with {target}, not what causes it, and it repeats any unfairness in past labels."),
    ),
    findings=FINDINGS,
    model_facts=MODEL_FACTS,
    preload=PRELOAD,
)
REGRESSION = Task(
    "regression",
    saved={"RegressionPredictor": "stagebook.supervised.predictor.RegressionPredictor"},
    use=Use(
        N_("To estimate {target} for new rows like those of the study."),
        N_("The estimate, and a range (low, high) that should hold the truth 19 times in 20."),
        N_(
            "It has learned what goes with {target}, not what causes it, and knows nothing beyond the ranges "
            "that it saw."
        ),
    ),
    findings=FINDINGS,
    model_facts=MODEL_FACTS,
    preload=PRELOAD,
)
