"""NumPy's transforms: their arguments, dtypes and norms."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.codegen.library.fft.passes import Kind
from clarray.core import conversion, elementwise, orders, views
from clarray.core.array import ClArray
from clarray.core.indexing import basic
from clarray.core.registry import routine_in
from clarray.core.warning import warn
from clarray.fft.axis import transform
from clarray.routines.operands import promoted
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType, kind_of
from clarray.spec.layout import Layout

Integers = Sequence[int] | None
Norm = str | None
Out = ClArray | None

_routine = routine_in("fft")


@_routine
def fft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None) -> ClArray:
    """The discrete Fourier transform along an axis, which is first cut or padded with zeros to `n` points."""
    return _along(conversion.as_array_beside(a, out), n, axis, norm, out, "complex", is_inverse=False)


@_routine
def ifft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None) -> ClArray:
    """The inverse of `fft`."""
    return _along(conversion.as_array_beside(a, out), n, axis, norm, out, "complex", is_inverse=True)


@_routine
def rfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None) -> ClArray:
    """The `n // 2 + 1` terms of `fft` of real data that have no negative frequency."""
    return _along(conversion.as_array_beside(a, out), n, axis, norm, out, "from_real", is_inverse=False)


@_routine
def irfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None) -> ClArray:
    """The inverse of `rfft`: `n` real points, by default an even number."""
    return _along(conversion.as_array_beside(a, out), n, axis, norm, out, "to_real", is_inverse=True)


@_routine
def hfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None) -> ClArray:
    """The real spectrum of `n` points of a signal with Hermitian symmetry, from its first half."""
    return _along(conversion.as_array_beside(a, out), n, axis, norm, out, "to_real", is_inverse=False)


@_routine
def ihfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None) -> ClArray:
    """The inverse of `hfft`."""
    return _along(conversion.as_array_beside(a, out), n, axis, norm, out, "from_real", is_inverse=True)


@_routine
def fft2(
    a: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None, out: Out = None
) -> ClArray:
    """`fft` along two axes, cut or padded to the lengths `s`."""
    return _along_each(a, s, axes, norm, out, "complex", is_inverse=False)


@_routine
def ifft2(
    a: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None, out: Out = None
) -> ClArray:
    """The inverse of `fft2`."""
    return _along_each(a, s, axes, norm, out, "complex", is_inverse=True)


@_routine
def rfft2(
    a: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None, out: Out = None
) -> ClArray:
    """`fft2` of real data, without the negative frequencies of the last of the `axes`."""
    return _along_each(a, s, axes, norm, out, "from_real", is_inverse=False)


@_routine
def irfft2(
    a: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None, out: Out = None
) -> ClArray:
    """The inverse of `rfft2`. `s` gives the lengths of the real result."""
    return _along_each(a, s, axes, norm, out, "to_real", is_inverse=True)


@_routine
def fftn(a: Any, s: Integers = None, axes: Integers = None, norm: Norm = None, out: Out = None) -> ClArray:
    """`fft` along several axes, by default all, cut or padded to the lengths `s`."""
    return _along_each(a, s, axes, norm, out, "complex", is_inverse=False)


@_routine
def ifftn(a: Any, s: Integers = None, axes: Integers = None, norm: Norm = None, out: Out = None) -> ClArray:
    """The inverse of `fftn`."""
    return _along_each(a, s, axes, norm, out, "complex", is_inverse=True)


@_routine
def rfftn(a: Any, s: Integers = None, axes: Integers = None, norm: Norm = None, out: Out = None) -> ClArray:
    """`fftn` of real data, without the negative frequencies of the last of the `axes`."""
    return _along_each(a, s, axes, norm, out, "from_real", is_inverse=False)


@_routine
def irfftn(a: Any, s: Integers = None, axes: Integers = None, norm: Norm = None, out: Out = None) -> ClArray:
    """The inverse of `rfftn`. `s` gives the lengths of the real result."""
    return _along_each(a, s, axes, norm, out, "to_real", is_inverse=True)


def _along_each(a: Any, s: Any, axes: Any, norm: Norm, out: Out, kind: Kind, is_inverse: bool) -> ClArray:
    """Only the last of the `axes` is of this `kind`. It comes first, unless its result is real."""
    a = conversion.as_array_beside(a, out)
    steps: list[tuple[int | None, int, Kind]]
    steps = [(n, axis, "complex") for n, axis in _lengths_and_axes(a, s, axes, kind)]
    if not steps:
        if kind != "complex":
            raise IndexError("a real transform needs at least one axis")
        return a
    steps[-1] = (*steps[-1][:2], kind)
    *earlier, (last_n, last_axis, last_kind) = steps if kind == "to_real" else steps[::-1]
    for n, axis, own in earlier:
        a = _along(a, n, axis, norm, None, own, is_inverse)
    return _along(a, last_n, last_axis, norm, out, last_kind, is_inverse)


def _lengths_and_axes(a: ClArray, s: Any, axes: Any, kind: Kind) -> list[tuple[int | None, int]]:
    lengths = None if s is None else list(s)
    if axes is None:
        if lengths is not None:
            warn(
                "`axes` should not be `None` if `s` is not `None` (Deprecated in NumPy 2.0)",
                DeprecationWarning,
            )
        axes = range(-(a.ndim if lengths is None else len(lengths)), 0)
    axes = [normalize_axis_index(axis, a.ndim) for axis in axes]
    if lengths is None:
        lengths = [a.shape[axis] for axis in axes]
        if kind == "to_real" and axes:
            lengths[-1] = 2 * (lengths[-1] - 1)
    elif len(lengths) != len(axes):
        raise ValueError(f"Shape and axes have different lengths: {len(lengths)} and {len(axes)}")
    elif any(n is None for n in lengths):
        warn("Passing `None` values in `s` is deprecated in NumPy 2.0", DeprecationWarning)
    return [(a.shape[axis] if n == -1 else n, axis) for n, axis in zip(lengths, axes, strict=True)]


def _along(a: ClArray, n: Any, axis: int, norm: Norm, out: Out, kind: Kind, is_inverse: bool) -> ClArray:
    axis = normalize_axis_index(axis, a.ndim)
    if n is None:
        n = 2 * (a.shape[axis] - 1) if kind == "to_real" else a.shape[axis]
    if n < 1:
        raise ValueError(f"Invalid number of FFT data points ({n}) specified.")
    n, tape = operator.index(n), a._storage.tape
    scale = _scale(n, norm, is_inverse)
    key = (_along, a._layout, n, axis, kind)
    taken, made, returned = tape.checked.get(key) or tape.checked.keep(key, _types(a, n, axis, kind))
    if out is not None:
        _check_out(out, made, axis)

    if not (a.size and made.size):
        result = elementwise.filled(made, 0, tape)
    else:
        source = views.in_memory(a) if a.dtype == taken else views.astype(a, taken)
        result = transform(source, made, axis, n, kind, is_inverse, scale)
    if out is None:
        return result if returned == made.dtype else views.astype(result, returned)
    basic.assign(out, result)
    return out


def _scale(n: int, norm: Norm, is_inverse: bool) -> float:
    if norm == "ortho":
        return 1 / math.sqrt(n)
    if norm not in (None, "backward", "forward"):
        raise ValueError(f'Invalid norm value {norm}; should be "backward", "ortho" or "forward".')
    return 1 / n if is_inverse != (norm == "forward") else 1.0


def _types(a: ClArray, n: int, axis: int, kind: Kind) -> tuple[DType, Layout, DType]:
    """The dtype that the kernels take, the layout that they make, and the dtype that NumPy returns."""
    if kind == "from_real" and a.dtype.kind == "c":
        raise TypeError(f"this transform takes real data, not {a.dtype}")
    complex_dtype = promoted(a, a.dtype, 1j)
    real = dtypes.canonical(dtypes.real_part(complex_dtype))
    taken = complex_dtype if a.dtype.kind == "c" or kind == "to_real" else real
    shape = (*a.shape[:axis], n // 2 + 1 if kind == "from_real" else n, *a.shape[axis + 1 :])
    made = orders.layout_like(a._layout, real if kind == "to_real" else complex_dtype, "K", shape)
    return taken, made, a.dtype if kind == "to_real" and kind_of(a.dtype) == "f" else made.dtype


def _check_out(out: ClArray, made: Layout, axis: int) -> None:
    elementwise.check_writable(out)
    has_axis = out.ndim == len(made.shape) and out.shape[axis] == made.shape[axis]
    if not (has_axis and layout.broadcasts_to(made.shape, out.shape)):
        raise ValueError(f"output array has wrong shape: {out.shape} for a result of shape {made.shape}")
    if not np.can_cast(made.dtype, out.dtype, "same_kind"):
        raise TypeError(
            f"Cannot cast the output from {made.dtype} to {out.dtype} with casting rule 'same_kind'"
        )
