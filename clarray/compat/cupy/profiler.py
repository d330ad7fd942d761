"""`cupyx.profiler`. The marks for NVIDIA's profilers do nothing, as when none is running."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import clarray as ca


@dataclass(frozen=True)
class Times:
    """Seconds for each call: until it returned, and until the device had finished."""

    name: str
    cpu_times: np.ndarray
    gpu_times: np.ndarray

    def __str__(self) -> str:
        columns = (
            f"{side}: {us.mean():9.3f} us +/- {us.std():6.3f} (min: {us.min():.3f} / max: {us.max():.3f}) us"
            for side, us in (("CPU", self.cpu_times * 1e6), ("GPU-0", self.gpu_times * 1e6))
        )
        return f"{self.name:<20}:    {'    '.join(columns)}"

    __repr__ = __str__


def benchmark(
    func: Callable[..., Any],
    args: Sequence[Any] = (),
    kwargs: dict[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = float("inf"),
    devices: Any = None,
) -> Times:
    """`cupyx.profiler.benchmark`."""
    if n_repeat < 1 or n_warmup < 0:
        raise ValueError("n_repeat must be at least 1, and n_warmup at least 0")

    def timed_call() -> tuple[float, float]:
        start = time.perf_counter()
        result = func(*args, **(kwargs or {}))  # held, so that all of it is stored
        returned = time.perf_counter()
        ca.synchronize()
        del result
        return returned - start, time.perf_counter() - start

    ca.synchronize()
    for _ in range(n_warmup):
        timed_call()
    deadline, times = time.perf_counter() + max_duration, [timed_call()]
    while len(times) < n_repeat and time.perf_counter() < deadline:
        times.append(timed_call())
    cpu, gpu = np.transpose(times)
    return Times(name or getattr(func, "__name__", repr(func)), cpu, gpu[None])


@contextlib.contextmanager
def time_range(
    message: str | None = None, color_id: int | None = None, argb_color: int | None = None, sync: bool = False
) -> Iterator[None]:
    if sync:
        ca.synchronize()
    yield
    if sync:
        ca.synchronize()


def mark(*args: Any, **options: Any) -> None:
    pass
