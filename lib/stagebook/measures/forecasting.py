"""Scores for forecasts."""

from stagebook.measures.kind import Measure

MEASURES = {
    "mase": Measure("MASE", False, "ratio", "Average miss, in units of the usual change from a season earlier"),
    "smape": Measure("sMAPE", False, "percent", "Average miss, as a share of the mean of forecast and truth"),
}
