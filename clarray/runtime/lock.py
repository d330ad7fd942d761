"""A device's lock. Compiled code can see that it is free, and then need not take it for one atomic step."""

import threading
from typing import Any

import cython


class Lock:
    def __init__(self) -> None:
        own = threading.RLock()
        self._acquire, self._release = own.acquire, own.release
        #: How often it is held.
        self.depth = 0

    def __enter__(self) -> None:
        self._acquire()
        self.depth += 1

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        self.depth -= 1
        self._release()


def new_lock() -> Any:
    """Uncompiled, Ctrl-C could come between the steps of a `Lock`."""
    return Lock() if cython.compiled else threading.RLock()
