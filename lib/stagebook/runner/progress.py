"""What the terminal shows while stages run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from stagebook.language import tr, trc


def indented(subject: str, said: str) -> str:
    """A line about one stage, value or column."""
    return "  " + tr("{subject}: {said}", subject=subject, said=said)


class Progress:
    def __init__(self, title: str) -> None:
        self.title = title

    @cached_property
    def console(self) -> Any:
        """Made when there is first something to say, and the title with it."""
        from rich.console import Console

        console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        console.print(self.title, style="bold")
        return console

    def say(self, line: str) -> None:
        self.console.print(line)

    def kept(self, stage: str) -> None:
        self.console.print(indented(stage, trc("stage", "unchanged")), style="dim")

    @contextmanager
    def waiting(self, line: str) -> Iterator[None]:
        """For work that says its own lines."""
        from rich.text import Text

        self.say(f"  {line}")
        with self.console.status(Text(trc("stage", "running"))):
            yield

    @contextmanager
    def running(self, stage: str, reason: str = "") -> Iterator[None]:
        from rich.text import Text

        started = time.perf_counter()
        doing = tr("running, because {reason}", reason=reason) if reason else trc("stage", "running")
        with self.console.status(Text(indented(stage, doing).lstrip())):
            yield
        seconds = time.perf_counter() - started
        if reason:
            self.console.print(
                indented(stage, tr("rerun in {seconds:.1f} s, because {reason}", seconds=seconds, reason=reason))
            )
        else:
            self.console.print(indented(stage, tr("run in {seconds:.1f} s", seconds=seconds)))
