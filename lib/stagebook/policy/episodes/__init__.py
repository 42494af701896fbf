"""Decisions that change what comes later: fitted Q iteration, and its value on sealed episodes."""
