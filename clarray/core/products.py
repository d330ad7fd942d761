"""The matrix product primitive: a sum of products over a space of batches, rows, columns and depth."""

from __future__ import annotations

import numpy as np

from clarray.codegen import spelling
from clarray.codegen.reducers import DOT, MATMUL
from clarray.codegen.scalar_ops import OPS
from clarray.codegen.type_rules import Loop
from clarray.core import conversion, elementwise, float_errors, precision, quantized_products, views
from clarray.core.array import SCALAR, WRITABLE, ClArray, wrap
from clarray.engine.operation import Argument, Operation
from clarray.engine.storage import CodedStorage
from clarray.engine.tape import Tape
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT32, INT64, DType
from clarray.spec.layout import Layout


def matmul(left: ClArray, right: ClArray, dtype: DType | None = None) -> ClArray:
    """`left @ right` by NumPy's rules for shapes, with both cast to `dtype` if that is given."""
    result = _product(left, right, dtype, False)
    if float_errors.in_force():
        float_errors.check_sum(result, lambda a, b: np.matmul(a, b, dtype=result.dtype), left, right)
    return result


def subtract_product(target: ClArray, left: ClArray, right: ClArray) -> None:
    """`target -= left @ right` for matrices of one dtype. All may share a storage, but not elements."""
    if abs(target.strides[-2]) < abs(target.strides[-1]):  # results are written row by row
        target, left, right = target.mT, right.mT, left.mT
    if left.shape[-1] == 1:
        target -= left * right
    else:
        target -= _product(left, right, None, True)


def _product(left: ClArray, right: ClArray, dtype: DType | None, avoids_update: bool) -> ClArray:
    tape = left._storage.tape
    key = (MATMUL, left._layout, right._layout, dtype, avoids_update)
    operation, result = tape.recipes.get(key) or tape.recipes.keep(key, _recipe(tape, *key[1:]))
    if result.size and operation.shape[-1] > 1:
        is_coded = tape.is_watchful and any(isinstance(x._storage, CodedStorage) for x in (left, right))
        if is_coded and (special := quantized_products.matmul(left, right, result.dtype)) is not None:
            return special
        storage = tape.record(operation, (left, right), ())
    elif result.size and operation.shape[-1]:
        pairs = zip((left, right), operation.arguments, strict=True)
        factors = [views.view_of(x, argument.layout)[..., 0] for x, argument in pairs if argument.layout]
        loop = Loop(OPS["multiply"], (result.dtype, result.dtype), result.dtype)
        terms = elementwise.apply(elementwise.given_loop, factors, loop, operation.result)
        storage = (terms + 0 if result.dtype.kind in "fc" else terms)._storage  # a sum is never -0.0
    else:
        storage = conversion.filled(result, 0, tape)._storage
    return wrap(storage, result, 0, WRITABLE if result.shape else SCALAR)


def _recipe(
    tape: Tape, left: Layout, right: Layout, dtype: DType | None, avoids_update: bool
) -> tuple[Operation, Layout]:
    """The operation, and its result without the axes that stand for a vector's missing one."""
    if not (left.shape and right.shape):
        raise ValueError(f"matmul: operands need a dimension, but have shapes {left.shape} and {right.shape}")
    if dtype is None:
        dtype = precision.on_device(np.promote_types(left.dtype, right.dtype), tape, asked=False)
    first = _with_axes(left, (-2, None, -1) if len(left.shape) > 1 else (None, None, -1))
    second = _with_axes(right, (None, -1, -2) if len(right.shape) > 1 else (None, None, -1))
    if (depth := first.shape[-1]) != second.shape[-1]:
        raise ValueError(
            f"matmul: shapes {left.shape} and {right.shape} are not aligned: their inner lengths differ"
        )
    batch = layout.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    shape = (*batch, first.shape[-3], second.shape[-2], depth)
    operation = Operation(
        "reduce",
        MATMUL if min(shape[-3:]) > 1 else DOT,
        (Argument(dtype, first), Argument(dtype, second)),
        _summed_as(dtype, depth),
        layout.dense(shape[:-1], dtype),
        shape=shape,
        axes=(len(shape) - 1,),
        avoids_update=avoids_update,
    )
    columns = right.shape[-1:] if len(right.shape) > 1 else ()
    return operation, layout.dense((*batch, *left.shape[-2:-1], *columns), dtype)


def _with_axes(view: Layout, axes: tuple[int | None, ...]) -> Layout:
    """The batch axes of `view`, and then `axes`, where None is a new one."""
    shape = (*view.shape[:-2], *(1 if axis is None else view.shape[axis] for axis in axes))
    strides = (*view.strides[:-2], *(0 if axis is None else view.strides[axis] for axis in axes))
    return layout.strided(shape, view.dtype, strides)


def _summed_as(dtype: DType, depth: int) -> DType:
    """Narrow integers wrap when the sum is cast back, and booleans are counted."""
    if dtype.kind in "biu" and dtype.itemsize < 4:
        return INT64 if dtype == BOOL and depth >= 2**32 else INT32
    return spelling.held_as(dtype)
