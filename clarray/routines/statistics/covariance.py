"""Covariance and correlation matrices."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import precision, products, ufuncs
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.registry import routine
from clarray.core.warning import warn
from clarray.routines.creation.arrays import empty
from clarray.routines.creation.matrices import diagonal
from clarray.routines.manipulation.joining import concatenate, with_dims
from clarray.routines.math.elementwise_functions import clip
from clarray.routines.operands import default_float
from clarray.routines.statistics.averages import average
from clarray.spec.dtypes import FLOAT64


def _weights(given: Any, name: str, rows: ClArray) -> ClArray | None:
    if given is None:
        return None
    weights = as_array_beside(given, rows).astype(default_float(rows), copy=False)
    if name == "fweights" and (weights != ufuncs.rint(weights)).any():
        raise TypeError("fweights must be integer")
    if weights.shape != rows.shape[1:]:
        raise RuntimeError(f"{name} must have the shape {rows.shape[1:]}, not {weights.shape}")
    if (weights < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return weights


@routine
def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: DTypeLike | None = None,
) -> ClArray:
    """The covariance matrix of the rows of `m` and `y`, or without `rowvar` of their columns."""
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    given = [
        as_array_beside(x, m, y, fweights, aweights, asked=dtype) for x in ((m,) if y is None else (m, y))
    ]
    if any(x.ndim > 2 for x in given):
        raise ValueError("m and y must not have more than 2 dimensions")
    tape = given[0]._storage.tape
    common = np.result_type(*(x.dtype for x in given), FLOAT64) if dtype is None else dtype
    sources = (*given, fweights, aweights)
    work = precision.derived(common, tape, *sources) if dtype is None else precision.on_device(dtype, tape)
    # As in NumPy, a single row stays a variable in `y`, but not in `m`.
    parts = [with_dims(x.astype(work, copy=False), 2) for x in given]
    if not rowvar:
        parts[0] = parts[0] if given[0].ndim == 1 else parts[0].T
        parts[1:] = [x if len(x) == 1 else x.T for x in parts[1:]]
    if not len(parts[0]):
        return empty((0, 0), device=tape.device)
    rows = parts[0] if y is None else concatenate(parts)
    counts, shares = _weights(fweights, "fweights", rows), _weights(aweights, "aweights", rows)
    weights = shares if counts is None else counts if shares is None else counts * shares
    lost = int(not bias) if ddof is None else int(ddof)
    freedom: Any = rows.shape[1] - lost
    if weights is not None:
        total = weights.sum()
        freedom = total - lost * (1 if shares is None else (weights * shares).sum() / total)
    if freedom <= 0:
        warn("Degrees of freedom <= 0 for slice", RuntimeWarning)
        freedom = 0.0
    rows = ufuncs.subtract(rows, average(rows, 1, weights, keepdims=True), dtype=work)
    sums = products.matmul(rows, (rows if weights is None else rows * weights).conj().T)
    sums /= freedom
    return sums.squeeze()


@routine
def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: DTypeLike | None = None) -> ClArray:
    """Pearson's correlation coefficients of the rows of `x` and `y`, or without `rowvar` of their columns."""
    matrix = cov(x, y, rowvar, dtype=dtype)
    if matrix.ndim != 2:
        return matrix / matrix
    spreads = ufuncs.sqrt(diagonal(matrix).real)
    matrix = matrix / spreads[:, None] / spreads
    for part in (matrix.real, matrix.imag) if matrix.dtype.kind == "c" else (matrix,):
        clip(part, -1, 1, out=part)  # rounding can leave a coefficient beyond
    return matrix
