"""How well a panel finds planted anomalies, and the known ones."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.anomaly.planting import spliced, with_extreme_value
from stagebook.anomaly.quota import Quota
from stagebook.display.blocks import Result
from stagebook.display.intervals import contenders_table
from stagebook.display.measures import measure
from stagebook.display.words import quoted
from stagebook.estimators.detectors.panel import COMBINATION, Panel
from stagebook.features.blocks import in_portions, sample
from stagebook.scoring import estimates
from stagebook.scoring.intervals import Scores, share_score

BASELINE = "one column at a time"
MOST_PLANTED = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Judgement(Result):
    """The scores of each detector, of their combination, and of the baseline. `delivered` names the panel's own."""

    scores: Mapping[str, Scores]
    delivered: str
    known: str = ""
    """What marks the known anomalies, if there are any."""

    @property
    def model(self) -> Scores:
        return self.scores[self.delivered]

    @property
    def baseline(self) -> Scores:
        return self.scores[BASELINE]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({who: {name: one.value for name, one in row.items()} for who, row in self.scores.items()}).T

    def sentence(self) -> str:
        said = [
            f"{measure(name).write(self.model[name].value)} on {what} (baseline "
            f"{measure(name).write(self.baseline[name].value)})"
            for name, what in (("planted_extremes", "extreme values"), ("planted_combinations", "odd combinations"))
            if name in self.model
        ]
        who = "The combination" if self.delivered == COMBINATION else f"The detector {quoted(self.delivered)}"
        known = f" The known anomalies are the rows where {self.known}." * bool(self.known)
        return f"{who} has a ROC AUC of {' and '.join(said)}.{known}"

    def evidence(self) -> list[str]:
        return [contenders_table(self.scores, title="Detector")]


def judge(
    panel: Panel, X: pd.DataFrame, known: pd.DataFrame, units: pd.Series, truth: pd.Series | None, quota: Quota
) -> Judgement:
    """Score the rows `X`. Planted values come from the `known` rows, and intervals treat `units` as independent."""
    cells, donors = panel.cells(X), panel.cells(sample(known, 5000, panel.seed))
    unit, chosen = pd.factorize(units.loc[X.index])[0], sample(np.arange(len(X)), MOST_PLANTED, panel.seed)
    planted = {"planted_extremes": with_extreme_value(cells[chosen], donors, panel.encoding_.numbers, panel.seed)}
    if X.shape[1] > 1:
        planted["planted_combinations"] = spliced(cells[chosen], donors, panel.seed)
    real = _all_scores(panel, cells[chosen])
    scores: dict[str, Scores] = {who: {} for who in real}
    is_planted, both = np.repeat([False, True], len(chosen)), np.tile(unit[chosen], 2)
    for name, rows in planted.items():
        for who, found in _all_scores(panel, rows).items():
            auc = estimates.roc_auc(is_planted, np.concatenate([real[who], found]), np.ones(len(both)))
            scores[who][name] = share_score(auc, both)
    if truth is not None and (labelled := truth.loc[X.index].notna().to_numpy()).any():
        odd = truth.loc[X.index].to_numpy()[labelled] == 1
        for who, found in _all_scores(panel, cells[labelled]).items():
            scores[who] |= label_scores(odd, found, unit[labelled], quota)
    return Judgement(scores, panel.name, "" if truth is None else str(truth.name))


def label_scores(odd: np.ndarray, scores: np.ndarray, units: np.ndarray, quota: Quota) -> Scores:
    """Rows that tie for the budget's last places share them."""
    places = quota.places(len(scores))
    last = np.sort(scores)[-places]
    reviewed = (scores > last) + (scores == last) * (places - (scores > last).sum()) / (scores == last).sum()
    found = {
        "roc_auc": estimates.roc_auc(odd, scores, np.ones(len(odd))),
        "average_precision": estimates.average_precision(odd, scores, np.ones(len(odd))),
        "precision_at_budget": estimates.ratio(reviewed * odd, reviewed),
    }
    return {name: share_score(estimate, units) for name, estimate in found.items()}


def _all_scores(panel: Panel, cells: np.ndarray) -> dict[str, np.ndarray]:
    verdicts, encoding = panel.verdicts(cells), panel.encoding_
    furthest = in_portions(lambda part: encoding.deviations(encoding.points(part)).max(axis=1), cells, encoding.width)
    members = dict(zip(panel.detectors, verdicts.round(6).T, strict=True))
    return members | {panel.name: panel.overall(verdicts), BASELINE: furthest.round(6)}
