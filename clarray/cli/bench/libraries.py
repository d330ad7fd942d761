"""The libraries with NumPy's interface, and what differs in how they are used."""

import functools
import importlib
import tracemalloc
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

import clarray as ca
from clarray.cli.bench import workloads
from clarray.cli.bench.workloads import Array, Function

Call = Callable[[], Any]


class Footprint(NamedTuple):
    """What one call took. None stands for what a library cannot tell."""

    #: The most memory that it held at once, with its result but not its inputs.
    peak_bytes: int | None = None
    kernels: int | None = None


class Library:
    name: str
    xp: Any
    #: Whether it computes on the host even where clarray has a GPU.
    is_host = False

    def to_device(self, host: np.ndarray) -> Array:
        """A copy, as is `to_host`'s result."""
        return self.xp.asarray(host)

    def to_host(self, array: Array) -> np.ndarray:
        return self.xp.asnumpy(array)

    def pick(self, array: Array, indices: slice) -> np.ndarray:
        """Some of the flattened array, on the host."""
        return self.to_host(array.reshape(-1)[indices])

    def matrix(self, side: int, seed: int) -> Array:
        return workloads.matrix(self.xp, side, seed)

    def expresses(self, program: str) -> bool:
        return True

    def bind(self, function: Function, arguments: Sequence[Any]) -> Call:
        """The call of a program, as this library's users would make it."""
        return functools.partial(function, self.xp, *arguments)

    def wait(self, result: Any) -> None:
        """Return when the device has finished."""

    def footprint(self, call: Call) -> Footprint:
        call()
        return Footprint()

    def release(self) -> None:
        """Give back the memory that is kept for reuse."""


class NumPy(Library):
    name, xp, is_host = "numpy", np, True

    def to_device(self, host: np.ndarray) -> Array:
        return np.array(host)

    def to_host(self, array: Array) -> np.ndarray:
        return np.array(array)

    def footprint(self, call: Call) -> Footprint:
        tracemalloc.start()
        try:
            call()
            return Footprint(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()


class Clarray(Library):
    name, xp = "clarray", ca

    def wait(self, result: Any) -> None:
        ca.synchronize()

    def footprint(self, call: Call) -> Footprint:
        ca.synchronize()
        pool = ca.get_default_memory_pool()
        before = pool.used_bytes()
        with ca.profile() as counts:
            call()
        return Footprint(max(counts.peak_bytes, pool.used_bytes(), before) - before, counts.launches)

    def release(self) -> None:
        ca.synchronize()
        ca.get_default_memory_pool().free_all_blocks()


class CuPy(Library):
    name = "cupy"

    def __init__(self) -> None:
        self.xp = importlib.import_module("cupy")
        self._device = self.xp.cuda.Device()

    def wait(self, result: Any) -> None:
        self._device.synchronize()

    def footprint(self, call: Call) -> Footprint:
        changes = [0]

        class Ledger(self.xp.cuda.MemoryHook):  # type: ignore[misc, name-defined]
            def malloc_postprocess(self, mem_size: int, **others: int) -> None:
                changes.append(mem_size)

            def free_postprocess(self, mem_size: int, **others: int) -> None:
                changes.append(-mem_size)

        self.wait(None)
        with Ledger():
            call()
        return Footprint(int(np.cumsum(changes).max()))

    def release(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()


@functools.cache
def has_cupy() -> bool:
    """Whether CuPy works here, and clarray too has a GPU."""
    try:
        return not ca.current_device().features.is_cpu and importlib.import_module("cupy").cuda.is_available()
    except (ImportError, RuntimeError):  # RuntimeError: it is installed, but CUDA's driver is not
        return False
