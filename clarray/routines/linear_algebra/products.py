"""`dot` and its kin: products that sum over chosen axes, and outer products."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from clarray.core import products, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import reducing
from clarray.core.registry import routine
from clarray.ir.ops import spelling
from clarray.routines.math.reductions import delivered
from clarray.routines.operands import promoted
from clarray.spec.dtypes import DType


def as_factors(a: Any, b: Any, out: Any = None, dtype: Any = None) -> tuple[ClArray, ClArray]:
    """Both as arrays on one device. As in NumPy's products, a Python number is not weak."""
    outs = out if type(out) is tuple else (out,)
    return as_array_beside(a, b, *outs, asked=dtype), as_array_beside(b, a, *outs, asked=dtype)


def sum_of_products(a: ClArray, b: ClArray, axes: tuple[int, ...], dtype: DType) -> ClArray:
    """`a * b` in `dtype`, summed over axes of the product. It fuses with what makes `a` and `b`."""
    held = spelling.held_as(dtype)
    a, b = (x.astype(dtype, copy=False).astype(held, copy=False) for x in (a, b))
    return reducing.reduce(reducing.SUM, a * b, axes, held, False).astype(dtype, copy=False)


def contract(
    a: ClArray, b: ClArray, summed: Sequence[tuple[int, int]], dtype: DType, batch_ndim: int = 0
) -> ClArray:
    """Sum over pairs of axes. The result has the leading batch axes, the rest of `a`, and the rest of `b`."""
    # In the larger operand's order the summed axes are likeliest to merge without a copy.
    side, larger = (0, a) if a.size >= b.size else (1, b)
    pairs = sorted(summed, key=lambda pair: -abs(larger.strides[pair[side]]))
    in_a, in_b = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    rows = [axis for axis in range(batch_ndim, a.ndim) if axis not in in_a]
    columns = [axis for axis in range(batch_ndim, b.ndim) if axis not in in_b]
    product = products.matmul(_as_matrices(a, rows, in_a), _as_matrices(b, in_b, columns), dtype)
    shape = (*product.shape[:-2], *(a.shape[i] for i in rows), *(b.shape[i] for i in columns))
    return views.reshape(product, shape)


def _as_matrices(array: ClArray, rows: list[int], columns: list[int]) -> ClArray:
    batch_ndim = array.ndim - len(rows) - len(columns)
    height, width = (math.prod(array.shape[axis] for axis in axes) for axes in (rows, columns))
    arranged = views.transpose(array, (*range(batch_ndim), *rows, *columns))
    return views.reshape(arranged, (*array.shape[:batch_ndim], height, width))


def _over_last_axis(a: ClArray, b: ClArray, axis: int) -> ClArray:
    """The product over the last axis of `a` and an axis of `b`, or the plain one with a scalar."""
    if not (a.ndim and b.ndim):
        return ufuncs.multiply(a, b)
    if a.shape[-1] != b.shape[axis]:
        raise ValueError(
            f"shapes {a.shape} and {b.shape} not aligned: "
            f"{a.shape[-1]} (dim {a.ndim - 1}) != {b.shape[axis]} (dim {axis})"
        )
    if b.ndim > 2:
        return views.owning(contract(a, b, [(a.ndim - 1, axis)], promoted(a, a.dtype, b.dtype)))
    return products.matmul(a, b.T if axis else b)


@routine
def dot(a: Any, b: Any, out: ClArray | None = None) -> ClArray:
    """The sum of products over the last axis of `a` and the second last of `b`, or its only one."""
    if type(a) is type(b) is ClArray and out is None and a._layout.shape and 0 < len(b._layout.shape) < 3:
        return products.matmul(a, b)
    a, b = as_factors(a, b, out)
    result = _over_last_axis(a, b, max(b.ndim - 2, 0))
    if type(out) is ClArray and not (out.dtype == result.dtype and out._layout.c_contiguous):
        raise ValueError(f"the output of dot must be in C order and have the dtype {result.dtype}")
    return delivered(result, out)


@routine
def inner(a: Any, b: Any, /) -> ClArray:
    """The sum of products over the last axis of each."""
    a, b = as_factors(a, b)
    return _over_last_axis(a, b, b.ndim - 1)


@routine
def vdot(a: Any, b: Any, /) -> ClArray:
    """The dot product of the flattened arrays, of which the first is conjugated."""
    a, b = as_factors(a, b)
    if a.size != b.size:
        raise ValueError(f"vdot needs arrays of one size, not of the shapes {a.shape} and {b.shape}")
    if a.shape != b.shape or (a._layout.c_contiguous and b._layout.c_contiguous):
        a, b = views.reshape(a, -1), views.reshape(b, -1)
    if a.ndim == 1:
        return products.matmul(a.conj(), b)
    return sum_of_products(a.conj(), b, tuple(range(a.ndim)), promoted(a, a.dtype, b.dtype))


@routine
def tensordot(a: Any, b: Any, axes: Any = 2) -> ClArray:
    """The sum of products over the last `axes` axes of `a` and the first of `b`, or over listed axes."""
    a, b = as_factors(a, b)
    is_count = not isinstance(axes, Iterable) or getattr(axes, "ndim", 1) == 0
    in_a, in_b = (range(-axes, 0), range(axes)) if is_count else axes
    in_a, in_b = normalize_axis_tuple(in_a, a.ndim, "axes"), normalize_axis_tuple(in_b, b.ndim, "axes")
    if [a.shape[axis] for axis in in_a] != [b.shape[axis] for axis in in_b]:
        raise ValueError(f"shape-mismatch for sum: axes {in_a} of {a.shape} and {in_b} of {b.shape}")
    return contract(a, b, list(zip(in_a, in_b, strict=True)), promoted(a, a.dtype, b.dtype))


@routine
def outer(a: Any, b: Any, out: ClArray | None = None) -> ClArray:
    """The matrix of the products of each element of `a` with each of `b`."""
    a, b = as_factors(a, b, out)
    return ufuncs.multiply(views.reshape(a, (a.size, 1)), views.reshape(b, (1, b.size)), out=out)


@routine
def kron(a: Any, b: Any) -> ClArray:
    """The Kronecker product: blocks of `b`, each scaled by an element of `a`."""
    a, b = as_factors(a, b)
    if not (a.ndim and b.ndim):
        return ufuncs.multiply(a, b)
    ndim = max(a.ndim, b.ndim)
    pairs = list(zip(*((1,) * (ndim - x.ndim) + x.shape for x in (a, b)), strict=True))
    # The axes of the two take turns. Those of length 1 are left out, or there could be more than 64.
    turns = pairs if a.size and b.size else [(a.size, b.size)]
    axes = [axis for m, n in turns for axis in ((m, 1), (1, n)) if axis != (1, 1)] or [(1, 1)]
    a, b = views.reshape(a, [m for m, _ in axes]), views.reshape(b, [n for _, n in axes])
    blocks = ufuncs.multiply(a, b, order="C")
    return views.reshape(blocks, [m * n for m, n in pairs])
