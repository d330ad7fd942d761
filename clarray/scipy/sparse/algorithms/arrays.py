"""Small steps on 1-D device arrays, from which the sparse algorithms are made."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from clarray.codegen.library import sparse as kernels
from clarray.core import elementwise, views
from clarray.core.array import READ_ONLY, WRITABLE, ClArray, wrap
from clarray.core.primitives import calls, indirect, reducing, sorting
from clarray.routines.manipulation.joining import concatenate
from clarray.spec import layout
from clarray.spec.dtypes import DType

#: What `calls.run` takes: arrays, and the layouts of new ones.
Tensors = Sequence[ClArray | layout.Layout]

_MOST_NOTES = 8


def full(shape: int | tuple[int, ...], value: Any, dtype: DType, beside: ClArray) -> ClArray:
    dense = layout.dense((shape,) if isinstance(shape, int) else shape, dtype)
    return elementwise.filled(dense, value, beside._storage.tape)


def counting(count: int, dtype: DType, beside: ClArray) -> ClArray:
    return reducing.counter((count,), dtype, beside._storage.tape)


def take(values: ClArray, indices: ClArray) -> ClArray:
    """Elements in C order, for indices that need no check. One out of range gives an arbitrary value."""
    return indirect.gather(indirect.anchored(views.in_order(values, "C")), indices)


def running_total(counts: ClArray, dtype: DType) -> ClArray:
    """0, and then the running sum."""
    return concatenate([full(1, 0, dtype, counts), counts.cumsum(dtype=dtype)])


def integers(*scalars: ClArray) -> list[int]:
    """Read numbers that were all asked for beforehand, so that the device is waited for once."""
    return [int(scalar) for scalar in scalars]


def pointers(sorted_rows: ClArray, count: int) -> ClArray:
    """The `indptr` of `count` rows, from each entry's row."""
    return _count_below(sorted_rows, count + 1, 0)


def owners(indptr: ClArray, count: int) -> ClArray:
    """The row of each of `count` entries, from `indptr`."""
    return _count_below(indptr, count, 1)


def _count_below(ordered: ClArray, count: int, shift: int) -> ClArray:
    if not (count and ordered.size):
        return full(count, 0, ordered.dtype, ordered)
    problem = (ordered.dtype, ordered.size, count, shift)
    tensors: Tensors = (views.packed(ordered), layout.dense((count,), ordered.dtype))
    return calls.run(kernels.count_below, problem, tensors)[0]


def stable_order(keys: ClArray, bound: int) -> ClArray:
    """The order that sorts integers from 0 to below `bound`."""
    bits = max(1, (bound - 1).bit_length())
    return sorting.order_of([keys.astype("u4" if bits <= 32 else "u8")], bits)


def buffer(array: ClArray, dtype: DType) -> ClArray:
    """An array as a kernel takes it."""
    return views.packed(array if array._layout.dtype == dtype else array.astype(dtype, order="C"))


def borrowed(array: ClArray) -> ClArray:
    """A read-only view. It marks an array that belongs to a matrix or a cache: see `owned`."""
    return wrap(array._storage, array._layout, array._offset, READ_ONLY, array)


def owned(array: ClArray) -> ClArray:
    """An array for a new matrix to keep: a copy if it is borrowed."""
    return array if array._mode == WRITABLE else array.copy()


def notes(arrays: Sequence[ClArray], topic: Hashable) -> dict[str, Any]:
    """A place for facts about some arrays' contents, which is empty again once any of them is written to."""
    first, *others = (x._storage.tape.notes_on(x._storage) for x in arrays)
    key = (notes, topic, *[(x._layout, x._offset) for x in arrays])
    versions, found = first.get(key, ((), None))
    if found is None or any(old is not new for old, new in zip(versions, others, strict=True)):
        if len(first) >= _MOST_NOTES:
            first.clear()
        first[key] = _, found = others, {}
    return found
