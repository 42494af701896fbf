"""Runs a study's stages, reruns only what changed, and proves that results repeat."""
