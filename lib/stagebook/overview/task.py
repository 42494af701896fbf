"""Exploring all of a table's rows, as a task."""

from typing import Any

from stagebook.findings import Code
from stagebook.language import N_, tr
from stagebook.task import Task, Use

FINDINGS = {
    "repeated_ids": Code(
        N_("Repeated identifiers"),
        "warning",
        "In an exploration: an identifier has its own value in 80% of the different rows, or is listed under "
        "columns.id, but some of its values are on rows that differ. Or the same holds for a series' periods.",
        "One case may have been entered twice, or a join may have multiplied rows. Totals then count it twice.",
        N_("Find out which row of each is right. If several rows to one are normal, name it under columns.group."),
        N_("no repeated identifier"),
    ),
    "sentinels": Code(
        N_("Possible codes for missing"),
        "warning",
        "In an exploration: a column's lowest or highest value is a usual code, such as -999, 9999, 0 or 1900-01-01, "
        "and stands apart from its other values.",
        "Taken as real values, they distort means, ranges and relations.",
        N_("If they mean missing, list them under cleaning.columns.NAME.sentinels."),
        N_("no usual code for missing (such as -999) that stands apart"),
    ),
    "unlikely_values": Code(
        N_("Unlikely values"),
        "warning",
        "In an exploration: up to 5% of a column's values do not suit its name, such as a negative price, an age "
        "over 120 or an 11 under “Rating (0-10)”. Or two dates are in one order in all but up to 2% of the rows. Or a "
        "few dates lie further from the others than those span, and over a year.",
        "They may be typing errors, corrections or codes.",
        N_("Correct them in the file, or set the column's min and max under cleaning.columns."),
        N_("no stray value outside a range that its column's name implies"),
    ),
    "stuck_values": Code(
        N_("Stuck values"),
        "warning",
        "In an exploration: a number with 10 values or more keeps one for at least 10 rows running, in the order of "
        "time or of the file. The run is three times as long as the ordinary ones, and how often values repeat "
        "elsewhere would give it in under one table in 1,000.",
        "A dead sensor, a default or a value that was filled down counts as measured. A closure looks the same.",
        N_("Find out what happened there. If nothing was measured, empty those cells."),
        N_("no number that is stuck at one value"),
    ),
    "straight_lining": Code(
        N_("One answer to every item"),
        "note",
        "In an exploration: six or more neighbouring columns share a scale, and more rows have one answer throughout "
        "than the rows with a few exceptions would suggest, at the 1% level. An answer that makes up over 40% of all, "
        "such as “never”, is no evidence.",
        "Those respondents may not have read the questions, and they make the items seem to agree.",
        N_("Look at those rows, and see whether the results hold without them."),
        N_("no excess of rows with one answer to every item"),
    ),
    "label_spellings": Code(
        N_("Labels spelled in several ways"),
        "warning",
        "In an exploration: labels differ only in letter case, spaces, hyphens or accents, or a rare label is one "
        "letter away from a word of five or more that has ten times its rows. Initials count too, and in Chinese one "
        "last character. So do the usual words for the sexes and for yes and no, such as 男, M and male, and a "
        "country's English and Chinese names. Or, in a table with a time, a label with 10 rows or more ends for good "
        "just as one with a like share of the rows begins, in any language: it was renamed, or replaced. That is not "
        "told of labels that have their time to themselves, or where labels often come and go. Other synonyms are not "
        "found, and private columns are not checked.",
        "One group counts as several wherever the spellings are not evened out.",
        N_("Give each label one spelling in the file."),
        N_("no rare label that is nearly a common one (few synonyms are sought)"),
    ),
    "missing_values": Code(
        N_("Missing values"),
        "note",
        "In an exploration: a column that has values also has gaps.",
        "Figures describe only the rows that have a value, which may differ from the others.",
        N_("Find out why they are missing. If an empty cell means no or zero, write that in the table."),
        N_("no partly filled column"),
    ),
    "absent_periods": Code(
        N_("Periods with no row"),
        "note",
        "In an exploration: the rows are one for each period, but some between a series' first and last have none. "
        "Or dated rows break off for five times as long as 95% of the waits between them.",
        "Totals over time are too low, unless nothing happened then.",
        N_("Check the export. If no row means zero, add those rows."),
        N_("no period without a row inside a series"),
    ),
    "far_out": Code(
        N_("Far-out values"),
        "note",
        "In an exploration: a number lies five times the width of its column's middle nine tenths from their centre.",
        "A few rows decide the mean and the total. They may be real, or in another unit.",
        N_("Look at those rows. If they are wrong, set the column's min and max under cleaning.columns."),
        N_("no far-out value"),
    ),
    "left_out": Code(
        N_("Left out in reading"),
        "note",
        "In an exploration: reading left out rows or values, though too few for lost_rows or lost_values.",
        "If they are data, the figures lack them.",
        N_("Run `stagebook inspect` on the file, and check that they are what reading took them for."),
        N_("nothing that reading left out"),
    ),
}


def unscored(first: Any, second: Any) -> Any:
    """What `compare` says of two explorations."""
    from stagebook.scoring.pairing import Pairing

    return Pairing(obstacle=tr("Explorations have no scores, so neither can be called better."))


EXPLORE = Task(
    "explore",
    use=Use(
        N_("To get to know a table, and to choose what to study next."),
        N_("What the table holds, its strongest relations, its faults, and the studies worth trying."),
        N_("Columns that go together need not cause each other."),
    ),
    needs_target=False,
    looks_for=N_("what the table holds"),
    learns=False,
    findings=FINDINGS,
    pair="stagebook.overview.task:unscored",
)
