"""The discrete cosine and sine transforms: their arguments and norms."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from clarray.core import elementwise
from clarray.core.array import ClArray
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.slicing import along, shape_with
from clarray.scipy.fft import cosines
from clarray.scipy.fft.arguments import Steps, checked_input, one_axis, several_axes
from clarray.spec import layout

Integers = int | Sequence[int] | None

_INVERSE_TYPES = {1: 1, 2: 3, 3: 2, 4: 4}


def dct(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ClArray:
    """The discrete cosine transform of type 1 to 4 along an axis, cut or padded to `n` points."""
    x = checked_input(x, norm, workers)
    return _transformed(x, type, [one_axis(x, n, axis)], norm, orthogonalize, is_sine=False, is_inverse=False)


def idct(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ClArray:
    """The inverse of `dct`."""
    x = checked_input(x, norm, workers)
    return _transformed(x, type, [one_axis(x, n, axis)], norm, orthogonalize, is_sine=False, is_inverse=True)


def dst(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ClArray:
    """The discrete sine transform of type 1 to 4 along an axis, cut or padded to `n` points."""
    x = checked_input(x, norm, workers)
    return _transformed(x, type, [one_axis(x, n, axis)], norm, orthogonalize, is_sine=True, is_inverse=False)


def idst(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ClArray:
    """The inverse of `dst`."""
    x = checked_input(x, norm, workers)
    return _transformed(x, type, [one_axis(x, n, axis)], norm, orthogonalize, is_sine=True, is_inverse=True)


def dctn(
    x: Any,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ClArray:
    """`dct` along several axes, by default all, cut or padded to the lengths `s`."""
    x = checked_input(x, norm, workers)
    return _transformed(
        x, type, several_axes(x, s, axes), norm, orthogonalize, is_sine=False, is_inverse=False
    )


def idctn(
    x: Any,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ClArray:
    """The inverse of `dctn`."""
    x = checked_input(x, norm, workers)
    return _transformed(
        x, type, several_axes(x, s, axes), norm, orthogonalize, is_sine=False, is_inverse=True
    )


def dstn(
    x: Any,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ClArray:
    """`dst` along several axes, by default all, cut or padded to the lengths `s`."""
    x = checked_input(x, norm, workers)
    return _transformed(
        x, type, several_axes(x, s, axes), norm, orthogonalize, is_sine=True, is_inverse=False
    )


def idstn(
    x: Any,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ClArray:
    """The inverse of `dstn`."""
    x = checked_input(x, norm, workers)
    return _transformed(x, type, several_axes(x, s, axes), norm, orthogonalize, is_sine=True, is_inverse=True)


def _transformed(
    x: ClArray,
    kind: int,
    steps: Steps,
    norm: str | None,
    orthogonalize: bool | None,
    is_sine: bool,
    is_inverse: bool,
) -> ClArray:
    if operator.index(kind) not in _INVERSE_TYPES:
        raise ValueError(f"the type of the transform must be 1, 2, 3 or 4, not {kind}")
    if x.dtype.kind == "c":  # SciPy ignores `orthogonalize` for complex data
        parts = (
            _transformed(part, kind, steps, norm, None, is_sine, is_inverse) for part in (x.real, x.imag)
        )
        return cosines.as_complex(*parts)
    done = _INVERSE_TYPES[kind] if is_inverse else kind
    is_orthogonal = norm == "ortho" if orthogonalize is None else bool(orthogonalize)
    for n, axis in steps[::-1]:
        if not (x.size or math.prod(shape_with(x, axis, n))):
            x = elementwise.filled(layout.dense(shape_with(x, axis, n), x.dtype), 0, x._storage.tape)
            continue
        period = 2 * (n if kind != 1 else n + 1 if is_sine else n - 1)
        if not period:
            raise RuntimeError("a cosine transform of type 1 needs at least two points")
        scale = period**-0.5 if norm == "ortho" else 1 / period if is_inverse != (norm == "forward") else 1.0
        x = cosines.transformed(_fitted(x, n, axis), done, axis, scale, is_sine, is_orthogonal)
    return x


def _fitted(x: ClArray, n: int, axis: int) -> ClArray:
    if n <= x.shape[axis]:
        return along(x, axis, 0, n)
    return pad(x, [(0, n - x.shape[axis] if each == axis else 0) for each in range(x.ndim)])
