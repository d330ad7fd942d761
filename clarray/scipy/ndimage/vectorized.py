"""A caller's reduction as a filter."""

import builtins
import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from clarray.core import conversion, elementwise, registry
from clarray.core.array import ClArray
from clarray.custom.reduction_kernel import ReductionKernel
from clarray.lib.stride_tricks import sliding_window_view
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.operands import default_float
from clarray.scipy.host import on_host, through_host
from clarray.scipy.ndimage import arguments, windows as borders
from clarray.scipy.ndimage.arguments import as_number, is_sequence
from clarray.spec import layout

#: The modes of `pad`. Unlike SciPy's other filters, this one takes "grid-mirror" for "mirror".
_MODES = {
    "reflect": "symmetric",
    "nearest": "edge",
    "valid": "constant",
    **dict.fromkeys(("mirror", "grid-mirror"), "reflect"),
    **dict.fromkeys(("constant", "grid-constant"), "constant"),
    **dict.fromkeys(("wrap", "grid-wrap"), "wrap"),
}
#: NumPy's functions that reduce a window to one number, and take an `axis`.
_REDUCTIONS = """all amax amin any argmax argmin average count_nonzero max mean median min nanmax nanmean
    nanmedian nanmin nanprod nanstd nansum nanvar prod ptp std sum var"""
_BATCH_BYTES = 1 << 28


def _integers(name: str, given: Any, count: int) -> list[int]:
    values = list(given) if is_sequence(given) else [given] * count
    if len(values) != count or not all(isinstance(value, numbers.Integral) for value in values):
        raise ValueError(f"{name} must be an integer, or one for each of {count} axes")
    return values


def vectorized_filter(
    input: Any,
    function: Callable[..., Any],
    *,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = None,
    origin: Any = None,
    axes: Any = None,
    batch_memory: int = 2**30,
) -> ClArray:
    """`function(windows, axis=...)` must reduce those axes of a view of windows, which is on the device.

    Each call gets windows of at most `batch_memory` bytes in all.
    """
    x = conversion.as_array_beside(input, output)
    if not callable(function):
        raise ValueError("function must be callable")
    if (size is None) == (footprint is None):
        raise ValueError("exactly one of size and footprint is needed")
    axes = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim)
    footprint = None if footprint is None else on_host(footprint, bool)
    sizes = _integers("the size", size if footprint is None else footprint.shape, len(axes))
    origins = _integers("the origin", 0 if origin is None else origin, len(axes))
    if mode not in _MODES or (mode == "valid" and any(origins)):
        raise ValueError(f"mode must be one of {', '.join(_MODES)}; and 'valid' takes no origin")
    if cval is not None and not (mode.endswith("constant") and isinstance(as_number(cval), numbers.Number)):
        raise ValueError("cval must be a number, and goes only with the mode 'constant'")
    if min(sizes, default=1) < 1 or not isinstance(batch_memory, numbers.Real) or not batch_memory > 0:
        raise ValueError("sizes and batch_memory must be positive")
    if not x.size:
        return x
    last = tuple(range(-len(axes), 0))
    x = moveaxis(x, axes, last)
    if mode != "valid" and axes:
        widths = [(n // 2 + own, (n - 1) // 2 - own) for n, own in zip(sizes, origins, strict=True)]
        options = {} if cval is None else {"constant_values": as_number(cval)}
        x = pad(x, [(0, 0)] * (x.ndim - len(axes)) + widths, _MODES[mode], **options)
    windows = sliding_window_view(x, sizes, last)

    def reduced(part: ClArray) -> ClArray:
        found = function(part, axis=last) if footprint is None else function(part[..., footprint], axis=-1)
        return conversion.as_array_beside(found, x)

    step = int(batch_memory // (math.prod(windows.shape[1:]) * x.itemsize)) if axes else 1
    if step < 1:
        raise ValueError("batch_memory is too little for the windows of one slice")
    if output is None and (not axes or step >= len(windows)):
        return moveaxis(reduced(windows), last, axes)
    if output is not None:
        elementwise.check_writable(output)
    result = None if output is None else moveaxis(output, axes, last)
    for start in range(0, len(windows), step):
        part = reduced(windows[start : start + step])
        if result is None:
            result = conversion.new(layout.dense(windows.shape[: x.ndim], part.dtype), x._storage.tape)
        result[start : start + step] = part
    return moveaxis(result, last, axes) if output is None else output


def as_reduction(function: Any) -> Callable[..., Any] | None:
    """What does for all windows at once what `function` does for one, if we know of such a thing."""
    if isinstance(function, ReductionKernel):
        return function
    for name in _REDUCTIONS.split():
        ours = registry.routines[name]
        # Python's `min` and `max` treat NaN in a way of their own.
        python = getattr(builtins, name) if name in ("all", "any", "sum") else ours
        if function is ours or function is getattr(np, name) or function is python:
            return ours
    return None


def generic_filter(
    input: Any,
    function: Callable[..., Any],
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    extra_arguments: Any = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Any = None,
) -> ClArray:
    """`function` of each window's values, as float64.

    A `ReductionKernel` or a reduction such as `mean` runs on the device, and any other function on the host.
    """
    arguments.warn_if_both(size, footprint)
    x, cval = arguments.as_real_input(input, output), float(as_number(cval))
    out, axes = arguments.as_output(output, x), arguments.as_axes(axes, x.ndim)
    footprint = arguments.as_footprint(size, footprint, axes, x.ndim)
    if not callable(function):
        raise RuntimeError("function must be callable")
    origins, reduction = arguments.spread(origin, axes, x.ndim), as_reduction(function)
    if not x.size:
        return out.filled(x, x)
    has_extras = bool(extra_arguments or extra_keywords)
    if reduction is None or (has_extras and not isinstance(reduction, ReductionKernel)):
        rest = (None, footprint, out.dtype, mode, cval, origins, extra_arguments, extra_keywords or {})
        return out.filled(
            through_host(
                "ndimage",
                "generic_filter of this function",
                lambda sp, a: sp.generic_filter(a, function, *rest),
                x,
            )
        )

    def reduced(windows: ClArray, axis: Any) -> Any:
        return reduction(windows, *extra_arguments, axis=axis, **extra_keywords or {})

    source = borders.around(x.astype(default_float(x), copy=False), footprint.shape, origins, mode, cval)
    # A box is a view. Other windows are gathered, and so are those in which a position is sought.
    is_view = footprint.all() and not getattr(function, "__name__", "").startswith("arg")
    window = {"size": footprint.shape} if is_view else {"footprint": footprint}
    batch = max(_BATCH_BYTES, math.prod(x.shape[1:]) * footprint.size * source.itemsize)
    found = vectorized_filter(source, reduced, mode="valid", batch_memory=batch, **window)
    return out.filled(found.astype(out.stored, copy=False))
