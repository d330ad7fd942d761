"""Comparisons of whole arrays, comparisons with a tolerance, and tests of what kind a value is."""

import cmath
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import conversion, guard, scalars, ufuncs
from clarray.core.array import ClArray
from clarray.core.conversion import as_array, as_array_beside
from clarray.core.registry import routine
from clarray.routines.operands import promoted


@routine
def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> ClArray:
    """Where `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    a, b, rtol, atol = conversion.as_operands([a, b, rtol, atol])
    is_finite: Any
    if type(b) in scalars.WEAK:  # which must not widen `a`
        a, b = as_array_beside(a, rtol, atol), b * 1.0 if type(b) is int else b
        is_finite = cmath.isfinite(b)
    else:
        b = as_array_beside(b, a, rtol, atol)
        b = b.astype(promoted(b, b.dtype, 1.0), copy=False)
        is_finite = ufuncs.isfinite(b)
    close = (ufuncs.less_equal(abs(a - b), atol + rtol * abs(b)) & is_finite) | ufuncs.equal(a, b)
    return close | ((a != a) & (b != b)) if equal_nan else close


@routine
def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def _compared(ours: Callable[[ClArray, ClArray], Any], theirs: Any, a1: Any, a2: Any, **options: Any) -> bool:
    """The verdict of `ours`, or of NumPy's function where a device cannot hold an operand."""
    try:
        a, b = as_array_beside(a1, a2), as_array_beside(a2, a1)
    except ValueError:  # a ragged list equals no array
        return False
    except TypeError:  # objects and masked arrays can equal numbers, but None cannot
        if (a1 is None) != (a2 is None):
            return False
        guard.announce_fallback(f"numpy.{theirs.__name__}")
        return bool(theirs(*(x.get() if type(x) is ClArray else x for x in (a1, a2)), **options))
    return bool(ours(a, b))


@routine
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal."""

    def are_equal(a: ClArray, b: ClArray) -> Any:
        return a.shape == b.shape and ((a == b) | (a != a) & (b != b) if equal_nan else a == b).all()

    return _compared(are_equal, np.array_equal, a1, a2, equal_nan=equal_nan)


@routine
def array_equiv(a1: Any, a2: Any) -> bool:
    """Whether the arrays broadcast together, and are equal then."""

    def are_equal(a: ClArray, b: ClArray) -> Any:
        lengths = zip(reversed(a.shape), reversed(b.shape), strict=False)
        return all(m == n or 1 in (m, n) for m, n in lengths) and (a == b).all()

    return _compared(are_equal, np.array_equiv, a1, a2)


def _equals_infinity(x: Any, infinity: float, out: ClArray | None) -> ClArray:
    x = as_array_beside(x, out)
    if x.dtype.kind == "c":
        raise TypeError(f"an infinity of dtype {x.dtype} has no single sign")
    return ufuncs.equal(x, infinity, out=out)


@routine
def isposinf(x: Any, out: ClArray | None = None) -> ClArray:
    """Where the value is positive infinity."""
    return _equals_infinity(x, np.inf, out)


@routine
def isneginf(x: Any, out: ClArray | None = None) -> ClArray:
    """Where the value is negative infinity."""
    return _equals_infinity(x, -np.inf, out)


@routine
def iscomplex(x: Any) -> ClArray:
    """Where the imaginary part is not zero."""
    return as_array(x).imag != 0


@routine
def isreal(x: Any) -> ClArray:
    """Where the imaginary part is zero."""
    return as_array(x).imag == 0


@routine
def iscomplexobj(x: Any) -> bool:
    """Whether the dtype is complex, whatever the values are."""
    if isinstance(x, list | tuple) and conversion.holds_arrays(x):
        return any(map(iscomplexobj, x))
    return x.dtype.kind == "c" if type(x) is ClArray else np.iscomplexobj(x)


@routine
def isrealobj(x: Any) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)
