"""Norms of sparse matrices, and of their rows or columns."""

from __future__ import annotations

import math
import numbers
from typing import Any

from clarray import linalg as dense
from clarray.core.array import ClArray
from clarray.scipy.sparse.formats.base import as_sparse, is_sparse
from clarray.scipy.sparse.linalg.singular import svds
from clarray.scipy.sparse.linalg.systems import inexact


def norm(x: Any, ord: Any = None, axis: Any = None) -> ClArray:
    """A norm of the matrix, by default Frobenius', or with one `axis` the norms of its rows or columns."""
    if not is_sparse(x):
        raise TypeError("this norm is for sparse matrices: use clarray.linalg.norm")
    x = as_sparse(x).tocsr()._summed()
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if not all(isinstance(each, numbers.Real) and each == int(float(each)) for each in axes):
        raise TypeError(f"axis must be None, an integer or a tuple of integers, not {axis!r}")
    distinct = {int(each) % x.ndim for each in axes if -x.ndim <= each < x.ndim}
    if not axes or len(distinct) != len(axes):
        raise ValueError(f"{axis} does not name distinct axes of the shape {x.shape}")
    if ord in (None, "f", "fro") and (axis is None or len(axes) == 2):
        return dense.norm(x._values())
    return _vector_norms(x, ord, int(axes[0])) if len(axes) == 1 else _matrix_norm(x, ord, *map(int, axes))


def _matrix_norm(x: Any, ord: Any, *axes: int) -> ClArray:
    if ord == -2:
        raise NotImplementedError("the least singular value is not a norm here: use svds")
    if ord == 2:
        return svds(x, k=1, solver="propack", return_singular_vectors=False)[0]
    if ord not in (1, -1, math.inf, -math.inf):
        raise ValueError(f"a matrix has no norm of order {ord!r}")
    sums = abs(x).sum(axis=axes[abs(ord) != 1])
    return sums.max() if ord > 0 else sums.min()


def _vector_norms(x: Any, ord: Any, axis: int) -> ClArray:
    if isinstance(ord, str):
        raise ValueError(f"a vector has no norm of order {ord!r}")
    if ord in (math.inf, -math.inf):
        found = abs(x).max(axis) if ord > 0 else abs(x).min(axis)
        return (found.toarray() if is_sparse(found) else found).ravel()
    if ord in (0, 1):
        return (abs(x) if ord else x != 0).sum(axis).ravel()
    power, sizes = 2 if ord is None else ord, abs(x.astype(inexact(x.data, x.dtype), copy=False))
    return sizes.power(power).sum(axis).ravel() ** (1 / power)
