"""The spline of odd degree through values on a grid, with the not-a-knot condition along every axis."""

import math
from collections.abc import Sequence
from typing import Any

from clarray import linalg
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.core.primitives.indirect import taken
from clarray.routines.creation.arrays import arange
from clarray.routines.manipulation.joining import concatenate, stack
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.shapes import moveaxis
from clarray.scipy.interpolate.b_splines import basis
from clarray.scipy.interpolate.points import as_doubles, column, located

#: Each axis is fitted through a dense matrix of its length squared.
LONGEST_AXIS = 4096


class TensorSpline:
    def __init__(self, grid: Sequence[ClArray], values: ClArray, k: int) -> None:
        self._k, self._knots, coefficients = k, [], as_doubles(values, *grid)
        for axis, points in enumerate(grid):
            knots = pad(points, k + 1, "edge")
            inner = points[(k + 1) // 2 : len(points) - (k + 1) // 2]
            knots = concatenate([knots[: k + 1], inner, knots[-k - 1 :]])
            self._knots.append(knots)
            if k > 1:
                rows = moveaxis(coefficients, axis, 0)
                solved = linalg.solve(
                    _collocation(knots, k, points), rows.reshape(len(rows), math.prod(rows.shape[1:]))
                )
                coefficients = moveaxis(solved.reshape(rows.shape), 0, axis)
        self._lengths = values.shape[: len(grid)]
        self._coefficients = coefficients.reshape(math.prod(self._lengths), *values.shape[len(grid) :])

    def __call__(self, coordinates: Sequence[ClArray], orders: Sequence[int]) -> ClArray:
        """Derivatives of these orders, at points whose coordinates are 1-D arrays."""
        k, count = self._k, len(coordinates)
        first: Any = 0
        offsets: Any = 0
        weights: Any = 1
        # The terms lie along the first axes, and the points after them, so that neighbours take neighbours.
        for axis, (x, t, nu) in enumerate(zip(coordinates, self._knots, orders, strict=True)):
            intervals, shape = located(t[k:-k], x), (k + 1, *[1] * (count - axis - 1))
            first = first * self._lengths[axis] + intervals.astype(int)
            offsets = offsets * self._lengths[axis] + arange(k + 1, device=x.device).reshape(*shape, 1)
            weights = weights * stack(basis(t, k, x, intervals, nu)).reshape(*shape, len(x))
        terms = taken(self._coefficients, 0, first + offsets)
        return (column(weights, terms.ndim) * terms).sum(tuple(range(count)))


def _collocation(knots: ClArray, k: int, points: ClArray) -> ClArray:
    """The value of each B-spline at each point, with a row for each point."""
    intervals = located(knots[k:-k], points)
    bands = arange(len(points), device=points.device) - intervals[:, None]
    matrix: Any = 0
    for band, values in enumerate(basis(knots, k, points, intervals, 0)):
        matrix = select(bands == band, values[:, None], matrix)
    return matrix
