"""The sort, search and count primitives. They work on keys: unsigned integers in the order of the values."""

from __future__ import annotations

import math

import numpy as np

from clarray.codegen.library import lookup, sort
from clarray.core import conversion, elementwise, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect, reducing
from clarray.core.primitives.choosing import select
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import INT32, INT64, UINT8, UINT32, DType, kind_of

# Short rows are ranked by comparing all pairs. Long ones each count their own digits.
_PAIRWISE_LENGTH = 64
_OWN_DIGITS_LENGTH = 512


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

    def keys(part: ClArray) -> ClArray:
        return to_keys(part if not descending else -part if kind_of(part.dtype) == "f" else ~part)

    if values.dtype.kind != "c":
        return [keys(values)]
    real, imag = values.real, values.imag
    nans = (real != real).astype(UINT8) * 2 + (imag != imag)  # numbers with a NaN follow all others
    return [keys(imag), keys(real), nans]


def sort_keys(keys: ClArray, bits: int | None = None) -> ClArray:
    """A new array, sorted along the last axis. Only the lowest `bits` of any key may be set."""
    if keys.size == 0 or not _has_own_digits(keys):
        return take_along_rows(keys, order_of([keys], bits))
    return _radix_sort(keys, None, bits)[0]


def order_of(columns: list[ClArray], bits: int | None = None) -> ClArray:
    """The stable order along the last axis by several keys, the least significant first. It may be int32."""
    shape, tape = columns[0].shape, columns[0]._storage.tape
    length, dtype = shape[-1], INT32 if math.prod(shape) < 2**30 else INT64
    order = views.broadcast_to(reducing.counter((length,), dtype, tape), shape)
    if length < 2 or 0 in shape:
        return order.copy()
    for number, keys in enumerate(columns):
        keys = take_along_rows(keys, order) if number else keys
        if length <= _PAIRWISE_LENGTH:
            order = _ranked(keys, order)
        elif _has_own_digits(keys):
            order = _radix_sort(keys, order, bits)[1]
        else:  # sort all rows as one, and then bring each row's elements together again
            flat = _radix_sort(views.reshape(keys, -1), reducing.counter((keys.size,), dtype, tape), bits)[1]
            rows = (flat // length).astype(f"u{dtype.itemsize}")
            flat = _radix_sort(rows, flat, (keys.size // length - 1).bit_length())[1]
            order = take_along_rows(order, views.reshape(flat % length, shape))
    return order


def take_along_rows(values: ClArray, order: ClArray) -> ClArray:
    """`take_along_axis` on the last axis, for indices that are known to be good."""
    step = values.strides[-1] // values.itemsize
    return indirect.gather(
        values[..., :1], order if step == 1 else order.astype(indirect.index_dtype(values)) * step
    )


def search(keys: ClArray, values: ClArray, is_right: bool) -> ClArray:
    """Where keys `values` would go in a sorted 1-D array of `keys`."""
    found = layout.dense(values.shape, INT64)
    if not (keys.size and values.size):
        return elementwise.filled(found, 0, values._storage.tape)
    problem = (keys.size, found.size, keys.dtype, is_right)
    return calls.run(lookup.search, problem, [views.packed(keys), views.packed(values), found])[0]


def count_values(values: ClArray, bins: int) -> ClArray:
    """How often each of 0 to `bins` - 1 is among the integers `values`, as int64. Others are left out."""
    tape, size = values._storage.tape, values.size
    if not (size and bins):
        return elementwise.filled(layout.dense((bins,), INT64), 0, tape)
    if bins <= lookup.most_local_bins(tape.features):
        # A narrow negative value becomes a large one by itself; a wide one could wrap into range.
        values = views.packed(
            (select((values >= 0) & (values < bins), values, bins) if values.itemsize > 4 else values).astype(
                UINT32
            )
        )
        groups = lookup.counting_groups(size, bins, tape.features)
        rows = layout.dense((groups, bins), UINT32)
        (counts,) = calls.run(lookup.count_values, (size, bins, groups), [values, rows])
        return reducing.reduce(reducing.SUM, counts, (0,), INT64, False)
    total, line = elementwise.filled(layout.dense((bins,), INT64), 0, tape), views.reshape(values, -1)
    for start in range(0, size, 2**31):  # so that no 32-bit count overflows
        counts = elementwise.filled(layout.dense((bins,), UINT32), 0, tape)
        indirect.scatter(indirect.anchored(counts), line[start : start + 2**31].astype(INT64), 1, "add")
        total += counts
    return total


def _has_own_digits(keys: ClArray) -> bool:
    """Whether each row is worth its own table of digit counts."""
    length = keys.shape[-1]
    return length >= _OWN_DIGITS_LENGTH or (length == keys.size and length > _PAIRWISE_LENGTH)


def _ranked(keys: ClArray, order: ClArray) -> ClArray:
    """`order`, permuted so as to sort short rows of `keys`: each key goes after those that precede it."""
    tape, length = keys._storage.tape, keys.shape[-1]
    own, other = keys[..., None], keys[..., None, :]
    column = reducing.counter((length,), INT32, tape)
    ranks = reducing.reduce(
        reducing.SUM,
        select(column < column[:, None], other <= own, other < own),
        (keys.ndim,),
        INT32,
        False,
    )
    permuted = conversion.new(layout.dense(keys.shape, order.dtype), tape)
    indirect.scatter(permuted[..., :1], ranks, order)
    return permuted


def _radix_sort(keys: ClArray, carried: ClArray | None, bits: int | None) -> list[ClArray]:
    """The sorted keys, and then what is `carried` in their new order."""
    length = keys.shape[-1]
    index = carried.dtype if carried is not None else INT32 if keys.size < 2**30 else INT64
    problem = (keys.size // length, length, keys.dtype, index, carried is not None)
    current = [views.packed(x) for x in (keys, carried) if x is not None]
    del keys, carried
    for shift in range(0, max(1, 8 * current[0].itemsize if bits is None else bits), sort.DIGIT_BITS):
        tensors = [each for x in current for each in (x, layout.dense(x.shape, x.dtype))]
        current = calls.run(sort.candidates, problem, tensors, [shift])
        del tensors
    return current
