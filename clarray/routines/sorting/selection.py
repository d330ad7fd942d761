"""Finding the elements that would be at given places if their rows were sorted."""

from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.primitives import indirect, sorting
from clarray.routines.sorting.sorts import sort


def at_ranks(rows: ClArray, ranks: ClArray) -> ClArray:
    """For each row of a matrix, its elements at the ranks, with NaN last.

    `ranks` are int64 and in range. Their last axis has one for each row, or one for all.
    """
    if rows.dtype.kind == "c":
        return _picked(sort(rows), ranks)
    if ranks.size and sorting.can_select(rows, ranks.size // ranks.shape[-1]):
        found = sorting.select_keys(rows, views.reshape(ranks, (-1, ranks.shape[-1])))
        return sorting.from_keys(views.reshape(found, (*ranks.shape[:-1], len(rows))), rows.dtype)
    shared = ranks if ranks.shape[-1] == 1 else None
    keys = sorting.sort_keys(sorting.to_keys(rows, merges_zeros=False), ranks=shared)
    return sorting.from_keys(_picked(keys, ranks), rows.dtype)


def _picked(ordered: ClArray, ranks: ClArray) -> ClArray:
    return indirect.gather(ordered[..., 0], ranks * (ordered.strides[-1] // ordered.itemsize))
