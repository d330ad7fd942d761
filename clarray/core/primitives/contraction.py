"""The matrix product primitive: a sum of products over a space of batches, rows, columns and K."""

from __future__ import annotations

import numpy as np

from clarray.core import elementwise, precision, views
from clarray.core.array import SCALAR, WRITABLE, ClArray, wrap
from clarray.engine.tape.recorder import Tape
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops import spelling
from clarray.ir.ops.reducers import DOT, MATMUL
from clarray.ir.ops.scalar_ops import OPS
from clarray.ir.ops.type_rules import Loop
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT32, INT64, DType, kind_of
from clarray.spec.layout import Layout


def prepared(
    left: ClArray, right: ClArray, dtype: DType | None, avoids_update: bool = False
) -> tuple[Operation, Layout]:
    tape = left._storage.tape
    known = tape.memo.get(avoids_update, left._layout, right._layout, dtype)
    if known is None:
        known = _check(tape, left._layout, right._layout, dtype, avoids_update)
        tape.memo.keep(avoids_update, left._layout, right._layout, dtype, known)
    return known


def record(left: ClArray, right: ClArray, operation: Operation, result: Layout) -> ClArray:
    tape = left._storage.tape
    if result.size and operation.shape[-1] > 1:
        storage = tape.record_few(operation, left, right, None, (), None)
    elif result.size and operation.shape[-1]:
        pairs = zip((left, right), operation.arguments, strict=True)
        factors = [views.view_of(x, argument.layout)[..., 0] for x, argument in pairs if argument.layout]
        loop = Loop(OPS["multiply"], (result.dtype, result.dtype), result.dtype)
        terms = elementwise.apply(elementwise.given_loop, factors, loop, operation.result)
        storage = (terms + 0 if kind_of(result.dtype) in "fc" else terms)._storage  # a sum is never -0.0
    else:
        storage = elementwise.filled(result, 0, tape)._storage
    return wrap(storage, result, 0, WRITABLE if result.shape else SCALAR)


def _check(
    tape: Tape, left: Layout, right: Layout, dtype: DType | None, avoids_update: bool
) -> tuple[Operation, Layout]:
    """The operation, and its result without the axes that stand for a vector's missing one."""
    if not (left.shape and right.shape):
        raise ValueError(f"matmul: operands need a dimension, but have shapes {left.shape} and {right.shape}")
    if dtype is None:
        dtype = precision.derived(np.promote_types(left.dtype, right.dtype), tape, left, right)
    first = _with_axes(left, (-2, None, -1) if len(left.shape) > 1 else (None, None, -1))
    second = _with_axes(right, (None, -1, -2) if len(right.shape) > 1 else (None, None, -1))
    if (k := first.shape[-1]) != second.shape[-1]:
        raise ValueError(
            f"matmul: shapes {left.shape} and {right.shape} are not aligned: their inner lengths differ"
        )
    batch = layout.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    shape = (*batch, first.shape[-3], second.shape[-2], k)
    operation = Operation(
        "reduce",
        MATMUL if min(shape[-3:]) > 1 else DOT,
        (Argument(dtype, first), Argument(dtype, second)),
        _summed_as(dtype, k),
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


def _summed_as(dtype: DType, k: int) -> DType:
    """Narrow integers wrap when the sum is cast back, and booleans are counted."""
    if dtype.kind in "biu" and dtype.itemsize < 4:
        return INT64 if dtype == BOOL and k >= 2**32 else INT32
    return spelling.held_as(dtype)
