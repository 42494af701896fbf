"""The pytest hooks that make `--nbval` safe and strict for a study's notebooks. Other notebooks are left alone.

They work in a temporary folder, run in order on one worker, each on the study that `refresh` runs it for, and are
compared in all that `refresh` stores.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from stagebook.errors import InputError
from stagebook.files import write_text
from stagebook.project import STAGE_NAME, Project
from stagebook.runner.outputs import repeatable
from stagebook.study.assignment import CHOSEN_PARAMS, SCRATCH
from stagebook.upgrade.scaffold import version_warning
from stagebook.upgrade.stamps import check_upgraded

KERNEL_STARTUP = "__import__('stagebook.study.kernel_setup', fromlist=['honour_semicolons']).honour_semicolons()"

_SCRATCH_FOLDER = pytest.StashKey[Path]()
_STUDIES = pytest.StashKey[dict[Path, Any]]()
_STARTED = pytest.StashKey[bool]()
_FOUND_UNRUN = pytest.StashKey[bool]()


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
    config.stash[_SCRATCH_FOLDER] = _make_scratch(config)
    idle = {file for file in numbered if file.parent in homes and file not in studies}
    config.hook.pytest_deselected(items=[item for item in items if item.path in idle])
    items[:] = [item for item in items if item.path not in idle]
    cells: list[Any] = [item for item in items if item.path in studies]
    for cell in cells:
        cell.compare_outputs = _comparing_what_repeats(cell.compare_outputs)
        if config.pluginmanager.hasplugin("xdist"):
            cell.add_marker(pytest.mark.xdist_group("notebooks"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Any:
    """A notebook's kernel starts before its first cell, and takes its environment from this process."""
    config = item.config
    studies = config.stash[_STUDIES]
    if item.path not in studies:
        return (yield)
    from stagebook.runner.refresh import run_shared_stages

    scratch, job = config.stash[_SCRATCH_FOLDER], studies[item.path]
    if item.parent and not item.parent.stash.get(_STARTED, False):
        run_shared_stages(item.path, studies, scratch)
        item.parent.stash[_STARTED] = True
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(SCRATCH, str(scratch))
        patch.setenv(CHOSEN_PARAMS, job.params_file)
        patch.setenv("IPYTHONDIR", str(scratch / ".ipython"))
        patch.setenv(
            "PYTHONPATH", str(job.project.root / "lib"), prepend=os.pathsep if os.getenv("PYTHONPATH") else None
        )
        patch.delenv("MPLBACKEND", raising=False)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: Any) -> Any:
    """nbval passes a cell that has never been run. Here the first such cell of each notebook fails."""
    result = yield
    if item.path in item.config.stash[_STUDIES] and item.options["check"]:
        unrun = item.cell.execution_count is None and item.cell.source.strip()
        if unrun and not item.parent.stash.get(_FOUND_UNRUN, False):
            item.parent.stash[_FOUND_UNRUN] = True
            item.raise_cell_error("It has no stored output to compare with. Run `invoke refresh`.")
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


def _comparing_what_repeats(compare: Callable[..., bool]) -> Callable[..., bool]:
    from nbformat import from_dict

    return lambda found, stored: compare(from_dict(repeatable(found)), from_dict(repeatable(stored)))


def _holds_stages(folder: Path) -> bool:
    """Other projects number their notebooks too."""
    contents = (file.read_bytes() for file in folder.glob("[0-9][0-9]*.ipynb"))
    return any(b"stagebook" in content and b"open_study" in content for content in contents)


def _make_scratch(config: pytest.Config) -> Path:
    """The folder that stands in for `runs/`, with the settings of IPython."""
    folder = tempfile.TemporaryDirectory(prefix="stagebook-nbval-")
    config.add_cleanup(folder.cleanup)
    scratch = Path(folder.name)
    write_text(scratch / ".ipython/profile_default/startup/stagebook_startup.py", KERNEL_STARTUP)
    return scratch
