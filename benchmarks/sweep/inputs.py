"""The arrays that the sweep's calls name. Most have about `n` elements, and each is made when first used."""

import functools
import math
import zlib

import numpy as np


def sizes(n):
    """The numbers that calls can name. `order` is that of the matrices that are factorised."""
    side = math.isqrt(n)
    return {"n": n, "side": side, "order": side // 4, "edge": round(n ** (1 / 3))}


def _complex(rng, shape, dtype):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(dtype)


def _definite(rng, shape):
    a = rng.standard_normal(shape)
    return a @ a.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1])


def _with_nans(values):
    values.reshape(-1)[::97] = np.nan
    return values


def _makers(rng, n, side, order, edge):
    def normal(*shape, dtype="f4"):
        return lambda: rng.standard_normal(shape).astype(dtype)

    def below(high, *shape, dtype="i8"):
        return lambda: rng.integers(0, high, shape).astype(dtype)

    def zeros(*shape, dtype="f4"):
        return lambda: np.zeros(shape, dtype)

    return {
        # One axis.
        "x": normal(n),
        "y": normal(n),
        "d": normal(n, dtype="f8"),
        "e": normal(n, dtype="f8"),
        "half": normal(n, dtype="f2"),
        "positive": lambda: rng.uniform(0.5, 2, n).astype("f4"),
        "gaps": lambda: _with_nans(normal(n)()),
        "ordered": lambda: np.sort(normal(n)()),
        "z": lambda: _complex(rng, n, "c8"),
        "zd": lambda: _complex(rng, n, "c16"),
        "octets": below(256, n, dtype="u1"),
        "shorts": below(30_000, n, dtype="i2"),
        "ints": below(2**31, n, dtype="i4"),
        "longs": below(2**40, n),
        "mask": lambda: rng.random(n) < 0.5,
        "rare": lambda: rng.random(n) < 0.01,
        # Indices, and the small arrays that they index.
        "picks": below(n, n),
        "shuffled": lambda: rng.permutation(n),
        "labels": below(1000, n),
        "classes": below(10, n),
        "rows": below(side, side),
        "columns": below(side, side, side),
        "points": below(n // 3, n // 3),
        "tokens": below(side, n // 64),
        "starts": lambda: np.unique(rng.integers(0, n, n // 100)),
        "table": normal(1000),
        "palette": below(256, 256, 3, dtype="u1"),
        "embedding": normal(side, 64),
        "grid": lambda: np.sort(rng.standard_normal(1000)),
        "wanted": below(n, 1000),
        "taps": normal(9),
        "long_taps": normal(1001),
        # Several axes.
        "m": normal(side, side),
        "m2": normal(side, side),
        "md": normal(side, side, dtype="f8"),
        "mz": lambda: _complex(rng, (side, side), "c8"),
        "m_gaps": lambda: _with_nans(normal(side, side)()),
        "v": normal(side),
        "vd": normal(side, dtype="f8"),
        "odd": normal(side - 23, side + 25, dtype="f8"),
        "tall": normal(n // 3, 3),
        "tall2": normal(n // 3, 3),
        "wide": normal(3, n // 3),
        "narrow": normal(n // 17, 17),
        "batch": normal(n // 100, 100),
        "cube": normal(edge - 1, edge, edge + 2),
        "image": below(256, side // 2, side * 2 // 3, 3, dtype="u1"),
        "grey": below(256, side, side, dtype="u1"),
        "pairs": below(100, n // 8, 2),
        "square": normal(order, order, dtype="f8"),
        "definite": lambda: _definite(rng, (order, order)),
        "stack": lambda: _definite(rng, (n // 64, 4, 4)),
        # Calls write to these, so each call gets its own.
        "out": zeros(n),
        "out_d": zeros(n, dtype="f8"),
        "out_m": zeros(side, side),
        "out_bins": zeros(1000, dtype="f8"),
        "out_counts": zeros(1000, dtype="i8"),
        "out_embedding": zeros(side, 64),
    }


NAMES = frozenset(_makers(None, **sizes(64)))


@functools.lru_cache(maxsize=12)
def on_host(name, n):
    return _makers(np.random.default_rng(zlib.crc32(name.encode())), **sizes(n))[name]()
