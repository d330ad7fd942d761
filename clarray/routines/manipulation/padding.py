"""`pad`, in all its modes."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from clarray.core import conversion, orders, scalars, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import joins
from clarray.core.registry import routine
from clarray.ir.index import Border
from clarray.routines.creation.arrays import linspace
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.manipulation.shapes import flip, moveaxis
from clarray.routines.manipulation.slicing import along
from clarray.routines.math import reductions
from clarray.routines.operands import is_on_device
from clarray.routines.statistics import moments, quantiles
from clarray.routines.support.execution import asnumpy
from clarray.spec.dtypes import kind_of
from clarray.spec.layout import Layout

Widths = list[list[int]]

_STATISTICS: dict[str, Any] = {
    "maximum": reductions.max,
    "minimum": reductions.min,
    "mean": moments.mean,
    "median": quantiles.median,
}

#: Each mode's only option, and its default.
_OPTIONS: dict[str, tuple[str, Any]] = {
    "constant": ("constant_values", 0),
    "linear_ramp": ("end_values", 0),
    **dict.fromkeys(_STATISTICS, ("stat_length", None)),
    **dict.fromkeys(("reflect", "symmetric"), ("reflect_type", "even")),
    **dict.fromkeys(("edge", "wrap", "empty"), ("", None)),
}


@routine
def pad(array: Any, pad_width: Any, mode: str | Callable[..., Any] = "constant", **kwargs: Any) -> ClArray:
    """A copy that is longer at both ends of each axis. `mode` says what the new elements are."""
    a = conversion.as_array_beside(array, *kwargs.values())
    widths = _widths(pad_width, a.ndim)
    shape = tuple([n + before + after for n, (before, after) in zip(a.shape, widths, strict=True)])
    padded = orders.layout_like(a._layout, a.dtype, "A", shape)
    if callable(mode):
        return _by_function(a, widths, mode, kwargs)
    if mode not in _OPTIONS:
        raise ValueError(f"mode {mode!r} is not supported")
    name, default = _OPTIONS[mode]
    if unknown := set(kwargs) - {name}:
        raise ValueError(f"mode {mode!r} does not take {', '.join(sorted(unknown))}")
    option = kwargs.get(name, default)
    if not a.size and mode not in ("constant", "empty"):
        if any(not n and any(pair) for n, pair in zip(a.shape, widths, strict=True)):
            raise ValueError("only the modes 'constant' and 'empty' can extend an empty axis")
        return conversion.new(padded, a._storage.tape)
    corner, tape = tuple([before for before, _ in widths]), a._storage.tape
    if mode in ("edge", "wrap", "reflect", "symmetric") and option != "odd":
        return joins.join([(a, corner, cast(Border, mode))], padded, tape)
    if mode == "constant" and type(option) in scalars.KINDS and a.ndim and padded.size > a.size:
        cell = np.empty((), a.dtype)
        cell[()] = np.array(option)[()]  # as NumPy sets it
        return joins.join([(a, corner, "inside")], padded, tape, cell[()])
    return _by_sides(a, widths, mode, option, padded)


def _widths(given: Any, ndim: int) -> Widths:
    if type(given) is int and given >= 0:
        return [[given, given]] * ndim
    if isinstance(given, dict):
        pairs = [[0, 0]] * ndim
        for axis, width in given.items():
            (pairs[axis],) = _widths(width, 1)
        return pairs
    if (widths := asnumpy(given)).dtype.kind != "i":
        raise TypeError("pad_width must be of integral type")
    return _lengths(widths, ndim)


def _lengths(given: Any, ndim: int) -> Widths:
    lengths = np.round(asnumpy(given)).astype(np.int64)
    if (lengths < 0).any():
        raise ValueError("a width or a length cannot be negative")
    return np.broadcast_to(lengths, (ndim, 2)).tolist()


def _by_sides(a: ClArray, widths: Widths, mode: str, option: Any, padded: Layout) -> ClArray:
    """One axis after another, so that the corners follow from the sides that are there already."""
    result = conversion.new(padded, a._storage.tape)
    inner = [slice(before, before + n) for n, (before, _) in zip(a.shape, widths, strict=True)]
    result[(*inner, ...)] = a
    if mode == "empty":
        return result
    if mode in _STATISTICS and option is not None:
        option = _lengths(option, a.ndim)
    elif is_on_device(option):
        option = conversion.as_array_beside(option, a)
    if type(option) is ClArray:
        options: Any = views.broadcast_to(option, (a.ndim, 2))
    else:
        options = np.broadcast_to(option, (a.ndim, 2))
    for axis, pair in enumerate(widths):
        region = result[(slice(None),) * (axis + 1) + tuple(inner[axis + 1 :])]
        for end, width in enumerate(pair):
            if width:
                # The far end is the near end of the reversed axis.
                facing = flip(region, axis) if end else region
                known = along(facing, axis, width, width + a.shape[axis])
                along(facing, axis, 0, width)[...] = _before(known, axis, width, mode, options[axis, end])
    return result


def _before(a: ClArray, axis: int, width: int, mode: str, option: Any) -> Any:
    """What fills the `width` places before the start of an axis."""
    if mode == "constant":
        return option
    if mode == "linear_ramp":
        edge = along(a, axis, 0, 1).squeeze(axis)
        return linspace(option, edge, width, endpoint=False, dtype=a.dtype, axis=axis)
    if mode in _STATISTICS:
        found = _STATISTICS[mode](along(a, axis, 0, option), axis=axis, keepdims=True)
        return ufuncs.rint(found) if a.dtype.kind in "iu" and kind_of(found.dtype) == "f" else found
    if a.shape[axis] == 1:
        return a
    skipped, wanted = int(mode == "reflect"), width + a.shape[axis]
    while (missing := wanted - a.shape[axis]) > 0:  # each odd reflection about doubles what there is
        mirrored = 2 * along(a, axis, 0, 1) - flip(along(a, axis, skipped, skipped + missing), axis)
        if mirrored.shape[axis] == width:
            return mirrored
        a = concatenate([mirrored, a], axis, dtype=a.dtype, casting="unsafe")
    return along(a, axis, 0, width)


def _by_function(a: ClArray, widths: Widths, fill: Callable[..., Any], options: dict[str, Any]) -> ClArray:
    """The caller's function fills in the ends of each 1-D slice, which it gets as a view on the device."""
    result = pad(a, widths)
    for axis, pair in enumerate(widths):
        lines = moveaxis(result, axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            fill(lines[index], tuple(pair), axis, options)
    return result
