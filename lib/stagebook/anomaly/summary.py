"""What the front page says of an anomaly study."""

import math
from collections.abc import Mapping
from typing import Any

from stagebook.anomaly.flags import MOST_COLUMNS_SHOWN, ROWS_SHOWN, Flags
from stagebook.display.front_page import Conclusion, Driver, Drivers, FrontPage
from stagebook.display.words import count, listing, names, percent
from stagebook.language import N_, sentences, tr, trn
from stagebook.privacy.vocabulary import shown_feature
from stagebook.scoring.conclusion import conclude
from stagebook.scoring.intervals import Score
from stagebook.scoring.scorecard import Scorecard

HEADLINE = ("roc_auc", "precision_at_budget", "planted_combinations", "planted_extremes")
LEAD_THAT_MATTERS = 0.05
"""In ROC AUC. A judgement."""

ON_KNOWN: dict[Conclusion, str] = {
    "better": N_("The model ranks the known anomalies higher than a check of one column at a time does."),
    "not_better": N_("The model ranks the known anomalies no higher than a check of one column at a time does."),
    "worse": N_("The model ranks the known anomalies lower than a check of one column at a time does."),
    "cannot_tell": N_("The test cannot tell whether the model beats a check of one column at a time."),
}
SLIGHT_ON_KNOWN = N_(
    "The model ranks the known anomalies only slightly higher than a check of one column at a time does."
)
NEAR_CHANCE = N_(
    "The model ranks the known anomalies above a check of one column at a time, but not clearly above chance."
)
SLIGHT_ON_PLANTED = N_("On planted anomalies, the model beats a check of one column at a time, but only slightly.")
ON_PLANTED: dict[Conclusion, str] = {
    "better": N_("On planted anomalies, the model beats a check of one column at a time."),
    "not_better": N_("On planted anomalies, the model adds little or nothing to a check of one column at a time."),
    "worse": N_("On planted anomalies, the model does worse than a check of one column at a time."),
    "cannot_tell": ON_KNOWN["cannot_tell"],
}
FIGURES = {
    "roc_auc": (
        N_(
            "In the test, a known anomaly outranks another row {model} of the time, against {baseline} for "
            "that check and 50% for chance."
        )
    ),
    "planted_combinations": (
        N_(
            "In the test, a row spliced from two others outranks a real one {model} of the time, against "
            "{baseline} for that check and 50% for chance."
        )
    ),
    "planted_extremes": (
        N_(
            "In the test, a row given an extreme value outranks a real one {model} of the time, against "
            "{baseline} for that check and 50% for chance."
        )
    ),
}


def summarise_anomalies(board: Scorecard, leads: Mapping[str, Score], flags: Flags) -> dict[str, Any]:
    """The keys for `summary.json`."""
    apart = None if flags.standing_out is None else len(flags.standing_out)
    return {
        **_front_page(board, leads, flags, apart).to_dict(),
        "anomalies": {"flagged": len(flags.reasons), "standing_out": apart, "cut": flags.cut},
        **board.to_dict(),
    }


def _front_page(board: Scorecard, leads: Mapping[str, Score], flags: Flags, apart: int | None) -> FrontPage:
    headline = [name for name in HEADLINE if name in board.test and not math.isnan(board.test[name].value)]
    if "roc_auc" not in headline:  # with one kind of label, a precision says nothing either
        headline = [name for name in headline if name != "precision_at_budget"]
    first = headline[0]
    conclusion = conclude(leads[first], LEAD_THAT_MATTERS)
    figures = tr(
        FIGURES[first], model=percent(board.test[first].value, 1), baseline=percent(board.baseline[first].value, 1)
    )
    if conclusion == "better" and first == "roc_auc" and board.test[first].low <= 0.5:
        conclusion, verdict = "cannot_tell", NEAR_CHANCE
    elif conclusion == "better" and leads[first].value < LEAD_THAT_MATTERS:
        verdict = SLIGHT_ON_KNOWN if first == "roc_auc" else SLIGHT_ON_PLANTED
    else:
        verdict = (ON_KNOWN if first == "roc_auc" else ON_PLANTED)[conclusion]
    lines = [Driver(name, size, count(size, "row")) for name, size in flags.blamed[:MOST_COLUMNS_SHOWN].items()]
    note = tr("How many flagged rows have the column among their reasons.") if lines else ""
    return FrontPage(
        question=tr("Which rows are unlike the others?"),
        verdict=sentences(_flagged(flags, apart), tr(verdict)),
        answer=sentences(figures, *_about_flags(flags, apart)),
        conclusion=conclusion,
        headline=headline[:3],
        scores_note=tr("On the sealed test rows, with 95% intervals. The baseline looks at one column at a time."),
        limits=tr("A flag means rare, not wrong. Every table has its strangest rows, so read their reasons first."),
        drivers=Drivers(tr("The columns behind the flags"), lines, note),
        next_step=_next_step(flags, apart),
    )


def _flagged(flags: Flags, apart: int | None) -> str:
    flagged, rows = len(flags.reasons), count(len(flags.scores), "row")
    if not flagged:
        return flags.sentence()
    if flagged == 1:
        if apart is None:
            return tr("The strangest of {rows} is flagged, but the study cannot tell whether it stands out.", rows=rows)
        if apart:
            return tr("The strangest of {rows} is flagged, and stands out from the rest.", rows=rows)
        return tr("The strangest of {rows} is flagged, but no clear gap sets it apart from the rest.", rows=rows)
    if apart is None:
        return tr(
            "The {flagged:,} strangest of {rows} are flagged, but the study cannot tell whether they stand out.",
            flagged=flagged,
            rows=rows,
        )
    if not apart:
        return tr(
            "The {flagged:,} strangest of {rows} are flagged, but no clear gap sets them apart from the rest.",
            flagged=flagged,
            rows=rows,
        )
    if apart == flagged:
        return tr(
            "The {flagged:,} strangest of {rows} are flagged, and stand out from the rest.", flagged=flagged, rows=rows
        )
    if apart == 1:
        return tr(
            "The {flagged:,} strangest of {rows} are flagged, and 1 of them stands out from the rest.",
            flagged=flagged,
            rows=rows,
        )
    return tr(
        "The {flagged:,} strangest of {rows} are flagged, and {apart:,} of them stand out from the rest.",
        flagged=flagged,
        rows=rows,
        apart=apart,
    )


def _about_flags(flags: Flags, apart: int | None) -> list[str]:
    if not flags.reasons:
        return []
    row, reasons = next(iter(flags.reasons.items()))
    columns = names(dict.fromkeys(shown_feature(reason.attribute.column) for reason in reasons))
    said = [
        tr("The strangest is row {row}, for {columns}.", row=row, columns=columns)
        if reasons
        else tr("The strangest is row {row}.", row=row)
    ]
    if flags.standing_out and len(flags.standing_out) < len(flags.reasons):
        said.append(
            trn(
                "The one that stands out is row {rows}. That does not make it wrong.",
                "Those that stand out are rows {rows}. That does not make them wrong.",
                len(flags.standing_out),
                rows=listing(map(str, flags.standing_out), ROWS_SHOWN),
            )
            if len(flags.standing_out) <= ROWS_SHOWN
            else tr("Those that stand out are marked in flagged.csv. That does not make them wrong.")
        )
    if not apart:
        said.append(tr("The number of flags is set beforehand, so a table with no fault in it would get as many."))
    return said


def _next_step(flags: Flags, apart: int | None) -> str:
    if not flags.reasons:
        return tr("Raise anomaly.rate or anomaly.budget, or add columns in which the rows differ.")
    if apart is None:
        return tr("Read the reasons in flagged.csv, and judge from them whether any row is at fault.")
    if not apart:
        return tr(
            "Read all the reasons in flagged.csv, spot-check the rows that look wrong, and use the model on new rows."
        )
    if apart == len(flags.reasons):
        return tr(
            "Check each row of flagged.csv at its source, and raise anomaly.budget if the last ones are faults too."
        )
    return tr(
        "Check the rows of flagged.csv at their source, first those that stand out. Read the reasons to the end: "
        "a real fault can rank below sound rows."
    )
