"""Make up rows that belong together: first the entities with their times, then each one's rows in turn."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.synthesis.chain import MOST_PREDICTORS, SPIKE_SHARE, Chain
from stagebook.synthesis.copies import RareRows
from stagebook.synthesis.layout import LONG, Layout
from stagebook.synthesis.scales import DAY, DateScale, Scale
from stagebook.synthesis.variables import Rows, Variable

RUN = 200
"""An entity's rows are drawn in runs of this many, side by side, and each run starts afresh: a time budget."""
WANDERING = 0.5
"""A judgement. The ratio is 1.4 for values that are independent, and tends to 0 for a long random walk."""
MOST_TIMES = 200_000
"""Over twenty years of hours: a budget of memory."""
LAST_DATE = float(np.datetime64("9999-12-31", "ms").astype(float))
TOO_LONG = N_("A series of so many rows would run past the year 9999. Ask for fewer rows.")

Learner = Callable[[Rows, list[Variable], list[Variable]], Chain]
"""Fits a chain to real rows, from the given and the drawn variables."""


class Batch(NamedTuple):
    """Made-up rows by entity and time, and their entities, numbered from 0."""

    rows: Rows
    entities: np.ndarray


class Calendar:
    """The `times` that occur, in order. Places beyond the last go on as the weeks or the steps before it did."""

    def __init__(self, times: np.ndarray, scale: Scale) -> None:
        self.times, self._scale = np.unique(times), scale
        steps = np.diff(self.times)
        self._cycle = np.array([np.median(steps) if len(steps) else scale.step or 1.0])
        if isinstance(scale, DateScale) and self._cycle[0] <= DAY and np.ptp(self.times) >= 14 * DAY:
            within = np.unique((self.times - self.times[-1] - 1) % (7 * DAY) + 1)  # keeps weekends and nights out
            self._cycle = np.append(within[within < 7 * DAY], 7 * DAY)

    def places(self, times: np.ndarray) -> np.ndarray:
        return self.times.searchsorted(times)

    def at(self, places: np.ndarray) -> np.ndarray:
        cycles, within = np.divmod(places - len(self.times), len(self._cycle))
        later = self._scale.snap(self.times[-1] + cycles * self._cycle[-1] + self._cycle[within])
        times = np.where(places < len(self.times), self.times.take(places, mode="clip"), later)
        if isinstance(self._scale, DateScale) and times.max() > LAST_DATE:
            raise InputError(tr(TOO_LONG))
        return times


class Series:
    """The real, named series on their real calendar, each cut or lengthened in proportion."""

    def __init__(self, real: Rows, layout: Layout, constant: list[Variable], time: Variable, scale: Scale) -> None:
        self._time, self._sizes = time, np.bincount(layout.entities)
        self._calendar = Calendar(real.values[time], scale)
        self._places = self._calendar.places(real.values[time])
        name = Variable(levels=len(self._sizes))
        real.values[name] = layout.entities.astype(float)
        self._series = Rows(real.size, {each: real.values[each] for each in [name, *constant]}).take(layout.firsts)
        self.given = [name, *constant, time]

    def batches(self, rows: int, chunk: int, rng: np.random.Generator, guard: RareRows | None) -> Iterator[Batch]:
        real_ends = self._sizes.cumsum()
        ends = real_ends * rows // real_ends[-1]
        sizes = np.diff(ends, prepend=0)
        for part in np.unique((ends - sizes) // chunk):
            series = np.flatnonzero(((ends - sizes) // chunk == part) & (sizes > 0))
            if not len(series):
                continue
            entities = np.repeat(np.arange(len(series)), sizes[series])
            of_row = series[entities]
            last = real_ends[of_row] - 1
            wanted = last + 1 - np.minimum(sizes, self._sizes)[of_row] + positions_in(entities)
            batch = self._series.take(of_row)
            places = self._places[np.minimum(wanted, last)] + (wanted - last).clip(0)
            batch.values[self._time] = self._calendar.at(places)
            yield Batch(batch, entities)


class Entities:
    """Made-up entities: their constant columns, their number of rows and, with a `time`, when those fall."""

    def __init__(
        self,
        real: Rows,
        layout: Layout,
        constant: list[Variable],
        varying: list[Variable],
        time: Variable | None,
        learn: Learner,
        rng: np.random.Generator,
    ) -> None:
        entities, firsts = layout.entities, layout.firsts
        sizes = np.bincount(entities)
        table = Rows(real.size, {each: real.values[each] for each in constant}).take(firsts)
        self._mean_size, self._time = sizes.mean(), time
        self._size = _added(table, sizes)
        positions = positions_in(entities).astype(float)
        self._position = _added(real, positions)
        self._ends, self._log_end = Variable(levels=2), np.inf
        if time and time.scale:
            times = real.values[time]
            self._calendar = Calendar(_possible_times(times, time.scale, rng), time.scale)
            follows = np.flatnonzero(positions)
            self._least_step = int((times[follows] > times[follows - 1]).all())
            steps = np.diff(self._calendar.places(times), prepend=0).clip(self._least_step).astype(float)
            starts, ends = times[firsts], times[firsts + sizes - 1]
            is_censored = np.mean(ends == times.max()) >= SPIKE_SHARE
            self._first = _added(table, starts, type(time.scale), may_anchor=not is_censored)
            self._last = _added(table, ends, type(time.scale))
            if is_censored:  # the log's end decides the number of rows, so that is drawn after the times
                self._log_end, table.values[self._size] = times.max(), table.values.pop(self._size)
            self._pace = _added(
                table, np.round(np.bincount(entities[follows], steps[follows], len(sizes)) / (sizes - 1).clip(1))
            )
        if self._mean_size >= LONG and layout.owners is None:  # either ties the runs of a long entity together
            table.values[Variable(levels=table.size)] = np.arange(table.size, dtype=float)
        elif self._mean_size >= LONG:
            for variable in [each for each in varying if each.scale][-MOST_PREDICTORS:]:
                scores = pd.Series(real.feature(variable.features[0])).groupby(entities).mean()
                table.values[Variable()] = scores.fillna(0).to_numpy(float)
        drawn = list(table.values)
        self.chain = learn(table, [], drawn)
        real.values |= table.take(entities).values
        self._mark_ends(real)
        self.given = [*drawn, self._position]
        if time:
            later = real.take(follows)
            self._step = _added(later, steps[follows])
            self._steps = learn(later, self.given, [self._step])
            self.given = [*self.given, time]
        self.given = [*self.given, self._ends]

    def batches(self, rows: int, chunk: int, rng: np.random.Generator, guard: RareRows | None) -> Iterator[Batch]:
        while rows:
            table = self.chain.draw(Rows(int(min(rows, chunk) / self._mean_size * 1.1) + 1), rng, guard)
            entities = np.repeat(np.arange(table.size), table.values[self._size].clip(1).astype(int))[:rows]
            batch = table.take(entities)
            batch.values[self._position] = positions_in(entities).astype(float)
            if self._time:
                batch.values[self._time] = self._times(batch, entities, rng)
            self._mark_ends(batch)
            rows -= batch.size
            yield Batch(batch, entities)

    def _mark_ends(self, rows: Rows) -> None:
        """Whether an entity ends with a row, as by churn. One that is there when the log ends does not."""
        is_last = rows.values[self._position] == rows.values[self._size] - 1
        is_early = rows.values[self._time] < self._log_end if self._time else True
        rows.values[self._ends] = (is_last & is_early).astype(float)

    def _times(self, batch: Rows, entities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Steps from each entity's first time, shortened where they would pass its last."""
        positions = batch.values[self._position]
        first = self._calendar.places(batch.values[self._first])
        last = self._calendar.times.searchsorted(batch.values[self._last], "right") - 1
        steps = self._steps.draw(batch, rng).values[self._step]
        spare = pd.Series(np.where(positions > 0, steps - self._least_step, 0).clip(0)).groupby(entities)
        room = (last - first - self._least_step * (batch.values[self._size] - 1)).clip(0)
        shrink = np.minimum(1, room / spare.transform("sum").to_numpy().clip(1))
        return self._calendar.at(
            (first + self._least_step * positions + spare.cumsum().to_numpy() * shrink).astype(int)
        )


class Runs:
    """Draws each row given its entity, the row before it, and the means of the rows so far."""

    def __init__(
        self, real: Rows, entities: np.ndarray, given: list[Variable], varying: list[Variable], learn: Learner
    ) -> None:
        self._varying = varying
        self._before = {
            each: Variable(each.levels, each.scale, may_anchor=_wanders(real.values[each], entities))
            for each in varying
        }
        is_long = len(entities) >= LONG * (entities[-1] + 1)  # then the entity's own level is given
        self._means = {} if is_long else {each: Variable() for each in varying}
        self.opening = learn(real, given, varying)
        positions = positions_in(entities) % RUN
        follows, runs = np.flatnonzero(positions), np.cumsum(positions == 0)
        later = real.take(follows)
        for variable in varying:
            later.values[self._before[variable]] = real.values[variable][follows - 1]
        for variable in self._means:
            sums = pd.Series(_averaged(real, variable)).groupby(runs).cumsum().to_numpy()
            later.values[self._means[variable]] = sums[follows - 1] / positions[follows]
        self.following = learn(later, [*self._means.values(), *self._before.values(), *given], varying)

    def draw(self, batch: Batch, rng: np.random.Generator, guard: RareRows | None) -> Rows:
        rows, positions = batch.rows, np.append(positions_in(batch.entities) % RUN, 0)
        given = Rows(rows.size, rows.values)
        at = np.flatnonzero(positions[:-1] == 0)
        drawn = self.opening.draw(given.take(at), rng, guard)
        sums = {variable: np.zeros(len(at)) for variable in self._means}
        for position in range(1, RUN + 1):
            rows.put(at, drawn, self._varying)
            goes_on = positions[at + 1] > 0
            at = at[goes_on] + 1
            if not len(at):
                break
            known = given.take(at)
            for variable in self._varying:
                known.values[self._before[variable]] = drawn.values[variable][goes_on]
            for variable in self._means:
                sums[variable] = (sums[variable] + _averaged(drawn, variable))[goes_on]
                known.values[self._means[variable]] = sums[variable] / position
            drawn = self.following.draw(known, rng, guard)
        return rows


def positions_in(entities: np.ndarray) -> np.ndarray:
    """Each row's place within its entity, from 0. The `entities` are sorted."""
    return np.arange(len(entities)) - entities.searchsorted(entities)


def _possible_times(times: np.ndarray, scale: Scale, rng: np.random.Generator) -> np.ndarray:
    """Every step or day on which a row could fall. If those are too many, as seconds are, the real times blurred."""
    if not scale.step or np.ptp(times) > MOST_TIMES * scale.step:
        return scale.blur(scale.distinct.searchsorted(times), rng)
    possible = scale.snap(times.min() + scale.step * np.arange(round(np.ptp(times) / scale.step) + 1))
    return possible[scale.keeps_habits(possible)]


def _wanders(values: np.ndarray, entities: np.ndarray) -> bool:
    """Whether values stay much nearer to the one before than to their entity's mean, as a meter's readings do."""
    by_entity = pd.Series(values).groupby(entities)
    return bool(by_entity.diff().abs().mean() < WANDERING * (values - by_entity.transform("mean")).abs().mean())


def _averaged(rows: Rows, variable: Variable) -> np.ndarray:
    """A number's normal score, or whether a label is the first."""
    seen = rows.feature(variable.features[0])
    return (seen == 0 if variable.levels else np.nan_to_num(seen)).astype(float)


def _added(rows: Rows, values: np.ndarray, scale: type[Scale] = Scale, *, may_anchor: bool = True) -> Variable:
    variable = Variable(scale=scale(values.astype(float)), may_anchor=may_anchor)
    rows.values[variable] = values.astype(float)
    return variable
