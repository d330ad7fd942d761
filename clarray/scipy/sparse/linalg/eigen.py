"""`eigsh`: the arguments and the spectral transformations around Lanczos' method."""

from __future__ import annotations

import importlib
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarray import linalg as dense
from clarray.core import conversion, guard
from clarray.core.array import ClArray
from clarray.core.warning import warn
from clarray.routines.creation.arrays import eye, zeros
from clarray.scipy.sparse import banded, operands
from clarray.scipy.sparse.linalg import lanczos
from clarray.scipy.sparse.linalg.arnoldi import Product
from clarray.scipy.sparse.linalg.operators import LinearOperator, Matrix, as_operator
from clarray.scipy.sparse.linalg.residuals import gmres
from clarray.scipy.sparse.linalg.systems import as_vector, inexact
from clarray.spec.dtypes import DType, real_part

#: The eigenvalue for a transformed one and a shift, in each mode.
_BACK: dict[str, Callable[[NDArray[Any], float], NDArray[Any]]] = {
    "normal": lambda theta, sigma: sigma + 1 / theta,
    "buckling": lambda theta, sigma: sigma * theta / (theta - 1),
    "cayley": lambda theta, sigma: sigma * (theta + 1) / (theta - 1),
}


class ArpackError(RuntimeError):
    """An eigenvalue solver failed. The name is SciPy's."""

    __module__ = "clarray.scipy.sparse.linalg"


class ArpackNoConvergence(ArpackError):  # noqa: N818
    """Not all eigenpairs converged. `eigenvalues` and `eigenvectors` hold those that did."""

    __module__ = "clarray.scipy.sparse.linalg"

    def __init__(self, msg: str, eigenvalues: ClArray, eigenvectors: ClArray) -> None:
        super().__init__(msg)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.eigenvalues, self.eigenvectors)


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """`k` eigenvalues of `A x = w M x`, for a Hermitian `A`, and their vectors as columns.

    `which` picks the largest or smallest in magnitude ("LM", "SM") or in value ("LA", "SA"), or both ends
    ("BE"). With a `sigma` it picks among `1 / (w - sigma)`, so "LM" gives those nearest to `sigma`.
    """
    a, k = as_operator(A, v0), operator.index(k)
    beside = beside_of(a, v0)
    mass, n = None if M is None else as_operator(M, beside), a.shape[0]
    if a.shape != (n, n) or (mass is not None and mass.shape != a.shape):
        raise ValueError(f"A must be square, and M must have its shape, {a.shape}")
    if k <= 0 or which not in lanczos.ENDS:
        raise ValueError(f"k must be positive, and which must be one of {lanczos.ENDS}")
    dtype = inexact(beside, a.dtype, *([] if mass is None else [mass.dtype]))
    if k >= n:
        warn("k is not below the order of the matrix, so this is a dense problem", RuntimeWarning)
        if not all(isinstance(x, ClArray | np.ndarray) for x in (A, A if M is None else M)):
            raise TypeError("for k of the matrix's order or more, pass dense arrays")
        found = dense_eigenpairs(a, mass, dtype, beside)
        return found if return_eigenvectors else found[0]
    size = min(n, max(2 * k + 1, 20) if ncv is None else ncv)
    restarts = 10 * n if maxiter is None else maxiter
    if size <= k or restarts <= 0:
        raise ValueError("ncv must exceed k, and maxiter must be positive")
    product, metric = _transformed(a, mass, sigma, mode, Minv, OPinv, dtype, beside)
    noise = lanczos.Noise(rng, beside)
    start = noise.draw(n, dtype) if v0 is None else as_vector(conversion.as_array_beside(v0, beside), n, "v0")
    start = start.astype(dtype)
    if sigma is not None and mass is not None:  # a singular M hides what lies outside the operator's range
        start = product(start).astype(dtype)
    values, vectors = lanczos.eigenpairs(product, metric, start, k, which, size, restarts, tol, noise)
    order = np.arange(len(values))
    if not return_eigenvectors and sigma is None and which in ("LM", "SM", "SA"):  # as ARPACK leaves them
        order = np.argsort({"LM": abs(values), "SM": -abs(values), "SA": -values}[which], kind="stable")
    if sigma is not None:
        values = _BACK[mode](values, sigma)
        order = np.argsort(values, kind="stable")
        vectors = vectors[:, order]
    found_values = operands.on_device(values[order], beside, real_part(dtype))
    if len(values) < k:
        message = f"{len(values)} of {k} eigenvectors converged in {restarts} iterations"
        raise ArpackNoConvergence(message, found_values, vectors[:, order] if sigma is None else vectors)
    return (found_values, vectors.copy()) if return_eigenvectors else found_values


def beside_of(a: LinearOperator, given: Any) -> ClArray:
    """An array on the device where a problem is solved."""
    found = operands.first_on_device(a._beside, given)
    return zeros(0, "?") if found is None else found


def dense_eigenpairs(
    a: LinearOperator, mass: LinearOperator | None, dtype: DType, beside: ClArray
) -> tuple[ClArray, ClArray]:
    """All eigenvalues, rising, and their vectors."""
    identity = eye(a.shape[0], dtype=dtype, device=beside.device)
    if mass is None:
        return tuple(dense.eigh(a.matmat(identity)))  # type: ignore[return-value]
    whitening = dense.inv(dense.cholesky(mass.matmat(identity))).T.conj()
    values, vectors = dense.eigh(whitening.T.conj() @ a.matmat(whitening))
    return values, whitening @ vectors


def _transformed(
    a: LinearOperator,
    mass: LinearOperator | None,
    sigma: float | None,
    mode: str,
    mass_inverse: Any,
    shifted_inverse: Any,
    dtype: DType,
    beside: ClArray,
) -> tuple[Product, Product | None]:
    """An operator with the wanted eigenvectors, and the metric in which it is Hermitian."""
    if shifted_inverse is not None and sigma is None:
        raise ValueError("OPinv needs a sigma")
    if mass_inverse is not None and (mass is None or sigma is not None):
        raise ValueError("Minv needs an M, and excludes a sigma")
    metric = None if mass is None else mass.matvec
    if sigma is None:
        if mass is None:
            return a.matvec, None
        solve = (
            _solver(mass, None, 0, dtype, beside)
            if mass_inverse is None
            else as_operator(mass_inverse, beside).matvec
        )
        return lambda x: solve(a.matvec(x)), metric
    if mode not in _BACK:
        raise ValueError(f"mode must be one of {tuple(_BACK)}, not {mode!r}")
    shift, weigh = float(sigma), metric or (lambda x: x)
    solve = (
        _solver(a, mass, shift, dtype, beside)
        if shifted_inverse is None
        else as_operator(shifted_inverse, beside).matvec
    )
    if mode == "buckling":
        return lambda x: solve(a.matvec(x)), a.matvec
    if mode == "cayley":
        return lambda x: solve(a.matvec(x) + shift * weigh(x)), metric
    return lambda x: solve(weigh(x)), metric


def _solver(
    a: LinearOperator, mass: LinearOperator | None, shift: float, dtype: DType, beside: ClArray
) -> Product:
    """A function that solves `(A - shift M) x = b`."""
    with beside.device:
        other = Matrix(banded.eye_array(a.shape[0], dtype=dtype)) if mass is None else mass
    if not (isinstance(a, Matrix) and isinstance(other, Matrix)):
        return _iterative_solver(a - shift * other if shift else a, dtype)
    shifted = (a.A - shift * other.A).astype(dtype, copy=False)
    if isinstance(shifted, ClArray):
        return dense.inv(shifted).__matmul__
    guard.announce_fallback("scipy.sparse.linalg.splu")
    factors = importlib.import_module("scipy.sparse.linalg").splu(shifted.tocsc().get())
    return lambda b: operands.on_device(factors.solve(b.astype(dtype).get()), beside)


def _iterative_solver(a: LinearOperator, dtype: DType) -> Product:
    def solve(b: ClArray) -> ClArray:
        rtol = float(np.finfo(dtype).eps) * 1000 * b.size**0.5
        x, failed = gmres(a, b.astype(dtype, copy=False), rtol=min(rtol, 1e-4))
        if failed:
            raise ValueError("gmres did not converge on a system of the eigenproblem: pass OPinv or Minv")
        return x.astype(dtype, copy=False)

    return solve
