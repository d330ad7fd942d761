"""Partitioning. A GPU splits one long row around selected elements. Else a sort goes as far as it must."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from clarray.core import conversion, elementwise
from clarray.core.array import ClArray
from clarray.core.primitives import indirect, reducing, sorting
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.manipulation.slicing import with_axis_last
from clarray.routines.operands import as_given
from clarray.routines.sorting.searching import indices_on
from clarray.routines.sorting.sorts import argsort, laid_out_like, sort
from clarray.spec import layout
from clarray.spec.dtypes import INT32, INT64, UINT8


def _ranks(a: ClArray, kth: Any, axis: int | None, kind: str, order: Any) -> ClArray:
    """Check the arguments, and give `kth` as a 1-D array of ranks."""
    if order is not None:
        raise ValueError("Cannot specify order when the array has no fields.")
    if kind != "introselect":
        raise ValueError(f"select kind must be 'introselect' (got {kind!r})")
    ranks = as_given(kth, a)
    if ranks.dtype.kind not in "iu":
        raise (ValueError if ranks.dtype.kind == "b" else TypeError)("kth must hold integers")
    length = a.size if axis is None else a.shape[normalize_axis_index(axis, a.ndim)]
    if ranks.ndim > 1 or (a.size and ((ranks < -length) | (ranks >= length)).any()):
        raise ValueError(f"kth must be one index, or a 1-D array of them, in bounds for the length {length}")
    return indices_on(a._storage.tape, ranks.astype(INT64).reshape(-1) % max(length, 1))


def _is_split(rows: ClArray, ranks: ClArray) -> bool:
    return rows.size == rows.shape[-1] and sorting.can_select(rows, ranks.size)


def _partitioned(line: ClArray, ranks: ClArray, moves_indices: bool) -> ClArray:
    """The elements of a 1-D array, or their indices, ordered so that those of the ranks are in place."""
    pivots = sorting.select_keys(line[None], ranks[:, None])[:, 0]
    if ranks.size == 1 and indirect.counting_dtype(line) == INT32:
        return _split(line, pivots[0, ...], moves_indices)
    order = sorting.order_of([_intervals(line, pivots)], (2 * ranks.size).bit_length())
    return order.astype(INT64, copy=False) if moves_indices else sorting.take_along_rows(line, order)


def _split(line: ClArray, pivot: ClArray, moves_indices: bool) -> ClArray:
    """What is below the pivot, then what equals it, and from the far end what is above, by one scan."""
    tape, keys = line._storage.tape, sorting.to_keys(line, merges_zeros=False)
    below = (keys < pivot).sum(dtype=INT32)
    keys = sorting.to_keys(line, merges_zeros=False)  # anew, so that no two kernels share them
    running = (select(keys > pivot, 1 << 32, 0) + (keys < pivot)).cumsum()
    lower, higher = running.astype(INT32), (running >> 32).astype(INT32)
    equal = reducing.counter(line.shape, INT32, tape) - lower - higher
    indices = select(keys < pivot, lower - 1, select(keys > pivot, line.size - higher, below + equal))
    moved = reducing.counter(line.shape, INT64, tape) if moves_indices else line
    result = conversion.new(layout.dense(line.shape, moved.dtype), tape)
    indirect.scatter(indirect.anchored(result), indices, moved)
    return result


def _intervals(line: ClArray, pivots: ClArray) -> ClArray:
    """For each element, a number that goes up by one at every pivot, and again just past it."""
    keys = sorting.to_keys(line, merges_zeros=False)
    numbers = elementwise.filled(layout.dense((), UINT8), 0, line._storage.tape)
    for place in range(pivots.size):
        numbers = numbers + (keys >= pivots[place, ...]) + (keys > pivots[place, ...])
    return numbers


@routine
def partition(
    a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect", order: Any = None
) -> ClArray:
    """A copy with nothing greater before the `kth` element, and nothing less after it."""
    a = conversion.as_array(a)
    ranks, (rows, axis) = _ranks(a, kth, axis, kind, order), with_axis_last(a, axis)
    if a.dtype.kind == "c":
        ordered = sort(rows)
    elif _is_split(rows, ranks):
        ordered = _partitioned(rows.reshape(-1), ranks, False).reshape(rows.shape)
    else:
        keys = sorting.sort_keys(sorting.to_keys(rows, merges_zeros=False), ranks=ranks)
        ordered = sorting.from_keys(keys, a.dtype)
    return laid_out_like(ordered, rows, axis)


@routine
def argpartition(
    a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect", order: Any = None
) -> ClArray:
    """The indices that would partition `a`."""
    a = conversion.as_array(a)
    a = a if a.ndim else a[None]
    ranks, (rows, axis) = _ranks(a, kth, axis, kind, order), with_axis_last(a, axis)
    if a.dtype.kind == "c":
        found = argsort(rows)
    elif _is_split(rows, ranks):
        found = _partitioned(rows.reshape(-1), ranks, True).reshape(rows.shape)
    else:
        found = sorting.order_of([sorting.to_keys(rows)], ranks=ranks)
    return moveaxis(found, -1, axis).astype(INT64, "C", copy=False)
