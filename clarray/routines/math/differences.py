"""Differences, derivatives and integrals of sampled values."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from clarray.core import conversion, elementwise, orders, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import joins
from clarray.core.registry import routine
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.manipulation.slicing import along, shape_with
from clarray.routines.math import reductions
from clarray.routines.operands import as_inexact, promoted
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT32


@routine
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> ClArray:
    """Each element less the one before it, `n` times over. For booleans, whether they differ."""
    a = as_array_beside(a, prepend, append)
    if n == 0:
        return a
    if n < 0:
        raise ValueError(f"the order of a difference cannot be negative, as {n} is")
    if not a.ndim:
        raise ValueError("diff needs an array of at least one dimension")
    axis = normalize_axis_index(axis, a.ndim)
    if prepend is not None or append is not None:
        parts = [as_array_beside(part, a) for part in (prepend, a, append) if part is not None]
        a = concatenate([x if x.ndim else views.broadcast_to(x, shape_with(a, axis, 1)) for x in parts], axis)
    step = operator.ne if a.dtype.kind == "b" else operator.sub
    for _ in range(n):
        a = step(along(a, axis, 1, None), along(a, axis, None, -1))
    return a


@routine
def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> ClArray:
    """The differences along the flattened array, between optional values at both ends."""
    line = as_array_beside(ary, to_end, to_begin).reshape(-1)
    steps = line[1:] - line[:-1]
    parts = [as_array_beside(x, line).reshape(-1) for x in (to_begin, steps, to_end) if x is not None]
    if not all(np.can_cast(part.dtype, line.dtype, "same_kind") for part in parts):
        raise TypeError(f"to_begin and to_end must cast to {line.dtype} under the rule 'same_kind'")
    return concatenate(parts, dtype=line.dtype) if len(parts) > 1 else steps


def _spacing(given: Any, f: ClArray, axis: int) -> Any:
    """The distance between samples: a scalar if it is even, else an array that lies along `axis`."""
    (given,) = conversion.as_operands([given], f._storage.tape)
    if type(given) is not ClArray or not given.ndim:
        return given
    if given.shape != (f.shape[axis],):
        raise ValueError(f"a spacing is a scalar or {f.shape[axis]} coordinates, not of shape {given.shape}")
    gaps = diff(as_inexact(given, f))
    is_even = (gaps == gaps[:1]).all()
    return gaps[0] if is_even else gaps.reshape(-1, *[1] * (f.ndim - axis - 1))


def _derivative(f: ClArray, axis: int, spacing: Any, edge_order: int) -> ClArray:
    is_even, like = type(spacing) is not ClArray or not spacing.ndim, orders.layout_like(f._layout, f.dtype)
    if is_even:
        inside = (along(f, axis, 2, None) - along(f, axis, None, -2)) / (2.0 * spacing)
        if edge_order < 2:
            first = (along(f, axis, 1, 2) - along(f, axis, 0, 1)) / spacing
            last = (along(f, axis, -1, None) - along(f, axis, -2, -1)) / spacing
            return joins.in_a_row([first, inside, last], axis, like)
    # Weighted slopes can cancel, so they are not rounded to a narrow dtype before they are added.
    wide = promoted(f, f.dtype, FLOAT32, getattr(spacing, "dtype", FLOAT32))
    spacing = spacing if is_even else spacing.astype(promoted(f, spacing.dtype, FLOAT32), copy=False)

    def values(start: int | None, stop: int | None, is_weighted: bool = True) -> ClArray:
        return along(f, axis, start, stop).astype(wide if is_weighted else f.dtype, copy=False)

    def gaps(start: int | None, stop: int | None) -> Any:
        return spacing if is_even else spacing[start:stop]

    def end_slope(end: int, inwards: int) -> ClArray:
        """From the line or the parabola through the samples nearest to the first (0) or last (-1)."""
        indices = [(end + inwards * i, end + inwards * i + 1 or None) for i in range(3)]
        near = (values(*indices[1], edge_order == 2) - values(*indices[0], edge_order == 2)) / gaps(
            *indices[0]
        )
        if edge_order == 2:
            far = (values(*indices[2]) - values(*indices[1])) / gaps(*indices[1])
            near = near + (near - far) * (0.5 if is_even else 1 / (1 + gaps(*indices[1]) / gaps(*indices[0])))
        return near if inwards > 0 else 0 - near

    if not is_even:  # the slope on each side counts by the width of the other side
        before, after = gaps(None, -1), gaps(1, None)
        rising = (values(1, -1) - values(None, -2)) * (after / before)
        inside = (rising + (values(2, None) - values(1, -1)) * (before / after)) / (before + after)
    return joins.in_a_row([end_slope(0, 1), inside, end_slope(-1, -1)], axis, like)


@routine
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    """The derivative along each axis, by central differences. A spacing is a scalar or coordinates."""
    f = as_array_beside(f, *varargs)
    f = f if f.dtype.kind == "b" else as_inexact(f, *varargs)  # booleans cannot be subtracted, as in NumPy
    axes = tuple(range(f.ndim)) if axis is None else normalize_axis_tuple(axis, f.ndim)
    _, *spacings = conversion.as_operands([f, *(varargs or [1.0])])
    if len(spacings) == 1 and not getattr(spacings[0], "ndim", 0):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient takes one scalar spacing or one for each of the {len(axes)} axes")
    if edge_order > 2:
        raise ValueError("edge_order must be 1 or 2")
    if any(f.shape[i] <= edge_order for i in axes):
        raise ValueError(f"a gradient needs at least {edge_order + 1} elements along each axis")
    slopes = [_derivative(f, i, _spacing(h, f, i), edge_order) for i, h in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@routine
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> ClArray:
    """The integral along an axis by the trapezoidal rule, over the points `x` or steps of `dx`."""
    y = as_array_beside(y, x, dx)
    own = normalize_axis_index(axis, y.ndim)
    if x is not None:
        x = as_array_beside(x, y)
        dx = diff(x).reshape(x[1:].size, *[1] * (y.ndim - own - 1)) if x.ndim == 1 else diff(x, axis=axis)
    return ((along(y, own, 1, None) + along(y, own, None, -1)) * dx / 2.0).sum(axis)


def _cumulative(
    running: Callable[..., ClArray],
    initial: int | None,
    x: Any,
    axis: int | None,
    dtype: DTypeLike | None,
    out: ClArray | None,
) -> ClArray:
    x = as_array_beside(x, out)
    if axis is None and x.ndim > 1:
        raise ValueError("an array of more than one dimension needs an axis")
    axis = normalize_axis_index(axis or 0, x.ndim or 1)
    if initial is None:
        return running(x, axis, dtype, out)
    if dtype is None and type(out) is ClArray:
        dtype = np.promote_types(x.dtype, out.dtype)
    totals = running(x, axis, dtype)
    first = elementwise.filled(
        layout.dense(shape_with(totals, axis, 1), totals.dtype), initial, x._storage.tape
    )
    return reductions.delivered(concatenate([first, totals], axis), out)


@routine
def cumulative_sum(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    include_initial: bool = False,
) -> ClArray:
    """The running sum along an axis, after a 0 if `include_initial`."""
    return _cumulative(reductions.cumsum, 0 if include_initial else None, x, axis, dtype, out)


@routine
def cumulative_prod(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: ClArray | None = None,
    include_initial: bool = False,
) -> ClArray:
    """The running product along an axis, after a 1 if `include_initial`."""
    return _cumulative(reductions.cumprod, 1 if include_initial else None, x, axis, dtype, out)
