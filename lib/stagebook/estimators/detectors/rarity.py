"""One scale for every detector: a rarity of 2 is 1 row in 100, and 3 is 1 in 1,000."""

import numpy as np

DECIMALS = 6
"""Raw scores are rounded, so that rows which tie still tie whatever the size of their batch."""
GROWTH = 5
"""Of a rarity past the known scores, per tenfold distance. It only keeps such rows in order."""
ALARM_QUANTILE = 0.95
"""A judgement: a lower one lets ordinary rows raise alarms, and a higher one is set by the anomalies themselves."""
ALARM_MARGIN = 1.5
"""An alarm starts this many times as far from the median as that quantile. Set on thinned and planted anomalies."""
ALARM_WEIGHT = 5
"""Against the mean rarity. A judgement: a row that one detector finds impossible should beat one mildly odd to all."""


class Rarity:
    """Minus the log10 of the share of known rows that score at least as high.

    Past the highest known score, it grows by 5 for each tenfold distance, so that stranger rows stay in order.
    """

    def fit(self, raw: np.ndarray) -> "Rarity":
        self.knots_, counts = np.unique(raw.round(DECIMALS), return_counts=True)
        self.rarities_ = np.log10(len(raw) / np.cumsum(counts[::-1])[::-1])
        self.reach_ = float(self.knots_[-1] - np.median(raw).round(DECIMALS)) or 1.0
        self.ceiling_ = float(np.log10(len(raw)))
        middle, high = np.quantile(raw.round(DECIMALS), [0.5, ALARM_QUANTILE]).tolist()
        self.upper_ = middle + ALARM_MARGIN * (high - middle)
        self.step_ = (self.upper_ - middle) or self.reach_
        return self

    def of(self, raw: np.ndarray) -> np.ndarray:
        raw = raw.round(DECIMALS)
        beyond = np.maximum(raw - self.knots_[-1], 0) / self.reach_
        past_ties = (self.ceiling_ - self.rarities_[-1]) * np.minimum(beyond, 1)
        return np.interp(raw, self.knots_, self.rarities_) + past_ties + GROWTH * np.log10(1 + beyond)

    def past_all(self, raw: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Raw scores moved beyond every known one, and the further for more `steps`."""
        return np.maximum(raw, self.knots_[-1]) + steps * self.reach_

    def alarm(self, raw: np.ndarray) -> np.ndarray:
        """How far a score lies past the ordinary tail, because a rank alone hides a wide lead."""
        return ALARM_WEIGHT * np.log1p(np.maximum(raw.round(DECIMALS) - self.upper_, 0) / self.step_)
