"""Finds the indices that repeat, so that the last write wins, or equal ones are combined in order."""

import itertools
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


class Grid(NamedTuple):
    """The values that a flat index can have. Whole rows need only a number for each row."""

    lowest: int
    step: int
    size: int
    #: Whether an index can reach each of them.
    is_full: bool

    def numbers(self, flat_indices: ClArray) -> ClArray:
        moved = flat_indices - self.lowest if self.lowest else flat_indices
        return moved // self.step if self.step > 1 else moved

    def keys(self, flat_indices: ClArray) -> tuple[ClArray, int]:
        """The numbers as narrow integers that also hold `size`, and how many of their bits count."""
        return self.numbers(flat_indices).astype(np.min_scalar_type(self.size)), (self.size - 1).bit_length()

    def spread(self, rest: ClArray, axis: int) -> ClArray | None:
        """The view `rest` at each of the values, along its `axis`; None if those are no distinct elements."""
        shape, strides = list(rest.shape), list(rest.strides)
        shape[axis], strides[axis] = self.size, self.step * rest.itemsize
        view = layout.strided(tuple(shape), rest.dtype, tuple(strides))
        if not self.is_full or rest._storage.is_quantized or layout.may_overlap_itself(view):
            return None
        return views.view_of(rest, view, self.lowest * rest.itemsize)


def grid_of(axes: Sequence[Axis]) -> Grid:
    axes = sorted(((n, stride) for n, stride in axes if n > 1), key=lambda axis: abs(axis[1]))
    reaches, step = [(n - 1) * stride for n, stride in axes], math.gcd(*(stride for _, stride in axes)) or 1
    is_full = all(abs(outer[1]) == n * abs(stride) > 0 for (n, stride), outer in itertools.pairwise(axes))
    return Grid(sum(min(0, reach) for reach in reaches), step, sum(map(abs, reaches)) // step + 1, is_full)


def is_last(flat_indices: ClArray, grid: Grid) -> ClArray:
    """Whether no later element has the same index."""
    tape, count = flat_indices._storage.tape, flat_indices.size
    if grid.size > max(_SMALL_TABLE, 8 * count) or count >= 2**31:  # a stable sort takes less memory
        keys, bits = grid.keys(views.reshape(flat_indices, -1))
        numbers = reducing.counter(keys.shape, indirect.counting_dtype(keys), tape)
        ordered, order = sorting.sort_pairs(keys, numbers, bits)
        found = elementwise.filled(layout.dense(keys.shape, BOOL), True, tape)
        indirect.scatter(indirect.anchored(found), order[:-1], ordered[:-1] != ordered[1:])
        return views.reshape(found, flat_indices.shape)
    claims = indirect.anchored(last_claims(flat_indices, grid, is_whole=grid.size <= 8 * count))
    numbers = reducing.counter(flat_indices.shape, INT32, tape)
    return indirect.gather(claims, grid.numbers(flat_indices)) == numbers


def last_claims(flat_indices: ClArray, grid: Grid, is_whole: bool = True) -> ClArray:
    """For each value of the grid, the number of the last index that has it, or -1.

    Unless it `is_whole`, the values that no index has are left undefined.
    """
    tape, entries = flat_indices._storage.tape, layout.dense((grid.size,), INT32)
    claims = elementwise.filled(entries, -1, tape) if is_whole else conversion.new(entries, tape)
    first, places = indirect.anchored(claims), grid.numbers(flat_indices)
    if not is_whole:
        indirect.scatter(first, places, -1)
    indirect.scatter(first, places, reducing.counter(flat_indices.shape, INT32, tape), "max")
    return claims
