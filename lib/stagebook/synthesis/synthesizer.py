"""Learn a generative model of a table, and draw made-up rows from it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from stagebook.display.blocks import Note
from stagebook.display.words import FEWEST_NAMED
from stagebook.errors import InputError, suggest
from stagebook.language import tr
from stagebook.params.section import Kind
from stagebook.privacy.columns import find_private
from stagebook.synthesis.chain import Chain
from stagebook.synthesis.columns import Invented, Labels, Numbers
from stagebook.synthesis.copies import PROBED_PAIRS, RareRows
from stagebook.synthesis.donors import MOST_DIRECTIONS
from stagebook.synthesis.layout import FEWEST_ROWS, Layout, find_layout
from stagebook.synthesis.plan import Plan
from stagebook.synthesis.sequences import Batch, Entities, Runs, Series
from stagebook.synthesis.treatments import describe, in_words
from stagebook.synthesis.variables import Rows
from stagebook.table.kinds import kinds_of

CHUNK_CELLS = 3_000_000
CHUNK_ROWS = (5_000, 250_000)
"""Rows are drawn in chunks of about this many cells, within those limits: a budget of memory."""


class Synthesizer(BaseEstimator):
    """Makes up rows like those of a table, by drawing each column from a tree on the earlier ones.

    Kinds, gaps, precision and the order between dates stay. Private columns, identifiers and free text are made up,
    and labels with under `min_label_rows` rows are pooled. No row equals a real one that so few share, unless the
    combinations are so few that made-up rows meet each other by chance: then a hole would give a real row away. None of
    that makes the rows anonymous. A larger `min_samples_leaf` keeps them further from real ones, and blurs relations.

    `kinds` and `private` are found from the table unless given. Most care goes to the `target`. With a `group`, whole
    entities are made up, whose rows follow each other in `time`. After `fit`, `treatments_` says what is done to each
    column, `made_up_` lists those whose values are invented, and `labels_` maps private labels to their stand-ins.

    >>> import pandas as pd
    >>> real = pd.DataFrame({"email": [f"{n}@firm.org" for n in range(200)], "hours": [n % 40 for n in range(200)]})
    >>> made = sb.Synthesizer().fit(real).sample(1000)
    >>> made.shape, made["email"][0]
    ((1000, 2), 'person1@example.com')
    """

    def __init__(
        self,
        *,
        kinds: Mapping[str, Kind] | None = None,
        private: Mapping[str, str] | Collection[str] | None = None,
        target: str | None = None,
        group: str | Sequence[str] | None = None,
        time: str | None = None,
        min_samples_leaf: int = 5,
        min_label_rows: int = FEWEST_NAMED,
        random_state: int | None = 0,
    ) -> None:
        self.kinds = kinds
        self.private = private
        self.target = target
        self.group = group
        self.time = time
        self.min_samples_leaf = min_samples_leaf
        self.min_label_rows = min_label_rows
        self.random_state = random_state

    def fit(self, train: pd.DataFrame, avoid: pd.DataFrame | None = None) -> Self:
        """Learn from `train`. Nothing is learned from the rows to `avoid`, such as sealed ones, but they are real."""
        keys = [self.group] if isinstance(self.group, str) else list(self.group or ())
        self._check(train, avoid, keys)
        kinds = kinds_of(train, self.kinds)
        private = self._private_in(train, kinds)
        layout = find_layout(train, kinds, keys, self.time, private)
        avoid = pd.concat([train.iloc[np.setdiff1d(range(len(train)), layout.order)], avoid])
        left_out, train = len(train) - len(layout.order), train.iloc[layout.order]
        # The seed is published, so the noise also follows the table, and cannot be worked out and taken off again.
        content = pd.util.hash_pandas_object(train.drop(columns=list(private)).assign(_=0), index=False).sum()
        entropy = None if self.random_state is None else [self.random_state, int(content) % 2**63]
        self._seed = np.random.SeedSequence(entropy)
        rng = np.random.default_rng(self._seed)
        plan = Plan(train, avoid, kinds, private, layout, keys=keys, min_label_rows=self.min_label_rows, rng=rng)
        self._columns, self._constant = plan.columns, plan.constant
        self.made_up_, self.labels_ = plan.made_up, plan.labels
        with threadpool_limits(1), config_context(assume_finite=True):
            chains = self._learn_rows(train, avoid, layout, rng)
        self.treatments_ = describe(plan, kinds, layout, chains, left_out)
        return self

    def describe(self) -> Note:
        """Show `treatments_`: how each column is made."""
        check_is_fitted(self)
        return in_words(self.treatments_)

    def sample(self, rows: int) -> pd.DataFrame:
        """So many made-up rows, with the columns and dtypes of the real ones. The same call gives the same rows."""
        return pd.concat(self.sample_chunks(rows), ignore_index=True)

    def sample_chunks(self, rows: int) -> Iterator[pd.DataFrame]:
        """The rows of `sample`, a part at a time."""
        check_is_fitted(self)
        _check_count("rows", rows, 1)
        rng = np.random.default_rng([*self._seed.generate_state(4), 1])
        chunk = int(np.clip(CHUNK_CELLS / len(self._columns), *CHUNK_ROWS))
        used = dict.fromkeys(self._columns, 0)
        with threadpool_limits(1), config_context(assume_finite=True):
            guard = None if self._is_crowded(int(rows), chunk, rng) else self._rare
        batches, done = self._batches(int(rows), chunk, rng, guard), 0
        while done < rows:
            with threadpool_limits(1), config_context(assume_finite=True):
                batch = next(batches)
            made = {}
            for name, column in self._columns.items():
                if isinstance(column, Invented):
                    entities = batch.entities if name in self._constant else None
                    made[name], used[name] = column.invent(batch.rows.values[column.main], entities, used[name], rng)
                else:
                    made[name] = column.decode(batch.rows.values)
            yield pd.DataFrame(made).set_axis(pd.RangeIndex(done, done := done + batch.rows.size))

    def disguise(self, real: pd.DataFrame) -> pd.DataFrame:
        """Real rows in the terms of made-up ones: labels pooled or renamed, and private numbers on their new scales.

        A model of made-up rows can be tested on these. They are still real, and their identifiers and text unchanged.
        """
        check_is_fitted(self)
        disguised = real.copy()
        for name, column in self._columns.items():
            if name in real and (isinstance(column, Labels) or (isinstance(column, Numbers) and column.disguise)):
                disguised[name] = column.decode(column.encode(real[name])).set_axis(real.index)
        return disguised

    def copies(self, made: pd.DataFrame) -> np.ndarray:
        """Which rows equal a real one that under `min_label_rows` share, in the columns that are not made up."""
        check_is_fitted(self)
        rows = Rows(len(made))
        for name in self._compared:
            rows.values |= self._columns[name].encode(made[name])
        return self._rare(rows)

    def _check(self, train: pd.DataFrame, avoid: pd.DataFrame | None, keys: list[str]) -> None:
        _check_count("min_samples_leaf", self.min_samples_leaf, 1)
        _check_count("min_label_rows", self.min_label_rows, 1)
        if self.random_state is not None:
            _check_count("random_state", self.random_state, 0)
        if len(train) < FEWEST_ROWS or not len(train.columns):
            raise InputError(
                tr(
                    "Rows can be made up from a table of {fewest} rows or more, but this has {rows}.",
                    fewest=FEWEST_ROWS,
                    rows=len(train),
                )
            )
        if not train.columns.is_unique:
            raise InputError(tr("Two columns have the same name. Rename one of them."))
        listed = () if isinstance(self.private, Mapping) else self.private or ()
        named: dict[str, Collection[str | None]] = {
            "target": [self.target],
            "time": [self.time],
            "group": keys,
            "private": listed,
        }
        for setting, given in named.items():
            for name in given:
                if name is not None and name not in train:
                    hint = suggest(str(name), map(str, train))
                    said = tr('{setting} names "{name}", but the table has no such column.', setting=setting, name=name)
                    raise InputError(said + hint)
        if avoid is not None and len(absent := train.columns.difference(avoid.columns)):
            raise InputError(tr('The rows to avoid lack the column "{column}".', column=absent[0]))

    def _private_in(self, train: pd.DataFrame, kinds: Mapping[str, Kind]) -> dict[str, str]:
        """With their reasons. Identifiers and free text are made up even where a study shows them."""
        given = find_private(train, kinds) if self.private is None else self.private
        reasons = given if isinstance(given, Mapping) else dict.fromkeys(given, "declared")
        return {
            name: reasons.get(name, kind) for name, kind in kinds.items() if name in given or kind in ("id", "text")
        }

    def _learn_rows(
        self, train: pd.DataFrame, avoid: pd.DataFrame, layout: Layout, rng: np.random.Generator
    ) -> list[Chain]:
        time = layout.time
        real = self._encode(train)
        order = [name for name in self._visit_order(real) if name != time]
        constant = [each for name in order if name in self._constant for each in self._columns[name].variables]
        varying = [each for name in order if name not in self._constant for each in self._columns[name].variables]
        target = self._columns[self.target].main if self.target in self._columns else None
        learn = partial(Chain, target=target, min_samples_leaf=self.min_samples_leaf, rng=rng)
        self._bar_copies(real, self._encode(avoid), layout)
        self._rows: Chain | Runs
        self._entities: Series | Entities | None = None
        if layout.form == "rows":
            self._rows = learn(real, [], varying)
            return [self._rows]
        clock = self._columns[time].main if time else None
        if layout.form == "series" and clock and clock.scale:
            self._entities = Series(real, layout, constant, clock, clock.scale)
        else:
            self._entities = Entities(real, layout, constant, varying, clock, learn, rng)
        self._rows = Runs(real, layout.entities, self._entities.given, varying, learn)
        return [self._rows.opening, *([self._entities.chain] if isinstance(self._entities, Entities) else [])]

    def _encode(self, frame: pd.DataFrame) -> Rows:
        encoded = (column.encode(frame[name]) for name, column in self._columns.items())
        return Rows(len(frame), {variable: values for each in encoded for variable, values in each.items()})

    def _visit_order(self, real: Rows) -> list[str]:
        """Dates from the earliest, labels from the finest, and numbers from the smallest, so totals follow their parts.

        The target comes last, where one boosted model sees all the others. One with many classes comes first.
        """

        def place(name: str) -> tuple[int, float]:
            main = self._columns[name].main
            if name == self.target:
                return (-1 if len(np.unique(real.values[main])) > MOST_DIRECTIONS + 1 and main.levels else 3), 0
            if main.levels:
                return 1, -main.levels
            values = real.values[main]
            return (0, np.nanmean(values)) if main.is_date else (2, np.nanmean(np.abs(values)))

        return sorted(self._columns, key=place)

    def _bar_copies(self, real: Rows, avoid: Rows, layout: Layout) -> None:
        """Made-up columns are left out of the comparison. If no other varies in an entity, entities are compared."""
        time = layout.time
        public = [name for name in self._columns if name not in self.made_up_]
        self._guards_entities = all(name in self._constant or name == time for name in public)
        self._compared = [name for name in public if name != time or not self._guards_entities]
        compared = [self._columns[name].main for name in self._compared]
        both = {each: np.concatenate([real.values[each], avoid.values[each]]) for each in compared}
        owners = layout.owners
        if owners is not None:
            owners = np.concatenate([owners, np.full(avoid.size, owners[-1] + 1)])
        self._n_real = real.size + avoid.size
        self._rare = RareRows(Rows(self._n_real, both), compared, owners, fewest=self.min_label_rows)

    def _is_crowded(self, rows: int, chunk: int, rng: np.random.Generator) -> bool:
        """Whether a file of so many rows, or of the table's size, would show the real rows by lacking them."""
        rows = max(rows, self._n_real)
        size = math.isqrt(PROBED_PAIRS * rows)
        if isinstance(self._entities, Series):  # a longer one has further times, and no more rows at the real ones
            size = min(size, self._n_real)
        one, other = (next(self._batches(size, max(size, chunk), rng, None)).rows for _ in range(2))
        return self._rare.would_show(one, other, size if isinstance(self._entities, Series) else rows)

    def _batches(self, rows: int, chunk: int, rng: np.random.Generator, guard: RareRows | None) -> Iterator[Batch]:
        if isinstance(self._rows, Chain):
            for start in range(0, rows, chunk):
                size = min(chunk, rows - start)
                yield Batch(self._rows.draw(Rows(size), rng, guard), np.arange(size))
        elif self._entities:
            of_entities, of_rows = (guard, None) if self._guards_entities else (None, guard)
            for batch in self._entities.batches(rows, chunk, rng, of_entities):
                yield Batch(self._rows.draw(batch, rng, of_rows), batch.entities)


def _check_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(
            tr(
                "{name} is {value}, but must be a whole number of at least {least}.",
                name=name,
                value=repr(value),
                least=least,
            )
        )
