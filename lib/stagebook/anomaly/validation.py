"""How well a panel finds the known anomalies, and those planted in real rows, which need no labels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.anomaly.criteria import Quota
from stagebook.clean.step import quantiles
from stagebook.compute.rows import in_portions, sample
from stagebook.display.blocks import Result
from stagebook.display.intervals import contenders_table
from stagebook.display.measures import measure
from stagebook.display.words import model_name, quoted_model
from stagebook.estimators.detectors.panel import COMBINATION, Panel
from stagebook.language import N_, NC_, sentences, tr
from stagebook.scoring import estimates
from stagebook.scoring.intervals import TAIL, Score, Scores, area_score, share_score, with_unseen
from stagebook.scoring.metrics import MISSED_BY

BASELINE = NC_("model", "one column at a time")
STOCK_LABELS = (
    NC_("model", "isolation forest"),
    NC_("model", "nearest neighbours"),
    NC_("model", "wider neighbourhood"),
    NC_("model", "robust covariance"),
    NC_("model", "PCA reconstruction"),
    NC_("model", "largest value"),
    NC_("model", "combination"),
)
MOST_PLANTED = 1000
"""A time budget. It leaves a ROC AUC a standard error of about 0.01."""
HELD_OUT = 1 / 3
"""The share of its own rows in which a panel is tested. A judgement: the smallest effort's folds leave out as many."""
MOST_FOR_RANGES = 5000
"""Rows that say what is an extreme value: a time budget."""
FEWEST_FOR_LEAD = 8
"""A judgement: fewer anomalies say too little of how a lead in ROC AUC varies, so it gets no interval."""

COMBINATION_ON_EXTREMES = N_(
    "The combination has a ROC AUC of {planted_extremes} on extreme values (baseline {baseline_planted_extremes})."
)
COMBINATION_ON_BOTH = N_(
    "The combination has a ROC AUC of {planted_extremes} on extreme values (baseline "
    "{baseline_planted_extremes}) and {planted_combinations} on odd combinations (baseline "
    "{baseline_planted_combinations})."
)
DETECTOR_ON_EXTREMES = N_(
    "The detector {detector} has a ROC AUC of {planted_extremes} on extreme values (baseline "
    "{baseline_planted_extremes})."
)
DETECTOR_ON_BOTH = N_(
    "The detector {detector} has a ROC AUC of {planted_extremes} on extreme values (baseline "
    "{baseline_planted_extremes}) and {planted_combinations} on odd combinations (baseline "
    "{baseline_planted_combinations})."
)


@dataclass(frozen=True, eq=False, repr=False)
class DetectorScores(Result):
    """The scores of each detector, of their combination, and of the baseline. `delivered` names the panel's own."""

    scores: Mapping[str, Scores]
    delivered: str
    known: str = ""
    """What marks the known anomalies, if there are any."""
    leads: Scores = field(default_factory=dict)
    """The panel's lead over the baseline in each ROC AUC, on the same rows."""

    @property
    def model(self) -> Scores:
        return self.scores[self.delivered]

    @property
    def baseline(self) -> Scores:
        return self.scores[BASELINE]

    def to_frame(self) -> pd.DataFrame:
        values = {who: {name: score.value for name, score in scores.items()} for who, scores in self.scores.items()}
        return pd.DataFrame(values).T

    def sentence(self) -> str:
        fields = {"detector": quoted_model(self.delivered)}
        for name in ("planted_extremes", "planted_combinations"):
            if name in self.model:
                fields[name] = measure(name).write(self.model[name].value)
                fields[f"baseline_{name}"] = measure(name).write(self.baseline[name].value)
        if self.delivered == COMBINATION:
            template = COMBINATION_ON_BOTH if "planted_combinations" in fields else COMBINATION_ON_EXTREMES
        else:
            template = DETECTOR_ON_BOTH if "planted_combinations" in fields else DETECTOR_ON_EXTREMES
        said = tr(template, **fields)
        return (
            sentences(said, tr("The known anomalies are the rows where {known}.", known=self.known))
            if self.known
            else said
        )

    def evidence(self) -> list[str]:
        return [
            contenders_table({model_name(who): scores for who, scores in self.scores.items()}, title=tr("Detector"))
        ]


def score_detectors(
    panel: Panel, X: pd.DataFrame, known: pd.DataFrame | None, units: pd.Series, truth: pd.Series | None, quota: Quota
) -> DetectorScores:
    """Score the rows `X` by a panel that learned from the `known` rows. Intervals treat `units` as independent.

    With no `known` rows, it learned from `X`. A planted row would then have the rows that it was made from as its
    neighbours, so planting is done in held-out rows, and detectors that are fitted without those score both kinds.
    """
    cells = panel.cells(X)
    ordinary = panel.cells(sample(X if known is None else known, MOST_FOR_RANGES, panel.seed))
    unit = pd.factorize(units.loc[X.index])[0]
    most = min(MOST_PLANTED, math.ceil(HELD_OUT * len(X))) if known is None else MOST_PLANTED
    chosen = sample(np.arange(len(X)), most, panel.seed)
    detectors = panel.detectors_fitted_on(np.delete(cells, chosen, axis=0)) if known is None else None
    planted = {"planted_extremes": with_extreme_value(cells[chosen], ordinary, panel.encoding_.n_numbers, panel.seed)}
    if X.shape[1] - panel.encoding_.n_constants > 1:
        planted["planted_combinations"] = spliced(cells[chosen], panel.seed)
    real = _all_scores(panel, cells[chosen], detectors)
    scores: dict[str, Scores] = {who: {} for who in real}
    is_planted = np.repeat([False, True], len(chosen))
    paired_units = np.tile(unit[chosen], 2)
    leads = {}
    for name, rows in planted.items():
        both = {who: np.concatenate([real[who], found]) for who, found in _all_scores(panel, rows, detectors).items()}
        for who, found in both.items():
            scores[who][name] = share_score(estimates.roc_auc(is_planted, found, np.ones(len(found))), paired_units)
        leads[name] = lead_in_roc_auc(is_planted, both[panel.name], both[BASELINE], paired_units)
    if truth is not None and (labelled := truth.loc[X.index].notna().to_numpy()).any():
        odd = truth.loc[X.index].to_numpy()[labelled] == 1
        ranked = _all_scores(panel, cells[labelled])
        for who, found in ranked.items():
            scores[who] |= label_scores(odd, found, unit[labelled], quota)
        leads["roc_auc"] = lead_in_roc_auc(odd, ranked[panel.name], ranked[BASELINE], unit[labelled])
    return DetectorScores(scores, panel.name, "" if truth is None else str(truth.name), leads)


def lead_in_roc_auc(odd: np.ndarray, scores: np.ndarray, baseline: np.ndarray, units: np.ndarray) -> Score:
    """DeLong's paired interval, with Student's quantile for the units of the rarer class, and room for unseen ones."""
    weights = np.ones(len(odd))
    lead = estimates.roc_auc(odd, scores, weights) - estimates.roc_auc(odd, baseline, weights)
    size = len(np.unique(units[lead.evidence]))
    if size < FEWEST_FOR_LEAD:
        return Score(lead.value)
    variance = size / (size - 1) * (np.bincount(units, lead.influence) ** 2).sum()
    margin = float(stats.t.ppf(1 - TAIL, size - 1) * np.sqrt(variance))
    found, step = Score(lead.value, lead.value - margin, lead.value + margin), MISSED_BY["roc_auc"]
    return with_unseen(found, lead.evidence.sum(), behind=step, ahead=step)


def label_scores(odd: np.ndarray, scores: np.ndarray, units: np.ndarray, quota: Quota) -> Scores:
    """Rows that tie at the end of the budget share what is left of it."""
    budget = quota.flags_among(len(scores))
    last = np.sort(scores)[-budget]
    above, tied = scores > last, scores == last
    reviewed = np.where(tied, (budget - above.sum()) / tied.sum(), above)
    found = {
        "average_precision": estimates.average_precision(odd, scores, np.ones(len(odd))),
        "precision_at_budget": estimates.ratio(reviewed * odd, reviewed),
    }
    ranking = area_score(estimates.roc_auc(odd, scores, np.ones(len(odd))), units)
    return {"roc_auc": ranking} | {name: share_score(estimate, units) for name, estimate in found.items()}


def _all_scores(panel: Panel, cells: np.ndarray, detectors: list[Any] | None = None) -> dict[str, np.ndarray]:
    """By each detector, by the panel, and by the baseline."""
    by_detector = panel.detector_scores(cells, detectors)
    encoding = panel.encoding_
    furthest = in_portions(lambda part: encoding.deviations(encoding.points(part)).max(axis=1), cells, encoding.width)
    members = dict(zip(panel.detectors, by_detector.round(6).T, strict=True))
    return members | {panel.name: panel.overall(by_detector), BASELINE: furthest.round(6)}


def with_extreme_value(cells: np.ndarray, known: np.ndarray, numbers: int, seed: int) -> np.ndarray:
    """Each row with one number moved beyond the middle 98% of the `known` rows by that range's whole width.

    Where no number varies, one label becomes a level that was never seen.
    """
    rng = np.random.default_rng(seed)
    planted = cells.copy()
    low, high = quantiles(known[:, :numbers], [0.01, 0.99])
    if len(varied := np.flatnonzero(high > low)):
        at = rng.choice(varied, len(cells))
        planted[np.arange(len(cells)), at] = (2 * high - low)[at]
    elif numbers < cells.shape[1]:
        planted[np.arange(len(cells)), rng.integers(numbers, cells.shape[1], size=len(cells))] = -1
    return planted


def spliced(cells: np.ndarray, seed: int) -> np.ndarray:
    """Each row with half of its varying values taken from another: every value is ordinary, the whole is not.

    Each row gives once and takes once, so where columns are unrelated, the spliced rows are as good as real.
    """
    rng = np.random.default_rng(seed)
    varies = np.fmin.reduce(cells) < np.fmax.reduce(cells)
    swapped = np.zeros(cells.shape, bool)
    swapped[:, varies] = rng.random((len(cells), varies.sum())).argsort(axis=1) < varies.sum() // 2
    order = rng.permutation(len(cells))
    return np.where(swapped, cells[np.roll(order, 1)[order.argsort()]], cells)
