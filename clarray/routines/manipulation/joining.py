"""Joining arrays, and splitting them into views."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from clarray.core import conversion, precision, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array
from clarray.core.primitives import joins
from clarray.core.registry import alias, routine
from clarray.routines.manipulation.shapes import expand_dims, moveaxis
from clarray.routines.manipulation.slicing import along
from clarray.routines.math.reductions import delivered
from clarray.spec import layout


def together(items: Any, *others: Any) -> list[ClArray]:
    """A sequence as arrays. Host data goes to the device of the first array there or among `others`."""
    if not hasattr(items, "__getitem__") or isinstance(items, dict):
        raise TypeError(f"the arrays must come in a sequence such as a list, not a {type(items).__name__}")
    items = list(items)
    if all(type(item) is ClArray for item in items):
        return items
    first = next((x for x in (*items, *others) if type(x) is ClArray), None)
    double = next(filter(precision.is_double, (*items, *others)), None)
    return [conversion.as_array_beside(item, first, double) for item in items]


def _asked(dtype: DTypeLike | None) -> np.dtype | None:
    return None if dtype is None else np.dtype(dtype)


@routine
def concatenate(
    arrays: Any,
    /,
    axis: int | None = 0,
    out: ClArray | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
) -> ClArray:
    """The arrays one after another along an axis; for None, flattened."""
    if out is not None and dtype is not None:
        raise TypeError("concatenate takes `out` or `dtype`, but not both")
    if out is not None and type(out) is not ClArray:
        raise TypeError(f"the output must be a ClArray, not {type(out).__name__}")
    if not (parts := together(arrays, out, _asked(dtype))):
        raise ValueError("need at least one array to concatenate")
    kinds: list[Any] = [part.dtype for part in parts]
    if axis is None:  # the only case that admits Python's numbers, which adapt to the arrays
        parts, axis = [part.reshape(-1) for part in parts], 0
        if isinstance(arrays, list | tuple):
            kinds = [x if type(x) in (int, float, complex) else k for x, k in zip(arrays, kinds, strict=True)]
    if not parts[0].ndim:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    axis = normalize_axis_index(axis, parts[0].ndim)
    shape, tape = _joined_shape(parts, axis), parts[0]._storage.tape
    if dtype is None:
        dtype = np.result_type(*kinds) if out is None else out.dtype
        dtype = precision.derived(dtype, tape, *kinds, out)
    wanted = precision.on_device(dtype, tape)
    for kind in kinds:
        given = kind if isinstance(kind, np.dtype) else np.result_type(kind, wanted)
        if not precision.can_cast(given, wanted, casting, tape):
            raise TypeError(f"Cannot cast from {given!r} to {wanted!r} according to the rule {casting!r}")
    order = layout.memory_order(len(shape), [part._layout.broadcast_strides(part.shape) for part in parts])
    return delivered(joins.in_a_row(parts, axis, layout.dense(shape, wanted, order)), out)


concat = alias(concatenate, "concat")


def _joined_shape(parts: Sequence[ClArray], axis: int) -> layout.Shape:
    first = parts[0].shape
    before, after = first[:axis], first[axis + 1 :]
    for part in parts:
        if part.ndim != len(first) or (part.shape[:axis], part.shape[axis + 1 :]) != (before, after):
            raise ValueError(f"cannot join arrays of shapes {first} and {part.shape} along axis {axis}")
    return (*before, sum(part.shape[axis] for part in parts), *after)


@routine
def stack(
    arrays: Any,
    axis: int = 0,
    out: ClArray | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
) -> ClArray:
    """Arrays of one shape, joined along a new axis."""
    if type(arrays) is ClArray and arrays.ndim and len(arrays):  # one copy, and not one for each row
        whole = views.in_order(moveaxis(arrays, 0, axis), "C")
        return concatenate([whole], axis, out, dtype=dtype, casting=casting)
    parts = together(arrays, out, _asked(dtype))
    if any(part.shape != parts[0].shape for part in parts):
        raise ValueError("all input arrays must have the same shape")
    axis = operator.index(axis)
    return concatenate([expand_dims(part, axis) for part in parts], axis, out, dtype=dtype, casting=casting)


def with_dims(a: ClArray, ndim: int) -> ClArray:
    """`a` with enough leading axes of length 1 to have `ndim` dimensions."""
    return a if a.ndim >= ndim else views.reshape(a, (1,) * (ndim - a.ndim) + a.shape)


def _as_volume(a: ClArray) -> ClArray:
    return a if a.ndim >= 3 else with_dims(a, 2)[..., None]


def _each(change: Callable[[ClArray], ClArray], items: Sequence[Any]) -> Any:
    results = tuple(map(change, together(items)))
    return results[0] if len(results) == 1 else results


@routine
def atleast_1d(*arys: Any) -> Any:
    """Each argument with one dimension or more."""
    return _each(lambda a: with_dims(a, 1), arys)


@routine
def atleast_2d(*arys: Any) -> Any:
    """Each argument with two dimensions or more. A 1-D array becomes a row."""
    return _each(lambda a: with_dims(a, 2), arys)


@routine
def atleast_3d(*arys: Any) -> Any:
    """Each argument with three dimensions or more. A matrix gains a last axis."""
    return _each(_as_volume, arys)


@routine
def hstack(tup: Any, *, dtype: DTypeLike | None = None, casting: Any = "same_kind") -> ClArray:
    """The arrays side by side: along the second axis, or along the only one."""
    parts = [with_dims(part, 1) for part in together(tup, _asked(dtype))]
    return concatenate(parts, int(bool(parts) and parts[0].ndim > 1), dtype=dtype, casting=casting)


@routine
def vstack(tup: Any, *, dtype: DTypeLike | None = None, casting: Any = "same_kind") -> ClArray:
    """The arrays one below another. A 1-D array is a row."""
    return concatenate(
        [with_dims(part, 2) for part in together(tup, _asked(dtype))], dtype=dtype, casting=casting
    )


row_stack = alias(vstack, "row_stack")


@routine
def dstack(tup: Any) -> ClArray:
    """The arrays joined along the third axis."""
    return concatenate([_as_volume(part) for part in together(tup)], 2)


@routine
def column_stack(tup: Any) -> ClArray:
    """The arrays side by side. A 1-D array is a column."""
    return concatenate([part if part.ndim > 1 else part.reshape(-1, 1) for part in together(tup)], 1)


@routine
def append(arr: Any, values: Any, axis: int | None = None) -> ClArray:
    """A copy of `arr` with `values` after it; by default both are flattened."""
    return concatenate(together([arr, values]), axis)


@routine
def block(arrays: Any) -> ClArray:
    """An array put together from nested lists of blocks. The innermost lists run along the last axis."""
    leaves: list[Any] = []
    depth = _gather_leaves(arrays, leaves)
    parts = together(leaves)
    ndim, remaining = max(depth, *(part.ndim for part in parts)), iter(parts)

    def joined(item: Any, levels: int) -> ClArray:
        if not levels:
            return with_dims(next(remaining), ndim)
        return concatenate([joined(inner, levels - 1) for inner in item], -levels)

    return joined(arrays, depth) if depth else parts[0][...].copy()


def _gather_leaves(item: Any, leaves: list[Any]) -> int:
    """Add the blocks in nested lists to `leaves`, and give the depth that they all lie at."""
    if isinstance(item, tuple):
        raise TypeError("block arranges its blocks by lists, not by tuples")
    if not isinstance(item, list):
        leaves.append(item)
        return 0
    depths = {_gather_leaves(inner, leaves) for inner in item}
    if len(depths) != 1:
        raise ValueError("the lists of blocks must be nested equally deep, and none may be empty")
    return depths.pop() + 1


@routine
def unstack(x: Any, /, *, axis: int = 0) -> tuple[ClArray, ...]:
    """The slices along an axis."""
    x = as_array(x)
    if not x.ndim:
        raise ValueError("unstack needs an array of at least one dimension")
    return tuple(moveaxis(x, axis, 0))


def _split(ary: Any, cuts: Any, axis: int, is_even: bool) -> list[ClArray]:
    ary = as_array(ary)
    length = ary.shape[axis]
    # The cuts decide shapes, so the host must know them.
    cuts = cuts.tolist() if isinstance(cuts, ClArray | np.ndarray) else cuts
    if hasattr(cuts, "__len__"):
        edges = [0, *cuts, length]
    else:
        if is_even and length % cuts:
            raise ValueError(f"an axis of length {length} does not split into {cuts} equal parts")
        if (count := int(cuts)) <= 0:
            raise ValueError("the number of sections must be larger than 0")
        each, longer = divmod(length, count)
        edges = [i * each + min(i, longer) for i in range(count + 1)]
    return [along(ary, axis % ary.ndim, start, stop) for start, stop in itertools.pairwise(edges)]


@routine
def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[ClArray]:
    """Views between the given indices, or a number of views whose lengths differ by 1 at most."""
    return _split(ary, indices_or_sections, axis, is_even=False)


@routine
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[ClArray]:
    """Views between the given indices, or a number of views of equal length."""
    return _split(ary, indices_or_sections, axis, is_even=True)


def of_dims(a: Any, least: int, name: str) -> ClArray:
    """`a` as an array, for the routine `name` that needs `least` dimensions or more."""
    a = as_array(a)
    if a.ndim < least:
        raise ValueError(f"{name} needs an array of {least} or more dimensions, not {a.ndim}")
    return a


@routine
def hsplit(ary: Any, indices_or_sections: Any) -> list[ClArray]:
    """`split` along the second axis, or along the only one."""
    ary = of_dims(ary, 1, "hsplit")
    return split(ary, indices_or_sections, int(ary.ndim > 1))


@routine
def vsplit(ary: Any, indices_or_sections: Any) -> list[ClArray]:
    """`split` along the first axis."""
    return split(of_dims(ary, 2, "vsplit"), indices_or_sections, 0)


@routine
def dsplit(ary: Any, indices_or_sections: Any) -> list[ClArray]:
    """`split` along the third axis."""
    return split(of_dims(ary, 3, "dsplit"), indices_or_sections, 2)
