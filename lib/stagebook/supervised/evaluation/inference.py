"""The classical table of effects, from statsmodels: least squares or logistic regression, with no penalty."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from stagebook.compute.fitting import quietly
from stagebook.display.blocks import Result, fold, table
from stagebook.display.words import count, listing, names, number, percent, quoted, shorten
from stagebook.params.section import Kind
from stagebook.splitting.folds import subsample
from stagebook.splitting.metadata import evidence_units, is_classification, weights_of
from stagebook.supervised.evaluation.design import Design, count_terms, make_design

MOST_TERMS, MOST_CELLS, SHOWN = 400, 10_000_000, 10
RUNAWAY = 100
"""A log-odds effect whose standard error, over its term's range, passes this has no finite estimate."""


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
        formats = {"p": lambda p: "<0.001" if p < 0.001 else number(round(p, 3), 2)}
        if len(lines) <= SHOWN + 2:
            return [table(lines, formats), fold("Diagnostics", *self.diagnostics)]
        strength = (lines.Effect / lines["Standard error"]).abs().round(6).iloc[1:].fillna(0).to_numpy()
        clearest = table(lines.iloc[1:].iloc[np.argsort(-strength, kind="stable")[:SHOWN]], formats)
        everything = fold(f"All {len(lines)} terms", table(lines, formats, most=MOST_TERMS))
        return [clearest, everything, fold("Diagnostics", *self.diagnostics)]


@quietly()
def infer_effects(mended: pd.DataFrame, y: pd.Series, kinds: dict[str, Kind], positive: str | None) -> Inference:
    """`mended` holds the features after cleaning, with their gaps filled."""
    terms, cannot = count_terms(mended, kinds), "No table of effects can be estimated, because"
    if is_classification(y) and (positive is None or y.nunique() != 2):
        return Inference(f"{cannot} logistic regression needs two classes, and there are {y.nunique()}.")
    if terms > min(MOST_TERMS, len(y) / 2) or terms < 2:
        limit = f"it takes from 2 to {MOST_TERMS} terms, with two rows for each"
        return Inference(f"{cannot} the columns make {count(terms, 'term')} on {count(len(y), 'row')}: {limit}.")
    counted = np.flatnonzero(weights_of(y) > 0)
    rows = subsample(y, counted, MOST_CELLS // terms, 0)
    sample, y = f"{'a sample of' if len(rows) < len(counted) else 'all'} {len(rows):,}", y.iloc[rows]
    design = make_design(mended.iloc[rows], kinds)
    response = (y == positive).to_numpy(float) if is_classification(y) else y.to_numpy(float)
    fitted, effects, errors = _estimate(design.terms, response, y)
    if is_classification(y) and np.abs(fitted.mu - response).max() < 1e-3:
        return Inference(f"{cannot} the columns separate the two classes completely, so the effects have no limit.")
    runaway = (effects.std_error * np.ptp(design.terms, axis=0) > RUNAWAY) | ~np.isfinite(effects.std_error)
    runaway = (
        (runaway | _one_sided(design.terms, response)) if is_classification(y) else ~np.isfinite(effects.std_error)
    )
    effects[runaway] = np.nan
    clear = int((effects.p_value.iloc[1:] < 0.05).sum())
    on = f"the log-odds of {quoted(positive)}" if is_classification(y) else quoted(y.name)
    headline = (
        f"On {sample} rows, {clear} of {count(len(effects) - 1, 'term')} have an effect on {on} at p < 0.05; "
        f"chance alone would give about {number(0.05 * (len(effects) - 1), 1)}."
    )
    notes = [
        *_fit_notes(fitted, design.terms, response, is_classification(y)),
        errors,
        *_design_notes(design, list(effects.index[runaway])),
    ]
    return Inference(headline, effects, notes)


def _estimate(terms: pd.DataFrame, response: np.ndarray, y: pd.Series) -> tuple[Any, pd.DataFrame, str]:
    """Fitted on standardised terms, which keeps the arithmetic sound, and turned back into original units."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import WLS

    centre, spread = terms.mean().to_numpy().copy(), terms.std().to_numpy().copy()
    centre[0], spread[0] = 0, 1
    standard, (options, errors) = (terms.to_numpy() - centre) / spread, _covariance(y)
    back = np.diag(1 / spread)
    back[0] -= centre / spread
    if is_classification(y):
        fitted = GLM(response, standard, Binomial(), var_weights=weights_of(y)).fit(maxiter=30, **options)
    else:
        fitted = WLS(response, standard, weights_of(y)).fit(**options)
    test = fitted.t_test(back)
    low, high = test.conf_int().T
    columns = {"value": test.effect, "std_error": test.sd, "low": low, "high": high, "p_value": test.pvalue}
    return fitted, pd.DataFrame({key: np.ravel(values) for key, values in columns.items()}, terms.columns), errors


def _covariance(y: pd.Series) -> tuple[dict[str, Any], str]:
    if 1 < (units := evidence_units(y)).max() + 1 < len(y):
        by = "by group or by blocks of time" if "time" in y.index.names else "by group"
        return {"cov_type": "cluster", "cov_kwds": {"groups": units}}, f"Standard errors are clustered {by}."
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
    overlap = f"The largest variance inflation factor is {number(inflation.max(), 2)}"
    overlap += (
        f", for {quoted(terms.columns[1 + inflation.round(6).argmax()])}: its effect is hard to tell from others'."
        if inflation.max() > 10
        else "."
    )
    if logistic:
        per_term = min(response.sum(), (1 - response).sum()) / (terms.shape[1] - 1)
        scarce = ": under 10, so effects are exaggerated" if per_term < 10 else ""
        events = f"The rarer class has {number(per_term, 2)} rows per term{scarce}."
        return [
            f"The terms explain {percent(1 - fitted.deviance / fitted.null_deviance)} of the deviance.",
            events,
            overlap,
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
        overlap,
    ]


def _design_notes(design: Design, runaway: list[str]) -> list[str]:
    references = listing((f"{quoted(level)} for {quoted(name)}" for name, level in design.references.items()), 12)
    return [
        f"Each level's effect is against its column's first level: {references}." if references else "",
        f"Left out, because earlier terms determine them: {names(design.aliased)}." if design.aliased else "",
        f"No finite effect exists for {names(runaway)}, whose rows all fall in one class." if runaway else "",
    ]
