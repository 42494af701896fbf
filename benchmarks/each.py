"""How often "separate models are better" is said, where the truth is known. Run it as a script."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from stagebook.estimators.routing import POOLED
from stagebook.forecasting.evaluation.separate import contest_forecasts
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.separate import Contest, contest, join_outcomes

DRAWS = 200
SEALED = 0.2
HORIZON, ORIGINS, FIRST_ORIGIN = 12, 4, 24
SMOOTHINGS = np.array([0.05, 0.2, 0.5, 1.0])
Verdicts = tuple[Contest, list[Contest]]
"""On all the values, and on each."""


def rows_study(rng: np.random.Generator, values: int, rows: int, spread: float, classes: bool, group: int) -> Verdicts:
    """Slopes lie evenly within `spread` of 1. So many rows as `group` share a level, and are sealed together."""
    unit = np.arange(values * rows).reshape(values, rows) // group
    x = rng.normal(size=unit.shape)
    signal = np.linspace(1 - spread, 1 + spread, values)[:, None] * x
    signal += rng.normal(size=unit.max() + 1)[unit] * (group > 1)
    y = (rng.random(x.shape) < expit(signal)).astype(float) if classes else signal + rng.normal(size=x.shape)
    known, numbers = round(rows * (1 - SEALED)), np.arange(unit.size).reshape(unit.shape)

    def tested(some: slice) -> Outcome:
        design, truth = np.vander(x[some, :known].ravel(), 2), y[some, :known].ravel()
        line = np.zeros(2) if classes else np.linalg.lstsq(design, truth)[0]
        for _ in range(6 if classes else 0):  # Newton's steps, with a ridge
            p = expit(design @ line)
            line += np.linalg.solve(design.T * (p - p**2) @ design + np.eye(2), design.T @ (truth - p) - line)
        index = pd.MultiIndex.from_arrays([one[some, known:].ravel() for one in (numbers, unit)], names=["row", "unit"])
        predicted, actual = np.polyval(line, x[some, known:].ravel()), pd.Series(y[some, known:].ravel(), index)
        if not classes:
            return Outcome(actual, predicted)
        return Outcome(actual.astype(int).astype("str"), expit(np.outer(predicted, [-1, 1])), ("0", "1"), "1")

    parts, pooled = [tested(slice(at, at + 1)) for at in range(values)], tested(slice(None))
    sides, metric = join_outcomes(pooled, parts, np.ones(len(pooled), bool)), "log_loss" if classes else "rmse"
    shares = np.arange(len(pooled)).reshape(values, -1)
    return contest(*sides, metric), [
        contest(*(side.take(one) for side in sides), metric, among=values) for one in shares
    ]


def forecast_study(rng: np.random.Generator, values: int, spread: float) -> Verdicts:
    """A series for each value, whose smoothing is chosen in the backtest: for each alone, or for all."""
    length = FIRST_ORIGIN + (ORIGINS + 1) * HORIZON
    steps = 0.3 * np.geomspace(1 / (1 + spread), 1 + spread, values)[:, None] * rng.normal(size=(values, length))
    y = 50 + steps.cumsum(axis=1) + rng.normal(size=steps.shape)
    levels = np.array([pd.DataFrame(y.T).ewm(alpha=alpha).mean().to_numpy().T for alpha in SMOOTHINGS])
    position = np.arange(FIRST_ORIGIN, length)
    origin = position - (position - FIRST_ORIGIN) % HORIZON
    scale, forecasts = abs(np.diff(y)).mean(axis=1), levels[:, :, origin - 1]
    errors = abs(forecasts - y[:, position])[:, :, :-HORIZON].mean(axis=2) / scale
    lines = {"series": np.arange(values)[:, None], "origin": origin, "position": position, "scale": scale[:, None]}
    lines |= {"actual": y[:, position], "sealed": origin == origin[-1]}
    lines |= {
        "prediction": forecasts[errors.argmin(axis=0), np.arange(values)],
        POOLED: forecasts[errors.mean(axis=1).argmin()],
    }
    paired = pd.DataFrame(dict(zip(lines, map(np.ravel, np.broadcast_arrays(*lines.values())), strict=True)))
    return contest_forecasts(paired, "mase"), [
        contest_forecasts(one, "mase", among=values) for _, one in paired.groupby("series")
    ]


CASES: dict[str, Callable[[np.random.Generator], Verdicts]] = {
    "one law, 3 values of 300 rows": lambda rng: rows_study(rng, 3, 300, 0, False, 1),
    "one law, 10 values of 60 rows": lambda rng: rows_study(rng, 10, 60, 0, False, 1),
    "one law, groups of 10 rows": lambda rng: rows_study(rng, 3, 300, 0, False, 10),
    "one law, two classes": lambda rng: rows_study(rng, 3, 300, 0, True, 1),
    "one law, 4 forecasts": lambda rng: forecast_study(rng, 4, 0),
    "slopes 0.5, 1 and 1.5": lambda rng: rows_study(rng, 3, 300, 0.5, False, 1),
    "slopes 0, 1 and 2": lambda rng: rows_study(rng, 3, 300, 1, False, 1),
    "slopes -1, 1 and 3, two classes": lambda rng: rows_study(rng, 3, 300, 2, True, 1),
}

if __name__ == "__main__":
    for name, study in CASES.items():
        found = [study(np.random.default_rng(seed)) for seed in range(DRAWS)]
        any_value = sum(any(one.conclusion == "better" for one in each) for _, each in found)
        print(f"{name}: {dict(Counter(whole.conclusion for whole, _ in found))}; some value better: {any_value}")
