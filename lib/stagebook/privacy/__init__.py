"""Which columns hold values that point at a person."""
