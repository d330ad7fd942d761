"""Matrices of distances, in full or condensed to the pairs above the diagonal."""

# ruff: noqa: N803 (the arguments have SciPy's names)

import math
from typing import Any

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.conversion import as_array, as_array_beside
from clarray.core.primitives import indirect
from clarray.core.primitives.choosing import select
from clarray.core.primitives.indirect import taken
from clarray.routines.creation.arrays import arange, empty, zeros
from clarray.routines.operands import default_float
from clarray.scipy.host import on_host, through_host
from clarray.scipy.spatial.distance.metrics import METRICS, UNWEIGHTED
from clarray.scipy.spatial.distance.pairs import Pairs


def cdist(
    XA: Any, XB: Any, metric: Any = "euclidean", *, out: ClArray | None = None, **kwargs: Any
) -> ClArray:
    """The distance from each row of `XA` to each row of `XB`."""
    a, b = _rows(as_array_beside(XA, XB, out)), _rows(as_array_beside(XB, XA, out))
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"XA and XB must have as many columns, but have {a.shape[1]} and {b.shape[1]}")
    return _distances(Pairs(a, b, is_condensed=False), metric, out, kwargs)


def pdist(X: Any, metric: Any = "euclidean", *, out: ClArray | None = None, **kwargs: Any) -> ClArray:
    """The distance from each row of `X` to each later row, in one 1-D array."""
    a = _rows(as_array_beside(X, out))
    return _distances(Pairs(a, a, is_condensed=True), metric, out, kwargs)


def squareform(X: Any, force: str = "no", checks: bool = True) -> ClArray:
    """The symmetric matrix of condensed distances, or the reverse."""
    x = as_array(X)
    x = x if x.ndim else x[None]
    if x.ndim > 2 or x.ndim != {"tomatrix": 1, "tovector": 2}.get(force.lower(), x.ndim):
        raise ValueError(f"an array of {x.ndim} dimensions cannot be converted with force={force!r}")
    n = len(x) if x.ndim == 2 else math.isqrt(2 * len(x)) + 1
    if x.shape not in ((n, n), (math.comb(n, 2),)):
        raise ValueError(f"the shape {x.shape} is that of neither a square matrix nor its condensed form")
    if x.ndim == 2 and checks and ((x != x.T).any() | x.diagonal().any()):
        raise ValueError("a matrix of distances must be symmetric, with zeros on its diagonal")
    if n < 2:
        return zeros((1, 1) if x.ndim == 1 else 0, x.dtype, device=x.device)
    columns = arange(n, device=x.device)
    rows = columns[:, None]
    low, high = ufuncs.minimum(rows, columns), ufuncs.maximum(rows, columns)
    index = low * n - ((low + 1) * (low + 2) >> 1) + high
    if x.ndim == 1:
        return select(rows == columns, x.dtype.type(0), taken(x, 0, ufuncs.maximum(index, 0)))
    condensed = empty(math.comb(n, 2), x.dtype, device=x.device)
    indirect.scatter(
        indirect.anchored(condensed), select(rows < columns, index, indirect.nowhere(index.dtype)), x
    )
    return condensed


def _rows(x: ClArray) -> ClArray:
    if x.ndim != 2:
        raise ValueError(f"the observations must be the rows of a matrix, but have the shape {x.shape}")
    return x


def _distances(pairs: Pairs, metric: Any, out: ClArray | None, options: dict[str, Any]) -> ClArray:
    dtype = default_float(pairs.a, pairs.b)
    if out is not None and type(out) is not ClArray:
        raise TypeError(f"out must be a ClArray, not a {type(out).__name__}")
    if out is not None and (out.shape, out.dtype) != (pairs.shape, dtype):
        raise ValueError(f"out must have the shape {pairs.shape} and the dtype {dtype}")
    if callable(metric):
        name, inputs = ("pdist", pairs[:1]) if pairs.is_condensed else ("cdist", pairs[:2])
        result = through_host(
            "spatial.distance",
            f"{name} with a function",
            lambda sp, *rows: getattr(sp, name)(*rows, metric, **options),
            *inputs,
        )
    elif not isinstance(metric, str):
        raise TypeError(f"metric must be a name or a function, not a {type(metric).__name__}")
    elif (function := METRICS.get(metric.lower())) is None:
        raise ValueError(f"there is no metric {metric!r}")
    elif "c" in (pairs.a.dtype.kind, pairs.b.dtype.kind):
        raise ValueError("the observations must be real")
    else:
        if (weights := options.pop("w", None)) is not None:
            if function in UNWEIGHTED:
                raise TypeError(f"the metric {metric!r} takes no weights")
            weights = on_host(weights).astype(float)
            if weights.shape != pairs.a.shape[1:] or (weights < 0).any():
                raise ValueError("w must have one weight for each column, and none negative")
        a, b = (x.astype(dtype, copy=False) for x in (pairs.a, pairs.b))
        result = function(Pairs(a, b, pairs.is_condensed, weights), **options)
    if out is None:
        return result
    out[...] = result
    return out
