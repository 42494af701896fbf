"""A kernel client that starts the first cell as soon as the kernel answers, and a manager that closes it."""

import time
from contextlib import suppress
from queue import Empty
from typing import Any

import zmq
from jupyter_client import AsyncKernelManager
from jupyter_client.asynchronous.client import AsyncKernelClient

RECONNECT_MILLISECONDS = 5
"""The client connects before the kernel listens, and ZeroMQ would otherwise try again only after 100 to 200."""


class PromptClient(AsyncKernelClient):
    def start_channels(self, *_: bool, **__: bool) -> None:
        self.context.setsockopt(zmq.RECONNECT_IVL, RECONNECT_MILLISECONDS)
        super().start_channels(hb=False)  # the manager knows whether the kernel lives

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Until both channels speak.

        Jupyter's own then waits for silence and adapts to older protocols. This environment's ipykernel needs neither.
        """
        deadline = time.monotonic() + (timeout or float("inf"))
        while time.monotonic() < deadline and await self.is_alive():
            self.kernel_info()
            with suppress(Empty):
                await self.shell_channel.get_msg(timeout=1)
                await self.iopub_channel.get_msg(timeout=0.2)
                return
        raise RuntimeError("The kernel did not answer when it was started.")


class Manager(AsyncKernelManager):
    """papermill leaves its client open, whose threads would go on trying to reach a kernel that has ended."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(client_class=f"{__name__}.PromptClient", **settings)
        self.clients: list[AsyncKernelClient] = []

    def client(self, **settings: Any) -> Any:
        self.clients.append(super().client(**settings))
        return self.clients[-1]

    def close(self) -> None:
        for client in self.clients:
            client.stop_channels()
            client.context.destroy(linger=0)
        self.context.destroy(linger=0)
