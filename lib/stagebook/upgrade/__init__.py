"""Gives a project its copies of the package's files, and later brings them up to date."""
