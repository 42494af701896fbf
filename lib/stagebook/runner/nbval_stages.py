"""The pytest hooks that make `--nbval` safe and strict for a study's notebooks. Other notebooks are left alone.

They work in a temporary folder, run in order on one worker, and are compared in everything but their pictures,
which depend on fonts. A picture's alt text, which holds its numbers, is still compared.
nbval is steered only through its kernel's environment and its option `--nbval-sanitize-with`.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

import pytest

from stagebook.files import write_text
from stagebook.project import STAGE_NAME
from stagebook.study.assignment import CHOSEN_PARAMS, SCRATCH

SANITIZE_RULES = r"""
regex: data:image/[^"]+
replace: picture
regex: \b0x[0-9a-f]{6,}
replace: address
regex: \bT_[0-9a-f]{5}
replace: table
"""
KERNEL_STARTUP = "__import__('stagebook.study.kernel_setup', fromlist=['honour_semicolons']).honour_semicolons()"

_SCRATCH_FOLDER = pytest.StashKey[Path]()
_STAGES = pytest.StashKey[set[Path]]()
_STARTED = pytest.StashKey[bool]()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    numbered = {item.path for item in items if item.path.suffix == ".ipynb" and STAGE_NAME.fullmatch(item.path.stem)}
    homes = {folder for folder in {file.parent for file in numbered} if _holds_stages(folder)}
    stages = config.stash[_STAGES] = {file for file in numbered if file.parent in homes}
    if not stages:
        return
    config.stash[_SCRATCH_FOLDER] = _make_scratch(config)
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            if item.path in stages:
                item.add_marker(pytest.mark.xdist_group("notebooks"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Any:
    """A notebook's kernel starts before its first cell, and takes its environment from this process."""
    config = item.config
    if item.path not in config.stash[_STAGES]:
        return (yield)
    from stagebook.runner.refresh import run_shared_stages

    scratch = config.stash[_SCRATCH_FOLDER]
    if item.parent and not item.parent.stash.get(_STARTED, False):
        run_shared_stages(item.path, scratch)
        item.parent.stash[_STARTED] = True
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(config.option, "nbval_sanitize_with", str(scratch / ".sanitize.cfg"))
        patch.setenv(SCRATCH, str(scratch))
        patch.setenv("IPYTHONDIR", str(scratch / ".ipython"))
        patch.setenv(
            "PYTHONPATH", str(config.rootpath / "lib"), prepend=os.pathsep if os.getenv("PYTHONPATH") else None
        )
        for name in (CHOSEN_PARAMS, "MPLBACKEND"):
            patch.delenv(name, raising=False)
        return (yield)


def _holds_stages(folder: Path) -> bool:
    """Other projects number their notebooks too."""
    contents = (file.read_bytes() for file in folder.glob("*.ipynb"))
    return any(b"stagebook" in content and b"open_study" in content for content in contents)


def _make_scratch(config: pytest.Config) -> Path:
    """The folder that stands in for `runs/`, with the settings of IPython and nbval. The user's own rules are kept."""
    folder = tempfile.TemporaryDirectory(prefix="stagebook-nbval-")
    config.add_cleanup(folder.cleanup)
    scratch = Path(folder.name)
    write_text(scratch / ".ipython/profile_default/startup/stagebook_startup.py", KERNEL_STARTUP)
    own_rules = config.getoption("--nbval-sanitize-with")
    users = Path(own_rules).read_bytes() if own_rules else b""
    (scratch / ".sanitize.cfg").write_bytes(SANITIZE_RULES.encode() + users)
    return scratch
