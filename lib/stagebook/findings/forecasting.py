"""Findings about series and forecasts."""

from stagebook.findings.code import Code

CODES: dict[str, Code] = {}
