"""Distributions of vectors, which lie along the last axis."""

from typing import Any

import numpy as np

from clarray.core import conversion, primitives, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.warning import warn
from clarray.random.draws import Draws, Sampler, as_shape, tape_beside
from clarray.random.parameters import count, holds, non_negative, probability, real, refuse
from clarray.routines.selection import where
from clarray.spec import layout
from clarray.spec.dtypes import INT32, INT64


def _factored(cov: ClArray) -> tuple[ClArray, ClArray]:
    """Rows whose outer products add up to `cov`, and what is left of it: Cholesky's method with pivots.

    Unlike the plain method, it copes with a matrix that is singular.
    """
    length, tape = len(cov), cov._storage.tape
    index = primitives.counter((length,), INT32, tape)

    def diagonal(matrix: ClArray) -> ClArray:
        return where(index[:, None] == index, matrix, 0).sum(1)

    noise = abs(diagonal(cov)) * (4 * length * float(np.finfo(cov.dtype).eps))
    rows, rest = conversion.new(layout.dense(cov.shape, cov.dtype), tape), cov
    for step in range(length):
        variances = diagonal(rest)
        variances = where(variances > noise, variances, 0)
        pivot, row = variances.max(), where(index == variances.argmax(), rest, 0).sum(1)
        rows[step] = row = where(pivot > 0, row / ufuncs.sqrt(pivot), 0)
        rest = rest - row[:, None] * row
    scale = ufuncs.sqrt(noise)
    return rows, abs(rest) - 2 * scale[:, None] * scale


class Multivariate(Sampler):
    def _vectors(self, shape: Any, *parameters: Any) -> Draws:
        return Draws(self._bit_generator, shape, tape_beside(*parameters))

    def dirichlet(self, alpha: Any, size: Any = None) -> ClArray:
        """Dirichlet's distribution: shares that add up to 1."""
        length = len(alpha)
        alpha = non_negative(alpha, "alpha")
        refuse(alpha.ndim != 1, "alpha must have one dimension")
        draws = self._vectors((*as_shape(size), length), alpha)
        logs = draws.log_gamma(draws.array(alpha))
        if not length:
            return logs
        weights = ufuncs.exp(logs - logs.max(-1, keepdims=True))
        return weights / weights.sum(-1, keepdims=True)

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
        levels = (length - 1).bit_length()
        padded = conversion.filled(layout.dense((*batch, 2**levels), draws.dtype), 0, draws.tape)
        padded[..., :length], padded[..., length - 1] = pvals, ufuncs.maximum(1 - others, 0)
        counts = views.broadcast_to(conversion.as_array(n, draws.tape), shape)[..., None]
        # Each level splits every group of outcomes in two.
        for groups in (2**level for level in range(levels)):
            halves = padded.reshape(*batch, groups, 2, 2**levels // groups // 2).sum(-1)
            share = halves[..., 0] / (halves[..., 0] + halves[..., 1])
            first = draws.shaped((*shape, groups)).draw("binomial", counts, share)
            split = conversion.new(layout.dense((*shape, 2 * groups), INT64), draws.tape)
            split[..., ::2], split[..., 1::2] = first, counts - first
            counts = split
        return counts[..., :length].copy()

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
        """The normal distribution of a covariance matrix. Every `method` factors it in the same way."""
        refuse(method not in ("svd", "eigh", "cholesky"), "method must be 'svd', 'eigh' or 'cholesky'")
        refuse(
            check_valid not in ("warn", "raise", "ignore"), "check_valid must be 'warn', 'raise' or 'ignore'"
        )
        draws = self._vectors((), mean := real(mean), cov := real(cov))
        mean, cov = draws.array(mean), draws.array(cov)
        refuse(
            mean.ndim != 1 or cov.shape != mean.shape * 2, "mean must be a vector, and cov a square as long"
        )
        rows, unexplained = _factored(cov)
        if check_valid != "ignore" and holds(~(unexplained <= tol * (1 + abs(cov)))):
            message = "covariance is not symmetric positive-semidefinite."
            refuse(check_valid == "raise", message)
            warn(message, RuntimeWarning)
        normals = draws.shaped((*as_shape(size), len(mean))).normal()
        return mean + (normals[..., None] * rows).sum(-2)
