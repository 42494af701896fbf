"""Leaks of several columns, columns filled for one class, censored durations, and rows that only look like copies."""

import numpy as np
import pandas as pd

from situations import LINEAR, Claim
from stagebook import explore
from studies import Finished, run_study

LEAKS = "A column leaks the target"
CENSORED = "A duration is censored"
COPIES = "Rows are dropped as copies"
RELATED = "Exploration finds a column related to the target"


def _study(table: pd.DataFrame, target: str) -> Finished:
    return run_study(table, target=target, modeling=LINEAR, skip=["deliver"])


def _noise(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, rng.integers(1, 6))).round(2)).add_prefix("x")


def formula(rng: np.random.Generator) -> list[Claim]:
    """The target is a formula of two columns or a cut of one, either exactly or with a good deal of its own."""
    rows, exact = int(rng.integers(300, 1000)), rng.random() < 0.5
    a, b = rng.lognormal(4, rng.uniform(0.4, 0.6), (2, rows)).round(rng.integers(0, 3))
    y = [a + b, a - b, a * b, 100 * a / b][rng.integers(4)]
    y = y if exact else y + rng.normal(0, rng.uniform(0.15, 0.7) * y.std(), rows)
    y = y.round(1) if rng.random() < 0.6 else np.where(y > np.quantile(y, rng.uniform(0.3, 0.8)), "high", "low")
    return [Claim(LEAKS, "suspected_leak" in _study(_noise(rng, rows).assign(a=a, b=b, y=y), "y").codes, exact)]


def filled_for_one_class(rng: np.random.Generator) -> list[Claim]:
    """A column is filled in after a customer leaves, or is merely filled more often for those who will."""
    rows, after = int(rng.integers(400, 1200)), rng.random() < 0.5
    table = _noise(rng, rows)
    left = table.x0 + rng.normal(0, 1.5, rows) > rng.uniform(0.5, 2)
    filled = rng.random(rows) < np.where(
        left, rng.uniform(0.4, 0.9), rng.choice([0, 0.004]) if after else rng.uniform(0.05, 0.3)
    )
    notes = [np.where(filled, rng.choice(["price", "moved", "service"], rows), None), filled * rng.gamma(2, 30, rows)]
    table = table.assign(note=notes[rng.integers(2)], left=left)
    return [Claim(LEAKS, "suspected_leak" in _study(table, "left").codes, after)]


def durations(rng: np.random.Generator) -> list[Claim]:
    """Follow-up that ends before some events, or durations that are complete. The check reads the names."""
    rows, censored = int(rng.integers(150, 600)), rng.random() < 0.5
    table = _noise(rng, rows)
    until, end = rng.exponential(300 * np.exp(0.5 * table.x0)), rng.uniform(50, 900, rows)
    if censored:
        names = [("time", "status"), ("futime", "death"), ("os_months", "os_event"), ("随访时间", "是否死亡")]
        values = np.minimum(until, end).round(), (until < end).astype(int)
    else:
        names = [
            ("delivery_time", "status"),
            ("years_smoked", "death"),
            ("duration", "default"),
            ("通话时长", "是否流失"),
        ]
        values = until.round(), (table.x0 + rng.normal(size=rows) > 0.5).astype(int)
    pair = names[rng.integers(len(names))]
    study = _study(table.assign(**dict(zip(pair, values, strict=True))), pair[rng.integers(2)])
    return [Claim(CENSORED, "censored" in study.codes, censored)]


def orders(rng: np.random.Generator) -> list[Claim]:
    """Many orders of each product, numbered or not. Some exports repeat a few numbered orders, or the whole file."""
    rows, copied = int(rng.integers(400, 1200)), rng.random() < 0.4
    products = _noise(rng, int(rng.integers(10, 300)))
    table = products.iloc[rng.integers(0, len(products), rows)]
    table = table.assign(returned=rng.random(rows) < 0.08 + 0.15 * (table.x0 > 0.5))
    if numbered := rng.random() < 0.5:
        table.insert(0, "order_id", np.arange(rows) + 10_000)
    if copied:
        table = pd.concat([table, table.head(50) if numbered else table])
    kept = _study(table, "returned").summary["rows"]
    return [Claim(COPIES, kept["train"] + kept["test"] < len(table), copied)]


def grouped_relations(rng: np.random.Generator) -> list[Claim]:
    """The columns and the target each have a level of their own in every group."""
    groups, related = int(rng.integers(8, 80)), rng.random() < 0.3
    group = rng.integers(0, groups, 1000)
    table = pd.DataFrame(rng.normal(size=(groups, 6))[group] + rng.normal(size=(1000, 6)), columns=list("abcdey"))
    table["y"] += related * 2 * table.a
    return [Claim(RELATED, explore.relate_to_target(table, "y", groups=group).to_frame().clear.any(), related)]


SITUATIONS = [formula, filled_for_one_class, durations, orders, grouped_relations]
