"""The classical table of effects, from statsmodels: least squares or logistic regression, with no penalty."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.compute.fitting import quietly
from stagebook.display.aliases import is_target_private, shown_class
from stagebook.display.blocks import Result, fold, table
from stagebook.display.labels import told_apart
from stagebook.display.words import FEWEST_NAMED, count, listing, names, number, p_value, percent, quoted
from stagebook.errors import InputError
from stagebook.language import N_, tr, trc
from stagebook.params.section import Kind
from stagebook.splitting.folds import subsample
from stagebook.splitting.metadata import is_classification, weights_of
from stagebook.supervised.evaluation.design_matrix import (
    Design,
    Reference,
    count_terms,
    is_separated,
    make_design,
    stand_alone,
)
from stagebook.supervised.evaluation.standard_errors import Clusters, classical_errors, sound_errors

# Budgets of time and memory.
MOST_TERMS = 400
MOST_CELLS = 10_000_000

ORDINARY_SIZE = 1e5
"""Terms within this factor of 1 leave least squares about six sound digits."""
SHOWN = 10
TERM_WIDTH = 80
HEADER = {
    "value": N_("Effect"),
    "std_error": N_("Standard error"),
    "low": N_("Lower 95% limit"),
    "high": N_("Upper 95% limit"),
    "p_value": N_("p-value"),
}
HIGH_VIF = 10
"""The usual rule of thumb for collinearity."""
FEWEST_EVENTS_PER_TERM = 10
"""The usual rule of thumb for logistic regression."""
UNBOUNDED_ERROR = 100
"""A log-odds effect whose standard error, over its term's range, passes this has no finite estimate."""
NOTABLY_NEGATIVE = 0.01
"""The share of impossible fitted values from which the straight line is said not to suit. A judgement."""
SIGNIFICANCE = 0.05
HEADLINES = {
    (False, False): N_(
        "On all {rows:,} rows, the link to {target} is clear for {clear} of {terms} tested (p < 0.05 after "
        "allowing for that number, by Holm's method)."
    ),
    (False, True): N_(
        "On a sample of {rows:,} rows, the link to {target} is clear for {clear} of {terms} tested (p < "
        "0.05 after allowing for that number, by Holm's method)."
    ),
    (True, False): N_(
        "On all {rows:,} rows, the link to the log-odds of {target} is clear for {clear} of {terms} tested "
        "(p < 0.05 after allowing for that number, by Holm's method)."
    ),
    (True, True): N_(
        "On a sample of {rows:,} rows, the link to the log-odds of {target} is clear for {clear} of "
        "{terms} tested (p < 0.05 after allowing for that number, by Holm's method)."
    ),
}
"""By whether the regression is logistic, and whether its rows are a sample."""
WITHOUT_LONE_ROWS = N_(
    "On {rows:,} rows, the link to {target} is clear for {clear} of {terms} tested (p < 0.05 after "
    "allowing for that number, by Holm's method). That leaves out {lone} so unlike the rest that an "
    "effect would give a private value away."
)


@dataclass(frozen=True, eq=False, repr=False)
class Inference(Result):
    """`coefficients` has a line per term. It is empty where `headline` says why nothing could be estimated."""

    headline: str
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    diagnostics: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    """The terms as pages name them."""

    def to_dict(self) -> dict[str, Any]:
        return {
            str(term): {key: float(f"{value:.8g}") for key, value in line.items()}
            for term, line in self.coefficients.iterrows()
        }

    def to_frame(self) -> pd.DataFrame:
        return self.coefficients

    def sentence(self) -> str:
        return self.headline

    def evidence(self) -> list[str]:
        if self.coefficients.empty:
            return []
        effects, header = self.coefficients, {key: tr(title) for key, title in HEADER.items()}
        terms = told_apart(self.titles or effects.index, TERM_WIDTH)
        lines = effects.rename(columns=header).set_axis(pd.Index(terms, name=trc("of a regression", "Term")))
        formats, diagnostics = {header["p_value"]: p_value}, fold(tr("Diagnostics"), *self.diagnostics)
        if len(lines) <= SHOWN + 2:
            return [table(lines, formats), diagnostics]
        strength = (effects.value / (effects.high - effects.value)).abs().round(6).iloc[1:].fillna(0).to_numpy()
        clearest = table(lines.iloc[1:].iloc[np.argsort(-strength, kind="stable")[:SHOWN]], formats)
        everything = fold(tr("All {terms} terms", terms=len(lines)), table(lines, formats, most=MOST_TERMS))
        return [clearest, everything, diagnostics]


@dataclass(frozen=True, eq=False, repr=False)
class RegressionDesign(Result):
    """What statsmodels needs for a plain regression of the target on the columns."""

    kind: Literal["linear", "logistic"] | None
    """None where no table can be estimated, as with three classes."""
    X: pd.DataFrame = field(default_factory=pd.DataFrame)
    """An intercept and the terms, in their own units. Only a term of extreme size is standardised."""
    y: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The target. In a logistic regression, 1 for the positive class."""
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Each row's weight, with a mean of 1."""
    errors: dict[str, Any] = field(default_factory=dict)
    """Options of `fit`, such as clustering by group. `table` corrects their errors for few groups and uneven spread."""
    _finding: str = ""
    _describe: Callable[[Any], Inference] | None = None
    _report: Callable[[Inference], None] | None = None

    def sentence(self) -> str:
        return self._finding

    def reporting_to(self, report: Callable[[Inference], None]) -> Self:
        """The same design, whose `table` also hands its result to `report`."""
        return replace(self, _report=report)

    def table(self, fit: Any) -> Inference:
        """The effects of a fitted statsmodels model in the columns' own units, with its diagnostics."""
        inference = self._describe(fit) if self._describe else Inference(self._finding)
        if self._report:
            self._report(inference)
        return inference


def regression_design(
    cleaned: pd.DataFrame,
    y: pd.Series,
    kinds: dict[str, Kind],
    positive: str | None,
    reference: Reference = "commonest",
) -> RegressionDesign:
    """`cleaned` holds the features after cleaning, with their missing values imputed."""
    terms, logistic = count_terms(cleaned, kinds), is_classification(y)
    if logistic and (positive is None or y.nunique() != 2):
        return RegressionDesign(
            None,
            _finding=tr(
                "No table of effects can be estimated, because logistic regression needs two classes, and there "
                "are {classes}.",
                classes=y.nunique(),
            ),
        )
    if terms > min(MOST_TERMS, len(y) / 2) or terms < 2:
        return RegressionDesign(
            None,
            _finding=tr(
                "No table of effects can be estimated, because the columns make {terms} on {rows}: it takes from 2 "
                "to {most} terms, with two rows for each.",
                terms=count(terms, "term"),
                rows=count(len(y), "row"),
                most=MOST_TERMS,
            ),
        )
    counted = np.flatnonzero(weights_of(y) > 0)
    rows = subsample(y, counted, MOST_CELLS // terms, 0)
    is_sample, drawn = len(rows) < len(counted), len(rows)
    response = (y == positive).to_numpy(float) if logistic else y.to_numpy(float)
    design = make_design(cleaned.iloc[rows], kinds, response[rows] if logistic else None, reference)
    while is_target_private() and not logistic and (alone := stand_alone(design.terms)).any():
        rows = rows[~alone]
        if len(rows) >= FEWEST_NAMED:
            design = make_design(cleaned.iloc[rows], kinds, None, reference)
        if len(rows) < max(FEWEST_NAMED, 2 * design.terms.shape[1]) or design.terms.shape[1] < 2:
            return RegressionDesign(
                None,
                _finding=tr("No table of effects is shown, because it would give away single rows' private values."),
            )
    y, response = y.iloc[rows], response[rows]
    X, back = _well_scaled(design.terms)
    if logistic and is_separated(X, response):
        return RegressionDesign(
            None,
            _finding=tr(
                "No table of effects can be estimated, because the columns separate the two classes completely, so "
                "the effects have no limit."
            ),
        )
    clusters = Clusters.of(y)
    options = _fit_options(clusters)
    headline = partial(
        tr,
        HEADLINES[logistic, is_sample] if len(rows) == drawn else WITHOUT_LONE_ROWS,
        rows=len(rows),
        lone=count(drawn - len(rows), "row"),
        target=quoted(shown_class(positive) or y.name),
    )
    return RegressionDesign(
        "logistic" if logistic else "linear",
        X,
        response,
        weights_of(y),
        options,
        tr("{rows} and {terms}.", rows=count(len(y), "row"), terms=count(X.shape[1], "term")),
        _Table(design, response, back, logistic, headline, clusters, options.get("cov_type", "nonrobust")).describe,
    )


@dataclass(frozen=True, eq=False)
class _Table:
    """Words a fit of the design."""

    design: Design
    response: np.ndarray
    back: pd.DataFrame
    logistic: bool
    headline: Callable[..., str]
    clusters: Clusters
    covariance: str

    @quietly()
    def describe(self, fitted: Any) -> Inference:
        self._check(fitted)
        terms = self.design.terms[list(fitted.params.index)]
        contrasts = self.back.loc[terms.columns, terms.columns].to_numpy()
        as_designed = fitted.cov_type == self.covariance
        effects = self._sound_effects(fitted, contrasts) if as_designed else _effects_as_fitted(fitted, contrasts)
        effects.index = terms.columns
        one_sided, unbounded = self._without_limit(fitted, terms, contrasts)
        effects.loc[one_sided + unbounded] = np.nan
        untested = effects.index[effects.value.notna() & effects.std_error.isna()]
        titles = self.design.titled(terms.columns)
        notes = [
            *_fit_notes(fitted, terms.set_axis(titles, axis=1), self.response, self.logistic),
            *(
                self._error_notes()
                if as_designed
                else [tr("Standard errors are of type {kind}.", kind=fitted.cov_type)]
            ),
            *_design_notes(self.design, one_sided, unbounded, list(untested)),
        ]
        return Inference(self._finding(effects.p_value.iloc[1:].dropna()), effects, notes, titles)

    def _sound_effects(self, fitted: Any, contrasts: np.ndarray) -> pd.DataFrame:
        value, errors = contrasts @ np.asarray(fitted.params), sound_errors(fitted, contrasts, self.clusters)
        return pd.DataFrame(
            {
                "value": value,
                "std_error": errors.sizes,
                "low": value - errors.reach,
                "high": value + errors.reach,
                "p_value": 2 * stats.t.sf(np.abs(value) / errors.sizes, errors.freedom),
            }
        )

    def _without_limit(self, fitted: Any, terms: pd.DataFrame, contrasts: np.ndarray) -> tuple[list[str], list[str]]:
        """The terms whose own rows all have one class, and the others that have no finite effect."""
        if not self.logistic:
            return [], []
        errors = classical_errors(fitted, contrasts).sizes
        one_sided = _one_sided(terms, self.response)
        unbounded = ~one_sided & ~(errors * np.ptp(terms, axis=0) <= UNBOUNDED_ERROR)
        at_lowest = terms.min().to_numpy(float) @ contrasts  # zero may lie far from the rows, as with a year
        unbounded.iloc[0] = (
            unbounded.any() and not classical_errors(fitted, at_lowest[None]).sizes[0] <= UNBOUNDED_ERROR
        )
        return list(terms.columns[one_sided]), list(terms.columns[unbounded])

    def _finding(self, p_values: pd.Series) -> str:
        if p_values.empty:
            return tr("No term's effect can be tested on these rows. The diagnostics say why.")
        passes = np.sort(p_values) < SIGNIFICANCE / np.arange(len(p_values), 0, -1)  # multipletests is slow to call
        clear = np.logical_and.accumulate(passes).sum()
        return self.headline(clear=clear, terms=count(len(p_values), "term"))

    def _error_notes(self) -> list[str]:
        clusters = self.clusters
        if clusters.joins_rows:
            errors = tr(
                "Standard errors are clustered by {clusters:,} groups, sets of equal rows or blocks of time (CR2, "
                "with each term's own degrees of freedom), or classical where those are wider.",
                clusters=clusters.count,
            )
        elif clusters.weighted:
            errors = tr("Rows are weighted. Standard errors are robust (HC2), or classical where those are wider.")
        elif self.logistic:
            errors = tr("Standard errors are the classical ones, for independent rows.")
        else:
            errors = tr(
                "Standard errors are classical, or robust (HC2) where an uneven spread makes those clearly larger."
            )
        if clusters.progress is None:
            return [errors]
        return [errors, tr("For a term that moves slowly with time, they are clustered by a few long spans of it.")]

    def _check(self, fitted: Any) -> None:
        """The sentences would be false of any other regression."""
        names = list(getattr(getattr(fitted, "params", None), "index", []))
        link = type(getattr(getattr(fitted, "family", None), "link", None)).__name__
        is_kind = link == "Logit" if self.logistic else hasattr(fitted, "rsquared")
        is_ours = len(names) > 1 and names[0] == "intercept" and set(names) <= set(self.design.terms)
        if not (is_kind and is_ours and np.array_equal(fitted.model.endog, self.response)):
            raise InputError(
                tr(
                    "design.table words a least-squares or logistic fit of design.y on the intercept and any other "
                    "columns of design.X. For another regression, show statsmodels' own table:\n\n    "
                    "fit.summary().tables[1]"
                )
            )


def _well_scaled(terms: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The terms with those of extreme size standardised, and the matrix that turns effects back into their units."""
    mean, spread = terms.mean(), terms.std()
    extreme = ~spread.between(1 / ORDINARY_SIZE, ORDINARY_SIZE) | (mean.abs() > ORDINARY_SIZE * spread)
    extreme.iloc[0] = False
    centre, spread = mean.where(extreme, 0), spread.where(extreme, 1)
    back = np.diag(1 / spread)
    back[0] -= centre / spread
    return (terms - centre) / spread, pd.DataFrame(back, terms.columns, terms.columns)


def _fit_options(clusters: Clusters) -> dict[str, Any]:
    """The nearest that statsmodels has to `sound_errors`."""
    if clusters.joins_rows:
        return {"cov_type": "cluster", "cov_kwds": {"groups": clusters.units}, "use_t": True}
    return {"cov_type": "HC1"} if clusters.weighted else {}


def _effects_as_fitted(fitted: Any, contrasts: np.ndarray) -> pd.DataFrame:
    test = fitted.t_test(contrasts)
    low, high = test.conf_int().T
    columns = {"value": test.effect, "std_error": test.sd, "low": low, "high": high, "p_value": test.pvalue}
    return pd.DataFrame({key: np.ravel(values) for key, values in columns.items()})


def _one_sided(terms: pd.DataFrame, response: np.ndarray) -> pd.Series:
    """The 0/1 terms whose rows all have the same class."""
    marks = terms.loc[:, terms.isin([0, 1]).all()].iloc[:, 1:]
    return (response @ marks / marks.sum()).isin([0, 1]).reindex(terms.columns, fill_value=False)


def _fit_notes(fitted: Any, terms: pd.DataFrame, response: np.ndarray, logistic: bool) -> list[str]:
    from statsmodels.stats.diagnostic import het_breuschpagan
    from statsmodels.stats.stattools import jarque_bera

    inflation = np.diag(np.linalg.pinv(np.atleast_2d(np.corrcoef(terms.iloc[:, 1:], rowvar=False)), hermitian=True))
    largest = number(inflation.max(), 2)
    if inflation.max() > HIGH_VIF:
        term = quoted(terms.columns[1 + inflation.round(6).argmax()])
        collinearity = tr(
            "The largest variance inflation factor is {largest}, for {term}: its effect is hard to tell from others'.",
            largest=largest,
            term=term,
        )
    else:
        collinearity = tr("The largest variance inflation factor is {largest}.", largest=largest)
    if logistic:
        per_term = min(response.sum(), (1 - response).sum()) / (terms.shape[1] - 1)
        if per_term < FEWEST_EVENTS_PER_TERM:
            events = tr(
                "The rarer class has {rows} rows per term: under {fewest}, so effects are exaggerated.",
                rows=number(per_term, 2),
                fewest=FEWEST_EVENTS_PER_TERM,
            )
        else:
            events = tr("The rarer class has {rows} rows per term.", rows=number(per_term, 2))
        return [
            tr("The terms explain {share} of the deviance.", share=percent(1 - fitted.deviance / fitted.null_deviance)),
            events,
            collinearity,
        ]
    uneven, skewed = het_breuschpagan(fitted.resid, fitted.model.exog)[1], jarque_bera(fitted.resid)[1]
    negative = (fitted.fittedvalues < 0).mean() if response.min() >= 0 else 0
    return [
        tr(
            "R² is {plain:.3f}, or {adjusted:.3f} adjusted for the number of terms.",
            plain=fitted.rsquared,
            adjusted=fitted.rsquared_adj,
        ),
        tr("The residuals' spread varies with the terms (Breusch-Pagan p < 0.01).")
        if uneven < 0.01
        else tr("The Breusch-Pagan test does not show that the residuals' spread varies with the terms."),
        tr("The residuals are not normal (Jarque-Bera p < 0.01), which matters most for terms that rest on few rows.")
        if skewed < 0.01
        else tr("The Jarque-Bera test does not show that the residuals are other than normal."),
        tr(
            "The target is never negative, but the regression gives {share} of the rows a negative value. So "
            "each effect is an average over all the rows, and does not hold for each of them.",
            share=percent(negative),
        )
        if negative >= NOTABLY_NEGATIVE
        else "",
        collinearity,
    ]


def _design_notes(design: Design, one_sided: list[str], unbounded: list[str], untested: list[str]) -> list[str]:
    references = listing(
        (
            tr("{level} for {column}", level=quoted(level), column=quoted(name))
            for name, level in design.references.items()
        ),
        12,
    )
    notes = {
        N_("Left out, because earlier terms determine them: {terms}."): design.aliased,
        N_("No finite effect exists for {terms}, whose rows all fall in one class."): one_sided,
        N_("No finite effect exists for {terms}: alone or jointly, such terms set apart rows of one class."): unbounded,
        N_(
            "No standard error can be given for {terms}. Such an effect rests on a single row, group or span "
            "of time, or drifts with time as the residuals do."
        ): untested,
    }
    return [
        tr("Each level's effect is against its column's reference level: {references}.", references=references)
        if references
        else "",
        *(tr(template, terms=names(design.titled(terms))) for template, terms in notes.items() if terms),
    ]
