"""The verdict, the drivers and the calibration of classification and regression."""

import numpy as np
import pandas as pd
from scipy.special import expit

from situations import LINEAR, QUICK, Claim
from studies import Finished, run_study

SKIP = ("errors", "segments", "dependence", "regression", "deliver")


def columns(rng: np.random.Generator, least: int, most: int) -> pd.DataFrame:
    """Only `x0` and `x1` ever bear on a target."""
    rows = int(np.exp(rng.uniform(np.log(least), np.log(most))))
    table = pd.DataFrame(rng.normal(size=(rows, rng.integers(3, 13))).round(3)).add_prefix("x")
    return table.assign(kind=rng.choice(list("abcdef"), rows))


def happened(rng: np.random.Generator, log_odds: pd.Series) -> np.ndarray:
    return np.where(rng.random(len(log_odds)) < expit(log_odds), "yes", "no")


def judged(study: Finished, *, signal: bool, calibrated: bool = True) -> list[Claim]:
    summary, calibration = study.summary, study.names["evaluation"].calibration()
    drivers = {line["name"] for line in summary["drivers"]["lines"] if line["remark"] != "could be chance"}
    denied = summary["conclusion"] in ("not_better", "worse") or "no_signal" in study.codes
    claims = [
        Claim("The model beats the baseline", summary["conclusion"] == "better", signal),
        Claim("The model is no better than the baseline", denied, not signal),
        Claim("This column drives the model", bool(drivers - {"x0", "x1", "day"} if signal else drivers), False),
        Claim("The predictions are off", "miscalibrated" in study.codes, not calibrated),
        Claim("The verdict must be withheld", summary["conclusion"] == "withheld", False),
    ]
    if signal:
        claims.append(Claim("This column drives the model", "x0" in drivers, True))
    if summary["task"] == "classification":
        claims.append(Claim("The probabilities can be taken at their word", calibration.state == "sound", calibrated))
    return claims


def noise_in_classes(rng: np.random.Generator) -> list[Claim]:
    table = columns(rng, 150, 3000)
    table["y"] = happened(rng, 0 * table.x0 + rng.uniform(-2.5, 1))
    return judged(run_study(table, target="y", modeling=QUICK, skip=SKIP), signal=False)


def noise_in_skewed_amounts(rng: np.random.Generator) -> list[Claim]:
    table = columns(rng, 100, 3000)
    table["y"] = np.exp(rng.normal(5, rng.uniform(0.2, 1.2), len(table))).round(2)
    return judged(run_study(table, target="y", modeling=QUICK, skip=SKIP), signal=False)


def even_classes(rng: np.random.Generator) -> list[Claim]:
    table = columns(rng, 300, 10_000)
    table["y"] = happened(rng, rng.uniform(1, 2) * table.x0 + 0.5 * table.x1)
    return judged(run_study(table, target="y", modeling=LINEAR, skip=SKIP), signal=True)


def a_rare_class(rng: np.random.Generator) -> list[Claim]:
    table = columns(rng, 2000, 10_000)
    table["y"] = happened(rng, rng.uniform(0.8, 1.5) * table.x0 + 0.5 * table.x1 - rng.uniform(2.5, 4))
    return judged(run_study(table, target="y", modeling=LINEAR, skip=SKIP), signal=True)


def plain_amounts(rng: np.random.Generator) -> list[Claim]:
    table = columns(rng, 150, 3000)
    table["y"] = (rng.uniform(0.7, 2) * table.x0 + 0.5 * table.x1 + rng.standard_t(4, len(table))).round(3)
    return judged(run_study(table, target="y", modeling=LINEAR, skip=SKIP), signal=True)


def a_rate_that_doubles(rng: np.random.Generator) -> list[Claim]:
    table = columns(rng, 2000, 8000)
    day = rng.integers(0, 365, len(table))
    table["y"] = happened(rng, table.x0 - rng.uniform(1.5, 2.5) + 0.9 * (day >= 295))
    table["day"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D")
    study = run_study(table, target="y", columns={"time": "day"}, modeling=LINEAR, skip=SKIP)
    return judged(study, signal=True, calibrated=False)


SITUATIONS = [noise_in_classes, noise_in_skewed_amounts, even_classes, a_rare_class, plain_amounts, a_rate_that_doubles]
