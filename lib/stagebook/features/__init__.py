"""Steps that turn cleaned columns into the numbers that a model takes.

The names in `__init__.pyi` load on first use, so that a model which only predicts does not wait for matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
