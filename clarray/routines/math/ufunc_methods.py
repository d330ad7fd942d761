"""A ufunc's `reduce`, `accumulate`, `reduceat`, `outer` and `at`.

An associative operation runs in parallel, and so does one that `_regrouped` can put in terms of another. Any
other has an order that cannot be changed, so each 1-D slice is walked by one work-item.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import conversion, elementwise, precision, views
from clarray.core.array import ClArray
from clarray.core.indexing import advanced, basic, repeats
from clarray.core.primitives import choosing, compaction, folding, indirect, reducing, sorting
from clarray.core.primitives.indirect import taken
from clarray.core.primitives.segments import reduce_segments
from clarray.core.ufuncs.classes import by_name, ufunc
from clarray.ir.ops import spelling
from clarray.ir.ops.reducers import ANY, BY_UFUNC, RUNNING_SUM, SUM
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.math import reductions
from clarray.routines.operands import is_on_device, promoted
from clarray.routines.sorting.searching import indices_on, is_any_outside
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT64, NARROWED, DType, kind_of

_DROPPING_SIGNS = ("gcd", "hypot", "lcm")
_WRAPPING = ("add", "subtract", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor")


def _total_dtype(op: ufunc, method: str, a: ClArray, dtype: DTypeLike | None, out: ClArray | None) -> DType:
    """NumPy decides it, and makes its checks, on a stand-in of one element."""
    if op.nin != 2 or op.nout != 1:
        raise ValueError(f"{method} only supported for binary functions with one result")
    like = None if type(out) is not ClArray else np.zeros((), out.dtype)
    with np.errstate(all="ignore"):
        found = getattr(np, op.__name__).reduce(np.ones(1, a.dtype), dtype=dtype, out=like).dtype
    widest = np.promote_types(found, a.dtype) if like is not None and dtype is None else found
    asked = None if dtype is None else np.dtype(dtype)
    return precision.derived(
        widest if asked is None or like is None else asked, a._storage.tape, a, like, asked
    )


def _regrouped(op: ufunc, rest: ClArray) -> tuple[ufunc, ClArray] | None:
    """An associative operation and operands that do to a first element what `op` does with `rest`."""
    if op.__name__ == "subtract" and rest.dtype != BOOL:
        return by_name["add"], -rest
    if op.__name__ in ("equal", "not_equal") and rest.dtype == BOOL:
        return by_name["logical_xor"], ~rest if op.__name__ == "equal" else rest
    return None


def _one_axis(method: str, a: ClArray, axis: Any) -> int:
    if not a.ndim:
        raise TypeError(f"cannot {method} on a scalar")
    axes = reducing.as_axes(axis, a.ndim)
    if len(axes) != 1:
        raise ValueError(f"{method} does not allow multiple axes")
    return axes[0]


def reduce(
    op: ufunc,
    array: Any,
    axis: Any,
    dtype: DTypeLike | None,
    out: ClArray | None,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> ClArray:
    a = conversion.as_array_beside(array, out, where, asked=dtype)
    total, axes = _total_dtype(op, "reduce", a, dtype, out), reducing.as_axes(axis, a.ndim)
    reducer = BY_UFUNC.get(op.__name__)
    if op.__name__ in _DROPPING_SIGNS:  # but only those of what they are applied to
        if initial is not None and len(axes) == 1 and not a.shape[axes[0]]:
            reducer = None
        elif op.identity is not None:
            a = abs(a.astype(total, copy=False))
    if reducer is not None:
        return reductions.reduced(reducer, a, axes, total, out, keepdims, initial, where)
    if len(axes) > 1:
        raise ValueError(f"reduction operation {op.__name__!r} is not reorderable, so it takes one axis")
    if initial is None and (where is not True or (axes and not a.shape[axes[0]])):
        raise ValueError(f"{op.__name__} has no identity, so it needs `initial` here")
    mask = choosing.as_mask_over(where, a)
    steps, mask = (moveaxis(x, axes[0], 0) if axes else x[None] for x in (a.astype(total, copy=False), mask))
    result = conversion.new(layout.dense(steps.shape[1:], total), a._storage.tape)
    basic.put(result, ..., steps[0, ...] if initial is None else initial)
    start = int(initial is None)
    rest, chosen = steps[start:], where is True or mask[start:]
    if op.__name__ == "subtract":  # which keeps the sign of a zero if nothing is subtracted
        result -= reductions.sum(rest, 0, total, where=chosen)
    elif regrouped := _regrouped(op, rest):
        op, others = regrouped
        op(result, op.reduce(others, dtype=total, where=chosen), out=result)
    else:
        result = _in_order(op, result, rest, None if chosen is True else chosen, False).reshape(result.shape)
    shape = tuple(1 if at in axes else n for at, n in enumerate(a.shape)) if keepdims else result.shape
    return reductions.delivered(views.reshape(result, shape)[()], out)


def accumulate(op: ufunc, array: Any, axis: Any, dtype: DTypeLike | None, out: ClArray | None) -> ClArray:
    a = conversion.as_array_beside(array, out, asked=dtype)
    total, axis = _total_dtype(op, "accumulate", a, dtype, out), _one_axis("accumulate", a, axis)
    if reducer := BY_UFUNC.get(op.__name__):
        result = reducing.scan(RUNNING_SUM if reducer is SUM else reducer, a, axis, total)
        if op.__name__ in _DROPPING_SIGNS:  # their neutral values take the sign off the first element
            moveaxis(result, axis, 0)[:1] = moveaxis(a, axis, 0)[:1]
        return reductions.delivered(result, out)
    result = views.astype(a, total)
    steps = moveaxis(result, axis, 0)
    if regrouped := _regrouped(op, steps[1:]):
        op, others = regrouped
        steps[1:] = op(steps[:1], op.accumulate(others, dtype=total))
    elif len(steps):
        steps[1:] = _in_order(op, steps[0, ...], steps[1:], None, True)
    return reductions.delivered(result, out)


def reduceat(
    op: ufunc, array: Any, indices: Any, axis: Any, dtype: DTypeLike | None, out: ClArray | None
) -> ClArray:
    a = conversion.as_array_beside(array, indices, out, asked=dtype)
    total, axis = _total_dtype(op, "reduceat", a, dtype, out), _one_axis("reduceat", a, axis)
    tape, length = a._storage.tape, a.shape[axis]
    starts: Any = conversion.as_array(indices, tape) if is_on_device(indices) else np.asarray(indices, INT64)
    if starts.ndim != 1:
        raise ValueError(f"reduceat takes indices of one dimension, not {starts.ndim}")
    starts = starts.astype(INT64, casting="safe", copy=False)
    if is_any_outside(starts, length):
        raise IndexError(f"an index is out of bounds in {op.__name__}.reduceat [0, {length})")
    starts = indices_on(tape, starts)
    ends = elementwise.filled(layout.dense(starts.shape, INT64), length, tape)
    ends[:-1] = starts[1:]
    values = a.astype(total, copy=False)
    op, others = _regrouped(op, values) or (op, values)
    totals = _combined(op, taken(values, axis, starts), others, starts + 1, ends, axis)
    return reductions.delivered(totals, out)


def outer(op: ufunc, first: Any, second: Any, **options: Any) -> Any:
    if op.nin != 2:
        raise ValueError("outer product only supported for binary functions")
    left, right = conversion.as_array_beside(first, second), conversion.as_array_beside(second, first)
    return op(views.reshape(left, left.shape + (1,) * right.ndim), right, **options)


def at(op: ufunc, a: ClArray, indices: Any, b: Any = None) -> None:
    elementwise.check_writable(a)
    if op.nout != 1 or (b is None) != (op.nin == 1):
        raise ValueError(f"{op.__name__}.at takes {op.nin - 1} operands after the indices, for one result")
    picked = advanced.selection_of(a, indices if isinstance(indices, tuple) else (indices,))
    values = picked.flat_indices if b is None else conversion.as_array_beside(b, a)
    if not views.broadcast_to(values, picked.shape).size:  # or it raises
        return
    is_sequential = indirect.can_scatter_in_order(a)
    is_whole = np.result_type(a.dtype, values.dtype).kind in "iu"  # which uint64 with int64 is not
    is_atomic = op.__name__ == "add" and is_whole and indirect.adds_atomically(a)
    if is_atomic and not is_sequential:
        indirect.scatter(picked.rest, picked.flat_indices, values.astype(a.dtype), "add")
        return
    if op.__name__ in _WRAPPING and is_whole and a.dtype.kind != "b":
        values = values.astype(a.dtype, copy=False)  # it wraps alike, and can be combined in parallel
    if op.__name__ in ("subtract", "equal", "not_equal"):
        common = promoted(a, a.dtype, values.dtype)
        op, values = _regrouped(op, values.astype(common, copy=False)) or (op, values)
    if is_sequential and (plain := _plain_dtype(op, a, values)) is not None:
        values = values.astype(plain, copy=False)
        indirect.scatter_in_order(
            picked.rest, picked.by_elements().flat_indices, values, BY_UFUNC[op.__name__].op
        )
    else:
        _at_by_sorting(op, picked.by_elements() if layout.may_overlap_itself(a._layout) else picked, values)


def _at_by_sorting(op: ufunc, picked: advanced.Selection, values: ClArray) -> None:
    """Equal indices come together, in their own order, and each run is reduced into its slice."""
    rest, line, values, axis = picked.in_a_row(values)
    grid, tape, column = repeats.grid_of(picked.axes), rest._storage.tape, (-1, *[1] * (rest.ndim - axis - 1))
    keys, bits = grid.keys(line)
    if values.ndim == 1:
        keys, values = sorting.sort_pairs(keys, values, bits)
    else:
        numbers = reducing.counter(keys.shape, indirect.counting_dtype(keys), tape)
        keys, order = sorting.sort_pairs(keys, numbers, bits)
        values = taken(values, axis, order)
    if grid.size <= line.size and (target := grid.spread(rest, axis)) is not None:
        bounds = sorting.bounds_of_runs(keys, grid.size)  # empty ones too, which spares the wait for a count
        totals = _combined(op, target, values, bounds[:-1], bounds[1:], axis)
        choosing.write_where(target, views.reshape(bounds[:-1] < bounds[1:], column), totals)
        return
    is_first = elementwise.filled(layout.dense((line.size + 1,), BOOL), True, tape)
    is_first[1:-1] = keys[1:] != keys[:-1]
    bounds = compaction.flat_nonzero(is_first)
    distinct = views.reshape(taken(keys, 0, bounds[:-1]).astype(line.dtype) * grid.step + grid.lowest, column)
    totals = _combined(op, indirect.gather(rest, distinct), values, bounds[:-1], bounds[1:], axis)
    indirect.scatter(rest, distinct, totals)


def _plain_dtype(op: ufunc, a: ClArray, values: ClArray) -> DType | None:
    """The dtype of each step of `at`, if C computes in it and converts it to and from that of `a`."""
    if op.__name__ not in BY_UFUNC:
        return None
    loop = op._loop((a.dtype, values.dtype), a.dtype, (None, "unsafe"))
    dtype = loop.result
    is_native = a._storage.tape.features.fp64 or dtype not in NARROWED
    is_alike = dtype == a.dtype or dtype.kind == a.dtype.kind != "c"
    is_held = all(spelling.held_as(each) == each for each in (dtype, a.dtype))
    return dtype if is_native and is_alike and is_held and set(loop.inputs) == {dtype} else None


def _in_order(op: ufunc, first: ClArray, rest: ClArray, mask: ClArray | None, is_running: bool) -> ClArray:
    """`first`, combined with each of the rows of `rest` in turn."""
    if op.__name__ == "power" and rest.dtype.kind == "i":
        _refuse_exponents(rest < 0 if mask is None else (rest < 0) & mask)
    start, count = (
        elementwise.filled(layout.dense((1,), INT64), n, rest._storage.tape) for n in (0, len(rest))
    )
    return folding.folded(op, first[None], rest, start, count, len(rest), mask, is_running)


def _refuse_exponents(is_negative: ClArray) -> None:
    if is_negative.any():
        raise ValueError("Integers to negative integer powers are not allowed.")


def _reducing_dtype(op: ufunc, totals: ClArray, values: ClArray) -> DType | None:
    """The dtype in which steps can be regrouped, if the cast after each changes no more than last bits."""
    if op.__name__ not in BY_UFUNC:
        return None
    dtype = totals.dtype
    loop = op._loop((dtype, values.dtype), dtype, (None, "unsafe"))
    common = precision.derived(loop.result, totals._storage.tape, totals, values)
    if common == BOOL or np.can_cast(common, dtype):
        return common
    if not np.can_cast(common, dtype, "same_kind"):
        return None
    return common if kind_of(dtype) in "fc" or (values.astype(dtype) == values).all() else None


def _combined(
    op: ufunc, totals: ClArray, values: ClArray, starts: ClArray, ends: ClArray, axis: int = 0
) -> ClArray:
    """Each slice of `totals` along `axis`, combined with the slices `start:end` of `values`."""
    if (common := _reducing_dtype(op, totals, values)) is not None:
        reduced = reduce_segments(
            BY_UFUNC[op.__name__], totals, values.astype(common, copy=False), starts, ends, axis
        )
        return reduced.astype(totals.dtype, copy=False)
    totals, values, counts = moveaxis(totals, axis, 0), moveaxis(values, axis, 0), ends - starts
    if op.__name__ == "power" and np.result_type(totals.dtype, values.dtype).kind == "i":
        # Every value is an exponent, but for those that start a segment of `reduceat`.
        none = elementwise.filled(layout.dense(totals.shape, BOOL), False, totals._storage.tape)
        _refuse_exponents(reduce_segments(ANY, none, values < 0, starts, ends))
    longest = int(counts.max()) if totals.size else 0
    return moveaxis(folding.folded(op, totals, values, starts, counts, longest), 0, axis)
