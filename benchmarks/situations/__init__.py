"""Simulated situations whose truth is known, for claims.py. Each module lists its own as `SITUATIONS`.

A situation is a function that takes a random generator, runs the library on a table that it draws, and gives `Claim`s.
"""

from typing import NamedTuple

QUICK = {"effort": "quick"}
LINEAR = QUICK | {"models": ["linear"]}


class Claim(NamedTuple):
    """Something that a page can say, whether this one said it, and whether it is so."""

    kind: str
    made: bool
    true: bool
