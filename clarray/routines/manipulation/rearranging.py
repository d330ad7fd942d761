"""Repeating, rotating, inserting and removing elements."""

import functools
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from clarray.core import elementwise, orders, ufuncs, views
from clarray.core.array import WRITABLE, ClArray
from clarray.core.conversion import as_array, as_array_beside
from clarray.core.primitives import compaction, indirect, joins, reducing, sorting
from clarray.core.primitives.choosing import select
from clarray.core.primitives.indirect import steps_along, taken
from clarray.core.registry import routine
from clarray.routines.creation.arrays import arange, array, asarray, empty_like, ones, zeros
from clarray.routines.manipulation.joining import concatenate, of_dims, with_dims
from clarray.routines.manipulation.shapes import flip, moveaxis, swapaxes
from clarray.routines.manipulation.slicing import along, shape_with, with_axis
from clarray.routines.operands import as_given, is_on_device
from clarray.routines.sorting.searching import indices_on
from clarray.routines.sorting.sorts import argsort, searchsorted
from clarray.routines.support.execution import asnumpy
from clarray.routines.support.introspection import isfortran
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT64, index_dtype, kind_of


@routine
def tile(A: Any, reps: Any) -> ClArray:  # noqa: N803
    """`A` as a whole, repeated some times along each axis."""
    counts = layout.as_shape(reps)
    a = with_dims(as_array(A), len(counts))
    pairs = list(zip((1,) * (a.ndim - len(counts)) + counts, a.shape, strict=True))
    shape = [count * length for count, length in pairs]
    if min(counts, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    return _copies(a, [step for count, length in pairs for step in ((1, count), (length, length))], shape)


def _copies(a: ClArray, steps: list[tuple[int, int]], shape: list[int]) -> ClArray:
    """`a`, reshaped to the first lengths of `steps` and broadcast to the second, as a copy of `shape`."""
    if 0 in shape:
        return empty_like(a, order="C", shape=shape)
    steps = [step for step in steps if step[1] != 1]  # or there could be more than 64 axes
    copies = views.broadcast_to(a.reshape([own for own, _ in steps]), [wanted for _, wanted in steps])
    return array(copies, order="C").reshape(shape)


@routine
def repeat(a: Any, repeats: Any, axis: int | None = None) -> ClArray:
    """Each element along an axis several times over; by default along the flattened array."""
    a, axis = with_axis(with_dims(as_array_beside(a, repeats), 1), axis)
    if isinstance(repeats, ClArray | np.ndarray) and repeats.dtype.kind not in "biu":
        raise TypeError(f"repeats must be integers, not {repeats.dtype}")
    counts = as_array_beside(repeats, a) if is_on_device(repeats) else np.asarray(repeats, INT64)
    before, length, after = a.shape[:axis], a.shape[axis], a.shape[axis + 1 :]
    if counts.shape not in ((), (1,), (length,)):
        raise ValueError(f"repeats of shape {counts.shape} do not fit an axis of length {length}")
    # All three are asked for before the first is read, so that a device is waited for once.
    measures = (counts.min(), counts.max(), counts.sum(dtype=INT64)) if counts.size else (0, 0, 0)
    least, most, total = map(int, measures)
    if least < 0:
        raise ValueError("repeats may not contain negative values")
    if most * length >= 2**63:  # the total may have wrapped
        raise ValueError(f"{most} repeats make an array that is too big")
    if counts.size <= 1:
        steps = [(n, n) for n in a.shape]
        steps.insert(axis + 1, (1, least))
        return views.owning(_copies(a, steps, [*before, length * least, *after]))
    return taken(a, axis, _origins(as_array_beside(repeats, a), total))


def _origins(counts: ClArray, total: int) -> ClArray:
    """Each index as often as its count says: it is written where its run starts, and then carried on."""
    dtype, tape = index_dtype(total, counts.size), counts._storage.tape
    marks, counts = elementwise.filled(layout.dense((total,), dtype), 0, tape), counts.astype(dtype)
    starts = select(counts > 0, counts.cumsum(dtype=dtype) - counts, -1)
    indirect.scatter(indirect.anchored(marks), starts, reducing.counter(counts.shape, dtype, tape))
    return reducing.scan(reducing.MAXIMUM, marks, 0, dtype)


@routine
def roll(a: Any, shift: Any, axis: Any = None) -> ClArray:
    """Elements moved along some axes, with those that fall off one end coming in at the other."""
    a = as_array(a)
    if axis is None:
        return roll(a.reshape(-1), shift, 0).reshape(a.shape)
    if not (_is_plain(shift) and _is_plain(axis)):
        if (shift := asnumpy(shift)).ndim > 1:
            raise ValueError("shift and axis must be scalars or 1-D")
        shift, axis = tuple(map(int, shift.flat)), normalize_axis_tuple(axis, a.ndim, allow_duplicate=True)
    corner, like = _rolled(a._layout, shift, axis)
    return joins.join([(a, corner, "wrap")], like, a._storage.tape)


def _is_plain(numbers: Any) -> bool:
    return type(numbers) is int or (type(numbers) is tuple and all(type(n) is int for n in numbers))


@functools.lru_cache(maxsize=1024)
def _rolled(source: layout.Layout, shift: Any, axis: Any) -> tuple[layout.Shape, layout.Layout]:
    """Where the first element goes, and the layout of the result."""
    axes, totals = (
        normalize_axis_tuple(axis, len(source.shape), allow_duplicate=True),
        [0] * len(source.shape),
    )
    for amount, moved in np.broadcast(np.array(shift, object), np.array(axes, INT64)):
        totals[moved] += amount
    corner = tuple(total % (length or 1) for length, total in zip(source.shape, totals, strict=True))
    return corner, orders.layout_like(source, source.dtype)


@routine
def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> ClArray:
    """A view turned `k` quarter turns, from the first of two axes towards the second."""
    m = as_array(m)
    if len(axes) != 2:
        raise ValueError(f"a rotation needs two axes, not {len(axes)}")
    first, second = normalize_axis_tuple(tuple(axes), m.ndim)
    flipped = flip(m, [(), (second,), (first, second), (first,)][int(k % 4)])
    return swapaxes(flipped, first, second) if k % 2 else flipped


@routine
def fliplr(m: Any) -> ClArray:
    """A view with the columns reversed."""
    return of_dims(m, 2, "fliplr")[:, ::-1]


@routine
def flipud(m: Any) -> ClArray:
    """A view with the rows reversed."""
    return of_dims(m, 1, "flipud")[::-1]


@routine
def rollaxis(a: Any, axis: int, start: int = 0) -> ClArray:
    """A view with one axis moved to lie before the axis `start`."""
    a = as_array(a)
    axis = normalize_axis_index(axis, a.ndim)
    place = a.ndim if start == a.ndim else normalize_axis_index(start, a.ndim, "start")
    return moveaxis(a, axis, place - (axis < place))


@routine
def matrix_transpose(x: Any, /) -> ClArray:
    """A view with the last two axes exchanged."""
    return swapaxes(of_dims(x, 2, "matrix_transpose"), -1, -2)


def _as_index(obj: Any, beside: ClArray) -> Any:
    """Integers or a mask. They stay on the host if they are there, to be checked without waiting."""
    index = as_given(obj, beside)
    if not index.size and not hasattr(obj, "dtype"):
        return index.astype(INT64)
    if index.dtype.kind not in "biu":
        raise IndexError(f"indices must be integers or booleans, not {index.dtype}")
    return index


def _like(result: ClArray, source: ClArray) -> ClArray:
    """`result` in Fortran order if `source` has only that order, else in C order."""
    return views.in_order(result, "F" if isfortran(source) else "C")


def _count_picked(index: range | np.ndarray, length: int) -> int:
    """How many different slices a mask or good indices pick."""
    if isinstance(index, range):
        return len(index)
    return int(index.sum()) if index.dtype == BOOL else np.unique(index.astype(INT64) % length).size


@routine
def delete(arr: Any, obj: Any, axis: int | None = None) -> ClArray:
    """A copy without the slices that indices, a slice or a mask pick along an axis."""
    a, axis = with_axis(as_array_beside(arr, obj), axis)
    length, tape = a.shape[axis], a._storage.tape
    if type(obj) is slice:
        index: Any = range(length)[obj]
    else:
        index = _as_index(obj, a)
        if index.dtype == BOOL and index.shape != (length,):
            raise ValueError(f"a mask of shape {index.shape} does not fit an axis of length {length}")
        if index.dtype != BOOL and index.size == 1:
            at = range(length)[index.item()]
            return _like(concatenate([along(a, axis, 0, at), along(a, axis, at + 1, None)], axis), a)
    kept = ones(length, BOOL, device=a.device)
    kept[obj,] = False  # with the comma, a tuple is a list of indices
    total = compaction.count(kept) if type(index) is ClArray else length - _count_picked(index, length)
    if a.ndim == 1:
        return compaction.compress(kept, a, total)
    indices = compaction.compress(kept, reducing.counter((length,), INT64, tape), total)
    return _like(taken(a, axis, indices), a)


@routine
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> ClArray:
    """A copy with `values` put before the given indices along an axis."""
    a, axis = with_axis(as_array_beside(arr, obj, values), axis)
    length, tape = a.shape[axis], a._storage.tape
    if isinstance(obj, float | np.floating):
        raise TypeError(f"an index must be an integer, not {obj!r}")
    index = np.arange(*obj.indices(length)) if type(obj) is slice else _as_index(obj, a)
    if index.ndim > 1 or (index.dtype == BOOL and not index.ndim):
        raise ValueError("the indices must be one integer or have one dimension")
    if index.dtype == BOOL:
        index = index.nonzero()[0]
    values = asarray(values, a.dtype, device=a.device)
    low, high = (int(index.min()), int(index.max())) if index.size else (0, 0)
    if low < -length or high > length:
        worst = low if low < -length else high
        raise IndexError(f"index {worst} is out of bounds for axis {axis} with size {length}")
    if index.size == 1:  # any number of slices can go to one place
        values = with_dims(values, a.ndim)
        values = values if index.ndim else moveaxis(values, 0, axis)
        added = _with_length(a, axis, values.shape[axis])
        added[...] = values
        return _like(concatenate([along(a, axis, 0, low), added, along(a, axis, low, None)], axis), a)
    added = _with_length(a, axis, index.size)
    added[...] = values
    index = indices_on(tape, index.astype(INT64))
    index = select(index < 0, index + length, index)
    order = argsort(index)
    ascending, old = sorting.take_along_rows(index, order), arange(length, device=a.device)
    # Each slice moves on by the number of new ones that come before it.
    result = _with_length(a, axis, length + index.size)
    for flat_indices, slices in (
        (old + searchsorted(ascending, old, "right"), a),
        (ascending + arange(index.size, device=a.device), taken(added, axis, order)),
    ):
        if slices.size:
            indirect.scatter(along(result, axis, 0, 1), steps_along(result, axis, flat_indices), slices)
    return _like(result, a)


def _with_length(a: ClArray, axis: int, length: int) -> ClArray:
    return empty_like(a, shape=shape_with(a, axis, length))


@routine
def resize(a: Any, new_shape: Any) -> ClArray:
    """An array of another shape, filled with the elements of `a` again and again."""
    line, shape = as_array(a).reshape(-1), layout.as_shape(new_shape)
    wanted = layout.dense(shape, line.dtype)
    if not (line.size and wanted.size):
        return zeros(shape, line.dtype, device=line.device)
    counts = reducing.counter((wanted.size,), INT64, line._storage.tape)
    return taken(line, 0, counts % line.size).reshape(shape)


@routine
def trim_zeros(filt: Any, trim: str = "fb", axis: Any = None) -> ClArray:
    """A view without the zeros at the front ("f") and at the back ("b") of some axes; by default of all."""
    a, sides = as_array(filt), trim.lower()
    if sides not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim must be 'f', 'b' or both, not {trim!r}")
    key = [slice(None)] * a.ndim
    for each in range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim):
        used = a.any(tuple(other for other in range(a.ndim) if other != each))
        if not used.any():
            key[each] = slice(0)
            continue
        start = int(used.argmax()) if "f" in sides else None
        key[each] = slice(start, used.size - int(used[::-1].argmax()) if "b" in sides else None)
    return a[(*key, ...)]


_REQUIREMENTS = {
    **{word: word[0] for word in ("ALIGNED", "ENSUREARRAY", "OWNDATA", "WRITEABLE")},
    **{word: word[0] for word in ("C_CONTIGUOUS", "CONTIGUOUS", "F_CONTIGUOUS", "FORTRAN", *"ACEFOW")},
}


@routine
def require(a: Any, dtype: DTypeLike | None = None, requirements: Any = None, *, like: Any = None) -> ClArray:
    """`a` if it has the dtype and the flags that are asked for, else a copy that has them."""
    wanted = {_REQUIREMENTS[word.upper()] for word in requirements or ()}
    if {"C", "F"} <= wanted:
        raise ValueError("an array cannot be required to have both C and Fortran order")
    order = "F" if "F" in wanted else "C" if "C" in wanted else "A"
    result = asarray(a, dtype, order, like=like)
    # Any array may share its storage with views, so only a copy surely owns its data.
    must_copy = ("O" in wanted and result is a) or ("W" in wanted and result._mode != WRITABLE)
    return result.copy(order) if must_copy else result


@routine
def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: str | None = None) -> ClArray:
    """`asarray`, but an infinity or a NaN is a ValueError."""
    result = asarray(a, dtype, order)
    if kind_of(result.dtype) in "fc" and not ufuncs.isfinite(result).all():
        raise ValueError("array must not contain infs or NaNs")
    return result
