"""Signals continued beyond their ends, under the names of `upfirdn`'s modes."""

from typing import Any

from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.shapes import flip
from clarray.routines.manipulation.slicing import along
from clarray.scipy.ramps import ramp
from clarray.spec import dtypes

MODES = ("constant", "wrap", "edge", "smooth", "symmetric", "reflect", "antisymmetric", "antireflect", "line")


def extended(x: ClArray, axis: int, before: int, after: int, mode: str, value: Any = 0) -> ClArray:
    """`x` with more elements along an axis. `value` is that of the mode "constant"."""
    if not (before or after):
        return x
    widths, length = {axis: (before, after)}, x.shape[axis]
    if mode == "constant":
        return pad(x, widths, constant_values=value)
    if mode in ("wrap", "edge", "symmetric", "reflect"):
        return pad(x, widths, mode)
    if mode == "antisymmetric":
        mirrored = pad(x, widths, "symmetric")
        return select(ramp(x, axis, -before, length + after) // length % 2 == 0, mirrored, -mirrored)
    if length == 1:
        return pad(x, widths, "edge")
    first, last = along(x, axis, 0, 1), along(x, axis, -1, None)
    if mode == "antireflect":
        if max(before, after) >= length:
            return pad(x, widths, "reflect", reflect_type="odd")
        head, tail = along(x, axis, 1, before + 1), along(x, axis, -after - 1, -1)
        return concatenate([2 * first - flip(head, axis), x, 2 * last - flip(tail, axis)], axis)
    if mode == "line":
        early = late = (last - first) / (length - 1)
    else:
        early, late = along(x, axis, 1, 2) - first, last - along(x, axis, -2, -1)
    back, on = (
        ramp(x, axis, *ends).astype(dtypes.real_part(x.dtype)) for ends in ((-before, 0), (1, after + 1))
    )
    return concatenate([first + early * back, x, last + late * on], axis)
