"""The delivered model, and its use on new rows."""
