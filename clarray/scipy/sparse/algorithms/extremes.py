"""The least and the greatest element of each row of a canonical CSR matrix, and where they are."""

from __future__ import annotations

from typing import Any

from clarray.core.array import ClArray
from clarray.core.primitives import reducing, segments
from clarray.core.primitives.choosing import select
from clarray.core.ufuncs.classes import by_name
from clarray.ir.ops.reducers import Reducer
from clarray.ir.ops.scalar_ops import OPS
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.algorithms.arrays import take
from clarray.scipy.sparse.algorithms.rows import Rows
from clarray.spec.dtypes import INT64, DType


def _nan(dtype: DType) -> Any:
    return complex("nan+nanj") if dtype.kind == "c" else float("nan")


_REDUCERS = {
    "maximum": reducing.MAXIMUM,
    "minimum": reducing.MINIMUM,
    "fmax": Reducer("highest_number", OPS["fmax"], _nan),
    "fmin": Reducer("lowest_number", OPS["fmin"], _nan),
}


def of_all(values: ClArray, ufunc: str, is_explicit: bool) -> ClArray:
    """The extreme of `values`, and of zero unless it `is_explicit`."""
    initial: dict[str, Any] = {} if is_explicit and values.size else {"initial": 0}
    return by_name[ufunc].reduce(values, **initial)


def of_rows(rows: Rows, ufunc: str, is_explicit: bool) -> ClArray:
    """Zeros that are not stored count too, unless it `is_explicit`. An empty row gives zero."""
    if rows.data.dtype.kind not in "fc":
        ufunc = {"fmax": "maximum", "fmin": "minimum"}.get(ufunc, ufunc)
    has_no_zero = rows.lengths > 0 if is_explicit else rows.lengths == rows.shape[1]
    initial = select(has_no_zero, take(rows.data, rows.indptr[:-1]), rows.data.dtype.type(0))
    return _reduced(rows, _REDUCERS[ufunc], initial, rows.data)


def columns_of(rows: Rows, ufunc: str, is_explicit: bool) -> ClArray:
    """The first column that holds each row's extreme."""
    best, owners, lengths = of_rows(rows, ufunc, True), rows.owners, rows.lengths
    width, dtype = rows.shape[1], rows.indices.dtype
    is_best = (rows.data == take(best, owners)) | (rows.data != rows.data)
    nowhere = arrays.full(rows.shape[0], width, dtype, best)
    found = _reduced(rows, reducing.MINIMUM, nowhere, select(is_best, rows.indices, width))
    if not is_explicit:
        ranks = arrays.counting(rows.nnz, dtype, best) - take(rows.indptr, owners)
        first_gap = _reduced(rows, reducing.MINIMUM, lengths, select(ranks != rows.indices, ranks, width))
        loses = best < 0 if ufunc == "maximum" else best > 0
        found = select((lengths < width) & (loses | ((best == 0) & (first_gap < found))), first_gap, found)
    return select(lengths > 0, found, 0).astype(INT64)


def _reduced(rows: Rows, reducer: Reducer, initial: ClArray, values: ClArray) -> ClArray:
    return segments.reduce_segments(reducer, initial, values, rows.indptr[:-1], rows.indptr[1:])
