"""The clusters on rows that played no part in finding them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.clustering.agreement import rand_score
from stagebook.clustering.search import LEAST_VALLEY, resamples_for
from stagebook.clustering.separation import Neighbourhood, Separation
from stagebook.clustering.stability import adjusted_rand, stability
from stagebook.display.intervals import Written
from stagebook.display.words import count
from stagebook.estimators.clusterers.cloud import one_cloud
from stagebook.estimators.clusterers.clusterer import MOST_FOR_PAIRS, Clusterer
from stagebook.estimators.clusterers.space import Views
from stagebook.features.blocks import sample
from stagebook.findings import Check, Finding
from stagebook.params.modeling import Effort
from stagebook.scoring.intervals import Score, Scores, read_scores
from stagebook.scoring.scorecard import Scorecard

FEWEST_TO_COMPARE = 10
MOVED = 0.7


def judge(
    fitted: Pipeline,
    X: pd.DataFrame,
    X_test: pd.DataFrame,
    units: pd.Series,
    labels: pd.Series | None,
    validation: Mapping[str, Written],
    effort: Effort,
) -> Scorecard:
    """Test rows are measured against the training rows. The baseline repeats all that on a simulated cloud."""
    space, clusterer, resamples = fitted[0], fitted[-1], resamples_for(effort)
    encoded, judged = space.encode(sample(X, MOST_FOR_PAIRS)), sample(X_test, MOST_FOR_PAIRS)
    unit = pd.factorize(units.loc[judged.index])[0]
    train, new = slice(len(encoded)), slice(len(encoded), len(encoded) + len(judged))
    real = space.views(np.vstack([encoded, space.encode(judged)]))
    test = _scores(clusterer, real.part(train), real.part(new), unit, resamples)
    cloud = space.views(np.vstack([one_cloud(encoded, space.blocks, draw) for draw in range(2)]))
    cut, strangers = Clusterer(clusterer.method).fit(cloud.points[train]), cloud.part(new)
    baseline = _scores(cut, cloud.part(train), strangers, np.arange(len(strangers.points)), resamples)
    said = (
        f"On {count(len(X_test), 'row')} that they never saw, the clusters have a silhouette of "
        f"{test['silhouette'].value:z.2f}, against {baseline['silhouette'].value:z.2f} for the same cut of one cloud."
    )
    if labels is not None:
        test["adjusted_rand"] = rand_score(labels.loc[X_test.index], fitted.predict(X_test), units)
        baseline["adjusted_rand"] = Score(0.0, 0.0, 0.0)
        validation = {
            **validation,
            "adjusted_rand": rand_score(labels.loc[X.index], fitted.predict(X), units).to_dict(),
        }
    return Scorecard(said, test, baseline, read_scores(validation), ("Test", "One cloud", "Training rows"))


def check_test(board: Scorecard, natural: bool) -> list[Check]:
    """Whether natural clusters are as distinct on the test rows. A convenient cut has nothing to lose."""
    if not natural:
        return []
    fallen = all(board.test[name].high < board.validation[name].low for name in ("silhouette", "valley"))
    if not (fallen and board.test["valley"].value < LEAST_VALLEY):
        return [Check("clusters_fade")]
    message = (
        f"The silhouette falls from {board.validation['silhouette'].value:z.2f} on the training rows to "
        f"{board.test['silhouette'].value:z.2f} on the test rows, and no valley is left between the clusters."
    )
    return [Check("clusters_fade", (Finding("clusters_fade", (), message),))]


def check_refit(judged: Pipeline, refitted: Pipeline, X: pd.DataFrame) -> Check:
    """Whether the clusters that were scored are found again in all the rows."""
    before, after = (pipeline.predict(sample(X, 20_000)) for pipeline in (judged, refitted))
    agreement, sizes = adjusted_rand(before, after), [len(pipeline[-1].order_) for pipeline in (judged, refitted)]
    if agreement >= MOVED and sizes[0] == sizes[1]:
        return Check("clusters_moved")
    message = (
        f"The {sizes[0]} clusters of the training rows and the {sizes[1]} of all rows agree at an adjusted Rand index "
        f"of {agreement:z.2f}. The first were tested, so they are the ones delivered."
    )
    return Check("clusters_moved", (Finding("clusters_moved", (), message),))


def _scores(clusterer: Clusterer, known: Views, new: Views, units: np.ndarray, resamples: int) -> Scores:
    labels = clusterer.predict(new.points)
    scores = Separation(Neighbourhood(new, known), labels, clusterer.predict(known.points)).scores(units)
    if len(labels) < FEWEST_TO_COMPARE:
        return scores | {"stability": Score(np.nan)}
    return scores | {"stability": stability(clusterer.method, known.points, new.points, labels, resamples)}
