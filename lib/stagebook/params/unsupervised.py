"""The `clustering` and `anomaly` sections of the parameter file."""

from stagebook.params.section import Section

METHODS: dict[str, dict[str, str]] = {}


class Clustering(Section):
    """Settings for clustering."""


class Anomaly(Section):
    """Settings for anomaly."""
