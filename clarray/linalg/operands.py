"""The checks and conversions that the functions of `linalg` start with, and their new arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from numpy.linalg import LinAlgError as LinAlgError

from clarray.core import conversion, elementwise, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.routines.operands import default_float, promoted
from clarray.spec import layout
from clarray.spec.dtypes import DType, is_half, kind_of
from clarray.spec.layout import Layout, Shape


def as_arrays(*operands: Any) -> list[ClArray]:
    """Host data goes to the device of the first array among `operands`."""
    return [conversion.as_array_beside(operand, *operands) for operand in operands]


def require_matrix(*arrays: ClArray) -> None:
    for array in arrays:
        if array.ndim != 2:
            raise LinAlgError(f"expected one matrix, but the array has the shape {array.shape}")


def require_stacked(*arrays: ClArray) -> None:
    for array in arrays:
        if array.ndim < 2:
            raise LinAlgError(f"expected at least two dimensions, but the array has the shape {array.shape}")


def require_square(*arrays: ClArray) -> None:
    require_stacked(*arrays)
    for array in arrays:
        if array.shape[-1] != array.shape[-2]:
            raise LinAlgError(f"the last two dimensions must be square, but the shape is {array.shape}")


def common_dtype(*arrays: ClArray) -> DType:
    """The dtype in which a factorisation works. Integers count as the device's default float."""
    if any(is_half(dtype := array.dtype) for array in arrays):
        raise TypeError(f"array type {dtype} is unsupported in linalg")
    return promoted(
        arrays[0],
        *(array.dtype if kind_of(array.dtype) in "fc" else default_float(array) for array in arrays),
    )


def stacked(matrices: ClArray, dtype: DType, batch: Shape | None = None) -> ClArray:
    """The matrices, broadcast to a `batch`, along one axis: a view if possible."""
    if matrices.dtype != dtype:
        matrices = views.astype(matrices, dtype, "C")
    if batch is not None and batch != matrices.shape[:-2]:
        matrices = views.broadcast_to(matrices, (*batch, *matrices.shape[-2:]))
    return views.reshape(views.in_memory(matrices), (math.prod(matrices.shape[:-2]), *matrices.shape[-2:]))


def unstacked(stack: ClArray, shape: Sequence[int]) -> ClArray:
    """A new result with the caller's axes again."""
    return views.owning(views.reshape(stack, shape))


def empty(shape: Shape, dtype: DType, beside: ClArray) -> ClArray:
    return conversion.new(layout.dense(shape, dtype), beside._storage.tape)


def filled(shape: Shape, value: int, dtype: DType, beside: ClArray) -> ClArray:
    return elementwise.filled(layout.dense(shape, dtype), value, beside._storage.tape)


def adjoint(matrices: ClArray) -> ClArray:
    """The conjugate transposes. For real matrices that is a view."""
    return matrices.mT.conj()


def change(
    family: Callable[..., Any], problem: tuple[Any, ...], tensors: Sequence[ClArray | Layout], *updated: int
) -> list[ClArray]:
    """A call that works in place. It starts at once, so the device is busy while the next is recorded."""
    return calls.run(family, problem, tensors, (), updated, is_urgent=True)
