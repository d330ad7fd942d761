"""Indexing. Basic keys (integers, slices, `...` and `None`) give views; others go to `advanced`."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from clarray.core import conversion, elementwise, float_errors, scalars, views
from clarray.core.array import SCALAR, WRITABLE, ClArray, wrap
from clarray.core.indexing import advanced
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes, layout
from clarray.spec.layout import Layout

# What a basic key gives.
_VIEW, _COPY, _ELEMENT = range(3)


_COPIES = {
    dtype: Operation(
        "map", OPS["copy"], (Argument(dtype, layout.dense((), dtype)),), dtype, layout.dense((), dtype)
    )
    for dtype in dtypes.SUPPORTED
}


def get(array: ClArray, key: Any) -> ClArray:
    if (shift := _element(array._layout, key)) is not None:
        return _snapshot(array, array._offset + shift)
    if (found := _locate(array._layout, key)) is None:
        return advanced.get(array, key if isinstance(key, tuple) else (key,))
    view, shift, outcome = found
    if outcome == _ELEMENT:
        return _snapshot(array, array._offset + shift)
    if array._mode == SCALAR:
        part = views.view_of(array, view)  # which never aliases it
    else:
        part = wrap(array._storage, view, array._offset + shift, array._mode, array)
    return part if outcome == _VIEW else part.copy("K")


def _element(source: Layout, key: Any) -> int | None:
    """How many bytes further on an element lies, if the key is a plain, valid int for each axis."""
    if type(key) is int:
        items: tuple[Any, ...] = (key,)
    elif type(key) is tuple:
        items = key
    else:
        return None
    if len(items) != len(source.shape):
        return None
    shift = 0
    for axis in range(len(items)):
        if type(items[axis]) is not int:
            return None
        try:
            index, n, step = items[axis], source.shape[axis], source.strides[axis]
        except OverflowError:  # of a compiled integer
            return None
        if not -n <= index < n:
            return None
        shift += (index + n if index < 0 else index) * step
    return shift


def _snapshot(array: ClArray, offset: int) -> ClArray:
    """NumPy gives a scalar for one element, which later writes to the array do not change."""
    operation, tape = _COPIES[array._layout.dtype], array._storage.tape
    # One object stands for the element while it is read, and then is the result.
    element = wrap(array._storage, operation.result, offset, SCALAR)
    element._storage = tape.record(operation, (element,), ())
    element._offset = 0
    return element


def _is_0d_array(item: Any) -> bool:
    """It selects as an integer does, but gives a copy. A scalar result counts as NumPy's integer."""
    return isinstance(item, np.ndarray) or (type(item) is ClArray and item._mode != SCALAR)


def put(array: ClArray, key: Any, value: Any) -> None:
    if array._mode == SCALAR and type(key) is ClArray:
        # SciPy assigns through a mask to 0-d results, which the array API standard allows.
        put(copy := array[...], key, value)
        array._storage, array._offset = copy._storage, copy._offset
        return
    if array._mode != WRITABLE:
        elementwise.check_writable(array)
    is_nested = False
    if type(value) is not ClArray:
        is_nested = isinstance(value, list | tuple)
        if isinstance(value, np.generic) and array.dtype.kind in "iu":
            cell = np.empty((), array.dtype)
            cell[()] = value  # NumPy checks the range here, though not in a cast
            value = cell[()]
        elif type(value) not in scalars.KINDS:
            value = conversion.from_operand(value, array._storage.tape, array.dtype)
    if (shift := _element(array._layout, key)) is not None:
        view, outcome = _COPIES[array._layout.dtype].result, _ELEMENT
    elif (found := _locate(array._layout, key)) is not None:
        view, shift, outcome = found
    else:
        advanced.put(array, key if isinstance(key, tuple) else (key,), value)
        return
    if (outcome == _ELEMENT or is_nested) and type(value) is ClArray:
        source = value
        if len(source._layout.shape) > len(view.shape):
            raise ValueError("setting an array element with a sequence.")
    assign(wrap(array._storage, view, array._offset + shift, array._mode), value)


def assign(target: ClArray, value: Any) -> None:
    """`target[...] = value`."""
    if type(value) not in scalars.KINDS:
        if type(value) is not ClArray:
            value = conversion.from_nested(value, target._storage.tape, target.dtype)
        elif elementwise.is_same_view(value, target):  # the second half of `x[key] += y`
            elementwise.check_writable(target)
            return
        source = value
        if source._layout.dtype is not target._layout.dtype and float_errors.in_force():
            float_errors.check_cast(value, target.dtype)
        extra = len(source._layout.shape) - len(target._layout.shape)
        if extra > 0 and value.shape[:extra] == (1,) * extra:
            value = views.reshape(value, value.shape[extra:])
    elementwise.apply_into(target, elementwise.copying, (value,))


def _locate(source: Layout, key: Any) -> tuple[Layout, int, int] | None:
    """The layout that a basic key selects, how many bytes further it starts, and what it gives; else None."""
    kind, lengths = type(key), source.shape
    if kind is slice and lengths:
        return _sliced(source, key.indices(lengths[0]))
    if kind is ClArray and key._layout.shape:
        return None
    items = key if kind is tuple else tuple(key) if isinstance(key, tuple) else (key,)
    if len(items) > len(lengths) or not items:
        return _locate_slowly(source, items)
    # Loops spend much of their time here. An integer only moves a view, so it stays out of the cache's key.
    bounds: list[tuple[int, int, int] | None] = []
    axis = moved = 0
    for item in items:
        if type(item) is slice:
            bounds.append(item.indices(lengths[axis]))
        elif type(item) is int and -(n := lengths[axis]) <= item < n:
            bounds.append(None)
            moved += item % n * source.strides[axis]
        else:
            return _locate_slowly(source, items)
        axis += 1  # noqa: SIM113 (`enumerate` is slower)
    view, shift, outcome = _sliced(source, *bounds)
    return view, shift + moved, outcome


def _locate_slowly(source: Layout, items: tuple[Any, ...]) -> tuple[Layout, int, int] | None:
    """`_locate` for any key."""
    plain: list[Any] = []
    for item in items:
        if item is None or item is ... or type(item) is slice:
            plain.append(item)
        elif (index := _as_integer(item)) is None:
            return None
        else:
            plain.append(index)
    lengths, steps = source.shape, source.strides
    if (ellipses := plain.count(...)) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if (used := len(plain) - ellipses - plain.count(None)) > len(lengths):
        raise IndexError(f"too many indices: {used} for an array of shape {lengths}")
    shape: list[int] = []
    strides: list[int] = []
    axis = shift = 0
    for item in plain:
        if item is None:
            shape.append(1)
            strides.append(0)
        elif item is ...:
            end = axis + len(lengths) - used
            shape += lengths[axis:end]
            strides += steps[axis:end]
            axis = end
        elif type(item) is slice:
            count, stride, start = _along(steps[axis], *item.indices(lengths[axis]))
            shape.append(count)
            strides.append(stride)
            shift += start
            axis += 1
        elif -lengths[axis] <= item < lengths[axis]:
            shift += item % lengths[axis] * steps[axis]
            axis += 1
        else:
            raise IndexError(f"index {item} is out of bounds for axis {axis} with size {lengths[axis]}")
    view = layout.strided((*shape, *lengths[axis:]), source.dtype, (*strides, *steps[axis:]))
    if len(view.shape) > layout.MAX_DIMS:
        raise IndexError(f"an array has at most {layout.MAX_DIMS} dimensions")
    if not (view.shape or ellipses):
        return view, shift, _ELEMENT
    return view, shift, _COPY if any(map(_is_0d_array, items)) else _VIEW


@functools.lru_cache(maxsize=layout.MOST_CACHED)
def _sliced(source: Layout, *bounds: tuple[int, int, int] | None) -> tuple[Layout, int, int]:
    """`_locate` for each leading axis's start, stop and step, or None where its first element is taken."""
    shape, strides, shift = [], [], 0
    for stride, ends in zip(source.strides, bounds, strict=False):
        if ends:
            count, step, start = _along(stride, *ends)
            shape.append(count)
            strides.append(step)
            shift += start
    rest = len(bounds)
    view = layout.strided((*shape, *source.shape[rest:]), source.dtype, (*strides, *source.strides[rest:]))
    return view, shift, _VIEW if view.shape else _ELEMENT


def _along(stride: int, start: int, stop: int, step: int) -> tuple[int, int, int]:
    """The length and the stride of a sliced axis, and how many bytes further it starts."""
    count = len(range(start, stop, step))
    return count, stride * step if count > 1 else stride, start * stride if count else 0


def _as_integer(item: Any) -> int | None:
    """None for an array, a list or a bool."""
    if type(item) is int:
        return item
    if isinstance(item, bool | np.bool_) or (
        isinstance(item, ClArray | np.ndarray) and (item.ndim or item.dtype == bool)
    ):
        return None
    try:
        return operator.index(item)
    except TypeError:
        return None
