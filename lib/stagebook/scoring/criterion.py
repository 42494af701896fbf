"""The score that chooses the model, and the class that it is about."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.metrics import get_scorer_names

from stagebook.display.aliases import shown_class
from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import names, quoted
from stagebook.errors import InputError, suggest
from stagebook.language import sentences, tr
from stagebook.params.schema import Params
from stagebook.scoring.deviance import fitting_deviance
from stagebook.scoring.metrics import DEVIANCES, FOR_CLASSIFICATION, FOR_REGRESSION, FOR_TWO_CLASSES
from stagebook.scoring.outcome import Outcome, classes_of
from stagebook.scoring.scorers import DevianceScorer, OwnScorer
from stagebook.splitting.metadata import is_classification
from stagebook.table.expressions import truth_label

AFFIRMATIVE = ("yes", "true", "1", "1.0", "y", "positive", "pos", "present", "是", "有", "真", "阳性", "陽性")
OPPOSITES = {"t": "f", "+": "-"}
"""Signs that say yes only beside their opposite."""
NEGATION = re.compile(r"^(?:(?:no[tn]?|without)[ _.-]*|非|未|无|没有?)")
AFFIRMATION = re.compile(r"^(?:with[ _.-]+|已|有)")
SAME_FOR_BOTH_CLASSES = ("log_loss", "brier", "roc_auc", "accuracy", "error_rate")
REGRESSION_SCORER_WORDS = ("error", "r2", "deviance", "variance", "d2_absolute", "d2_pinball", "d2_tweedie")
ALIASES = {"neg_log_loss": "log_loss", "neg_root_mean_squared_error": "rmse", "neg_mean_absolute_error": "mae"}
ALIASES |= {"auc": "roc_auc", "logloss": "log_loss", "neg_brier_score": "brier"}


@dataclass(frozen=True, repr=False)
class Criterion(Result):
    metric: str
    positive: str | None = None
    beta: float = 2.0

    @property
    def scoring(self) -> Any:
        """The metric as scikit-learn takes it: by its name there, or else as a scorer."""
        if self.metric in DEVIANCES:
            return DevianceScorer(self.metric)
        return next((name for name, ours in ALIASES.items() if ours == self.metric and "neg_" in name), self.metric)

    def view(self, outcome: Outcome) -> Outcome:
        return outcome.deciding(self.positive, beta=self.beta)

    def sentence(self) -> str:
        kind = measure(self.metric)
        if self.positive and kind.higher_is_better:
            return tr(
                "Candidates are judged by {score} for {label}: higher is better.",
                score=kind.inline,
                label=quoted(shown_class(self.positive)),
            )
        if self.positive:
            return tr(
                "Candidates are judged by {score} for {label}: lower is better.",
                score=kind.inline,
                label=quoted(shown_class(self.positive)),
            )
        if kind.higher_is_better:
            return tr("Candidates are judged by {score}: higher is better.", score=kind.inline)
        return tr("Candidates are judged by {score}: lower is better.", score=kind.inline)


def find_criterion(y: pd.Series, params: Params, scoring: Any = None) -> Criterion:
    """`scoring`, or `modeling.metric`, or else log loss for classes, and a fitting deviance or RMSE for amounts."""
    if isinstance(scoring, DevianceScorer):
        scoring = scoring.metric
    if scoring is not None and not isinstance(scoring, str):
        positive = positive_class(y, params.evaluation.positive) if is_classification(y) else None
        return Criterion(OwnScorer(scoring), positive, params.evaluation.beta)
    setting = "scoring" if scoring else "modeling.metric"
    typed = scoring or params.modeling.metric or ("log_loss" if is_classification(y) else fitting_deviance(y) or "rmse")
    name = typed.strip().lower().replace(" ", "_").replace("-", "_")
    name = ALIASES.get(name, name)
    scorers = get_scorer_names()
    for_regression = [scorer for scorer in scorers if any(word in scorer for word in REGRESSION_SCORER_WORDS)]
    if is_classification(y):
        known = [*FOR_CLASSIFICATION, *(scorer for scorer in scorers if scorer not in for_regression)]
        refusal = tr('{setting} is "{typed}", which is no score for classes.', setting=setting, typed=typed)
    else:
        known = [*FOR_REGRESSION, *DEVIANCES, *for_regression]
        refusal = tr('{setting} is "{typed}", which is no score for amounts.', setting=setting, typed=typed)
    if name in FOR_TWO_CLASSES and is_classification(y):
        said = tr(
            "{setting} is {name}, which is reported for two classes but cannot choose the model. To choose by the "
            "ranking, use roc_auc.",
            setting=setting,
            name=name,
        )
        raise InputError(said)
    if name not in known:
        raise InputError(sentences(refusal, suggest(name, known).strip()))
    if name == "mape" and not ((y > 0).all() or (y < 0).all()):
        raise InputError(
            tr(
                '{setting} is mape, which is undefined where "{target}" reaches zero. Use mae.',
                setting=setting,
                target=y.name,
            )
        )
    if name in DEVIANCES and y.min() < 0:
        raise InputError(
            tr(
                '{setting} is {name}, which is undefined where "{target}" is negative. Use rmse.',
                setting=setting,
                name=name,
                target=y.name,
            )
        )
    if not is_classification(y) or name in SAME_FOR_BOTH_CLASSES:
        return Criterion(name)
    return Criterion(name, positive_class(y, params.evaluation.positive), params.evaluation.beta)


def affirmative_class(classes: tuple[str, ...]) -> str | None:
    """Of two classes, the one that says yes: 1, true, or "churn" beside "no churn". None if neither does."""
    first, second = (label.strip().casefold() for label in classes)
    if _says_yes(first, second) == _says_yes(second, first):
        return None
    return classes[0] if _says_yes(first, second) else classes[1]


def _says_yes(label: str, other: str) -> bool:
    if pd.to_numeric(other, errors="coerce") > 1:  # 1 and 2 are codes, and neither is a yes
        return False
    if label in AFFIRMATIVE or OPPOSITES.get(label) == other:
        return True
    denied = NEGATION.sub("", other)
    return denied != other and denied in (label, AFFIRMATION.sub("", label))


def positive_class(y: pd.Series, named: str | None = None) -> str | None:
    """Of two classes, the one named, or the one that says yes, or else the rarer. None for any other target."""
    classes = classes_of(y)
    if named is None:
        if len(classes) != 2:
            return None
        return affirmative_class(classes) or min(reversed(classes), key=y.value_counts().__getitem__)
    if not classes:
        raise InputError(
            tr(
                'evaluation.positive needs a target with two classes, but "{target}" holds amounts. Remove it.',
                target=y.name,
            )
        )
    if len(classes) != 2:
        raise InputError(
            tr(
                'evaluation.positive needs a target with two classes, but "{target}" has {classes} classes. Remove it.',
                target=y.name,
                classes=len(classes),
            )
        )
    spellings = {label.casefold(): label for label in classes} | {label: label for label in classes}
    for word in (named, named.strip().casefold(), named.strip().removesuffix(".0"), truth_label(named)):
        if word in spellings:
            return spellings[word]
    raise InputError(
        sentences(
            tr('evaluation.positive is "{named}", but the classes are {classes}.', named=named, classes=names(classes)),
            suggest(named, classes).strip(),
        )
    )
