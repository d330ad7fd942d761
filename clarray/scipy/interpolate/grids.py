"""Interpolation between values on a rectilinear grid of any number of dimensions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import indirect
from clarray.core.primitives.choosing import select
from clarray.core.primitives.indirect import taken
from clarray.routines.creation.arrays import zeros
from clarray.routines.manipulation.shapes import broadcast_arrays, flip
from clarray.routines.operands import as_given, as_inexact, default_float
from clarray.scipy.host import on_host, through_host, uploaded
from clarray.scipy.interpolate.points import as_doubles, as_reals, column, located
from clarray.scipy.interpolate.tensor_splines import LONGEST_AXIS, TensorSpline

_SPLINES = {"slinear": 1, "cubic": 3, "quintic": 5}
#: Each method, with how many points it needs along an axis, less one. "_legacy" names the same splines.
_DEGREES = {
    "linear": 0,
    "nearest": 0,
    "pchip": 3,
    **_SPLINES,
    **{f"{name}_legacy": k for name, k in _SPLINES.items()},
}


class RegularGridInterpolator:
    """A function with the `values` on a grid, whose coordinates along each axis are one of the `points`."""

    def __init__(
        self,
        points: Sequence[Any],
        values: Any,
        method: str = "linear",
        bounds_error: bool = True,
        fill_value: Any = np.nan,
        *,
        solver: Any = None,
        solver_args: Any = None,
    ) -> None:
        values = as_inexact(as_array_beside(values, *points), *points)
        axes = [on_host(each).astype(float) for each in points]
        if [each.shape for each in axes] != [(n,) for n in values.shape[: len(axes)]]:
            raise ValueError(f"the points must be 1-D arrays, as long as the first axes of {values.shape}")
        for number, axis in enumerate(axes):
            if not (axis[1:] > axis[:-1]).all():
                if not (axis[1:] < axis[:-1]).all():
                    raise ValueError(f"the points of dimension {number} must rise or fall strictly")
                axes[number], values = axis[::-1], flip(values, number)
        if fill_value is not None and not np.can_cast(as_given(fill_value).dtype, values.dtype, "same_kind"):
            raise ValueError(f"fill_value must be None, or fit values of the dtype {values.dtype}")
        if (solver is not None or solver_args) and method not in _SPLINES:
            raise ValueError(f"the method {method!r} takes no solver")
        self.grid = tuple(uploaded(axis, values, default_float(values, *points)) for axis in axes)
        self.values = values
        self.method, self.bounds_error, self.fill_value = method, bounds_error, fill_value
        self._bounds = [(float(axis[0]), float(axis[-1])) for axis in axes]
        # As in SciPy, its own spline is that of the values as they are now. Other methods follow changes.
        self._fixed_values = {method: values.copy()} if method in _SPLINES else {}
        self._splines: dict[str, TensorSpline] = {}
        self._check(method)

    def __call__(self, xi: Any, method: str | None = None, *, nu: Any = None) -> ClArray:
        """The values at points whose coordinates lie along the last axis of `xi`, or are a tuple."""
        self._check(method := self.method if method is None else method)
        if nu is not None and (method not in _SPLINES or len(nu) != len(self.grid) or min(nu) < 0):
            raise ValueError(f"nu needs a method of {tuple(_SPLINES)}, and an order for each dimension")
        shape, coordinates = self._coordinates(xi)
        if self.bounds_error and not self._are_inside(coordinates).all():
            raise ValueError("one of the points xi is outside the grid")
        result = self._interpolated(coordinates, method, nu)
        if not self.bounds_error:
            if self.fill_value is not None:
                fill = uploaded(self.fill_value, result, result.dtype)
                result = select(column(self._are_inside(coordinates), result.ndim), result, fill)
            for x in coordinates:
                result = select(column(x == x, result.ndim), result, np.nan)
        return result.reshape(shape + result.shape[1:])

    def _check(self, method: str) -> None:
        if method not in _DEGREES:
            raise ValueError(f"method must be one of {tuple(_DEGREES)}, not {method!r}")
        if min(map(len, self.grid)) <= _DEGREES[method]:
            raise ValueError(f"the method {method!r} needs {_DEGREES[method] + 1} points in each dimension")
        if method == "pchip" and self.values.dtype.kind == "c":
            raise ValueError("the method 'pchip' needs real values")

    def _coordinates(self, xi: Any) -> tuple[tuple[int, ...], list[ClArray]]:
        """The shape of the points, and a flat array for each dimension."""
        count = len(self.grid)
        if isinstance(xi, tuple) and len(xi) > 1:
            arrays = list(broadcast_arrays(*(as_reals(x, self.values, *self.grid) for x in xi)))
        else:
            points = as_reals(xi[0] if isinstance(xi, tuple) else xi, self.values, *self.grid)
            points = points.reshape(-1, count) if points.ndim < 2 else points
            arrays = [points[..., axis] for axis in range(points.shape[-1])]
        if len(arrays) != count:
            raise ValueError(f"the points xi have {len(arrays)} coordinates, but the grid has {count}")
        return arrays[0].shape, [x.reshape(-1) for x in arrays]

    def _are_inside(self, coordinates: list[ClArray]) -> ClArray:
        result, *others = (
            (x >= low) & (x <= high) for x, (low, high) in zip(coordinates, self._bounds, strict=True)
        )
        for other in others:
            result = result & other
        return result

    def _interpolated(self, coordinates: list[ClArray], method: str, nu: Any) -> ClArray:
        k, count, values = _DEGREES[method], len(self.grid), self._fixed_values.get(method, self.values)
        if method == "pchip" or (k > 1 and max(map(len, self.grid)) > LONGEST_AXIS):
            return through_host(
                "interpolate",
                f"RegularGridInterpolator with {method!r} on this grid",
                lambda sp, grid, values, xi: sp.RegularGridInterpolator(grid, values, method, False, None)(
                    np.stack(xi, -1), **({} if nu is None else {"nu": nu})
                ),
                self.grid,
                values,
                coordinates,
            )
        if k:
            spline = self._splines.get(method) or TensorSpline(self.grid, values, k)
            if method in self._fixed_values:
                self._splines[method] = spline
            result = spline(coordinates, [0] * count if nu is None else [int(order) for order in nu])
            return result if method in _SPLINES else result.astype(self.values.dtype, copy=False)
        rows = self.values.reshape(math.prod(self.values.shape[:count]), *self.values.shape[count:])
        index, fractions = self._cells(coordinates, rows)
        if method == "linear":
            return _blended(rows, index, fractions)
        for step, fraction in fractions:
            index = select(fraction <= 0.5, index, index + step)
        return taken(rows, 0, index)

    def _cells(self, coordinates: list[ClArray], rows: ClArray) -> tuple[ClArray, list[tuple[int, ClArray]]]:
        """The row of each point's lowest corner, and for each axis the step to the next and the fraction."""
        index, fractions, step = (
            zeros(len(coordinates[0]), indirect.index_dtype(rows), device=rows.device),
            [],
            len(rows),
        )
        # The searches come first, so that all the rest is one kernel.
        searches = [
            located(axis, x) if len(axis) > 1 else None
            for axis, x in zip(self.grid, coordinates, strict=True)
        ]
        for axis, x, intervals in zip(self.grid, coordinates, searches, strict=True):
            step //= len(axis)
            if intervals is not None:
                low, high = taken(axis, 0, intervals), taken(axis, 0, intervals + 1)
                index = index + intervals.astype(index.dtype, copy=False) * step
                fractions.append((step, (x - low) / (high - low)))
        return index, fractions


def _blended(rows: ClArray, index: ClArray, fractions: list[tuple[int, ClArray]]) -> ClArray:
    if not fractions:
        return as_doubles(taken(rows, 0, index))
    (step, fraction), *others = fractions
    fraction = column(fraction, rows.ndim)
    return _blended(rows, index, others) * (1 - fraction) + _blended(rows, index + step, others) * fraction


def interpn(
    points: Sequence[Any],
    values: Any,
    xi: Any,
    method: str = "linear",
    bounds_error: bool = True,
    fill_value: Any = np.nan,
) -> ClArray:
    """`RegularGridInterpolator`, made and called at once."""
    values = as_array_beside(values, xi, *points)
    if method == "splinef2d":
        if values.ndim != 2 or len(points) != 2 or (fill_value is None and not bounds_error):
            raise ValueError("the method 'splinef2d' needs a matrix of values, and does not extrapolate")
        method = "cubic"
    if isinstance(xi, tuple) and not any(as_given(x).ndim for x in xi):  # here SciPy gives one point an axis
        xi = list(xi)
    return RegularGridInterpolator(points, values, method, bounds_error, fill_value)(xi)
