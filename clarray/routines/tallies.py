"""Counts and sums by bin number. No float is added atomically, so sums are repeatable."""

import operator
from typing import Any

import numpy as np

from clarray.core import conversion, indirect, primitives, sorting
from clarray.core.array import ClArray
from clarray.core.choosing import select
from clarray.core.conversion import as_array_beside
from clarray.core.registry import routine
from clarray.routines.operands import default_float
from clarray.routines.searching import as_integers
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT16, FLOAT32, INT64

# Up to this many bins, a masked sum for each is cheaper than sorting.
_FEW_BINS = 16
# How many neighbours are summed into one at each level.
_PIECE = 32


def sum_by_bin(numbers: ClArray, weights: ClArray, bins: int) -> ClArray:
    """For two lines, the sum of the weights with each number below `bins`. The number `bins` is left out."""
    tape = numbers._storage.tape
    weights = weights.astype(FLOAT32) if weights.dtype == FLOAT16 else weights
    if not (numbers.size and bins):
        return conversion.filled(layout.dense((bins,), weights.dtype), 0, tape)
    if bins <= _FEW_BINS:
        is_inside = numbers == primitives.counter((bins, 1), INT64, tape)
        return select(is_inside, weights, weights.dtype.type(0)).sum(1, weights.dtype)
    order = sorting.order_of([numbers.astype(np.min_scalar_type(bins))], bins.bit_length())
    return _sum_runs(sorting.take_along_rows(weights, order), sorting.count_values(numbers, bins))


def _sum_runs(values: ClArray, lengths: ClArray) -> ClArray:
    """The sums of consecutive runs, each by a tree of its own: no run's rounding or NaN reaches another."""
    longest, starts = int(lengths.max()), lengths.cumsum() - lengths
    while longest > _PIECE:
        pieces = (lengths + (_PIECE - 1)) // _PIECE
        ends = pieces.cumsum()
        numbers = primitives.counter((int(ends[-1]),), INT64, values._storage.tape)
        run = sorting.search(sorting.to_keys(ends), sorting.to_keys(numbers), True)
        done = (numbers - sorting.take_along_rows(ends - pieces, run)) * _PIECE
        first, left = (
            sorting.take_along_rows(starts, run) + done,
            sorting.take_along_rows(lengths, run) - done,
        )
        values = _sum_pieces(values, first, left, _PIECE)
        starts, lengths, longest = ends - pieces, pieces, -(-longest // _PIECE)
    return _sum_pieces(values, starts, lengths, longest)


def _sum_pieces(values: ClArray, starts: ClArray, lengths: ClArray, most: int) -> ClArray:
    """From each start, the sum of as many values as its length says, but of no more than `most`."""
    steps = primitives.counter((most,), INT64, values._storage.tape)
    places = select(steps < lengths[:, None], starts[:, None] + steps, indirect.nowhere(INT64))
    return indirect.gather(indirect.anchored(values), places).sum(1, values.dtype)


@routine
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> ClArray:
    """How often each integer from 0 on occurs, or the sum of the weights where it does."""
    x, bins = as_integers(x, weights, convert=as_array_beside), operator.index(minlength)
    if x.ndim != 1:
        raise ValueError(f"bincount takes an array of one dimension, not {x.ndim}")
    if bins < 0:
        raise ValueError("'minlength' must not be negative")
    if not x.size:
        return sorting.count_values(x, bins)
    low, high = x.min(), x.max()
    if int(low) < 0:
        raise ValueError("bincount takes no negative elements")
    bins = max(bins, int(high) + 1)
    if weights is None:
        return sorting.count_values(x, bins)
    weights = as_array_beside(weights, x)
    if weights.shape != x.shape:
        raise ValueError(f"the weights have shape {weights.shape}, but the integers have {x.shape}")
    real = default_float(x)
    return sum_by_bin(x, weights.astype(real, casting="same_kind", copy=False), bins)
