"""Forecasting, as a task."""

from typing import Any

from stagebook.display.measures import Measure
from stagebook.findings import Code
from stagebook.forecasting.settings import METHODS, Forecasting
from stagebook.language import N_, tr
from stagebook.task import Task, Use

FINDINGS = {
    "combined_periods": Code(
        N_("Several rows per period"),
        "note",
        "Rows that differ fall in the same period of the same series.",
        "A sum of readings, or a mean of sales, is not the quantity that you want forecast.",
        N_("Set forecasting.combine to sum, mean or last. If the rows are of different series, set columns.group."),
        N_("no repeated period"),
    ),
    "pasted_rows": Code(
        N_("Rows that may be there twice"),
        "warning",
        "Rows are summed, and a block of them repeats earlier ones, or a table of one row per period has copies.",
        "Every row counts, so an export that was pasted twice doubles its periods.",
        N_("Remove the second copy of those rows from the table. If all are real, set cleaning.duplicates to keep."),
        N_("no repeated block of rows"),
    ),
    "guessed_clock": Code(
        N_("A change of the clocks is assumed"),
        "note",
        "All times have one UTC offset, and the commonest zone with that offset changes its clocks in the horizon.",
        "Where the clocks do not change, the daily pattern is then forecast an hour off.",
        N_("Set forecasting.time_zone, such as Europe/Paris or Africa/Lagos."),
        N_("no assumed change of the clocks"),
    ),
    "partial_period": Code(
        N_("Incomplete period"),
        "note",
        "Rows are summed, and those of the first or last period cover less of it than in any other period.",
        "Its total would look like a sudden fall, so it is left out.",
        N_("Add the rest of the period's rows once they are known."),
        N_("no incomplete period"),
    ),
    "closed_periods": Code(
        N_("Days of closure"),
        "note",
        "Periods with no value fall on a named country's days off, or time after time on the same days.",
        "They count as zero in the forecast, in its scores and in monitor, which is wrong if they are only unknown.",
        N_("If they are unknown, set forecasting.gaps to interpolate."),
        N_("no closure among the missing periods"),
    ),
    "missing_periods": Code(
        N_("Missing periods"),
        "warning",
        "A period inside a series has no value.",
        "It is filled in from its neighbours, which is wrong if no row means that nothing happened.",
        N_("If no row means zero, set forecasting.gaps to zero."),
        N_("no missing period"),
    ),
    "no_history": Code(
        N_("Series with no forecast"),
        "warning",
        "A series has rows, such as the plan of a launch, but no whole period with a value.",
        "It has no level to start from, so it is missing from the forecast and from every total.",
        N_("Give it a row for the last period, with your estimate of the target. It borrows the others' season."),
        N_("no series without a value"),
    ),
    "unusual_plan": Code(
        N_("Planned values far outside the history"),
        "warning",
        "A regressor's coming value in the table lies beyond the range of its history by more than that range's width.",
        "The effect is carried far beyond what was seen, so the forecast and its interval mean little there.",
        N_("Check that the plan has the history's unit."),
        N_("no planned value far outside the history"),
    ),
    "ended_series": Code(
        N_("Series that end early"),
        "warning",
        "A series has no value for the table's last period.",
        "Its forecast starts after its own last value, so it may cover periods that have passed. Its regressors "
        "stay at their recent means unless you supply them.",
        N_("Add the missing rows, or set forecasting.gaps to zero if no row means zero."),
        N_("no series that ends early"),
    ),
    "stopped_series": Code(
        N_("Demand that seems to have stopped"),
        "warning",
        "A series ends in a run of zeros that neither chance, a holiday nor an earlier pause explains.",
        "Its forecast falls towards zero. That is wrong if it was only out of stock.",
        N_("Leave the target empty in periods when it could not be sold."),
        N_("no demand that has stopped"),
    ),
    "short_series": Code(
        N_("Short history"),
        "warning",
        "A series has fewer than 10 training periods, or fewer than two seasons or two horizons of them.",
        "Its scores say little. Unless longer series lend it a season, it may miss that, and it gets simpler models.",
        N_("Add history if there is more, or longer series like it to the same table."),
        N_("enough history"),
    ),
    "constant_series": Code(
        N_("Constant series"),
        "note",
        "A series has the same value in every training period.",
        "Its forecast is that value, with an interval of no width and no MASE.",
        N_("Check that the values were exported correctly."),
        N_("no constant series"),
    ),
    "intermittent_series": Code(
        N_("Sparse demand"),
        "note",
        "A quarter of a series' periods have no demand, or 5% for small counts, and not at set times.",
        "The forecast is an average rate, not the timing of the next event, and sMAPE is misleading.",
        N_("Set stock by forecasting.quantiles, add the forecast up over several periods, or set a longer frequency."),
        N_("no sparse demand"),
    ),
    "spikes": Code(
        N_("Spikes"),
        "note",
        "A value is over about 8 robust standard deviations from what its neighbours and the season suggest, or a "
        "series that always sells has a run of zeros, as in a stock-out.",
        "Models learn without it, though it is still scored. The forecast will not foresee the next one.",
        N_("Correct it if it is an error. If it has a known cause, add that under forecasting.regressors."),
        N_("no spike"),
    ),
    "holidays": Code(
        N_("Holidays and fixed dates"),
        "note",
        "The history shows a clear effect of a holiday or a date, or make-up days in the horizon are not yet known.",
        "Every model but the baselines expects such an effect again, on the days where the calendar puts it.",
        N_("The features page gives each effect. forecasting.holidays names a country, or none."),
        N_("no clear effect of a holiday"),
    ),
    "no_skill": Code(
        N_("Repeating the past does as well or better"),
        "warning",
        "Over the backtest and the sealed periods, the forecast is clearly worse than the baseline, or not 3% better.",
        "The history may hold no pattern beyond its mean, its last value or its last season.",
        N_("Add history or regressors, or deliver the candidate that did better, by forecasting.model."),
        N_("no sign that the baseline would do as well"),
        on_model=True,
    ),
    "biased_forecast": Code(
        N_("The forecast leans one way"),
        "warning",
        "Over the backtest and the sealed periods, the bias exceeds 2% by 1.4 half-widths of its 95% interval.",
        "Errors on one side do not cancel out: stock piles up, or runs short.",
        N_("Look for growth or decline that the forecast lags, and drop early periods that no longer apply."),
        N_("no clear bias of over 2%"),
        on_model=True,
    ),
}
MEASURES = {
    "error_ratio": Measure(
        N_("Error, against the baseline's"), False, "percent", N_("Over the backtest and the sealed periods together")
    ),
    "error_saved": Measure(
        N_("Error saved"), True, "percent", N_("As a share of the pooled forecast's, in the sealed periods")
    ),
    "mase": Measure(
        "MASE",
        False,
        "ratio",
        N_("Average miss ÷ the usual change over a season, or in a short history, over one period"),
    ),
    "rmsse": Measure("RMSSE", False, "ratio", N_("Root mean squared miss ÷ the usual change over one period")),
    "relative_error": Measure(N_("÷ baseline"), False, "ratio", N_("The error, as a share of the baseline's")),
    "against_seasonal_naive": Measure(
        N_("÷ seasonal naive"), False, "ratio", N_("The error, as a share of the seasonal naive forecast's")
    ),
    "against_bottom_up": Measure(
        N_("÷ bottom-up"), False, "ratio", N_("The error, as a share of that without reconciliation")
    ),
    "overall_bias": Measure(
        N_("Bias, overall"), False, "percent", N_("Over the backtest and the sealed periods together")
    ),
    "bias": Measure(
        N_("Bias"), False, "percent", N_("Forecast minus actual, as a share of the actual: above 0 is too high")
    ),
    "smape": Measure("sMAPE", False, "percent", N_("Average miss, as a share of the mean of forecast and truth")),
}


def _check_params(params: Any) -> None:
    if params.columns.time is None:
        raise ValueError(tr("columns.time is not set. A forecast needs the column that holds the dates."))


FORECASTING = Task(
    "forecasting",
    use=Use(
        N_("To forecast {target} for the periods that follow the study's last."),
        N_("For each period the forecast, and a range (low, high) that should hold the truth 19 times in 20."),
        N_(
            "It carries past patterns forward and cannot foresee a break in them. Rerun the study as new periods "
            "arrive."
        ),
    ),
    by_row=False,
    settings=Forecasting,
    methods=METHODS,
    check_params=_check_params,
    findings=FINDINGS,
    model_facts=(
        *("opening", "lead", "steps", "residuals", "forecast", "holidays", "quantiles", "reconciliation", "levels"),
        "weak_segments",
    ),
    saved={
        "TimeAxis": "stagebook.forecasting.axis.TimeAxis",
        "TimePart": "stagebook.forecasting.time_parts.TimePart",
        "SeriesColumns": "stagebook.forecasting.columns.SeriesColumns",
        "Forecaster": "stagebook.forecasting.predictor.Forecaster",
        "Totals": "stagebook.forecasting.totals.summing.Totals",
        "SeriesLayout": "stagebook.forecasting.series.SeriesLayout",
    },
    measures=MEASURES,
    pair="stagebook.forecasting.evaluation.skill:pair_forecasts",
)
