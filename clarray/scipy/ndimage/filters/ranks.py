"""Filters that pick one value of each window: the least, the greatest, or that of some rank."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives import sorting
from clarray.routines.operands import default_float
from clarray.scipy.host import on_host
from clarray.scipy.ndimage import arguments, windows
from clarray.scipy.ndimage.arguments import (
    Output,
    as_axes,
    as_number,
    as_output,
    as_real_input,
    per_axis,
)
from clarray.scipy.ndimage.windows import Fold
from clarray.spec.dtypes import BOOL, UINT8

#: An axis, and the window's size, the mode and the origin along it.
Side = tuple[int, int, Any, int]


def _cast(x: ClArray, out: Output) -> ClArray:
    return x if x.dtype == BOOL else x.astype(out.stored, copy=False)


def in_box(which: str, x: ClArray, sides: Sequence[Side], cval: Any, out: Output) -> ClArray:
    """The "minimum" or the "maximum" of a box, one axis after another."""
    for axis, size, mode, origin in sides:
        source = windows.around_axis(windows.able_to_hold(x, mode, cval), axis, size, origin, mode, cval)
        x = _cast(windows.running(Fold(source.dtype, which), source, axis, size), out)
    return x


def in_footprint(
    which: str, x: ClArray, footprint: np.ndarray, origins: Sequence[int], mode: Any, cval: Any
) -> ClArray:
    source = windows.around(x, footprint.shape, origins, mode, cval)
    return windows.folded(Fold(x.dtype, which), source, np.argwhere(footprint), x.shape)


def _with_heights(
    which: str, source: ClArray, footprint: np.ndarray, heights: np.ndarray, x: ClArray
) -> ClArray:
    """SciPy adds the first height in float64, and the others in the image's dtype, where they can wrap."""
    taps, heights = np.argwhere(footprint), heights[footprint] * (-1 if which == "minimum" else 1)
    first = windows.folded(Fold(default_float(x), which, "add"), source, taps[:1], x.shape, heights[:1])
    if len(taps) == 1:
        return first
    own = np.array([windows.cast_number(height, source.dtype) for height in heights[1:]])
    return getattr(ufuncs, which)(
        first, windows.folded(Fold(source.dtype, which, "add"), source, taps[1:], x.shape, own)
    )


def extreme(
    which: str,
    input: Any,
    size: Any,
    footprint: Any,
    structure: Any,
    output: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> ClArray:
    """The "minimum" or the "maximum" filter, of the image less or plus any structure."""
    arguments.warn_if_both(size, footprint)
    x, cval = as_real_input(input, output), float(as_number(cval))
    out, axes = as_output(output, x), as_axes(axes, x.ndim)
    heights = None if structure is None else on_host(structure, float)
    if footprint is None and heights is not None:
        footprint = np.ones(heights.shape, bool)
    if footprint is not None:
        if not (footprint := on_host(footprint, bool)).any():
            raise ValueError("the footprint must have an element that is true")
        size = footprint.shape if heights is None and footprint.all() else None
    elif size is None:
        raise RuntimeError("either a size or a footprint is needed")
    if size is not None:
        rows = zip(axes, *(per_axis(each, len(axes)) for each in (size, mode, origin)), strict=True)
        sides = [(axis, int(n), border, shift) for axis, n, border, shift in rows if n > 1]
        return out.filled(in_box(which, x, sides, cval, out), x)
    if heights is not None and heights.shape != footprint.shape:
        raise RuntimeError(
            f"the structure has the shape {heights.shape}, but the footprint {footprint.shape}"
        )
    footprint = footprint.reshape(arguments.window_shape(footprint.shape, axes, x.ndim))
    origins = arguments.spread(origin, axes, x.ndim)
    if heights is None:
        return out.filled(_cast(in_footprint(which, x, footprint, origins, mode, cval), out))
    source = windows.around(x.astype(UINT8) if x.dtype == BOOL else x, footprint.shape, origins, mode, cval)
    return out.filled(
        _cast(_with_heights(which, source, footprint, heights.reshape(footprint.shape), x), out)
    )


def _extreme_along(
    which: str, input: Any, size: int, axis: int, output: Any, mode: str, cval: Any, origin: int
) -> ClArray:
    x = as_real_input(input, output)
    axis, out = normalize_axis_index(axis, x.ndim), as_output(output, x)
    if size < 1:
        raise RuntimeError("a filter's size must be 1 or more")
    side = (axis, operator.index(size), mode, origin)
    return out.filled(in_box(which, x, [side], float(as_number(cval)), out))


def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ClArray:
    """The least value of each window along one axis."""
    return _extreme_along("minimum", input, size, axis, output, mode, cval, origin)


def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ClArray:
    """The greatest value of each window along one axis."""
    return _extreme_along("maximum", input, size, axis, output, mode, cval, origin)


def minimum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The least value in the box or the footprint around each element."""
    return extreme("minimum", input, size, footprint, None, output, mode, cval, origin, axes)


def maximum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The greatest value in the box or the footprint around each element."""
    return extreme("maximum", input, size, footprint, None, output, mode, cval, origin, axes)


def _ranked(
    rank_among: Callable[[int], int],
    input: Any,
    size: Any,
    footprint: Any,
    output: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> ClArray:
    arguments.warn_if_both(size, footprint)
    x = as_real_input(input, output)
    axes = as_axes(axes, x.ndim)
    footprint = arguments.as_footprint(size, footprint, axes, x.ndim)
    origins, taps = arguments.spread(origin, axes, x.ndim), np.argwhere(footprint)
    if not -len(taps) <= (rank := rank_among(len(taps))) < len(taps):
        raise RuntimeError(f"there is no rank {rank} among {len(taps)} elements")
    if (rank := rank % len(taps)) in (0, len(taps) - 1):
        if arguments.is_sequence(mode):
            mode = [
                dict(zip(axes, per_axis(mode, len(axes)), strict=True)).get(a, "wrap") for a in range(x.ndim)
            ]
        which = "maximum" if rank else "minimum"
        return extreme(which, x, None, footprint, None, output, mode, cval, origins, None)
    out = as_output(output, x)
    # Integer keys sort NaN last, and take one instruction to compare.
    keys = sorting.to_keys(
        windows.around(x, footprint.shape, origins, mode, as_number(cval)), merges_zeros=False
    )
    found = windows.folded(Fold(keys.dtype, "minimum", rank=rank), keys, taps, x.shape)
    return out.filled(_cast(sorting.from_keys(found, x.dtype), out))


def rank_filter(
    input: Any,
    rank: int,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The value at `rank` in each sorted window. A negative rank counts from the greatest."""
    rank = operator.index(rank)
    return _ranked(lambda count: rank, input, size, footprint, output, mode, cval, origin, axes)


def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The middle value of each window; of two, the greater."""
    return _ranked(lambda count: count // 2, input, size, footprint, output, mode, cval, origin, axes)


def percentile_filter(
    input: Any,
    percentile: float,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The value at a percentile of each window, without interpolation. A negative one counts from 100."""
    if abs(percentile) > 100:
        raise RuntimeError(f"a percentile must be from -100 to 100, not {percentile}")
    share = percentile + 100.0 if percentile < 0 else percentile

    def rank_among(count: int) -> int:
        return min(int(float(count) * share / 100.0), count - 1)

    return _ranked(rank_among, input, size, footprint, output, mode, cval, origin, axes)
