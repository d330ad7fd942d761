"""Lets several processes compile and check at once, while only one at a time is timed.

They share the folder that `BENCHMARK_TURNS` names. It holds a file for each, named after its process group.
"""

import contextlib
import faulthandler
import functools
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

import clarray as ca
from clarray.runtime.drivers.discovery import cl

VARIABLE = "BENCHMARK_TURNS"
#: Seconds for a signal to arrive, and the most that an empty kernel takes on a device that is idle.
_SETTLING, _IDLE = 0.005, 0.0005


@functools.cache
def _probe() -> Callable[[], object]:
    """Runs an empty kernel, of which clarray knows nothing."""
    device = ca.current_device()
    queue = cl.CommandQueue(device.context)
    kernel = cl.Program(device.context, "kernel void empty(void) {}").build().empty
    return lambda: kernel(queue, (1,), None).wait()


def _wait_for_the_device(probe: Callable[[], object]) -> None:
    """The kernels of a suspended process go on, and a GPU would give them milliseconds at a time."""
    quick, end = 0, time.perf_counter() + 10
    while quick < 20 and (started := time.perf_counter()) < end:
        probe()
        quick = quick + 1 if time.perf_counter() - started < _IDLE else 0


def _signal_others(folder: Path, number: int) -> None:
    for group in {int(path.stem) for path in folder.glob("*.group")} - {os.getpgrp()}:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, number)


@contextlib.contextmanager
def alone(limit: float = 30, is_cold: bool = False) -> Iterator[None]:
    """The other processes, if there are any, are suspended meanwhile. After `limit` seconds this one ends.

    Unless it `is_cold`, and must not have used the compiler yet, it also waits for the device.
    """
    if VARIABLE not in os.environ:
        yield
        return
    folder, probe = Path(os.environ[VARIABLE]), None if is_cold else _probe()
    with filelock.FileLock(folder / "lock").acquire(poll_interval=0.01):
        started = time.perf_counter()
        try:
            faulthandler.dump_traceback_later(limit, file=sys.__stderr__, exit=True)
            _signal_others(folder, signal.SIGSTOP)
            time.sleep(_SETTLING)
            if probe:
                _wait_for_the_device(probe)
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
