"""Keeping the elements that a mask selects, by a scan with a scatter, or on a CPU in chunks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from clarray.codegen.library import compress as in_chunks
from clarray.core import conversion, elementwise, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect, reducing
from clarray.ir.ops.composite import formula
from clarray.ir.ops.type_rules import Loop
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT64, DType

_FEWEST_IN_CHUNKS = 1 << 13
_RANK = formula("rank", "$a != ($T)(0) ? $b - ($T)(1) : $c")


class Findings:
    """What is known of a mask. Programs use one several times, as in `z[m] = z[m] ** 2 + c[m]`."""

    count: int | None = None


def findings(mask: ClArray) -> Findings:
    notes, key = mask._storage.tape.notes_on(mask._storage), (mask._layout, mask._offset)
    if key not in notes:
        notes.clear()  # or a loop over the rows of one mask would keep a note for each
    return notes.setdefault(key, Findings())


def count(mask: ClArray) -> int:
    """How many elements are true. This waits for the device, once for each mask."""
    if (known := findings(mask)).count is None:
        axes = tuple(range(mask.ndim))
        known.count = int(reducing.reduce(reducing.SUM, mask, axes, indirect.counting_dtype(mask), False))
    return known.count


def reused_places(mask: ClArray) -> ClArray | None:
    """The numbers, in C order, of the true elements, to be read only; None for a mask's first selection.

    One selection is fastest by `compress`. With the indices in memory, further ones fuse. They are
    forgotten when the tape runs, since they can be larger than the data.
    """
    tape, known = mask._storage.tape, findings(mask)
    latest, flat_indices = tape.scrap or (None, None)
    if latest is not known:
        flat_indices = None
    elif flat_indices is None:
        flat_indices = _places(mask, count(mask), indirect.counting_dtype(mask))
    tape.scrap = known, flat_indices
    return flat_indices


def _goes_in_chunks(mask: ClArray, total: int) -> bool:
    return total > 0 and mask.size >= _FEWEST_IN_CHUNKS and mask._storage.tape.features.is_sequential


def _places(mask: ClArray, total: int, dtype: DType) -> ClArray:
    if _goes_in_chunks(mask, total):
        tensors: list[Any] = [views.packed(mask), layout.dense((total,), dtype)]
        return calls.run(in_chunks.candidates, (mask.size, dtype.itemsize, False), tensors, [total])[0]
    return compress(mask, reducing.counter(mask.shape, dtype, mask._storage.tape), total)


def ranks(mask: ClArray) -> ClArray:
    """For each true element, how many come before it in C order; for the others, an index that is nowhere."""
    dtype = indirect.counting_dtype(mask)
    running = reducing.scan(reducing.RUNNING_SUM, mask, None, dtype)
    return elementwise.apply(_ranking, (mask, views.reshape(running, mask.shape), indirect.nowhere(dtype)))


def _ranking(operands: Sequence[Any], out: DType | None, options: None) -> Loop:
    return Loop(_RANK, (operands[1],) * 3, operands[1])


def source_for(mask: ClArray, values: ClArray, total: int) -> ClArray:
    """`values`, or the copy of them that `compress` would read."""
    return views.packed(values) if _goes_in_chunks(mask, total) else values


def compress(mask: ClArray, values: ClArray, total: int) -> ClArray:
    """The `total` values where `mask`, of the same shape, is true, in C order."""
    if not total:
        return conversion.new(layout.dense((0,), values.dtype), values._storage.tape)
    if _goes_in_chunks(mask, total):
        tensors: list[Any] = [views.packed(values), views.packed(mask), layout.dense((total,), values.dtype)]
        return calls.run(
            in_chunks.candidates, (mask.size, values.itemsize, True), tensors, [total], software=True
        )[0]
    return indirect.arranged(values, ranks(mask), total)


def flat_nonzero(array: ClArray) -> ClArray:
    """The numbers, in C order, of the elements that are not zero."""
    mask = array.astype(BOOL, copy=False)
    total = count(mask)
    return (
        _places(mask, total, INT64)
        if (flat_indices := reused_places(mask)) is None
        else flat_indices.astype(INT64)
    )


def nonzero(array: ClArray) -> tuple[ClArray, ...]:
    flat, indices = flat_nonzero(array), []
    for n in reversed(array.shape[1:]):
        indices.append(flat % n)
        flat = flat // n
    return flat, *reversed(indices)
