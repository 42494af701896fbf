"""Why a row got its prediction: Shapley values by original column, against made-up typical rows.

A path starts at a typical row and takes on the row's own values one column at a time, crediting each column with
the step that the prediction makes. The steps of any path add up, so their means over the paths do too. The paths are
fixed, so a row's reasons do not depend on the rows around it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.compute.parallel import parallel_map
from stagebook.deploy.mixing import Pool
from stagebook.deploy.typical import as_frame
from stagebook.estimators.predictor import RowPredictor
from stagebook.estimators.routing import Router
from stagebook.params.section import Kind

PATHS = 16
"""Each typical row starts equally many, in pairs that run in opposite orders."""
MOST_EXPLAINED = 50
OTHERS = "(all other columns)"
FEWEST_TO_SHARE = 200
"""Rows that are worth starting workers for. A served request has fewer."""
PROBED_CELLS = 16_000_000
"""The values that may be predicted in all, to find the leading columns of a wide table."""
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Contributions:
    """For each row, `base` and its line of `effects` add up to the number that `explained` names."""

    rows: pd.DataFrame
    effects: pd.DataFrame
    base: np.ndarray
    explained: np.ndarray

    @property
    def total(self) -> np.ndarray:
        return self.base + self.effects.to_numpy().sum(axis=1)

    def largest(self, how_many: int) -> pd.DataFrame:
        """The columns that `predict --reasons` adds. A column that made no difference is no reason."""
        effects, lines = self.effects.to_numpy(), np.arange(len(self.effects))
        sizes = abs(effects) / np.maximum(abs(effects).max(axis=1, keepdims=True), np.finfo(float).tiny)
        order = np.argsort(-sizes.round(7), axis=1, kind="stable")[:, :how_many]  # ties fall alike in any batch
        values = _values_as_text(self.rows, self.effects.columns, order)
        columns, rest = {"explained": self._texts(self.explained), "base": self.base}, effects.sum(axis=1)
        for place, chosen in enumerate(order.T, 1):
            counts = sizes[lines, chosen] > NEGLIGIBLE
            effect = np.where(counts, effects[lines, chosen], 0.0)
            columns |= {
                f"reason_{place}": self._texts(self.effects.columns.to_numpy()[chosen], counts),
                f"reason_{place}_value": self._texts(values[:, place - 1], counts),
                f"reason_{place}_direction": self._texts(np.where(effect > 0, "raises", "lowers"), counts),
                f"reason_{place}_effect": effect,
            }
            rest = rest - effect
        return pd.DataFrame(columns | {"other_effects": rest}, self.effects.index)

    @staticmethod
    def _texts(values: np.ndarray, kept: np.ndarray | bool = True) -> np.ndarray:
        return pd.array(np.where(kept, values.astype(object), np.array(None)), dtype="str")


def explain(predictor: RowPredictor, X: pd.DataFrame, background: pd.DataFrame, players: list[str]) -> Contributions:
    """The `players` are the columns that get a contribution of their own."""
    names = [*players, OTHERS] if len(players) < X.shape[1] else players
    pool = Pool.of(predictor, pd.concat([background, X]))
    paths = _Paths(
        predictor, pool, len(background), pd.Index(players).get_indexer(pool.sources) % len(names), len(names)
    )
    size = max(1, pool.mixes_at_once // (PATHS * (len(names) + 1)))
    rows = len(background) + np.arange(len(X))
    calls = [(rows[first : first + size],) for first in range(0, len(X), size)]
    walked = parallel_map(paths.walk, calls, jobs=1 if len(X) < FEWEST_TO_SHARE else None)
    effects, base, output = np.empty((len(X), len(names))), np.empty(len(X)), np.empty(len(X), int)
    for first, found in zip(range(0, len(X), size), walked, strict=True):
        part = slice(first, first + size)
        effects[part], base[part], output[part] = found
    outputs, which = np.unique(output, return_inverse=True)
    explained = np.array([predictor.output_name(one) for one in outputs.tolist()])[which]
    return Contributions(X, pd.DataFrame(effects, X.index, names), base, explained)


class _Paths:
    """From the first `typical` rows of a pool to its others. `player_of` has the player of each of its sources."""

    def __init__(self, predictor: RowPredictor, pool: Pool, typical: int, player_of: np.ndarray, players: int) -> None:
        self.predictor, self.pool, self.typical = predictor, pool, np.arange(typical)
        self.turns, self.starts = _turns(players), np.arange(PATHS) // 2 % typical
        self.members = (player_of[:, None] == np.arange(players)).astype(np.float32)
        self.taken = self.turns[:, None, player_of] <= np.arange(players)[:, None]  # by path, step and source

    def walk(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows' effects, bases and explained outputs.

        A step is predicted only if it leads to something new: not if the row's value there is the typical one, and
        not if it ends at the row itself, which all the paths share.
        """
        differs = (self.pool.differ(rows, self.typical) @ self.members)[:, self.starts] > 0
        moves = np.take_along_axis(differs, self.turns.argsort(axis=1)[None], axis=2)
        made = moves.cumsum(axis=2)
        has_arrived = made == made[:, :, -1:]
        is_new = moves & ~has_arrived
        row, path, step = np.nonzero(is_new)
        ends = np.concatenate([self.typical, rows])
        outputs = self.pool.explained(
            np.concatenate([ends, rows[row]]),
            np.concatenate([ends, self.starts[path]]),
            self.taken[np.pad(path, (len(ends), 0)), np.pad(step, (len(ends), 0))],
        )
        own = np.arange(len(self.typical), len(ends))
        latest = len(ends) - 1 + is_new.cumsum().reshape(is_new.shape)
        lines = np.where(has_arrived, own[:, None, None], np.where(made > 0, latest, self.starts[:, None]))
        output = self.predictor.output_to_explain(outputs[own])
        begun = outputs[self.starts, output[:, None]]
        steps = np.diff(outputs[lines, output[:, None, None]], axis=2, prepend=begun[:, :, None])
        return np.take_along_axis(steps, self.turns[None], axis=2).mean(axis=1), begun.mean(axis=1), output


def explain_routed(router: Router, X: pd.DataFrame, kinds: Mapping[str, Kind]) -> Contributions:
    """Each row is explained by its own model, against the typical rows of its own value."""
    names = dict.fromkeys(name for route in router.routes for name in route.players)
    if any(len(route.players) < len(route.features) for route in router.routes):
        names[OTHERS] = None
    effects, base, explained = np.zeros((len(X), len(names))), np.empty(len(X)), np.empty(len(X), object)
    for route, positions, rows in router.shares(X):
        own = explain(route.predictor, rows, as_frame(route.background, kinds), route.players)
        effects[positions] = own.effects.reindex(columns=list(names), fill_value=0.0)
        base[positions], explained[positions] = own.base, own.explained
    return Contributions(X, pd.DataFrame(effects, X.index, list(names)), base, explained)


def leading_columns(predictor: RowPredictor, rows: pd.DataFrame) -> list[str]:
    """Every column, or of a wide table those that move the predictions most when they are swapped between rows."""
    width = rows.shape[1]
    if width <= MOST_EXPLAINED:
        return list(rows.columns)
    pairs = int(np.clip(PROBED_CELLS // width**2, 4, min(100, max(4, len(rows) // 2))))
    ours = rows.head(pairs)
    before = predictor.explained(ours)
    pool = Pool.of(predictor, pd.concat([ours, rows.tail(pairs)]))
    column_of = rows.columns.get_indexer(pool.sources)
    moved = []
    step = max(1, pool.mixes_at_once // pairs)
    for first in range(0, width, step):
        swapped = np.repeat(np.arange(first, min(first + step, width)), pairs)
        own = np.resize(np.arange(pairs), len(swapped))
        after = pool.explained(own, pairs + own, swapped[:, None] != column_of)
        moved += abs(after.reshape(-1, *before.shape) - before).sum(axis=(1, 2)).tolist()
    return list(rows.columns[np.sort(np.argsort(-np.array(moved), kind="stable")[:MOST_EXPLAINED])])


def _turns(players: int) -> np.ndarray:
    """For each path, the step at which each column takes the row's value."""
    forward = np.argsort(np.random.RandomState(0).rand(PATHS // 2, players), axis=1)  # a stream that never changes
    return np.stack([forward, players - 1 - forward], axis=1).reshape(PATHS, players)


def _values_as_text(rows: pd.DataFrame, names: pd.Index, chosen: np.ndarray) -> np.ndarray:
    """Each row's values in the columns whose positions among `names` it has `chosen`."""
    texts = np.full(chosen.shape, None)
    for at in np.unique(chosen):
        if names[at] in rows:
            lines, places = np.nonzero(chosen == at)
            texts[lines, places] = _as_text(rows[names[at]].take(lines))
    return texts


def _as_text(values: pd.Series) -> np.ndarray:
    write = "{:.15g}".format if values.dtype.kind == "f" else str
    texts = values.map(write, na_action="ignore").astype("str")
    return (texts.str.removesuffix(" 00:00:00") if values.dtype.kind == "M" else texts).to_numpy(object)
