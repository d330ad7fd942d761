"""Where the elements that are not zero are, and indices in their flat and per-axis forms."""

import math
import operator
from collections.abc import Callable
from typing import Any

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.indexing.bounds import enclosing
from clarray.core.primitives import compaction, reducing
from clarray.core.registry import routine
from clarray.engine.tape.recorder import Tape
from clarray.routines.operands import as_given, tape_beside
from clarray.spec.dtypes import BOOL, INT64
from clarray.spec.layout import Shape


def as_integers(data: Any, *beside: Any, convert: Callable[..., Any] = as_given) -> Any:
    """An array of integers. Booleans count as 0 and 1, and an empty list has no wrong dtype."""
    array = convert(data, *beside)
    if array.dtype.kind in "iu":
        return array
    if array.dtype != BOOL and (array.size or hasattr(data, "dtype")):
        raise TypeError(f"integers are needed here, not {array.dtype}")
    return array.astype(INT64)


def check_mode(mode: str) -> None:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")


def is_any_outside(numbers: Any, length: int) -> bool:
    """Whether one is not from 0 to `length` - 1. For those on a device, this may wait."""
    low, high = enclosing(numbers, 0, length - 1) if numbers.size else (0, -1)
    return low < 0 or high >= length


def indices_on(tape: Tape, numbers: Any) -> ClArray:
    """Checked indices on a device. `transfer_guard` lets them pass."""
    return numbers if type(numbers) is ClArray else conversion.from_host(numbers, tape)


def within(numbers: Any, length: int, mode: str, tape: Tape) -> ClArray:
    """`numbers` as int64 from 0 to `length` - 1. In the mode "raise", a negative one is an error too."""
    check_mode(mode)
    numbers = numbers.astype(INT64, copy=False)
    if mode == "raise" and is_any_outside(numbers, length):
        raise ValueError(f"an index is negative, or out of bounds for the size {length}")
    numbers = indices_on(tape, numbers)
    if mode == "clip":
        return ufuncs.minimum(ufuncs.maximum(numbers, 0), length - 1)
    return numbers % length if mode == "wrap" else numbers


@routine
def nonzero(a: Any) -> tuple[ClArray, ...]:
    """Their indices along each axis. This waits for the device, to learn how many there are."""
    a = conversion.as_array(a)
    if not a.ndim:
        raise ValueError("Calling nonzero on 0d arrays is not allowed. Use atleast_1d(scalar).nonzero().")
    return compaction.nonzero(a)


@routine
def flatnonzero(a: Any) -> ClArray:
    """Their indices in the flattened array."""
    return compaction.flat_nonzero(conversion.as_array(a).reshape(-1))


@routine
def argwhere(a: Any) -> ClArray:
    """Their indices, in a row for each."""
    a = conversion.as_array(a)
    return conversion.as_array(nonzero(a if a.ndim else a[None])).T[:, : a.ndim]


@routine
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> ClArray:
    """How many there are along some axes; by default in all."""
    mask = conversion.as_array(a).astype(BOOL, copy=False)
    return reducing.reduce(reducing.SUM, mask, reducing.as_axes(axis, mask.ndim), INT64, bool(keepdims))


def _fastest_first(shape: Any, order: str) -> tuple[Shape, list[int]]:
    """The lengths, and the axes from the one that varies fastest."""
    if order not in ("C", "F"):
        raise ValueError("only 'C' or 'F' order is permitted")
    lengths = tuple(map(operator.index, shape if hasattr(shape, "__len__") else (shape,)))
    if min(lengths, default=0) < 0 or math.prod(lengths) >= 2**63:
        raise ValueError(f"no array can have the shape {lengths}")
    return lengths, sorted(range(len(lengths)), reverse=order == "C")


@routine
def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[ClArray, ...]:
    """Indices of a flattened array, as indices along each axis of `shape`."""
    lengths, axes = _fastest_first(shape, order)
    flat, found = as_integers(indices), {}
    flat = within(flat, math.prod(lengths), "raise", tape_beside(flat))
    if flat.ndim and not lengths:
        raise ValueError("multiple indices are not supported for 0d arrays")
    for axis in axes:
        found[axis] = flat % lengths[axis]
        flat = flat if len(found) == len(lengths) else flat // lengths[axis]
    return tuple(found[axis] for axis in range(len(lengths)))


@routine
def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C") -> ClArray:
    """Indices along each axis of the shape `dims`, as indices of the flattened array."""
    lengths, axes = _fastest_first(dims, order)
    given, modes = list(multi_index), [mode] * len(lengths) if isinstance(mode, str) else mode
    if not len(given) == len(modes) == len(lengths):
        raise ValueError(f"multi_index, and a sequence of modes, must have length {len(lengths)}")
    flat = conversion.as_array_beside(0, *given)
    for axis in reversed(axes):
        numbers = within(as_integers(given[axis], flat), lengths[axis], modes[axis], flat._storage.tape)
        flat = flat * lengths[axis] + numbers
    if flat.size and 0 in lengths:
        raise ValueError("cannot index a shape that has no elements")
    return flat
