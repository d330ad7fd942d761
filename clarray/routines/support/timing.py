"""Timing a function whose work is deferred."""

import operator
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clarray.routines.support.execution import synchronize
from clarray.runtime.profiler import profile


@dataclass(frozen=True)
class Timing:
    """What `benchmark` measured. Times are in seconds."""

    name: str
    #: Each call, from its start until the device had finished.
    times: tuple[float, ...]
    #: The kernels of one call, and the time that they took on the device.
    launches: int
    kernel_time: float

    @property
    def median(self) -> float:
        """The median time of a call."""
        return float(np.median(self.times))

    @property
    def best(self) -> float:
        """The time of the fastest call."""
        return min(self.times)

    def __str__(self) -> str:
        calls = f"median {self.median * 1e3:.3f} ms, best {self.best * 1e3:.3f} ms of {len(self.times)}"
        return (
            f"{self.name}: {calls}; {self.launches} launches, {self.kernel_time * 1e3:.3f} ms on the device"
        )


def benchmark(
    func: Callable[..., Any],
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    n_repeat: int = 20,
    *,
    name: str | None = None,
    n_warmup: int = 2,
) -> Timing:
    """Time `func(*args, **kwargs)`, waiting for the device after each call.

    The warm-up calls take the compiling. One more call, after the timed ones, counts the kernels.
    """
    if not isinstance(args, tuple | list):
        raise TypeError(f"args must be a tuple of arguments, not {type(args).__name__}")
    if operator.index(n_repeat) < 1 or operator.index(n_warmup) < 0:
        raise ValueError("n_repeat must be at least 1, and n_warmup at least 0")

    def timed_call() -> float:
        start = time.perf_counter()
        result = func(*args, **(kwargs or {}))  # held, so that all of it is stored
        synchronize()
        seconds = time.perf_counter() - start
        del result
        return seconds

    synchronize()
    times = [timed_call() for _ in range(n_warmup + n_repeat)][n_warmup:]
    with profile() as counts:
        timed_call()
    label = name or getattr(func, "__name__", repr(func))
    return Timing(str(label), tuple(times), counts.launches, sum(run.seconds for run in counts.kernels))
