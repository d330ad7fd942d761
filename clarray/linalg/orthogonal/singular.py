"""The singular value decomposition."""

from __future__ import annotations

from typing import Any, NamedTuple

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives import sorting
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine_in
from clarray.linalg import operands
from clarray.linalg.orthogonal import bands, eigen, householder, stacks
from clarray.routines.sorting import sorts
from clarray.spec.dtypes import INT32


class SVDResult(NamedTuple):
    U: ClArray
    S: ClArray
    Vh: ClArray


@routine_in("linalg")
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """Factor matrices as U diag(S) Vh, with orthonormal vectors and the singular values S downwards.

    U and Vh are square if `full_matrices`, and otherwise have min(M, N) vectors, whose signs are arbitrary.
    Without `compute_uv` the result is S alone. If `hermitian`, only the lower triangle is read.
    """
    (a,) = operands.as_arrays(a)
    if hermitian:
        return _from_eigenvectors(a) if compute_uv else sorts.sort(abs(eigen.eigvalsh(a)))[..., ::-1]
    operands.require_stacked(a)
    stack = operands.stacked(a, operands.common_dtype(a))
    results = [stacks.unstacked_like(x, a) for x in _decompose(stack, bool(full_matrices), bool(compute_uv))]
    return SVDResult(*results) if compute_uv else results[0]


@routine_in("linalg")
def svdvals(x: Any, /) -> ClArray:
    """The singular values of matrices, downwards."""
    return svd(x, compute_uv=False)


def _from_eigenvectors(a: ClArray) -> SVDResult:
    values, vectors = eigen.eigh(a)
    order = sorts.argsort(abs(values))[..., ::-1]
    values = sorting.take_along_rows(values, order)
    u = sorting.take_along_rows(vectors, order[..., None, :])
    return SVDResult(u, abs(values), operands.adjoint(select(values[..., None, :] < 0, -u, u)))


def _decompose(stack: ClArray, is_full: bool, has_vectors: bool) -> list[ClArray]:
    batch, m, n = stack.shape
    rank, length, dtype = min(m, n), max(m, n), stack.dtype
    if not stack.size:
        values = operands.empty((batch, rank), stacks.real_dtype(stack), stack)
        if not has_vectors:
            return [values]
        u = stacks.identities(batch, m, m if is_full else rank, dtype, stack)
        return [u, values, stacks.identities(batch, n if is_full else rank, n, dtype, stack)]

    # A wide matrix is factored as its transpose, and a tall one through the triangle of its QR.
    columns, factors, largest = stacks.normalized(stack.mT if m >= n else stack)
    failures = ufuncs.isnan(largest).astype(INT32)
    if length > rank:
        q = householder.triangularize(columns)
        columns = select(stacks.above_diagonal(rank, rank, stack) <= 0, columns[:, :, :rank], 0)
    pairs = operands.empty((batch, 2, rank, rank), dtype, stack)
    pairs[:, 0], pairs[:, 1] = columns, operands.adjoint(columns)
    del columns
    diagonals, both = householder.condense(pairs.reshape(2 * batch, rank, rank), 2)
    if has_vectors:
        values, vectors = bands.decompose(diagonals, 2, dtype, failures)
        both.apply(vectors)
        left, right = vectors[::2], vectors[1::2].conj()
        if length > rank:
            longer = stacks.identities(batch, length if is_full else rank, length, dtype, stack)
            longer[:, :rank, :rank] = left
            q.apply(longer)
            left = longer
        u, vh = (left.mT, right) if m >= n else (right.mT, left)
        results = [stacks.spoiled_with(u, factors), values * factors, stacks.spoiled_with(vh, factors)]
    else:
        results = [bands.values_of(diagonals, 2, failures) * factors]
    if failures.any():
        raise operands.LinAlgError("SVD did not converge")
    return results
