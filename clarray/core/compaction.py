"""Keeping the elements that a mask selects, by a scan and a scatter that share a kernel."""

from __future__ import annotations

from clarray.core import conversion, indirect, primitives, views
from clarray.core.array import ClArray
from clarray.core.ufunc import select
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT32, INT64, DType


def count(mask: ClArray) -> int:
    """How many elements are true. This waits for the device."""
    return int(primitives.reduce(primitives.SUM, mask, tuple(range(mask.ndim)), _counting(mask), False))


def ranks(mask: ClArray) -> ClArray:
    """For each true element, how many come before it in C order; for the others, a place that is nowhere."""
    dtype = _counting(mask)
    running = views.reshape(primitives.scan(primitives.RUNNING_SUM, mask, None, dtype), mask.shape)
    return select(mask, running - 1, indirect.nowhere(dtype))


def compress(mask: ClArray, values: ClArray, total: int) -> ClArray:
    """The `total` values where `mask`, of the same shape, is true, in C order."""
    kept = conversion.new(layout.dense((total,), values.dtype), values._storage.tape)
    if total:
        indirect.scatter(indirect.anchored(kept), ranks(mask), values)
    return kept


def flat_nonzero(array: ClArray) -> ClArray:
    """The numbers, in C order, of the elements that are not zero."""
    mask = array.astype(BOOL, copy=False)
    total = count(mask)
    return compress(mask, primitives.counter(mask.shape, INT64, mask._storage.tape), total)


def nonzero(array: ClArray) -> tuple[ClArray, ...]:
    flat, indices = flat_nonzero(array), []
    for n in reversed(array.shape[1:]):
        indices.append(flat % n)
        flat = flat // n
    return flat, *reversed(indices)


def _counting(mask: ClArray) -> DType:
    return INT32 if mask.size < 2**30 else INT64
