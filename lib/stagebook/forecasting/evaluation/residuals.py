"""Whether a model's residuals, its one-step errors, are still autocorrelated."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.words import p_value
from stagebook.forecasting.charts import SMALL, draw_line, format_axes
from stagebook.forecasting.estimation.seasons import LONG_SEASON
from stagebook.forecasting.evaluation.backtesting import Backtest
from stagebook.forecasting.exploration.identification import draw_lags
from stagebook.forecasting.exploration.stationarity import FEWEST_TESTED
from stagebook.forecasting.paths import NORMAL_95
from stagebook.forecasting.series import TimeSeries
from stagebook.language import sentences, tr

PLAIN_LAGS = 10
RESIDUALS_PER_LAG = 5
"""Ten lags or two seasons, but at most a fifth of the residuals: the rule of Hyndman and Athanasopoulos."""
FEWEST_TO_CLEAR = 60
"""With fewer residuals, the test would often miss even an autocorrelation of 0.5."""


class LjungBox(NamedTuple):
    lags: int
    p: float
    """NaN if the residuals are too few, or do not vary."""


@dataclass(frozen=True, eq=False, repr=False)
class ResidualDiagnostics(Result):
    """`residuals` are those of the `focus`, up to its origin. `tests` has the test of every series."""

    focus: TimeSeries
    residuals: np.ndarray
    tests: Mapping[str, LjungBox]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(dict(self.tests), orient="index", columns=["lags", "p"]).rename_axis("series")

    def to_dict(self) -> dict[str, float | None]:
        """For `summary.json`."""
        p = self.tests[self.focus.label].p
        return {"ljung_box_p": float(f"{p:.4g}"), "share_with_pattern": round(float(self._rejected.mean()), 4)}

    def sentence(self) -> str:
        rejected = self._rejected
        if len(rejected) < 2:
            return self._focus_sentence()
        found = tr(
            "The test finds a pattern in {found:,} of the {series:,} series tested; chance would give one in twenty.",
            found=int(rejected.sum()),
            series=len(rejected),
        )
        return sentences(found, self._focus_sentence())

    def evidence(self) -> list[str]:
        lags, p = self.tests[self.focus.label]
        if math.isnan(p):
            return []
        times = self.focus.times[-len(self.residuals) :]
        course = panel(tr("The one-step errors over time"), SMALL)
        draw_line(course, times, self.residuals, linewidth=0.8)
        course.set_title(tr("One-step errors"))
        format_axes(course, times, ticks=6)
        band = NORMAL_95 / np.isfinite(self.residuals).sum() ** 0.5
        correlogram = draw_lags(panel(tr("The errors' ACF"), SMALL), _acf(self.residuals, lags), band, tr("Their ACF"))
        return [gallery([course, correlogram])]

    @property
    def _rejected(self) -> pd.Series:
        """For each series that was tested, whether it has autocorrelation."""
        return self.to_frame()["p"].dropna() < 0.05

    def _focus_sentence(self) -> str:
        lags, p = self.tests[self.focus.label]
        title = self.focus.title
        if math.isnan(p):
            return tr("{title} has too few errors that vary to be tested.", title=title)
        if p < 0.05:
            return tr(
                "The errors for {title} still hold a pattern, so the next few periods might be forecast better "
                "(Ljung-Box over {lags} lags, p-value {p}).",
                title=title,
                lags=lags,
                p=p_value(p),
            )
        if (size := int(np.isfinite(self.residuals).sum())) < FEWEST_TO_CLEAR:
            return tr(
                "The {size} errors for {title} are too few to tell whether a pattern is left (Ljung-Box over {lags} "
                "lags, p-value {p}).",
                size=size,
                title=title,
                lags=lags,
                p=p_value(p),
            )
        return tr(
            "The errors for {title} look like noise (Ljung-Box over {lags} lags, p-value {p}).",
            title=title,
            lags=lags,
            p=p_value(p),
        )


def diagnose_residuals(backtest: Backtest, label: str, focus: TimeSeries) -> ResidualDiagnostics:
    """Of the candidate with this label, as it was fitted at each series' last origin."""
    last, tests = {}, {}
    for window, fits in zip(backtest.windows, backtest.fits, strict=True):
        last[window.series.label] = window, fits[label]
    for name, (window, fit) in last.items():
        tests[name] = ljung_box(fit.residuals, window.series.layout.seasons, fit.scale)
    window, fit = last.get(focus.label) or next(iter(last.values()))
    return ResidualDiagnostics(window.series.head(window.origin), fit.residuals, tests)


def ljung_box(residuals: np.ndarray, seasons: tuple[int, ...], scale: float) -> LjungBox:
    size = int(np.isfinite(residuals).sum())
    wanted = 2 * seasons[0] if seasons and seasons[0] <= LONG_SEASON else PLAIN_LAGS
    lags = min(wanted, size // RESIDUALS_PER_LAG)
    if size < FEWEST_TESTED or not np.linalg.norm(_centred(residuals)) > 1e-6 * scale * math.sqrt(size):
        return LjungBox(lags, math.nan)
    statistic = size * (size + 2) * (_acf(residuals, lags) ** 2 / (size - np.arange(1, lags + 1))).sum()
    return LjungBox(lags, float(chdtrc(lags, statistic)))


def _acf(residuals: np.ndarray, lags: int) -> np.ndarray:
    """From lag 1."""
    centred = _centred(residuals)
    covariances = np.correlate(np.concatenate([centred, np.zeros(lags)]), centred)
    return covariances[1:] / covariances[0]


def _centred(residuals: np.ndarray) -> np.ndarray:
    """A missing residual counts as the mean, so that the lags stay true."""
    known = np.isfinite(residuals)
    return np.where(known, residuals - residuals[known].mean(), 0)
