"""Counts the different recipes that have been scored on the same test rows, across a project's studies.

Each look is an empty file, `runs/.scored/<test rows>/<predictions>`, so studies that run at once need no lock.
"""

from pathlib import Path


def note_look(runs: Path, test_rows: str, predictions: str) -> None:
    folder = runs / ".scored" / test_rows
    folder.mkdir(parents=True, exist_ok=True)
    (folder / predictions).touch()


def count_looks(runs: Path, test_rows: str) -> int:
    return max(1, len(list((runs / ".scored" / test_rows).glob("*")))) if test_rows else 0
