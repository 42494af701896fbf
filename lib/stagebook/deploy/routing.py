"""Makes one model of a pooled one and those of each value of a column."""

from collections.abc import Sequence
from typing import NamedTuple

from stagebook.deploy.model import Model
from stagebook.deploy.typical import as_frame
from stagebook.estimators.routing import POOLED, Route, Router


class ValueModel(NamedTuple):
    value: str
    label: str
    model: Model | None
    """None where the pooled model answers."""


def route_models(pooled: Model, column: str, parts: Sequence[ValueModel], *, numbers_groups: bool = False) -> Router:
    routes, columns = [], dict[str, None]()
    for value, label, model in (ValueModel(POOLED, POOLED, pooled), *parts):
        if model is None:
            continue
        predictor, training = model.row_predictor, model.summary
        typical = as_frame(training.background, model.reading.kinds)
        outputs = [predictor.output_name(at) for at in range(predictor.explained(typical).shape[1])]
        routes.append(
            Route(value, label, predictor, list(model.features), training.background, training.explained, outputs)
        )
        columns |= dict.fromkeys(predictor.answer(typical))
    return Router(column, routes, [part.value for part in parts], list(columns), numbers_groups)


def routed_features(router: Router) -> list[str]:
    """The columns that any of its models takes, and the one that chooses among them."""
    return list(dict.fromkeys([*(name for route in router.routes for name in route.features), router.column]))
