"""The words for yes and no, in the languages whose dates are read."""

from collections.abc import Collection

_WORDS = """
    true/false yes/no y/n t/f 是/否 真/假 ja/nein wahr/falsch oui/non vrai/faux sí/no si/no verdadero/falso
    sì/no vero/falso sim/não verdadeiro/falso ja/nee waar/onwaar 1/0
"""
PAIRS = [tuple(pair.split("/")) for pair in _WORDS.split()]
DIGITS = ("1", "0")
BOOLEANS = dict(zip(PAIRS[0], DIGITS, strict=True))
"""The digits that true and false are also saved as."""
SIDES = {word: side for pair in PAIRS for side, word in enumerate(pair)}
"""Each word's place in its pair."""


def pair_of(words: Collection[str]) -> tuple[str, ...] | None:
    """The first pair that has all these words, which are in lower case."""
    return next((pair for pair in PAIRS if all(word in pair for word in words)), None)
