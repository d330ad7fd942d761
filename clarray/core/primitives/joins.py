"""The join primitive: a new array made of other arrays, each of which lies somewhere in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from clarray.core import conversion, elementwise, scalars
from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.engine.tape.recorder import Tape
from clarray.ir.index import Border
from clarray.ir.operation import JOIN, Argument, Operation
from clarray.spec import layout
from clarray.spec.layout import Layout, Shape

_MOST_PARTS = 12
_INSIDE: Border = "inside"

#: An array, where it starts along each axis of the result, and what it gives beyond its ends.
Part = tuple[ClArray, Shape, Border]


def join(parts: Sequence[Part], like: Layout, tape: Tape, fill: Any = None) -> ClArray:
    """Each element is that of the last part that has one there, or else the scalar `fill`.

    Without `fill`, the parts must leave no gap. They are cast to the dtype of the dense layout `like`.
    """
    key: list[Any] = [JOIN, like, fill is None]
    arrays = []
    for array, corner, border in parts:
        if array._layout.size:
            arrays.append(array := _as_dtype(array, like))
            key.append((array._layout, corner, border))
    if not (arrays and like.size):
        return elementwise.filled(like, 0 if fill is None else fill, tape)
    if (operation := tape.checked.get(frozen := tuple(key))) is None:
        if not _fits(len(arrays), like, tape):
            return _one_by_one(arrays, [corner for _, corner, _ in key[3:]], like, tape, fill)
        arguments = [] if fill is None else [Argument(like.dtype)]
        for view, corner, border in key[3:]:
            arguments.append(Argument(like.dtype, view, window=tuple((start, border) for start in corner)))
        operation = tape.checked.keep(frozen, Operation("map", JOIN, tuple(arguments), like.dtype, like))
    kind: Any = type(fill)
    numbers = () if fill is None else (scalars.converter(kind, like.dtype)(fill),)
    return wrap(tape.record(operation, arrays, numbers), like, 0, WRITABLE)


def in_a_row(arrays: Sequence[ClArray], axis: int, like: Layout) -> ClArray:
    """The arrays one after another along an axis."""
    parts, corner = [], [0] * len(like.shape)
    for array in arrays:
        parts.append((array, tuple(corner), _INSIDE))
        corner[axis] += array._layout.shape[axis]
    return join(parts, like, arrays[0]._storage.tape)


def _as_dtype(array: ClArray, like: Layout) -> ClArray:
    return array if array._layout.dtype is like.dtype else array.astype(like.dtype)


def _fits(count: int, like: Layout, tape: Tape) -> bool:
    """Whether one kernel has arguments enough for so many parts."""
    words = count * (4 + 3 * sum(n > 1 for n in like.shape))
    return count == 1 or (count <= _MOST_PARTS and 8 * words <= tape.features.max_parameter_size * 7 // 8)


def _one_by_one(
    arrays: Sequence[ClArray], corners: Sequence[Shape], like: Layout, tape: Tape, fill: Any
) -> ClArray:
    result = conversion.new(like, tape) if fill is None else elementwise.filled(like, fill, tape)
    for array, corner in zip(arrays, corners, strict=True):
        start = sum(map(int.__mul__, corner, like.strides))
        target = wrap(result._storage, layout.strided(array.shape, like.dtype, like.strides), start, WRITABLE)
        elementwise.apply_into(target, elementwise.copying, (array,))
    return result
