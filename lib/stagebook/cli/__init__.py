"""The commands: `invoke NAME` in a project, and `stagebook NAME` anywhere."""

from typing import Any

from invoke import Collection, Exit, ParseError, Program

from stagebook.cli import commands
from stagebook.errors import InputError

ns = Collection.from_module(commands)


class Stagebook(Program):
    def parse_tasks(self) -> None:
        try:
            super().parse_tasks()
        except ParseError as error:
            raise Exit(f"{error}\n`stagebook --help` lists the commands.", InputError.exit_code) from None

    def print_version(self) -> Any:
        from importlib.metadata import version

        print(f"Stagebook {version('stagebook')}")


program = Stagebook(name="Stagebook", binary="stagebook", namespace=ns)
