"""The test scores of a panel, and the checks on them."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.anomaly.criteria import Quota
from stagebook.anomaly.validation import DetectorScores
from stagebook.display.intervals import Written
from stagebook.display.words import count, percent
from stagebook.findings import Check, Finding
from stagebook.language import sentences, tr
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import TAIL, read_scores, share_score
from stagebook.scoring.scorecard import Scorecard

TOO_MANY = 1.5
"""Times the planned share of flags. A judgement: a smaller excess is no burden to those who review them."""
FAR_TOO_MANY = 3
"""The check passes only if the interval rules out this many times the planned share. A judgement."""
USEFUL_ROC_AUC = 0.75
"""Known anomalies are "not found" only if the interval rules this out. A judgement."""


def anomaly_scorecard(
    detectors: DetectorScores, flagged: pd.Series, units: pd.Series, validation: Mapping[str, Written]
) -> Scorecard:
    """`flagged` marks the test rows above the cut that the training rows set."""
    rate = share_score(mean(flagged.to_numpy(float), np.ones(len(flagged))), pd.factorize(units.loc[flagged.index])[0])
    said = tr(
        "Of {rows}, the model flags {flagged:,} ({share}).",
        rows=count(len(flagged), "sealed test row"),
        flagged=flagged.sum(),
        share=percent(rate.value, 1),
    )
    auc = detectors.model.get("roc_auc")
    if auc and not math.isnan(auc.value):
        said = sentences(
            said,
            tr(
                "It ranks a row where {known} above another {model} of the time, against {baseline} for looking at "
                "one column at a time.",
                known=detectors.known,
                model=percent(auc.value),
                baseline=percent(detectors.baseline["roc_auc"].value),
            ),
        )
    return Scorecard(
        said,
        detectors.model | {"flag_rate": rate},
        detectors.baseline,
        read_scores(validation),
        (tr("Test"), tr("One column at a time"), tr("Training rows")),
    )


def check_flags(board: Scorecard, quota: Quota, training_rows: int) -> list[Check]:
    """Whether about as many test rows are flagged as planned, and whether the known anomalies rank high."""
    rate = board.test["flag_rate"]
    message = tr(
        "{share} of the test rows are flagged, where {planned} was planned.",
        share=percent(rate.value, 1),
        planned=percent(quota.share, 1),
    )
    above = quota.flags_among(training_rows)
    by_chance = stats.beta.ppf(1 - TAIL, above + 1, training_rows - above)  # a cut that few rows set can lie too low
    checks = [_check("too_many_flags", rate.low > max(TOO_MANY * quota.share, by_chance), message)]
    if not checks[0].findings and not rate.high <= FAR_TOO_MANY * quota.share:
        checks = [Check("too_many_flags", skipped=sentences(tr("The test rows are too few to tell."), message))]
    auc = board.test.get("roc_auc")
    if auc is None:
        return checks
    if math.isnan(auc.value):
        reason = tr("The test rows do not hold both known anomalies and other rows.")
        return [*checks, Check("labels_not_found", skipped=reason)]
    if not (auc.low > 0.5 or auc.high < USEFUL_ROC_AUC):
        return [*checks, Check("labels_not_found", skipped=tr("The test rows hold too few known anomalies to tell."))]
    message = tr(
        "Their test ROC AUC is {value:.2f} ({low:.2f} to {high:.2f}), where chance gives 0.5.",
        value=auc.value,
        low=auc.low,
        high=auc.high,
    )
    return [*checks, _check("labels_not_found", auc.low <= 0.5, message)]


def _check(code: str, fired: bool, message: str) -> Check:
    return Check(code, (Finding(code, (), message),) if fired else ())
