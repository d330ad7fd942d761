"""A caller's function, applied to the 1-D slices or the axes of an array."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core import conversion
from clarray.core.array import ClArray
from clarray.core.registry import routine
from clarray.routines.manipulation.shapes import expand_dims, moveaxis
from clarray.spec import layout


@routine
def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any) -> ClArray:
    """`func1d` along an axis, called once a 1-D slice. Its results take the place of the axis."""
    arr = conversion.as_array(arr)
    axis = normalize_axis_index(axis, arr.ndim)
    lines, results = moveaxis(arr, axis, -1), None
    for index in np.ndindex(lines.shape[:-1]):
        value = conversion.as_array_beside(func1d(lines[(*index, ...)], *args, **kwargs), arr)
        if results is None:  # the first result decides the shape and the dtype
            results = conversion.new(
                layout.dense(lines.shape[:-1] + value.shape, value.dtype), arr._storage.tape
            )
        results[(*index, ...)] = value
    if results is None:
        raise ValueError("there is no 1-D slice to apply the function to, as another axis has length 0")
    added = range(arr.ndim - 1, results.ndim)
    return moveaxis(results, tuple(added), tuple(range(axis, axis + len(added))))


@routine
def apply_over_axes(func: Callable[[ClArray, int], Any], a: Any, axes: Any) -> ClArray:
    """`func(a, axis)` for one axis after another. An axis that it drops comes back with length 1."""
    a = conversion.as_array(a)
    for axis in layout.as_shape(axes):
        axis += a.ndim if axis < 0 else 0
        result = conversion.as_array_beside(func(a, axis), a)
        if result.ndim not in (a.ndim, a.ndim - 1):
            raise ValueError(f"the function turned {a.ndim} dimensions into {result.ndim}")
        a = result if result.ndim == a.ndim else expand_dims(result, axis)
    return a
