"""Synthetic tables: a generative model of training rows, and the measures of what it makes."""
