"""Stagebook: a table in; five notebooks, a report and a model out."""
