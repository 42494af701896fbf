"""Which row follows which in an episode, and whether an episode ended or only its log did."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.policy.log import Log

# Judgements.
REGULAR_SHARE = 2 / 3
"""If this share of the waits between steps are the usual one, a longer wait holds steps that were not logged."""
SHORT = 4
"""Episodes that all stop by this step are the stages of one task, and no stretch of an endless one."""
UNLIKE = 0.1
"""The Kolmogorov-Smirnov distance from which the last step's rewards are unlike those of the step before."""
FEWEST_LINKED = 0.2
"""Of the rows that are not their episode's last."""

UNLINKED = N_(
    "policy.sequential needs each step's state, action and reward, but only {linked:,} of {rows:,} rows are followed "
    "by their episode's next step. Check columns.group and columns.time. Where a step earned nothing, write 0 in "
    '"{target}" and do not leave it empty.'
)


@dataclass(frozen=True, eq=False)
class Episodes:
    """The rows of `log`, each with its own step's reward. Each array has a value per row."""

    log: Log
    episode: np.ndarray
    step: np.ndarray
    """From 0. Steps that are not in the log are counted too."""
    room: np.ndarray
    """How many more steps the log had time for, whether or not the episode lasted."""
    is_last: np.ndarray
    """In its episode as it was read."""
    is_end: np.ndarray
    """Whether it is known that nothing more was earned."""
    ends: str
    """As in `policy.ends`."""
    discount: float

    def take(self, rows: np.ndarray) -> "Episodes":
        arrays = {name: getattr(self, name)[rows] for name in ("episode", "step", "room", "is_last", "is_end")}
        return replace(self, log=self.log.take(rows), **arrays)

    def sample(self, most: int, seed: int) -> "Episodes":
        """Whole episodes with about `most` rows."""
        if len(self.log) <= most:
            return self
        order = np.random.default_rng(seed).permutation(len(self))
        sizes = np.bincount(self.codes)[order]
        return self.take(np.flatnonzero(np.isin(self.codes, order[np.cumsum(sizes) - sizes < most])))

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's episode, as a position in `first`."""
        return np.unique(self.episode, return_inverse=True)[1]

    @cached_property
    def first(self) -> np.ndarray:
        """Each episode's first row."""
        order = np.lexsort((self.step, self.codes))
        return order[np.unique(self.codes[order], return_index=True)[1]]

    @cached_property
    def following(self) -> np.ndarray:
        """The row of the next step, or -1."""
        keys = self.codes * (self.step.max() + 2) + self.step
        return pd.Index(keys).get_indexer(keys + 1)

    @cached_property
    def linked_share(self) -> float:
        """How often a step that had a next one is followed by it in the log."""
        return float((self.following >= 0).sum() / max(1, (~self.is_last).sum()))

    @cached_property
    def weights(self) -> np.ndarray:
        """Of each row as a transition: 0 where what came next is unknown. Ends, which no gap hides, count for less."""
        return self.log.weights * np.where(self.is_end, self.linked_share or 1.0, self.following >= 0)

    @cached_property
    def net(self) -> np.ndarray:
        """Each step's reward after its action's cost."""
        return self.log.actions.net(self.log.reward[:, None])[self.log.taken]

    def later(self, values: np.ndarray) -> np.ndarray:
        """The discounted value of each row's next step. 0 where there is none."""
        return self.discount * np.append(values, 0)[self.following]

    @cached_property
    def returns(self) -> np.ndarray:
        """The discounted sum from each step to the last that was logged, with no action's cost in it.

        The later steps that are in the log stand in for any that are missing.
        """
        order = np.lexsort((self.step, self.codes))
        factors = (np.diff(self.codes[order]) == 0) * self.discount ** np.diff(self.step[order]).clip(min=1)
        rewards, later = self.log.reward[order].tolist(), [0.0] * len(order)
        for at, factor in reversed(list(enumerate(factors.tolist()))):
            later[at] = factor * (rewards[at + 1] + later[at + 1])
        return self.log.reward + np.array(later)[np.argsort(order)] / self.linked_share


def link(log: Log, moments: pd.DataFrame, discount: float, ends: str | None = None) -> Episodes:
    """`moments` has the `episode` and the `time` of each row as it was read, also of those that `log` lacks."""
    rows = log.X.index
    moments = moments[moments["episode"].isin(moments.loc[rows, "episode"])].sort_values(["episode", "time"])
    closing = ~moments["episode"].duplicated(keep="last") & ~moments.index.isin(rows)
    if closing.sum() > moments["episode"].nunique() / 2:  # they only give the state in which each episode stopped
        moments = moments[~closing]
    places = _places(moments).loc[rows]
    episode, step, room, is_last, with_log, lacks_last = (places[name].to_numpy() for name in places)
    episodes = Episodes(log, episode, step, room, is_last, is_last, "always", discount)
    if episodes.linked_share < FEWEST_LINKED:
        linked = (episodes.following >= 0).sum()
        raise InputError(tr(UNLINKED, linked=linked, rows=len(log), target=log.actions.target))
    ends = ends or ("always" if _has_fixed_length(episodes, is_last & with_log) else "early")
    is_end = is_last & {"always": True, "early": ~with_log & ~lacks_last, "never": False}[ends]
    return replace(episodes, is_end=is_end, ends=ends)


def _places(moments: pd.DataFrame) -> pd.DataFrame:
    """`with_log` marks the rows that the log had no room to follow: at its last time, or at its last step.

    A wait must be long both by the clock and in the moments that the log has, so that a weekend skips no step.
    `lacks_last` marks those so near the log's end that missing steps explain most of the episodes that stop there.
    """
    episode, times = pd.factorize(moments["episode"])[0], moments["time"]
    clock = (times - times.min()) / pd.Timedelta(days=1) if times.dtype.kind == "M" else times.astype(float)
    both = pd.DataFrame({"clock": clock, "ticks": times.rank(method="dense")})
    waits = both.groupby(episode).diff()
    usual = waits["clock"] / waits["clock"].median()
    is_regular = usual.between(0.75, 1.25).sum() >= REGULAR_SHARE * usual.count()
    strides = usual.round().clip(lower=1, upper=waits["ticks"] if is_regular else 1)
    step = strides.fillna(0).astype(int).groupby(episode).cumsum()
    with_log = (both + waits.quantile(0.95) > both.max() + 1e-9).all(axis=1) | (step == step.max())
    is_last = ~moments["episode"].duplicated(keep="last")
    left = both.max() - both
    room = np.fmin((left["clock"] / waits["clock"].median()).round(), np.fmin(left["ticks"], step.max() - step))
    skipping = (strides > 1).sum() / max(1, strides.count())
    lacks_last = skipping**room > is_last.groupby(room).transform("mean") / 2
    places = {"episode": episode, "step": step, "room": room.astype(int), "is_last": is_last}
    return pd.DataFrame(places | {"with_log": with_log, "lacks_last": lacks_last})


def _has_fixed_length(episodes: Episodes, stopped: np.ndarray) -> bool:
    """Whether the episodes that `stopped` with the log all did so at one step, which is their real end."""
    last, reward = episodes.step.max(), episodes.log.reward
    if not stopped.any() or np.mean(episodes.step[stopped] == last) < REGULAR_SHARE:
        return False
    if episodes.discount == 1 or last < SHORT:
        return True
    before = np.isin(episodes.following, np.flatnonzero(stopped))
    test = stats.ks_2samp(reward[stopped], reward[before], method="asymp") if before.sum() > 1 else None
    return bool(test and test.statistic > UNLIKE and test.pvalue < 1e-3)
