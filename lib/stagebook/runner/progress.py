"""What the terminal shows while stages run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any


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
        self.console.print(f"  {stage}: unchanged", style="dim")

    @contextmanager
    def waiting(self, line: str) -> Iterator[None]:
        """For work that says its own lines."""
        from rich.text import Text

        self.say(f"  {line}")
        with self.console.status(Text("running")):
            yield

    @contextmanager
    def running(self, stage: str, reason: str = "") -> Iterator[None]:
        from rich.text import Text

        started = time.perf_counter()
        with self.console.status(Text(f"{stage}: running, because {reason}" if reason else f"{stage}: running")):
            yield
        seconds = time.perf_counter() - started
        if reason:
            self.console.print(f"  {stage}: rerun in {seconds:.1f} s, because {reason}")
        else:
            self.console.print(f"  {stage}: run in {seconds:.1f} s")
