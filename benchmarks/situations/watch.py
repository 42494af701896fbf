"""Forecasts whose skill is known, and batches that have or have not left their model behind."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from situations import LINEAR, QUICK, Claim
from stagebook.deploy.batch import score_batch
from stagebook.deploy.changes import compare_columns, compare_predictions
from stagebook.deploy.model import Model
from stagebook.deploy.rescoring import rescore
from stagebook.deploy.verdict import Verdict, judge_retraining
from stagebook.forecasting.estimation.box_cox import swings_grow
from stagebook.forecasting.estimation.seasons import has_season
from stagebook.forecasting.exploration.stationarity import check_stationarity
from studies import Finished, run_study

DRAWN = ("series", "rolling", "classical", "stl", "stationarity", "correlogram", "arima", "steps", "residuals")
BEATS = "The forecast beats repeating the past"
RETRAIN = "The model needs retraining"
CLEARED = "There is no sign that the model needs retraining"


def monitored(model: Model, rows: pd.DataFrame) -> Verdict:
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(Path(folder) / "new.csv", index=False)
        batch = score_batch(model, "new.csv", root=Path(folder))
    drift = [compare_columns(batch), compare_predictions(batch)] if model.by_row else []
    return judge_retraining(batch, rescore(batch), *drift)


def verdict_claims(verdict: Verdict, is_stale: bool) -> list[Claim]:
    cleared = verdict.action == "keep" and verdict.conclusive
    return [Claim(RETRAIN, verdict.action == "retrain", is_stale), Claim(CLEARED, cleared, not is_stale)]


def forecast_of(values: np.ndarray) -> tuple[Finished, pd.DataFrame]:
    """A study of all but the last 12 months, and a table of those."""
    table = pd.DataFrame({"month": pd.date_range("2005-01", periods=len(values), freq="MS"), "sales": values.round(2)})
    settings = {"columns": {"time": "month"}, "forecasting": {"horizon": 12}, "modeling": QUICK}
    return run_study(table[:-12], task="forecasting", target="sales", skip=DRAWN, **settings), table[-12:]


def forecast_claims(study: Finished, *, has_pattern: bool) -> list[Claim]:
    history = study.names["evaluation"]._known[0]
    return [
        Claim(BEATS, study.summary["conclusion"] == "better", has_pattern),
        Claim("The forecast is no better than repeating the past", "no_skill" in study.codes, not has_pattern),
        Claim("The forecast's intervals are too narrow", "narrow_intervals" in study.codes, False),
        Claim("The series is stationary", check_stationarity(history.values).is_stationary, False),
        Claim("The series has a season", has_season(history.values, 12), has_pattern),
        Claim("The series is multiplicative", swings_grow(history.values, (12,)), False),
    ]


def random_walk(rng: np.random.Generator) -> list[Claim]:
    study, later = forecast_of(200 + rng.uniform(1, 5) * rng.normal(size=rng.integers(52, 160)).cumsum())
    return forecast_claims(study, has_pattern=False) + verdict_claims(monitored(study.names["model"], later), False)


def season_and_trend(rng: np.random.Generator) -> list[Claim]:
    months = np.arange(rng.integers(72, 160))
    season = rng.uniform(8, 25) * np.sin(2 * np.pi * months / 12 + rng.uniform(0, 6))
    values = 100 + rng.uniform(0.4, 1.5) * months + season + rng.normal(0, rng.uniform(1, 4), len(months))
    study, later = forecast_of(values)
    model = study.names["model"]
    return [
        *forecast_claims(study, has_pattern=True),
        *verdict_claims(monitored(model, later), False),
        *verdict_claims(monitored(model, later.assign(sales=later["sales"] * rng.choice([0.75, 1.3]))), True),
    ]


def batches(rng: np.random.Generator, draw: Callable[..., pd.DataFrame]) -> list[Claim]:
    """Fresh rows, rows whose inputs have moved and taken the outcome along, and rows whose outcome has moved alone."""
    model = run_study(draw(rng.integers(600, 2500)), target="outcome", modeling=LINEAR).names["model"]
    fresh = monitored(model, draw(rng.choice([30, 200, 3000])))
    followed = monitored(model, draw(rng.choice([200, 2000]), moved=rng.uniform(0.6, 1.3)))
    return [
        Claim("Something has changed since training", fresh.alarm, False),
        *verdict_claims(fresh, False),
        Claim(RETRAIN, followed.action == "retrain", False),
        *verdict_claims(monitored(model, draw(rng.choice([200, 2000]), unseen=rng.uniform(1, 2))), True),
    ]


def defaults_that_rise(rng: np.random.Generator) -> list[Claim]:
    level = rng.uniform(-3.3, -1)

    def draw(rows: int, moved: float = 0.0, unseen: float = 0.0) -> pd.DataFrame:
        debt, age = rng.normal(moved, 1, rows), rng.normal(size=rows)
        is_bad = rng.random(rows) < expit(level + debt - 0.5 * age + unseen)
        return pd.DataFrame({"debt": debt, "age": age, "outcome": np.where(is_bad, "yes", "no")}).round(3)

    return batches(rng, draw)


def amounts_that_rise(rng: np.random.Generator) -> list[Claim]:
    is_count = rng.random() < 0.5

    def draw(rows: int, moved: float = 0.0, unseen: float = 0.0) -> pd.DataFrame:
        size, age = rng.normal(moved, 1, rows), rng.normal(size=rows)
        if is_count:
            outcome = rng.poisson(np.exp(0.5 + 0.5 * size + 0.5 * unseen))
        else:
            outcome = 50 + 4 * size - 2 * age + 3 * (rng.standard_t(5, rows) + unseen)
        return pd.DataFrame({"size": size, "age": age, "outcome": outcome}).round(3)

    return batches(rng, draw)


SITUATIONS = [random_walk, season_and_trend, defaults_that_rise, amounts_that_rise]
