"""Everyday calls of `scipy.interpolate`, at random points."""

from collections.abc import Callable

import numpy as np


def grid_of_three_dimensions(xp, sp, size):
    rng, axis = np.random.default_rng(0), xp.asarray(np.linspace(0, 1, 64))
    function = sp.interpolate.RegularGridInterpolator((axis,) * 3, xp.asarray(rng.random((64, 64, 64))))
    points = xp.asarray(rng.random((size // 3, 3)))
    return lambda: function(points)


def cubic_spline(xp, sp, size):
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.uniform(0.5, 1.5, 1000))
    spline = sp.interpolate.CubicSpline(xp.asarray(x), xp.asarray(np.sin(x)))
    points = xp.asarray(rng.uniform(x[0], x[-1], size))
    return lambda: spline(points)


CALLS: dict[str, Callable] = {each.__name__: each for each in (grid_of_three_dimensions, cubic_spline)}
