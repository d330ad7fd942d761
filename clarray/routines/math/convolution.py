"""Convolution and correlation in 1-D: a sum over a view of sliding windows, fused with its products."""

from typing import Any

import numpy as np

from clarray.core import elementwise, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.ir.ops.spelling import held_as
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.operands import promoted
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, kind_of

_MODES = ("valid", "same", "full")
#: From this many products on, more launches cost less than masking every window.
_WORTH_SPLITTING = 2**24


def _margins(mode: Any, width: int) -> tuple[int, int]:
    """How far the first window sticks out before the 1-D array, and the last one after it."""
    if not isinstance(mode, str | int | np.integer):
        raise TypeError(f"mode must be a string, not {type(mode).__name__}")
    if mode not in (*_MODES, 0, 1, 2):
        raise ValueError(f"mode must be 'valid', 'same' or 'full', not {mode!r}")
    margins = ((0, 0), (width // 2, (width - 1) // 2), (width - 1, width - 1))
    return margins[_MODES.index(mode) if isinstance(mode, str) else mode]


def _windows(line: ClArray, width: int, before: int, after: int) -> ClArray:
    """Every run of `width` elements as a row, with zeros beyond the ends."""
    if before or after:
        padded = elementwise.filled(
            layout.dense((before + line.size + after,), line.dtype), 0, line._storage.tape
        )
        padded[before : before + line.size] = line
        line = padded
    return views.view_of(line, layout.strided((line.size - width + 1, width), line.dtype, line.strides * 2))


def _slide(line: ClArray, weights: ClArray, mode: Any) -> ClArray:
    """The sum of `weights` times each window of `line`, which is at least as long."""
    width = weights.size
    before, after = _margins(mode, width)
    if not before or line.size < 2 * width or line.size * width < _WORTH_SPLITTING:
        return _sums(line, weights, before, after)
    # Only the windows at the ends need padding and a mask, which would make all the others slower.
    first, last = _sums(line[: width - 1], weights, before, 0), _sums(line[1 - width :], weights, 0, after)
    return concatenate([first, _sums(line, weights, 0, 0), last])


def _sums(line: ClArray, weights: ClArray, *margins: int) -> ClArray:
    tape = line._storage.tape
    dtype = promoted(line, line.dtype, weights.dtype)
    work = held_as(dtype)
    windows = _windows(line, weights.size, *margins)
    if any(margins) and kind_of(weights.dtype) in "fc":  # an infinite weight times the padding would be NaN
        inside = _windows(
            elementwise.filled(layout.dense(line.shape, BOOL), True, tape), weights.size, *margins
        )
        weights = select(inside, weights, 0)
    return ufuncs.multiply(windows, weights, dtype=work).sum(1, work).astype(dtype, copy=False)


def _check_lines(a: ClArray, v: ClArray) -> None:
    if a.ndim != 1 or v.ndim != 1 or not (a.size and v.size):
        raise ValueError(
            f"both arrays must be lines that are not empty, but have shapes {a.shape} and {v.shape}"
        )


@routine
def convolve(a: Any, v: Any, mode: str = "full") -> ClArray:
    """The discrete convolution of two 1-D arrays."""
    a, v = (x if x.ndim else x[None] for x in (as_array_beside(a, v), as_array_beside(v, a)))
    _check_lines(a, v)
    return _slide(a, v[::-1], mode) if a.size >= v.size else _slide(v, a[::-1], mode)


@routine
def correlate(a: Any, v: Any, mode: str = "valid") -> ClArray:
    """The sum of `a[n + k] * conj(v[n])` for each shift `k`."""
    a, v = as_array_beside(a, v), as_array_beside(v, a).conj()
    _check_lines(a, v)
    return _slide(a, v, mode) if a.size >= v.size else _slide(v, a, mode)[::-1].copy()
