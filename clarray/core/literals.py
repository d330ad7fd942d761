"""A vector or a matrix that is written out from results without dimensions, as a small system's rates are."""

from __future__ import annotations

from typing import Any

from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.engine.tape.recorder import Tape
from clarray.ir.operation import JOIN, Argument, Operation
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT64
from clarray.spec.layout import Layout

_MOST_ELEMENTS = 12
_DOUBLE = layout.dense((), FLOAT64)
_CONSTANT = Operation("map", OPS["copy"], (Argument(FLOAT64),), FLOAT64, _DOUBLE)


def array_of(data: Any, tape: Tape | None) -> ClArray | None:
    """One join, if `data` has a few such results of one dtype, or doubles and numbers; else None."""
    if type(data) not in (list, tuple) or not 0 < len(data) <= _MOST_ELEMENTS:
        return None
    items, columns = list(data), 0
    if type(data[0]) in (list, tuple):
        items, columns = [], len(data[0])
        for row in data:
            if type(row) not in (list, tuple) or len(row) != columns or len(items) + columns > _MOST_ELEMENTS:
                return None
            items += row
    first, has_numbers = None, False
    for item in items:
        if type(item) is ClArray:
            array = item
            if array._layout.shape or (first is not None and array._layout is not first._layout):
                return None
            first = array
        elif type(item) is float or (type(item) is int and -(2**53) < item < 2**53):
            has_numbers = True
        else:
            return None
    if first is None or len(items) < 2 or (has_numbers and first._layout.dtype is not FLOAT64):
        return None
    own = first._storage.tape if tape is None else tape
    for at in range(len(items) if has_numbers else 0):
        if type(items[at]) is not ClArray:
            items[at] = wrap(own.record(_CONSTANT, (), (float(items[at]),)), _DOUBLE, 0, WRITABLE)
    known = own.memo.get(JOIN, first._layout, len(items), columns)
    if known is None:
        known = own.memo.keep(
            JOIN, first._layout, len(items), columns, _joining(first._layout, len(items), columns)
        )
    operation, result = known
    return wrap(own.record(operation, items, ()), result, 0, WRITABLE)


def _joining(element: Layout, count: int, columns: int) -> tuple[Operation, Layout]:
    dtype = element.dtype
    part, row = layout.dense((1,), dtype), layout.dense((count,), dtype)
    arguments = tuple(Argument(dtype, part, window=((at, "inside"),)) for at in range(count))
    shape = (count // columns, columns) if columns else (count,)
    return Operation("map", JOIN, arguments, dtype, row), layout.dense(shape, dtype)
