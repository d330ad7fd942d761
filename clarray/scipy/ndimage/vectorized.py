"""A caller's reduction as a filter."""

import math
import numbers
from collections.abc import Callable
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from clarray.core import conversion, elementwise
from clarray.core.array import ClArray
from clarray.lib.stride_tricks import sliding_window_view
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.shapes import moveaxis
from clarray.scipy.ndimage.arguments import as_number, is_sequence, on_host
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
