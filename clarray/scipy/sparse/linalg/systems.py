"""The arguments of the solvers, and the steps on vectors that they share."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.linalg.orthogonal.stacks import largest_part, power_towards
from clarray.routines.linear_algebra.products import vdot
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.linalg.operators import LinearOperator, as_operator
from clarray.scipy.sparse.operands import upcast
from clarray.spec.dtypes import DType


class System(NamedTuple):
    operator: LinearOperator
    preconditioner: LinearOperator | None
    b: ClArray
    #: The first guess and its residual. Both are new arrays.
    x: ClArray
    r: ClArray

    def precondition(self, v: ClArray) -> ClArray:
        return v if self.preconditioner is None else self.preconditioner.matvec(v)


def square_system(matrix: Any, b: Any, x0: Any, preconditioner: Any) -> System:
    operator = as_operator(matrix, b)
    b, n = conversion.as_array_beside(b, operator._beside), operator.shape[0]
    if operator.shape != (n, n):
        raise ValueError(f"a matrix of shape {operator.shape} is not square")
    dtype = inexact(b, operator.dtype, b.dtype)
    b = as_vector(b, n, "b").astype(dtype, copy=False)
    inverse = None if preconditioner is None else as_operator(preconditioner, b)
    if inverse is not None and inverse.shape != operator.shape:
        raise ValueError(f"the preconditioner has the shape {inverse.shape}, not {operator.shape}")
    if x0 is None:
        return System(operator, inverse, b, arrays.full(n, 0, dtype, b), b.copy())
    if isinstance(x0, str):
        if x0 != "Mb":
            raise ValueError(f"x0 must be an array or 'Mb', not {x0!r}")
        x0 = b if inverse is None else inverse.matvec(b.copy())
    x = as_vector(conversion.as_array_beside(x0, b), n, "x0").astype(dtype)
    return System(operator, inverse, b, x, b - operator.matvec(x))


def as_vector(x: ClArray, length: int, name: str) -> ClArray:
    if x.shape not in ((length,), (length, 1)):
        raise ValueError(f"{name} has the shape {x.shape}, but the matrix needs {length} elements")
    return x.reshape(length)


def inexact(beside: ClArray, *dtypes: DType | None) -> DType:
    """The dtype in which to compute. Integers count as float64, and None does not count."""
    kinds = [each if each.char in "fdFD" else float for each in dtypes if each is not None]
    return upcast(beside, *kinds or [float])


def tolerance(b_norm: float, rtol: float, atol: Any) -> float:
    if atol is None or isinstance(atol, str) or atol < 0:
        raise ValueError(f"atol must be a number that is not negative, not {atol!r}")
    return max(float(atol), float(rtol) * b_norm)


def squared_norm(x: ClArray) -> ClArray:
    return vdot(x, x).real


def norm(x: ClArray) -> ClArray:
    return ufuncs.sqrt(squared_norm(x))


def column_scales(x: ClArray) -> ClArray:
    """For a vector, or each column, the power of two that brings it to where its squares are in range."""
    return power_towards(largest_part(x, (0,)))[0]


def reciprocal(x: ClArray) -> ClArray:
    """Of a norm. That of zero is zero, so a vector of zeros stays one when it is normalised."""
    return select(x > 0, 1 / x, 0)


def ratio(a: float, b: float) -> float:
    """A quotient of host numbers that never raises, for iterations that may be discarded."""
    return a / b if b else math.inf if a else 0.0


def rotation(a: float, b: float) -> tuple[float, float, float]:
    """The cosine and the sine that rotate `(a, b)` to `(r, 0)`, and `r`."""
    r = math.hypot(a, b)
    return ratio(a, r), ratio(b, r), r
