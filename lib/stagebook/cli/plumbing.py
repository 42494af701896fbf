"""What all commands share: finding the project, and ending with one message and the right exit code."""

import io
import signal
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from invoke import Context, Exit, task

from stagebook.errors import OUT_OF_MEMORY, InputError, StagebookError
from stagebook.importing import leave_scipy_docstrings
from stagebook.language import LANGUAGES, tr, use_language
from stagebook.project import Project

INTERRUPTED = 130


def command(iterable: tuple[str, ...] = (), **flags: str) -> Callable[[Callable[..., None]], Any]:
    """An invoke task whose keyword arguments describe its flags."""

    def decorate(body: Callable[..., None]) -> Any:
        @wraps(body)
        def guarded(context: Context, **options: Any) -> None:
            _tidy_up_when_ended()
            leave_scipy_docstrings()
            if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot spell must not stop the work
                sys.stdout.reconfigure(errors="backslashreplace")
            try:
                if context.config.run.dry:
                    raise InputError(tr("There is no dry run. `status` says what `report` would do."))
                body(context, **options)
            except StagebookError as error:
                raise Exit(str(error), error.exit_code) from None
            except OSError as error:
                raise Exit(
                    tr(
                        "{where}: {cause}.", where=error.filename or tr("Writing failed"), cause=error.strerror or error
                    ),
                    1,
                ) from None
            except MemoryError:
                raise Exit(tr(OUT_OF_MEMORY), InputError.exit_code) from None
            except KeyboardInterrupt:
                raise Exit(tr("Stopped. The last good results are untouched."), INTERRUPTED) from None

        return task(help=flags, iterable=list(iterable), auto_shortflags=False)(guarded)

    return decorate


def _tidy_up_when_ended() -> None:
    """Being terminated, or losing the terminal, ends the kernels as Ctrl-C does. Under `nohup`, the work goes on."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)


def here() -> Project:
    """The project that the working folder lies in. Any other folder is a project of its own.

    Its language is spoken until a study is named.
    """
    from stagebook.upgrade.scaffold import project_language

    project = Project.around(Path.cwd(), "tasks.py", "params")
    use_language(project_language(project))
    return project


def pinned_project() -> Project:
    """The same, for a command that runs notebooks: it says so if the project was made for another version."""
    from stagebook.upgrade.scaffold import version_warning

    project = here()
    if warning := version_warning(project):
        print(warning, file=sys.stderr)
    return project


def required(value: Any, flag: str) -> Any:
    if not value:
        raise InputError(tr("{flag} is required.", flag=flag))
    return value


def language_flag(typed: str) -> str:
    """Its code, or empty text if the flag was not given."""
    from stagebook.params.language import as_code

    if typed and as_code(typed) not in LANGUAGES:
        raise InputError(
            tr('--language is "{typed}", but must be {codes}.', typed=typed, codes=tr(" or ").join(LANGUAGES))
        )
    return as_code(typed)


def whole(typed: str, flag: str, most: int, least: int = 0) -> int:
    if not (typed.isdecimal() and len(typed) <= 10 and least <= int(typed) <= most):
        raise InputError(
            tr(
                '{flag} is "{typed}", but must be a whole number from {least} to {most:,}.',
                flag=flag,
                typed=typed,
                least=least,
                most=most,
            )
        )
    return int(typed)
