"""Fresh kernels in this interpreter, which leave no process behind."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from stagebook.compute.system import can_fork
from stagebook.errors import StageError
from stagebook.language import tr

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
"""The limits that glibc reaches by itself only after a large array. Until then it gives each middling one's memory back
to the system, and fetching it again takes longer than the arithmetic."""
ARGUMENTS = ["--ext=stagebook.study.watching", "--HistoryManager.enabled=False", "--InteractiveShell.colors=nocolor"]
TRANSPORT = "tcp" if os.name == "nt" else "ipc"
"""Windows has no Unix sockets for ZeroMQ, so kernels listen on loopback there."""
MOST_SOCKET_FOLDER_BYTES = 60
"""A socket's path holds 103 bytes on macOS and 107 on Linux, and some 30 of them go to our own folders and its name."""


class Kernels:
    """Starts one kernel per stage. Where it can, a `fork_server` forks them, which saves importing for each."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.log = (scratch / "kernel.log").open("w")
        self.running: set[int] = set()
        self.forking = threading.Lock()
        self.fork_server = self._start_fork_server() if can_fork() else None

    @property
    def environment(self) -> dict[str, str]:
        own = {"IPYTHONDIR": str(self.scratch / "ipython"), "MPLBACKEND": "module://matplotlib_inline.backend_inline"}
        return KEEP_FREED_MEMORY | os.environ | dict.fromkeys(THREAD_LIMITS, "1") | own

    @contextmanager
    def fresh(self, cwd: Path, variables: dict[str, str]) -> Iterator[Any]:
        """The manager of a running kernel, for papermill."""
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_core.utils import run_sync

        from stagebook.runner.client import Manager

        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        address = str(folder / "k") if TRANSPORT == "ipc" else "127.0.0.1"
        manager = Manager(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # no other environment's kernel can win
            connection_file=str(folder / "connection.json"),
            transport=TRANSPORT,
            ip=address,
        )
        if self.fork_server:
            manager.provisioner = self.forking_provisioner(manager)
        try:
            run_sync(manager.start_kernel)(
                cwd=str(cwd), env=self.environment | variables, extra_arguments=ARGUMENTS, stderr=self.log
            )
            self.running.add(manager.provisioner.process.pid)  # type: ignore[union-attr]
            yield manager
        finally:
            if manager.has_kernel:
                process = manager.provisioner.process  # type: ignore[union-attr]
                self.running.discard(process.pid)
                _kill_tree(process.pid)
                if not self.fork_server:
                    process.communicate()  # this process is its parent, and has to collect it
            manager.close()

    def kill_running(self) -> None:
        """Those that other threads are waiting on."""
        for pid in list(self.running):
            _kill_tree(pid)

    def close(self) -> None:
        if self.fork_server:
            _kill_tree(self.fork_server.pid)
            self.fork_server.communicate()
        self.log.close()

    def _start_fork_server(self) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "stagebook.runner.fork_server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=self.environment,
            text=True,
            start_new_session=True,
        )

    def forking_provisioner(self, manager: Any) -> Any:
        """With this as its `provisioner`, a kernel manager gets its kernel from the fork server."""
        from jupyter_client.provisioning import LocalProvisioner

        fork = self._fork

        class Forking(LocalProvisioner):
            async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
                request = {"arguments": cmd[cmd.index("-f") :], "cwd": options["cwd"], "env": options["env"]}
                self.process = _Forked(fork(request))  # type: ignore[assignment]
                return self.connection_info

        return Forking(kernel_spec=manager.kernel_spec, parent=manager)

    def _fork(self, request: dict[str, Any]) -> int:
        assert self.fork_server and self.fork_server.stdin and self.fork_server.stdout
        with self.forking:
            with suppress(BrokenPipeError):
                print(json.dumps(request), file=self.fork_server.stdin, flush=True)
            if answer := self.fork_server.stdout.readline():
                return int(answer)
        cause = (self.scratch / "kernel.log").read_text(errors="replace").strip().rpartition("\n")[2]
        raise StageError(tr("No kernel could be started. {cause}", cause=cause))


class _Forked:
    """What jupyter_client asks of a process that it runs, interrupts and stops."""

    stdin = stdout = stderr = None

    def __init__(self, pid: int) -> None:
        self.pid = pid

    def poll(self) -> int | None:
        return None if psutil.pid_exists(self.pid) else 1

    wait = poll  # it is asked only once the process has ended

    def send_signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)


def _kill_tree(pid: int) -> None:
    """Kill a process that leads its group, with its workers, even if they have outlived it."""
    with suppress(psutil.NoSuchProcess):
        leader = psutil.Process(pid)
        for process in [*leader.children(recursive=True), leader]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    if os.name != "nt":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _socket_home() -> str:
    """The folder for temporary files, unless a socket's path in it would be too long."""
    folder = tempfile.gettempdir()
    too_long = TRANSPORT == "ipc" and len(os.fsencode(folder)) > MOST_SOCKET_FOLDER_BYTES
    return "/tmp" if too_long else folder


_open: list[Kernels] = []


@contextmanager
def open_kernels() -> Iterator[Kernels]:
    """Inside another such block it gives the same kernels, whose libraries are then loaded already."""
    if _open:
        yield _open[0]
        return
    with tempfile.TemporaryDirectory(prefix="sb", dir=_socket_home(), ignore_cleanup_errors=True) as scratch:
        _open.append(Kernels(Path(scratch)))
        try:
            yield _open[0]
        finally:
            _open.pop().close()
