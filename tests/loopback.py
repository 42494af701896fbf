"""A real Dask scheduler and two worker processes on loopback."""

import os
import socket
import sys
from contextlib import contextmanager

import psutil
from distributed import Client


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def cluster(folder):
    """Gives a client. The workers keep their files in `folder`."""
    address, dask = f"tcp://127.0.0.1:{free_port()}", [sys.executable, "-m", "dask"]
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"]
    options = {
        "cwd": folder,
        "env": os.environ | {"IS_DASK_WORKER": "1", "OMP_NUM_THREADS": "1", "TMPDIR": str(folder)},
    }
    processes = [psutil.Popen([*dask, "scheduler", *local, address], **options)]
    for _ in range(2):
        processes.append(
            psutil.Popen([*dask, "worker", address, "--no-nanny", "--nthreads", "1", *local, "127.0.0.1"], **options)
        )
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            links = [link for one in processes for link in one.net_connections()]
            assert {link.laddr.ip for link in links if link.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
            yield client
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()
