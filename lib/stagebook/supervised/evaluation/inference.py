"""The classical table of effects, from statsmodels: least squares or logistic regression, with no penalty."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from stagebook.compute.fitting import quietly
from stagebook.display.blocks import Result, fold, table
from stagebook.display.words import FEWEST_NAMED, count, listing, names, number, p_value, percent, quoted, shorten
from stagebook.errors import InputError
from stagebook.params.section import Kind
from stagebook.splitting.folds import subsample
from stagebook.splitting.metadata import evidence_units, is_classification, weights_of

# Budgets of time and memory.
MOST_TERMS = 400
MOST_CELLS = 10_000_000

ORDINARY_SIZE = 1e5
"""Terms within this factor of 1 leave least squares about six sound digits."""
SHOWN = 10
POOLED = "(rare levels)"
HIGH_VIF = 10
"""The usual rule of thumb for collinearity."""
FEWEST_EVENTS_PER_TERM = 10
"""The usual rule of thumb for logistic regression."""
UNBOUNDED_ERROR = 100
"""A log-odds effect whose standard error, over its term's range, passes this has no finite estimate."""
HEADLINES = {
    (False, False): "On all {rows:,} rows, {clear} of {terms} have an effect on {target} at p < 0.05; "
    "chance alone would give about {chance}.",
    (False, True): "On a sample of {rows:,} rows, {clear} of {terms} have an effect on {target} at p < 0.05; "
    "chance alone would give about {chance}.",
    (True, False): "On all {rows:,} rows, {clear} of {terms} have an effect on the log-odds of {target} at p < 0.05; "
    "chance alone would give about {chance}.",
    (True, True): "On a sample of {rows:,} rows, {clear} of {terms} have an effect on the log-odds of {target} at "
    "p < 0.05; chance alone would give about {chance}.",
}
"""By whether the regression is logistic, and whether its rows are a sample."""


@dataclass(frozen=True, eq=False, repr=False)
class Inference(Result):
    """`coefficients` has a line per term. It is empty where `headline` says why nothing could be estimated."""

    headline: str
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    diagnostics: list[str] = field(default_factory=list)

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
        titles = {"value": "Effect", "std_error": "Standard error", "low": "95% from", "high": "to", "p_value": "p"}
        lines = self.coefficients.rename(columns=titles, index=lambda term: shorten(term, 50)).rename_axis("Term")
        formats = {"p": p_value}
        if len(lines) <= SHOWN + 2:
            return [table(lines, formats), fold("Diagnostics", *self.diagnostics)]
        strength = (lines.Effect / lines["Standard error"]).abs().round(6).iloc[1:].fillna(0).to_numpy()
        clearest = table(lines.iloc[1:].iloc[np.argsort(-strength, kind="stable")[:SHOWN]], formats)
        everything = fold(f"All {len(lines)} terms", table(lines, formats, most=MOST_TERMS))
        return [clearest, everything, fold("Diagnostics", *self.diagnostics)]


@dataclass(frozen=True, eq=False)
class Design:
    """The design matrix: columns in their original units, and categories against their first level."""

    terms: pd.DataFrame
    """With an intercept, and with no term that earlier ones determine."""
    references: dict[str, str]
    aliased: list[str]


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
    """The options of `fit` that give the right standard errors, such as clustering by group."""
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
    cleaned: pd.DataFrame, y: pd.Series, kinds: dict[str, Kind], positive: str | None
) -> RegressionDesign:
    """`cleaned` holds the features after cleaning, with their missing values imputed."""
    terms, logistic = count_terms(cleaned, kinds), is_classification(y)
    if logistic and (positive is None or y.nunique() != 2):
        return RegressionDesign(
            None,
            _finding="No table of effects can be estimated, because logistic regression needs two classes, "
            f"and there are {y.nunique()}.",
        )
    if terms > min(MOST_TERMS, len(y) / 2) or terms < 2:
        return RegressionDesign(
            None,
            _finding=f"No table of effects can be estimated, because the columns make {count(terms, 'term')} on "
            f"{count(len(y), 'row')}: it takes from 2 to {MOST_TERMS} terms, with two rows for each.",
        )
    counted = np.flatnonzero(weights_of(y) > 0)
    rows = subsample(y, counted, MOST_CELLS // terms, 0)
    y = y.iloc[rows]
    design = make_design(cleaned.iloc[rows], kinds)
    response = (y == positive).to_numpy(float) if logistic else y.to_numpy(float)
    X, back = _well_scaled(design.terms)
    options, errors = _covariance(y)
    headline = partial(
        HEADLINES[logistic, len(rows) < len(counted)].format, rows=len(rows), target=quoted(positive or y.name)
    )
    return RegressionDesign(
        "logistic" if logistic else "linear",
        X,
        response,
        weights_of(y),
        options,
        f"{count(len(y), 'row')} and {count(X.shape[1], 'term')}.",
        _Table(design, response, back, logistic, headline, errors, options.get("cov_type", "nonrobust")).describe,
    )


@dataclass(frozen=True, eq=False)
class _Table:
    """Words a fit of the design."""

    design: Design
    response: np.ndarray
    back: pd.DataFrame
    logistic: bool
    headline: Callable[..., str]
    errors: str
    covariance: str

    @quietly()
    def describe(self, fitted: Any) -> Inference:
        self._check(fitted)
        terms = self.design.terms[list(fitted.params.index)]
        if self.logistic and np.abs(fitted.mu - self.response).max() < 1e-3:
            return Inference(
                "No table of effects can be estimated, because the columns separate the two classes completely, "
                "so the effects have no limit."
            )
        test = fitted.t_test(self.back.loc[terms.columns, terms.columns].to_numpy())
        low, high = test.conf_int().T
        columns = {"value": test.effect, "std_error": test.sd, "low": low, "high": high, "p_value": test.pvalue}
        effects = pd.DataFrame({key: np.ravel(values) for key, values in columns.items()}, terms.columns)
        unbounded = ~np.isfinite(effects.std_error)
        if self.logistic:
            unbounded |= effects.std_error * np.ptp(terms, axis=0) > UNBOUNDED_ERROR
            unbounded |= _one_sided(terms, self.response)
        effects[unbounded] = np.nan
        headline = self.headline(
            clear=int((effects.p_value.iloc[1:] < 0.05).sum()),
            terms=count(len(effects) - 1, "term"),
            chance=number(0.05 * (len(effects) - 1), 1),
        )
        notes = [
            *_fit_notes(fitted, terms, self.response, self.logistic),
            self.errors if fitted.cov_type == self.covariance else f"Standard errors are of type {fitted.cov_type}.",
            *_design_notes(self.design, list(effects.index[unbounded])),
        ]
        return Inference(headline, effects, notes)

    def _check(self, fitted: Any) -> None:
        """The sentences would be false of any other regression."""
        names = list(getattr(getattr(fitted, "params", None), "index", []))
        link = type(getattr(getattr(fitted, "family", None), "link", None)).__name__
        is_kind = link == "Logit" if self.logistic else hasattr(fitted, "rsquared")
        is_ours = len(names) > 1 and names[0] == "intercept" and set(names) <= set(self.design.terms)
        if not (is_kind and is_ours and np.array_equal(fitted.model.endog, self.response)):
            raise InputError(
                "design.table words a least-squares or logistic fit of design.y on the intercept and any other columns "
                "of design.X. For another regression, show statsmodels' own table:\n\n    fit.summary().tables[1]"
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


def _covariance(y: pd.Series) -> tuple[dict[str, Any], str]:
    if 1 < (units := evidence_units(y)).max() + 1 < len(y):
        options = {"cov_type": "cluster", "cov_kwds": {"groups": units}}
        if "time" in y.index.names:
            return options, "Standard errors are clustered by group or by blocks of time."
        return options, "Standard errors are clustered by group."
    if np.ptp(weights_of(y)) > 0:
        return {"cov_type": "HC1"}, "Rows are weighted, with robust standard errors."
    return {}, "Standard errors are the classical ones, for independent rows."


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
        collinearity = (
            f"The largest variance inflation factor is {largest}, for {term}: its effect is hard to tell from others'."
        )
    else:
        collinearity = f"The largest variance inflation factor is {largest}."
    if logistic:
        per_term = min(response.sum(), (1 - response).sum()) / (terms.shape[1] - 1)
        if per_term < FEWEST_EVENTS_PER_TERM:
            events = (
                f"The rarer class has {number(per_term, 2)} rows per term: "
                f"under {FEWEST_EVENTS_PER_TERM}, so effects are exaggerated."
            )
        else:
            events = f"The rarer class has {number(per_term, 2)} rows per term."
        return [
            f"The terms explain {percent(1 - fitted.deviance / fitted.null_deviance)} of the deviance.",
            events,
            collinearity,
        ]
    uneven, skewed = het_breuschpagan(fitted.resid, fitted.model.exog)[1], jarque_bera(fitted.resid)[1]
    return [
        f"R² is {fitted.rsquared:.3f}, or {fitted.rsquared_adj:.3f} adjusted for the number of terms.",
        "The residuals' spread varies with the terms (Breusch-Pagan p < 0.01), so classical standard errors may be off."
        if uneven < 0.01
        else "The residuals' spread looks even (Breusch-Pagan).",
        "The residuals are not normal (Jarque-Bera p < 0.01), which matters only with few rows."
        if skewed < 0.01
        else "The residuals look normal (Jarque-Bera).",
        collinearity,
    ]


def _design_notes(design: Design, unbounded: list[str]) -> list[str]:
    references = listing((f"{quoted(level)} for {quoted(name)}" for name, level in design.references.items()), 12)
    return [
        f"Each level's effect is against its column's first level: {references}." if references else "",
        f"Left out, because earlier terms determine them: {names(design.aliased)}." if design.aliased else "",
        f"No finite effect exists for {names(unbounded)}, whose rows all fall in one class." if unbounded else "",
    ]


def count_terms(cleaned: pd.DataFrame, kinds: dict[str, Kind]) -> int:
    levels = (len(set(_levels(cleaned[name])[1])) - 1 for name in cleaned if kinds[name] == "category")
    return 1 + sum(levels) + sum(kinds[name] in ("number", "date") for name in cleaned)


def make_design(cleaned: pd.DataFrame, kinds: dict[str, Kind]) -> Design:
    """Dates count in years. Free text has no terms."""
    terms = {"intercept": np.ones(len(cleaned))}
    references = {}
    for name, values in cleaned.items():
        if kinds[str(name)] == "number":
            terms[f"{name} (column)" if name == "intercept" else str(name)] = values.to_numpy(float)
        elif kinds[str(name)] == "date":
            years = (values - values.min()) / pd.Timedelta(days=365.25)
            terms[f"{name} (years)"] = years.fillna(years.median()).fillna(0).to_numpy()
        elif kinds[str(name)] == "category":
            codes, labels = _levels(values)
            first, *others = sorted(set(labels), key=lambda level: (level.startswith("("), level.casefold(), level))
            references[str(name)] = first
            terms |= {f"{name}={level}": (labels == level)[codes].astype(float) for level in others}
    everything = pd.DataFrame(terms)
    independent = _independent(everything.to_numpy())
    return Design(everything.loc[:, independent], references, list(everything.columns[~independent]))


def _levels(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's code, and each code's level. Rare labels share one level."""
    codes, labels = pd.factorize(values.fillna("(missing)"))
    return codes, np.where(np.bincount(codes) >= FEWEST_NAMED, labels.to_numpy(object), POOLED)


def _independent(matrix: np.ndarray) -> np.ndarray:
    """Which columns add something to those before them, by a Cholesky factorisation that skips those that do not."""
    centred = matrix[:, 1:] - matrix[:, 1:].mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    varying = norms > 1e-12 * np.linalg.norm(matrix[:, 1:], axis=0)
    centred /= np.where(varying, norms, np.inf)
    left = centred.T @ centred
    kept = np.zeros(len(norms), bool)
    for at in range(len(kept)):
        if left[at, at] > 1e-8:
            kept[at] = True
            left -= np.outer(left[:, at], left[at]) / left[at, at]
    return np.concatenate([[True], kept])
