"""A study, as one of its notebooks sees it."""

import hashlib
import math
import os
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from stagebook.compute.parallel import resources
from stagebook.display.blocks import Result
from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.files import content_digest, replacing
from stagebook.findings import Check, Checks
from stagebook.params.loading import load_params
from stagebook.params.schema import Columns, Params
from stagebook.project import DEFAULT_PARAMS, Project
from stagebook.study import artifacts, watching
from stagebook.study.assignment import CHOSEN_PARAMS, SCRATCH, Trace
from stagebook.study.drafts import Draft, note_lineage
from stagebook.study.kernel_setup import prepare_kernel
from stagebook.study.looks import note_look
from stagebook.study.settings import TrackedSection
from stagebook.table import Table, read_table
from stagebook.table.new_rows import with_test_file
from stagebook.table.writing import write_table


class Study(Result):
    """Its parameters (`params`), the project's folder (`root`), and the results that its stages hand on."""

    def __init__(self, project: Project, params: Params, trace: Trace) -> None:
        self.root = project.root
        self.params = cast(Params, TrackedSection(params, trace.keys))
        self._project, self._params, self._trace = project, params, trace
        self._draft: Draft | None = None
        if watching.watcher:
            assignment = watching.watcher.assignment
            self._folder = Path(assignment.folder)
            self._counted = assignment.counted
            self._result_folders = [self._folder, *map(Path, assignment.earlier)]
        else:
            self._draft = Draft(Path(os.environ.get(SCRATCH, project.runs)) / params.name)
            self._folder = self._draft.folder
            self._counted = SCRATCH not in os.environ
        resources.jobs = params.compute.jobs
        resources.scheduler = params.compute.scheduler
        resources.lib = self.root / "lib"

    def sentence(self) -> str:
        return f"Study {quoted(self.params.name)}, on {self.params.data.label()}."

    def read_table(self) -> Table:
        """The whole table, test rows and all. Only the first stage should need it."""
        columns, data = self.params.columns, self.params.data
        kinds = Columns(id=columns.id, kinds=columns.kinds).declared_kinds()  # so that only these keys count as read
        with nullcontext() if data.path and "${" not in data.path else watching.unwatched():
            table = read_table(data, root=self.root, kinds=kinds, seed=self.params.seed)
        self._trace.data = table.digest
        test_file = self.params.split.test_file
        return with_test_file(table, test_file, self.root) if test_file else table

    def read(self, name: str) -> Any:
        """What the latest stage before this one wrote under `name`."""
        file = self._draft.find(name) if self._draft else artifacts.find(name, self._result_folders)
        if file is None:
            raise InputError(f'"{name}" has not been made yet. {self._advice(name)}')
        if self._draft and (behind := self._draft.outdated(name)):
            raise InputError(f'"{behind}" was made from results that have since changed. {self._advice(behind)}')
        if self._draft or file.parent != self._folder:
            self._trace.inputs[name] = content_digest(file)
        return artifacts.load(file)

    def write(self, name: str, value: Any) -> None:
        """Hand a table, an estimator or plain data on to the later stages."""
        artifacts.store(self._folder, name, value)
        note_lineage(self._folder, name, self._trace.inputs)

    def path(self, filename: str) -> Path:
        """Where this stage may keep a file of its own. It stays private, under `runs/`."""
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / Path(filename).name

    def save_rows(self, filename: str, rows: pd.DataFrame) -> None:
        """Keep a table for people to open, such as `errors.csv`. It stays private, under `runs/`."""
        with replacing(self.path(filename)) as partial:
            write_table([rows], partial)

    def record(self, **facts: Any) -> None:
        """Add figures to `summary.json`. Mappings merge with those that earlier stages recorded."""
        self._trace.facts.update(_plain(facts))

    def note(self, *checks: Check | Iterable[Check]) -> Checks:
        """Add the findings of checks to the report's front page, and show them."""
        flat: list[Check] = []
        for given in checks:
            flat += [given] if isinstance(given, Check) else given
        noted = Checks(flat)
        self._trace.facts.setdefault("findings", []).extend(finding.to_dict() for finding in noted.findings)
        return noted

    def count_look(self, truth: pd.Series | pd.DataFrame, predicted: np.ndarray, threshold: float = 0) -> None:
        """Note that these test rows have been scored, so that the report can say how many recipes have seen them."""
        if isinstance(truth, pd.DataFrame):  # with no target, only the task says which question the rows answer
            truth = pd.concat([truth, pd.Series(self._params.task, truth.index)], axis="columns")
        self._trace.test_rows = _short_digest(pd.util.hash_pandas_object(truth.sort_index()).to_numpy())
        if self._counted:
            recipe = _short_digest(np.append(predicted, threshold).astype(np.float32))
            note_look(self._project.runs, self._trace.test_rows, recipe)

    def _advice(self, name: str) -> str:
        stages = self._project.stages(self._params.notebooks, self._params.task)
        makers = [stage for stage, file in stages.items() if f'write(\\"{name}\\"' in file.read_text(encoding="utf-8")]
        if not makers:
            return f'An earlier stage must call study.write("{name}", ...).'
        if self._draft:
            return f"Run {makers[0]}.ipynb first, or `invoke report`."
        return f"Run {makers[0]}.ipynb first."


def open_study(params: str | Path = DEFAULT_PARAMS) -> Study:
    """Open the study of a parameter file, named from the project's root.

    Under the runner, the study being run takes its place; so does the one chosen with `lab --params`.
    """
    prepare_kernel()
    if watcher := watching.watcher:
        return Study(watcher.project, Params.model_validate(watcher.assignment.params), watcher.trace)
    name = os.environ.get(CHOSEN_PARAMS) or str(params) or DEFAULT_PARAMS
    project = Project.around(Path.cwd(), "params")
    project.make_lib_importable()
    return Study(project, load_params(project.params_file(name), shown_as=name), Trace())


def _short_digest(values: np.ndarray) -> str:
    return hashlib.sha256(values.tobytes()).hexdigest()[:20]


def _plain(value: Any) -> Any:
    """JSON's types. An undefined number is None."""
    if hasattr(value, "to_dict"):
        return _plain(value.to_dict())
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
