"""Statistics of labelled regions.

Without `labels`, a function measures the whole array. Without `index`, it measures all elements whose
label is above 0. Otherwise `index` is one label, or an array of them with one result for each.
"""

from typing import Any, NamedTuple

import numpy as np

from clarray.core import conversion, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import reducing, sorting
from clarray.core.primitives.choosing import select
from clarray.ir.ops.reducers import BY_UFUNC, MAXIMUM, MINIMUM, SUM, Reducer
from clarray.routines.manipulation.joining import stack
from clarray.routines.operands import as_inexact, default_float, is_on_device
from clarray.routines.statistics import quantiles
from clarray.scipy.ndimage.arguments import indices_along, is_sequence
from clarray.scipy.ndimage.measurements.groups import Groups, picked
from clarray.spec import layout
from clarray.spec.dtypes import INT64, index_dtype
from clarray.spec.layout import Shape


def with_labels(input: Any, labels: Any) -> tuple[ClArray, ClArray]:
    x = conversion.as_array_beside(input, labels)
    labels = conversion.as_array_beside(labels, x)
    shape = layout.broadcast_shapes(x.shape, labels.shape)
    return views.broadcast_to(x, shape), views.broadcast_to(labels, shape)


def grouped(x: ClArray, labels: ClArray, index: Any) -> Groups:
    if not labels.size:
        raise ValueError("an array of labels cannot be empty")
    if x.dtype.kind == "c":
        raise TypeError("an array of indices takes no complex input")
    return Groups(labels, index)


class _Region(NamedTuple):
    """One region: the elements in a mask, or all."""

    x: ClArray
    mask: ClArray | None

    def total(self, values: ClArray) -> ClArray:
        return (values if self.mask is None else select(self.mask, values, values.dtype.type(0))).sum()

    def sizes(self) -> ClArray:
        if self.mask is None:
            return conversion.from_host(float(self.x.size), self.x._storage.tape)
        return self.mask.sum().astype(default_float(self.x))

    def squared_deviations(self) -> ClArray:
        x = as_inexact(self.x)
        apart = x - (self.total(x) / self.sizes()).astype(x.dtype)
        return self.total(apart * apart.conj())

    def extreme(self, reducer: Reducer, with_place: bool) -> list[ClArray]:
        x, mask = self
        if not x.size or (mask is not None and not mask.any()):
            raise ValueError("the region has no elements")
        values = x if mask is None else select(mask, x, x.dtype.type(reducer.neutral(x.dtype)))
        best = reducing.reduce(reducer, values, tuple(range(x.ndim)), x.dtype, False)
        if not with_place:
            return [best]
        is_best = (x == best) | (x != x)
        return [best, (is_best if mask is None else is_best & mask).argmax()]

    def median(self) -> ClArray:
        return quantiles.median(self.x if self.mask is None else self.x[self.mask])


class _Regions(NamedTuple):
    """The regions of an array of indices."""

    x: ClArray
    groups: Groups

    def _wanted(self, by_bin: ClArray) -> ClArray:
        return picked(by_bin, self.groups.wanted)

    def total(self, values: ClArray) -> ClArray:
        return self._wanted(self.groups.reduce(SUM, values, default_float(values)))

    def sizes(self) -> ClArray:
        return self._wanted(self.groups.counts).astype(default_float(self.x))

    def squared_deviations(self) -> ClArray:
        x, groups, real = self.x, self.groups, default_float(self.x)
        means = groups.reduce(SUM, x, real) / groups.counts.astype(real)
        return self.total(ufuncs.square(views.reshape(x, -1) - picked(means, groups.numbers)))

    def extreme(self, reducer: Reducer, with_place: bool) -> list[ClArray]:
        """Here NaN is the greatest value, and a label without elements gives 0."""
        x, groups = views.reshape(self.x, -1), self.groups
        found = [groups.reduce(BY_UFUNC["fmin"] if reducer is MINIMUM else reducer, x, x.dtype)]
        if with_place:
            best, dtype = picked(found[0], groups.numbers), index_dtype(x.size)
            indices = reducing.counter(x.shape, dtype, x._storage.tape)
            is_best = (x == best) | ((x != x) & (best != best))
            found.append(groups.reduce(MINIMUM, select(is_best, indices, x.size), dtype))
        return [self._wanted(select(groups.counts > 0, each, each.dtype.type(0))) for each in found]

    def median(self) -> ClArray:
        x, counts = views.reshape(self.x, -1), self.groups.counts
        order, starts = self.groups.order(sorting.to_keys(x)), counts.cumsum() - counts
        low, high = (
            as_inexact(sorting.take_along_rows(x, picked(order, self._wanted(select(counts > 0, middle, 0)))))
            for middle in (starts + (counts - 1) // 2, starts + counts // 2)
        )
        return (low + high) / 2


def _regions(input: Any, labels: Any, index: Any) -> _Region | _Regions:
    if labels is None:
        return _Region(conversion.as_array(input), None)
    x, labels = with_labels(input, labels)
    if is_sequence(index):
        return _Regions(x, grouped(x, labels, index))
    return _Region(x, labels > 0 if index is None else labels == index)


def _summed_regions(input: Any, labels: Any, index: Any) -> _Region | _Regions:
    regions = _regions(input, labels, index)
    is_listed = type(index) in (list, tuple) and not is_on_device(index)
    if is_listed and type(regions) is _Regions and regions.groups.are_counted:
        np.array(index, INT64)  # as in SciPy, this raises for a NaN or an infinity
    return regions


def sum_labels(input: Any, labels: Any = None, index: Any = None) -> ClArray:
    """The sum of each region."""
    regions = _summed_regions(input, labels, index)
    return regions.total(regions.x)


def sum(input: Any, labels: Any = None, index: Any = None) -> ClArray:
    """An older name of `sum_labels`."""
    return sum_labels(input, labels, index)


def mean(input: Any, labels: Any = None, index: Any = None) -> ClArray:
    """The mean of each region."""
    regions = _summed_regions(input, labels, index)
    return regions.total(regions.x) / regions.sizes()


def variance(input: Any, labels: Any = None, index: Any = None) -> ClArray:
    """The mean squared deviation of each region from its mean."""
    regions = _summed_regions(input, labels, index)
    return regions.squared_deviations() / regions.sizes()


def standard_deviation(input: Any, labels: Any = None, index: Any = None) -> ClArray:
    """The root of each region's variance."""
    return ufuncs.sqrt(variance(input, labels, index))


def minimum(input: Any, labels: Any = None, index: Any = None) -> ClArray:
    """The least value of each region."""
    return _regions(input, labels, index).extreme(MINIMUM, False)[0]


def maximum(input: Any, labels: Any = None, index: Any = None) -> ClArray:
    """The greatest value of each region."""
    return _regions(input, labels, index).extreme(MAXIMUM, False)[0]


def median(input: Any, labels: Any = None, index: Any = None) -> ClArray:
    """The median of each region."""
    return _regions(input, labels, index).median()


def _tuples(columns: np.ndarray, is_single: bool) -> Any:
    """The first axis of `columns` runs through the coordinates."""
    if is_single:
        return tuple(columns)
    return list(map(tuple, columns.reshape(len(columns), -1).T))


def _positions(indices: ClArray, shape: Shape) -> Any:
    return _tuples(np.array(np.unravel_index(indices.get(), shape)), not indices.ndim)


def minimum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Where each region first has its least value: a tuple of ints, or a list of those."""
    regions = _regions(input, labels, index)
    return _positions(regions.extreme(MINIMUM, True)[1], regions.x.shape)


def maximum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Where each region first has its greatest value: a tuple of ints, or a list of those."""
    regions = _regions(input, labels, index)
    return _positions(regions.extreme(MAXIMUM, True)[1], regions.x.shape)


def extrema(input: Any, labels: Any = None, index: Any = None) -> tuple[ClArray, ClArray, Any, Any]:
    """The least and the greatest values of each region, and then the positions of each."""
    regions = _regions(input, labels, index)
    (low, low_at), (high, high_at) = regions.extreme(MINIMUM, True), regions.extreme(MAXIMUM, True)
    return low, high, _positions(low_at, regions.x.shape), _positions(high_at, regions.x.shape)


def center_of_mass(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The mean position in each region, weighted by the values: a tuple of floats, or a list of those."""
    regions = _summed_regions(input, labels, index)
    x, mass = regions.x, regions.total(regions.x)
    centres = [regions.total(x * indices_along(x, axis, default_float(x))) / mass for axis in range(x.ndim)]
    return _tuples(stack(centres).get(), not mass.ndim)
