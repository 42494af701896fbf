"""The package's commands, and those for working on Stagebook itself."""

import shlex
import subprocess
import sys
from pathlib import Path

from invoke import Context, Exit, task

from stagebook.cli import ns

ROOT = Path(__file__).parent


def run_module(*words: str) -> None:
    if code := subprocess.call([sys.executable, "-m", *words], cwd=ROOT):
        raise Exit(code=code)


@task(help={"only": "Paths or options for pytest, in place of everything."})
def test(_: Context, only: str = "") -> None:
    """Run pytest, and nbval on the notebooks."""
    run_module("pytest", *(shlex.split(only) or ["--numprocesses=2", "--dist=loadgroup", "-ra", "-q"]))


@task()
def lint(_: Context) -> None:
    """Run ruff on everything, and mypy on the source."""
    run_module("ruff", "check")
    run_module("ruff", "format", "--check")
    run_module("mypy")


@task()
def docs(_: Context) -> None:
    """Write the generated files: the references in docs/ and the JSON Schema."""
    from stagebook.cli.references import generated_files

    for name, text in generated_files().items():
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")


ns.add_task(test)
ns.add_task(lint)
ns.add_task(docs)
