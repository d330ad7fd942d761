"""Slices along one axis, which is not negative."""

from numpy.lib.array_utils import normalize_axis_index

from clarray.core.array import ClArray
from clarray.routines.manipulation.shapes import moveaxis
from clarray.spec.layout import Shape


def with_axis(a: ClArray, axis: int | None) -> tuple[ClArray, int]:
    """`a` and a caller's axis, made fit for the functions here. None flattens."""
    return (a.reshape(-1), 0) if axis is None else (a, normalize_axis_index(axis, a.ndim))


def with_axis_last(a: ClArray, axis: int | None) -> tuple[ClArray, int]:
    """Like `with_axis`, but the axis is moved to the end from the place that is returned."""
    a, axis = with_axis(a, axis)
    return moveaxis(a, axis, -1), axis


def shape_with(a: ClArray, axis: int, *lengths: int) -> Shape:
    """The shape of `a`, with `lengths` in the place of one axis."""
    return (*a.shape[:axis], *lengths, *a.shape[axis + 1 :])


def along(a: ClArray, axis: int, start: int | None, stop: int | None) -> ClArray:
    """The view `start:stop` of one axis."""
    return a[(slice(None),) * axis + (slice(start, stop),)]
