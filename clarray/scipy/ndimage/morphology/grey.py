"""Morphology of grey images: minimum and maximum filters, and their combinations."""

import operator
from typing import Any

import numpy as np

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.scipy.host import on_host
from clarray.scipy.ndimage import arguments
from clarray.scipy.ndimage.arguments import as_axes, as_real_input, per_axis
from clarray.scipy.ndimage.filters.ranks import extreme
from clarray.spec.dtypes import BOOL


def _check_given(*windows: Any) -> None:
    if all(each is None for each in windows):
        raise ValueError("a size, a footprint or a structure is needed")


def _difference(a: ClArray, b: ClArray, out: ClArray) -> ClArray:
    return (ufuncs.logical_xor if a.dtype == b.dtype == BOOL else ufuncs.subtract)(a, b, out=out)


def _apart_from(output: Any, input: Any) -> ClArray:
    """An input that is still needed after the output is first written."""
    x = as_real_input(input, output)
    return x.copy() if isinstance(output, ClArray) and output._storage is x._storage else x


def _array_or_none(output: Any) -> Any:
    """SciPy's gradient and Laplacian ignore a dtype."""
    return output if isinstance(output, ClArray | np.ndarray) else None


def grey_erosion(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The least value of each window, less the structure."""
    _check_given(size, footprint, structure)
    return extreme("minimum", input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_dilation(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The greatest value of each reversed window, plus the structure."""
    _check_given(size, footprint, structure)
    x = as_real_input(input, output)
    count = len(as_axes(axes, x.ndim))
    footprint, structure = (
        None if each is None else np.flip(on_host(each)) for each in (footprint, structure)
    )
    window = structure if footprint is None else footprint
    lengths = map(operator.index, per_axis(size if window is None else window.shape, count))
    origins = arguments.mirrored(per_axis(origin, count), list(lengths))
    return extreme("maximum", x, size, footprint, structure, output, mode, cval, origins, axes)


def grey_opening(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """An erosion and then a dilation, which removes small bright details."""
    eroded = grey_erosion(input, size, footprint, structure, None, mode, cval, origin, axes=axes)
    return grey_dilation(eroded, size, footprint, structure, output, mode, cval, origin, axes=axes)


def grey_closing(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """A dilation and then an erosion, which removes small dark details."""
    dilated = grey_dilation(input, size, footprint, structure, None, mode, cval, origin, axes=axes)
    return grey_erosion(dilated, size, footprint, structure, output, mode, cval, origin, axes=axes)


def morphological_gradient(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The dilation less the erosion."""
    x = as_real_input(input, output)
    dilated = grey_dilation(x, size, footprint, structure, None, mode, cval, origin, axes=axes)
    eroded = grey_erosion(
        x, size, footprint, structure, _array_or_none(output), mode, cval, origin, axes=axes
    )
    return ufuncs.subtract(dilated, eroded, out=eroded)


def morphological_laplace(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The dilation plus the erosion, less twice the image."""
    x = _apart_from(output, input)
    dilated = grey_dilation(x, size, footprint, structure, None, mode, cval, origin, axes=axes)
    result = grey_erosion(
        x, size, footprint, structure, _array_or_none(output), mode, cval, origin, axes=axes
    )
    result += dilated
    result -= x
    result -= x
    return result


def white_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The image less its opening: the small bright details."""
    x = _apart_from(output, input)
    opened = grey_opening(x, size, footprint, structure, output, mode, cval, origin, axes=axes)
    return _difference(x, opened, opened)


def black_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The closing less the image: the small dark details."""
    x = _apart_from(output, input)
    closed = grey_closing(x, size, footprint, structure, output, mode, cval, origin, axes=axes)
    return _difference(closed, x, closed)
