"""Eigenvalues and eigenvectors."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.guard import announce_fallback
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine_in
from clarray.linalg import operands
from clarray.linalg.orthogonal import bands, householder, stacks
from clarray.spec.dtypes import INT32


class EighResult(NamedTuple):
    eigenvalues: ClArray
    eigenvectors: ClArray


class EigResult(NamedTuple):
    eigenvalues: ClArray
    eigenvectors: ClArray


@routine_in("linalg")
def eigh(a: Any, UPLO: str = "L") -> EighResult:  # noqa: N803
    """The eigenvalues of Hermitian matrices, upwards, and orthonormal eigenvectors as columns.

    Only the lower triangle is read, or the upper one if `UPLO` is "U". The sign of a vector is arbitrary.
    """
    return EighResult(*_solve(a, UPLO, True))


@routine_in("linalg")
def eigvalsh(a: Any, UPLO: str = "L") -> ClArray:  # noqa: N803
    """The eigenvalues of Hermitian matrices, upwards, from the triangle that `UPLO` names."""
    return _solve(a, UPLO, False)[0]


@routine_in("linalg")
def eig(a: Any) -> EigResult:
    """The eigenvalues and right eigenvectors of any square matrices. NumPy computes them, on the host."""
    a = _announced("linalg.eig", a)
    return EigResult(*(conversion.as_array_beside(part, a) for part in np.linalg.eig(a.get())))


@routine_in("linalg")
def eigvals(a: Any) -> ClArray:
    """The eigenvalues of any square matrices. NumPy computes them, on the host."""
    a = _announced("linalg.eigvals", a)
    return conversion.as_array_beside(np.linalg.eigvals(a.get()), a)


def _announced(name: str, a: Any) -> ClArray:
    (a,) = operands.as_arrays(a)
    operands.require_square(a)
    dtype = operands.common_dtype(a)
    announce_fallback(name)
    return a.astype(dtype, copy=False)


def _solve(a: Any, triangle: str, has_vectors: bool) -> list[ClArray]:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    (a,) = operands.as_arrays(a)
    operands.require_square(a)
    stack = operands.stacked(a, operands.common_dtype(a))
    batch, n, _ = stack.shape
    if n < 2 or not batch:
        values = stack.real.reshape(batch, n).copy()
        return [stacks.unstacked_like(x, a) for x in (values, stacks.identities(batch, n, n, stack.dtype, a))]
    columns, factors, largest = stacks.normalized(mirrored(stack, triangle.upper() == "L").mT)
    # LAPACK has a formula for 2 x 2 matrices, so NumPy gives NaN for them where it would raise.
    failures = (~ufuncs.isfinite(largest) & (n > 2)).astype(INT32)
    diagonals, q = householder.condense(columns, 1)
    if has_vectors:
        values, vectors = bands.decompose(diagonals, 1, stack.dtype, failures)
        q.apply(vectors)
        results = [values * factors, stacks.spoiled_with(vectors.mT, factors)]
    else:
        results = [bands.values_of(diagonals, 1, failures) * factors]
    if failures.any():
        raise operands.LinAlgError("Eigenvalues did not converge")
    return [stacks.unstacked_like(result, a) for result in results]


def mirrored(stack: ClArray, is_lower: bool) -> ClArray:
    """The Hermitian matrices that have one triangle of `stack`."""
    height = stacks.above_diagonal(stack.shape[-2], stack.shape[-1], stack)
    whole = select(height < 0 if is_lower else height > 0, stack, operands.adjoint(stack))
    return select(height == 0, stack.real, whole) if stack.dtype.kind == "c" else whole
