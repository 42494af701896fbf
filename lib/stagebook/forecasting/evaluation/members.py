"""Which members a combination has, and what weight the backtest gives to those that must earn one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stagebook.display.measures import measure
from stagebook.display.words import model_name, names, percent, quoted_model
from stagebook.forecasting.evaluation.backtesting import Backtest
from stagebook.forecasting.recipes import Combination, blend
from stagebook.forecasting.scores import ENOUGH_SERIES, deciding_metric, relative_error, scaled_losses
from stagebook.language import N_, sentences, tr

WEIGHTS = np.array([0, 0.25, 0.5, 0.75, 1])
"""The error changes little between these, so a backtest could not tell finer ones apart."""
STANDARD_ERRORS = 1.0
"""By which each weight must beat the one before it."""
FEWEST_WINDOWS = 8
"""With fewer, a standard error is itself mostly chance."""

JOINS = N_(
    "{member} joins {combination} with a weight of {weight}, at which the backtest's {metric} is {gain} lower. "
    "So that this choice flatters no score, each part of the backtest is scored at the weight that the others support."
)
STAYS_OUT = N_("{member} stays out of {combination}: the backtest shows no clear gain from it.")
UNTRIED = N_("{member} stays out of {combination}: the backtest has too few origins to show a gain from it.")


def weigh_members(trial: Backtest) -> tuple[Backtest, list[str]]:
    """The backtest with each combination's `if_supported` members joined or dropped, and a sentence on each."""
    remarks = []
    for label, candidate in trial.candidates.items():
        if isinstance(candidate, Combination):
            for member in candidate.if_supported:
                trial, weight, remark = _weigh(trial, label, member)
                candidate = replace(candidate, joined=(*candidate.joined, (member, weight))) if weight else candidate
                remarks += [remark] if remark else []
            trial = replace(trial, candidates={**trial.candidates, label: replace(candidate, if_supported=())})
    return trial, remarks


def _weigh(trial: Backtest, label: str, member: str) -> tuple[Backtest, float, str]:
    """Series are the independent units if there are enough, and otherwise windows."""
    words = {"member": quoted_model(member), "combination": quoted_model(label)}
    if not any(member in fits[member].forms for fits in trial.fits):
        return trial, 0, ""  # the leaderboard says why
    if len(trial.windows) < FEWEST_WINDOWS:
        return trial, 0, tr(UNTRIED, **words)

    def at(weights: np.ndarray) -> Backtest:
        pairs = zip(trial.fits, np.broadcast_to(weights, len(trial.fits)), strict=True)
        return replace(
            trial, fits=[fits | {label: blend(fits[label], member, fits[member], one)} for fits, one in pairs]
        )

    outcomes = [at(weight).outcome(label) for weight in WEIGHTS]
    metric = deciding_metric(outcomes[0])
    windows = pd.DataFrame([(one.series.name, one.start) for one in trial.windows], columns=["series", "origin"])
    windows["series"] = pd.factorize(windows["series"], sort=True)[0]
    unit = ["series"] if windows["series"].nunique() >= ENOUGH_SERIES else ["series", "origin"]
    losses = pd.concat([scaled_losses(one, metric) for one in outcomes], axis="columns", ignore_index=True)
    by_unit = losses.groupby([outcomes[0][name] for name in unit]).mean().dropna()
    table = by_unit.to_numpy()
    best = supported_step(table)
    without = pd.Series([supported_step(np.delete(table, row, axis=0)) for row in range(len(table))], by_unit.index)
    trial = at(WEIGHTS[windows.join(without.rename("step"), on=unit)["step"].fillna(best).astype(int)])
    if not best:
        return trial, 0, tr(STAYS_OUT, **words)
    gain = 1 - relative_error(outcomes[best], outcomes[0], metric).value
    figures = {"weight": percent(WEIGHTS[best]), "metric": measure(metric).title, "gain": percent(gain)}
    return trial, float(WEIGHTS[best]), tr(JOINS, **words, **figures)


def supported_step(losses: np.ndarray) -> int:
    """The column up to which each one has clearly less loss than the one before it. Lines are independent."""
    if len(losses) < 2:
        return 0
    gains = -np.diff(losses)
    is_clear = gains.mean(axis=0) > STANDARD_ERRORS * gains.std(axis=0, ddof=1) / np.sqrt(len(gains)) + 1e-9
    return int(is_clear.cumprod().sum())


def members_used(trial: Backtest, label: str) -> list[str]:
    """The single candidates behind this one, in the series of the backtest."""
    candidate = trial.candidates[label]
    if not isinstance(candidate, Combination):
        return [label]
    averaged = [member for lineup in _lineups(trial, candidate) for member in lineup]
    return list(dict.fromkeys([*averaged, *dict(candidate.joined)]))


def describe_members(trial: Backtest, label: str) -> list[str]:
    candidate = trial.candidates[label]
    if not isinstance(candidate, Combination):
        return []
    lineups = _lineups(trial, candidate)
    if len(lineups) == 1:
        templates = {lineups[0]: N_("It averages {members}.") if len(lineups[0]) > 1 else N_("It uses {members}.")}
    else:
        templates = {
            tuple(candidate.if_sparse): N_("A sparse series, or a count at a steady rate, gets {members}."),
            tuple(candidate.if_intraday): N_("A series with two weeks of hours or minutes gets {members}."),
            (*candidate.members, *candidate.if_seasonal): N_("A series with three seasons gets the mean of {members}."),
            tuple(candidate.members): N_("An ordinary series gets the mean of {members}."),
        }
    return [sentences(*(tr(templates[lineup], members=names(map(model_name, lineup), 12)) for lineup in lineups))]


def _lineups(trial: Backtest, combination: Combination) -> list[tuple[str, ...]]:
    used = dict.fromkeys(tuple(combination.members_for(window.series)) for window in trial.windows)
    return list(used) or [tuple(combination.members)]
