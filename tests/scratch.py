"""A project in a temporary folder, and the ways in which tests drive it."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import nbformat

from stagebook.cli import program
from stagebook.project import Project
from stagebook.runner.job import Job
from stagebook.runner.progress import Progress
from stagebook.runner.report import report

REPOSITORY = Path(__file__).parents[1]
COMMAND = [sys.executable, "-c", "from stagebook.cli import program; program.run()"]
OPEN = "import stagebook as sb\nstudy = sb.open_study(params)"
WARM = multiprocessing.get_context("forkserver")
"""Most of a command's time goes into imports, so they are done once."""
WARM.set_forkserver_preload(
    [
        "nbconvert",
        "papermill",
        "pytest",
        "skops.io",
        "stagebook.cli",
        "stagebook.deploy.predict",
        "stagebook.runner.report",
    ]
)


def _run_command(words, folder, environment, log):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    program.run(["stagebook", *map(str, words)])


class Heard(Progress):
    """Remembers which stages ran, and why."""

    def __init__(self):
        self.ran, self.said = {}, []

    def say(self, line):
        self.said.append(line)

    def kept(self, stage):
        pass

    def waiting(self, line):
        return nullcontext()

    def running(self, stage, reason=""):
        self.ran[stage] = reason
        return nullcontext()


class Scratch:
    def __init__(self, root):
        self.root, self.project = root, Project(root)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def json(self, name):
        return json.loads(self.read(name))

    def describe(self, study="s", **params):
        self.write(f"params/{study}.yaml", json.dumps({"data": "table.csv", "target": "y"} | params))

    def stage(self, name, *sources):
        cells = [nbformat.v4.new_code_cell('params = "params/s.yaml"', metadata={"tags": ["parameters"]})]
        cells += [nbformat.v4.new_code_cell(source) for source in (OPEN, *sources)]
        self.write(f"notebooks/{name}.ipynb", nbformat.writes(nbformat.v4.new_notebook(cells=cells)))

    def job(self, study="s"):
        return Job.load(self.project, self.root / f"params/{study}.yaml")

    def report(self, study="s", force=False):
        """The stages that ran, each with its reason."""
        heard = Heard()
        report(self.job(study), heard, force=force)
        return heard.ran

    def command(self, *words, expect=0, **options):
        """What it prints. With options for `subprocess.run` it gets a new interpreter, and otherwise a fork."""
        if options:
            done = subprocess.run([*COMMAND, *words], cwd=self.root, capture_output=True, encoding="utf-8", **options)
            code, said = done.returncode, done.stdout + done.stderr
        else:
            with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
                process = WARM.Process(target=_run_command, args=(words, self.root, dict(os.environ), log.name))
                process.start()
                process.join()
                code, said = process.exitcode, log.read()
        assert code == expect, said
        assert "Traceback" not in said
        return said

    def contents(self, *folders):
        files = (file for folder in folders for file in (self.root / folder).rglob("*") if file.is_file())
        return {file.relative_to(self.root).as_posix(): file.read_bytes() for file in files}
