"""SciPy's rules for the arguments of sparse functions."""

from __future__ import annotations

import operator
import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import conversion, precision
from clarray.core.array import ClArray
from clarray.engine.tape.recorder import tape_of
from clarray.routines.creation.arrays import asarray
from clarray.spec.dtypes import FLOAT32, INT32, INT64, DType, index_dtype, is_half

_ARRAYS = (ClArray, np.ndarray)


class SparseWarning(Warning):
    """The base of the warnings about sparse matrices."""

    __module__ = "clarray.scipy.sparse"


class SparseEfficiencyWarning(SparseWarning):
    """An operation is slow in this format, or gives a result that is not sparse."""

    __module__ = "clarray.scipy.sparse"


def is_scalar(x: Any) -> bool:
    return x.ndim == 0 if isinstance(x, _ARRAYS) else np.isscalar(x)


def is_dense(x: Any) -> bool:
    return isinstance(x, (*_ARRAYS, list, tuple))


def is_scipy_sparse(x: Any) -> bool:
    module = sys.modules.get("scipy.sparse")  # nobody has such a matrix unless it is imported
    return module is not None and module.issparse(x)


def is_shape(x: tuple[Any, ...]) -> bool:
    return bool(x) and all(isinstance(n, int | np.integer) for n in x)


def as_shape(shape: Any, ndims: tuple[int, ...]) -> tuple[int, ...]:
    lengths = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    if len(lengths) not in ndims:
        raise ValueError(
            f"this class needs {' or '.join(map(str, ndims))} dimensions, not the shape {lengths}"
        )
    if min(lengths) < 0:
        raise ValueError(f"the shape {lengths} has a negative length")
    return lengths


def as_axis(axis: Any, ndim: int) -> int | None:
    """One axis of two, or None for all."""
    if axis is None:
        return None
    given = axis if isinstance(axis, tuple) else (axis,)
    if not all(isinstance(each, int | np.integer) and not isinstance(each, bool) for each in given):
        raise TypeError(f"an axis must be an integer, not {axis!r}")
    axes = {int(each) % ndim for each in given if -ndim <= each < ndim}
    if not given or len(axes) != len(given):
        raise ValueError(f"{axis} does not name distinct axes among {ndim}")
    return None if len(axes) == ndim else axes.pop()


def upcast(beside: ClArray, *dtypes: DTypeLike) -> DType:
    """The dtype of a result on the device of `beside`. No sparse matrix holds a float of two bytes.

    Among `dtypes`, `float` stands for the default float.
    """
    dtype = np.result_type(*dtypes)
    return precision.derived(FLOAT32 if is_half(dtype) else dtype, beside._storage.tape, *dtypes)


def on_device(x: Any, beside: ClArray | None = None, dtype: DTypeLike | None = None) -> ClArray:
    """A device array as it is, and anything else copied to the device of `beside`."""
    if isinstance(x, ClArray):
        return asarray(x, dtype)
    if dtype is None and not isinstance(x, np.ndarray):
        return conversion.as_array_beside(x, beside)
    return conversion.from_nested(x, None if beside is None else beside._storage.tape, dtype)


def as_values(x: Any, dtype: DTypeLike | None = None, beside: ClArray | None = None) -> ClArray:
    try:
        values = on_device(x, beside, dtype)
    except TypeError as error:
        raise ValueError(f"a sparse matrix cannot hold these values: {error}") from None
    if is_half(values.dtype):
        raise ValueError(f"a sparse matrix cannot hold {values.dtype}: use float32")
    return values


def no_values(shape: tuple[int, ...], dtype: DTypeLike | None) -> ClArray:
    return as_values(np.empty(shape, precision.on_device(dtype, tape_of())))


def as_indices(x: Any, beside: ClArray, narrows: bool = False) -> ClArray:
    """Signed integers of 32 or 64 bits. With `narrows`, those from the host get 32 if they fit."""
    if narrows and not isinstance(x, ClArray) and not (isinstance(x, list) and conversion.holds_arrays(x)):
        x = np.asarray(x)
        if x.dtype.kind in "iu" or not x.size:
            x = x.astype(index_dtype(int(x.max(initial=0)), -int(x.min(initial=0))), copy=False)
    indices = on_device(x, beside)
    return indices.astype(INT32 if np.can_cast(indices.dtype, INT32) else INT64, copy=False)


def first_on_device(*items: Any) -> ClArray | None:
    return next((x for x in items if isinstance(x, ClArray)), None)
