"""The candidates of a forecast, and what it takes to write one.

The names in `__init__.pyi` load on first use, so that reading the task's settings needs no statsmodels.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
