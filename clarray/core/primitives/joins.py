"""The join primitive: a new array made of other arrays, each of which lies somewhere in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from clarray.core import conversion, elementwise, scalars, views
from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.engine.tape.recorder import Tape
from clarray.ir.index import Border
from clarray.ir.operation import JOIN, Argument, Operation
from clarray.spec import layout
from clarray.spec.layout import Layout, Shape

_MOST_PARTS = 12
_FEWEST_MERGED, _MOST_CHANNELS = 1 << 16, 7
_INSIDE: Border = "inside"

#: An array, where it starts along each axis of the result, and what it gives beyond its ends.
Part = tuple[ClArray, Shape, Border]


def join(parts: Sequence[Part], like: Layout, tape: Tape, fill: Any = None) -> ClArray:
    """Each element is that of the last part that has one there, or else the scalar `fill`.

    Without `fill`, the parts must leave no gap. They are cast to the dtype of the dense layout `like`.
    """
    if like.size >= _FEWEST_MERGED and tape.features.is_cpu and _keeps_pixels_whole(parts, like):
        return _with_channels_merged(parts, like, tape, fill)
    return _joined(parts, like, tape, fill)


def _joined(parts: Sequence[Part], like: Layout, tape: Tape, fill: Any) -> ClArray:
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


def _keeps_pixels_whole(parts: Sequence[Part], like: Layout) -> bool:
    """Whether it joins images of small integers side by side, which a CPU would move a channel at a time."""
    shape = like.shape
    if not (
        len(shape) > 2 and 1 < shape[-1] <= _MOST_CHANNELS and like.dtype.itemsize <= 2 and like.c_contiguous
    ):
        return False
    are_whole = all(
        x.shape[-1] == shape[-1] and not corner[-1] and x.size and x.strides[-2] == shape[-1] * x.strides[-1]
        for x, corner, _ in parts
    )
    is_across = any(corner[-2] or x.shape[-2] != shape[-2] for x, corner, _ in parts)
    return are_whole and is_across and all(border in (_INSIDE, "wrap") for _, _, border in parts)


def _with_channels_merged(parts: Sequence[Part], like: Layout, tape: Tape, fill: Any) -> ClArray:
    """The same join with each row of pixels as one axis."""
    *outer, width, channels = like.shape
    merged = [
        (views.reshape(x, (*x.shape[:-2], -1)), (*at[:-2], at[-2] * channels), own) for x, at, own in parts
    ]
    rows = _joined(merged, layout.dense((*outer, width * channels), like.dtype), tape, fill)
    return wrap(rows._storage, like, 0, WRITABLE)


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
