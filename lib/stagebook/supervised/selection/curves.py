"""Over- or underfitting: training against validation error, as rows are added and as the model grows more flexible."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import fit
from stagebook.compute.parallel import parallel_map
from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.measures import measure
from stagebook.display.words import number, percent
from stagebook.estimators.early_stopping import EarlyStopping, with_fast_boosting
from stagebook.estimators.nesting import innermost
from stagebook.estimators.network import NetworkClassifier, NetworkRegressor
from stagebook.estimators.regularisation import RegularisationPath
from stagebook.estimators.tuning import Tuned, with_settings
from stagebook.estimators.wrappers import WithMetadata
from stagebook.language import NC_, sentences, tr, trc
from stagebook.scoring.metrics import loss, usual_metric
from stagebook.scoring.outcome import Outcome, classes_of, predict_outcome
from stagebook.splitting.folds import Fold, inner_folds, subsample
from stagebook.splitting.metadata import level_of
from stagebook.supervised.selection.blending import stand_in
from stagebook.supervised.selection.candidates import baseline_for
from stagebook.supervised.selection.catalogue import curve_setting, untuned
from stagebook.supervised.selection.cross_validation import guarded, prepare_fold
from stagebook.supervised.selection.heavy_row import HeavyRow, heavy_row

MOST_ROWS = 4000
"""A budget of time: the curves take about ten fits per fold."""
MOST_FITTED = 4800
"""The same, for the rows that all the folds together are fitted on."""
NETWORK_STEPS = 400
FEWEST_ROWS = 40
FEWEST_TO_FIT = 20
FEWEST_PER_CLASS = 4
"""A smaller sample lacks many of the classes, so its loss says little, and its fit is slow to settle. A judgement."""
ROWS_TO_SCORE = 400
MOST_NOISE = 0.05
"""Folds are added, up to all four, until about that many rows are scored and the loss has a standard error of at most
this share. Judgements."""
OVERFITTING = ((0.3, 1.15), (0.1, 1.5))
"""Two ways to overfit, each a share of the training gain over the baseline that validation loses, and a ratio of
validation to training loss. Judgements: either figure alone would misjudge a very weak or a very good model."""
WORTHWHILE = 0.03
"""The least gain in loss, as a share, that the verdict counts. A judgement."""
SIZE = (3.6, 2.5)
SIDES = {"validation": NC_("loss", "validation"), "training": NC_("loss", "training")}


@dataclass(frozen=True, eq=False, repr=False)
class FitCurves(Result):
    """`learning` and `flexibility` hold the `training` and `validation` loss, by rows and by a setting's value."""

    learning: pd.DataFrame
    flexibility: pd.DataFrame
    baseline: float
    baseline_in_training: float
    metric: str
    sampled: bool
    scored: int
    """How many rows the validation losses rest on."""
    timed: bool
    stand_in: str = ""
    """How the model that was fitted for these curves differs from the chosen one."""
    heavy_row: HeavyRow | None = None

    @property
    def verdict(self) -> str:
        training, validation = self.learning.iloc[-1]
        # Later or wilder validation rows are harder for the baseline too, which is not the model's overfitting.
        expected = training * max(1, self.baseline / max(self.baseline_in_training, 1e-12))
        gap = (validation - expected) / max(self.baseline - expected, 1e-12)
        finds_little = training > (1 - WORTHWHILE) * self.baseline_in_training
        is_far = any(gap > share and validation > ratio * expected for share, ratio in OVERFITTING)
        if not finds_little and (is_far or validation >= self.baseline):
            return "overfits"
        return "underfits" if self._more_flexible_is_better or finds_little else "balanced"

    @property
    def _more_flexible_is_better(self) -> bool:
        enough = (1 - WORTHWHILE) * self.learning.validation.iloc[-1]
        return not self.flexibility.empty and self.flexibility.validation.iloc[-1] < enough

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "metric": self.metric}

    def sentence(self) -> str:
        kind = measure(self.metric)
        training, validation = self.learning.iloc[-1]
        finding = tr(
            "Refitted for these curves, its {score} is {training} on the rows that it learned from and "
            "{validation} on {rows:,} others, where the baseline's is {baseline}. These folds are not the "
            "contest's, whose table gives the score to quote.",
            score=kind.inline,
            training=kind.write(training),
            validation=kind.write(validation),
            rows=self.scored,
            baseline=kind.write(self.baseline),
        )
        finding = sentences(self._diagnosis(), finding)
        if self.heavy_row:
            return sentences(finding, self.heavy_row.sentence())
        if self.sampled:
            return sentences(finding, tr("These curves use a sample of the rows, and more rows usually narrow a gap."))
        if len(self.learning) < 2 or not self.learning.validation.iloc[-2] or validation >= self.baseline:
            return finding
        gained = 1 - validation / self.learning.validation.iloc[-2]
        if gained > WORTHWHILE:
            return sentences(
                finding, tr("The last doubling of the rows gained {gain}, so more rows may help.", gain=percent(gained))
            )
        return sentences(
            finding,
            tr(
                "The last doubling of the rows gained at most {gain}, so more may add little.", gain=percent(WORTHWHILE)
            ),
        )

    def _diagnosis(self) -> str:
        if self.verdict == "overfits" and self.timed:
            return tr(
                "The model does worse on later rows than on its own: it overfits, or the pattern changes with time."
            )
        if self.verdict == "overfits":
            return tr("The model overfits: it does better on rows that it has seen, which the scores allow for.")
        if self.verdict == "balanced":
            return tr("These curves show neither over- nor underfitting.")
        if self._more_flexible_is_better:
            reached = measure(self.metric).write(self.flexibility.validation.iloc[-1])
            return tr(
                "The model may underfit: its most flexible variant reached {reached} on these curves.", reached=reached
            )
        return tr("The model finds little even in rows that it has seen: the columns say little, or it is too rigid.")

    def evidence(self) -> list[str]:
        panels = [self._panel(self.learning, tr("Learning curve"), trc("how many", "Training rows"))]
        if not self.flexibility.empty:
            across = tr("{setting} (more flexible →)", setting=self.flexibility.index.name)
            panels.append(self._panel(self.flexibility, tr("Validation curve"), across))
        return [gallery(panels), self.stand_in]

    def _panel(self, curve: pd.DataFrame, title: str, across: str) -> Any:
        kind = measure(self.metric)
        points = trc("between clauses", "; ").join(
            tr("{loss} at {at:g}", loss=kind.write(value), at=at) for at, value in curve.validation.items()
        )
        ax = panel(tr("{title}. Validation {score}: {points}", title=title, score=kind.inline, points=points), SIZE)
        for side, colour in (("validation", theme.CONTRAST), ("training", theme.ACCENT)):
            ax.plot(
                range(len(curve)),
                curve[side].to_numpy(),
                "o-",
                color=colour,
                markersize=4,
                label=trc("loss", SIDES[side]),
            )
        ax.set_xticks(range(len(curve)), [f"{at:g}" if at < 1 else number(at) for at in curve.index])
        ax.set(title=title, xlabel=across, ylabel=kind.title)
        ax.legend()
        return ax


def study_fit(
    recipe: Pipeline, X: pd.DataFrame, y: pd.Series, validation: Outcome | None = None, *, seed: int = 0
) -> FitCurves | None:
    """None where the rows are too few to split again. The contest's `validation` tells how noisy the loss is."""
    recipe, difference = _quick_stand_in(recipe)
    rows = subsample(y, np.arange(len(y)), MOST_ROWS, seed)
    sampled = len(rows) < len(y)
    X, y = X.iloc[rows], y.iloc[rows]
    folds = inner_folds(y, 4, seed)[::-1]
    if not folds or len(y) < FEWEST_ROWS:
        return None
    if validation is not None:
        counts = np.cumsum([len(scored) for _, scored in folds])
        folds = folds[: 1 + np.searchsorted(counts, _rows_to_score(validation.once_per_row()))]
    most = min(len(fitted) for fitted, _ in folds)
    if most * len(folds) > 1.25 * MOST_FITTED:  # a slight cut is not worth making
        most, sampled = MOST_FITTED // len(folds), True
    fewest = max(FEWEST_TO_FIT, FEWEST_PER_CLASS * len(classes_of(y)))
    sizes = [most // part for part in (8, 4, 2, 1) if most // part >= fewest or part == 1]
    setting, variants = _variants(recipe[-1], most)
    runs = [(recipe[-1], size) for size in sizes] + [(one, most) for one in [*variants.values(), baseline_for(y)]]
    samples = {size: [(subsample(y, fitted, size, seed), scored) for fitted, scored in folds] for size in sizes}
    losses = _run_all(runs, samples, recipe[:-1], X, y)
    table = pd.DataFrame(losses, columns=["training", "validation"])
    learning = table[: len(sizes)].set_axis(pd.Index(sizes, name="rows")).dropna()
    flexibility = table[len(sizes) : -1].set_axis(pd.Index(list(variants), name=setting)).dropna()
    metric = usual_metric(Outcome(y, np.empty(0), classes_of(y)))
    if learning.empty:
        return None
    held_out, timed = sum(len(scored) for _, scored in folds), level_of(y, "time") is not None
    heavy = None if validation is None else heavy_row(validation)
    return FitCurves(
        learning, flexibility, losses[-1, 1], losses[-1, 0], metric, sampled, held_out, timed, difference, heavy
    )


def _rows_to_score(validation: Outcome) -> float:
    """More where a few rows or periods hold much of the loss, as with a long tail or a rare class."""
    found = loss(validation, usual_metric(validation))
    noise = np.linalg.norm(np.bincount(validation.units, found.influence)) / (found.value or 1.0)
    return max(ROWS_TO_SCORE, len(validation) * float(noise / MOST_NOISE) ** 2)


def _quick_stand_in(recipe: Pipeline) -> tuple[Pipeline, str]:
    leader = stand_in(recipe)
    quick = with_fast_boosting(leader)
    notes = []
    if leader is not recipe:
        notes.append(tr("It is the blend's leading member."))
    if quick is not leader:
        notes.append(tr("Its boosting takes fewer and longer steps."))
    if isinstance(core := innermost(quick), NetworkClassifier | NetworkRegressor) and core.max_iter > NETWORK_STEPS:
        quick = with_settings(quick, {"max_iter": NETWORK_STEPS, "members": 1})
        notes.append(tr("Its network takes fewer steps."))
    return quick, sentences(tr("These curves come from a quicker stand-in."), *notes) if notes else ""


def _variants(candidate: Any, rows: int) -> tuple[str, dict[float, Any]]:
    """The candidate at each value of its main setting, with no search or early stop to undo it."""
    model = WithMetadata(untuned(clone(candidate), (Tuned, RegularisationPath, EarlyStopping)))
    core = innermost(model)
    setting, values = curve_setting(core)
    if hasattr(core, "max_leaf_nodes") and hasattr(core, "early_stopping"):
        core.set_params(early_stopping=False)
    if hasattr(core, "n_estimators"):
        core.set_params(n_estimators=min(core.n_estimators, 30))
    if setting == "n_neighbors":
        values = [value for value in values if value < rows / 2]
    return setting, {value: with_settings(model, {setting: value}) for value in values}


def _run_all(
    runs: list[tuple[Any, int]], samples: dict[int, list[Fold]], front: Pipeline, X: pd.DataFrame, y: pd.Series
) -> np.ndarray:
    """The training and validation loss of each model, pooled over the folds. Those of one size share features."""
    made = iter(
        parallel_map(_sides, [(front, X, y, fold) for folds in samples.values() for fold in folds], cells=X.size)
    )
    sides = {size: [next(made) for _ in folds] for size, folds in samples.items()}
    calls = [(model, pair, classes_of(y)) for model, size in runs for pair in sides[size]]
    losses = np.reshape(parallel_map(_losses, calls, cells=X.size), (len(runs), -1, 2))
    return losses.mean(axis=1) if classes_of(y) else np.sqrt((losses**2).mean(axis=1))


def _sides(front: Pipeline, X: pd.DataFrame, y: pd.Series, fold: Fold) -> list[tuple[Any, pd.Series]]:
    """The features and labels of the rows to fit on and of those to score. Empty where they are too few."""
    try:
        features, held_out, labels = prepare_fold(front, X, y, fold)
    except ValueError:
        return []
    return [(features, labels), (held_out, y.iloc[fold[1]])]


def _losses(candidate: Any, sides: list[tuple[Any, pd.Series]], classes: tuple[str, ...]) -> list[float]:
    """Undefined where a sample is too small for the model, as when it holds one class."""
    try:
        (features, labels), _ = sides
        model = fit(candidate, guarded(features), labels)
        outcomes = [predict_outcome(model, guarded(rows), truth, classes) for rows, truth in sides]
    except ValueError:
        return [np.nan, np.nan]
    return [loss(outcome, usual_metric(outcome)).value for outcome in outcomes]
