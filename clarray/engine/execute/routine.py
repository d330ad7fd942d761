"""A small operation as the interpreter runs it."""

import sys
from array import array

#: How a scalar lies in the stream. The last two are complex numbers.
INTEGER, FLOAT, DOUBLE, FLOATS, DOUBLES = range(5)


class Routine:
    __slots__ = (
        "codes",
        "family",
        "items",
        "length",
        "moved_itemsize",
        "room",
        "scratch",
        "start",
        "starts",
        "steps",
        "taker",
        "words",
    )

    def __init__(
        self,
        words: array,
        steps: tuple[int, ...],
        length: int,
        family: str,
        codes: bytes,
        moved_itemsize: int,
        scratch: int,
        items: int,
        room: int,
    ) -> None:
        self.words, self.family = words, sys.intern(family)
        #: Where each of its steps begins in `words`.
        self.steps = steps
        #: The words of one entry's data in the stream, and how each of its scalars lies there.
        self.length, self.codes = length, codes
        #: For a gather or a scatter, whose entries end with the limits of an index; else 0.
        self.moved_itemsize = moved_itemsize
        #: The bytes between its steps, and the most elements of a step.
        self.scratch, self.items = scratch, items
        #: Its result fits in 2 ** `room` bytes.
        self.room = room
        #: The last interpreter that had a kernel for it; the last table that it was found in, and where.
        self.taker: object = None
        self.starts: object = None
        self.start = 0
