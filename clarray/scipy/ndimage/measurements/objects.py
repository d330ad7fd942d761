"""What is found out about each label as an object of its own: its box, its indices, any function of it."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import conversion, elementwise, precision, views
from clarray.core.array import ClArray
from clarray.core.primitives import binning, indirect, reducing, sorting
from clarray.core.primitives.choosing import select
from clarray.routines.manipulation.slicing import along
from clarray.routines.sets import unique
from clarray.routines.sorting.sorts import searchsorted
from clarray.scipy.host import on_host
from clarray.scipy.ndimage import windows
from clarray.scipy.ndimage.arguments import as_real_input, indices_along, is_sequence
from clarray.scipy.ndimage.measurements.groups import picked
from clarray.scipy.ndimage.measurements.statistics import grouped, with_labels
from clarray.spec import layout
from clarray.spec.dtypes import INT32, INT64, kind_of


def find_objects(input: Any, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """For each label from 1 to `max_label`, or to the greatest: the slices of its bounding box, or None."""
    x = as_real_input(input)
    count = max(operator.index(x.max().get()[()] if max_label < 1 else max_label), 0)
    x = (x - 1).astype(INT64) + 1 if kind_of(x.dtype) == "f" else x  # SciPy truncates the index in its list
    if not x.ndim:
        return [() if number == int(x) else None for number in range(1, count + 1)]
    if max(x.shape) >= 2**31:
        raise NotImplementedError("find_objects is limited to 2**31 elements along an axis")
    # For each label and axis: how far it reaches from the far end, and from the near one.
    reaches = elementwise.filled(layout.dense((count, x.ndim, 2), INT32), 0, x._storage.tape)
    dtype = indirect.index_dtype(reaches)
    rows = select((x >= 1) & (x < count + 1), (x.astype(dtype) - 1) * (2 * x.ndim), indirect.nowhere(dtype))
    for axis, n in enumerate(x.shape if x.size else ()):
        margins, at = [int(a == axis) for a in range(x.ndim)], indices_along(x, axis)
        padded = windows.extended(x, margins, margins, "constant", 0)
        for end, reach in enumerate((n - at, at + 1)):
            # Only an element at the edge of its region can be the farthest, which spares most atomics.
            is_edge = x != along(padded, axis, 2 * end, n + 2 * end)
            offsets = select(is_edge, rows + (2 * axis + end), indirect.nowhere(dtype))
            indirect.scatter(indirect.anchored(reaches), offsets, reach, "max")
    found = reaches.get()
    starts, stops = (x.shape - found[..., 0]).T.tolist(), found[..., 1].T.tolist()
    boxes = zip(*(map(slice, *ends) for ends in zip(starts, stops, strict=True)), strict=True)
    return [box if stop else None for box, stop in zip(boxes, stops[0], strict=True)]


def value_indices(arr: Any, *, ignore_value: Any = None) -> dict[Any, tuple[ClArray, ...]]:
    """For each distinct integer, the indices at which it occurs, as `nonzero` gives them."""
    if (x := conversion.as_array(arr)).dtype.kind not in "iu":
        raise ValueError(f"the array must hold integers, not {x.dtype}")
    ignored, line = None if ignore_value is None else x.dtype.type(ignore_value), views.reshape(x, -1)
    values, counts = (each.get() for each in unique(line, return_counts=True))
    order = sorting.order_of([sorting.to_keys(line)]).astype(INT64)
    indices = [order // step % n for step, n in zip(layout.dense_strides(x.shape, 1), x.shape, strict=True)]
    return {
        value: tuple(each[end - count : end] for each in indices)
        for value, count, end in zip(values, counts.tolist(), counts.cumsum().tolist(), strict=True)
        if value != ignored
    }


def _as_labels(index: Any, labels: ClArray) -> np.ndarray:
    given = np.atleast_1d(on_host(index))
    if ((wanted := given.astype(labels.dtype)).astype(given.dtype) != given).any():
        raise ValueError(f"the index has values that labels of dtype {labels.dtype} cannot have")
    return wanted


def labeled_comprehension(
    input: Any,
    labels: Any,
    index: Any,
    func: Callable[..., Any],
    out_dtype: Any,
    default: Any,
    pass_positions: bool = False,
) -> Any:
    """`func` of each region's values, and perhaps their flat indices, as arrays on the device."""
    if labels is None and index is not None:
        raise ValueError("an index needs labels")
    x, labels = (conversion.as_array(input), None) if labels is None else with_labels(input, labels)
    lines, tape = [views.reshape(x, -1)], x._storage.tape
    lines += [reducing.counter((x.size,), INT64, tape)] if pass_positions else []
    if index is None:
        return func(*(lines if labels is None else [line[(labels > 0).ravel()] for line in lines]))
    wanted = _as_labels(index, labels)
    if np.dtype(out_dtype) == np.dtype(object):
        results: Any = np.full(wanted.shape, default, object)
    else:
        results = conversion.from_host(
            np.full(wanted.shape, default, precision.on_device(out_dtype, tape)), tape
        )
    if x.size:
        groups = grouped(labels, labels, wanted)
        order, counts = groups.order(), groups.counts
        lines = [sorting.take_along_rows(line, order) for line in lines]
        sizes, ends = (picked(each, groups.wanted).get() for each in (counts, counts.cumsum()))
        for at in zip(*sizes.nonzero(), strict=True):
            results[at] = func(*(line[ends[at] - sizes[at] : ends[at]] for line in lines))
    return results if is_sequence(index) else results[0]


def histogram(input: Any, min: Any, max: Any, bins: int, labels: Any = None, index: Any = None) -> Any:
    """The counts of each region's values in even bins. For several, an array of objects: counts, or None."""
    if labels is None and index is not None:
        raise ValueError("an index needs labels")
    x, labels = (conversion.as_array(input), None) if labels is None else with_labels(input, labels)
    tape = x._storage.tape
    if (low := float(min)) > (high := float(max)):
        raise ValueError("the least value of the bins cannot be above the greatest")
    edges = conversion.from_host(np.linspace(low, high, bins + 1).tolist(), tape)
    x = x.astype(edges.dtype, copy=False)
    numbers = select((x >= low) & (x <= high), searchsorted(edges[1:-1], x, "right"), -1)
    if index is None:
        return binning.count_values(numbers if labels is None else select(labels > 0, numbers, -1), bins)
    distinct, rows = np.unique(_as_labels(index, labels), return_inverse=True)
    results = np.full(rows.shape, None, object)
    if x.size:
        # A further column counts what is in no bin, and so tells whether a label has any elements.
        known = conversion.from_host(distinct, tape)
        row = searchsorted(known, labels)
        cells = select(picked(known, row) == labels, row * (bins + 1) + numbers + 1, -1)
        table = binning.count_values(cells, distinct.size * (bins + 1)).reshape(distinct.size, bins + 1)
        for at in zip(*table.any(1).get()[rows].nonzero(), strict=True):
            results[at] = table[rows[at], 1:]
    return results if is_sequence(index) else results[0]
