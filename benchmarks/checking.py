"""Makes a program's inputs, and compares its results with a reference, cheaply at any size."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from benchmarks.libraries import has_cupy, library
from benchmarks.programs import Array, Program, matrix

_TOLERANCE = 1e-4
_MOST_ON_HOST = 2048  # the largest side whose reference NumPy computes, if CuPy could


class Sample(NamedTuple):
    shape: tuple[int, ...]
    values: np.ndarray


@functools.lru_cache(maxsize=9)  # three inputs in three libraries
def _matrix(name: str, side: int, seed: int) -> Array:
    return matrix(library(name).xp, side, seed)


def inputs(name: str, program: Program, side: int) -> list[Array]:
    arrays = [_matrix(name, side, seed) for seed in range(program.inputs)]
    arrays = [array.copy() for array in arrays] if program.in_place else arrays
    library(name).wait()
    return arrays


def check(name: str, program: Program, side: int, result: Any) -> None:
    for part, expected in zip(_parts(result), _reference(program, side), strict=True):
        shape, values = _sample(name, part)
        assert shape == expected.shape
        if expected.values.dtype.kind != "f":
            np.testing.assert_array_equal(values, expected.values)
            continue
        assert values.dtype == np.float32
        if not program.drifts:  # results near zero come from cancellation
            floor = _TOLERANCE * np.abs(expected.values).mean()
            np.testing.assert_allclose(values, expected.values, rtol=_TOLERANCE, atol=floor)
        elif name == "clarray":
            np.testing.assert_allclose(values, expected.values, rtol=_TOLERANCE)
        else:  # a peer's float32 total can stop growing altogether
            assert np.isfinite(values).all()


@functools.lru_cache(maxsize=1)  # the libraries take turns at one program
def _reference(program: Program, side: int) -> list[Sample]:
    """The answer in float64. CuPy's float32 one serves where it is accurate, which saves compiling."""
    name = "cupy" if side > _MOST_ON_HOST and has_cupy() else "numpy"
    arrays = inputs(name, program, side)
    if name == "numpy" or program.drifts:
        arrays = [array.astype(np.float64) for array in arrays]
    return [_sample(name, part) for part in _parts(program.function(library(name).xp, *arrays))]


def _parts(result: Any) -> tuple[Array, ...]:
    return result if isinstance(result, tuple) else (result,)


def _sample(name: str, array: Array) -> Sample:
    """All of a small result. Of a large one, the end, and elements a prime apart, which miss no column."""
    to_host, size = library(name).to_host, math.prod(array.shape)
    if size <= 1 << 18:
        return Sample(array.shape, to_host(array).reshape(-1))
    flat, step = array.reshape(-1), 61 if size <= 1 << 24 else 1021
    return Sample(array.shape, np.concatenate([to_host(flat[::step]), to_host(flat[-4096:])]))
