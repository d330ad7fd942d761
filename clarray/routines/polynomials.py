"""Polynomials as arrays of coefficients, the highest power first."""

from typing import Any

import numpy as np

from clarray.core import conversion
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.registry import routine
from clarray.routines.convolution import convolve
from clarray.routines.creation import zeros_like
from clarray.routines.joining import concatenate


@routine
def polyval(p: Any, x: Any) -> ClArray:
    """The value of the polynomial at each of `x`, by Horner's rule."""
    x = as_array_beside(x, p)
    if type(p) is ClArray or (isinstance(p, list | tuple) and conversion.holds_arrays(p)):
        p = as_array_beside(p, x)
        coefficients: Any = (p[power, ...] for power in range(len(p)))
    else:  # these become a kernel's arguments
        coefficients = np.asarray(p)
    value = zeros_like(x)
    for coefficient in coefficients:
        value = value * x + coefficient
    return value


def _coefficients(a1: Any, a2: Any) -> list[ClArray]:
    return [a if a.ndim else a[None] for a in (as_array_beside(a1, a2), as_array_beside(a2, a1))]


def _of_one_degree(a1: Any, a2: Any) -> list[ClArray]:
    pair = _coefficients(a1, a2)
    count = max(map(len, pair))
    return [a if len(a) == count else concatenate([zeros_like(a, shape=count - len(a)), a]) for a in pair]


@routine
def polyadd(a1: Any, a2: Any) -> ClArray:
    """The sum of two polynomials."""
    first, second = _of_one_degree(a1, a2)
    return first + second


@routine
def polysub(a1: Any, a2: Any) -> ClArray:
    """The difference of two polynomials."""
    first, second = _of_one_degree(a1, a2)
    return first - second


def _without_leading_zeros(a: ClArray) -> ClArray:
    if a.ndim != 1:
        raise ValueError(f"a polynomial has one dimension, not {a.ndim}")
    first = int(((a != 0).cumsum() == 0).sum())
    return a[first:] if first < a.size else zeros_like(a, shape=1)


@routine
def polymul(a1: Any, a2: Any) -> ClArray:
    """The product of two polynomials, whose leading zeros are dropped."""
    first, second = map(_without_leading_zeros, _coefficients(a1, a2))
    return convolve(first, second)
