"""Finds the labels of public columns that have enough rows to be named, though the rows are those of a few people."""

import re
import unicodedata
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from stagebook.display.aliases import as_text
from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind
from stagebook.privacy import headers
from stagebook.privacy.links import Levels
from stagebook.privacy.reasons import PERSONAL
from stagebook.table.kinds import name_words

RARE_SHARE = 0.05
"""A judgement: a label that this share of the people have is not rare. So a panel of up to 20 keeps all its labels."""
MOST_ENTITIES = 5
"""A time budget: so many columns of people are counted, the group first and then those with the most values."""


def find_few_peoples(
    frame: pd.DataFrame,
    kinds: Mapping[str, Kind],
    reasons: Mapping[str, str],
    groups: Collection[str] = (),
    kept: Collection[str] = (),
) -> dict[str, pd.Series]:
    """For each public category that has such labels, their counts of rows by their texts.

    The columns `kept` have none. Nor is a label one if pages name it anyway, for another column or spelling.
    """
    entities = _entities(frame, kinds, reasons, groups)
    public = [name for name in frame if kinds.get(name) == "category" and name not in reasons] if entities else []
    found, named = {}, set(map(spelling_key, frame))
    for name in public:
        labels = Levels(frame[name])
        rows = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels))
        is_named, is_few = rows >= FEWEST_NAMED, np.zeros(len(labels), bool)
        for entity, people in entities.items() if name not in kept else ():
            is_rare = is_named & (_people_of(labels, people) < min(FEWEST_NAMED, RARE_SHARE * len(people)))
            # A column that is mostly such labels describes the entities, as a branch does its three agents.
            if 2 * rows[is_rare].sum() <= rows.sum() or (entity in groups and _are_people(entity, reasons[entity])):
                is_few |= is_rare
        counts = pd.Series(rows, pd.Index(map(as_text, labels.values.tolist()), dtype="str"))
        found[name] = counts[is_few]
        named.update(map(spelling_key, counts.index[is_named & ~is_few]))
    found = {name: rows.loc[[spelling_key(one) not in named for one in rows.index]] for name, rows in found.items()}
    return {name: rows for name, rows in found.items() if len(rows)}


def spelling_key(label: str) -> str:
    """The same in any letter case and spacing. A closing sign counts, as in the blood group `AB-`."""
    return re.sub(r"[\W_]+(?=[^\W_])", "", label.strip()).casefold()


def _entities(
    frame: pd.DataFrame, kinds: Mapping[str, Kind], reasons: Mapping[str, str], groups: Collection[str]
) -> dict[str, Levels]:
    """The private columns that may say whose row it is, and whose values recur."""
    found = {}
    for name, reason in reasons.items():
        if name not in frame or kinds.get(name) in ("text", "date"):
            continue
        is_identifier = name in groups or reason == "id" or kinds.get(name) == "id"
        if _are_people(name, reason) or (is_identifier and not headers.THING.search(_words(name))):
            people = Levels(frame[name])
            if RARE_SHARE * len(people) > 1 and len(people) < np.count_nonzero(people.codes >= 0):
                found[name] = people
    ranked = sorted(found, key=lambda name: (name not in groups, -len(found[name]), name))
    return {name: found[name] for name in ranked[:MOST_ENTITIES]}


def _are_people(name: str, reason: str) -> bool:
    return reason in (*PERSONAL, "people") or bool(headers.PERSON.search(_words(name)))


def _words(name: str) -> str:
    return name_words(unicodedata.normalize("NFKC", name))


def _people_of(labels: Levels, people: Levels) -> np.ndarray:
    """How many have each label. A row that names nobody counts as somebody else's."""
    codes, is_labelled, is_known = labels.codes.astype(np.int64), labels.codes >= 0, people.codes >= 0
    pairs = pd.unique((codes * len(people) + people.codes)[is_labelled & is_known])
    return np.bincount(np.append(pairs // len(people), codes[is_labelled & ~is_known]), minlength=len(labels))
