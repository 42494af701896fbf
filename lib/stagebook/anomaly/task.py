"""Anomaly detection, as a task."""

from stagebook.anomaly.settings import ANOMALY_METHODS, Anomaly
from stagebook.display.measures import Measure
from stagebook.findings import Code
from stagebook.language import N_
from stagebook.task import Task, Use

FINDINGS = {
    "labels_not_found": Code(
        N_("Known anomalies are not found"),
        "warning",
        "The 95% interval of the test ROC AUC for the known anomalies reaches down to 0.5, and not up to 0.75.",
        "The labelled rows are hardly unusual in these columns, so the flags will miss most of them.",
        N_("With enough labelled anomalies, task: classification learns what marks them."),
        N_("known anomalies ranked above other rows"),
        on_model=True,
    ),
    "too_many_flags": Code(
        N_("More flags than planned"),
        "warning",
        "The 95% interval of the share of test rows flagged lies above 1.5 times the stated rate, and above "
        "what a cut from so many training rows can give by chance.",
        "New rows differ from the known ones, so reviewing their flags will take longer than planned.",
        N_("Rerun on recent rows, or list the columns that drift under columns.ignore."),
        N_("no more flags than planned"),
        on_model=True,
    ),
}
MEASURES = {
    "planted_extremes": Measure(N_("Planted extremes"), True, "ratio", N_("ROC AUC for rows given one extreme value")),
    "planted_combinations": Measure(
        N_("Planted combinations"), True, "ratio", N_("ROC AUC for rows spliced from two others")
    ),
    "precision_at_budget": Measure(
        N_("Precision at the budget"), True, "percent", N_("Share of reviewed rows that are real")
    ),
    "flag_rate": Measure(N_("Share flagged"), False, "percent", N_("Rows above the cut that the training rows set")),
}

ANOMALY = Task(
    "anomaly",
    use=Use(
        N_("To pick out new rows that are unlike those of the study, for a person to review."),
        N_("1 for a flagged row and 0 for any other, and a score: the higher, the stranger."),
        N_("A flag means rare, not wrong, so it is no ground for acting without a review."),
    ),
    needs_target=False,
    looks_for=N_("rows that are unlike the rest"),
    watches_constants=True,
    flags_faults=True,
    overlap_harm="",  # a row that breaks their relation is what it looks for
    settings=Anomaly,
    methods={"Finding anomalies (`anomaly.method`)": ANOMALY_METHODS},
    findings=FINDINGS,
    model_facts=("anomalies",),
    saved={"Flagger": "stagebook.anomaly.predictor.Flagger"},
    measures=MEASURES,
)
