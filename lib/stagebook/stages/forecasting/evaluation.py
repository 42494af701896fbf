"""The last stage of a forecast: the test on the sealed periods, and the refit on all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from stagebook.deploy.model import Model
from stagebook.deploy.privacy import with_aliases
from stagebook.display.blocks import Result, Together
from stagebook.display.words import names
from stagebook.findings import Checks
from stagebook.forecasting.baselines import Baseline
from stagebook.forecasting.evaluation import breakdown, holdout
from stagebook.forecasting.evaluation.backtesting import backtest, sealed_windows
from stagebook.forecasting.evaluation.levels import ScoresByLevel, direct_forecasts, reconcile
from stagebook.forecasting.evaluation.outlook import Outlook, refit_forecaster
from stagebook.forecasting.evaluation.residuals import diagnose_residuals
from stagebook.forecasting.evaluation.skill import Overruled
from stagebook.forecasting.evaluation.verdict import check_bias, check_skill
from stagebook.forecasting.evaluation.weakness import Weakness
from stagebook.forecasting.exploration.checks import check_ends, check_sealed_outages, check_stops
from stagebook.forecasting.exploration.holidays import holidays_ahead
from stagebook.forecasting.recipes import BASELINE
from stagebook.forecasting.series import TimeSeries, choose_focus, series_of
from stagebook.forecasting.totals.direct import TotalsPlan
from stagebook.language import tr
from stagebook.stages.forecasting.totals import plan_totals
from stagebook.study.study import Study
from stagebook.table import Reading


@dataclass(frozen=True, eq=False, repr=False)
class ForecastTest(Result):
    """The chosen recipe's scores on the sealed periods, beside the baseline's and the backtest's."""

    _study: Study
    _evaluation: holdout.ForecastEvaluation
    _periods: pd.DataFrame
    _known: list[TimeSeries]
    _whole: list[TimeSeries]
    _plan: TotalsPlan | None = None
    _levels: ScoresByLevel | None = None
    _dropped: Sequence[str] = ()
    """The labels of the series that a notebook has left out."""

    def to_frame(self) -> pd.DataFrame:
        """Each score with its 95% interval, unrounded."""
        return self._evaluation.to_frame()

    def predictions(self) -> pd.DataFrame:
        """Each sealed period's time and group, `actual`, `prediction`, `low`, `high` and quantiles. Totals follow."""
        rows = holdout.sealed_forecasts(self._evaluation)
        if self._levels:
            rows = pd.concat([rows, self._levels.predictions(self._evaluation.levels)], ignore_index=True)
        return self._evaluation.layout.written(rows)

    def by_series(self) -> Result:
        """The forecast beside what happened. Of many series, the worst."""
        return self._by_series

    def check(self) -> Checks:
        """Look for no skill, bias, intervals that are too narrow, and series that end early or have stopped."""
        ends = [check_ends(self._whole)] if len(self._whole) > 1 else []
        ends.append(check_stops(self._whole))
        if (outages := check_sealed_outages(self._whole, self._known)).findings:
            ends.append(outages)
        evaluation = self._evaluation
        skill, target = evaluation.skill, evaluation.layout.columns.target
        checks = [check_skill(skill, evaluation.overruled), check_bias(skill.bias, target), evaluation.check]
        return self._study.note(checks, ends)

    def by_step(self) -> Result:
        """The scores at each step ahead."""
        steps = breakdown.ScoresByStep(self._evaluation)
        self._study.record(steps=steps)
        return steps

    def by_level(self) -> Result:
        """With `forecasting.totals`, the error and the coverage of each level of totals, and of the series."""
        if self._levels is None:
            return Together()
        self._study.record(levels=self._levels)
        return self._levels

    def residuals(self) -> Result:
        """The one-step errors in the training periods, their ACF, and the Ljung-Box test."""
        focus = choose_focus(self._known, self._study.params.forecasting.focus)
        residuals = diagnose_residuals(self._evaluation.backtest, self._evaluation.chosen, focus)
        self._study.record(residuals=residuals)
        return residuals

    def forecast(self) -> Result:
        """Fit the recipe on all the periods, and show those ahead. Its `to_frame()` is what `predict` writes."""
        return self._outlook

    def deliver(self) -> Model:
        """Save the forecast as `model.skops`, with `test_predictions.csv` and `series_scores.csv` beside it."""
        study, outlook, by_series = self._study, self._outlook, self._by_series
        study.save_rows("test_predictions.csv", self.predictions())
        study.save_rows("series_scores.csv", by_series.to_frame())
        study.write("replayed", self._evaluation.forecasts)
        if study.params.each:
            self._hand_on_for_joining()
        opening = outlook.sentences()
        if self._dropped:
            opening.append(
                tr(
                    "A notebook leaves out {number:,} series: {names}.",
                    number=len(self._dropped),
                    names=names(self._dropped, 4),
                )
            )
        if not isinstance(self._evaluation.backtest.candidates[self._evaluation.chosen], Baseline):
            opening.append(holidays_ahead(self._whole, outlook.headline[1][0]))
        facts = self._evaluation.to_dict()
        weakness = Weakness(self._evaluation)
        study.record(**facts, drivers=weakness.drivers, weak_segments=weakness.weak_segments)
        study.record(opening=list(filter(None, opening)), forecast=outlook, picture=outlook.picture())
        reading = Reading.from_dict(study.read("reading"))
        model = Model(outlook.predictor, reading, features=self._evaluation.layout.columns.future)
        return with_aliases(model.with_training(self._periods, facts), study.aliases).save(study.path("model.skops"))

    def sentence(self) -> str:
        return self._evaluation.sentence()

    def evidence(self) -> list[str]:
        return self._evaluation.evidence()

    def _hand_on_for_joining(self) -> None:
        evaluation = self._evaluation
        series = pd.Index([one.name for one in evaluation.series], dtype="str")
        self._study.write("sealed_outcome", evaluation.test.assign(series=series[evaluation.test["series"]]))
        self._study.write("sealed_totals", self._levels and self._levels.totals)
        self._study.write("headline_totals", self._outlook.totals)

    @cached_property
    def _by_series(self) -> breakdown.ScoresBySeries:
        return breakdown.ScoresBySeries(self._evaluation)

    @cached_property
    def _outlook(self) -> Outlook:
        study, evaluation = self._study, self._evaluation
        recipe, planned = evaluation.backtest.candidates, study.read("planned")
        return refit_forecaster(
            self._whole,
            recipe,
            widening=evaluation.widening,
            levels=evaluation.levels,
            planned=planned,
            plan=self._plan,
            jobs=study.params.compute.jobs,
        )


def evaluate_forecast(study: Study) -> ForecastTest:
    """Fit the chosen recipe on the training periods, and score its forecast of the sealed ones.

    >>> evaluation = sb.evaluate_forecast(sb.open_study("airline"))
    >>> evaluation.predictions().columns.tolist()
    ['month', 'actual', 'prediction', 'low', 'high']
    """
    layout, choice = study.read("derived_layout"), study.read("choice")
    train, test, columns = study.read("cleaned"), study.read("test"), layout.columns
    is_kept = columns.names(test).isin(columns.names(train).unique())
    test, dropped = test[is_kept], sorted(map(columns.label, columns.names(test[~is_kept]).unique()))
    periods = pd.concat([train, test])
    known, whole = series_of(train, layout), series_of(periods, layout)
    windows, jobs = sealed_windows(whole, known), study.params.compute.jobs
    chosen, plan = choice["name"], plan_totals(study, choice)
    trial = plain = backtest(windows, study.read("recipe"), jobs=jobs, only=[chosen, BASELINE])
    direct = direct_forecasts(plain, chosen, plan.most_fitted, jobs) if plan else None
    if plan and direct and plan.is_reconciled:
        trial = reconcile(plain, chosen, direct)
    evaluation = holdout.ForecastEvaluation(
        trial,
        chosen,
        study.read("validation"),
        choice["widening"],
        study.read("backtest"),
        either_baseline=study.params.forecasting.baseline == "auto",
        levels=study.params.forecasting.quantiles,
        overruled=Overruled(*choice["overruled"]) if choice.get("overruled") else None,
    )
    study.count_look(test[columns.target], evaluation.test["prediction"].to_numpy())
    levels = None
    if direct:
        bottom_up = None if trial is plain else plain.outcome(chosen)
        levels = ScoresByLevel(direct.totals, layout, evaluation.test, evaluation.baseline, bottom_up)
    return ForecastTest(study, evaluation, periods, known, whole, plan, levels, dropped)
