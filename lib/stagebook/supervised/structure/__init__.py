"""Finds the repeated entities and the time axis that the parameters do not declare. See docs/splitting.md."""
