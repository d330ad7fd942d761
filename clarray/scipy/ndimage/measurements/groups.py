"""Reductions over the elements of each label, in an order that never changes."""

import functools
from typing import Any, NamedTuple

import numpy as np

from clarray.codegen.library.ndimage import bins as kernels
from clarray.core import conversion, elementwise, views
from clarray.core.array import ClArray
from clarray.core.primitives import binning, calls, compaction, indirect, reducing, sorting
from clarray.core.primitives.choosing import select
from clarray.core.primitives.segments import reduce_segments
from clarray.ir.ops.reducers import SUM, Reducer
from clarray.routines.operands import is_on_device
from clarray.routines.sets import unique
from clarray.routines.sorting.sorts import searchsorted
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT32, INT64, DType, is_half, kind_of

_FEW_BINS = 1024
_LEAST_MEAN_RUN = 4


def picked(values: ClArray, indices: ClArray) -> ClArray:
    """Elements of a 1-D array that has a storage to itself; 0 for a negative index."""
    return indirect.gather(indirect.anchored(values), indices)


class _Sorted(NamedTuple):
    #: Where each run of one label starts, and then the end; None if runs are too short to count.
    runs: ClArray | None
    #: The runs or the elements by their bins, and where each bin starts and ends in that order.
    order: ClArray
    starts: ClArray
    ends: ClArray


class Groups:
    """The elements of an array of labels that is not empty, in bins."""

    def __init__(self, labels: ClArray, index: Any) -> None:
        self._tape, line = labels._storage.tape, views.reshape(labels, -1)
        index = conversion.as_array(index) if is_on_device(index) else conversion.from_host(index, self._tape)
        low, high = 0, line.size + _FEW_BINS
        if line.dtype.kind in "biu":
            low, high = map(int, (line.min(), line.max()))
        #: Whether each integer in the range of the labels has a bin.
        self.are_counted = high - low < line.size + _FEW_BINS and high < 2**62
        if self.are_counted:
            low = 0 if 0 <= low <= high - low else low  # which spares a pass
            numbers, self.bins = line.astype(INT64) - low if low else line, high - low + 1
            indices = index.astype(INT64) - low
            is_found = (indices >= 0) & (indices < self.bins)
            is_found = is_found & (index == index) if kind_of(index.dtype) == "f" else is_found
        else:
            distinct, numbers = unique(line, return_inverse=True)
            self.bins, indices = distinct.size, searchsorted(distinct, index)
            is_found = distinct[indices.clip(0, self.bins - 1)] == index
        if self.bins >= 2**31:
            raise NotImplementedError("measurements are limited to 2**31 labels")
        #: The bin of each element, and of each label in the index or else -1.
        self.numbers = views.packed(numbers.astype(INT32, copy=False))
        self.wanted = select(is_found, indices, -1)

    def order(self, *first_keys: ClArray) -> ClArray:
        """The elements by bin, and within a bin by any keys."""
        return sorting.order_of([*first_keys, self.numbers.astype(np.min_scalar_type(self.bins))])

    @functools.cached_property
    def counts(self) -> ClArray:
        if self._tape.features.is_cpu:
            return self._in_chunks(SUM, None, INT64)
        runs, order, starts, ends = self._sorted
        if runs is None:
            return ends - starts
        return self._by_segments(SUM, picked(runs[1:] - runs[:-1], order), starts, ends)

    def reduce(self, reducer: Reducer, values: ClArray, dtype: DType) -> ClArray:
        """Each bin's values, combined in `dtype`. They have the shape of the labels."""
        values = views.reshape(values, -1)
        if self._tape.features.is_cpu:
            held = values.astype("f4") if is_half(values.dtype) else values
            totals = self._in_chunks(reducer, views.packed(held), held.dtype if is_half(dtype) else dtype)
            return totals.astype(dtype, copy=False)
        runs, order, starts, ends = self._sorted
        if runs is not None:
            values = self._by_segments(reducer, values.astype(dtype, copy=False), runs[:-1], runs[1:])
        ordered = sorting.take_along_rows(values, order).astype(dtype, copy=False)
        return self._by_segments(reducer, ordered, starts, ends)

    def _in_chunks(self, reducer: Reducer, values: ClArray | None, dtype: DType) -> ClArray:
        size = self.numbers.size
        rows = layout.dense((kernels.chunks(size, self.bins, self._tape.features), self.bins), dtype)
        problem = (reducer, None if values is None else values.dtype, dtype, size, self.bins)
        tensors: list[Any] = [self.numbers, self.numbers if values is None else values, rows]
        return reducing.reduce(
            reducer, calls.run(kernels.candidates, problem, tensors)[0], (0,), dtype, False
        )

    def _by_segments(self, reducer: Reducer, values: ClArray, starts: ClArray, ends: ClArray) -> ClArray:
        neutral = values.dtype.type(reducer.neutral(values.dtype))
        initial = elementwise.filled(layout.dense(starts.shape, values.dtype), neutral, self._tape)
        return reduce_segments(reducer, initial, values, starts, ends)

    @functools.cached_property
    def _sorted(self) -> _Sorted:
        """A label image is mostly runs of one label. If each is reduced first, there is little to sort."""
        numbers, runs = self.numbers, None
        is_bound = elementwise.filled(layout.dense((numbers.size + 1,), BOOL), True, self._tape)
        is_bound[1:-1] = numbers[1:] != numbers[:-1]
        if compaction.count(is_bound) * _LEAST_MEAN_RUN <= numbers.size:
            runs = compaction.flat_nonzero(is_bound)
            numbers = picked(numbers, runs[:-1])
        order = sorting.order_of([numbers.astype(np.min_scalar_type(self.bins))], self.bins.bit_length())
        counts = binning.count_values(numbers, self.bins)
        ends = counts.cumsum()
        return _Sorted(runs, order, ends - counts, ends)
