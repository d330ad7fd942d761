"""The range of an array of indices."""

from typing import Any

from clarray.core.array import ClArray
from clarray.engine.tape import ranges
from clarray.engine.tape.recorder import Tape


def enclosing(indices: Any, least: int, most: int) -> ranges.Range:
    """A range from `least` to `most` that holds these integers, if there is one; else their extremes.

    They are not empty. For those on a device it waits, unless it knows how they were made or has seen them.
    """
    if type(indices) is not ClArray or type(tape := indices._storage.tape) is not Tape:
        return int(indices.min()), int(indices.max())
    storage, view = indices._storage, indices._layout
    with tape.lock:
        value, is_plain = storage.value, storage.is_plain()
        if is_plain and least <= (found := ranges.known(value, view.dtype))[0] and found[1] <= most:
            return found
        ends = indices.min(), indices.max()
        found = int(ends[0]), int(ends[1])
        if is_plain and view.is_dense and (view.dtype, view.size) == (value.layout.dtype, value.layout.size):
            ranges.note(value, found)
    return found
