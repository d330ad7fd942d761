"""A few singular triplets, from the eigenvectors of the smaller Gram matrix."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from clarray import linalg as dense
from clarray.core import conversion
from clarray.core.array import ClArray
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.linalg import lanczos
from clarray.scipy.sparse.linalg.block_eigen import lobpcg
from clarray.scipy.sparse.linalg.eigen import ArpackNoConvergence, beside_of
from clarray.scipy.sparse.linalg.operators import LinearOperator, as_operator
from clarray.scipy.sparse.linalg.systems import column_scales, inexact
from clarray.spec.dtypes import DType, kind_of, real_part

_SOLVERS = ("arpack", "lobpcg", "propack")


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: Any = True,
    solver: str = "arpack",
    rng: Any = None,
    options: Any = None,
    *,
    random_state: Any = None,
) -> Any:
    """`u, s, vh` for the `k` largest ("LM") or smallest ("SM") singular values, which rise.

    "arpack" and "propack" are both Lanczos' method, and differ only in the `k` and `v0` they take.
    """
    a, solver, which = as_operator(A, v0), str(solver).lower(), str(which).upper()
    n, beside = min(a.shape), beside_of(a, v0)
    _check(n, k, ncv, tol, which, maxiter, return_singular_vectors, solver)
    is_wide, k, dtype = a.shape[0] < a.shape[1], int(k), inexact(beside, a.dtype)
    tall = a.H if is_wide else a
    scale = _scale(tall, dtype, beside)
    scaled = tall * scale
    gram, noise = scaled.H @ scaled, lanczos.Noise(random_state if rng is None else rng, beside)
    start = noise.draw(n, dtype) if v0 is None else conversion.as_array_beside(v0, beside)
    length = a.shape[0] if solver == "propack" and v0 is not None else n
    if start.shape != (length,) or kind_of(start.dtype) not in "fc":
        raise ValueError(f"v0 must be {length} floats")
    start = start.astype(dtype)
    if solver == "lobpcg":
        guess = start[:, None] if k == 1 else noise.draw((n, k), dtype)
        # `tol` is absolute here. The default is relative, and within reach of the dtype.
        limit = (tol * scale) * (tol * scale) or max(2.0**-26, 100 * float(np.finfo(dtype).eps))
        basis = lobpcg(gram, guess, tol=limit, maxiter=maxiter, largest=which == "LM")[1]
    else:
        if solver == "propack" and v0 is not None and not is_wide:
            start = scaled.rmatvec(start * column_scales(start))
        size = min(n, max(2 * k + 1, 20) if ncv is None else max(int(ncv), k + 1))
        restarts = 10 * n if maxiter is None else int(maxiter)
        values, basis = lanczos.eigenpairs(gram.matvec, None, start, k, which, size, restarts, tol**2, noise)
        if len(values) < k:
            message = f"{len(values)} of {k} singular vectors converged in {restarts} iterations"
            squares = operands.on_device(values, beside, real_part(dtype)) / scale / scale
            raise ArpackNoConvergence(message, squares, basis)
    # The roots of the eigenvalues would lose the small ones.
    image = tall.matmat(basis)
    if not return_singular_vectors:
        return dense.svdvals(image)[::-1].copy()
    left, s, rotation = dense.svd(image, full_matrices=False)
    left, right = left[:, ::-1], basis @ rotation[::-1].T.conj()
    u, v = (right, left) if is_wide else (left, right)
    has_u, has_v = (return_singular_vectors in (True, name) for name in ("u", "vh"))
    return u.copy() if has_u else None, s[::-1].copy(), v.T.conj().copy() if has_v else None


def _scale(a: LinearOperator, dtype: DType, beside: ClArray) -> float:
    """A power of two that brings the products with `a` to about 1, so that its Gram matrix is in range."""
    # The probe is not `v0`, which may lie in the null space.
    return float(column_scales(a.matvec(lanczos.Noise(None, beside).draw(a.shape[1], dtype))))


def _check(n: int, k: Any, ncv: Any, tol: float, which: str, maxiter: Any, vectors: Any, solver: str) -> None:
    if solver not in _SOLVERS:
        raise ValueError(f"solver must be one of {_SOLVERS}, not {solver!r}")
    most = n if solver == "propack" else n - 1
    if int(k) != k or not 0 < k <= most:
        raise ValueError(f"k must be an integer from 1 to {most}, not {k}")
    if solver == "arpack" and ncv is not None and (int(ncv) != ncv or not k < ncv < n):
        raise ValueError(f"ncv must be an integer above k and below {n}, not {ncv}")
    if not 0 <= tol < math.inf:
        raise ValueError(f"tol must be finite and not negative, not {tol}")
    if which not in ("LM", "SM"):
        raise ValueError(f"which must be 'LM' or 'SM', not {which!r}")
    if maxiter is not None and (int(maxiter) != maxiter or maxiter <= 0):
        raise ValueError(f"maxiter must be a positive integer, not {maxiter}")
    if vectors not in (True, False, "u", "vh"):
        raise ValueError(f"return_singular_vectors must be True, False, 'u' or 'vh', not {vectors!r}")
