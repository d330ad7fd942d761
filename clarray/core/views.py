"""Other shapes, orders and dtypes over the same storage, and copies where no view will do."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from clarray.core import elementwise, float_errors, precision
from clarray.core.array import READ_ONLY, SCALAR, ClArray, wrap
from clarray.core.orders import has_order, layout_like, order_letter
from clarray.engine.storage import QuantizedStorage
from clarray.spec import dtypes, layout
from clarray.spec.layout import Layout, Shape


def view_of(array: ClArray, view: Layout, shift: int = 0) -> ClArray:
    """The storage of `array` under another layout, `shift` bytes further on."""
    if array._mode == SCALAR:  # NumPy makes a new array of a scalar
        copy = elementwise.cast(array, layout.dense((), array._layout.dtype))
        return wrap(copy._storage, view, shift, copy._mode)
    return wrap(array._storage, view, array._offset + shift, array._mode, array)


def _rearranged(array: ClArray, view: Layout) -> ClArray:
    """Like `view_of`, but a scalar that gains no axis stays a scalar."""
    return array if array._mode == SCALAR and not view.shape else view_of(array, view)


def scalar_if_0d(array: ClArray) -> ClArray:
    """What a ufunc would return: without dimensions, a scalar."""
    return array if array._layout.shape else array[()]


def in_order(array: ClArray, order: Any) -> ClArray:
    """`array` if it is contiguous in `order`, else a copy that is."""
    return array if has_order(array._layout, order) else astype(array, array.dtype, order)


def in_memory(array: ClArray) -> ClArray:
    """`array`, or a copy if it is decoded. Else a direct kernel has all of its storage decoded."""
    return array.copy("K") if isinstance(array._storage, QuantizedStorage) else array


def packed(array: ClArray) -> ClArray:
    """`array` in C order at the start of a buffer."""
    return in_memory(array) if array._offset == 0 and array._layout.c_contiguous else array.copy()


def astype(array: ClArray, dtype: DTypeLike | None, order: Any = "K", casting: Any = "unsafe") -> ClArray:
    """A copy. That of a scalar is a scalar."""
    wanted = precision.on_device(dtype, array._storage.tape)
    if casting != "unsafe" and not precision.can_cast(array.dtype, wanted, casting, array._storage.tape):
        raise TypeError(
            f"Cannot cast array data from {array.dtype!r} to {wanted!r} according to the rule {casting!r}"
        )
    if wanted is not array._layout.dtype and float_errors.in_force():
        float_errors.check_cast(array, wanted)
    result = elementwise.cast(array, layout_like(array._layout, wanted, order))
    if array._mode == SCALAR:
        result._mode = SCALAR
    return result


def transpose(array: ClArray, axes: Any = None) -> ClArray:
    return _rearranged(array, _transposed(array._layout, None if axes is None else layout.as_shape(axes)))


@functools.lru_cache(maxsize=layout.MOST_CACHED)
def _transposed(view: Layout, order: Shape | None) -> Layout:
    if order is None:
        return layout.strided(view.shape[::-1], view.dtype, view.strides[::-1])
    if len(order) != len(view.shape):
        raise ValueError(f"axes {order} don't match an array of shape {view.shape}")
    order = normalize_axis_tuple(order, len(view.shape), "axes")
    shape, strides = (tuple(values[axis] for axis in order) for values in (view.shape, view.strides))
    return layout.strided(shape, view.dtype, strides)


def reshape(array: ClArray, shape: Any, order: Any = "C", copy: bool | None = None) -> ClArray:
    view, letter = array._layout, order if type(order) is str and order == "C" else order_letter(order, "CFA")
    wanted = layout.as_shape(shape)
    if math.prod(wanted) != view.size or (wanted and min(wanted) < 0):
        wanted = _resolved(wanted, view.size)
    if letter == "F" or (letter == "A" and view.f_contiguous and not view.c_contiguous):
        return transpose(reshape(transpose(array), wanted[::-1], "C", copy))
    if not copy and (same := reshaped(view, wanted)) is not None:
        return _rearranged(array, same)
    if copy is not None and not copy:
        raise ValueError("Unable to avoid creating a copy while reshaping.")
    return view_of(astype(array, view.dtype, "C"), layout.dense(wanted, view.dtype))


@functools.lru_cache(maxsize=layout.MOST_CACHED)
def reshaped(view: Layout, shape: Shape) -> Layout | None:
    """The same elements in C order under `shape`, or None if that needs a copy."""
    layout.check_size(shape, view.dtype)
    strides = view.strides if shape == view.shape else layout.reshaped_strides(view, shape)
    return None if strides is None else layout.strided(shape, view.dtype, strides)


@functools.lru_cache(maxsize=layout.MOST_CACHED)
def _resolved(shape: Shape, size: int) -> Shape:
    """`shape` with its unknown length filled in."""
    known = math.prod(n for n in shape if n >= 0)
    unknowns = sum(n < 0 for n in shape)
    if unknowns > 1:
        raise ValueError("can only specify one unknown dimension")
    if (not known or size % known) if unknowns else known != size:
        raise ValueError(f"cannot reshape array of size {size} into shape {shape}")
    return tuple(size // known if n < 0 else n for n in shape) if unknowns else shape


def ravel(array: ClArray, order: Any = "C", copy: bool = False) -> ClArray:
    """A contiguous 1-D array: a view where the array is contiguous in that order already."""
    view, letter = array._layout, order_letter(order)
    if letter == "K":
        array = transpose(array, layout.memory_order(len(view.shape), [view.broadcast_strides(view.shape)]))
    elif letter == "F" or (letter == "A" and view.f_contiguous and not view.c_contiguous):
        array = transpose(array)
    if copy or not array._layout.c_contiguous:
        return owning(reshape(array, -1, copy=True))
    return reshape(array, -1)


def owning(array: ClArray) -> ClArray:
    """For a new result that views a temporary: it counts as the owner of its data, as NumPy's result does."""
    array._base = None
    return array


def broadcast_to(array: ClArray, shape: Any) -> ClArray:
    view, wanted = array._layout, layout.as_shape(shape)
    layout.check_size(wanted, view.dtype)
    if not layout.broadcasts_to(view.shape, wanted):
        raise ValueError(f"cannot broadcast an array of shape {view.shape} to shape {wanted}")
    broadcast = view_of(array, layout.strided(wanted, view.dtype, view.broadcast_strides(wanted)))
    broadcast._mode = READ_ONLY
    return broadcast


def reinterpret(array: ClArray, dtype: DTypeLike) -> ClArray:
    """The same bytes as another dtype. If its size differs, the last axis changes its length."""
    view, wanted = array._layout, dtypes.canonical(dtype)
    if wanted != view.dtype and isinstance(array._storage, QuantizedStorage):
        raise ValueError(
            f"a view as {wanted} cannot carry a quantized array's scales: use decorate or astype"
        )
    if not (np.dtype(dtype).isnative and precision.holds(wanted, array._storage.tape)):
        raise TypeError(f"{array.device.name} cannot view bytes as {np.dtype(dtype)}")
    shape, strides, old, new = view.shape, view.strides, view.dtype.itemsize, wanted.itemsize
    if new != old:
        if not shape or (strides[-1] != old and shape[-1] != 1 and view.size):
            raise ValueError("to change to a dtype of another size, the last axis must be contiguous")
        if shape[-1] * old % new:
            raise ValueError(
                f"the last axis has {shape[-1] * old} bytes, which are not a whole number of {wanted}"
            )
        shape, strides = (*shape[:-1], shape[-1] * old // new), (*strides[:-1], new)
    steps = [stride for n, stride in zip(shape, strides, strict=True) if n > 1]
    if view.size and any(step % new for step in (array._offset, *steps)):
        raise ValueError(
            f"a device cannot read {wanted} at an offset or a stride that is no multiple of {new}: copy first"
        )
    result = view_of(array, layout.strided(shape, wanted, strides))
    if array._mode == SCALAR:
        result._mode = SCALAR
    return result


def complex_part(array: ClArray, part: int) -> ClArray:
    """The real (0) or the imaginary (1) parts of a complex array."""
    view, real = array._layout, dtypes.real_part(array.dtype)
    parts = layout.strided(view.shape, real, view.strides)
    return wrap(array._storage, parts, array._offset + part * real.itemsize, array._mode, array)
