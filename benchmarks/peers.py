"""The libraries that need a program compiled or written again, and the list of all that are compared."""

import functools
import importlib
import importlib.util
import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

import clarray as ca
from benchmarks.step_workloads import ASSIGNING, HEAVY_MAPS, STEPS
from clarray.cli.bench.libraries import Call, Clarray, CuPy, Footprint, Library, NumPy, has_cupy
from clarray.cli.bench.view_workloads import VIEW_WORKLOADS
from clarray.cli.bench.workloads import WORKLOADS, Array, Function, matrix

# The other whole programs write in place, select by masks, branch on data or use NumPy's generator.
_TRACEABLE = {*(each.name for each in WORKLOADS + VIEW_WORKLOADS + STEPS + HEAVY_MAPS), "nbody", "training"}


@functools.lru_cache(maxsize=3)
def _host_matrix(side: int, seed: int) -> np.ndarray:
    return matrix(ca, side, seed).get()


def _namespace(**functions: Any) -> ModuleType:
    namespace = ModuleType("xp")
    vars(namespace).update(functions)
    return namespace


class _Foreign(Library):
    """A library whose interface is not NumPy's, so that its inputs come from the host."""

    def matrix(self, side: int, seed: int) -> Array:
        return self.to_device(_host_matrix(side, seed))


class NumExpr(NumPy):
    name = "numexpr"

    def __init__(self) -> None:
        self._versions = importlib.import_module("benchmarks.numexpr_workloads")

    def expresses(self, program: str) -> bool:
        return hasattr(self._versions, program)

    def bind(self, function: Function, arguments: Sequence[Any]) -> Call:
        return functools.partial(getattr(self._versions, function.__name__), *arguments)


class PyOpenCL(_Foreign):
    """`pyopencl.array` on clarray's device, with a memory pool."""

    name = "pyopencl"

    def __init__(self) -> None:
        from pyopencl import CommandQueue, array, clmath, tools

        self._queue = CommandQueue(ca.current_device().context)
        self._pool = tools.MemoryPool(tools.ImmediateAllocator(self._queue))
        self.xp = _namespace(
            **{name: getattr(clmath, name) for name in ("cos", "exp", "log", "sin", "sqrt", "tanh")},
            abs=abs,
            arcsin=clmath.asin,
            asarray=functools.partial(array.to_device, self._queue, allocator=self._pool),
            asnumpy=array.Array.get,
            cumsum=lambda x: array.cumsum(x.reshape(-1)),
            mean=lambda x: array.sum(x) / np.float32(x.size),
            sum=array.sum,
            where=array.if_positive,
        )

    def pick(self, array: Array, places: slice) -> np.ndarray:
        return array.get().reshape(-1)[places]

    def expresses(self, program: str) -> bool:
        """It has no broadcasting, no reductions along an axis, and no arithmetic on strided arrays."""
        if program in ("mse", "sum_all", "cumsum"):
            return is_installed("mako")  # its reductions and scans are templates
        return program in ("add", "gelu", "black_scholes", "haversine")

    def wait(self, result: Any) -> None:
        self._queue.finish()

    def release(self) -> None:
        self._pool.free_held()


class Jax(_Foreign):
    """`jax.jit`. It never gives memory back, so it is told to take only what it needs."""

    name = "jax"

    def __init__(self) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")  # or a GPU rounds float32 to 10 bits
        self._jax, self.xp = jax, jax.numpy
        self._device = jax.devices("cpu" if ca.current_device().features.is_cpu else None)[0]
        self.is_host = self._device.platform == "cpu"

    def to_device(self, host: np.ndarray) -> Array:
        return self._jax.device_put(host, self._device).block_until_ready()

    def to_host(self, array: Array) -> np.ndarray:
        return np.array(array)

    def expresses(self, program: str) -> bool:
        """It has no sliding windows either."""
        return program in _TRACEABLE and program not in (*ASSIGNING, "moving_average")

    def bind(self, function: Function, arguments: Sequence[Any]) -> Call:
        """Counts of steps come after the arrays, and are constants of the trace."""
        arrays = [x for x in arguments if isinstance(x, self._jax.Array)]
        constants = arguments[len(arrays) :]
        return functools.partial(
            self._jax.jit(lambda *traced: function(self.xp, *traced, *constants)), *arrays
        )

    def wait(self, result: Any) -> None:
        for array in result if isinstance(result, tuple) else (result,):
            array.block_until_ready()


class Torch(_Foreign):
    """`torch.compile` in its default mode, with each program one graph for fixed shapes."""

    name = "torch"

    def __init__(self) -> None:
        import torch

        self._torch = torch
        self.is_host = ca.current_device().features.is_cpu or not torch.cuda.is_available()
        alike = (
            "abs arcsin argmin asarray concatenate cos diff exp floor gradient hypot log mean roll sin sqrt "
            "stack sum tanh uint8 where zeros_like"
        )

        def pad(x: Array, width: int, mode: str = "constant") -> Array:
            """Its modes that copy elements need an axis of channels."""
            widths = (width,) * 2 * x.ndim
            return torch.nn.functional.pad(x[None], widths, "replicate" if mode == "edge" else mode)[0]

        self.xp = _namespace(
            **{name: getattr(torch, name) for name in alike.split()},
            cumsum=lambda x: torch.cumsum(x.flatten(), 0),
            copy=torch.clone,
            lib=_namespace(stride_tricks=_namespace(sliding_window_view=lambda x, n: x.unfold(0, n, 1))),
            max=torch.amax,
            maximum=torch.clamp_min,
            min=torch.amin,
            pad=pad,
            repeat=lambda x, count, axis: x.repeat_interleave(count, dim=axis),
        )

    def to_device(self, host: np.ndarray) -> Array:
        return self._torch.from_numpy(host).to("cpu" if self.is_host else "cuda", copy=True)

    def to_host(self, array: Array) -> np.ndarray:
        return array.to("cpu", copy=True).numpy()

    def expresses(self, program: str) -> bool:
        return program in _TRACEABLE

    def bind(self, function: Function, arguments: Sequence[Any]) -> Call:
        self._torch.compiler.reset()  # or each call would test the guards of earlier sizes
        return super().bind(self._torch.compile(function, fullgraph=True, dynamic=False), arguments)

    def wait(self, result: Any) -> None:
        if not self.is_host:
            self._torch.cuda.synchronize()

    def footprint(self, call: Call) -> Footprint:
        call()  # compiling allocates too
        if self.is_host:
            return Footprint()
        cuda = self._torch.cuda
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        call()
        return Footprint(cuda.max_memory_allocated() - before)

    def release(self) -> None:
        if not self.is_host:
            self._torch.cuda.empty_cache()


#: Each name is also that of the package.
LIBRARIES = {kind.name: kind for kind in (Clarray, NumPy, CuPy, NumExpr, PyOpenCL, Jax, Torch)}
#: Those that have all of NumPy's interface.
NUMPY_LIKE = ("clarray", "numpy", "cupy")
#: Those that have been used.
loaded: dict[str, Library] = {}


def is_installed(name: str) -> bool:
    return has_cupy() if name == "cupy" else importlib.util.find_spec(name) is not None


def library(name: str) -> Library:
    if name not in loaded:
        loaded[name] = LIBRARIES[name]()
    return loaded[name]
