"""Norms of vectors and matrices, and condition numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from clarray.core import ufuncs, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array
from clarray.core.primitives.choosing import select
from clarray.core.primitives.reducing import Axes
from clarray.core.registry import routine_in
from clarray.linalg import scaling, solving
from clarray.linalg.operands import LinAlgError
from clarray.linalg.orthogonal import stacks, svdvals
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.operands import as_inexact
from clarray.spec import dtypes
from clarray.spec.dtypes import FLOAT32, is_half

routine = routine_in("linalg")


@routine
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> ClArray:
    """The norm of vectors along one axis, or of matrices along two. By default, the 2-norm of everything."""
    x = as_inexact(as_array(x))
    if axis is None:
        axes = tuple(range(x.ndim))
        if ord is None:
            return _vector_norm(x, 2, axes, keepdims)
    elif isinstance(axis, tuple):
        axes = axis
    else:
        try:
            axes = (int(axis),)
        except (TypeError, ValueError):
            raise TypeError(f"axis must be None, an integer or a tuple of integers, not {axis!r}") from None
    if len(axes) == 1:
        return _vector_norm(x, ord, axes, keepdims)
    if len(axes) != 2:
        raise ValueError(f"a norm of this order takes one or two axes, not {len(axes)}")
    rows, columns = (normalize_axis_index(each, x.ndim) for each in axes)
    if rows == columns:
        raise ValueError(f"the axes of a matrix norm must differ, unlike {axes}")
    result = _matrix_norm(moveaxis(x, (rows, columns), (-2, -1)), ord)
    kept = [1 if each in (rows, columns) else n for each, n in enumerate(x.shape)]
    return views.reshape(result, kept) if keepdims else result


@routine
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> ClArray:
    """The norm of the vectors that some axes make together; by default all of them."""
    x = as_inexact(as_array(x))
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    return _vector_norm(x, ord, axes, keepdims)


@routine
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> ClArray:
    """The norm of the matrices in the last two axes."""
    return norm(x, ord, (-2, -1), keepdims)


@routine
def cond(x: Any, p: Any = None) -> ClArray:
    """The condition number in the norm `p`, by default the 2-norm. That of a singular matrix is infinite."""
    x = as_array(x)
    if 0 in x.shape[-2:]:
        raise LinAlgError("cond is not defined on empty arrays")
    if p is None or p in (2, -2):
        values = svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        if x.ndim > 1 and scaling.is_single(x):  # the ratio stays the same, and the inverse within range
            x = x * stacks.power_towards(stacks.largest_part(x, (x.ndim - 2, x.ndim - 1)))
        inverses, singular = solving.inverses_or_flags(x)
        singular = singular.reshape(x.shape[:-2])
        inverses = select(singular[..., None, None], 0, inverses)
        ratio = select(singular, math.nan, matrix_norm(x, ord=p) * matrix_norm(inverses, ord=p))
    return views.scalar_if_0d(select(ufuncs.isnan(ratio) & ~ufuncs.isnan(x).any((-2, -1)), math.inf, ratio))


def _vector_norm(x: ClArray, order: Any, axes: Axes, keepdims: bool) -> ClArray:
    if isinstance(order, str):
        raise ValueError(f"Invalid norm order {order!r} for vectors")
    if is_half(x.dtype):  # their squares overflow from 256 on, or lose digits
        return views.astype(_vector_norm(views.astype(x, FLOAT32), order, axes, keepdims), x.dtype)
    if order is None or order == 2:
        squares = x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x
        return ufuncs.sqrt(squares.sum(axes, keepdims=keepdims))
    order = float(order)
    if order == math.inf:
        return abs(x).max(axes, keepdims=keepdims, initial=0)
    if order == -math.inf:
        return abs(x).min(axes, keepdims=keepdims)
    if order == 0:
        return (x != 0).sum(axes, keepdims=keepdims).astype(dtypes.real_part(x.dtype))
    if order == 1:
        return abs(x).sum(axes, keepdims=keepdims)
    return (abs(x) ** order).sum(axes, keepdims=keepdims) ** (1 / order)


def _singular_values(x: ClArray) -> ClArray:
    with np.errstate(all="ignore"):  # the factorisation computes values that it discards
        return svdvals(x)


def _matrix_norm(x: ClArray, order: Any) -> ClArray:
    if order in (None, "fro", "f"):
        return _vector_norm(x, 2, (-2, -1), False)
    if order == "nuc":
        return _singular_values(x).sum(-1)
    if order in (2, -2):
        sizes = _singular_values(x)
    elif order in (1, -1, math.inf, -math.inf):
        sizes = abs(x).sum(-2 if order in (1, -1) else -1)
    else:
        raise ValueError(f"Invalid norm order {order!r} for matrices")
    return sizes.max(-1, initial=0) if order > 0 else sizes.min(-1)
