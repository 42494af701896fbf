"""Tables with and without clusters, and with and without anomalies."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from situations import QUICK, Claim
from studies import Finished, run_study

GROUPS = "The rows form natural clusters"
NO_GROUPS = "The segments are only a convenient cut"
WILD = "Some rows lie far beyond all others"
STANDS_OUT = "Flagged rows stand out from the rest"
SEES_MORE = "The anomaly model beats a check of one column at a time"
NEW_VALUE = "A row breaks a column that never varied"
SAME_GROUPS = 0.8
"""The adjusted Rand index from which the clusters count as the true ones."""


def _frame(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values.round(3)).add_prefix("x")


def _clustered(table: pd.DataFrame) -> Finished:
    """k-means alone keeps it quick."""
    return run_study(table, task="clustering", modeling=QUICK, clustering={"method": "k_means", "max_clusters": 4})


def _cluster_claims(study: Finished, *, groups: bool) -> list[Claim]:
    conclusion = study.summary["conclusion"]
    return [
        Claim(GROUPS, conclusion == "better", groups),
        Claim(NO_GROUPS, conclusion in ("not_better", "worse"), not groups),
    ]


def one_cloud(rng: np.random.Generator) -> list[Claim]:
    """Its columns may be correlated or skewed, and half of the time a yes/no column follows one of them."""
    rows = rng.choice([60, 200, 600])
    values = rng.normal(size=(rows, rng.integers(2, 6))) + rng.choice([0, 1]) * rng.normal(size=(rows, 1))
    skewed = rng.random() < 0.3
    table = _frame(np.exp(values / 2) if skewed else values)
    if rng.random() < 0.5:
        table["member"] = np.where(values[:, 0] + rng.uniform(0.3, 1) * rng.normal(size=rows) > 0, "yes", "no")
    study = _clustered(table)
    claims = _cluster_claims(study, groups=False)
    return claims if skewed else [*claims, Claim(WILD, "wild_rows" in study.codes, False)]


def three_groups(rng: np.random.Generator) -> list[Claim]:
    """Half of the time with a few wild rows."""
    rows = rng.choice([60, 200, 600])
    group = rng.integers(3, size=rows)
    values = rng.uniform(6, 10) * np.array([[0, 0], [1, 0], [0, 1]])[group] + rng.normal(size=(rows, 2))
    wild = rng.choice([0, rng.integers(1, 2 + rows // 30)])
    values[np.arange(wild), rng.integers(2, size=wild)] = 10 ** rng.uniform(2, 4, wild)
    study = _clustered(_frame(values))
    right = adjusted_rand_score(group[wild:], study.names["evaluation"].clusters.iloc[wild:]) >= SAME_GROUPS
    found, cut = _cluster_claims(study, groups=True)
    return [found._replace(true=right or not found.made), cut, Claim(WILD, "wild_rows" in study.codes, wild > 0)]


def _noise(rng: np.random.Generator, related: bool = False) -> pd.DataFrame:
    shape = rng.choice([100, 300, 800]), rng.integers(2, 7)
    if related:
        return _frame(rng.normal(size=shape) + rng.uniform(2, 4) * rng.normal(size=(shape[0], 1)))
    draws = [rng.normal(size=shape), rng.random(shape), rng.lognormal(0, 0.7, shape), rng.poisson(3.0, shape)]
    table = _frame(draws[rng.integers(len(draws))])
    return table.assign(site=rng.choice(list("abc"), shape[0], p=[0.6, 0.3, 0.1])) if rng.random() < 0.5 else table


def _anomaly_claims(study: Finished, *, faults: bool, related: bool) -> list[Claim]:
    return [
        Claim(STANDS_OUT, bool(study.summary["anomalies"]["standing_out"]), faults),
        Claim(SEES_MORE, study.summary["conclusion"] == "better", related),
    ]


def pure_noise(rng: np.random.Generator) -> list[Claim]:
    """With two columns that never vary, and new rows that change them in earnest or only in their spelling."""
    table = _noise(rng).assign(limit=rng.choice([0, 0.1, 2500]), state="ok")
    study = run_study(table, task="anomaly", modeling=QUICK)
    usual = table.iloc[[study.names["evaluation"].scores.argmin()]]
    limit = usual["limit"]
    changes = [{"limit": limit + 10 ** rng.uniform(-1, 4)}, {"state": "fault"}]
    spellings = [{"limit": limit.astype("float32").astype(float) + 1e-12}, {"state": " OK"}]
    flagged = study.names["model"].predict(pd.concat([usual.assign(**one) for one in changes + spellings]))
    new_values = [Claim(NEW_VALUE, made, at < len(changes)) for at, made in enumerate(flagged)]
    return _anomaly_claims(study, faults=False, related=False) + new_values


def wrong_values(rng: np.random.Generator) -> list[Claim]:
    """A few values, in related columns, are 6 to 40 standard deviations off."""
    table = _noise(rng, related=True)
    for row in range(rng.integers(1, 2 + len(table) // 50)):
        column = rng.choice(table.columns)
        table.loc[row, column] += round(rng.choice([-1, 1]) * rng.uniform(6, 40) * table[column].iloc[20:].std(), 3)
    return _anomaly_claims(run_study(table, task="anomaly", modeling=QUICK), faults=True, related=True)


SITUATIONS = [one_cloud, three_groups, pure_noise, wrong_values]
