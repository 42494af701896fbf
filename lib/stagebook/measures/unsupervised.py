"""Scores for clusters and anomalies."""

from stagebook.measures.kind import Measure

MEASURES: dict[str, Measure] = {}
