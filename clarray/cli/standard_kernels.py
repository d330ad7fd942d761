"""A small program for each kind of kernel that ordinary code launches, and the sizes to tune them at."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import clarray as ca
from clarray.runtime.drivers import discovery

Program = Callable[[ca.ClArray, ca.ClArray], Any]

_MEDIUM = 1 << 20
_LEAST_LARGE = 64 << 20  # bytes; half of such a matrix is still in the size class "large"


def _heavy(x: ca.ClArray) -> ca.ClArray:
    return x * ca.tanh(x) + ca.exp(-x * x) / ca.sqrt(x + 1)


def _softmax(a: ca.ClArray, b: ca.ClArray) -> ca.ClArray:
    powers = ca.exp(a - a.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _rolls(a: ca.ClArray, b: ca.ClArray) -> ca.ClArray:
    return ca.roll(a, 1, 0) + ca.roll(a, -1, 0) + ca.roll(a, 1, 1) + b


def _given(prepare: Program, program: Callable[..., Any]) -> Program:
    """A program of other inputs. The kernels that make those must not be the ones to tune their keys."""

    def whole(a: ca.ClArray, b: ca.ClArray) -> Any:
        with ca.Tuner():
            inputs = prepare(a, b)
            ca.synchronize()
        return program(*inputs)

    return whole


def _weights(stored: str, **options: Any) -> Program:
    return _given(lambda a, b: (ca.quantize(a - 1, stored, **options), b[0]), ca.matmul)


def _half(a: ca.ClArray) -> ca.ClArray:
    return a[: len(a) // 2].reshape(-1)


def _factors(dtype: str) -> Program:
    def factors(a: ca.ClArray, b: ca.ClArray) -> list[ca.ClArray]:
        side = 2048 if a.device.features.is_cpu else 8192
        return [x[:side, :side].astype(dtype) - 1 for x in (a, b)]

    return _given(factors, ca.matmul)


_MAIN: dict[str, Program] = {
    "arithmetic": lambda a, b: a * 2 + b,
    "math": lambda a, b: _heavy(a) + b,
    "sum": lambda a, b: a.sum(),
    "row sums": lambda a, b: a.sum(axis=1),
}
# The first program to meet a key tunes it.
_COMMON: dict[str, Program] = _MAIN | {
    "column sums": lambda a, b: a.sum(axis=0),
    "stencil": lambda a, b: a[1:-1, 2:] + a[1:-1, :-2] + a[2:, 1:-1] + a[:-2, 1:-1],
    "broadcast": lambda a, b: a * b[0],
    "softmax": _softmax,
}
_ORDINARY: dict[str, Program] = _COMMON | {
    "rolls": _rolls,
    "steps": lambda a, b: a[:, ::2] + b[:, ::2],
    "transpose": lambda a, b: a + b.T,
    "math on a stencil": lambda a, b: _heavy(a[1:-1, 2:] + a[2:, 1:-1]),
    "math on a broadcast": lambda a, b: _heavy(a * b[0]),
    "math on steps": lambda a, b: _heavy(a[:, ::2]),
    "math on a transpose": lambda a, b: _heavy(a + b.T),
    "scaled rows": lambda a, b: a / a.sum(axis=1, keepdims=True),
    "math on scaled rows": lambda a, b: _heavy(a / a.sum(axis=1, keepdims=True)),
    "running sum": lambda a, b: a.cumsum(),
}
# Compiling is most of the time that tuning takes, so "rapid" leaves out the rarer kinds.
_SORTS: dict[str, Program] = {
    "sort": lambda a, b: ca.sort(_half(a)),
    "argsort": lambda a, b: ca.argsort(_half(a)),
}
_RARE: dict[str, Program] = _SORTS | {
    "math on rolls": lambda a, b: _heavy(_rolls(a, b)),
    "deep stencil": lambda a, b: sum(ca.roll(a, shift, 0) for shift in (-2, -1, 1, 2)),
    "two transposes": lambda a, b: ca.ascontiguousarray(a.T + b.T),
    "sum of a stencil": lambda a, b: abs(_rolls(a, b)).sum(),
    "sum of math": lambda a, b: _heavy(a).sum(),
    "row sums of math": lambda a, b: _heavy(a).sum(axis=1),
    "running row sums": lambda a, b: a.cumsum(axis=1),
    "gather": lambda a, b: a.reshape(-1)[(b * (a.size // 2)).astype(np.int32)],
    "running column sums": lambda a, b: a.cumsum(axis=0),
    "sort of short rows": lambda a, b: ca.sort(_half(a).reshape(-1, 128)),
    "median": lambda a, b: ca.median(_half(a)),
    "search": _given(lambda a, b: (ca.linspace(0.5, 1.5, 1000, dtype=a.dtype), _half(a)), ca.searchsorted),
    "histogram": lambda a, b: ca.histogram(a, 256, (0.5, 1.5))[0],
    "filter": lambda a, b: ca.convolve(_half(a), b[0, :31]),
    "transform": _given(lambda a, b: (_half(a).reshape(-1, 1024) * 1j,), ca.fft.fft),
    "product": _factors("float32"),
    "product in float16": _factors("float16"),
    "int8 weights": _weights("int8", axis=0),
    "int4 weights": _weights("int4", block_size=32),
    "uint4 weights": _weights("uint4", block_size=32),
    "q4_0 weights": _weights("q4_0"),
}


class Suite(NamedTuple):
    """Programs that take the same two square matrices."""

    dtype: np.dtype
    side: int
    programs: dict[str, Program]

    def inputs(self) -> tuple[ca.ClArray, ca.ClArray]:
        """Scattered values in [0.5, 1.5): zeros would take the short cuts of math functions."""
        count = ca.arange(self.side**2, dtype=np.uint32).reshape(self.side, self.side)
        a, b = ((count * odd >> 8).astype(self.dtype) * 2.0**-24 + 0.5 for odd in (2654435761, 2246822519))
        del count
        ca.synchronize()
        return a, b


def suites(device: ca.Device, level: str) -> list[Suite]:
    single, double = np.dtype(np.float32), np.dtype(np.float64)
    if discovery.is_simulator(device._handle):
        return [Suite(single, 16, _MAIN)]
    chosen = []
    # A program and its tuning hold up to six matrices.
    if 8 * (nbytes := _large_bytes(device)) <= device.memory:
        singles, doubles = (_ORDINARY, _MAIN) if level == "rapid" else (_ORDINARY | _RARE, _MAIN | _SORTS)
        chosen.append(Suite(single, _side(nbytes // single.itemsize), singles))
        if device.features.fp64:
            chosen.append(Suite(double, _side(nbytes // double.itemsize), doubles))
    return [*chosen, Suite(single, _side(_MEDIUM), _COMMON)]


def _large_bytes(device: ca.Device) -> int:
    """A matrix that no cache holds. GPUs do not report their last cache, but it grows with their memory."""
    if device.features.is_cpu or discovery.shares_host_memory(device._handle):
        wanted = min(2 * device._handle.global_mem_cache_size, 256 << 20, device.memory // 16)
    else:
        wanted = min(device.memory // 64, 1 << 30)
    return max(wanted, _LEAST_LARGE)


def _side(elements: int) -> int:
    """Rounded up so that rows are aligned."""
    return -(-round(elements**0.5) // 256) * 256
