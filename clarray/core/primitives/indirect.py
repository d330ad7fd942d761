"""The gather and scatter primitives: maps whose source or target is picked by an array of indices.

An index counts elements from where the view itself would put the element. Nothing is checked here:
a gather outside the storage gives 0, and a scatter outside it is dropped.
"""

from __future__ import annotations

from typing import Any, Literal

from clarray.codegen.library import scatter as ordered
from clarray.core import elementwise, scalars, views
from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.core.primitives import calls
from clarray.engine.storage import QuantizedStorage
from clarray.ir.operation import GATHER, Argument, Operation
from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType
from clarray.spec.features import WIDE_ATOMICS
from clarray.spec.layout import Layout

Combine = Literal["set", "max", "add"]


def index_dtype(array: ClArray) -> DType:
    """A dtype that holds any index into the storage of `array`, and into `array`, which may be larger."""
    return dtypes.index_dtype(array._storage.value.layout.nbytes // array.itemsize, array.size)


def counting_dtype(array: ClArray) -> DType:
    """A dtype that holds the number of any element of `array`."""
    return dtypes.index_dtype(array.size)


def nowhere(dtype: DType) -> int:
    """An index that is outside every storage that `dtype` is the index dtype of."""
    return -(1 << 8 * dtype.itemsize - 2)


def anchored(array: ClArray) -> ClArray:
    """The first element of `array`, without dimensions: what flat indices count from."""
    return views.view_of(array, layout.dense((), array.dtype))


def gather(source: ClArray, indices: ClArray, like: Layout | None = None) -> ClArray:
    """`source` and `indices` are broadcast together. The result is in C order, or laid out `like` that."""
    tape = source._storage.tape
    key = ("gather", source._layout, indices._layout, like)
    if (operation := tape.checked.get(key)) is None:
        result = like or layout.dense(layout.broadcast_shapes(source.shape, indices.shape), source.dtype)
        arguments = (Argument(source.dtype, source._layout), Argument(indices.dtype, indices._layout))
        operation = tape.checked.keep(key, Operation("map", GATHER, arguments, source.dtype, result))
    if not (operation.result.size and source._storage.value.layout.nbytes):
        return elementwise.filled(operation.result, 0, tape)
    return wrap(tape.record(operation, (source, indices), ()), operation.result, 0, WRITABLE)


def steps_along(a: ClArray, axis: int, indices: ClArray) -> ClArray:
    """Indices into one axis of `a`, as places that broadcast along the axes after it."""
    column = views.reshape(indices, indices.shape + (1,) * (a.ndim - axis - 1))
    return column.astype(index_dtype(a), copy=False) * (a.strides[axis] // a.itemsize)


def taken(a: ClArray, axis: int, indices: ClArray) -> ClArray:
    """`take`, for indices that are known to be good."""
    strides = (*a.strides[:axis], *[0] * indices.ndim, *a.strides[axis + 1 :])
    first = layout.strided((*a.shape[:axis], *[1] * indices.ndim, *a.shape[axis + 1 :]), a.dtype, strides)
    return gather(views.view_of(a, first), steps_along(a, axis, indices))


def arranged(values: ClArray, indices: ClArray, length: int) -> ClArray:
    """A new 1-D array, to each element of which exactly one value goes. It is allocated when it is run."""
    tape = values._storage.tape
    key = ("arranged", values._layout, indices._layout, length)
    if (operation := tape.checked.get(key)) is None:
        arguments = (Argument(values.dtype, values._layout), Argument(indices.dtype, indices._layout))
        line, shape = (
            layout.dense((length,), values.dtype),
            layout.broadcast_shapes(values.shape, indices.shape),
        )
        operation = Operation("map", OPS["copy"], arguments, values.dtype, line, shape=shape, scatters="set")
        tape.checked.keep(key, operation)
    return wrap(tape.record(operation, (values, indices), ()), operation.result, 0, WRITABLE)


def scatter(target: ClArray, indices: ClArray, values: Any, combine: Combine = "set") -> None:
    """Write an array or a scalar. All three are broadcast together.

    With "set", no two different values may go to one index. "max" is atomic for 32-bit integers, and
    "add" where `adds_atomically` says so.
    """
    elementwise.check_writable(target)
    storage, tape = target._storage, target._storage.tape
    if isinstance(storage, QuantizedStorage):
        given = (
            values
            if type(values) is ClArray
            else elementwise.filled(layout.dense((), target.dtype), values, tape)
        )
        storage.write(target, given, indices)
        return
    # An operand that shares the target's memory is read before anything is written.
    arrays = [x.copy("K") if x._storage is storage else x for x in (values, indices) if type(x) is ClArray]
    kind: Any = arrays[0]._layout if len(arrays) == 2 else type(values)
    key = ("scatter", target._layout, arrays[-1]._layout, kind, combine)
    if (operation := tape.checked.get(key)) is None:
        shape = layout.broadcast_shapes(target.shape, *(x.shape for x in arrays))
        view = layout.strided(shape, target.dtype, target._layout.broadcast_strides(shape))
        source = Argument(target.dtype, kind if isinstance(kind, Layout) else None)
        arguments = (source, Argument(indices.dtype, arrays[-1]._layout))
        operation = Operation(
            "map", OPS["copy"], arguments, target.dtype, view, is_update=True, scatters=combine
        )
        tape.checked.keep(key, operation)
    numbers = () if isinstance(kind, Layout) else (scalars.converter(kind, target.dtype)(values),)
    if operation.result.size and storage.value.layout.nbytes:
        tape.record(operation, [*arrays, target], numbers, storage)


def adds_atomically(target: ClArray) -> bool:
    has_wide = WIDE_ATOMICS in target._storage.tape.features.extensions
    return target.dtype.kind in "iu" and (target.itemsize == 4 or (target.itemsize == 8 and has_wide))


def can_scatter_in_order(target: ClArray) -> bool:
    storage = target._storage
    return storage.tape.features.is_sequential and not isinstance(storage, QuantizedStorage)


def scatter_in_order(first: ClArray, indices: ClArray, values: ClArray, op: ScalarOp | None = None) -> None:
    """Write each value in turn, or combine it by `op` in its own dtype with the element that is there.

    Indices count from the element `first`, and may repeat. The values broadcast to them.
    """
    elementwise.check_writable(first)
    span = first._storage.value.layout.nbytes // first.itemsize
    if not (indices.size and span):
        return
    is_single = not any(values.strides) or values.size == 1
    values = anchored(values) if is_single else views.broadcast_to(values, indices.shape)
    # An operand that shares the target's memory is read before anything is written.
    inputs = [x.copy() if x._storage is first._storage else views.packed(x) for x in (indices, values)]
    problem = (op, first.dtype, span, indices.dtype, indices.size, values.dtype, is_single)
    calls.run(
        ordered.candidates,
        problem,
        [first, *inputs],
        [first._offset // first.itemsize],
        [0],
        software=op is None,
    )
