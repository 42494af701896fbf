"""A few made-up rows, each with its prediction and the reasons for it."""

from dataclasses import dataclass
from functools import partial
from html import escape

import numpy as np
import pandas as pd

from stagebook.deploy.model import Model
from stagebook.deploy.privacy import aliases_of
from stagebook.deploy.reasons import NEGLIGIBLE, OTHERS, Contributions
from stagebook.deploy.typical import as_frame
from stagebook.display.aliases import Aliases
from stagebook.display.blocks import Html, Result, table
from stagebook.display.labels import shorten, told_apart
from stagebook.display.words import MOST_QUOTED, count, digits_in_column, number, percent
from stagebook.estimators.predictor import RowPredictor
from stagebook.language import tr, trc
from stagebook.table import Table

REASONS = 3
SPREADS_OUT = 3
"""How far a made-up outlier lies above its column's top bin, in ranges of the bins."""
NARROW = "grid-template-columns: repeat(auto-fit, minmax(min(16rem, 100%), 1fr))"


@dataclass(frozen=True, eq=False, repr=False)
class Cases(Result):
    predictor: RowPredictor
    predictions: pd.Series
    contributions: Contributions
    aliases: Aliases

    def to_frame(self) -> pd.DataFrame:
        """Each made-up row's prediction, with its largest reasons."""
        return self.predictions.to_frame().join(self.contributions.largest(REASONS))

    def sentence(self) -> str:
        made_up = count(len(self.predictions), "made-up row")
        if self.predictor.worked_cases == "outliers" and self.predictions.iloc[0]:
            return tr(
                "Even the made-up row of middle values is flagged, so it is no example of an ordinary row. It holds "
                "no free text, and values that are each common may be rare together."
            )
        if self.predictor.worked_cases == "outliers" and len(self.predictions) > 1:
            return tr("{rows}: an ordinary one, and the same with one value pushed far out.", rows=made_up)
        return tr(
            "{rows}, each the middle of a group of training rows with like predictions. None is a real case.",
            rows=made_up,
        )

    def evidence(self) -> list[str]:
        positions = range(len(self.predictions))
        cards = "".join(f"<section><h3>{self._title(at)}</h3>{self._steps(at)}</section>" for at in positions)
        return [Html(f'<div class="cards" style="{NARROW}">{cards}</div>')]

    def _title(self, at: int) -> str:
        predicted, explained = self.predictions.iloc[at], str(self.contributions.explained[at])
        if self.predictor.classes:
            shown = partial(self.aliases.shown, self.aliases.target)
            predicted, explained = shown(predicted), shown(explained.removeprefix("probability_"))
        elif column := self.predictor.answers_with:
            predicted = self.aliases.shown(column, predicted)
        said, about = self.predictor.describe_case(predicted, explained)
        return f'{escape(said)}<br><small class="meaning">{escape(about)}</small>'

    def _steps(self, at: int) -> Html:
        found = self.contributions
        effects = found.effects.iloc[at]
        sizes = (effects.abs() / (effects.abs().max() or 1)).round(7)
        shown = effects[sizes[sizes > NEGLIGIBLE].nlargest(REASONS).index].drop(OTHERS, errors="ignore")
        base, total = self._levels(found.base[at], found.total[at])
        titles = dict(zip(found.rows, told_apart(found.rows, MOST_QUOTED), strict=True))
        lines = [(tr("Typical rows"), base)]
        lines += [
            (_stated(titles[name], self.aliases.shown(name, found.rows[name].iloc[at])), self._step(size))
            for name, size in shown.items()
        ]
        if len(shown) < len(effects):
            lines.append((tr("The other columns"), self._step(effects.drop(shown.index).sum())))
        lines.append((Html(f"<strong>{tr('This row')}</strong>"), Html(f"<strong>{total}</strong>")))
        return table(pd.DataFrame(lines, columns=[tr("From base to prediction"), ""], dtype=object))

    def _levels(self, *values: float) -> list[str]:
        if self.predictor.explains_shares:
            return [percent(value, 1) for value in values]
        digits = digits_in_column([*self.contributions.base, *self.contributions.total])
        return [number(self._without_noise(value), digits) for value in values]

    def _step(self, size: float) -> str:
        if self.predictor.explains_shares:
            return f"{100 * size:+z.1f}"
        size = self._without_noise(size)
        return f"+{number(size)}" if size > 0 else number(size)

    def _without_noise(self, figure: float) -> float:
        """Steps that cancel leave a rounding error."""
        return 0 if abs(figure) < NEGLIGIBLE * self.contributions.effects.abs().max(axis=None) else figure


def worked_cases(model: Model) -> Cases:
    """Explain the model's answers for a few made-up rows, each typical of a group of training rows.

    >>> cases = sb.worked_cases(sb.load_model("runs/default/model.skops"))
    >>> cases.to_frame().columns[0]
    'prediction'
    """
    model.check_explainable()
    rows = as_frame(model.summary.cases, model.reading.kinds)
    if model.row_predictor.worked_cases == "outliers":
        rows = _with_outliers(rows, model)
    cases = Table(rows, model.columns)
    return Cases(model.row_predictor, model.answer(cases)["prediction"], model.explain(cases), aliases_of(model))


def _with_outliers(ordinary: pd.DataFrame, model: Model) -> pd.DataFrame:
    """The middle of many odd rows is an ordinary row, so odd ones are made by moving one number far up."""
    if model.answer(Table(ordinary, model.columns))["prediction"].iloc[0]:
        return ordinary  # flagged as it is, so a value pushed out would show nothing
    bins = {name: model.summary.bins[name] for name in model.summary.explained}
    edges = {name: one.edges for name, one in bins.items() if one.kind == "number" and len(one.edges) > 1}
    chosen = sorted(edges, key=lambda name: -len(edges[name]))[:2]
    odd = [ordinary.assign(**{name: edges[name][-1] + SPREADS_OUT * np.ptp(edges[name])}) for name in chosen]
    return pd.concat([ordinary, *odd], ignore_index=True)


def _stated(name: str, value: object) -> str:
    if pd.isna(value):
        return tr("{column} is missing", column=name)
    if isinstance(value, float):
        written = f"{value:z,.10g}" if abs(value) >= 1e4 else f"{value:z.10g}"  # a year takes no comma
    else:
        written = shorten(value, MOST_QUOTED).removesuffix(" 00:00:00")
    return trc("case", "{column} is {value}", column=name, value=written)
