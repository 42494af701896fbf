"""Why a row got its prediction: Shapley values by original column, against made-up typical rows.

A path starts at a typical row and takes on the row's own values one column at a time, crediting each column with
the step that the prediction makes. The steps of any path add up, so their means over the paths do too. The paths are
fixed, so a row's reasons do not depend on the rows around it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.deploy.typical import as_frame
from stagebook.estimators.predictor import RowPredictor
from stagebook.estimators.routing import Router
from stagebook.params.section import Kind

PATHS = 16
"""Each typical row starts equally many, in pairs that run in opposite orders."""
MOST_EXPLAINED = 50
OTHERS = "(all other columns)"
ROWS_AT_ONCE = 40_000
CELLS_AT_ONCE = 4_000_000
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
        values = np.column_stack([_as_text(self.rows, name) for name in self.effects])
        columns, rest = {"explained": self._texts(self.explained), "base": self.base}, effects.sum(axis=1)
        for place, chosen in enumerate(order.T, 1):
            counts = sizes[lines, chosen] > NEGLIGIBLE
            effect = np.where(counts, effects[lines, chosen], 0.0)
            columns |= {
                f"reason_{place}": self._texts(self.effects.columns.to_numpy()[chosen], counts),
                f"reason_{place}_value": self._texts(values[lines, chosen], counts),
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
    turns = _turns(len(names))
    player_of = pd.Index(players).get_indexer(X.columns) % len(names)
    taken = (turns[:, None, player_of] < np.arange(len(names) + 1)[:, None]).reshape(-1, X.shape[1])
    starts = np.repeat(np.arange(PATHS) // 2 % len(background), len(names) + 1)
    size = max(1, min(ROWS_AT_ONCE, CELLS_AT_ONCE // max(X.shape[1], 1)) // len(taken))
    effects, base = np.empty((len(X), len(names))), np.empty(len(X))
    output = np.empty(len(X), int)
    for first in range(0, len(X), size):
        part = slice(first, first + size)
        walked = predictor.explained(_mixed(X.iloc[part], background, taken, starts))
        walked = walked.reshape(-1, PATHS, len(names) + 1, walked.shape[1])
        output[part] = predictor.output_to_explain(walked[:, 0, -1])
        walked = walked[np.arange(len(walked)), :, :, output[part]]
        base[part] = walked[:, :, 0].mean(axis=1)
        effects[part] = np.take_along_axis(np.diff(walked, axis=2), turns[None], axis=2).mean(axis=1)
    outputs, which = np.unique(output, return_inverse=True)
    explained = np.array([predictor.output_name(one) for one in outputs.tolist()])[which]
    return Contributions(X, pd.DataFrame(effects, X.index, names), base, explained)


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
    ours, theirs = rows.head(pairs), rows.tail(pairs)
    before = predictor.explained(ours)
    moved = []
    step = max(1, min(ROWS_AT_ONCE, CELLS_AT_ONCE // width) // pairs)
    for first in range(0, width, step):
        swapped = np.repeat(np.arange(first, min(first + step, width)), pairs)
        own = np.resize(np.arange(pairs), len(swapped))
        picks = np.where(swapped[:, None] == np.arange(width), pairs + own[:, None], own[:, None])
        after = predictor.explained(_picked(pd.concat([ours, theirs]), picks))
        moved += abs(after.reshape(-1, *before.shape) - before).sum(axis=(1, 2)).tolist()
    return list(rows.columns[np.sort(np.argsort(-np.array(moved), kind="stable")[:MOST_EXPLAINED])])


def _turns(players: int) -> np.ndarray:
    """For each path, the step at which each column takes the row's value."""
    forward = np.argsort(np.random.RandomState(0).rand(PATHS // 2, players), axis=1)  # a stream that never changes
    return np.stack([forward, players - 1 - forward], axis=1).reshape(PATHS, players)


def _mixed(rows: pd.DataFrame, background: pd.DataFrame, taken: np.ndarray, starts: np.ndarray) -> pd.DataFrame:
    """For each row, a line per line of `taken`: the row's own values where it says so, else those of `starts`."""
    picks = np.where(taken, np.arange(len(rows))[:, None, None], len(rows) + starts[:, None])
    return _picked(pd.concat([rows, background]), picks.reshape(-1, rows.shape[1]))


def _picked(pool: pd.DataFrame, picks: np.ndarray) -> pd.DataFrame:
    """`picks` says from which row of `pool` each cell comes."""
    return pd.DataFrame({name: values.array.take(at) for (name, values), at in zip(pool.items(), picks.T, strict=True)})


def _as_text(rows: pd.DataFrame, name: str) -> np.ndarray:
    if name not in rows:
        return np.full(len(rows), None)
    values = rows[name]
    write = "{:.15g}".format if values.dtype.kind == "f" else str
    texts = values.map(write, na_action="ignore").astype("str")
    return (texts.str.removesuffix(" 00:00:00") if values.dtype.kind == "M" else texts).to_numpy(object)
