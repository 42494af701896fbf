import pytest

from stagebook.errors import InputError
from stagebook.params.loading import load_params


def load(**settings):
    return load_params(None, list(({"data": "t.csv", "target": "y", "policy.action": "offer"} | settings).items()))


def test_an_action_implies_the_task_and_stored_settings_load_again():
    params = load()
    assert params.task == "policy" and type(params).model_validate(params.stored()).stored() == params.stored()
    assert load(task="regression").task == "regression"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"task": "policy", "policy.action": None}, "policy.action is not set"),
        ({"policy.sequential": True, "columns.group": "id"}, "needs both columns.group"),
        ({"policy.discount": 0.5}, "there are no later steps"),
        ({"each": "region"}, "name it under evaluation.by"),
        ({"modeling.balance": "weights"}, "modeling.balance has no meaning"),
        ({"evaluation.threshold": 0.3}, "policy.costs"),
        ({"validation": "holdout"}, "validation.method has no meaning"),
        ({"columns.group": "Offer"}, "policy.action and columns.group both name"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        load(**settings)
