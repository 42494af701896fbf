"""A pytest plugin that makes `--nbval` safe and strict for stage notebooks.

They work in a temporary folder, run in order on one worker, and are compared in everything but their pictures,
which depend on fonts. A picture's alt text, which holds its numbers, is still compared.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

import pytest

from stagebook.project import STAGE_NAME
from stagebook.study.assignment import CHOSEN_PARAMS, SCRATCH

LEFT_OUT = {r"data:image/[^\"]+": "picture", r"\b0x[0-9a-f]{6,}": "address", r"\bT_[0-9a-f]{5}": "table"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[Any]) -> None:
    cells = [item for item in items if item.path.suffix == ".ipynb" and STAGE_NAME.fullmatch(item.path.stem)]
    if cells:
        scratch = tempfile.TemporaryDirectory(prefix="stagebook-nbval-")
        config.add_cleanup(scratch.cleanup)
        config.stash[_SCRATCH_FOLDER] = scratch.name
    for cell in cells:
        cell.parent.sanitize_patterns.update(LEFT_OUT)
        cell.stash[_IS_STAGE] = True
        if config.pluginmanager.hasplugin("xdist"):
            cell.add_marker(pytest.mark.xdist_group("notebooks"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Any:
    """A notebook's kernel starts here, and takes its environment from this process."""
    if not item.stash.get(_IS_STAGE, False):
        return (yield)
    if starting := item.parent.kernel is None:  # type: ignore[union-attr]
        from stagebook.runner.refresh import run_shared_stages

        run_shared_stages(item.path, Path(item.config.stash[_SCRATCH_FOLDER]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(SCRATCH, item.config.stash[_SCRATCH_FOLDER])
        patch.setenv("IPYTHONDIR", os.path.join(item.config.stash[_SCRATCH_FOLDER], ".ipython"))  # noqa: PTH118
        patch.setenv(
            "PYTHONPATH", str(item.config.rootpath / "lib"), prepend=os.pathsep if os.getenv("PYTHONPATH") else None
        )
        for name in (CHOSEN_PARAMS, "MPLBACKEND"):
            patch.delenv(name, raising=False)
        result = yield
    if starting:
        _keep_history(item.parent.kernel.kc)  # type: ignore[union-attr]
    return result


def _keep_history(client: Any) -> None:
    """nbval runs cells without history, where IPython looks for the semicolon that silences a cell."""
    execute = client.execute
    client.execute = lambda code, **options: execute(code, **options | {"store_history": True})


_SCRATCH_FOLDER = pytest.StashKey[str]()
_IS_STAGE = pytest.StashKey[bool]()
