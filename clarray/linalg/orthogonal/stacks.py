"""Stacks of matrices, of the shape (batch, vectors, length), and their scaling."""

from __future__ import annotations

import numpy as np

from clarray.core import ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import reducing
from clarray.core.primitives.choosing import select
from clarray.linalg import scaling
from clarray.linalg.operands import empty, unstacked
from clarray.spec import dtypes
from clarray.spec.dtypes import INT32, INT64, DType


def unstacked_like(stack: ClArray, like: ClArray) -> ClArray:
    """A new result in C order, with the leading axes of the matrices `like`."""
    return unstacked(views.in_order(stack, "C"), (*like.shape[:-2], *stack.shape[1:]))


def above_diagonal(rows: int, columns: int, beside: ClArray) -> ClArray:
    """How far above the diagonal each entry of a matrix is."""
    tape, index = beside._storage.tape, INT32 if max(rows, columns) < 2**31 else INT64
    return reducing.counter((columns,), index, tape) - reducing.counter((rows, 1), index, tape)


def identities(batch: int, rows: int, columns: int, dtype: DType, beside: ClArray) -> ClArray:
    made = empty((batch, rows, columns), dtype, beside)
    made[...] = above_diagonal(rows, columns, beside) == 0
    return made


def largest_part(stack: ClArray, axes: tuple[int, ...]) -> ClArray:
    """The largest real or imaginary part in size, or NaN if there is one. The axes are kept."""
    sizes = scaling.sizes(stack)
    return reducing.reduce(reducing.MAXIMUM, sizes, axes, sizes.dtype, True)


def power_towards(largest: ClArray, exponent: int = 0) -> ClArray:
    """Powers of two that bring `largest` just below 2 ** `exponent`, as far as they have normal inverses."""
    limit = np.finfo(largest.dtype).maxexp - 2
    shift = ufuncs.minimum(ufuncs.maximum(exponent - ufuncs.frexp(largest)[1], -limit), limit)
    return ufuncs.ldexp(largest.dtype.type(1), shift)


def scaled(stack: ClArray, factors: ClArray) -> ClArray:
    """`stack` times real `factors`, as a new array in C order."""
    return (stack * factors).astype(stack.dtype, "C")


def normalized(stack: ClArray) -> tuple[ClArray, ClArray, ClArray]:
    """Copies in C order with entries of about 1, what undoes that, and each matrix's largest part.

    A matrix that is not finite becomes zeros, so no iteration meets a NaN; what undoes that is NaN.
    """
    largest = largest_part(stack, (1, 2))
    is_finite, power = ufuncs.isfinite(largest), power_towards(largest)
    copies = select(is_finite, stack * power, 0).astype(stack.dtype, "C")
    return copies, select(is_finite, 1 / power, np.nan)[:, 0], largest[:, 0, 0]


def spoiled_with(vectors: ClArray, factors: ClArray) -> ClArray:
    """`vectors` in C order, and NaN for the matrices whose `factors` from `normalized` are."""
    return select(ufuncs.isnan(factors)[..., None], np.nan, vectors).astype(vectors.dtype, "C")


def real_dtype(stack: ClArray) -> DType:
    return dtypes.real_part(stack.dtype)
