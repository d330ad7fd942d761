"""Lets several processes compile and check at once, while only one at a time is timed.

They share the folder that `BENCHMARK_TURNS` names. It holds a file for each, named after its process group.
"""

import contextlib
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

VARIABLE = "BENCHMARK_TURNS"
#: Seconds for the device to finish what the others had sent.
_SETTLING = 0.005


def _signal_others(folder: Path, number: int) -> None:
    for group in {int(path.stem) for path in folder.glob("*.group")} - {os.getpgrp()}:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, number)


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """The other processes, if there are any, are suspended meanwhile."""
    if VARIABLE not in os.environ:
        yield
        return
    folder = Path(os.environ[VARIABLE])
    with filelock.FileLock(folder / "lock").acquire(poll_interval=0.01):
        try:
            _signal_others(folder, signal.SIGSTOP)
            time.sleep(_SETTLING)
            yield
        finally:
            _signal_others(folder, signal.SIGCONT)


def join(folder: Path, group: int) -> None:
    (folder / f"{group}.group").touch()


def leave(folder: Path, group: int) -> None:
    """For a process that has ended, perhaps in its turn."""
    (folder / f"{group}.group").unlink()
    with contextlib.suppress(filelock.Timeout), filelock.FileLock(folder / "lock", timeout=0):
        _signal_others(folder, signal.SIGCONT)
