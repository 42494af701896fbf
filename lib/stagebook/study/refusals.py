"""Why a result cannot be read, and what to run to get it."""

from pathlib import Path

from stagebook.errors import InputError, nearest
from stagebook.files import file_digest, read_json
from stagebook.language import sentences, tr
from stagebook.params.layers import files_behind
from stagebook.params.schema import Params
from stagebook.project import Project
from stagebook.study import artifacts
from stagebook.study.changes import Digests, changed_settings, clauses, value_at
from stagebook.study.data_files import changed_data
from stagebook.study.drafts import SUMMARY, Draft, Origin
from stagebook.study.makers import find_maker
from stagebook.task import NO_MODEL, learns


class Refusals:
    """Those of a `Study` that was opened with the same arguments, and writes to `folder`."""

    def __init__(self, project: Project, params: Params, draft: Draft | None, file: Path | None, folder: Path) -> None:
        self._project, self._params, self._draft, self._file, self._folder = project, params, draft, file, folder
        self._file_digests = {one: file_digest(one) for one in files_behind(file)} if file else {}
        self._digests = Digests(folder / ".digests")

    def check_current(self, name: str) -> None:
        """Refuse a result that was made with other settings, from other data, or from results since replaced."""
        assert self._draft and self._file
        now = self._params.stored()
        # A default that differs between releases is no change of the user's.
        is_as_run = (read_json(self._draft.run / "manifest.json") or {}).get("chosen_params") == self._params.chosen()
        unchanged = []  # most origins share their data, whose files are then listed once
        for origin in self._draft.origins(name):
            read = {} if is_as_run and origin.folder != self._folder else origin.params
            changes = [text for key, was in read.items() for text in changed_settings(key, was, value_at(now, key))]
            if changes and (edited := [one for one, was in self._file_digests.items() if file_digest(one) != was]):
                shown = self._project.relative(edited[0])
                raise InputError(
                    tr("{shown} has changed since this notebook opened it. Run the notebook from its top.", shown=shown)
                )
            if not changes and (origin.data, origin.files) not in unchanged:
                changes = self._changed_data(origin)
                unchanged.append((origin.data, origin.files))
            made = name if origin.name in artifacts.FOR_HIDING else origin.name
            if changes:
                problem = tr('Since "{name}" was made, {changes}.', name=made, changes=clauses(changes))
            elif origin.inputs_replaced:
                problem = tr('"{name}" was made from results that have since changed.', name=made)
            else:
                continue
            raise InputError(sentences(problem, self._how_to_remake(origin)))

    def _changed_data(self, origin: Origin) -> list[str]:
        data, test_file = self._params.data, self._params.split.test_file
        return changed_data(self._project, data, test_file, origin.data, origin.files, self._digests)

    def _how_to_remake(self, origin: Origin) -> str:
        assert self._draft
        if origin.folder != self._folder:
            return tr(
                "Run {stage}.ipynb first, or `invoke report`. For the results of the last good run, use "
                'sb.open_study("{name}").',
                stage=origin.folder.name,
                name=self._params.name,
            )
        maker = self._maker(origin.name)
        return tr("Run {stage}.ipynb first.", stage=maker) if maker else tr("Run the notebook that writes it first.")

    def lacking(self, name: str, present: list[str]) -> InputError:
        if name == "model" and not learns(self._params.task):
            return InputError(tr(NO_MODEL, study=self._params.name))
        if name == SUMMARY:
            return InputError(tr('"summary" is made when `invoke report` has run all the stages.'))
        if (maker := self._maker(name)) is None:
            close = nearest(name, present)
            said = [
                tr('There is no result "{name}".', name=name),
                tr('Did you mean "{name}"?', name=close) if close else "",
                tr("There are: {names}.", names=", ".join(present)) if present else "",
                tr('To hand it on, an earlier stage must call study.write("{name}", ...).', name=name),
            ]
            return InputError(sentences(*said))
        if not self._draft:
            return InputError(
                tr('"{name}" has not been made yet. Only the stages after {maker} can read it.', name=name, maker=maker)
            )
        if not self._file:
            return InputError(
                tr(
                    'The last good run of "{study}" lacks "{name}". Run `invoke report`.',
                    study=self._params.name,
                    name=name,
                )
            )
        return InputError(
            tr('"{name}" has not been made yet. Run {maker}.ipynb first, or `invoke report`.', name=name, maker=maker)
        )

    def _maker(self, name: str) -> str | None:
        return find_maker(name, self._project.stages(self._params.notebooks, self._params.task))
