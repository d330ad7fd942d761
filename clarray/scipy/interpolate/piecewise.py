"""Piecewise polynomials in powers of the distance from each piece's start."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any, TypeVar

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.indirect import taken
from clarray.routines.creation.arrays import zeros_like
from clarray.routines.manipulation.joining import concatenate, stack
from clarray.routines.manipulation.shapes import moveaxis
from clarray.scipy.host import through_host, uploaded
from clarray.scipy.interpolate.points import as_doubles, as_reals, column, evaluated

_Self = TypeVar("_Self", bound="PPoly")


class PPoly:
    """Between `x[i]` and `x[i + 1]`, the polynomial whose coefficients are `c[:, i]`, highest first."""

    def __init__(self, c: Any, x: Any, extrapolate: Any = None, axis: int = 0) -> None:
        c, x = as_doubles(c, x), as_reals(x, c)
        if not 0 <= axis < c.ndim - 1:
            raise ValueError(f"c must have two axes from axis {axis} on, but has the shape {c.shape}")
        c = moveaxis(c, (axis, axis + 1), (0, 1))
        if x.ndim != 1 or x.size < 2 or not len(c) or c.shape[1] != x.size - 1:
            raise ValueError(
                f"coefficients of the shape {c.shape} do not fit breakpoints of the shape {x.shape}"
            )
        if not ((x[1:] >= x[:-1]).all() | (x[1:] <= x[:-1]).all()):
            raise ValueError("x must rise or fall")
        self._set(c, x, extrapolate, axis)

    def _set(self, c: ClArray, x: ClArray, extrapolate: Any, axis: int) -> None:
        self.c, self.x, self.axis = c, x, axis
        self.extrapolate = (
            extrapolate if extrapolate == "periodic" else extrapolate is None or bool(extrapolate)
        )

    @classmethod
    def construct_fast(cls: type[_Self], c: Any, x: Any, extrapolate: Any = None, axis: int = 0) -> _Self:
        """Without the checks, which wait for the device. `c` has its axes as the attribute does."""
        made = object.__new__(cls)
        made._set(as_doubles(c, x), as_reals(x, c), extrapolate, axis)
        return made

    def __call__(self, x: Any, nu: int = 0, extrapolate: Any = None) -> ClArray:
        """The values, or the derivatives of order `nu`."""
        if operator.index(nu) < 0:
            raise ValueError("the order of a derivative cannot be negative")
        c = _differentiated(self.c, nu)

        def pieces(points: ClArray, intervals: ClArray) -> ClArray:
            distance = column(points - taken(self.x, 0, intervals), c.ndim - 1)
            return _polynomial([taken(row, 0, intervals) for row in c], distance)

        return evaluated(
            pieces, self.x, x, self.extrapolate if extrapolate is None else extrapolate, self.axis
        )

    def derivative(self: _Self, nu: int = 1) -> _Self:
        if nu < 0:
            return self.antiderivative(-nu)
        return self.construct_fast(_differentiated(self.c, nu).copy(), self.x, self.extrapolate, self.axis)

    def antiderivative(self: _Self, nu: int = 1) -> _Self:
        """The integral from `x[0]`, taken `nu` times."""
        if nu <= 0:
            return self.derivative(-nu)
        c, widths = self.c, column(self.x[1:] - self.x[:-1], self.c.ndim - 1)
        for _ in range(nu):
            c = c / column(uploaded(range(len(c), 0, -1), c, self.x.dtype), c.ndim)
            areas = (_polynomial(list(c), widths) * widths)[:-1].cumsum(0)
            c = concatenate([c, concatenate([zeros_like(c[0, :1]), areas])[None]])
        return self.construct_fast(c, self.x, self.extrapolate is True, self.axis)

    def integrate(self, a: Any, b: Any, extrapolate: Any = None) -> ClArray:
        """The definite integral from `a` to `b`."""
        extrapolate = self.extrapolate if extrapolate is None else extrapolate
        integral, ends = self.antiderivative(), stack([as_reals(end, self.x) for end in (a, b)])
        integral.axis = 0
        if extrapolate != "periodic":
            values = integral(ends, extrapolate=extrapolate)
        else:
            periods, rest = ufuncs.divmod(ends - self.x[0], self.x[-1] - self.x[0])
            whole = column(periods, self.c.ndim - 1) * integral(self.x[-1])
            values = integral(self.x[0] + rest, extrapolate=True) + whole
        return values[1] - values[0]

    def solve(self, y: float = 0.0, discontinuity: bool = True, extrapolate: Any = None) -> Any:
        """The points at which the value is `y`, found on the host."""
        options = (float(y), discontinuity, self.extrapolate if extrapolate is None else extrapolate)
        return through_host(
            "interpolate", "PPoly.solve", lambda sp, c, x: sp.PPoly(c, x).solve(*options), self.c, self.x
        )

    def roots(self, discontinuity: bool = True, extrapolate: Any = None) -> Any:
        return self.solve(0.0, discontinuity, extrapolate)


def _polynomial(coefficients: list[ClArray], x: ClArray) -> ClArray:
    return functools.reduce(lambda total, coefficient: total * x + coefficient, coefficients)


def _differentiated(c: ClArray, nu: int) -> ClArray:
    if nu >= len(c):
        return zeros_like(c[:1])
    if nu == 0:
        return c
    factors = [float(math.perm(power, nu)) for power in range(len(c) - 1, nu - 1, -1)]
    return c[:-nu] * column(uploaded(factors, c), c.ndim)
