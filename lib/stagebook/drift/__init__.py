"""Whether one set of rows has moved from another."""
