"""Reductions that skip NaN."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import choosing
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.core.views import scalar_if_0d
from clarray.routines.math import reductions
from clarray.routines.statistics import moments
from clarray.spec import dtypes
from clarray.spec.dtypes import kind_of


def _can_be_nan(a: ClArray) -> bool:
    return kind_of(a.dtype) in "fc"


def _replaced(a: ClArray, value: Any) -> ClArray:
    return select(ufuncs.isnan(a), value, a) if _can_be_nan(a) else a


def _counted(a: ClArray, where: Any) -> ClArray:
    """Which elements take part."""
    is_number = ~ufuncs.isnan(a)
    if where is True:
        return is_number
    return is_number & choosing.as_mask_over(where, a)


def _check_inexact(dtype: DTypeLike | None, out: ClArray | None) -> None:
    for wanted in (dtype, getattr(out, "dtype", None)):
        if wanted is not None and kind_of(np.dtype(wanted)) not in "fc":
            raise TypeError(f"the result may be NaN, which {np.dtype(wanted)} cannot hold")


@routine
def nansum(
    a: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ClArray:
    """The sum, with NaN counted as 0."""
    a = _replaced(as_array_beside(a, out, where, asked=dtype), 0)
    return reductions.sum(a, axis, dtype, out, keepdims, initial, where)


@routine
def nancumsum(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: ClArray | None = None
) -> ClArray:
    """The running sum, with NaN counted as 0."""
    return reductions.cumsum(_replaced(as_array_beside(a, out, asked=dtype), 0), axis, dtype, out)


@routine
def nanprod(
    a: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ClArray:
    """The product, with NaN counted as 1."""
    a = _replaced(as_array_beside(a, out, where, asked=dtype), 1)
    return reductions.prod(a, axis, dtype, out, keepdims, initial, where)


@routine
def nancumprod(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: ClArray | None = None
) -> ClArray:
    """The running product, with NaN counted as 1."""
    return reductions.cumprod(_replaced(as_array_beside(a, out, asked=dtype), 1), axis, dtype, out)


def _extreme(
    is_max: bool, a: Any, axis: Any, out: ClArray | None, keepdims: bool, initial: Any, where: Any
) -> ClArray:
    a = as_array_beside(a, out, where)
    reduce = reductions.max if is_max else reductions.min
    if not _can_be_nan(a):
        return reduce(a, axis, out, keepdims, initial, where)
    where = where is True or choosing.as_mask_over(where, a)
    neutral = (dtypes.lowest if is_max else dtypes.highest)(a.dtype)
    found = reduce(_replaced(a, neutral), axis, None, keepdims, None if initial is None else neutral, where)
    found = select(_counted(a, where).any(axis, keepdims=keepdims), found, np.nan)
    if initial is not None:
        found = (ufuncs.fmax if is_max else ufuncs.fmin)(as_array_beside(initial, a).astype(a.dtype), found)
    return reductions.delivered(scalar_if_0d(found), out)


@routine
def nanmax(
    a: Any,
    axis: Any = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ClArray:
    """The greatest element that is not NaN, or NaN if there is none."""
    return _extreme(True, a, axis, out, keepdims, initial, where)


@routine
def nanmin(
    a: Any,
    axis: Any = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ClArray:
    """The least element that is not NaN, or NaN if there is none."""
    return _extreme(False, a, axis, out, keepdims, initial, where)


def _searchable(a: ClArray, axis: int | None, neutral: float) -> ClArray:
    if _can_be_nan(a) and a.size:
        has_empty_slice = ufuncs.isnan(a).all(axis).any()
        if has_empty_slice:
            raise ValueError("All-NaN slice encountered")
    return _replaced(a, neutral)


@routine
def nanargmax(
    a: Any, axis: int | None = None, out: ClArray | None = None, *, keepdims: bool = False
) -> ClArray:
    """The index of the first greatest element that is not NaN."""
    return reductions.argmax(
        _searchable(as_array_beside(a, out), axis, -np.inf), axis, out, keepdims=keepdims
    )


@routine
def nanargmin(
    a: Any, axis: int | None = None, out: ClArray | None = None, *, keepdims: bool = False
) -> ClArray:
    """The index of the first least element that is not NaN."""
    return reductions.argmin(_searchable(as_array_beside(a, out), axis, np.inf), axis, out, keepdims=keepdims)


@routine
def nanmean(
    a: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> ClArray:
    """The mean of the elements that are not NaN."""
    a = as_array_beside(a, out, where, asked=dtype)
    if _can_be_nan(a):
        _check_inexact(dtype, out)
        where = _counted(a, where)
    return moments.mean(a, axis, dtype, out, keepdims, where=where)


def _spread(
    is_root: bool,
    a: Any,
    axis: Any,
    dtype: DTypeLike | None,
    out: ClArray | None,
    ddof: float,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: float | None,
) -> ClArray:
    a = as_array_beside(a, out, where, mean, asked=dtype)
    if skips := _can_be_nan(a):
        _check_inexact(dtype, out)
        where = _counted(a, where)
    return moments.spread(
        a, axis, dtype, out, ddof, keepdims, where, mean, correction, is_root=is_root, needs_freedom=skips
    )


@routine
def nanvar(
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
    """The variance of the elements that are not NaN."""
    return _spread(False, a, axis, dtype, out, ddof, keepdims, where, mean, correction)


@routine
def nanstd(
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
    """The standard deviation of the elements that are not NaN."""
    return _spread(True, a, axis, dtype, out, ddof, keepdims, where, mean, correction)
