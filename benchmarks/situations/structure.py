"""Tables with an undeclared entity or time axis, and sound ones that resemble them."""

import numpy as np
import pandas as pd

from situations import LINEAR, Claim
from studies import run_study

GROUP = "The target belongs to a repeated entity"
TIME = "The score depends on time"
SCOPE = "The score is worse for new entities than for known ones"
NAMES = ("q", "ref", "k7", "mrn", "idx2")


def _table(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["x", "u", "v"])


def _codes(rng: np.random.Generator, count: int) -> np.ndarray:
    numbers = rng.choice(9 * 10**6, count, replace=False) + 10**6
    return numbers if rng.random() < 0.5 else np.array([f"K{number:X}" for number in numbers])


def _dates(days: np.ndarray) -> pd.DatetimeIndex:
    return pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D")


def _either(rng: np.random.Generator, amounts: pd.Series) -> pd.Series:
    """The amounts, or two classes that are cut from them."""
    if rng.random() < 0.5:
        return amounts.round(3)
    return (amounts > amounts.quantile(rng.uniform(0.5, 0.85))).map({True: "yes", False: "no"})


def _claims(table: pd.DataFrame, *true: str) -> list[Claim]:
    study = run_study(table, target="y", modeling=LINEAR, skip=["deliver"])
    made = {
        GROUP: "hidden_group" in study.codes,
        TIME: "hidden_time" in study.codes,
        SCOPE: study.summary.get("scope", {}).get("differ", False),
    }
    return [Claim(kind, said, kind in true) for kind, said in made.items() if kind != SCOPE or GROUP not in true]


def patients(rng: np.random.Generator) -> list[Claim]:
    people = rng.integers(30, 150)
    who = rng.integers(0, people, people * rng.integers(4, 10))
    table = _table(rng, len(who)).assign(height=rng.normal(170, 9, people).round(1)[who])
    table[rng.choice(NAMES)] = _codes(rng, people)[who]
    return _claims(table.assign(y=_either(rng, pd.Series(rng.normal(size=people)[who]))), GROUP)


def shops(rng: np.random.Generator) -> list[Claim]:
    count = rng.integers(20, 50)
    shop = rng.integers(0, count, count * rng.integers(15, 30))
    table = _table(rng, len(shop))
    table[rng.choice(NAMES)] = [f"S{at}" for at in shop]
    level = rng.normal(0, rng.uniform(1.5, 4), count)
    return _claims(table.assign(y=(50 + level[shop] + table.x + rng.normal(size=len(shop))).round(2)), SCOPE)


def random_walk(rng: np.random.Generator) -> list[Claim]:
    days = rng.integers(60, 250)
    day = np.repeat(np.arange(days), rng.integers(3, 7))
    table = _table(rng, len(day))
    table[rng.choice(NAMES[:3])] = _dates(day) if rng.random() < 0.4 else day + 1
    table["y"] = (100 + rng.normal(size=days).cumsum()[day] + 2 * table.x + rng.normal(size=len(day))).round(2)
    return _claims(table.sample(frac=rng.choice([0.7, 1]), random_state=0), TIME)


def idle_dates_and_customers(rng: np.random.Generator) -> list[Claim]:
    """Both are there, and neither bears on the target."""
    table = _table(rng, rows := int(rng.choice([120, 300, 900])))
    table["ordered"] = _dates(rng.integers(0, 700, rows))
    table["customer"] = _codes(rng, rows // 5)[rng.integers(0, rows // 5, rows)]
    return _claims(table.assign(y=_either(rng, table.x + rng.standard_t(3, rows))))


def ordinary_predictors(rng: np.random.Generator) -> list[Claim]:
    """A strong category, and an age or a birthday whose effect bends. The table is sorted, then numbered."""
    table = _table(rng, rows := int(rng.integers(300, 1000)))
    age, kind = rng.uniform(18, 80, rows), rng.integers(0, 10, rows)
    table["q"] = _dates(-(age * 365).round()) if rng.random() < 0.3 else age.round()
    table["k7"] = np.array(list("ABCDEFGHIJ"))[kind]
    bend = [(age - 45) ** 2 / 200, 4.0 * (age > 65), np.exp(age / 30), 3 * np.sin(age / 10)][rng.integers(4)]
    table["y"] = _either(rng, bend + rng.normal(0, 3, 10)[kind] + table.x + rng.normal(size=rows))
    return _claims(table.sort_values(str(rng.choice(["y", "q", "k7"]))).assign(n=np.arange(rows) + 1))


SITUATIONS = [patients, shops, random_walk, idle_dates_and_customers, ordinary_predictors]
