"""Clustering methods, and the space that they work in."""
