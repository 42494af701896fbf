"""Findings about clusters and anomalies."""

from stagebook.findings.code import Code

CODES: dict[str, Code] = {}
