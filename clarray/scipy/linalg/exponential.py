"""The matrix exponential, by scaling and squaring of a Taylor polynomial. That needs products only."""

import math
from typing import Any

import numpy as np

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.linalg import operands, scaling
from clarray.linalg.operands import unstacked
from clarray.linalg.orthogonal import stacks
from clarray.routines.creation.matrices import diagonal
from clarray.routines.manipulation.joining import stack
from clarray.routines.operands import as_inexact
from clarray.scipy.linalg.arguments import lapack_arrays

#: Up to this norm, the series may end at the 12th power in single precision, and at the 20th in double.
_REACH = 1.44


def expm(A: Any) -> ClArray:  # noqa: N803
    """The exponentials of square matrices. It waits once, to learn how often to square."""
    given = conversion.as_array(A)
    if given.size == 1 and given.ndim < 2:
        given = given.reshape(1, 1)
    operands.require_square(given)
    if given.shape[-1] == 1:
        return ufuncs.exp(given)
    (given,) = lapack_arrays(as_inexact(given))
    if not given.size:
        return given.copy()
    a = operands.stacked(given, given.dtype)
    height = stacks.above_diagonal(a.shape[1], a.shape[1], a)
    has_upper, has_lower = (((a != 0) & side).any((1, 2), keepdims=True) for side in (height > 0, height < 0))
    is_triangular = ~(has_upper & has_lower)

    # The first scaling only keeps the fourth power from overflowing.
    first = ufuncs.maximum(
        scaling.exponents(stacks.largest_part(a, (1, 2))) - np.finfo(a.dtype).maxexp // 10, 0
    )
    powers = [a * _two_to(-first, a)]
    powers.append(powers[0] @ powers[0])
    powers += [powers[1] @ powers[0], powers[1] @ powers[1]]
    # The roots of their norms bound the series more tightly than the norm of `a` (Al-Mohy and Higham).
    roots = [
        abs(x).sum(2, keepdims=True).max(1, keepdims=True) ** (1 / k) for k, x in enumerate(powers[1:], 2)
    ]
    size = ufuncs.maximum(roots[1], ufuncs.minimum(roots[0], roots[2]))
    second = select(ufuncs.isfinite(size), ufuncs.maximum(scaling.exponents(size / _REACH), 0), 0)
    squarings = first + second
    most, least, has_triangles = stack([squarings.max(), squarings.min(), is_triangular.any()]).tolist()

    result = _taylor(powers, _two_to(-second, a), height == 0, 12 if scaling.is_single(a) else 20)
    del powers
    for left in range(most, -1, -1):
        if left < most:
            result = result @ result if left < least else select(squarings > left, result @ result, result)
        if has_triangles:  # their diagonals are known exactly, so a large element costs a small one no digits
            exact = ufuncs.exp(diagonal(a, 0, 1, 2)[:, None] * _two_to(-ufuncs.minimum(squarings, left), a))
            result = select(is_triangular & (height == 0), exact, result)
    return unstacked(result, given.shape)


def _taylor(powers: list[ClArray], scale: ClArray, is_diagonal: ClArray, degree: int) -> ClArray:
    """At `scale` times the matrices, by Horner's rule in their fourth power (Paterson and Stockmeyer)."""
    square = scale * scale
    first, second, third, fourth = (
        x * y for x, y in zip(powers, (scale, square, square * scale, square * square), strict=True)
    )
    total = fourth * (1 / math.factorial(degree))
    for k in range(degree - 4, -1, -4):
        c = [1 / math.factorial(k + i) for i in range(4)]
        total = total + c[3] * third + c[2] * second + c[1] * first
        total = select(is_diagonal, total + c[0], total)
        total = fourth @ total if k else total
    return total


def _two_to(exponents: ClArray, like: ClArray) -> ClArray:
    return ufuncs.ldexp(stacks.real_dtype(like).type(1), exponents)
