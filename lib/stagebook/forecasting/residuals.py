"""Whether a model's one-step errors still hold a pattern."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.words import percent
from stagebook.forecasting.backtesting import Backtest
from stagebook.forecasting.charts import SMALL, draw_line, finish
from stagebook.forecasting.correlations import draw_lags
from stagebook.forecasting.seasons import LONG
from stagebook.forecasting.series import Series
from stagebook.forecasting.stationarity import FEWEST_TESTED


@dataclass(frozen=True, eq=False, repr=False)
class Residuals(Result):
    """`errors` are those of the `focus`, up to its origin. `tests` has Ljung-Box's test of every series' errors."""

    focus: Series
    errors: np.ndarray
    tests: Mapping[str, tuple[int, float]]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(dict(self.tests), orient="index", columns=["lags", "p"]).rename_axis("series")

    def to_dict(self) -> dict[str, float | None]:
        """For `summary.json`."""
        p, tested = self.tests[self.focus.label][1], self.to_frame()["p"].dropna()
        return {"ljung_box_p": float(f"{p:.4g}"), "share_with_pattern": round(float((tested < 0.05).mean()), 4)}

    def sentence(self) -> str:
        (lags, p), tested = self.tests[self.focus.label], self.to_frame()["p"].dropna()
        overall = ""
        if len(tested) > 1:
            share = percent((tested < 0.05).mean())
            overall = f"A pattern is left in {share} of the {len(tested):,} series tested; chance would give 5%. "
        if math.isnan(p):
            return f"{overall}{self.focus.title} has too few errors that vary to be tested."
        verdict = (
            "still hold a pattern, so the next few periods might be forecast better" if p < 0.05 else "look like noise"
        )
        written = "< 0.001" if p < 0.001 else f"= {p:.3f}"
        return f"{overall}The errors for {self.focus.title} {verdict} (Ljung-Box over {lags} lags, p {written})."

    def evidence(self) -> list[str]:
        from statsmodels.tsa.stattools import acf

        lags, p = self.tests[self.focus.label]
        if math.isnan(p):
            return []
        course, times = panel("The one-step errors over time", SMALL), self.focus.times[-len(self.errors) :]
        draw_line(course, times, self.errors, linewidth=0.8)
        course.set_title("One-step errors")
        correlations, band = acf(_centred(self.errors), nlags=lags)[1:], 1.96 / np.isfinite(self.errors).sum() ** 0.5
        return [
            gallery(
                [
                    finish(course, times, ticks=6),
                    draw_lags(panel("The errors' ACF", SMALL), correlations, band, "Their ACF"),
                ]
            )
        ]


def study_residuals(trial: Backtest, label: str, focus: Series) -> Residuals:
    """Of the candidate with this label, as it was fitted at each series' last origin."""
    last = {window.series.label: (window, fits[label]) for window, fits in zip(trial.windows, trial.fits, strict=True)}
    tests = {
        name: ljung_box(fit.residuals, window.series.layout.seasons, fit.scale) for name, (window, fit) in last.items()
    }
    window, fit = last.get(focus.label) or next(iter(last.values()))
    return Residuals(window.series.head(window.origin), fit.residuals, tests)


def ljung_box(errors: np.ndarray, seasons: tuple[int, ...], scale: float) -> tuple[int, float]:
    """The lags and the p-value: two short seasons of lags, or else ten, but at most a fifth of the errors."""
    from statsmodels.tsa.stattools import acf, q_stat

    size = int(np.isfinite(errors).sum())
    lags = min(2 * seasons[0] if seasons and seasons[0] <= LONG else 10, size // 5)
    if size < FEWEST_TESTED or not np.nanstd(errors) > 1e-6 * scale:
        return lags, math.nan
    return lags, float(q_stat(acf(_centred(errors), nlags=lags)[1:], size)[1][-1])


def _centred(errors: np.ndarray) -> np.ndarray:
    """A gap counts as no error, so that the lags stay true."""
    return np.nan_to_num(errors - np.nanmean(errors))
