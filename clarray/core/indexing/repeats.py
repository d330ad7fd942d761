"""Finds the indices that repeat, so that the last write wins, or equal ones are combined in order."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clarray.core import conversion, elementwise, views
from clarray.core.array import ClArray
from clarray.core.primitives import indirect, reducing, sorting
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT32

_SMALL_TABLE = 1 << 22

#: The length of an indexed axis, and its stride in elements.
Axis = tuple[int, int]


class _Grid(NamedTuple):
    """The values that a flat index can have. Whole rows need only a number for each row."""

    lowest: int
    step: int
    size: int

    def numbers(self, flat_indices: ClArray) -> ClArray:
        moved = flat_indices - self.lowest if self.lowest else flat_indices
        return moved // self.step if self.step > 1 else moved


def _grid(axes: Sequence[Axis]) -> _Grid:
    axes = [(n, stride) for n, stride in axes if n > 1]
    reaches, step = [(n - 1) * stride for n, stride in axes], math.gcd(*(stride for _, stride in axes)) or 1
    return _Grid(sum(min(0, reach) for reach in reaches), step, sum(map(abs, reaches)) // step + 1)


def order_of(flat_indices: ClArray, axes: Sequence[Axis]) -> ClArray:
    """The stable order of 1-D flat indices into these axes."""
    grid = _grid(axes)
    keys = grid.numbers(flat_indices).astype(np.min_scalar_type(grid.size - 1))
    return sorting.order_of([keys], (grid.size - 1).bit_length())


def is_last(flat_indices: ClArray, axes: Sequence[Axis]) -> ClArray:
    """Whether no later element has the same index."""
    tape, grid, count = flat_indices._storage.tape, _grid(axes), flat_indices.size
    if grid.size > max(_SMALL_TABLE, 8 * count) or count >= 2**31:  # a stable sort takes less memory
        line = views.reshape(flat_indices, -1)
        order = order_of(line, axes)
        ordered = sorting.take_along_rows(line, order)
        found = elementwise.filled(layout.dense(line.shape, BOOL), True, tape)
        indirect.scatter(indirect.anchored(found), order[:-1], ordered[:-1] != ordered[1:])
        return views.reshape(found, flat_indices.shape)
    # The highest number claims each index atomically. Of a much larger table, only those entries are cleared.
    is_dense, entries = grid.size <= 8 * count, layout.dense((grid.size,), INT32)
    claims = indirect.anchored(
        elementwise.filled(entries, -1, tape) if is_dense else conversion.new(entries, tape)
    )
    places, numbers = grid.numbers(flat_indices), reducing.counter(flat_indices.shape, INT32, tape)
    if not is_dense:
        indirect.scatter(claims, places, -1)
    indirect.scatter(claims, places, numbers, "max")
    return indirect.gather(claims, places) == numbers
