"""Finding the elements that would be at given places if their rows were sorted."""

from clarray.codegen.library import bins
from clarray.core import conversion, elementwise
from clarray.core.array import ClArray
from clarray.core.primitives import binning, indirect, reducing, sorting
from clarray.core.primitives.choosing import select
from clarray.routines.sorting.sorts import sort
from clarray.spec import layout
from clarray.spec.dtypes import INT64, UINT32

# Counting digits moves no element, but each rank needs a table of its own, and each digit some small kernels.
_MOST_RANKS = 8
_SHORTEST_LINE = 1 << 16
_WIDEST_DIGIT = 11


def can_select(rows: ClArray, length: int, count: int) -> bool:
    """Whether `count` ranks in rows of that length are found by counting digits, which a CPU never does."""
    if rows._storage.tape.features.is_sequential:
        return False
    return rows.dtype.kind != "c" and rows.size == length >= _SHORTEST_LINE and 0 < count <= _MOST_RANKS


def at_ranks(rows: ClArray, ranks: ClArray) -> ClArray:
    """`sort(rows)[..., rank]`, with NaN last. `ranks` are in range, and broadcast with the other axes."""
    if can_select(rows, rows.shape[-1], ranks.size):
        shape = layout.broadcast_shapes(rows.shape[:-1], ranks.shape)
        return _by_digit_counts(rows.reshape(-1), ranks.reshape(-1)).reshape(shape)
    if rows.dtype.kind == "c":
        return _picked(sort(rows), ranks)
    are_shared = rows.size == rows.shape[-1] or ranks.shape[-1] == 1
    keys = sorting.sort_keys(sorting.to_keys(rows, merges_zeros=False), ranks=ranks if are_shared else None)
    return sorting.from_keys(_picked(keys, ranks), rows.dtype)


def _picked(ordered: ClArray, ranks: ClArray) -> ClArray:
    return indirect.gather(ordered[..., 0], ranks * (ordered.strides[-1] // ordered.itemsize))


def _by_digit_counts(line: ClArray, ranks: ClArray) -> ClArray:
    """Learn the keys a digit at a time from the top, by counting among those that match so far."""
    tape, unknown = line._storage.tape, 8 * line.itemsize
    widest = min(_WIDEST_DIGIT, (bins.most_local_bins(tape.features) // ranks.size).bit_length() - 1)
    known = elementwise.filled(layout.dense(ranks.shape, sorting.to_keys(line[:0]).dtype), 0, tape)
    while unknown:
        width = min(widest, unknown)
        unknown -= width
        counts = binning.count_values(_slots(line, known, unknown, width), ranks.size << width)
        table = (known[:, None] == known).argmax(1)  # ranks that agree so far share the first one's
        running = indirect.gather(counts[: 1 << width], table[:, None] << width).cumsum(1)
        is_passed = running <= ranks[:, None]
        ranks = ranks - reducing.reduce(reducing.MAXIMUM, running * is_passed, (1,), INT64, False)
        known = known << width | is_passed.sum(1).astype(known.dtype)
    return sorting.from_keys(known, line.dtype)


def _slots(line: ClArray, known: ClArray, shift: int, width: int) -> ClArray:
    """Each element's digit in the table of the first `known` prefix that it has, or else beyond them all."""
    keys = sorting.to_keys(line, merges_zeros=False) >> shift
    digits = keys.astype(UINT32) & (1 << width) - 1
    if shift + width == 8 * line.itemsize:
        return digits
    slots: ClArray | int = known.size << width
    for number in reversed(range(known.size)):
        slots = select(keys >> width == known[number, ...], digits + (number << width), slots)
    return conversion.as_array(slots)
