"""How often the 95% intervals on scores and on paired gains hold the truth, for a fixed model in simulated settings.

python benchmarks/intervals.py [SAMPLES]
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import estimate, gain, loss, score, usual_metric
from stagebook.scoring.outcome import Outcome

SAMPLES = 1000
POPULATION = 1_000_000
"""The truth is the score on about this many rows."""
GAIN = "gain"
"""Over a constant guess, in log loss or RMSE."""
FOR_CLASSES = ["accuracy", "roc_auc", "average_precision", "log_loss", "recall", GAIN]
FOR_AMOUNTS = ["mae", "rmse", "r2", GAIN]

Draw = Callable[[np.random.Generator, int], Outcome]
"""Its second argument says how many samples to draw as one."""
Errors = Callable[[np.random.Generator, int], np.ndarray]


def placed(values: np.ndarray, **levels: np.ndarray) -> pd.Series:
    rows = np.arange(len(values))
    return pd.Series(values, pd.MultiIndex.from_frame(pd.DataFrame({"row": rows, "unit": rows} | levels)))


def classes(rng: np.random.Generator, seen: np.ndarray, unseen: np.ndarray | float, **levels: np.ndarray) -> Outcome:
    """The model knows the part `seen` of the log-odds."""
    truth = np.where(rng.random(len(seen)) < expit(seen + unseen), "yes", "no")
    return Outcome(placed(truth, **levels), np.column_stack([expit(-seen), expit(seen)]), ("no", "yes"), "yes")


def independent(rows: int, rng: np.random.Generator, scale: int) -> Outcome:
    return classes(rng, 1.5 * rng.normal(size=rows * scale) - 0.5, 0)


def rare(rng: np.random.Generator, scale: int) -> Outcome:
    return classes(rng, 1.8 * rng.normal(size=1000 * scale) - 4.8, 0)


def in_groups(sizes: Sequence[int], scale: int) -> np.ndarray:
    return np.repeat(np.arange(len(sizes) * scale), np.tile(sizes, scale))


def grouped(sizes: Sequence[int], rng: np.random.Generator, scale: int) -> Outcome:
    units = in_groups(sizes, scale)
    shared, hidden = rng.normal(size=(2, units.max() + 1))[:, units]
    return classes(rng, 1.2 * shared + 0.8 * rng.normal(size=len(units)) - 0.5, 1.2 * hidden, unit=units)


def few_periods(rng: np.random.Generator, scale: int) -> Outcome:
    """Every sample is of the same three periods, which are all that the interval speaks of."""
    period = np.tile(np.arange(3), 100 * scale)
    return classes(rng, 1.5 * rng.normal(size=len(period)) - 0.5, 0.6 * (period - 1), time=period.astype(float))


def amounts(rows: int, errors: Errors, rng: np.random.Generator, scale: int) -> Outcome:
    predicted = 10 + 2 * rng.normal(size=rows * scale)
    return Outcome(placed(predicted + errors(rng, len(predicted))), predicted)


def grouped_amounts(sizes: Sequence[int], rng: np.random.Generator, scale: int) -> Outcome:
    units = in_groups(sizes, scale)
    shared, hidden = rng.normal(size=(2, units.max() + 1))[:, units]
    predicted = 10 + shared + 2 * rng.normal(size=len(units))
    errors = 0.7 * hidden + rng.normal(size=len(units))
    return Outcome(placed(predicted + errors, unit=units), predicted)


def few_blocks(rng: np.random.Generator, scale: int) -> Outcome:
    """Forty rows in time make six blocks. Each error is correlated with the last, by a half."""
    shocks = rng.normal(size=40 * scale + 1)
    predicted = 10 + 2 * rng.normal(size=40 * scale)
    return Outcome(placed(predicted + shocks[1:] + shocks[:-1], time=np.arange(40.0 * scale)), predicted)


def normal(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.normal(size=rows)


def exponential(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.exponential(1.5, rows) - 1.5


def student(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.standard_t(3, rows)


def lognormal(sigma: float, rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.lognormal(0, sigma, rows) - math.exp(sigma**2 / 2)


UNEVEN = [150, 60, 30, 20, 10, 10, 5, 5, 5, 5]
OF_CLASSES: dict[str, Draw] = {
    "300 independent rows": partial(independent, 300),
    "20 independent rows": partial(independent, 20),
    "1,000 rows, 3% positive": rare,
    "40 groups of 10 rows": partial(grouped, [10] * 40),
    "10 groups of 5 to 150 rows": partial(grouped, UNEVEN),
    "5 groups of 60 rows": partial(grouped, [60] * 5),
    "2 groups of 100 rows": partial(grouped, [100] * 2),
    "3 periods of 100 rows": few_periods,
}
OF_AMOUNTS: dict[str, Draw] = {
    "300 rows, normal errors": partial(amounts, 300, normal),
    "300 rows, exponential errors": partial(amounts, 300, exponential),
    "300 rows, t errors (3 degrees of freedom)": partial(amounts, 300, student),
    "300 rows, lognormal errors (σ = 1)": partial(amounts, 300, partial(lognormal, 1)),
    "300 rows, lognormal errors (σ = 1.5)": partial(amounts, 300, partial(lognormal, 1.5)),
    "30 rows, normal errors": partial(amounts, 30, normal),
    "30 rows, lognormal errors (σ = 1)": partial(amounts, 30, partial(lognormal, 1)),
    "10 groups of 5 to 150 rows": partial(grouped_amounts, UNEVEN),
    "4 groups of 20 to 150 rows": partial(grouped_amounts, [150, 60, 30, 20]),
    "40 rows in 6 blocks of time": few_blocks,
}


def coverage(draw: Draw, metrics: list[str], samples: int) -> dict[str, float]:
    """Of the samples that get an interval."""
    rng = np.random.default_rng(0)
    population = draw(rng, POPULATION // len(draw(rng, 1)))
    guess, usual = population.predicted.mean(axis=0), usual_metric(population)

    def guessed(outcome: Outcome) -> Outcome:
        return replace(outcome, predicted=np.broadcast_to(guess, outcome.predicted.shape))

    def held(found: Score, true: float) -> float:
        return math.nan if math.isnan(found.low) else float(found.low <= true <= found.high)

    truth = {name: estimate(population, name).value for name in metrics if name != GAIN}
    true_gain = loss(guessed(population), usual).value - loss(population, usual).value
    lines = [
        {name: held(score(sample, name), true) for name, true in truth.items()}
        | {GAIN: held(gain(sample, guessed(sample), usual), true_gain)}
        for sample in (draw(rng, 1) for _ in range(samples))
    ]
    return pd.DataFrame(lines).mean().to_dict()


if __name__ == "__main__":
    wanted = int(sys.argv[1]) if sys.argv[1:] else SAMPLES
    for settings, names in ((OF_CLASSES, FOR_CLASSES), (OF_AMOUNTS, FOR_AMOUNTS)):
        figures = pd.DataFrame({setting: coverage(draw, names, wanted) for setting, draw in settings.items()}).T
        print(figures.to_string(float_format="{:.1%}".format, na_rep="none"))
