"""Between the host's data and arrays on a device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from clarray.core import guard, literals, orders, precision, scalars
from clarray.core.array import WRITABLE, ClArray, Elements, wrap
from clarray.engine import effects
from clarray.engine.storage import QuantizedStorage
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL
from clarray.spec.layout import Layout


def new(dense: Layout, tape: Tape) -> ClArray:
    """An array of undefined values."""
    return wrap(tape.allocate(dense), dense, 0, WRITABLE)


def from_host(data: Any, tape: Tape, dtype: DTypeLike | None = None, order: Any = "K") -> ClArray:
    """A copy of anything that NumPy can make an array of, taken now."""
    if isinstance(data, np.ma.MaskedArray):
        raise TypeError("clarray has no masked arrays: pass `.filled(value)` or `.data`")
    if type(data) not in scalars.KINDS:
        effects.note()
    host = np.asarray(data, None if dtype is None else dtypes.canonical(dtype), order)
    if order in ("A", "a") and not host.flags.f_contiguous:
        host = np.asarray(host, order="C")
    stored = precision.on_device(host.dtype, tape, asked=dtype is not None or _has_dtype(data, tape))
    # NumPy's own copy decides the order of the axes wherever the data is not dense already.
    if host.dtype != stored or not layout.strided(host.shape, stored, host.strides).is_dense:
        with np.errstate(over="ignore"):
            host = host.astype(stored, order="K")
    order = tuple(sorted(range(host.ndim), key=lambda axis: -host.strides[axis]))
    dense = layout.dense(host.shape, stored, None if host.flags.c_contiguous else order)
    if host.size == 1 and stored != BOOL and not np.isnan(host):  # a scalar argument would lose odd bits
        return _constant(dense, host.reshape(())[()], tape)
    return wrap(tape.allocate(dense, _bytes_of(host)), dense, 0, WRITABLE)


def _has_dtype(data: Any, tape: Tape) -> bool:
    """Whether it is a double by itself. Python's numbers take the default float, also beside an int64."""
    if not tape.features.soft_fp64:
        return isinstance(data, np.ndarray)
    if isinstance(data, list | tuple):
        return precision.is_double(tuple(data))
    return type(data) not in scalars.WEAK


def _constant(dense: Layout, value: Any, tape: Tape) -> ClArray:
    operation, convert = tape.checked.get(key := (_constant, dense)) or tape.checked.keep(
        key,
        (
            Operation("map", OPS["copy"], (Argument(dense.dtype),), dense.dtype, dense),
            scalars.converter(value.__class__, dense.dtype),
        ),
    )
    return wrap(tape.record(operation, (), (convert(value),)), dense, 0, WRITABLE)


def to_host(array: ClArray, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """The values in a NumPy array, whose axes lie in the same order unless it is given as `out`."""
    if isinstance(array._storage, QuantizedStorage):
        array = array.copy("K")
    view = array._layout
    if out is not None:
        if not isinstance(out, np.ndarray) or out.dtype != view.dtype:
            raise TypeError(f"out must be a NumPy array of dtype {view.dtype}")
        if out.shape != view.shape or not out.flags.writeable:
            raise ValueError(f"out must be writable and have the shape {view.shape}, not {out.shape}")
        if not (view.is_dense and out.strides == view.strides):
            out[...] = to_host(array)
            return out
    if not view.is_dense:
        array = array.copy("K")
        view = array._layout
    if out is not None:
        host = out
    elif view.c_contiguous:
        host = np.empty(view.shape, view.dtype)
    else:
        order = sorted(range(len(view.shape)), key=lambda axis: -view.strides[axis])
        host = np.empty([view.shape[axis] for axis in order], view.dtype).transpose(np.argsort(order))
    if view.size:
        array._storage.tape.read(array._storage, array._offset, _bytes_of(host))
    return host


def _bytes_of(dense: NDArray[Any]) -> NDArray[np.uint8]:
    return dense.ravel("K").view(np.uint8)


def as_array(data: Any, tape: Tape | None = None) -> ClArray:
    """`data` itself if it is on a device, else a copy on the device of `tape` or on the current one."""
    return data if type(data) is ClArray else from_operand(data, tape)


def as_array_beside(data: Any, *others: Any, asked: DTypeLike | None = None) -> ClArray:
    """Like `as_array`, but host data goes to the device of the first array among `others`.

    `asked` is the caller's `dtype` argument. The data is not cast to it.
    """
    if type(data) is ClArray:
        return data
    others = others if asked is None else (*others, np.dtype(asked))
    return _beside(data, others, next((x._storage.tape for x in others if type(x) is ClArray), None))


def _beside(data: Any, others: Sequence[Any], tape: Tape | None) -> ClArray:
    """Python's floats take the default float, but beside a double they keep their digits."""
    is_plain = type(data) in (list, tuple, *scalars.WEAK)
    is_exact = is_plain and (tape or tape_of()).features.soft_fp64 and any(map(precision.is_double, others))
    if is_exact and not holds_arrays([data]):
        return from_nested(np.asarray(data), tape)
    return from_operand(data, tape)


def from_operand(data: Any, tape: Tape | None, dtype: DTypeLike | None = None) -> ClArray:
    """`from_nested`, for a copy that the program did not ask for."""
    if isinstance(data, np.ndarray) and data.ndim:
        guard.note_implicit(f"a NumPy array of shape {data.shape} is copied to the device")
    return from_nested(data, tape, dtype)


def from_nested(data: Any, tape: Tape | None, dtype: DTypeLike | None = None, order: Any = "K") -> ClArray:
    """Like `from_host`, but arrays inside lists stay on their device."""
    if (
        dtype is None
        and order in ("K", "C", None)
        and (gathered := literals.array_of(data, tape)) is not None
    ):
        return gathered
    if isinstance(data, Elements):
        return data.copy() if dtype is None else data.copy().astype(dtype)
    inner = _first_array(data) if isinstance(data, list | tuple) else None
    if inner is None:
        return from_host(data, tape or tape_of(), dtype, order)
    tape = tape or inner._storage.tape
    parts = [item if type(item) is ClArray else from_nested(item, tape, dtype) for item in data]
    if any(part.shape != parts[0].shape for part in parts):
        raise ValueError("setting an array element with a sequence: the parts have different shapes")
    kinds = {part.dtype for part in parts}
    common = precision.derived(np.result_type(*kinds), tape, *kinds) if dtype is None else dtype
    if dtype is None and tape.features.soft_fp64 and precision.is_double(common):
        return from_nested(data, tape, common, order)  # so that Python's floats keep their digits
    shape = (len(parts), *parts[0].shape)
    axes = tuple(reversed(range(len(shape)))) if orders.order_letter(order) == "F" else None
    stacked = new(layout.dense(shape, precision.on_device(common, tape), axes), tape)
    for index, part in enumerate(parts):
        stacked[index] = part
    return stacked


def holds_arrays(items: Sequence[Any]) -> bool:
    """Whether there is a `ClArray` anywhere in nested lists."""
    return _first_array(items) is not None


def _first_array(items: Sequence[Any], depth: int = layout.MAX_DIMS) -> ClArray | None:
    if depth and not {ClArray, list, tuple}.isdisjoint(map(type, items)):
        for item in items:
            found = _first_array(item, depth - 1) if isinstance(item, list | tuple) else item
            if type(found) is ClArray:
                return found
    return None


def as_operands(operands: Sequence[Any], tape: Tape | None = None, *others: Any) -> list[Any]:
    """Arrays and scalars as they are, and anything else copied to the device of the arrays."""
    tape = tape or next((x._storage.tape for x in operands if type(x) is ClArray), None)

    def converted(operand: Any) -> Any:
        if type(operand) is ClArray or type(operand) in scalars.KINDS:
            return operand
        if type(operand) is np.ndarray and operand.ndim == 0 and operand.dtype.type in scalars.KINDS:
            return operand[()]
        return _beside(operand, (*operands, *others), tape)

    return [converted(operand) for operand in operands]


def as_mask(where: Any, beside: ClArray | None) -> ClArray:
    """A `where=` argument, on the device of the array that it goes with."""
    tape = None if beside is None else beside._storage.tape
    mask = as_array(where, tape) if hasattr(where, "dtype") else from_nested(where, tape, BOOL)
    if mask.dtype != BOOL:
        raise TypeError(f"a mask must have dtype bool, not {mask.dtype}")
    return mask
