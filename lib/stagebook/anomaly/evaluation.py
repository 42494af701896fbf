"""The test scores of a panel, the checks on them, and what the front page says."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stagebook.anomaly.criteria import Quota
from stagebook.anomaly.flags import MOST_COLUMNS_SHOWN, Flags
from stagebook.anomaly.validation import DetectorScores
from stagebook.display.front_page import Driver, Drivers, FrontPage
from stagebook.display.intervals import Written
from stagebook.display.words import count, names, percent
from stagebook.findings import Check, Finding
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import read_scores, share_score
from stagebook.scoring.scorecard import Scorecard

HEADLINE = ("roc_auc", "precision_at_budget", "planted_extremes", "planted_combinations")
TOO_MANY = 1.5
"""Times the planned share of flags. A judgement: a smaller excess is no burden to those who review them."""


def anomaly_scorecard(
    detectors: DetectorScores, flagged: pd.Series, units: pd.Series, validation: Mapping[str, Written]
) -> Scorecard:
    """`flagged` marks the test rows above the cut that the training rows set."""
    rate = share_score(mean(flagged.to_numpy(float), np.ones(len(flagged))), pd.factorize(units.loc[flagged.index])[0])
    said = f"Of {count(len(flagged), 'sealed test row')}, the model flags {flagged.sum():,} ({percent(rate.value, 1)})."
    auc = detectors.model.get("roc_auc")
    if auc and not math.isnan(auc.value):
        said += (
            f" It ranks a row where {detectors.known} above another {percent(auc.value)} of the time, against "
            f"{percent(detectors.baseline['roc_auc'].value)} for looking at one column at a time."
        )
    return Scorecard(
        said,
        detectors.model | {"flag_rate": rate},
        detectors.baseline,
        read_scores(validation),
        ("Test", "One column at a time", "Training rows"),
    )


def check_flags(board: Scorecard, quota: Quota) -> list[Check]:
    """Whether about as many test rows are flagged as planned, and whether the known anomalies rank high."""
    rate = board.test["flag_rate"]
    message = f"{percent(rate.value, 1)} of the test rows are flagged, where {percent(quota.share, 1)} was planned."
    checks = [_check("too_many_flags", rate.low > TOO_MANY * quota.share, message)]
    auc = board.test.get("roc_auc")
    if auc is None:
        return checks
    if math.isnan(auc.value):
        reason = "The test rows do not hold both known anomalies and other rows."
        return [*checks, Check("labels_not_found", skipped=reason)]
    message = f"Their test ROC AUC is {auc.value:.2f}, and could be as low as {auc.low:.2f}. Chance gives 0.5."
    return [*checks, _check("labels_not_found", auc.low <= 0.5, message)]


def summarise_anomalies(board: Scorecard, flags: Flags) -> dict[str, Any]:
    """The keys for `summary.json`."""
    return {
        **_front_page(board, flags).to_dict(),
        "anomalies": {"flagged": len(flags.reasons), "cut": flags.cut},
        **board.to_dict(),
    }


def _front_page(board: Scorecard, flags: Flags) -> FrontPage:
    headline = [name for name in HEADLINE if name in board.test and not math.isnan(board.test[name].value)]
    if "roc_auc" not in headline:  # with one kind of label, a precision says nothing either
        headline = [name for name in headline if name != "precision_at_budget"]
    lines = [Driver(name, size, count(size, "row")) for name, size in flags.blamed[:MOST_COLUMNS_SHOWN].items()]
    note = "How many flagged rows have the column among their reasons." if lines else ""
    return FrontPage(
        question="Which rows are unlike the others?",
        verdict=_verdict(flags),
        answer=f"{_strangest(flags)} {board.finding}" if flags.reasons else board.finding,
        conclusion="better" if flags.reasons else "cannot_tell",
        headline=headline[:3],
        scores_note="On the sealed test rows, with 95% intervals. The baseline looks at one column at a time.",
        limits="A flag means rare, not wrong. Every table has its strangest rows, so read their reasons first.",
        drivers=Drivers("The columns behind the flags", lines, note),
    )


def _verdict(flags: Flags) -> str:
    rows = count(len(flags.scores), "row")
    if not flags.reasons:
        return flags.sentence()
    if len(flags.reasons) == 1:
        return f"1 of {rows} is flagged for review."
    return f"{len(flags.reasons):,} of {rows} are flagged for review."


def _strangest(flags: Flags) -> str:
    row, reasons = next(iter(flags.reasons.items()))
    if not reasons:
        return f"The strangest is row {row}."
    columns = names(dict.fromkeys(reason.attribute.column for reason in reasons))
    return f"The strangest is row {row}, for {columns}."


def _check(code: str, fired: bool, message: str) -> Check:
    return Check(code, (Finding(code, (), message),) if fired else ())
