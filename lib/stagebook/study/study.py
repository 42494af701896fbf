"""A study, as one of its notebooks sees it."""

import hashlib
import math
import os
from collections.abc import Iterable
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from stagebook.clean import RowChoice, select_test_rows
from stagebook.compute.parallel import resources
from stagebook.display.blocks import Result
from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.files import content_digest, replacing
from stagebook.findings import Check, Checks
from stagebook.params.loading import load_params
from stagebook.params.modeling import EFFORTS
from stagebook.params.schema import Columns, Params
from stagebook.project import DEFAULT_PARAMS, Project
from stagebook.scoring.criterion import find_criterion
from stagebook.splitting.metadata import to_X_y
from stagebook.splitting.splitters import RowSplitter, make_splitter
from stagebook.study import artifacts, watching
from stagebook.study.assignment import CHOSEN_PARAMS, SCRATCH, Trace, merge_facts
from stagebook.study.drafts import Draft, note_lineage
from stagebook.study.kernel_setup import prepare_kernel
from stagebook.study.looks import note_look
from stagebook.study.settings import TrackedSection
from stagebook.table import Table, read_table
from stagebook.table.new_rows import with_test_file
from stagebook.table.writing import write_table

OFTEN_READ = ("cleaned", "places", "roles", "test")
"""The results that most cells ask for, which are kept in memory."""


class Study(Result):
    """Its parameters (`params`), the project's folder (`root`), and the results that its stages hand on."""

    def __init__(self, project: Project, params: Params, trace: Trace) -> None:
        self.root = project.root
        self.params = cast(Params, TrackedSection(params, trace.keys))
        self._project, self._params, self._trace = project, params, trace
        self._draft: Draft | None = None
        self._as_read: tuple[Table, pd.DataFrame] | None = None
        self._held: dict[str, tuple[Any, Any]] = {}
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
        if test_file:
            table = with_test_file(table, test_file, self.root)
        self._as_read = table, table.frame.copy(deep=False)
        return table

    def frame_as_read(self, table: Table) -> pd.DataFrame:
        """The rows that `read_table` gave, whatever a cell has done to them since."""
        return self._as_read[1] if self._as_read and self._as_read[0] is table else table.frame

    def training_data(self) -> tuple[pd.DataFrame, Any]:
        """`X` and `y`, indexed by row number. `X` is raw, as the model takes it. With no target, `y` is None."""
        return self._X_and_y(self.read("cleaned"))

    def test_data(self) -> tuple[pd.DataFrame, Any]:
        """The same, of the sealed test rows. Only the evaluation should need them."""
        return self._X_and_y(self.test_rows().rows[self.read("cleaned").columns])

    def test_rows(self) -> RowChoice:
        """The test rows that count, with all their columns: all but copies, and what `cleaning.drop_rows` rules out."""
        roles, copies = self.read("roles"), self.read("places")["copy"]
        return select_test_rows(self.read("test"), roles.kinds, roles.target, self.params.cleaning, groups=copies)

    def splitter(self) -> RowSplitter:
        """The scikit-learn splitter that `validation` asks for, made to keep groups together and time in order."""
        settings, effort = self.params.validation, EFFORTS[self.params.modeling.effort]
        y = to_X_y(self.read("cleaned"), self.read("roles").target, self.read("places"))[1]
        splitter = make_splitter(settings, effort, y, seed=self.params.seed)
        return RowSplitter(splitter, y, may_sample=settings.method == "auto" and not settings.folds)

    def scoring(self) -> str:
        """The name of the score that chooses the model, such as "neg_log_loss"."""
        return find_criterion(self.training_data()[1], self.params).scoring

    def _X_and_y(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
        target = self.read("roles").target
        return (rows.drop(columns=target), rows[target]) if target else (rows, None)

    def read(self, name: str) -> Any:
        """What the latest stage before this one wrote under `name`."""
        file = self._draft.find(name) if self._draft else artifacts.find(name, self._result_folders)
        if file is None:
            raise InputError(f'"{name}" has not been made yet. {self._advice(name)}')
        if self._draft and (behind := self._draft.outdated(name)):
            raise InputError(f'"{behind}" was made from results that have since changed. {self._advice(behind)}')
        stamp = file, file.stat().st_mtime_ns
        if name in self._held and self._held[name][0] == stamp:
            return _copy(self._held[name][1])
        if self._draft or file.parent != self._folder:
            self._trace.inputs[name] = content_digest(file)
        value = artifacts.load(file)
        if name in OFTEN_READ:
            self._held[name] = stamp, value
            return _copy(value)
        return value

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
        merge_facts(self._trace.facts, _plain(facts))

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


def _copy(value: Any) -> Any:
    """pandas copies a table's values only once a cell changes them."""
    return value.copy(deep=False) if isinstance(value, pd.DataFrame) else deepcopy(value)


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
