"""Totals over the keys of many series: which there are, their intervals, and their reconciliation."""
