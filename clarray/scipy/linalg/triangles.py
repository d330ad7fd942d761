"""Triangular systems, and Cholesky's factors."""

from typing import Any

from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.linalg import solving, triangular
from clarray.linalg.operands import LinAlgError, unstacked
from clarray.linalg.orthogonal.stacks import above_diagonal
from clarray.routines.creation.matrices import diagonal
from clarray.scipy.linalg.arguments import lapack_arrays, require_finite, require_square, system

_TRANSPOSITIONS = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


def transposition(trans: int | str) -> int:
    if trans not in _TRANSPOSITIONS:
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return _TRANSPOSITIONS[trans]


def solve_triangular(
    a: Any,
    b: Any,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ClArray:
    """The `x` for which `a @ x == b`, from one triangle of `a`. `trans` 1 transposes, 2 conjugates too."""
    a, b = lapack_arrays(a, b)
    kind, (matrices, sides, _, shape) = transposition(trans), system(a, b)
    x = (sides.conj() if kind == 2 else sides).copy()
    is_singular = bool(x.size) and not unit_diagonal and (diagonal(a, 0, -2, -1) == 0).any()
    require_finite(check_finite, a, b)
    if is_singular:
        raise LinAlgError("singular matrix: its diagonal has a zero")
    if x.size:
        triangular.substitute(
            matrices.mT if kind else matrices, x, bool(lower) != bool(kind), bool(unit_diagonal)
        )
    return unstacked(x.conj() if kind == 2 else x, shape)


def cholesky(a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> ClArray:
    """The upper `U` for which `U.conj().mT @ U == a`, or its adjoint. Only that triangle of `a` is used."""
    return solving.cholesky(_checked(a, check_finite), upper=not lower)


def cho_factor(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ClArray, bool]:
    """What `cho_solve` takes: the factor, with the other triangle of `a` beside it, and `lower`."""
    a = _checked(a, check_finite)
    height = above_diagonal(a.shape[-1], a.shape[-1], a)
    return select(height > 0 if lower else height < 0, a, solving.cholesky(a, upper=not lower)), lower


def cho_solve(
    c_and_lower: tuple[Any, bool], b: Any, overwrite_b: bool = False, check_finite: bool = True
) -> ClArray:
    """The `x` for which `a @ x == b`, given `cho_factor(a)`."""
    c, lower = c_and_lower
    c, b = lapack_arrays(c, b)
    factors, sides, _, shape = system(c, b)
    require_finite(check_finite, c, b)
    if not sides.size:
        return unstacked(sides.copy(), shape)
    # Conjugating the sides stands in for conjugating the factor, which is larger.
    factors, x = (factors, sides.copy()) if lower else (factors.mT, sides.conj().copy())
    triangular.substitute(factors, x, True)
    x = x.conj()
    triangular.substitute(factors.mT, x, False)
    return unstacked(x.conj() if lower else x, shape)


def _checked(a: Any, check_finite: bool) -> ClArray:
    (a,) = lapack_arrays(a)
    a = a.reshape(1, a.size) if a.ndim < 2 else a
    require_square(a)
    require_finite(check_finite, a)
    return a
