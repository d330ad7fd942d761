"""Lets several processes compile and check at once, while only one at a time is timed.

They share the folder that `BENCHMARK_TURNS` names. It holds a file for each, named after its process group.
"""

import contextlib
import faulthandler
import os
import signal
import sys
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
def alone(limit: float = 30) -> Iterator[None]:
    """The other processes, if there are any, are suspended meanwhile. After `limit` seconds this one ends."""
    if VARIABLE not in os.environ:
        yield
        return
    folder = Path(os.environ[VARIABLE])
    with filelock.FileLock(folder / "lock").acquire(poll_interval=0.01):
        started = time.perf_counter()
        try:
            faulthandler.dump_traceback_later(limit, file=sys.__stderr__, exit=True)
            _signal_others(folder, signal.SIGSTOP)
            time.sleep(_SETTLING)
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            with (folder / "turns").open("a") as turns:
                print(time.perf_counter() - started, file=turns)
            _signal_others(folder, signal.SIGCONT)


def clock() -> float:
    """Seconds that pass only between turns. By these, many first calls can be timed at once."""
    if VARIABLE not in os.environ:
        return time.perf_counter()
    path = Path(os.environ[VARIABLE], "turns")
    path.touch()
    while True:
        before, now = path.read_text(), time.perf_counter()
        if path.read_text() == before:
            return now - sum(map(float, before.split()))


def join(folder: Path, group: int) -> None:
    (folder / f"{group}.group").touch()


def leave(folder: Path, group: int) -> None:
    """For a process that has ended, perhaps in its turn."""
    (folder / f"{group}.group").unlink()
    with contextlib.suppress(filelock.Timeout), filelock.FileLock(folder / "lock", timeout=0):
        _signal_others(folder, signal.SIGCONT)
