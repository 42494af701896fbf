"""Whether a series keeps one level, and what it takes to make it so."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Result, table
from stagebook.display.figures import gallery, panel
from stagebook.display.words import UNDEFINED, listing, p_value, percent, quoted
from stagebook.forecasting.arma import Orders, kpss_p_value
from stagebook.forecasting.charts import THUMBNAIL, draw_line, format_axes
from stagebook.forecasting.estimation.box_cox import BoxCox, choose_box_cox, swings_grow
from stagebook.forecasting.estimation.seasons import STRONG_SEASON, seasonal_strength
from stagebook.forecasting.exploration.decomposition import PLAIN_WINDOW, decompose
from stagebook.forecasting.exploration.identification import (
    ArimaDesign,
    Autocorrelations,
    arima_design,
    autocorrelations,
    lags_to_read,
)
from stagebook.forecasting.series import TimeSeries
from stagebook.language import N_, NC_, sentences, tr, trc

FEWEST_TESTED = 12
"""On fewer periods, these tests and the autocorrelations could find next to nothing."""
FEWEST_TO_TELL = 50
LONG_ENOUGH = 150
SHORT_ADF_LEVEL = 0.01
"""At 5%, the two tests call 25% of random walks of 12 values stationary, and 10% of those of 36. So no series under
the first length is called so, and one under the second must pass ADF at this level."""
KPSS_LEAST_P = 0.01
KPSS_MOST_P = 0.1
"""The ends of the test's table."""

ORIGINAL = NC_("version", "as it is")
DIFFERENCED = {
    (1, 0): NC_("version", "differenced"),
    (0, 1): NC_("version", "seasonally differenced"),
    (1, 1): NC_("version", "differenced both ways"),
}
"""The names of versions, by their ordinary and seasonal differences."""


class _Verdict(NamedTuple):
    name: str
    sentence: str


VERDICTS = {
    (True, True): _Verdict(
        NC_("stationarity", "stationary"),
        N_("The series is stationary: it keeps returning to one level. Both tests say so."),
    ),
    (False, False): _Verdict(
        NC_("stationarity", "not stationary"),
        N_("The series is not stationary by KPSS, and ADF finds no sign that it returns to one level."),
    ),
    (True, False): _Verdict(
        NC_("stationarity", "drifting"),
        N_("The tests disagree, as they do when a series returns from a shock but to a level that is drifting."),
    ),
    (False, True): _Verdict(
        NC_("stationarity", "undecided"), N_("The verdict is undecided: neither test finds enough evidence.")
    ),
}
"""By whether ADF, and whether KPSS, points to a stationary series."""
TOO_SHORT = _Verdict("undecided", N_("The verdict is undecided: a random walk this short can pass ADF as well."))


@dataclass(frozen=True, repr=False)
class Stationarity(Result):
    """The verdict from two p-values. ADF assumes a unit root, and KPSS a stationary series. NaN is not tested.

    >>> from stagebook import forecasting as fc
    >>> fc.Stationarity(adf=0.99, kpss=0.01).verdict
    'not stationary'
    """

    adf: float = math.nan
    kpss: float = math.nan
    periods: int = LONG_ENOUGH
    """How many were tested. A short series needs more evidence to be called stationary."""

    @property
    def is_tested(self) -> bool:
        """Whether there are p-values."""
        return not math.isnan(self.adf)

    @property
    def is_stationary(self) -> bool:
        """Whether both tests say so, and the series is long enough to believe them."""
        return self._verdict is VERDICTS[True, True]

    @property
    def verdict(self) -> str:
        """One of "stationary", "not stationary", "drifting", "undecided" and "not tested"."""
        return self._verdict.name if self.is_tested else NC_("stationarity", "not tested")

    @property
    def written(self) -> tuple[str, str]:
        """The p-values of ADF and KPSS."""
        if not self.is_tested:
            return UNDEFINED, UNDEFINED
        if self.kpss >= KPSS_MOST_P:
            return p_value(self.adf), f">{p_value(KPSS_MOST_P)}"
        if self.kpss <= KPSS_LEAST_P:
            return p_value(self.adf), f"<{p_value(KPSS_LEAST_P)}"
        return p_value(self.adf), p_value(self.kpss)

    def sentence(self) -> str:
        if not self.is_tested:
            return tr("Stationarity is not tested: that takes {periods} periods that vary.", periods=FEWEST_TESTED)
        adf, kpss = self.written
        figures = tr("The p-values are {adf} for ADF and {kpss} for KPSS.", adf=adf, kpss=kpss)
        return sentences(tr(self._verdict.sentence), figures)

    @property
    def _verdict(self) -> _Verdict:
        is_doubtful = self.periods < FEWEST_TO_TELL or (self.periods < LONG_ENOUGH and self.adf >= SHORT_ADF_LEVEL)
        return TOO_SHORT if self._votes[0] and is_doubtful else VERDICTS[self._votes]

    @property
    def _votes(self) -> tuple[bool, bool]:
        return self.adf < 0.05, self.kpss > 0.05


def is_testable(values: np.ndarray) -> bool:
    return len(values) >= FEWEST_TESTED and bool(np.ptp(values) > 1e-9 * max(abs(values).max(), 1e-3))


def check_stationarity(values: np.ndarray | pd.Series) -> Stationarity:
    from statsmodels.tsa.stattools import adfuller

    known = np.asarray(values, float)[np.isfinite(values)]
    if not is_testable(known):
        return Stationarity()
    known = (known - known.mean()) / known.std()
    lags = int(4 * (len(known) / 100) ** 0.25)  # the shorter rule of Kwiatkowski, Phillips, Schmidt and Shin (1992)
    with warnings.catch_warnings(action="ignore"):  # a series that its own lags explain exactly
        return Stationarity(float(adfuller(known, result_object=True).pvalue), kpss_p_value(known, lags), len(known))


@dataclass(frozen=True, eq=False, repr=False)
class StationarityTransforms(Result):
    """`versions` are the series after each transform. `d` and `D` count the differences that `chosen` takes."""

    versions: dict[str, pd.Series]
    tests: dict[str, Stationarity]
    box_cox: BoxCox
    season: int
    chosen: str
    d: int
    D: int
    _label: str = ""
    """Of the series, if it is one of many."""

    @property
    def original(self) -> pd.Series:
        """The series as it is."""
        return self.versions[ORIGINAL]

    @property
    def stationary(self) -> pd.Series:
        """The chosen version."""
        return self.versions[self.chosen]

    @property
    def lags(self) -> int:
        """How many lags of `stationary` are worth reading. 0 if it is too short or too regular."""
        return lags_to_read(len(self.stationary), self.season) if self.tests[self.chosen].is_tested else 0

    def suggest_orders(self) -> Autocorrelations:
        """Read `order` and `seasonal_order` from the ACF and PACF of `stationary`."""
        return autocorrelations(self.stationary.to_numpy(), self.lags, Orders(d=self.d, D=self.D, season=self.season))

    def arima_design(self, order: Sequence[int], seasonal_order: Sequence[int] | None = None) -> ArimaDesign:
        """The series on the chosen scale, with the differences of (p, d, q) and (P, D, Q) taken."""
        return arima_design(self.original.to_numpy(), self.box_cox, self.season, order, seasonal_order)

    def to_frame(self) -> pd.DataFrame:
        """Each version's p-values, seasonal strength and verdict."""
        lines = {}
        for name, test in self.tests.items():
            strength = seasonal_strength(self.versions[name].to_numpy(), self.season)
            lines[name] = {"adf": test.adf, "kpss": test.kpss, "season": strength, "verdict": test.verdict}
        return pd.DataFrame.from_dict(lines, orient="index").rename_axis("Version")

    def sentence(self) -> str:
        test = self.tests[self.chosen]
        if not test.is_tested:
            return tr("The series is too short or too regular to be tested.")
        steps = []
        if self.box_cox.power == 0:
            steps.append(tr("the logarithm"))
        elif self.box_cox.power != 1:
            steps.append(tr("the {transform} transform", transform=self.box_cox))
        if self.D:
            steps.append(tr("a seasonal difference"))
        if self.d:
            steps.append(tr("an ordinary difference"))
        verdict = trc("stationarity", test.verdict)
        if not steps:
            return tr("With no transform and no difference, the verdict is: {verdict}.", verdict=verdict)
        return tr("After {steps}, the verdict is: {verdict}.", steps=listing(steps), verdict=verdict)

    def evidence(self) -> list[str]:
        lines = self.to_frame().rename(lambda name: trc("version", name)).rename_axis(trc("of a series", "Version"))
        lines["verdict"] = [trc("stationarity", verdict) for verdict in lines["verdict"]]
        lines[["adf", "kpss"]] = [test.written for test in self.tests.values()]
        if self.season == 1:
            lines = lines.drop(columns="season")
        titles = {"adf": tr("ADF p"), "kpss": tr("KPSS p"), "season": tr("Season left"), "verdict": tr("Verdict")}
        shown: list[str] = [table(lines.rename(columns=titles), {titles["season"]: percent})]
        if self._label:
            shown.insert(
                0,
                tr(
                    "This stage examines {series}. The models search each series' own orders.",
                    series=quoted(self._label),
                ),
            )
        if self.original.min() <= 0:
            shown.append(
                tr(
                    "No transform is tried, because it has zeros or negative values, which rule out logarithms and "
                    "multiplicative seasons."
                )
            )
        return [*shown, gallery(map(self._thumbnail, self.versions))]

    def _thumbnail(self, name: str) -> Axes:
        version, title = self.versions[name], trc("version", name)
        ax = panel(tr("The series: {version}", version=title), THUMBNAIL)
        draw_line(ax, version.index.to_numpy(), version.to_numpy(), linewidth=0.8)
        ax.set_title(title[0].upper() + title[1:], fontsize=9)
        return format_axes(ax, version.index.to_numpy(), ticks=4)


def make_stationary(series: TimeSeries, transform: str = "auto") -> StationarityTransforms:
    """Transforms the series, detrends it in several ways, and picks the fewest differences that both tests accept."""
    original = series.recent().to_pandas()
    values = original.to_numpy()
    seasons = series.layout.seasons
    season = series.layout.first_season if len(values) >= 2 * series.layout.first_season else 1
    if transform == "auto":
        transform = "log" if swings_grow(values, seasons) else "none"
    box_cox = choose_box_cox(values, seasons, transform)
    scaled = pd.Series(box_cox.apply(values), original.index)

    tried: dict[str, pd.Series] = {}
    for name in ("log", "box_cox"):
        other = choose_box_cox(values, seasons, name)
        if other.power != 1:
            tried[str(other)] = pd.Series(other.apply(values), original.index, name=original.name)
    tried[NC_("version", "less a moving average")] = (
        scaled - scaled.rolling(season if season > 1 else PLAIN_WINDOW).mean()
    )
    parts = decompose(series).parts
    if not parts.empty:
        tried[NC_("version", "decomposition remainder")] = parts["remainder"]
    tried[DIFFERENCED[1, 0]] = scaled.diff()
    if season > 1:
        tried[DIFFERENCED[0, 1]] = scaled.diff(season)
        tried[DIFFERENCED[1, 1]] = scaled.diff(season).diff()
    versions = {ORIGINAL: original} | {name: one.dropna() for name, one in tried.items() if one.count() > 1}
    tests = {name: check_stationarity(version) for name, version in versions.items()}

    by_differences = DIFFERENCED | {(0, 0): ORIGINAL if box_cox.power == 1 else str(box_cox)}
    D = int(seasonal_strength(scaled.to_numpy(), season) > STRONG_SEASON)
    test = tests[by_differences[0, D]]
    d = int(test.is_tested and not all(test._votes))
    return StationarityTransforms(versions, tests, box_cox, season, by_differences[d, D], d, D, series.label)
