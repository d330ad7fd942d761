"""Distributions of vectors, which lie along the last axis."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray import linalg
from clarray.core import conversion, elementwise, products, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.warning import warn
from clarray.random.draws import Draws, Sampler, as_shape
from clarray.random.parameters import count, logarithm, non_negative, probability, real, refuse
from clarray.routines.math.elementwise_functions import where
from clarray.routines.operands import as_given, tape_beside
from clarray.spec import layout
from clarray.spec.dtypes import INT64


def _square_root(cov: ClArray) -> ClArray:
    """Rows whose outer products add up to a `cov` that may be singular.

    The symmetric root does not depend on which eigenvectors a device finds, so neither do the draws.
    """
    # As correlations, small variances are not lost in the rounding of large ones.
    spreads = ufuncs.sqrt(abs(cov.diagonal()))
    units = where(spreads > 0, spreads, 1)
    values, vectors = linalg.eigh(cov / units[:, None] / units)
    noise = abs(values).max() * (4 * len(cov) * float(np.finfo(cov.dtype).eps))
    roots = where(abs(values) > noise, ufuncs.sqrt(abs(values)), 0)
    return products.matmul(vectors * roots, vectors.T) * spreads


def _factored(cov: ClArray, may_be_singular: bool) -> ClArray:
    """Rows whose outer products add up to `cov`, if that is a covariance matrix."""
    try:
        return linalg.cholesky(cov).T
    except np.linalg.LinAlgError:
        if not may_be_singular:
            raise
    return _square_root(cov)


def _explains(rows: ClArray, cov: ClArray, tol: float) -> bool:
    spreads = ufuncs.sqrt(abs(cov.diagonal()))
    rounding = spreads[:, None] * spreads * (16 * len(cov) * float(np.finfo(cov.dtype).eps))
    return bool((abs(products.matmul(rows.T, rows) - cov) <= tol * (1 + abs(cov)) + rounding).all())


def _padded(weights: ClArray) -> ClArray:
    """Zeros make the last axis a power of two long."""
    *batch, length = weights.shape
    dense = layout.dense((*batch, 1 << (length - 1).bit_length()), weights.dtype)
    padded = elementwise.filled(dense, 0, weights._storage.tape)
    padded[..., :length] = weights
    return padded


def _dealt(draws: Draws, n: Any, weights: ClArray, share: Callable[..., ClArray]) -> ClArray:
    """Deal `n` items to outcomes, by halving every group of those. `share` draws what a first half gets."""
    *batch, length = weights.shape
    counts = views.broadcast_to(conversion.as_array(n, draws.tape), draws.shape)[..., None]
    for groups in (2**level for level in range(length.bit_length() - 1)):
        halves = weights.reshape(*batch, groups, 2, length // groups // 2).sum(-1)
        first = share(draws.shaped((*draws.shape, groups)), counts, halves[..., 0], halves[..., 1])
        split = conversion.new(layout.dense((*draws.shape, 2 * groups), INT64), draws.tape)
        split[..., ::2], split[..., 1::2] = first, counts - first
        counts = split
    return counts


class Multivariate(Sampler):
    def _vectors(self, shape: Any, *parameters: Any) -> Draws:
        return Draws.beside(self._bit_generator, shape, tape_beside(*parameters), parameters)

    def dirichlet(self, alpha: Any, size: Any = None) -> ClArray:
        """Dirichlet's distribution: shares that add up to 1."""
        length = len(alpha)
        alpha = non_negative(alpha, "alpha")
        refuse(alpha.ndim != 1, "alpha must have one dimension")
        draws = self._vectors((*as_shape(size), length), alpha)
        logs, ranks = draws.log_gamma(draws.array(alpha), draws.array(logarithm(alpha)))
        if not length:
            return logs
        largest = logs.max(-1, keepdims=True)
        is_first = ranks == ranks.max(-1, keepdims=True)
        weights = where(largest == -np.inf, is_first, ufuncs.exp(logs - largest))
        return where(
            ranks == -np.inf, 0, weights / weights.sum(-1, keepdims=True)
        )  # even if all alphas are 0

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> ClArray:
        """How often each outcome comes up in `n` trials. The last has what probability the others leave."""
        n, pvals = count(n, "n"), probability(pvals, "pvals")
        refuse(type(pvals) is float or not pvals.ndim or not pvals.shape[-1], "pvals must have an outcome")
        *batch, length = pvals.shape
        needed = layout.broadcast_shapes(getattr(n, "shape", ()), tuple(batch))
        shape = needed if size is None else as_shape(size)
        refuse(not layout.broadcasts_to(needed, shape), f"parameters of shape {needed} do not fit {shape}")
        draws = self._vectors(shape, n, pvals)
        is_rough = draws.dtype.itemsize < 8 or pvals.itemsize < 8
        pvals = draws.array(pvals)
        others = pvals[..., :-1].sum(-1)
        refuse(others > 1 + (1e-6 if is_rough else 1e-12), "sum(pvals[:-1]) > 1.0")
        padded = _padded(pvals)
        padded[..., length - 1] = ufuncs.maximum(1 - others, 0)

        def share(draws: Draws, counts: ClArray, first: ClArray, second: ClArray) -> ClArray:
            return draws.draw("binomial", counts, first / (first + second))

        return _dealt(draws, n, padded, share)[..., :length].copy()

    def _multivariate_hypergeometric(self, colors: Any, nsample: Any, size: Any) -> ClArray:
        refuse(not hasattr(nsample, "__index__"), "nsample must be an integer")
        colors, nsample = as_given(colors), count(operator.index(nsample), "nsample")
        refuse(
            colors.ndim != 1 or (colors.size > 0 and colors.dtype.kind not in "iu"),
            "colors must be a line of integers",
        )
        refuse((colors < 0) | (colors.astype(np.uint64) >= 10**9), "colors must be from 0 to 999999999")
        total = int(colors.sum())
        refuse(total >= 10**9, "sum(colors) must be less than 1000000000")
        refuse(nsample > total, "nsample > sum(colors)")
        draws = self._vectors(as_shape(size), colors)

        def share(draws: Draws, counts: ClArray, first: ClArray, second: ClArray) -> ClArray:
            return draws.draw("hypergeometric", first, second, counts)

        padded = _padded(conversion.as_array(colors.astype(INT64), draws.tape))
        return _dealt(draws, nsample, padded, share)[..., : len(colors)].copy()

    def multivariate_normal(
        self,
        mean: Any,
        cov: Any,
        size: Any = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> ClArray:
        """The normal distribution of a covariance matrix. Only "cholesky" needs it to be definite."""
        refuse(method not in ("svd", "eigh", "cholesky"), "method must be 'svd', 'eigh' or 'cholesky'")
        refuse(
            check_valid not in ("warn", "raise", "ignore"), "check_valid must be 'warn', 'raise' or 'ignore'"
        )
        draws = self._vectors((), mean := real(mean), cov := real(cov))
        mean, cov = draws.array(mean), draws.array(cov)
        refuse(
            mean.ndim != 1 or cov.shape != mean.shape * 2, "mean must be a vector, and cov a square as long"
        )
        rows = _factored(cov, may_be_singular=method != "cholesky")
        if check_valid != "ignore" and method != "cholesky" and not _explains(rows, cov, tol):
            message = "covariance is not symmetric positive-semidefinite."
            refuse(check_valid == "raise", message)
            warn(message, RuntimeWarning)
        normals = draws.shaped((*as_shape(size), len(mean))).normal()
        return products.matmul(normals, rows) + mean
