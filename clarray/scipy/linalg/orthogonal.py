"""SciPy's forms of the orthogonal factorisations, and of what is built on them."""

from typing import Any

import numpy as np

from clarray.core import conversion
from clarray.core.array import ClArray
from clarray.core.guard import announce_fallback
from clarray.core.primitives.choosing import select
from clarray.linalg import orthogonal
from clarray.linalg.operands import adjoint
from clarray.linalg.orthogonal import eigen
from clarray.routines.creation.matrices import triu
from clarray.scipy.host import scipy_module
from clarray.scipy.linalg.arguments import lapack_arrays, require_finite, require_matrices, require_square
from clarray.scipy.linalg.triangles import cholesky, solve_triangular

_STANDARD_DRIVERS, _GENERAL_DRIVERS = (None, "ev", "evd", "evr", "evx"), (None, "gv", "gvd", "gvx")


def qr(
    a: Any,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Any, ...]:
    """`Q, R`, where Q is square unless the mode is "economic"; `(R,)` for "r"; reflectors for "raw"."""
    if mode not in ("full", "qr", "r", "economic", "raw"):
        raise ValueError(f"the mode must be 'full', 'r', 'economic' or 'raw', not {mode!r}")
    a = _matrices(a, check_finite)
    if pivoting:
        announce_fallback("scipy.linalg.qr with pivoting")
        return _uploaded(scipy_module("linalg").qr(a.get(), mode=mode, pivoting=True), a)
    if mode not in ("r", "raw"):
        return tuple(orthogonal.qr(a, "reduced" if mode == "economic" else "complete"))
    packed, taus = orthogonal.qr(a, "raw")
    r = triu(packed.mT)
    return (r,) if mode == "r" else ((packed.mT, taus), r[..., : a.shape[-1], :])


def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """`U, s, Vh`, or without `compute_uv` the singular values alone."""
    _require_driver(lapack_driver, ("gesdd", "gesvd"))
    results = orthogonal.svd(_matrices(a, check_finite), full_matrices, compute_uv)
    return tuple(results) if compute_uv else results


def svdvals(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> ClArray:
    """The singular values, downwards."""
    return svd(a, compute_uv=False, check_finite=check_finite)


def eigh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    subset_by_value: Any = None,
    driver: str | None = None,
) -> Any:
    """The eigenvalues, upwards, and the eigenvectors of Hermitian matrices.

    With a positive definite `b`, the types 1 to 3 are `a v = w b v`, `a b v = w v` and `b a v = w v`.
    """
    _require_driver(driver, _STANDARD_DRIVERS if b is None else _GENERAL_DRIVERS)
    arrays = lapack_arrays(*((a,) if b is None else (a, b)))
    a = arrays[0]
    require_square(a)
    _check_subset(a, subset_by_index, subset_by_value, driver)
    require_finite(check_finite, *arrays)
    if b is not None:
        if arrays[1].shape[-2:] != a.shape[-2:] or type not in (1, 2, 3):
            raise ValueError(
                f"b must have the shape of a, and type be 1, 2 or 3: got {arrays[1].shape} and {type}"
            )
        factor = cholesky(arrays[1], lower, check_finite=False)
        factor = factor if lower else adjoint(factor)
        a = eigen.mirrored(a, bool(lower))
        a = _divided(factor, adjoint(_divided(factor, a))) if type == 1 else adjoint(factor) @ a @ factor
    if eigvals_only:
        values = orthogonal.eigvalsh(a, "L" if lower else "U")
        return values[..., _subset(values, subset_by_index, subset_by_value)]
    values, vectors = orthogonal.eigh(a, "L" if lower else "U")
    chosen = _subset(values, subset_by_index, subset_by_value)
    values, vectors = values[..., chosen], vectors[..., chosen]
    if b is not None:
        vectors = factor @ vectors if type == 3 else _divided(factor, vectors, "C")
    return values, vectors


def eigvalsh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    subset_by_value: Any = None,
    driver: str | None = None,
) -> ClArray:
    """The eigenvalues of `eigh`."""
    subsets = {"subset_by_index": subset_by_index, "subset_by_value": subset_by_value}
    return eigh(
        a, b, lower=lower, eigvals_only=True, type=type, check_finite=check_finite, driver=driver, **subsets
    )


def lstsq(
    a: Any,
    b: Any,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[Any, ...]:
    """The shortest `x` with the least `|b - a @ x|`, its square, the rank and the singular values."""
    _require_driver(lapack_driver, (None, "gelsd", "gelsy", "gelss"))
    a, b = lapack_arrays(a, b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise ValueError(f"lstsq takes one matrix and sides of as many rows, not {a.shape} and {b.shape}")
    require_finite(check_finite, a, b)
    x, residuals, rank, values = orthogonal.lstsq(a, b, np.finfo(a.dtype).eps if cond is None else cond)
    if lapack_driver == "gelsy":
        return x, x.reshape(-1)[:0].copy(), int(rank), None
    residuals = residuals[0] if b.ndim == 1 and residuals.size else residuals
    return x, residuals if residuals.size else residuals.astype(a.dtype), int(rank), values


def pinv(
    a: Any,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """The pseudo-inverse. Singular values up to `atol + rtol * largest` count as zero."""
    a = _matrices(a, check_finite)
    u, values, vh = orthogonal.svd(a, full_matrices=False)
    return _inverted(adjoint(vh), values, adjoint(u), _is_kept(a, values, atol, rtol), return_rank)


def pinvh(
    a: Any,
    atol: float | None = None,
    rtol: float | None = None,
    lower: bool = True,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """`pinv` of Hermitian matrices, from one triangle."""
    values, vectors = eigh(a, lower=lower, check_finite=check_finite)
    return _inverted(
        vectors, values, adjoint(vectors), _is_kept(vectors, abs(values), atol, rtol), return_rank
    )


def _matrices(a: Any, check_finite: bool) -> ClArray:
    (a,) = lapack_arrays(a)
    require_matrices(a)
    require_finite(check_finite, a)
    return a


def _require_driver(driver: str | None, known: tuple[str | None, ...]) -> None:
    if driver not in known:
        raise ValueError(f"the driver must be one of {known} here, not {driver!r}")


def _uploaded(results: Any, beside: ClArray) -> Any:
    if isinstance(results, tuple | list):
        return tuple(_uploaded(each, beside) for each in results)
    return conversion.from_host(results, beside._storage.tape)


def _divided(factor: ClArray, sides: ClArray, trans: str = "N") -> ClArray:
    return solve_triangular(factor, sides, trans, lower=True, check_finite=False)


def _check_subset(a: ClArray, by_index: Any, by_value: Any, driver: str | None) -> None:
    if by_index is None and by_value is None:
        return
    if by_index is not None and by_value is not None:
        raise ValueError("a subset is either by index or by value")
    if driver in ("ev", "evd", "gv", "gvd"):
        raise ValueError(f"the driver {driver!r} computes no subsets")
    low, high = by_value if by_index is None else by_index
    if not (low < high if by_index is None else 0 <= low <= high < a.shape[-1]):
        raise ValueError(f"{low} to {high} is no valid subset of {a.shape[-1]} eigenvalues")


def _subset(values: ClArray, by_index: Any, by_value: Any) -> slice:
    if by_value is None:
        return slice(None) if by_index is None else slice(int(by_index[0]), int(by_index[1]) + 1)
    ends = [np.unique((values <= bound).sum(-1).get()) for bound in by_value]
    if any(len(each) != 1 for each in ends):
        raise ValueError("a subset by value must have the same indices in every matrix of a batch")
    return slice(int(ends[0][0]), int(ends[1][0]))


def _is_kept(a: ClArray, sizes: ClArray, atol: float | None, rtol: float | None) -> ClArray:
    absolute = 0.0 if atol is None else float(atol)
    relative = float(max(a.shape[-2:]) * np.finfo(a.dtype).eps if rtol is None else rtol)
    if absolute < 0 or relative < 0:
        raise ValueError("atol and rtol must not be negative")
    return sizes > absolute + relative * sizes.max(-1, keepdims=True, initial=0)


def _inverted(left: ClArray, values: ClArray, right: ClArray, is_kept: ClArray, return_rank: bool) -> Any:
    inverse = select(is_kept[..., None, :], left / values[..., None, :], 0) @ right
    return (inverse, is_kept.sum(-1)) if return_rank else inverse
