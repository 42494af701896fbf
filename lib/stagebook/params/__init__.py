"""The parameter file: its schema, and how it is read."""
