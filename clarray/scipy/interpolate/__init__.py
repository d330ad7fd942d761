"""Interpolation on grids, cubic splines, and the values of piecewise polynomials and B-splines."""

from clarray.scipy.interpolate.b_splines import BSpline
from clarray.scipy.interpolate.cubics import CubicHermiteSpline, CubicSpline
from clarray.scipy.interpolate.grids import RegularGridInterpolator, interpn
from clarray.scipy.interpolate.piecewise import PPoly

__all__ = ["BSpline", "CubicHermiteSpline", "CubicSpline", "PPoly", "RegularGridInterpolator", "interpn"]

for _kind in (BSpline, CubicHermiteSpline, CubicSpline, PPoly, RegularGridInterpolator):
    _kind.__module__ = __name__  # what pickles refer to
