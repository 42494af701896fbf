"""The clusters on the test rows: their scores, and the checks on them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.clustering.agreement import adjusted_rand, cluster_stability, rand_score
from stagebook.clustering.search import LEAST_VALLEY, STABLE, resamples_for
from stagebook.clustering.separation import Neighbourhood, Separation
from stagebook.compute.rows import sample
from stagebook.display.front_page import Conclusion
from stagebook.display.intervals import Written
from stagebook.display.measures import measure
from stagebook.display.words import count
from stagebook.estimators.clusterers.cloud import one_cloud
from stagebook.estimators.clusterers.clusterer import MOST_FOR_PAIRS, Clusterer
from stagebook.estimators.clusterers.space import Views
from stagebook.findings import Check, Finding
from stagebook.language import sentences, tr
from stagebook.params.modeling import Effort
from stagebook.scoring.conclusion import conclude
from stagebook.scoring.intervals import Score, Scores, read_scores
from stagebook.scoring.scorecard import Scorecard

FEWEST_TO_COMPARE = 10
"""A judgement: on fewer test rows, an adjusted Rand index is mostly chance."""
MOST_COMPARED = 20_000
"""Rows on which a refit is compared with the tested fit: a time budget."""
LEADS_THAT_MATTER = {"silhouette": 0.1, "valley": 0.3}
"""Over the cloud. Judgements: plain groups lead by more."""


def score_clusters(
    fitted: Pipeline,
    X: pd.DataFrame,
    X_test: pd.DataFrame,
    units: pd.Series,
    labels: pd.Series | None,
    validation: Mapping[str, Written],
    effort: Effort,
) -> Scorecard:
    """Test rows are measured against the training rows. The baseline repeats all that on a simulated cloud."""
    space, clusterer = fitted[0], fitted[-1]
    resamples = resamples_for(effort)
    encoded = space.encode(sample(X, MOST_FOR_PAIRS))
    scored = sample(X_test, MOST_FOR_PAIRS)
    train = slice(len(encoded))
    new = slice(len(encoded), len(encoded) + len(scored))

    real = space.views(np.vstack([encoded, space.encode(scored)]))
    test = _scores(clusterer, real.part(train), real.part(new), pd.factorize(units.loc[scored.index])[0], resamples)

    cloud = space.views(np.vstack([one_cloud(encoded, space.blocks, draw) for draw in range(2)]))
    cut = Clusterer(clusterer.method).fit(cloud.points[train])
    cloud_test = cloud.part(new)
    baseline = _scores(cut, cloud.part(train), cloud_test, np.arange(len(cloud_test.points)), resamples)

    training = read_scores(validation)
    finding = tr(
        "On {rows} that they never saw, the clusters have a silhouette of {model:z.2f}, against "
        "{cloud:z.2f} for the same cut of one cloud.",
        rows=count(len(scored), "row"),
        model=test["silhouette"].value,
        cloud=baseline["silhouette"].value,
    )
    if not math.isnan(test["valley"].value - baseline["valley"].value):
        finding = sentences(
            finding,
            tr(
                "Their valley depth is {model:z.2f}, against {cloud:z.2f}.",
                model=test["valley"].value,
                cloud=baseline["valley"].value,
            ),
        )
    if labels is not None:
        test["adjusted_rand"] = rand_score(labels.loc[X_test.index], fitted.predict(X_test), units)
        baseline["adjusted_rand"] = Score(0.0, 0.0, 0.0)
        training["adjusted_rand"] = rand_score(labels.loc[X.index], fitted.predict(X), units)
    return Scorecard(finding, test, baseline, training, (tr("Test"), tr("One cloud"), tr("Training rows")))


def lead_over_cloud(board: Scorecard, name: str) -> Score:
    """The two are independent, so their margins add in squares (Zou and Donner's MOVER)."""
    real, cloud = board.test[name], board.baseline[name]
    lead = real.value - cloud.value
    below = math.hypot(real.value - real.low, cloud.high - cloud.value)
    above = math.hypot(real.high - real.value, cloud.value - cloud.low)
    return Score(lead, lead - below, lead + above)


def judge_clusters(board: Scorecard, deciding: str) -> tuple[str, Conclusion]:
    """The score to go by, and its conclusion.

    It is the silhouette where the test rows are too few to measure a valley, and the valley depth where they rule one
    out, since tightness alone shows no groups.
    """
    name = deciding
    if math.isnan(lead_over_cloud(board, "valley").value):
        name = "silhouette"
    elif board.test["valley"].high < LEAST_VALLEY:
        name = "valley"
    return name, conclude(lead_over_cloud(board, name), LEADS_THAT_MATTER[name])


def have_faded(board: Scorecard) -> bool:
    """Whether the test rows are clearly less parted than the training rows, and too little for natural clusters."""
    fallen = all(board.test[score].high < board.validation[score].low for score in ("silhouette", "valley"))
    return fallen and board.test["valley"].value < LEAST_VALLEY


def check_clusters_hold(board: Scorecard, choice: Mapping[str, Any]) -> list[Check]:
    """Whether natural clusters are as distinct on the test rows. A convenient cut has nothing to lose."""
    if not choice["natural"]:
        return []
    name, conclusion = judge_clusters(board, choice["deciding"])
    if have_faded(board):
        name = "valley"
    elif conclusion == "better":
        return [Check("clusters_fade")]
    elif conclusion == "cannot_tell":
        return [Check("clusters_fade", skipped=tr("The test rows are too few to tell."))]
    message = tr(
        "The {score} is {training:z.2f} on the training rows and {test:z.2f} on the test rows, where one "
        "cloud gives {cloud:z.2f}.",
        score=measure(name).inline,
        training=board.validation[name].value,
        test=board.test[name].value,
        cloud=board.baseline[name].value,
    )
    return [Check("clusters_fade", (Finding("clusters_fade", (), message),))]


def check_refit(tested: Pipeline, refitted: Pipeline, X: pd.DataFrame) -> Check:
    """Whether the clusters that were scored are found again in all the rows."""
    rows = sample(X, MOST_COMPARED)
    agreement = adjusted_rand(tested.predict(rows), refitted.predict(rows))
    before, after = len(tested[-1].order_), len(refitted[-1].order_)
    if agreement >= STABLE and before == after:
        return Check("clusters_moved")
    message = tr(
        "The {before} clusters of the training rows and the {after} of all rows agree at an adjusted Rand "
        "index of {agreement:z.2f}. The first were tested, so they are the ones delivered.",
        before=before,
        after=after,
        agreement=agreement,
    )
    return Check("clusters_moved", (Finding("clusters_moved", (), message),))


def _scores(clusterer: Clusterer, known: Views, new: Views, units: np.ndarray, resamples: int) -> Scores:
    labels = clusterer.predict(new.points)
    scores = Separation(Neighbourhood(new, known), labels, clusterer.predict(known.points)).scores(units)
    if len(labels) < FEWEST_TO_COMPARE:
        return scores | {"stability": Score(np.nan)}
    return scores | {"stability": cluster_stability(clusterer.method, known.points, new.points, labels, resamples)}
