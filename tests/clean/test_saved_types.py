import pytest

from stagebook.params.cleaning import IMPUTATIONS, OUTLIER_ACTIONS, OUTLIER_RULES
from stagebook.storage import objects

COLUMN = {"number": "income", "category": "city"}
DOCUMENTED = [
    *(
        {"columns": {COLUMN[kind]: {"impute": name, "fill": "7" if name == "constant" else None}}}
        for name, method in IMPUTATIONS.items()
        for kind in method.kinds
    ),
    *({"outliers": {"rule": rule, "action": "clip"}} for rule in OUTLIER_RULES),
    *({"outliers": action} for action in OUTLIER_ACTIONS),
    {"columns": {"joined": {"min": "2024-02-01"}, "city": {"allowed": "lyon"}, "age": {"max": "60"}}},
]


@pytest.mark.parametrize("given", DOCUMENTED, ids=str)
def test_no_documented_method_saves_a_type_that_needs_trust(people, steps_for, given):
    fitted = steps_for(people, sentinels="-999", **given).fit(people)
    assert objects.Saved(objects.dumps(fitted)).unlisted == []
