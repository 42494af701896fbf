"""What the front page says of a clustering study."""

import math
from collections.abc import Mapping
from typing import Any

from stagebook.clustering.evaluation import have_faded, judge_clusters, lead_over_cloud
from stagebook.clustering.profiles import ClusterProfiles
from stagebook.display.front_page import Conclusion, Driver, Drivers, FrontPage
from stagebook.display.words import count, percent
from stagebook.language import N_, sentences, tr
from stagebook.scoring.scorecard import Scorecard

MOST_DRIVERS = 6
HEADLINE = ("adjusted_rand", "silhouette", "valley", "stability")

FADED = N_("The {count} clusters of the training rows do not hold on the test rows.")
CUT = N_("The {count} segments are a convenient cut, not natural groups.")
NATURAL: dict[Conclusion, str] = {
    "better": N_("The rows form {count} clusters."),
    "not_better": FADED,
    "worse": FADED,
    "cannot_tell": N_("The training rows form {count} clusters, but the test cannot tell whether they hold."),
}
NOT_NATURAL: dict[Conclusion, str] = {
    "better": N_("The {count} segments are better parted than pieces of one cloud, but fall short of natural groups."),
    "not_better": CUT,
    "worse": CUT,
    "cannot_tell": (
        N_(
            "The {count} segments fall short of natural groups, and the test cannot tell whether they are more "
            "than a convenient cut."
        )
    ),
}
FIGURES = {
    "silhouette": (
        N_(
            "On the test rows their silhouette, or how tight and far apart they are, is {model:z.2f}, against "
            "{cloud:z.2f} for simulated rows with no groups."
        )
    ),
    "valley": (
        N_(
            "On the test rows the valleys between them are {model:z.2f} deep, against {cloud:z.2f} for "
            "simulated rows with no groups: 0 is no dip at all, and 1 is empty ground."
        )
    ),
}
ONLY_TIGHTER = N_(
    "They are tighter than that cloud's pieces (silhouette {model:z.2f} against {cloud:z.2f}), but "
    "columns that go together can do that with no gap between the rows."
)


def summarise_clusters(choice: Mapping[str, Any], board: Scorecard, profiles: ClusterProfiles) -> dict[str, Any]:
    """The keys for `summary.json`. `choice` is what the modeling stage handed on."""
    return {
        **_front_page(choice, board, profiles).to_dict(),
        "model": {"name": choice["name"], "clusters": len(profiles.names), "natural": choice["natural"]},
        **board.to_dict(),
        **profiles.to_dict(),
    }


def _front_page(choice: Mapping[str, Any], board: Scorecard, profiles: ClusterProfiles) -> FrontPage:
    first, conclusion = judge_clusters(board, choice["deciding"])
    if choice["natural"] and conclusion != "worse" and have_faded(board):
        conclusion = "not_better"
    rest = [name for name in HEADLINE if name != first and name in board.test]
    verdicts = NATURAL if choice["natural"] else NOT_NATURAL
    return FrontPage(
        question=tr("Which groups do the rows fall into?"),
        verdict=tr(verdicts[conclusion], count=len(profiles.names)),
        answer=_answer(board, profiles, first, conclusion),
        conclusion=conclusion,
        headline=[first, *(name for name in rest if not math.isnan(board.test[name].value))][:3],
        scores_note=tr("On the sealed test rows, with 95% intervals. The baseline cuts one simulated cloud."),
        limits=tr("Other columns, or other weights for them, would give other groups, and none says why rows differ."),
        drivers=_drivers(profiles, natural=choice["natural"]),
        next_step=_next_step(choice, conclusion),
    )


def _answer(board: Scorecard, profiles: ClusterProfiles, first: str, conclusion: Conclusion) -> str:
    def filled(template: str, name: str) -> str:
        return tr(template, model=board.test[name].value, cloud=board.baseline[name].value)

    said = [filled(FIGURES[first], first)]
    if first == "valley" and conclusion != "better" and lead_over_cloud(board, "silhouette").low > 0:
        said.append(filled(ONLY_TIGHTER, "silhouette"))
    rows = len(profiles.members)
    least, most = percent(profiles.sizes[-1] / rows), percent(profiles.sizes[0] / rows)
    if least == most:
        said.append(tr("Each holds {most} of the {rows:,} rows.", most=most, rows=rows))
    else:
        said.append(tr("They hold from {least} to {most} of the {rows:,} rows.", least=least, most=most, rows=rows))
    match = board.test.get("adjusted_rand")
    if match and not math.isnan(match.value):
        said.append(
            tr(
                "Their agreement with the known labels is {value:z.2f}, where 0 is chance and 1 is exact.",
                value=match.value,
            )
        )
    return sentences(*said)


def _next_step(choice: Mapping[str, Any], conclusion: Conclusion) -> str:
    if not choice["natural"] and choice["natural_clusters"]:
        return tr("Look at {n} clusters instead, which are natural on the training rows.", n=choice["natural_clusters"])
    if conclusion == "cannot_tell":
        return tr("Treat the grouping as provisional, and rerun with more rows before building on it.")
    if not choice["natural"]:
        return tr(
            "Use the segments only as a handy division, or rerun with just the columns that should define a group."
        )
    if conclusion == "better":
        return tr(
            "Read each cluster's profile in the evaluation, and decide which of them call for their own treatment."
        )
    return tr("Find out how the test rows differ from the training rows before using the clusters.")


def _drivers(profiles: ClusterProfiles, *, natural: bool) -> Drivers:
    lines = [
        Driver(
            f"{at}. {name}",
            size,
            tr("{rows}, {share}", rows=count(size, "row"), share=percent(size / len(profiles.members))),
        )
        for at, (name, size) in enumerate(zip(profiles.names, profiles.sizes.tolist(), strict=True), 1)
    ]
    note = tr("Named by what sets each apart. The evaluation gives their rules and profiles.")
    if len(lines) > MOST_DRIVERS:
        note = sentences(tr("The {n} largest of {all}.", n=MOST_DRIVERS, all=len(lines)), note)
    return Drivers(tr("The clusters") if natural else tr("The segments"), lines, note)
