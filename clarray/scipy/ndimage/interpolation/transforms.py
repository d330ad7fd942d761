"""Geometric transforms: each result is the input's spline at some point."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.codegen.library.ndimage import resampling
from clarray.core import conversion, elementwise, tables, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.core.warning import warn
from clarray.routines.operands import default_float
from clarray.scipy.host import on_host
from clarray.scipy.ndimage import windows
from clarray.scipy.ndimage.arguments import (
    as_input,
    as_mode,
    as_number,
    as_output,
    per_axis,
    refuse_half,
)
from clarray.scipy.ndimage.interpolation import splines
from clarray.spec import dtypes, layout
from clarray.spec.layout import Shape

#: In the modes that no spline filter has, SciPy first extends the input by so many elements.
_MARGIN = 12


def _is_unmoved(mapping: resampling.Mapping, row: Any, axis: int) -> bool:
    """Whether an axis maps to itself, as colours do. A spline would only give its values back."""
    if mapping == "scales":
        return row[1] == 1 and row[0] == -row[2] and row[0] in (0, 0.5)
    return row[axis + 1] == 1 and np.count_nonzero(row) == 1


def _resampled(
    x: ClArray,
    mapping: resampling.Mapping,
    given: Any,
    shape: Shape,
    output: Any,
    order: int,
    mode: Any,
    cval: Any,
    prefilter: bool,
    axes: Sequence[int] | None = None,
) -> ClArray:
    """`given` is the points, or the mapping's row of numbers for each axis. Only `axes` are resampled."""
    out, mode, cval = as_output(output, x, shape, x.dtype.kind == "c"), as_mode(mode), as_number(cval)
    if max(x.shape) > resampling.LONGEST:
        raise NotImplementedError("interpolation is limited to 2**29 elements along an axis")
    tape, real, axes = x._storage.tape, default_float(x), range(x.ndim) if axes is None else axes
    if mapping != "points" and (prefilter or order < 2) and len(shape) == x.ndim:
        axes = [a for a in axes if shape[a] > x.shape[a] or not _is_unmoved(mapping, given[a], a)]
    orders = tuple(operator.index(order) * (axis in axes) for axis in range(x.ndim))
    filters, result = prefilter and order > 1, layout.dense(shape, dtypes.real_part(out.dtype))
    has_margin = filters and mode in ("nearest", "grid-constant")
    margins = [_MARGIN * (has_margin and axis in axes) for axis in range(x.ndim)]
    rows = margins if mapping == "points" else np.column_stack([given, margins])

    def sampled(part: ClArray, outside: float) -> ClArray:
        if not (result.size and part.size):
            return elementwise.filled(result, windows.cast_number(outside, result.dtype), tape)
        if filters:
            part = windows.extended(part, margins, margins, mode, outside)
            for each in splines.passes(part, order, axes, mode):
                part = each(part, 0.0, real)
        numbers = tables.table(np.append(outside, rows).astype(real), tape)
        points = views.packed(given) if mapping == "points" else numbers
        problem = (mapping, mode, orders, (part.shape, shape), (part.dtype, points.dtype, real, result.dtype))
        return calls.run(resampling.candidates, problem, [views.packed(part), points, numbers, result])[0]

    if x.dtype.kind == "c":
        return out.filled_by_parts(sampled(x.real, cval.real), sampled(x.imag, cval.imag))
    return out.filled(sampled(x, float(cval)))


def _checked(input: Any, order: int, *others: Any) -> ClArray:
    splines.check_order(order)
    if not (x := as_input(input, *others)).ndim:
        raise RuntimeError("the input must have at least one dimension")
    return x


def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> ClArray:
    """The input at given points. The first axis of `coordinates` has an entry for each of the input's."""
    x = _checked(input, order, coordinates, output)
    if (points := conversion.as_array_beside(coordinates, x)).dtype.kind == "c":
        raise TypeError("coordinates cannot be complex")
    refuse_half(points.dtype)
    if points.ndim < 2 or len(points) != x.ndim:
        raise RuntimeError(f"coordinates in {x.ndim} dimensions cannot have the shape {points.shape}")
    return _resampled(x, "points", points, points.shape[1:], output, order, mode, cval, prefilter)


def affine_transform(
    input: Any,
    matrix: Any,
    offset: Any = 0.0,
    output_shape: Any = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> ClArray:
    """The result at index `i` is the input at `matrix @ i + offset`.

    `matrix` may also be a diagonal alone, or have the offset as a further column, or be homogeneous.
    """
    x, matrix = _checked(input, order, output), on_host(matrix, float)
    if output_shape is None:
        output_shape = output.shape if isinstance(output, ClArray) else x.shape
    if not (shape := layout.as_shape(output_shape)):
        raise RuntimeError("the output must have at least one dimension")
    layout.check_size(shape, x.dtype)
    if matrix.shape in ((x.ndim, x.ndim + 1), (x.ndim + 1, x.ndim + 1)):
        if (matrix[x.ndim :] != [0] * x.ndim + [1]).any():
            raise ValueError("the last row of a homogeneous matrix must be 0, ..., 0, 1")
        matrix, offset = matrix[: x.ndim, :-1], matrix[: x.ndim, -1]
    if matrix.shape != (x.ndim, len(shape)) and not matrix.shape == (x.ndim,) == (len(shape),):
        raise RuntimeError(f"a matrix of shape {matrix.shape} cannot map {len(shape)} dimensions to {x.ndim}")
    offsets, options = np.array(per_axis(offset, x.ndim), float), (output, order, mode, cval, prefilter)
    if matrix.ndim == 2:
        return _resampled(x, "matrix", np.column_stack([offsets, matrix]), shape, *options)
    return _resampled(x, "scales", np.column_stack([offsets / matrix, matrix, [0] * x.ndim]), shape, *options)


def shift(
    input: Any,
    shift: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> ClArray:
    """The input, moved along each axis by any distance."""
    x = _checked(input, order, output)
    rows = [(-float(distance), 1, 0) for distance in per_axis(shift, x.ndim)]
    return _resampled(x, "scales", rows, x.shape, output, order, mode, cval, prefilter)


def zoom(
    input: Any,
    zoom: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> ClArray:
    """The input, resized by a factor. The outermost centres stay in place, or with `grid_mode` the edges."""
    x = _checked(input, order, output)
    factors = per_axis(zoom, x.ndim)
    shape = tuple(round(n * factor) for n, factor in zip(x.shape, factors, strict=True))
    layout.check_size(shape, x.dtype)
    if prefilter and all(factor == 1 for factor in factors):
        return as_output(output, x, shape, x.dtype.kind == "c").filled(x, x)
    if grid_mode and mode in ("constant", "wrap"):
        warn(f"with grid_mode, 'grid-{mode}' is likely the mode that is wanted, not {mode!r}", UserWarning)
    half, less = (0.5, 0) if grid_mode else (0.0, 1)
    rows = [
        (half, (old - less) / (new - less) if new != less else 1, -half)
        for old, new in zip(x.shape, shape, strict=True)
    ]
    return _resampled(x, "scales", rows, shape, output, order, mode, cval, prefilter)


def _cosine_and_sine(degrees: float) -> tuple[float, float]:
    """Exact at right angles. Diagonals get SciPy's last bits, which decide between equally near elements."""
    quarters = int(degrees / 90 + math.copysign(0.5, degrees))
    rest = degrees - 90 * quarters
    cosine, sine = math.cos(math.radians(rest)), math.sin(math.radians(rest))
    if abs(rest) == 45:  # where C libraries differ
        cosine, sine = 0.7071067811865476, math.copysign(0.7071067811865475, rest)
    return [(cosine, sine), (-sine, cosine), (-cosine, -sine), (sine, -cosine)][quarters % 4]


def rotate(
    input: Any,
    angle: float,
    axes: Any = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> ClArray:
    """The input, rotated by some degrees in the plane of two axes. With `reshape`, nothing is cut off."""
    x, axes = as_input(input, output), list(axes)
    if (
        x.ndim < 2
        or len(axes) != 2
        or any(axis != int(axis) or not -x.ndim <= axis < x.ndim for axis in axes)
    ):
        raise ValueError(f"the axes {axes} are no plane of an array of shape {x.shape}")
    if len(plane := sorted({int(axis) % x.ndim for axis in axes})) < 2:
        raise ValueError("the two axes must differ")
    splines.check_order(order)
    cosine, sine = _cosine_and_sine(float(angle))
    rotation, shape = np.array([[cosine, sine], [-sine, cosine]]), np.array(x.shape)
    sides = shape[plane]
    if reshape:
        shape[plane] = abs(rotation) @ sides + 0.5
    matrix, offsets = np.eye(x.ndim), np.zeros(x.ndim)
    matrix[np.ix_(plane, plane)], offsets[plane] = (
        rotation,
        (sides - 1) / 2 - rotation @ ((shape[plane] - 1) / 2),
    )
    rows = np.column_stack([offsets, matrix])
    return _resampled(x, "matrix", rows, tuple(shape.tolist()), output, order, mode, cval, prefilter, plane)
