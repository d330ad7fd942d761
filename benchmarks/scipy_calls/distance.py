"""Everyday calls of `scipy.spatial.distance`, with about `size` results."""

import math
from collections.abc import Callable

import numpy as np


def _rows(xp, count, columns, seed):
    return xp.asarray(np.random.default_rng(seed).random((count, columns)))


def cdist_of_32_columns(xp, sp, size):
    a, b = (_rows(xp, math.isqrt(size), 32, seed) for seed in (0, 1))
    return lambda: sp.spatial.distance.cdist(a, b)


def pdist_of_3_columns(xp, sp, size):
    a = _rows(xp, math.isqrt(2 * size), 3, 0)
    return lambda: sp.spatial.distance.pdist(a)


CALLS: dict[str, Callable] = {each.__name__: each for each in (cdist_of_32_columns, pdist_of_3_columns)}
