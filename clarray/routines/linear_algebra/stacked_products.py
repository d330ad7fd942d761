"""The products that NumPy has as generalized ufuncs, which broadcast over stacks of vectors and matrices."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from clarray.core import elementwise, orders, precision, products, views
from clarray.core.array import SCALAR, ClArray
from clarray.core.indexing import basic
from clarray.core.operators import defers_to
from clarray.core.registry import routine
from clarray.routines.linear_algebra.products import as_factors, sum_of_products
from clarray.routines.manipulation.shapes import moveaxis
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType

#: How many core axes the two operands and the result have.
Cores = tuple[int, int, int]


@routine
def matmul(x1: Any, x2: Any, /, out: Any = None, **options: Any) -> ClArray:
    """The matrix product. Takes `dtype`, `casting`, `order` and `axes`."""
    x1, x2 = as_factors(x1, x2, out, options.get("dtype"))
    if out is None and not options:
        return products.matmul(x1, x2)
    left, right = (2 if x.ndim > 1 else 1 for x in (x1, x2))
    return _apply("matmul", products.matmul, (left, right, left + right - 2), x1, x2, out, **options)


@routine
def vecdot(
    x1: Any, x2: Any, /, out: Any = None, *, axis: int | None = None, keepdims: bool = False, **options: Any
) -> ClArray:
    """Dot products along an axis, with `x1` conjugated. Takes `dtype`, `casting`, `order` and `axes`."""
    if type(keepdims) is not bool:
        raise TypeError("'keepdims' must be a boolean")
    cores, axes = (1, 1, int(keepdims)), options.get("axes")
    if axis is not None:
        if axes is not None:
            raise TypeError("cannot specify both 'axis' and 'axes'")
        options["axes"] = [(axis,) * count for count in cores]
    elif isinstance(axes, list) and len(axes) == 2:
        options["axes"] = [*axes, (-1,) * keepdims]

    def multiply(a: ClArray, b: ClArray, dtype: DType) -> ClArray:
        total = sum_of_products(a.conj(), b, (max(a.ndim, b.ndim) - 1,), dtype)
        return total[..., None] if keepdims else total

    return _apply("vecdot", multiply, cores, *as_factors(x1, x2, out, options.get("dtype")), out, **options)


@routine
def matvec(x1: Any, x2: Any, /, out: Any = None, **options: Any) -> ClArray:
    """Matrices times vectors. Takes `dtype`, `casting`, `order` and `axes`."""

    def multiply(matrices: ClArray, vectors: ClArray, dtype: DType) -> ClArray:
        if matrices.ndim == 2:  # one matrix product serves all the vectors
            return products.matmul(vectors, matrices.T, dtype)
        return products.matmul(matrices, vectors[..., None], dtype)[..., 0]

    return _apply(
        "matvec", multiply, (2, 1, 1), *as_factors(x1, x2, out, options.get("dtype")), out, **options
    )


@routine
def vecmat(x1: Any, x2: Any, /, out: Any = None, **options: Any) -> ClArray:
    """Conjugated vectors times matrices. Takes `dtype`, `casting`, `order` and `axes`."""

    def multiply(vectors: ClArray, matrices: ClArray, dtype: DType) -> ClArray:
        if matrices.ndim == 2:
            return products.matmul(vectors.conj(), matrices, dtype)
        return products.matmul(vectors.conj()[..., None, :], matrices, dtype)[..., 0, :]

    return _apply(
        "vecmat", multiply, (1, 2, 1), *as_factors(x1, x2, out, options.get("dtype")), out, **options
    )


def imatmul(target: ClArray, other: Any) -> ClArray:
    """`target @= other`."""
    if defers_to(other):
        return NotImplemented
    target, other = as_factors(target, other)
    if other.ndim < 2:
        raise ValueError("in-place matrix multiplication needs a second operand of at least two dimensions")
    return matmul(target, other, target)


def _apply(
    name: str,
    multiply: Callable[[ClArray, ClArray, DType], ClArray],
    cores: Cores,
    x1: ClArray,
    x2: ClArray,
    out: Any,
    *,
    axes: Any = None,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str | None = "K",
    subok: bool = True,
) -> ClArray:
    """Give `multiply` the operands with their core axes last, and put those of its result in their places."""
    if type(out) is tuple:
        if len(out) != 1:
            raise ValueError("the 'out' tuple must have exactly one entry")
        (out,) = out
    if out is not None:
        elementwise.check_writable(out)
    letter = orders.order_letter(order, default="K")
    if letter == "A":
        letter = "F" if x1._layout.f_contiguous and x2._layout.f_contiguous else "C"
    wanted = None if dtype is None else dtypes.canonical(dtype)
    given = x1.dtype, x2.dtype, None if out is None else out.dtype
    loop = precision.resolved(lambda *kinds: _loop_dtype(*kinds, wanted, casting), x1._storage.tape, *given)
    indices = _core_axes(name, axes, cores)
    x1, x2 = _core_last(name, x1, indices[0]), _core_last(name, x2, indices[1])
    if x1.shape[-1] != x2.shape[-cores[1]]:
        raise ValueError(f"{name}: the core dimensions of the shapes {x1.shape} and {x2.shape} do not match")
    tape = x1._storage.tape
    loop = precision.derived(loop, tape, x1, x2, out) if dtype is None else precision.on_device(loop, tape)
    result = multiply(x1, x2, loop)
    if out is None:
        if result._mode == SCALAR:
            return result
        return views.owning(views.in_order(moveaxis(result, range(-cores[2], 0), indices[2]), letter))
    target = _core_last(name, out, indices[2])
    is_core_equal = target.shape[target.ndim - cores[2] :] == result.shape[result.ndim - cores[2] :]
    if not (is_core_equal and layout.broadcasts_to(result.shape, target.shape)):
        raise ValueError(f"{name}: the output has shape {target.shape}, but the result has {result.shape}")
    basic.assign(target, result)
    return out


@functools.cache
def _loop_dtype(left: DType, right: DType, out: DType | None, wanted: DType | None, casting: Any) -> DType:
    # NumPy's products have no loop for bfloat16, so the rules are those of a product of two elements.
    rules = np.multiply if dtypes.bfloat16() in (left, right, wanted or left) else np.matmul
    found = rules.resolve_dtypes((left, right, out), signature=(None, None, wanted), casting=casting)
    return dtypes.canonical(found[2])


def _core_axes(name: str, axes: Any, cores: Cores) -> list[tuple[int, ...]]:
    if axes is None:
        return [tuple(range(-count, 0)) for count in cores]
    if not isinstance(axes, list):
        raise TypeError("axes should be a list")
    if len(axes) != 3:
        raise ValueError("axes should be a list with an entry for both inputs and the output")
    indices = [entry if isinstance(entry, tuple) else (entry,) for entry in axes]
    if tuple(map(len, indices)) != cores:
        raise np.exceptions.AxisError(f"{name}: the entries of axes must have the lengths {cores}")
    return indices


def _core_last(name: str, array: ClArray, core: tuple[int, ...]) -> ClArray:
    if array.ndim < len(core):
        raise ValueError(f"{name}: an array of shape {array.shape} does not have enough dimensions")
    return moveaxis(array, normalize_axis_tuple(core, array.ndim), range(-len(core), 0))
