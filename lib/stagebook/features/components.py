"""What extracted components hold: their variance, their loadings, and the rows along the first two."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from stagebook.compute.rows import sample
from stagebook.display import theme
from stagebook.display.aliases import is_target_private, shown_class
from stagebook.display.blocks import Result
from stagebook.display.figures import SHADES, canvas, gallery, panel
from stagebook.display.headings import headed_table, heading
from stagebook.display.labels import told_apart, wrapped
from stagebook.display.made_names import made_name
from stagebook.display.words import FEWEST_NAMED, count, percent
from stagebook.features.blocks import has_target
from stagebook.features.extract import Extractor
from stagebook.features.lineage import steps_of
from stagebook.features.overview import PipelineDrawing
from stagebook.language import N_, sentences, tr, trc, with_commas
from stagebook.splitting.metadata import is_classification

MOST_POINTS = 1500
MOST_BARS = 30
MOST_LINES = 6
MOST_LOADINGS = 4
PROJECTION = N_("A sample of rows along the first components")
SIZE = (3.6, 2.8)
VARIANCE, SEPARATION = N_("the variance"), N_("the classes' separation")


@dataclass(frozen=True, eq=False, repr=False)
class Components(Result):
    """`shares` are of what `of` names. `loadings` are each feature's correlations with the components."""

    shares: pd.Series
    of: str
    loadings: pd.DataFrame
    shown: dict[str, str]
    """The features' names, as pages show them."""
    points: np.ndarray
    labels: pd.Series

    def to_frame(self) -> pd.DataFrame:
        short = dict(zip(self.shown, told_apart(self.shown.values(), 36), strict=True))
        strongest = [_strongest(self.loadings[name].rename(short)) for name in self.shares.index]
        return self.shares.to_frame("share").assign(**{"strongest loadings (correlations)": strongest})

    def sentence(self) -> str:
        features, made = count(len(self.loadings), "feature"), count(len(self.shares), "component")
        total = percent(min(1, round(self.shares.sum(), 6)))
        found = tr(
            "Extraction turns {features} into {components}, with {total} of {whole}.",
            features=features,
            components=made,
            total=total,
            whole=tr(self.of),
        )
        return (
            sentences(found, tr("The first two carry {share}.", share=percent(self.shares.iloc[:2].sum())))
            if len(self.shares) > 2
            else found
        )

    def evidence(self) -> list[str]:
        panels = [
            self.plot_shares(panel(self._shares_alt(), SIZE)),
            self.plot(panel(tr(PROJECTION), SIZE)),
        ]
        return [
            gallery(panels),
            headed_table(self.to_frame(), {"share": percent, "component": made_name}, most=MOST_LINES),
        ]

    def _shares_alt(self) -> str:
        return tr("Each component's share of {whole}", whole=tr(self.of))

    def plot_shares(self, ax: Any = None) -> Any:
        ax = canvas(ax, self._shares_alt())
        shares = 100 * self.shares.to_numpy()[:MOST_BARS]
        positions = np.arange(1, len(shares) + 1)
        ax.bar(positions, shares, 0.7, color=theme.ACCENT, label=trc("component", "each"))
        ax.plot(positions, shares.cumsum(), ".-", color=theme.CONTRAST, label=trc("component", "together"))
        ax.set(title=tr("Share of {whole}", whole=tr(self.of)), xlabel=heading("component"), ylabel="%", ylim=(0, 104))
        ax.set_xticks(positions[:: 1 + len(positions) // 11])
        ax.legend()
        return ax

    def plot(self, ax: Any = None) -> Any:
        """The projection, coloured by the target if there is one."""
        ax = canvas(ax, tr(PROJECTION))
        flat = self.points.shape[1] == 1
        across, up = (tr("component {n}", n=n) for n in (1, 2))
        ax.set(title=count(len(self.points), "row"), xlabel=across, ylabel=tr("rows") if flat else up)
        if not flat and has_target(self.labels) and not is_classification(self.labels):
            low, high = self.labels.quantile([0.02, 0.98])
            dots = ax.scatter(*self.points.T, c=self.labels, cmap=SHADES, vmin=low, vmax=high, **_DOTS)
            dots.set(edgecolor=theme.BASELINE, linewidth=0.2)
            ax.figure.colorbar(dots, ax=ax, label=tr("target"), ticks=[] if is_target_private() else None)
            return ax
        groups, edges = self._groups(), np.histogram_bin_edges(self.points[:, 0], 30)
        if flat:
            drawn = [ax.hist(self.points[rows, 0], edges, alpha=0.6)[2][0] for rows in groups.values()]
        else:
            drawn = [ax.scatter(*self.points[rows].T, alpha=0.65, **_DOTS) for rows in groups.values()]
        if len(groups) > 1:
            ax.legend(drawn, wrapped(groups, 20), fontsize=8, handletextpad=0.2, markerscale=1.5, frameon=True)
        return ax

    def _groups(self) -> dict[str, np.ndarray]:
        """The rows of the commonest classes, and the rest together."""
        counts = (self.labels if is_classification(self.labels) else self.labels[:0]).value_counts().sort_index()
        named = counts[counts >= FEWEST_NAMED].nlargest(len(theme.PALETTE) - 1).index
        groups = {shown_class(label): (self.labels == label).to_numpy() for label in sorted(named, key=shown_class)}
        rest = ~self.labels.isin(named).to_numpy()
        return groups | ({tr("(others)"): rest} if rest.any() else {})


_DOTS: dict[str, Any] = {"s": 9, "linewidths": 0}


def _strongest(loadings: pd.Series) -> str:
    top = loadings.iloc[np.argsort(-loadings.abs().round(6).to_numpy(), kind="stable")[:MOST_LOADINGS]]
    return with_commas(f"{name} {value:+z.2f}" for name, value in top.items())


def describe_components(drawing: PipelineDrawing) -> Components | None:
    """None if the pipeline extracts nothing."""
    if not (extractors := drawing.steps(Extractor)):
        return None
    extractor, names = extractors[0], None
    for _, step in steps_of(drawing.fitted):
        if step is extractor:
            break
        names = step.get_feature_names_out(names)
    features = np.asarray(drawing.reaching(extractor), float)
    scores = np.asarray(extractor.transform(features), float)
    components = pd.Index(extractor.get_feature_names_out(), name="component")
    centred, along = features - features.mean(axis=0), scores - scores.mean(axis=0)
    lengths = np.outer(np.linalg.norm(centred, axis=0), np.linalg.norm(along, axis=0))
    loadings = pd.DataFrame(centred.T @ along / np.where(lengths > 1e-9, lengths, np.inf), names, components)
    if isinstance(extractor.method_, LinearDiscriminantAnalysis):
        shares, of = extractor.method_.explained_variance_ratio_, SEPARATION
    else:
        shares, of = _variance_shares(centred, along), VARIANCE
    shown = {name: drawing.shown(name) for name in loadings.index}
    return Components(
        pd.Series(shares, components),
        of,
        loadings,
        shown,
        sample(scores[:, :2], MOST_POINTS),
        sample(drawing.y, MOST_POINTS),
    )


def _variance_shares(features: np.ndarray, components: np.ndarray) -> np.ndarray:
    """How much more of the features each component restores, by least squares. For PCA, its explained variance."""
    basis, triangle = np.linalg.qr(components)
    real = np.abs(triangle.diagonal()) > 1e-8 * np.abs(triangle).max()
    return real * ((basis.T @ features) ** 2).sum(axis=1) / ((features**2).sum() or 1)
