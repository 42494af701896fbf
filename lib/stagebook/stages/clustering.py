"""The modeling and evaluation stages of clustering."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline

from stagebook.clean.known_labels import banded
from stagebook.clustering.agreement import compare_with_labels
from stagebook.clustering.choice import ClusterChoice, choose_clusters
from stagebook.clustering.evaluation import check_clusters_hold, check_refit, score_clusters
from stagebook.clustering.maps import ClusterMap, map_clusters
from stagebook.clustering.predictor import Segmenter
from stagebook.clustering.profiles import ClusterProfiles, profile_clusters
from stagebook.clustering.search import try_options
from stagebook.clustering.settings import CLUSTERING_METHODS, Clustering
from stagebook.clustering.summary import summarise_clusters
from stagebook.clustering.wild import WildRows, find_wild_rows
from stagebook.compute.fitting import fit, seeded
from stagebook.deploy.model import Model
from stagebook.display.blocks import Note, Result, Together
from stagebook.display.words import count, listing, model_name, names, quoted_model
from stagebook.errors import InputError, suggest
from stagebook.estimators.clusterers.clusterer import Clusterer
from stagebook.estimators.clusterers.space import Space
from stagebook.estimators.recorded import AsRecorded
from stagebook.findings import Check
from stagebook.language import N_, sentences, tr
from stagebook.params.loading import check
from stagebook.params.modeling import EFFORTS
from stagebook.scoring.intervals import written
from stagebook.scoring.scorecard import Scorecard
from stagebook.stages import delivery, unsupervised
from stagebook.stages.edits import changed_too_late, check_nothing_set_since, checked_rows
from stagebook.stages.unsupervised import Given, Rows, StudyRows
from stagebook.study.study import Study

ABOUT_COMPONENTS = N_(
    "The clusters were found in these components, and predict adds them to each row. A loading is a "
    "feature's correlation with a component."
)


@dataclass(frozen=True, eq=False, repr=False)
class WeightedFeatures(Result):
    """The space in which distances between rows are measured."""

    _given: Given
    _space: Space
    _summary: str
    _wild: WildRows

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """Raw rows as points of the space, which any clustering method of scikit-learn's takes."""
        return self._space.transform(X)

    def sentence(self) -> str:
        return sentences(self._summary, self._wild.sentence())


def _wild_rows(study: Study, preparation: Pipeline, rows: Rows) -> WildRows:
    if not study.params.clustering.set_aside_wild_rows:
        return WildRows(np.zeros(len(rows[0]), bool))
    return find_wild_rows(preparation, *rows)


def weigh_features(study: Study, preparation: Pipeline, X: pd.DataFrame) -> WeightedFeatures:
    """Weight the features of `preparation`, so that each column has about the same say in a distance.

    The few rows with a value far beyond all others are left out, here and wherever clusters are fitted.

    >>> study = sb.open_study("penguin-groups")
    >>> X, _ = study.training_data()
    >>> sb.weigh_features(study, study.read("preparation"), X)
    Distances are measured on 4 features of 4 columns.
    """
    rows, steps = checked_rows(study, X, None), seeded(preparation, study.params.seed)
    wild = _wild_rows(study, steps, rows)
    space = fit(Space(steps), *wild.without(*rows))
    return WeightedFeatures(Given(study, "weigh_features", X, preparation), space, space.summary(X), wild)


@dataclass(frozen=True, eq=False, repr=False)
class ClustererComparison(Result):
    """Each candidate at each number of clusters, and the one that is chosen."""

    _study: Study
    _features: WeightedFeatures
    _choice: ClusterChoice
    _remarks: list[str]
    _given: dict[str, str]
    """The fingerprint of each candidate as it was given."""

    @property
    def chosen(self) -> str:
        """The label of the chosen candidate."""
        return self._choice.chosen.name

    @property
    def n_clusters(self) -> int:
        """The chosen number of clusters."""
        return self._choice.chosen.clusters

    @property
    def recipe(self) -> Pipeline:
        """The weighted features with the chosen method behind them, not yet fitted."""
        space = Space(self._features._space.preparation)
        return Pipeline([("space", space), ("cluster", Clusterer(self._choice.method))])

    def choose(self, label: str, n_clusters: int) -> Self:
        """The same comparison, with this candidate and number of clusters chosen whatever the rule says."""
        options = {option.clusters: option for option in self._choice.options if option.name == label}
        if not options:
            scored = dict.fromkeys(option.name for option in self._choice.options)
            raise InputError(
                sentences(
                    tr('"{label}" is not among the candidates that have a score.', label=label),
                    suggest(label, scored).strip(),
                )
            )
        if n_clusters not in options:
            raise InputError(
                tr(
                    '"{label}" has a score for {counts} clusters, but not for {n}. Take one of those, or pass '
                    "n_clusters to compare_clusterers.",
                    label=label,
                    counts=listing(map(str, options)),
                    n=n_clusters,
                )
            )
        return replace(self, _choice=replace(self._choice, chosen=options[n_clusters], asked=True))

    def to_frame(self) -> pd.DataFrame:
        """A line for each candidate and number of clusters, with its scores unrounded."""
        return self._choice.to_frame()

    def plot(
        self, ax: Axes | None = None, curve: Literal["scatter", "silhouette", "valley", "stability"] = "silhouette"
    ) -> Axes:
        """Draw one score against the number of clusters. "scatter" is the elbow."""
        return self._choice.plot(ax, curve)

    def check(self) -> Result:
        """Say whether the clusters are natural, and if not, what they lack."""
        return self._study.note(self._choice.checks)

    def save(self, candidates: Mapping[str, Any]) -> Note:
        """Hand on the recipe and its scores. `candidates` must be those that were compared."""
        if unsupervised.fingerprints(candidates) != self._given:
            raise changed_too_late("candidates", "compare_clusterers")
        check_nothing_set_since("compare_clusterers")
        self._features._given.check_unchanged()
        study = self._study
        study.write("recipe", self.recipe)
        study.write("choice", self._choice.for_evaluation())
        study.write("validation", written(self._choice.scores))
        study.record(model=self._choice)
        return Note(
            tr(
                "Saved the recipe, with {method} for {clusters}.",
                method=quoted_model(self.chosen),
                clusters=count(self.n_clusters, "cluster"),
            )
        )

    def sentence(self) -> str:
        return self._choice.sentence()

    def evidence(self) -> list[str]:
        return [*self._remarks, *self._choice.evidence()]


def compare_clusterers(
    study: Study,
    candidates: Mapping[str, Any],
    X: pd.DataFrame,
    *,
    space: WeightedFeatures,
    n_clusters: int | None = None,
    max_clusters: int = 10,
) -> ClustererComparison:
    """Try each candidate with 2 to `max_clusters` clusters, and choose the grouping that the scores best support.

    A candidate is an estimator with `fit_predict`, whose `n_clusters` or `n_components` the search sets. One that has
    neither is tried as it is. With `n_clusters`, only that number can be chosen.

    >>> from sklearn.cluster import KMeans
    >>> study = sb.open_study("penguin-groups")
    >>> X, _ = study.training_data()
    >>> space = sb.weigh_features(study, study.read("preparation"), X)
    >>> sb.compare_clusterers(study, {"k-means": KMeans()}, X, space=space, max_clusters=3).n_clusters
    2
    """
    rows = checked_rows(study, X, None)
    if not isinstance(space, WeightedFeatures):
        raise InputError(
            tr("`space` must come from weigh_features:\n\n    space = sb.weigh_features(study, preparation, X)")
        )
    params = study.params
    settings = check(Clustering, {"clusters": n_clusters, "max_clusters": max_clusters}, "compare_clusterers")
    tried, left_out = unsupervised.entrants(
        candidates, params.clustering.method, CLUSTERING_METHODS, "clustering.method"
    )
    effort = EFFORTS[params.modeling.effort]
    X, _ = space._wild.without(*rows)
    options = try_options(tried, space._space, X, settings, effort, seed=params.seed, jobs=params.compute.jobs)
    choice = choose_clusters(options, settings.clusters, tolerance=params.modeling.tolerance)
    remarks = [left_out]
    scored = {option.name for option in options if settings.clusters in (None, option.clusters)}
    if unscored := [label for label in tried if label not in scored]:
        remarks.append(
            tr(
                "There is no score for {methods}, which found one cluster, or not the number asked.",
                methods=names(map(model_name, unscored), 8),
            )
        )
    return ClustererComparison(study, space, choice, remarks, unsupervised.fingerprints(candidates))


@dataclass(frozen=True, eq=False, repr=False)
class MapAndComponents(Result):
    """How far apart the clusters lie, and what any extracted components hold."""

    _map: ClusterMap
    _components: str

    def to_frame(self) -> pd.DataFrame:
        """Each cluster's size, and its rows' distances to the centres."""
        return self._map.to_frame()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a sample of the rows along their first two principal components."""
        return self._map.plot(ax)

    def sentence(self) -> str:
        return self._map.sentence()

    def evidence(self) -> list[str]:
        return [*self._map.evidence(), self._components]


@dataclass(frozen=True, eq=False, repr=False)
class ClusterEvaluation(Result):
    """The test scores of the clusters, and the ways of describing those that are delivered."""

    _rows: StudyRows
    _board: Scorecard
    _labels: pd.Series | None
    _checks: list[Check]
    _segmenter: Segmenter
    _learned_from: Rows
    _described: pd.DataFrame
    _points: np.ndarray
    _answers: pd.DataFrame

    @property
    def rows(self) -> pd.DataFrame:
        """All the rows that the page describes, after `clean` and `derive`, in their own units. Nothing is imputed."""
        return self._recorded.copy(deep=False)

    @property
    def clusters(self) -> pd.Series:
        """The cluster of each of those rows. They count from 1, the largest first."""
        return self._answers.loc[self._described.index, "prediction"].rename("cluster")

    @property
    def labels(self) -> pd.Series | None:
        """The known label of each of those rows, if the study names a target."""
        return None if self._labels is None else self._labels[self._described.index]

    def to_frame(self) -> pd.DataFrame:
        """Each score with its 95% interval, unrounded: on the test rows, for one cloud, and on the training rows."""
        return self._board.to_frame()

    def check(self) -> Result:
        """Look for clusters that fade on the test rows, or that change once those rows are added. Name wild rows."""
        study = self._rows.study
        return study.note(check_clusters_hold(self._board, study.read("choice")), self._checks)

    def profiles(self) -> ClusterProfiles:
        """Each cluster's name and rule, and its medians and shares beside those of all the rows."""
        return self._profiles

    def map(self) -> MapAndComponents:
        """The distances within and between the clusters. Its `plot` draws them."""
        components = unsupervised.components_section(self._preparation, self._learned_from, tr(ABOUT_COMPONENTS))
        return MapAndComponents(self._map, components)

    def agreement(self) -> Result:
        """The clusters against the known labels. It shows nothing if there are none."""
        return Together() if self._labels is None else compare_with_labels(self.clusters, self._labels)

    def deliver(self) -> Model:
        """Save the model as `model.skops`, and every row's cluster beside it as `clusters.csv`."""
        study, answers = self._rows.study, self._answers.copy()
        answers.insert(1, "name", answers["prediction"].map(self._profiles.to_frame()["name"]))
        self._rows.save("clusters.csv", answers)
        summary = summarise_clusters(study.read("choice"), self._board, self._profiles)
        picture = self._map.front_picture(natural=summary["model"]["natural"])
        study.record(rows={"test": len(self._rows.test)}, picture=picture, **summary)
        return delivery.save_model(study, self._segmenter, self._described, self._board.to_dict())

    def sentence(self) -> str:
        return self._board.sentence()

    def evidence(self) -> list[str]:
        return self._board.evidence()

    @property
    def _preparation(self) -> Pipeline:
        return self._segmenter.pipeline["space"].preparation

    @cached_property
    def _recorded(self) -> pd.DataFrame:
        return fit(AsRecorded(self._preparation), *self._learned_from).transform(self._described)

    @cached_property
    def _map(self) -> ClusterMap:
        return map_clusters(self._points, self.clusters)

    @cached_property
    def _profiles(self) -> ClusterProfiles:
        texts = unsupervised.text_columns(self._rows.study, self._preparation, self._described)
        return profile_clusters(self._recorded, self.clusters, texts)


def evaluate_clusters(study: Study, recipe: Pipeline, X: pd.DataFrame, X_test: pd.DataFrame) -> ClusterEvaluation:
    """Fit the recipe on the training rows and score it on the test rows, then fit it on all the rows.

    If that gives other clusters, the tested ones are those described and delivered.

    >>> study = sb.open_study("penguin-groups")
    >>> (X, _), (X_test, _) = study.training_data(), study.test_data()
    >>> evaluation = sb.evaluate_clusters(study, study.read("recipe"), X, X_test)
    >>> evaluation.clusters.value_counts().tolist()
    [221, 123]
    """
    rows = StudyRows.checked(study, X, X_test)
    unsupervised.check_recipe(study, recipe)
    labels, effort = banded(rows.labels()), EFFORTS[study.params.modeling.effort]
    preparation = recipe["space"].preparation
    wild = _wild_rows(study, preparation, rows.training)
    training = wild.without(*rows.training)
    tested = fit(recipe, *training)
    units = study.read("places")["unit"]
    everything, learned_from = rows.everything(), rows.to_learn_from()
    all_wild = _wild_rows(study, preparation, learned_from)
    is_wild = rows.test.index.isin(learned_from[0].index[all_wild.marks])
    scored = rows.test if is_wild.all() else rows.test[~is_wild]
    board = score_clusters(tested, training[0], scored, units, labels, study.read("validation"), effort)
    study.count_look(rows.test, tested.predict(rows.test))

    described = everything.loc[rows.in_scope()]
    learned_from = all_wild.without(*learned_from)
    final = fit(recipe, *learned_from)
    moved = check_refit(tested, final, described)
    if moved.findings:
        final, learned_from = tested, training
    points = final["space"].transform(described)
    final["cluster"].number_by_size(points)
    segmenter = Segmenter(final)
    answers = segmenter.answer(everything)
    checks = [moved, *(all_wild if all_wild.columns else wild).check()]
    return ClusterEvaluation(rows, board, labels, checks, segmenter, learned_from, described, points, answers)
