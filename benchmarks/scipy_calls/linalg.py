"""Everyday calls of `scipy.linalg`."""

import math
from collections.abc import Callable

import numpy as np


def _matrix(xp, size, dtype, diagonal=0, seed=0):
    """Its norm is about 2, and its eigenvalues lie within 1 of `diagonal`."""
    side = math.isqrt(size)
    noise = np.random.default_rng(seed).standard_normal((side, side)) / math.sqrt(side)
    return xp.asarray((noise + diagonal * np.eye(side)).astype(dtype))


def solve_triangular(xp, sp, size):
    a, b = _matrix(xp, size, "float32", 2), _matrix(xp, size, "float32", seed=1)
    return lambda: sp.linalg.solve_triangular(a, b, check_finite=False)


def lu_factor(xp, sp, size):
    a = _matrix(xp, size, "float64")
    return lambda: sp.linalg.lu_factor(a, check_finite=False)


def lu_solve(xp, sp, size):
    a = _matrix(xp, size, "float64")
    factors, b = sp.linalg.lu_factor(a), a[0].copy()
    return lambda: sp.linalg.lu_solve(factors, b, check_finite=False)


def expm(xp, sp, size):
    a = _matrix(xp, size // 4, "float64")
    return lambda: sp.linalg.expm(a)


CALLS: dict[str, Callable] = {each.__name__: each for each in (solve_triangular, lu_factor, lu_solve, expm)}
