"""Loaded by every pytest run in the environment, so it does nothing unless nbval is asked for."""

from typing import Any


def pytest_configure(config: Any) -> None:
    if config.getoption("--nbval", False) or config.getoption("--nbval-lax", False):
        config.pluginmanager.import_plugin("stagebook.runner.nbval_stages")
