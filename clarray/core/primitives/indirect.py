"""The gather and scatter primitives: maps whose source or target is moved by an array of places.

A place counts elements from where the view itself would put the element. Nothing is checked here:
a gather outside the storage gives 0, and a scatter outside it is dropped.
"""

from __future__ import annotations

from typing import Any, Literal

from clarray.core import elementwise, scalars, views
from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.engine.storage import CodedStorage
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import layout
from clarray.spec.dtypes import INT32, INT64, DType
from clarray.spec.layout import Layout

Combine = Literal["set", "max", "add"]


def place_dtype(array: ClArray) -> DType:
    """A dtype that holds any place in the storage of `array`, and any index into it, which may be larger."""
    return INT32 if max(array._storage.value.layout.nbytes // array.itemsize, array.size) < 2**30 else INT64


def nowhere(dtype: DType) -> int:
    """A place that is outside every storage that `dtype` is the place dtype of."""
    return -(1 << 8 * dtype.itemsize - 2)


def anchored(array: ClArray) -> ClArray:
    """The first element of `array`, without dimensions: what flat places count from."""
    return views.view_of(array, layout.dense((), array.dtype))


def gather(source: ClArray, places: ClArray, like: Layout | None = None) -> ClArray:
    """`source` and `places` are broadcast together. The result is in C order, or laid out `like` that."""
    tape = source._storage.tape
    key = ("gather", source._layout, places._layout, like)
    if (operation := tape.recipes.get(key)) is None:
        result = like or layout.dense(layout.broadcast_shapes(source.shape, places.shape), source.dtype)
        arguments = (
            Argument(source.dtype, source._layout, "indirect"),
            Argument(places.dtype, places._layout),
        )
        operation = tape.recipes.keep(key, Operation("map", OPS["copy"], arguments, source.dtype, result))
    if not (operation.result.size and source._storage.value.layout.nbytes):
        return elementwise.filled(operation.result, 0, tape)
    return wrap(tape.record(operation, (source, places), ()), operation.result, 0, WRITABLE)


def arranged(values: ClArray, places: ClArray, length: int) -> ClArray:
    """A new line, of which each element is the place of exactly one value. It is allocated when it is run."""
    tape = values._storage.tape
    key = ("arranged", values._layout, places._layout, length)
    if (operation := tape.recipes.get(key)) is None:
        arguments = (Argument(values.dtype, values._layout), Argument(places.dtype, places._layout))
        line, shape = (
            layout.dense((length,), values.dtype),
            layout.broadcast_shapes(values.shape, places.shape),
        )
        operation = Operation("map", OPS["copy"], arguments, values.dtype, line, shape=shape, scatters="set")
        tape.recipes.keep(key, operation)
    return wrap(tape.record(operation, (values, places), ()), operation.result, 0, WRITABLE)


def scatter(target: ClArray, places: ClArray, values: Any, combine: Combine = "set") -> None:
    """Write an array or a scalar. All three are broadcast together.

    With "set", no two different values may go to one place. "max" and "add" are atomic, for 32-bit integers.
    """
    elementwise.check_writable(target)
    storage, tape = target._storage, target._storage.tape
    if isinstance(storage, CodedStorage):
        given = (
            values
            if type(values) is ClArray
            else elementwise.filled(layout.dense((), target.dtype), values, tape)
        )
        storage.write(target, given, places)
        return
    # An operand that shares the target's memory is read before anything is written.
    arrays = [x.copy("K") if x._storage is storage else x for x in (values, places) if type(x) is ClArray]
    kind: Any = arrays[0]._layout if len(arrays) == 2 else type(values)
    key = ("scatter", target._layout, arrays[-1]._layout, kind, combine)
    if (operation := tape.recipes.get(key)) is None:
        shape = layout.broadcast_shapes(target.shape, *(x.shape for x in arrays))
        view = layout.strided(shape, target.dtype, target._layout.broadcast_strides(shape))
        source = Argument(target.dtype, kind if isinstance(kind, Layout) else None)
        arguments = (source, Argument(places.dtype, arrays[-1]._layout))
        operation = Operation(
            "map", OPS["copy"], arguments, target.dtype, view, is_update=True, scatters=combine
        )
        tape.recipes.keep(key, operation)
    numbers = () if isinstance(kind, Layout) else (scalars.converter(kind, target.dtype)(values),)
    if operation.result.size and storage.value.layout.nbytes:
        tape.record(operation, [*arrays, target], numbers, storage)
