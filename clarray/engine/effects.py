"""Counts the occasions on which a call does more than record, so that `core/macros.py` does not repeat it.

Those are: running the tape, allocating, learning anything of an array's contents, taking in the host's data,
and warning.
"""

#: In a list, so that importers share it.
count = [0]


def note() -> None:
    count[0] += 1
