"""Bounds on an array of integers that follow from the work which makes it. They spare an index its check."""

import functools
import math
from collections.abc import Callable
from typing import Any

from clarray.engine import effects
from clarray.engine.storage import Value
from clarray.ir.operation import GATHER, JOIN
from clarray.ir.ops.reducers import IndexReducer
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes
from clarray.spec.dtypes import DType

#: The least and the greatest value that an element may have.
Range = tuple[int, int]

_DEEPEST = 12


def _hull(*ranges: Range) -> Range:
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def _sum(a: Range, b: Range) -> Range:
    return a[0] + b[0], a[1] + b[1]


def _product(a: Range, b: Range) -> Range:
    corners = [x * y for x in a for y in b]
    return min(corners), max(corners)


def _masked(a: Range, b: Range) -> Range | None:
    highs = [high for low, high in (a, b) if low >= 0]
    return (0, min(highs)) if highs else None


_BY_NAME: dict[str, Callable[..., Range | None]] = {
    "copy": _hull,
    "add": _sum,
    "subtract": lambda a, b: _sum(a, (-b[1], -b[0])),
    "multiply": _product,
    "remainder": lambda a, b: (0, b[1] - 1) if b[0] > 0 else None,
    "floor_divide": lambda a, b: _hull(*((a[0] // d, a[1] // d) for d in b)) if b[0] > 0 else None,
    "bitwise_and": _masked,
    "minimum": lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
    "maximum": lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
    "where": lambda _, a, b: _hull(a, b),
    "ramp": lambda first, step, _, number: _sum(first, _product(number, step)),
}
_RULES: dict[Any, Callable[..., Range | None]] = {OPS[name]: rule for name, rule in _BY_NAME.items()}
_RULES[JOIN] = _hull
_RULES[GATHER] = lambda source, _: _hull(source, (0, 0))  # outside its source it gives 0


def known(value: Value, dtype: DType, depth: int = 0) -> Range:
    """Of all of a version, read as `dtype`. What is found stays with it, also once it has been computed."""
    effects.note()
    if value.layout.dtype != dtype or dtype.kind not in "iu":
        return _as(None, dtype)
    if value.notes and (found := value.notes.get(known)):
        return found
    if value.block is not None or not value.layout.size or depth > _DEEPEST:
        return _as(None, dtype)
    note(value, found := _as(_derived(value, depth), dtype))
    return found


def note(value: Value, found: Range) -> None:
    if value.notes is None:
        value.notes = {}
    value.notes[known] = found


def _derived(entry: Value, depth: int) -> Range | None:
    operation = entry.operation
    if isinstance(operation.function, IndexReducer):
        return 0, math.prod(operation.shape[axis] for axis in operation.axes) - 1
    if (
        operation.kind != "map"
        or operation.is_update
        or operation.scatters
        or operation.dtype.kind not in "iu"
    ):
        return None
    if type(operation.function) is not type(JOIN) or (rule := _RULES.get(operation.function)) is None:
        return None
    inputs, scalars, operands = iter(entry.inputs), iter(entry.scalars), []
    for operand in operation.operands:
        dtype, view, _ = operand
        if view is None:
            number = next(scalars)
            found: Range | None = (int(number), int(number)) if dtype.kind in "biu" else None
        elif operand is operation.position:
            found = 0, view.size - 1
        else:
            source = next(inputs)
            found = known(source, view.dtype, depth + 1) if view.dtype.kind in "biu" else None
        operands.append(_as(found, dtype if dtype.kind in "biu" else operation.dtype))
    return _as(rule(*operands), operation.dtype)


@functools.cache
def _whole(dtype: DType) -> Range:
    return int(dtypes.lowest(dtype)), int(dtypes.highest(dtype))


def _as(found: Range | None, dtype: DType) -> Range:
    """After a cast to `dtype`, which wraps what does not fit."""
    low, high = _whole(dtype)
    return found if found and low <= found[0] and found[1] <= high else (low, high)
