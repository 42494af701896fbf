"""Conversions for the steps whose attributes have changed since format 1."""

from collections.abc import Callable
from typing import Any

UPGRADES: dict[str, Callable[[Any], Any]] = {}
"""By a class's present name. Each takes the object as loaded, fitted or not, and returns the object to use."""
