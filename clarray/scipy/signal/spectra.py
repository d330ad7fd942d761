"""Power and cross spectra, averaged over segments."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.routines.creation.arrays import zeros
from clarray.routines.manipulation.joining import stack
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.manipulation.slicing import along
from clarray.routines.statistics.quantiles import median
from clarray.scipy.host import uploaded
from clarray.scipy.signal import segments
from clarray.scipy.signal.extension import extended


def csd(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[ClArray, ClArray]:
    """The frequencies, and the cross spectral density of two signals by Welch's method."""
    given = [as_array_beside(x, y, window)] if y is x else [as_array_beside(x, y), as_array_beside(y, x)]
    signals = [moveaxis(each, int(axis), -1) for each in given]
    others = np.broadcast_shapes(*(each.shape[:-1] for each in signals))
    lengths, x = [each.shape[-1] for each in signals], signals[0]
    if not all(each.size for each in signals):
        empty = moveaxis(zeros((*others, min(lengths)), device=x.device), -1, axis)
        return empty, empty
    if average not in ("mean", "median"):
        raise ValueError(f"average must be 'mean' or 'median', not {average!r}")
    cuts = segments.segments_of(segments.window_of(window, nperseg, max(lengths)).conj(), noverlap, nfft)
    is_onesided = return_onesided and x.dtype.kind != "c"
    if is_onesided and "c" in (signals[-1].dtype.kind, cuts.window.dtype.kind):
        raise ValueError("a one-sided spectrum needs real signals and a real window")
    scale, dtype = segments.amplitude_scale(cuts.window, fs, scaling), segments.spectrum_dtype(*signals)
    detrend = _one_by_one(detrend) if callable(detrend) else detrend
    signals = [
        extended(each, each.ndim - 1, 0, max(lengths) - each.shape[-1], "constant") for each in signals
    ]
    first, *second = (segments.spectra(each, cuts, scale, detrend, is_onesided, dtype) for each in signals)
    products = first.conj() * second[0] if second else segments.power(first)
    del first, second
    density = products.mean(-2) if average == "mean" else _unbiased_median(products)
    del products
    density = segments.folded(density, cuts.nfft) if is_onesided else density
    return segments.frequencies(x, cuts.nfft, fs, is_onesided), moveaxis(density, -1, axis)


def welch(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[ClArray, ClArray]:
    """The frequencies, and the power spectral density as the average over overlapping segments."""
    return csd(x, x, fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average)


def periodogram(
    x: Any,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[ClArray, ClArray]:
    """The frequencies, and the power spectral density of the whole signal."""
    x = as_array_beside(x, window)
    axis = normalize_axis_index(axis, x.ndim)
    x = along(x, axis, 0, nfft)
    window = "boxcar" if window is None else window
    return welch(x, fs, window, x.shape[axis], 0, nfft, detrend, return_onesided, scaling, axis)


def coherence(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    axis: int = -1,
) -> tuple[ClArray, ClArray]:
    """The frequencies, and the squared cross spectrum over the product of the power spectra."""
    x, y = as_array_beside(x, y), as_array_beside(y, x)
    (frequencies, xx), (_, yy), (_, xy) = (
        csd(*pair, fs, window, nperseg, noverlap, nfft, detrend, axis=axis)
        for pair in ((x, x), (y, y), (x, y))
    )
    return frequencies, segments.power(xy) / xx / yy


def _one_by_one(detrend: Callable[[ClArray], Any]) -> Callable[[ClArray], ClArray]:
    """Here SciPy gives a user's function one segment at a time, so it may reduce over all axes."""
    return lambda parts: stack([uploaded(detrend(part.copy()), parts) for part in moveaxis(parts, -2, 0)], -2)


def _unbiased_median(products: ClArray) -> ClArray:
    """The median of exponentially distributed values is below their mean by an alternating harmonic sum."""
    terms = np.arange(1, (products.shape[-2] - 1) // 2 * 2 + 2)
    bias = float((np.where(terms % 2, 1, -1) / terms).sum())
    if products.dtype.kind == "c":
        return (median(products.real, -2) + 1j * median(products.imag, -2)) / bias
    return median(products, -2) / bias
