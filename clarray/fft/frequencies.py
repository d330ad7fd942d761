"""The frequencies that go with a transform's terms, and their order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core.array import ClArray
from clarray.core.conversion import as_array
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine_in
from clarray.routines.creation.arrays import Where, arange
from clarray.routines.manipulation.rearranging import roll
from clarray.spec.dtypes import kind_of

_routine = routine_in("fft")


@_routine
def fftfreq(n: int, d: Any = 1.0, device: Where = None, *, dtype: DTypeLike | None = None) -> ClArray:
    """The frequency of each term of `fft` of `n` samples that are `d` apart."""
    step, n = _step(n, d, dtype), int(n)
    if n < 0:
        raise ValueError(f"negative dimensions are not allowed: n is {n}")
    terms = _terms(n, d, device)
    return _typed(select(terms < (n + 1) // 2, terms, terms - n) * step, dtype)


@_routine
def rfftfreq(n: int, d: Any = 1.0, device: Where = None, *, dtype: DTypeLike | None = None) -> ClArray:
    """The frequency of each term of `rfft` of `n` samples that are `d` apart."""
    step, n = _step(n, d, dtype), int(n)
    return _typed(_terms(n // 2 + 1, d, device) * step, dtype)


@_routine
def fftshift(x: Any, axes: int | Sequence[int] | None = None) -> ClArray:
    """A spectrum with the zero frequency moved to the middle of some axes, by default of all."""
    return _shifted(as_array(x), axes, 1)


@_routine
def ifftshift(x: Any, axes: int | Sequence[int] | None = None) -> ClArray:
    """The inverse of `fftshift`, from which it differs for odd lengths."""
    return _shifted(as_array(x), axes, -1)


def _step(n: int, d: Any, dtype: DTypeLike | None) -> Any:
    if not isinstance(n, int | np.integer):
        raise ValueError(f"n should be an integer, not {type(n).__name__}")
    if dtype is not None and kind_of(np.dtype(dtype)) != "f":
        raise ValueError(f"frequencies have a real floating dtype, not {np.dtype(dtype)}")
    step = 1.0 / (int(n) * d)
    return (
        np.float64(step) if type(step) is float and dtype is not None and np.dtype(dtype) == float else step
    )


def _terms(count: int, d: Any, device: Where) -> ClArray:
    return arange(count, dtype=np.int64, device=d.device if device is None and type(d) is ClArray else device)


def _typed(frequencies: ClArray, dtype: DTypeLike | None) -> ClArray:
    return frequencies if dtype is None else frequencies.astype(dtype, copy=False)


def _shifted(x: ClArray, axes: Any, direction: int) -> ClArray:
    axes = range(x.ndim) if axes is None else (axes,) if isinstance(axes, int | np.integer) else axes
    axes = tuple(axes)
    return roll(x, [direction * (x.shape[axis] // 2) for axis in axes], axes)
