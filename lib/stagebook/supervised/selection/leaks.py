"""Whether the validation score rests on a leak: an undeclared entity or time axis, or a suspected column."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import names, quoted
from stagebook.estimators.early_stopping import with_fast_boosting
from stagebook.findings import Check, Finding
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import estimate, gain, loss, score, usual_metric
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.folds import Folds, inner_folds, subsample
from stagebook.splitting.metadata import row_numbers, with_level
from stagebook.supervised.selection.blending import stand_in
from stagebook.supervised.selection.cross_validation import cross_validate
from stagebook.table.roles import Roles

ENTITY = re.compile(
    r"(^|[^a-z])(id|no|key|code|patient|subject|customer|client|user|person|participant|household|account|device|"
    r"store|shop|firm|company|school|site|session|member|player|animal)s?($|[^a-z])|编号|编码|客户|用户|患者|病人|门店|设备"
)
TIME_AXIS = re.compile(r"^(year|date|timestamp|period|week|年份?|年度|日期)$|[_ ](year|date|timestamp)$")

# Judgements: with less, three folds are too noisy to show a difference.
FEWEST_ENTITIES = 12
FEWEST_MOMENTS = 8
FEWEST_ROWS = 100

# Budgets of time.
MOST_ROWS = 4000
MOST_ROWS_TO_SCAN = 50_000
MOST_NUMBERS_TO_SCAN = 30

WORSE = 1.1
"""The least ratio of losses that is worth a finding. A judgement."""
ALIKE = 0.7
"""The share of variance between a column's values from which it is tried as an entity, whatever its name."""


@dataclass(frozen=True, eq=False)
class _Probe:
    """Validates one recipe under other groups or times for its rows."""

    recipe: Any
    X: pd.DataFrame
    y: pd.Series
    seed: int

    def compare(self, level: str, values: pd.Series) -> tuple[Outcome, Outcome] | None:
        """With random folds and with folds that keep to the values, on the rows that both score."""
        structured = with_level(self.y, level, values.to_numpy())
        rows = subsample(structured, np.flatnonzero(values.notna()), MOST_ROWS, self.seed)
        mixed, apart = (self._validate(self.X.iloc[rows], labels.iloc[rows]) for labels in (self.y, structured))
        if mixed is None or apart is None:
            return None
        found = row_numbers(mixed.truth).get_indexer(row_numbers(apart.truth))
        apart = apart.take(np.flatnonzero(found >= 0))
        return replace(apart, predicted=mixed.predicted[found[found >= 0]]), apart

    def _validate(self, X: pd.DataFrame, y: pd.Series) -> Outcome | None:
        folds = Folds(inner_folds(y, 3, self.seed), "")
        if not len(folds):
            return None
        return cross_validate({"it": self.recipe[-1]}, self.recipe[0], X, y, folds).outcomes.get("it")


def check_structure(
    recipe: Any,
    X: pd.DataFrame,
    y: pd.Series,
    rows: pd.DataFrame,
    roles: Roles,
    *,
    seed: int = 0,
) -> list[Check]:
    """`rows` holds the training rows with every column. A role that is already declared is not looked for."""
    table = rows.loc[row_numbers(y), [name for name in rows if name not in (roles.target, *roles.trusted)]]
    probe = _Probe(with_fast_boosting(stand_in(recipe)), X, y, seed)
    checks = []
    searches = (("hidden_group", roles.group, _likely_entities), ("hidden_time", roles.time, _likely_time_axes))
    for code, declared, likely in searches:
        if declared:
            continue
        if len(y) < FEWEST_ROWS:
            checks.append(Check(code, skipped=f"It takes {FEWEST_ROWS} training rows."))
            continue
        found = (_try(code, probe, table[name]) for name in likely(table, roles, X))
        checks.append(Check(code, tuple(filter(None, found))))
    return checks


def _try(code: str, probe: _Probe, values: pd.Series) -> Finding | None:
    grouping = code == "hidden_group"
    codes = pd.Series(pd.factorize(values, sort=not grouping)[0]).where(values.notna().to_numpy())
    if (outcomes := probe.compare("unit" if grouping else "time", codes)) is None:
        return None
    usual = usual_metric(outcomes[0])
    if loss(outcomes[1], usual).value < WORSE * loss(outcomes[0], usual).value or not gain(*outcomes, usual).low > 0:
        return None
    metric = "roc_auc" if outcomes[0].classes else "r2"
    before, after = (measure(metric).write(estimate(outcome, metric).value) for outcome in outcomes)
    column, title = quoted(values.name), measure(metric).inline
    if grouping:
        message = (
            f"{column} looks like a repeated entity. The validation {title} is {before} with random folds, "
            f"but {after} when its rows are kept together."
        )
    else:
        message = (
            f"{column} looks like a time axis. The validation {title} is {before} with random folds, "
            f"but {after} when the past predicts the future."
        )
    return Finding(code, (str(values.name),), message)


def _likely_entities(table: pd.DataFrame, roles: Roles, X: pd.DataFrame) -> list[str]:
    """Up to two columns with many repeated values: named like an entity, or with rows that are much alike."""
    found = {}
    numbers = X.select_dtypes("number").iloc[:, :MOST_NUMBERS_TO_SCAN].set_axis(table.index)
    for name, values in table.head(MOST_ROWS_TO_SCAN).items():
        kind, levels = roles.kinds[str(name)], values.nunique()
        if kind == "date" or not FEWEST_ENTITIES <= levels <= values.count() / 1.5:
            continue
        named = kind == "id" or bool(ENTITY.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name)).lower()))
        if kind == "number":
            whole = not (values.dropna() % 1).any()
            consecutive = levels == np.ptp(values.dropna()) + 1
            if not (whole and (named or consecutive)):
                continue
        alike = _likeness(numbers.head(MOST_ROWS_TO_SCAN).drop(columns=name, errors="ignore"), values)
        if named or alike > ALIKE:
            found[str(name)] = named + alike
    return sorted(found, key=lambda name: -found[name])[:2]


def _likeness(numbers: pd.DataFrame, entity: pd.Series) -> float:
    """The median share of a column's variance that lies between the entities."""
    within = (numbers - numbers.groupby(entity.to_numpy()).transform("mean")).pow(2).sum() / (
        len(entity) - entity.nunique()
    )
    shares = (1 - within / numbers.var()).dropna()
    return float(shares.median()) if len(shares) else 0.0


def _likely_time_axes(table: pd.DataFrame, roles: Roles, X: pd.DataFrame) -> list[str]:
    """The date with the most moments, or else a number named like a time. A birthday is no time axis."""
    dates = [
        name
        for name in table
        if roles.kinds[name] == "date" and not re.search("birth|born|dob|出生|生日", name.lower())
    ]
    named = [name for name in table if roles.kinds[name] == "number" and TIME_AXIS.search(name.lower())]
    moments = {name: table[name].nunique() for name in dates or named}
    return [name for name in sorted(moments, key=lambda name: -moments[name])[:1] if moments[name] >= FEWEST_MOMENTS]


@dataclass(frozen=True, eq=False, repr=False)
class LeakEffect(Result):
    """What a suspected leak is worth: the validation score with it and without it."""

    columns: list[str]
    metric: str
    including: Score
    without: Score

    def to_dict(self) -> dict[str, Any]:
        scores = {"with": self.including.to_dict(), "without": self.without.to_dict()}
        return {"columns": self.columns, "metric": self.metric, **scores}

    def sentence(self) -> str:
        kind = measure(self.metric)
        return (
            f"With {names(self.columns)}, the validation {kind.inline} is {kind.write(self.including.value)}. "
            f"Without, it is {kind.write(self.without.value)}."
        )


def blanked(X: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The features with `columns` emptied, so that the same pipeline can learn nothing from them."""
    return X.assign(**{name: X[name].mask(X[name].notna()) for name in columns})


def leak_effect(columns: list[str], including: Outcome, without: Outcome) -> LeakEffect:
    including, without = including.out_of_fold(), without.out_of_fold()
    metric = "roc_auc" if including.classes else "r2"
    return LeakEffect(columns, metric, score(including, metric), score(without, metric))
