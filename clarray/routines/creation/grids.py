"""Coordinates, grids and ranges."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import conversion, precision, scalars, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import compaction
from clarray.core.registry import routine
from clarray.engine.tape.recorder import tape_of
from clarray.routines.creation.arrays import arange, array, device_like, empty, linspace
from clarray.routines.manipulation.joining import concatenate, together, with_dims
from clarray.routines.manipulation.shapes import broadcast_arrays, expand_dims, moveaxis
from clarray.routines.operands import promoted, tape_beside
from clarray.runtime.device import Device
from clarray.spec.dtypes import BOOL, INT64


def _crossed(lines: Sequence[ClArray]) -> tuple[ClArray, ...]:
    """Each 1-D array along an axis of its own."""
    return tuple(
        line.reshape([line.size if other == axis else 1 for other in range(len(lines))])
        for axis, line in enumerate(lines)
    )


def _dense(lines: Sequence[ClArray], dtype: DTypeLike | None) -> ClArray:
    """The full grid of each 1-D slice, one after another."""
    grid = empty((len(lines), *(line.size for line in lines)), dtype)
    for axis, line in enumerate(_crossed(lines)):
        grid[axis] = line
    return grid


@routine
def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[ClArray, ...]:
    """A grid for each 1-D array of coordinates. With "xy", the first two trade axes, as in a plot."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    grids = _crossed(together(xi))
    if indexing == "xy" and len(grids) > 1:
        grids = tuple(grid.swapaxes(0, 1) for grid in grids)
    grids = grids if sparse else broadcast_arrays(*grids)
    return tuple(grid.copy() for grid in grids) if copy else grids


@routine
def indices(dimensions: Any, dtype: DTypeLike | None = int, sparse: bool = False) -> Any:
    """For each axis of a shape, the index of every element along it."""
    lengths = [operator.index(n) for n in dimensions]
    if not sparse and any(n < 0 for n in lengths):
        raise ValueError(f"negative dimensions are not allowed: {lengths}")
    lines = [arange(n, dtype=dtype) for n in lengths]
    return _crossed(lines) if sparse else _dense(lines, dtype)


@routine
def fromfunction(
    function: Callable[..., Any], shape: Any, *, dtype: Any = None, like: Any = None, **kwargs: Any
) -> Any:
    """What `function` makes of the coordinates along each axis."""
    with Device(device_like(like)):
        dtype = precision.on_device(dtype, tape_of())
        # Separate arrays, unlike the slices of one, need never be stored.
        return function(*meshgrid(*indices(shape, dtype, sparse=True), indexing="ij"), **kwargs)


@routine
def ix_(*args: Any) -> tuple[ClArray, ...]:
    """Index arrays that pick every combination of some 1-D arrays of indices or masks."""
    lines = []
    for given, line in zip(args, together(args), strict=True):
        if line.ndim != 1:
            raise ValueError(f"each index must have one dimension, not {line.ndim}")
        if not line.size and not hasattr(given, "dtype"):
            line = line.astype(INT64)
        lines.append(compaction.flat_nonzero(line) if line.dtype == BOOL else line)
    return _crossed(lines)


def _bounds(item: slice) -> tuple[Any, Any, Any]:
    """The start, the stop and the step as numbers on the host, where they decide a length."""
    given = (0 if item.start is None else item.start, item.stop, 1 if item.step is None else item.step)
    start, stop, step = (x._scalar() if type(x) is ClArray else x for x in given)
    return start, stop, step


class Grid:
    """Index it with slices to get coordinates. An imaginary step is a count, and includes the stop."""

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: slice | Sequence[slice]) -> Any:
        if isinstance(key, slice) and not np.iscomplexobj(key.step):
            return arange(*_bounds(key))
        ranges = [_bounds(item) for item in ([key] if isinstance(key, slice) else key)]
        found = np.result_type(0, *(abs(x) if np.iscomplexobj(x) else x for each in ranges for x in each))
        dtype = precision.derived(found, tape_of(), *(x for each in ranges for x in each))
        lines = []
        for start, stop, step in ranges:
            if np.iscomplexobj(step):
                count = int(abs(step))
                step = (stop - start) / (count - 1) if count != 1 else 1
            else:
                count = math.ceil((stop - start) / step)
            lines.append(arange(count, dtype=dtype) * step + start)
        if isinstance(key, slice):
            return lines[0]
        return _crossed(lines) if self.sparse else _dense(lines, dtype)


mgrid, ogrid = Grid(sparse=False), Grid(sparse=True)


class Joiner:
    """Index it with arrays, numbers and slices to join them.

    A leading string "axis,dimensions,place" sets the axis to join along, the least number of
    dimensions, and the place that a part's own axes take among those.
    """

    def __init__(self, axis: int, ndmin: int, place: int) -> None:
        self._settings = (axis, ndmin, place)

    def __getitem__(self, key: Any) -> ClArray:
        items = list(key) if isinstance(key, tuple) else [key]
        axis, ndmin, place = self._settings
        if items and isinstance(items[0], str):
            if (directive := items.pop(0)) in ("r", "c"):
                raise NotImplementedError(
                    f"the directive {directive!r} asks for a matrix, which clarray lacks"
                )
            given = [int(number) for number in directive.split(",")]
            axis, ndmin, place = (*given, *self._settings[len(given) :])[:3]
        if any(isinstance(item, str) for item in items):
            raise ValueError("special directives must be the first entry")
        tape = tape_beside(*items)
        with tape.device:
            parts = [_spelled_out(x, *items) if type(x) is slice else x for x in items]
            parts = conversion.as_operands(parts, tape)
        found = np.result_type(*(x.dtype if type(x) is ClArray else x for x in parts))
        dtype = precision.derived(found, tape, *parts)
        placed = []
        for part in parts:
            part = array(part, dtype, device=tape.device) if type(part) in scalars.KINDS else part
            if (missing := ndmin - part.ndim) > 0:
                before = min(missing, place if place >= 0 else max(0, place + missing + 1))
                part = views.reshape(part, (1,) * before + part.shape + (1,) * (missing - before))
            placed.append(part)
        return concatenate(placed, axis, dtype=dtype)


def _beside(number: Any, *others: Any) -> Any:
    """A number that starts a range: a double if one of `others` is, whatever the default float."""
    return number + np.float64(0) if any(map(precision.is_double, others)) else number


def _spelled_out(item: slice, *others: Any) -> ClArray:
    start, stop, step = _bounds(item)
    start = _beside(start, *others)
    return linspace(start, stop, int(abs(step))) if np.iscomplexobj(step) else arange(start, stop, step)


r_, c_ = Joiner(axis=0, ndmin=1, place=-1), Joiner(axis=-1, ndmin=2, place=0)


@routine
def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> ClArray:
    """`base` to the power of `num` evenly spaced values from `start` to `stop`."""
    start, stop, base = conversion.as_operands([start, stop, base])
    if type(start) in scalars.WEAK and type(stop) in scalars.WEAK:
        start = _beside(start, base, None if dtype is None else np.dtype(dtype))
    if type(base) is ClArray and base.ndim:
        given = together([start, stop, base])
        start, stop, base = (with_dims(x, max(each.ndim for each in given)) for x in given)
        base = expand_dims(base, axis)
    device = base.device if type(base) is ClArray else None
    values = ufuncs.power(base, linspace(start, stop, num, endpoint, axis=axis, device=device))
    return values if dtype is None else values.astype(dtype, copy=False)


@routine
def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: DTypeLike | None = None, axis: int = 0
) -> ClArray:
    """`num` values from `start` to `stop`, each the same multiple of the one before."""
    wanted = float if dtype is None else np.dtype(dtype)
    first, last = together([start, stop], wanted)
    for given, end in ((start, first), (stop, last)):
        if not (given if type(given) in scalars.KINDS else end.all()):
            raise ValueError("a geometric sequence cannot include zero")
    work = promoted(first, first.dtype, last.dtype, wanted, 1.0)
    # Turned so that it starts on the positive real axis, where a logarithm is at home.
    turn = ufuncs.sign(first.astype(work))
    first, last = first.astype(work) / turn, last.astype(work) / turn
    values = logspace(ufuncs.log10(first), ufuncs.log10(last), num, endpoint, dtype=work)
    values[:1] = first  # the ends are exact
    if endpoint and num > 1:
        values[-1] = last
    values = moveaxis(values * turn, 0, axis) if axis else values * turn
    return values if dtype is None else values.astype(dtype, copy=False)
