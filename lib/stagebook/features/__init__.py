"""Steps that turn cleaned columns into the numbers that a model takes."""
