"""Medians, quantiles and percentiles, with and without NaNs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from clarray.core import conversion, elementwise, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import indirect, sorting
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.core.views import scalar_if_0d
from clarray.ir.ops.spelling import held_as
from clarray.routines.math.reductions import delivered
from clarray.routines.operands import as_given, default_float, promoted
from clarray.routines.sorting.selection import at_ranks
from clarray.routines.statistics.averages import aligned_weights
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT64, DType, kind_of
from clarray.spec.layout import Shape

#: From the number of values and the quantile, a position among the sorted values, counted from 0.
Position = Callable[[ClArray, ClArray], ClArray]


def _plotting(alpha: float, beta: float) -> Position:
    """Hyndman and Fan's family of continuous estimates."""
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _halfway(position: ClArray) -> ClArray:
    return (ufuncs.floor(position) + ufuncs.ceil(position)) / 2


_PICKING: dict[str, Position] = {
    "inverted_cdf": lambda n, q: ufuncs.ceil(n * q - 1),
    "closest_observation": lambda n, q: ufuncs.rint(n * q) - 1,
    "lower": lambda n, q: ufuncs.floor((n - 1) * q),
    "higher": lambda n, q: ufuncs.ceil((n - 1) * q),
    "nearest": lambda n, q: ufuncs.rint((n - 1) * q),
}
_INTERPOLATING: dict[str, Position] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: _halfway((n - 1) * q),
    "averaged_inverted_cdf": lambda n, q: (ufuncs.ceil(n * q - 1) + ufuncs.floor(n * q - 1) + 1) / 2,
    "interpolated_inverted_cdf": _plotting(0, 1),
    "hazen": _plotting(1 / 2, 1 / 2),
    "weibull": _plotting(0, 0),
    "median_unbiased": _plotting(1 / 3, 1 / 3),
    "normal_unbiased": _plotting(3 / 8, 3 / 8),
}


def _as_rows(a: ClArray, axis: Any, keepdims: bool) -> tuple[ClArray, Shape]:
    """A matrix with a row for each result, and the shape of the results."""
    axes = tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)
    kept = [i for i in range(a.ndim) if i not in axes]
    shape = tuple(n if i in kept else 1 for i, n in enumerate(a.shape) if keepdims or i in kept)
    return a.transpose(*kept, *axes).reshape(math.prod(shape), math.prod(a.shape[i] for i in axes)), shape


def _lengths(rows: ClArray, skips_nan: bool) -> ClArray:
    """How many values of each row count. NaNs sort last, so those come first."""
    if skips_nan and kind_of(rows.dtype) in "fc":
        return (rows == rows).sum(1)
    return elementwise.filled(layout.dense((1,), INT64), rows.shape[1], rows._storage.tape)


def _finished(found: ClArray, rows: ClArray, skips_nan: bool, shape: Shape, out: ClArray | None) -> ClArray:
    if kind_of(rows.dtype) in "fc" and not skips_nan:
        found = select((rows != rows).any(1), np.nan, found)
    return delivered(scalar_if_0d(found.reshape(shape).copy()), out)


def _all_nan(a: ClArray, shape: Shape, out: ClArray | None) -> ClArray:
    return delivered(
        scalar_if_0d(
            elementwise.filled(layout.dense(shape, promoted(a, a.dtype, 1.0)), np.nan, a._storage.tape)
        ),
        out,
    )


def _median(a: Any, axis: Any, out: ClArray | None, keepdims: bool, skips_nan: bool) -> ClArray:
    rows, shape = _as_rows(as_array_beside(a, out), axis, keepdims)
    if not rows.size:
        return _all_nan(rows, shape, out)
    n, dtype = _lengths(rows, skips_nan), promoted(rows, rows.dtype, 1.0)
    ranks = conversion.as_array([ufuncs.maximum(n - 1, 0) // 2, n // 2])
    low, high = at_ranks(rows, ranks).astype(held_as(dtype))
    middle = select(n % 2 == 1, low, (low + high) / 2) + 0  # like any mean, it is never -0.0
    return _finished(middle.astype(dtype), rows, skips_nan, shape, out)


@routine
def median(
    a: Any,
    axis: Any = None,
    out: ClArray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ClArray:
    """The middle value over some axes, or the mean of the two middle ones; by default over all."""
    return _median(a, axis, out, keepdims, False)


@routine
def nanmedian(
    a: Any,
    axis: Any = None,
    out: ClArray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ClArray:
    """The median of the values that are not NaN."""
    return _median(a, axis, out, keepdims, True)


def _as_fractions(q: Any, whole: int, a: ClArray) -> ClArray:
    """`q` out of `whole`. It is checked where it is, so that one from the host causes no wait."""
    given = as_given(q, a)
    if not ((given >= 0) & (given <= whole)).all():
        raise ValueError(f"{'Quantiles' if whole == 1 else 'Percentiles'} must be in the range [0, {whole}]")
    if given.ndim > 2:
        raise ValueError("q must be a scalar or 1d")
    parts = as_array_beside(q, a)
    if whole == 1:
        return parts
    return (parts.astype(default_float(a)) if parts.dtype.kind in "biu" else parts) / whole


def _as_ranks(position: ClArray, n: ClArray) -> ClArray:
    return ufuncs.maximum(ufuncs.minimum(position.astype(INT64), n - 1), 0)


def _interpolated(rows: ClArray, position: ClArray, n: ClArray, dtype: DType) -> ClArray:
    if rows.dtype == BOOL:
        raise TypeError("cannot interpolate between booleans")
    below = ufuncs.floor(position)
    ranks = conversion.as_array([_as_ranks(below, n), _as_ranks(below + 1, n)])
    (low, high), part = at_ranks(rows, ranks), position - below
    if kind_of(rows.dtype) != "f":  # whose difference could overflow
        low, high = low.astype(dtype), high.astype(dtype)
    # Going from the nearer end gives both ends exactly.
    rise = high - low
    return select(part < 0.5, low + rise * part.astype(dtype), high - rise * (1 - part).astype(dtype))


def _weights_like(weights: Any, a: ClArray, axis: Any) -> ClArray:
    axes = None if axis is None else normalize_axis_tuple(axis, a.ndim)
    given = aligned_weights(as_array_beside(weights, a), a, axes)
    if (given < 0).any():
        raise ValueError("Weights must be non-negative.")
    return views.broadcast_to(given, a.shape)


def _weighted(rows: ClArray, weights: ClArray, q: ClArray, skips_nan: bool) -> ClArray:
    """The least value of each row with a share of at least `q` of the weight at or below it."""
    order = sorting.order_of([sorting.to_keys(rows)])
    ordered, weights = sorting.take_along_rows(rows, order), sorting.take_along_rows(weights, order)
    is_counted = (ordered == ordered) | (not skips_nan)
    running = select(is_counted, weights, 0).cumsum(1, default_float(rows, weights))
    total = running[:, -1:]
    if ((~ufuncs.isfinite(total) | (total == 0)) & is_counted[:, :1]).any():
        raise ValueError("Weights included NaN, inf or were all zero.")
    shares = (running / total).astype(q.dtype if kind_of(q.dtype) == "f" else total.dtype)
    ranks = ((shares < q[..., None]) | (shares == 0)).sum(2)
    return indirect.gather(ordered[:, 0], ufuncs.minimum(ranks, rows.shape[1] - 1))


def _quantile(
    a: Any,
    q: Any,
    axis: Any,
    out: ClArray | None,
    method: str,
    keepdims: bool,
    weights: Any,
    *,
    whole: int,
    skips_nan: bool,
) -> ClArray:
    a = as_array_beside(a, q, out, weights)
    if a.dtype.kind == "c":
        raise TypeError("a must be an array of real numbers")
    if method not in _PICKING and method not in _INTERPOLATING:
        raise ValueError(f"{method!r} is not a valid method. Use one of: {[*_INTERPOLATING, *_PICKING]}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
    fractions, (rows, shape) = _as_fractions(q, whole, a), _as_rows(a, axis, keepdims)
    shape, column = fractions.shape + shape, fractions.reshape(-1, 1)
    if not rows.shape[1]:
        if skips_nan:
            return _all_nan(a, shape, out)
        raise IndexError("cannot take a quantile of no values")
    n = _lengths(rows, skips_nan)
    real = column.dtype if kind_of(column.dtype) == "f" else default_float(a)
    if weights is not None:
        found = _weighted(rows, _as_rows(_weights_like(weights, a, axis), axis, False)[0], column, skips_nan)
    elif method in _PICKING or (method == "linear" and kind_of(column.dtype) != "f"):
        found = at_ranks(rows, _as_ranks(_PICKING.get(method, _PICKING["lower"])(n.astype(real), column), n))
    else:
        dtype = promoted(a, a.dtype, 1.0) if type(q) in (int, float) else promoted(a, a.dtype, real)
        found = _interpolated(rows, _INTERPOLATING[method](n.astype(real), column), n, dtype)
    return _finished(found, rows, skips_nan, shape, out)


@routine
def quantile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: ClArray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> ClArray:
    """The values below which the fractions `q` of the data lie, over some axes; by default over all."""
    return _quantile(a, q, axis, out, method, keepdims, weights, whole=1, skips_nan=False)


@routine
def percentile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: ClArray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> ClArray:
    """The quantiles at `q` percent."""
    return _quantile(a, q, axis, out, method, keepdims, weights, whole=100, skips_nan=False)


@routine
def nanquantile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: ClArray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> ClArray:
    """The quantiles of the values that are not NaN."""
    return _quantile(a, q, axis, out, method, keepdims, weights, whole=1, skips_nan=True)


@routine
def nanpercentile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: ClArray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> ClArray:
    """The percentiles of the values that are not NaN."""
    return _quantile(a, q, axis, out, method, keepdims, weights, whole=100, skips_nan=True)
