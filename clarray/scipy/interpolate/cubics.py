"""Cubic splines: through values with given slopes, or with the slopes that make the curvature continuous."""

from typing import Any

import numpy as np

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.routines.creation.arrays import zeros_like
from clarray.routines.manipulation.joining import concatenate, stack
from clarray.routines.manipulation.rearranging import roll
from clarray.routines.manipulation.shapes import moveaxis
from clarray.scipy.interpolate.piecewise import PPoly
from clarray.scipy.interpolate.points import as_doubles, column

#: Each round squares the coupling between the equations, which starts near a half.
_ROUNDS = 7
#: "not-a-knot", "periodic", or the order of a derivative and its value.
_Condition = Any
#: An end's slope is `constant + factor * the next slope`.
_End = tuple[ClArray, ClArray]


class CubicHermiteSpline(PPoly):
    """The piecewise cubic with the values `y` and the slopes `dydx` at the rising points `x`."""

    def __init__(self, x: Any, y: Any, dydx: Any, axis: int = 0, extrapolate: Any = None) -> None:
        x, (y, slopes), axis = _checked(x, [y, dydx], axis)
        self._set(_coefficients(x, y, slopes), x, extrapolate, axis)


class CubicSpline(CubicHermiteSpline):
    """The piecewise cubic through `y` at the rising points `x` that has two continuous derivatives."""

    def __init__(
        self, x: Any, y: Any, axis: int = 0, bc_type: Any = "not-a-knot", extrapolate: Any = None
    ) -> None:
        x, (y,), axis = _checked(x, [y], axis)
        widths = column(x[1:] - x[:-1], y.ndim)
        secants = (y[1:] - y[:-1]) / widths
        if isinstance(bc_type, str) and bc_type == "periodic":
            if not (abs(y[0] - y[-1]) <= 1e-15 * (1 + abs(y[-1]))).all():
                raise ValueError("a periodic spline needs the same first and last value")
            slopes = _solved(*_equations(roll(widths, 1, 0), widths, roll(secants, 1, 0), secants), _ROUNDS)
            slopes = concatenate([slopes, slopes[:1]])
            extrapolate = "periodic" if extrapolate is None else extrapolate
        else:
            conditions = (bc_type, bc_type) if isinstance(bc_type, str) else bc_type
            if len(conditions) != 2:
                raise ValueError("bc_type must have one condition for each end")
            slopes = _slopes(widths, secants, *(_condition(each, y) for each in conditions))
        self._set(_coefficients(x, y, slopes), x, extrapolate, axis)


def _checked(x: Any, values: list[Any], axis: int) -> tuple[ClArray, list[ClArray], int]:
    """The arrays as doubles, with the axis first. One read of the device checks all their numbers."""
    x = as_doubles(x, *values)
    values = [as_doubles(each, x) for each in values]
    axis %= values[0].ndim
    if x.ndim != 1 or x.size < 2 or x.dtype.kind == "c":
        raise ValueError("x must be a 1-D array of at least two real numbers")
    if values[0].shape[axis] != x.size or values[-1].shape != values[0].shape:
        raise ValueError(f"y, and any slopes, must have one shape, with {x.size} elements along axis {axis}")
    is_good = (x[1:] > x[:-1]).all()
    for each in (x, *values):
        is_good = is_good & ufuncs.isfinite(each).all()
    if not is_good:
        raise ValueError("x must rise strictly, and all numbers must be finite")
    return x.copy(), [moveaxis(each, axis, 0) for each in values], axis


def _coefficients(x: ClArray, y: ClArray, slopes: ClArray) -> ClArray:
    widths = column(x[1:] - x[:-1], y.ndim)
    secants = (y[1:] - y[:-1]) / widths
    excess = (slopes[:-1] + slopes[1:] - 2 * secants) / widths
    return stack([excess / widths, (secants - slopes[:-1]) / widths - excess, slopes[:-1], y[:-1]])


def _condition(given: Any, y: ClArray) -> _Condition:
    if isinstance(given, str):
        if given not in ("not-a-knot", "clamped", "natural"):
            raise ValueError(f"{given!r} is no condition for one end")
        return given if given == "not-a-knot" else (1 if given == "clamped" else 2, zeros_like(y[0]))
    if not hasattr(given, "__len__") or len(given) != 2 or given[0] not in (1, 2):
        raise ValueError("a condition must be a name, or the order of a derivative, 1 or 2, and its value")
    if (value := as_array_beside(given[1], y)).shape != y.shape[1:]:
        raise ValueError(f"the value of a derivative must have the shape {y.shape[1:]}, not {value.shape}")
    return given[0], as_doubles(value)


def _equations(
    left: ClArray, right: ClArray, left_secants: ClArray, right_secants: ClArray
) -> tuple[ClArray, ClArray, ClArray]:
    """For the points between pieces of these widths: `below * s[i - 1] + s[i] + above * s[i + 1] = known`."""
    below, above = right / (2 * (left + right)), left / (2 * (left + right))
    return below, above, 3 * (below * left_secants + above * right_secants)


def _end(condition: _Condition, widths: ClArray, secants: ClArray, direction: int) -> _End:
    """The pieces are in order from that end inward."""
    near = widths[:1]
    if condition == "not-a-knot" and len(widths) > 1:
        far, both = widths[1:2], near + widths[1:2]
        return ((near + 2 * both) * secants[:1] + near * near / far * secants[1:2]) / both, -both / far
    order, value = (1, secants[0]) if condition == "not-a-knot" else condition
    if order == 1:
        return value[None], zeros_like(near)
    return 1.5 * secants[:1] - direction * value * near / 4, zeros_like(near) - 0.5


def _slopes(widths: ClArray, secants: ClArray, first: _Condition, last: _Condition) -> ClArray:
    if len(widths) == 2 and first == last == "not-a-knot":  # both say the same, which leaves the parabola
        curvature = 2 * (secants[1] - secants[0]) / (widths[0] + widths[1])
        first = last = (2, curvature)
    start, start_factor = _end(first, widths, secants, 1)
    end, end_factor = _end(last, widths[::-1], secants[::-1], -1)
    if len(widths) == 1:
        slope = (start + start_factor * end) / (1 - start_factor * end_factor)
        return concatenate([slope, end + end_factor * slope])
    below, above, known = _equations(widths[:-1], widths[1:], secants[:-1], secants[1:])
    # With the ends substituted, every equation's diagonal dominates.
    known, diagonal = known.astype(np.result_type(known.dtype, start.dtype, end.dtype)), zeros_like(below) + 1
    for at, coupling, constant, factor in (
        (slice(1), below, start, start_factor),
        (slice(-1, None), above, end, end_factor),
    ):
        known[at] -= coupling[at] * constant
        diagonal[at] += coupling[at] * factor
        coupling[at] = 0
    rounds = min(_ROUNDS, (len(known) - 1).bit_length())
    inner = _solved(below / diagonal, above / diagonal, known / diagonal, rounds)
    return concatenate([start + start_factor * inner[:1], inner, end + end_factor * inner[-1:]])


def _solved(below: ClArray, above: ClArray, known: ClArray, rounds: int) -> ClArray:
    """Parallel cyclic reduction: each round couples an unknown, more weakly, to those twice as far away."""
    for shift in (1 << done for done in range(rounds)):
        scale = 1 / (1 - below * roll(above, shift, 0) - above * roll(below, -shift, 0))
        known = scale * (known - below * roll(known, shift, 0) - above * roll(known, -shift, 0))
        below, above = -scale * below * roll(below, shift, 0), -scale * above * roll(above, -shift, 0)
    return known
