"""Everyday calls of `scipy.special`."""

import math
from collections.abc import Callable

import numpy as np


def _uniform(xp, shape, low, high, dtype="float32"):
    return xp.asarray(np.random.default_rng(0).uniform(low, high, shape).astype(dtype))


def erf(xp, sp, size):
    x = _uniform(xp, size, -3, 3)
    return lambda: sp.special.erf(x)


def gammaln(xp, sp, size):
    x = _uniform(xp, size, 0, 50, "float64")
    return lambda: sp.special.gammaln(x)


def ndtri(xp, sp, size):
    p = _uniform(xp, size, 0, 1)
    return lambda: sp.special.ndtri(p)


def logsumexp_of_rows(xp, sp, size):
    scores = _uniform(xp, (math.isqrt(size),) * 2, -10, 10)
    return lambda: sp.special.logsumexp(scores, axis=1)


CALLS: dict[str, Callable] = {each.__name__: each for each in (erf, gammaln, ndtri, logsumexp_of_rows)}
