"""Shapes and axes. Where NumPy gives a view, so do these."""

import functools
import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array, as_array_beside
from clarray.core.primitives.reducing import as_axes
from clarray.core.registry import routine
from clarray.routines.operands import is_on_device
from clarray.spec import layout
from clarray.spec.layout import Shape


@routine
def shape(a: Any) -> Shape:
    """The lengths of the axes."""
    return as_array(a).shape if is_on_device(a) else np.shape(a)


@routine
def ndim(a: Any) -> int:
    """The number of axes."""
    return len(shape(a))


@routine
def size(a: Any, axis: Any = None) -> int:
    """The number of elements, in all or along some axes."""
    dims = shape(a)
    return math.prod(dims if axis is None else (dims[i] for i in normalize_axis_tuple(axis, len(dims))))


@routine
def reshape(a: Any, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> ClArray:
    """The same elements in another shape: a view wherever the strides allow one."""
    return views.reshape(as_array(a), shape, order, copy)


@routine
def ravel(a: Any, order: str = "C") -> ClArray:
    """The elements in one contiguous 1-D array."""
    return views.ravel(as_array(a), order)


@routine
def transpose(a: Any, axes: Any = None) -> ClArray:
    """The axes in another order; by default reversed."""
    return views.transpose(as_array(a), axes)


permute_dims = transpose


@routine
def swapaxes(a: Any, axis1: int, axis2: int) -> ClArray:
    """Two axes exchanged."""
    a = as_array(a)
    axes = list(range(ndim := len(a._layout.shape)))
    first, second = normalize_axis_index(axis1, ndim, "axis1"), normalize_axis_index(axis2, ndim, "axis2")
    axes[first], axes[second] = second, first
    return views.transpose(a, axes)


@routine
def moveaxis(a: Any, source: Any, destination: Any) -> ClArray:
    """Some axes moved, and the others left in their order."""
    a = as_array(a)
    are_single = type(source) is type(destination) is int
    return views.transpose(a, (_known_order if are_single else _order)(a.ndim, source, destination))


def _order(ndim: int, source: Any, destination: Any) -> Shape:
    moved = normalize_axis_tuple(source, ndim, "source")
    indices = normalize_axis_tuple(destination, ndim, "destination")
    if len(moved) != len(indices):
        raise ValueError("`source` and `destination` arguments must have the same number of elements")
    placed, others = (
        dict(zip(indices, moved, strict=True)),
        (axis for axis in range(ndim) if axis not in moved),
    )
    return tuple(placed[place] if place in placed else next(others) for place in range(ndim))


_known_order = functools.lru_cache(maxsize=256)(_order)


@routine
def squeeze(a: Any, axis: Any = None) -> ClArray:
    """Without axes of length 1: all of them, or the given ones."""
    a = as_array(a)
    dropped = [i for i, n in enumerate(a.shape) if n == 1] if axis is None else as_axes(axis, a.ndim)
    if any(a.shape[i] != 1 for i in dropped):
        raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return views.reshape(a, [n for i, n in enumerate(a.shape) if i not in dropped]) if dropped else a


@routine
def expand_dims(a: Any, axis: Any) -> ClArray:
    """With new axes of length 1."""
    a = as_array(a)
    added = axis if isinstance(axis, tuple | list) else (axis,)
    count = a.ndim + len(added)
    indices, lengths = normalize_axis_tuple(added, count), iter(a.shape)
    return views.reshape(a, [1 if place in indices else next(lengths) for place in range(count)])


@routine
def flip(m: Any, axis: Any = None) -> ClArray:
    """Reversed along some axes; by default along all."""
    m = as_array(m)
    axes = range(m.ndim) if axis is None else normalize_axis_tuple(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if i in axes else 1) for i in range(m.ndim))]


@routine
def broadcast_to(array: Any, shape: Any, subok: bool = False) -> ClArray:
    """A read-only view that repeats `array` to fill `shape`."""
    return views.broadcast_to(as_array(array), shape)


@routine
def broadcast_arrays(*args: Any, subok: bool = False) -> tuple[ClArray, ...]:
    """The arrays, broadcast to their common shape."""
    arrays = [as_array_beside(x, *args) for x in args]
    common = layout.broadcast_shapes(*(x.shape for x in arrays))
    return tuple(x if x.shape == common else _broadcast(x, common) for x in arrays)


def _broadcast(x: ClArray, shape: layout.Shape) -> ClArray:
    """Unlike the result of `broadcast_to`, it can be written."""
    return views.view_of(x, views.broadcast_to(x, shape)._layout)
