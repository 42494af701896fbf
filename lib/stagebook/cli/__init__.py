"""The commands: `invoke NAME` in a project, and `stagebook NAME` anywhere."""
# untranslated: these mistakes are answered with the help, before any project is looked at

from itertools import dropwhile
from pathlib import Path
from typing import Any

from invoke import Collection, Exit, ParseError, Program

from stagebook.cli import commands
from stagebook.errors import InputError

EXPANDED = (
    "--data was given several files, as when the shell expands a pattern. Put the pattern in quotes, as in"
    ' --data "{pattern}", or name the folder. {listed}'
)
IN_A_FILE = "A list of files goes in a parameter file, as `data: [a.csv, b.csv]`."
REPEATED = "For a list of files, repeat the flag: --data {} --data {}."

ns = Collection.from_module(commands)


class Stagebook(Program):
    def parse_tasks(self) -> None:
        try:
            super().parse_tasks()
        except ParseError as error:
            raise Exit(self._advice(error), InputError.exit_code) from None

    def _advice(self, error: ParseError) -> str:
        after = list(dropwhile(lambda word: word != "--data", self.argv))[1:3]
        if len(after) == 2 and all(Path(word).exists() for word in after):
            listed = REPEATED.format(*after) if {"predict", "monitor"} & set(self.argv[1:2]) else IN_A_FILE
            return EXPANDED.format(listed=listed, pattern=Path(after[0]).with_name(f"*{Path(after[0]).suffix}"))
        return f"{error}\n`stagebook --help` lists the commands."

    def print_version(self) -> Any:
        from importlib.metadata import version

        print(f"Stagebook {version('stagebook')}")


program = Stagebook(name="Stagebook", binary="stagebook", namespace=ns)
