"""Convolution and correlation in 1-D, always by direct sums: a transform would blur small results."""

from typing import Any

import numpy as np

from clarray.core import elementwise, products, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.ir.operation import MOST_INTERPRETED
from clarray.ir.ops.spelling import held_as
from clarray.routines.math import fir
from clarray.routines.operands import promoted
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, NARROWED, DType, kind_of

_MODES = ("valid", "same", "full")
#: The filter's kernel shares out only its results, so it needs this many for each compute unit.
_FEWEST_RESULTS = 256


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
    width, dtype = weights.size, promoted(line, line.dtype, weights.dtype)
    before, after = _margins(mode, width)
    count, features = before + line.size + after - width + 1, line._storage.tape.features
    # Small sums need no kernel of their own, and the filter's has no form for doubles in software.
    if count * width <= MOST_INTERPRETED or (features.soft_fp64 and dtype in NARROWED):
        return _sums(line, weights, dtype, before, after)
    if not before and count < min(width, _FEWEST_RESULTS * features.compute_units):
        return products.matmul(_windows(line, width, 0, 0), weights, dtype)
    return fir.convolved(line, weights[::-1], dtype, 0, width - 1 - before, count)


def _sums(line: ClArray, weights: ClArray, dtype: DType, *margins: int) -> ClArray:
    tape, work = line._storage.tape, held_as(dtype)
    windows = _windows(line, weights.size, *margins)
    if any(margins) and kind_of(weights.dtype) in "fc":  # an infinite weight times the padding would be NaN
        inside = _windows(
            elementwise.filled(layout.dense(line.shape, BOOL), True, tape), weights.size, *margins
        )
        weights = select(inside, weights, 0)
    return ufuncs.multiply(windows, weights, dtype=work).sum(1, work).astype(dtype, copy=False)


def _check_lines(a: ClArray, v: ClArray) -> None:
    if a.ndim != 1 or v.ndim != 1 or not (a.size and v.size):
        raise ValueError(f"both arrays must be 1-D and not empty, but have shapes {a.shape} and {v.shape}")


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
