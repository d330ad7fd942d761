"""The checks and conversions that SciPy's transforms share."""

import numbers
import operator
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from clarray.core.array import ClArray
from clarray.core.conversion import as_array
from clarray.routines.operands import as_inexact
from clarray.spec.dtypes import FLOAT32, is_half

#: For each transformed axis, the number of points and the axis.
Steps = list[tuple[int, int]]


class Plan:
    """The base of CuPy's plans, which the transforms accept and do not need."""


def checked_input(x: Any, norm: str | None, workers: int | None, plan: Any = None) -> ClArray:
    """`x` in single or double precision."""
    if not (plan is None or isinstance(plan, Plan)):
        raise NotImplementedError("the transforms keep their own plans, and take none")
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'norm must be "backward", "ortho" or "forward", not {norm!r}')
    if workers == 0:
        raise ValueError("workers must not be zero")
    array = as_inexact(as_array(x))
    return array.astype(FLOAT32) if is_half(array.dtype) else array


def one_axis(x: ClArray, n: int | None, axis: int) -> tuple[int, int]:
    axis = normalize_axis_index(axis, x.ndim)
    return _points(x.shape[axis] if n is None else n), axis


def several_axes(x: ClArray, s: Any, axes: Any) -> Steps:
    lengths = None if s is None else _integers(s, "s")
    if axes is None:
        axes = range(-(x.ndim if lengths is None else len(lengths)), 0)
    axes = [normalize_axis_index(axis, x.ndim) for axis in _integers(axes, "axes")]
    if len(set(axes)) < len(axes):
        raise ValueError(f"all axes must be unique, but they are {axes}")
    if lengths is None or not axes:
        lengths = [-1] * len(axes)
    if len(lengths) != len(axes):
        raise ValueError(f"s has {len(lengths)} lengths for {len(axes)} axes")
    return [(_points(x.shape[axis] if n == -1 else n), axis) for n, axis in zip(lengths, axes, strict=True)]


def _points(n: int) -> int:
    if n < 1:
        raise ValueError(f"invalid number of data points ({n}) specified")
    return operator.index(n)


def _integers(given: Any, name: str) -> list[int]:
    try:
        return [operator.index(each) for each in ((given,) if isinstance(given, numbers.Integral) else given)]
    except TypeError:
        raise ValueError(f"{name} must be an integer or a sequence of integers, not {given!r}") from None
