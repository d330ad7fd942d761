"""CuPy's plans, `fft.config` and `cupyx.scipy.fftpack`.

clarray keeps the kernels and tables of its transforms by itself, so a plan only describes one.
"""

import functools
import inspect
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import clarray as ca
from clarray.routines.manipulation.slicing import along
from clarray.scipy import fft as scipy_fft
from clarray.scipy.fft import arguments

CONSTANTS = {
    "CUFFT_FORWARD": -1,
    "CUFFT_INVERSE": 1,
    "CUFFT_C2C": 0x29,
    "CUFFT_R2C": 0x2A,
    "CUFFT_C2R": 0x2C,
    "CUFFT_Z2Z": 0x69,
    "CUFFT_D2Z": 0x6A,
    "CUFFT_Z2D": 0x6C,
}
_DOUBLE = 0x40  # the bit by which those types differ
_KINDS = {CONSTANTS[f"CUFFT_{kind}"]: kind for kind in ("C2C", "R2C", "C2R")}


class PlanNd(arguments.Plan):
    """A transform of `lengths` points along `axes`, as `get_fft_plan` gives it."""

    def __init__(self, lengths: tuple[int, ...], axes: tuple[int, ...], fft_type: int) -> None:
        if fft_type & ~_DOUBLE not in _KINDS:
            raise ValueError(f"{fft_type!r} is not a type of transform, such as CUFFT_C2C")
        self.shape, self.axes, self.fft_type = lengths, axes, fft_type
        self._kind = _KINDS[fft_type & ~_DOUBLE]

    def __enter__(self) -> "PlanNd":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def fft(self, a: ca.ClArray, out: ca.ClArray, direction: int) -> None:
        """As in cuFFT, neither direction is normalised."""
        if self._kind == "C2R" or (self._kind == "C2C" and direction == CONSTANTS["CUFFT_INVERSE"]):
            function, norm = ca.fft.irfftn if self._kind == "C2R" else ca.fft.ifftn, "forward"
        else:
            function, norm = ca.fft.rfftn if self._kind == "R2C" else ca.fft.fftn, "backward"
        out[...] = function(self._arranged(a), self.shape, self.axes, norm).reshape(out.shape)

    def _arranged(self, a: ca.ClArray) -> ca.ClArray:
        return a

    def get_output_array(self, a: ca.ClArray, order: str = "C") -> ca.ClArray:
        shape, last = list(a.shape), self.shape[-1]
        if self._kind != "C2C":
            shape[self.axes[-1]] = last if self._kind == "C2R" else last // 2 + 1
        code = "f" if self._kind == "C2R" else "F"
        return ca.empty(shape, np.result_type(code, "d" if self.fft_type & _DOUBLE else "f"), order)


class Plan1d(PlanNd):
    """`batch` transforms of `nx` points, which lie one after the other."""

    def __init__(self, nx: int, fft_type: int, batch: int, *, devices: None = None) -> None:
        if devices is not None:
            raise NotImplementedError("clarray serves CuPy on OpenCL, and a transform runs on one device")
        super().__init__((nx,), (-1,), fft_type)
        self.nx, self.batch = nx, batch

    def _arranged(self, a: ca.ClArray) -> ca.ClArray:
        return a.reshape(self.batch, self.nx // 2 + 1 if self._kind == "C2R" else self.nx)


def get_fft_plan(a: ca.ClArray, shape: Any = None, axes: Any = None, value_type: str = "C2C") -> PlanNd:
    if value_type not in _KINDS.values():
        raise ValueError(f"value_type must be 'C2C', 'R2C' or 'C2R', not {value_type!r}")
    lengths, along_axes = map(list, zip(*arguments.several_axes(a, shape, axes), strict=True))
    if value_type == "C2R" and shape is None:
        lengths[-1] = 2 * (lengths[-1] - 1)
    is_single = a.dtype in (np.float16, np.float32, np.complex64)
    fft_type = CONSTANTS[f"CUFFT_{value_type}"] | (0 if is_single else _DOUBLE)
    if len(lengths) > 1:
        return PlanNd(tuple(lengths), tuple(along_axes), fft_type)
    return Plan1d(lengths[0], fft_type, math.prod(a.shape) // max(a.shape[along_axes[0]], 1))


class PlanCache:
    """It remembers its limits, and holds nothing."""

    def __init__(self) -> None:
        self._size, self._memsize = 16, -1

    def get_size(self) -> int:
        return self._size

    def set_size(self, size: int) -> None:
        self._size = operator.index(size)

    def get_memsize(self) -> int:
        return self._memsize

    def set_memsize(self, memsize: int) -> None:
        self._memsize = operator.index(memsize)

    def get_curr_size(self) -> int:
        return 0

    get_curr_memsize = get_curr_size

    def clear(self) -> None:
        """Programs call this for the memory, so the tables of clarray's transforms go."""
        ca.get_default_memory_pool()._clear_caches()

    def show_info(self) -> None:
        print("clarray keeps its own plans, so this cache is empty")


_cache = PlanCache()
CONFIG = {
    "clear_plan_cache": _cache.clear,
    "enable_nd_planning": True,
    "get_plan_cache": lambda: _cache,
    "get_plan_cache_max_memsize": _cache.get_memsize,
    "get_plan_cache_size": _cache.get_size,
    "set_plan_cache_max_memsize": _cache.set_memsize,
    "set_plan_cache_size": _cache.set_size,
    "show_plan_cache_info": _cache.show_info,
    "use_multi_gpus": False,
}


def _overwriting(transform: Callable[..., ca.ClArray]) -> Callable[..., ca.ClArray]:
    """With `overwrite_x`, CuPy's complex transforms work in place, and programs count on that."""
    position = list(inspect.signature(transform).parameters).index("overwrite_x") - 1

    @functools.wraps(transform)
    def call(x: Any, *args: Any, **options: Any) -> ca.ClArray:
        result = transform(x, *args, **options)
        overwrites = args[position] if len(args) > position else options.get("overwrite_x")
        if not (overwrites and type(x) is ca.ClArray and (x.shape, x.dtype) == (result.shape, result.dtype)):
            return result
        if not (x.flags.writeable and (x.flags.c_contiguous or x.flags.f_contiguous)):
            return result
        x[...] = result
        return x

    return call


ADAPTERS = dict.fromkeys(("fft", "fft2", "fftn", "ifft", "ifft2", "ifftn"), _overwriting)


def _along_one(name: str) -> Callable[..., ca.ClArray]:
    def transform(
        x: Any, n: int | None = None, axis: int = -1, overwrite_x: bool = False, plan: Any = None
    ) -> ca.ClArray:
        return getattr(scipy_fft, name)(x, n, axis, overwrite_x=overwrite_x, plan=plan)

    return transform


def _along_several(name: str, default: Any) -> Callable[..., ca.ClArray]:
    def transform(
        x: Any, shape: Any = None, axes: Any = default, overwrite_x: bool = False, plan: Any = None
    ) -> ca.ClArray:
        return getattr(scipy_fft, name)(x, shape, axes, overwrite_x=overwrite_x, plan=plan)

    return transform


def _packed_rfft(
    x: Any, n: int | None = None, axis: int = -1, overwrite_x: bool = False, plan: Any = None
) -> ca.ClArray:
    """The terms as `n` reals: the first, then the real and the imaginary part of each other one."""
    x = ca.asarray(x)
    n, axis = arguments.one_axis(x, n, axis)
    terms = ca.moveaxis(scipy_fft.rfft(x, n, axis, plan=plan), axis, -1)
    parts = ca.stack([terms.real, terms.imag], -1).reshape(*terms.shape[:-1], 2 * terms.shape[-1])
    return ca.moveaxis(ca.concatenate([parts[..., :1], parts[..., 2 : n + 1]], -1), -1, axis)


def _packed_irfft(x: Any, n: int | None = None, axis: int = -1, overwrite_x: bool = False) -> ca.ClArray:
    x = arguments.checked_input(x, None, None)
    if x.dtype.kind == "c":
        raise TypeError("irfft takes the real array that fftpack's rfft gives")
    n, axis = arguments.one_axis(x, n, axis)
    given = ca.moveaxis(along(x, axis, 0, min(n, x.shape[axis])), axis, -1)
    parts = ca.zeros((*given.shape[:-1], n // 2 * 2 + 2), x.dtype, device=x.device)
    parts[..., :1], parts[..., 2 : given.shape[-1] + 1] = given[..., :1], given[..., 1:]
    return ca.moveaxis(scipy_fft.irfft(parts.view(np.result_type(x.dtype, "F")), n), -1, axis)


FFTPACK = {
    **{name: _along_one(name) for name in ("fft", "ifft")},
    **{name: _along_several(name, (-2, -1)) for name in ("fft2", "ifft2")},
    **{name: _along_several(name, None) for name in ("fftn", "ifftn")},
    "get_fft_plan": get_fft_plan,
    "irfft": _packed_irfft,
    "rfft": _packed_rfft,
}
