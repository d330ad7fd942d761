"""What all interpolants do with their points: find their intervals, and give the results their shape."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.codegen.library import intervals
from clarray.core import ufuncs, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import calls
from clarray.core.primitives.choosing import select
from clarray.routines.creation.arrays import zeros
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.operands import default_float, promoted
from clarray.routines.sorting.sorts import searchsorted
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT64, INT32


def as_doubles(value: Any, *others: Any) -> ClArray:
    """In float64 or complex128, or what stands for those on the device."""
    x = as_array_beside(value, *others)
    return x.astype(promoted(x, x.dtype, default_float(x, *others)), copy=False)


def as_reals(value: Any, *others: Any) -> ClArray:
    x = as_array_beside(value, *others)
    return x.astype(default_float(x, *others), copy=False)


def located(breaks: ClArray, x: ClArray) -> ClArray:
    """For 1-D points, the interval of the sorted `breaks` that holds each, or else the nearer end's."""
    if not x.size:
        return zeros(0, INT32, device=x.device)
    breaks = breaks.astype(x.dtype, copy=False)
    if x.dtype == FLOAT64 and x.device.features.soft_fp64:  # which the kernel cannot compute with
        sign = select(breaks[-1] < breaks[0], -1, 1)
        return searchsorted(breaks[1:-1] * sign, x * sign, "right").astype(INT32)
    breaks, x = views.in_memory(views.in_order(breaks, "C")), views.in_memory(x)
    problem = (x.dtype, len(breaks) - 1, len(x), x.strides[0] // x.itemsize)
    offsets = [each._offset // x.itemsize for each in (breaks, x)]
    return calls.run(intervals.candidates, problem, [breaks, x, layout.dense(x.shape, INT32)], offsets)[0]


def column(x: ClArray, ndim: int) -> ClArray:
    """`x` with axes added at the end, up to `ndim`."""
    return x.reshape(*x.shape, *[1] * (ndim - x.ndim))


def evaluated(
    pieces: Callable[[ClArray, ClArray], ClArray], breaks: ClArray, given: Any, extrapolate: Any, axis: int
) -> ClArray:
    """`pieces(x, intervals)` has a row for each point. In the result, the points' axes start at `axis`."""
    points = as_reals(given, breaks)
    x, first, last = points.reshape(-1), breaks[0], breaks[-1]
    if extrapolate == "periodic":
        x = first + (x - first) % (last - first)
    values = pieces(x, located(breaks, x))
    is_known = (
        x == x if extrapolate else (x >= ufuncs.minimum(first, last)) & (x <= ufuncs.maximum(first, last))
    )
    values = select(column(is_known, values.ndim), values, np.nan).reshape(points.shape + values.shape[1:])
    return moveaxis(values, range(points.ndim), range(axis, axis + points.ndim))
