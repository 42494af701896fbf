"""Decides whether the study should be split by an entity or by time that the parameters do not declare."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stagebook.language import tr
from stagebook.splitting.folds import Fold, inner_folds
from stagebook.splitting.metadata import level_of, row_metadata, to_X_y, units_of, with_level
from stagebook.supervised.structure.entities import likely_entities, sample_entities, varies_with_features
from stagebook.supervised.structure.probe import FOLDS, MOST_PROBED, MOST_ROWS, Fall, Probe
from stagebook.supervised.structure.time_axes import likely_time_axes, moments_of
from stagebook.supervised.structure.trust import covered_by_trust
from stagebook.table.roles import Roles

FEWEST_ROWS = 80
"""A judgement: with fewer different rows, three folds are too noisy to show a difference."""
NUMBERS_AT_EACH_END = 40
"""A budget of time: of a wide table's numbers, only these are searched, since keys stand first or last."""


@dataclass(frozen=True)
class Structure:
    """What was found. The target belongs to a `group`, and varies within an `entity`."""

    group: str | None = None
    time: str | None = None
    entity: str | None = None
    falls: dict[str, Fall] = field(default_factory=dict)
    """For each of those columns, the score that it costs to keep to it."""
    skipped: str = ""
    stand_ins: tuple[str, ...] = ()
    """The labels and dates that match a trusted entity or time one to one."""


def find_structure(rows: pd.DataFrame, roles: Roles, metadata: pd.DataFrame, *, seed: int = 0) -> Structure:
    """`rows` are all the labelled rows, with every column. A role that is declared is not looked for."""
    assert roles.target
    usable = ~metadata["copy"].duplicated() & (metadata["time"].notna() if roles.time else True)
    rows, metadata = rows[usable], metadata[usable]
    if not roles.group:  # a repeated id joins rows too, and is tried like any other column
        metadata = metadata.assign(unit=metadata["copy"])
    features = [name for name in roles.explored if name != roles.target and roles.kinds[name] not in ("id", "text")]
    if len(rows) < FEWEST_ROWS:
        return Structure(skipped=tr("It takes {rows} different rows.", rows=FEWEST_ROWS))
    if not features:
        return Structure(skipped=tr("It takes a feature that is a number, a category or a date."))
    taken = (roles.target, roles.group, roles.time, roles.weight, roles.split, roles.incumbent)
    free = [name for name in rows if name not in taken]
    numbers = [name for name in free if roles.kinds[name] == "number"]
    passed_over = set(numbers[NUMBERS_AT_EACH_END:-NUMBERS_AT_EACH_END]) - set(roles.trusted)
    columns = rows[[name for name in free if name not in passed_over]]
    probe = Probe(*to_X_y(rows[[*features, roles.target]], roles.target, metadata), seed)
    covered, stand_ins = covered_by_trust(columns, roles, probe)
    columns = columns.drop(columns=covered)

    falls, group, entity, time = {}, None, None, None
    for name, owns_target in [] if roles.group else likely_entities(columns, roles.kinds, probe)[:MOST_PROBED]:
        grouped = with_entity(probe.y, columns[name])
        codes = pd.factorize(columns[name])[0]
        some = sample_entities(codes, MOST_ROWS, seed)
        part = probe.take(some)
        if fall := part.fall(new_entity_folds(part.y, grouped.iloc[some], seed), codes[some]):
            falls[name] = fall
            if owns_target and features != [name] and not varies_with_features(part, codes[some]):
                group, probe = name, Probe(probe.X.drop(columns=name, errors="ignore"), grouped, seed)
            else:
                entity = name
            break

    probe, columns = probe.sampled(), columns.drop(columns=[group] if group else [])
    for name in [] if roles.time or roles.step else likely_time_axes(columns, roles.kinds, probe):
        times = filled_moments(columns[name].loc[probe.X.index]).to_numpy()
        if np.isnan(times).any():
            continue
        if fall := probe.fall(inner_folds(with_level(probe.y, "time", times), FOLDS, seed), times):
            time, falls[name] = name, fall
            break
    return Structure(group, time, None if entity == time else entity, falls, stand_ins=tuple(stand_ins))


def with_entity(y: pd.Series, entities: pd.Series) -> pd.Series:
    """`y` with its units joined wherever they share an entity."""
    units = pd.Series(pd.factorize(y.index.get_level_values("unit"))[0], entities.index)
    joined = row_metadata(entities.to_frame("entity"), Roles({}, group="entity"), units)
    return with_level(y, "unit", joined["unit"].to_numpy())


def new_entity_folds(y: pd.Series, grouped: pd.Series, seed: int) -> list[Fold]:
    """Folds that score only entities that they did not fit on. `grouped` is what `with_entity` made of `y`.

    With a time, each of the forward folds scores another third of the entities, so that all are scored.
    """
    if level_of(y, "time") is None:
        return inner_folds(grouped, FOLDS, seed)
    part = units_of(grouped) % FOLDS
    forward = enumerate(inner_folds(y, FOLDS, seed))
    pairs = [(fitted[part[fitted] != at], scored[part[scored] == at]) for at, (fitted, scored) in forward]
    return [(fitted, scored) for fitted, scored in pairs if len(fitted) > 1 and len(scored)]


def filled_moments(values: pd.Series) -> pd.Series:
    """A row with no time counts as one of the earliest, so it is learned from in every split."""
    moments = moments_of(values)
    return moments.fillna(moments.min())
