"""The array API's forms of functions that NumPy also has outside `linalg`."""

from __future__ import annotations

from typing import Any

from numpy.typing import DTypeLike

from clarray.core.array import ClArray
from clarray.core.registry import routine_in
from clarray.linalg import operands
from clarray.routines.creation import matrices
from clarray.routines.linear_algebra import cross_product, products, stacked_products
from clarray.routines.manipulation import rearranging

routine = routine_in("linalg")


@routine
def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> ClArray:
    """The cross products of vectors of 3 components."""
    x1, x2 = operands.as_arrays(x1, x2)
    if (x1.shape[axis], x2.shape[axis]) != (3, 3):
        raise ValueError(f"cross needs vectors of 3 components, not {x1.shape[axis]} and {x2.shape[axis]}")
    return cross_product.cross(x1, x2, axis=axis)


@routine
def diagonal(x: Any, /, *, offset: int = 0) -> ClArray:
    """A read-only view of a diagonal of the last two axes."""
    return matrices.diagonal(x, offset, -2, -1)


@routine
def matmul(x1: Any, x2: Any, /) -> ClArray:
    """`x1 @ x2`."""
    return stacked_products.matmul(x1, x2)


@routine
def matrix_transpose(x: Any, /) -> ClArray:
    """A view with the last two axes swapped."""
    return rearranging.matrix_transpose(x)


@routine
def outer(x1: Any, x2: Any, /) -> ClArray:
    """The outer product of two vectors."""
    x1, x2 = operands.as_arrays(x1, x2)
    if (x1.ndim, x2.ndim) != (1, 1):
        raise ValueError(f"outer needs arrays of one dimension, not the shapes {x1.shape} and {x2.shape}")
    return products.outer(x1, x2)


@routine
def tensordot(x1: Any, x2: Any, /, *, axes: Any = 2) -> ClArray:
    """The sum of products over the last `axes` axes of `x1` and the first of `x2`, or over listed axes."""
    return products.tensordot(x1, x2, axes)


@routine
def trace(x: Any, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> ClArray:
    """The sum along a diagonal of the last two axes."""
    return matrices.trace(x, offset, -2, -1, dtype)


@routine
def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> ClArray:
    """The dot products of vectors along an axis, of which the first are conjugated."""
    return stacked_products.vecdot(x1, x2, axis=axis)
