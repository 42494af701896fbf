"""The front page's figure: each row's score against its place in the table, with the strangest named."""

from stagebook.anomaly.flags import Flags
from stagebook.compute.rows import sample
from stagebook.display import theme
from stagebook.display.figures import panel, titled_picture
from stagebook.display.labels import wrapped
from stagebook.display.words import listing
from stagebook.language import sentences, tr
from stagebook.privacy.vocabulary import shown_feature

MOST_DOTS = 3000
"""Of the flagged rows, and of the others. More would only overprint each other."""
MARKERS = "*Ds"
"""For the strangest rows."""
TYPE_SIZE = 12
"""A phone shows the figure at two thirds of its size."""


def flags_picture(flags: Flags) -> dict[str, str] | None:
    """It shows row numbers, scores and the names of columns, and no value."""
    if not flags.reasons:
        return None
    scores, named = flags.scores, list(flags.reasons)[: len(MARKERS)]
    strangest = tr("The strangest: {rows}.", rows=listing(tr("row {row}", row=row) for row in named))
    ax = panel(
        sentences(tr("Each row's anomaly score against its row number."), flags.sentence(), strangest), (7.5, 3.2)
    )
    flagged, ordinary = scores[scores > flags.cut].drop(named), scores[scores <= flags.cut]
    for rows, colour, size in ((ordinary, theme.BASELINE, 7), (flagged, theme.CONTRAST, 22)):
        drawn = sample(rows, MOST_DOTS)
        ax.scatter(drawn.index, drawn, size, colour, linewidths=0)
    for row, marker, label in zip(named, MARKERS, _labels(flags, named), strict=False):
        size = 170 if marker == "*" else 55
        ax.scatter(row, scores[row], size, theme.CONTRAST, marker=marker, edgecolors=theme.INK, label=label)
    ax.axhline(flags.cut, color=theme.INK, linestyle="--", linewidth=1, label=tr("flagged above this"))
    is_sampled = max(len(flagged), len(ordinary)) > MOST_DOTS
    ax.set_xlabel(tr("row number (a sample of the rows)") if is_sampled else tr("row number"), fontsize=TYPE_SIZE)
    ax.set_ylabel(tr("anomaly score"), fontsize=TYPE_SIZE)
    ax.tick_params(labelsize=TYPE_SIZE)
    ax.locator_params(nbins=4)
    ax.locator_params(axis="x", integer=True)
    ax.figure.legend(loc="outside right upper", fontsize=TYPE_SIZE, handlelength=1.2, handletextpad=0.5)
    return titled_picture(tr("Where in the table are the flagged rows?"), ax.figure)


def _labels(flags: Flags, rows: list[int]) -> list[str]:
    """Each row's number, over the column of its first reason."""
    columns = dict(zip(flags.blamed.index, wrapped(flags.blamed.index, 22), strict=True))
    firsts = ([columns[shown_feature(one.attribute.column)] for one in flags.reasons[row][:1]] for row in rows)
    return ["\n".join([tr("row {row}", row=row), *first]) for row, first in zip(rows, firsts, strict=True)]
