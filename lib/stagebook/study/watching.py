"""An IPython extension that records what a stage reads, so that nobody has to declare it."""

import ast
import gc
import io
import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stagebook.files import file_digest, write_json
from stagebook.language import use_language
from stagebook.params.language import language_in
from stagebook.project import PACKAGE, Project
from stagebook.study.assignment import ASSIGNMENT, Assignment, Trace

SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", "/usr/share", "/usr/lib", "/run")
EVENTS = frozenset({"open", "sqlite3.connect", "os.listdir", "os.scandir", "tempfile.mkdtemp"})


class Watcher:
    """Notes each file and folder that the kernel opens, apart from installed software and the run's own."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.trace = Trace()
        self.project = Project(Path(assignment.root))
        self.written: set[str] = set()
        self.paused = False
        installed = [*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), site.getusersitepackages(), PACKAGE]
        own = [Path(assignment.folder).parent, Path(assignment.trace_file).parent, self.project.runs / ".scored"]
        caches = [Path.home() / name for name in (".cache", ".config", ".matplotlib")]
        system = [
            folder for folder in (*map(Path, SYSTEM_FOLDERS), *caches) if not self.project.root.is_relative_to(folder)
        ]
        self.ignored = tuple(f"{folder}{os.sep}" for folder in (*installed, *own, *system))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS:  # every `id()` is an event, so this is asked millions of times
            return
        if event == "tempfile.mkdtemp":  # what is read there, the stage has put there
            self.ignored += (f"{os.path.abspath(os.fsdecode(arguments[0]))}{os.sep}",)  # noqa: PTH100
        elif self.paused:
            return
        elif event == "open":
            self.note(arguments[0], writing=bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event == "sqlite3.connect":
            self.note(arguments[0])
        elif "importlib" not in sys._getframe(1).f_code.co_filename:
            self.note(arguments[0] or ".")

    def note(self, name: Any, *, writing: bool = False) -> None:
        if not isinstance(name, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100
        if (
            f"{path}{os.sep}".startswith(self.ignored)
            or "__pycache__" in path
            or path == str(self.project.root / "lib")
        ):
            return
        key = self.project.relative(Path(path))
        if writing:
            self.written.add(key)
        elif key not in self.trace.files and not Path(path).is_fifo():
            self.paused = True
            try:
                self.trace.files[key] = file_digest(Path(path))
            finally:
                self.paused = False

    def note_named_files(self, cell: Any) -> None:
        """Compiled readers open files unseen, so a file that a cell names counts as read."""
        with suppress(SyntaxError, ValueError):
            texts = [node.value for node in ast.walk(ast.parse(cell.raw_cell)) if isinstance(node, ast.Constant)]
            for text in texts:
                if isinstance(text, str) and not text.endswith((".yaml", ".yml")) and os.path.isfile(text):  # noqa: PTH113
                    self.note(text)

    def write_trace(self) -> None:
        for module in list(sys.modules.values()):
            self.note(vars(module).get("__file__") if hasattr(module, "__dict__") else None)
        self.paused = True
        for key in sorted(self.written):  # what the stage wrote counts as it was left; what it removed again does not
            self.trace.files.pop(key, None)
            if (self.project.root / key).is_file():
                self.trace.files[key] = file_digest(self.project.root / key)
        self.trace.files = {key: digest for key, digest in self.trace.files.items() if digest or not os.path.isabs(key)}  # noqa: PTH117
        self.trace.packages = sorted({name.partition(".")[0] for name in sys.modules})
        self.trace.written = sorted(self.written & set(self.trace.files))
        write_json(Path(self.assignment.trace_file), asdict(self.trace))


watcher: Watcher | None = None
"""This kernel's watcher, when the runner started it."""


@contextmanager
def unwatched() -> Iterator[None]:
    """For what is kept track of in another way, as the data is by its digest."""
    if watcher is None or watcher.paused:
        yield
        return
    watcher.paused = True
    try:
        yield
    finally:
        watcher.paused = False


def load_ipython_extension(shell: Any) -> None:
    global watcher
    watcher = Watcher(Assignment(**json.loads(os.environ.pop(ASSIGNMENT))))
    watcher.project.make_lib_importable()
    use_language(language_in(watcher.assignment.params))
    sys.dont_write_bytecode = True
    sys.addaudithook(watcher.audit)
    shell.events.register("pre_run_cell", watcher.note_named_files)


def finish_stage(shell: Any) -> None:
    """Run after a stage's last cell. The trace that it writes is the proof that the stage reached its end."""
    assert watcher is not None
    for name in [name for name in shell.user_ns if name not in shell.user_ns_hidden]:
        del shell.user_ns[name]  # closes the files that cells left open
    for stream in gc.get_objects():
        if issubclass(type(stream), io.TextIOWrapper | io.BufferedWriter):
            with suppress(ValueError):
                stream.flush()
    watcher.write_trace()
