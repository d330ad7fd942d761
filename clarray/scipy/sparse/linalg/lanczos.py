"""A few eigenpairs of a Hermitian operator, by Lanczos' method with thick restarts (Wu and Simon, 2000)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clarray import random
from clarray.core.array import ClArray
from clarray.scipy.sparse.linalg.arnoldi import Basis, Product, host_norm
from clarray.spec.dtypes import DType, real_part

ENDS = ("LM", "SM", "LA", "SA", "BE")


class Pairs(NamedTuple):
    """Rising eigenvalues, and a vector in each column."""

    values: NDArray[Any]
    vectors: ClArray


class Noise:
    """Random vectors on the device of `beside`. Without a seed they are the same in every call."""

    def __init__(self, rng: Any, beside: ClArray) -> None:
        if not isinstance(rng, random.Generator):
            with beside.device:
                rng = random.default_rng(
                    int(np.random.default_rng(0 if rng is None else rng).integers(2**62))
                )
        self._rng, self._device = rng, beside.device

    def draw(self, shape: Any, dtype: DType) -> ClArray:
        with self._device:
            return (self._rng.random(shape, real_part(dtype)) - 0.5).astype(dtype, copy=False)


def eigenpairs(
    product: Product,
    metric: Product | None,
    start: ClArray,
    k: int,
    which: str,
    size: int,
    restarts: int,
    tol: float,
    noise: Noise,
) -> Pairs:
    """The `k` wanted pairs from a basis of `size` vectors, or those that converged."""
    basis, eps = Basis(product, size, start, metric), float(np.finfo(start.dtype).eps)
    if not float(basis.put(0, start)[1]) > 0:
        raise ValueError("the starting vector must be finite, and not zero")
    projected, kept = np.zeros((size + 1, size + 1)), 0
    for restart in range(restarts):
        _fill(basis, projected, kept, eps, noise)
        values, weights = np.linalg.eigh(projected[:size, :size])
        order = _by_preference(values, which)
        values, weights = values[order], weights[:, order]
        couplings = projected[size, size - 1] * weights[-1]
        # Rounding in the products leaves a residual of this floor anyway.
        floor = eps * abs(values).max()
        has_converged = abs(couplings[:k]) <= np.maximum(tol * abs(values[:k]), floor)
        if has_converged.all() or restart == restarts - 1:
            break
        kept = k + (size - k) // 2
        last = basis.vectors[size].copy()
        basis.vectors[:kept], basis.vectors[kept] = basis.combined(weights[:, :kept].T), last
        projected[:] = 0
        projected[range(kept), range(kept)] = values[:kept]
        projected[kept, :kept] = np.where(abs(couplings[:kept]) > floor, couplings[:kept], 0)
    found = np.flatnonzero(has_converged)
    found = found[np.argsort(values[found], kind="stable")]
    return Pairs(values[found], basis.combined(weights[:, found].T).T)


def _fill(basis: Basis, projected: NDArray[Any], first: int, eps: float, noise: Noise) -> None:
    """Extend the basis from the vector `first` to its full size, and the lower triangle of `projected`."""
    size, length = len(projected) - 1, basis.vectors.shape[1]
    step = size
    while first < size:
        block = range(first, min(size, first + step))
        for j in block:
            basis.extend(j)
        coefficients = basis.coefficients()
        for j in block:
            column, first = coefficients[j, : j + 2], j + 1
            if not np.isfinite(column).all():
                raise np.linalg.LinAlgError("a product with the matrix is not finite")
            projected[j, j] = column[j].real
            if first < length and float(abs(column[-1])) > 4 * eps * host_norm(column):
                projected[first, j] = column[-1].real
            elif first < length:
                # The space is invariant, so the next vector is only rounding. That tends to happen again.
                basis.put(first, noise.draw(length, basis.vectors.dtype))
                step = 1
                break


def _by_preference(rising: NDArray[Any], which: str) -> NDArray[Any]:
    if which == "BE":  # from either end in turn, the upper first
        ranks = np.arange(len(rising))
        return np.argsort(np.minimum(2 * ranks + 1, 2 * ranks[::-1]))
    keys = abs(rising) if which[1] == "M" else rising
    return np.argsort(-keys if which[0] == "L" else keys, kind="stable")
