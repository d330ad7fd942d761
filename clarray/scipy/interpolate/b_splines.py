"""Splines as sums of B-splines."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.core.primitives.indirect import taken
from clarray.routines.creation.arrays import zeros_like
from clarray.routines.manipulation.shapes import moveaxis
from clarray.scipy.host import on_host
from clarray.scipy.interpolate.points import as_doubles, as_reals, column, evaluated


class BSpline:
    """The sum of the B-splines of degree `k` on the knots `t`, each times its coefficient in `c`."""

    def __init__(self, t: Any, c: Any, k: int, extrapolate: Any = True, axis: int = 0) -> None:
        t, c, k = as_reals(t, c), as_doubles(c, t), operator.index(k)
        axis = normalize_axis_index(axis, c.ndim)
        if k < 0 or t.ndim != 1 or len(t) < 2 * k + 2:
            raise ValueError(
                f"the degree {k} must not be negative, and needs a 1-D array of {2 * k + 2} knots"
            )
        if c.shape[axis] < len(t) - k - 1:
            raise ValueError(f"{len(t)} knots of degree {k} need {len(t) - k - 1} coefficients")
        if not ((t[1:] >= t[:-1]).all() & ufuncs.isfinite(t).all() & (t[k] < t[-k - 1])):
            raise ValueError(
                "the knots must be finite and in order, and the inner ones must not all be equal"
            )
        self._set(t, moveaxis(c, axis, 0), k, extrapolate, axis)

    def _set(self, t: ClArray, c: ClArray, k: int, extrapolate: Any, axis: int) -> None:
        self.t, self.c, self.k, self.axis = t, c, k, axis
        self.extrapolate = extrapolate if extrapolate == "periodic" else bool(extrapolate)

    @classmethod
    def construct_fast(cls, t: Any, c: Any, k: int, extrapolate: Any = True, axis: int = 0) -> BSpline:
        """Without the checks, which wait for the device. `c` has its axes as the attribute does."""
        made = object.__new__(cls)
        made._set(as_reals(t, c), as_doubles(c, t), k, extrapolate, axis)
        return made

    @classmethod
    def basis_element(cls, t: Any, extrapolate: Any = True) -> BSpline:
        """The one B-spline on the knots `t`."""
        inner = on_host(t).astype(float)
        k = len(inner) - 2
        knots = np.concatenate([np.full(k, inner[0] - 1), inner, np.full(k, inner[-1] + 1)])
        return cls.construct_fast(
            as_reals(knots.tolist(), t), (np.arange(len(knots)) == k).tolist(), k, extrapolate
        )

    @property
    def tck(self) -> tuple[ClArray, ClArray, int]:
        return self.t, self.c, self.k

    def __call__(self, x: Any, nu: int = 0, extrapolate: Any = None) -> ClArray:
        """The values, or the derivatives of order `nu`."""
        if operator.index(nu) < 0:
            raise NotImplementedError("the order of a derivative cannot be negative")
        t, c, k = self.tck

        def pieces(points: ClArray, intervals: ClArray) -> ClArray:
            weights = enumerate(basis(t, k, points, intervals, nu))
            first, *others = (column(weight, c.ndim) * taken(c, 0, intervals + j) for j, weight in weights)
            return sum(others, first)

        extrapolate = self.extrapolate if extrapolate is None else extrapolate
        return evaluated(pieces, t[k : len(t) - k], x, extrapolate, self.axis)


def basis(t: ClArray, k: int, x: ClArray, intervals: ClArray, nu: int) -> list[ClArray]:
    """At each point, the derivatives of the k + 1 B-splines that are not zero in its interval of `t[k:]`."""
    if nu > k:
        return [zeros_like(x)] * (k + 1)
    knots = {j: taken(t, 0, intervals + (k + j)) for j in range(1 - k, k + 1)}
    values = [zeros_like(x) + 1]
    for degree in range(1, k + 1):  # Cox and de Boor's recursion
        raised: list[Any] = [0]
        for j, value in enumerate(values, 1):
            low, high = knots[j - degree], knots[j]
            share = value / (high - low)
            falling, rising = (high - x, x - low) if degree <= k - nu else (-degree, degree)
            raised[-1:] = [raised[-1] + share * falling, share * rising]
        values = raised
    # Where an end's knot is repeated too often, its interval is empty.
    return [select(knots[0] == knots[1], 0, value) for value in values] if k else values
