"""The sort and search primitives. They work on keys: unsigned integers in the order of the values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.codegen.library import search as searches
from clarray.codegen.library.sort import buckets, networks, radix, select as selection
from clarray.core import elementwise, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect, reducing
from clarray.core.primitives.choosing import select
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import INT64, UINT8, DType, kind_of
from clarray.spec.layout import Layout

_FEWEST_FOR_KEYS = 1 << 14


def to_keys(values: ClArray, merges_zeros: bool = True) -> ClArray:
    """Keys for real values, with every NaN last. Unless it `merges_zeros`, -0.0 comes before 0.0."""
    kind, unsigned = dtypes.kind_of(values.dtype), np.dtype(f"u{values.itemsize}")
    top = 1 << 8 * values.itemsize - 1
    if kind in "bu":
        return values.astype(unsigned, copy=False)
    if kind == "i":
        return values.astype(unsigned) ^ top
    bits = elementwise.bitcast(values + 0 if merges_zeros else values, unsigned)
    return select(values != values, dtypes.highest(unsigned), select(bits >= top, ~bits, bits | top))


def from_keys(keys: ClArray, dtype: DType) -> ClArray:
    top = 1 << 8 * dtype.itemsize - 1
    if dtype.kind in "bu":
        return keys.astype(dtype, copy=False)
    if dtype.kind == "i":
        return (keys ^ top).astype(dtype)
    return elementwise.bitcast(select(keys >= top, keys ^ top, ~keys), dtype)


def key_columns(values: ClArray, descending: bool = False) -> list[ClArray]:
    """The keys that order any values, the least significant first. NaN is last in either direction."""
    return [key_column(values, column, descending) for column in range(3 if values.dtype.kind == "c" else 1)]


def key_column(values: ClArray, column: int, descending: bool) -> ClArray:
    if column == 2:  # numbers with a NaN follow all others
        return (values.real != values.real).astype(UINT8) * 2 + (values.imag != values.imag)
    part = values if values.dtype.kind != "c" else values.real if column else values.imag
    return to_keys(part if not descending else -part if kind_of(part.dtype) == "f" else ~part)


def sort_keys(keys: ClArray, bits: int | None = None, ranks: ClArray | None = None) -> ClArray:
    """A new array, sorted along the last axis. Only the lowest `bits` of any key may be set.

    With a few int64 `ranks`, the rows may be only partitioned around those.
    """
    if keys.shape[-1] < 2 or not keys.size:
        return keys.copy()
    return _radix_sort(keys, bits, "values")[0] if goes_by_digits(keys, False) else _sorted(keys, None, ranks)


def sort_values(values: ClArray) -> ClArray:
    """`sort_keys` for real values. -0.0 comes before 0.0."""
    if _makes_its_keys(values, False):
        return _radix_sort(values, None, "values")[0]
    return from_keys(sort_keys(to_keys(values, merges_zeros=False)), values.dtype)


def order_of_values(values: ClArray) -> ClArray:
    """`order_of` for real values."""
    return (
        _radix_sort(values, None, "order")[0]
        if _makes_its_keys(values, True)
        else order_of([to_keys(values)])
    )


def _makes_its_keys(values: ClArray, carries: bool) -> bool:
    """Whether the sort does so as it reads."""
    return (
        values.size > 0
        and values.shape[-1] > 1
        and values.dtype.kind != "b"
        and goes_by_digits(values, carries)
    )


def order_of(
    columns: list[ClArray], bits: int | Sequence[int] | None = None, ranks: ClArray | None = None
) -> ClArray:
    """The stable order along the last axis by several keys, the least significant first. It may be int32.

    `bits` is as in `sort_keys`, for all columns or for each. So are `ranks`, for a single column.
    """
    shape, tape = columns[0].shape, columns[0]._storage.tape
    length, dtype = shape[-1], indirect.counting_dtype(columns[0])
    if length < 2 or 0 in shape:
        return views.broadcast_to(reducing.counter((length,), dtype, tape), shape).copy()
    order: Any = None
    for number, keys in enumerate(columns):
        keys = take_along_rows(keys, order) if number else keys
        if goes_by_digits(keys, True):
            width = bits[number] if isinstance(bits, Sequence) else bits
            order = _radix_sort(keys, width, "cargo" if number else "order", order)[0]
        else:
            found = _sorted(keys, dtype, ranks)
            order = take_along_rows(order, found) if number else found
    return order


def carries(keys: ClArray, values: ClArray) -> bool:
    """Whether `sort_pairs` moves the values along with the keys, which is quicker than gathering them."""
    return values.itemsize <= 8 and keys.size > 0 and keys.shape[-1] > 1 and goes_by_digits(keys, True)


def sort_pairs(keys: ClArray, values: ClArray, bits: int | None = None) -> tuple[ClArray, ClArray]:
    """`sort_keys`, and values of the same shape in that stable order."""
    if not carries(keys, values):
        order = order_of([keys], bits)
        return take_along_rows(keys, order), take_along_rows(values, order)
    cargo = views.packed(values).view(f"u{values.itemsize}")
    moved, ordered = _radix_sort(keys, bits, "pairs", cargo)
    return ordered, moved.view(values.dtype)


def is_short(keys: ClArray, carries: bool) -> bool:
    """Whether the rows are sorted by a network, in one launch whatever the keys are."""
    rows = math.prod(keys.shape[:-1])
    return keys.shape[-1] <= networks.longest(rows, keys.dtype, carries, keys._storage.tape.features)


def can_select(rows: ClArray, rank_count: int) -> bool:
    """Whether `select_keys` serves real rows, and beats sorting them."""
    return selection.serves(rows.shape[-1], rank_count, rows._storage.tape.features) and rows.size > 0


def select_keys(rows: ClArray, ranks: ClArray) -> ClArray:
    """The keys at some ranks of a matrix's rows, as [rank, row]. `ranks` broadcasts to that."""
    rows = to_keys(rows) if rows.dtype.kind == "b" else rows
    found = layout.dense((len(ranks), len(rows)), np.dtype(f"u{rows.itemsize}"))
    problem = (*rows.shape, rows.dtype, len(ranks), ranks.shape[1] == 1)
    tensors: list[ClArray | Layout] = [views.packed(rows), views.packed(ranks), found]
    return calls.run(selection.candidates, problem, tensors, software=True)[0]


def take_along_rows(values: ClArray, order: ClArray) -> ClArray:
    """`take_along_axis` on the last axis, for indices that are known to be good."""
    step = values.strides[-1] // values.itemsize
    return indirect.gather(
        values[..., :1], order if step == 1 else order.astype(indirect.index_dtype(values)) * step
    )


def search(table: ClArray, values: ClArray, is_right: bool) -> ClArray:
    """Where real `values` would go in a sorted 1-D `table` of the same dtype."""
    found = layout.dense(values.shape, INT64)
    if not (table.size and values.size):
        return elementwise.filled(found, 0, values._storage.tape)
    if values.dtype.kind == "b":
        table, values = to_keys(table), to_keys(values)
    # A table's elements become keys as they are read, unless each is read many times.
    has_keys = values.dtype.kind == "u" or values.size >= max(table.size, _FEWEST_FOR_KEYS)
    problem = (table.size, found.size, values.dtype, has_keys, is_right)
    table = views.packed(to_keys(table) if has_keys else table)
    return calls.run(searches.candidates, problem, [table, views.packed(values), found], software=True)[0]


def bounds_of_runs(keys: ClArray, count: int) -> ClArray:
    """Where each number up to `count`, which their dtype holds, starts among sorted 1-D keys."""
    numbers = reducing.counter((count + 1,), INT64, keys._storage.tape)
    return search(keys, numbers.astype(keys.dtype), is_right=False)


def goes_by_digits(keys: ClArray, carries: bool) -> bool:
    """Whether the rows take a pass for each byte."""
    return not (keys._storage.tape.features.is_sequential or is_short(keys, carries))


def _sorted(keys: ClArray, index: DType | None, ranks: ClArray | None) -> ClArray:
    """The sorted keys, or else their order as `index`, by a network or by buckets."""
    problem = (keys.size // keys.shape[-1], keys.shape[-1], keys.dtype, index)
    tensors: list[ClArray | Layout] = [views.packed(keys), layout.dense(keys.shape, index or keys.dtype)]
    if is_short(keys, index is not None):
        return calls.run(networks.candidates, problem, tensors)[0]
    if ranks is None or not 0 < ranks.size <= buckets.MOST_RANKS:
        return calls.run(buckets.candidates, (*problem, 0), tensors)[0]
    return calls.run(buckets.candidates, (*problem, ranks.size), [*tensors, views.packed(ranks)])[0]


def _radix_sort(values: ClArray, bits: int | None, result: radix.Result, given: Any = None) -> list[ClArray]:
    length, index = values.shape[-1], indirect.counting_dtype(values)
    cargo, bits = index if given is None else given.dtype, 8 * values.itemsize if bits is None else bits
    problem = (values.size // length, length, values.dtype, bits, index, cargo, result)
    made = layout.dense(values.shape, values.dtype if result == "values" else cargo)
    tensors: list[ClArray | Layout] = [views.packed(values), made]
    tensors += [] if given is None else [views.packed(given)]
    tensors += [layout.dense(values.shape, values.dtype)] if result == "pairs" else []
    return calls.run(radix.candidates, problem, tensors, software=True)
