"""Means and spreads."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from clarray.core import conversion, precision, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import choosing, reducing
from clarray.core.primitives.choosing import select
from clarray.core.primitives.reducing import Axes
from clarray.core.registry import routine
from clarray.core.warning import warn
from clarray.ir.ops.spelling import held_as
from clarray.routines.math import reductions
from clarray.routines.operands import default_float, promoted
from clarray.spec import dtypes
from clarray.spec.dtypes import DType


def _dtypes(a: ClArray, dtype: DTypeLike | None, out: ClArray | None) -> tuple[DType, DType]:
    """The dtype to compute in, and that of the result."""
    result = own = a._layout.dtype
    if dtype is not None:
        result = precision.on_device(dtype, a._storage.tape)
        reductions.check_imaginary(own, result)
    elif own.kind in "biu":
        result = default_float(a, out)
    elif type(out) is ClArray:
        result = promoted(a, own, out.dtype)
    return held_as(result), result


def _axes(a: ClArray, axis: Any) -> Axes:
    ndim = len(a._layout.shape)
    if not ndim and axis is not None:  # which `sum` would let pass
        normalize_axis_tuple(axis, 0)
    return reducing.as_axes(axis, ndim)


def _count(a: ClArray, axes: Axes, keepdims: bool, where: Any) -> Any:
    """How many elements go into each result: an int, or with a mask an array."""
    if where is True:
        return math.prod(map(a._layout.shape.__getitem__, axes))
    return where.sum(axes, keepdims=keepdims)


def _average(a: ClArray, axes: Axes, dtype: DType, keepdims: bool, where: Any, count: Any) -> ClArray:
    """The sum divided by `count`, both in `dtype`."""
    if where is not True:
        a = reductions.masked(reducing.SUM, a, dtype, where)
    return _as(reducing.reduce(reducing.SUM, a, axes, dtype, bool(keepdims)) / count, dtype)


def _as(a: ClArray, dtype: DType) -> ClArray:
    return a if a._layout.dtype is dtype else a.astype(dtype, copy=False)


@routine
def mean(
    a: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> ClArray:
    """The arithmetic mean over some axes; by default over all."""
    is_plain = type(a) is ClArray and dtype is out is None and where is True
    if is_plain and (view := a._layout).dtype.char in "fd" and view.size and view.shape:  # as loops call it
        total = reducing.reduce(
            reducing.SUM, a, reducing.as_axes(axis, len(view.shape)), view.dtype, bool(keepdims)
        )
        return total / (view.size // total._layout.size)
    a = conversion.as_array_beside(a, out, where, asked=dtype)
    (work, result), axes = _dtypes(a, dtype, out), _axes(a, axis)
    where = where is True or choosing.as_mask_over(where, a)
    count = _count(a, axes, keepdims, where)
    if where is True and not count:
        warn("Mean of empty slice", RuntimeWarning)
    return reductions.delivered(_as(_average(a, axes, work, keepdims, where, count), result), out)


def spread(
    a: Any,
    axis: Any,
    dtype: DTypeLike | None,
    out: ClArray | None,
    ddof: float,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: Any,
    *,
    is_root: bool,
    needs_freedom: bool = False,
) -> ClArray:
    """The variance or its root, from the deviations so that nothing cancels.

    If it `needs_freedom`, a masked slice with no degree of freedom gives NaN rather than infinity.
    """
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction can't be provided simultaneously.")
    a = conversion.as_array_beside(a, out, where, mean, asked=dtype)
    (work, result), axes = _dtypes(a, dtype, out), _axes(a, axis)
    where = where is True or choosing.as_mask_over(where, a)
    count = _count(a, axes, True, where)
    lost = ddof if correction is None else correction
    freedom = count - (lost.item() if isinstance(lost, np.generic) else lost)  # whose dtype could wrap
    if where is True and freedom <= 0:
        warn("Degrees of freedom <= 0 for slice", RuntimeWarning)
    if mean is None:
        mean = _average(a, axes, work, True, where, count)
    deviations = a - mean
    if deviations.dtype.kind == "c":
        squares = ufuncs.square(deviations.real) + ufuncs.square(deviations.imag)
    else:
        squares = ufuncs.square(deviations)
    if dtype is None:
        work, result = dtypes.real_part(work), dtypes.real_part(result)
    if where is True:
        variance = _average(squares, axes, work, keepdims, where, float(max(freedom, 0)))
    else:  # in the shape of the count, which then serves twice within one kernel
        freedom = select(freedom > 0, freedom, np.nan if needs_freedom else 0)
        variance = _average(squares, axes, work, True, where, freedom)
    found = _as(ufuncs.sqrt(variance) if is_root else variance, result)
    if where is not True and not keepdims:
        found = views.scalar_if_0d(views.owning(found.squeeze(axes)))
    return reductions.delivered(found, out)


@routine
def var(
    a: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> ClArray:
    """The variance over some axes; by default over all."""
    return spread(a, axis, dtype, out, ddof, keepdims, where, mean, correction, is_root=False)


@routine
def std(
    a: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> ClArray:
    """The standard deviation over some axes; by default over all."""
    return spread(a, axis, dtype, out, ddof, keepdims, where, mean, correction, is_root=True)
