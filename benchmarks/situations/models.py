"""What validation says of the candidates, targets that are never negative, and elapsed time."""

import numpy as np
import pandas as pd
from scipy.special import expit

from situations import QUICK, Claim
from studies import run_study

SKIP = ("errors", "segments", "dependence", "regression", "deliver")
SIGNAL = "Validation shows a lead over the baseline"
NO_SIGNAL = "Validation rules out a lead that matters"
TREND = "Elapsed time foretells the future"


def _columns(rng: np.random.Generator, rows: int, most: int = 12) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, rng.integers(2, most))).round(3)).add_prefix("x")


def _signal(rng: np.random.Generator, rows: int, strength: float) -> list[Claim]:
    table = _columns(rng, rows)
    if rng.random() < 0.6:
        table["y"] = np.where(rng.random(rows) < expit(1.5 * strength * table.x0 - rng.uniform(0, 1.5)), "yes", "no")
    else:
        table["y"] = (strength * table.x0 + rng.normal(size=rows)).round(3)
    study = run_study(table, target="y", modeling=QUICK, skip=SKIP)
    return [
        Claim(SIGNAL, not study.codes & {"no_signal", "unclear_signal"}, strength > 0),
        Claim(NO_SIGNAL, "no_signal" in study.codes, strength == 0),
    ]


def noise_with_several_candidates(rng: np.random.Generator) -> list[Claim]:
    return _signal(rng, int(rng.integers(80, 800)), 0)


def a_real_effect_on_few_rows(rng: np.random.Generator) -> list[Claim]:
    return _signal(rng, int(rng.integers(60, 200)), rng.uniform(0.5, 0.9))


def counts_or_claims(rng: np.random.Generator) -> list[Claim]:
    table = _columns(rng, int(rng.integers(500, 1500)), 5)
    events = rng.poisson(np.exp(rng.uniform(0.6, 1) * table.x0 - rng.uniform(0, 1.5)))
    table["y"] = events if rng.random() < 0.5 else rng.gamma(2 * events, 400).round()
    study = run_study(table, target="y", task="regression", modeling=QUICK, skip=SKIP)
    answers = study.names["evaluation"]._predictor.answer(2 * study.names["X_test"])
    return [
        Claim("An amount may be negative", bool(answers.min().min() < 0), False),
        Claim(NO_SIGNAL, "no_signal" in study.codes, False),
    ]


def a_trend_or_a_calm_last_fortnight(rng: np.random.Generator) -> list[Claim]:
    rows, trends = int(rng.integers(600, 2000)), bool(rng.random() < 0.5)
    table, day = _columns(rng, rows, 5), np.sort(rng.integers(0, 365, rows))
    level = rng.uniform(1, 4) * day / 365 if trends else -rng.uniform(1, 2) * ((day >= 278) & (day < 292))
    table["y"] = (table.x0 + level + rng.normal(size=rows)).round(3)
    table["day"] = day if rng.random() < 0.5 else pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D")
    study = run_study(table, target="y", columns={"time": "day"}, modeling=QUICK, skip=SKIP)
    step = study.names["evaluation"]._predictor.pipeline["prepare"]["elapsed time"]
    return [Claim(TREND, step.stretch_ < 1, trends)]


SITUATIONS = [
    noise_with_several_candidates,
    a_real_effect_on_few_rows,
    counts_or_claims,
    a_trend_or_a_calm_last_fortnight,
]
