"""A process that imports the libraries once, then forks a fresh kernel for each stage.

It reads one JSON request per line and answers with the kernel's process id. When its input closes, as it does
however the runner ends, it kills the running kernel and that kernel's workers.
"""

import gc
import importlib
import json
import os
import random
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

PRELOADED = (
    "ipykernel.kernelapp",
    "stagebook.study.study",
    "stagebook.explore",
    "stagebook.clean",
    "stagebook.supervised.candidates",
    "pyarrow.parquet",
    "matplotlib.backends.backend_svg",
    "skops.io",
)


def serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    gc.disable()
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # kernels that end leave no zombies
    kernel = 0
    try:
        for line in sys.stdin:
            if (kernel := os.fork()) == 0:
                answers.close()
                _become_kernel(json.loads(line))
            print(kernel, file=answers, flush=True)
    finally:
        if kernel:
            with suppress(ProcessLookupError):
                os.killpg(kernel, signal.SIGKILL)
        os._exit(0)


def _become_kernel(request: dict[str, Any]) -> NoReturn:
    import numpy as np
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    random.seed()  # as in a new process: an unseeded cell must not look reproducible
    np.random.seed()
    gc.enable()
    IPKernelApp.launch_instance(argv=request["arguments"])
    os._exit(0)


if __name__ == "__main__":
    serve()
