"""Convolution as sums of products, in any number of dimensions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.lib.stride_tricks import sliding_window_view
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.shapes import flip
from clarray.routines.math import fir
from clarray.routines.math.slabs import as_pairs, from_pairs
from clarray.scipy.ndimage import windows
from clarray.spec.dtypes import DType, kind_of
from clarray.spec.layout import Shape

#: With more taps than this, and than results, a reduction shares the work better than a loop does.
_MOST_IN_A_LOOP = 4096


def convolved(
    a: ClArray,
    b: ClArray,
    dtype: DType,
    ranges: Sequence[tuple[int, int]],
    border: str = "constant",
    fill: Any = 0,
) -> ClArray:
    """For each axis, the start and the count of a range of the full convolution. `border` continues `a`."""
    has_zeros, shape = border == "constant" and fill == 0, tuple(count for _, count in ranges)
    if has_zeros and b.size > a.size and _can_be_taps(a):
        a, b = b, a
    is_looped = b.size <= max(_MOST_IN_A_LOOP, math.prod(shape))
    if has_zeros and is_looped and b.size in b.shape:
        axis, others = b.shape.index(b.size), [slice(start, start + count) for start, count in ranges]
        others[axis] = slice(None)
        return fir.convolved(a[tuple(others)], b.reshape(-1), dtype, axis, *ranges[axis])
    work = fir.summing_dtype(dtype)
    a, b = _covering(a.astype(dtype, copy=False), b.shape, ranges, border, fill), flip(b)
    if is_looped:
        return _correlated(a.astype(work, copy=False), b, shape).astype(dtype, copy=False)
    products = ufuncs.multiply(sliding_window_view(a, b.shape), b, dtype=work, casting="unsafe")
    return products.sum(tuple(range(b.ndim, 2 * b.ndim)), work).astype(dtype, copy=False)


def _can_be_taps(a: ClArray) -> bool:
    """Over several axes, taps multiply the zeros of the border too, so a NaN would spoil every result."""
    return a.size in a.shape or kind_of(a.dtype) not in "fc" or bool(ufuncs.isfinite(a).all())


def _covering(
    a: ClArray, window: Shape, ranges: Sequence[tuple[int, int]], border: str, fill: Any
) -> ClArray:
    """`a`, cut or continued so that the window of each result starts at that result's own index."""
    margins = [
        (m - 1 - start, start + count - n)
        for n, m, (start, count) in zip(a.shape, window, ranges, strict=True)
    ]
    a = a[tuple(slice(max(0, -before), min(0, after) or None) for before, after in margins)]
    widths = [(max(0, before), max(0, after)) for before, after in margins]
    options = {"constant_values": fill} if border == "constant" else {}
    return pad(a, widths, border, **options) if any(map(any, widths)) else a


def _correlated(a: ClArray, weights: ClArray, shape: Shape) -> ClArray:
    if weights.dtype.kind == "c":
        return _correlated(a, weights.real, shape) + 1j * _correlated(a, weights.imag, shape)
    if a.dtype.kind == "c":
        return from_pairs(_correlated(as_pairs(a), weights[..., None], (*shape, 2)))
    taps = np.indices(weights.shape).reshape(a.ndim, -1).T
    factors = weights.astype(a.dtype, copy=False).reshape(-1)
    return windows.folded(windows.Fold(a.dtype, "add", "multiply"), a, taps, shape, factors)
