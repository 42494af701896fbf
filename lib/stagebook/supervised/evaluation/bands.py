"""Score bands: the rows in about equal parts, from the highest prediction to the lowest, and what came true in each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.aliases import shown_class
from stagebook.display.blocks import Result, grid
from stagebook.display.intervals import with_range
from stagebook.display.measures import measure
from stagebook.display.panels import aside
from stagebook.display.words import FEWEST_NAMED, numbers, percent, quoted, span
from stagebook.language import N_, sentences, tr
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import Score, share_score
from stagebook.scoring.metrics import score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import units_of

BAND_COUNTS = (10, 5, 4, 2)
ROWS_PER_BAND = 20
"""The first of those counts that leaves so many rows to a band is aimed for. A judgement."""
FEWEST_IN_BAND = 10
"""Ties and weights can leave a band smaller than was aimed for. With fewer rows than this, it joins a neighbour."""

TOO_FEW = N_("The test rows are too few, or their probabilities too much alike, to be divided into score bands.")
TOP_BAND = N_(
    "In the highest of {bands} score bands, {rate} of the rows are {label}, against {lowest} in the lowest. That band "
    "has {share} of the test rows, and {captured} of all {label} rows."
)
SEPARATION = N_("KS is {ks}, and the Gini coefficient {gini}.")
BY_WEIGHT = N_("Shares and rates follow the rows' weights.")
ABOUT_TABLE = N_(
    "Cumulative capture is the share of all {label} rows that lie in a band or above it. Lift is a band's event rate "
    "over that of all rows, which is {usual}. Rows with the same probability stay in one band. The ranges are 95% "
    "intervals."
)


def by_weight(outcome: Outcome) -> str:
    """To follow shares of rows that have weights. Empty if they have none."""
    return tr(BY_WEIGHT) if np.ptp(outcome.weights) else ""


def cut_into_bands(outcome: Outcome, scores: np.ndarray) -> np.ndarray:
    """Each row's band, from 0 for the highest scores. Equal scores share a band, and none holds only a few people."""
    counted, units = outcome.weights > 0, units_of(outcome.truth)
    wanted = next((bands for bands in BAND_COUNTS if counted.sum() >= bands * ROWS_PER_BAND), 1)
    rank = np.unique(-scores.round(12), return_inverse=True)[1]
    tied = np.bincount(rank, outcome.weights)
    middles = (np.cumsum(tied) - tied / 2) / tied.sum()
    bands = np.unique(np.minimum((middles * wanted).astype(int), wanted - 1), return_inverse=True)[1][rank]
    fewest_units = min(FEWEST_NAMED, len(np.unique(units[counted])))
    while last := bands.max():
        rows = np.bincount(bands, counted)
        people = np.array([len(np.unique(units[counted & (bands == at)])) for at in range(last + 1)])
        if not len(small := np.flatnonzero((rows < FEWEST_IN_BAND) | (people < fewest_units))):
            break
        at = small[0]
        joins_higher = at == last or (at > 0 and rows[at - 1] <= rows[at + 1])
        bands = bands - (bands > at - joins_higher)
    return bands


@dataclass(frozen=True, eq=False, repr=False)
class ScoreBands(Result):
    """Of two classes, about the outcome's positive one. Shares and rates follow the rows' weights."""

    outcome: Outcome

    @cached_property
    def usual_rate(self) -> float:
        return mean(self.outcome.is_positive, self.outcome.weights).value

    @cached_property
    def _lines(self) -> pd.DataFrame:
        outcome = self.outcome
        bands, lines = cut_into_bands(outcome, outcome.chance), []
        for at in range(bands.max() + 1) if bands.max() and 0 < self.usual_rate < 1 else ():
            inside = bands == at
            rate = share_score(mean(outcome.is_positive, outcome.weights * inside), outcome.units)
            share = np.average(inside, weights=outcome.weights)
            lines.append([outcome.chance[inside].min(), inside.sum(), share, *vars(rate).values()])
        frame = pd.DataFrame(lines, columns=["lowest", "rows", "share", "event_rate", "low", "high"])
        lift = frame.event_rate / self.usual_rate
        frame = frame.assign(captured=(frame.share * lift).cumsum().round(12), lift=lift)
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="band"))

    def to_frame(self) -> pd.DataFrame:
        """A line per band, the highest first, from its `lowest` probability. Empty if the rows make no two bands."""
        return self._lines.copy()

    def to_dict(self) -> dict[str, Any]:
        bands = [
            {key: float(f"{line[key]:.8g}") for key in ("lowest", "share", "captured", "lift")}
            | {"rows": line["rows"], "event_rate": _rate(line)}
            for line in self._lines.to_dict("records")
        ]
        return {"class": shown_class(self.outcome.positive), "bands": bands}

    def sentence(self) -> str:
        ks, gini = (score(self.outcome, name).value for name in ("ks", "gini"))
        write = measure("ks").write
        separation = "" if np.isnan(ks) else tr(SEPARATION, ks=write(ks), gini=write(gini))
        if self._lines.empty:
            return sentences(separation, self._obstacle())
        top, bottom = self._lines.iloc[0], self._lines.iloc[-1]
        shares = {"rate": top.event_rate, "lowest": bottom.event_rate, "share": top.share, "captured": top.captured}
        fields = {key: percent(share, 1) for key, share in shares.items()}
        top_band = tr(TOP_BAND, bands=len(self._lines), label=self._label, **fields)
        return sentences(separation, top_band, by_weight(self.outcome))

    def evidence(self) -> list[str]:
        if self._lines.empty:
            return []
        cuts = numbers(self._lines.lowest.iloc[:-1])
        ranges = [f"≥ {cuts[0]}", *map(span, cuts[1:], cuts), f"< {cuts[-1]}"]
        share = tr("Share of weight") if by_weight(self.outcome) else tr("Share of rows")
        header = [tr("Probability"), tr("Rows"), share, tr("Event rate")]
        header += [tr("Cumulative capture"), tr("Lift")]
        cells = [
            [
                between,
                f"{line['rows']:,}",
                percent(line["share"], 1),
                with_range(measure("precision"), _rate(line)),
                percent(line["captured"], 1),
                f"{line['lift']:.2f}",
            ]
            for between, line in zip(ranges, self._lines.to_dict("records"), strict=True)
        ]
        about = tr(ABOUT_TABLE, label=self._label, usual=percent(self.usual_rate, 1))
        return [grid(header, cells, [False, *[True] * 5]), aside(about)]

    @property
    def _label(self) -> str:
        return quoted(shown_class(self.outcome.positive))

    def _obstacle(self) -> str:
        if 0 < self.usual_rate < 1:
            return tr(TOO_FEW)
        return tr("The test rows are all of one class, so score bands would show nothing.")


def _rate(line: Any) -> dict[str, float | None]:
    return Score(line["event_rate"], line["low"], line["high"]).to_dict()
