"""What all filters are made of: an array with a border, and a fold over shifted views of that.

A small window is one elementwise operation, which fuses with the border and with the work around it.
A large one is a kernel with a loop.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.codegen.library.ndimage import windows as kernels
from clarray.codegen.library.ndimage.windows import Fold as Fold
from clarray.core import elementwise, tables, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, joins
from clarray.ir.index import Border
from clarray.ir.ops.type_rules import Loop
from clarray.routines.operands import default_float
from clarray.routines.support.execution import evaluate
from clarray.scipy.ndimage.arguments import as_mode
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT64, UINT8, DType, index_dtype
from clarray.spec.layout import Shape

_BORDERS: dict[str, Border] = {
    "constant": "inside",
    "grid-constant": "inside",
    "nearest": "edge",
    "mirror": "reflect",
    "reflect": "symmetric",
    "wrap": "wrap",
    "grid-wrap": "wrap",
}
#: These bound the time to compile, and a kernel's arguments.
_MOST_UNROLLED = 33
_MOST_UNROLLED_RANKS = 27
_LEAST_TRANSPOSED = 1 << 16


def cast_number(value: Any, dtype: DType) -> Any:
    """As C casts a double."""
    with np.errstate(all="ignore"):
        number = np.array(value, float)
        if dtype.kind != "f":
            number = number.astype(INT64 if number < 2**63 else dtype).astype(
                UINT8 if dtype == BOOL else dtype
            )
        return number.astype(dtype)[()]


def able_to_hold(x: ClArray, mode: Any, cval: Any) -> ClArray:
    """`x`, as floats if its own dtype would change a constant border."""
    is_changed = _BORDERS[as_mode(mode)] == "inside" and float(cast_number(cval, x.dtype)) != cval
    return x.astype(default_float(x), copy=False) if is_changed else x


def _is_transposed(x: ClArray) -> bool:
    steps = [abs(stride) for n, stride in zip(x.shape, x.strides, strict=True) if n > 1 and stride]
    return bool(steps) and steps[-1] > min(steps)


def extended(x: ClArray, before: Sequence[int], after: Sequence[int], mode: Any, cval: Any) -> ClArray:
    """`x` with so many more elements at the ends of each axis. It takes no memory in a fused kernel."""
    border = _BORDERS[as_mode(mode)]
    if not (any(before) or any(after)):
        return x
    if x.size >= _LEAST_TRANSPOSED and _is_transposed(x):
        evaluate(x := x.copy())  # or each tap would read it across its rows
    like = layout.dense(tuple(map(sum, zip(before, x.shape, after, strict=True))), x.dtype)
    fill = cast_number(cval, x.dtype) if border == "inside" else None
    return joins.join([(x, tuple(before), border)], like, x._storage.tape, fill)


def around(x: ClArray, window: Sequence[int], origins: Sequence[int], mode: Any, cval: Any) -> ClArray:
    """`x`, extended so that the window of each element starts at that element's own index."""
    before = [n // 2 + operator.index(origin) for n, origin in zip(window, origins, strict=True)]
    after = [n - 1 - own for n, own in zip(window, before, strict=True)]
    if min(before + after, default=0) < 0:
        raise ValueError(f"the origin {list(origins)} is outside a filter of shape {tuple(window)}")
    return extended(x, before, after, mode, cval)


def around_axis(x: ClArray, axis: int, size: int, origin: int, mode: Any, cval: Any) -> ClArray:
    window, origins = [1] * x.ndim, [0] * x.ndim
    window[axis], origins[axis] = size, origin
    return around(x, window, origins, mode, cval)


def on_axis(steps: Any, axis: int, ndim: int) -> np.ndarray:
    """The taps that are so many steps along one axis."""
    taps = np.zeros((len(steps), ndim), INT64)
    taps[:, axis] = steps
    return taps


def folded(
    fold: Fold,
    source: ClArray,
    taps: np.ndarray,
    shape: Shape,
    weights: Any = None,
    dtype: DType | None = None,
) -> ClArray:
    """A new array, of `dtype` or else the fold's. Each row of `taps` is the corner of a view of `shape`.

    `weights` has one number for each term, on the host or on the device.
    """
    result = layout.dense(shape, fold.dtype if dtype is None else dtype)
    if not (result.size and len(taps)):
        return elementwise.filled(result, 0, source._storage.tape)
    if type(weights) is ClArray or len(taps) > (
        _MOST_UNROLLED if fold.rank is None else _MOST_UNROLLED_RANKS
    ):
        return _looped(fold, views.packed(source), taps, weights, result)
    view = layout.strided(shape, source.dtype, source.strides)
    operands = [
        views.view_of(source, view, shift) for shift in taps.dot(source.strides).astype(INT64).tolist()
    ]
    numbers = [] if weights is None else weights.tolist()
    return elementwise.apply(_unrolling, [*operands, *numbers], (fold, len(taps)), result)


def _unrolling(operands: Sequence[Any], out: DType | None, options: tuple[Fold, int]) -> Loop:
    composite: Any = kernels.unrolled(*options)
    return Loop(composite, [options[0].dtype] * len(operands), options[0].dtype)


def _looped(fold: Fold, source: ClArray, taps: np.ndarray, weights: Any, result: layout.Layout) -> ClArray:
    tape, shape, strides = source._storage.tape, result.shape, layout.dense_strides(source.shape, 1)
    # The axes after the last one with a border join it in one long row.
    outer = max((axis for axis, n in enumerate(shape) if n != source.shape[axis]), default=0)
    rows, length = math.prod(shape[:outer]), math.prod(shape[outer:])
    is_along_rows = source.shape == (*shape[:-1], shape[-1] + len(taps) - 1) if shape else False
    if fold.rank is not None and is_along_rows and kernels.slides(len(taps), length, tape.features):
        return calls.run(kernels.sliding, (fold.dtype, len(taps), fold.rank, rows, length), [source, result])[
            0
        ]
    index = index_dtype(source.size)
    sizes = [each for axis in range(outer) for each in (shape[axis], strides[axis])]
    table = tables.table(np.concatenate([sizes, taps.dot(strides)]).astype(index), tape)
    if weights is not None and type(weights) is not ClArray:
        weights = tables.table(weights.astype(fold.dtype), tape)
    problem = (fold, len(taps), source.dtype, result.dtype, outer, rows, length, index)
    tensors: list[Any] = [source, table, table if weights is None else views.packed(weights), result]
    return calls.run(kernels.looped, problem, tensors)[0]


def running(fold: Fold, source: ClArray, axis: int, size: int, dtype: DType | None = None) -> ClArray:
    """The sum, the minimum or the maximum of every `size` neighbours along an axis that has its border.

    A long window is made of short ones, so that it takes about twice the root of its size in steps.
    """

    def over(array: ClArray, steps: Sequence[int], covered: int, dtype: DType | None = None) -> ClArray:
        shape = (*source.shape[:axis], source.shape[axis] - covered + 1, *source.shape[axis + 1 :])
        return folded(fold, array, on_axis(steps, axis, source.ndim), shape, dtype=dtype)

    if size <= _MOST_UNROLLED:
        return over(source, range(size), size, dtype)
    short = math.isqrt(size)
    parts, whole = over(source, range(short), short), size // short * short
    if whole == size:
        return over(parts, range(0, size, short), size, dtype)
    if fold.combine != "add":
        return over(parts, [*range(0, whole, short), size - short], size, dtype)
    total = over(parts, range(0, whole, short), size) + over(source, range(whole, size), size)
    return total if dtype is None else total.astype(dtype, copy=False)
