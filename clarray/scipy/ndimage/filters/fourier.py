"""Filters that multiply a Fourier transform. Where they can, they compute a factor for each axis."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core import precision, ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.routines.operands import default_float
from clarray.scipy import special
from clarray.scipy.ndimage.arguments import Output, as_input, as_output, indices_along, per_axis
from clarray.spec.dtypes import COMPLEX128, FLOAT32, FLOAT64

_NEGLIGIBLE_EXPONENT = -50


def _output(output: Any, x: ClArray, is_complex: bool) -> Output:
    if output is None and x.dtype.kind != "c":
        widest = COMPLEX128 if is_complex else FLOAT32 if x.dtype == FLOAT32 else FLOAT64
        output = precision.on_device(widest, x._storage.tape, asked=False)
    dtype = np.dtype(
        x.dtype if output is None else output.dtype if isinstance(output, ClArray | np.ndarray) else output
    )
    if dtype.kind not in ("c" if is_complex or x.dtype.kind == "c" else "fc"):
        raise RuntimeError(f"the output cannot have the dtype {dtype}")
    return as_output(output, x, is_complex=dtype.kind == "c")


def _angles(x: ClArray, widths: Any, n: int, axis: int) -> list[ClArray]:
    """For each axis: pi times the width times each frequency. Unless `n` is negative, `axis` is an rfft's."""
    axis, found = normalize_axis_index(axis, x.ndim), []
    for own, (length, width) in enumerate(zip(x.shape, per_axis(widths, x.ndim), strict=True)):
        k, is_half = indices_along(x, own, default_float(x)), own == axis and operator.index(n) >= 0
        k = k if is_half else select(k < (length + 1) // 2, k, k - length)
        found.append(k * (math.pi * float(width) / max(n if is_half else length, 1)))
    return found


def _product(function: Callable[[ClArray], ClArray], angles: list[ClArray]) -> ClArray:
    return functools.reduce(operator.mul, map(function, angles))


def _sinc(angle: ClArray) -> ClArray:
    return select(angle == 0, 1.0, ufuncs.sin(angle) / angle)


def fourier_gaussian(input: Any, sigma: Any, n: int = -1, axis: int = -1, output: Any = None) -> ClArray:
    """Multiply by the transform of a Gaussian. For an rfft along `axis`, `n` is the length before it."""

    def bell(angle: ClArray) -> ClArray:
        exponent = -2 * angle * angle
        return select(exponent < _NEGLIGIBLE_EXPONENT, 0.0, ufuncs.exp(exponent))

    x = as_input(input, output)
    return _output(output, x, False).filled(x * _product(bell, _angles(x, sigma, n, axis)))


def fourier_uniform(input: Any, size: Any, n: int = -1, axis: int = -1, output: Any = None) -> ClArray:
    """Multiply by the transform of a box. For an rfft along `axis`, `n` is the length before it."""
    x = as_input(input, output)
    factors = [
        # Of a box without width, SciPy keeps only the mean.
        _sinc(angle) if width > 0 else (indices_along(x, own) == 0).astype(angle.dtype)
        for own, (angle, width) in enumerate(
            zip(_angles(x, size, n, axis), per_axis(size, x.ndim), strict=True)
        )
    ]
    return _output(output, x, False).filled(x * functools.reduce(operator.mul, factors))


def _ball(radius: ClArray) -> ClArray:
    """Near 0 the closed form cancels, and its series stands in."""
    r2 = radius * radius
    series = 1 + r2 * (-1 / 10 + r2 * (1 / 280 + r2 * (-1 / 15120 + r2 / 1330560)))
    return select(
        radius < 0.25, series, 3 * (ufuncs.sin(radius) - radius * ufuncs.cos(radius)) / (r2 * radius)
    )


def _disc(radius: ClArray) -> ClArray:
    return select(radius == 0, 1.0, 2 * special.j1(radius) / radius)


def fourier_ellipsoid(input: Any, size: Any, n: int = -1, axis: int = -1, output: Any = None) -> ClArray:
    """Multiply by the transform of an ellipsoid. For an rfft along `axis`, `n` is the length before it."""
    if (x := as_input(input, output)).ndim > 3:
        raise NotImplementedError("an ellipsoid has one, two or three dimensions here")
    radius = ufuncs.sqrt(functools.reduce(operator.add, map(ufuncs.square, _angles(x, size, n, axis))))
    return _output(output, x, False).filled(x * (_sinc, _disc, _ball)[x.ndim - 1](radius))


def fourier_shift(input: Any, shift: Any, n: int = -1, axis: int = -1, output: Any = None) -> ClArray:
    """Multiply by the transform of a shift. For an rfft along `axis`, `n` is the length before it."""
    x = as_input(input, output)
    phases = _product(lambda angle: ufuncs.exp(angle * -2j), _angles(x, shift, n, axis))
    return _output(output, x, True).filled(x * phases)
