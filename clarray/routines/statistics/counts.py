"""Counts and sums by bin number. No float is added atomically, so sums are repeatable."""

import operator
from typing import Any

import numpy as np

from clarray.core import elementwise
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.indexing.bounds import enclosing
from clarray.core.primitives import binning, reducing, sorting
from clarray.core.primitives.choosing import select
from clarray.core.primitives.segments import reduce_segments
from clarray.core.registry import routine
from clarray.ir.ops import spelling
from clarray.ir.ops.reducers import SUM
from clarray.routines.operands import default_float
from clarray.routines.sorting.searching import as_integers
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, FLOAT32, FLOAT64, INT64, DType, is_half

# Up to this many bins, or pairs of a bin and a weight for each compute unit, masked sums beat sorting.
_FEW_BINS, _FEW_PAIRS = 16, 1 << 17


def adds_in_chunks(weights: ClArray, bins: int) -> bool:
    """Whether `sum_in_chunks` serves."""
    features = weights._storage.tape.features
    is_served = features.is_sequential and features.fp64 and binning.has_kernel(bins, features)
    return is_served and weights.size > 0 and weights.dtype != BOOL


def sum_in_chunks(values: ClArray, weights: ClArray, bins: int, edges: ClArray | None = None) -> ClArray:
    """A CPU's sums by bin. Floats are added as doubles, since one follows the other."""
    dtype = weights.dtype if weights.dtype.kind in "iu" else np.promote_types(weights.dtype, FLOAT64)
    readable = dtype if dtype.kind == "c" else spelling.held_as(weights.dtype)
    return binning.in_bins(values, bins, edges, weights.astype(readable, copy=False), dtype)


def sum_by_bin(numbers: ClArray, weights: ClArray, bins: int, dtype: DType | None = None) -> ClArray:
    """The sum of the weights, as `dtype`, with each number below `bins`, in 1-D. `bins` is left out."""
    tape, dtype = numbers._storage.tape, dtype or weights.dtype
    if weights.dtype.kind != dtype.kind or not adds_in_chunks(weights, bins):
        weights = weights.astype(dtype, casting="same_kind", copy=False)
    if adds_in_chunks(weights, bins):
        return sum_in_chunks(numbers, weights, bins).astype(spelling.held_as(dtype), copy=False)
    weights = weights.astype(FLOAT32) if is_half(weights.dtype) else weights
    if not (numbers.size and bins):
        return elementwise.filled(layout.dense((bins,), weights.dtype), 0, tape)
    if bins <= _FEW_BINS or bins * numbers.size <= _FEW_PAIRS * tape.features.compute_units:
        is_inside = numbers == reducing.counter((bins, 1), INT64, tape)
        return select(is_inside, weights, weights.dtype.type(0)).sum(1, weights.dtype)
    keys, weights = sorting.sort_pairs(numbers.astype(np.min_scalar_type(bins)), weights, bins.bit_length())
    bounds, zeros = sorting.bounds_of_runs(keys, bins), layout.dense((bins,), weights.dtype)
    return reduce_segments(SUM, elementwise.filled(zeros, 0, tape), weights, bounds[:-1], bounds[1:])


@routine
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> ClArray:
    """How often each integer from 0 on occurs, or the sum of the weights where it does."""
    x, bins = as_integers(x, weights, convert=as_array_beside), operator.index(minlength)
    if x.ndim != 1:
        raise ValueError(f"bincount takes an array of one dimension, not {x.ndim}")
    if bins < 0:
        raise ValueError("'minlength' must not be negative")
    if not x.size:
        return binning.count_values(x, bins)
    low, high = enclosing(x, 0, bins - 1)
    if low < 0:
        raise ValueError("bincount takes no negative elements")
    bins = max(bins, high + 1)
    if weights is None:
        return binning.count_values(x, bins)
    weights = as_array_beside(weights, x)
    if weights.shape != x.shape:
        raise ValueError(f"the weights have shape {weights.shape}, but the integers have {x.shape}")
    real = default_float(x, weights)
    return sum_by_bin(x, weights, bins, real)
