"""Convolution as sums of products, in any number of dimensions."""

import math
from collections.abc import Sequence
from typing import Any

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.lib.stride_tricks import sliding_window_view
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.shapes import flip
from clarray.scipy.signal import fir
from clarray.spec.dtypes import FLOAT16, FLOAT32, DType

#: From this many taps for each result on, a reduction shares the work better than a loop does.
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
    if border == "constant" and fill == 0:
        if b.size > a.size:
            a, b = b, a
        axis = max(range(b.ndim), key=b.shape.__getitem__)
        is_looped = b.size < _MOST_IN_A_LOOP or b.size < math.prod(count for _, count in ranges)
        if b.size == b.shape[axis] and is_looped:
            others = [slice(start, start + count) for start, count in ranges]
            others[axis] = slice(None)
            return fir.convolved(a[tuple(others)], b.reshape(-1), dtype, axis, *ranges[axis])
    work = FLOAT32 if dtype == FLOAT16 else dtype
    margins = [
        (m - 1 - start, start + count - n)
        for n, m, (start, count) in zip(a.shape, b.shape, ranges, strict=True)
    ]
    a = a[tuple(slice(max(0, -before), min(0, after) or None) for before, after in margins)].astype(
        work, copy=False
    )
    if any(margin > 0 for pair in margins for margin in pair):
        options = {"constant_values": fill} if border == "constant" else {}
        a = pad(a, [(max(0, before), max(0, after)) for before, after in margins], border, **options)
    products = ufuncs.multiply(sliding_window_view(a, b.shape), flip(b), dtype=work)
    return products.sum(tuple(range(b.ndim, 2 * b.ndim)), work).astype(dtype, copy=False)
