"""Sums, products, extremes and truth over axes, and their running forms."""

import builtins
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import elementwise, precision
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.indexing import basic
from clarray.core.primitives import choosing, reducing
from clarray.core.primitives.choosing import select
from clarray.core.primitives.reducing import Axes, Reducer, as_axes
from clarray.core.registry import alias, routine
from clarray.core.ufuncs.classes import by_name
from clarray.core.warning import warn
from clarray.spec.dtypes import BOOL, INT64, UINT64, DType

_WIDENED = {"b": INT64, "i": INT64, "u": UINT64}


def delivered(result: ClArray, out: ClArray | None) -> ClArray:
    """`result`, or `out` with it written there."""
    if out is None:
        return result
    elementwise.check_writable(out)
    if out.shape != result.shape:
        raise ValueError(f"the output has shape {out.shape}, but the result has {result.shape}")
    basic.assign(out, result)
    return out


def _total_dtype(a: ClArray, dtype: DTypeLike | None, out: ClArray | None) -> DType:
    """The dtype of a sum or a product. Small integers widen."""
    own = a._layout.dtype
    if dtype is None:
        if type(out) is not ClArray:
            return _WIDENED.get(own.kind, own)
        return precision.derived(np.promote_types(own, out.dtype), a._storage.tape, a, out)
    wanted = precision.on_device(dtype, a._storage.tape)
    check_imaginary(own, wanted)
    return wanted


def check_imaginary(own: DType, wanted: DType) -> None:
    if own.kind == "c" and wanted.kind not in "cb":
        warn("Casting complex values to real discards the imaginary part", np.exceptions.ComplexWarning)


def masked(reducer: Reducer, a: ClArray, dtype: DType, where: Any) -> ClArray:
    """`a` as `dtype`, with a value that changes nothing in the places that the mask leaves out."""
    mask = choosing.as_mask_over(where, a)
    return select(mask, a.astype(dtype, copy=False), dtype.type(reducer.neutral(dtype)))


def reduced(
    reducer: Reducer,
    a: ClArray,
    axis: Any,
    dtype: DType,
    out: ClArray | None,
    keepdims: Any,
    initial: Any,
    where: Any,
) -> ClArray:
    """A reduction in `dtype`, with the options that NumPy's have in common."""
    axes = as_axes(axis, len(a._layout.shape))
    if initial is None and by_name[reducer.op.name].identity is None:
        if where is not True:
            raise ValueError(f"{reducer.op.name} has no identity, so a `where` mask needs `initial`")
        if not a._layout.size and builtins.any(a.shape[i] == 0 for i in axes):
            raise ValueError(
                f"zero-size array to reduction operation {reducer.op.name} which has no identity"
            )
    if initial is not None:
        initial = initial.astype(dtype) if type(initial) is ClArray else np.array(initial, dtype)[()]
        if initial.ndim:
            raise ValueError("initial must be a scalar")
    if where is not True:
        a = masked(reducer, a, dtype, where)
    result = reducing.reduce(reducer, a, axes, dtype, bool(keepdims))
    return delivered(result if initial is None else by_name[reducer.op.name](initial, result), out)


@routine
def sum(
    a: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ClArray:
    """The sum over some axes; by default over all."""
    a = as_array_beside(a, out, where, asked=dtype)
    return reduced(reducing.SUM, a, axis, _total_dtype(a, dtype, out), out, keepdims, initial, where)


@routine
def prod(
    a: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ClArray:
    """The product over some axes; by default over all."""
    a = as_array_beside(a, out, where, asked=dtype)
    return reduced(reducing.PRODUCT, a, axis, _total_dtype(a, dtype, out), out, keepdims, initial, where)


@routine
def max(
    a: Any,
    axis: Any = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ClArray:
    """The greatest element, or NaN if there is one."""
    a = as_array_beside(a, out, where)
    return reduced(reducing.MAXIMUM, a, axis, a._layout.dtype, out, keepdims, initial, where)


@routine
def min(
    a: Any,
    axis: Any = None,
    out: ClArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ClArray:
    """The least element, or NaN if there is one."""
    a = as_array_beside(a, out, where)
    return reduced(reducing.MINIMUM, a, axis, a._layout.dtype, out, keepdims, initial, where)


amax, amin = alias(max, "amax"), alias(min, "amin")


@routine
def any(
    a: Any, axis: Any = None, out: ClArray | None = None, keepdims: bool = False, *, where: Any = True
) -> ClArray:
    """Whether any element is true."""
    return reduced(reducing.ANY, as_array_beside(a, out, where), axis, BOOL, out, keepdims, None, where)


@routine
def all(
    a: Any, axis: Any = None, out: ClArray | None = None, keepdims: bool = False, *, where: Any = True
) -> ClArray:
    """Whether every element is true."""
    return reduced(reducing.ALL, as_array_beside(a, out, where), axis, BOOL, out, keepdims, None, where)


def _one_axis(axis: int | None, a: ClArray) -> Axes:
    if isinstance(axis, tuple):
        raise TypeError(f"axis must be one integer or None, not {axis}")
    return as_axes(axis, a.ndim)


def _index_of(reducer: Reducer, a: Any, axis: int | None, out: ClArray | None, keepdims: bool) -> ClArray:
    a = as_array_beside(a, out)
    axes = _one_axis(axis, a)
    if builtins.any(a.shape[i] == 0 for i in axes):
        raise ValueError(f"attempt to get {reducer.name} of an empty sequence")
    if type(out) is ClArray and not np.can_cast(out.dtype, INT64):
        raise TypeError(f"the output of {reducer.name} must hold integers, not {out.dtype}")
    return delivered(reducing.reduce(reducer, a, axes, a.dtype, bool(keepdims)), out)


@routine
def argmax(a: Any, axis: int | None = None, out: ClArray | None = None, *, keepdims: bool = False) -> ClArray:
    """The index of the first greatest element, or of the first NaN."""
    return _index_of(reducing.ARGMAX, a, axis, out, keepdims)


@routine
def argmin(a: Any, axis: int | None = None, out: ClArray | None = None, *, keepdims: bool = False) -> ClArray:
    """The index of the first least element, or of the first NaN."""
    return _index_of(reducing.ARGMIN, a, axis, out, keepdims)


def _running(
    reducer: Reducer, a: Any, axis: int | None, dtype: DTypeLike | None, out: ClArray | None
) -> ClArray:
    a = as_array_beside(a, out, asked=dtype)
    if axis is not None:
        a = a if a.ndim else a[None]
        (axis,) = _one_axis(axis, a)
    return delivered(reducing.scan(reducer, a, axis, _total_dtype(a, dtype, out)), out)


@routine
def cumsum(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: ClArray | None = None
) -> ClArray:
    """The running sum along an axis; by default along the flattened array."""
    return _running(reducing.RUNNING_SUM, a, axis, dtype, out)


@routine
def cumprod(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: ClArray | None = None
) -> ClArray:
    """The running product along an axis; by default along the flattened array."""
    return _running(reducing.PRODUCT, a, axis, dtype, out)
