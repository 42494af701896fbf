import gc
import os
import shutil
from contextlib import contextmanager, nullcontext

import pytest
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from scratch import Scratch
from stagebook.display.aliases import Aliases, use_aliases
from stagebook.language import use_language
from stagebook.runner import kernels, verify

# Tests run two at a time, so forking gains nothing. Those that are about workers ask for them.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries and thousands of collected tests stay to the end, so each search for garbage may skip them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays on one worker, so that what its tests share is made once. System tests are few, long and apart."""
    for item in items:
        if item.path.suffix == ".py" and not any(map(item.get_closest_marker, ["xdist_group", "system"])):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tests run two at a time, and thread pools on busy cores are many times slower."""
    import sklearn.ensemble  # noqa: F401 (loads the pools that are to be limited)

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """No test cuts the power, and they write thousands of small files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture(autouse=True)
def no_aliases():
    """A study that one test opened hides nothing in the next, and sets no language there."""
    yield
    use_language(None)
    use_aliases(Aliases())


@pytest.fixture(scope="session")
def shared_kernels():
    with kernels.open_kernels() as shared:
        yield shared


@pytest.fixture
def scratch(tmp_path):
    return Scratch(tmp_path)


@pytest.fixture
def warm(scratch, shared_kernels, monkeypatch):
    """A project whose runs share one fork server, so that the libraries are imported once for all tests."""
    for module in (kernels, verify):
        monkeypatch.setattr(module, "open_kernels", lambda: nullcontext(shared_kernels))
    return scratch


@pytest.fixture
def tiny(warm, monkeypatch):
    """A study of two short stages, in place of the package's five."""
    monkeypatch.setattr("stagebook.project.BUNDLED", warm.root / "no bundle")
    warm.write("table.csv", "x,y\n" + "".join(f"{number % 7},{number % 3}\n" for number in range(30)))
    warm.describe()
    warm.stage("01_read", "study.write('total', float(study.read_table().frame.x.sum()))")
    warm.stage(
        "02_show",
        "shown = study.read('total') * (study.params.modeling.tolerance or 0.01)",
        "study.record(shown=shown)",
    )
    return warm


@pytest.fixture(scope="session")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if found is None:
        assert not os.environ.get("CI"), "CI must install Chromium."
        pytest.skip("No Chromium was found on PATH.")

    @contextmanager
    def new_page():
        """Opened inside each test: Playwright's event loop must not be running while kernels are."""
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=found).new_page()

    return new_page
