"""Means and spreads."""

import math
import warnings
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from clarray.core import conversion, precision, primitives, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.registry import routine
from clarray.routines import reductions
from clarray.spec import dtypes
from clarray.spec.dtypes import FLOAT16, FLOAT32, FLOAT64, DType


def _dtypes(a: ClArray, dtype: DTypeLike | None) -> tuple[DType, DType]:
    """The dtype to compute in, and that of the result."""
    own = a._layout.dtype
    if dtype is not None or own.kind in "biu":
        own = precision.on_device(
            FLOAT64 if dtype is None else dtype, a._storage.tape, asked=dtype is not None
        )
    return FLOAT32 if own == FLOAT16 else own, own


def _count(a: ClArray, axis: Any, keepdims: bool, where: Any) -> Any:
    """How many elements go into each result: an int, or with a mask an array."""
    if not a.ndim and axis is not None:
        normalize_axis_tuple(axis, 0)
    if where is True:
        return math.prod([a._layout.shape[i] for i in primitives.as_axes(axis, a.ndim)])
    return views.broadcast_to(conversion.as_mask(where, a), a.shape).sum(axis, keepdims=keepdims)


def _divided(total: ClArray, count: Any) -> ClArray:
    return (total / count).astype(total._layout.dtype, copy=False)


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
    a = conversion.as_array(a)
    (work, result), count = _dtypes(a, dtype), _count(a, axis, keepdims, where)
    if where is True and not count:
        warnings.warn("Mean of empty slice", RuntimeWarning, stacklevel=2)
    average = _divided(reductions.sum(a, axis, work, keepdims=keepdims, where=where), count)
    return reductions.delivered(average if work is result else average.astype(result), out)


def _variance(
    a: Any,
    axis: Any,
    dtype: DTypeLike | None,
    ddof: float,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: Any,
) -> tuple[ClArray, DType]:
    """The variance, from the deviations so that nothing cancels, and the dtype to return it in."""
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction can't be provided simultaneously.")
    a = conversion.as_array(a)
    work, result = _dtypes(a, dtype)
    freedom = _count(a, axis, keepdims, where) - (ddof if correction is None else correction)
    if where is True and freedom <= 0:
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=3)
    if mean is None:
        mean = _divided(
            reductions.sum(a, axis, work, keepdims=True, where=where), _count(a, axis, True, where)
        )
    deviations = a - mean
    if deviations.dtype.kind == "c":
        squares = ufuncs.square(deviations.real) + ufuncs.square(deviations.imag)
    else:
        squares = ufuncs.square(deviations)
    if dtype is None:
        work, result = dtypes.real_part(work), dtypes.real_part(result)
    total = reductions.sum(squares, axis, work, keepdims=keepdims, where=where)
    return _divided(
        total, ufuncs.maximum(freedom, 0) if where is not True else float(max(freedom, 0))
    ), result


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
    variance, result = _variance(a, axis, dtype, ddof, keepdims, where, mean, correction)
    return reductions.delivered(variance.astype(result, copy=False), out)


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
    variance, result = _variance(a, axis, dtype, ddof, keepdims, where, mean, correction)
    return reductions.delivered(ufuncs.sqrt(variance).astype(result, copy=False), out)
