"""The front page's figure: what each policy would change, against today's practice."""

from collections.abc import Mapping, Sequence
from typing import Any

from stagebook.display import theme
from stagebook.display.figures import panel, titled_picture
from stagebook.display.intervals import draw_intervals
from stagebook.display.labels import wrapped
from stagebook.display.words import listing
from stagebook.language import N_, tr
from stagebook.policy.actions import Actions
from stagebook.scoring.intervals import Score

TITLE = N_("How does each policy compare with today's practice?")
ALT = N_("Each policy's change in {target} against today's practice, on the {rows}: {changes}.")
AXES = {1: N_("Change in {target}"), 100: N_("Change in {target}, in points")}
"""By the scale of a difference."""
CAPTIONS = {
    1: N_("After any costs, with 95% intervals. Further right is better."),
    -1: N_("After any costs, with 95% intervals. Further left is better."),
}
WIDTH, TYPE_SIZE = 6.6, 12
"""In inches and points. A phone shows the figure at half its size."""


def gains_picture(actions: Actions, changes: Mapping[str, Score], colours: Sequence[str], rows: str) -> dict[str, str]:
    """`changes` are by title, and `rows` says in words where they were measured."""
    said = [tr("{policy}: {change}", policy=title, change=actions.with_interval(one)) for title, one in changes.items()]
    alt = tr(ALT, target=actions.reward_name, rows=rows, changes=listing(said, len(said)))
    ax = panel(alt, (WIDTH, 1.3 + 0.44 * len(changes)))
    draw_intervals(ax, {title: one.mapped(lambda x: actions.scale * x) for title, one in changes.items()}, colours)
    ax.axvline(0, color=theme.INK, linewidth=0.8)
    above: dict[str, Any] = {
        "xytext": (0, 4),
        "textcoords": "offset points",
        "ha": "center",
        "size": TYPE_SIZE,
        "color": theme.MUTED,
    }
    ax.annotate(tr("Today's practice"), (0, 1), xycoords=("data", "axes fraction"), **above)
    label = wrapped([tr(AXES[actions.scale], target=actions.reward_name)], 60, 3)[0]
    ax.figure.supxlabel(f"{label}\n{tr(CAPTIONS[actions.sign])}", fontsize=TYPE_SIZE, color=theme.MUTED)
    ax.tick_params(labelsize=TYPE_SIZE)
    ax.locator_params(axis="x", nbins=6, min_n_ticks=4)
    return titled_picture(tr(TITLE), ax.figure)
