"""The findings that any task may have. A task declares its own."""

from stagebook.findings.code import Code
from stagebook.language import N_

CODES = {
    "target_copy": Code(
        N_("The target under another name"),
        "warning",
        "A column's labels match the target's one to one, or its numbers rise or fall exactly with the target's, "
        "also after rounding.",
        "A model would read the answer from it and score perfectly, so the column is set aside.",
        N_("List it under columns.ignore, or under columns.trust if it is known before the outcome."),
        N_("no copy of the target"),
    ),
    "suspected_leak": Code(
        N_("Too good to be true"),
        "serious",
        "One column alone, or only its gaps, reaches ROC AUC 0.98 or R² 0.95 out of fold, while the others together "
        "are far weaker. Or the target is an exact formula of a few columns, or a cut of one. "
        "Or a column is filled in, or other than zero, almost only for one outcome.",
        "Such a column may be filled in after the outcome is known. Then the scores will not hold in use.",
        N_(
            "Find out whether each column named is known before the outcome: "
            "list it under columns.trust if so and under columns.ignore if not, and run the study again."
        ),
        N_("no sign of a leak"),
        withholds=True,
    ),
    "censored": Code(
        N_("Unfinished durations"),
        "serious",
        "The target and another column are named like a duration and an event flag, such as time and status, "
        "and their values fit. Tenure counts only as the target. Or the target is named like a duration and stops "
        "abruptly, and a yes/no column fades among its longest rows.",
        "Where the event has not happened yet, neither the duration nor the flag is final. The scores mislead.",
        N_(
            "Use survival analysis, or predict whether the event came within a fixed period, without the duration as a "
            "feature; if the two columns mean something else, list either under columns.trust."
        ),
        N_("no sign of a censored duration"),
        withholds=True,
    ),
    "repeated_rows": Code(
        N_("Repeated rows"),
        "note",
        "Some rows are proven copies, or at least 1% agree in every column but the target and their own identifier, "
        "far more often than chance explains.",
        "A copy in the test rows would flatter the score, so equal rows stay on one side of every split.",
        N_(
            "If all are copies, remove them, or set cleaning.duplicates to merge_equal: otherwise only proven copies "
            "count once in learning."
        ),
        N_("no repeated rows"),
    ),
    "conflicting_labels": Code(
        N_("Equal rows with different targets"),
        "note",
        "Equal rows have different targets, in a table where most cases repeat no other.",
        "No model can get all of them right.",
        N_("If they are one case, correct its target. If not, look for a column that tells them apart."),
        N_("no equal rows with different targets"),
    ),
    "missing_target": Code(
        N_("Rows with no target"),
        "warning",
        "At least 5% of the rows have no value for the target.",
        "They are left out. If they differ from the others, the scores do not hold for them.",
        N_("Find out why the target is missing. If an empty cell means no or zero, write that in the table."),
        N_("few rows with no target"),
    ),
    "lost_values": Code(
        N_("Values lost in reading"),
        "warning",
        "Over 2% of a column's values, or any of the target's, could not be read. Or some are in a second unit.",
        "They count as missing. If they are the largest, the smallest or the unusual ones, the results mislead.",
        N_("Correct them in the file, in one unit. If the column holds labels, set its kind under columns.kinds."),
        N_("few values lost in reading"),
    ),
    "lost_rows": Code(
        N_("Rows changed in reading"),
        "warning",
        "Over 10 rows, and over 2% of all, were left out or filled up for one reason. Empty rows do not count.",
        "If they are data, the study describes only a part of the table.",
        N_("Run `stagebook inspect` on the file, and check that those rows are what reading took them for."),
        N_("few rows left out in reading"),
    ),
    "join_repeats_rows": Code(
        N_("A join repeats rows"),
        "warning",
        "A join in data.query gives some rows several partners, and nothing rolls them up again. Or a lookup table "
        "repeats a few of its keys, or two joins multiply each other's rows before a sum.",
        "Those rows count several times, in the study and in any sum or count that the query takes.",
        N_(
            "Leave one row for each key in the joined table, add the rest of the key to the join, or roll that table "
            "up first."
        ),
        N_("no join that repeats rows"),
    ),
    "join_lacks_partners": Code(
        N_("A join finds few partners"),
        "warning",
        "Over half of the rows find no partner in a table that is looked up by key, or over 90% of both sides find "
        "none.",
        "An inner join drops those rows, and a left join leaves their new columns empty.",
        N_(
            "Check that the join names the right columns, that both tables write the key alike, and that both are "
            "complete."
        ),
        N_("partners for most rows of each join"),
    ),
    "query_drops_rows": Code(
        N_("The query leaves rows out"),
        "warning",
        "Over 2% of the rows of the query's first table, or of the table that has a row for each of its result's, "
        "reach no row of the result.",
        "The study describes only the rest, and new rows like those get no prediction.",
        N_(
            "If that is not meant, write left join, and put any condition on the joined table in the join, "
            "not in where."
        ),
        N_("few rows left out by the query"),
    ),
    "target_limits": Code(
        N_("Limits in the target"),
        "warning",
        "Some of the target's values are limits, such as <0.5 or 100+.",
        "The true values lie beyond them, so predictions there are too moderate, and the errors look too small.",
        N_("Read a prediction near a limit as that or beyond. If many rows are limits, predict the side as a class."),
        N_("no limits in the target"),
    ),
    "empty_column": Code(
        N_("Empty columns"),
        "note",
        "A column has no values in the training rows, or more gaps than cleaning.max_missing allows.",
        "Filling it in would be guesswork, so it is not used.",
        N_("Check the export, or raise cleaning.max_missing."),
        N_("no empty column"),
    ),
    "constant_column": Code(
        N_("Constant columns"),
        "note",
        "A column has one value and no gaps in the training rows.",
        "Nothing can be learned from it, so it is not used. Anomaly detection keeps it, and flags any new value there.",
        N_("Check the export if it ought to vary, or list it under columns.ignore."),
        N_("no constant column"),
    ),
    "rare_class": Code(
        N_("Rare classes"),
        "warning",
        "A class has fewer than 10 training rows.",
        "It is learned poorly and its scores are uncertain.",
        N_("Collect more rows of it, or merge it with a similar class."),
        N_("no rare class"),
    ),
    "imbalance": Code(
        N_("Strong imbalance"),
        "note",
        "The largest class has at least 10 times the rows of the smallest.",
        "Always naming the largest class already gives a high accuracy.",
        N_("Judge the model by log loss, ROC AUC and recall, each against the baseline."),
        N_("no strong imbalance"),
    ),
    "collinear": Code(
        N_("Collinear columns"),
        "note",
        "Two columns have a strength of 0.95 or more, or up to 12 numbers explain 99% of another.",
        "Predictions seldom suffer, but the columns share the credit in the importances. In clustering, what they "
        "share counts more than once. An anomaly study needs them all, and does not make this check.",
        N_("If they measure one thing, list all but one under columns.ignore."),
        N_("no collinear columns"),
    ),
    "few_rows": Code(
        N_("Few rows"),
        "warning",
        "There are fewer than 100 training rows, or fewer than 5 for each column.",
        "Scores are uncertain, and the choice of model may be luck.",
        N_("Read the intervals rather than the scores, and collect more rows."),
        N_("at least 100 training rows"),
    ),
    "test_shift": Code(
        N_("Test rows unlike the training rows"),
        "warning",
        "A column's values, labels or gaps differ between training and test rows in 10% of the rows or more, "
        "and beyond chance: a random split of independent rows does this about once in 100 times.",
        "The test score describes other rows than those the model learned from.",
        N_("A split by time or group often does this. If new rows will be like the test rows, believe the test score."),
        N_("no clear shift in the test rows"),
    ),
    "narrow_intervals": Code(
        N_("Intervals too narrow"),
        "warning",
        "Under 90% of the sealed values are inside their 95% prediction intervals, and clearly under 95%. In a "
        "forecast of under 8 series it takes under 80%, with the errors' root mean square over half the intervals' "
        "width. A single miss is never enough.",
        "Things may have changed, and new values may again fall outside the intervals.",
        N_("Look in the evaluation for a break or a shift, and plan for a wider range."),
        N_("no sign that the intervals are too narrow"),
        on_model=True,
    ),
    "failed_candidate": Code(
        N_("Failed candidates"),
        "warning",
        "A candidate raised an error or predicted gaps in a fold.",
        "It has no score and cannot be chosen.",
        N_("Mend or remove it in the modeling notebook's candidates cell."),
        N_("no failed candidate"),
        on_model=True,
    ),
    "failed_study": Code(
        N_("Failed studies"),
        "warning",
        "With `each`, a cell raised an error in the study of a value, or its kernel died.",
        "That value has no report or model of its own, and only the pooled study covers its rows.",
        N_("Mend what failed and run again: the command “status” gives the error and the notebook."),
        N_("no failed study"),
    ),
}
