"""The range of an array of indices."""

from typing import Any

from clarray.core.array import READ_ONLY, ClArray, wrap
from clarray.engine.tape import ranges
from clarray.engine.tape.recorder import Tape

_SLICES_FOR_THE_WHOLE = 2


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
        is_alike = is_plain and view.dtype == value.layout.dtype
        if is_alike and view.is_dense and view.size == value.layout.size:
            ranges.note(value, found := _extremes(indices))
            return found
        if is_alike:
            # A loop takes one slice after another, and the range of the whole may serve them all.
            notes = tape.notes_on(storage)
            notes[enclosing] = notes.get(enclosing, 0) + 1
            if notes[enclosing] == _SLICES_FOR_THE_WHOLE:
                ranges.note(value, found := _extremes(wrap(storage, value.layout, 0, READ_ONLY)))
                if least <= found[0] and found[1] <= most:
                    return found
        return _extremes(indices)


def _extremes(indices: ClArray) -> ranges.Range:
    ends = indices.min(), indices.max()  # one wait serves both
    return int(ends[0]), int(ends[1])
