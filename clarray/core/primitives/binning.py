"""The primitive that counts values, or adds their weights, by bin."""

from __future__ import annotations

from typing import Any

from clarray.codegen.library import bins as kernels
from clarray.core import elementwise, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect, reducing
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT64, UINT8, UINT32, DType
from clarray.spec.features import Features


def has_kernel(bins: int, features: Features) -> bool:
    """Whether `in_bins` serves so many."""
    return 0 < bins <= (2**30 if features.is_sequential else kernels.most_local_bins(features))


def count_values(values: ClArray, bins: int) -> ClArray:
    """How often each of 0 to `bins` - 1 is among the integers `values`, as int64. Others are left out."""
    tape, size = values._storage.tape, values.size
    if size and has_kernel(bins, tape.features):
        return in_bins(values, bins)
    total, line = elementwise.filled(layout.dense((bins,), INT64), 0, tape), views.reshape(values, -1)
    for start in range(0, size if bins else 0, 2**31):  # so that no 32-bit count overflows
        counts = elementwise.filled(layout.dense((bins,), UINT32), 0, tape)
        indirect.scatter(indirect.anchored(counts), line[start : start + 2**31].astype(INT64), 1, "add")
        total += counts
    return total


def in_bins(
    values: ClArray,
    bins: int,
    edges: ClArray | None = None,
    weights: ClArray | None = None,
    dtype: DType = INT64,
) -> ClArray:
    """The count of each bin, or on a sequential device the sum of its weights, in `dtype`.

    There must be values. They are the bins' numbers, or are cast to the dtype of the rising `edges`, and then
    the last bin includes its upper edge. All are of types that OpenCL C computes in.
    """
    features = values._storage.tape.features
    values = values.astype(UINT8) if values.dtype == BOOL else values
    rows = layout.dense(
        kernels.partial_shape(values.size, bins, features), UINT32 if weights is None else dtype
    )
    tensors: list[Any] = [rows, *(views.packed(x) for x in (values, edges, weights) if x is not None)]
    problem = (values.size, bins, values.dtype, None if edges is None else edges.dtype)
    if features.is_sequential:
        weight = None if weights is None else weights.dtype
        (partial,) = calls.run(kernels.in_chunks, (*problem, weight, rows.dtype), tensors)
    else:
        (partial,) = calls.run(kernels.in_groups, problem, tensors)
    return reducing.reduce(reducing.SUM, partial[:, :bins], (0,), dtype, False)
