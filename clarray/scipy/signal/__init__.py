"""SciPy's convolutions, filters, changes of rate and spectra. Filter design is SciPy's own."""

from clarray.scipy.signal.convolution import (
    choose_conv_method,
    convolve,
    convolve2d,
    correlate,
    correlate2d,
    correlation_lags,
    fftconvolve,
    oaconvolve,
)
from clarray.scipy.signal.filtering import filtfilt, lfilter, sosfilt, sosfiltfilt
from clarray.scipy.signal.resampling import decimate, hilbert, resample, resample_poly, upfirdn
from clarray.scipy.signal.short_time import istft, spectrogram, stft
from clarray.scipy.signal.smoothing import medfilt, medfilt2d, savgol_filter
from clarray.scipy.signal.spectra import coherence, csd, periodogram, welch
from clarray.scipy.signal.trends import detrend

__all__ = [
    "choose_conv_method",
    "coherence",
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "correlation_lags",
    "csd",
    "decimate",
    "detrend",
    "fftconvolve",
    "filtfilt",
    "hilbert",
    "istft",
    "lfilter",
    "medfilt",
    "medfilt2d",
    "oaconvolve",
    "periodogram",
    "resample",
    "resample_poly",
    "savgol_filter",
    "sosfilt",
    "sosfiltfilt",
    "spectrogram",
    "stft",
    "upfirdn",
    "welch",
]
