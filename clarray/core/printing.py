"""Arrays as text, the same as NumPy's. Of a large array only the corners that are shown leave the device."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarray.core import views
from clarray.core.array import SCALAR, ClArray
from clarray.core.quantization import decoration, quantized
from clarray.spec import layout


def as_str(array: ClArray) -> str:
    if not _is_summarized(array):
        return str(_whole(array))
    return np.array2string(_corners(array), threshold=0)


def as_repr(array: ClArray) -> str:
    if not isinstance(storage := array._storage, quantized.Quantized):
        return _values_repr(array)
    parts = decoration.parts_of(array)
    scales = (parts[1] if parts else storage.info).quantization
    told = f"stored={storage.stored.name!r}" + (f", quantization={scales!r}" if scales and parts else "")
    return f"{_values_repr(array)[:-1]},\n      {told})"


def _values_repr(array: ClArray) -> str:
    options = np.get_printoptions()
    if not _is_summarized(array) or options.get("override_repr"):
        return repr(_whole(array))
    corners = _corners(array)
    # NumPy ends with the shape and the dtype, on a new line if they do not fit. Let it word them for
    # an array of the real shape that takes no memory.
    blank = repr(np.broadcast_to(np.zeros((), array.dtype), array.shape))
    ending = re.sub(r"^,\s*", "", blank[blank.rindex("]") + 1 :])
    suffix = ")" if ending == ")" else ","
    text = (
        "array(" + np.array2string(corners, separator=", ", prefix="array(", suffix=")", threshold=0) + suffix
    )
    if ending == ")":
        return text
    fits = len(text.rpartition("\n")[2]) + len(ending) + 1 <= options["linewidth"]
    return text + (" " if fits or options["legacy"] == "1.13" else "\n      ") + ending


def _whole(array: ClArray) -> Any:
    return array._scalar() if array._mode == SCALAR else array.get()


def _is_summarized(array: ClArray) -> bool:
    options = np.get_printoptions()
    edge = options["edgeitems"]
    return bool(array.size > options["threshold"] and edge > 0 and any(n > 2 * edge + 1 for n in array.shape))


def _corners(array: ClArray) -> NDArray[Any]:
    """Each long axis cut down to both its ends, with one hidden element for NumPy to leave out."""
    edge = np.get_printoptions()["edgeitems"]
    shape, strides, short_shape = [], [], []
    for n, stride in zip(array.shape, array.strides, strict=True):
        is_long = n > 2 * edge + 1
        if n > 1:  # without the others, the further axes always fit within the limit
            shape += [2, edge + 1] if is_long else [n]
            strides += [(n - edge - 1) * stride, stride] if is_long else [stride]
        short_shape.append(2 * edge + 2 if is_long else n)
    ends = views.view_of(array, layout.strided(tuple(shape), array.dtype, tuple(strides)))
    return ends.get(order="C").reshape(short_shape)
