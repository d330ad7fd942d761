"""Counting along one axis of an array."""

from typing import Any

from clarray.core.array import ClArray
from clarray.routines.creation.arrays import arange


def ramp(x: ClArray, axis: int, start: int, stop: int, dtype: Any = None) -> ClArray:
    """`arange(start, stop)`, to broadcast along an axis of `x`."""
    steps = arange(start, stop, dtype=dtype, device=x.device)
    return steps.reshape(stop - start, *[1] * (x.ndim - axis - 1))
