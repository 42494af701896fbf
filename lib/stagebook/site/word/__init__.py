"""A study's published pages as a Word file."""
