"""Finds the model that `--study` or `--model` means."""

from collections.abc import Sequence
from typing import Any

from stagebook.errors import InputError
from stagebook.project import Project
from stagebook.runner.handover import settle
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned


def open_model(project: Project, study: str, file: str, trust: Sequence[str]) -> Any:
    """A study's model may hold the types that its own run recorded; any other file only those in `trust`."""
    if bool(study) == bool(file):
        raise InputError("Give either --study NAME or --model FILE.")
    project.make_lib_importable()
    if study:
        folders = Folders.of_finished(project, study)
        settle(folders)
        file, trust = str(folders.run / "model.skops"), [*trust, *read_versioned(folders.manifest)["model_types"]]
    from stagebook.deploy.model import load_model

    return load_model(file, trust=trust)
