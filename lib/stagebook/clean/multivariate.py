"""Multivariate imputation: a missing value from the row's other values, by its neighbours or by a linear model.

Every column is spread over slots: one for a number, and one for each common label of a category. A value is estimated
from the few slots most correlated with its column, which keeps the time in proportion to the number of missing values.
What is learned is a dict of lists and arrays, because it is stored in model files.
"""

# KNNImputer and IterativeImputer are as accurate, but take no categories, and on long tables are 14 and 6 times slower.

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from stagebook.clean.step import columns_of
from stagebook.params.cleaning import IMPUTATIONS

NEIGHBOURS = 5
"""KNNImputer's default."""
MOST_ROWS = 5_000
"""More would sharpen the estimates a little, and slow every fold."""
MOST_DONOR_CELLS = 2_000_000
"""A budget for the model file: 16 MB."""
MOST_LABELS = 20
"""Of one category. Rarer labels are never imputed, and predict nothing."""
MOST_LABEL_SLOTS = 2_000
"""Of all categories: a budget for the matrix of correlations."""
BATCH = 20_000
"""A memory budget: the rows that are spread over slots at once."""

Learned = dict[str, Any]


def fit_predictors(rows: pd.DataFrame, plan: Mapping[str, str]) -> Learned:
    """What `predict_missing` needs for the columns whose method in `plan` is neighbours or model."""
    wanted = {name: method for name, method in plan.items() if method != "text" and IMPUTATIONS[method].predictors}
    if not wanted:
        return {}
    sample = rows.sample(MOST_ROWS, random_state=0) if len(rows) > MOST_ROWS else rows
    columns, labels = _slots(sample, [name for name, method in plan.items() if method != "text"])
    raw = pd.DataFrame(_spread(sample, columns, labels), copy=False)
    centres, scales = raw.mean().fillna(0).to_numpy(), raw.std(ddof=0).to_numpy()
    scales = np.where(scales > 0, scales, 1.0)
    scores = np.asfortranarray((raw.to_numpy() - centres) / scales)
    owners = np.array(columns, dtype=object)
    recipes = {}
    for name, own, strength in _strengths(scores, owners, list(wanted)):
        predictors = np.argsort(-strength, kind="stable")[: IMPUTATIONS[wanted[name]].predictors]
        predictors = predictors[strength[predictors] > 0]
        if len(predictors):
            recipe = {"method": wanted[name], "own": own, "predictors": predictors}
            if wanted[name] == "model":
                recipes[name] = recipe | _moments(scores[:, predictors], scores[:, own], labels[own[0]] is not None)
            else:
                recipes[name] = recipe | {"weights": np.sqrt(strength[predictors])}
    learned = {"columns": columns, "labels": labels, "centres": centres, "scales": scales, "recipes": recipes}
    return learned | ({"donors": _donors(scores, recipes)} if "neighbours" in wanted.values() else {})


def predict_missing(learned: Learned, rows: pd.DataFrame) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """For each column: its name, the positions of the missing values that could be estimated, and their values."""
    recipes = learned.get("recipes")
    if not recipes:
        return
    absent = rows[list(recipes)].isna().to_numpy()
    incomplete = np.flatnonzero(absent.any(axis=1))
    if not len(incomplete):
        return
    centres, scales = learned["centres"], learned["scales"]
    for batch in np.split(incomplete, range(BATCH, len(incomplete), BATCH)):
        scores = (_spread(rows.iloc[batch], learned["columns"], learned["labels"]) - centres) / scales
        for (name, recipe), missing in zip(recipes.items(), absent[batch].T, strict=True):
            if not missing.any():
                continue
            given, own = scores[np.ix_(missing, recipe["predictors"])], recipe["own"]
            if recipe["method"] == "model":
                estimates = _by_model(given, recipe)
            else:
                estimates = _by_neighbours(given, recipe, learned["donors"])
            if "shares" not in recipe:
                estimates = estimates * scales[own] + centres[own]
            found = ~np.isnan(estimates[:, 0]) & ~np.isnan(given).all(axis=1)
            labels = np.array([learned["labels"][slot] for slot in own], dtype=object)
            values = estimates[found, 0] if labels[0] is None else labels[estimates[found].round(9).argmax(axis=1)]
            yield name, batch[missing][found], values


def _slots(rows: pd.DataFrame, names: list[str]) -> tuple[list[str], list[str | None]]:
    """Each slot's column, and its label if that is a category."""
    categories = set(columns_of(rows[names], "O"))
    most = min(MOST_LABELS, max(2, MOST_LABEL_SLOTS // max(1, len(categories))))
    slots: list[tuple[str, str | None]] = []
    for name in names:
        if name in categories:
            counts = rows[name].astype("str").value_counts().sort_index().sort_values(ascending=False, kind="stable")
            slots += [(name, label) for label in counts.index[:most]]
        else:
            slots.append((name, None))
    return [name for name, _ in slots], [label for _, label in slots]


def _spread(rows: pd.DataFrame, columns: list[str], labels: list[str | None]) -> np.ndarray:
    slots = np.empty((len(rows), len(columns)), order="F")
    for slot, (name, label) in enumerate(zip(columns, labels, strict=True)):
        values = rows[name]
        if label is None:
            slots[:, slot] = values.to_numpy(float, na_value=np.nan)
        else:
            slots[:, slot] = np.where(values.isna(), np.nan, values.astype("str") == label)
    return slots


def _strengths(
    scores: np.ndarray, owners: np.ndarray, names: list[str]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """For each named column that has slots: its name, its slots, and how closely each other slot follows them."""
    filled = np.nan_to_num(scores)
    chosen = np.flatnonzero(pd.Index(owners).isin(names))
    # Missing values count as zero, which favours the slots that are often there. Rounding makes ties alike anywhere.
    closeness = np.abs(filled[:, chosen].T @ filled / max(1, len(filled))).round(9)
    for name, positions in pd.Series(chosen).groupby(owners[chosen], sort=False).indices.items():
        strength = closeness[positions].max(axis=0)
        strength[chosen[positions]] = 0
        yield name, chosen[positions], strength


def _donors(scores: np.ndarray, recipes: dict[str, Learned]) -> np.ndarray:
    """The rows that lend their values, fewer in a wide table, without the slots that no recipe reads."""
    read = np.zeros(scores.shape[1], bool)
    for recipe in recipes.values():
        if recipe["method"] == "neighbours":
            read[recipe["own"]] = read[recipe["predictors"]] = True
    stride = math.ceil(scores.size / MOST_DONOR_CELLS)
    return np.where(read, scores[:: max(1, stride)], np.nan)


def _by_neighbours(given: np.ndarray, recipe: Learned, donors: np.ndarray) -> np.ndarray:
    """The average of the nearest donors, measured on the predictors that each row has."""
    from scipy.spatial import KDTree

    points, answers = donors[:, recipe["predictors"]] * recipe["weights"], donors[:, recipe["own"]]
    estimates = np.full((len(given), answers.shape[1]), np.nan)
    present = ~np.isnan(given)
    patterns = present @ (1 << np.arange(given.shape[1]))
    for pattern in np.unique(patterns[patterns > 0]):
        asking = patterns == pattern
        used = present[asking.argmax()]
        able = ~np.isnan(answers[:, 0]) & ~np.isnan(points[:, used]).any(axis=1)
        if able.any():
            tree = KDTree(points[able][:, used], balanced_tree=False, compact_nodes=False)
            ranks = list(range(1, min(NEIGHBOURS, able.sum()) + 1))
            nearest = tree.query((given[asking] * recipe["weights"])[:, used].clip(-1e9, 1e9), ranks)[1]
            estimates[asking] = answers[able][nearest].mean(axis=1)
    return estimates


def _moments(predictors: np.ndarray, own: np.ndarray, is_category: bool) -> Learned:
    """The means and covariances behind a regression for a number, or a linear discriminant for a category."""
    known = ~np.isnan(own[:, 0])
    predictors, own = predictors[known], own[known]
    if not is_category:
        both = np.hstack([predictors, own])
        means = _means(both)
        covariance = _covariance(both - means)
        reach = np.array([own.min(), own.max()])
        return {"means": means[:-1], "covariance": covariance[:-1, :-1], "links": covariance[:-1, -1:], "reach": reach}
    members = own > 0
    centres = np.array([_means(predictors[member]) for member in members.T])
    covariance = _covariance((predictors - members @ centres)[members.any(axis=1)])
    return {"covariance": covariance, "links": centres.T.copy(), "shares": np.maximum(members.mean(axis=0), 1e-9)}


def _means(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


def _covariance(centred: np.ndarray) -> np.ndarray:
    """Each pair's covariance from the rows that have both, kept invertible: more so the more values are missing."""
    present = (~np.isnan(centred)).astype(float)
    filled = np.nan_to_num(centred)
    pairs = np.maximum(present.T @ present, 1)
    sizes, directions = np.linalg.eigh(filled.T @ filled / pairs)
    noise = np.sqrt(np.mean(1 / pairs - 1 / max(1, len(centred))).clip(0))
    return (directions * np.maximum(sizes, max(1e-4, 2 * noise))) @ directions.T


def _by_model(given: np.ndarray, recipe: Learned) -> np.ndarray:
    """The best linear estimate from the predictors that each row has: a number, or a score for each label."""
    present = ~np.isnan(given)
    patterns = present @ (1 << np.arange(given.shape[1]))
    _, first, pattern_of = np.unique(patterns, return_index=True, return_inverse=True)
    used = present[first]
    systems = np.where(used[:, :, None] & used[:, None, :], recipe["covariance"], np.eye(given.shape[1]))
    links = used[:, :, None] * recipe["links"]
    slopes = np.linalg.solve(systems, links)
    estimates = (np.nan_to_num(given - recipe.get("means", 0))[:, :, None] * slopes[pattern_of]).sum(axis=1)
    if "shares" in recipe:
        return estimates - (slopes * links).sum(axis=1)[pattern_of] / 2 + np.log(recipe["shares"])
    return estimates.clip(*recipe["reach"])
