"""What the operating system offers for starting processes."""

import os
import sys

NO_FORK = "STAGEBOOK_NO_FORK"
"""With this environment variable set, Linux starts kernels and workers as macOS and Windows do. They inherit it."""


def can_fork() -> bool:
    """Windows has no fork, and macOS's system libraries can crash after one."""
    return sys.platform == "linux" and not os.environ.get(NO_FORK)
