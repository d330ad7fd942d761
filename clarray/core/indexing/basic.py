"""Indexing. Basic keys (integers, slices, `...` and `None`) give views; others go to `advanced`."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from clarray.core import conversion, elementwise, float_errors, scalars, views
from clarray.core.array import SCALAR, WRITABLE, ClArray, wrap
from clarray.core.elementwise import is_same_view, repeated
from clarray.core.indexing import advanced
from clarray.engine.caches import Cache
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import layout
from clarray.spec.dtypes import DType
from clarray.spec.layout import Layout, Shape

# What a basic key gives.
_VIEW, _COPY, _ELEMENT = range(3)


_NO_ELEMENT = -(1 << 62)
_MOST_DIGITS, _MOST_NUMBERED = 8, 1 << 40
_parts = Cache(layout.MOST_CACHED)
_copying = elementwise.copying


@functools.cache
def _copy_of_element(dtype: DType) -> Operation:
    element = layout.dense((), dtype)
    return Operation("map", OPS["copy"], (Argument(dtype, element),), dtype, element)


def _element_copy(array: ClArray) -> Operation:
    view = array._layout
    if view.element_copy is None:
        view.element_copy = _copy_of_element(view.dtype)
    return view.element_copy


def get(array: ClArray, key: Any) -> ClArray:
    if (shift := _element(array._layout, key)) != _NO_ELEMENT:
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


def _element(source: Layout, key: Any) -> int:
    """How many bytes further on an element lies, if the key is a plain, valid int for each axis."""
    is_single = type(key) is int
    items: Any = key if type(key) is tuple else ()
    if len(source.shape) != (1 if is_single else len(items)) or not source.shape:
        return _NO_ELEMENT
    shift = 0
    for axis in range(len(source.shape)):
        item = key if is_single else items[axis]
        if type(item) is not int:
            return _NO_ELEMENT
        try:
            index = item
        except OverflowError:  # of a compiled integer
            return _NO_ELEMENT
        n, step = source.shape[axis], source.strides[axis]
        if not -n <= index < n:
            return _NO_ELEMENT
        shift += (index + n if index < 0 else index) * step
    return shift


def _snapshot(array: ClArray, offset: int) -> ClArray:
    """NumPy gives a scalar for one element, which later writes to the array do not change."""
    operation, tape = _element_copy(array), array._storage.tape
    # One object stands for the element while it is read, and then is the result.
    element = wrap(array._storage, operation.result, offset, SCALAR)
    element._storage = tape.record_few(operation, element, None, None, (), None)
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
    if type(value) not in (ClArray, float, int):
        is_nested = isinstance(value, list | tuple)
        if isinstance(value, np.generic) and array.dtype.kind in "iu":
            cell = np.empty((), array.dtype)
            cell[()] = value  # NumPy checks the range here, though not in a cast
            value = cell[()]
        elif type(value) not in scalars.KINDS:
            value = conversion.from_operand(value, array._storage.tape, array.dtype)
    if (shift := _element(array._layout, key)) != _NO_ELEMENT:
        view, outcome = _element_copy(array).result, _ELEMENT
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
    if type(value) is ClArray or type(value) not in scalars.KINDS:
        if type(value) is not ClArray:
            value = conversion.from_nested(value, target._storage.tape, target.dtype)
        elif is_same_view(value, target):  # the second half of `x[key] += y`
            if target._mode != WRITABLE:
                elementwise.check_writable(target)
            return
        source = value
        if source._layout.dtype is not target._layout.dtype and float_errors.in_force():
            float_errors.check_cast(value, target.dtype)
        extra = len(source._layout.shape) - len(target._layout.shape)
        if extra > 0 and value.shape[:extra] == (1,) * extra:
            value = views.reshape(value, value.shape[extra:])
    if repeated(_copying, value, None, target) is None:
        elementwise.apply_into(target, _copying, (value,))


def _locate(source: Layout, key: Any) -> tuple[Layout, int, int] | None:
    """The layout that a basic key selects, how many bytes further it starts, and what it gives; else None."""
    kind = type(key)
    if kind is ClArray and key._layout.shape:
        return None
    items = key if kind is tuple else tuple(key) if isinstance(key, tuple) else (key,)
    try:
        found = _locate_part(source, items)
    except OverflowError:  # of a compiled integer
        found = None
    return found or _locate_whole(source, items) or _locate_slowly(source, items)


def _locate_whole(source: Layout, items: tuple[Any, ...]) -> tuple[Layout, int, int] | None:
    """`_locate` for keys that only add axes, such as `[:, None]`; else None."""
    number = 0
    for item in items:
        if item is None or item is ...:
            number = 4 * number - 1 - (item is None)
        elif type(item) is slice and item.start is item.stop is item.step is None:
            number = 4 * number - 3
        else:
            return None
    key = (source, number - 1)  # which `_locate_part` does not use
    return _parts.get(key) or _parts.keep(key, _locate_slowly(source, items))


def _locate_part(source: Layout, items: tuple[Any, ...]) -> tuple[Layout, int, int] | None:
    """`_locate` for valid ints and slices without a step, where loops spend much of their time; else None.

    The view depends only on the slices' lengths, which are the digits of one number.
    """
    ndim = len(source.shape)
    if not (0 < len(items) <= ndim <= _MOST_DIGITS and 0 < source.size < _MOST_NUMBERED):
        return None
    number = shift = 0
    for axis in range(ndim):
        n = source.shape[axis]
        start, digit = 0, n
        if axis >= len(items):
            pass
        elif type(items[axis]) is int:
            start, digit = items[axis], 0
            if not -n <= start < n:
                return None
            start = start + n if start < 0 else start
        elif type(items[axis]) is slice:
            part = items[axis]
            if part.step is not None:
                return None
            start = _bound(part.start, 0, n)
            digit = _bound(part.stop, n, n) - start
            if digit <= 0:
                return None
        else:
            return None
        step = source.strides[axis]
        number, shift = number * (n + 1) + digit, shift + start * step
    view = _parts.get(key := (source, number))
    if view is None:
        view = _parts.keep(key, _part(source, number))
    return view, shift, _VIEW if number else _ELEMENT


def _bound(given: Any, default: int, n: int) -> int:
    if given is None:
        return default
    if type(given) is not int:
        (given, _, _) = slice(given, None).indices(n)
    at = given
    return max(at + n, 0) if at < 0 else min(at, n)


def _part(source: Layout, number: int) -> Layout:
    shape: Shape = ()
    strides: Shape = ()
    for n, stride in zip(source.shape[::-1], source.strides[::-1]):  # noqa: B905
        number, digit = divmod(number, n + 1)
        if digit:
            shape, strides = (digit, *shape), (stride, *strides)
    return layout.strided(shape, source.dtype, strides)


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
