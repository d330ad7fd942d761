"""Between arrays and `TensorInfo`s: another meaning for a buffer, and the description of any view."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clarray.core import elementwise, precision, views
from clarray.core.array import READ_ONLY, WRITABLE, ClArray, wrap
from clarray.core.quantization import quantized
from clarray.engine.storage import Storage
from clarray.engine.tape import mapping
from clarray.spec import layout
from clarray.spec.dtypes import UINT8
from clarray.spec.quantization import Quantization
from clarray.spec.stored_types import is_packed, stored_type
from clarray.spec.tensor_info import TensorInfo


class _Walk(NamedTuple):
    """A view, as steps through the coordinates of a tensor."""

    start: tuple[int, ...]
    #: For each axis of the view: the tensor's axis and the step along it, or None if it stays in place.
    moves: tuple[tuple[int, int] | None, ...]

    def through(self, first: int, steps: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
        """Its offset and strides in an array that has these for the tensor."""
        offset = first + sum(at * step for at, step in zip(self.start, steps, strict=True))
        return offset, tuple(steps[move[0]] * move[1] if move else 0 for move in self.moves)


def decorate(source: ClArray, info: TensorInfo) -> ClArray:
    if not isinstance(info, TensorInfo):
        raise TypeError(f"decorate takes a TensorInfo, not {type(info).__name__}")
    (low, high), (start, end) = byte_bounds(source), info._byte_bounds()
    if info.size and (start < low or end > high):
        raise ValueError(
            f"the info spans bytes {start} to {end} of the buffer, but its source only {low} to {high}. "
            "An offset counts from the start of the buffer, as the source's `info.offset` does"
        )
    has_blocks = is_packed(info.dtype) and stored_type(info.dtype).limits is None
    steps = [stride for n, stride in zip(info.shape, info.strides, strict=True) if n > 1]
    if not has_blocks and any(Fraction(step) % info._itemsize for step in (info.offset, *steps)):
        raise ValueError(
            f"the offset {info.offset} and the strides {info.strides} are misaligned for {info.dtype}"
        )
    backing, mode = backing_of(source), WRITABLE if source._mode == WRITABLE and not has_blocks else READ_ONLY
    if info.quantization is not None or is_packed(info.dtype):
        storage = quantized.Quantized(backing, info)
        return wrap(storage, storage.value.layout, 0, mode, source)
    if not precision.holds(info.dtype, backing.tape):
        raise TypeError(f"{source.device.name} cannot view bytes as {info.dtype}")
    return wrap(backing, layout.strided(info.shape, info.dtype, info.strides), info.offset, mode, source)


def encoded(values: ClArray, info: TensorInfo) -> ClArray:
    """A new quantized array, in a buffer of its own."""
    tape = values._storage.tape
    result = decorate(elementwise.filled(layout.dense((info._byte_bounds()[1],), UINT8), 0, tape), info)
    assert isinstance(result._storage, quantized.Quantized)
    work = precision.derived(np.promote_types(values.dtype, result.dtype), tape, values, result)
    result._storage.write(result, values, work=work)
    return views.owning(result)


def backing_of(array: ClArray) -> Storage:
    """The storage that holds its bytes."""
    storage = array._storage
    return storage.backing if isinstance(storage, quantized.Quantized) else storage


def byte_bounds(array: ClArray) -> tuple[int, int]:
    """The part of its buffer that an array lies in."""
    storage = array._storage
    if not isinstance(storage, quantized.Quantized):
        return layout.byte_bounds(array._layout, array._offset)
    try:
        return codes_of(array, storage)._byte_bounds()
    except ValueError:
        return storage.info._byte_bounds()


def info_of(array: ClArray) -> TensorInfo:
    storage = array._storage
    if not isinstance(storage, quantized.Quantized):
        return TensorInfo(array.shape, array.dtype, array.strides, array._offset)
    if (array.shape, array.strides, array._offset) == (storage.info.shape, storage.value.layout.strides, 0):
        return storage.info
    codes = codes_of(array, storage)
    scales = storage.info.quantization if storage.axis is None else _scales_of(array, storage, storage.axis)
    if scales is not None and storage.axis is None and scales.axis is not None:
        scale, zero = (x.reshape(()) if hasattr(x, "shape") else x for x in (scales.scale, scales.zero_point))
        scales = Quantization._trusted(scale, zero, None, None, storage.stored)
    return TensorInfo(codes.shape, codes.dtype, codes.strides, codes.offset, scales)


def codes_of(array: ClArray, storage: quantized.Quantized) -> TensorInfo:
    """Where the stored values of a quantized view are."""
    real, stored = storage.value.layout, storage.stored
    walk = _walk(array, real, storage.steps)
    first, steps = walk.through(storage.first, storage.steps)
    if stored.limits is None and first % stored.block:
        raise _indescribable(array)
    strides: Any = [step * stored.itemsize for step in steps]
    offset: Any = storage.origin + first * stored.itemsize
    if stored.block == 1:
        strides, offset = map(int, strides), int(offset)
    return TensorInfo(array.shape, stored.spelled, list(strides), offset)


def _scales_of(array: ClArray, storage: quantized.Quantized, axis: int) -> Quantization:
    block = storage.quantization.block_size
    walk = _walk(array, storage.value.layout, storage.steps_in(storage.scale), axis if block else None)
    along = [own for own, move in enumerate(walk.moves) if move and move[0] == axis]
    if len(along) > 1 or (
        block and along and (walk.start[axis] % block or walk.moves[along[0]] != (axis, 1))
    ):
        raise _indescribable(array)
    new_axis = next(iter(along), 0 if block and array.ndim else None)
    new_block = None if not block or new_axis is None else block if along else 1
    walk = walk._replace(
        start=tuple(at // (block or 1) if a == axis else at for a, at in enumerate(walk.start))
    )

    def carried(table: Any) -> Any:
        if not getattr(table, "ndim", 0):
            return table
        shift, steps = walk.through(0, storage.steps_in(table))
        shape = [-(-n // (new_block or 1)) if own == new_axis else n for own, n in enumerate(array.shape)]
        kept = range(array.ndim) if new_block else along
        strides = tuple(steps[own] * table.itemsize for own in kept)
        view = layout.strided(tuple(shape[own] for own in kept), table.dtype, strides)
        return views.view_of(table, view, shift * table.itemsize)

    return Quantization._trusted(
        carried(storage.scale), carried(storage.zero), new_axis, new_block, storage.stored
    )


def _walk(array: ClArray, real: layout.Layout, steps: tuple[int, ...], apart: int | None = None) -> _Walk:
    """Neighbouring axes of `real` count as one where `steps` walk them so, but for the axis `apart`."""
    runs: list[tuple[int, int]] = []  # the innermost axis of each, and its length
    for axis in sorted((a for a, n in enumerate(real.shape) if n > 1), key=real.strides.__getitem__):
        is_free = bool(runs) and apart not in (axis, runs[-1][0])
        if is_free and steps[axis] == steps[runs[-1][0]] * runs[-1][1]:
            runs[-1] = runs[-1][0], runs[-1][1] * real.shape[axis]
        else:
            runs.append((axis, real.shape[axis]))
    start = dict.fromkeys(range(len(real.shape)), 0)
    start |= {axis: array._offset // real.strides[axis] % n for axis, n in runs}
    moves: list[tuple[int, int] | None] = []
    for n, stride in zip(array.shape, array.strides, strict=True):
        fitting = [axis for axis, _ in runs if n > 1 and stride and stride % real.strides[axis] == 0]
        moves.append((fitting[-1], stride // real.strides[fitting[-1]]) if fitting else None)
    for axis, length in runs if array.size else ():
        reaches = [
            (n - 1) * move[1] for n, move in zip(array.shape, moves, strict=True) if move and move[0] == axis
        ]
        low, high = (start[axis] + sum(pick(0, reach) for reach in reaches) for pick in (min, max))
        if low < 0 or high >= length:
            raise _indescribable(array)
    return _Walk(tuple(start.values()), tuple(moves))


def _indescribable(array: ClArray) -> ValueError:
    return ValueError(
        f"no TensorInfo can carry the scales of this view of shape {array.shape}, which cuts across them"
    )


def parts_of(array: ClArray) -> tuple[ClArray, TensorInfo] | None:
    """The bytes that a quantized view lies in, and its info for a buffer of just those, if it has one."""
    if not isinstance(array._storage, quantized.Quantized):
        return None
    try:
        info = info_of(array)
    except ValueError:
        return None
    if array._storage.stored.limits and not _is_dense(info):
        bare = TensorInfo(info.shape, info.dtype, info.strides, info.offset, Quantization(1.0))
        info = TensorInfo(info.shape, info.dtype, quantization=info.quantization)
        array = encoded(
            decorate(array, bare), TensorInfo(info.shape, info.dtype, quantization=bare.quantization)
        )
    start, end = info._byte_bounds()
    raw = wrap(backing_of(array), layout.dense((end - start,), UINT8), start, READ_ONLY)
    return raw, TensorInfo(info.shape, info.dtype, info.strides, info.offset - start, info.quantization)


def _is_dense(info: TensorInfo) -> bool:
    steps = tuple(int(Fraction(stride) / info._itemsize) for stride in info.strides)
    return layout.strided(info.shape, UINT8, steps).is_dense


@contextlib.contextmanager
def mapped(array: ClArray) -> Iterator[NDArray[Any]]:
    storage = array._storage
    info = codes_of(array, storage) if isinstance(storage, quantized.Quantized) else info_of(array)
    (start, end), shape, dtype, strides, offset = (
        info._byte_bounds(),
        info.shape,
        info.dtype,
        info.strides,
        info.offset,
    )
    if is_packed(dtype):  # its bytes: in rows, where each of those starts with a byte of its own
        row = shape[-1] * info._itemsize if shape else Fraction(1, 2)
        is_whole = strides[-1:] == (info._itemsize,) and not any(n % 1 for n in (row, offset, *strides[:-1]))
        rows = (*shape[:-1], int(row)), (*strides[:-1], 1), offset
        (shape, strides, offset), dtype = rows if is_whole else ((end - start,), (1,), start), UINT8
    if not info.size:
        yield np.empty(shape, dtype)
        return
    with mapping.mapped(backing_of(array), start, end, array._mode == WRITABLE) as memory:
        host = np.ndarray(shape, dtype, memory, offset, strides)
        host.flags.writeable = array._mode == WRITABLE
        try:
            yield host
        finally:
            host.flags.writeable = False  # a write could no longer be relied on to arrive
