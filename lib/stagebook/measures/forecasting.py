"""Scores for forecasts."""

from stagebook.measures.kind import Measure

MEASURES: dict[str, Measure] = {}
