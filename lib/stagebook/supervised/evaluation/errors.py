"""Where predictions go wrong: the confusion matrix and curves in classification, the residuals in regression."""

from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, precision_recall_curve, roc_curve

from stagebook.display import theme
from stagebook.display.aliases import is_target_private, shown_class
from stagebook.display.blocks import Result
from stagebook.display.figures import SHADES, gallery, panel
from stagebook.display.labels import told_apart, width_of, wrapped
from stagebook.display.panels import LEGEND
from stagebook.display.words import (
    FEWEST_NAMED,
    MOST_QUOTED,
    count,
    listing,
    model_name,
    numbers,
    percent,
    quoted,
)
from stagebook.language import N_, sentences, tr
from stagebook.scoring.metrics import PER_CLASS, row_losses
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import row_numbers
from stagebook.supervised.evaluation.classes import in_shown_order
from stagebook.supervised.selection.cross_validation import BASELINE

SQUARE = (2.9, 2.75)
MOST_CLASSES_DRAWN = 12
MOST_CURVES = 6
MOST_POINTS = 1500
LEGEND_WIDTH, SHORT_LABEL = 38, 12
CURVE_LEGEND: dict[str, Any] = {**LEGEND, "handlelength": 1.5, "labelspacing": 0.35}
LETTER_WIDTH, LINE_HEIGHT = 0.075, 0.16
"""In inches, of a tick's type."""
CURVES = {
    "roc_auc": (N_("ROC curve"), N_("Share of others flagged"), N_("Recall")),
    "average_precision": (N_("Precision and recall"), N_("Recall"), N_("Precision")),
}
"""The title, and what runs across and up."""
SCATTERS = {
    "actual": N_("Truth and prediction: truth against the prediction, for {rows}"),
    "residual": N_("Residuals: truth − prediction against the prediction, for {rows}"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Confusion(Result):
    outcome: Outcome

    def to_frame(self) -> pd.DataFrame:
        """Counts of rows: a line per true class, a column per predicted one."""
        classes = list(self.outcome.classes)
        counts = confusion_matrix(self.outcome.actual, self.outcome.decided, labels=range(len(classes)))
        return pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))

    def curve(self, name: str, label: str) -> pd.DataFrame:
        """The `x` and `y` of a class's `roc_auc` or `average_precision` curve, against all other classes."""
        at = self.outcome.classes.index(label)
        given = (self.outcome.actual == at, self.outcome.predicted[:, at])
        if name == "roc_auc":
            x, y, _ = roc_curve(*given, sample_weight=self.outcome.weights)
        else:
            y, x, _ = precision_recall_curve(*given, sample_weight=self.outcome.weights, drop_intermediate=True)
        return pd.DataFrame({"x": x, "y": y})

    def sentence(self) -> str:
        counts = self._as_shown()
        mistakes = counts.mask(np.eye(len(counts), dtype=bool), 0).stack()
        rows = count(len(self.outcome), "row")
        if not mistakes.any():
            return tr("The class is right for every row, of {rows}.", rows=rows)
        if np.ptp(self.outcome.weights):
            total = tr(
                "Leaving the weights aside, the class is wrong for {wrong:,} of {rows}.",
                wrong=mistakes.sum(),
                rows=rows,
            )
        else:
            total = tr("The class is wrong for {wrong:,} of {rows}.", wrong=mistakes.sum(), rows=rows)
        if (mistakes == mistakes.max()).sum() > 1:
            commonest = N_("No mistake is commoner than taking {true} for {predicted} ({rows}).")
        else:
            commonest = N_("The commonest mistake is to take {true} for {predicted} ({rows}).")
        true, predicted = map(quoted, told_apart(mistakes.idxmax(), MOST_QUOTED))
        return sentences(total, tr(commonest, true=true, predicted=predicted, rows=count(mistakes.max(), "row")))

    def evidence(self) -> list[str]:
        counts = self.outcome.truth.value_counts()
        labels = [self.outcome.positive] if self.outcome.positive else list(counts.index[:MOST_CURVES])
        drawable = in_shown_order(self.outcome, (one for one in labels if 0 < counts.get(one, 0) < len(self.outcome)))
        curves = [partial(self._curves, name, drawable) for name in CURVES if drawable]
        return [gallery([self._matrix, *curves])]

    def _as_shown(self) -> pd.DataFrame:
        order = in_shown_order(self.outcome, self.outcome.classes)
        return self.to_frame().loc[order, order].rename(index=shown_class, columns=shown_class)

    def _matrix(self) -> Any:
        counts = self._as_shown()
        largest = counts.index.isin(counts.sum(axis=1).nlargest(MOST_CLASSES_DRAWN).index)
        shown = counts.loc[largest, largest]
        labels = _matrix_labels(list(map(str, shown.index)))
        ax = panel(sentences(tr("Confusion matrix."), self.sentence()), labels.size)
        shares = shown.div(counts.sum(axis=1)[largest].clip(lower=1), axis=0).to_numpy()
        ax.pcolormesh(shares, cmap=SHADES, vmin=0, vmax=1.6, edgecolor="white", linewidth=1.5)
        for (line, column), rows in np.ndenumerate(shown.to_numpy()):
            colour = "white" if shares[line, column] > 0.5 else theme.INK
            ax.text(column + 0.5, line + 0.5, f"{rows:,}", ha="center", va="center", color=colour, fontsize=9)
        ticks = np.arange(len(shown)) + 0.5
        slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if labels.is_slanted else {}
        ax.set_xticks(ticks, labels.under, **slant)
        ax.set_yticks(ticks, labels.beside)
        title = (
            tr("Confusion matrix")
            if largest.all()
            else tr("Confusion: {classes} largest classes", classes=largest.sum())
        )
        ax.set(title=title, xlabel=tr("Predicted"), ylabel=tr("True"), ylim=(len(shown), 0))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        return ax

    def _curves(self, name: str, labels: list[str]) -> Any:
        title, across, up = map(tr, CURVES[name])
        areas = {label: PER_CLASS[name](self.outcome, self.outcome.classes.index(label)).value for label in labels}
        said = [tr("{area:.3f} for {label}", area=area, label=shown_class(label)) for label, area in areas.items()]
        entries = wrapped(map(shown_class, labels), LEGEND_WIDTH)
        abreast = 2 if _widest(entries) <= SHORT_LABEL else 1
        below = LINE_HEIGHT * sum(1 + entry.count("\n") for entry in entries[::abreast])
        alt = tr("{title}, with area {areas}", title=title, areas=listing(said, MOST_CURVES))
        ax = panel(alt, (SQUARE[0], SQUARE[1] + below))
        steps = "default" if name == "roc_auc" else "steps-post"
        lines = [ax.plot(*self.curve(name, label).to_numpy().T, drawstyle=steps)[0] for label in labels]
        if name == "roc_auc" or len(labels) == 1:
            share = np.average(self.outcome.truth == labels[0], weights=self.outcome.weights)
            guess = [0, 1] if name == "roc_auc" else [share] * 2
            lines += ax.plot([0, 1], guess, "--", color=theme.BASELINE, linewidth=1)
        ax.figure.legend(lines, [*entries, model_name(BASELINE)][: len(lines)], ncols=abreast, **CURVE_LEGEND)
        ax.set(title=title, xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        return ax


class _Labels(NamedTuple):
    """Of a confusion matrix's lines and columns, with the size of the figure that they need."""

    beside: list[str]
    under: list[str]
    is_slanted: bool
    size: tuple[float, float]


def _matrix_labels(classes: list[str]) -> _Labels:
    """Labels that are wider than a column are wrapped, or slanted if they are short, or else given a letter each."""
    cell = max(0.36, 2.0 / len(classes))
    room, widest = int(cell / LETTER_WIDTH) - 1, _widest(classes)
    beside = under = wrapped(classes, max(room, SHORT_LABEL), 4)
    is_slanted = room < widest <= SHORT_LABEL
    if not is_slanted and _widest(under) > room:
        under = list(ascii_uppercase[: len(classes)])
        beside = [f"{label} ({letter})" for label, letter in zip(wrapped(classes, 24), under, strict=True)]
    below = 0.7 * LETTER_WIDTH * widest if is_slanted else LINE_HEIGHT * max(1 + one.count("\n") for one in under)
    side = cell * len(classes)
    return _Labels(beside, under, is_slanted, (side + 0.4 + LETTER_WIDTH * _widest(beside), side + 0.5 + below))


def _widest(labels: list[str]) -> int:
    return max(width_of(line) for label in labels for line in label.split("\n"))


@dataclass(frozen=True, eq=False, repr=False)
class Residuals(Result):
    outcome: Outcome

    def to_frame(self) -> pd.DataFrame:
        actual, predicted = self.outcome.actual, self.outcome.predicted
        return pd.DataFrame({"actual": actual, "predicted": predicted, "residual": actual - predicted})

    def sentence(self) -> str:
        residual = self.to_frame().residual
        weights = self.outcome.weights
        half, most = numbers(np.quantile(residual.abs(), [0.5, 0.9], weights=weights, method="inverted_cdf"))
        low, high = (percent(np.average(side, weights=weights)) for side in (residual > 0, residual < 0))
        if np.ptp(weights):
            return tr(
                "By weight, half of the predictions are within {half} of the truth, and nine in ten within {most}. "
                "{low} are too low, and {high} too high.",
                half=half,
                most=most,
                low=low,
                high=high,
            )
        return tr(
            "Half of the predictions are within {half} of the truth, and nine in ten within {most}. {low} are "
            "too low, and {high} too high.",
            half=half,
            most=most,
            low=low,
            high=high,
        )

    def evidence(self) -> list[str]:
        rows = self.to_frame()
        drawn = rows.sample(MOST_POINTS, random_state=0) if len(rows) > MOST_POINTS else rows
        ends = [rows.predicted.min(), rows.predicted.max()]
        fit = _scatter(drawn, "actual", tr("Truth and prediction"), tr("Truth"))
        fit.plot(ends, ends, "--", color=theme.INK, linewidth=1)
        left = _scatter(drawn, "residual", tr("Residuals"), tr("Truth − prediction"))
        left.axhline(0, linestyle="--", color=theme.INK, linewidth=1)
        spread = panel(sentences(tr("Histogram of the residuals."), self.sentence()), SQUARE)
        residuals = rows.residual
        if is_target_private():  # a bar far out would be one row's own
            ordered = np.sort(residuals)
            residuals = residuals.clip(*sorted([ordered[:FEWEST_NAMED][-1], ordered[-FEWEST_NAMED:][0]]))
        spread.hist(residuals, bins=min(30, max(5, len(rows) // 5)), color=theme.ACCENT, edgecolor="white")
        spread.set(title=tr("Spread of the residuals"), xlabel=tr("Truth − prediction"), ylabel=tr("Rows"))
        spread.locator_params(axis="x", nbins=3)
        sampled = (
            [tr("The dots are a random {rows:,} of the rows.", rows=MOST_POINTS)] if len(drawn) < len(rows) else []
        )
        if is_target_private():  # each dot would give a row's own value
            return [
                gallery([spread]),
                tr("The outer bars hold the {rows} furthest rows on each side.", rows=FEWEST_NAMED),
            ]
        return [gallery([fit, left, spread]), *sampled]


def _scatter(rows: pd.DataFrame, column: str, title: str, up: str) -> Any:
    ax = panel(tr(SCATTERS[column], rows=count(len(rows), "row")), SQUARE)
    ax.scatter(rows.predicted, rows[column], s=9, alpha=0.45, linewidths=0, color=theme.ACCENT)
    ax.set(title=title, xlabel=tr("Prediction"), ylabel=up)
    ax.locator_params(axis="x", nbins=3)
    return ax


def study_errors(outcome: Outcome) -> Confusion | Residuals:
    return Confusion(outcome) if outcome.classes else Residuals(outcome)


def worst_first(outcome: Outcome, ids: pd.DataFrame) -> pd.DataFrame:
    """A line per row, the largest loss first. `ids` holds the identifier columns, by row number."""
    once = outcome.once_per_row()
    predicted = once.predicted
    columns: dict[str, Any] = {"truth": once.truth.to_numpy(), "prediction": predicted}
    if once.classes:
        columns["prediction"] = np.array(once.classes)[once.decided]
        columns |= {f"probability_{label}": predicted[:, at] for at, label in enumerate(once.classes)}
    if once.bounds is not None:
        columns |= {"low": once.bounds[:, 0], "high": once.bounds[:, 1]}
    lines = pd.DataFrame(columns | {"loss": row_losses(once)}, row_numbers(once.truth))
    lines = pd.concat([ids.loc[lines.index], lines], axis="columns").rename_axis("row")
    return lines.iloc[np.argsort(-row_losses(once), kind="stable")].reset_index(allow_duplicates=True)
