"""The cross product."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from clarray.core import conversion, views
from clarray.core.array import ClArray
from clarray.core.registry import routine
from clarray.core.warning import warn
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.operands import promoted
from clarray.spec import layout


@routine
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> ClArray:
    """The cross products of vectors of 3 components, or of 2 with a third that is zero."""
    a, b = conversion.as_array_beside(a, b), conversion.as_array_beside(b, a)
    if not (a.ndim and b.ndim):
        raise ValueError("cross needs arrays of at least one dimension")
    if axis is not None:
        axisa = axisb = axisc = axis
    a = moveaxis(a, normalize_axis_index(axisa, a.ndim, "axisa"), 0)
    b = moveaxis(b, normalize_axis_index(axisb, b.ndim, "axisb"), 0)
    if not {len(a), len(b)} <= {2, 3}:
        raise ValueError(f"a cross product needs 2 or 3 components, not {len(a)} and {len(b)}")
    if 2 in (len(a), len(b)):
        warn("NumPy deprecates cross products of 2-dimensional vectors", DeprecationWarning)

    def component(i: int, j: int) -> ClArray:
        if j >= len(b) or i >= len(a):
            return -(a[j, ...] * b[i, ...])
        if i >= len(b) or j >= len(a):
            return a[i, ...] * b[j, ...]
        return a[i, ...] * b[j, ...] - a[j, ...] * b[i, ...]

    if len(a) == len(b) == 2:
        return views.owning(component(0, 1)[...])
    shape, tape = (*layout.broadcast_shapes(a.shape[1:], b.shape[1:]), 3), a._storage.tape
    dtype = promoted(a, a.dtype, b.dtype)
    result = conversion.new(layout.dense(shape, dtype), tape)
    result[..., 0], result[..., 1], result[..., 2] = component(1, 2), component(2, 0), component(0, 1)
    return moveaxis(result, -1, normalize_axis_index(axisc, len(shape), "axisc"))
