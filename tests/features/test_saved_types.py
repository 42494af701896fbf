import pytest

from stagebook.params import features as tables
from stagebook.storage import objects

DOCUMENTED = [
    *({"scale": name} for name in tables.SCALINGS),
    *({"bin": {"edges": [1e4, 2e4]} if name == "edges" else name} for name in tables.BINNINGS),
    *({"encode": name} for name in tables.ENCODINGS),
    *({"text": name} for name in tables.TEXT_METHODS),
    *(
        {"select": {"method": name} | ({"fits": 30} if method.family == "wrapper" else {})}
        for name, method in tables.SELECTIONS.items()
    ),
    *({"extract": name} for name in tables.EXTRACTIONS),
    {"dates": list(tables.DATE_PARTS), "binarize": 22000},
    {"formulas": {"burden": "income / debt"}, "interactions": ["all"]},
]


@pytest.mark.parametrize("settings", DOCUMENTED, ids=str)
def test_no_documented_method_saves_a_type_that_needs_trust(stage, mixed, settings):
    X, _, classes = mixed
    assert objects.Saved(objects.dumps(stage(X, classes, **settings).fitted)).unlisted == []
