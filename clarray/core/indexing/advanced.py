"""Indexing with arrays of integers and with masks."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clarray.core import conversion, elementwise, scalars, views
from clarray.core.array import SCALAR, ClArray
from clarray.core.indexing import masking, repeats
from clarray.core.indexing.bounds import enclosing
from clarray.core.primitives import compaction, indirect, reducing
from clarray.core.primitives.choosing import select, write_where
from clarray.engine.tape.recorder import Tape
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT64, DType
from clarray.spec.layout import Shape

# Up to so many elements for each index, a CPU writes them all in order sooner than it finds the last index.
_LONGEST_ORDERED_SLICE = 8
_FEWEST_ORDERED = 1 << 12


class Selection(NamedTuple):
    """What a key picks. Both arrays have the result's number of dimensions, and broadcast to its shape."""

    #: The sliced axes. The axes that index arrays make have length 1.
    rest: ClArray
    #: For those axes, how far each element is from its index in `rest`.
    flat_indices: ClArray
    #: Whether two indices can be equal.
    may_repeat: bool
    #: The axes that the flat indices go along.
    axes: tuple[repeats.Axis, ...]

    def by_elements(self) -> Selection:
        """The same with no sliced axis, and so with an index for each element."""
        rest, flat_indices, may_repeat, axes = self
        for axis, (n, stride) in enumerate(zip(rest.shape, rest.strides, strict=True)):
            if n != 1:
                shape, step = (n,) + (1,) * (rest.ndim - axis - 1), stride // rest.itemsize
                flat_indices = (
                    flat_indices + reducing.counter(shape, flat_indices.dtype, rest._storage.tape) * step
                )
                axes += ((n, step),)
        first = views.view_of(rest, layout.dense((1,) * rest.ndim, rest.dtype))
        return Selection(first, flat_indices, may_repeat, axes)

    def in_a_row(self, values: ClArray) -> tuple[ClArray, ClArray, ClArray, int]:
        """`rest`, 1-D flat indices and `values`, with one axis for the index arrays; and that axis."""
        shape, line = self.shape, views.reshape(self.flat_indices, -1)
        indexed = [axis for axis, n in enumerate(self.flat_indices.shape) if n > 1]
        before, after = (shape[: indexed[0]], shape[indexed[-1] + 1 :]) if indexed else ((), shape)
        values = views.reshape(views.broadcast_to(values, shape), (*before, line.size, *after))
        return views.reshape(self.rest, (*before, 1, *after)), line, values, len(before)

    @property
    def shape(self) -> Shape:
        return layout.broadcast_shapes(self.rest.shape, self.flat_indices.shape)


def get(array: ClArray, key: tuple[Any, ...]) -> ClArray:
    items = _parsed(key, array)
    if _is_plain_mask(items, array):
        return masking.get(array, items[0])
    picked = _select(array, items)
    result = indirect.gather(picked.rest, picked.flat_indices)
    if not result.shape and not any(item is ... for item in items):
        result._mode = SCALAR
    return result


def put(array: ClArray, key: tuple[Any, ...], value: Any) -> None:
    """`value` is an array or a scalar."""
    items = _parsed(key, array)
    masks = [item for item in items if _is_mask(item)]
    if len(masks) == 1 and not any(map(_is_index, items)) and _as_single(value, array) is not None:
        _put_single(array, items, _as_single(value, array))
    elif not _is_plain_mask(items, array):
        _write(_select(array, items), value)
    elif not masking.put_in_place(array, items[0], value):
        if items[0].ndim == array.ndim:
            masking.put_in_order(array, items[0], value)
        else:
            _write(_select(array, items), value)


def selection_of(array: ClArray, key: tuple[Any, ...]) -> Selection:
    """What any key picks, also a basic one."""
    items = _parsed(key, array)
    if any(_is_mask(item) or _is_index(item) or type(item) is int for item in items):
        return _select(array, items)
    rest = array[(*items, ...)] if ... not in items else array[tuple(items)]
    single = layout.dense((1,) * rest.ndim, indirect.index_dtype(rest))
    return Selection(rest, elementwise.filled(single, 0, rest._storage.tape), False, ())


def _write(picked: Selection, value: Any) -> None:
    """Assign to a selection. Where indices repeat, the last value wins."""
    rest, flat_indices, may_repeat, axes = picked
    if type(value) is ClArray:
        extra = value.ndim - flat_indices.ndim
        if extra > 0 and value.shape[:extra] == (1,) * extra:
            value = views.reshape(value, value.shape[extra:])
        if not layout.broadcasts_to(value.shape, picked.shape):
            raise ValueError(
                f"a value of shape {value.shape} does not broadcast to the selection's {picked.shape}"
            )
        value = value.astype(rest.dtype, copy=False)
        varies = zip(reversed(value.shape), reversed(flat_indices.shape), strict=False)
        if may_repeat and 0 not in picked.shape and any(own > 1 and n > 1 for own, n in varies):
            is_many = flat_indices.size >= _FEWEST_ORDERED  # or else the interpreter may do it
            if is_many and rest.size <= _LONGEST_ORDERED_SLICE and indirect.can_scatter_in_order(rest):
                indirect.scatter_in_order(rest, picked.by_elements().flat_indices, value)
                return
            grid = repeats.grid_of(axes)
            if _write_by_gathering(picked, grid, value):
                return
            is_last = repeats.is_last(flat_indices, grid)
            flat_indices = select(is_last, flat_indices, indirect.nowhere(flat_indices.dtype))
    indirect.scatter(rest, flat_indices, value)


def _write_by_gathering(picked: Selection, grid: repeats.Grid, value: ClArray) -> bool:
    """Where much is written, each element fetches its last value. Random reads beat random writes."""
    count = picked.flat_indices.size
    if not (grid.size <= 2 * count < 2**31 and math.prod(picked.shape) >= _FEWEST_ORDERED):
        return False
    rest, line, values, axis = picked.in_a_row(value)
    if (target := grid.spread(rest, axis)) is None:
        return False
    claims = repeats.last_claims(line, grid)
    is_claimed = claims >= 0
    found = indirect.taken(values, axis, select(is_claimed, claims, 0))
    write_where(target, views.reshape(is_claimed, (-1, *[1] * (rest.ndim - axis - 1))), found)
    return True


def checked_indices(indices: Any, length: int, axis: int, dtype: DType, tape: Tape) -> ClArray:
    """Indices from the host or the device, as `dtype` and not negative. One out of range is an IndexError."""
    if indices.size:
        low, high = enclosing(indices, -length, length - 1)
        if low < -length or high >= length:
            worst = low if low < -length else high
            raise IndexError(f"index {worst} is out of bounds for axis {axis} with size {length}")
    narrow = _on_device(indices.astype(dtype, copy=False), tape)
    return select(narrow < 0, narrow + length, narrow) if indices.size and low < 0 else narrow


def _parsed(key: tuple[Any, ...], array: ClArray) -> list[Any]:
    """Masks become arrays on the device. Integer arrays stay where they are, to be checked there."""
    if len(key) == 1 and _is_mask(key[0]) and key[0].ndim <= array.ndim:
        return [*key]
    items = []
    for item in key:
        if item is not None and item is not ... and type(item) is not slice:
            item = _as_array_or_int(item, array._storage.tape)
        items.append(item)
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if (used := sum(map(_axes_of, items))) > array.ndim:
        raise IndexError(f"too many indices: {used} for an array of shape {array.shape}")
    return items


def _as_array_or_int(item: Any, tape: Tape) -> Any:
    if isinstance(item, list | tuple) and conversion.holds_arrays(item):
        item = conversion.as_array(item, tape)
    elif isinstance(item, list | tuple | range | bool | np.bool_):
        item = np.asarray(item)
        item = item if item.size else item.astype(INT64)
    if not isinstance(item, ClArray | np.ndarray):
        try:
            return operator.index(item)
        except TypeError:
            if not hasattr(item, "__array__") or np.isscalar(item):
                raise IndexError(f"{item!r} is not a valid index") from None
            item = np.asarray(item)
    if item.dtype.kind not in "biu":
        raise IndexError(f"arrays used as indices must hold integers or booleans, not {item.dtype}")
    return _on_device(item, tape) if item.dtype == BOOL else item


def _on_device(indices: Any, tape: Tape) -> ClArray:
    """`transfer_guard` lets indices pass."""
    return indices if type(indices) is ClArray else conversion.from_host(indices, tape)


def _is_mask(item: Any) -> bool:
    return type(item) is ClArray and item.dtype == BOOL


def _is_index(item: Any) -> bool:
    return isinstance(item, ClArray | np.ndarray) and item.dtype != BOOL


def _axes_of(item: Any) -> int:
    return 0 if item is None or item is ... else item.ndim if _is_mask(item) else 1


def _is_plain_mask(items: Sequence[Any], array: ClArray) -> bool:
    return len(items) == 1 and _is_mask(items[0]) and masking.fits(array, items[0])


def _opened(array: ClArray, items: Sequence[Any]) -> tuple[ClArray, list[tuple[Any, int]]]:
    """Apply the slices and new axes. Gives that view, and each other item with its first axis there."""
    basic: list[Any] = []
    advanced = []
    axis = 0
    for item in items:
        if item is ...:
            width = array.ndim - sum(map(_axes_of, items))
            basic += [slice(None)] * width
        elif item is None or type(item) is slice:
            basic.append(item)
        else:
            advanced.append((item, axis))
            basic += [slice(None)] * _axes_of(item) or [None]  # a single bool indexes a new axis
        axis = len(basic)
    view = array[(*basic, ...)]
    for item, first in advanced:
        if _is_mask(item) and item.size and item.shape != view.shape[first : first + item.ndim]:
            wanted = view.shape[first : first + item.ndim]
            raise IndexError(f"a mask of shape {item.shape} does not match the axes {wanted} that it indexes")
    return view, advanced


def _select_rows(array: ClArray, rows: Any) -> Selection:
    """`_select` for the commonest key, one array of integers, in a third of the time."""
    view, ones = array._layout, (1,) * rows.ndim
    indices = checked_indices(rows, view.shape[0], 0, indirect.index_dtype(array), array._storage.tape)
    if (step := view.strides[0] // view.dtype.itemsize) != 1:
        indices = indices * step
    rest = layout.strided((*ones, *view.shape[1:]), view.dtype, (*[0] * rows.ndim, *view.strides[1:]))
    if len(view.shape) > 1:
        indices = views.reshape(indices, (*rows.shape, *[1] * (len(view.shape) - 1)))
    return Selection(views.view_of(array, rest), indices, True, ((view.shape[0], step),))


def _select(array: ClArray, items: Sequence[Any]) -> Selection:
    if len(items) == 1 and _is_index(items[0]) and items[0].ndim and items[0].size:
        return _select_rows(array, items[0])
    view, advanced = _opened(array, items)
    tape, dtype = view._storage.tape, indirect.index_dtype(view)
    indices: dict[int, Any] = {}
    for item, first in advanced:
        found = compaction.nonzero(item if item.ndim else item[None]) if _is_mask(item) else [item]
        indices.update(enumerate(found, first))
    try:
        shape = layout.broadcast_shapes(*(getattr(index, "shape", ()) for index in indices.values()))
    except ValueError as error:
        raise IndexError(f"shape mismatch: indexing {error}") from None
    given = {first for item, first in advanced if not _is_mask(item)}
    for axis in given:
        # NumPy looks at index arrays only if they pick something.
        index = np.asarray(indices[axis]) if type(indices[axis]) is int else indices[axis]
        if math.prod(shape) or not index.ndim:
            indices[axis] = checked_indices(index, view.shape[axis], axis, dtype, tape)
    flat_indices = elementwise.filled(layout.dense(shape, dtype), 0, tape)
    for axis, index in indices.items() if flat_indices.size else ():
        step = view.strides[axis] // view.itemsize
        flat_indices += (
            index.astype(dtype, copy=False) if step == 1 else index.astype(dtype, copy=False) * step
        )

    # The new axes replace the indexed ones if those are neighbours in the key, else they come first.
    slots = [at for at, item in enumerate(items) if not (item is None or item is ... or type(item) is slice)]
    before = min(indices) if slots[-1] - slots[0] < len(slots) else 0
    kept = [
        (n, stride)
        for axis, (n, stride) in enumerate(zip(view.shape, view.strides, strict=True))
        if axis not in indices
    ]
    kept[before:before] = [(1, 0)] * len(shape)
    rest = layout.strided(tuple(n for n, _ in kept), view.dtype, tuple(stride for _, stride in kept))
    spread = (1,) * before + shape + (1,) * (len(kept) - before - len(shape))
    may_repeat = any(map(_is_index, items)) or len(advanced) > 1
    axes = tuple((view.shape[axis], view.strides[axis] // view.itemsize) for axis in indices)
    return Selection(views.view_of(view, rest), views.reshape(flat_indices, spread), may_repeat, axes)


def _as_single(value: Any, array: ClArray) -> Any:
    """`value` as a scalar of the array's dtype, on the host or the device; None if it is not one value."""
    if type(value) is not ClArray:
        given: type = type(value)
        return array.dtype.type(scalars.converter(given, array.dtype)(value))
    return (
        views.reshape(value, ()).astype(array.dtype, copy=False)
        if value.size == 1 and value.ndim <= 1
        else None
    )


def _put_single(array: ClArray, items: Sequence[Any], value: Any) -> None:
    """`x[mask] = scalar`, without waiting to count the mask."""
    view, advanced = _opened(array, items)
    mask, first = next(pair for pair in advanced if _is_mask(pair[0]))
    integers = {axis: item for item, axis in advanced if not _is_mask(item)}
    view = view[(*(integers.get(axis, slice(None)) for axis in range(view.ndim)), ...)]
    after = view.ndim - (first - sum(axis < first for axis in integers)) - mask.ndim
    if mask.size:
        write_where(view, views.reshape(mask, mask.shape + (1,) * after), value)
