"""LOBPCG (Knyazev, 2001). The blocks of vectors are on the device, and their Gram matrices on the host."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.warning import warn
from clarray.routines.manipulation.joining import concatenate
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.linalg.eigen import dense_eigenpairs
from clarray.scipy.sparse.linalg.operators import Functions, LinearOperator, as_operator
from clarray.scipy.sparse.linalg.systems import column_scales, inexact
from clarray.spec.dtypes import FLOAT32, real_part

#: Vectors in columns, then their products with A, and with B if there is one.
Block = list[ClArray]


def lobpcg(
    A: Any,
    X: Any,
    B: Any = None,
    M: Any = None,
    Y: Any = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
) -> tuple[Any, ...]:
    """The extreme eigenpairs of `A x = w B x`, one for each column of the guess `X`.

    `M` is a preconditioner, and the vectors stay B-orthogonal to the columns of `Y`. `A`, `B` and `M` may be
    functions of a block of vectors. It warns if a residual's norm is still above `tol` at the end.
    """
    x = conversion.as_array_beside(X, getattr(A, "data", None) if hasattr(A, "format") else A)
    if x.ndim != 2:
        raise ValueError(f"X must have two dimensions, not {x.ndim}")
    if x.dtype.kind not in "fc":
        warn(f"X holds {x.dtype}, so it is cast to float32", UserWarning)
        x = x.astype(FLOAT32)
    a, b, inverse = (None if each is None else _as_operator(each, x) for each in (A, B, M))
    assert a is not None
    y = None if Y is None else conversion.as_array_beside(Y, x)
    if y is not None and y.ndim != 2:
        warn("Y does not have two dimensions, so it is ignored", UserWarning)
        y = None
    (n, k), eps = x.shape, float(np.finfo(x.dtype).eps)
    x = x.astype(inexact(x, x.dtype, a.dtype, None if b is None else b.dtype), copy=False)
    if n - (0 if y is None else y.shape[1]) < 5 * k:
        warn("the problem is too small for so many vectors, so it is solved as a dense one", UserWarning)
        if y is not None:
            raise NotImplementedError("a dense problem takes no constraints")
        all_values, vectors = dense_eigenpairs(a, b, x.dtype, x)
        picks = slice(None, -k - 1, -1) if largest else slice(k)
        return all_values[picks].copy(), vectors[:, picks].copy()
    limit = n * eps**0.5 if tol is None or tol <= 0 else tol
    most = 20 if maxiter is None else maxiter

    def with_products(v: ClArray) -> Block:
        return [v, a.matmat(v), *([] if b is None else [b.matmat(v)])]

    constrain = _projector(y, b)
    values, block = _rayleigh_ritz(with_products(constrain(x * column_scales(x))), k, largest)
    history, least = [], np.inf
    for iteration in range(most + 2):
        residuals, norms = _residuals(block, values)
        history.append((values, norms))
        if verbosityLevel:
            print(f"lobpcg {iteration:4d}: eigenvalues {values}, residuals {norms}")
        if norms.max() <= limit or iteration > most:
            break
        if norms.mean() > 2.0**restartControl * least:  # the products have drifted from their vectors
            block = with_products(block[0][:, :k])
        least = min(least, norms.mean())
        w = residuals if inverse is None else inverse.matmat(residuals)
        w = constrain(w * column_scales(w))
        w = w - block[0] @ (_weighted(block).T.conj() @ w)
        block = [concatenate(pair, axis=1) for pair in zip(block, with_products(w), strict=True)]
        del w, residuals
        values, block = _rayleigh_ritz(block, k, largest)
    values, block = _rayleigh_ritz(with_products(constrain(block[0][:, :k])), k, largest)
    history.append((values, norms := _residuals(block, values)[1]))
    if not norms.max() <= limit:
        warn(f"lobpcg ended with the residuals {norms}, and not within {limit}", UserWarning)
    wanted = (retLambdaHistory, retResidualNormsHistory)
    real = real_part(block[0].dtype)
    histories = [
        [line.squeeze() for line in operands.on_device(np.array(lines), x, real)]
        for lines, is_wanted in zip(zip(*history, strict=True), wanted, strict=True)
        if is_wanted
    ]
    return operands.on_device(values, x, real), block[0], *histories


def _as_operator(given: Any, x: ClArray) -> LinearOperator:
    if callable(given) and not hasattr(given, "matvec"):
        return Functions((len(x), len(x)), None, matmat=given, dtype=x.dtype)
    found = as_operator(given, x)
    if found.shape != (len(x), len(x)):
        raise ValueError(f"an operator of shape {found.shape} does not fit vectors of length {len(x)}")
    return found


def _weighted(block: Block) -> ClArray:
    return block[2] if len(block) == 3 else block[0]


def _projector(y: ClArray | None, b: LinearOperator | None) -> Callable[[ClArray], ClArray]:
    """A function that takes from vectors their parts along the columns of `y`."""
    if y is None:
        return lambda v: v
    y = y.astype(inexact(y, y.dtype), copy=False)
    weighted = (y if b is None else b.matmat(y)).T.conj()
    whitening = _whitening((weighted @ y).get(), np.finfo(y.dtype).eps * 10)
    if whitening.shape[1] < y.shape[1]:
        raise ValueError("the columns of Y are linearly dependent")
    dual = operands.on_device(whitening @ whitening.T.conj(), y, weighted.dtype) @ weighted
    return lambda v: v - y @ (dual @ v)


def _residuals(block: Block, values: NDArray[Any]) -> tuple[ClArray, NDArray[Any]]:
    k, x = len(values), block[0]
    residuals = block[1][:, :k] - _weighted(block)[:, :k] * operands.on_device(values, x, real_part(x.dtype))
    scales = column_scales(residuals)
    scaled = residuals * scales
    return residuals, (ufuncs.sqrt((scaled.conj() * scaled).real.sum(axis=0)) / scales).get()


def _whitening(gram: NDArray[Any], threshold: float) -> NDArray[Any]:
    """Combinations of some vectors that are orthonormal. They leave out what is nearly dependent."""
    gram = gram.astype(np.result_type(gram, float))
    if not np.isfinite(gram).all():
        raise ValueError("the vectors or their products are not finite")
    lengths = np.sqrt(abs(gram.diagonal()))
    scales = 1 / np.where(lengths > 0, lengths, np.inf)
    sizes, directions = np.linalg.eigh(gram * scales * scales[:, None])
    is_kept = sizes > threshold * sizes[-1]
    return scales[:, None] * directions[:, is_kept] / np.sqrt(sizes[is_kept])


def _rayleigh_ritz(block: Block, k: int, largest: bool) -> tuple[NDArray[Any], Block]:
    """The best `k` pairs in the block's span, whose vectors are followed by the directions of their change.

    The directions are made orthogonal to the vectors, which keeps the next Gram matrix well conditioned.
    """
    adjoint, eps = block[0].T.conj(), float(np.finfo(block[1].dtype).eps)
    grams = (adjoint @ _weighted(block), adjoint @ block[1])
    gram, projected = (each.get() for each in grams)
    whitening = _whitening(gram, eps**0.5 if len(gram) > k else 10 * eps)
    if whitening.shape[1] < k:
        raise ValueError("the columns of X are linearly dependent")
    projected = whitening.T.conj() @ projected @ whitening
    values, weights = np.linalg.eigh((projected + projected.T.conj()) / 2)
    values, weights = (values[::-1], weights[:, ::-1]) if largest else (values, weights)
    combinations = whitening @ weights
    if weights.shape[1] > k:
        # The other Ritz vectors span the complement. Keep the part of it in which the old vectors lay.
        others = combinations[:, k:]
        directions = others @ np.linalg.qr(others.T.conj() @ gram[:, :k])[0]
        combinations = np.hstack([combinations[:, :k], directions])
    on_device = operands.on_device(combinations, block[0], np.result_type(*(x.dtype for x in block)))
    return values[:k], [each @ on_device for each in block]
