"""Which columns look like a repeated entity, such as a patient or a shop. The limits are judgements."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from stagebook.params.section import Kind
from stagebook.supervised.structure.probe import Probe, as_matrix
from stagebook.table.kinds import name_words

ENTITY_NAME = re.compile(
    r"(^| )(id|key|mrn|patient|subject|customer|client|user|person|participant|household|account|device|store|shop|"
    r"firm|company|school|site|session|member|player|animal)s?( (no|nr|num|number|code|name|#))?$"
    r"|(编号|客户|用户|患者|病人|门店|设备)$"
)
CATEGORY_NAME = re.compile(
    r"(^| )(species|breed|variety|grade|type|kind|class|category|level|neighbou?rhood|region)( code)?$"
    r"|(类|类别|类型|等级)$"
)

FEWEST_ENTITIES = 12
"""With fewer, three folds are too noisy to show a difference."""
FEWEST_CODES = 20
"""Where the name says nothing, this many codes, such as P017 or XKQZ, may be a sample of a larger population."""
FEWEST_WORDS = 50
"""And this many plain words, if they also outnumber the rows that each has. Fewer are an ordinary category."""
REPEATED = 0.25
"""The least share of the rows that share their entity with another row."""
LINKED = 0.1
"""The least share of the target's variance, or of its residuals', between entities that is worth a probe's time."""
CHANCE = 1e-4
"""The p-value under which a share of variance is not chance. Every column is tried."""
OWNED_CLASS = 0.75
"""The share of variance from which a class belongs to the entity: about 1 row in 15 may differ."""
OWNED_AMOUNT = 0.98
"""The same for an amount, by its ranks. A strong category, or shops of very different sizes, can reach 0.95."""
ORDERED = 0.4
"""If neighbouring values share this much of their effect, they are a measure or a grade, and no arbitrary codes."""
UNEVEN = 0.8
"""Entities' numbers of rows vary by less than this share of their mean. A measure or a category has commoner values."""
SAMPLED_ENTITIES = 200
"""A sample of a long table keeps this many entities, with fewer rows of each."""
MOST_ROWS = 20_000
ROWS_FOR_RESIDUALS = 1000
"""Budgets of time."""


class Entity(NamedTuple):
    column: str
    owns_target: bool
    """Whether the target hardly varies within one."""


def likely_entities(columns: pd.DataFrame, kinds: dict[str, Kind], probe: Probe) -> list[Entity]:
    """The columns whose values repeat, are arbitrary, and go with the target: the closest link first."""
    target = as_matrix(probe.y.rank() if probe.y.dtype.kind == "f" else probe.y)
    found = []
    for name in columns:
        values, kind = columns[name], kinds[name]
        if kind == "date" or (kind == "number" and (values.to_numpy() % 1 > 0).any()):
            continue
        codes, levels = pd.factorize(values, sort=True)
        if len(levels) < FEWEST_ENTITIES or np.mean(codes >= 0) < 0.5:
            continue
        if np.mean(np.bincount(codes + 1)[codes + 1][codes >= 0] > 1) < REPEATED:
            continue
        rows = sample_entities(codes, MOST_ROWS, probe.seed)
        groups = np.unique(codes[rows], return_inverse=True)[1]
        share, neighbours = _variance_between(target[rows], groups)
        words = name_words(name)
        named = kind == "id" or bool(ENTITY_NAME.search(words))
        link = share
        if share < LINKED:  # a strong trend or season can hide it
            few = sample_entities(codes, ROWS_FOR_RESIDUALS, probe.seed)
            residuals = probe.take(few).residuals(name)
            link, neighbours = _variance_between(residuals, np.unique(codes[few], return_inverse=True)[1])
        if link < LINKED or (not named and (neighbours > ORDERED or CATEGORY_NAME.search(words))):
            continue
        population = named or _is_population(levels, len(values))
        sizes = np.bincount(groups)
        even = sizes.std() < UNEVEN * sizes.mean()
        if not named and not (population and (even or _are_long(levels)) if kind == "number" else population or even):
            continue
        owns = share >= (OWNED_AMOUNT if target.shape[1] == 1 else OWNED_CLASS)
        if owns and not population:  # a few labels that fix the target are a matter for the leak check
            continue
        found.append(((owns, round(share, 1), named, share, -len(levels)), Entity(name, owns)))
    return [entity for _, entity in sorted(found, key=lambda pair: pair[0], reverse=True)]


def sample_entities(codes: np.ndarray, most: int, seed: int) -> np.ndarray:
    """The positions of at most `most` rows that have an entity, drawn so that entities still repeat."""
    rows = np.flatnonzero(codes >= 0)
    if len(rows) <= most:
        return rows
    rng, entities = np.random.default_rng(seed), codes.max() + 1
    rows = rows[(rng.random(entities) < max(most / len(rows), SAMPLED_ENTITIES / entities))[codes[rows]]]
    return np.sort(rng.choice(rows, min(most, len(rows)), replace=False))


def varies_with_features(probe: Probe, codes: np.ndarray) -> bool:
    """Whether the other columns predict what little an amount varies within an entity, so that it is the row's own."""
    if probe.y.dtype.kind != "f":
        return False
    terms = pd.DataFrame(probe.terms())
    within = (terms - terms.groupby(codes).transform("mean")).to_numpy()
    target = (probe.y - probe.y.groupby(codes).transform("mean")).to_numpy()
    freedom = len(codes) - len(np.unique(codes)) - 1
    if freedom < 1 or np.abs(target).max() < 1e-9 * probe.y.std():
        return False
    explained = (target @ within) ** 2 / np.maximum((within**2).sum(axis=0) * (target @ target), 1e-12)
    best = min(explained.max(initial=0), 1 - 1e-9)
    return bool(best > LINKED and special.fdtrc(1, freedom, freedom * best / (1 - best)) < CHANCE)


def _variance_between(target: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The intraclass correlation, or 0 if chance explains it, and how much of it groups in a row have in common."""
    sizes = np.bincount(groups)
    rows, count = len(groups), len(sizes)
    if not 1 < count < rows:
        return 0, 0
    centred = target - target.mean(axis=0)
    means = np.column_stack([np.bincount(groups, column) for column in centred.T]) / sizes[:, None]
    between = sizes @ (means**2).sum(axis=1) / (count - 1)
    within = ((centred - means[groups]) ** 2).sum() / (rows - count) + 1e-12
    if special.fdtrc(count - 1, rows - count, between / within) > CHANCE:
        return 0, 0
    own = (between - within) * (count - 1) / (rows - (sizes**2).sum() / rows)
    spread = means - means.mean(axis=0)
    shared = (spread[1:] * spread[:-1]).sum(axis=1).mean()
    return own / (own + within), shared / own


def _is_population(levels: pd.Index, rows: int) -> bool:
    """Whether new rows may be expected to bring new values."""
    if len(levels) >= max(FEWEST_WORDS, rows**0.5):
        return True
    labels = [str(level) for level in levels[:FEWEST_CODES]]
    have_digits = all(re.search(r"\d", label) for label in labels)
    one_length = len(labels[0]) > 2 and all(len(label) == len(labels[0]) for label in labels)
    return len(levels) >= FEWEST_CODES and (have_digits or one_length)


def _are_long(levels: pd.Index) -> bool:
    """Codes of five digits or more. Amounts that large repeat only where they are round."""
    return bool(levels.min() >= 10_000 and np.mean(levels % 10 == 0) < 0.3)
