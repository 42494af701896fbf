"""A study, as one of its notebooks sees it."""

import hashlib
import math
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from stagebook.clean import RowChoice, select_test_rows
from stagebook.clean.target import target_facts
from stagebook.display.aliases import HIDDEN, Aliases, as_text, use_aliases
from stagebook.display.blocks import Result
from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.files import content_digest, replacing
from stagebook.findings import Check, Checks
from stagebook.language import tr, use_language
from stagebook.params.modeling import EFFORTS
from stagebook.params.schema import Columns, Params
from stagebook.params.section import Kind
from stagebook.privacy.vocabulary import aliased_feature
from stagebook.project import Project
from stagebook.scoring.criterion import find_criterion
from stagebook.splitting.metadata import to_X_y
from stagebook.splitting.splitters import RowSplitter, looser_labels, make_splitter
from stagebook.study import artifacts, hiding, watching
from stagebook.study.assignment import SCRATCH, Trace, merge_facts
from stagebook.study.changes import value_at
from stagebook.study.data_files import data_files
from stagebook.study.drafts import Draft, note_lineage
from stagebook.study.earlier import NumberedRun
from stagebook.study.file_names import with_safe_names
from stagebook.study.looks import note_look
from stagebook.study.refusals import Refusals
from stagebook.study.settings import TrackedSection
from stagebook.table import Table, read_table
from stagebook.table.losses import check_reading
from stagebook.table.names import match_names
from stagebook.table.new_rows import with_test_file
from stagebook.table.writing import write_table
from stagebook.task import learns, task_named, watches_constants

OFTEN_READ = ("cleaned", "places", "roles", "test")
"""The results that most cells ask for, which are kept in memory."""


class Study(Result):
    """A study's parameters, and the results that its stages hand on. `open_study` gives one.

    `params` holds the settings, with your own under `custom`, and `root` is the project's folder.

    >>> study = sb.open_study("default")
    >>> study.params.target
    'sex'
    """

    part: Any = None
    """With `each`, in the study of one value: its `column`, and its `label` as pages show it. None in any other."""

    def __init__(self, project: Project, params: Params, draft: Draft | None = None, file: Path | None = None) -> None:
        """With no `draft`, it is the study that the runner is running.

        Given its parameter `file`, it reads only results that were made with those settings.
        """
        self._project, self._params, self._draft, self._file = project, params, draft, file
        if draft:
            self._trace, self._folder, self._counted = Trace(), draft.folder, SCRATCH not in os.environ
        else:
            assert watching.watcher
            assignment, self._trace = watching.watcher.assignment, watching.watcher.trace
            self._folder, self._counted = Path(assignment.folder), assignment.counted
            self._result_folders = [self._folder, *map(Path, assignment.earlier)]
        self.root = project.root
        self.params = cast(Params, TrackedSection(params, self._trace.keys))
        self._as_read: tuple[Table, pd.DataFrame] | None = None
        self._held: dict[str, tuple[Any, Any]] = {}
        self._refusals = Refusals(project, params, draft, file, self._folder)
        self._aliases = self._saved_aliases()
        self._word_labels()

    def sentence(self) -> str:
        """What a cell shows of it.

        >>> sb.open_study("default").sentence().endswith("as it was last run.")
        True
        """
        name, data = quoted(self.params.name), self.params.data.label()
        if isinstance(self._draft, NumberedRun):
            return tr("Study {name}, on {data}, as it was delivered.", name=quoted(self._draft.typed), data=data)
        if self._draft and not self._file:
            return tr("Study {name}, on {data}, as it was last run.", name=name, data=data)
        return tr("Study {name}, on {data}.", name=name, data=data)

    def read_table(self) -> Table:
        """The whole table, test rows and all. Only the first stage should need it.

        >>> len(sb.open_study("default").read_table().frame)
        344
        """
        columns, data = self.params.columns, self.params.data
        kinds = Columns(id=columns.id, kinds=columns.kinds).declared_kinds()  # so that only these keys count as read
        test_file = self.params.split.test_file
        with watching.unwatched():  # the files are noted by name, so that a folder's other files do not count
            table = read_table(data, root=self.root, kinds=kinds, seed=self.params.seed, optional=columns.ignore)
            self._trace.data = table.digest
            if test_file:
                table = with_test_file(table, test_file, self.root)
            files = data_files(self._project, data, test_file)
        self._trace.files |= files
        if watches_constants(self.params.task):
            table = table.with_empty_as_labels()
        table, reasons = hiding.with_target_and_private(table, self.params)
        if not self.params.report.show_rows:
            table = with_safe_names(table, reasons)
        typed = table.reading.derived or self.params.target
        if typed and table.reading.derived:
            self.record(**target_facts(typed, table.reading.columns[typed]))
        self.note(check_reading(table, typed, columns.ignore))
        self._as_read = table, table.frame.copy(deep=False)
        known = Aliases() if self._draft else self._aliases
        if reasons and typed:
            known |= Aliases(target=match_names([typed], table.kinds).get(typed))
        known = hiding.with_headers(known, table.kinds, self.params, table)
        self.hide(table.frame, table.kinds, reasons, hiding.with_rare_labels(known, table, reasons, self.params))
        return table

    @property
    def private(self) -> dict[str, str]:
        """The columns whose values no page shows, each with the code of its reason.

        >>> sb.open_study("default").private
        {}
        """
        return dict(self._aliases.reasons)

    def with_aliases(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A copy for your own tables and charts: a private label becomes its alias, and a private amount "(hidden)".

        The aliases are a pandas categorical, so tables and charts list them by their numbers.

        >>> study = sb.open_study("default")
        >>> study.with_aliases(study.read("train"))["island"].nunique()
        3
        """
        rows = rows.copy(deep=False)
        parsed = [name for name in self._aliases.parsed if name in rows and rows[name].dtype.kind == "O"]
        for name in [*filter(self._aliases.is_private, list(rows)), *parsed]:
            labels = self._aliases.labels.get(name)
            aliases = rows[name].map(as_text).map(labels).fillna(HIDDEN) if labels else pd.Series(HIDDEN, rows.index)
            rows[name] = aliases.astype("str").where(rows[name].notna())
            if labels:  # charts would take the order of the rows, which may be that of the real names
                order = sorted(rows[name].dropna().unique(), key=lambda alias: (len(alias), alias))
                rows[name] = rows[name].astype(pd.CategoricalDtype(order))
        for name in filter(rows.__contains__, self._aliases.rare):
            rows[name] = rows[name].map(partial(self._aliases.shown, name))
        self._word_labels()
        return rows.rename(columns=lambda name: aliased_feature(name) if isinstance(name, str) else name)

    @property
    def aliases(self) -> Aliases:
        """For the library: how the private columns' labels are worded."""
        return self._aliases

    def hide(
        self,
        frame: pd.DataFrame,
        kinds: Mapping[str, Kind],
        reasons: Mapping[str, str],
        known: Aliases,
        public: Collection[str] = (),
    ) -> None:
        """For the library: results now hide what is `known`, and the columns of `frame` that have `reasons`."""
        is_finished = self._draft and not self._file
        self._aliases = hiding.hide(known, frame, kinds, reasons, None if is_finished else self._folder, public)
        self._word_labels()

    def _saved_aliases(self) -> Aliases:
        """A stage is rerun when they change. A draft is not refused for it, since its own stages add to them."""
        name = artifacts.PRIVATE_COLUMNS
        file = self._draft.find(name) if self._draft else artifacts.find(name, self._result_folders[1:])
        if file and not self._draft:
            self._trace.inputs[name] = content_digest(file)
        return Aliases(**artifacts.load(file)) if file else Aliases()

    def _word_labels(self) -> None:
        """By hand, results are worded for the study that was last used. In a stage, always for the one that runs."""
        if not (self._draft and watching.watcher):
            use_language(self._params.language)
            use_aliases(self._aliases)

    def frame_as_read(self, table: Table) -> pd.DataFrame:
        """For the library: the rows that `read_table` gave, whatever a cell has done to them since."""
        return self._as_read[1] if self._as_read and self._as_read[0] is table else table.frame

    def training_data(self) -> tuple[pd.DataFrame, Any]:
        """`X` and `y`, indexed by row number. `X` is raw, as the model takes it. With no target, `y` is None.

        Neither holds the rows' groups, times or weights. For folds that keep to the first two, use `splitter`.

        >>> X, y = sb.open_study("default").training_data()
        >>> y.name, X.index.equals(y.index)
        ('sex', True)
        """
        return _X_and_y(self._roles().target, self.read("cleaned"))

    def test_data(self) -> tuple[pd.DataFrame, Any]:
        """`X` and `y` of the sealed test rows. Only the evaluation should need them.

        The delivered model has learned from these rows too. The honest answers are in `read("test_predictions")`.

        >>> X_test, y_test = sb.open_study("default").test_data()
        >>> len(X_test)
        67
        """
        return _X_and_y(self._roles().target, self.test_rows().rows[self.read("cleaned").columns])

    def test_rows(self) -> RowChoice:
        """For the library: the test rows that count, with all their columns. Copies and `cleaning.drop_rows` go."""
        roles, copies = self._roles(), self.read("places")["copy"]
        return select_test_rows(self.read("test"), roles.kinds, roles.target, self.params.cleaning, groups=copies)

    def splitter(self) -> RowSplitter:
        """The scikit-learn splitter that `validation` asks for, made to keep groups together and time in order.

        It knows the rows by the index of `X`, so it needs no `groups`.

        >>> from sklearn.model_selection import cross_val_score
        >>> study = sb.open_study("default")
        >>> scores = cross_val_score(study.read("recipe"), *study.training_data(), cv=study.splitter())
        >>> bool(scores.mean() > 0.8)
        True
        """
        settings, effort = self.params.validation, EFFORTS[self.params.modeling.effort]
        y = to_X_y(self.read("cleaned"), self._roles().target, self.read("places"))[1]
        splitter = make_splitter(settings, effort, y, seed=self.params.seed)
        looser = looser_labels(y, self._roles(), self.read("places"))
        return RowSplitter(splitter, y, looser=looser, may_sample=settings.method == "auto" and not settings.folds)

    def scoring(self) -> Any:
        """The score that chooses the model, as scikit-learn's `scoring` takes it: a name, or for a deviance a scorer.

        >>> sb.open_study("default").scoring()
        'neg_log_loss'
        """
        return find_criterion(self.training_data()[1], self.params).scoring

    def _roles(self) -> Any:
        if not learns(self._params.task):
            raise InputError(tr('An exploration has no X and y. study.read("explored") has its rows.'))
        if self._params.task and not task_named(self._params.task).by_row:
            raise InputError(
                tr(
                    'A forecast has no X and y. study.read("cleaned") has its training periods, and '
                    'sb.derive_regressors(study, study.read("cleaned")).history.y is one series.'
                )
            )
        return self.read("roles")

    def read(self, name: str) -> Any:
        """A result of `write`, a table of `save_rows`, the "model" or the "summary". In a stage: an earlier one's.

        >>> study = sb.open_study("default")
        >>> study.read("test_predictions").columns[:3].tolist()
        ['row', 'truth', 'prediction']
        >>> study.read("summary")["task"]
        'classification'
        """
        file = self._draft.find(name) if self._draft else artifacts.find(name, self._result_folders)
        if file is None:
            present = self._draft.names() if self._draft else artifacts.names_in(self._result_folders)
            raise self._refusals.lacking(name, present)
        if self._file:
            self._refusals.check_current(name)
        self._word_labels()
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
        """Hand a table, an estimator or plain data on to the later stages. By hand, it goes to the draft.

        >>> study = sb.open_study("default")
        >>> study.write("limits", {"mass": 6000})
        >>> study.read("limits")
        {'mass': 6000}
        """
        with self._making(name):
            artifacts.store(self._folder, name, value)

    def path(self, filename: str) -> Path:
        """Where this stage may keep a file of its own. It stays private, under `runs/`.

        By hand it is the draft's file, which starts as a copy of the last good run's.

        >>> len(pd.read_csv(sb.open_study("default").path("test_predictions.csv")))
        67
        """
        self._folder.mkdir(parents=True, exist_ok=True)
        name = Path(filename).name
        return self._draft.path(name) if self._draft else self._folder / name

    def save_rows(self, filename: str, rows: pd.DataFrame) -> None:
        """Keep a table for people to open: .csv, .xlsx or .parquet. It stays private, under `runs/`.

        >>> study = sb.open_study("default")
        >>> study.save_rows("worst.csv", study.read("test_predictions").head(5))
        >>> len(study.read("worst"))
        5
        """
        file = self._folder / Path(filename).name
        with replacing(file) as unfinished:
            write_table([rows], unfinished)
        known = self._draft and self._draft.find(file.stem)
        hidden_by_result = known and known.suffix != artifacts.ROWS and known != file
        with nullcontext() if hidden_by_result or not self._draft else self._making(file.stem):
            artifacts.store_rows(self._folder, file.stem, rows)

    def record(self, **facts: Any) -> None:
        """Add figures to `summary.json`, when `report` runs the stage. Mappings merge with those of earlier stages.

        >>> study = sb.open_study("default")
        >>> study.record(training_rows=len(study.read("train")))
        """
        merge_facts(self._trace.facts, _plain(facts))

    def note(self, *checks: Check | Iterable[Check]) -> Checks:
        """Add the findings of checks to the report's front page, and show them.

        >>> study = sb.open_study("default")
        >>> X, y = study.training_data()
        >>> len(study.note(sb.check_classes(y)).findings)
        0
        """
        flat: list[Check] = []
        for given in checks:
            flat += [given] if isinstance(given, Check) else given
        noted = Checks(flat)
        self._trace.facts.setdefault("findings", []).extend(finding.to_dict() for finding in noted.findings)
        if unchecked := {check.code: check.skipped for check in flat if check.skipped}:
            self.record(unchecked=unchecked)
        return noted

    def count_look(self, truth: pd.Series | pd.DataFrame, predicted: np.ndarray, threshold: float = 0) -> None:
        """For the library: note that these test rows were scored, so the report can say how many recipes saw them."""
        if isinstance(truth, pd.DataFrame):  # with no target, only the task says which question the rows answer
            truth = pd.concat([truth, pd.Series(self._params.task, truth.index)], axis="columns")
        self._trace.test_rows = _short_digest(pd.util.hash_pandas_object(truth.sort_index()).to_numpy())
        if self._counted:
            recipe = _short_digest(np.append(predicted, threshold).astype(np.float32))
            note_look(self._project.runs, self._trace.test_rows, recipe)

    @contextmanager
    def _making(self, name: str) -> Iterator[None]:
        """Notes what the result was made from. One that was read and is written again keeps its first sources too."""
        trace, now = self._trace, self._params.stored()
        origins = list(self._draft.origins(name)) if self._draft and name in trace.inputs else []
        yield
        note_lineage(self._folder, name, trace.inputs)
        if self._draft and self._file:
            keys = [*trace.keys, *(key for origin in origins for key in origin.params)]
            data = trace.data or next((origin.data for origin in origins if origin.data), "")
            self._draft.note_sources(name, {key: value_at(now, key) for key in keys}, data, trace.files)


def _X_and_y(target: str | None, rows: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
    return (rows.drop(columns=target), rows[target]) if target else (rows, None)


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
