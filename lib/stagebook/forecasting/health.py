"""Checks of series before they are modelled, and a view of how their gaps are filled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.words import count, listing, percent, shorten
from stagebook.findings import Check, Finding
from stagebook.forecasting.charts import WIDE, draw_line, finish
from stagebook.forecasting.regressors import complete, estimate_effects, unexplained
from stagebook.forecasting.scales import NOT_POSITIVE
from stagebook.forecasting.series import Series, which
from stagebook.forecasting.spikes import without_spikes

FEWEST_PERIODS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Gaps(Result):
    series: Sequence[Series]

    @property
    def counts(self) -> list[int]:
        return [int(np.isnan(one.values).sum()) for one in self.series]

    @property
    def check(self) -> Check:
        gapped = [one for one, gaps in zip(self.series, self.counts, strict=True) if gaps]
        share = percent(sum(self.counts) / sum(map(len, self.series)))
        periods = self.series[0].layout.periods(sum(self.counts))
        return _check(
            "missing_periods", gapped, self.series, f"had no value for {periods} ({share}), now interpolated."
        )

    def sentence(self) -> str:
        return self.check.findings[0].message if any(self.counts) else "No training period is missing."

    def evidence(self) -> list[str]:
        if not any(self.counts):
            return []
        worst = self.series[int(np.argmax(self.counts))]
        ax, gaps = panel(f"{worst.title}, with its filled gaps marked", WIDE), np.isnan(worst.values)
        draw_line(ax, worst.times, worst.values)
        ax.scatter(worst.times[gaps], worst.filled()[gaps], s=10, color=theme.CONTRAST, zorder=3)
        ax.set_title(f"Filled values{f' in {shorten(worst.label)}, which has the most' * bool(worst.label)}")
        return [gallery([finish(ax, worst.times)])]


def find_gaps(series: Sequence[Series]) -> Gaps:
    return Gaps(series)


def check_series(series: Sequence[Series]) -> list[Check]:
    """Short, constant and mostly zero series, and spikes."""
    layout = series[0].layout
    enough = max(FEWEST_PERIODS, 2 * layout.horizon, *(2 * season for season in layout.seasons[:1]))
    rules: dict[str, tuple[Callable[[Series], object], str]] = {
        "short_series": (lambda one: len(one) < enough, f"had fewer than {layout.periods(enough)} to learn from."),
        "constant_series": (
            lambda one: len(one) > 1 and np.nanmin(one.values) == np.nanmax(one.values),
            "never changed.",
        ),
        "intermittent_series": (
            lambda one: 0.5 <= np.mean(one.values == 0) < 1,
            "had zero in half of the periods or more.",
        ),
    }
    checks = [_check(code, list(filter(test, series)), series, said) for code, (test, said) in rules.items()]
    spikes = {one.name: find_spikes(one) for one in series}
    spiky, found = [one for one in series if spikes[one.name]], sum(map(len, spikes.values()))
    when = f": {listing(map(layout.axis.label, spikes[series[0].name]), 4)}" if len(series) == 1 else ""
    return [
        *checks,
        _check(
            "spikes", spiky, series, f"had {count(found, 'value')} far from those around, left out of the fit{when}."
        ),
    ]


def check_ends(series: Sequence[Series]) -> Check:
    """Which series stop before the others do."""
    end = max(one.end for one in series)
    said = f"ended before {series[0].layout.axis.label(end - 1)}. Each is forecast from its own end."
    return _check("ended_series", [one for one in series if one.end < end], series, said)


def find_spikes(series: Series) -> list[int]:
    """The positions of the values that models leave out."""
    series = series.recent()
    values, regressors, seasons = series.filled(), complete(series.regressors), series.layout.seasons
    values = unexplained(values, regressors @ estimate_effects(values, regressors, seasons))
    is_spike = (without_spikes(values, seasons) != values) & np.isfinite(series.values)
    return (series.start + np.flatnonzero(is_spike)).tolist()


def describe_signs(series: Sequence[Series]) -> str:
    """What the series' signs allow, in words."""
    lowest = [np.nanmin(one.values) for one in series]
    not_positive = [one for one, low in zip(series, lowest, strict=True) if low <= 0]
    negative = [one for one, low in zip(series, lowest, strict=True) if low < 0]
    forms = "All values are positive, so logarithms and multiplicative seasons are possible."
    if not_positive:
        forms = f"{which(not_positive, series)} can only be additive: {NOT_POSITIVE.replace('it has ', 'there are ')}."
    if not negative:
        return f"{forms} No value is negative, so no forecast will be."
    return f"{forms} {which(negative, series)} had negative values, and may get a negative forecast."


def _check(code: str, some: Sequence[Series], every: Sequence[Series], said: str) -> Check:
    target = every[0].layout.columns.target
    return Check(code, (Finding(code, (target,), f"{which(some, every)} {said}"),) if some else ())
