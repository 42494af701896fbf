"""The test scores of a panel, the checks on them, and what the front page says."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stagebook.anomaly.flags import Flags
from stagebook.anomaly.judging import Judgement
from stagebook.anomaly.quota import Quota
from stagebook.display.intervals import Written
from stagebook.display.words import count, names, percent
from stagebook.findings import Check, Finding
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import read_scores, share_score
from stagebook.scoring.scorecard import Scorecard

HEADLINES = ("roc_auc", "precision_at_budget", "planted_extremes", "planted_combinations")


def score_test(
    judgement: Judgement, flagged: pd.Series, units: pd.Series, validation: Mapping[str, Written]
) -> Scorecard:
    """`flagged` marks the test rows above the cut that the training rows set."""
    rate = share_score(mean(flagged.to_numpy(float), np.ones(len(flagged))), pd.factorize(units.loc[flagged.index])[0])
    said = f"Of {count(len(flagged), 'sealed test row')}, the model flags {flagged.sum():,} ({percent(rate.value, 1)})."
    if (auc := judgement.model.get("roc_auc")) and auc.value == auc.value:
        said += (
            f" It ranks a row where {judgement.known} above another {percent(auc.value)} of the time, against "
            f"{percent(judgement.baseline['roc_auc'].value)} for looking at one column at a time."
        )
    return Scorecard(
        said,
        judgement.model | {"flag_rate": rate},
        judgement.baseline,
        read_scores(validation),
        ("Test", "One column at a time", "Training rows"),
    )


def check_test(board: Scorecard, quota: Quota) -> list[Check]:
    rate, share = board.test["flag_rate"], quota.share
    message = f"{percent(rate.value, 1)} of the test rows are flagged, where {percent(share, 1)} was planned."
    checks = [_check("too_many_flags", rate.low > 1.5 * share, message)]
    if auc := board.test.get("roc_auc"):
        message = f"Their test ROC AUC is {auc.value:.2f}, and could be as low as {auc.low:.2f}. Chance gives 0.5."
        one_sided = Check("labels_not_found", skipped="The test rows do not hold both known anomalies and other rows.")
        checks.append(_check("labels_not_found", auc.low <= 0.5, message) if auc.value == auc.value else one_sided)
    return checks


def front_page(board: Scorecard, flags: Flags) -> dict[str, Any]:
    """The keys for `summary.json`."""
    flagged, blamed = len(flags.reasons), flags.blamed
    verdict, answer = flags.sentence(), board.finding
    if flagged:
        verdict = (
            f"{flagged:,} of {count(len(flags.scores), 'row')} {'is' if flagged == 1 else 'are'} flagged for review."
        )
        reasons = flags.reasons[strangest := next(iter(flags.reasons))]
        columns = f", for {names(dict.fromkeys(one.aspect.column for one in reasons))}" if reasons else ""
        answer = f"The strangest is row {strangest}{columns}. {answer}"
    lines = [{"name": name, "size": size, "remark": count(size, "row")} for name, size in blamed[:12].items()]
    defined = [name for name in HEADLINES if name in board.test and board.test[name].value == board.test[name].value]
    return {
        "question": "Which rows are unlike the others?",
        "verdict": verdict,
        "answer": answer,
        "tone": "" if flagged else "warning",
        "headline": [name for name in defined if "roc_auc" in defined or name != "precision_at_budget"][:3],
        "scores_note": "On the sealed test rows, with 95% intervals. The baseline looks at one column at a time.",
        "limits": "A flag means rare, not wrong. Every table has its strangest rows, so read their reasons first.",
        "drivers": {
            "title": "The columns behind the flags",
            "lines": lines,
            "note": "How many flagged rows have the column among their reasons." * bool(lines),
        },
        "anomalies": {"flagged": flagged, "cut": flags.cut},
        **board.to_dict(),
    }


def _check(code: str, fired: bool, message: str) -> Check:
    return Check(code, (Finding(code, (), message),) if fired else ())
