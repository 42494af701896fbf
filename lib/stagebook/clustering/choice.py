"""Which method and number of clusters is delivered, and whether the table has clusters at all."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from stagebook.clustering.agreement import adjusted_rand
from stagebook.clustering.search import LEAST_VALLEY, STABLE, Option
from stagebook.display import theme
from stagebook.display.blocks import Html, Result, fold, table
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.labels import told_apart
from stagebook.display.measures import measure
from stagebook.display.words import count, model_name
from stagebook.errors import InputError
from stagebook.estimators.clusterers.clusterer import with_more_starts
from stagebook.findings import Check, Finding
from stagebook.language import N_, NC_, sentences, tr, trc
from stagebook.scoring.intervals import Scores

CURVES = {
    "scatter": N_("Elbow: variance left within clusters"),
    "silhouette": N_("Silhouette"),
    "valley": N_("Valley depth"),
    "stability": N_("Stability"),
}
HEADINGS = {
    "method": NC_("option", "Method"),
    "clusters": NC_("option", "Clusters"),
    "silhouette": NC_("option", "Silhouette"),
    "cloud_silhouette": NC_("option", "in one cloud"),
    "valley": NC_("option", "Valley depth"),
    "stability": NC_("option", "Stability"),
    "merit": NC_("option", "Merit"),
    "support": NC_("option", "Support"),
    "natural": NC_("option", "Natural"),
}
STOCK_LABELS = (
    NC_("model", "k-means"),
    NC_("model", "Gaussian mixture"),
    NC_("model", "tied mixture"),
    NC_("model", "Ward"),
    NC_("model", "density"),
    NC_("model", "spectral"),
)
FIGURES = ("silhouette", "cloud_silhouette", "valley", "stability", "merit", "support")
TOLERANCE = 0.01
"""Of the best support, unless `modeling.tolerance` is set. A judgement."""
WHOLLY_PARTED = 0.95
"""A valley depth at which hardly a row lies between the clusters. A judgement."""
VOTE_POWER = 4
"""Votes are weighted by merit to this power. A judgement: at 1 many poor options outvote a few good ones, and at a
high power the best alone decides, although close rivals trade ranks by chance."""


@dataclass(frozen=True, eq=False, repr=False)
class ClusterChoice(Result):
    """`asked` says that the parameters or the notebook set the number of clusters."""

    options: list[Option]
    chosen: Option
    support: dict[Option, float]
    asked: bool = False

    @property
    def method(self) -> Any:
        return with_more_starts(self.chosen.method)

    @property
    def best_natural(self) -> Option | None:
        natural = (option for option in self.options if option.natural and not option.has_sliver)
        return max(natural, key=self.support.__getitem__, default=self.chosen if self.chosen.natural else None)

    @property
    def scores(self) -> Scores:
        chosen = self.chosen
        return chosen.separation.scores(np.arange(len(chosen.labels))) | {"stability": chosen.stability}

    @property
    def checks(self) -> list[Check]:
        chosen = self.chosen
        best = self.best_natural
        if best is None:
            message = sentences(tr("No grouping of the training rows passes as natural."), _shortfall(chosen))
            return [Check("no_clusters", (Finding("no_clusters", (), message),))]
        if chosen.natural:
            return [Check("no_clusters")]
        message = sentences(
            _shortfall(chosen),
            tr("The {n} clusters by {method} are natural.", n=best.clusters, method=model_name(best.name)),
        )
        return [Check("no_clusters"), Check("forced_clusters", (Finding("forced_clusters", (), message),))]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.chosen.name, "clusters": self.chosen.clusters, "natural": self.chosen.natural}

    def for_evaluation(self) -> dict[str, Any]:
        """`deciding` names the score that the test rows are to settle. Tightness alone shows no groups."""
        best = self.best_natural
        deciding = "silhouette" if self.chosen.natural and self.chosen.tighter else "valley"
        return self.to_dict() | {"deciding": deciding, "natural_clusters": best.clusters if best else None}

    def to_frame(self) -> pd.DataFrame:
        """A line for every option."""
        return pd.DataFrame([_line(option) | {"support": self.support[option]} for option in self.options])

    def sentence(self) -> str:
        chosen = self.chosen
        silhouette = chosen.separation.silhouette
        clusters = count(chosen.clusters, "cluster") if chosen.natural else count(chosen.clusters, "segment")
        method = model_name(chosen.name)
        if self.asked:
            opening = tr("As asked, we take {clusters} by {method}.", clusters=clusters, method=method)
        elif chosen.natural:
            opening = tr("The best choice is {clusters} by {method}.", clusters=clusters, method=method)
        else:
            opening = tr(
                "No natural groups are found. A convenient cut is {clusters} by {method}.",
                clusters=clusters,
                method=method,
            )
        return sentences(
            opening,
            tr(
                "Their silhouette is {silhouette:z.2f} (one cloud: {cloud_silhouette:z.2f}), their valley depth is "
                "{valley:z.2f} (one cloud: {cloud_valley:z.2f}), and their stability is {stability:z.2f}.",
                silhouette=silhouette,
                cloud_silhouette=chosen.best_cloud_silhouette,
                valley=chosen.separation.valley(),
                cloud_valley=chosen.cloud_valley,
                stability=chosen.stability.value,
            ),
        )

    def evidence(self) -> list[str]:
        lines = self.to_frame()
        ranked = lines.assign(first=[option is self.chosen for option in self.options]).round({"support": 9})
        if self.asked:
            ranked = ranked[ranked["clusters"] == self.chosen.clusters]
        best = (
            ranked.sort_values(["first", "natural", "support"], ascending=False, kind="stable")
            .groupby("method")
            .head(1)
        )
        curves = gallery(self.plot(panel(tr(title), (3.6, 2.5)), curve) for curve, title in CURVES.items())
        return [
            _table(best.drop(columns="merit")),
            curves,
            fold(tr("All {options}", options=count(len(lines), "option")), _table(lines)),
        ]

    def plot(self, ax: Any = None, curve: str = "silhouette") -> Any:
        """One of the `CURVES`, with a line for each method. The ring marks the choice."""
        ax = canvas(ax, tr(CURVES[curve]))
        lines = self.to_frame()
        methods = lines.groupby("method", sort=False)
        for label, (_, own) in zip(told_apart(map(model_name, lines["method"].unique()), 20), methods, strict=True):
            ax.plot(own["clusters"], own[curve], ".-", linewidth=1.2, label=label)
        own = lines[lines["method"] == self.chosen.name]
        if curve == "stability":
            ax.axhline(STABLE, color=theme.BASELINE, linestyle=":")
        else:
            ax.plot(own["clusters"], own[f"cloud_{curve}"], "--", color=theme.BASELINE, label=tr("one cloud"))
        ax.plot(self.chosen.clusters, _line(self.chosen)[curve], "o", color=theme.INK, fillstyle="none", markersize=11)
        counts = np.unique(lines["clusters"])
        ax.set(title=tr(CURVES[curve]), xlabel=trc("axis", "clusters"), xticks=counts[:: 1 + len(counts) // 12])
        if curve == "scatter":
            low, high = ax.get_ylim()
            ax.set_ylim(low, high + (high - low) / 2)  # room for the legend
            ax.legend(fontsize=8, labelspacing=0.2, columnspacing=1, ncols=2, loc="upper right", borderpad=0)
        return ax


def choose_clusters(
    options: list[Option], clusters: int | None = None, *, tolerance: float | None = None
) -> ClusterChoice:
    """The earliest natural option whose support is within `tolerance` of the best.

    With none, the first method's cut with the most support. An option with a sliver of a cluster is a last resort.
    """
    allowed = [option for option in options if clusters in (None, option.clusters)]
    if not allowed:
        problem = (
            tr("No candidate could make {n} clusters of these rows.", n=clusters)
            if clusters
            else tr("No candidate could make two or more clusters of these rows.")
        )
        raise InputError(
            sentences(problem, tr("Remove clustering.method or clustering.clusters, or add k-means to the candidates."))
        )
    allowed = [option for option in allowed if not option.has_sliver] or allowed
    support = dict(zip(options, _support(options), strict=True))
    eligible = _beside_the_parted([option for option in allowed if option.natural])
    eligible = eligible or [option for option in allowed if option.name == allowed[0].name]
    best = max(support[option] for option in eligible)
    tolerance = TOLERANCE if tolerance is None else tolerance
    chosen = next(option for option in eligible if support[option] >= best - tolerance * abs(best) - 1e-9)
    return ClusterChoice(options, chosen, support, bool(clusters))


def _beside_the_parted(natural: list[Option]) -> list[Option]:
    """Where empty space parts some groups, a rival needs real valleys too. Pieces of a bent group are merely tight."""
    leads = {option: option.separation.valley() - option.cloud_valley for option in natural}
    parted = [lead for option, lead in leads.items() if option.separation.valley() >= WHOLLY_PARTED]
    return [option for option in natural if not parted or leads[option] >= max(parted) - abs(max(parted)) / 2]


def _support(options: list[Option]) -> list[float]:
    """Each option's mean adjusted Rand index with them all, in which the better ones count for more."""
    if any(option.natural for option in options):
        worth = [option.merit for option in options]
    else:
        worth = [option.separation.silhouette * option.stability.value for option in options]
    slivers = [option.has_sliver for option in options]
    votes = np.where(slivers, 0, np.maximum(worth, 0) ** VOTE_POWER) + 1e-18  # so that their sum is never 0
    agreement = np.eye(len(options))
    for first, second in combinations(range(len(options)), 2):
        agreement[first, second] = agreement[second, first] = adjusted_rand(
            options[first].labels, options[second].labels
        )
    return (agreement @ votes / votes.sum()).tolist()


def _shortfall(option: Option) -> str:
    """The first condition of a natural option that this one fails."""
    segments, valley = count(option.clusters, "segment"), option.separation.valley()
    if valley <= 0:
        return tr("The rows do not thin out between the {segments}.", segments=segments)
    if valley < LEAST_VALLEY:
        return tr(
            "The rows hardly thin out between the {segments}: the valley depth is under {least}.",
            segments=segments,
            least=LEAST_VALLEY,
        )
    if option.stability.value < STABLE:
        return tr(
            "Other samples of the rows do not give the same {segments}: the stability is under {least}.",
            segments=segments,
            least=STABLE,
        )
    if option.gain <= 0:
        return tr(
            "The {segments} have no higher a silhouette than simulated rows with no clusters reach.", segments=segments
        )
    return tr(
        "The {segments} have a silhouette of {silhouette:z.2f}, which is not far enough above the "
        "{cloud:z.2f} of simulated rows with no clusters.",
        segments=segments,
        silhouette=option.separation.silhouette,
        cloud=option.best_cloud_silhouette,
    )


def _line(option: Option) -> dict[str, Any]:
    return {
        "method": option.name,
        "clusters": option.clusters,
        "scatter": option.scatter,
        "cloud_scatter": option.cloud_scatter,
        "silhouette": option.separation.silhouette,
        "cloud_silhouette": option.best_cloud_silhouette,
        "valley": option.separation.valley(),
        "cloud_valley": option.cloud_valley,
        "stability": option.stability.value,
        "merit": option.merit,
        "natural": option.natural,
    }


def _table(lines: pd.DataFrame) -> Html:
    headings = {name: trc("option", heading) for name, heading in HEADINGS.items()}
    shown = lines.assign(method=lines["method"].map(model_name)).filter(list(headings)).rename(columns=headings)
    return table(shown, {headings[name]: measure("silhouette").write for name in FIGURES}, most=200)
