"""Changes of the sampling rate, and the analytic signal."""

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray import fft
from clarray.core import orders
from clarray.core.array import ClArray
from clarray.core.conversion import as_array, as_array_beside
from clarray.core.primitives.choosing import select
from clarray.fft.axis import transform
from clarray.routines.creation.arrays import arange, zeros
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.manipulation.slicing import shape_with
from clarray.routines.math import fir, reductions
from clarray.routines.operands import as_given, as_inexact, default_float, promoted
from clarray.routines.statistics import moments, quantiles
from clarray.scipy.host import narrowed, scipy_module, uploaded
from clarray.scipy.signal import extension, filtering
from clarray.spec import dtypes
from clarray.spec.dtypes import FLOAT32, kind_of

_BACKGROUNDS: dict[str, Any] = {
    "maximum": reductions.max,
    "mean": moments.mean,
    "median": quantiles.median,
    "minimum": reductions.min,
}


def upfirdn(
    h: Any, x: Any, up: int = 1, down: int = 1, axis: int = -1, mode: str = "constant", cval: Any = 0
) -> ClArray:
    """`x` with `up - 1` zeros after each sample, through the filter `h`: every `down`-th result."""
    x, up, down = as_array_beside(x, h), int(up), int(down)
    h = _taps(h, x)
    if up < 1 or down < 1:
        raise ValueError("up and down must be at least 1")
    if mode.lower() not in extension.MODES:
        raise ValueError(f"mode must be one of {extension.MODES}, not {mode!r}")
    axis = normalize_axis_index(axis, x.ndim)
    count = max(0, ((x.shape[axis] - 1) * up + len(h) - 1) // down + 1)
    return _polyphase(x, h, axis, 0, count, up, down, mode.lower(), cval)


def resample_poly(
    x: Any,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: Any = None,
) -> ClArray:
    """`x` at `up / down` times its rate, through a low-pass filter that `window` designs, or is."""
    x = as_array_beside(x, window)
    if up != int(up) or down != int(down) or up < 1 or down < 1:
        raise ValueError("up and down must be integers of at least 1")
    if cval is not None and padtype != "constant":
        raise ValueError(f"cval has no effect if padtype is {padtype!r}")
    up, down = (int(rate) // math.gcd(int(up), int(down)) for rate in (up, down))
    if up == down == 1:
        return x.copy()
    if padtype not in _BACKGROUNDS and padtype not in extension.MODES:
        raise ValueError(f"padtype must be one of {(*_BACKGROUNDS, *extension.MODES)}, not {padtype!r}")
    axis = normalize_axis_index(axis, x.ndim)
    if isinstance(window, list | np.ndarray | ClArray):
        h = _taps(window, x)
    else:
        h = _low_pass(20 * max(up, down) + 1, 1 / max(up, down), window)
        h = h.astype(dtypes.real_part(x.dtype)) if kind_of(x.dtype) in "fc" else narrowed(h, x)
    part = (axis, (len(h) - 1) // 2, -(-x.shape[axis] * up // down), up, down)
    if padtype in extension.MODES:
        return _polyphase(x, h * up, *part, padtype, 0 if cval is None else cval)
    background = _BACKGROUNDS[padtype](x, axis=axis, keepdims=True)
    return _polyphase(x - background, h * up, *part, "constant", 0) + background


def decimate(
    x: Any, q: int, n: int | None = None, ftype: Any = "iir", axis: int = -1, zero_phase: bool = True
) -> ClArray:
    """Every `q`-th sample of `x`, after a low-pass filter of order `n`."""
    x, q, n = as_array(x), operator.index(q), None if n is None else operator.index(n)
    axis, signal = normalize_axis_index(axis, x.ndim), scipy_module("signal")
    real = dtypes.real_part(x.dtype) if x.dtype.char in "fdFD" else default_float(x)
    coefficients: tuple[Any, ...]  # sections, or b and a
    if isinstance(ftype, signal.dlti):
        system = ftype.to_tf()
        coefficients = (system.num, system.den)
        if len(system.den) > 1 and not np.iscomplex([*ftype.poles, ftype.to_zpk().gain]).any():
            coefficients = (signal.zpk2sos(ftype.zeros, ftype.poles, ftype.to_zpk().gain).astype(real),)
    elif ftype == "fir":
        coefficients = (_low_pass((20 * q if n is None else n) + 1, 1 / q, "hamming").astype(real), [1])
    elif ftype == "iir":
        coefficients = (_chebyshev(8 if n is None else n, 0.8 / q).astype(real),)
    else:
        raise ValueError(f"ftype must be 'iir', 'fir' or a dlti, not {ftype!r}")
    if len(coefficients) == 1:
        y = (filtering.sosfiltfilt if zero_phase else filtering.sosfilt)(coefficients[0], x, axis)
    elif len(coefficients[1]) > 1:
        y = (filtering.filtfilt if zero_phase else filtering.lfilter)(
            coefficients[0], coefficients[1], x, axis
        )
    else:
        h = coefficients[0] / coefficients[1][0]
        start = (len(h) - 1) // 2 if zero_phase else 0
        return _polyphase(x, h, axis, start, -(-x.shape[axis] // q), 1, q, "constant", 0)
    return y[(slice(None),) * axis + (slice(None, None, q),)]


def resample(x: Any, num: int, t: Any = None, axis: int = 0, window: Any = None, domain: str = "time") -> Any:
    """`num` samples of the periodic signal `x`, through its spectrum. With `t`, their times too."""
    if domain not in ("time", "freq"):
        raise ValueError(f"domain must be 'time' or 'freq', not {domain!r}")
    x = as_array_beside(x, t, window)
    axis = normalize_axis_index(axis, x.ndim) if x.ndim > 1 else 0
    x = moveaxis(x, axis, -1)
    length = x.shape[-1]
    ratio, kept = length / num, min(length, num)
    if num < 0:
        raise ValueError(f"num must be positive, not {num}")
    weights, half = _spectral_window(window, x), kept // 2 + 1
    is_real = domain == "time" and x.dtype.kind != "c"
    if is_real:
        spectrum = fft.rfft(x)[..., :half]
        if weights is not None:  # the mean of the weights of both signs of a frequency
            mirrored = concatenate([weights[:1], weights[:-half:-1]])
            spectrum = (spectrum * ((weights[:half] + mirrored) / 2)).astype(spectrum.dtype, copy=False)
        if kept % 2 == 0 and num != length:  # the highest frequency is split in two, or made of two
            spectrum = select(
                arange(half, device=x.device) < half - 1, spectrum, spectrum * (2 if num < length else 0.5)
            )
        y = fft.irfft(spectrum / ratio, num)
    else:
        spectrum = fft.fft(x) if domain == "time" else as_inexact(x)
        y = fft.ifft(_resized(spectrum if weights is None else spectrum * weights, num) / ratio)
    y = moveaxis(y, -1, axis)
    if t is None:
        return y
    t = as_array_beside(t, x)
    return y, t[0] + (t[1] - t[0]) * ratio * arange(num, device=x.device)


def hilbert(x: Any, N: int | None = None, axis: int = -1) -> ClArray:  # noqa: N803
    """The analytic signal of `N` points, whose imaginary part is the Hilbert transform of `x`."""
    x = as_array(x)
    if x.dtype.kind == "c":
        raise ValueError("x must be real")
    axis = normalize_axis_index(axis, x.ndim)
    if (n := x.shape[axis] if N is None else N) <= 0:
        raise ValueError("N must be positive")
    half, n = fft.rfft(x, n, axis), operator.index(n)
    if not (x.size and half.size):
        return fft.ifft(half, n, axis)
    # The transform's scale doubles all frequencies, so those without a negative twin are halved first.
    half[(slice(None),) * axis + (slice(0, None, n // 2 if n % 2 == 0 else n),)] *= 0.5
    target = orders.layout_like(half._layout, half.dtype, "K", shape_with(half, axis, n))
    return transform(half, target, axis, n, "complex", True, 2 / n)


def _taps(h: Any, x: ClArray) -> Any:
    h = narrowed(as_given(h), x, h)
    if h.ndim != 1 or not h.size:
        raise ValueError(f"the taps must be a 1-D array that is not empty, but have the shape {h.shape}")
    return h


def _polyphase(
    x: ClArray, h: Any, axis: int, start: int, count: int, up: int, down: int, mode: str, value: Any
) -> ClArray:
    dtype = promoted(x, x.dtype, h.dtype, FLOAT32)
    if x.size and (mode != "constant" or value != 0):
        reach = -(-len(h) // up)
        x = extension.extended(x.astype(dtype, copy=False), axis, reach, reach, mode, value)
        start += reach * up
    return fir.convolved(x, h, dtype, axis, start, count, up, down)


# Designing a filter takes longer than a GPU needs to apply it.
@functools.lru_cache(maxsize=16)
def _low_pass(taps: int, cutoff: float, window: Any) -> np.ndarray:
    return scipy_module("signal").firwin(taps, cutoff, window=window)


@functools.lru_cache(maxsize=16)
def _chebyshev(order: int, cutoff: float) -> np.ndarray:
    return scipy_module("signal").cheby1(order, 0.05, cutoff, output="sos")


def _spectral_window(window: Any, x: ClArray) -> ClArray | None:
    """A weight for each frequency of the last axis, in the order of `fftfreq`."""
    length = x.shape[-1]
    if window is None:
        return None
    if callable(window):
        return uploaded(window(fft.fftfreq(length, device=x.device)), x)
    if not hasattr(window, "shape"):
        return uploaded(np.fft.fftshift(scipy_module("signal").get_window(window, length)), x)
    if window.shape != (length,):
        raise ValueError(f"the window must have the shape {(length,)}, not {window.shape}")
    return uploaded(window, x)


def _resized(spectrum: ClArray, num: int) -> ClArray:
    """A two-sided spectrum without its highest frequencies, or with more that are zero."""
    length = spectrum.shape[-1]
    if num == length:
        return spectrum
    kept = min(length, num)
    positive, negative = spectrum[..., : (kept + 1) // 2], spectrum[..., length - (kept - 1) // 2 :]
    highest = spectrum[..., (kept + 1) // 2 : kept // 2 + 1]  # none if `kept` is odd
    if num < length:
        middle = [highest + spectrum[..., length - kept // 2 : length - (kept - 1) // 2]]
    else:
        gap = zeros(
            (*spectrum.shape[:-1], num - kept - highest.shape[-1]), spectrum.dtype, device=spectrum.device
        )
        middle = [highest / 2, gap, highest / 2]
    return concatenate([positive, *middle, negative], -1)
