"""How often the 95% intervals on the headline scores hold the truth, for a fixed model in four simulated settings.

python benchmarks/intervals.py
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from stagebook.scoring.metrics import estimate, score
from stagebook.scoring.outcome import Outcome

SAMPLES = 1000
POPULATION = 5000
"""The truth is the score on a sample this many times as large."""
FOR_CLASSES = ["accuracy", "roc_auc", "average_precision", "log_loss", "recall"]
FOR_AMOUNTS = ["mae", "rmse", "r2"]

Draw = Callable[[np.random.Generator, int], Outcome]


def placed(values: np.ndarray, units: np.ndarray) -> pd.Series:
    return pd.Series(values, pd.MultiIndex.from_arrays([np.arange(len(values)), units], names=["row", "unit"]))


def classes(rng: np.random.Generator, seen: np.ndarray, unseen: np.ndarray | float, units: np.ndarray) -> Outcome:
    """The model knows the part `seen` of the log-odds."""
    truth = np.where(rng.random(len(seen)) < expit(seen + unseen), "yes", "no")
    return Outcome(placed(truth, units), np.column_stack([expit(-seen), expit(seen)]), ("no", "yes"), "yes")


def independent(rng: np.random.Generator, scale: int) -> Outcome:
    return classes(rng, 1.5 * rng.normal(size=300 * scale) - 0.5, 0, np.arange(300 * scale))


def grouped(rng: np.random.Generator, scale: int) -> Outcome:
    units = np.repeat(np.arange(40 * scale), 10)
    shared, hidden = rng.normal(size=(2, 40 * scale))[:, units]
    return classes(rng, 1.2 * shared + 0.8 * rng.normal(size=len(units)) - 0.5, 1.2 * hidden, units)


def rare(rng: np.random.Generator, scale: int) -> Outcome:
    return classes(rng, 1.8 * rng.normal(size=1000 * scale) - 4.8, 0, np.arange(1000 * scale))


def skewed(rng: np.random.Generator, scale: int) -> Outcome:
    predicted = 10 + 2 * rng.normal(size=300 * scale)
    return Outcome(placed(predicted + rng.exponential(1.5, len(predicted)) - 1.5, np.arange(len(predicted))), predicted)


SETTINGS: dict[str, tuple[Draw, list[str]]] = {
    "300 independent rows": (independent, FOR_CLASSES),
    "40 groups of 10 rows": (grouped, FOR_CLASSES),
    "1,000 rows, 3% positive": (rare, FOR_CLASSES),
    "300 rows, exponential errors": (skewed, FOR_AMOUNTS),
}


def coverage(draw: Draw, metrics: list[str]) -> dict[str, float]:
    rng = np.random.default_rng(0)
    population = draw(rng, POPULATION)
    truth = {name: estimate(population, name).value for name in metrics}
    samples = (draw(rng, 1) for _ in range(SAMPLES))
    held = [[(found := score(sample, name)).low <= truth[name] <= found.high for name in metrics] for sample in samples]
    return dict(zip(metrics, np.mean(held, axis=0), strict=True))


if __name__ == "__main__":
    figures = pd.DataFrame({setting: coverage(*how) for setting, how in SETTINGS.items()}).T
    print(figures.to_string(float_format="{:.1%}".format, na_rep=""))
