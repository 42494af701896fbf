import pkgutil
from importlib import import_module

from sklearn.base import BaseEstimator

import stagebook
from stagebook.storage.trust import TRUSTED

PACKAGES = ("clean", "features", "supervised", "trees", "geometry", "clustering", "anomaly")
BASES = {"ClassTree", "ColumnTree", "Constructor", "Step", "Wrapper", "_PrunedTree", "_SymmetricBoosting"}


def descendants(kind):
    return {one for child in kind.__subclasses__() for one in (child, *descendants(child))}


def test_every_trusted_name_is_still_where_saved_models_look_for_it():
    assert [name for name in sorted(TRUSTED) if not isinstance(pkgutil.resolve_name(name), type)] == []


def test_every_estimator_of_the_library_is_trusted():
    for package in PACKAGES:
        for module in pkgutil.iter_modules([f"{stagebook.__path__[0]}/{package}"]):
            import_module(f"stagebook.{package}.{module.name}")
    homes = tuple(f"stagebook.{package}." for package in PACKAGES)
    ours = [kind for kind in descendants(BaseEstimator) if kind.__module__.startswith(homes)]
    assert {f"{kind.__module__}.{kind.__name__}" for kind in ours if kind.__name__ not in BASES} - TRUSTED == set()
