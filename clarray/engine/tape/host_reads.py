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
from clarray.runtime.transfers import Transfers
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType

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
_EXACT: dict[Any, Callable[..., Any]] = {
    OPS[name]: getattr(operator, own) for name, own in (_COMPARISONS | _ARITHMETIC).items()
} | {OPS["copy"]: lambda number: number}
#: By a dtype's identity, since its hash is slow: how to unpack an element, and its range.
_TYPES = {
    id(dtype): (struct.Struct(dtype.char).unpack_from, dtypes.lowest(dtype), dtypes.highest(dtype))
    for dtype in dtypes.SUPPORTED
    if dtype.kind != "c" and dtype not in dtypes.HALVES
}
_CONSTANTS = {
    id(dtype): Operation("map", OPS["copy"], (Argument(dtype),), dtype, layout.dense((), dtype))
    for dtype in dtypes.SUPPORTED
}
_SINGLE = struct.Struct("f")
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_SMALLEST_SINGLE = float(np.finfo(np.float32).smallest_normal)


def number(value: Value, dtype: DType, offset: int, transfers: Transfers, depth: int) -> Any:
    """An element as a Python number, or None if the device must compute it."""
    if id(dtype) not in _TYPES:
        return None
    if value.block is not None:
        return _fetched(value, dtype, offset, transfers)
    operation = value.operation
    function = _EXACT.get(operation.function)
    if function is None or operation.shape or operation.is_update or value.layout.dtype is not dtype:
        return None
    if depth > _DEEPEST or operation.scatters:
        return None
    operands, inputs, scalars = [], 0, 0
    for argument in operation.arguments:
        if argument.layout is None:
            found = value.scalars[scalars]
            scalars += 1
        elif argument.role != "plain":
            return None
        else:
            own = value.offsets[inputs] if value.offsets else 0
            found = number(value.inputs[inputs], argument.layout.dtype, own, transfers, depth + 1)
            inputs += 1
        if found is None or (found := _cast(found, argument.dtype)) is None:
            return None
        operands.append(found)
    result = _cast(function(*operands), operation.dtype)
    if result is None or (result := _cast(result, dtype)) is None:
        return None
    # As a constant it keeps no array alive. It has been read, so nothing is lost if it is dropped.
    if result == result:  # a NaN could lose its bits
        value.operation, value.inputs, value.offsets, value.scalars = (
            _CONSTANTS[id(dtype)],
            (),
            None,
            (result,),
        )
    value.flags |= SPARED
    return result


def _cast(found: Any, dtype: DType) -> Any:
    """None where that needs the device's own rules."""
    if (known := _TYPES.get(id(dtype))) is None:
        return None
    if dtype is dtypes.FLOAT64:
        return float(found)
    if dtype is dtypes.BOOL:
        return bool(found)
    if dtype is not dtypes.FLOAT32:
        return int(found) if type(found) is not float and known[1] <= found <= known[2] else None
    # A sum or a product of singles may be rounded to a double first. A large integer may not.
    most = _LARGEST_SINGLE if type(found) is float else 1 << 53
    return (
        _SINGLE.unpack(_SINGLE.pack(found))[0]
        if not found or _SMALLEST_SINGLE <= abs(found) <= most
        else None
    )


def _fetched(value: Value, dtype: DType, offset: int, transfers: Transfers) -> Any:
    """The first read of a version fetches one element, and later ones a page."""
    assert value.block is not None
    if (notes := value.notes) is None:
        notes = value.notes = {}
    start, pages = offset - offset % _PAGE, notes.get(_PAGE)
    if pages is None or (page := pages.get(start)) is None:
        if pages is None:
            start, size = offset, dtype.itemsize
        else:
            size = min(_PAGE, value.layout.nbytes - start)
        page = np.empty(size, np.uint8)
        transfers.download(page, value.block.buffer, start)
        if pages is None or len(pages) >= _MOST_PAGES:
            notes[_PAGE] = {}
        else:
            pages[start] = page = page.tobytes()
    return _TYPES[id(dtype)][0](page, offset - start)[0]
