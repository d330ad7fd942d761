"""Distinct values, and operations on sets of them. Every set comes sorted."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core import conversion, elementwise
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import binning, compaction, indirect, reducing, sorting
from clarray.core.primitives.choosing import select
from clarray.core.primitives.indirect import taken
from clarray.core.registry import routine
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.sorting.sorts import above_lowest, searchsorted, sort
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT32, INT64, UINT32, kind_of

# Up to this many candidates, comparing with each is cheaper than sorting and searching them.
_FEW_CANDIDATES = 16
_FEWEST_FOR_A_TABLE = 1 << 15


class UniqueAllResult(NamedTuple):
    values: ClArray
    indices: ClArray
    inverse_indices: ClArray
    counts: ClArray


class UniqueCountsResult(NamedTuple):
    values: ClArray
    counts: ClArray


class UniqueInverseResult(NamedTuple):
    values: ClArray
    inverse_indices: ClArray


class _Wanted(NamedTuple):
    """Which results beside the values are asked for."""

    first: bool = False
    inverse: bool = False
    counts: bool = False


def _of_line(line: ClArray, wanted: _Wanted, equal_nan: bool) -> list[ClArray]:
    """The distinct values, and then what else is wanted."""
    needs_order = wanted.first or wanted.inverse
    if line.dtype.kind in "biu" and line.size:
        low, high = map(int, (line.min(), line.max()))
        if high - low < min(line.size, 2**31) and not wanted.first:
            return _by_counting(line, low, high, wanted)
        keys, bits, _ = above_lowest(line, low, high)  # which have fewer digits to sort by
        if needs_order:
            order = sorting.order_of([keys], bits)
        else:
            ordered = sorting.sort_keys(keys, bits).astype(line.dtype) + low
    elif needs_order:
        order = sorting.order_of(sorting.key_columns(line))
    else:
        ordered = sort(line)
    if needs_order:
        ordered = sorting.take_along_rows(line, order)
    is_first = elementwise.filled(layout.dense(line.shape, BOOL), True, line._storage.tape)
    is_first[1:] = ordered[1:] != ordered[:-1]
    if equal_nan and kind_of(line.dtype) in "fc":  # only more NaNs follow a NaN
        is_first[1:] &= ordered[:-1] == ordered[:-1]
    total = compaction.count(is_first)
    values = compaction.compress(is_first, ordered, total)
    return [values, *_of_runs(is_first, total, order if needs_order else None, wanted)]


def _by_counting(line: ClArray, low: int, high: int, wanted: _Wanted) -> list[ClArray]:
    """For integers in a range that is no longer than the 1-D array: no sort is needed."""
    counts = binning.count_values(above_lowest(line, low, high)[0], high - low + 1)
    present = compaction.flat_nonzero(counts)
    results = [(present.astype(line.dtype) + low).astype(line.dtype, copy=False)]  # booleans add as int64
    if wanted.inverse:
        numbers = (counts > 0).cumsum() - 1
        results.append(sorting.take_along_rows(numbers, above_lowest(line, low, high)[0].astype(INT64)))
    if wanted.counts:
        results.append(sorting.take_along_rows(counts, present))
    return results


def _of_runs(is_first: ClArray, total: int, order: ClArray | None, wanted: _Wanted) -> list[ClArray]:
    """What is wanted about `total` runs of equal values, from where each begins in the sorted order."""
    tape, results = is_first._storage.tape, []
    if order is not None and wanted.first:
        results.append(compaction.compress(is_first, order.astype(INT64), total))
    if order is not None and wanted.inverse:
        results.append(conversion.new(layout.dense(order.shape, INT64), tape))
        indirect.scatter(indirect.anchored(results[-1]), order, is_first.cumsum() - 1)
    if wanted.counts:
        starts = compaction.compress(is_first, reducing.counter(is_first.shape, INT64, tape), total)
        results.append(is_first.size - starts)
        results[-1][:-1] = starts[1:] - starts[:-1]
    return results


def _row_order(rows: ClArray) -> ClArray:
    """The stable order of the rows of a matrix, compared from the left.

    Each round numbers the distinct values and packs neighbouring numbers into one, so rounds are few.
    """
    count, tape = len(rows), rows._storage.tape
    if not rows.size:
        return reducing.counter((count,), INT64, tape)
    while (width := rows.shape[1]) > 1:
        values, numbers = _of_line(rows.reshape(-1), _Wanted(inverse=True), True)
        bits = values.size.bit_length()
        group = min(width, max(2, 63 // bits))
        padded = elementwise.filled(layout.dense((count, width + -width % group), INT64), 0, tape)
        padded[:, :width] = numbers.reshape(rows.shape)
        shifts = (group - 1 - reducing.counter((group,), INT64, tape)) * bits
        rows = (padded.reshape(count, -1, group) << shifts).sum(2)
    return sorting.order_of(sorting.key_columns(rows[:, 0]))


def _of_slices(ar: ClArray, axis: int, wanted: _Wanted) -> list[ClArray]:
    slices = moveaxis(ar, axis, 0)
    rows = slices.reshape(len(slices), math.prod(slices.shape[1:]))
    order = _row_order(rows)
    ordered = taken(rows, 0, order)
    is_first = elementwise.filled(layout.dense(order.shape, BOOL), True, ar._storage.tape)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(1)
    first, *others = _of_runs(is_first, compaction.count(is_first), order, wanted._replace(first=True))
    return [moveaxis(taken(slices, 0, first), 0, axis), *([first] if wanted.first else []), *others]


@routine
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along an axis. They always come sorted."""
    ar, wanted = (
        conversion.as_array(ar),
        _Wanted(bool(return_index), bool(return_inverse), bool(return_counts)),
    )
    axis = None if axis is None else normalize_axis_index(axis, ar.ndim)
    if axis is not None and ar.ndim > 1:
        results = _of_slices(ar, axis, wanted)
    else:
        results = _of_line(ar.reshape(-1), wanted, equal_nan)
        if wanted.inverse:
            results[1 + wanted.first] = results[1 + wanted.first].reshape(ar.shape)
    return tuple(results) if any(wanted) else results[0]


@routine
def unique_all(x: Any) -> UniqueAllResult:
    """The distinct values, where each is first, which one each element is, and how often each occurs."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


@routine
def unique_counts(x: Any) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


@routine
def unique_inverse(x: Any) -> UniqueInverseResult:
    """The distinct values, and which of them each element is."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


@routine
def unique_values(x: Any) -> ClArray:
    """The distinct values. No NaN equals another."""
    return _of_line(conversion.as_array(x).reshape(-1), _Wanted(), False)[0]


def _in_table(line: ClArray, candidates: ClArray) -> ClArray | None:
    """Whether each integer is a candidate, by a flag for each in their range; None if that is too wide."""
    if line.size < _FEWEST_FOR_A_TABLE:  # which is not worth the wait
        return None
    common = np.result_type(line.dtype, candidates.dtype, INT32 if line.dtype == BOOL else line.dtype)
    if common.kind == "f":
        return None
    low, high = map(int, (candidates.min(), candidates.max()))
    if (span := high - low + 1) > min(4 * (line.size + candidates.size), 2**30):
        return None

    def entries(numbers: ClArray) -> ClArray:
        """Counted from the least candidate, with a wrap. All others share the last entry."""
        steps = (numbers.astype(common, copy=False) - low).astype(f"u{common.itemsize}")
        return select(steps < span, steps.astype(UINT32), span).astype(INT32)

    flags = elementwise.filled(layout.dense((span + 1,), BOOL), False, line._storage.tape)
    indirect.scatter(indirect.anchored(flags), entries(candidates), True)
    return indirect.gather(indirect.anchored(flags), entries(line))


@routine
def isin(
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ClArray:
    """Whether each element is among `test_elements`."""
    element = as_array_beside(element, test_elements)
    line, candidates = element.reshape(-1), as_array_beside(test_elements, element).reshape(-1)
    are_integers = line.dtype.kind in "biu" and candidates.dtype.kind in "biu"
    if kind not in (None, "sort", "table") or (kind == "table" and not are_integers):
        raise ValueError(f"kind must be None, 'sort' or, for integers, 'table' (got {kind!r})")
    if are_integers and np.result_type(line.dtype, candidates.dtype).kind == "f":  # which would round them
        candidates = candidates[candidates.astype(line.dtype) == candidates].astype(line.dtype)
    if candidates.size <= _FEW_CANDIDATES:
        found = (line == candidates[:, None]).any(0)
    elif are_integers and (looked_up := _in_table(line, candidates)) is not None:
        found = looked_up
    else:
        ordered = sort(candidates)
        found = sorting.take_along_rows(ordered, searchsorted(ordered[:-1], line)) == line
    return (~found if invert else found).reshape(element.shape)


def _as_sets(ar1: Any, ar2: Any, assume_unique: bool) -> list[ClArray]:
    lines = [as_array_beside(ar, ar1, ar2).reshape(-1) for ar in (ar1, ar2)]
    return lines if assume_unique else [unique(line) for line in lines]


@routine
def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The values that are in both, and if asked for, where each is first in either."""
    if not return_indices:
        both = sort(concatenate(_as_sets(ar1, ar2, assume_unique)))
        return both[1:][both[1:] == both[:-1]]
    (left, left_at), (right, right_at) = (unique(line, True) for line in _as_sets(ar1, ar2, True))
    both = concatenate([left, right])
    order = sorting.order_of(sorting.key_columns(both))
    both, origins = (sorting.take_along_rows(x, order) for x in (both, concatenate([left_at, right_at])))
    pairs = compaction.flat_nonzero(both[1:] == both[:-1])
    return tuple(sorting.take_along_rows(x, pairs) for x in (both, origins, origins[1:]))


@routine
def union1d(ar1: Any, ar2: Any) -> ClArray:
    """The values that are in either."""
    return _of_line(concatenate(_as_sets(ar1, ar2, True)), _Wanted(), True)[0]


@routine
def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ClArray:
    """The values of the first that are not in the second."""
    left, right = _as_sets(ar1, ar2, assume_unique)
    return left[isin(left, right, invert=True)]


@routine
def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ClArray:
    """The values that are in one of the two only."""
    values, counts = unique_counts(concatenate(_as_sets(ar1, ar2, assume_unique)))
    return values[counts == 1]
