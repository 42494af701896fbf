"""Prepares a notebook's kernel: the theme, the results' styles, figures as text-keeping SVG, and one thread per fit."""

import warnings
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sklearn  # noqa: F401 (a thread pool can be limited only once it is loaded)
from IPython import get_ipython
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from seaborn import FacetGrid, JointGrid, PairGrid
from seaborn.matrix import ClusterGrid
from threadpoolctl import threadpool_limits

from stagebook.display.figures import picture, use_theme
from stagebook.display.theme import notebook_styles
from stagebook.storage import history
from stagebook.study import watching

RETURNED_BY_PLOTS = (Axes, FacetGrid, PairGrid, JointGrid, ClusterGrid)
"""The figure shows, so the object that a plotting call returns need not."""
SCIENTIFIC_FROM = 1e6
"""Above this, pandas may write a whole column with exponents."""


def prepare_kernel() -> None:
    if not watching.watcher:  # the runner's kernels are started with this limit
        threadpool_limits(1)  # sums then come out the same on any number of cores; folds run in parallel instead
    np.set_printoptions(legacy="1.25")  # a number shows as 0.5, not as np.float64(0.5)
    warnings.filterwarnings("ignore", "cov_type not fully supported with var_weights")  # the table makes its own errors
    warnings.filterwarnings("ignore", "overflow", RuntimeWarning, "statsmodels.genmod")  # it names what separates
    shell = get_ipython()
    history.start(shell)
    if shell is not None and hasattr(shell, "kernel"):
        plt.switch_backend("module://matplotlib_inline.backend_inline")
        plt.ion()
        plt.uninstall_repl_displayhook()  # it would draw each figure once more, for a window that is not there
        pd.set_option("display.html.use_mathjax", False)  # a $ in a table is no formula
        formatters = shell.display_formatter.formatters
        formatters["image/png"].pop(Figure, None)
        formatters["text/html"].for_type(Figure, lambda figure: str(picture(figure)))
        for kind in (pd.DataFrame, pd.Series):
            formatters["text/plain"].for_type(kind, lambda table, out, _: out.text(_in_digits(table, "__repr__")))
        formatters["text/html"].for_type(pd.DataFrame, lambda table: _in_digits(table, "_repr_html_"))
        for drawn in RETURNED_BY_PLOTS:
            shell.display_formatter.ipython_display_formatter.for_type(drawn, lambda _: None)
        display({"text/html": notebook_styles()}, raw=True)  # each time, as running a cell again clears its outputs
    use_theme()


def _in_digits(table: pd.DataFrame | pd.Series, method: str) -> str:
    """As pandas shows the table, but with 167,140,600.25 for its 1.671406e+08, unless the user has chosen a format."""
    floats = pd.DataFrame(table).select_dtypes("floating")
    if pd.get_option("display.float_format") or not floats.abs().gt(SCIENTIFIC_FROM).any(axis=None):
        return getattr(table, method)()
    with pd.option_context("display.float_format", _digits):
        return getattr(table, method)()


def _digits(value: float) -> str:
    if not 1000 <= abs(value) < 1e15:
        return f"{value:.6g}"
    return f"{value:{',' if abs(value) >= 10_000 else ''}.2f}".removesuffix(".00")  # a year takes no comma


def honour_semicolons() -> None:
    """For cells that run without history, as under nbval: IPython looks there for the semicolon that silences one."""
    shell: Any = get_ipython()

    def before(cell: Any) -> None:
        silenced = shell.displayhook.semicolon_at_end_of_expression(shell.transform_cell(cell.raw_cell))
        shell.ast_node_interactivity = "none" if silenced else "last_expr"

    shell.events.register("pre_run_cell", before)
