"""Whether a series keeps one level, and what it takes to make it so."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.figures import gallery, panel
from stagebook.display.words import UNDEFINED, listing, percent
from stagebook.forecasting.arima import STRONG_SEASON
from stagebook.forecasting.charts import draw_line, finish
from stagebook.forecasting.decomposition import decompose
from stagebook.forecasting.scales import NOT_POSITIVE, Scale, choose_scale, measure_swings
from stagebook.forecasting.seasons import seasonal_strength
from stagebook.forecasting.series import Series

FEWEST_TESTED = 12
VERDICTS = {
    (True, True): ("stationary", "it keeps returning to one level. Both tests say so."),
    (False, False): ("not stationary", "its level wanders or trends. Both tests say so."),
    (True, False): ("drifting", "it returns from a shock, but to a level that moves."),
    (False, True): ("undecided", "neither test finds enough evidence."),
}
"""By whether ADF, and whether KPSS, points to a stationary series."""


@dataclass(frozen=True, repr=False)
class Stationarity(Result):
    """The tests' p-values. ADF assumes a wandering series, and KPSS a stationary one. NaN is not tested."""

    adf: float = math.nan
    kpss: float = math.nan

    @property
    def verdict(self) -> str:
        return "not tested" if math.isnan(self.adf) else VERDICTS[self.adf < 0.05, self.kpss > 0.05][0]

    @property
    def written(self) -> tuple[str, str]:
        """KPSS's table runs from 0.01 to 0.1 only."""
        if math.isnan(self.adf):
            return UNDEFINED, UNDEFINED
        kpss = "> 0.1" if self.kpss >= 0.1 else "< 0.01" if self.kpss <= 0.01 else f"{self.kpss:.3f}"
        return "< 0.001" if self.adf < 0.001 else f"{self.adf:.3f}", kpss

    def sentence(self) -> str:
        if math.isnan(self.adf):
            return f"Stationarity is not tested: that takes {FEWEST_TESTED} periods that vary."
        verdict, meaning = VERDICTS[self.adf < 0.05, self.kpss > 0.05]
        subject = "The verdict is" if verdict == "undecided" else "The series is"
        return (
            f"{subject} {verdict}: {meaning} The p-values are {self.written[0]} for ADF and {self.written[1]} for KPSS."
        )


def check_stationarity(values: np.ndarray | pd.Series) -> Stationarity:
    from statsmodels.tsa.stattools import adfuller, kpss

    known = np.asarray(values, float)[np.isfinite(values)]
    if len(known) < FEWEST_TESTED or np.ptp(known) <= 1e-9 * max(abs(known).max(), 1e-3):
        return Stationarity()
    known = (known - known.mean()) / known.std()
    with warnings.catch_warnings(action="ignore"):  # that KPSS's p-value is off the end of its table
        adf = adfuller(known, result_object=True).pvalue
        return Stationarity(
            float(adf), float(kpss(known, nlags=int(4 * (len(known) / 100) ** 0.25), result_object=True).pvalue)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Remedies(Result):
    """`versions` are the series after each remedy. `d` and `D` count the differences that `chosen` takes."""

    versions: dict[str, pd.Series]
    tests: dict[str, Stationarity]
    scale: Scale
    season: int
    chosen: str
    d: int
    D: int

    @property
    def stationary(self) -> pd.Series:
        return self.versions[self.chosen]

    def to_frame(self) -> pd.DataFrame:
        lines = {
            name: vars(test)
            | {"season": seasonal_strength(self.versions[name].to_numpy(), self.season), "verdict": test.verdict}
            for name, test in self.tests.items()
        }
        return pd.DataFrame.from_dict(lines, orient="index").rename_axis("Version")

    def sentence(self) -> str:
        verdict = self.tests[self.chosen].verdict
        if verdict == "not tested":
            return "The series is too short or too regular to be tested."
        steps = [f"the {self.scale}{' transform' * (self.scale.power != 0)}"] * (self.scale.power != 1)
        steps += ["a seasonal difference"] * self.D + ["an ordinary difference"] * self.d
        return f"After {listing(steps)}, the verdict is: {verdict}." if steps else f"The series is {verdict} as it is."

    def evidence(self) -> list[str]:
        lines = self.to_frame()
        lines[["adf", "kpss"]] = [test.written for test in self.tests.values()]
        lines = lines.drop(columns=["season"] * (self.season == 1))
        titles = {"adf": "ADF p", "kpss": "KPSS p", "season": "Season left", "verdict": "Verdict"}
        panels = []
        for name, values in self.versions.items():
            ax = panel(f"The series: {name}", (2.75, 1.6))
            draw_line(ax, values.index.to_numpy(), values.to_numpy(), linewidth=0.8)
            ax.set_title(name[0].upper() + name[1:], fontsize=9)
            panels.append(finish(ax, values.index.to_numpy(), ticks=4))
        ruled_out = [f"No transform is tried, because {NOT_POSITIVE}."] * bool(self.versions["as it is"].min() <= 0)
        return [table(lines.rename(columns=titles), {"Season left": percent}), *ruled_out, gallery(panels)]


def try_remedies(series: Series, transform: str = "auto") -> Remedies:
    """Transforms the series, applies each remedy to that, and chooses the fewest differences that both tests accept."""
    raw, seasons = series.recent().to_pandas(), series.layout.seasons
    values, season = raw.to_numpy(), seasons[0] if seasons and len(raw) >= 2 * seasons[0] else 1
    if transform == "auto":
        transform = "log" if measure_swings(values, seasons).multiplicative else "none"
    scale = choose_scale(values, seasons, transform)
    versions = {"as it is": raw}
    for other in (choose_scale(values, seasons, name) for name in ("log", "box_cox")):
        versions |= {str(other): other.apply(raw)} if str(other) else {}
    scaled = pd.Series(scale.apply(values), raw.index)
    versions["less a moving average"] = scaled - scaled.rolling(season if season > 1 else 5).mean()
    if not (parts := decompose(series).parts).empty:
        versions["decomposition remainder"] = parts["remainder"]
    differenced = {(0, 0): str(scale) or "as it is", (1, 0): "differenced"}
    versions["differenced"] = scaled.diff()
    if season > 1:
        differenced |= {(0, 1): "seasonally differenced", (1, 1): "differenced both ways"}
        versions |= {differenced[0, 1]: scaled.diff(season), differenced[1, 1]: scaled.diff(season).diff()}
    versions = {name: version.dropna() for name, version in versions.items() if version.notna().sum() > 1} or {
        "as it is": raw
    }
    tests = {name: check_stationarity(version) for name, version in versions.items()}
    D = int(seasonal_strength(scaled.to_numpy(), season) > STRONG_SEASON)
    d = int(tests[differenced[0, D]].verdict not in ("stationary", "not tested"))
    return Remedies(versions, tests, scale, season, differenced[d, D], d, D)
