"""The score that chooses the model, and the class that it is about."""

from dataclasses import dataclass

import pandas as pd
from sklearn.metrics import get_scorer_names

from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import names, quoted
from stagebook.errors import InputError, suggest
from stagebook.params.schema import Params
from stagebook.scoring.metrics import FOR_AMOUNTS, FOR_CLASSES
from stagebook.scoring.outcome import Outcome, classes_of
from stagebook.splitting.metadata import is_classification

AFFIRMATIVE = ("yes", "true", "1", "y", "positive", "是", "有")
SAME_FOR_BOTH_CLASSES = ("log_loss", "brier", "roc_auc", "accuracy", "error_rate")
SCORERS_FOR_AMOUNTS = ("error", "r2", "deviance", "variance", "d2_absolute", "d2_pinball", "d2_tweedie")
ALIASES = {"neg_log_loss": "log_loss", "neg_root_mean_squared_error": "rmse", "neg_mean_absolute_error": "mae"}
ALIASES |= {"auc": "roc_auc", "logloss": "log_loss", "neg_brier_score": "brier"}


@dataclass(frozen=True, repr=False)
class Criterion(Result):
    metric: str
    positive: str | None = None
    beta: float = 2.0

    def view(self, outcome: Outcome) -> Outcome:
        return outcome.deciding(self.positive, beta=self.beta)

    def sentence(self) -> str:
        kind = measure(self.metric)
        about = f" for {quoted(self.positive)}" if self.positive else ""
        better = "higher" if kind.higher_is_better else "lower"
        return f"Candidates are judged by {kind.inline}{about}: {better} is better."


def find_criterion(y: pd.Series, params: Params) -> Criterion:
    """`modeling.metric`, or else log loss for classes and RMSE for amounts."""
    typed = params.modeling.metric or ("log_loss" if is_classification(y) else "rmse")
    name = typed.strip().lower().replace(" ", "_").replace("-", "_")
    name = ALIASES.get(name, name)
    scorers = [
        one for one in get_scorer_names() if any(part in one for part in SCORERS_FOR_AMOUNTS) != is_classification(y)
    ]
    known = [*(FOR_CLASSES if is_classification(y) else FOR_AMOUNTS), *scorers]
    if name not in known:
        holds = "classes" if is_classification(y) else "amounts"
        raise InputError(f'modeling.metric is "{typed}", which is no score for {holds}.{suggest(name, known)}')
    if name == "mape" and not ((y > 0).all() or (y < 0).all()):
        raise InputError(f'modeling.metric is mape, which is undefined where "{y.name}" reaches zero. Use mae.')
    if not is_classification(y) or name in SAME_FOR_BOTH_CLASSES:
        return Criterion(name)
    return Criterion(name, positive_class(y, params.evaluation.positive), params.evaluation.beta)


def positive_class(y: pd.Series, named: str | None = None) -> str | None:
    """Of two classes, the one named, or else the rarer. None for more classes, and for amounts."""
    classes = classes_of(y)
    if named is None:
        counts = y.value_counts()
        rank = {label: (counts[label], label.lower() not in AFFIRMATIVE) for label in classes}
        return min(reversed(classes), key=rank.__getitem__) if len(classes) == 2 else None
    if len(classes) != 2:
        has = f"has {len(classes)} classes" if classes else "holds amounts"
        raise InputError(f'evaluation.positive needs a target with two classes, but "{y.name}" {has}. Remove it.')
    spellings = {label.casefold(): label for label in classes} | {label: label for label in classes}
    for word in (named, named.strip().casefold(), named.strip().removesuffix(".0")):
        if word in spellings:
            return spellings[word]
    raise InputError(
        f'evaluation.positive is "{named}", but the classes are {names(classes)}.{suggest(named, classes)}'
    )
