"""Making arrays."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import conversion, elementwise, orders, precision, scalars, ufuncs, views
from clarray.core.array import SCALAR, ClArray
from clarray.core.indexing import basic
from clarray.core.primitives import reducing
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.engine import effects
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.operands import as_given, tape_beside
from clarray.runtime.device import Device
from clarray.spec import dtypes, layout
from clarray.spec.layout import Layout

Where = Device | int | None


def device_like(like: Any, device: Where = None) -> Where:
    """Where a `device` and a `like` argument put a new array. None leaves it open."""
    if type(like) is ClArray:
        return like.device if device is None else device
    if like is not None and not isinstance(like, np.ndarray):
        raise TypeError(f"`like` must be a ClArray or a NumPy array, not a {type(like).__name__}")
    return device


def _tape(device: Where, *beside: Any) -> Tape:
    """The tape of `device`, else that of the first array `beside` the new one, else the current one."""
    return tape_beside(*beside) if device is None else tape_of(Device(device))


def tape_like(like: Any) -> Tape:
    """The tape that a `like` argument puts a new array on."""
    return _tape(device_like(like))


def _new_layout(shape: Any, dtype: DTypeLike | None, order: str, tape: Tape) -> Layout:
    dims = layout.as_shape(shape)
    axes = tuple(reversed(range(len(dims)))) if orders.order_letter(order, "CF") == "F" else None
    return layout.dense(dims, precision.on_device(dtype, tape), axes)


def _layout_like(a: Any, dtype: DTypeLike | None, order: str, shape: Any, tape: Tape) -> Layout:
    given, a = a, as_given(a)
    # Not interned for the host's dtype, which would then stand in for ours: longlong equals int64.
    source = a._layout if type(a) is ClArray else Layout(a.shape, a.dtype, a.strides)
    wanted = precision.derived(a.dtype, tape, given) if dtype is None else precision.on_device(dtype, tape)
    return orders.layout_like(source, wanted, order, None if shape is None else layout.as_shape(shape))


def _report_cast(value: Any, dtype: dtypes.DType) -> None:
    """Let NumPy warn, or do what `errstate` says, if a float or complex scalar does not fit `dtype`."""
    part = value if dtype.kind == "c" else value.real
    sizes = abs(float(part.real)), abs(float(part.imag))
    if dtype.kind in "iu":
        fits = sizes[0] < dtypes.highest(dtype)
    else:
        fits = dtype.kind == "b" or not any(float(dtypes.finfo(dtype).max) < x < math.inf for x in sizes)
    if not fits:
        effects.note()
        np.asarray(part).astype(dtype)


def _full(dense: Layout, value: Any, tape: Tape) -> ClArray:
    """`value` is cast as by `astype`, so only a Python int can be refused."""
    value = np.asarray(value) if type(value) in (float, complex) else value
    if type(value) not in scalars.KINDS:
        value, _ = conversion.as_operands([value, dense.dtype.type(0)], tape)
    if isinstance(value, np.inexact) and value.dtype != dense.dtype:
        _report_cast(value, dense.dtype)
    if type(value) in scalars.KINDS:
        return elementwise.filled(dense, value, tape)
    result = elementwise.filled(dense, 0, tape)  # overwritten, and so never computed
    basic.assign(result, value)
    return result


@routine
def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: Where = None,
    like: Any = None,
) -> ClArray:
    """An array of the given data. Data from the host is always copied."""
    if like is not None:
        device = device_like(like, device)
    if type(object) is ClArray and (device is None or Device(device) is object.device):
        wanted = object.dtype if dtype is None else precision.on_device(dtype, object._storage.tape)
        fits = wanted == object.dtype and (order in ("A", "a") or orders.has_order(object._layout, order))
        if not fits and copy is not None and not copy:
            raise ValueError("Unable to avoid copy while creating an array as requested.")
        result = object
        if copy or not fits or object._mode == SCALAR:
            result = elementwise.cast(object, orders.layout_like(object._layout, wanted, order))
    elif copy is not None and not copy:
        raise ValueError("Unable to avoid copy: the data is not on that device")
    else:
        result = conversion.from_nested(object, None if device is None else _tape(device), dtype, order)
    missing = operator.index(ndmin) - len(result._layout.shape)
    return views.reshape(result, (1,) * missing + result.shape) if missing > 0 else result


@routine
def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: Where = None,
    copy: bool | None = None,
    like: Any = None,
) -> ClArray:
    """`a` itself if it is an array of this dtype and order already, else a copy."""
    return array(a, dtype, copy=copy, order=order, device=device, like=like)


@routine
def asanyarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: Where = None,
    copy: bool | None = None,
    like: Any = None,
) -> ClArray:
    """The same as `asarray`."""
    return array(a, dtype, copy=copy, order=order, device=device, like=like)


@routine
def ascontiguousarray(a: Any, dtype: DTypeLike | None = None, *, like: Any = None) -> ClArray:
    """An array in C order, of at least one dimension."""
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


@routine
def asfortranarray(a: Any, dtype: DTypeLike | None = None, *, like: Any = None) -> ClArray:
    """An array in Fortran order, of at least one dimension."""
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


@routine
def copy(a: Any, order: str = "K", subok: bool = False) -> ClArray:
    """A copy that shares no memory with `a`."""
    return array(a, order=order)


@routine
def astype(x: ClArray, dtype: DTypeLike, /, *, copy: bool = True, device: Where = None) -> ClArray:
    """`x` cast to `dtype`."""
    cast = conversion.as_array(x).astype(dtype, copy=copy)
    return cast if device is None else cast.to_device(device)


@routine
def empty(
    shape: Any, dtype: DTypeLike | None = None, order: str = "C", *, device: Where = None, like: Any = None
) -> ClArray:
    """An array of undefined values."""
    tape = _tape(device_like(like, device))
    return conversion.new(_new_layout(shape, dtype, order, tape), tape)


@routine
def zeros(
    shape: Any, dtype: DTypeLike | None = None, order: str = "C", *, device: Where = None, like: Any = None
) -> ClArray:
    """An array of zeros."""
    tape = _tape(device_like(like, device))
    return elementwise.filled(_new_layout(shape, dtype, order, tape), 0, tape)


@routine
def ones(
    shape: Any, dtype: DTypeLike | None = None, order: str = "C", *, device: Where = None, like: Any = None
) -> ClArray:
    """An array of ones."""
    tape = _tape(device_like(like, device))
    return elementwise.filled(_new_layout(shape, dtype, order, tape), 1, tape)


@routine
def full(
    shape: Any,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Where = None,
    like: Any = None,
) -> ClArray:
    """An array filled with a scalar, or with an array that is broadcast."""
    tape = _tape(device_like(like, device), fill_value)
    if dtype is None:
        dtype = precision.derived(as_given(fill_value).dtype, tape, fill_value)
    return _full(_new_layout(shape, dtype, order, tape), fill_value, tape)


@routine
def empty_like(
    prototype: Any,
    /,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Where = None,
) -> ClArray:
    """Undefined values in the shape, the dtype and the order of `prototype`."""
    tape = _tape(device, prototype)
    return conversion.new(_layout_like(prototype, dtype, order, shape, tape), tape)


@routine
def zeros_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Where = None,
) -> ClArray:
    """Zeros in the shape, the dtype and the order of `a`."""
    return full_like(a, 0, dtype, order, subok, shape, device=device)


@routine
def ones_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Where = None,
) -> ClArray:
    """Ones in the shape, the dtype and the order of `a`."""
    return full_like(a, 1, dtype, order, subok, shape, device=device)


@routine
def full_like(
    a: Any,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Where = None,
) -> ClArray:
    """`fill_value` in the shape, the dtype and the order of `a`."""
    tape = _tape(device, a, fill_value)
    return _full(_layout_like(a, dtype, order, shape, tape), fill_value, tape)


@routine
def arange(
    start: Any = None,
    stop: Any = None,
    step: Any = None,
    dtype: DTypeLike | None = None,
    *,
    device: Where = None,
    like: Any = None,
) -> ClArray:
    """Values from `start` up to, but without, `stop`. They take no memory until they must be stored."""
    if stop is None:
        if start is None:
            raise TypeError("arange() requires stop to be specified.")
        start, stop = None, start
    tape = _tape(device_like(like, device), start, stop, step)
    given = (0 if start is None else start, stop, 1 if step is None else step)
    if dtype is None and all(type(x) is int and abs(x) < 2**50 for x in given) and given[2]:
        return reducing.whole_numbers(range(*given), tape)
    start, stop, step = (x._scalar() if type(x) is ClArray else x for x in given)
    if dtype is None:
        found = np.result_type(np.int64, *(np.asarray(x).dtype for x in (start, stop, step)))
        dtype = precision.derived(found, tape, *given)
    wanted = precision.on_device(dtype, tape)
    count = _arange_length((stop - start) / step, stop != start)
    with np.errstate(over="ignore"):
        first, second = (
            np.array([x if count > i else 0], wanted)[0] for i, x in enumerate((start, start + step))
        )
    if wanted.kind == "b" and count > 2:
        raise TypeError("arange() is only supported for booleans when the result has at most length 2.")
    if wanted.kind == "b":
        return reducing.ramp(first, second, count, dtypes.UINT8, tape).astype(wanted)
    if wanted.kind == "c":
        result, real = empty(count, wanted, device=tape.device), dtypes.real_part(wanted)
        result.real = reducing.ramp(first.real, second.real, count, real, tape)
        result.imag = reducing.ramp(first.imag, second.imag, count, real, tape)
        return result
    return reducing.ramp(first, second, count, wanted, tape)


def _arange_length(steps: Any, has_span: bool) -> int:
    if np.iscomplexobj(steps):
        return min(_arange_length(steps.real, False), _arange_length(steps.imag, False))
    if not math.isfinite(steps):
        raise ValueError("arange: cannot compute length")
    if steps == 0 and has_span:  # the quotient underflowed
        return int(math.copysign(1, steps) > 0)
    return max(0, math.ceil(steps))


@routine
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Where = None,
) -> Any:
    """`num` evenly spaced values from `start` to `stop`."""
    if (num := operator.index(num)) < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    tape = _tape(device, start, stop)
    ends, asked = conversion.as_operands([start, stop], tape), None if dtype is None else np.dtype(dtype)
    work = precision.derived(np.result_type(*(getattr(x, "dtype", x) for x in ends), 1.0), tape, *ends, asked)
    start, stop = (x.astype(work) if type(x) is ClArray else work.type(x) for x in ends)
    span, intervals = stop - start, num - 1 if endpoint else num
    column = (num,) + (1,) * span.ndim
    counts = reducing.counter(column, dtypes.real_part(work), tape)
    step = span / intervals if intervals > 0 else np.nan
    if intervals <= 0:
        values = counts * span
    elif type(step) is ClArray:  # a step that underflows is applied in two parts
        values = select((step == 0).any(), counts / intervals * span, counts * step)
    else:
        values = counts / intervals * span if step == 0 else counts * step
    values = values + start
    if endpoint and num > 1:
        values = select(reducing.counter(column, dtypes.INT64, tape) == num - 1, stop, values)
    if axis != 0:
        values = moveaxis(values, 0, axis)
    if dtype is not None:
        is_floored = np.issubdtype(dtype, np.integer)
        values = (ufuncs.floor(values) if is_floored else values).astype(dtype, copy=False)
    return (values, step) if retstep else values


def diagonal_numbers(rows: int, columns: int, tape: Tape) -> ClArray:
    """Which diagonal each element of a matrix is on."""
    dtype = dtypes.index_dtype(rows, columns)
    return reducing.counter((max(0, columns),), dtype, tape) - reducing.counter(
        (max(0, rows), 1), dtype, tape
    )


@routine
def eye(
    N: int,  # noqa: N803
    M: int | None = None,  # noqa: N803
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Where = None,
    like: Any = None,
) -> ClArray:
    """A matrix with ones on its `k`-th diagonal."""
    tape = _tape(device_like(like, device))
    dense = _new_layout((N, N if M is None else M), dtype, order, tape)
    return elementwise.cast(
        diagonal_numbers(dense.shape[0], dense.shape[1], tape) == operator.index(k), dense
    )


@routine
def identity(n: int, dtype: DTypeLike | None = None, *, like: Any = None) -> ClArray:
    """The identity matrix."""
    return eye(n, dtype=dtype, like=like)
