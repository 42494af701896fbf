"""The clusters on the test rows: their scores, the checks on them, and what the front page says."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.clustering.agreement import adjusted_rand, cluster_stability, rand_score
from stagebook.clustering.profiles import ClusterProfiles
from stagebook.clustering.search import LEAST_VALLEY, STABLE, resamples_for
from stagebook.clustering.separation import Neighbourhood, Separation
from stagebook.compute.rows import sample
from stagebook.display.front_page import Driver, Drivers, FrontPage
from stagebook.display.intervals import Written
from stagebook.display.words import count, percent
from stagebook.estimators.clusterers.cloud import one_cloud
from stagebook.estimators.clusterers.clusterer import MOST_FOR_PAIRS, Clusterer
from stagebook.estimators.clusterers.space import Views
from stagebook.findings import Check, Finding
from stagebook.params.modeling import Effort
from stagebook.scoring.intervals import Score, Scores, read_scores
from stagebook.scoring.scorecard import Scorecard

FEWEST_TO_COMPARE = 10
"""A judgement: on fewer test rows, an adjusted Rand index is mostly chance."""
MOST_COMPARED = 20_000
"""Rows on which a refit is compared with the tested fit: a time budget."""
MOST_DRIVERS = 6
HEADLINE = ("adjusted_rand", "silhouette", "valley", "stability")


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
    finding = (
        f"On {count(len(X_test), 'row')} that they never saw, the clusters have a silhouette of "
        f"{test['silhouette'].value:z.2f}, against {baseline['silhouette'].value:z.2f} for the same cut of one cloud."
    )
    if labels is not None:
        test["adjusted_rand"] = rand_score(labels.loc[X_test.index], fitted.predict(X_test), units)
        baseline["adjusted_rand"] = Score(0.0, 0.0, 0.0)
        training["adjusted_rand"] = rand_score(labels.loc[X.index], fitted.predict(X), units)
    return Scorecard(finding, test, baseline, training, ("Test", "One cloud", "Training rows"))


def check_clusters_hold(board: Scorecard, natural: bool) -> list[Check]:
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


def check_refit(tested: Pipeline, refitted: Pipeline, X: pd.DataFrame) -> Check:
    """Whether the clusters that were scored are found again in all the rows."""
    rows = sample(X, MOST_COMPARED)
    agreement = adjusted_rand(tested.predict(rows), refitted.predict(rows))
    before, after = len(tested[-1].order_), len(refitted[-1].order_)
    if agreement >= STABLE and before == after:
        return Check("clusters_moved")
    message = (
        f"The {before} clusters of the training rows and the {after} of all rows agree at an adjusted Rand index "
        f"of {agreement:z.2f}. The first were tested, so they are the ones delivered."
    )
    return Check("clusters_moved", (Finding("clusters_moved", (), message),))


def summarise_clusters(model: Mapping[str, Any], board: Scorecard, profiles: ClusterProfiles) -> dict[str, Any]:
    """The keys for `summary.json`. `model` is what the modeling stage chose."""
    return {
        **_front_page(board, profiles, natural=model["natural"]).to_dict(),
        "model": {**model, "clusters": len(profiles.names)},
        **board.to_dict(),
        **profiles.to_dict(),
    }


def _front_page(board: Scorecard, profiles: ClusterProfiles, *, natural: bool) -> FrontPage:
    rows = len(profiles.members)
    least, most = percent(profiles.sizes[-1] / rows), percent(profiles.sizes[0] / rows)
    if natural:
        verdict = f"The rows form {count(len(profiles.names), 'cluster')}."
        answer = (
            f"They hold from {least} to {most} of the {rows:,} rows, and stand out from what one cloud of rows "
            "would show."
        )
    else:
        verdict = f"The {count(len(profiles.names), 'segment')} are a convenient cut, not natural groups."
        answer = (
            f"They hold from {least} to {most} of the {rows:,} rows, but are no better parted than pieces of one "
            "cloud would be."
        )
    match = board.test.get("adjusted_rand")
    if match and not math.isnan(match.value):
        answer += f" On rows that they never saw, they match the known labels at {match.value:z.2f}, where 1 is exact."
    return FrontPage(
        question="Which groups do the rows fall into?",
        verdict=verdict,
        answer=answer,
        conclusion="better" if natural else "not_better",
        headline=[name for name in HEADLINE if name in board.test][:3],
        scores_note="On the sealed test rows, with 95% intervals. The baseline cuts one simulated cloud.",
        limits="Every column counts alike. Other columns would give other groups, and none says why rows differ.",
        drivers=_drivers(profiles, natural=natural),
    )


def _drivers(profiles: ClusterProfiles, *, natural: bool) -> Drivers:
    lines = [
        Driver(f"{at}. {name}", size, f"{count(size, 'row')}, {percent(size / len(profiles.members))}")
        for at, (name, size) in enumerate(zip(profiles.names, profiles.sizes.tolist(), strict=True), 1)
    ]
    note = "Named by what sets each apart. The evaluation gives their rules and profiles."
    if len(lines) > MOST_DRIVERS:
        note = f"The {MOST_DRIVERS} largest of {len(lines)}. {note}"
    return Drivers("The clusters" if natural else "The segments", lines, note)


def _scores(clusterer: Clusterer, known: Views, new: Views, units: np.ndarray, resamples: int) -> Scores:
    labels = clusterer.predict(new.points)
    scores = Separation(Neighbourhood(new, known), labels, clusterer.predict(known.points)).scores(units)
    if len(labels) < FEWEST_TO_COMPARE:
        return scores | {"stability": Score(np.nan)}
    return scores | {"stability": cluster_stability(clusterer.method, known.points, new.points, labels, resamples)}
