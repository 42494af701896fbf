"""Decide which of the columns that a notebook or a setting makes from private ones are private too."""

import re
from collections.abc import Collection, Iterable, Mapping
from statistics import fmean

import numpy as np
import pandas as pd

from stagebook.display.aliases import STAND_IN, Aliases, as_text, band
from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind
from stagebook.privacy.columns import find_private
from stagebook.privacy.names import TITLES, Likeness, likeness

JUDGED_ROWS = 2000
"""A time budget."""
ORDINARY_SHARE = 0.75
"""A judgement: labels of which so many are everyday words or titles name sorts of people, and not people."""
LEAST_SERIAL = 1e5
"""A judgement: smaller whole numbers that are cut from a text are amounts."""
SAME_ORDER = 0.999
SAME_DETAIL = 0.9
"""A number with this rank correlation, and this share of another's distinct values, is that one in other units."""
BEYOND_CHANCE = 0.25
"""A judgement: labels are built from a private one if so many more share a piece with their own than with another's."""
SHUFFLES = 5
WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
"""Each Chinese character counts as one."""


def find_derived(
    given: pd.DataFrame, made: pd.DataFrame, kinds: Mapping[str, Kind], known: Aliases, *, declared_only: bool = False
) -> dict[str, str]:
    """The private ones among the columns `made` from the rows `given`, each with its reason."""
    sources = [name for name in given if name in known.reasons and name not in known.parsed]
    found = {name: known.reasons[name] for name in made if name in known.reasons}
    # Prices that were read as text, such as "about 12 each", were hidden for their kind alone.
    found = {name: why for name, why in found.items() if why not in ("id", "text") or made[name].dtype.kind == "O"}
    rest = [name for name in made if name not in found]
    if not sources or not rest:
        return found
    if not declared_only:
        found |= find_private(made[rest], {name: kinds[name] for name in rest})
    step = 1 + len(given) // JUDGED_ROWS
    given, made = given[sources].iloc[::step], made.iloc[::step]
    for name in rest:
        if name not in found and any(_gives_away(made[name], given[one], known.reasons[one]) for one in sources):
            found[name] = "linked"
    return found


def inherited(given: pd.DataFrame, made: pd.DataFrame, columns: Collection[str], known: Aliases) -> Aliases:
    """A label that is only respelled, as by `.str.title()`, keeps its alias. The bins of a number are counted."""
    labels = {}
    for name in columns:
        if name not in given or made[name].dtype.kind != "O":
            continue
        if given[name].dtype.kind != "O":
            bins = given[name].groupby(made[name]).min().dropna().sort_values().index
            labels[name] = {as_text(label): band(at, len(bins)) for at, label in enumerate(bins)}
        elif name in known.labels:
            pairs = pd.DataFrame({"old": given[name], "new": made[name]}).dropna().drop_duplicates()
            pairs = pairs[~pairs["old"].duplicated(keep=False) & ~pairs["new"].duplicated(keep=False)]
            aliases = {as_text(new): known.labels[name].get(as_text(old)) for old, new in pairs.to_numpy(object)}
            labels[name] = {label: alias for label, alias in aliases.items() if alias}
    return Aliases(labels=labels)


def _gives_away(made: pd.Series, source: pd.Series, reason: str) -> bool:
    pairs = pd.DataFrame({"made": made.array, "source": source.array}).dropna().drop_duplicates()
    distinct = pairs.nunique()
    if distinct.min() < 2:
        return False
    if made.dtype.kind != "O":
        if distinct["made"] < SAME_DETAIL * distinct["source"]:
            return False
        if source.dtype.kind == "O":  # as when an account number is turned into a number
            is_serial = made.dtype.kind == "f" and (pairs["made"] % 1 == 0).all() and made.median() >= LEAST_SERIAL
            return bool(is_serial) and _share_within(pairs) > 0.5
        return bool(abs(pairs["made"].rank().corr(pairs["source"].rank())) > SAME_ORDER)
    labels = [label for label in pairs["made"].astype("str").unique() if not STAND_IN.fullmatch(label)]
    are_ordinary = sum(map(_is_ordinary, labels)) >= ORDINARY_SHARE * len(labels)
    is_pooled = distinct["source"] >= FEWEST_NAMED * distinct["made"]
    if reason != "declared" and is_pooled and _are_codes(pairs["source"]):
        return False
    if reason != "declared" and are_ordinary:  # "Brown team" reads as everyday words
        return reason in ("names", "people") and _holds_pieces(pairs)
    if len(pairs) == distinct["made"] == distinct["source"] or _share_within(pairs) > 0.5:
        return True
    return reason != "text" and source.dtype.kind == "O" and _holds_pieces(pairs)


def _holds_pieces(pairs: pd.DataFrame) -> bool:
    """Whether the made labels hold a piece of their source among other things, as `孙组-内科` does of `孙立新`."""
    made = [_pieces(label) for label in pairs["made"]]
    sources = [_pieces(label, with_initials=True) for label in pairs["source"]]
    common = set.intersection(*sources)
    sources = [pieces - common for pieces in sources]

    def sharing(order: Iterable[int]) -> float:
        return fmean(not pieces.isdisjoint(sources[at]) for pieces, at in zip(made, order, strict=True))

    rng = np.random.default_rng(0)
    own = sharing(range(len(made)))
    return own > 0.5 and own - fmean(sharing(rng.permutation(len(made))) for _ in range(SHUFFLES)) > BEYOND_CHANCE


def _pieces(label: object, *, with_initials: bool = False) -> set[str]:
    """Each run of three letters or digits, and each shorter word. A title is no piece of a name."""
    words = [word for word in WORD.findall(as_text(label).casefold()) if word not in TITLES]
    pieces = {word[at : at + 3] for word in words for at in range(max(1, len(word) - 2))}
    return pieces | {word[:size] for word in words for size in (1, 2) if with_initials}


def _share_within(pairs: pd.DataFrame) -> float:
    """Of the pairs, those in which one value is a piece of the other."""
    texts = [[as_text(value).strip().casefold() for value in pair] for pair in pairs.to_numpy(object)]
    return sum(one in other or other in one for one, other in texts) / max(len(texts), 1)


def _are_codes(values: pd.Series) -> bool:
    """What many of these share is a prefix, an area code or a domain. What many names share is a surname."""
    return bool(values.astype("str").str.contains(r"[\d@]").mean() > 0.5)


def _is_ordinary(label: str) -> bool:
    """Such as a title that is cut from a name, or the city of an address."""
    return label.strip(". ").casefold() in TITLES or likeness(label) == Likeness.ORDINARY
