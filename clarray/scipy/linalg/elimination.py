"""The LU factorisation with partial pivoting."""

import importlib
from typing import Any

from clarray.core import conversion, views
from clarray.core.array import ClArray
from clarray.core.primitives import reducing
from clarray.core.primitives.choosing import select
from clarray.core.warning import warn
from clarray.linalg import factorisations, operands, triangular
from clarray.linalg.operands import unstacked
from clarray.linalg.orthogonal.stacks import above_diagonal
from clarray.routines.creation.matrices import diagonal, triu
from clarray.scipy.linalg.arguments import lapack_arrays, require_finite, require_matrices, system
from clarray.scipy.linalg.triangles import transposition
from clarray.spec import dtypes
from clarray.spec.dtypes import INT32


def lu_factor(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> tuple[ClArray, ClArray]:
    """What `lu_solve` takes: L and U in one matrix, and the row with which each row was exchanged."""
    a, factors, pivots = _factored(a, check_finite)
    factors = views.owning(factors.reshape(a.shape).copy("K"))
    if (diagonal(factors, 0, -2, -1) == 0).any():
        warn("a diagonal element of U is exactly zero: the matrix is singular", _warning_class())
    return factors, unstacked(pivots, (*a.shape[:-2], pivots.shape[1]))


def lu(
    a: Any,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[ClArray, ...]:
    """`P, L, U` with `P @ L @ U == a`; or `P @ L, U`; or with `p_indices`, `p, L, U` with `L[p] @ U == a`."""
    a, factors, pivots = _factored(a, check_finite)
    batch, (m, rank), count = a.shape[:-2], (a.shape[-2], pivots.shape[1]), len(pivots)
    height = above_diagonal(m, rank, a)
    lower = select(height < 0, factors[..., :rank], (height == 0).astype(a.dtype))
    indices = triangular.permutation(pivots, m, True) if a.size else operands.empty((count, 0), INT32, a)
    results = [
        triangular.permuted(lower, indices) if permute_l and a.size else lower,
        triu(factors[:, :rank]),
    ]
    if not permute_l:
        columns = reducing.counter(indices.shape[1:], INT32, a._storage.tape)
        matrix = (indices[..., None] == columns).astype(dtypes.real_part(a.dtype))
        results.insert(0, indices if p_indices else matrix)
    return tuple(unstacked(x, (*batch, *x.shape[1:])) for x in results)


def lu_solve(
    lu_and_piv: tuple[Any, Any], b: Any, trans: int = 0, overwrite_b: bool = False, check_finite: bool = True
) -> ClArray:
    """The `x` for which `a @ x == b`, given `lu_factor(a)`. `trans` is 1 for `a.T`, or 2 for its adjoint."""
    factors, pivots = lu_and_piv
    factors, b = lapack_arrays(factors, b)
    pivots, kind = conversion.as_array_beside(pivots, b), transposition(trans)
    stack, sides, batch, shape = system(factors, b, pivots.shape[:-1])
    n = stack.shape[1]
    if pivots.shape[-1:] != (n,):
        raise ValueError(f"factors of {n} rows do not go with pivots of the shape {pivots.shape}")
    is_outside = check_finite and ((pivots < 0) | (pivots >= n)).any()
    require_finite(check_finite, b)
    if is_outside:
        raise ValueError(f"a pivot is not among the {n} rows")
    if not sides.size:
        return unstacked(sides.copy(), shape)
    order = triangular.permutation(views.broadcast_to(pivots, (*batch, n)).reshape(-1, n), n, bool(kind))
    if kind:
        stack, x = stack.mT, (sides.conj() if kind == 2 else sides).copy()
    else:
        x = triangular.permuted(sides, order)
    triangular.substitute(stack, x, True, is_unit=not kind)
    triangular.substitute(stack, x, False, is_unit=bool(kind))
    x = triangular.permuted(x, order) if kind else x
    return unstacked(x.conj() if kind == 2 else x, shape)


def _factored(a: Any, check_finite: bool) -> tuple[ClArray, ClArray, ClArray]:
    """The input, and the stacks of its factors and its pivots."""
    (a,) = lapack_arrays(a)
    require_matrices(a)
    require_finite(check_finite, a)
    stack = operands.stacked(a, a.dtype)
    if a.size:
        return a, *factorisations.lu(stack)
    return a, stack, operands.empty((len(stack), min(a.shape[-2:])), INT32, a)


def _warning_class() -> type[Warning]:
    try:
        return importlib.import_module("scipy.linalg").LinAlgWarning
    except ImportError:
        return RuntimeWarning  # its base
