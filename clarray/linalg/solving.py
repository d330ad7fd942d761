"""What LU and Cholesky give: solutions, inverses, determinants and the factor itself."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from clarray.codegen.library.linalg.blocking import DOUBTFUL, SINGULAR
from clarray.core import conversion, ufuncs, views
from clarray.core.array import SCALAR, ClArray, wrap
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine_in
from clarray.linalg import factorisations, operands, scaling
from clarray.linalg.operands import LinAlgError, filled, stacked, unstacked
from clarray.routines.operands import default_float, promoted
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL

routine = routine_in("linalg")


class SlogdetResult(NamedTuple):
    sign: ClArray
    logabsdet: ClArray


@routine
def solve(a: Any, b: Any) -> ClArray:
    """The `x` for which `a @ x == b`. `b` is one vector if it has one dimension, and else matrices."""
    a, b = operands.as_arrays(a, b)
    operands.require_square(a)
    dtype, n = operands.common_dtype(a, b), a.shape[-1]
    sides = b[:, None] if b.ndim == 1 else b
    if sides.ndim < 2 or sides.shape[-2] != n:
        raise ValueError(
            f"solve: matrices of the shape {a.shape} do not go with right-hand sides of {b.shape}"
        )
    batch, columns = layout.broadcast_shapes(a.shape[:-2], sides.shape[:-2]), sides.shape[-1]
    shape = (*batch, n) if b.ndim == 1 else (*batch, n, columns)
    if 0 in shape:
        if 0 not in batch:  # as in NumPy, a singular matrix raises even with nothing to solve for
            inv(a)
        return filled(shape, 0, dtype, a)
    if a.size == n * n and sides.size > n * columns:  # one matrix is factored once, for all the columns
        joined = stacked(sides, dtype).transpose(1, 0, 2).reshape(1, n, -1)
        solutions = _solved(stacked(a, dtype), joined).reshape(n, -1, columns).transpose(1, 0, 2).copy()
    else:
        solutions = _solved(stacked(a, dtype, batch), stacked(sides, dtype, batch))
    return unstacked(solutions, shape)


@routine
def inv(a: Any) -> ClArray:
    """The inverses of square matrices."""
    a = conversion.as_array(a)
    operands.require_square(a)
    dtype = operands.common_dtype(a)
    return unstacked(_solved(stacked(a, dtype), None), a.shape) if a.size else filled(a.shape, 0, dtype, a)


def inverses_or_flags(a: ClArray) -> tuple[ClArray, ClArray]:
    """The inverses, and flags for the matrices that have none. It does not wait, so it scales nothing."""
    operands.require_square(a)
    dtype = operands.common_dtype(a)
    if not a.size:
        return filled(a.shape, 0, dtype, a), filled((math.prod(a.shape[:-2]),), False, BOOL, a)
    inverses, outcomes = factorisations.solve(stacked(a, dtype), None)
    return views.reshape(inverses, a.shape), outcomes & SINGULAR != 0


@routine
def det(a: Any) -> ClArray:
    """The determinants of square matrices."""
    return _determinant(conversion.as_array(a), splits=False)[0]


@routine
def slogdet(a: Any) -> SlogdetResult:
    """The signs of the determinants, and the natural logarithms of their absolute values."""
    return SlogdetResult(*_determinant(conversion.as_array(a), splits=True))


@routine
def cholesky(a: Any, /, *, upper: bool = False) -> ClArray:
    """The lower `L` for which `L @ L.conj().mT == a`, or its adjoint. Only that triangle of `a` is read."""
    a = conversion.as_array(a)
    operands.require_square(a)
    dtype = operands.common_dtype(a)
    if not a.size:
        return filled(a.shape, 0, dtype, a)
    stack = stacked(a, dtype)
    factors, failed = factorisations.cholesky(stack, bool(upper))
    if (is_indefinite := _has_any(failed)) and scaling.is_single(stack):
        factors, failed = factorisations.cholesky_balanced(stack, bool(upper))
        is_indefinite = _has_any(failed)
    if is_indefinite:
        raise LinAlgError("Matrix is not positive definite")
    return unstacked(factors, a.shape)


@routine
def tensorsolve(a: Any, b: Any, axes: Sequence[int] | None = None) -> ClArray:
    """The `x` for which `tensordot(a, x, x.ndim) == b`, after the `axes` of `a` have moved to its end."""
    a, b = operands.as_arrays(a, b)
    order = list(range(a.ndim))
    for axis in () if axes is None else axes:
        if axis not in order:
            raise ValueError(f"tensorsolve: {axis} is not among the axes 0 to {a.ndim - 1}")
        order.remove(axis)
        order.append(axis)
    a = views.transpose(a, order)
    shape = a.shape[b.ndim - a.ndim :]
    if a.size != (n := math.prod(shape)) ** 2:
        raise LinAlgError(f"tensorsolve: the shape {a.shape} does not make a square for a `b` of {b.shape}")
    return unstacked(solve(a.reshape(n, n), b.reshape(-1)), shape)


@routine
def tensorinv(a: Any, ind: int = 2) -> ClArray:
    """The inverse of `a` under `tensordot(inverse, a, ind)`."""
    a = conversion.as_array(a)
    if operator.index(ind) <= 0:
        raise ValueError(f"tensorinv: ind must be positive, not {ind}")
    return inv(a.reshape(math.prod(a.shape[ind:]), -1)).reshape(a.shape[ind:] + a.shape[:ind])


def _determinant(a: ClArray, splits: bool) -> list[ClArray]:
    operands.require_square(a)
    dtype, batch = operands.common_dtype(a), a.shape[:-2]
    if a.size:
        results = factorisations.determinant(stacked(a, dtype), splits)
    else:
        results = [filled(batch, 1, dtype, a), filled(batch, 0, dtypes.real_part(dtype), a)]
    if not batch:  # nothing else views them, so they need no copy to be scalars
        return [wrap(result._storage, layout.dense((), result.dtype), 0, SCALAR) for result in results]
    return [unstacked(result, batch) for result in results]


def _solved(a: ClArray, b: ClArray | None) -> ClArray:
    """The solutions for stacks, or the inverses. The wait for singular matrices finds doubtful ones too."""
    solutions, outcomes = factorisations.solve(a, b)
    if not _has_any(outcomes):
        return solutions
    if scaling.is_single(a):
        again, later = _solved_with_care(a, b, solutions)
        # A matrix's result must not depend on the others in its stack.
        is_doubtful = outcomes & DOUBTFUL != 0
        solutions = views.in_order(select(is_doubtful[:, None, None], again, solutions), "C")
        outcomes = select(is_doubtful, later, outcomes)
    if _has_any(outcomes & SINGULAR):
        raise LinAlgError("Singular matrix")
    return solutions


def _solved_with_care(a: ClArray, b: ClArray | None, plain: ClArray) -> tuple[ClArray, ClArray]:
    """In double precision, as NumPy does it; or, on a device without that, with scaling."""
    if (wide := promoted(a, a.dtype, default_float(a))) != a.dtype:
        solutions, outcomes = factorisations.solve(a.astype(wide), None if b is None else b.astype(wide))
        return solutions.astype(a.dtype), outcomes
    solutions, outcomes = factorisations.solve_balanced(a, b)
    # Scaling can itself overflow a very ill-conditioned system, which the `plain` solution may have survived.
    is_worse = ufuncs.isfinite(plain).all(1, keepdims=True) & ufuncs.isnan(solutions).any(1, keepdims=True)
    return select(is_worse, plain, solutions), outcomes


def _has_any(flags: ClArray) -> bool:
    return bool(flags if flags.size == 1 else flags.any())
