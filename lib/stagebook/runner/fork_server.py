"""A process that imports the libraries once, then forks a fresh kernel for each stage.

It reads one JSON request per line and answers with the kernel's process id. When its input closes, as it does
however the runner ends, it kills the running kernels and their workers.
"""

import gc
import json
import os
import random
import signal
import sys
from contextlib import suppress
from functools import cache
from typing import Any, NoReturn

import psutil

from stagebook.importing import SEARCHED_BY_SKOPS, leave_scipy_docstrings, preload
from stagebook.registry import tasks

PRELOADED = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "IPython.core.completerlib",
    "IPython.core.oinspect",
    "stagebook:open_study",
    "stagebook:find_question",
    "stagebook:choose_rows",
    "pyarrow.parquet",
    "pyarrow.dataset",
)
LOADED_MEANWHILE = (
    "stagebook:describe_features",
    "stagebook:load_model",
    "filelock",
    "pandas.core.arrays.arrow.extension_types",
)
"""What only later stages need loads while the first one runs."""


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    gc.disable()
    leave_scipy_docstrings()
    preload(SEARCHED_BY_SKOPS)
    from stagebook.storage.objects import skops_io

    skops_io()
    preload(*PRELOADED, without=["debugpy"])  # nobody can attach a debugger to these kernels
    _load_fonts()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # kernels that end leave no zombies
    try:
        for line in sys.stdin:
            if (kernel := os.fork()) == 0:
                answers.close()
                _become_kernel(json.loads(line))
            print(kernel, file=answers, flush=True)
            _load_the_rest()
    finally:
        for child in psutil.Process().children():
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        os._exit(0)


@cache
def _load_the_rest() -> None:
    """scikit-learn loads its support for tables only when it meets one, which each worker would otherwise do anew."""
    preload(*LOADED_MEANWHILE, *(module for task in tasks().values() for module in task.preload))
    import pandas as pd
    from sklearn.compose import make_column_transformer

    from stagebook.params.schema import Params

    Params.model_rebuild()  # its validator is built when it is first used
    make_column_transformer(("passthrough", ["a"])).fit(pd.DataFrame({"a": [0.0]}))
    gc.freeze()


def _load_fonts() -> None:
    """The first figure pays for finding and loading the fonts."""
    import matplotlib as mpl

    from stagebook.display.figures import panel, picture

    with mpl.rc_context():
        picture(panel("").set_title("a").figure)


def _become_kernel(request: dict[str, Any]) -> NoReturn:
    import numpy as np
    import pandas as pd
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    random.seed()  # as in a new process: an unseeded cell must not look reproducible
    np.random.seed()
    pd.set_option("display.max_columns", 20)  # pandas was loaded before IPython, and took this for a terminal
    gc.enable()
    IPKernelApp.launch_instance(argv=request["arguments"])
    os._exit(0)


if __name__ == "__main__":
    main()
