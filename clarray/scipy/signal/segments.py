"""The spectra of a signal's overlapping segments, and the arguments that describe those."""

import functools
from typing import Any, NamedTuple

import numpy as np

from clarray import fft
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.core.warning import warn
from clarray.lib.stride_tricks import sliding_window_view
from clarray.routines.creation.arrays import arange
from clarray.routines.operands import promoted
from clarray.scipy.host import constant, on_host, scipy_module, uploaded
from clarray.scipy.signal import trends
from clarray.spec import dtypes
from clarray.spec.dtypes import COMPLEX64, DType

_USUAL_LENGTH = 256


class Segments(NamedTuple):
    window: np.ndarray
    step: int
    nfft: int


def window_of(window: Any, nperseg: Any, length: int | None = None) -> np.ndarray:
    """The weights of one segment. A named window is cut to the `length` of a shorter signal."""
    if nperseg is not None and (nperseg := int(nperseg)) < 1:
        raise ValueError("nperseg must be a positive integer")
    if isinstance(window, str | tuple):
        nperseg = nperseg or _USUAL_LENGTH
        if length is not None and nperseg > length:
            warn(
                f"nperseg is {nperseg}, but the signal has only {length} samples, which are used", UserWarning
            )
            nperseg = length
        is_plain = isinstance(window, str) or all(isinstance(each, str | int | float) for each in window)
        return (_named if is_plain else _named.__wrapped__)(window, nperseg)
    weights = on_host(window)
    if weights.ndim != 1 or nperseg not in (None, len(weights)):
        raise ValueError(f"the window must be 1-D, of nperseg elements, but has the shape {weights.shape}")
    if length is not None and len(weights) > length:
        raise ValueError("the window is longer than the signal")
    return weights.astype(np.result_type(weights, float))


@functools.lru_cache(maxsize=8)
def _named(window: Any, length: int) -> np.ndarray:
    if window == "boxcar":
        return np.broadcast_to(1.0, length)
    return scipy_module("signal").get_window(window, length)


def segments_of(window: np.ndarray, noverlap: Any, nfft: Any) -> Segments:
    length = len(window)
    noverlap, nfft = length // 2 if noverlap is None else int(noverlap), length if nfft is None else int(nfft)
    if nfft < length or noverlap >= length:
        raise ValueError(f"nperseg is {length}: nfft must not be less, and noverlap must be less")
    return Segments(window, length - noverlap, nfft)


def amplitude_scale(window: np.ndarray, fs: float, scaling: str) -> Any:
    """What a transform is divided by, so that its square is a density or the power of a tone."""
    if scaling not in ("density", "spectrum"):
        raise ValueError(f"scaling must be 'density' or 'spectrum', not {scaling!r}")
    is_flat = window.strides == (0,)
    if scaling == "spectrum":
        return abs(len(window) * window[0] if is_flat else window.sum())
    return np.sqrt(
        float(fs) * (len(window) * abs(window[0]) ** 2 if is_flat else np.vdot(window, window).real)
    )


def spectrum_dtype(*signals: ClArray) -> DType:
    return promoted(signals[0], COMPLEX64, *(x.dtype for x in signals))


def spectra(
    x: ClArray, segments: Segments, scale: Any, detrend: Any, is_onesided: bool, dtype: DType
) -> ClArray:
    """[...][segment][frequency], from the last axis. A callable `detrend` gets all the segments."""
    window, real = segments.window, dtypes.real_part(dtype)
    x = x.astype(dtype if x.dtype.kind == "c" else real, copy=False)
    parts = sliding_window_view(x, len(window), -1)[..., :: segments.step, :]
    if detrend:
        parts = uploaded(detrend(parts), x) if callable(detrend) else trends.detrend(parts, type=detrend)
    if window.strides == (0,):
        parts = parts * (window[0] / scale).item()
    else:
        parts = parts * constant(window / scale, x, dtype if window.dtype.kind == "c" else real)
    return (fft.rfft(parts.real, segments.nfft) if is_onesided else fft.fft(parts, segments.nfft)).astype(
        dtype, copy=False
    )


def frequencies(x: ClArray, nfft: int, fs: float, is_onesided: bool) -> ClArray:
    return (fft.rfftfreq if is_onesided else fft.fftfreq)(nfft, 1 / float(fs), device=x.device)


def power(spectrum: ClArray) -> ClArray:
    return spectrum.real * spectrum.real + spectrum.imag * spectrum.imag


def folded(density: ClArray, nfft: int) -> ClArray:
    """A one-sided density, in which each frequency also stands for its negative."""
    bins = arange(density.shape[-1], device=density.device)
    return select((bins == 0) | (2 * bins == nfft), density, 2 * density)
