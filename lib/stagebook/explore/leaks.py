"""Find columns that predict the target too well to be true."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.compute.rows import sample
from stagebook.display.words import names, percent, quoted
from stagebook.explore.association import ranks
from stagebook.explore.columns import Column, Kinds, complete_kinds, named, read_columns, read_groups, read_target
from stagebook.explore.formulas import find_formula
from stagebook.explore.one_sided import OneSided
from stagebook.findings import Check, Finding
from stagebook.language import N_, tr

# Time budgets: a nearly perfect column shows in a sample.
MOST_ROWS = 5_000
MOST_CLASSES = 20
MOST_TOGETHER = 50
MOST_FORMULAS = 3
FOLDS = 5
FEWEST_ROWS = 20
FEWEST_IN_CLASS = FOLDS

# Skill is R², or 2 × ROC AUC − 1: either way 0 for guessing and 1 for a perfect score.
# The bars are judgements: lower ones would find more leaks, and accuse more columns that are honestly strong.
BAR_FOR_CLASSES = 0.96
BAR_FOR_NUMBERS = 0.95
NEAR_BAR = 0.9
"""A column this good is left out of "the others", so that one leak cannot vouch for another."""
WEAK = 0.75
TIMES_THE_ERROR = 10
FEWEST_ENTITIES = 8
PROMISING = 0.5
"""A number whose coarse bands reach this skill gets a closer look."""

LEAK = N_(
    "{column} alone predicts {target} almost perfectly ({alone} out of fold), "
    "while the other columns together reach {rest}. It may be recorded only after the outcome."
)
LEAK_BY_MISSINGNESS = N_(
    "Merely whether {column} is missing predicts {target} almost perfectly ({alone} out of fold), "
    "while the other columns together reach {rest}. It may be recorded only after the outcome."
)
FORMULA = N_(
    "{target} can be computed from {columns}: one formula gives it, but for rounding, in {share} of the rows tried. "
    "A model would only repeat that formula."
)
CUT = N_(
    "A threshold on one formula of {columns} tells whether {target} is {label} in {share} of the rows tried. "
    "If that is how {target} was decided, a model would only repeat the rule."
)


def check_leaks(
    frame: pd.DataFrame,
    target: str,
    kinds: Kinds = None,
    *,
    trust: Collection[str] = (),
    groups: Any = None,
    seed: int = 0,
) -> Check:
    """Look for a column that is nearly perfect alone or filled in for one outcome only, and for a formula of a few.

    `groups` has a value for each row, and rows that share one stay in the same fold.
    A copy of the target is such a column too, so drop those that `check_target_copies` names first.

    >>> sb.check_leaks(sb.open_study("default").read("train"), "sex")
    Too good to be true: none found.
    """
    outcome = read_target(frame, target, kinds)
    rows = _choose_rows(outcome, seed)
    if len(rows) < FEWEST_ROWS or not outcome.take(rows).varies:
        if outcome.ordered:
            return Check(
                "suspected_leak",
                skipped=tr("It takes {fewest_rows} labelled rows and a target that varies.", fewest_rows=FEWEST_ROWS),
            )
        needs = tr(
            "It takes {fewest_rows} labelled rows and two classes of {fewest_in_class} rows.",
            fewest_rows=FEWEST_ROWS,
            fewest_in_class=FEWEST_IN_CLASS,
        )
        return Check("suspected_leak", skipped=needs)
    scorer = OutOfFoldScorer(outcome.take(rows), read_groups(groups, frame)[rows], seed)
    if scorer.fold_count < 2:
        return Check("suspected_leak", skipped=tr("All rows belong to one group, so none can be held out."))
    columns = _read_features(named(frame).drop(columns=str(target)), kinds, rows)
    alone = _check_each_alone(columns, scorer, trust)
    found = [*_formulas(columns, scorer, trust)]
    explained = {name for finding in found for name in finding.columns}
    found += [finding for finding in alone.findings if finding.columns[0] not in explained]
    settled = {*trust, *explained, *alone.columns}
    one_sided = OneSided(scorer.outcome, outcome, scorer.groups)
    for column in columns:
        if column.name not in settled and (said := one_sided.describe(column)):
            found.append(Finding("suspected_leak", (column.name,), said))
    return Check("suspected_leak", tuple(found)) if found else alone


def _formulas(columns: list[Column], scorer: OutOfFoldScorer, trust: Collection[str]) -> Iterator[Finding]:
    """Each is sought without the columns of those before. Its trusted parts are named, but not suspected."""
    for _ in range(MOST_FORMULAS):
        if (formula := find_formula(columns, scorer.outcome, scorer.seed)) is None:
            return
        parts = [column.name for column in columns if column.name in formula.columns]
        suspects = tuple(name for name in parts if name not in trust)
        if suspects:
            said = tr(
                FORMULA if formula.label is None else CUT,
                target=quoted(scorer.outcome.name),
                label=quoted(formula.label),
                columns=names(parts, len(parts)),
                share=percent(formula.share),
            )
            yield Finding("suspected_leak", suspects, said)
        columns = [column for column in columns if column.name not in (suspects or parts)]


def _check_each_alone(columns: list[Column], scorer: OutOfFoldScorer, trust: Collection[str]) -> Check:
    """A column that is nearly perfect out of fold, while the others together are far weaker."""
    skills = {column.name: scorer.alone(column) for column in columns}
    bar = scorer.bar(len(columns))
    if bar > 1:
        return Check(
            "suspected_leak", skipped=tr("With so few rows and so many columns, one could be perfect by luck.")
        )
    suspects = [column for column in columns if skills[column.name] >= bar and column.name not in trust]
    suspects = [column for column in suspects if not _names_entities(column, scorer.outcome)]
    if not suspects:
        return Check("suspected_leak")
    others = sorted((column for column in columns if skills[column.name] < NEAR_BAR), key=lambda c: -skills[c.name])
    if not others:
        strong = names(column.name for column in suspects)
        return Check(
            "suspected_leak", skipped=tr("There is no ordinary column to compare with {columns}.", columns=strong)
        )
    rest = scorer.together(others[:MOST_TOGETHER])
    leaks = [column for column in suspects if _far_weaker(rest, skills[column.name], scorer)]
    return Check("suspected_leak", tuple(_finding(column, skills[column.name], rest, bar, scorer) for column in leaks))


def _names_entities(column: Column, outcome: Column) -> bool:
    """Many labels whose targets overlap, such as shops of different sizes. Bands of the target would not overlap."""
    if column.ordered or not outcome.ordered:
        return False
    labels = np.nan_to_num(column.values, nan=-1)
    levels, changes = len(np.unique(labels)), np.count_nonzero(np.diff(labels[np.lexsort((labels, outcome.values))]))
    return bool(levels >= FEWEST_ENTITIES and changes > 2 * levels)


def _far_weaker(rest: float, alone: float, scorer: OutOfFoldScorer) -> bool:
    """The others are weak outright, or they leave many times the error, counting one row of it as luck."""
    return rest <= WEAK or 1 - rest >= TIMES_THE_ERROR * (1 - alone + 1 / scorer.smallest + 0.002)


def _finding(column: Column, alone: float, rest: float, bar: float, scorer: OutOfFoldScorer) -> Finding:
    template = LEAK
    if column.missing.any() and (by_missingness := scorer.alone(column.missingness())) >= bar:
        template, alone = LEAK_BY_MISSINGNESS, by_missingness
    said = tr(
        template,
        column=quoted(column.name),
        target=quoted(scorer.outcome.name),
        alone=scorer.word(alone),
        rest=scorer.word(rest),
    )
    return Finding("suspected_leak", (column.name,), said)


def _choose_rows(outcome: Column, seed: int) -> np.ndarray:
    """A sample of the labelled rows. Each class gets the same room in it, so a rare one keeps all of its rows."""
    if outcome.ordered:
        return sample(np.flatnonzero(~outcome.missing), MOST_ROWS, seed)
    classes = np.flatnonzero(outcome.counts() >= FEWEST_IN_CLASS)[:MOST_CLASSES]
    parts = [sample(np.flatnonzero(outcome.values == level), MOST_ROWS // len(classes), seed) for level in classes]
    return np.sort(np.concatenate([np.empty(0, int), *parts]))


def _read_features(frame: pd.DataFrame, kinds: Kinds, rows: np.ndarray) -> list[Column]:
    """The columns that a model could use. A text counts as a label."""
    found = complete_kinds(frame, kinds)
    found.update({name: "category" for name, kind in found.items() if kind == "text"})
    columns = read_columns(frame, found, rows)
    return [column for column in columns if column.kind != "id" and (column.varies or column.missingness().varies)]


class OutOfFoldScorer:
    """A target and its folds. Scores are skills: R², or 2 × ROC AUC − 1 averaged over each class against the rest."""

    def __init__(self, outcome: Column, groups: np.ndarray, seed: int) -> None:
        self.outcome = outcome
        self.groups = groups
        self.seed = seed
        if outcome.ordered:
            self.truth = _standard(outcome.values)[:, None]
            self.smallest = len(self.truth)
        else:
            classes, sizes = np.unique(outcome.values, return_counts=True)
            scored = classes[1:] if len(classes) == 2 else classes
            self.truth = (outcome.values[:, None] == scored).astype(float)
            self.smallest = int(sizes.min())
        # Groups are dealt out in the order of their targets, which stratifies the folds.
        _, first, members = np.unique(groups, return_index=True, return_inverse=True)
        order = np.lexsort((np.random.default_rng(seed).random(len(first)), outcome.values[first]))
        self.fold_count = min(FOLDS, len(first))
        self.folds = (np.argsort(order) % FOLDS)[members]

    def word(self, skill: float) -> str:
        return f"R² {skill:z.3f}" if self.outcome.ordered else f"ROC AUC {(1 + skill) / 2:.3f}"

    def bar(self, tries: int) -> float:
        """The skill that is suspect. It rises where an honest column, the best of `tries`, could reach it by luck."""
        if self.outcome.ordered:  # the logarithm of 1 − R² has a standard error of about 2 / √n
            return float(1 - (1 - BAR_FOR_NUMBERS) * np.exp(-4 / np.sqrt(len(self.truth))))
        rows, positives = len(self.truth), self.truth.sum(0)
        spread = np.sqrt(((rows + 1) / (3 * positives * (rows - positives))).sum()) / len(positives)
        return max(BAR_FOR_CLASSES, float(stats.norm.isf(0.025 / max(tries, 1)) * spread))

    def alone(self, column: Column) -> float:
        """The best skill among simple readings of one column: a mean for each label or band, a line or a curve."""
        if not column.ordered:
            return self._skill(self._means(column.values))
        order = ranks(column)
        best = self._skill(self._means(_bands(order, column.missing, 12)))
        if self.outcome.ordered:  # a few huge targets can hide a close relation from bands
            best = max(best, self._skill(self._line(_standard(column.values), column.missing, self.truth)))
        if best < PROMISING and not (self.outcome.ordered and np.mean(order * ranks(self.outcome)) ** 2 > PROMISING):
            return best
        closer = [self._line(order, column.missing, self.truth), self._tree(column.values), *self._growth(column)]
        return max(best, *map(self._skill, closer))

    def together(self, columns: list[Column]) -> float:
        """The better skill of a linear model and a forest."""
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.linear_model import Ridge

        design = np.column_stack([part for column in columns for part in _encode(column)])
        forest = ExtraTreesRegressor(40, min_samples_leaf=2, max_features=0.5, random_state=self.seed)
        linear = self._fit(Ridge(), design) if self.outcome.ordered else self._logistic(design)
        return max(self._skill(linear), self._skill(self._fit(forest, design)))

    def _skill(self, predicted: np.ndarray) -> float:
        if self.outcome.ordered:
            return float(1 - np.mean((predicted - self.truth) ** 2))
        rows, positives = len(self.truth), self.truth.sum(0)
        wins = (stats.rankdata(predicted, axis=0) * self.truth).sum(0) - positives * (positives + 1) / 2
        return float(2 * np.mean(wins / (positives * (rows - positives))) - 1)

    def _means(self, levels: np.ndarray) -> np.ndarray:
        """Predict each row by the other folds' rows of the same level. Missing values are a level."""
        cells = np.nan_to_num(levels + 1).astype(int) * FOLDS + self.folds
        length = (cells.max() // FOLDS + 1) * FOLDS

        def elsewhere(weights: np.ndarray | None) -> np.ndarray:
            sums = np.bincount(cells, weights, length).reshape(-1, FOLDS)
            return (sums.sum(1, keepdims=True) - sums).ravel()[cells]

        sizes = elsewhere(None) + 0.01  # an unseen level gets the overall mean
        return np.column_stack([(elsewhere(truth) + 0.01 * truth.mean()) / sizes for truth in self.truth.T])

    def _line(self, values: np.ndarray, missing: np.ndarray, truth: np.ndarray) -> np.ndarray:
        design = np.column_stack([np.ones(len(values)), values, missing])
        predicted = np.empty_like(truth)
        for held in self._held_out():
            seen = design[~held]
            predicted[held] = design[held] @ np.linalg.lstsq(seen.T @ seen, seen.T @ truth[~held])[0]
        return predicted

    def _growth(self, column: Column) -> list[np.ndarray]:
        """Exponential and power curves, which reach the largest targets where a tree cannot."""
        targets = self.outcome.values[:, None]
        if not self.outcome.ordered or targets.min() <= 0:
            return []
        targets = targets / targets.max()
        scales = [column.values, np.log(column.values)] if column.present.min() > 0 else [column.values]
        logs = [self._line(_standard(values), column.missing, np.log(targets)) for values in scales]
        return [(np.exp(log.clip(max=50)) - targets.mean()) / targets.std() for log in logs]

    def _tree(self, values: np.ndarray) -> np.ndarray:
        from sklearn.tree import DecisionTreeRegressor

        leaves = max(2 * self.truth.shape[1], int(np.sqrt(len(values)) / 2))
        tree = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=2, random_state=self.seed)
        return self._fit(tree, stats.rankdata(values, nan_policy="omit")[:, None])

    def _fit(self, model: Any, design: np.ndarray) -> np.ndarray:
        predicted = np.empty_like(self.truth)
        truth = self.truth[:, 0] if self.truth.shape[1] == 1 else self.truth
        for held in self._held_out():
            predicted[held] = model.fit(design[~held], truth[~held]).predict(design[held]).reshape(held.sum(), -1)
        return predicted

    def _logistic(self, design: np.ndarray) -> np.ndarray:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        classes, labels = np.unique(self.outcome.values, return_inverse=True)
        predicted = np.zeros((len(labels), len(classes)))
        for held in self._held_out():
            if np.ptp(labels[~held]):
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a rough fit ranks as well
                    model = LogisticRegression().fit(design[~held], labels[~held])
                predicted[np.ix_(held, model.classes_)] = model.predict_proba(design[held])
        return predicted[:, -self.truth.shape[1] :]

    def _held_out(self) -> list[np.ndarray]:
        return [self.folds == fold for fold in range(self.fold_count)]


def _standard(values: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1, and 0 for a missing value."""
    centred = np.nan_to_num(values - np.nanmean(values))
    centred /= np.abs(centred).max() or 1
    return centred / (centred.std() or 1)


def _bands(order: np.ndarray, missing: np.ndarray, how_many: int) -> np.ndarray:
    return np.where(missing, np.nan, np.floor((order - order.min()) / (np.ptp(order) or 1) * how_many * 0.9999))


def _encode(column: Column) -> list[np.ndarray]:
    indicator = [column.missing] if column.missing.any() else []
    if column.ordered:
        return [_standard(column.values), ranks(column), *indicator]
    pooled = column.pooled(20, fewest=2)
    return [*(pooled.values == level for level in range(len(pooled.labels))), *indicator]
