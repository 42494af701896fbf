"""The front page's figure: how far the separate models lead the pooled one, in all and for each value."""

from collections.abc import Mapping
from typing import Any

from stagebook.display import theme
from stagebook.display.figures import panel, titled_picture
from stagebook.display.intervals import draw_intervals
from stagebook.display.labels import wrapped
from stagebook.display.measures import measure
from stagebook.display.words import count, listing, quoted
from stagebook.language import N_, sentences, tr
from stagebook.scoring.intervals import Score

TITLE = N_("Where do separate models beat the pooled one?")
ALT = N_("The separate models' lead over the pooled one in {score}, by {column}: {leads}.")
CAPTION = N_("On the sealed rows, with 95% intervals. The values' are widened for their number.")
SOME = N_("Of {values}, the {drawn} with the most rows are drawn.")
MOST_VALUES = 8
TYPE_SIZE = 12
"""A phone shows the figure at half its size."""
COLOURS = {"better": theme.ACCENT, "worse": theme.CONTRAST}
"""By the conclusion. Any other is grey."""


def leads_picture(summary: Mapping[str, Any]) -> dict[str, str] | None:
    """None where the models were not paired, or the verdict is withheld."""
    whole, entries = summary["separate"], summary["each"]
    if not _is_shown(whole):
        return None
    paired = [label for label, entry in entries.items() if _is_shown(entry.get("against_pooled", {}))]
    largest = sorted(paired, key=lambda label: -entries[label]["rows"])[:MOST_VALUES]
    contests = {label: entries[label]["against_pooled"] for label in paired if label in largest}
    contests[tr("All together")] = whole
    kind, leads = measure(whole["metric"]), {label: Score.from_dict(one["lead"]) for label, one in contests.items()}
    said = [tr("{subject}: {said}", subject=label, said=kind.write_change(lead.value)) for label, lead in leads.items()]
    alt = tr(ALT, score=kind.inline, column=quoted(whole["column"]), leads=listing(said, len(said)))

    ax = panel(alt, (7.0, 1.6 + 0.45 * len(leads)))
    draw_intervals(ax, leads, [COLOURS.get(one["conclusion"], theme.MUTED) for one in contests.values()])
    ax.axvline(0, color=theme.INK, linewidth=0.8)
    ax.axhline(len(leads) - 1.5, color=theme.BASELINE, linewidth=0.6)
    reach = max(map(abs, ax.get_xlim()))
    ax.set_xlim(-reach, reach)
    for side, text in {"left": tr("← Pooled is better"), "right": tr("Separate is better →")}.items():
        ax.set_title(text, loc=side, fontsize=TYPE_SIZE, fontweight="normal", color=theme.MUTED)  # type: ignore[arg-type]
    ax.set_xlabel(tr("Lead in {score}", score=kind.inline), fontsize=TYPE_SIZE)
    ax.xaxis.set_major_formatter(lambda lead, _: kind.write_change(round(lead, 12)))
    ax.locator_params(axis="x", nbins=5)
    ax.tick_params(labelsize=TYPE_SIZE)
    some = tr(SOME, values=count(len(paired), "value"), drawn=len(largest)) if len(largest) < len(paired) else ""
    ax.figure.supxlabel(wrapped([sentences(tr(CAPTION), some)], 74, 3)[0], fontsize=TYPE_SIZE, color=theme.MUTED)
    return titled_picture(tr(TITLE), ax.figure)


def _is_shown(contest: Mapping[str, Any]) -> bool:
    return contest.get("lead", {}).get("value") is not None and contest["conclusion"] != "withheld"
