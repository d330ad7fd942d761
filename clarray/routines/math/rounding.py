"""Rounding, and other ways to tidy values."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import ufuncs
from clarray.core.array import SCALAR, ClArray
from clarray.core.conversion import as_array, as_array_beside
from clarray.core.indexing import basic
from clarray.core.primitives.choosing import select
from clarray.core.registry import alias, routine
from clarray.core.views import scalar_if_0d
from clarray.routines.math.reductions import delivered
from clarray.spec.dtypes import INT64, UINT64, finfo, kind_of


def _by_parts(function: Callable[[ClArray], ClArray], a: ClArray) -> ClArray:
    """`function` of a real array, or of both parts of a complex one."""
    if a.dtype.kind != "c":
        return function(a)
    result = a[...].copy("K")
    result.real, result.imag = function(a.real), function(a.imag)
    return result


def _round_floats(a: ClArray, decimals: int) -> ClArray:
    if not decimals:
        return ufuncs.rint(a)
    scale = math.prod([10.0] * min(abs(decimals), 309))  # which overflows to inf, where a power would raise
    return ufuncs.rint(a * scale) / scale if decimals > 0 else ufuncs.rint(a / scale) * scale


def _round_integers(a: ClArray, digits: int) -> ClArray:
    """To a multiple of `10**digits`, exactly: for a device whose floats cannot hold the integers."""
    wide = a.astype(UINT64 if a.dtype.kind == "u" else INT64)
    unit = 10 ** min(digits, 20)
    if unit > np.iinfo(wide.dtype).max:
        return wide * 0
    below, rest = wide // unit, wide % unit
    return (below + (rest + (below & 1) > unit // 2)) * unit


@routine
def round(a: Any, decimals: int = 0, out: ClArray | None = None) -> ClArray:
    """Rounded to a number of decimals, with halves going to the even neighbour."""
    a, decimals = as_array_beside(a, out), operator.index(decimals)
    if a.dtype.kind == "b" and decimals:
        raise TypeError("booleans cannot be rounded to a number of decimals")
    if a.dtype.kind not in "iu":
        result = _by_parts(lambda part: _round_floats(part, decimals), a)
    elif decimals >= 0:
        result = a.copy("K")
    elif a._storage.tape.features.fp64:
        result = _round_floats(a, decimals).astype(a.dtype)
    else:
        result = _round_integers(a, -decimals).astype(a.dtype)
    if type(out) is ClArray and not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"cannot write rounded {result.dtype} values to an output of dtype {out.dtype}")
    return delivered(scalar_if_0d(result), out)


around = alias(round, "around")


@routine
def fix(x: Any, out: ClArray | None = None) -> ClArray:
    """Rounded towards zero."""
    return ufuncs.trunc(x, out=out)


@routine
def nan_to_num(
    x: Any, copy: bool | None = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> ClArray:
    """With NaN replaced, and the infinities too: by default with the largest finite values."""
    if not copy and isinstance(x, np.ndarray):
        raise TypeError("nan_to_num cannot change a NumPy array in place: use numpy.nan_to_num, or copy=True")
    a = as_array(x)

    def replaced(part: ClArray) -> ClArray:
        limits = finfo(part.dtype)
        high, low = limits.max if posinf is None else posinf, limits.min if neginf is None else neginf
        finite = select(part == np.inf, high, select(part == -np.inf, low, part))
        return select(ufuncs.isnan(part), nan, finite).astype(part.dtype, casting="same_kind")

    if kind_of(a.dtype) not in "fc":
        return scalar_if_0d(a.copy("K") if copy else a)
    result = _by_parts(replaced, a)
    if copy or a._mode == SCALAR:
        return scalar_if_0d(result)
    basic.assign(a, result)
    return scalar_if_0d(a)


@routine
def real_if_close(a: Any, tol: float = 100) -> ClArray:
    """The real parts if all imaginary ones are below `tol`, which above 1 counts machine epsilons."""
    a = as_array(a)
    if a.dtype.kind != "c":
        return a
    bound = finfo(a.dtype).eps * tol if tol > 1 else tol
    is_real = (abs(a.imag) < bound).all()
    return a.real if is_real else a
