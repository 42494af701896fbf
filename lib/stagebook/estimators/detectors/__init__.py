"""Anomaly detectors, and the panel that combines them."""
