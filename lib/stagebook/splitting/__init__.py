"""Which rows go together, which are sealed, and how the rest are folded."""
