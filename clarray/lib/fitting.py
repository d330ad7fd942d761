"""Fitting a polynomial by least squares."""

from typing import Any

import numpy as np

from clarray import linalg
from clarray.core import products, ufuncs
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.registry import routine
from clarray.core.warning import warn
from clarray.routines.creation.matrices import vander
from clarray.routines.operands import default_float, promoted


def _check_points(x: ClArray, y: ClArray, w: ClArray | None) -> None:
    if x.ndim != 1 or not x.size:
        raise TypeError(f"x must be a vector that is not empty, not of shape {x.shape}")
    if y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(f"y must be a vector or a matrix of length {len(x)}, not of shape {y.shape}")
    if w is not None and w.shape != x.shape:
        raise TypeError(f"w must have the shape {x.shape}, not {w.shape}")


@routine
def polyfit(
    x: Any, y: Any, deg: int, rcond: float | None = None, full: bool = False, w: Any = None, cov: Any = False
) -> Any:
    """The coefficients of degree `deg` that fit the points best, the highest power first.

    `full` adds what `linalg.lstsq` returns and `rcond`. Otherwise `cov` adds the coefficients' covariance.
    """
    if deg < 0:
        raise ValueError("expected deg >= 0")
    count = int(deg) + 1
    x, y, w = (None if each is None else as_array_beside(each, x, y, w) + 0.0 for each in (x, y, w))
    _check_points(x, y, w)
    if rcond is None:
        rcond = len(x) * np.finfo(x.dtype).eps
    as_columns = (slice(None), None)[: y.ndim]
    powers = vander(x.astype(promoted(x, x.dtype, default_float(x, y, w)), copy=False), count)
    if w is not None:
        powers, y = powers * w[:, None], y * w[as_columns]
    # Columns of one length make the problem far better conditioned.
    lengths = ufuncs.sqrt((powers * powers).sum(0))
    powers = powers / lengths
    scaled, residuals, rank, singular_values = linalg.lstsq(powers, y, rcond)
    coefficients = scaled / lengths[as_columns]
    if full:
        return coefficients, residuals, rank, singular_values, rcond
    if rank != count:
        warn("Polyfit may be poorly conditioned", np.exceptions.RankWarning)
    if not cov:
        return coefficients
    if cov != "unscaled" and len(x) <= count:
        raise ValueError("the number of data points must exceed order to scale the covariance matrix")
    spread = linalg.inv(products.matmul(powers.T, powers)) / (lengths[:, None] * lengths)
    variance = 1 if cov == "unscaled" else residuals / (len(x) - count)
    return coefficients, (spread if y.ndim == 1 else spread[..., None]) * variance
