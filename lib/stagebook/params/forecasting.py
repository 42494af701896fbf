"""The `forecasting` section of the parameter file."""

from stagebook.params.section import Section

METHODS: dict[str, dict[str, str]] = {}


class Forecasting(Section):
    """Settings for forecasting."""
