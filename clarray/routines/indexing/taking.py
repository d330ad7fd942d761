"""Reading and writing the elements that indices or a mask pick."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core import conversion, elementwise
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.indexing import advanced, basic
from clarray.core.primitives import compaction, indirect, reducing
from clarray.core.primitives.choosing import write_where
from clarray.core.primitives.indirect import taken
from clarray.core.registry import routine
from clarray.core.views import scalar_if_0d
from clarray.routines.manipulation.slicing import along, shape_with
from clarray.routines.math.reductions import delivered
from clarray.routines.operands import as_given, is_on_device
from clarray.routines.sorting.searching import as_integers, check_mode, flatnonzero, unravel_index, within
from clarray.spec.dtypes import BOOL, INT64


def _in_range(indices: Any, a: ClArray, axis: int, mode: str = "raise") -> ClArray:
    """Good indices into an axis. Only the mode "raise" waits, and only for indices on a device."""
    length, tape = a.shape[axis], a._storage.tape
    if mode == "raise":
        return advanced.checked_indices(indices, length, axis, indirect.index_dtype(a), tape)
    return within(indices, length, mode, tape)


def _check_target(a: Any, name: str) -> None:
    if type(a) is not ClArray:
        raise TypeError(f"{name} writes to a ClArray, not to a {type(a).__name__}")
    elementwise.check_writable(a)


def _line_for(a: ClArray, values: Any, casting: Any) -> ClArray:
    """`values` in one contiguous 1-D array of the dtype of `a`. Only arrays must obey `casting`."""
    if not isinstance(values, ClArray | np.ndarray):
        values = conversion.from_nested(values, a._storage.tape, a.dtype)
    return as_array_beside(values, a).astype(a.dtype, casting=casting, copy=False).ravel()


def _cycled(line: ClArray, numbers: ClArray) -> ClArray:
    """Those elements of `line` repeated without end."""
    return indirect.gather(indirect.anchored(line), numbers % line.size)


def _mask_for(a: ClArray, mask: Any, name: str) -> ClArray:
    given = as_array_beside(mask, a)
    if given.size != a.size:
        raise ValueError(f"{name} needs a mask of {a.size} elements, not {given.size}")
    return given.astype(BOOL, copy=False).reshape(a.shape)


@routine
def take(
    a: Any, indices: Any, axis: int | None = None, out: ClArray | None = None, mode: str = "raise"
) -> ClArray:
    """The elements at `indices` along an axis; by default of the flattened array."""
    check_mode(mode)
    a = as_array_beside(a, indices, out)
    if not hasattr(indices, "dtype"):
        indices = (
            as_array_beside(indices, a).astype(INT64) if is_on_device(indices) else np.asarray(indices, INT64)
        )
    indices = as_integers(indices, a)
    a = a.reshape(-1) if axis is None or not a.ndim else a
    axis = normalize_axis_index(axis or 0, a.ndim)
    if type(out) is ClArray and not np.can_cast(out.dtype, a.dtype):
        raise TypeError(f"cannot take elements of dtype {a.dtype} into an output of dtype {out.dtype}")
    if not a.shape[axis]:
        if 0 not in (shape := shape_with(a, axis, *indices.shape)):
            raise IndexError("cannot do a non-empty take from an empty axis")
        return delivered(a.reshape(shape).copy(), out)
    return delivered(scalar_if_0d(taken(a, axis, _in_range(indices, a, axis, mode))), out)


def _along(arr: ClArray, indices: Any, axis: int | None) -> tuple[Any, int]:
    """Indices with as many dimensions as `arr`, and the axis that they go along."""
    indices = as_given(indices, arr)
    if indices.dtype.kind not in "iu":
        raise IndexError("`indices` must be an integer array")
    if indices.ndim != arr.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    axis = normalize_axis_index(axis or 0, arr.ndim)
    others = [pair for i, pair in enumerate(zip(arr.shape, indices.shape, strict=True)) if i != axis]
    if any(own != given and 1 not in (own, given) for own, given in others):
        raise IndexError(f"shape mismatch: indices of shape {indices.shape} for an array of {arr.shape}")
    return indices, axis


@routine
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> ClArray:
    """From each 1-D slice along an axis, the elements that the matching 1-D slice of `indices` names."""
    arr = as_array_beside(arr, indices)
    arr = arr.reshape(-1) if axis is None else arr
    indices, axis = _along(arr, indices, axis)
    flat_indices = _in_range(indices, arr, axis)
    return indirect.gather(along(arr, axis, 0, 1), flat_indices * (arr.strides[axis] // arr.itemsize))


@routine
def put_along_axis(arr: ClArray, indices: Any, values: Any, axis: int | None) -> None:
    """Write to what `take_along_axis` would read. Where an index repeats, the last value wins."""
    _check_target(arr, "put_along_axis")
    target = arr.reshape(-1) if axis is None else arr
    indices, axis = _along(target, indices, axis)
    key = [
        reducing.counter((length,) + (1,) * (target.ndim - number - 1), INT64, arr._storage.tape)
        for number, length in enumerate(target.shape)
    ]
    key[axis] = indices
    target[tuple(key)] = values
    if target._storage is not arr._storage:
        basic.assign(arr, target.reshape(arr.shape))


@routine
def put(a: ClArray, ind: Any, v: Any, mode: str = "raise") -> None:
    """Write `v`, repeated as needed, at indices of the flattened array. The last of equal indices wins."""
    _check_target(a, "put")
    check_mode(mode)
    flat, values, tape = as_integers(ind, a).reshape(-1), _line_for(a, v, "unsafe"), a._storage.tape
    if flat.size and not a.size:
        raise IndexError("cannot replace elements of an empty array")
    if not (flat.size and values.size):
        return
    flat = flat if mode == "raise" else within(flat, a.size, mode, tape)
    if values.size not in (1, flat.size):
        values = _cycled(values, reducing.counter(flat.shape, INT64, tape))
    if a.flags.c_contiguous:
        a.reshape(-1)[flat] = values
    else:
        a[unravel_index(advanced.checked_indices(flat, a.size, 0, INT64, tape), a.shape)] = values


@routine
def putmask(a: ClArray, /, mask: Any, values: Any) -> None:
    """Where the mask holds, write the element of `values`, repeated as needed, at the same flat index."""
    _check_target(a, "putmask")
    mask, line = _mask_for(a, mask, "putmask"), _line_for(a, values, "safe")
    if line.size >= a.size:
        write_where(a, mask, line[: a.size].reshape(a.shape))
    elif line.size:
        write_where(a, mask, _cycled(line, reducing.counter(a.shape, INT64, a._storage.tape)))


@routine
def place(arr: ClArray, mask: Any, vals: Any) -> None:
    """Where the mask holds, write `vals` one after the other, repeated as needed."""
    _check_target(arr, "place")
    mask, line = _mask_for(arr, mask, "place"), _line_for(arr, vals, "safe")
    if line.size:
        write_where(arr, mask, _cycled(line, compaction.ranks(mask)))
    elif mask.any():
        raise ValueError("Cannot insert from an empty array!")


@routine
def compress(condition: Any, a: Any, axis: int | None = None, out: ClArray | None = None) -> ClArray:
    """The slices along an axis for which `condition` holds; by default, such elements."""
    a = as_array_beside(a, condition, out)
    condition = as_array_beside(condition, a)
    if condition.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    if axis is None and out is None and condition.size == a.size:
        return a.reshape(-1)[condition.astype(BOOL, copy=False)]
    return take(a, flatnonzero(condition), axis, out)


@routine
def extract(condition: Any, arr: Any) -> ClArray:
    """The elements for which `condition` holds, with both flattened."""
    return compress(as_array_beside(condition, arr).reshape(-1), arr)
