"""A kernel client that starts the first cell as soon as the kernel answers."""

import time
from contextlib import suppress
from queue import Empty

import zmq
from jupyter_client.asynchronous.client import AsyncKernelClient

RECONNECT_MILLISECONDS = 5
"""The client connects before the kernel listens, and ZeroMQ would otherwise try again only after 100 to 200."""


class PromptClient(AsyncKernelClient):
    def start_channels(self, *channels: bool, **named: bool) -> None:
        self.context.setsockopt(zmq.RECONNECT_IVL, RECONNECT_MILLISECONDS)
        super().start_channels(*channels, **named)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Until both channels speak. Jupyter's own then waits for silence, which a notebook's runner does not need."""
        deadline = time.monotonic() + (timeout or float("inf"))
        while time.monotonic() < deadline and await self.is_alive():
            self.kernel_info()
            with suppress(Empty):
                reply = await self.shell_channel.get_msg(timeout=1)
                await self.iopub_channel.get_msg(timeout=0.2)
                return self._handle_kernel_info_reply(reply)
        raise RuntimeError("The kernel did not answer when it was started.")
