"""Sorting, and searching in what is sorted."""

from typing import Any

import numpy as np

from clarray.core import conversion, elementwise, orders, views
from clarray.core.array import SCALAR, ClArray
from clarray.core.primitives import indirect, sorting
from clarray.core.registry import routine
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.manipulation.slicing import with_axis_last
from clarray.routines.operands import as_given, promoted
from clarray.routines.sorting.searching import indices_on, is_any_outside
from clarray.spec import layout
from clarray.spec.dtypes import INT64, kind_of

_FEWEST_NARROWED = 1 << 18


def _is_stable(kind: str | None, order: Any, stable: bool | None) -> bool:
    if order is not None:
        raise ValueError("Cannot specify order when the array has no fields.")
    np.sort([0], kind=kind, stable=stable)  # type: ignore[arg-type]  # NumPy checks the pair
    return bool(stable) or kind in ("stable", "mergesort")


@routine
def sort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> ClArray:
    """A sorted copy, with NaN last, also if `descending`. Every `kind` is the same."""
    rows, axis = with_axis_last(conversion.as_array(a), axis)
    # Sorting the keys alone is faster, but puts -0.0 before 0.0 whichever came first.
    keeps_zeros = _is_stable(kind, order, stable) and kind_of(rows.dtype) == "f"
    if keeps_zeros or rows.dtype.kind == "c" or descending:
        ordered = _sorted_stably(rows, descending)
    elif _may_narrow(rows):
        keys, bits, low = above_lowest(rows, rows.min(), rows.max())
        ordered = sorting.sort_keys(keys, bits).astype(rows.dtype) + low
    else:
        ordered = sorting.sort_values(rows)
    return laid_out_like(ordered, rows, axis)


def _sorted_stably(rows: ClArray, descending: bool) -> ClArray:
    if not sorting.carries(rows.real, rows):
        return sorting.take_along_rows(rows, _order_of_rows(rows, descending))
    for column in range(3 if rows.dtype.kind == "c" else 1):
        rows = sorting.sort_pairs(sorting.key_column(rows, column, descending), rows)[1]
    return rows


def laid_out_like(ordered: ClArray, rows: ClArray, axis: int) -> ClArray:
    """New rows, with their last axis back at `axis`, in the memory order of the old ones."""
    like = orders.layout_like(moveaxis(rows, -1, axis)._layout, rows.dtype)
    moved = moveaxis(ordered, -1, axis)
    return views.owning(moved) if moved.strides == like.strides else elementwise.cast(moved, like)


def _may_narrow(rows: ClArray) -> bool:
    """Whether to wait for the range of integers, since few need all their 64 bits."""
    is_wide = rows.dtype.kind in "iu" and rows.itemsize == 8
    return is_wide and rows.size >= _FEWEST_NARROWED and sorting.goes_by_digits(rows, False)


def above_lowest(integers: ClArray, lowest: Any, highest: Any) -> tuple[ClArray, int, int]:
    """The narrowest keys, their bits, and the value that they count from."""
    low, high = int(lowest), int(highest)
    return (integers - low).astype(np.min_scalar_type(high - low)), max(1, (high - low).bit_length()), low


def _order_of_rows(rows: ClArray, descending: bool) -> ClArray:
    if descending or rows.dtype.kind == "c":
        return _order_of(sorting.key_columns(rows, descending))
    return _order_of(*_narrowed([rows])) if _may_narrow(rows) else sorting.order_of_values(rows)


def _order_of(columns: list[ClArray], widths: list[int] | None = None) -> ClArray:
    """The stable order by keys of so many bits. Neighbours that fit one integer are sorted as one."""
    first = columns[0]
    # A GPU moves a key once for each of its bytes, so it gains nothing from 64 bits but on short rows.
    most = 64 if first._storage.tape.features.is_sequential or sorting.is_short(first, True) else 32
    packed: list[ClArray] = []
    bits: list[int] = []
    for keys, width in zip(columns, widths or [8 * x.itemsize for x in columns], strict=True):
        if bits and bits[-1] + width <= most:
            dtype = np.min_scalar_type((1 << bits[-1] + width) - 1)
            packed[-1] = keys.astype(dtype) << bits[-1] | packed[-1].astype(dtype)
            bits[-1] += width
        else:
            packed.append(keys)
            bits.append(width)
    return sorting.order_of(packed, bits)


def _narrowed(keys: list[ClArray]) -> tuple[list[ClArray], list[int]]:
    """The columns of some keys and their bits, without the digits of integers that cannot differ."""
    ends = [(x.min(), x.max()) if _is_wide_integer(x) else None for x in keys]  # one wait serves all
    columns, widths = [], []
    for key, pair in zip(keys, ends, strict=True):
        if pair is None:
            columns += (own := sorting.key_columns(key))
            widths += [8 * column.itemsize for column in own]
        else:
            column, width, _ = above_lowest(key, *pair)
            columns.append(column)
            widths.append(width)
    return columns, widths


def _is_wide_integer(key: ClArray) -> bool:
    return key.dtype.kind in "iu" and key.itemsize > 2 and key.size > 0 and not sorting.is_short(key, True)


@routine
def argsort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> ClArray:
    """The indices that would sort `a`. Equal elements always keep their order."""
    _is_stable(kind, order, stable)
    a = conversion.as_array(a)
    rows, axis = with_axis_last(a if a.ndim else a[None], axis)
    return moveaxis(_order_of_rows(rows, descending), -1, axis).astype(INT64, "C")


@routine
def lexsort(keys: Any, axis: int = -1) -> ClArray:
    """The indices that sort by several keys, of which the last counts most."""
    beside = keys if isinstance(keys, list | tuple) else ()
    arrays = [conversion.as_array_beside(key, *beside) for key in keys]
    if not arrays:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    if any(key.shape != arrays[0].shape for key in arrays):
        raise ValueError("all keys need to be the same shape")
    if not arrays[0].ndim:
        return argsort(arrays[0])[0]
    columns, widths = _narrowed([with_axis_last(key, axis)[0] for key in arrays])
    return moveaxis(_order_of(columns, widths), -1, axis).astype(INT64, "C")


@routine
def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> ClArray:
    """Where each of `v` would have to go for the sorted 1-D array `a` to stay sorted."""
    if side not in ("left", "right"):
        raise ValueError(f"search side must be 'left' or 'right' (got {side!r})")
    a = conversion.as_array_beside(a, v)
    v = conversion.as_array_beside(v, a)
    if a.ndim != 1:
        raise ValueError(f"searchsorted looks in an array of one dimension, not {a.ndim}")
    if sorter is not None:
        sorter = as_given(sorter, a)
        if sorter.dtype.kind not in "iu":
            raise TypeError("sorter must only contain integers")
        if sorter.shape != a.shape or is_any_outside(sorter, a.size):
            raise ValueError("sorter must have an index in range for each element of a")
        a = sorting.take_along_rows(a, indices_on(a._storage.tape, sorter.astype(INT64)))
    common = promoted(a, a.dtype, v.dtype)
    a, v = (x.astype(common, copy=False) for x in (a, v))
    if a.dtype.kind == "c":
        found = _search_by_sorting(a, v, side == "right")
    else:
        found = sorting.search(a, v, side == "right")
    if not found.ndim:
        found._mode = SCALAR
    return found


def _search_by_sorting(a: ClArray, v: ClArray, is_right: bool) -> ClArray:
    """For values that no single key orders: sort both together, and count the elements of `a` before each."""
    both = conversion.new(layout.dense((a.size + v.size,), a.dtype), a._storage.tape)
    first = 0 if is_right else v.size  # among equals, the earlier comes first
    theirs = slice(a.size, None) if is_right else slice(v.size)
    both[first : first + a.size], both[theirs] = a, v.reshape(-1)
    order = sorting.order_of(sorting.key_columns(both))
    before = conversion.new(layout.dense(both.shape, INT64), a._storage.tape)
    indirect.scatter(indirect.anchored(before), order, ((order >= first) & (order < first + a.size)).cumsum())
    return before[theirs].reshape(v.shape).copy()


@routine
def sort_complex(a: Any) -> ClArray:
    """A complex copy, sorted by the real parts and then by the imaginary ones."""
    ordered = sort(a)
    if ordered.dtype.kind == "c":
        return ordered
    wanted = np.complex64 if ordered.dtype.char in "bBhH" else np.complex128
    return ordered.astype(promoted(ordered, ordered.dtype, wanted))


@routine
def digitize(x: Any, bins: Any, right: bool = False) -> ClArray:
    """The number of the interval that each of `x` is in, between edges that rise or fall."""
    x = conversion.as_array_beside(x, bins)
    given, bins = as_given(bins, x), conversion.as_array_beside(bins, x)
    if "c" in (x.dtype.kind, bins.dtype.kind):
        raise TypeError("digitize takes no complex numbers")
    if bins.ndim != 1:
        raise ValueError(f"bins must have one dimension, not {bins.ndim}")
    side = "left" if right else "right"
    if (given[1:] >= given[:-1]).all():
        return searchsorted(bins, x, side)
    # As in NumPy, the first step decides the direction, and one to or from NaN counts as a fall.
    rises = bool(given[0] < given[(given != given[0]).argmax()])
    if (given[1:] < given[:-1] if rises else given[1:] > given[:-1]).any():
        raise ValueError("bins must be monotonically increasing or decreasing")
    return searchsorted(bins, x, side) if rises else bins.size - searchsorted(bins[::-1], x, side)
