"""Spectra as they change in time, and the way back."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from clarray import fft
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives.choosing import select
from clarray.core.views import broadcast_to
from clarray.core.warning import warn
from clarray.lib.stride_tricks import as_strided
from clarray.routines.creation.arrays import arange, zeros
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.math.special import angle, unwrap
from clarray.routines.operands import promoted
from clarray.scipy.host import uploaded
from clarray.scipy.signal import segments
from clarray.scipy.signal.extension import extended
from clarray.spec import dtypes

_BOUNDARIES = {"even": "reflect", "odd": "antireflect", "constant": "edge", "zeros": "constant", None: None}
_SCALINGS = {"spectrum": "spectrum", "psd": "density"}
_MODES = ("psd", "complex", "magnitude", "angle", "phase")
#: Where the squares of the overlapping windows add up to less, a sample is lost.
_LEAST_WEIGHT = 1e-10
_Result = tuple[ClArray, ClArray, ClArray]


def stft(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> _Result:
    """The frequencies, the times, and the transform of each segment. The times take a new last axis."""
    if boundary not in _BOUNDARIES:
        raise ValueError(f"boundary must be one of {tuple(_BOUNDARIES)}, not {boundary!r}")
    scaling, x = _scaling(scaling), as_array_beside(x, window)
    if not x.size:
        return _nothing(x)
    axis = normalize_axis_index(int(axis), x.ndim)
    cuts = segments.segments_of(segments.window_of(window, nperseg, x.shape[axis]), noverlap, nfft)
    width, border = len(cuts.window), _BOUNDARIES[boundary]
    margin = width // 2 if border else 0
    filling = -(x.shape[axis] + 2 * margin - width) % cuts.step % width if padded else 0
    if border in ("constant", None):
        x = extended(x, axis, margin, margin + filling, "constant")
    else:
        x = extended(extended(x, axis, margin, margin, str(border)), axis, 0, filling, "constant")
    frequencies, spectra, _ = _transformed(x, axis, cuts, fs, scaling, detrend, return_onesided)
    times = (arange(spectra.shape[-2], device=x.device) * cuts.step + (0 if border else width / 2)) / float(
        fs
    )
    return frequencies, times, moveaxis(spectra, -1, axis)


def spectrogram(
    x: Any,
    fs: float = 1.0,
    window: Any = ("tukey", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> _Result:
    """The frequencies, the times, and the power of each segment, or what else `mode` names."""
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {_MODES}, not {mode!r}")
    x = as_array_beside(x, window)
    if not x.size:
        return _nothing(x)
    axis = normalize_axis_index(int(axis), x.ndim)
    weights = segments.window_of(window, nperseg, x.shape[axis])
    cuts = segments.segments_of(weights, len(weights) // 8 if noverlap is None else noverlap, nfft)
    frequencies, result, is_onesided = _transformed(x, axis, cuts, fs, scaling, detrend, return_onesided)
    if mode == "psd":
        result = segments.folded(segments.power(result), cuts.nfft) if is_onesided else segments.power(result)
    elif mode == "magnitude":
        result = abs(result)
    elif mode != "complex":
        result = unwrap(angle(result)) if mode == "phase" else angle(result)
    times = (arange(result.shape[-2], device=x.device) * cuts.step + len(weights) / 2) / float(fs)
    return frequencies, times, moveaxis(result, -1, axis)


def istft(
    Zxx: Any,  # noqa: N803
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[ClArray, ClArray]:
    """The times, and the signal whose `stft` is nearest to `Zxx`."""
    spectra, scaling = as_array_beside(Zxx, window), _scaling(scaling)
    if spectra.ndim < 2:
        raise ValueError("Zxx must have at least two dimensions")
    axes = normalize_axis_tuple((int(time_axis), int(freq_axis)), spectra.ndim)
    spectra = moveaxis(spectra.astype(promoted(spectra, spectra.dtype, 1j), copy=False), axes, (-2, -1))
    count, bins = spectra.shape[-2:]
    implied = 2 * (bins - 1) if input_onesided else bins
    weights = segments.window_of(window, implied if nperseg is None else nperseg)
    if nfft is None:
        nfft = implied + (input_onesided and len(weights) == implied + 1)
    width, (_, step, nfft) = len(weights), segments.segments_of(weights, noverlap, nfft)
    parts = (fft.irfft if input_onesided else fft.ifft)(spectra, nfft)[..., :width]
    kept = slice(width // 2, -(width // 2)) if boundary else slice(None)
    if not _is_invertible(weights, step, count, kept):
        warn(
            "the windows do not cover every sample (NOLA fails), so the signal is not recovered", UserWarning
        )
    dtype = parts.dtype if weights.dtype.kind == "c" else dtypes.real_part(parts.dtype)
    scaled = uploaded(weights * segments.amplitude_scale(weights, fs, scaling), parts, dtype)
    totals = _overlapped(broadcast_to(uploaded(weights**2, parts, dtype), (count, width)), step)[kept]
    x = _overlapped(parts * scaled, step)[..., kept] / select(totals > _LEAST_WEIGHT, totals, 1)
    x = moveaxis(x, -1, axes[0] - (axes[1] < axes[0]))
    return arange(x.shape[0], device=x.device) / float(fs), x


def _scaling(scaling: str) -> str:
    if scaling not in _SCALINGS:
        raise ValueError(f"scaling must be 'spectrum' or 'psd', not {scaling!r}")
    return _SCALINGS[scaling]


def _nothing(x: ClArray) -> _Result:
    empty = zeros(x.shape, device=x.device)
    return empty, empty, empty


def _transformed(
    x: ClArray, axis: int, cuts: segments.Segments, fs: float, scaling: str, detrend: Any, is_onesided: bool
) -> tuple[ClArray, ClArray, bool]:
    if is_onesided and x.dtype.kind == "c":
        warn("the signal is complex, so both sides of its spectrum are returned", UserWarning)
        is_onesided = False

    def along_axis(parts: ClArray) -> ClArray:
        return moveaxis(uploaded(detrend(moveaxis(parts, -1, axis)), x), axis, -1)

    remove = along_axis if callable(detrend) and axis < x.ndim - 1 else detrend
    scale, dtype = segments.amplitude_scale(cuts.window, fs, scaling), segments.spectrum_dtype(x)
    spectra = segments.spectra(moveaxis(x, axis, -1), cuts, scale, remove, is_onesided, dtype)
    return segments.frequencies(x, cuts.nfft, fs, is_onesided), spectra, is_onesided


def _overlapped(parts: ClArray, step: int) -> ClArray:
    """The sum of the rows of the last two axes, each `step` further on than the one before."""
    *others, count, width = parts.shape
    layers = -(-width // step)
    padded = pad(parts, {-2: (layers - 1, layers - 1), -1: (0, layers * step - width)})
    *strides, row, column = padded.strides
    # Block j of the sum has block k of row j - k, for each k.
    blocks = as_strided(
        padded[..., layers - 1 :, :],
        (*others, count + layers - 1, step, layers),
        (*strides, row, column, step * column - row),
    )
    return blocks.sum(-1).reshape(*others, (count + layers - 1) * step)[..., : width + (count - 1) * step]


def _is_invertible(window: np.ndarray, step: int, count: int, kept: slice) -> bool:
    """Between the ends the weights repeat, so a few segments show them all."""
    count = min(count, 2 * len(window) // step + 2)
    totals = np.zeros(len(window) + (count - 1) * step)
    for start in range(0, count * step, step):
        totals[start : start + len(window)] += abs(window) ** 2
    return bool((totals[kept] > _LEAST_WEIGHT).all())
