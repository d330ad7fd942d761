"""The primitives beside the map: reduce, scan, and the ramp behind `arange`."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from clarray.core import conversion, elementwise, float_errors, precision, views
from clarray.core.array import SCALAR, WRITABLE, ClArray, wrap
from clarray.core.errstate import is_calm
from clarray.engine.tape.recorder import Tape
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops import spelling
from clarray.ir.ops.reducers import (
    ALL as ALL,
    ANY as ANY,
    ARGMAX as ARGMAX,
    ARGMIN as ARGMIN,
    MAXIMUM as MAXIMUM,
    MINIMUM as MINIMUM,
    PRODUCT as PRODUCT,
    RUNNING_SUM as RUNNING_SUM,
    SUM as SUM,
    IndexReducer,
    Reducer as Reducer,
)
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import layout
from clarray.spec.dtypes import INT32, INT64, DType, is_half, kind_of
from clarray.spec.layout import Layout, Shape

Axes = tuple[int, ...]

_ARITHMETIC: dict[Reducer, np.ufunc] = {SUM: np.add, RUNNING_SUM: np.add, PRODUCT: np.multiply}


def as_axes(axis: Any, ndim: int) -> Axes:
    """None, an axis or a tuple of axes, as sorted axes that are not negative."""
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int and -ndim <= axis < ndim:
        return (axis % ndim,)
    if type(axis) is tuple and axis == tuple(range(ndim)) and {int}.issuperset(map(type, axis)):
        return axis
    given = axis if isinstance(axis, tuple) else (axis,)
    if any(isinstance(each, bool) for each in given):
        raise TypeError("an axis must be an integer, not a bool")
    axes = tuple(map(operator.index, given))
    if ndim == 0 and axes in ((0,), (-1,)) and not isinstance(axis, tuple):  # NumPy allows these on a scalar
        return ()
    return tuple(sorted(normalize_axis_tuple(axes, ndim)))


def reduce(reducer: Reducer, array: ClArray, axes: Axes, dtype: DType, keepdims: bool) -> ClArray:
    """Combine the elements, cast to `dtype`, along `axes`. None at all give the reducer's neutral value."""
    tape = array._storage.tape
    key = (reducer, array._layout, axes, dtype, keepdims)
    operation, length = tape.checked.get(key) or tape.checked.keep(key, _reduction(tape, *key))
    result = operation.result
    if length > 1 and result.size:
        if array._layout.dtype is not dtype and is_half(dtype):  # round each element before it is widened
            array = views.astype(array, dtype)
            return reduce(reducer, array, axes, dtype, keepdims)
        reduced = wrap(tape.record_few(operation, array, None, None, (), None), result, 0, WRITABLE)
        if not is_calm() and reducer in _ARITHMETIC and float_errors.in_force():
            total = functools.partial(_ARITHMETIC[reducer].reduce, axis=axes, dtype=dtype)
            float_errors.check_sum(reduced, total, array)
    elif length == 1 and not isinstance(reducer, IndexReducer):
        reduced = elementwise.cast(views.reshape(array, result.shape), result)
        if reducer is SUM and kind_of(dtype) in "fc":
            reduced += 0  # a sum starts from +0.0, so it is never -0.0
    else:
        reduced = elementwise.filled(result, 0 if length else result.dtype.type(reducer.neutral(dtype)), tape)
    if not result.shape:
        reduced._mode = SCALAR
    return reduced


def _reduction(
    tape: Tape, reducer: Reducer, source: Layout, axes: Axes, dtype: DType, keepdims: bool
) -> tuple[Operation, int]:
    precision.check_form(reducer.op, [dtype], dtype, tape)
    length = math.prod(source.shape[axis] for axis in axes)
    kept = [axis for axis in range(len(source.shape)) if keepdims or axis not in axes]
    shape = tuple(1 if axis in axes else source.shape[axis] for axis in kept)
    # A narrow float is summed in float32 and rounded once.
    values, position = Argument(spelling.held_as(dtype), source), None
    if isinstance(reducer, IndexReducer):
        counted = tuple(n if axis in axes else 1 for axis, n in enumerate(source.shape))
        position = Argument(INT32 if length < 2**31 else INT64, layout.dense(counted, INT64))
        result = layout.dense(shape, INT64)
    else:
        order = tuple(kept.index(axis) for axis in _memory_order(source) if axis in kept)
        result = layout.dense(shape, dtype, order)
    given = (position or values).dtype
    operation = Operation(
        "reduce", reducer, (values,), given, result, shape=source.shape, axes=axes, position=position
    )
    return operation, length


def scan(reducer: Reducer, array: ClArray, axis: int | None, dtype: DType) -> ClArray:
    """The running combination along an axis; for None, along the flattened array."""
    source, tape = array._layout, array._storage.tape
    held = spelling.held_as(dtype)
    if held != dtype and source.dtype != dtype:
        return scan(reducer, views.astype(array, dtype), axis, dtype)
    key = (reducer, source, axis, dtype)
    if (operation := tape.checked.get(key)) is None:
        precision.check_form(reducer.op, [dtype], dtype, tape)
        axes = tuple(range(len(source.shape))) if axis is None else (axis,)
        result = layout.dense(source.shape, dtype, None if axis is None else _memory_order(source))
        operation = tape.checked.keep(
            key, Operation("scan", reducer, (Argument(held, source),), held, result, axes=axes)
        )
    result = operation.result
    if source.size > 1 and (axis is None or source.shape[axis] > 1):
        storage = tape.record(operation, (array,), ())
    else:
        storage = elementwise.cast(array, result)._storage
    running = wrap(storage, layout.dense((source.size,), dtype) if axis is None else result, 0, WRITABLE)
    if reducer in _ARITHMETIC and float_errors.in_force():
        accumulate, rows = _ARITHMETIC[reducer].accumulate, array.ravel() if axis is None else array
        float_errors.check_sum(running, lambda x: accumulate(x, axis or 0, dtype), rows)
    return running


def ramp(first: Any, second: Any, count: int, dtype: DType, tape: Tape) -> ClArray:
    """`count` evenly spaced real values, of which the first two are given as scalars of `dtype`."""
    ends = np.array([first, second], dtype).astype(spelling.held_as(dtype))
    with np.errstate(all="ignore"):
        step = ends[1:] - ends[:1]
    return _ramp((count,), dtype, (ends[0].item(), step.item(), ends[1].item()), tape)


def whole_numbers(numbers: range, tape: Tape) -> ClArray:
    return _ramp((len(numbers),), INT64, (numbers.start, numbers.step, numbers.start + numbers.step), tape)


def counter(shape: Shape, dtype: DType, tape: Tape, step: int = 1) -> ClArray:
    """Each element's number in C order, times `step`. It takes no memory in a fused kernel."""
    return _ramp(shape, dtype, (0, step, step), tape)


def _ramp(shape: Shape, dtype: DType, first_step_second: tuple[Any, Any, Any], tape: Tape) -> ClArray:
    result = layout.dense(shape, dtype)
    if not result.size:
        return conversion.new(result, tape)
    # Counting from 0 takes no arithmetic, and is the usual case.
    counts = first_step_second == (0, 1, 1) and math.copysign(1, first_step_second[0]) > 0
    scalars = () if counts else first_step_second
    if (operation := tape.checked.get(key := ("ramp", result, counts))) is None:
        line, held = layout.dense((result.size,), dtype), spelling.held_as(dtype)
        op, arguments = OPS["copy" if counts else "ramp"], (Argument(held),) * len(scalars)
        operation = Operation("map", op, arguments, held, line, position=Argument(held, line))
        tape.checked.keep(key, operation)
    return wrap(tape.record(operation, (), scalars), result, 0, WRITABLE)


def _memory_order(source: Layout) -> Axes:
    return layout.memory_order(len(source.shape), [source.broadcast_strides(source.shape)])
