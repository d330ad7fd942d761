"""Everyday calls of `scipy.sparse`. `size` is about the number of stored values."""

import importlib
import math
from collections.abc import Callable

import numpy as np


def _csr(xp, sp, data, indices, indptr):
    parts = (xp.asarray(data), xp.asarray(indices.astype("int32")), xp.asarray(indptr.astype("int32")))
    return sp.sparse.csr_matrix(parts, shape=(len(indptr) - 1,) * 2)


def _stencil(xp, sp, size, reach=1):
    """The five-point Laplacian on a square grid, with neighbours at the distance `reach`."""
    side = max(2 * reach, math.isqrt(size // 5))
    y, x = (axis[:, None] for axis in np.divmod(np.arange(side * side), side))
    y, x = y + reach * np.array([-1, 0, 0, 0, 1]), x + reach * np.array([0, -1, 0, 1, 0])
    is_inside = (y >= 0) & (y < side) & (x >= 0) & (x < side)
    data = np.broadcast_to([-1.0, -1, 4, -1, -1], y.shape)[is_inside]
    return _csr(xp, sp, data, (y * side + x)[is_inside], np.r_[0, is_inside.sum(axis=1).cumsum()])


def _graph(xp, sp, size):
    """Rows whose lengths follow a power law, with random columns."""
    rng, count = np.random.default_rng(0), max(2, size // 16)
    shares = rng.permutation(1 / np.arange(1, count + 1) ** 0.9)
    indptr = np.r_[0, np.minimum(np.rint(shares * size / shares.sum()), count).cumsum()].astype("int64")
    return _csr(xp, sp, rng.random(indptr[-1], "float32"), rng.integers(0, count, indptr[-1]), indptr)


def _dense(xp, shape, dtype):
    return xp.asarray(np.random.default_rng(1).random(shape).astype(dtype))


def stencil_times_vector(xp, sp, size):
    a = _stencil(xp, sp, size)
    x = _dense(xp, a.shape[1], a.dtype)
    return lambda: a @ x


def graph_times_vector(xp, sp, size):
    a = _graph(xp, sp, size)
    x = _dense(xp, a.shape[1], a.dtype)
    return lambda: a @ x


def graph_times_matrix(xp, sp, size):
    a = _graph(xp, sp, size // 4)
    x = _dense(xp, (a.shape[1], 32), a.dtype)
    return lambda: a @ x


def sum_of_matrices(xp, sp, size):
    a, b = _stencil(xp, sp, size), _stencil(xp, sp, size, reach=2)
    return lambda: a + b


def product_of_matrices(xp, sp, size):
    a = _stencil(xp, sp, size // 4)
    return lambda: a @ a


def coo_to_csr(xp, sp, size):
    rng, count = np.random.default_rng(0), max(1, size // 16)
    row, col = (xp.asarray(rng.integers(0, count, size, "int32")) for _ in range(2))
    data = _dense(xp, size, "float32")
    return lambda: sp.sparse.coo_matrix((data, (row, col)), shape=(count, count)).tocsr()


def row_sums(xp, sp, size):
    a = _graph(xp, sp, size)
    return lambda: a.sum(axis=1)


def conjugate_gradients(xp, sp, size):
    linalg = importlib.import_module(f"{sp.__name__}.sparse.linalg")
    a = _stencil(xp, sp, size)
    b = _dense(xp, a.shape[0], a.dtype)
    return lambda: linalg.cg(a, b, maxiter=20)[0]


CALLS: dict[str, Callable] = {
    call.__name__: call
    for call in (
        stencil_times_vector,
        graph_times_vector,
        graph_times_matrix,
        sum_of_matrices,
        product_of_matrices,
        coo_to_csr,
        row_sums,
        conjugate_gradients,
    )
}
