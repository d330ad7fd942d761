"""Phases, and the special functions of signal processing."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.conversion import as_array, as_array_beside
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.core.views import scalar_if_0d
from clarray.ir.ops.spelling import held_as
from clarray.routines.creation.arrays import arange, empty_like, ones
from clarray.routines.manipulation.slicing import along
from clarray.routines.math.differences import diff
from clarray.routines.operands import as_inexact, default_float, promoted
from clarray.spec.dtypes import FLOAT32, FLOAT64, kind_of

# I0 has a power series in x**2 / 4, and I0 * sqrt(2 pi x) / exp(x) an asymptotic one in 1 / x.
_POWER_SERIES = [1 / math.factorial(k) ** 2 for k in range(35)]
_ASYMPTOTIC_SERIES = [math.prod((2 * j + 1) ** 2 / (8 * j + 8) for j in range(k)) for k in range(23)]
#: Where the second takes over, and how many terms of each reach the dtype's precision there.
_I0_PLANS = {FLOAT32: (10, 18, 10), FLOAT64: (20, 35, 23)}


@routine
def angle(z: Any, deg: bool = False) -> ClArray:
    """The argument of complex numbers, in radians or degrees."""
    z = as_array(z)
    radians = ufuncs.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / math.pi) if deg else radians


@routine
def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = 2 * math.pi) -> ClArray:
    """A phase without its jumps: whole periods are added after each step of `discont` or more."""
    p = as_array(p)
    steps = diff(p, axis=axis)
    dtype = promoted(p, steps.dtype, getattr(period, "dtype", period))
    is_whole = dtype.kind in "iu"
    half = period // 2 if is_whole else period / 2
    shortest = (steps + half) % period - half
    if not (is_whole and period % 2):  # exactly half a period keeps its direction
        shortest = select((shortest == -half) & (steps > 0), half, shortest)
    added = select(abs(steps) < (period / 2 if discont is None else discont), 0, shortest - steps)
    result, axis = p.astype(dtype), normalize_axis_index(axis, p.ndim)
    if not is_whole:
        # A part of an array is stored. Fused, the long float remainder would be unrolled in each of the
        # scan's kernels, and take NVIDIA's compiler many seconds.
        stored = along(empty_like(p, added.dtype), axis, None, -1)
        stored[...] = added
        added = stored
    along(result, axis, 1, None)[...] = along(p, axis, 1, None) + added.cumsum(axis)
    return result


@routine
def sinc(x: Any) -> ClArray:
    """`sin(pi x) / (pi x)`, and 1 at 0."""
    radians = math.pi * as_array(x)
    return scalar_if_0d(select(radians == 0, 1, ufuncs.sin(radians) / radians))


def _series(coefficients: Sequence[float], x: ClArray) -> Any:
    total: Any = coefficients[-1]
    return functools.reduce(lambda total, term: total * x + term, coefficients[-2::-1], total)


@routine
def i0(x: Any) -> ClArray:
    """The modified Bessel function of the first kind and order 0."""
    x = as_array(x)
    if x.dtype.kind == "c":
        raise TypeError("i0 is not defined here for complex values")
    dtype = x.dtype if kind_of(x.dtype) == "f" else default_float(x)
    x = abs(x.astype(held_as(dtype), copy=False))
    border, near_terms, far_terms = _I0_PLANS[x.dtype]
    near = _series(_POWER_SERIES[:near_terms], x * x * 0.25)
    far = _series(_ASYMPTOTIC_SERIES[:far_terms], 1 / x) * ufuncs.exp(x) / ufuncs.sqrt(2 * math.pi * x)
    return select(x <= border, near, far).astype(dtype, copy=False)


@routine
def kaiser(M: Any, beta: Any) -> ClArray:  # noqa: N803
    """The Kaiser window of `M` points. A greater `beta` makes it narrower."""
    if M == 1:
        return ones(1)
    middle = (float(M) - 1) / 2
    indices = (as_inexact(arange(math.ceil(M)), beta) - middle) / middle
    beta = as_array_beside(beta, indices).astype(indices.dtype)
    return i0(beta * ufuncs.sqrt(1 - indices * indices)) / i0(beta)
