"""Starts JupyterLab on a project."""

import os
import subprocess
import sys
from urllib.parse import quote

from stagebook.cli.studies import find_params
from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.params.layers import study_files
from stagebook.project import DEFAULT_PARAMS, Project
from stagebook.runner.job import Job
from stagebook.study.assignment import CHOSEN_PARAMS


def open_lab(project: Project, params: str, port: str, *, browser: bool, allow_root: bool) -> None:
    job = Job.load(project, find_params(project, params or _first_study(project)))
    job.check_upgraded()
    own = [file for file in job.stages.values() if file.is_relative_to(project.root / job.params.notebooks)]
    if not own:
        raise InputError(tr("This folder has no notebooks of its own to edit. `stagebook new --dir .` adds them."))
    if port and not port.isdecimal():
        raise InputError(tr('--port is "{port}", but should be a number such as 8888.', port=port))
    words = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={project.root}"]
    words += [f"--LabApp.default_url=/lab/tree/{quote(project.relative(own[0]))}"]
    flags = {f"--port={port}": port, "--no-browser": not browser, "--allow-root": allow_root}
    words += [flag for flag, wanted in flags.items() if wanted]
    paths = os.pathsep.join(filter(None, [str(project.root / "lib"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1", "PYTHONPATH": paths}
    environment |= {CHOSEN_PARAMS: job.params_file} if params else {}
    if os.name == "nt":
        sys.exit(subprocess.call(words, env=environment))
    os.execve(sys.executable, words, environment)  # JupyterLab takes over the terminal, and Ctrl-C


def _first_study(project: Project) -> str:
    own = [project.relative(file) for file in study_files(project)]
    return own[0] if own and DEFAULT_PARAMS not in own else DEFAULT_PARAMS
