"""The modeling stage's decision about totals: plain sums, or reconciled forecasts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from stagebook.display.blocks import Result, Together
from stagebook.errors import InputError
from stagebook.forecasting.evaluation.reconciliation import try_reconciliation
from stagebook.forecasting.series import series_of
from stagebook.forecasting.settings import BUDGETS
from stagebook.forecasting.totals.direct import TotalsPlan
from stagebook.language import tr
from stagebook.study.study import Study


def reconcile_totals(study: Study, reconcile: bool | None = None) -> Result:
    """Backtest the saved recipe with and without reconciliation, and hand on the better, or what `reconcile` says.

    Without `forecasting.totals` and `columns.group` there are no totals, and it shows nothing.

    >>> str(sb.reconcile_totals(sb.open_study("airline")))
    ''
    """
    if reconcile not in (None, True, False):
        raise InputError(tr("reconcile is {given}, but must be True, False or None.", given=repr(reconcile)))
    params, choice = study.params, study.read("choice")
    if plan_totals(study, choice) is None:
        return Together()
    series = series_of(study.read("cleaned"), study.read("derived_layout"))
    effort, jobs = params.modeling.effort, params.compute.jobs
    trial = try_reconciliation(series, study.read("recipe"), effort, seed=params.seed, jobs=jobs)
    trial = replace(trial, insisted=reconcile)
    study.write("choice", choice | {"reconciled": trial.is_chosen})
    study.record(reconciliation=trial)
    return trial


def plan_totals(study: Study, choice: Mapping[str, Any]) -> TotalsPlan | None:
    """None if the study has no totals. They are plain sums unless `reconcile_totals` has decided otherwise."""
    params = study.params
    if not (params.forecasting.totals and (params.columns.groups or params.each)):
        return None
    return TotalsPlan(BUDGETS[params.modeling.effort].windows, choice.get("reconciled", False))
