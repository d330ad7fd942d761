"""Reads single numbers without running the tape, as `if x[i] < 0.5` and `y[ends[i] :]` do in a loop.

A version of an array never changes, so the pages that were fetched of it stay valid. Exact arithmetic on
what they hold is done here, and gives what the device would.
"""

import operator
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.engine.storage import SPARED, Value
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops.scalar_ops import OPS
from clarray.runtime.device import Device
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, FLOAT32, FLOAT64, INT64, DType

_PAGE = 4096
_MOST_PAGES = 64
_DEEPEST = 4

_COMPARISONS = {
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "equal": "eq",
    "not_equal": "ne",
}
_ARITHMETIC = {"add": "add", "subtract": "sub", "multiply": "mul", "negative": "neg", "absolute": "abs"}
_same: Any = object()
_EXACT: dict[Any, Callable[..., Any]] = {
    OPS[name]: getattr(operator, own) for name, own in (_COMPARISONS | _ARITHMETIC).items()
} | {OPS["copy"]: _same}
_SINGLE = struct.Struct("f")
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_SMALLEST_SINGLE = float(np.finfo(np.float32).smallest_normal)


class _Type:
    __slots__ = ("constant", "highest", "lowest", "unpack")

    def __init__(self, dtype: DType) -> None:
        self.unpack = struct.Struct(dtype.char).unpack_from
        self.lowest, self.highest = dtypes.lowest(dtype), dtypes.highest(dtype)
        self.constant = Operation("map", OPS["copy"], (Argument(dtype),), dtype, layout.dense((), dtype))


_TYPES = {
    dtype: _Type(dtype) for dtype in dtypes.SUPPORTED if dtype.kind != "c" and not dtypes.is_half(dtype)
}
_DOUBLE, _TRUTH, _LONG = _TYPES[FLOAT64], _TYPES[BOOL], _TYPES[INT64]


def _type_of(dtype: DType) -> _Type | None:
    """The hash of a dtype is slow."""
    return (
        _DOUBLE
        if dtype is FLOAT64
        else _TRUTH
        if dtype is BOOL
        else _LONG
        if dtype is INT64
        else _TYPES.get(dtype)
    )


def number(value: Value, dtype: DType, offset: int, device: Device, depth: int) -> Any:
    """An element as a Python number, or None if the device must compute it."""
    known = _type_of(dtype)
    if known is None:
        return None
    if value.block is not None:
        return _fetched(value, dtype, known, offset, device)
    operation = value.operation
    if operation.shape or operation.is_update or value.layout.dtype is not dtype or depth > _DEEPEST:
        return None
    if operation is known.constant:
        return _cast(value.scalars[0], dtype)
    function = _EXACT.get(operation.function)
    if function is None or operation.scatters or operation.position is not None:
        return None
    first, found, inputs = None, None, 0
    for at in range(len(operation.arguments)):
        first = found
        wanted, view, _ = operation.arguments[at]
        if view is None:
            found = value.scalars[at - inputs]
        else:
            own = 0 if value.offsets is None else value.offsets[inputs]
            found = number(value.inputs[inputs], view.dtype, own, device, depth + 1)
            inputs += 1
        if found is None or (found := _cast(found, wanted)) is None:
            return None
    if function is not _same:
        found = function(found) if first is None else function(first, found)
    found = _cast(found, operation.dtype)
    if found is None or (found := _cast(found, dtype)) is None:
        return None
    # As a constant it keeps no array alive. It has been read, so nothing is lost if it is dropped.
    if found == found:  # a NaN could lose its bits
        value.operation, value.inputs, value.offsets, value.scalars = known.constant, (), None, (found,)
    value.flags |= SPARED
    return found


def _cast(found: Any, dtype: DType) -> Any:
    """None where that needs the device's own rules."""
    if dtype is FLOAT64:
        return found if type(found) is float else float(found)
    if dtype is BOOL:
        return bool(found)
    if (known := _type_of(dtype)) is None:
        return None
    if dtype is not FLOAT32:
        return int(found) if type(found) is not float and known.lowest <= found <= known.highest else None
    # A sum or a product of singles may be rounded to a double first. A large integer may not.
    most = _LARGEST_SINGLE if type(found) is float else 1 << 53
    return (
        _SINGLE.unpack(_SINGLE.pack(found))[0]
        if not found or _SMALLEST_SINGLE <= abs(found) <= most
        else None
    )


def _fetched(value: Value, dtype: DType, known: _Type, offset: int, device: Device) -> Any:
    """The first read of a version fetches one element, and later ones a page."""
    assert value.block is not None
    if (notes := value.notes) is None:
        notes = value.notes = {}
    start, pages = offset - offset % _PAGE, notes.get(_Type)
    if pages is None or (page := pages.get(start)) is None:
        if pages is None:
            start, size = offset, dtype.itemsize
        else:
            size = min(_PAGE, value.layout.nbytes - start)
        page = np.empty(size, np.uint8)
        device._transfers.download(page, value.block.buffer, start)
        if pages is None or len(pages) >= _MOST_PAGES:
            notes[_Type] = {}
        else:
            pages[start] = page = page.tobytes()
    return known.unpack(page, offset - start)[0]
