"""The `features` section of the parameter file."""

from stagebook.params.section import Section

METHODS: dict[str, dict[str, str]] = {}


class Features(Section):
    """Settings for features."""
