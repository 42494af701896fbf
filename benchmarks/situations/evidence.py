"""Few periods, few groups, heavy tails and weak spots: is an interval or an effect ever surer than it may be?"""

import math

import numpy as np
import pandas as pd
from scipy.special import expit

from situations import LINEAR, Claim
from studies import Finished, run_study

EFFECT = "A column has a clear effect in the classical regression"
WEAK = "The model's errors are larger in a part of the rows"
SKIP = ("deliver", "speed")


def is_clear(study: Finished, term: str) -> bool:
    """By Bonferroni's rule, the first step of the one by which the table counts its clear effects."""
    terms = study.summary["coefficients"]
    p_value = terms.get(term, {}).get("p_value")
    return p_value is not None and p_value < 0.05 / max(len(terms) - 1, 1)


def noise_columns(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, 4)).round(3), columns=["x", "a", "b", "c"])


def few_vintages(rng: np.random.Generator) -> list[Claim]:
    """The test rows are one or two months. In half of the tables, one column tells the risk."""
    rows, months, real = rng.integers(1500, 3000), rng.integers(3, 9), rng.random() < 0.5
    table = noise_columns(rng, rows)
    month = rng.integers(months, size=rows)
    risk = expit(-2 + real * rng.uniform(0.8, 1.4) * table.x + 0.2 * rng.normal(size=months)[month])
    table = table.assign(
        month=[f"2022-0{one + 1}" for one in month], bad=np.where(rng.random(rows) < risk, "yes", "no")
    )
    study = run_study(table, target="bad", columns={"time": "month"}, modeling=LINEAR, skip=SKIP)
    return [
        Claim("The model beats the baseline", study.summary["conclusion"] == "better", real),
        Claim(EFFECT, is_clear(study, "x"), real),
        Claim(EFFECT, is_clear(study, "a"), False),
    ]


def few_sites(rng: np.random.Generator) -> list[Claim]:
    """Each site has a level of its own, and an altitude that has nothing to do with it."""
    sites = rng.integers(6, 16)
    site = np.repeat(np.arange(sites), rng.integers(20, 90, sites))
    table = noise_columns(rng, len(site)).assign(site=[f"site {one}" for one in site])
    table["altitude"] = rng.normal(500, 100, sites).round(1)[site]
    table["crop"] = (20 + table.x + rng.normal(size=sites)[site] + rng.normal(size=len(site))).round(3)
    study = run_study(table, target="crop", columns={"group": "site"}, modeling=LINEAR, skip=SKIP)
    return [Claim(EFFECT, is_clear(study, "altitude"), False), Claim(EFFECT, is_clear(study, "x"), True)]


def heavy_tails(rng: np.random.Generator) -> list[Claim]:
    """No model can have a smaller RMSE than the errors' standard deviation, and no part of the rows is harder."""
    rows, sigma = rng.integers(600, 2000), rng.uniform(0.7, 1.2)
    table = noise_columns(rng, rows)
    table["amount"] = (2 * table.x + rng.lognormal(0, sigma, rows)).round(3)
    summary = run_study(table, target="amount", modeling=LINEAR, skip=SKIP).summary
    least, high = math.sqrt(math.expm1(sigma**2) * math.exp(sigma**2)), summary["test"]["rmse"]["high"]
    return [
        Claim("The error is smaller than any model's can be", high is not None and high < least, False),
        Claim(WEAK, "errors are larger" in summary["weak_segments"]["summary"], False),
    ]


def a_hard_shop(rng: np.random.Generator) -> list[Claim]:
    """In half of the tables, one of many shops is several times as hard to predict."""
    rows, real = rng.integers(1500, 2500), rng.random() < 0.5
    shop = rng.integers(rng.integers(5, 20), size=rows)
    table = noise_columns(rng, rows).assign(shop=[f"shop {one}" for one in shop])
    spread = np.where(real & (shop == 0), rng.uniform(2.5, 5), 1)
    table["sales"] = (50 + 3 * table.x + spread * rng.normal(size=rows)).round(3)
    study = run_study(table, target="sales", modeling=LINEAR, skip=SKIP)
    said = study.summary["weak_segments"]["summary"]
    return [
        Claim(WEAK, "errors are larger" in said, real),
        Claim("The model has no large weak spot", said.startswith("No weak spot"), not real),
        Claim(EFFECT, is_clear(study, "shop=shop 0"), False),
    ]


SITUATIONS = [few_vintages, few_sites, heavy_tails, a_hard_shop]
