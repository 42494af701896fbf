"""The front page's figure: what came true on the test rows, set against what the model said."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.aliases import is_target_private, shown_class
from stagebook.display.figures import panel, titled_picture
from stagebook.display.labels import wrapped
from stagebook.display.panels import LIGHT
from stagebook.display.words import FEWEST_NAMED, listing, numbers, percent, quoted
from stagebook.language import N_, sentences, tr
from stagebook.scoring.metrics import class_score
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.evaluation.bands import ScoreBands, by_weight, cut_into_bands
from stagebook.supervised.evaluation.classes import in_shown_order, named_class

SIZE = (7.5, 3.2)
TYPE_SIZE = 13
"""A phone shows the figure at half its size."""
MOST_CLASSES = 8
ACROSS = N_("Test rows, from the likeliest to the least likely")
ACROSS_BY_WEIGHT = N_("Test rows by weight, from the likeliest to the least likely")
LEGEND: dict[str, Any] = {"fontsize": TYPE_SIZE, "handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 1.2}


def front_picture(test: Outcome, bands: ScoreBands | None = None) -> dict[str, str] | None:
    """A `title` and the `html`. None where the rows are too few, or the figure would be on a private amount's scale.

    `bands` are the test's, if they are at hand.
    """
    if not test.classes:
        return None if is_target_private() else _amounts_by_band(test)
    return (_rates_by_band(bands or ScoreBands(test)) if test.positive is not None else None) or _classes_found(test)


def _rates_by_band(bands: ScoreBands) -> dict[str, str] | None:
    if (lines := bands.to_frame()).empty:
        return None
    label, rates = named_class(bands.outcome, bands.outcome.positive), lines.event_rate
    decimals = int(bands.usual_rate < 0.05)
    said, usual = [percent(rate, decimals) for rate in rates], percent(bands.usual_rate, decimals)
    alt = tr(
        "The share of test rows that are {label}, from the highest score band to the lowest: {rates}. Of all: {usual}.",
        label=label,
        rates=listing(said, len(said)),
        usual=usual,
    )
    weighted = by_weight(bands.outcome)
    ax = panel(sentences(alt, weighted), SIZE)
    widths = 100 * lines.share.to_numpy()
    middles = np.cumsum(widths) - widths / 2
    ax.bar(middles, rates, widths, color=theme.ACCENT, edgecolor="white", linewidth=2)
    overall = tr("All rows, by weight: {usual}", usual=usual) if weighted else tr("All rows: {usual}", usual=usual)
    ax.axhline(bands.usual_rate, color=theme.CONTRAST, linestyle="--", linewidth=1.3, label=overall)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    for middle, rate, text in zip(middles, rates, said, strict=True):
        ax.annotate(text, (middle, rate), (0, 4), textcoords="offset points", ha="center", size=TYPE_SIZE, bbox=backing)
    ax.set(xlim=(0, 100), ylim=(0, 1.15 * rates.max()), yticks=[])
    ax.set_xticks(range(0, 101, 20), [f"{share}%" for share in range(0, 101, 20)])
    ax.set_xlabel(tr(ACROSS_BY_WEIGHT if weighted else ACROSS))
    ax.spines["left"].set_visible(False)
    ax.figure.legend(loc="outside upper right", **LEGEND)
    return _finished(ax, tr("How many rows are truly {label}, by the model's ranking?", label=label))


def _classes_found(test: Outcome) -> dict[str, str] | None:
    sizes = test.truth[test.weights > 0].value_counts()
    labels = in_shown_order(test, sizes.index[sizes >= FEWEST_NAMED][:MOST_CLASSES])
    if len(labels) < 2:
        return None
    found = {str(shown_class(label)): class_score(test, "recall", label) for label in labels}
    said = [tr("{share} of {label}", share=percent(one.value), label=quoted(name)) for name, one in found.items()]
    ax = panel(
        tr("On the test rows, the model recognises {shares}.", shares=listing(said, len(said))),
        (SIZE[0], 1 + 0.48 * len(found)),
    )
    values, lows, highs = np.array([list(vars(one).values()) for one in found.values()]).T
    places = np.arange(len(found))
    ax.barh(places, values, 0.62, color=LIGHT)
    ax.hlines(places, lows, highs, color=theme.ACCENT, linewidth=2)
    for place, value in enumerate(values):
        ax.text(1.02, place, percent(value), va="center", size=TYPE_SIZE)
    ax.set_yticks(places, wrapped(found, 28))
    ax.set_xticks(ticks := np.linspace(0, 1, 5), [percent(tick) for tick in ticks])
    ax.set(xlim=(0, 1.13), ylim=(len(found) - 0.5, -0.5), xlabel=tr("Test rows given their class, with 95% intervals"))
    ax.tick_params(axis="y", length=0, labelcolor=theme.INK)
    ax.spines["bottom"].set_bounds(0, 1)
    if len(found) < len(sizes):
        return _finished(ax, tr("How often are the {classes} commonest classes recognised?", classes=len(found)))
    return _finished(ax, tr("How often is each class recognised?"))


def _amounts_by_band(test: Outcome) -> dict[str, str] | None:
    bands = cut_into_bands(test, test.predicted)
    if not bands.max():
        return None
    lines = []
    for at in range(bands.max(), -1, -1):
        weights = test.weights * (bands == at)
        means = np.average([test.predicted, test.actual], axis=1, weights=weights)
        lines.append([*means, *np.quantile(test.actual, [0.1, 0.9], weights=weights, method="inverted_cdf")])
    predicted, actual, lows, highs = np.array(lines).T
    target, said = quoted(test.truth.name), numbers([*predicted, *actual])
    alt = tr(
        "The test rows in {bands} bands, from the lowest predictions of {target} to the highest. The mean predictions "
        "are {predicted}, and the true means {actual}.",
        bands=len(lines),
        target=target,
        predicted=listing(said[: len(lines)], len(lines)),
        actual=listing(said[len(lines) :], len(lines)),
    )
    ax, places = panel(alt, SIZE), np.arange(len(lines))
    ax.use_sticky_edges = False
    ax.plot(places, predicted, "_-", color=theme.CONTRAST, markersize=16, mew=2, lw=1, label=tr("Mean prediction"))
    ax.plot(places, actual, "o", color=theme.ACCENT, markersize=7, label=tr("True mean"))
    ax.bar(places, highs - lows, 0.5, lows, color=LIGHT, alpha=0.6, label=tr("Middle 80% of true values"))
    ax.locator_params(axis="y", nbins=7)
    ax.set(xticks=[], xlabel=tr("Test rows in {bands} bands, from low predictions to high", bands=len(lines)))
    ax.grid(axis="y")
    ax.figure.legend(loc="outside upper left", ncols=3, **LEGEND)
    return _finished(ax, tr("How close do the predictions of {target} come?", target=target))


def _finished(ax: Axes, title: str) -> dict[str, str]:
    ax.tick_params(labelsize=TYPE_SIZE)
    ax.xaxis.label.set_fontsize(TYPE_SIZE)
    return titled_picture(title, ax.figure)
