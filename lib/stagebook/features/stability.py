"""How often each column is selected when the rows change."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from stagebook.compute.fitting import fit
from stagebook.compute.parallel import parallel_map
from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import canvas, panel, picture
from stagebook.display.labels import wrapped
from stagebook.display.made_names import made_name
from stagebook.display.words import count, names
from stagebook.features.lineage import steps_of
from stagebook.features.overview import PipelineDrawing
from stagebook.features.select import Selector
from stagebook.language import N_, sentences, tr
from stagebook.privacy.vocabulary import aliased_feature
from stagebook.splitting.folds import inner_folds

MOST_BARS = 25
ALT = N_("In how many folds each column is selected")


@dataclass(frozen=True, eq=False, repr=False)
class SelectionCounts(Result):
    """For each column, whether it is `kept` on all the rows, and in how many of the `folds` it is `chosen`."""

    selector: Selector
    counts: pd.DataFrame
    folds: int

    def to_frame(self) -> pd.DataFrame:
        return self.counts

    def sentence(self) -> str:
        kept = self.counts[self.counts["kept"]]
        method, columns = self.selector.method, count(len(self.counts), "column")
        if hasattr(self.selector, "fits_"):
            found = tr(
                "Selection by {method} keeps {kept:,} of {columns}, after {fits}.",
                method=method,
                kept=len(kept),
                columns=columns,
                fits=count(self.selector.fits_, "fit"),
            )
        else:
            found = tr(
                "Selection by {method} keeps {kept:,} of {columns}.", method=method, kept=len(kept), columns=columns
            )
        if not self.folds:
            return sentences(
                found,
                tr(
                    "The rows are too few to tell how steady that choice is.",
                ),
            )
        steady = kept.index[kept["chosen"] == self.folds]
        if not len(steady):
            return sentences(
                found, tr("None of them is chosen in all {folds} folds, so the choice may be chance.", folds=self.folds)
            )
        return sentences(
            found,
            tr("Chosen in all {folds} folds: {columns}.", folds=self.folds, columns=names(map(made_name, steady), 6)),
        )

    def evidence(self) -> list[str]:
        if not self.folds:
            return []
        rest = int((self.counts["chosen"].iloc[MOST_BARS:] > 0).sum())
        drawn = picture(self.plot(panel(tr(ALT), self._size())).figure)
        return [
            drawn,
            tr("Not drawn: {columns} that some fold chose.", columns=count(rest, "more column")) if rest else "",
        ]

    def plot(self, ax: Any = None) -> Any:
        ax = canvas(ax, tr(ALT), self._size())
        shown = self.counts.head(MOST_BARS)
        colours = [theme.ACCENT if kept else theme.BASELINE for kept in shown["kept"]]
        ax.barh(range(len(shown)), shown["chosen"], 0.6, color=colours)
        ax.set_yticks(range(len(shown)), wrapped(map(made_name, shown.index), 26))
        ax.set(xticks=range(self.folds + 1), ylim=(len(shown) - 0.5, -0.5))
        ax.set_xlabel(tr("folds that chose the column\n(grey: not kept on all the rows)"))
        ax.tick_params(axis="y", length=0, labelcolor=theme.INK, labelsize=8.5)
        return ax

    def _size(self) -> tuple[float, float]:
        return 4.4, 0.9 + 0.29 * min(len(self.counts), MOST_BARS)


def count_selections(
    drawing: PipelineDrawing, folds: int = 5, *, seed: int = 0, jobs: int | None = None
) -> SelectionCounts | None:
    """Refits the pipeline in each fold. None if it selects nothing."""
    if not (selectors := drawing.steps(Selector)):
        return None
    X, y = drawing.X, drawing.y
    selector = selectors[0]
    calls = [(drawing.fitted, X.iloc[fitted], y.iloc[fitted]) for fitted, _ in inner_folds(y, folds, seed)]
    chosen = pd.Series(
        [name for kept in parallel_map(_kept, calls, jobs=jobs, cells=X.size) for name in kept], dtype="str"
    )
    counts = pd.DataFrame({"kept": selector.kept_}, pd.Index(selector.columns_, name="column"))
    counts["chosen"] = chosen.value_counts().reindex(counts.index, fill_value=0)
    counts = counts.sort_values(["chosen", "kept"], ascending=False).rename(index=aliased_feature)
    return SelectionCounts(selector, counts, len(calls))


def _kept(pipeline: Any, X: pd.DataFrame, y: pd.Series) -> list[str]:
    selector = next(step for _, step in steps_of(fit(pipeline, X, y)) if isinstance(step, Selector))
    return selector.columns_[selector.kept_].tolist()
