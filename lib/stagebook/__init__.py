"""Stagebook: a table in; five notebooks, a report and a model out.

The names in `__init__.pyi` load on first use, so that commands which need no pandas start at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
