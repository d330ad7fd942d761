"""Diagonals and triangles."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from clarray.core import conversion, elementwise, precision, views
from clarray.core.array import READ_ONLY, ClArray
from clarray.core.conversion import as_array
from clarray.core.primitives import compaction, indirect, reducing
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.routines.creation.arrays import arange, asarray, diagonal_numbers, ones, tape_like, zeros
from clarray.routines.manipulation.joining import of_dims
from clarray.routines.manipulation.rearranging import resize
from clarray.routines.math import reductions
from clarray.routines.operands import promoted
from clarray.spec import layout
from clarray.spec.dtypes import INT64

Indices = tuple[ClArray, ...]


def _diagonal_numbers(rows: int, columns: int | None, like: Any = None) -> ClArray:
    """As in NumPy, a size is anything that `arange` takes."""
    given = rows, rows if columns is None else columns
    down, across = (n if type(n) is int else math.ceil(float(n)) for n in given)
    return diagonal_numbers(down, across, tape_like(like))


@routine
def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = None, *, like: Any = None) -> ClArray:  # noqa: N803
    """A matrix with ones on and below its `k`-th diagonal."""
    numbers = _diagonal_numbers(N, M, like)
    wanted = precision.on_device(dtype, numbers._storage.tape)
    return (numbers <= k).astype(wanted, copy=False)


def _diagonals_of(m: ClArray) -> ClArray:
    """`_diagonal_numbers` of the last two axes. A 1-D array counts as every row of a square."""
    if not m.ndim:
        raise TypeError("an array without dimensions has no triangle")
    return _diagonal_numbers(m.shape[-2:][0], m.shape[-1], m)


@routine
def tril(m: Any, k: int = 0) -> ClArray:
    """A copy with zeros above the `k`-th diagonal of the last two axes."""
    m = as_array(m)
    return select(_diagonals_of(m) <= k, m, m.dtype.type(0))


@routine
def triu(m: Any, k: int = 0) -> ClArray:
    """A copy with zeros below the `k`-th diagonal of the last two axes."""
    m = as_array(m)
    return select(_diagonals_of(m) >= k, m, m.dtype.type(0))


def _triangle_indices(numbers: ClArray, k: int, is_upper: bool) -> Indices:
    """Their count follows from the shape, so nothing waits. An upper triangle is a transpose's lower one."""
    (lines, length), last = (numbers.shape[::-1], -float(k)) if is_upper else (numbers.shape, float(k))
    total = int((np.arange(1, lines + 1) + np.floor(last)).clip(0, length).sum())
    indices = reducing.counter(numbers.shape, INT64, numbers._storage.tape)
    flat = compaction.compress(numbers >= k if is_upper else numbers <= k, indices, total)
    return flat // numbers.shape[1], flat % numbers.shape[1]


@routine
def tril_indices(n: int, k: int = 0, m: int | None = None) -> Indices:
    """The rows and the columns of the elements on and below the `k`-th diagonal."""
    return _triangle_indices(_diagonal_numbers(n, m), k, is_upper=False)


@routine
def triu_indices(n: int, k: int = 0, m: int | None = None) -> Indices:
    """The rows and the columns of the elements on and above the `k`-th diagonal."""
    return _triangle_indices(_diagonal_numbers(n, m), k, is_upper=True)


def _matrix(arr: Any) -> ClArray:
    arr = as_array(arr)
    if arr.ndim != 2:
        raise ValueError(f"the array must have two dimensions, not {arr.ndim}")
    return arr


@routine
def tril_indices_from(arr: Any, k: int = 0) -> Indices:
    """`tril_indices` for the shape of a matrix."""
    return _triangle_indices(_diagonals_of(_matrix(arr)), k, is_upper=False)


@routine
def triu_indices_from(arr: Any, k: int = 0) -> Indices:
    """`triu_indices` for the shape of a matrix."""
    return _triangle_indices(_diagonals_of(_matrix(arr)), k, is_upper=True)


@routine
def mask_indices(n: int, mask_func: Callable[..., Any], k: Any = 0) -> Indices:
    """The indices of the elements of a square that a function such as `triu` keeps."""
    return compaction.nonzero(as_array(mask_func(ones((n, n), INT64), k)))


def _diagonal(a: ClArray, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ClArray:
    """As `diagonal`, but writable if `a` is."""
    first, second = normalize_axis_index(axis1, a.ndim, "axis1"), normalize_axis_index(axis2, a.ndim, "axis2")
    if first == second:
        raise ValueError("axis1 and axis2 cannot be the same")
    others, offset = [axis for axis in range(a.ndim) if axis not in (first, second)], operator.index(offset)
    corner = views.transpose(a, [*others, first, second])[..., max(-offset, 0) :, max(offset, 0) :]
    shape, strides = corner.shape, corner.strides
    line = layout.strided((*shape[:-2], min(shape[-2:])), a.dtype, (*strides[:-2], sum(strides[-2:])))
    return views.view_of(corner, line)


@routine
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ClArray:
    """A read-only view in which a diagonal of two axes takes their place, as the last axis."""
    view = _diagonal(of_dims(a, 2, "diagonal"), offset, axis1, axis2)
    view._mode = READ_ONLY
    return view


@routine
def trace(
    a: Any,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
) -> ClArray:
    """The sum along a diagonal."""
    return reductions.sum(
        diagonal(conversion.as_array_beside(a, out, asked=dtype), offset, axis1, axis2), -1, dtype, out
    )


@routine
def diag(v: Any, k: int = 0) -> ClArray:
    """The `k`-th diagonal of a matrix, or a matrix that has a 1-D array as that diagonal."""
    v = as_array(v)
    if v.ndim not in (1, 2):
        raise ValueError(f"diag needs an array of one or two dimensions, not {v.ndim}")
    return diagflat(v, k) if v.ndim == 1 else diagonal(v, k)


@routine
def diagflat(v: Any, k: int = 0) -> ClArray:
    """A matrix that has the flattened `v` as its `k`-th diagonal."""
    line, k = as_array(v).reshape(-1), operator.index(k)
    square = zeros((line.size + abs(k),) * 2, line.dtype, device=line.device)
    _diagonal(square, k)[...] = line
    return square


@routine
def diag_indices(n: int, ndim: int = 2) -> Indices:
    """The indices of the main diagonal of an array with `ndim` axes of length `n`."""
    return (arange(n),) * ndim


def _check_cube(a: ClArray) -> None:
    if len(set(a.shape)) > 1:
        raise ValueError(f"all axes must have the same length, unlike in {a.shape}")


@routine
def diag_indices_from(arr: Any) -> Indices:
    """`diag_indices` for the shape of an array."""
    arr = of_dims(arr, 2, "diag_indices_from")
    _check_cube(arr)
    return (arange(len(arr), device=arr.device),) * arr.ndim


@routine
def fill_diagonal(a: ClArray, val: Any, wrap: bool = False) -> None:
    """Write `val`, repeated as needed, to the main diagonal. With `wrap` it restarts in a tall matrix."""
    elementwise.check_writable(a)
    if of_dims(a, 2, "fill_diagonal").ndim > 2:
        _check_cube(a)
    values = asarray(val, a.dtype, device=a.device)
    if not (values.size and a.size):
        return
    rows, columns = a.shape[:2]
    wraps = wrap and rows > columns
    count = rows - rows // (columns + 1) if wraps else min(rows, columns)
    values = values.reshape(()) if values.size == 1 else resize(values, count)
    if wraps:  # one row is left out after each square
        down, across = (stride // a.itemsize for stride in a.strides)
        number = arange(count, device=a.device)
        indices = (number + number // columns) * down + number % columns * across
        indirect.scatter(indirect.anchored(a), indices, values)
    else:
        views.view_of(a, layout.strided((count,), a.dtype, (sum(a.strides),)))[...] = values


@routine
def vander(x: Any, N: int | None = None, increasing: bool = False) -> ClArray:  # noqa: N803
    """A matrix whose columns are the first `N` powers of a 1-D array; by default the highest comes first."""
    x = as_array(x)
    if x.ndim != 1:
        raise ValueError(f"vander needs an array of one dimension, not {x.ndim}")
    if (count := len(x) if N is None else operator.index(N)) < 0:
        raise ValueError("the number of columns cannot be negative")
    dtype = promoted(x, x.dtype, INT64)
    factors = select(arange(count, device=x.device) == 0, dtype.type(1), x.astype(dtype)[:, None])
    powers = factors.cumprod(1)
    return (powers if increasing else powers[:, ::-1]).copy()
