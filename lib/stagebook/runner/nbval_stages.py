"""The pytest hooks that make `--nbval` safe and strict for a study's notebooks. Other notebooks are left alone.

They work in a temporary folder, run in order on one worker, each on the study that `refresh` runs it for, and are
compared in all that `refresh` stores.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from stagebook.errors import InputError
from stagebook.files import file_digest, write_text
from stagebook.language import speaking, tr
from stagebook.project import STAGE_NAME, Project, stage_folders
from stagebook.runner.outputs import repeatable
from stagebook.site.breakdowns import text_of
from stagebook.site.gate import Gate
from stagebook.site.ordering import orderings
from stagebook.site.privacy import is_withheld
from stagebook.study.artifacts import PRIVATE_COLUMNS, PRIVATE_VALUES, PUBLIC_WORDS
from stagebook.study.assignment import CHOSEN_PARAMS, SCRATCH
from stagebook.upgrade.scaffold import version_warning
from stagebook.upgrade.stamps import check_upgraded

# untranslated: code
KERNEL_STARTUP = """
__import__('sys').path.insert(0, {lib!r})
__import__('stagebook.study.kernel_setup', fromlist=['honour_semicolons']).honour_semicolons()
"""
"""A forked kernel does not read PYTHONPATH."""

SCRATCH_FOLDER = pytest.StashKey[Path]()
"""The folder that stands in for `runs/`, with the settings of IPython."""
_KERNELS = pytest.StashKey[Any]()
_STUDIES = pytest.StashKey[dict[Path, Any]]()
_STARTED = pytest.StashKey[bool]()
_FOUND_UNRUN = pytest.StashKey[bool]()


class GrowingGate:
    """The gate of a study that runs cell by cell. In the draft, each list of private values replaces the last."""

    def __init__(self, job: Any, scratch: Path) -> None:
        self.job, self.scratch = job, scratch
        self.lists: dict[str | None, Path] = {}
        self.gate: Gate | None = None

    def now(self) -> Gate:
        name = self.job.params.name
        for folder in (*stage_folders(self.scratch / name)[::-1], self.scratch / f"{name}.draft"):
            files = [
                folder / f"{PRIVATE_VALUES}.parquet",
                *(folder / f"{one}.json" for one in (PUBLIC_WORDS, PRIVATE_COLUMNS)),
            ]
            if all(map(Path.exists, files)) and (digest := file_digest(files[0])) not in self.lists:
                self.lists[digest], self.gate = Path(tempfile.mkdtemp(dir=self.scratch)), None
                for file in files:
                    shutil.copy(file, self.lists[digest])
        self.gate = self.gate or Gate.of(self.lists.values(), self.job.params.stored(), self.job.params.data)
        return self.gate


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if warning := version_warning(Project(config.rootpath)):
        terminalreporter.write_line(warning, yellow=True)


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """Beside stages, a notebook that is none, such as `Untitled.ipynb`, is run only if it is named."""
    if collection_path.suffix != ".ipynb" or STAGE_NAME.fullmatch(collection_path.stem):
        return None
    homes = [folder for folder in collection_path.parents if folder.name == "notebooks"]
    folders = [collection_path.parent, *homes, *(folder for home in homes for folder in home.glob("*/"))]
    return any(map(_holds_stages, folders)) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    numbered = {item.path for item in items if item.path.suffix == ".ipynb" and STAGE_NAME.fullmatch(item.path.stem)}
    homes = {folder for folder in {file.parent for file in numbered} if _holds_stages(folder)}
    studies = config.stash[_STUDIES] = _find_studies(homes)
    if not homes:
        return
    config.stash[SCRATCH_FOLDER] = Path(_kept_open(config, tempfile.TemporaryDirectory(prefix="stagebook-nbval-")))
    idle = {file for file in numbered if file.parent in homes and file not in studies}
    config.hook.pytest_deselected(items=[item for item in items if item.path in idle])
    items[:] = [item for item in items if item.path not in idle]
    cells: list[Any] = [item for item in items if item.path in studies]
    gates = {job.params.name: GrowingGate(job, config.stash[SCRATCH_FOLDER]) for job in studies.values()}
    for cell in cells:
        cell.compare_outputs = _comparing_what_repeats(cell.compare_outputs, gates[studies[cell.path].params.name])
        if config.pluginmanager.hasplugin("xdist"):
            cell.add_marker(pytest.mark.xdist_group("notebooks"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Any:
    """A notebook's kernel starts before its first cell, and takes its environment from this process."""
    config = item.config
    studies = config.stash[_STUDIES]
    if item.path not in studies:
        return (yield)
    from stagebook.runner.kernels import open_kernels
    from stagebook.runner.refresh import run_shared_stages

    if _KERNELS not in config.stash:
        config.stash[_KERNELS] = _kept_open(config, open_kernels())
    scratch, job = config.stash[SCRATCH_FOLDER], studies[item.path]
    lib = str(job.project.root / "lib")
    if item.parent and not item.parent.stash.get(_STARTED, False):
        run_shared_stages(item.path, studies, scratch)
        write_text(scratch / ".ipython/profile_default/startup/stagebook_startup.py", KERNEL_STARTUP.format(lib=lib))
        item.parent.stash[_STARTED] = True
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(SCRATCH, str(scratch))
        patch.setenv(CHOSEN_PARAMS, job.params_file)
        patch.setenv("IPYTHONDIR", str(scratch / ".ipython"))
        patch.setenv("PYTHONPATH", lib, prepend=os.pathsep if os.getenv("PYTHONPATH") else None)
        patch.delenv("MPLBACKEND", raising=False)
        if config.option.nbval_current_env and config.stash[_KERNELS].fork_server:
            patch.setattr("nbval.kernel.KernelManager", partial(_forking_manager, config.stash[_KERNELS]))
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: Any) -> Any:
    """nbval passes a cell that has never been run. Here the first such cell of each notebook fails."""
    result = yield
    if item.path in item.config.stash[_STUDIES] and item.options["check"]:
        unrun = item.cell.execution_count is None and item.cell.source.strip()
        if unrun and not item.parent.stash.get(_FOUND_UNRUN, False):
            item.parent.stash[_FOUND_UNRUN] = True
            item.raise_cell_error(tr("It has no stored output to compare with. Run `invoke refresh`."))
    return result


def _find_studies(homes: set[Path]) -> dict[Path, Any]:
    studies: dict[Path, Any] = {}
    for project in {Project.around(home, "params") for home in homes}:
        from stagebook.runner.refresh import studies_by_notebook

        try:
            studies |= studies_by_notebook(project)
            check_upgraded(project, studies)
        except InputError as error:
            pytest.exit(str(error), error.exit_code)
    return studies


def _comparing_what_repeats(compare: Callable[..., bool], gates: GrowingGate) -> Callable[..., bool]:
    """Of a cell whose output is withheld, nothing is stored to compare with."""
    from nbformat import from_dict

    def compared(found: list[Any], stored: list[Any]) -> bool:
        gate = gates.now()
        if any(map(is_withheld, stored)):
            return True
        found, stored = repeatable(found, gate), repeatable(stored, gate)
        if len(found) == len(stored):
            found = [_as_stored(one, other, gate) for one, other in zip(found, stored, strict=True)]
        return compare(from_dict(found), from_dict(stored))

    return speaking(gates.job.params.language)(compared)


def _as_stored(found: Any, stored: Any, gate: Gate) -> Any:
    """`refresh` may have put a table in the order of its aliases."""
    shown = found
    for ordering in orderings(gate.values.columns):
        if text_of(shown) != text_of(stored) and text_of(ordering.by_alias(stored) or {}) == text_of(stored):
            shown = ordering.by_alias(shown) or shown
    return stored if text_of(shown) == text_of(stored) and shown is not found else found


def _holds_stages(folder: Path) -> bool:
    """Other projects number their notebooks too."""
    contents = (file.read_bytes() for file in folder.glob("[0-9][0-9]*.ipynb"))
    return any(b"stagebook" in content and b"open_study" in content for content in contents)


def _kept_open(config: pytest.Config, context: AbstractContextManager[Any]) -> Any:
    """Until pytest ends."""
    stack = ExitStack()
    config.add_cleanup(stack.close)
    return stack.enter_context(context)


def _forking_manager(kernels: Any, **settings: Any) -> Any:
    """The libraries are then imported once for all the notebooks, as they were when `refresh` stored the outputs."""
    from jupyter_client import KernelManager

    manager = KernelManager(**settings)
    manager.provisioner = kernels.forking_provisioner(manager)
    return manager
