"""Median and Savitzky-Golay filters."""

import functools
import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core import tables
from clarray.core.array import ClArray
from clarray.core.conversion import as_array
from clarray.core.warning import warn
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.math import fir
from clarray.routines.operands import default_float
from clarray.scipy import ndimage
from clarray.scipy.host import on_host
from clarray.scipy.signal.extension import extended

_BORDERS = {"mirror": "reflect", "constant": "constant", "nearest": "edge", "wrap": "wrap", "interp": None}


def medfilt(volume: Any, kernel_size: Any = None) -> ClArray:
    """The median of a window of odd sides around each element, with zeros beyond the edges."""
    x = as_array(volume)
    x = x if x.ndim else x[None]
    sides = _sides(x, kernel_size)
    if any(side > n for side, n in zip(sides, x.shape, strict=True)):
        warn("kernel_size is larger than the volume, which is padded with zeros", UserWarning)
    return ndimage.median_filter(x, sides, mode="constant")


def medfilt2d(input: Any, kernel_size: Any = 3) -> ClArray:
    """`medfilt` of a matrix."""
    x = as_array(input)
    if x.dtype.char not in "Bfd":
        return medfilt(x, kernel_size)
    if x.ndim != 2:
        raise ValueError(f"the input must be a matrix, but has {x.ndim} dimensions")
    return ndimage.median_filter(x, _sides(x, kernel_size), mode="constant")


def savgol_filter(
    x: Any,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> ClArray:
    """The value, or a derivative, of the least-squares polynomial of the window around each sample."""
    if mode not in _BORDERS:
        raise ValueError(f"mode must be one of {tuple(_BORDERS)}, not {mode!r}")
    if not 0 <= polyorder < window_length:
        raise ValueError("polyorder must be less than window_length, and not negative")
    x = as_array(x)
    x = x if x.dtype.char in "fd" else x.astype(default_float(x))
    axis = normalize_axis_index(axis, x.ndim)
    length, half = x.shape[axis], window_length // 2
    fit, values, centre = _least_squares(window_length, polyorder, deriv, float(delta))
    tape = x._storage.tape
    taps = tables.table(centre.astype(x.dtype), tape)
    if border := _BORDERS[mode]:
        longer = extended(x, axis, window_length - 1 - half, half, border, cval) if x.size else x
        return fir.convolved(longer, taps, x.dtype, axis, window_length - 1, length)
    if window_length > length:
        raise ValueError("in the mode 'interp', window_length must not be more than the length of x")
    y = fir.convolved(x, taps, x.dtype, axis, half, length)
    rows, results = moveaxis(x, axis, -1), moveaxis(y, axis, -1)
    to_series, to_samples = (tables.table(each.astype(x.dtype), tape) for each in (fit, values))
    # Near each end, the polynomial of the outermost window serves.
    for window, part in ((0, 0), (length - window_length, window_length - half)) if half else ():
        terms = (rows[..., None, window : window + window_length] * to_series).sum(-1)
        results[..., window + part : window + part + half] = (
            terms[..., None, :] * to_samples[part : part + half]
        ).sum(-1)
    return y


def _sides(x: ClArray, kernel_size: Any) -> list[int]:
    if x.dtype.kind not in "iu" and x.dtype.char not in "fd":
        raise ValueError(f"a median filter does not take {x.dtype}")
    sides = np.broadcast_to(on_host(3 if kernel_size is None else kernel_size), x.ndim)
    if (sides % 2 != 1).any():
        raise ValueError("each side of the window must be odd")
    return sides.astype(int).tolist()


@functools.lru_cache(maxsize=16)
def _least_squares(width: int, degree: int, deriv: int, delta: float) -> tuple[np.ndarray, ...]:
    """The matrices from a window to its Legendre series, and from that to each sample; and the taps."""
    legendre, radius = np.polynomial.legendre, max(width - 1, 1) / 2
    times = (np.arange(width) - (width - 1) / 2) / radius
    derivatives = legendre.legder(np.eye(degree + 1), deriv) * math.pow(radius * delta, -deriv)
    fit = np.linalg.pinv(legendre.legvander(times, degree))
    values = legendre.legval(np.append(times, 0), derivatives).T
    return fit, values[:-1], (values[-1] @ fit)[::-1]
