"""Questions about dtypes, shapes and memory, which need no work from the device."""

from __future__ import annotations

import math
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from clarray.core.array import ClArray
from clarray.core.quantization.decoration import backing_of, byte_bounds
from clarray.core.registry import routine
from clarray.routines.manipulation.shapes import broadcast_arrays
from clarray.spec.dtypes import FLOAT32, DType, bfloat16, is_bfloat16


def _dtype_if_array(x: Any) -> Any:
    return x.dtype if type(x) is ClArray else x


@routine
def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype that NumPy's promotion gives to arrays, dtypes and scalars together."""
    return np.result_type(*map(_dtype_if_array, arrays_and_dtypes))


@routine
def can_cast(from_: Any, to: DTypeLike, casting: Any = "safe") -> bool:
    """Whether the rule allows a cast from a dtype, or from that of an array."""
    return np.can_cast(_dtype_if_array(from_), to, casting)


@routine
def common_type(*arrays: Any) -> type:
    """The inexact scalar type that holds the values of all the arrays."""
    kinds = {a.dtype for a in arrays}
    if kinds == {bfloat16()}:
        return bfloat16().type
    return np.common_type(*(np.empty(0, FLOAT32 if is_bfloat16(kind) else kind) for kind in kinds))


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """As NumPy's, but bfloat16 is a `floating` too."""
    if np.issubdtype(arg1, bfloat16()) and any(arg2 is each for each in (np.floating, np.inexact, np.number)):
        return True
    return np.issubdtype(arg1, arg2)


def isdtype(dtype: Any, kind: Any) -> bool:
    """As NumPy's, but bfloat16 is "real floating" and "numeric" too."""

    def is_bfloat(given: Any) -> bool:
        return getattr(given, "type", given) is bfloat16().type

    kinds = kind if isinstance(kind, tuple) else (kind,)
    others = tuple(each for each in kinds if not is_bfloat(each))
    if not is_bfloat(dtype):
        return np.isdtype(dtype, others)
    return np.isdtype(FLOAT32, tuple(each for each in others if isinstance(each, str))) or len(others) < len(
        kinds
    )


@routine
def min_scalar_type(a: Any, /) -> DType:
    """The smallest dtype that holds a scalar's value, for which it waits; for an array, its dtype."""
    if type(a) is ClArray:
        return a.dtype if a.ndim else np.min_scalar_type(a.get())
    return np.min_scalar_type(a)


@routine
def isfortran(a: Any) -> bool:
    """Whether the array is contiguous in Fortran order, and not in C order."""
    return bool(a.flags.f_contiguous and not a.flags.c_contiguous)


def _outline(a: ClArray) -> NDArray[Any]:
    """A NumPy array with the layout of `a` at a made-up address. Its elements must never be read."""
    described = {"shape": a.shape, "strides": a.strides, "typestr": a.dtype.str, "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__={**described, "data": (4096 + a._offset, True)}))


def _overlap(a: Any, b: Any, max_work: Any) -> bool:
    if type(a) is not ClArray and type(b) is not ClArray:
        return np.shares_memory(a, b, max_work)
    if type(a) is not type(b) or backing_of(a) is not backing_of(b) or not (a.size and b.size):
        return False
    # Of two views that decode the bytes differently, only the bounds are compared.
    is_exact = max_work and a._storage is b._storage
    return np.shares_memory(_outline(a), _outline(b), max_work) if is_exact else _bounds_meet(a, b)


def _bounds_meet(a: ClArray, b: ClArray) -> bool:
    starts, ends = zip(*map(byte_bounds, (a, b)), strict=True)
    return bool(max(starts) < min(ends))


@routine
def shares_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Whether some byte belongs to an element of both arrays."""
    return _overlap(a, b, -1 if max_work is None else max_work)


@routine
def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Whether the ranges of memory that the arrays span overlap."""
    if not max_work and type(a) is not ClArray and type(b) is not ClArray:
        return np.may_share_memory(a, b)
    try:
        return _overlap(a, b, max_work)
    except np.exceptions.TooHardError:
        return True


class broadcast:  # noqa: N801
    """The shape that arrays broadcast to, and an iterator over tuples of their elements."""

    def __init__(self, *arrays: Any) -> None:
        self._arrays = broadcast_arrays(*arrays)
        self.shape = self._arrays[0].shape if arrays else ()
        self.size, self.numiter = math.prod(self.shape), len(arrays)
        self.ndim = self.nd = len(self.shape)
        self.index = 0

    @property
    def iters(self) -> tuple[Iterator[ClArray], ...]:
        """For each array, an iterator over the elements that are still to come."""
        return tuple(iter(a.reshape(-1)[self.index :]) for a in self._arrays)

    def reset(self) -> None:
        """Start the iteration again."""
        self.index = 0

    def __iter__(self) -> broadcast:
        return self

    def __next__(self) -> tuple[ClArray, ...]:
        if self.index >= self.size:
            raise StopIteration
        place = np.unravel_index(self.index, self.shape)
        self.index += 1
        return tuple(a[place] for a in self._arrays)
