"""A program at one size: its arguments in each library, and a cheap check of its result."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from clarray.cli.bench.libraries import CuPy, Library, NumPy, has_cupy
from clarray.cli.bench.whole_programs import WholeProgram
from clarray.cli.bench.workloads import Array, Workload

#: The largest side at which NumPy is quick enough to be timed, or to give the reference, beside CuPy.
MOST_ON_HOST = 4096
_TOLERANCE = 1e-4


class WrongResultError(Exception):
    pass


class Sample(NamedTuple):
    shape: tuple[int, ...]
    values: np.ndarray


class WorkloadCase(NamedTuple):
    program: Workload
    side: int
    group: str = "workloads"

    @property
    def title(self) -> str:
        return f"{self.group}, side {self.side}"

    @property
    def dtype(self) -> str:
        return "float32"

    @property
    def is_large(self) -> bool:
        return self.side > MOST_ON_HOST

    def arguments(self, library: Library) -> list[Any]:
        return [library.matrix(self.side, seed) for seed in range(self.program.inputs)]

    def answer(self, library: Library) -> Any:
        """In float64, but CuPy's float32 serves where it is accurate, which saves compiling."""
        arrays = self.arguments(library)
        if library.is_host or self.program.drifts:
            arrays = [array.astype(np.float64) for array in arrays]
        return self.program.function(library.xp, *arrays)

    def agrees(self, library: Library, values: np.ndarray, expected: np.ndarray) -> bool:
        if expected.dtype.kind != "f":
            return np.array_equal(values, expected)
        if not self.program.drifts:  # results near zero come from cancellation
            return np.allclose(values, expected, _TOLERANCE, _TOLERANCE * np.abs(expected).mean())
        if library.name == "clarray":
            return np.allclose(values, expected, _TOLERANCE, 0)
        return bool(np.isfinite(values).all())  # a peer's float32 total can stop growing altogether


class WholeCase(NamedTuple):
    program: WholeProgram
    size: int
    dtype: str

    @property
    def title(self) -> str:
        return f"whole programs, {self.dtype}"

    @property
    def is_large(self) -> bool:
        return self.size > self.program.sizes.cpu

    def arguments(self, library: Library) -> list[Any]:
        return [library.to_device(x) if isinstance(x, np.ndarray) else x for x in _host_arguments(self)]

    def answer(self, library: Library) -> Any:
        return self.program.function(library.xp, *self.arguments(library))

    def agrees(self, library: Library, values: np.ndarray, expected: np.ndarray) -> bool:
        bound = self.program.tolerance(self.size) * np.linalg.norm(expected)
        return bool(np.linalg.norm(values - expected) <= bound)


Case = WorkloadCase | WholeCase


def check(case: Case, library: Library, result: Any) -> None:
    for part, expected in zip(_parts(result), _reference(case), strict=True):
        shape, values = _sample(library, part)
        if shape != expected.shape:
            raise WrongResultError(f"the result has shape {shape}, not {expected.shape}")
        if expected.values.dtype.kind == "f" and values.dtype != case.dtype:
            raise WrongResultError(f"the result is {values.dtype}, not {case.dtype}")
        if not case.agrees(library, values, expected.values):
            worst = np.argmax(np.abs(np.subtract(values, expected.values, dtype=float)))
            raise WrongResultError(f"the result has {values[worst]} where {expected.values[worst]} is right")


@functools.lru_cache(maxsize=1)  # the libraries take turns at one case
def _host_arguments(case: WholeCase) -> tuple[Any, ...]:
    return case.program.arguments(case.size, case.dtype)


@functools.lru_cache(maxsize=1)
def _reference(case: Case) -> list[Sample]:
    library = CuPy() if case.is_large and has_cupy() else NumPy()
    samples = [_sample(library, part) for part in _parts(case.answer(library))]
    library.release()
    return samples


def _parts(result: Any) -> tuple[Array, ...]:
    return result if isinstance(result, tuple) else (result,)


def _sample(library: Library, array: Array) -> Sample:
    """All of a small result. Of a large one, the end, and elements a prime apart, which miss no column."""
    shape = tuple(array.shape)
    if (size := math.prod(shape)) <= 1 << 18:
        return Sample(shape, library.to_host(array).reshape(-1))
    slices = slice(None, None, 61 if size <= 1 << 24 else 1021), slice(-4096, None)
    return Sample(shape, np.concatenate([library.pick(array, each) for each in slices]))
