"""What decides the rank of a matrix from its singular values: `lstsq`, `pinv` and `matrix_rank`.

These work in double precision wherever the device has it, as NumPy does. Their default thresholds are
below the rounding errors of single precision, which would otherwise count towards the rank.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from clarray.core import conversion, products, ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine_in
from clarray.linalg import operands, scaling
from clarray.linalg.orthogonal import qr_factors, singular, stacks
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.operands import default_float, promoted
from clarray.spec import dtypes
from clarray.spec.dtypes import FLOAT64, INT32, DType

_NOT_GIVEN: Any = object()
_FEW_SIDES = 16


@routine_in("linalg")
def lstsq(a: Any, b: Any, rcond: float | None = None) -> tuple[ClArray, ClArray, ClArray, ClArray]:
    """The shortest x that minimises |b - a x|, the squared residuals, the rank and the singular values.

    Singular values up to `rcond` times the largest count as zero; the default is max(M, N) epsilons.
    The residuals are empty unless `a` has more rows than columns, and full rank.
    """
    a, b = operands.as_arrays(a, b)
    sides = b[:, None] if b.ndim == 1 else b
    operands.require_matrix(a, sides)
    if len(sides) != len(a):
        raise operands.LinAlgError(
            f"lstsq: the shapes {a.shape} and {b.shape} have different numbers of rows"
        )
    dtype = operands.common_dtype(a, b)
    real = dtypes.real_part(dtype)
    a, sides = _widened(a, np.promote_types(operands.common_dtype(a), real)), _widened(sides, dtype)
    if not (scaling.is_single(a) and a.size and sides.size):
        x, residuals, rank, values = _fitted(a, sides, rcond)
    else:  # the device has no double precision, whose range would hold every step
        shift = scaling.exponents(stacks.largest_part(a, (0, 1))[0])
        own = scaling.exponents(stacks.largest_part(sides, (0,))[0])
        x, residuals, rank, values = _fitted(scaling.shifted(a, -shift), scaling.shifted(sides, -own), rcond)
        x, values = scaling.shifted(x, own - shift), scaling.shifted(values, shift)
        residuals = scaling.shifted(residuals, 2 * own[: residuals.size])
    return (x[:, 0] if b.ndim == 1 else x).astype(dtype), residuals.astype(real), rank, values.astype(real)


def _fitted(a: ClArray, sides: ClArray, rcond: float | None) -> tuple[ClArray, ClArray, ClArray, ClArray]:
    """`lstsq` of two matrices, in their own precision."""
    (m, n), epsilon = a.shape, float(np.finfo(a.dtype).eps)
    ratio = epsilon * max(m, n) if rcond is None else float(rcond)
    square, targets = a, sides
    if m > n >= 1 and 1 <= sides.shape[1] <= max(n, _FEW_SIDES):
        # The R of both is a square problem with the same solution, and no vector of U is as long as `a`.
        r = qr_factors.qr(concatenate([a.mT, sides.mT]).mT, "r")
        square, targets = r[:n, :n], r[:n, n:]
    u, values, vh = singular.svd(square, full_matrices=False)
    if ufuncs.isnan(values).any():  # `a` has an infinity
        raise operands.LinAlgError("SVD did not converge in Linear Least Squares")
    # LAPACK takes its own epsilon for a ratio that makes no sense.
    is_kept = values > values[:1] * (ratio if 0 < ratio < 1 else epsilon / 2)
    weights = products.matmul(operands.adjoint(u), targets)
    x = products.matmul(operands.adjoint(vh), select(is_kept[:, None], weights / values[:, None], 0))
    rank = is_kept.sum(dtype=INT32)
    if m > n and int(rank) == n:
        fitted = products.matmul(u, weights) if square is a else products.matmul(a, x)
        residuals = (abs(sides - fitted) ** 2).sum(axis=0)
    else:
        residuals = operands.empty((0,), values.dtype, a)
    return x, residuals, rank, values


@routine_in("linalg")
def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = _NOT_GIVEN) -> ClArray:
    """The Moore-Penrose pseudo-inverses of matrices.

    Singular values up to `rcond` or `rtol` times the largest count as zero. The default is 1e-15, and
    `rtol=None` stands for max(M, N) epsilons. If `hermitian`, only the lower triangle is read.
    """
    if rcond is not None and rtol is not _NOT_GIVEN:
        raise ValueError("pinv: `rtol` and `rcond` cannot both be given")
    (a,) = operands.as_arrays(a)
    operands.require_stacked(a)
    if 0 in a.shape[-2:]:
        return operands.empty(a.mT.shape, a.dtype, a)
    dtype = operands.common_dtype(a)
    u, values, vh = singular.svd(_widened(a, dtype), full_matrices=False, hermitian=hermitian)
    ratio = rtol if rcond is None else rcond
    if ratio is _NOT_GIVEN and values.dtype == FLOAT64:
        ratio = 1e-15
    elif ratio is None or ratio is _NOT_GIVEN:
        ratio = _epsilons(a, dtype)
    inverses = select(values > values[..., :1] * _per_matrix(ratio, a), 1 / values, 0)
    inverse = products.matmul(operands.adjoint(vh) * inverses[..., None, :], operands.adjoint(u))
    return inverse.astype(dtype, copy=False)


@routine_in("linalg")
def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> ClArray:  # noqa: N803
    """How many singular values of each matrix are above `tol`, or above `rtol` times the largest.

    The default is an `rtol` of max(M, N) epsilons. If `hermitian`, only the lower triangle is read.
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: `tol` and `rtol` cannot both be given")
    (a,) = operands.as_arrays(A)
    if a.ndim < 2:
        return (a != 0).any().sum()
    dtype = operands.common_dtype(a)
    values = singular.svd(_widened(a, dtype), compute_uv=False, hermitian=hermitian)
    if tol is None:
        threshold = values[..., :1] * _per_matrix(_epsilons(a, dtype) if rtol is None else rtol, a)
    else:
        threshold, values = _per_matrix(tol, a), values.astype(dtypes.real_part(dtype))
    return (values > threshold).sum(axis=-1)


def _widened(array: ClArray, dtype: DType) -> ClArray:
    return array.astype(promoted(array, dtype, default_float(array)), copy=False)


def _epsilons(a: ClArray, dtype: DType) -> float:
    return max(a.shape[-2:]) * float(np.finfo(dtype).eps)


def _per_matrix(threshold: Any, beside: ClArray) -> Any:
    """One threshold, or one for each matrix, made to broadcast against singular values."""
    return threshold if type(threshold) is float else conversion.as_array_beside(threshold, beside)[..., None]
